//! The `handle` witness: within one process, the native reference is equal.

use std::collections::{HashMap, HashSet};

use super::{Fate, Truth, Witness};
use crate::harness::observation::Observation;
use crate::tree::{NodeId, Role, Tree};

/// GTK 3 ties a row's object to its data. Other toolkits, and web pages, may pass it to a neighbour.
fn may_recycle(toolkit: &str) -> bool {
    !toolkit.to_lowercase().starts_with("gtk 3")
}

fn holds_items(tree: &Tree, id: NodeId) -> bool {
    tree.children(id).any(|child| {
        matches!(tree[child].role.family(), Role::Row | Role::Cell) || tree[child].role == Role::Tab
    })
}

pub fn judge(before: &Observation, after: &Observation, toolkit: &str) -> Truth {
    let [earlier, later] =
        [before, after].map(|seen| seen.handles.iter().map(Some).collect::<Vec<_>>());
    let mut truth = Truth::by_ids(&earlier, &later, Witness::Handle);
    let (old, new) = (&before.tree, &after.tree);

    // A missing handle proves nothing if a new element looks the same: it may have been rebuilt.
    let known: HashSet<_> = before.handles.iter().collect();
    let fresh = new.ids().filter(|&id| !known.contains(&after.handles[id]));
    let fresh: HashSet<_> = fresh.map(|id| (&new[id].role, new.label(id))).collect();
    for id in old.ids() {
        if matches!(truth.0[id], Fate::Gone(_)) && fresh.contains(&(&old[id].role, old.label(id))) {
            truth.0[id] = Fate::Unknown;
        }
    }

    // An app may also trade two items' labels and jobs instead of moving the items.
    let relabelled = old.ids().filter_map(|id| match truth.0[id] {
        Fate::At(now, _) if old.label(id) != new.label(now) => {
            Some(((old.parent(id), old.label(id), new.label(now)), id))
        }
        _ => None,
    });
    let relabelled: HashMap<_, NodeId> = relabelled.collect();
    for (&(parent, was, is), &id) in &relabelled {
        if relabelled.contains_key(&(parent, is, was)) {
            truth.0[id] = Fate::Unknown;
        }
    }

    for container in old.ids().filter(|&id| may_recycle(toolkit) && holds_items(old, id)) {
        let content = |seen: &Observation, id: NodeId| -> Vec<_> {
            let below = seen.tree.subtree(id).skip(1);
            below.map(|id| (seen.handles[id].clone(), seen.tree.label(id).to_owned())).collect()
        };
        if matches!(truth.0[container], Fate::At(now, _) if content(before, container) != content(after, now))
        {
            old.subtree(container).skip(1).for_each(|id| truth.0[id] = Fate::Unknown);
        }
    }
    truth
}
