//! The parts of a tree on which an outcome depends, and which an app may change with no event.

use super::model::Anchor;
use super::view::View;
use super::{legacy, unseen};
use crate::tree::{NodeId, Role};

impl Anchor {
    /// Whether the same elements in another order could give another outcome.
    pub fn depends_on_order(&self) -> bool {
        self.is_recorded()
            || self.is_positional()
            || !self.chain.is_empty()
            || !self.beside.is_empty()
            || self.relations().any(|(key, _)| key != "has")
    }
}

/// The elements whose role, attributes or bounds bear on the outcome. `found` is the element, if there is one.
pub fn unreported_evidence(view: &View, anchor: &Anchor, found: Option<NodeId>) -> Vec<NodeId> {
    let tree = view.tree;
    let anchor = legacy::upgraded(anchor);
    // A page can give one of these the role of a twin.
    let is_namesake = |&id: &NodeId| {
        let role = tree.role(id);
        role.is_control()
            && *role.family() != anchor.family()
            && anchor.labels.iter().any(|label| label == tree.label(id))
    };
    let mut all: Vec<NodeId> = tree.ids().filter(is_namesake).collect();
    if anchor.concerns_rows() {
        let like = unseen::elements_like(view, &anchor);
        let mut lists: Vec<NodeId> = like.into_iter().filter_map(|id| view.list_of(id)).collect();
        lists.sort_unstable();
        lists.dedup();
        all.extend(lists.into_iter().flat_map(|list| layout_of(view, list)));
        all.extend(found.and_then(|id| tree.lineage(id).find(|&up| *tree.role(up) == Role::Cell)));
    }
    all
}

/// The element on a page and, if the anchor says where it is, its ancestors there from the nearest up.
pub fn unreported_lineage(view: &View, anchor: &Anchor, found: NodeId) -> Vec<NodeId> {
    let anchor = legacy::upgraded(anchor);
    let is_placed =
        !anchor.within.is_empty() || anchor.row.is_some() || anchor.relations().next().is_some();
    let is_on_page = |&id: &NodeId| view.tree[id].is_web() && *view.tree.role(id) != Role::WebArea;
    let count = if is_placed { usize::MAX } else { 1 };
    view.tree.lineage(found).take_while(is_on_page).take(count).collect()
}

/// The elements that bear on reading, or choosing among, what an element holds.
pub fn unreported_content(view: &View, root: NodeId) -> Vec<NodeId> {
    let lists = view.tree.subtree(root).filter(|&id| view.tree.role(id).family() == &Role::List);
    lists.flat_map(|list| layout_of(view, list)).collect()
}

/// What says how many rows a list has, which of them are built, and where its columns are.
fn layout_of(view: &View, list: NodeId) -> Vec<NodeId> {
    let rows = view.rows_in(list).into_iter().map(|parts| parts[0]);
    let count = if view.is_virtual(list) { usize::MAX } else { 1 };
    rows.take(count).chain([list]).chain(view.headers(list).iter().copied()).collect()
}
