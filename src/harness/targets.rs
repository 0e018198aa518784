//! Chooses the elements to record anchors for.

use super::tools::stable_hash;
use crate::tree::{NodeId, Role, Tree};

/// Whether a tool might act on the element.
pub fn is_target(tree: &Tree, id: NodeId) -> bool {
    let is_labelled = !tree.label(id).is_empty();
    tree.is_shown(id)
        && match &tree[id].role {
            // A menu below an item is only the box that holds the subitems.
            Role::Menu => {
                is_labelled && tree.parent(id).is_some_and(|up| tree[up].role != Role::MenuItem)
            }
            Role::Cell | Role::Row | Role::ListItem | Role::TreeItem => is_labelled,
            role => role.is_control(),
        }
}

/// These menus are private: the Apple menu names the user, and submenus list recent files.
pub fn is_in_personal_menu(tree: &Tree, id: NodeId) -> bool {
    let bar = tree.top_level(id);
    tree[bar].native_role == "AXMenuBar"
        && (tree.lineage(id).any(|up| up == bar + 1)
            || tree.ancestors(id).filter(|&up| tree[up].role == Role::Menu).count() > 1)
}

/// At most `cap` targets, in tree order. Named ones come first, and the seed decides among them.
pub fn capped(tree: &Tree, mut targets: Vec<NodeId>, cap: Option<usize>, seed: u64) -> Vec<NodeId> {
    let Some(cap) = cap.filter(|&cap| cap < targets.len()) else { return targets };
    let mut drawn: Vec<(u64, NodeId)> = targets
        .iter()
        .enumerate()
        .map(|(index, &id)| (stable_hash((index as u64, seed)), id))
        .collect();
    drawn.sort_unstable();
    // Sample the roles round-robin, so that one long menu cannot fill the sample.
    let mut taken = std::collections::HashMap::new();
    let mut ranked: Vec<(bool, usize, u64, NodeId)> = (drawn.into_iter())
        .map(|(hash, id)| {
            let is_nameless = tree.label(id).is_empty() && tree[id].identifier.is_empty();
            let index = taken
                .entry((&tree[id].role, is_nameless))
                .and_modify(|index| *index += 1)
                .or_insert(0);
            (is_nameless, *index, hash, id)
        })
        .collect();
    ranked.sort_unstable();
    targets = ranked.into_iter().take(cap).map(|(.., id)| id).collect();
    targets.sort_unstable();
    targets
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::sketch::sketch;

    #[test]
    fn a_long_menu_does_not_crowd_out_the_rest() {
        let items: String = (0..50).map(|n| format!("menuitem Item {n}\n")).collect();
        let tree = sketch(&format!("{items}button\nentry Search"));
        let pick = |seed| capped(&tree, (1..tree.len()).collect(), Some(4), seed);
        assert!(pick(0).contains(&52) && !pick(0).contains(&51));
        assert_eq!(pick(0), pick(0));
        assert_ne!(pick(0), pick(1));
    }
}
