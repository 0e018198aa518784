//! The `handle` witness: within one process, the native reference is equal.

use std::collections::{HashMap, HashSet};

use super::{GroundTruth, Truth, Witness};
use crate::harness::observation::Observation;
use crate::tree::{NodeId, Role, Tree};

pub fn judge(before: &Observation, after: &Observation, toolkit: &str) -> Truth {
    let [earlier, later] =
        [before, after].map(|seen| seen.handles.iter().map(Some).collect::<Vec<_>>());
    let mut truth = Truth::by_ids(&earlier, &later, Witness::Handle);
    let mut untrusted = rebuilt(before, after, &truth);
    // On macOS, the token of an element that has gone can be given to another.
    let is_reused = |&id: &NodeId| matches!(truth.0[id], GroundTruth::At(now, _) if before.tree[id].role.family() != after.tree[now].role.family());
    untrusted.extend(before.tree.ids().filter(is_reused));
    untrusted.extend(swapped(&before.tree, &after.tree, &truth));
    // GTK 3 ties a row's object to its data. Other toolkits, and web pages, may not.
    let is_tied = toolkit.to_lowercase().starts_with("gtk 3");
    untrusted.extend(recycled(&before.tree, &after.tree, &truth, is_tied));
    untrusted.into_iter().for_each(|id| truth.0[id] = GroundTruth::Unknown);
    truth
}

/// A missing handle proves nothing if a new element looks the same.
fn rebuilt(before: &Observation, after: &Observation, truth: &Truth) -> Vec<NodeId> {
    let old = &before.tree;
    let new = &after.tree;
    let known: HashSet<_> = before.handles.iter().collect();
    let fresh = new.ids().filter(|&id| !known.contains(&after.handles[id]));
    let fresh: HashSet<_> = fresh.map(|id| (&new[id].role, new.label(id))).collect();
    let is_gone = |id: NodeId| matches!(truth.0[id], GroundTruth::Gone(_));
    old.ids().filter(|&id| is_gone(id) && fresh.contains(&(&old[id].role, old.label(id)))).collect()
}

/// An app may swap two siblings' labels and jobs instead of moving them.
fn swapped(old: &Tree, new: &Tree, truth: &Truth) -> Vec<NodeId> {
    let relabelled = old.ids().filter_map(|id| match truth.0[id] {
        GroundTruth::At(now, _) if old.label(id) != new.label(now) => {
            Some(((old.parent(id), old.label(id), new.label(now)), id))
        }
        _ => None,
    });
    let relabelled: HashMap<_, NodeId> = relabelled.collect();
    let has_partner = |&(parent, was, is): &(_, _, _)| relabelled.contains_key(&(parent, is, was));
    relabelled.iter().filter(|(change, _)| has_partner(change)).map(|(_, &id)| id).collect()
}

fn items(tree: &Tree, container: NodeId) -> Vec<NodeId> {
    let is_item =
        |role: &Role| matches!(role.family(), Role::Row | Role::Cell) || *role == Role::Tab;
    tree.children(container).filter(|&id| is_item(&tree[id].role)).collect()
}

fn content(tree: &Tree, item: NodeId) -> Vec<&str> {
    tree.subtree(item).map(|id| tree.label(id)).filter(|label| !label.is_empty()).collect()
}

/// Finds rows and tabs whose objects the toolkit may have reused for a neighbour. If an object's
/// content changed, no handle in its container is trusted. Reuse between items with equal content
/// is invisible, so they are not trusted once the container has changed. With `is_tied`, only items
/// that swapped content indicate reuse, as in a sorted Thunar view.
fn recycled(old: &Tree, new: &Tree, truth: &Truth, is_tied: bool) -> Vec<NodeId> {
    let mut untrusted = Vec::new();
    for container in old.ids() {
        let (was, GroundTruth::At(now, _)) = (items(old, container), truth.0[container]) else {
            continue;
        };
        let contents: Vec<_> = was.iter().map(|&item| content(old, item)).collect();
        let current: Vec<_> = items(new, now).into_iter().map(|item| content(new, item)).collect();
        if was.is_empty() || contents == current {
            continue;
        }
        let shows_other = |(&item, shown): (&NodeId, &Vec<&str>)| matches!(truth.0[item], GroundTruth::At(now, _) if content(new, now) != *shown);
        let has_swapped = |(&item, shown): (&NodeId, &Vec<&str>)| {
            matches!(truth.0[item], GroundTruth::At(now, _) if content(new, now) != *shown && contents.contains(&content(new, now)))
                && current.contains(shown)
        };
        if is_tied && !was.iter().zip(&contents).any(has_swapped) {
            continue;
        }
        let is_recycling = was.iter().zip(&contents).any(shows_other);
        let mut counts: HashMap<_, [usize; 2]> = HashMap::new();
        for (side, all) in [&contents, &current].into_iter().enumerate() {
            all.iter().for_each(|shown| counts.entry(shown).or_default()[side] += 1);
        }
        for (index, (&item, shown)) in was.iter().zip(&contents).enumerate() {
            if is_recycling || counts[shown].iter().any(|&count| count > 1) {
                // A tab's close button may follow it as a sibling.
                let next = was.get(index + 1).copied().unwrap_or(old.subtree(container).end);
                untrusted.extend(item..next);
            }
        }
    }
    untrusted
}
