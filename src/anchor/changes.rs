//! Compares the controls of two trees of one app. Rows are data, and are left out.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use serde::Serialize;

use super::advice::container;
use super::beside;
use super::explain::quoted;
use super::heal::is_reworded;
use super::row_text::is_named_by_choice;
use super::view::View;
use crate::tree::{NodeId, Role};

/// Each pass can pair one more level of containers that were renamed.
const MAX_PASSES: usize = 8;
/// In a longer run of unpaired siblings, like labels are not looked for.
const MAX_GAP: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Renamed,
    RoleChanged,
    IdentifierChanged,
    Moved,
    Hidden,
    Disabled,
    Removed,
    Added,
}

pub struct Change {
    pub kind: ChangeKind,
    pub old: Option<NodeId>,
    pub new: Option<NodeId>,
    pub words: String,
}

/// The controls and containers of one tree.
struct Side<'v, 't> {
    view: &'v View<'t>,
    /// The nearest container of each, and what each container holds.
    holder: Vec<NodeId>,
    held: Vec<Vec<NodeId>>,
    /// The label, or the caption of an unlabelled field. `None` if it was replaced for privacy.
    names: Vec<Option<String>>,
    all: Vec<NodeId>,
    partner: Vec<Option<NodeId>>,
}

impl<'v, 't> Side<'v, 't> {
    fn of(view: &'v View<'t>, is_masked: fn(&str) -> bool) -> Self {
        let tree = view.tree;
        let count = tree.len();
        let mut side = Self {
            view,
            holder: vec![0; count],
            held: vec![Vec::new(); count],
            names: vec![None; count],
            all: Vec::new(),
            partner: vec![None; count],
        };
        for id in tree.ids().skip(1) {
            let parent = tree.parent(id).unwrap_or(0);
            let holder = if side.counts(parent) { parent } else { side.holder[parent] };
            side.holder[id] = holder;
            if side.counts(id) {
                let label = if is_named_by_choice(tree, id) { "" } else { tree.label(id) };
                let caption = || beside::owner(view, id).into_values().next().unwrap_or_default();
                let name = if label.is_empty() { caption() } else { label.to_owned() };
                side.names[id] = Some(name).filter(|name| !is_masked(name));
                side.held[holder].push(id);
                side.all.push(id);
            }
        }
        side
    }

    fn counts(&self, id: NodeId) -> bool {
        let tree = self.view.tree;
        let role = tree.role(id);
        let is_submenu = *role == Role::Menu
            && tree.parent(id).is_some_and(|up| tree.role(up) == &Role::MenuItem);
        let is_container = matches!(role.family(), Role::Window | Role::Dialog | Role::MenuBar | Role::Toolbar | Role::TabList | Role::List)
            // A browser repeats the title on its wrappers.
            || (role.is_layout() && !["", tree.label(tree.top_level(id))].contains(&tree.label(id)));
        (role.is_control() || is_container) && !is_submenu && self.view.row_of(id).is_none()
    }

    fn unpaired(&self, ids: &[NodeId]) -> Vec<NodeId> {
        ids.iter().copied().filter(|&id| self.partner[id].is_none()).collect()
    }

    fn name(&self, id: NodeId) -> Option<String> {
        self.names[id].clone().filter(|name| !name.is_empty())
    }

    fn family(&self, id: NodeId) -> Role {
        self.view.tree.role(id).family().clone()
    }

    fn identifier(&self, id: NodeId) -> Option<String> {
        Some(self.view.identifier(id).to_owned()).filter(|name| !name.is_empty())
    }

    fn describe(&self, id: NodeId) -> String {
        let tree = self.view.tree;
        match self.name(id).filter(|name| name != tree.label(id)) {
            Some(caption) => format!("{} beside {}", tree.role(id), quoted(&caption)),
            None => tree.describe(id),
        }
    }

    /// The unpaired ones that the container holds, by the paired sibling before them, as `key` names it.
    fn gaps(
        &self,
        holder: NodeId,
        key: impl Fn(NodeId) -> Option<NodeId>,
    ) -> HashMap<NodeId, Vec<NodeId>> {
        let mut gaps = HashMap::<NodeId, Vec<NodeId>>::new();
        let mut before = 0;
        for &id in &self.held[holder] {
            match self.partner[id] {
                Some(_) => before = key(id).unwrap_or(before),
                None => gaps.entry(before).or_default().push(id),
            }
        }
        gaps
    }

