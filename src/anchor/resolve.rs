//! Resolves an anchor to exactly one element, or refuses.

use std::collections::BTreeSet;

use super::language::in_language_of;
use super::matcher::ANY_ROLE;
use super::matcher::{Evidence, Matcher};
use super::model::Anchor;
use super::naming::LabelMatch;
use super::row_text::Reading;
use super::rule::Rule;
use super::unseen::{elements_like, may_be_cut_off};
use super::view::View;
use super::windows::Scope;
use super::{legacy, twins};
use crate::tree::{NodeId, Role, label};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// With `drift`, the element's label differs from every recorded one.
    Resolved {
        node: NodeId,
        drift: bool,
    },
    Lost,
    Ambiguous,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Resolved { .. } => "resolved",
            Self::Lost => "lost",
            Self::Ambiguous => "ambiguous",
        }
    }

    pub fn node(self) -> Option<NodeId> {
        match self {
            Self::Resolved { node, .. } => Some(node),
            Self::Lost | Self::Ambiguous => None,
        }
    }
}

/// An outcome, and how it was reached.
pub(super) struct Decision {
    pub outcome: Outcome,
    /// The rule to report for candidates that passed every check but were not chosen.
    pub rule: Rule,
}

pub fn resolve(view: &View, anchor: &Anchor) -> Outcome {
    let anchor = legacy::upgraded(anchor);
    in_language_of(view, &anchor, |view| {
        decide(view, &anchor, &Matcher::new(view, &anchor)).outcome
    })
}

/// Every shown element that fits, in order. `None` if the tree may lack others, or the anchor goes by position.
pub fn resolve_all(view: &View, anchor: &Anchor) -> Option<Vec<NodeId>> {
    let anchor = legacy::upgraded(anchor);
    in_language_of(view, &anchor, |view| {
        let matcher = Matcher::new(view, &anchor);
        let means_one = anchor.ambiguous
            || anchor.twin.is_some()
            || anchor.is_positional()
            || matches!(matcher.scope, Scope::Ambiguous(_));
        let is_whole = !means_one
            && !may_be_cut_off(view, &anchor, &matcher.scope)
            && !matches!(absence_in(view, &anchor), Absence::MayBeUnbuilt);
        let fits = |(id, evidence): (NodeId, Evidence)| {
            (view.tree.is_shown(id)
                && (matcher.labels.is_empty() || evidence.label > LabelMatch::Restyled))
                .then_some(id)
        };
        let passing = matcher.passing();
        let has_more = is_in_virtual_list(view, &passing)
            || passing.iter().any(|&(id, _)| view.tree.is_scrolled_away(id));
        (is_whole && (anchor.shown_only || !has_more))
            .then(|| passing.into_iter().filter_map(fits).collect())
    })
}

fn is_in_virtual_list(view: &View, matches: &[(NodeId, Evidence)]) -> bool {
    let shown = matches.iter().filter(|&&(id, _)| view.tree.is_shown(id));
    let lists: BTreeSet<NodeId> = shown.filter_map(|&(id, _)| view.list_of(id)).collect();
    lists.into_iter().any(|list| view.is_virtual(list))
}

/// Whether a part of the tree that the capture left out could hold the element or a twin.
pub fn may_be_unseen(view: &View, anchor: &Anchor) -> bool {
    let anchor = legacy::upgraded(anchor);
    in_language_of(view, &anchor, |view| may_be_cut_off(view, &anchor, &Scope::of(view, &anchor)))
}

/// What it means that an anchor is lost.
pub enum Absence {
    Certain,
    /// The anchor is for a row, and a table that has only cells shows that row.
    ShownAsCells,
    /// A list has elements like it, and rows that it has not built or does not show.
    MayBeUnbuilt,
}

pub fn absence(view: &View, anchor: &Anchor) -> Absence {
    in_language_of(view, anchor, |view| absence_in(view, anchor))
}

