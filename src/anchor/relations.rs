//! Checks an element against what it `has`, its `column`, and the text that it is `under` or `after`.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::model::{Anchor, Link};
use super::naming::{LabelMatch, Labels, has_class};
use super::row_text::{Reading, text_of};
use super::rule::{Rule, require};
use super::view::View;
use super::{columns, headings, order, place};
use crate::tree::{NodeId, Role};

/// Another element that an anchor names, ready to be compared with live ones.
pub(super) struct Related<'a> {
    link: &'a Link,
    role: Option<Role>,
    labels: Labels,
    is_exact: bool,
}

fn text(view: &View, id: NodeId) -> String {
    match view.tree[id].role {
        Role::Heading | Role::ColumnHeader => headings::text(view.tree, id),
        _ if view.tree.label(id).is_empty() => text_of(view.tree, id).into_owned(),
        _ => view.tree.label(id).to_owned(),
    }
}

/// Records a heading or a column's header, which a translation may rename.
pub(super) fn link(view: &View, id: NodeId) -> Option<Box<Link>> {
    let mut link = title(view, id)?;
    link.place = place::record(view, id);
    Some(link)
}

/// Records the text that names a card. That is content, so its position never stands in for it.
pub(super) fn title(view: &View, id: NodeId) -> Option<Box<Link>> {
    let text = Some(text(view, id)).filter(|text| crate::tree::label::is_legible(text))?;
    Some(Box::new(Link { labels: vec![text], ..Link::default() }))
}

impl<'a> Related<'a> {
    pub fn new(link: &'a Link, is_exact: bool) -> Self {
        let role = (!link.role.is_empty()).then(|| Role::parse(&link.role));
        let labels = Labels::new(role.as_ref().unwrap_or(&Role::Text), &link.labels)
            .with_patterns(&link.label_patterns);
        Self { link, role, labels, is_exact }
    }

    fn has_role(&self, view: &View, id: NodeId) -> bool {
        self.role.as_ref().is_none_or(|role| role.family() == view.tree[id].role.family())
    }

    fn matches(&self, view: &View, id: NodeId, translated: bool) -> bool {
        let is_named = || match self.labels.compare(&text(view, id)) {
            LabelMatch::Same => true,
            LabelMatch::NewCount => !self.is_exact,
            _ => {
                translated
                    && self
                        .link
                        .place
                        .as_ref()
                        .is_some_and(|place| place.finds_translated(view, id, &self.labels))
            }
        };
        self.has_role(view, id)
            && has_class(&view.tree[id], &self.link.class)
            && (self.link.identifier.is_empty() || view.tree[id].identifier == self.link.identifier)
            && (self.labels.is_empty() || is_named())
    }

    /// The nearest containers of this class, or else of this role, that have a matching element.
    pub fn holders(&self, view: &View, role: &Role, class: &str) -> HashSet<NodeId> {
        let tree = view.tree;
        let held =
            tree.ids().filter(|&id| !tree[id].is_edited_text() && self.matches(view, id, false));
        let nearest = |id: NodeId| match class {
            "" => holder(view, id, role),
            class => tree.ancestors(id).find(|&up| has_class(&tree[up], class)),
        };
        // A window has all its pages, and is told by the one that it shows.
        held.filter_map(|id| {
            nearest(id).filter(|&up| tree.is_shown(id) || up != tree.top_level(id))
        })
        .collect()
    }

    /// Whether the node is of the kind that an element can be `after`.
    fn may_precede(&self, view: &View, id: NodeId) -> bool {
        let tree = view.tree;
        let is_text = || {
            matches!(tree[id].role, Role::Text | Role::Heading)
                && !tree[id].is_edited_text()
                && !tree
                    .ancestors(id)
                    .take(3)
                    .any(|up| tree[up].role.is_control() || tree[up].role == Role::Heading)
                && text(view, id).contains(char::is_alphanumeric)
        };
        tree.is_shown(id) && if self.role.is_some() { self.has_role(view, id) } else { is_text() }
    }

    /// For each node, the nearest earlier one in its window that could be the related element.
    fn predecessors(&self, view: &View) -> Vec<Option<NodeId>> {
        let mut last = None;
        let step = |id: NodeId| {
            let before = last.filter(|&last| view.window(last) == view.window(id));
            last = self.may_precede(view, id).then_some(id).or(last);
            before
        };
        view.tree.ids().map(step).collect()
    }
}

