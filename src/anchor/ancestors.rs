//! Records and checks the ancestors that identify an element. Plain wrappers are ignored.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::matcher::ANY_ROLE;
use super::model::Link;
use super::naming::{LabelMatch, Labels, has_class};
use super::place;
use super::relations::Related;
use super::row_text::Reading;
use super::rule::{Rule, require};
use super::view::View;
use crate::tree::{NodeId, Role};

/// Containers that set identity: a lookalike inside a different one is a different element.
pub(super) fn is_owner(role: &Role) -> bool {
    role.is_control()
        || matches!(
            role.family(),
            Role::MenuBar
                | Role::Dialog
                | Role::Popover
                | Role::WebArea
                | Role::Document
                | Role::StatusBar
        )
}

/// Roles that are worth recording even without a label.
pub(super) fn is_structure(role: &Role) -> bool {
    is_owner(role) || matches!(role, Role::Toolbar | Role::TabList)
}

/// An ancestor's label, or the first text of an unlabelled row.
fn name_of<'v>(view: &'v View, id: NodeId) -> &'v str {
    let tree = view.tree;
    let row = view
        .rows
        .of(id)
        .filter(|_| tree.label(id).is_empty() && tree[id].role.family() == &Role::Row);
    let first = row
        .and_then(|row| view.rows.texts(tree, row, Reading::Shown).iter().find(|text| text.plain));
    first.map_or(tree.label(id), |text| &text.text)
}

/// The label to record for an ancestor. Empty if it only repeats changing state, such as a title.
fn label_of<'v>(view: &'v View, id: NodeId, inner: NodeId) -> &'v str {
    let tree = view.tree;
    let label = name_of(view, id);
    if label.is_empty() || view.is_tabbed_page(id) {
        return label;
    }
    let title = view.window(id).map_or("", |window| tree.label(window));
    let page = view.page(inner);
    let is_at_or_above_page = tree[page].role == Role::WebArea && id <= page;
    let mirrors_title = (is_at_or_above_page && (title.contains(label) || title.is_empty()))
        || (!title.is_empty() && label == title && tree[id].role.is_layout());
    let mirrors_tab = tree[id].role == Role::TabList
        && view.front_tab(id).is_some_and(|tab| tree.label(tab) == label);
    // The innermost row is matched by its texts, and a field's label may be its value.
    let is_own_row = view.rows.of(inner).is_some_and(|row| id >= view.rows.first_node(row))
        && matches!(tree[id].role.family(), Role::Row | Role::Cell);
    if mirrors_title || mirrors_tab || is_own_row || tree[id].role.is_field() { "" } else { label }
}

/// The labelled or structural ancestors, outermost first, each with the label to record.
pub(super) fn of<'v>(view: &'v View, id: NodeId) -> Vec<(NodeId, &'v str)> {
    let tree = view.tree;
    let inside_window = tree.ancestors(id).take_while(|&up| Some(up) != view.window(id) && up != 0);
    let mut links: Vec<(NodeId, &str)> = inside_window
        .filter(|&up| {
            // macOS and Qt put a menu between an item and its subitems. GTK does not.
            let parent = tree.parent(up).map(|parent| &tree[parent].role);
            !(tree[up].role == Role::Menu && parent == Some(&Role::MenuItem))
        })
        .map(|up| (up, label_of(view, up, id)))
        .filter(|&(up, label)| !label.is_empty() || is_structure(&tree[up].role))
        .collect();
    links.reverse();
    links
}

pub(super) fn link(view: &View, id: NodeId, label: &str) -> Link {
    let is_labelled = !label.is_empty();
    let is_translatable = is_labelled && view.tree[id].role.family() != &Role::Row;
    Link {
        role: view.tree[id].role.name().to_owned(),
        labels: is_labelled.then(|| label.to_owned()).into_iter().collect(),
        place: is_translatable.then(|| place::record(view, id)).flatten(),
        ..Link::default()
    }
}

/// A recorded ancestor, ready to be compared with live ones.
pub(super) struct Wanted<'a> {
    link: &'a Link,
    role: Role,
    labels: Labels,
    exact: bool,
    holders: OnceCell<HashSet<NodeId>>,
}

impl<'a> Wanted<'a> {
    pub fn new(link: &'a Link, exact: bool) -> Self {
        let role = Role::parse(&link.role);
        let labels = Labels::new(&role, &link.labels).with_patterns(&link.label_patterns);
        Self { link, labels, role, exact, holders: OnceCell::new() }
    }

    pub fn matches(&self, view: &View, id: NodeId, translated: bool) -> bool {
        let node = &view.tree[id];
        if !has_class(node, &self.link.class) {
            return false;
        }
        if let Some(has) = &self.link.has {
            let holders = self.holders.get_or_init(|| {
                Related::new(has, self.exact).holders(view, &self.role, &self.link.class)
            });
            if !holders.contains(&id) {
                return false;
            }
        }
        if !self.link.identifier.is_empty() {
            let has_identifier =
                [view.identifier(id), &node.identifier].contains(&&*self.link.identifier);
            // Several containers may share an identifier, so a label from an argument still counts.
            if !has_identifier || !self.exact || self.labels.is_empty() {
                return has_identifier;
            }
        }
        if node.role.family() != self.role.family()
            && self.link.has.is_none()
            && self.link.role != ANY_ROLE
        {
            return false;
        }
        let place = self.link.place.as_ref();
        match self.labels.compare(name_of(view, id)) {
            _ if self.labels.is_empty() => true,
            LabelMatch::Same => true,
            LabelMatch::NewCount if !self.exact => true,
            LabelMatch::CountToggled if !self.exact => {
                place.is_none_or(|place| place.is_intact(view, id))
            }
            _ => translated && place.is_some_and(|p| p.finds_translated(view, id, &self.labels)),
        }
    }
}

/// Which unrecorded ancestors a candidate may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extras {
    Any,
    NoMenu,
    NoOwner,
    None,
}

pub(super) fn check(
    view: &View,
    id: NodeId,
    wanted: &[Wanted],
    extras: Extras,
    translated: bool,
) -> Result<(), Rule> {
    // Going outwards pairs each link with the innermost ancestor that fits it.
    let counted = of(view, id);
    let mut wanted = wanted.iter().rev().peekable();
    let mut has_extra = false;
    for up in view.tree.ancestors(id) {
        let counts = counted.binary_search_by_key(&up, |&(id, _)| id).is_ok();
        let fits = |next: &&Wanted| {
            (counts || !is_structure(&next.role)) && next.matches(view, up, translated)
        };
        if wanted.next_if(fits).is_none() && counts {
            has_extra |= match extras {
                Extras::Any => false,
                Extras::NoMenu => view.tree[up].role.family() == &Role::MenuItem,
                Extras::NoOwner => is_owner(&view.tree[up].role),
                Extras::None => true,
            };
        }
    }
    require(wanted.peek().is_none(), Rule::Ancestor)?;
    require(!has_extra, Rule::ExtraAncestor)
}