fn absence_in(view: &View, anchor: &Anchor) -> Absence {
    let tree = view.tree;
    let anchor = legacy::upgraded(anchor);
    let family = anchor.family();
    let scope = Scope::of(view, &anchor);
    let lists = || {
        tree.ids().filter(|&id| {
            tree[id].role.family() == &Role::List && tree.is_shown(id) && scope.admits(view, id)
        })
    };
    let has_flat_table =
        || lists().any(|list| tree.children(list).any(|id| tree[id].role == Role::Cell));
    if family == Role::Row && has_flat_table() {
        let cell = Anchor { role: Role::Cell.name().to_owned(), ..Anchor::clone(&anchor) };
        if resolve(view, &cell) != Outcome::Lost {
            return Absence::ShownAsCells;
        }
    }
    // A control in a row would be ambiguous without naming its row, so one that names none is outside.
    let is_in_rows = anchor.row.is_some() || !family.is_control() || family == Role::Link;
    let is_alike = |id: NodeId| {
        anchor.role == ANY_ROLE
            || *tree[id].role.family() == family
            || (family == Role::Row && tree[id].role == Role::Cell)
    };
    let texts: Vec<_> = anchor
        .labels
        .iter()
        .chain(anchor.row.iter().flat_map(|row| &row.texts))
        .map(|text| crate::tree::label::fold(text))
        .collect();

    let is_scrolled_away = |id: NodeId| {
        tree.is_scrolled_away(id)
            && (texts.is_empty()
                || !anchor.label_patterns.is_empty()
                || texts.iter().any(|text| text == tree.label(id)))
    };
    let is_named_place = |list: NodeId| {
        anchor.within.is_empty()
            || family == Role::Row
            || elements_like(view, &anchor).iter().any(|id| tree.subtree(list).contains(id))
    };
    let may_hide = |list: NodeId| {
        (view.is_virtual(list) || tree.children(list).any(is_scrolled_away))
            && tree.subtree(list).skip(1).any(is_alike)
            && is_named_place(list)
    };
    let is_outside = anchor.is_recorded() && anchor.row.is_none();
    if is_in_rows && !is_outside && !anchor.shown_only && lists().any(may_hide) {
        Absence::MayBeUnbuilt
    } else {
        Absence::Certain
    }
}

/// The other nodes whose text identified the element. If one changes, the match may be stale.
pub fn identifying_nodes(view: &View, anchor: &Anchor, id: NodeId) -> Vec<NodeId> {
    in_language_of(view, anchor, |view| identifying_nodes_in(view, anchor, id))
}

fn identifying_nodes_in(view: &View, anchor: &Anchor, id: NodeId) -> Vec<NodeId> {
    let anchor = legacy::upgraded(anchor);
    let row_texts = anchor.row.iter().flat_map(|row| &row.texts);
    let above = anchor.within.iter().chain(&anchor.front_tab).flat_map(|link| &link.labels);
    let named = row_texts.chain(above).chain(anchor.beside.values()).chain([&anchor.window_title]);
    let named: Vec<String> =
        named.map(|text| label::fold(text)).filter(|text| !text.is_empty()).collect();
    let card = view.card(id, anchor.row.as_ref().map_or(1, |row| row.reach.max(1)), Reading::Shown);
    let in_row =
        view.rows.of(id).map_or(&[][..], |row| view.rows.texts(view.tree, row, Reading::Shown));
    let near = in_row.iter().chain(card.iter().flat_map(|(_, texts)| texts));
    let near = near
        .filter(|text| named.iter().any(|name| *name == text.text || name == text.whole()))
        .map(|text| text.node);
    let above =
        view.tree.ancestors(id).filter(|&up| named.iter().any(|text| text == view.tree.label(up)));
    let titles: Vec<String> = anchor
        .relations()
        .filter(|(key, _)| *key == "has")
        .flat_map(|(_, link)| &link.labels)
        .map(|text| label::fold(text))
        .collect();
    let held =
        view.tree.ids().filter(|&id| titles.iter().any(|title| title == view.tree.label(id)));
    let related = super::relations::Wanted::new(&anchor, false).partners(view, id);
    let mut all: Vec<NodeId> =
        near.chain(above).chain(held).chain(related).filter(|&node| node != id).collect();
    all.sort_unstable();
    all.dedup();
    all
}

