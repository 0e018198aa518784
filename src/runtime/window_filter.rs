//! The part of an app that a tool may see, and the one element in it that an anchor stands for.

use std::rc::Rc;

use super::attach::hosted_titles;
use crate::anchor::{self, Anchor, Outcome, View};
use crate::backend::{App, Capture, Handle, how_apps_appear};
use crate::base::text::fits_pattern;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::{Pack, Reach, Tool};
use crate::tree::{NodeId, Role, Tree};

pub struct WindowFilter {
    titles: Vec<String>,
    reach: Reach,
    /// Once a window is chosen the call stays in it, wherever the focus goes.
    window: Option<Handle>,
}

impl WindowFilter {
    pub fn new(pack: &Pack, tool: &Tool, app: &dyn App) -> Self {
        Self { titles: hosted_titles(pack, app.info()), reach: tool.window, window: None }
    }

    pub fn narrow(&mut self, app: &dyn App, whole: &Rc<Capture>) -> Result<Rc<Capture>> {
        if self.titles.is_empty() && self.reach == Reach::Any {
            return Ok(Rc::clone(whole));
        }
        let tree = &whole.tree;
        let is_window = |id: NodeId| {
            tree.parent(id) == Some(0)
                && tree[id].role == Role::Window
                && !tree[id].has_state("modal")
        };
        let is_ours = |id: NodeId| {
            self.titles.is_empty()
                || self.titles.iter().any(|title| fits_pattern(title, tree.label(id)))
        };
        if self.reach == Reach::Front && self.window.is_none() {
            let open: Vec<&Handle> = tree
                .windows()
                .filter(|&id| is_window(id) && is_ours(id))
                .map(|id| &whole.handles[id])
                .collect();
            self.window = match open[..] {
                [] => None,
                [only] => Some(only.clone()),
                _ => Some(
                    app.windows()
                        .front_surface()?
                        .or_else(|| focused_window(whole))
                        .filter(|front| open.contains(&front))
                        .ok_or_else(|| {
                            Problem::failed(
                                ErrorKind::WindowAmbiguous,
                                "it cannot be told which window is in front",
                            )
                            .hint("click in the window that you mean")
                        })?,
                ),
            };
        }
        let is_chosen =
            |id: NodeId| self.window.as_ref().is_none_or(|window| whole.handles[id] == *window);
        Ok(Rc::new(whole.narrowed(|id| {
            (self.reach == Reach::Any || tree.is_shown(id))
                && (!is_window(id) || (is_ours(id) && is_chosen(id)))
        })))
    }

    /// Notes where a step found its element.
    pub fn follow(&mut self, seen: &Capture, node: NodeId) {
        let top = seen.tree.top_level(node);
        if self.reach == Reach::Same && self.window.is_none() && seen.tree[top].role == Role::Window
        {
            self.window = Some(seen.handles[top].clone());
        }
    }
}

/// The one window that holds a focused element.
fn focused_window(whole: &Capture) -> Option<Handle> {
    let tree = &whole.tree;
    let mut holders = tree
        .windows()
        .filter(|&window| tree.subtree(window).any(|id| tree[id].has_state("focused")));
    holders.next().filter(|_| holders.next().is_none()).map(|window| whole.handles[window].clone())
}

/// Fails for a tree that is still being built or is withheld, which shows nothing to be absent.
pub fn require_content(tree: &Tree) -> Result<()> {
    let is_content = |id: NodeId| {
        let role = &tree[id].role;
        // A Mac app has its menu bar even when none of its windows can be seen.
        tree.is_shown(id)
            && tree[tree.top_level(id)].role != Role::MenuBar
            && (role.is_control()
                || matches!(role.family(), Role::Text | Role::List | Role::Heading))
    };
    if tree.ids().any(is_content) {
        return Ok(());
    }
    let what = if tree.windows().next().is_some() {
        "a window with no elements in it"
    } else {
        "no window"
    };
    Err(Problem::failed(ErrorKind::AppNotReady, format!("the app shows {what}"))
        .hint(format!("wait until it has started; if it stays so, {}", how_apps_appear())))
}

/// Whether drift is borne. An identifier vouches for an element that is only read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Act,
    Read,
}

/// `shown` is the anchor in words that hold no argument. Only the evidence holds the app's text.
pub fn locate(
    view: &View,
    anchor: &Anchor,
    outcome: Outcome,
    shown: &str,
    purpose: Purpose,
) -> Result<NodeId> {
    let tree = view.tree();
    let (kind, message, hint) = match outcome {
        Outcome::Resolved { node, drift } => {
            let is_identified =
                !anchor.identifier().is_empty() && tree[node].identifier == anchor.identifier();
            if !drift || (purpose == Purpose::Read && is_identified) {
                return Ok(node);
            }
            return Err(Problem::failed(
                ErrorKind::AnchorDrifted,
                format!("{shown} has another label now"),
            )
            .evidence([format!("found: {}", tree.describe(node))])
            .hint("if it is the same control, add the new label to the anchor's `labels`"));
        }
        _ if anchor::may_be_unseen(view, anchor) => (
            ErrorKind::TreePartial,
            format!("the tree is cut short where {shown} or a twin may be"),
            "have the app show less, by a filter or a search",
        ),
        Outcome::Lost => {
            require_content(tree)?;
            (
                ErrorKind::AnchorLost,
                format!("{shown} is not there"),
                "bring the app to the view that the tool needs; `vent verify` checks the whole pack",
            )
        }
        Outcome::Ambiguous => (
            ErrorKind::AnchorAmbiguous,
            format!("more than one element could be {shown}"),
            "close the lookalike, or name the element more closely",
        ),
    };
    let problem =
        Problem::failed(kind, message).evidence(anchor::explain(view, anchor, true).lines());
    Err(if kind == ErrorKind::AnchorLost { problem.cli_hint(hint) } else { problem.hint(hint) })
}
