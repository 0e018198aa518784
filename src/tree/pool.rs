//! Stores many trees compactly: each distinct node and each distinct subtree is kept once.

use std::collections::HashMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::file::{StoredNode, into_node, stored};
use super::{Builder, Node, Tree};
use crate::base::json::{self, MAX_NESTING};

#[derive(Default, Serialize, Deserialize)]
pub struct Pool {
    nodes: Vec<Pooled>,
    /// Each is an index into `nodes`, then the indexes of its child subtrees, which come earlier.
    subtrees: Vec<Vec<usize>>,
    #[serde(skip)]
    known_nodes: HashMap<String, usize>,
    #[serde(skip)]
    known_subtrees: HashMap<Vec<usize>, usize>,
}

struct Pooled(Node);

impl Serialize for Pooled {
    fn serialize<S: Serializer>(&self, writer: S) -> Result<S::Ok, S::Error> {
        stored(&self.0, None).serialize(writer)
    }
}

impl<'de> Deserialize<'de> for Pooled {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        let mut node = StoredNode::deserialize(reader)?;
        let role = node.role.take().ok_or_else(|| serde::de::Error::missing_field("role"))?;
        Ok(Self(into_node(&role, node).finished()))
    }
}

impl Pool {
    pub fn add_node(&mut self, node: Node) -> usize {
        let node = Pooled(node);
        *self.known_nodes.entry(json::compact(&node)).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    /// Returns the index of the root's subtree. Each node goes through `edit` first.
    pub fn add(&mut self, tree: &Tree, edit: impl Fn(&Node) -> Node) -> usize {
        let mut indexes = vec![0; tree.len()];
        for id in tree.ids().rev() {
            let node = self.add_node(edit(&tree[id]));
            let subtree: Vec<usize> =
                [node].into_iter().chain(tree.children(id).map(|child| indexes[child])).collect();
            indexes[id] = *self.known_subtrees.entry(subtree.clone()).or_insert_with(|| {
                self.subtrees.push(subtree);
                self.subtrees.len() - 1
            });
        }
        indexes[0]
    }

    pub fn node(&self, index: usize) -> Option<&Node> {
        self.nodes.get(index).map(|pooled| &pooled.0)
    }

    /// The node count of each subtree, or the index of the first malformed one. Check it before
    /// expanding, because a small file can describe a tree of any size.
    pub fn sizes(&self) -> Result<Vec<usize>, usize> {
        let mut measures: Vec<(usize, usize)> = Vec::new();
        for (index, subtree) in self.subtrees.iter().enumerate() {
            let (_, children) =
                subtree.split_first().filter(|(node, _)| **node < self.nodes.len()).ok_or(index)?;
            let add = |(size, depth): (usize, usize), child: &usize| {
                measures
                    .get(*child)
                    .map(|below| (size.saturating_add(below.0), depth.max(below.1 + 1)))
            };
            let measure = children
                .iter()
                .try_fold((1, 0), add)
                .filter(|(_, depth)| *depth <= MAX_NESTING / 2);
            measures.push(measure.ok_or(index)?);
        }
        Ok(measures.into_iter().map(|(size, _)| size).collect())
    }

    /// Expands a subtree. [`Pool::sizes`] must have validated the pool first.
    pub fn tree(&self, index: usize) -> Tree {
        let mut builder = Builder::default();
        let mut pending = vec![(None, index)];
        while let Some((parent, index)) = pending.pop() {
            let subtree = &self.subtrees[index];
            let id = builder.push(parent, self.nodes[subtree[0]].0.clone());
            pending.extend(subtree[1..].iter().rev().map(|&child| (Some(id), child)));
        }
        builder.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::sketch::sketch;

    #[test]
    fn trees_come_back_as_they_were_and_share_what_they_have_in_common() {
        let trees = ["A", "B"]
            .map(|last| sketch(&format!("window\n list\n  row One\n  row Two\n button {last}")));
        let mut pool = Pool::default();
        let indexes = trees.each_ref().map(|tree| pool.add(tree, Node::clone));
        let pool: Pool = serde_json::from_str(&json::compact(&pool)).unwrap();
        assert_eq!((pool.nodes.len(), pool.sizes().unwrap()[indexes[1]]), (7, 6));
        for (tree, index) in trees.iter().zip(indexes) {
            let read = pool.tree(index);
            assert!(tree.ids().all(|id| (&tree[id], tree.path(id)) == (&read[id], read.path(id))));
        }
    }

    #[test]
    fn a_subtree_that_holds_itself_is_malformed() {
        let pool: Pool =
            serde_json::from_str(r#"{"nodes":[{"role":"x"}],"subtrees":[[0],[0,1]]}"#).unwrap();
        assert_eq!(pool.sizes(), Err(1));
    }
}
