//! Witnesses: they find where each element went, using evidence that the resolver never sees.

pub mod catalogue;
mod handle;
mod layout;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use self::catalogue::Catalogue;
use super::observation::Observation;
use super::trial::Verdict;
use crate::anchor::Outcome;
use crate::tree::{NodeId, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Witness {
    Stamp,
    Handle,
    Layout,
    Catalogue,
    Construction,
    Recording,
    /// What the app keeps outside its tree: its files, its log, its windows' titles.
    Record,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroundTruth {
    At(NodeId, Witness),
    Gone(Witness),
    Unknown,
}

/// For each node of an earlier tree, its ground truth in a later one.
#[derive(Clone)]
pub struct Truth(pub Vec<GroundTruth>);

impl Truth {
    /// Combines the witnesses that apply to two live observations, most reliable first.
    pub fn between(
        before: &Observation,
        after: &Observation,
        toolkit: &str,
        catalogue: Option<&Catalogue>,
    ) -> Self {
        let stamped = Self::by_ids(&before.stamps, &after.stamps, Witness::Stamp);
        stamped.or(match catalogue {
            _ if before.launch == after.launch => {
                // Qt makes new objects for a list's cells each time that they are asked for.
                handle::judge(before, after, toolkit).or(layout::judge(&before.tree, &after.tree))
            }
            Some(catalogue) => catalogue::judge(&before.tree, &after.tree, catalogue),
            None => layout::judge(&before.tree, &after.tree),
        })
    }

    /// For trees that can be compared only by their layout.
    pub fn by_layout(before: &Tree, after: &Tree) -> Self {
        layout::judge(before, after)
    }

    /// For ids that are equal exactly when the element is the same.
    pub fn by_ids<T: Eq + Hash>(
        before: &[Option<T>],
        after: &[Option<T>],
        witness: Witness,
    ) -> Self {
        let old = places(before);
        let new = places(after);
        let ground_truth = |(node, id): (NodeId, &Option<T>)| {
            let Some(id) = id else { return GroundTruth::Unknown };
            match new.get(id) {
                None => GroundTruth::Gone(witness),
                // An element that is exposed twice keeps its order.
                Some(found) if found.len() == old[id].len() => {
                    GroundTruth::At(found[old[id].partition_point(|&other| other < node)], witness)
                }
                Some(_) => GroundTruth::Unknown,
            }
        };
        Self(before.iter().enumerate().map(ground_truth).collect())
    }

    pub fn of_itself(tree: &Tree) -> Self {
        Self(tree.ids().map(|id| GroundTruth::At(id, Witness::Construction)).collect())
    }

    /// For a tree from which the harness itself removed `target`.
    pub fn by_construction(tree: &Tree, is_removed: impl Fn(NodeId) -> bool) -> Self {
        let mut all = Vec::with_capacity(tree.len());
        let mut kept = 0;
        for id in tree.ids() {
            let gone = GroundTruth::Gone(Witness::Construction);
            let is_gone =
                is_removed(id) || tree.parent(id).is_some_and(|parent| all[parent] == gone);
            all.push(if is_gone { gone } else { GroundTruth::At(kept, Witness::Construction) });
            kept += usize::from(!is_gone);
        }
        Self(all)
    }

    fn or(self, other: Self) -> Self {
        let first_known =
            |(first, other)| if first == GroundTruth::Unknown { other } else { first };
        Self(self.0.into_iter().zip(other.0).map(first_known).collect())
    }

    /// Follows each node through a second change.
    pub fn then(&self, next: &Self) -> Self {
        let follow = |ground_truth: &GroundTruth| match *ground_truth {
            GroundTruth::At(node, _) => next.0[node],
            // It may have come back, and nothing would show that it is the same.
            GroundTruth::Gone(_) | GroundTruth::Unknown => GroundTruth::Unknown,
        };
        Self(self.0.iter().map(follow).collect())
    }

    pub fn is_present(&self, target: NodeId, later: &Tree) -> bool {
        matches!(self.0[target], GroundTruth::At(at, _) if later.is_shown(at))
    }

    pub fn verdict(&self, target: NodeId, later: &Tree, outcome: Outcome) -> (Verdict, Witness) {
        match (self.0[target], outcome) {
            (GroundTruth::At(at, witness), Outcome::Resolved { node, .. }) if at == node => {
                (Verdict::Survived, witness)
            }
            (
                GroundTruth::At(_, witness) | GroundTruth::Gone(witness),
                Outcome::Resolved { .. },
            ) => (Verdict::Wrong, witness),
            (GroundTruth::At(at, witness), Outcome::Lost) if later.is_shown(at) => {
                (Verdict::Lost, witness)
            }
            (GroundTruth::At(at, witness), _) if later.is_shown(at) => {
                (Verdict::Ambiguous, witness)
            }
            (GroundTruth::At(_, witness), _) => (Verdict::Absent, witness),
            (GroundTruth::Gone(_), _) if later.is_truncated() => {
                (Verdict::Unverifiable, Witness::None)
            }
            (GroundTruth::Gone(witness), _) => (Verdict::Absent, witness),
            // The target's position is unknown, but binding a node known to be another element is
            // wrong.
            (GroundTruth::Unknown, outcome) => (self.0.iter())
                .find_map(|ground_truth| match *ground_truth {
                    GroundTruth::At(at, witness) if Some(at) == outcome.node() => {
                        Some((Verdict::Wrong, witness))
                    }
                    _ => None,
                })
                .unwrap_or((Verdict::Unverifiable, Witness::None)),
        }
    }
}

fn places<T: Eq + Hash>(ids: &[Option<T>]) -> HashMap<&T, Vec<NodeId>> {
    let mut places: HashMap<&T, Vec<NodeId>> = HashMap::new();
    for (node, id) in ids.iter().enumerate() {
        if let Some(id) = id {
            places.entry(id).or_default().push(node);
        }
    }
    places
}