pub(super) fn decide(view: &View, anchor: &Anchor, matcher: &Matcher) -> Decision {
    let tree = view.tree;
    let refuse = |outcome, rule| Decision { outcome, rule };
    let mut passing = matcher.passing();
    if anchor.ambiguous {
        return refuse(Outcome::Ambiguous, Rule::Tied);
    }
    if may_be_cut_off(view, anchor, &matcher.scope) {
        let outcome = if passing.is_empty() { Outcome::Lost } else { Outcome::Ambiguous };
        return refuse(outcome, Rule::Tied);
    }
    if passing.is_empty() {
        return refuse(Outcome::Lost, Rule::Tied);
    }
    if let Scope::Ambiguous(_) = matcher.scope {
        return refuse(Outcome::Ambiguous, Rule::Tied);
    }
    if anchor.shown_only && passing.iter().any(|&(id, _)| tree.is_shown(id)) {
        passing.retain(|&(id, _)| tree.is_shown(id));
    } else if !anchor.is_recorded() {
        drop_unrelated_hidden(view, &mut passing);
    }
    let (node, evidence) = if anchor.is_positional() {
        let nth =
            |all: &[(NodeId, Evidence)]| anchor.index_among(all.len()).map(|index| all[index].0);
        passing.retain(|&(id, _)| tree.is_shown(id) || tree.is_scrolled_away(id));
        let among_all = nth(&passing);
        passing.retain(|&(id, _)| tree.is_shown(id));
        // Rows that are not built or not in view would shift the count.
        if !anchor.shown_only && (is_in_virtual_list(view, &passing) || among_all != nth(&passing))
        {
            return refuse(Outcome::Ambiguous, Rule::Tied);
        }
        match anchor.index_among(passing.len()) {
            Some(index) => passing[index],
            None => {
                return refuse(Outcome::Lost, Rule::Twins);
            }
        }
    } else if let Some(twin) = &anchor.twin {
        let twins: Vec<NodeId> = passing.iter().map(|&(id, _)| id).collect();
        let is_unchanged = twins::are_unchanged(
            view,
            &twins,
            twin,
            anchor.is_current(),
            matcher.is_translated(twins[0]),
        );
        match passing.get(twin.index).filter(|_| is_unchanged) {
            Some(&found) => found,
            None => return refuse(Outcome::Ambiguous, Rule::Twins),
        }
    } else {
        match strongest(&passing) {
            Some(found) => found,
            None => return refuse(Outcome::Ambiguous, Rule::Tied),
        }
    };
    if !tree.is_shown(node) {
        return refuse(Outcome::Lost, Rule::Hidden);
    }
    let is_relabelled = evidence.label <= LabelMatch::Restyled;
    let drift = is_relabelled && !matcher.labels.is_empty();
    if anchor.is_filled && drift {
        return refuse(Outcome::Lost, Rule::Label);
    }
    if anchor.is_filled && !anchor.is_positional() && matcher.has_duplicate_row(node) {
        return refuse(Outcome::Ambiguous, Rule::Tied);
    }
    Decision { outcome: Outcome::Resolved { node, drift }, rule: Rule::Weaker }
}

/// The candidate that matches strictly more evidence than every other.
fn strongest(passing: &[(NodeId, Evidence)]) -> Option<(NodeId, Evidence)> {
    let best = passing.iter().copied().reduce(|a, b| if a.1.covers(b.1) { a } else { b })?;
    let beats = |&(id, evidence): &(NodeId, Evidence)| {
        id == best.0 || (best.1.covers(evidence) && best.1 != evidence)
    };
    passing.iter().all(beats).then_some(best)
}

/// For unrecorded anchors, ignores hidden matches unless their ancestors mirror the visible one's.
fn drop_unrelated_hidden(view: &View, passing: &mut Vec<(NodeId, Evidence)>) {
    let tree = view.tree;
    let roles = |id: NodeId| tree.ancestors(id).map(|up| &tree[up].role);
    if let Some(&(seen, _)) = passing.iter().find(|&&(id, _)| tree.is_shown(id)) {
        passing.retain(|&(id, _)| tree.is_shown(id) || roles(id).eq(roles(seen)));
    }
}