/// The nearest container of a role around a node. Every outer one holds the node too, and would bind
/// another card's button once this card has lost its own. Only a card's header, which has no
/// controls, gives way to the card.
pub(super) fn holder(view: &View, id: NodeId, role: &Role) -> Option<NodeId> {
    let tree = view.tree;
    let fits = |&up: &NodeId| tree[up].role.family() == role.family();
    if !role.is_layout() {
        return tree.ancestors(id).find(fits);
    }
    let is_group = |&up: &NodeId| view.members(up).len() > 1 && tree[up].role.is_layout();
    let mut groups = tree.ancestors(id).take_while(|&up| up != view.page(id)).filter(is_group);
    let inner = groups.next()?;
    let is_header = |outer: &NodeId| {
        !tree
            .subtree(inner)
            .any(|part| tree[part].role.is_control() && !tree.subtree(part).contains(&id))
            && view.members(*outer)[0] == inner
            && view.neighbour(inner, 1).is_none_or(|next| {
                tree[view.leader(next)].role != tree[view.leader(inner)].role
                    || view.members(next).is_empty()
            })
    };
    groups.next().filter(is_header).or(Some(inner))
}

/// The texts by which `has` could name this container.
pub(super) fn titles(view: &View, container: NodeId) -> Vec<NodeId> {
    let texts =
        view.card(container, 0, Reading::Identity).map(|(_, texts)| texts).unwrap_or_default();
    let names = texts.iter().filter(|text| text.plain).map(|text| text.node);
    names.filter(|&id| holder(view, id, &Role::Group) == Some(container)).take(3).collect()
}

pub(super) struct Wanted<'a> {
    role: Role,
    class: &'a str,
    has: Option<Related<'a>>,
    column: Option<Related<'a>>,
    under: Option<Related<'a>>,
    after: Option<Related<'a>>,
    holders: OnceCell<HashSet<NodeId>>,
    predecessors: OnceCell<Vec<Option<NodeId>>>,
}

impl<'a> Wanted<'a> {
    pub fn new(anchor: &'a Anchor, is_exact: bool) -> Self {
        let related =
            |link: &'a Option<Box<Link>>| link.as_deref().map(|link| Related::new(link, is_exact));
        Self {
            role: anchor.family(),
            class: &anchor.class,
            has: related(&anchor.has),
            column: related(&anchor.column),
            under: related(&anchor.under),
            after: related(&anchor.after),
            holders: OnceCell::new(),
            predecessors: OnceCell::new(),
        }
    }

    pub fn check(&self, view: &View, id: NodeId, translated: bool) -> Result<(), Rule> {
        if let Some(has) = &self.has {
            require(
                self.holders
                    .get_or_init(|| has.holders(view, &self.role, self.class))
                    .contains(&id),
                Rule::Has,
            )?;
        }
        if let Some(column) = &self.column {
            let header = columns::header_of(view, id);
            require(
                header.is_some_and(|header| column.matches(view, header, translated)),
                Rule::Column,
            )?;
        }
        if let Some(under) = &self.under {
            require(
                view.headings(id).any(|heading| under.matches(view, heading, translated)),
                Rule::Under,
            )?;
        }
        if let Some(after) = &self.after {
            let before = self.predecessor(view, id);
            require(
                before.is_some_and(|before| after.matches(view, before, translated)),
                Rule::After,
            )?;
        }
        Ok(())
    }

    fn predecessor(&self, view: &View, id: NodeId) -> Option<NodeId> {
        let after = self.after.as_ref()?;
        let listed = self.predecessors.get_or_init(|| after.predecessors(view))[id];
        order::text_before(view, id, listed, |text| after.may_precede(view, text))
    }

    /// The elements that the relations of `id` rest on.
    pub fn partners(&self, view: &View, id: NodeId) -> Vec<NodeId> {
        let under = self
            .under
            .iter()
            .flat_map(|under| view.headings(id).find(|&up| under.matches(view, up, false)));
        under
            .chain(self.predecessor(view, id))
            .chain(self.column.iter().flat_map(|_| columns::header_of(view, id)))
            .collect()
    }
}
