//! Whether an element or a twin may be in a part of the app that the tree lacks.

use super::legacy;
use super::matcher::Matcher;
use super::model::Anchor;
use super::resolve::Outcome;
use super::view::View;
use super::windows::Scope;
use crate::base::text::fits_pattern;
use crate::tree::{NodeId, Role, label};

/// Where a row is in a list that builds only some of its rows.
pub struct NumberedRow<'v> {
    /// From 0.
    pub position: usize,
    pub parts: &'v [NodeId],
}

impl View<'_> {
    /// Whether the list has built only some of its rows, and says that there are more.
    pub fn is_virtual(&self, list: NodeId) -> bool {
        let rows = self.rows_in(list);
        let firsts = || rows.iter().map(|parts| &self.tree[parts[0]]);
        let mut at_level: std::collections::HashMap<&str, usize> = Default::default();
        firsts().for_each(|row| *at_level.entry(row.attribute("level")).or_default() += 1);
        let exceeds = |declared: &str, built: usize| {
            declared.parse::<i64>().is_ok_and(|count| count < 0 || count > built as i64)
        };
        exceeds(self.tree[list].attribute("rowcount"), rows.len())
            || firsts()
                .any(|row| exceeds(row.attribute("setsize"), at_level[row.attribute("level")]))
    }

    /// The rows that are in the tree, but that Qt calls invisible because they are out of view.
    pub fn scrolled_away_rows(&self, list: NodeId) -> impl Iterator<Item = &[NodeId]> {
        let inside = self.tree.subtree(list);
        (0..self.rows.len()).map(|row| self.rows.parts(row)).filter(move |parts| {
            inside.contains(&parts[0]) && parts.iter().all(|&part| self.tree.is_scrolled_away(part))
        })
    }

    /// Whether the list has more rows than it shows.
    pub fn hides_rows(&self, list: NodeId) -> bool {
        self.is_virtual(list) || self.scrolled_away_rows(list).next().is_some()
    }

    /// Whether its rows should each have a position among them all, which those of an outline do not.
    pub fn counts_rows(&self, list: NodeId) -> bool {
        let rows = self.rows_in(list);
        let is_flat = |parts: &&[NodeId]| {
            let row = &self.tree[parts[0]];
            !row.attribute("setsize").is_empty() && ["", "1"].contains(&row.attribute("level"))
        };
        !self.tree[list].attribute("rowcount").is_empty() || rows.iter().all(is_flat)
    }

    /// How many rows the list says that it has, and the built ones in order. `None` unless each has a position of its own.
    pub fn numbered_rows(&self, list: NodeId) -> Option<(usize, Vec<NumberedRow<'_>>)> {
        let tree = self.tree;
        let number = |id: NodeId, key: &str| tree[id].attribute(key).parse::<usize>().ok();
        let mut rows = self.rows_in(list);
        rows.retain(|parts| self.list_of(parts[0]) == Some(list));
        let first = rows.first()?[0];
        // An outline counts within each level.
        let is_flat = rows.iter().all(|parts| {
            ["level", "setsize"]
                .iter()
                .all(|key| tree[parts[0]].attribute(key) == tree[first].attribute(key))
        }) && number(first, "level").is_none_or(|level| level == 1);
        let in_set = |id: NodeId, key: &str| number(id, key).filter(|_| is_flat);
        let total = number(list, "rowcount").or_else(|| in_set(first, "setsize"))?;
        let mut numbered = Vec::new();
        for (ordinal, parts) in (1..).zip(rows) {
            let index = tree.subtree(parts[0]).take(2).find_map(|id| number(id, "rowindex"));
            // Chromium gives a row's index only where that differs from its place in the table.
            let usual =
                (tree[parts[0]].role == Role::Row && tree[list].is_web()).then_some(ordinal);
            let position = index
                .or_else(|| in_set(parts[0], "posinset"))
                .or(usual)?
                .checked_sub(1)
                .filter(|&position| position < total)?;
            numbered.push(NumberedRow { position, parts });
        }
        numbered.sort_by_key(|row| row.position);
        numbered
            .windows(2)
            .all(|pair| pair[0].position < pair[1].position)
            .then_some((total, numbered))
    }
}

