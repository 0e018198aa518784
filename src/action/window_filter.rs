//! Narrows a capture to the windows that a tool may use.

use std::sync::Arc;

use crate::backend::{App, Capture, Handle};
use crate::base::text::fits_pattern;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::WindowScope;
use crate::tree::{NodeId, Role};

/// The default admits every window.
#[derive(Default)]
pub struct WindowFilter {
    /// Patterns for the titles of the admitted windows, in an app that only hosts the pack's.
    titles: Vec<String>,
    reach: WindowScope,
    keeps_hidden: bool,
    /// Once a window is chosen the call stays in it, wherever the focus goes.
    window: Option<Handle>,
    /// The last capture that was narrowed for this window, and what was left of it.
    last: Option<[Arc<Capture>; 2]>,
}

impl WindowFilter {
    pub fn new(titles: Vec<String>, reach: WindowScope, keeps_hidden: bool) -> Self {
        Self { titles, reach, keeps_hidden, window: None, last: None }
    }

    pub fn narrow(&mut self, app: &dyn App, whole: &Arc<Capture>) -> Result<Arc<Capture>> {
        if self.titles.is_empty() && self.reach == WindowScope::Any {
            return Ok(Arc::clone(whole));
        }
        if let Some([_, narrowed]) = self.last.as_ref().filter(|[last, _]| Arc::ptr_eq(last, whole))
        {
            return Ok(Arc::clone(narrowed));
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
        if self.reach == WindowScope::Front && self.window.is_none() {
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
                        // Toolkits tell of the focus late, or not at all.
                        .or_else(|| focused_window(whole).filter(|_| !whole.is_mirrored))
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
        let is_kept = |id: NodeId| {
            (self.reach == WindowScope::Any
                || tree.is_shown(id)
                || (self.keeps_hidden && tree.parent(id) != Some(0)))
                && (!is_window(id) || (is_ours(id) && is_chosen(id)))
        };
        let narrowed = if tree.ids().all(is_kept) {
            Arc::clone(whole)
        } else {
            Arc::new(whole.narrowed(is_kept))
        };
        self.last = Some([Arc::clone(whole), Arc::clone(&narrowed)]);
        Ok(narrowed)
    }

    /// Notes where a step found its element.
    pub fn follow(&mut self, seen: &Capture, node: NodeId) {
        let top = seen.tree.top_level(node);
        if self.reach == WindowScope::Same
            && self.window.is_none()
            && seen.tree[top].role == Role::Window
        {
            self.window = Some(seen.handles[top].clone());
            self.last = None;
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
