//! The rows of a virtual list that have been seen so far, and a capture that has them all.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::anchor::NumberedRow;
use crate::backend::{Capture, Handle};
use crate::tree::{Builder, Node, NodeId, Tree};

/// Selecting a row can change its text, and that of the one that was selected before.
const MAX_EDITED_ROWS: usize = 2;

/// Its nodes in preorder, each with the index of its parent among them.
type Row = Vec<(Option<usize>, Node)>;

pub(super) struct KnownRows {
    pub list: Handle,
    label: String,
    total: usize,
    rows: BTreeMap<usize, Row>,
}

fn copy_of(tree: &Tree, parts: &[NodeId]) -> Row {
    let mut row = Row::new();
    for &part in parts {
        let start = row.len();
        let parent =
            |id: NodeId| tree.parent(id).filter(|_| id != part).map(|up| start + up - part);
        row.extend(tree.subtree(part).map(|id| (parent(id), tree[id].clone())));
    }
    row
}

fn reads_alike(one: &Row, other: &Row) -> bool {
    let texts = |(_, node): &(_, Node)| (node.name.clone(), node.value.clone());
    one.iter().map(texts).eq(other.iter().map(texts))
}

impl KnownRows {
    pub fn new(list: Handle) -> Self {
        Self { list, label: String::new(), total: 0, rows: BTreeMap::new() }
    }

    /// Adds the built rows. If they show that the list is another one now, it forgets the rest and returns false.
    pub fn absorb(
        &mut self,
        tree: &Tree,
        list: NodeId,
        total: usize,
        built: &[NumberedRow],
    ) -> bool {
        let fresh: Vec<(usize, Row)> =
            built.iter().map(|row| (row.position, copy_of(tree, row.parts))).collect();
        let known = fresh
            .iter()
            .filter_map(|(position, row)| Some(reads_alike(self.rows.get(position)?, row)));
        let (alike, edited): (Vec<bool>, Vec<bool>) = known.partition(|&is_alike| is_alike);
        let is_same = self.rows.is_empty()
            || (self.total == total
                && self.label == tree.label(list)
                && edited.len() <= MAX_EDITED_ROWS.min(alike.len()));
        if !is_same {
            self.rows.clear();
        }
        // A new selection may have ended an old one, in a row that must then be seen again.
        let is_selected = |row: &Row| row.iter().any(|(_, node)| node.is_selected());
        let was_selected = |position| self.rows.get(position).is_none_or(is_selected);
        if fresh.iter().any(|(position, row)| is_selected(row) && !was_selected(position)) {
            self.rows.retain(|_, row| !is_selected(row));
        }
        (self.total, self.label) = (total, tree.label(list).to_owned());
        self.rows.extend(fresh);
        is_same
    }

    pub fn first_missing(&self, wanted: &Range<usize>) -> Option<usize> {
        (wanted.start..wanted.end.min(self.total))
            .find(|position| !self.rows.contains_key(position))
    }

    /// The capture with the known rows among `wanted` put in between the built ones. Their handles are stale.
    pub fn joined(
        &self,
        seen: &Capture,
        list: NodeId,
        built: &[NumberedRow],
        wanted: &Range<usize>,
    ) -> Capture {
        let tree = &seen.tree;
        let mut builder = Builder::default();
        let mut handles = Vec::new();
        let mut new_ids = vec![0; tree.len()];
        // For the node before which they go: their positions, and the built row whose siblings they become.
        let mut gaps: BTreeMap<NodeId, Vec<(Range<usize>, NodeId)>> = BTreeMap::new();
        let mut next = 0;
        for row in built {
            gaps.entry(row.parts[0]).or_default().push((next..row.position, row.parts[0]));
            next = row.position + 1;
        }
        if let Some(&last) = built.last().and_then(|row| row.parts.last()) {
            gaps.entry(tree.subtree(last).end).or_default().insert(0, (next..self.total, last));
        }
        for id in 0..=tree.len() {
            for (positions, sibling) in gaps.remove(&id).unwrap_or_default() {
                let holder = tree.parent(sibling).map(|up| new_ids[up]);
                for (_, row) in
                    self.rows.range(positions).filter(|(position, _)| wanted.contains(position))
                {
                    let start = handles.len();
                    for (parent, node) in row {
                        builder.push(parent.map(|index| start + index).or(holder), node.clone());
                        handles.push(Handle::stale());
                    }
                }
            }
            if id < tree.len() {
                let node = Node { truncated: tree[id].truncated && id != list, ..tree[id].clone() };
                new_ids[id] = builder.push(tree.parent(id).map(|up| new_ids[up]), node);
                handles.push(seen.handles[id].clone());
            }
        }
        Capture {
            tree: builder.finish(),
            handles,
            changed_during_read: seen.changed_during_read.iter().map(|&id| new_ids[id]).collect(),
            obstacle: seen.obstacle.clone(),
            is_partial: seen.is_partial,
            is_mirrored: false,
        }
    }
}
