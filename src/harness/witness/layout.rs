//! The `layout` witness: a whole window is equal node for node, text included.

use super::{Fate, Truth, Witness};
use crate::tree::{Node, NodeId, Role, Tree};

/// Room for a clock and a count of free space, and too little for changed content.
const MAX_CHANGED_LEAVES: usize = 3;

pub fn judge(before: &Tree, after: &Tree) -> Truth {
    let mut fates = vec![Fate::Unknown; before.len()];
    let windows = |tree: &Tree| -> Vec<NodeId> {
        if tree[0].role == Role::Application { tree.children(0).collect() } else { vec![0] }
    };
    let (old_windows, new_windows) = (windows(before), windows(after));
    for &old in &old_windows {
        let has_like = old_windows
            .iter()
            .any(|&other| other != old && differences(before, old, before, other).is_some());
        let mut equal = new_windows
            .iter()
            .filter_map(|&new| Some((new, differences(before, old, after, new)?)));
        let (Some((new, changed)), None, false) = (equal.next(), equal.next(), has_like) else {
            continue;
        };
        for id in before.subtree(old) {
            fates[id] = Fate::At(new + (id - old), Witness::Layout);
        }
        // A row whose text changed may be another row.
        for leaf in changed {
            let row = before.ancestors(leaf).find(|&up| before[up].role.family() == &Role::Row);
            before.subtree(row.unwrap_or(leaf)).for_each(|id| fates[id] = Fate::Unknown);
        }
    }
    Truth(fates)
}

fn text(node: &Node) -> [&str; 3] {
    // The value of these is a position, which follows the size of the window.
    let is_position =
        matches!(node.role, Role::ScrollBar | Role::Separator) || node.role.is_layout();
    [&node.name, &node.description, if is_position { "" } else { &node.value }]
}

/// The leaves whose text differs, if the two subtrees are otherwise equal.
fn differences(before: &Tree, old: NodeId, after: &Tree, new: NodeId) -> Option<Vec<NodeId>> {
    let (mut changed, shift) = (Vec::new(), |id: NodeId| new + (id - old));
    for id in before.subtree(old) {
        let (size, node) = (before.subtree(id).len(), &before[id]);
        if size != after.subtree(shift(id)).len()
            || node.native_role != after[shift(id)].native_role
        {
            return None;
        }
        if text(node) != text(&after[shift(id)]) {
            changed.push(id);
            if size > 1 || changed.len() > MAX_CHANGED_LEAVES {
                return None;
            }
        }
    }
    // Text that moved from one leaf to another is a reordering, not a clock.
    let has_moved =
        |&from: &NodeId| changed.iter().any(|&to| text(&before[from]) == text(&after[shift(to)]));
    (!changed.iter().any(has_moved)).then_some(changed)
}
