//! Short names such as `e7` for elements that were shown. No number is ever given twice.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use crate::anchor::View;
use crate::backend::{AppInfo, Capture};
use crate::base::text::shortened;
use crate::base::{ErrorKind, Problem, Result};
use crate::toolsets::look::follow;
use crate::tree::label::{fold, without_counter, without_edit_mark};
use crate::tree::{NodeId, Role, Tree};

/// The limit across all kept trees. The most recently used tree is kept whatever its size.
const MAX_NODES: usize = 100_000;

/// An element as it was shown. Its anchor is recorded only when it is used.
#[derive(Clone)]
pub struct Origin {
    pub app: AppInfo,
    pub session: Option<String>,
    pub seen: Arc<Capture>,
    pub id: NodeId,
}

struct Kept {
    first: u64,
    nodes: Vec<NodeId>,
    origin: Origin,
}

/// The count of references issued, and the valid ones, most recently used first.
#[derive(Default)]
pub struct References(Mutex<(u64, VecDeque<Kept>)>);

impl References {
    pub fn give(&self, origin: Origin, nodes: &[NodeId], used: u64) -> Vec<String> {
        let (given, kept) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let first = used + *given + 1;
        *given += nodes.len() as u64;
        if !nodes.is_empty() {
            kept.push_front(Kept { first, nodes: nodes.to_vec(), origin });
        }
        while kept.len() > 1
            && kept.iter().map(|entry| entry.origin.seen.tree.len()).sum::<usize>() > MAX_NODES
        {
            kept.pop_back();
        }
        (first..).take(nodes.len()).map(|number| format!("e{number}")).collect()
    }

    pub fn origin(&self, name: &str) -> Result<Origin> {
        let (_, kept) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let number =
            name.trim().strip_prefix(['e', 'E']).and_then(|digits| digits.parse::<u64>().ok());
        let node = |entry: &Kept| {
            entry.nodes.get(usize::try_from(number?.checked_sub(entry.first)?).ok()?).copied()
        };
        let (at, id) = kept
            .iter()
            .enumerate()
            .find_map(|(at, entry)| Some((at, node(entry)?)))
            .ok_or_else(|| {
                Problem::invalid(
                    ErrorKind::NoSuchElement,
                    format!("`{}` is not a reference from a recent result", shortened(name, 40)),
                )
                .hint("call read_ui or find_elements")
            })?;
        kept.make_contiguous()[..=at].rotate_right(1);
        Ok(Origin { id, ..kept[0].origin.clone() })
    }
}

impl Origin {
    /// Finds the element by its handle. Not for rows and images, whose objects apps reuse.
    fn same_object(&self, now: &Capture) -> Option<NodeId> {
        let then = &self.seen.tree;
        let id = now.handles.iter().position(|handle| *handle == self.seen.handles[self.id])?;
        let view = View::new(then);
        let role = &then[self.id].role;
        (now.tree[id].role == *role && *role != Role::Image && view.row_of(self.id).is_none())
            .then_some(id)
    }

    /// Compares the window title and row text, because an anchor also matches a same-named item in
    /// another folder or document.
    fn has_same_setting(&self, now: &Tree, id: NodeId) -> bool {
        let setting = |tree: &Tree, id: NodeId| {
            let view = View::new(tree);
            let row = view
                .row_of(id)
                .into_iter()
                .flatten()
                .flat_map(|&part| tree.subtree(part))
                .filter(|&inner| !tree[inner].role.is_control());
            let title = without_edit_mark(&fold(tree.label(tree.top_level(id))));
            let texts = row.map(|inner| tree.label(inner).to_owned()).collect::<Vec<_>>();
            (view.row_of(id).is_some() || !tree[id].role.is_control())
                .then(|| (without_counter(&title).to_owned(), texts))
        };
        setting(&self.seen.tree, self.id) == setting(now, id)
    }

    /// A window keeps its reference under a new title, and so does a text that is only to be read.
    pub fn in_tree(&self, now: &Capture, is_read: bool) -> Result<NodeId> {
        let same = self.same_object(now);
        let by_object =
            same.filter(|&id| now.tree.is_shown(id) && (is_read || now.tree.parent(id) == Some(0)));
        let by_anchor = || {
            follow(&self.seen.tree, self.id, &now.tree).filter(|&id| {
                same.map_or_else(|| self.has_same_setting(&now.tree, id), |same| same == id)
            })
        };
        by_object.or_else(by_anchor).ok_or_else(|| {
            Problem::failed(
                ErrorKind::ElementChanged,
                "the element has gone or changed, or cannot be told from a twin",
            )
            .hint("call find_elements again")
        })
    }
}
