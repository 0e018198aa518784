//! Spots a window whose content is drawn as pixels, with no elements behind it.

use super::{NodeId, Role, Tree};

/// Whether one blank element covers most of the window, or the window holds nothing at all.
pub fn is_canvas(tree: &Tree, window: NodeId) -> bool {
    blank_percent(tree, window, 50).is_some()
}

/// The share of the window that its largest blank element covers, if that is over `least` percent.
pub fn blank_percent(tree: &Tree, window: NodeId, least: i64) -> Option<i64> {
    let area = |id: NodeId| tree[id].placed().map_or(0, |[.., w, h]| i64::from(w) * i64::from(h));
    let has_content = |id: NodeId| {
        let role = &tree[id].role;
        let is_blank =
            role.is_layout() || matches!(role, Role::Canvas | Role::Image | Role::ScrollBar);
        tree.is_shown(id) && !is_blank
    };
    // Browsers stack empty layers over the page, so a blank element must also cover no content.
    let covers = |blank: NodeId, other: NodeId| match (tree[blank].placed(), tree[other].placed()) {
        (Some([x, y, w, h]), Some([left, top, width, height])) => {
            let centre_x = left.saturating_add(width / 2);
            let centre_y = top.saturating_add(height / 2);
            (x..x.saturating_add(w)).contains(&centre_x)
                && (y..y.saturating_add(h)).contains(&centre_y)
        }
        _ => false,
    };
    let inside = || tree.subtree(window).skip(1).filter(|&id| tree.is_shown(id));
    let is_leaf_content =
        |id: NodeId| has_content(id) && !tree.subtree(id).skip(1).any(has_content);
    let is_large_blank =
        |&id: &NodeId| 100 * area(id) > least * area(window) && !tree.subtree(id).any(has_content);
    let is_bare = |blank: NodeId| {
        tree[blank].role == Role::Canvas
            || !inside().any(|id| is_leaf_content(id) && covers(blank, id))
    };
    if !inside().any(has_content) {
        return Some(100);
    }
    let largest = inside().filter(is_large_blank).filter(|&id| is_bare(id)).map(area).max()?;
    Some((100 * largest / area(window).max(1)).min(100))
}
