//! The immutable tree: nodes in preorder, so that a subtree is a range of ids.

use std::collections::HashMap;
use std::ops::{Index, Range};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::label::{self, fold, is_legible, is_widget_class};
use super::{LABELLED_BY, Node, Role};
use crate::base::{ErrorKind, Problem, Result};

/// The most descendants that a control can have and still take its caption from one.
const CAPTION_REACH: usize = 12;

/// A node's position in preorder. The root is 0.
pub type NodeId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Platform {
    #[serde(alias = "Linux")]
    Linux,
    #[serde(alias = "macOS", alias = "MacOS")]
    Macos,
}

#[cfg(test)]
thread_local!(static IS_FAKE_MAC: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });

impl Platform {
    /// Makes [`Platform::current`] report macOS on this thread, for tests on the fake Mac.
    #[cfg(test)]
    pub fn set_fake_mac(is_on: bool) {
        IS_FAKE_MAC.set(is_on);
    }

    pub fn current() -> Self {
        #[cfg(test)]
        if IS_FAKE_MAC.get() {
            return Self::Macos;
        }
        if cfg!(target_os = "macos") { Self::Macos } else { Self::Linux }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Linux => "Linux",
            Self::Macos => "macOS",
        }
    }
}

/// What every pass over a tree reads. It is kept small and apart from the nodes, so that it stays in the cache.
#[derive(Clone, Debug)]
struct Slot {
    role: Role,
    /// The root is its own parent.
    parent: u32,
    index: u32,
    end: u32,
    shown: bool,
    in_menu: bool,
    is_labelled: bool,
    has_identifier: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Tree {
    slots: Vec<Slot>,
    /// Shared, so that a tree which differs from the last in a few nodes is cheap to make.
    nodes: Vec<Arc<Node>>,
    labels: Vec<String>,
    /// For an element that a label element names: what its label would be without that.
    own_labels: HashMap<NodeId, String>,
    has_translations: bool,
    truncated: Vec<NodeId>,
}

/// Collects nodes in preorder.
#[derive(Default)]
pub struct Builder {
    tree: Tree,
    child_counts: Vec<u32>,
}

impl Builder {
    /// Adds the next node. Only the first has no parent.
    pub fn push(&mut self, parent: Option<NodeId>, node: Node) -> NodeId {
        self.push_finished(parent, Arc::new(node.finished()))
    }

    /// For a node that has been through [`Node::finished`].
    pub fn push_finished(&mut self, parent: Option<NodeId>, mut node: Arc<Node>) -> NodeId {
        let tree = &mut self.tree;
        let id = tree.len();
        let index = parent.map_or(0, |parent| {
            self.child_counts[parent] += 1;
            self.child_counts[parent] - 1
        });
        match parent.map(|parent| tree[parent].role == Role::Application) {
            // GTK 4 calls an app's second window a filler, and Qt calls any bordered box a frame.
            Some(true) if node.native_role == "filler" => {
                Arc::make_mut(&mut node).role = Role::Window
            }
            Some(false) if node.native_role == "frame" => {
                Arc::make_mut(&mut node).role = Role::Group
            }
            _ => {}
        }
        tree.slots.push(Slot {
            role: node.role.clone(),
            parent: parent.unwrap_or(id) as u32,
            index,
            end: id as u32 + 1,
            shown: true,
            in_menu: false,
            is_labelled: false,
            has_identifier: !node.identifier.is_empty(),
        });
        tree.has_translations |= !node.translations.is_empty();
        tree.truncated.extend(node.truncated.then_some(id));
        tree.nodes.push(node);
        self.child_counts.push(0);
        id
    }

