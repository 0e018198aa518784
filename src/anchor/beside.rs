//! Identifies an element by the text next to it, in a flat list that has no rows.

use std::collections::BTreeMap;

use super::order::comes_later;
use super::row_text::{is_named_by_choice, text_of};
use super::view::View;
use crate::tree::{NodeId, Role, label};

/// The greatest distance to a neighbour, counted in siblings.
const REACH: i32 = 6;

pub(super) type Beside = BTreeMap<i32, String>;

fn text_at(view: &View, id: NodeId, offset: i32) -> Option<String> {
    let neighbour = view.neighbour(id, offset)?;
    Some(text_of(view.tree, neighbour).into_owned()).filter(|text| label::is_legible(text))
}

pub(super) fn holds(view: &View, id: NodeId, beside: &Beside) -> bool {
    beside.iter().all(|(&offset, text)| text_at(view, id, offset) == Some(label::fold(text)))
}

/// Whether the text that an author took for the element's caption is read after it.
pub(super) fn is_misread(view: &View, id: NodeId, beside: &Beside) -> bool {
    let before = view.neighbour(id, -1).filter(|_| beside.contains_key(&-1));
    before.is_some_and(|text| view.tree[text].role == Role::Text && comes_later(view, text, id))
}

/// Whether the element is an unlabelled field or switch, named by the caption just before it.
pub(super) fn follows_caption(view: &View, id: NodeId) -> bool {
    let tree = view.tree;
    (tree[id].role.is_field() || matches!(tree[id].role, Role::ToggleButton | Role::CheckBox))
        && tree[id].role != Role::TextArea
        && (tree.own_label(id).is_empty() || is_named_by_choice(tree, id))
        && view.neighbour(id, -1).is_some_and(|before| tree[before].role == Role::Text)
}

/// Whether the element is a button after a tab, and every tab is followed by such a button.
pub(super) fn follows_tab(view: &View, id: NodeId) -> bool {
    let tree = view.tree;
    let is_tab = |id: NodeId| tree[id].role.family() == &Role::Tab;
    let is_like = |other: NodeId| tree[other].role == tree[id].role;
    let Some(pos) = view.position(id).filter(|_| tree[id].role.family() == &Role::Button) else {
        return false;
    };
    let group = &view.groups[pos.group];
    view.neighbour(id, -1).is_some_and(|before| is_tab(before) && tree[before].role == Role::Tab)
        && (group.members.windows(2)).all(|pair| !is_tab(pair[0]) || is_like(pair[1]))
}

/// The caption or tab before the element, which is recorded even if there is no lookalike.
pub(super) fn owner(view: &View, id: NodeId) -> Beside {
    let tree = view.tree;
    let is_captioned = follows_caption(view, id) && tree.own_label(id) == tree.label(id);
    // A grid may list its children backwards.
    let is_before = |offset| {
        let caption = view.neighbour(id, offset).filter(|&near| tree[near].role == Role::Text)?;
        let ([x, y, width, height], [left, top, _, down]) =
            (tree[id].placed()?, tree[caption].placed()?);
        let is_level = (y..y.saturating_add(height)).contains(&top.saturating_add(down / 2));
        Some(is_level && !(x..x.saturating_add(width)).contains(&left))
    };
    let is_unlabelled_field = tree[id].role.is_field() && tree.label(id).is_empty();
    let is_backwards = is_unlabelled_field
        && is_before(1) == Some(true)
        && is_before(-1) != Some(true)
        && view.neighbour(id, 1).is_some_and(|next| tree[next].placed() < tree[id].placed());
    let offset = if is_backwards { 1 } else { -1 };
    let is_owned = is_backwards || is_captioned || follows_tab(view, id);
    text_at(view, id, offset).filter(|_| is_owned).map(|text| (offset, text)).into_iter().collect()
}

/// The fewest neighbours that distinguish `target` from `lookalikes`.
pub(super) fn record(view: &View, target: NodeId, lookalikes: &[NodeId]) -> Beside {
    let Some(pos) = view.position(target) else { return Beside::new() };
    let others = lookalikes.iter().filter_map(|&id| view.position(id));
    let in_run = others.filter(|other| other.group == pos.group);
    let mut ranks: Vec<usize> = in_run.chain([pos]).map(|pos| pos.rank).collect();
    ranks.sort_unstable();
    let nearest_first = || (1..=REACH).flat_map(|distance| [-distance, distance]);
    let Some(period) = ranks.windows(2).map(|pair| (pair[1] - pair[0]) as i32).min() else {
        return pick(view, target, lookalikes, nearest_first());
    };
    // Text between two twins may belong to either. An offset surely belongs to this twin only if
    // the other reading would put the first or last twin's text outside the list.
    let lead = ranks[0] as i32;
    let trail = (view.groups[pos.group].members.len() - 1 - ranks[ranks.len() - 1]) as i32;
    let between = || nearest_first().filter(|offset| offset.abs() < period);
    let is_sure = |&offset: &i32| (if offset < 0 { trail } else { lead }) < period - offset.abs();
    let names_it = |beside: &Beside| {
        let in_run = |id: &&NodeId| view.position(**id).is_some_and(|p| p.group == pos.group);
        lookalikes.iter().filter(in_run).all(|&other| !holds(view, other, beside))
    };
    let sure = pick(view, target, lookalikes, between().filter(is_sure));
    if names_it(&sure) {
        // The nearest text may be a status, so require all of this twin's texts that differ.
        let is_text = |&offset: &i32| {
            view.neighbour(target, offset).is_some_and(|id| !view.tree[id].role.is_control())
        };
        let varied = between()
            .filter(is_sure)
            .filter(is_text)
            .flat_map(|offset| pick(view, target, lookalikes, [offset].into_iter()));
        return varied.chain(sure).collect();
    }
    // Either side may belong to another twin, so each side must identify the element alone.
    let sides = [-1, 1].map(|sign| {
        pick(view, target, lookalikes, between().filter(|offset| offset.signum() == sign))
    });
    if sides.iter().all(names_it) { sides.into_iter().flatten().collect() } else { Beside::new() }
}

fn pick(
    view: &View,
    target: NodeId,
    lookalikes: &[NodeId],
    offsets: impl Iterator<Item = i32>,
) -> Beside {
    let mut beside = Beside::new();
    let mut lookalikes = lookalikes.to_vec();
    // A control's label changes with its state, so it is the last resort.
    let mut offsets: Vec<i32> = offsets.collect();
    offsets.sort_by_key(|&offset| {
        view.neighbour(target, offset).is_none_or(|id| view.tree[id].role.family() == &Role::Button)
    });
    for offset in offsets {
        let is_content =
            |near: NodeId| view.tree[near].is_edited_text() || is_named_by_choice(view.tree, near);
        let text = text_at(view, target, offset)
            .filter(|_| !view.neighbour(target, offset).is_some_and(is_content));
        let Some(text) = text else { continue };
        let before = lookalikes.len();
        lookalikes.retain(|&other| text_at(view, other, offset).as_ref() == Some(&text));
        if lookalikes.len() < before {
            beside.insert(offset, text);
        }
    }
    beside
}
