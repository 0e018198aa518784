//! Indexes a tree once for any number of anchors, skipping its layout wrappers.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};

use super::index::Index;
use super::naming::{digest, stable_identifier};
use super::row_text::{MAX_ROW_NODES, Reading, RowText, texts_of};
use super::rows::Rows;
use super::{columns, headings};
use crate::base::text::hash;
use crate::tree::{NodeId, Role, Tree, label};

/// Siblings as a person sees them: visible, non-empty, and with single-child wrappers removed.
pub(super) struct Group {
    pub parent: NodeId,
    pub members: Vec<NodeId>,
    /// A hash of the members' roles, in order.
    pub shape: u64,
    digests: OnceCell<HashSet<String>>,
}

/// A node's group and its index in that group.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub group: usize,
    pub rank: usize,
}

pub struct View<'t> {
    pub(super) tree: &'t Tree,
    pub(super) groups: Vec<Group>,
    positions: Vec<Option<Position>>,
    windows: Vec<Option<NodeId>>,
    pages: Vec<NodeId>,
    identifiers: HashMap<NodeId, String>,
    identifier_counts: HashMap<(Option<NodeId>, String), usize>,
    tabbed_pages: HashSet<NodeId>,
    front_tabs: RefCell<HashMap<NodeId, Option<NodeId>>>,
    pub(super) rows: Rows<'t>,
    pub(super) has_translations: bool,
    headings: RefCell<HashMap<usize, Vec<Option<NodeId>>>>,
    headers: OnceCell<HashMap<NodeId, Vec<NodeId>>>,
    pub(super) index: Index,
}

impl<'t> View<'t> {
    pub fn new(tree: &'t Tree) -> Self {
        let mut windows = vec![None; tree.len()];
        let mut pages = vec![0; tree.len()];
        let mut identifier_counts = HashMap::new();
        let identifiers: HashMap<NodeId, String> =
            tree.identified().map(|id| (id, stable_identifier(&tree[id].identifier))).collect();
        for id in tree.ids() {
            let role = tree.role(id);
            let is_window = *role == Role::Window || role.is_dialog();
            let parent = tree.parent(id);
            windows[id] = parent.and_then(|parent| windows[parent]).or(is_window.then_some(id));
            let above = parent.map_or(0, |parent| pages[parent]);
            let opens_page = *role == Role::WebArea && tree.role(above) != &Role::WebArea;
            pages[id] = if opens_page || windows[id] == Some(id) { id } else { above };
        }
        for (&id, identifier) in identifiers.iter().filter(|(_, identifier)| !identifier.is_empty())
        {
            *identifier_counts.entry((windows[id], identifier.clone())).or_insert(0) += 1;
        }
        let (groups, positions) = group(tree);
        let front_tabs = RefCell::default();
        let rows = Rows::new(tree);
        let is_page = |id: NodeId| tree.role(id) == &Role::WebArea && pages[id] == id;
        let is_outer_tab = |&id: &NodeId| {
            tree.role(id).family() == &Role::Tab && tree.is_shown(id) && !is_page(pages[id])
        };
        let tabs: Vec<&str> = tree.ids().filter(is_outer_tab).map(|id| tree.label(id)).collect();
        let has_tab = |id: NodeId| tabs.iter().any(|tab| tab.starts_with(tree.label(id)));
        let tabbed_pages = tree.ids().filter(|&id| is_page(id) && has_tab(id)).collect();
        Self {
            tree,
            groups,
            positions,
            windows,
            pages,
            identifiers,
            identifier_counts,
            tabbed_pages,
            front_tabs,
            rows,
            has_translations: tree.has_translations(),
            headings: RefCell::default(),
            headers: OnceCell::new(),
            index: Index::default(),
        }
    }