    pub fn finish(self) -> Tree {
        let mut tree = self.tree;
        for id in tree.ids().rev() {
            if let Some(parent) = tree.parent(id) {
                tree.slots[parent].end = tree.slots[parent].end.max(tree.slots[id].end);
            }
        }
        let names_classes =
            tree.ids().filter(|&id| is_widget_class(&tree[id].name)).nth(2).is_some();
        for id in tree.ids() {
            let mut label = label_of(&tree, id, names_classes);
            let tied = fold(tree[id].attribute(LABELLED_BY));
            if !tied.is_empty() {
                tree.own_labels.insert(id, std::mem::replace(&mut label, tied));
            }
            tree.slots[id].is_labelled = !label.is_empty();
            tree.labels.push(label);
            if let Some(parent) = tree.parent(id) {
                let above = &tree.slots[parent];
                let in_menu = above.in_menu || above.role == Role::MenuBar;
                let shown = above.shown && (in_menu || is_visible(&tree[id], &tree[parent]));
                tree.slots[id].shown = shown;
                tree.slots[id].in_menu = in_menu;
            }
        }
        tree
    }
}

fn is_visible(node: &Node, parent: &Node) -> bool {
    // GTK reports the page of a background tab as visible, but not showing.
    let is_page = parent.role == Role::Tab && parent.native_role != "filler" && !node.is_web();
    node.states.is_none()
        || node.role == Role::Application
        || (node.has_state("visible") && (!is_page || node.has_state("showing")))
}

/// The label of a node in a tree that is still being built.
fn label_of(tree: &Tree, id: NodeId, names_classes: bool) -> String {
    let node = &tree[id];
    let name = fold(&node.name);
    let is_class = is_widget_class(&name) || (names_classes && is_app_class(tree, id, &name));
    // Qt names a drop-down that can be typed into after its text, and then gives its label as the description.
    let is_typed_text = node.role == Role::ComboBox
        && !node.description.is_empty()
        && tree
            .children(id)
            .any(|field| tree[field].role == Role::TextField && tree[field].value == node.name);
    if !name.is_empty() && !is_class && !is_typed_text {
        // GTK 4 adds a button's caption to its name, giving "7 7".
        let doubled = name.split_at_checked(name.len() / 2).filter(|(first, second)| {
            second.strip_prefix(' ') == Some(first) && caption(tree, id) == *first
        });
        return doubled.map(|(first, _)| first.to_owned()).unwrap_or(name);
    }
    let is_captioned = node.role.is_control() && !node.role.is_field() && node.role != Role::Menu;
    // A tooltip on a layout wrapper belongs to the control inside it.
    let description = if node.role.is_layout() { "" } else { &node.description };
    let content = if node.role == Role::ListItem { node.attribute("text") } else { "" };
    [description, node.attribute("placeholder"), node.attribute("placeholder-text"), content]
        .into_iter()
        .map(fold)
        .find(|text| !text.is_empty())
        .unwrap_or_else(|| if is_captioned { caption(tree, id) } else { String::new() })
}

fn caption(tree: &Tree, id: NodeId) -> String {
    let below = tree.subtree(id).skip(1);
    if below.len() > CAPTION_REACH {
        return String::new();
    }
    (below.filter(|&id| tree[id].role == Role::Text).map(|id| fold(&tree[id].name)))
        .find(|text| is_legible(text))
        .unwrap_or_default()
}

/// Detects an app's class name by its CamelCase. A real label like "YouTube" also appears as text.
fn is_app_class(tree: &Tree, id: NodeId, name: &str) -> bool {
    let humps = name
        .as_bytes()
        .windows(2)
        .filter(|w| w[0].is_ascii_lowercase() && w[1].is_ascii_uppercase());
    humps.count() > 0
        && name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().all(|c| c.is_ascii_alphanumeric())
        && !matches!(tree[id].role, Role::Text | Role::Window | Role::Dialog | Role::Application)
        && !tree
            .subtree(id)
            .take(200)
            .any(|below| tree[below].role == Role::Text && tree[below].name == name)
}

impl Tree {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn ids(&self) -> Range<NodeId> {
        0..self.len()
    }

    /// The node and all below it.
    pub fn subtree(&self, id: NodeId) -> Range<NodeId> {
        id..self.slots[id].end as NodeId
    }

    pub fn parent(&self, id: NodeId) -> Option<NodeId> {
        Some(self.slots[id].parent as NodeId).filter(|&parent| parent != id)
    }

    /// The node's role, without reading the rest of it.
    pub fn role(&self, id: NodeId) -> &Role {
        &self.slots[id].role
    }

    /// The nodes that have an identifier.
    pub fn identified(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.ids().filter(|&id| self.slots[id].has_identifier)
    }

    /// The nodes whose children the capture left out.
    pub fn truncated(&self) -> &[NodeId] {
        &self.truncated
    }

    /// From the parent up to the root.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::successors(self.parent(id), |&id| self.parent(id))
    }

    /// From the node itself up to the root.
    pub fn lineage(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::once(id).chain(self.ancestors(id))
    }