    /// The outermost of those that have no partner, leaving out containers with no name.
    fn unmatched(&self) -> impl Iterator<Item = NodeId> {
        let tree = self.view.tree;
        let is_listed = |id: NodeId| {
            id != 0
                && self.partner[id].is_none()
                && tree.is_shown(id)
                && (tree.role(id).is_control()
                    || tree.parent(id) == Some(0)
                    || tree.role(id).is_dialog())
        };
        self.all.iter().copied().filter(move |&id| {
            is_listed(id) && !tree.ancestors(id).any(|up| self.counts(up) && is_listed(up))
        })
    }
}

struct Pairing<'v, 't> {
    old: Side<'v, 't>,
    new: Side<'v, 't>,
    /// Pairs whose content has not been compared yet.
    waiting: Vec<[NodeId; 2]>,
    count: usize,
}

impl Pairing<'_, '_> {
    fn pair(&mut self, old: NodeId, new: NodeId) {
        if self.old.partner[old].is_none() && self.new.partner[new].is_none() {
            self.old.partner[old] = Some(new);
            self.new.partner[new] = Some(old);
            self.waiting.push([old, new]);
            self.count += 1;
        }
    }

    /// Pairs those with equal keys: in their order, or with `must_be_unique` only where each side has one.
    fn pair_by<K: Eq + Hash>(
        &mut self,
        ids: [&[NodeId]; 2],
        must_be_unique: bool,
        key: impl Fn(&Side, NodeId) -> Option<K>,
    ) {
        let mut groups = HashMap::<K, [VecDeque<NodeId>; 2]>::new();
        for (index, side) in [&self.old, &self.new].into_iter().enumerate() {
            for id in side.unpaired(ids[index]) {
                if let Some(key) = key(side, id) {
                    groups.entry(key).or_default()[index].push_back(id);
                }
            }
        }
        let mut pairs: Vec<(NodeId, NodeId)> = (groups.into_values())
            .filter(|[old, new]| !must_be_unique || (old.len(), new.len()) == (1, 1))
            .flat_map(|[old, new]| old.into_iter().zip(new))
            .collect();
        pairs.sort_unstable();
        pairs.into_iter().for_each(|(old, new)| self.pair(old, new));
    }

    fn descend(&mut self) {
        while let Some([old, new]) = self.waiting.pop() {
            let held = [self.old.held[old].clone(), self.new.held[new].clone()];
            let held = [&held[0][..], &held[1]];
            self.pair_by(held, true, |side, id| side.identifier(id));
            self.pair_by(held, false, |side, id| {
                Some((side.family(id), side.names[id].clone()?, side.view.tree.is_shown(id)))
            });
            self.pair_by(held, false, |side, id| Some((side.family(id), side.names[id].clone()?)));
            self.pair_by(held, true, |side, id| {
                side.name(id).filter(|_| side.family(id).is_control())
            });
        }
    }

    fn pair_moved(&mut self) {
        let all = [self.old.all.clone(), self.new.all.clone()];
        let all = [&all[0][..], &all[1]];
        self.pair_by(all, true, |side, id| Some((side.family(id), side.identifier(id)?)));
        self.descend();
        self.pair_by(all, true, |side, id| Some((side.family(id), side.name(id)?)));
        self.descend();
    }

    /// A container is known by most of what it holds.
    fn pair_containers(&mut self) {
        for old in self.old.unpaired(&self.old.all).into_iter().rev() {
            let held = &self.old.held[old];
            let holders: Vec<NodeId> = held
                .iter()
                .filter_map(|&id| Some(self.new.holder[self.old.partner[id]?]))
                .collect();
            let Some(&new) = holders.get(holders.len() / 2) else { continue };
            if 2 * holders.iter().filter(|&&holder| holder == new).count() > held.len()
                && self.old.family(old) == self.new.family(new)
            {
                self.pair(old, new);
            }
        }
        self.descend();
    }