    pub fn tree(&self) -> &'t Tree {
        self.tree
    }

    /// The nearest list, table or outline above a node.
    pub fn list_of(&self, id: NodeId) -> Option<NodeId> {
        self.tree.ancestors(id).find(|&up| self.tree.role(up).family() == &Role::List)
    }

    /// The shown rows below a node, in order. Each is one node, or the cells of a flat table's row.
    pub fn rows_in(&self, container: NodeId) -> Vec<&[NodeId]> {
        let inside = self.tree.subtree(container);
        let mut rows: Vec<&[NodeId]> = (0..self.rows.len())
            .map(|row| self.rows.parts(row))
            .filter(|parts| parts[0] != container && inside.contains(&parts[0]))
            .filter(|parts| parts.iter().any(|&part| self.tree.is_shown(part)))
            .collect();
        rows.sort_unstable();
        rows
    }

    /// The row that the node is, or is in.
    pub fn row_of(&self, id: NodeId) -> Option<&[NodeId]> {
        self.rows.of(id).map(|row| self.rows.parts(row))
    }

    /// The card `reach` groups above a node, and its texts. A card acts as a row without the role.
    pub(super) fn card(
        &self,
        id: NodeId,
        reach: usize,
        reading: Reading,
    ) -> Option<(NodeId, Vec<RowText<'t>>)> {
        let outer = |&id: &NodeId| Some(self.groups[self.position(id)?.group].parent);
        let card = std::iter::successors(Some(id), outer).nth(reach)?;
        let is_small = self.tree.subtree(card).len() <= MAX_ROW_NODES;
        is_small.then(|| (card, texts_of(self.tree, &[card], reading)))
    }

    /// Whether the node is in a row that shows some text besides the node's own.
    pub(super) fn is_in_named_row(&self, id: NodeId) -> bool {
        let inside = self.tree.subtree(id);
        self.rows.of(id).is_some_and(|row| {
            (self.rows.texts(self.tree, row, Reading::Shown).iter())
                .any(|t| t.naming && !inside.contains(&t.node) && t.text != self.tree.label(id))
        })
    }

    pub(super) fn position(&self, id: NodeId) -> Option<Position> {
        self.positions[id]
    }

    /// The members of the group that the node is the parent of.
    pub(super) fn members(&self, id: NodeId) -> &[NodeId] {
        // Groups were made from the last node to the first.
        let found = self.groups.binary_search_by(|group| id.cmp(&group.parent));
        found.map_or(&[], |group| &self.groups[group].members)
    }

    /// The first thing in a layout group, or else the node itself.
    pub(super) fn leader(&self, id: NodeId) -> NodeId {
        let first = |&id: &NodeId| {
            self.members(id).first().copied().filter(|_| self.tree.role(id).is_layout())
        };
        std::iter::successors(Some(id), first).last().unwrap_or(id)
    }

    /// The headings above a node, the nearest first.
    pub(super) fn headings(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(headings::above(self, id), |&heading| headings::above(self, heading))
    }

    pub(super) fn heading_in_group(&self, id: NodeId) -> Option<NodeId> {
        let position = self.position(id)?;
        let mut known = self.headings.borrow_mut();
        known
            .entry(position.group)
            .or_insert_with(|| headings::among(self.tree, &self.groups[position.group].members))
            [position.rank]
    }

    /// The column headers of a table.
    pub(super) fn headers(&self, table: NodeId) -> &[NodeId] {
        let tree = self.tree;
        let index = || {
            // A Mac's headers are buttons, which are in no row.
            let is_header = |&id: &NodeId| {
                *tree.role(id) == Role::ColumnHeader
                    || (self.rows.of(id).is_none() && columns::is_header(tree, id))
            };
            let mut all: HashMap<NodeId, Vec<NodeId>> = HashMap::new();
            for id in tree.ids().filter(is_header) {
                all.entry(self.list_of(id).unwrap_or(0)).or_default().push(id);
            }
            all
        };
        self.headers.get_or_init(index).get(&table).map_or(&[], Vec::as_slice)
    }

    /// The sibling `offset` positions away from `id` in its group.
    pub(super) fn neighbour(&self, id: NodeId, offset: i32) -> Option<NodeId> {
        let position = self.position(id)?;
        let rank = position.rank.checked_add_signed(offset as isize)?;
        self.groups[position.group].members.get(rank).copied()
    }

    /// The digests of the labels in a group, without their counters.
    pub(super) fn digests_in(&self, group: usize) -> &HashSet<String> {
        let group = &self.groups[group];
        group.digests.get_or_init(|| group.members.iter().map(|&id| self.digest(id)).collect())
    }

    pub(super) fn digest(&self, id: NodeId) -> String {
        digest(label::without_counter(self.tree.label(id)))
    }

    /// The top-level window or dialog that holds the node.
    pub(super) fn window(&self, id: NodeId) -> Option<NodeId> {
        self.windows[id]
    }

    /// The node's web page, or else its window. Language is detected separately for each page.
    pub(super) fn page(&self, id: NodeId) -> NodeId {
        self.pages[id]
    }

    pub(super) fn pages(&self) -> &[NodeId] {
        self.index.pages.get_or_init(|| self.tree.ids().filter(|&id| self.page(id) == id).collect())
    }

    /// Whether the node is a web page that one of the browser's tabs is named after.
    pub(super) fn is_tabbed_page(&self, id: NodeId) -> bool {
        self.tabbed_pages.contains(&id)
    }

    /// The node's identifier, if it is not a generated one.
    pub(crate) fn identifier(&self, id: NodeId) -> &str {
        self.identifiers.get(&id).map_or("", String::as_str)
    }

    pub(super) fn has_unique_identifier(&self, id: NodeId) -> bool {
        self.identifiers.get(&id).is_some_and(|identifier| {
            self.identifier_counts.get(&(self.window(id), identifier.clone())) == Some(&1)
        })
    }

    /// For toolkits that keep pages apart from their tabs: the node's page, and the tab list that it belongs to.
    pub(super) fn tab_page_of(&self, id: NodeId) -> Option<(NodeId, NodeId)> {
        let tree = self.tree;
        let mut pairs = std::iter::once(id).chain(tree.ancestors(id)).zip(tree.ancestors(id));
        pairs.find_map(|(child, parent)| {
            let role = tree.role(child);
            let holder = &tree[parent];
            let is_ax_page = holder.role == Role::TabList
                && holder.native_role.starts_with("AX")
                && !matches!(role.family(), Role::Tab | Role::Button);
            let is_page = (*role == Role::Stack && child != id)
                || (*role == Role::TabPanel && tree.label(child).is_empty());
            if is_ax_page {
                return Some((child, parent));
            }
            let position = self.position(self.head(child)).filter(|_| is_page);
            let shared = tree
                .lineage(parent)
                .find(|&up| tree.children(up).nth(1).is_some())
                .filter(|_| is_page);
            let siblings = shared.into_iter().flat_map(|up| tree.children(up).take(8));
            let near =
                position.into_iter().flat_map(|s| self.groups[s.group].members.iter().take(8));
            let list = siblings.chain(near.copied()).find(|&id| tree.role(id) == &Role::TabList)?;
            // A stack inside a tab's page has no tabs of its own.
            let apart = tree
                .lineage(id)
                .zip(tree.ancestors(id))
                .take_while(|&(_, up)| !tree.subtree(up).contains(&list));
            let outermost = apart.filter(|&(_, up)| tree.role(up) == &Role::Stack).last();
            Some((outermost.map_or(child, |(page, _)| page), list))
        })
    }

    /// The node that represents `id` in its group.
    fn head(&self, id: NodeId) -> NodeId {
        self.tree.subtree(id).take(64).find(|&id| self.position(id).is_some()).unwrap_or(id)
    }

    pub(super) fn front_tab(&self, list: NodeId) -> Option<NodeId> {
        let tree = self.tree;
        *self.front_tabs.borrow_mut().entry(list).or_insert_with(|| {
            let tabs = || tree.children(list).filter(|&id| tree.role(id).family() == &Role::Tab);
            // Qt names a tab bar after its current tab.
            (tabs().find(|&id| tree[id].is_selected()))
                .or_else(|| tabs().find(|&id| tree.label(id) == tree.label(list)))
        })
    }
}

