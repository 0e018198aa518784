//! Hit testing. It uses the tree from before the click, because the click may remove its target.

use crate::backend::gesture::{Layer, Owner};
use crate::backend::{App, Capture, Result, Scope};
use crate::tree::label::fold;
use crate::tree::{Bounds, NodeId, Role, Tree};

/// A window's shadow makes its size differ from the window system's by this much at most.
const MAX_SHADOW: u32 = 120;

/// A tree, and where its elements are on the screen.
pub struct Layout {
    pub seen: Capture,
    places: Vec<Option<Bounds>>,
    /// The windows that the window system knows, each with its bounds there.
    frames: Vec<(NodeId, Bounds)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hit {
    /// Another app, or a window's frame.
    Outside,
    /// Something that is not clickable.
    Nothing,
    Unknown,
    Element(NodeId),
}

fn holds([x, y, w, h]: Bounds, [left, top]: [i32; 2]) -> bool {
    (x..x.saturating_add(w)).contains(&left) && (y..y.saturating_add(h)).contains(&top)
}

/// A spreadsheet, whose cells are reached by their address.
pub fn is_sheet(tree: &Tree, id: NodeId) -> bool {
    tree[id].role == Role::Table
        && tree[id].truncated
        && tree.children(id).next().is_some_and(|cell| tree[cell].name == "A1")
}

/// Firefox gives the body of a mail or a rich editor no role of a field.
pub fn is_editor(tree: &Tree, id: NodeId) -> bool {
    matches!(tree[id].role.family(), Role::TextField | Role::SpinButton)
        || (tree[id].role == Role::WebArea && tree[id].has_state("editable"))
}

pub fn is_clickable(tree: &Tree, id: NodeId) -> bool {
    let role = &tree[id].role;
    let is_in_sheet = tree.parent(id).is_some_and(|table| is_sheet(tree, table));
    !is_in_sheet
        && (role.is_control()
            || matches!(role.family(), Role::Row | Role::Cell | Role::Password | Role::ScrollBar)
            || is_sheet(tree, id)
            || is_editor(tree, id))
}

pub fn is_text(tree: &Tree, id: NodeId) -> bool {
    matches!(tree[id].role, Role::Text | Role::Image) && !tree.label(id).is_empty()
}

pub fn scrolls(tree: &Tree, id: NodeId) -> bool {
    // Qt has no role for a pane, and wraps its scroll bars.
    let holds_bar = |child: NodeId| {
        tree.subtree(child).len() <= 2
            && tree.subtree(child).any(|bar| tree[bar].role == Role::ScrollBar)
    };
    matches!(tree[id].role.family(), Role::ScrollArea | Role::WebArea | Role::List)
        || (tree.subtree(id).len() > 2 && tree.children(id).any(holds_bar))
}

/// On a page, content may overflow its container.
fn clips(tree: &Tree, id: NodeId) -> bool {
    scrolls(tree, id)
        || (tree[id].role.is_layout() && !tree[id].is_web() && tree.subtree(id).len() > 1)
}

/// The hit among overlapping elements: the one that contains none of the others.
fn innermost(tree: &Tree, mut all: Vec<NodeId>) -> Hit {
    let outer = all.clone();
    all.retain(|&id| !outer.iter().any(|&other| other != id && tree.subtree(id).contains(&other)));
    // A page draws a dialog over its other elements, which stay in the tree.
    let is_on_top = |id: &NodeId| {
        tree.lineage(*id).any(|up| tree[up].role.is_dialog() || tree[up].role == Role::Popover)
    };
    if all.iter().any(is_on_top) {
        all.retain(is_on_top);
    }
    match all[..] {
        [] => Hit::Nothing,
        [id] => Hit::Element(id),
        _ => Hit::Unknown,
    }
}

impl Layout {
    pub fn read(app: &dyn App) -> Result<Self> {
        let seen = std::sync::Arc::unwrap_or_clone(
            app.accessibility().partial_capture(&Scope::default())?,
        );
        let tree = &seen.tree;
        // GTK 4 sets `showing` only on windows, and leaves hidden elements out of its tree.
        let is_told =
            tree.ids().any(|id| tree[id].role.is_control() && tree[id].has_state("showing"));
        // Firefox calls the content of a background tab showing, though the tab's page is not.
        let is_showing = |id: NodeId| {
            !is_told
                || tree
                    .lineage(id)
                    .all(|up| tree[up].has_state("showing") || (up != id && !scrolls(tree, up)))
        };
        let is_needed = |&id: &NodeId| {
            tree.is_shown(id)
                && (is_clickable(tree, id) || is_text(tree, id) || clips(tree, id))
                && is_showing(id)
        };
        let needed: Vec<NodeId> = tree.ids().filter(is_needed).collect();
        let mut places = vec![None; tree.len()];
        needed
            .iter()
            .zip(app.screen().bounds_of_all(&seen, &needed))
            .for_each(|(&id, place)| places[id] = place);
        let frames = tree
            .windows()
            .filter_map(|id| Some((id, app.windows().frame(&seen.handles[id]).ok()?)))
            .collect();
        Ok(Self { seen, places, frames })
    }

