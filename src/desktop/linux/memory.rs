//! What the last glance found, and when the next may rely on it.
//!
//! Events are not trusted for that, as toolkits leave many out. Each glance asks anew for every
//! element's place, role, name and states, and remembers the rest only where those are unchanged.

use std::collections::HashMap;

use super::bus::{TEXT, VALUE};
use super::items::{Item, Items};
use super::names;
use crate::desktop::{Handle, Scope};
use crate::tree::{Node, Role};

#[derive(Default)]
pub struct Memory {
    pub items: Items,
    pub elements: HashMap<Handle, (Node, Vec<Handle>)>,
}

/// Whether its text can have changed without its name.
fn has_own_text(node: &Node, item: &Item) -> bool {
    let has = |interface: &str| item.interfaces.iter().any(|name| name == interface);
    let is_textual = matches!(
        node.role,
        Role::Text | Role::Cell | Role::Heading | Role::Paragraph | Role::Group
    );
    let is_apart = node.name.is_empty() || node.value != node.name;
    node.role.is_field()
        || (is_textual && is_apart && item.children == 0 && (has(TEXT) || has(VALUE)))
}

impl Memory {
    /// The elements whose identifier a call goes by.
    pub fn watched(&self, scope: &Scope) -> Vec<(&Handle, &Node)> {
        let all = self.elements.iter().map(|(handle, (node, _))| (handle, node));
        all.filter(|(_, node)| scope.identifiers.contains(&node.identifier)).collect()
    }

    pub fn node(
        &self,
        element: &Handle,
        item: &Item,
        watched: &[(&Handle, &Node)],
    ) -> Option<Node> {
        let (known, _) = self
            .elements
            .get(element)
            .filter(|_| self.items.get(element).is_some_and(|old| old.is_like(item)))?;
        let node =
            Node { states: Some(names::states(&item.states)), cut_short: false, ..known.clone() }
                .finished();
        let is_watched = watched
            .iter()
            .any(|(_, other)| other.role.family() == node.role.family() && other.name == node.name);
        // A cell's bounds say which row it is in, and change as its table scrolls.
        let is_restless =
            node.role == Role::Cell || (node.has_state("visible") && has_own_text(&node, item));
        (!is_watched && !is_restless).then_some(node)
    }

    /// The same number of children, each of which still says that it is where it was.
    pub fn children(&self, element: &Handle, item: &Item, items: &Items) -> Option<Vec<Handle>> {
        let (_, children) = self.elements.get(element)?;
        let has_stayed = |child: &Handle| {
            let both = items.get(child).zip(self.items.get(child));
            both.is_some_and(|(now, then)| {
                now.is_placed_like(then)
                    && (now.index >= 0 || children.len() == 1)
                    && now.parent == element.object
            })
        };
        (usize::try_from(item.children) == Ok(children.len()) && children.iter().all(has_stayed))
            .then(|| children.clone())
    }
}