    /// What stands between the same two neighbours is taken for the same control.
    fn pair_in_place(&mut self) {
        let holders =
            [0].iter().chain(&self.old.all).filter_map(|&old| Some((old, self.old.partner[old]?)));
        for (old, new) in holders.collect::<Vec<_>>() {
            let stayed =
                |id: NodeId| self.old.partner[id].filter(|&now| self.new.holder[now] == new);
            let was_here = |id: NodeId| {
                self.new.partner[id].filter(|&then| self.old.holder[then] == old).map(|_| id)
            };
            let mut gaps = self.new.gaps(new, was_here);
            for (before, gone) in self.old.gaps(old, stayed) {
                let come = gaps.remove(&before).unwrap_or_default();
                if gone
                    .iter()
                    .map(|&id| self.old.family(id))
                    .eq(come.iter().map(|&id| self.new.family(id)))
                {
                    gone.into_iter().zip(come).for_each(|(old, new)| self.pair(old, new));
                    continue;
                }
                for &old in gone.iter().filter(|_| gone.len().max(come.len()) <= MAX_GAP) {
                    let is_like = |&&new: &&NodeId| {
                        self.old.family(old) == self.new.family(new)
                            && self
                                .old
                                .name(old)
                                .zip(self.new.name(new))
                                .is_some_and(|(old, new)| is_reworded(&old, &new))
                    };
                    if let [&new] = come.iter().filter(is_like).collect::<Vec<_>>()[..] {
                        self.pair(old, new);
                    }
                }
            }
        }
        self.descend();
    }

    /// The fewest of a container's controls whose moving explains its new order.
    fn reordered(&self, holder: NodeId) -> Vec<NodeId> {
        let stayed = |&old: &NodeId| {
            Some((
                old,
                self.old.partner[old]
                    .filter(|&new| Some(self.new.holder[new]) == self.old.partner[holder])?,
            ))
        };
        let all: Vec<(NodeId, NodeId)> = self.old.held[holder].iter().filter_map(stayed).collect();
        // The longest increasing subsequence, by the last member of each length.
        let mut ends: Vec<usize> = Vec::new();
        let mut previous = vec![None; all.len()];
        for (at, &(_, new)) in all.iter().enumerate() {
            let length = ends.partition_point(|&end| all[end].1 < new);
            previous[at] = length.checked_sub(1).map(|shorter| ends[shorter]);
            ends.resize(ends.len().max(length + 1), at);
            ends[length] = at;
        }
        let mut is_in_order = vec![false; all.len()];
        std::iter::successors(ends.last().copied(), |&at| previous[at])
            .for_each(|at| is_in_order[at] = true);
        all.into_iter()
            .zip(is_in_order)
            .filter(|(_, stays)| !stays)
            .map(|((old, _), _)| old)
            .collect()
    }

