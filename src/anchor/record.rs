//! Records an anchor: the element's names, its ancestors, and whatever excludes its lookalikes.

use super::matcher::Matcher;
use super::model::{Anchor, FORMAT, Link, Need, Row, Twin};
use super::naming::{self, NAMING_ATTRIBUTES};
use super::rows::RowText;
use super::view::View;
use super::{ancestors, beside, place, region, row_name, windows};
use crate::base::{ErrorKind, Problem, Result};
use crate::tree::{NodeId, Role, label};

/// How many groups above an element its card may be.
const MAX_CARD_REACH: usize = 4;

pub fn record(view: &View, target: NodeId) -> Result<Anchor> {
    if view.tree[target].role == Role::Password {
        return Err(Problem::failed(
            ErrorKind::PasswordField,
            "vent never records a password field",
        )
        .hint("ask the user to sign in"));
    }
    let mut anchor = base_anchor(view, target);
    // A `spare` card is ignored in a translation, so it must not be what excludes a lookalike.
    let spare = anchor.row.take_if(|row| row.spare);
    let matcher = Matcher::for_recording(view, &anchor);
    let lookalikes =
        matcher.passing().into_iter().map(|(id, _)| id).filter(|&id| id != target).collect();
    drop(matcher);
    let mut recorder = Recorder { view, target, anchor, lookalikes };
    recorder.exclude_lookalikes();
    let mut anchor = recorder.finish();
    if anchor.row.is_none() && anchor.twin.is_none() {
        anchor.row = spare;
    }
    Ok(anchor)
}

/// What is recorded whether or not there is a lookalike, because one may appear later.
fn base_anchor(view: &View, target: NodeId) -> Anchor {
    let tree = view.tree;
    let node = &view.tree[target];
    let text = tree.label(target);
    let is_unique = |key: &str, value: &str| {
        tree.ids().all(|id| id == target || naming::attribute(&tree[id], key) != value)
    };
    let front_tab = view.tab_list_of(target).filter(|_| tree.is_shown(target));
    let front_tab = front_tab.and_then(|list| view.front_tab(list));
    let mut anchor = Anchor {
        format: FORMAT,
        role: node.role.name().to_owned(),
        subrole: node.subrole.clone(),
        identifier: if view.has_unique_identifier(target) { view.identifier(target) } else { "" }
            .to_owned(),
        labels: (!text.is_empty()).then(|| text.to_owned()).into_iter().collect(),
        attributes: (NAMING_ATTRIBUTES
            .iter()
            .map(|&key| (key.to_owned(), naming::attribute(node, key))))
        .filter(|(key, value)| !value.is_empty() && is_unique(key, value))
        .take(1)
        .collect(),
        window_title: view.window(target).map_or("", |window| tree.label(window)).to_owned(),
        within: (ancestors::of(view, target).into_iter())
            .map(|(id, label)| ancestors::link(view, id, label))
            .collect(),
        front_tab: front_tab.map(|tab| ancestors::link(view, tab, tree.label(tab))),
        beside: beside::owner(view, target),
        place: place::record(view, target),
        region: region::record(view, target),
        window: Some(windows::record(view, target)),
        ..Anchor::default()
    };
    if let Some(target_row) = view.rows.of(target) {
        let is_other = |&row: &usize| {
            row != target_row && view.window(view.rows.first_node(row)) == view.window(target)
        };
        let lookalikes: Vec<&[RowText]> =
            (0..view.rows.len()).filter(is_other).map(|row| view.rows.texts(tree, row)).collect();
        anchor.row =
            Some(row_name::record(view, target, view.rows.texts(tree, target_row), &lookalikes));
    } else if node.role.is_control() && node.role != Role::Link {
        anchor.row = row_name::spare_card(view, target);
    }
    if text.is_empty() {
        anchor.needs = needs_of_unlabelled(view, target, &anchor);
    }
    anchor
}

fn needs_of_unlabelled(view: &View, target: NodeId, anchor: &Anchor) -> Vec<Need> {
    let role = &view.tree[target].role;
    let mut needs = Vec::new();
    let is_named = !anchor.identifier.is_empty() || !anchor.attributes.is_empty();
    if !is_named {
        needs.push(Need::ExactRole);
    } else if anchor.identifier.is_empty() {
        needs.push(Need::Attributes);
    }
    let is_document = matches!(role, Role::TextArea | Role::Document);
    let is_owned = anchor.front_tab.is_some()
        || anchor.row.is_some()
        || (anchor.within.iter())
            .any(|link| !link.labels.is_empty() && Role::parse(&link.role) == Role::Tab);
    if is_document && !is_owned && !anchor.window_title.is_empty() {
        needs.push(Need::WindowTitle);
    }
    needs
}

