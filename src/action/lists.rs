//! Lists and outlines: choosing a row by its text, adding one to the selection, expanding and collapsing.

use std::sync::Arc;

use super::choose::{is_drop_down, text_of_option};
use super::controls::{is_selected, no_effect, press};
use super::perform::Progress;
use super::{Driver, Found, Locator};
use crate::anchor::View;
use crate::backend::{ElementEffect, Handle, Pointing};
use crate::base::keys::Modifiers;
use crate::base::{ErrorKind, Problem, Result};
use crate::policy::guards::Intent;
use crate::tree::label::fold;
use crate::tree::{NodeId, Role, Tree};

/// The one row of the list that has this text.
fn row_with(list: &Found, wanted: &str, name: &str) -> Result<Found> {
    let tree = &list.seen.tree;
    let view = View::new(tree);
    let rows = view.rows_in(list.id);
    let has_text =
        |&part: &NodeId| [tree.label(part), text_of_option(tree, part)].contains(&&*fold(wanted));
    let has_text = |part: &NodeId| !fold(wanted).is_empty() && has_text(part);
    let fitting: Vec<NodeId> =
        rows.iter().filter_map(|parts| parts.iter().copied().find(has_text)).collect();
    let is_whole = !view.is_virtual(list.id) && !tree.subtree(list.id).any(|id| tree[id].truncated);
    let (kind, what) = match fitting[..] {
        _ if !is_whole => (ErrorKind::TreePartial, "options that it does not show"),
        [id] => return Ok(Found { seen: Arc::clone(&list.seen), id }),
        [] => (ErrorKind::AnchorLost, "no such option"),
        _ => (ErrorKind::AnchorAmbiguous, "several such options"),
    };
    Err(Problem::failed(kind, format!("{name} has {what}")).hint("give the option's whole text"))
}

fn selected_rows(row: &Found) -> Vec<Handle> {
    let view = View::new(&row.seen.tree);
    let rows = view.list_of(row.id).map_or_else(Vec::new, |list| view.rows_in(list));
    rows.iter()
        .filter(|parts| is_selected(&view, parts[0]))
        .map(|parts| row.seen.handles[parts[0]].clone())
        .collect()
}

/// `None` if the element cannot be expanded. In a Mac's outline, its row has the state.
pub fn is_expanded(tree: &Tree, id: NodeId) -> Option<bool> {
    let is_switch = |&id: &NodeId| {
        ["expandable", "expanded", "collapsed"].iter().any(|state| tree[id].has_state(state))
    };
    let row = tree.parent(id).filter(|&up| tree[up].role == Role::Row);
    let switch = [id].into_iter().chain(row).find(is_switch);
    let as_triangle =
        tree[id].toggle_state().filter(|_| tree[id].native_role == "AXDisclosureTriangle");
    switch.map(|id| tree[id].has_state("expanded")).or(as_triangle)
}

impl Driver<'_> {
    pub(super) fn choose(&mut self, target: &Locator, wanted: &str) -> Result<Progress> {
        let list = self.find(target)?;
        if is_drop_down(&list.seen.tree, list.id) {
            return self.choose_by_text(target, wanted);
        }
        let row = self.find_and(target, |_, list| row_with(&list, wanted, &target.name))?;
        self.select(&target.part(row, "an option"))
    }

    pub(super) fn add_to_selection(&mut self, target: &Locator) -> Result<Progress> {
        let found = self.find(target)?;
        let is_in_selection = |row: &Found| is_selected(&View::new(&row.seen.tree), row.id);
        if is_in_selection(&found) {
            return Ok(Progress::Skipped);
        }
        let before = selected_rows(&found);
        self.point_at(
            target,
            Pointing::ModifiedClick {
                at: [0, 0],
                is_right: false,
                times: 1,
                modifiers: Modifiers::primary(),
            },
        )?;
        self.wait(target.timeout, |driver, seen| {
            let row = driver.find_once(seen, target)?;
            match is_in_selection(&row) && selected_rows(&row).len() == before.len() + 1 {
                true => Ok(Progress::Confirmed),
                false => Err(no_effect(target, "did not join the selection")),
            }
        })
    }

    pub(super) fn set_expanded(&mut self, target: &Locator, is_open: bool) -> Result<Progress> {
        let found = self.find(target)?;
        match is_expanded(&found.seen.tree, found.id) {
            Some(state) if state == is_open => return Ok(Progress::Skipped),
            Some(_) => {}
            None => {
                return Err(Problem::failed(
                    ErrorKind::Unsupported,
                    format!("{} does not say whether it is expanded", target.name),
                )
                .hint("press it, with a `skip_if` and an `until`"));
            }
        }
        // A row's press would open or select it.
        if matches!(found.node().role.family(), Role::Row | Role::Cell) {
            let expand = |found: &Found| {
                ElementEffect::Action { element: found.handle(), name: "AXExpand".to_owned() }
                    .into()
            };
            match self.act(target, Intent::Navigate, expand) {
                Err(problem) if problem.kind == ErrorKind::Unsupported => {
                    self.select(target)?;
                    let arrow = if is_open { "right" } else { "left" };
                    self.press_keys(target, &arrow.parse().expect("a valid key"))?
                }
                sent => sent?,
            };
        } else {
            self.act(target, Intent::Press, press)?;
        }
        self.wait(target.timeout, |driver, seen| {
            let now = driver.find_once(seen, target)?;
            match is_expanded(&now.seen.tree, now.id) {
                Some(state) if state == is_open => Ok(Progress::Sent(Arc::clone(&found.seen))),
                _ => Err(no_effect(
                    target,
                    if is_open { "did not expand" } else { "did not collapse" },
                )),
            }
        })
    }
}
