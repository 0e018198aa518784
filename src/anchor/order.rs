//! Finds the text before an element on screen. A native app may list its elements in another order:
//! a GTK 3 grid lists them backwards, and Qt in the order that they were made.

use super::model::Anchor;
use super::view::View;
use crate::tree::{Bounds, NodeId, Role};

/// How many siblings on each side are searched for a text on the same line.
const REACH: i32 = 32;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Above,
    Below,
    Left,
    Right,
}

impl Anchor {
    /// The texts that the element must follow on screen. One that only a role or a pattern names is empty.
    pub fn captions_on_screen(&self) -> Vec<String> {
        let after = self.after.iter().flat_map(|link| match link.labels.is_empty() {
            true => vec![String::new()],
            false => link.labels.clone(),
        });
        let all = after.chain(self.beside.get(&-1).cloned());
        all.filter(|_| self.is_hand_written()).collect()
    }
}

/// A page's own order is the one that its author meant, so its bounds do not count.
fn bounds(view: &View, id: NodeId) -> Option<Bounds> {
    view.tree[id].placed().filter(|_| view.tree.role(view.page(id)) != &Role::WebArea)
}

/// On which side of `id` the element `other` is.
fn side(view: &View, other: NodeId, id: NodeId) -> Option<Side> {
    let [x, y, _, height] = bounds(view, other)?.map(i64::from);
    let [left, top, _, down] = bounds(view, id)?.map(i64::from);
    let is_level = (top..top + down).contains(&(y + height / 2))
        || (y..y + height).contains(&(top + down / 2));
    match is_level {
        true => (x != left).then_some(if x < left { Side::Left } else { Side::Right }),
        false => (y != top).then_some(if y < top { Side::Above } else { Side::Below }),
    }
}

/// Whether lines start on the right, if the app has a menu bar, toolbar or tab list to show it.
fn is_right_to_left(view: &View) -> Option<bool> {
    let of_bar = |bar: NodeId| {
        let &[first, second, ..] = view.members(bar) else { return None };
        let side = side(view, first, second)?;
        matches!(side, Side::Left | Side::Right).then_some(side == Side::Right)
    };
    let bars =
        |role: &Role| view.tree.ids().filter(|&id| view.tree.role(id) == role).find_map(of_bar);
    *view
        .index
        .is_right_to_left
        .get_or_init(|| [Role::MenuBar, Role::TabList, Role::Toolbar].iter().find_map(bars))
}

/// Whether `text` is certainly read after `id`.
pub(super) fn comes_later(view: &View, text: NodeId, id: NodeId) -> bool {
    match side(view, text, id) {
        Some(Side::Below) => true,
        Some(Side::Right) => is_right_to_left(view) == Some(false),
        Some(Side::Left) => is_right_to_left(view) == Some(true),
        Some(Side::Above) | None => false,
    }
}

/// The nearest text on the element's own line, or else `listed`, the one before it in the tree.
pub(super) fn text_before(
    view: &View,
    id: NodeId,
    listed: Option<NodeId>,
    is_text: impl Fn(NodeId) -> bool,
) -> Option<NodeId> {
    let Some([left, ..]) = bounds(view, id) else { return listed };
    let direction = is_right_to_left(view);
    let start = if direction == Some(true) { Side::Right } else { Side::Left };
    let mut member = id;
    while let Some(position) = view.position(member) {
        let siblings = (-REACH..=REACH).filter_map(|offset| view.neighbour(member, offset));
        let nearest = siblings
            .filter(|&text| side(view, text, id) == Some(start) && is_text(text))
            .min_by_key(|&text| bounds(view, text).map(|[x, ..]| x.abs_diff(left)));
        if nearest.is_some() {
            // With a text on each side, only the direction of reading could decide.
            let is_between = listed.is_some_and(|text| side(view, text, id) == Some(Side::Right));
            return nearest.filter(|_| direction.is_some() || !is_between);
        }
        member = view.groups[position.group].parent;
        let has_own_text = listed.is_some_and(|text| view.tree.subtree(member).contains(&text));
        if has_own_text || !view.tree.role(member).is_layout() {
            break;
        }
    }
    listed.filter(|&text| !comes_later(view, text, id))
}