fn group(tree: &Tree) -> (Vec<Group>, Vec<Option<Position>>) {
    let mut heads: Vec<Option<NodeId>> = vec![None; tree.len()];
    let mut groups = Vec::new();
    let mut roles = String::new();
    let mut positions = vec![None; tree.len()];
    for id in tree.ids().rev() {
        let role = tree.role(id);
        // Scroll bars come and go with the window's size.
        if *role == Role::ScrollBar {
            continue;
        }
        // A hidden page has its own groups, but no position among its visible siblings.
        let children = tree.children(id).filter(|&child| tree.is_shown(child) == tree.is_shown(id));
        let members: Vec<NodeId> = children.filter_map(|child| heads[child]).collect();
        let is_wrapper = id != 0 && role.is_layout() && tree.label(id).is_empty();
        if is_wrapper && members.len() <= 1 {
            heads[id] = members.first().copied();
            continue;
        }
        heads[id] = Some(id);
        if !members.is_empty() {
            roles.clear();
            for (rank, &member) in members.iter().enumerate() {
                positions[member] = Some(Position { group: groups.len(), rank });
                roles.extend([tree.role(member).family().name(), ","]);
            }
            groups.push(Group {
                parent: id,
                members,
                shape: hash(&roles),
                digests: OnceCell::new(),
            });
        }
    }
    (groups, positions)
}
