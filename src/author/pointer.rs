//! Hit testing. It uses the tree from before the click, because the click may remove its target.

use crate::backend::gesture::{Layer, Owner};
use crate::backend::{App, Capture};
use crate::tree::{Bounds, NodeId, Platform, Role, Tree};

/// A window's frame and shadow make its size differ from the toolkit's by this much at most.
const MAX_FRAME: i32 = 120;

/// A tree, and where the items of its open menus are on the screen.
pub struct Layout {
    pub seen: Capture,
    items: Vec<(NodeId, Bounds)>,
    /// The bounds of each visible element, relative to its window.
    places: Vec<Option<Bounds>>,
}

#[derive(Debug, PartialEq)]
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

fn is_clickable(role: &Role) -> bool {
    role.is_control() || matches!(role.family(), Role::Row | Role::Cell | Role::Password)
}

fn clips(role: &Role) -> bool {
    matches!(role, Role::ScrollArea | Role::WebArea)
}

fn places(app: &dyn App, Capture { tree, handles, .. }: &Capture) -> Vec<Option<Bounds>> {
    // GTK 4 sets `showing` only on windows, and leaves hidden elements out of its tree.
    let is_told = tree.ids().any(|id| tree[id].role.is_control() && tree[id].has_state("showing"));
    let mut corner = [0; 2];
    let place = |id: NodeId| {
        let node = &tree[id];
        let is_window = tree.parent(id) == Some(0);
        let is_showing = tree.is_shown(id) && (node.has_state("showing") || !is_told);
        if app.accessibility().has_sound_bounds() || !is_showing {
            return node.placed().filter(|_| is_showing);
        }
        let is_needed = is_window || is_clickable(&node.role) || clips(&node.role);
        let [x, y, w, h] = is_needed.then(|| app.screen().bounds(&handles[id]).ok())??;
        if is_window {
            corner = [x, y];
        }
        Some([x.saturating_sub(corner[0]), y.saturating_sub(corner[1]), w, h])
    };
    tree.ids().map(place).collect()
}

fn is_in_menu(tree: &Tree, id: NodeId) -> bool {
    tree.ancestors(id).any(|up| tree[up].role.family() == &Role::MenuItem)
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
    pub fn of(app: &dyn App, seen: Capture) -> Self {
        let tree = &seen.tree;
        let places = places(app, &seen);
        let is_item = |&id: &NodeId| {
            let is_in_popup = is_in_menu(tree, id) || Platform::current() == Platform::Macos;
            tree[id].role.family() == &Role::MenuItem && is_in_popup && places[id].is_some()
        };
        let items = tree
            .ids()
            .filter(is_item)
            .filter_map(|id| Some((id, app.screen().bounds(&seen.handles[id]).ok()?)))
            .collect();
        Self { seen, items, places }
    }

    /// The matching window in the tree, and its scale in pixels per toolkit unit.
    fn window(&self, title: &str, [.., width, height]: Bounds) -> Option<(NodeId, f64)> {
        let tree = &self.seen.tree;
        let fitted = |id: NodeId| {
            let [.., w, h] = self.places[id]?;
            let size_error = |scale: &f64| {
                [(width, w), (height, h)]
                    .map(|(real, size)| (real - (f64::from(size) * scale) as i32).abs())
                    .into_iter()
                    .max()
            };
            let scale = [1.0, 2.0, 3.0].into_iter().min_by_key(size_error)?;
            (size_error(&scale)? <= MAX_FRAME).then_some((id, scale))
        };
        let mut all: Vec<(NodeId, f64)> = tree.windows().filter_map(fitted).collect();
        let rules: [&dyn Fn(NodeId) -> bool; 2] =
            [&|id| tree.label(id) == crate::tree::label::fold(title), &|id| {
                self.places[id].is_some_and(|rect| rect[2..] == [width, height])
            }];
        for rule in rules {
            if all.iter().any(|&(id, _)| rule(id)) {
                all.retain(|&(id, _)| rule(id));
            }
        }
        all.first().copied().filter(|_| all.len() == 1)
    }

    pub fn hit(&self, layers: &[Layer], at: [i32; 2]) -> Hit {
        let tree = &self.seen.tree;
        let Some(Layer { bounds, owner }) = layers.iter().find(|layer| holds(layer.bounds, at))
        else {
            return Hit::Outside;
        };
        let title = match owner {
            Owner::Other => return Hit::Outside,
            Owner::Window(title) => title,
            Owner::Popup => {
                let hit = innermost(
                    tree,
                    self.items
                        .iter()
                        .filter(|(_, rect)| holds(*rect, at))
                        .map(|(id, _)| *id)
                        .collect(),
                );
                return if hit == Hit::Nothing { Hit::Unknown } else { hit };
            }
        };
        let Some((window, scale)) = self.window(title, *bounds) else { return Hit::Unknown };
        // If the window is larger than the toolkit reports, assume an even border around it.
        let inside = |axis: usize| {
            let size = self.places[window].map_or(0, |rect| rect[axis + 2]);
            let border = (f64::from(bounds[axis + 2]) / scale - f64::from(size)).max(0.0) / 2.0;
            (f64::from(at[axis] - bounds[axis]) / scale - border) as i32
        };
        let is_under = |id: NodeId| self.places[id].map(|rect| holds(rect, [0, 1].map(inside)));
        let is_clipped = |id: NodeId| {
            tree.ancestors(id).any(|up| clips(&tree[up].role) && is_under(up) == Some(false))
        };
        let is_hit = |&id: &NodeId| {
            is_clickable(&tree[id].role)
                && is_under(id) == Some(true)
                && !is_in_menu(tree, id)
                && !is_clipped(id)
        };
        innermost(tree, tree.subtree(window).filter(is_hit).collect())
    }
}