struct Recorder<'a> {
    view: &'a View<'a>,
    target: NodeId,
    anchor: Anchor,
    /// The other elements that still pass.
    lookalikes: Vec<NodeId>,
}

impl Recorder<'_> {
    /// Keeps a change only if the target still passes and at least one lookalike no longer does.
    fn attempt(&mut self, change: impl FnOnce(&mut Anchor)) {
        if self.lookalikes.is_empty() {
            return;
        }
        let mut changed = self.anchor.clone();
        change(&mut changed);
        let matcher = Matcher::for_recording(self.view, &changed);
        let left: Vec<NodeId> =
            self.lookalikes.iter().copied().filter(|&id| matcher.check(id).is_ok()).collect();
        if left.len() < self.lookalikes.len() && matcher.check(self.target).is_ok() {
            drop(matcher);
            self.anchor = changed;
            self.lookalikes = left;
        }
    }

    fn try_need(&mut self, need: Need) {
        self.attempt(|anchor| anchor.needs.push(need));
    }

    /// Tries each kind of evidence, the most stable first.
    fn exclude_lookalikes(&mut self) {
        let view = self.view;
        let target = self.target;
        let tree = view.tree;
        let node = &view.tree[target];
        self.require_title_if_needed();
        self.try_need(Need::ExactLabel);
        if !self.anchor.identifier.is_empty() {
            self.try_need(Need::Identifier);
        }
        if !self.anchor.attributes.is_empty() {
            self.try_need(Need::Attributes);
        }
        self.try_need(Need::ExactAncestors);
        self.try_need(Need::ExactRow);
        for up in tree.ancestors(target).filter(|&up| view.has_unique_identifier(up)) {
            self.attempt(|anchor| add_identified_ancestor(view, target, up, anchor));
        }
        let description = label::fold(&node.description);
        let by_description = |anchor: &mut Anchor| {
            anchor.description.clone_from(&description);
            anchor.needs.push(Need::Description);
        };
        // A description that only one twin has may be a tooltip that moves with the focus.
        if !description.is_empty()
            && self.lookalikes.iter().all(|&id| !tree[id].description.is_empty())
        {
            self.attempt(by_description);
        }
        self.try_need(Need::ExactRole);
        // The remaining evidence is positional, and position never identifies a row or a tab.
        if self.has_lookalike_elsewhere() {
            return;
        }
        // A card's heading may be outside the group that holds its status and its buttons.
        let widest = self.widest_card();
        [widest].into_iter().chain(1..=MAX_CARD_REACH).for_each(|reach| self.attempt_card(reach));
        if !self.lookalikes.is_empty() && !beside::follows_tab(view, target) {
            let neighbours = beside::record(view, target, &self.lookalikes);
            self.attempt(|anchor| anchor.beside.extend(neighbours));
        }
        self.attempt(by_description);
    }

    /// Titles change often, so one is required only if another window has a lookalike.
    fn require_title_if_needed(&mut self) {
        if self.anchor.window.as_ref().is_none_or(|window| window.others.is_empty()) {
            return;
        }
        let anywhere = Anchor { window: None, window_title: String::new(), ..self.anchor.clone() };
        let window = self.view.window(self.target);
        let passing = Matcher::for_recording(self.view, &anywhere).passing();
        let has_lookalike = passing
            .iter()
            .any(|&(id, _)| self.view.window(id) != window && self.view.tree.is_shown(id));
        if has_lookalike && window.is_some() && !self.anchor.needs(Need::WindowTitle) {
            self.anchor.needs.push(Need::WindowTitle);
        }
    }

    fn widest_card(&self) -> usize {
        let view = self.view;
        let lookalikes_in = |reach| {
            let (card, texts) = view.card(self.target, reach)?;
            let inside = self.lookalikes.iter().filter(|id| view.tree.subtree(card).contains(id));
            (texts.len() <= row_name::MAX_CARD_TEXTS).then(|| inside.count())
        };
        let innermost = lookalikes_in(1);
        (1..=MAX_CARD_REACH)
            .rfind(|&reach| innermost.is_some() && lookalikes_in(reach) == innermost)
            .unwrap_or(1)
    }

    fn attempt_card(&mut self, reach: usize) {
        let view = self.view;
        let target = self.target;
        if self.lookalikes.is_empty() || self.anchor.row.is_some() {
            return;
        }
        let Some((card, texts)) = view.card(target, reach) else { return };
        let outside = self.lookalikes.iter().filter(|id| !view.tree.subtree(card).contains(id));
        let cards: Vec<_> = outside.filter_map(|&id| view.card(id, reach)).collect();
        let lookalikes: Vec<&[RowText]> = cards.iter().map(|(_, texts)| texts.as_slice()).collect();
        let row = row_name::record(view, target, &texts, &lookalikes);
        if !row.texts.is_empty() {
            let row = Some(Row { reach, ..row });
            self.attempt(|anchor| anchor.row.clone_from(&row));
            // Another card may have all of this one's texts, and more.
            self.attempt(|anchor| {
                anchor.row = row;
                anchor.needs.push(Need::ExactRow);
            });
        }
    }

    fn has_lookalike_elsewhere(&self) -> bool {
        let view = self.view;
        let tree = self.view.tree;
        let is_tab = |&id: &NodeId| tree[id].role == Role::Tab && !tree.label(id).is_empty();
        let home = |id: NodeId| {
            let follows = view.neighbour(id, -1).filter(|_| !self.anchor.beside.is_empty());
            let tab = [id].into_iter().chain(follows).chain(tree.ancestors(id)).find(is_tab);
            (view.window(id), view.rows.of(id), tab)
        };
        self.lookalikes.iter().any(|&other| home(other) != home(self.target))
    }

    /// An unlabelled button needs its position. Lists and text areas do not, as a window has few.
    fn is_known_only_by_place(&self) -> bool {
        let anchor = &self.anchor;
        let role = &self.view.tree[self.target].role;
        let is_large =
            matches!(role, Role::TextArea | Role::Document | Role::WebArea | Role::Window)
                || matches!(role.family(), Role::List | Role::Row);
        let is_named = !anchor.labels.is_empty()
            || !anchor.identifier.is_empty()
            || !anchor.attributes.is_empty()
            || !anchor.subrole.is_empty();
        let is_placed =
            !anchor.beside.is_empty() || anchor.row.as_ref().is_some_and(|row| row.reach > 0);
        !is_large && !is_named && !is_placed && anchor.place.is_some()
    }

    /// Falls back on order for the twins that remain within one row, tab or window.
    fn finish(mut self) -> Anchor {
        let view = self.view;
        let target = self.target;
        if self.lookalikes.is_empty() && self.is_known_only_by_place() {
            self.anchor.needs.push(Need::Place);
        }
        let is_findable = Matcher::for_recording(view, &self.anchor).check(target).is_ok();
        if !is_findable || self.has_lookalike_elsewhere() {
            self.anchor.ambiguous = true;
        } else if !self.lookalikes.is_empty() {
            let index = self.lookalikes.partition_point(|&other| other < target);
            self.lookalikes.insert(index, target);
            let shape = place::arrangement(view, &self.lookalikes);
            self.anchor.twin = Some(Twin { index, of: self.lookalikes.len(), shape });
        }
        self.anchor
    }
}

fn add_identified_ancestor(view: &View, target: NodeId, ancestor: NodeId, anchor: &mut Anchor) {
    let identifier = view.identifier(ancestor).to_owned();
    let mut nodes: Vec<NodeId> = ancestors::of(view, target).iter().map(|&(id, _)| id).collect();
    let is_added = |&up: &NodeId| {
        let mut listed = anchor.within.iter().map(|link| &link.identifier);
        listed.any(|known| !known.is_empty() && known == view.identifier(up))
    };
    nodes.extend(view.tree.ancestors(target).filter(is_added));
    nodes.sort_unstable();
    nodes.dedup();
    match nodes.binary_search(&ancestor) {
        Ok(at) => anchor.within[at].identifier = identifier,
        Err(at) => {
            let role = view.tree[ancestor].role.name().to_owned();
            anchor.within.insert(at, Link { role, identifier, ..Link::default() });
        }
    }
}