    /// The child of the root that contains the node, which is usually its window.
    pub fn top_level(&self, id: NodeId) -> NodeId {
        self.lineage(id).find(|&up| self.parent(up) == Some(0)).unwrap_or(0)
    }

    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> + Clone + '_ {
        let end = self.subtree(id).end;
        let within = move |child: NodeId| (child < end).then_some(child);
        std::iter::successors(within(id + 1), move |&child| within(self.subtree(child).end))
    }

    /// The element's accessible name, normalised by [`label::fold`]. Never a field's value.
    pub fn label(&self, id: NodeId) -> &str {
        if self.slots[id].is_labelled { &self.labels[id] } else { "" }
    }

    /// The label without the text of a label element, which anchors before format 5 did not know.
    pub fn own_label(&self, id: NodeId) -> &str {
        self.own_labels.get(&id).map_or(self.label(id), String::as_str)
    }

    /// The label, and then its translations.
    pub fn labels(&self, id: NodeId) -> impl Iterator<Item = &str> {
        [self.label(id)].into_iter().chain(self[id].translations.iter().map(String::as_str))
    }

    pub fn has_translations(&self) -> bool {
        self.has_translations
    }

    pub fn set_translations(&mut self, id: NodeId, translations: Vec<String>) {
        self.has_translations |= !translations.is_empty();
        Arc::make_mut(&mut self.nodes[id]).translations = translations;
    }

    /// A copy with the same ids, in which `choose` may give any element another label.
    pub fn relabelled<'t>(&'t self, choose: impl Fn(NodeId) -> Option<&'t str>) -> Self {
        let mut tree = Self { has_translations: false, ..self.clone() };
        for id in self.ids() {
            if !self[id].translations.is_empty() {
                Arc::make_mut(&mut tree.nodes[id]).translations.clear();
            }
            if let Some(label) = choose(id) {
                label.clone_into(&mut tree.labels[id]);
            }
        }
        tree
    }

    /// Whether the element is visible. Items of closed menus count, as they can be pressed.
    pub fn is_shown(&self, id: NodeId) -> bool {
        self.slots[id].shown
    }

    /// Whether it may be a list's item that is out of view, which Qt calls invisible.
    pub(crate) fn is_scrolled_away(&self, id: NodeId) -> bool {
        !self.is_shown(id) && self[id].has_state("transient")
    }

    /// The windows and dialogs that are open.
    pub fn windows(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.children(0).filter(|&id| {
            self.is_shown(id) && (self[id].role == Role::Window || self[id].role.is_dialog())
        })
    }

    /// Whether any of the app's elements are missing from this capture.
    pub fn is_truncated(&self) -> bool {
        !self.truncated.is_empty()
    }

    /// Child indexes from the root, joined by `/`.
    pub fn path(&self, id: NodeId) -> String {
        let mut steps: Vec<String> = std::iter::once(id)
            .chain(self.ancestors(id))
            .filter(|&id| id != 0)
            .map(|id| self.slots[id].index.to_string())
            .collect();
        steps.reverse();
        steps.join("/")
    }

    pub fn at(&self, path: &str) -> Option<NodeId> {
        (path.split('/').map(str::trim).filter(|step| !step.is_empty()))
            .try_fold(0, |id, step| self.children(id).nth(step.parse().ok()?))
    }

    /// Like [`Tree::at`], for a path that a person typed.
    pub fn find(&self, path: &str) -> Result<NodeId> {
        self.at(path).ok_or_else(|| {
            Problem::invalid(ErrorKind::NoSuchPath, format!("the tree has no element at `{path}`"))
                .hint("`vent inspect --tree FILE --json` gives each element's path as `at`")
        })
    }

    /// The role and label, as in `button "Save"`.
    pub fn describe(&self, id: NodeId) -> String {
        label::describe(self[id].role.name(), self.label(id))
    }

    /// A copy with each node passed through `edit`. Returning `None` drops a whole subtree.
    pub fn edited(&self, mut edit: impl FnMut(NodeId, &Node) -> Option<Node>) -> Self {
        self.rebuilt(|id| edit(id, &self[id]).map(|node| Arc::new(node.finished())))
    }

    /// A copy without the nodes that `keep` turns down, and without all below them.
    pub fn retained(&self, mut keep: impl FnMut(NodeId) -> bool) -> Self {
        self.rebuilt(|id| keep(id).then(|| Arc::clone(&self.nodes[id])))
    }

    fn rebuilt(&self, mut node_for: impl FnMut(NodeId) -> Option<Arc<Node>>) -> Self {
        let mut builder = Builder::default();
        let mut new_ids = vec![0; self.len()];
        let mut id = 0;
        while id < self.len() {
            match node_for(id) {
                Some(node) => {
                    new_ids[id] =
                        builder.push_finished(self.parent(id).map(|parent| new_ids[parent]), node);
                    id += 1;
                }
                None => id = self.subtree(id).end,
            }
        }
        builder.finish()
    }

    /// A copy without the subtree at `removed`. Later ids shift down by that subtree's size.
    pub fn without(&self, removed: NodeId) -> Self {
        self.retained(|id| id != removed || id == 0)
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

#[cfg(test)]
mod tests {
    use crate::tree::sketch::sketch;

    #[test]
    fn paths_lead_back_to_their_nodes() {
        let tree = sketch("window\n group\n  button A\n  button B\n button C");
        for id in tree.ids() {
            assert_eq!(tree.at(&tree.path(id)), Some(id));
        }
        assert_eq!(tree.at("0/0/1").map(|id| tree.label(id)), Some("B"));
        assert_eq!((tree.at("0/2"), tree.at("0/x")), (None, None));
    }

    #[test]
    fn closed_menus_are_shown_and_hidden_panes_are_not() {
        let tree = sketch(
            "window\n menubar\n  menu File\n   menuitem Open !hidden\n group !hidden\n  button A",
        );
        assert!(tree.is_shown(tree.at("0/0/0/0").unwrap()));
        assert!(!tree.is_shown(tree.at("0/1/0").unwrap()));
    }
}
