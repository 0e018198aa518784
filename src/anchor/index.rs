//! What a view keeps between anchors, so that a further anchor does not cost another pass over the tree.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::hash::Hash;
use std::rc::Rc;

use fnv::FnvHashMap;

use super::naming::{self, NAMING_ATTRIBUTES};
use super::row_text::Reading;
use super::view::View;
use super::{region, windows};
use crate::base::text::hash;
use crate::tree::{NodeId, label};

/// Building a lookup table costs about as much as this many passes, which one tool seldom makes.
const PASSES_BEFORE_LOOKUP: usize = 8;

pub(super) struct Memo<K, V>(RefCell<HashMap<K, Rc<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Eq + Hash, V> Memo<K, V> {
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> Rc<V> {
        let known = self.0.borrow().get(&key).cloned();
        known.unwrap_or_else(|| {
            let made = Rc::new(make());
            self.0.borrow_mut().insert(key, Rc::clone(&made));
            made
        })
    }
}

/// Nodes in tree order, by a hash.
type Lookup = FnvHashMap<u64, Vec<NodeId>>;

#[derive(Default)]
pub(super) struct Index {
    pub is_right_to_left: OnceCell<Option<bool>>,
    /// The windows and web pages.
    pub pages: OnceCell<Vec<NodeId>>,
    /// By page.
    pub controls: Memo<NodeId, windows::Controls>,
    /// By window.
    pub tabs: Memo<NodeId, Vec<String>>,
    /// By dialog, and whether the anchor is of the current format.
    pub messages: Memo<(NodeId, bool), String>,
    /// By window.
    pub features: Memo<NodeId, region::Features>,
    pub places: OnceCell<Lookup>,
    names: OnceCell<Lookup>,
    row_texts: Memo<bool, Lookup>,
    passes: Cell<usize>,
}

fn enter(lookup: &mut Lookup, key: u64, id: NodeId) {
    let all = lookup.entry(key).or_default();
    all.extend((all.last() != Some(&id)).then_some(id));
}

impl View<'_> {
    /// Counts a pass over the tree, and says whether lookups have become the cheaper way.
    pub(super) fn is_worth_a_lookup(&self) -> bool {
        self.index.passes.replace(self.index.passes.get() + 1) >= PASSES_BEFORE_LOOKUP
    }

    /// At least the nodes with such a label, identifier or naming attribute.
    pub(super) fn named(&self, key: u64) -> &[NodeId] {
        let tree = self.tree;
        let build = || {
            let mut lookup = Lookup::default();
            for id in tree.ids() {
                let labels = [tree.label(id), tree.own_label(id)]
                    .into_iter()
                    .filter(|text| !text.is_empty());
                labels.flat_map(naming::label_keys).for_each(|key| enter(&mut lookup, key, id));
                let attributes = NAMING_ATTRIBUTES.map(|key| naming::attribute(&tree[id], key));
                let others = attributes.iter().map(String::as_str).chain([self.identifier(id)]);
                others
                    .filter(|text| !text.is_empty())
                    .for_each(|text| enter(&mut lookup, hash(text), id));
            }
            lookup
        };
        self.index.names.get_or_init(build).get(&key).map_or(&[], Vec::as_slice)
    }

    /// At least the nodes in a row with this text, and the hidden ones outside rows, which count as twins.
    pub(super) fn in_rows_with(&self, text: &str, reading: Reading) -> Vec<NodeId> {
        let tree = self.tree;
        let hidden = hash("");
        let lookup = self.index.row_texts.get(reading == Reading::Identity, || {
            let mut lookup = Lookup::default();
            for id in tree.ids() {
                match self.rows.of(id) {
                    Some(row) => {
                        let texts = self
                            .rows
                            .texts(tree, row, reading)
                            .iter()
                            .flat_map(|text| [&*text.text, text.whole()]);
                        texts.for_each(|text| {
                            enter(&mut lookup, hash(label::without_counter(text)), id)
                        });
                    }
                    None if !tree.is_shown(id) => enter(&mut lookup, hidden, id),
                    None => {}
                }
            }
            lookup
        });
        [hash(label::without_counter(text)), hidden]
            .iter()
            .filter_map(|key| lookup.get(key))
            .flatten()
            .copied()
            .collect()
    }
}
