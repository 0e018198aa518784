//! The order and the limits of a capture, whichever backend reads the elements.
//!
//! It goes breadth first, so that one which is cut short still has something of every window.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::{Capture, Handle};
use crate::base::clock::Clock;
use crate::base::json::MAX_NESTING;
use crate::tree::{Builder, Node, Role};

pub const MAX_NODES: usize = 50_000;
/// Shallow enough for any capture to be saved and read again.
pub const MAX_DEPTH: usize = MAX_NESTING / 2 - 10;
/// A spreadsheet claims billions of cells. Past this count, only the first few are read.
pub const MAX_CHILDREN: usize = 40_000;
pub const FIRST_FEW: usize = 200;
const CAPTURE_LIMIT: Duration = Duration::from_secs(30);

struct Slot {
    handle: Handle,
    parent: Option<usize>,
    depth: usize,
    /// `None` until it is read, and for good if it vanished first.
    node: Option<Arc<Node>>,
    children: Vec<usize>,
}

pub struct Walk {
    slots: Vec<Slot>,
    waiting: VecDeque<usize>,
    clock: &'static dyn Clock,
    started: Duration,
}

impl Walk {
    pub fn new(root: Handle, clock: &'static dyn Clock) -> Self {
        let slots =
            vec![Slot { handle: root, parent: None, depth: 0, node: None, children: Vec::new() }];
        Self { slots, waiting: VecDeque::from([0]), started: clock.now(), clock }
    }

    /// The root's place is 0. An element that is handed out and never recorded has vanished.
    pub fn next_unread(&mut self) -> Option<(usize, Handle)> {
        (self.clock.now() - self.started < CAPTURE_LIMIT).then_some(())?;
        self.waiting.pop_front().map(|at| (at, self.slots[at].handle.clone()))
    }

    #[cfg(any(target_os = "macos", test))]
    pub fn parent_of(&self, at: usize) -> Option<&Node> {
        self.slots[self.slots[at].parent?].node.as_deref()
    }

    #[cfg(target_os = "linux")]
    pub fn place_of_parent(&self, at: usize) -> Option<usize> {
        self.slots[at].parent
    }

    /// The node has been through [`Node::finished`].
    pub fn record(
        &mut self,
        at: usize,
        mut node: Arc<Node>,
        children: impl Iterator<Item = Handle>,
    ) {
        let depth = self.slots[at].depth + 1;
        let slots = &mut self.slots;
        for handle in children.filter(|_| node.role != Role::Password) {
            // Some toolkits list an ancestor among an element's children.
            let mut line = std::iter::successors(Some(at), |&up| slots[up].parent);
            if line.any(|up| slots[up].handle == handle) {
                continue;
            }
            if slots.len() >= MAX_NODES || depth > MAX_DEPTH {
                Arc::make_mut(&mut node).truncated = true;
                break;
            }
            let child = slots.len();
            slots.push(Slot { handle, parent: Some(at), depth, node: None, children: Vec::new() });
            slots[at].children.push(child);
            self.waiting.push_back(child);
        }
        slots[at].node = Some(node);
    }

    /// For an element that is there, but cannot be read.
    pub fn give_up_on(&mut self, at: usize) {
        if let Some(parent) = self.slots[at].parent.and_then(|up| self.slots[up].node.as_mut()) {
            Arc::make_mut(parent).truncated = true;
        }
    }

    pub fn finish(mut self) -> Capture {
        std::mem::take(&mut self.waiting).into_iter().for_each(|unread| self.give_up_on(unread));
        let mut builder = Builder::default();
        let mut handles = Vec::new();
        let mut changed_during_read = Vec::new();
        let mut pending = vec![(None, 0)];
        while let Some((parent, at)) = pending.pop() {
            let Some(node) = self.slots[at].node.take() else {
                changed_during_read
                    .extend(parent.filter(|parent| changed_during_read.last() != Some(parent)));
                continue;
            };
            let id = builder.push_finished(parent, node);
            handles.push(self.slots[at].handle.clone());
            pending.extend(self.slots[at].children.iter().rev().map(|&child| (Some(id), child)));
        }
        Capture {
            tree: builder.finish(),
            handles,
            changed_during_read,
            obstacle: None,
            is_partial: false,
            is_mirrored: false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn walked(children: impl Fn(usize) -> Vec<usize>) -> Capture {
        let handle = |number: usize| Handle::named("", &number.to_string());
        let mut walk = Walk::new(handle(0), crate::base::clock::system());
        while let Some((at, parent)) = walk.next_unread() {
            walk.record(
                at,
                Node::new("group").into(),
                children(parent.object.parse().unwrap()).into_iter().map(handle),
            );
        }
        walk.finish()
    }

    #[test]
    fn a_child_that_is_its_own_ancestor_is_dropped() {
        let tree = walked(|number| vec![(number + 1) % 3]).tree;
        assert_eq!((tree.len(), tree.is_truncated()), (3, false));
    }

    #[test]
    fn an_endless_tree_is_truncated_and_says_so() {
        let deep = walked(|number| vec![number + 1]).tree;
        assert_eq!((deep.len(), deep.is_truncated()), (MAX_DEPTH + 1, true));
        let wide = walked(|number| (1..=9).map(|turn| 9 * number + turn).collect()).tree;
        assert_eq!((wide.len(), wide.is_truncated()), (MAX_NODES, true));
    }
}
