//! A numbered listing of an app's elements, and the differences between two trees.

use std::collections::HashMap;

use crate::action::open_dialogs;
use crate::anchor::{self, View};
use crate::backend::{App, AppInfo, Capture};
use crate::base::text::{counted, printable};
use crate::base::{ErrorKind, Problem, Result};
use crate::tree::listing::{self, Entry, Listing, Options};
use crate::tree::{Node, NodeId, Tree};

const MAX_CHANGES: usize = 30;

pub struct Look {
    pub app: AppInfo,
    pub seen: Capture,
    pub listing: Listing,
}

fn listed(tree: &Tree, max_nodes: usize, menus: bool) -> Listing {
    listing::list(tree, &Options { depth: usize::MAX, max_nodes, menus, window: None })
}

impl Look {
    pub fn at(app: &dyn App, max_elements: usize, menus: bool) -> Result<Self> {
        let seen = app.accessibility().capture()?;
        seen.obstacle.clone().filter(|_| !menus).map_or(Ok(()), Err)?;
        Ok(Self { app: app.info().clone(), listing: listed(&seen.tree, max_elements, menus), seen })
    }

    pub fn element(&self, number: usize) -> Result<NodeId> {
        self.listing.entries.get(number).map(|entry| entry.node).ok_or_else(|| {
            let listed = counted(self.listing.entries.len(), "element");
            Problem::invalid(
                ErrorKind::NoSuchElement,
                format!("there is no element #{number}; the last look had {listed}"),
            )
            .hint("look again")
        })
    }

    pub fn follow(&self, id: NodeId, later: &Tree) -> Option<NodeId> {
        follow(&self.seen.tree, id, later)
    }

    pub fn has_dialog(&self) -> bool {
        open_dialogs(&self.seen.tree).next().is_some()
    }

    /// It is the app's own text, and so untrusted.
    pub fn text(&self, with_values: bool) -> String {
        let lines = self.listing.entries.iter().map(|entry| entry.line(with_values));
        let notes = [
            (self.has_dialog(), "(a dialog is open)"),
            (self.listing.truncated, "(truncated: some elements are not listed)"),
        ];
        lines
            .chain(notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.to_owned()))
            .collect::<Vec<_>>()
            .join("\n")
    }
}

/// The same element in a later tree, unless it has gone, changed its label or become ambiguous.
pub fn follow(earlier: &Tree, id: NodeId, later: &Tree) -> Option<NodeId> {
    match anchor::resolve(&View::new(later), &anchor::record(&View::new(earlier), id).ok()?) {
        anchor::Outcome::Resolved { node, drift: false } => Some(node),
        _ => None,
    }
}

pub fn states_of(node: &Node) -> String {
    let states = [
        (node.is_checked(), " (on)"),
        (node.is_selected(), " (selected)"),
        (!node.is_enabled(), " (disabled)"),
        (node.has_state("iconified"), " (minimized)"),
    ];
    states.into_iter().filter(|(holds, _)| *holds).map(|(_, word)| word).collect()
}

/// What appeared (`+`) and disappeared (`-`). Compares by text, as some toolkits have no stable
/// handles.
pub fn changes(before: &Tree, after: &Tree, with_values: bool) -> Vec<String> {
    named_changes(before, after, with_values, &|_| Vec::new())
}

/// Like [`changes`], with a name from `name` for each new element.
pub fn named_changes(
    before: &Tree,
    after: &Tree,
    with_values: bool,
    name: &dyn Fn(&[NodeId]) -> Vec<String>,
) -> Vec<String> {
    type Line = (NodeId, String);
    let lines = |tree: &Tree| -> Vec<Line> {
        let line = |entry: &Entry| {
            (
                entry.node,
                printable(&format!(
                    "{}{}{}",
                    tree.describe(entry.node),
                    entry.held(with_values),
                    states_of(&tree[entry.node])
                )),
            )
        };
        listed(tree, usize::MAX, false)
            .entries
            .iter()
            .filter(|entry| !entry.is_in_field)
            .map(line)
            .collect()
    };
    let old = lines(before);
    let new = lines(after);
    let surplus = |lines: &[Line], other: &[Line]| {
        let mut left: HashMap<&str, usize> = HashMap::new();
        other.iter().for_each(|(_, line)| *left.entry(line).or_default() += 1);
        let is_unmatched = |(_, line): &&Line| {
            left.get_mut(line.as_str())
                .filter(|count| **count > 0)
                .map(|count| *count -= 1)
                .is_none()
        };
        lines.iter().filter(is_unmatched).cloned().collect::<Vec<_>>()
    };
    let came = surplus(&new, &old);
    let went = surplus(&old, &new);
    let names = name(&came.iter().take(MAX_CHANGES).map(|(id, _)| *id).collect::<Vec<_>>());
    let names = names.into_iter().map(|name| name + " ").chain(std::iter::repeat(String::new()));
    let all = came
        .iter()
        .zip(names)
        .map(|((_, line), name)| format!("+ {name}{line}"))
        .chain(went.iter().map(|(_, line)| format!("- {line}")));
    let more = (came.len() + went.len()).saturating_sub(MAX_CHANGES);
    all.take(MAX_CHANGES).chain((more > 0).then(|| format!("and {more} more"))).collect()
}
