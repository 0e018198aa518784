//! The `layout` witness: a whole window is equal node for node, text included.

use super::{GroundTruth, Truth, Witness};
use crate::tree::{Node, NodeId, Role, Tree};

/// Enough for clocks and timestamps, but too few for changed content.
fn max_changed_leaves(nodes: usize) -> usize {
    (nodes / 50).max(3)
}

/// Qt orders hidden helper widgets differently from one launch to the next. So if the windows
/// differ with those counted, what is shown may still be equal.
pub fn judge(before: &Tree, after: &Tree) -> Truth {
    compare(before, after, true).or(compare(before, after, false))
}

/// One window's nodes in preorder, each with its depth.
struct Layout<'t> {
    tree: &'t Tree,
    nodes: Vec<(NodeId, usize)>,
}

fn layouts(tree: &Tree, with_hidden: bool) -> Vec<Layout<'_>> {
    let layout = |window: NodeId| {
        let counted = tree.subtree(window).filter(|&id| with_hidden || tree.is_shown(id));
        Layout { tree, nodes: counted.map(|id| (id, tree.ancestors(id).count())).collect() }
    };
    match tree[0].role {
        Role::Application => tree.children(0).map(layout).collect(),
        _ => vec![layout(0)],
    }
}

fn compare(before: &Tree, after: &Tree, with_hidden: bool) -> Truth {
    let mut ground_truths = vec![GroundTruth::Unknown; before.len()];
    let old_windows = layouts(before, with_hidden);
    let new_windows = layouts(after, with_hidden);
    for old in &old_windows {
        let has_like = old_windows.iter().filter_map(|other| differences(old, other)).count() > 1;
        let mut equal = new_windows.iter().filter_map(|new| Some((new, differences(old, new)?)));
        let (Some((new, changed)), None, false) = (equal.next(), equal.next(), has_like) else {
            continue;
        };
        for (&(id, _), &(now, _)) in old.nodes.iter().zip(&new.nodes) {
            ground_truths[id] = GroundTruth::At(now, Witness::Layout);
        }
        // A row whose text changed may be another row.
        for leaf in changed {
            let row = before.ancestors(leaf).find(|&up| before[up].role.family() == &Role::Row);
            before
                .subtree(row.unwrap_or(leaf))
                .for_each(|id| ground_truths[id] = GroundTruth::Unknown);
        }
    }
    Truth(ground_truths)
}

fn text(node: &Node) -> [&str; 3] {
    // The value of these is a position, which follows the size of the window.
    let is_position =
        matches!(node.role, Role::ScrollBar | Role::Separator) || node.role.is_layout();
    [&node.name, &node.description, if is_position { "" } else { &node.value }]
}

/// The leaves whose text differs, if the two windows are otherwise equal.
fn differences(old: &Layout, new: &Layout) -> Option<Vec<NodeId>> {
    let mut changed = Vec::new();
    for (&(id, depth), &(now, new_depth)) in old.nodes.iter().zip(&new.nodes) {
        let was = &old.tree[id];
        let is = &new.tree[now];
        if depth != new_depth || was.native_role != is.native_role {
            return None;
        }
        if text(was) != text(is) {
            changed.push((id, text(was), text(is)));
            if old.tree.subtree(id).len() > 1 || changed.len() > max_changed_leaves(old.nodes.len())
            {
                return None;
            }
        }
    }
    // Text that moved from one leaf to another is a reordering, not a clock.
    let has_moved = changed.iter().any(|(_, was, _)| changed.iter().any(|(.., is)| was == is));
    (old.nodes.len() == new.nodes.len() && !has_moved)
        .then(|| changed.into_iter().map(|(id, ..)| id).collect())
}
