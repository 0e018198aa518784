//! Which dialogs are open, which of them this call opened, and what they block.

use crate::backend::{Capture, Handle};
use crate::base::text::shortened;
use crate::base::{ErrorKind, Problem, Result};
use crate::tree::{NodeId, Role, Tree};

fn is_dialog(tree: &Tree, id: NodeId) -> bool {
    let node = &tree[id];
    // GTK calls the widget inside a file picker a file chooser too.
    let is_part = || tree.ancestors(id).any(|up| tree[up].role.is_dialog()) && !is_modal(tree, id);
    let is_modal_window = node.role == Role::Window && node.has_state("modal");
    (is_modal_window || (node.role.is_dialog() && !is_part())) && tree.is_shown(id)
}

fn is_modal(tree: &Tree, id: NodeId) -> bool {
    tree[id].role == Role::Sheet || tree[id].has_state("modal")
}

pub fn open_in(tree: &Tree) -> impl Iterator<Item = NodeId> + '_ {
    tree.ids().filter(|&id| is_dialog(tree, id))
}

/// The dialog's title and the start of what it says.
pub fn describe(tree: &Tree, dialog: NodeId) -> String {
    let is_said = |&id: &NodeId| {
        tree[id].role == Role::Text && tree.is_shown(id) && !tree.label(id).is_empty()
    };
    let said: Vec<&str> =
        tree.subtree(dialog).filter(is_said).map(|id| tree.label(id)).take(2).collect();
    let said = if said.is_empty() {
        String::new()
    } else {
        format!(", which says \"{}\"", shortened(&said.join(" "), 200))
    };
    format!("{}{said}", tree.describe(dialog))
}

#[derive(Default)]
pub struct Dialogs {
    /// The open ones, oldest first, each with whether it came after something had been sent.
    open: Vec<(Handle, bool)>,
}

impl Dialogs {
    pub fn update(&mut self, whole: &Capture, has_sent: bool) {
        let now: Vec<&Handle> = open_in(&whole.tree).map(|id| &whole.handles[id]).collect();
        self.open.retain(|(handle, _)| now.contains(&handle));
        for handle in now {
            if self.turn_of(handle).is_none() {
                self.open.push((handle.clone(), has_sent));
            }
        }
    }

    fn turn_of(&self, dialog: &Handle) -> Option<usize> {
        self.open.iter().position(|(handle, _)| handle == dialog)
    }

    /// The newest dialog that this call opened. A toast in a page is not one.
    pub fn newest_own(&self, seen: &Capture) -> Option<NodeId> {
        let is_own =
            |&id: &NodeId| self.turn_of(&seen.handles[id]).is_some_and(|turn| self.open[turn].1);
        let tree = &seen.tree;
        let holds_attention = |id: NodeId| {
            tree.parent(id) == Some(0)
                || is_modal(tree, id)
                || tree.subtree(id).any(|inner| tree[inner].has_state("focused"))
        };
        open_in(tree)
            .filter(|id| is_own(id) && holds_attention(*id))
            .max_by_key(|&id| self.turn_of(&seen.handles[id]))
    }

    /// Refuses an element that a dialog covers, or that is in a dialog which was not `expected`.
    pub fn guard(&self, seen: &Capture, id: NodeId, expected: bool) -> Result<()> {
        let tree = &seen.tree;
        let own = tree.lineage(id).find(|&up| is_dialog(tree, up));
        let turn = |dialog: NodeId| self.turn_of(&seen.handles[dialog]);
        // Some apps are nothing but a dialog.
        let is_whole_app = |dialog: NodeId| {
            tree.windows().eq([dialog]) && turn(dialog).is_none_or(|turn| !self.open[turn].1)
        };
        let in_no_window = tree[tree.top_level(id)].role == Role::MenuBar;
        let is_in_the_way = |&dialog: &NodeId| match own {
            Some(own) if own == dialog => !expected && !is_whole_app(dialog),
            Some(own) if turn(own) > turn(dialog) => false,
            _ if tree.parent(dialog) == Some(0) => true,
            _ => {
                is_modal(tree, dialog)
                    && (in_no_window || tree.top_level(dialog) == tree.top_level(id))
            }
        };
        open_in(tree).find(is_in_the_way).map_or(Ok(()), |dialog| {
            Err(Problem::failed(ErrorKind::DialogOpen, "a dialog is in the way")
                .evidence([format!("open: {}", describe(tree, dialog))])
                .hint("answer or close it; a step that is meant for a dialog needs `in_dialog`"))
        })
    }
}