    fn differences(&self, old: NodeId, new: NodeId) -> Vec<(ChangeKind, String)> {
        let [before, after] = [&self.old, &self.new];
        let [then, now] = [before.view.tree, after.view.tree];
        let name = before.describe(old);
        let holder = after.holder[new];
        let has_moved = before.partner[before.holder[old]] != Some(holder);
        let is_renamed = before.names[old]
            .as_ref()
            .zip(after.names[new].as_ref())
            .is_some_and(|(old, new)| old != new);
        let new_name = || match now.label(new) {
            "" => after.describe(new),
            label => quoted(label),
        };
        let identifier =
            before.identifier(old).filter(|_| before.identifier(old) != after.identifier(new));
        [
            is_renamed.then(|| (ChangeKind::Renamed, format!("{name} is now {}", new_name()))),
            (then.role(old) != now.role(new))
                .then(|| (ChangeKind::RoleChanged, format!("{name} is now {}", now.describe(new)))),
            identifier.map(|was| {
                (
                    ChangeKind::IdentifierChanged,
                    format!(
                        "{name} has the identifier {}, and not {}",
                        quoted(&now[new].identifier),
                        quoted(&was)
                    ),
                )
            }),
            has_moved.then(|| {
                (
                    ChangeKind::Moved,
                    format!(
                        "{name} has moved from {} to {}",
                        container(before.view, old),
                        container(after.view, new)
                    ),
                )
            }),
            (then.is_shown(old) && !now.is_shown(new) && (now.is_shown(holder) || has_moved))
                .then(|| (ChangeKind::Hidden, format!("{name} is there, but hidden"))),
            (then[old].is_enabled()
                && !now[new].is_enabled()
                && now.is_shown(new)
                && now.role(new).is_control())
            .then(|| (ChangeKind::Disabled, format!("{name} is disabled"))),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

/// `is_masked` tells the labels that were replaced for privacy, which cannot be compared.
pub fn changes<'t>(old: &View<'t>, new: &View<'t>, is_masked: fn(&str) -> bool) -> Vec<Change> {
    let [old, new] = [old, new].map(|view| Side::of(view, is_masked));
    let mut pairing = Pairing { old, new, waiting: Vec::new(), count: 0 };
    pairing.pair(0, 0);
    pairing.descend();
    for _ in 0..MAX_PASSES {
        let count = pairing.count;
        pairing.pair_moved();
        pairing.pair_containers();
        pairing.pair_in_place();
        if pairing.count == count {
            break;
        }
    }
    let Pairing { old: before, new: after, .. } = &pairing;
    let mut all = Vec::new();
    let mut add = |kind, old, new, words| all.push(Change { kind, old, new, words });
    for &old in &before.all {
        let Some(new) = before.partner[old] else { continue };
        pairing
            .differences(old, new)
            .into_iter()
            .for_each(|(kind, words)| add(kind, Some(old), Some(new), words));
        for inner in pairing.reordered(old) {
            let words = format!(
                "{} has moved to another place in {}",
                before.describe(inner),
                before.describe(old)
            );
            add(ChangeKind::Moved, Some(inner), before.partner[inner], words);
        }
    }
    let placed = |side: &Side, id: NodeId| match side.view.tree.parent(id) {
        Some(0) => side.describe(id),
        _ => format!("{} in {}", side.describe(id), container(side.view, id)),
    };
    // What a partial tree lacks may only be unread.
    let verb =
        |other: &Side, sure, unsure| if other.view.tree.is_truncated() { unsure } else { sure };
    let gone = verb(after, "is gone", "is gone, or in a part of the tree that was not read");
    let new = verb(before, "is new", "is new, or was in a part of the tree that was not read");
    before.unmatched().for_each(|id| {
        add(ChangeKind::Removed, Some(id), None, format!("{} {gone}", placed(before, id)))
    });
    after.unmatched().for_each(|id| {
        add(ChangeKind::Added, None, Some(id), format!("{} {new}", placed(after, id)))
    });
    all.sort_by_key(|change| change.kind);
    all
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::sketch::sketch;

    fn listed(old: &str, new: &str) -> Vec<String> {
        let [old, new] = [old, new].map(|lines| sketch(&lines.replace('|', "\n")));
        let all = changes(&View::new(&old), &View::new(&new), |name| name.starts_with("xx"));
        all.into_iter().map(|change| change.words).collect()
    }

    #[test]
    fn a_renamed_container_moves_nothing_and_its_twins_stay_apart() {
        assert_eq!(
            listed(
                "frame A| panel Home|  button Add|  button Clear| panel Work|  button Add",
                "frame A| panel House|  button Add|  button Clear| panel Work|  button Add"
            ),
            [r#"group "Home" is now "House""#]
        );
    }

    #[test]
    fn one_control_that_changes_its_place_is_one_move() {
        assert_eq!(
            listed(
                "frame A| button One| button Two| button Three",
                "frame A| button Two| button Three| button One"
            ),
            [r#"button "One" has moved to another place in window "A""#]
        );
    }

    #[test]
    fn a_new_neighbour_does_not_hide_a_longer_label_and_a_gap_is_no_rename() {
        assert_eq!(
            listed(
                "frame A| button Add| button Help| button Quit",
                "frame A| button Import| button Add expense| button Help"
            ),
            [
                r#"button "Add" is now "Add expense""#,
                r#"button "Quit" in window "A" is gone"#,
                r#"button "Import" in window "A" is new"#
            ]
        );
    }

    #[test]
    fn rows_and_masked_labels_are_not_compared() {
        let none: [&str; 0] = [];
        assert_eq!(
            listed(
                "frame A| button xxb| list|  listitem Milk|   button Delete",
                "frame A| button Ada| list|  listitem Tea"
            ),
            none
        );
    }
}
