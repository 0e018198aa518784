//! Many trees in little room: each distinct node and each distinct subtree is kept once.

use std::collections::HashMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::file::{StoredNode, live, stored};
use super::{Builder, Node, Tree};
use crate::base::json::{self, MAX_NESTING};

#[derive(Default, Serialize, Deserialize)]
pub struct Pool {
    nodes: Vec<Pooled>,
    /// Each is the place of its node, and then those of its children's subtrees, which come earlier.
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
        Ok(Self(live(&role, node).finished()))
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

    /// Returns the place of the whole tree. Each node goes through `edit` first.
    pub fn add(&mut self, tree: &Tree, edit: impl Fn(&Node) -> Node) -> usize {
        let mut places = vec![0; tree.len()];
        for id in tree.ids().rev() {
            let own = self.add_node(edit(&tree[id]));
            let subtree: Vec<usize> =
                [own].into_iter().chain(tree.children(id).map(|child| places[child])).collect();
            places[id] = *self.known_subtrees.entry(subtree.clone()).or_insert_with(|| {
                self.subtrees.push(subtree);
                self.subtrees.len() - 1
            });
        }
        places[0]
    }

    pub fn node(&self, place: usize) -> Option<&Node> {
        self.nodes.get(place).map(|pooled| &pooled.0)
    }

    /// How many nodes each subtree has, or the place of the first one that is malformed. A small
    /// file could otherwise stand for a tree of any size.
    pub fn sizes(&self) -> Result<Vec<usize>, usize> {
        let mut measures: Vec<(usize, usize)> = Vec::new();
        for (place, subtree) in self.subtrees.iter().enumerate() {
            let (_, children) =
                subtree.split_first().filter(|(own, _)| **own < self.nodes.len()).ok_or(place)?;
            let add = |(size, depth): (usize, usize), child: &usize| {
                measures
                    .get(*child)
                    .map(|below| (size.saturating_add(below.0), depth.max(below.1 + 1)))
            };
            let measure = children
                .iter()
                .try_fold((1, 0), add)
                .filter(|(_, depth)| *depth <= MAX_NESTING / 2);
            measures.push(measure.ok_or(place)?);
        }
        Ok(measures.into_iter().map(|(size, _)| size).collect())
    }

    /// For a place that [`Pool::sizes`] has vouched for.
    pub fn tree(&self, place: usize) -> Tree {
        let mut builder = Builder::default();
        let mut pending = vec![(None, place)];
        while let Some((parent, place)) = pending.pop() {
            let subtree = &self.subtrees[place];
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
        let places = trees.each_ref().map(|tree| pool.add(tree, Node::clone));
        let pool: Pool = serde_json::from_str(&json::compact(&pool)).unwrap();
        assert_eq!((pool.nodes.len(), pool.sizes().unwrap()[places[1]]), (7, 6));
        for (tree, place) in trees.iter().zip(places) {
            let read = pool.tree(place);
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
