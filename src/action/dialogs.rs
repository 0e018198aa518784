//! Which dialogs are open, which of them this call opened, and what they block.

use serde_json::json;

use crate::backend::{Capture, Handle, InputEffect};
use std::sync::Arc;
use std::time::Duration;

use super::controls::press;
use super::{Driver, Found};
use crate::base::text::shortened;
use crate::base::{ErrorKind, Problem, Result};
use crate::tree::{NodeId, Role, Tree};

const DISMISSAL_LIMIT: Duration = Duration::from_secs(2);
const MAX_DISMISSALS: usize = 3;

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
    let is_form = tree.subtree(dialog).any(|id| tree[id].role.is_field());
    let is_said = |&id: &NodeId| {
        let is_caption = is_form && tree.label(id).ends_with(':');
        tree[id].role == Role::Text
            && tree.is_shown(id)
            && !tree.label(id).is_empty()
            && !is_caption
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

fn in_the_way(tree: &Tree, dialog: NodeId) -> Problem {
    Problem::failed(ErrorKind::DialogOpen, "a dialog is in the way")
        .evidence([format!("open: {}", describe(tree, dialog))])
        .cli_hint("answer or close it in the app; a step for a dialog that the tool opens needs `in_dialog`")
}

/// For an element that the caller picked: it may be in any dialog, but not behind a modal one.
pub(super) fn require_no_modal_over(Found { seen, id }: &Found) -> Result<()> {
    let tree = &seen.tree;
    let modal = || open_in(tree).filter(|&dialog| is_modal(tree, dialog));
    let is_related =
        |dialog: NodeId| tree.subtree(dialog).contains(id) || tree.subtree(*id).contains(&dialog);
    let blocks = |&dialog: &NodeId| {
        tree.parent(dialog) == Some(0) || tree.top_level(dialog) == tree.top_level(*id)
    };
    match modal().find(blocks).filter(|_| !modal().any(is_related)) {
        Some(dialog) => Err(in_the_way(tree, dialog).hint("answer or close it first")),
        None => Ok(()),
    }
}

#[derive(Default)]
pub(super) struct Dialogs {
    /// The open ones, oldest first, each with whether this call opened it.
    open: Vec<(Handle, bool)>,
    /// Counts every dialog as one that this call opened.
    pub claims_all: bool,
}

impl Dialogs {
    pub fn update(&mut self, whole: &Capture, has_sent: bool) {
        let now: Vec<&Handle> = open_in(&whole.tree).map(|id| &whole.handles[id]).collect();
        self.open.retain(|(handle, _)| now.contains(&handle));
        for handle in now {
            if self.rank(handle).is_none() {
                self.open.push((handle.clone(), has_sent || self.claims_all));
            }
        }
    }

    /// A newer dialog has a higher rank.
    fn rank(&self, dialog: &Handle) -> Option<usize> {
        self.open.iter().position(|(handle, _)| handle == dialog)
    }

    fn was_opened_by_call(&self, dialog: &Handle) -> bool {
        self.rank(dialog).is_some_and(|rank| self.open[rank].1)
    }

    /// Refuses an element that a dialog covers, or that is in a dialog which was not `expected`.
    pub fn require_none_in_the_way(
        &self,
        seen: &Capture,
        id: NodeId,
        expected: bool,
    ) -> Result<()> {
        let tree = &seen.tree;
        let holder = tree.lineage(id).find(|&up| is_dialog(tree, up));
        let rank = |dialog: NodeId| self.rank(&seen.handles[dialog]);
        // Some apps are nothing but a dialog.
        let is_whole_app = |dialog: NodeId| {
            tree.windows().eq([dialog]) && !self.was_opened_by_call(&seen.handles[dialog])
        };
        let in_no_window = tree[tree.top_level(id)].role == Role::MenuBar;
        let is_in_the_way = |&dialog: &NodeId| match holder {
            Some(holder) if holder == dialog => !expected && !is_whole_app(dialog),
            Some(holder) if rank(holder) > rank(dialog) => false,
            _ if tree.parent(dialog) == Some(0) => true,
            _ => {
                is_modal(tree, dialog)
                    && (in_no_window || tree.top_level(dialog) == tree.top_level(id))
            }
        };
        let Some(dialog) = open_in(tree).find(is_in_the_way) else { return Ok(()) };
        let [element, named] = [id, dialog].map(|id| tree.describe(id));
        let mut problem = in_the_way(tree, dialog);
        problem.evidence.insert(
            0,
            match holder == Some(dialog) {
                true => format!(
                    "cause: {element} is in {named}, and the step is not meant for a dialog"
                ),
                false => format!("cause: {element} is behind {named}"),
            },
        );
        let labels: Vec<&str> =
            [tree.label(dialog)].into_iter().filter(|label| !label.is_empty()).collect();
        let link = json!({"role": tree.role(dialog).name(), "labels": labels});
        problem.evidence.push(match holder == Some(dialog) {
            true if tree.parent(dialog) == Some(0) => format!("fix: if it has moved there, give the anchor \"window_title\": {}", json!(tree.label(dialog))),
            true => format!("fix: if it has moved there, put {link} first in the anchor's `within`"),
            false => {
                let step = json!({"op": "keys", "keys": "escape", "anchor": link, "skip_if": {"kind": "element_absent", "anchor": link}});
                format!("fix: if the dialog comes by itself and can be dismissed, put the step {step} before this one")
            }
        });
        Err(problem)
    }
}

impl Driver<'_> {
    /// The newest dialog that this call opened. A toast in a page is not one.
    pub fn opened_dialog(&self, seen: &Capture) -> Option<NodeId> {
        let tree = &seen.tree;
        let holds_attention = |id: NodeId| {
            tree.parent(id) == Some(0)
                || is_modal(tree, id)
                || tree.subtree(id).any(|inner| tree[inner].has_state("focused"))
        };
        open_in(tree)
            .filter(|&id| self.dialogs.was_opened_by_call(&seen.handles[id]) && holds_attention(id))
            .max_by_key(|&id| self.dialogs.rank(&seen.handles[id]))
    }

    /// Says so in the account, if the last capture shows a dialog that this call opened.
    pub fn note_dialog_left_open(&mut self) {
        let left = self
            .last
            .as_ref()
            .and_then(|seen| Some(describe(&seen.tree, self.opened_dialog(seen)?)));
        self.sender.account.notes.extend(left.map(|dialog| format!("left open: {dialog}")));
    }

    pub fn cancel_opened_dialogs(&mut self) {
        for _ in 0..MAX_DISMISSALS {
            let Ok(seen) = self.capture(false) else { return };
            let Some(dialog) = self.opened_dialog(&seen) else { return };
            let tree = &seen.tree;
            let handle = &seen.handles[dialog];
            let is_cancel = |&id: &NodeId| {
                tree[id].role == Role::Button && tree.is_shown(id) && tree.label(id) == "Cancel"
            };
            let effect = match tree.subtree(dialog).filter(is_cancel).collect::<Vec<_>>()[..] {
                [id] => press(&Found { seen: seen.clone(), id }),
                _ => InputEffect::Dismiss(handle.clone()).into(),
            };
            let is_sent = self.send_auxiliary("a dialog that the call opened", effect).is_ok();
            self.last = None;
            let has_gone = |_: &mut Self, now: &Arc<Capture>| match open_in(&now.tree)
                .any(|id| now.handles[id] == *handle)
            {
                true => Err(Problem::failed(ErrorKind::DialogRemains, "")),
                false => Ok(()),
            };
            // An interrupted call cannot wait to see.
            let is_closed = is_sent
                && self
                    .wait(DISMISSAL_LIMIT, has_gone)
                    .err()
                    .is_none_or(|problem| problem.kind == ErrorKind::Interrupted);
            let verb = if is_closed { "cancelled" } else { "could not cancel" };
            self.note(format!("{verb}: {}", describe(tree, dialog)));
            if !is_closed {
                return;
            }
        }
    }
}