    pub fn tree(&self) -> &Tree {
        &self.seen.tree
    }

    /// Whether it is drawn in a menu or a list of its own, above its window.
    pub fn is_in_popup(&self, id: NodeId) -> bool {
        let tree = self.tree();
        let is_option = matches!(tree[id].role.family(), Role::MenuItem | Role::Row | Role::Cell);
        let opens = |up: NodeId| {
            tree[up].role.family() == &Role::MenuItem || tree[up].role == Role::ComboBox
        };
        (is_option && tree.ancestors(id).any(opens))
            || self.frames.iter().all(|&(window, _)| window != tree.top_level(id))
    }

    /// The window of the tree that a layer shows. Its title may have changed since, but not its place.
    fn window(&self, layers: &[Layer], title: &str, bounds: Bounds) -> Option<NodeId> {
        let is_there = |frame: Bounds| {
            let is_around = holds(frame, [bounds[0], bounds[1]])
                && frame[2] >= bounds[2]
                && frame[3] >= bounds[3];
            is_around && (2..4).all(|side| frame[side].abs_diff(bounds[side]) <= MAX_SHADOW)
        };
        let mut all: Vec<NodeId> =
            self.frames.iter().filter(|(_, frame)| is_there(*frame)).map(|&(id, _)| id).collect();
        let alike = layers
            .iter()
            .filter(|layer| matches!(layer.owner, Owner::Window(_)) && is_there(layer.bounds));
        if all.len() > 1 || alike.count() > 1 {
            all.retain(|&id| self.tree().label(id) == fold(title));
        }
        all.first().copied().filter(|_| all.len() == 1)
    }

    /// The innermost element at a point, among those of one kind.
    pub fn hit(
        &self,
        layers: &[Layer],
        at: [i32; 2],
        is_kind: impl Fn(&Tree, NodeId) -> bool,
    ) -> Hit {
        let tree = self.tree();
        let Some(Layer { bounds, owner }) = layers.iter().find(|layer| holds(layer.bounds, at))
        else {
            return Hit::Outside;
        };
        let is_under = |id: NodeId| self.places[id].map(|rect| holds(rect, at));
        let is_hit = |&id: &NodeId| is_under(id) == Some(true) && is_kind(tree, id);
        match owner {
            Owner::Other => Hit::Outside,
            Owner::Popup => {
                // A submenu may lie over its menu, so only what is inside this layer counts.
                let is_inside = |id: NodeId| {
                    self.places[id].is_some_and(|[x, y, w, h]| {
                        holds(*bounds, [x + w / 10, y + h / 2])
                            && holds(*bounds, [x + w - w / 10 - 1, y + h / 2])
                    })
                };

                let mut hits: Vec<NodeId> = tree
                    .ids()
                    .filter(is_hit)
                    .filter(|&id| self.is_in_popup(id) && is_inside(id))
                    .collect();
                // GTK 3 lists an open menu twice: under its owner, and as a window.
                let mut known = std::collections::HashSet::new();
                hits.retain(|&id| known.insert(&self.seen.handles[id]));
                match innermost(tree, hits) {
                    Hit::Nothing => Hit::Unknown,
                    hit => hit,
                }
            }
            Owner::Window(title) => {
                let Some(window) = self.window(layers, title, *bounds) else { return Hit::Unknown };
                let is_clipped = |id: NodeId| {
                    tree.ancestors(id).any(|up| clips(tree, up) && is_under(up) == Some(false))
                };
                // A page draws its menus in its own window.
                let is_elsewhere = |id: NodeId| {
                    self.is_in_popup(id)
                        && !tree.ancestors(id).any(|up| tree[up].role == Role::WebArea)
                };
                innermost(
                    tree,
                    tree.subtree(window)
                        .filter(is_hit)
                        .filter(|&id| !is_elsewhere(id) && !is_clipped(id))
                        .collect(),
                )
            }
        }
    }
}