/// Anything of the anchor's kind, in the containers that it names.
pub(super) fn elements_like(view: &View, anchor: &Anchor) -> Vec<NodeId> {
    let within = anchor.within.iter().filter(|link| Role::parse(&link.role).family() != &Role::Row);
    let like = Anchor {
        role: anchor.role.clone(),
        within: within.cloned().collect(),
        ..Anchor::default()
    };
    Matcher::new(view, &like).passing().into_iter().map(|(id, _)| id).collect()
}

/// The virtual lists in whose other rows the element or a twin may be.
pub fn lists_to_search(view: &View, anchor: &Anchor, outcome: Outcome) -> Vec<NodeId> {
    let tree = view.tree;
    if anchor.shown_only || anchor.inside.is_some() {
        return Vec::new();
    }
    let anchor = legacy::upgraded(anchor);
    let is_about_rows = anchor.row.is_some()
        || anchor.is_filled
        || anchor.is_positional()
        || (anchor.concerns_rows() && anchor.family() != Role::List);
    let holders = match outcome {
        Outcome::Resolved { node, .. } => vec![node],
        _ if is_about_rows => elements_like(view, &anchor),
        _ => Vec::new(),
    };
    let is_in_header = |id: NodeId| tree.lineage(id).any(|up| tree[up].role == Role::ColumnHeader);
    let in_rows = holders
        .into_iter()
        .filter(|&id| tree.is_shown(id) && view.row_of(id).is_some() && !is_in_header(id));
    let mut lists: Vec<NodeId> = in_rows.filter_map(|id| view.list_of(id)).collect();
    lists.sort_unstable();
    lists.dedup();
    lists.retain(|&list| view.is_virtual(list));
    lists
}

/// A truncated tree proves neither absence nor uniqueness, unless the missing part is irrelevant.
pub(super) fn may_be_cut_off(view: &View, anchor: &Anchor, scope: &Scope) -> bool {
    let tree = view.tree;
    let family = anchor.family();
    // An anchor for a whole list cannot match inside that list's missing rows.
    let is_outside_rows =
        (anchor.is_recorded() || family == Role::List || legacy::is_outside_lists(anchor))
            && anchor.row.is_none();
    tree.truncated().iter().any(|&id| {
        let is_list = tree[id].role.family() == &Role::List;
        let hides_only_rows = is_list || view.is_in_named_row(id);
        let is_elsewhere = || {
            anchor.within.iter().filter(|link| !link.identifier.is_empty()).any(|link| {
                let holder = tree.ids().find(|&id| view.identifier(id) == link.identifier);
                holder.is_some_and(|holder| {
                    view.has_unique_identifier(holder)
                        && view.list_of(holder).is_none()
                        && !tree.subtree(holder).contains(&id)
                })
            })
        };
        // Rows are alike, so those that were read show what kinds of element the others have, and which controls.
        let is_alike = |inner: NodeId| {
            let text = tree.label(inner);
            let has_fixed_label = family.is_control()
                && family != Role::Link
                && !anchor.is_filled
                && anchor.labels().next().is_some();
            let may_fit = !has_fixed_label
                || anchor
                    .labels
                    .iter()
                    .any(|wanted| label::fold(wanted).eq_ignore_ascii_case(text))
                || anchor.label_patterns.iter().any(|pattern| fits_pattern(pattern, text));
            anchor.role == super::matcher::ANY_ROLE
                || (*tree[inner].role.family() == family && may_fit)
        };
        let is_unlike_rows = || {
            is_list
                && anchor.row.is_none()
                && !matches!(family, Role::Row | Role::Cell)
                && !view.rows_in(id).is_empty()
                && !tree.subtree(id).skip(1).any(is_alike)
                // Rows that have controls may have others in another state, so they prove no control absent.
                && !(family.is_control()
                    && tree.subtree(id).any(|inner| tree[inner].role.is_control())
                    && Matcher::new(view, anchor).passing().is_empty())
        };
        (id == 0 || scope.admits(view, id))
            && !(hides_only_rows && (is_outside_rows || is_elsewhere()))
            && !(is_list && anchor.shown_only)
            && !is_unlike_rows()
    })
}
