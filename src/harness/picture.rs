//! The layout of the window in which a miss happened. It has boxes only, and no text.

use serde::{Deserialize, Serialize};

use super::trial::Run;
use crate::anchor::Explanation;
use crate::base::{json, text};
use crate::tree::{Bounds, NodeId, Role, Tree};

const MAX_BOXES: usize = 150;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Layout {
    /// The window's path in the tree.
    pub window: String,
    pub frame: Bounds,
    /// Its controls, rows and lists.
    pub boxes: Vec<Bounds>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Picture {
    /// A key of the report's `layouts`.
    pub layout: String,
    /// Where the witness says that the element is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub truth: Option<Bounds>,
    /// What was wrongly bound.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bound: Option<Bounds>,
}

fn layout_of(tree: &Tree, window: NodeId) -> Option<Layout> {
    // Some toolkits give the window in screen coordinates, and its contents relative to it.
    let [.., width, height] = tree[window].placed()?;
    let is_drawn = |&id: &NodeId| {
        let role = &tree[id].role;
        let is_closed =
            *role == Role::MenuItem && tree[id].states.is_some() && !tree[id].has_state("showing");
        tree.is_shown(id)
            && !is_closed
            && (role.is_control() || matches!(role.family(), Role::Row | Role::Cell | Role::List))
    };
    let is_inside = |&[x, y, ..]: &Bounds| (0..width).contains(&x) && (0..height).contains(&y);
    let boxes =
        tree.subtree(window).filter(is_drawn).filter_map(|id| tree[id].placed()).filter(is_inside);
    Some(Layout {
        window: tree.path(window),
        frame: [0, 0, width, height],
        boxes: boxes.take(MAX_BOXES).collect(),
    })
}

impl Run {
    /// Records the window of the true element, or else of the bound element or the nearest
    /// candidate.
    pub(super) fn picture(
        &mut self,
        tree: &Tree,
        explanation: &Explanation,
        [truth, bound]: [Option<NodeId>; 2],
    ) -> Option<Picture> {
        let nearest = explanation.candidates.iter().filter_map(|candidate| tree.at(&candidate.at));
        let windows = truth.into_iter().chain(bound).chain(nearest).map(|id| tree.top_level(id));
        let (window, layout) =
            windows.chain(tree.windows()).find_map(|id| Some((id, layout_of(tree, id)?)))?;
        let key = format!("{:016x}", text::hash(&json::compact(&layout)));
        self.layouts.insert(key.clone(), layout);
        let place = |id: Option<NodeId>| {
            id.filter(|&id| tree.top_level(id) == window).and_then(|id| tree[id].placed())
        };
        Some(Picture { layout: key, truth: place(truth), bound: place(bound) })
    }
}
