//! What the last partial capture found, and when the next may rely on it.
//!
//! This is the way that needs no events. Each partial capture asks again for every element's place,
//! role, name and states, and reuses the rest only where those are unchanged.

use std::rc::Rc;
use std::sync::Arc;

use fnv::FnvHashMap;

use super::items::{Item, Items};
use super::names;
use crate::backend::{Handle, Scope};
use crate::tree::{LABELLED_BY, Node, Role, label};

#[derive(Clone)]
pub struct CachedNode {
    pub item: Arc<Item>,
    pub node: Arc<Node>,
    pub children: Rc<[Handle]>,
    /// It is one of GTK's own widgets, and not a part of one or of an embedded toolkit.
    pub is_widget: bool,
    /// Its rows were passed over, because the tool had no use for them.
    pub lacks_rows: bool,
}

#[derive(Default)]
pub struct NodeCache {
    pub items: Rc<Items>,
    pub elements: FnvHashMap<Handle, CachedNode>,
    pub lacks_actions: bool,
}

/// Whether its text can have changed without its name.
fn has_own_text(node: &Node, item: &Item, has_text_below: impl Fn() -> bool) -> bool {
    let is_textual = matches!(
        node.role,
        Role::Text | Role::Cell | Role::Heading | Role::Paragraph | Role::Group
    );
    let is_apart = node.name.is_empty() || node.value != node.name;
    // Firefox gives the text around a child no element of its own.
    let is_innermost =
        || item.children == 0 || (label::is_legible(&node.value) && !has_text_below());
    node.role.is_field()
        || (is_textual && is_apart && (item.offers.text || item.offers.value) && is_innermost())
}

impl CachedNode {
    /// There is none if the element has to be read again.
    pub fn node(
        &self,
        now: &Item,
        watched: &[(&Handle, &Node)],
        cache: &NodeCache,
    ) -> Option<Arc<Node>> {
        let mut node = self.item.is_like(now).then(|| Arc::clone(&self.node))?;
        if self.item.states != now.states {
            node = Arc::new(
                Node { states: Some(names::states(&now.states)), ..Node::clone(&node) }.finished(),
            );
        }
        let is_watched = watched
            .iter()
            .any(|(_, other)| other.role.family() == node.role.family() && other.name == node.name);
        let is_text = |child: &Handle| {
            cache.elements.get(child).is_some_and(|child| child.node.role == Role::Text)
        };
        // A cell's bounds say which row it is in, and change as its table scrolls.
        let is_volatile = node.role == Role::Cell
            || node.truncated
            || node.attributes.contains_key(LABELLED_BY)
            || (node.role == Role::ColumnHeader && node.bounds.is_some())
            || (has_own_text(&node, now, || self.children.iter().any(is_text))
                && node.has_state("visible"));
        (!is_watched && !is_volatile).then_some(node)
    }
}

impl NodeCache {
    /// The elements whose identifier a call goes by.
    pub fn watched(&self, scope: &Scope) -> Vec<(&Handle, &Node)> {
        if scope.identifiers.is_empty() {
            return Vec::new();
        }
        let all = self.elements.iter().map(|(handle, known)| (handle, &*known.node));
        all.filter(|(_, node)| scope.identifiers.contains(&node.identifier)).collect()
    }

    /// Whether it is of any use to this call.
    pub fn serves(&self, scope: &Scope, watched: &[(&Handle, &Node)]) -> bool {
        // An identifier that no element had may have come to any.
        let is_unheld =
            |wanted: &String| watched.iter().all(|(_, node)| node.identifier != *wanted);
        let may_miss = scope.relies_on_absence && scope.identifiers.iter().any(is_unheld);
        self.elements.is_empty() || !(may_miss || (self.lacks_actions && !scope.skips_actions))
    }

    /// The same number of children, each of which still says that it is where it was.
    /// Without a count, the same children will do in any order.
    pub fn children(
        &self,
        element: &Handle,
        count: Option<usize>,
        items: &Items,
    ) -> Option<Rc<[Handle]>> {
        let children = &self.elements.get(element)?.children;
        let has_stayed = |child: &Handle| {
            let both = items.get(child).zip(self.items.get(child));
            both.is_some_and(|(now, then)| {
                now.is_placed_like(then)
                    && (now.index >= 0 || count.is_none_or(|count| count == 1))
                    && now.parent == *element.object
            })
        };
        (count
            .map_or(items.child_count_of(element) == self.items.child_count_of(element), |count| {
                count == children.len()
            })
            && children.iter().all(has_stayed))
        .then(|| Rc::clone(children))
    }
}
