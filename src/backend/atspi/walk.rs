//! Reads an app's tree with many calls in flight.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use fnv::FnvHashSet;
use futures_util::future::try_join_all;
use futures_util::stream::FuturesUnordered;
use futures_util::{StreamExt, try_join};

use super::bus::{ACCESSIBLE, Bus};
use super::cache::{CachedNode, NodeCache};
use super::items::{Item, Items, holds_any, is_item_of_view};
use super::node::{self, Parts, optional};
use super::subtree::{Description, Subtrees};
use crate::backend::scope::is_table;
use crate::backend::walk::{self, Walk};
use crate::backend::{Capture, Error, Handle, Result, Scope};
use crate::tree::{Node, Role};

/// How many elements are being read at a time: over the bus, and over a peer connection.
pub const IN_FLIGHT: [usize; 2] = [16, 96];
const MAX_CHILDREN: i32 = walk::MAX_CHILDREN as i32;
const FIRST_FEW: i32 = walk::FIRST_FEW as i32;

/// The children, and whether some were left out.
async fn children(bus: &Bus, element: &Handle, count: Option<i32>) -> Result<(Vec<Handle>, bool)> {
    let count = match count {
        Some(count) => count,
        None => node::child_count(bus, element).await?,
    };
    let listed = match count {
        0 => return Ok((Vec::new(), false)),
        1..=MAX_CHILDREN => optional(bus.counted_children(element).await)?,
        _ => Vec::new(),
    };
    if !listed.is_empty() {
        return Ok((listed, false));
    }
    // A child that the app refuses to give is unread, and not absent.
    let child = async |index| match bus.child(element, index).await {
        Err(Error::Unsupported(_)) => Ok(None),
        answer => optional(answer).map(Some),
    };
    let first = try_join_all((0..count.min(FIRST_FEW)).map(child)).await?;
    let is_cut = !(0..=FIRST_FEW).contains(&count) || first.contains(&None);
    Ok((first.into_iter().flatten().flatten().collect(), is_cut))
}

/// Each has only its role, name and states.
pub async fn surfaces(bus: &Bus, root: &Handle) -> Result<Vec<(Handle, Node)>> {
    let read = async |window: Handle| {
        let name = async { optional(bus.text_property(&window, ACCESSIBLE, "Name").await) };
        let both = try_join!(node::read_basics(bus, &window), name);
        optional(both.map(|(node, name)| Some((window, Node { name, ..node }))))
    };
    let all =
        try_join_all(optional(bus.counted_children(root).await)?.into_iter().map(read)).await?;
    let is_surface = |node: &Node| {
        node.role == Role::Window || node.role.is_dialog() || node.native_role == "filler"
    };
    Ok(all
        .into_iter()
        .flatten()
        .filter(|(_, node)| is_surface(node) && node.has_state("visible"))
        .collect())
}

pub struct Reader<'a> {
    bus: &'a Bus,
    items: &'a Items,
    cache: &'a NodeCache,
    watched: Vec<(&'a Handle, &'a Node)>,
    scope: &'a Scope,
    parts: Parts,
    /// The pages that have stayed hidden. What is in them is never acted on, so its last reading will do.
    dormant: RefCell<FnvHashSet<Handle>>,
    subtrees: Subtrees,
}

/// The items of a closed menu can be pressed.
fn is_hidden_page(node: &Node) -> bool {
    !node.has_state("visible")
        && !matches!(node.role.family(), Role::Application | Role::MenuItem | Role::MenuBar)
}

impl<'a> Reader<'a> {
    pub fn partial(bus: &'a Bus, items: &'a Items, cache: &'a NodeCache, scope: &'a Scope) -> Self {
        let parts = Parts {
            bounds: false,
            actions: !scope.skips_actions,
            toolkit: bus.is_gtk_3,
            ..Parts::ALL
        };
        Self {
            bus,
            items,
            cache,
            watched: Vec::new(),
            scope,
            parts,
            dormant: RefCell::default(),
            subtrees: Subtrees::default(),
        }
    }

    /// The node, and whether it is one of GTK's widgets.
    pub async fn read(
        &self,
        element: &Handle,
        item: &Item,
        described: Option<Description>,
    ) -> Result<(Arc<Node>, bool)> {
        let mut node =
            Box::pin(node::read_rest(self.bus, element, self.parts, Some(item), described)).await?;
        let is_widget = node.attributes.remove(node::TOOLKIT).is_some_and(|name| name == "gtk");
        Ok((Arc::new(node.finished()), is_widget))
    }

    async fn node(
        &self,
        element: &Handle,
        item: &Item,
        known: Option<&CachedNode>,
        described: Option<Description>,
    ) -> Result<(Arc<Node>, bool)> {
        if self.bus.is_qt && is_item_of_view(item.role, &item.states) {
            let node = Box::pin(node::read_item_of_view(self.bus, element, item)).await?;
            return Ok((Arc::new(node.finished()), false));
        }
        // A list that builds only the rows in view says in these how many there are, and which they are.
        let counts_rows = |node: &Node| {
            ["setsize", "rowcount", "rowindex"].iter().any(|key| !node.attribute(key).is_empty())
        };
        let known = known.filter(|known| {
            let needs_counts = self.scope.has_all_text || self.scope.relies_on_absence;
            // Its visibility is not the one in its states.
            let is_corrected = self.bus.is_qt && known.node.role == Role::ColumnHeader;
            !(self.scope.needs_fresh_attributes
                || is_corrected
                || (needs_counts && counts_rows(&known.node)))
        });
        let Some(mut node) = known.and_then(|known| known.node(item, &self.watched, self.cache))
        else {
            return self.read(element, item, described).await;
        };
        if self.scope.has_all_text && node::is_number_field(&node.attributes) {
            // Its text is in an attribute.
            return self.read(element, item, described).await;
        }
        if self.scope.has_all_text && node.role != Role::Password {
            let value =
                Box::pin(node::value(self.bus, element, item.offers.text, item.offers.value))
                    .await?;
            if value != node.value {
                Arc::make_mut(&mut node).value = value;
            }
        }
        Ok((node, known.is_some_and(|known| known.is_widget)))
    }

    /// The children, and whether some were left out. There is no list for a table that is passed over.
    async fn children(
        &self,
        element: &Handle,
        item: &Item,
        role: &Role,
    ) -> Result<(Option<Rc<[Handle]>>, bool)> {
        let sought = self.scope.sought.as_ref();
        // GTK gives no count for a menu, which may be filled as it is asked about.
        let is_idle_menu =
            *role == Role::Menu && sought.is_some_and(|all| !all.contains(&Role::MenuItem));
        let count = usize::try_from(item.children).ok();
        let can_tell = count.is_some() || is_idle_menu;
        if let Some(known) =
            can_tell.then(|| self.cache.children(element, count, self.items)).flatten()
        {
            return Ok((Some(known), false));
        }
        // Rows that are not among the items would have to be read one by one.
        if let Some(sought) = sought.filter(|_| {
            is_table(role) && !self.bus.is_chromium && self.items.child_count_of(element) == 0
        }) {
            let skips = self.scope.skips_rows;
            // The app would search every cell of a spreadsheet, and freeze.
            let is_small = async || {
                let count = match count {
                    Some(_) => item.children,
                    None => node::child_count(self.bus, element).await?,
                };
                Ok::<_, Error>((0..=MAX_CHILDREN).contains(&count))
            };
            if skips
                || (is_small().await?
                    && Box::pin(holds_any(self.bus, element, sought)).await? == Some(false))
            {
                return Ok((None, skips));
            }
        }
        let (found, is_cut) =
            Box::pin(children(self.bus, element, count.map(|_| item.children))).await?;
        Ok((Some(found.into()), is_cut))
    }

    pub async fn visit(&self, element: &Handle) -> Result<CachedNode> {
        let known = self.cache.elements.get(element);

        let item = self.items.get(element);
        let mut described = self.subtrees.take(element);
        if described.is_none()
            && self.bus.is_chromium
            && self.bus.has_peer()
            && (known.is_none() || item.is_none())
            && self.subtrees.are_given()
        {
            described = Box::pin(self.subtrees.ask(self.bus, element)).await?;
        }
        let item = match (item, &described) {
            (Some(item), _) => Arc::clone(item),
            (None, Some(described)) => Arc::new(Box::pin(described.item(self.bus, element)).await?),
            (None, None) => Arc::new(
                Box::pin(Item::ask(self.bus, element, known.map(|known| &*known.item))).await?,
            ),
        };
        let listed = described.as_mut().map(|described| std::mem::take(&mut described.children));
        let (node, is_widget) = self.node(element, &item, known, described).await?;
        let childless =
            CachedNode { item, node, children: Rc::default(), is_widget, lacks_rows: false };
        match listed.filter(|all| all.len() <= walk::MAX_CHILDREN) {
            Some(all) => Ok(CachedNode { children: all.into(), ..childless }),
            None => self.with_children(element, childless).await,
        }
    }

    pub async fn with_children(
        &self,
        element: &Handle,
        childless: CachedNode,
    ) -> Result<CachedNode> {
        let node = &childless.node;
        // An app that embeds a toolkit of its own may keep that one's menu bar, with no height, beside GTK's.
        if self.bus.is_gtk_3
            && node.role == Role::MenuBar
            && matches!(
                node::extents(self.bus, element, node::ON_SCREEN).await,
                Ok([_, _, 1..=i32::MAX, 0])
            )
        {
            return Ok(childless);
        }
        // With no peer connection, each element costs several messages.
        if !self.bus.has_peer() && is_hidden_page(node) {
            if self.scope.skips_hidden {
                return Ok(childless);
            }
            let known = self.cache.elements.get(element);
            if let Some(known) =
                known.filter(|known| is_hidden_page(&known.node) && !known.children.is_empty())
            {
                self.dormant.borrow_mut().insert(element.clone());
                return Ok(CachedNode { children: Rc::clone(&known.children), ..childless });
            }
        }
        let (children, is_cut) = self.children(element, &childless.item, &node.role).await?;
        let mut whole = CachedNode {
            lacks_rows: children.is_none(),
            children: children.unwrap_or_default(),
            ..childless
        };
        if whole.node.truncated != is_cut {
            Arc::make_mut(&mut whole.node).truncated = is_cut;
        }
        Ok(whole)
    }

    /// `keep` is given each element that was read.
    async fn walk(
        &self,
        root: &Handle,
        mut keep: impl FnMut(Handle, CachedNode),
    ) -> Result<Capture> {
        let mut walk = Walk::new(root.clone(), crate::base::clock::system());
        let mut reading = FuturesUnordered::new();
        // By place, because an element may have moved from such a page to one that is shown.
        let mut dormant = FnvHashSet::default();
        loop {
            while reading.len() < IN_FLIGHT[usize::from(self.bus.has_peer())] {
                let Some((at, handle)) = walk.next_unread() else { break };
                let is_dormant = walk.place_of_parent(at).is_some_and(|up| dormant.contains(&up));
                let known = self.cache.elements.get(&handle).filter(|_| is_dormant);
                dormant.extend(known.map(|_| at));
                reading.push(async move {
                    let answer = match known {
                        Some(known) => Ok(known.clone()),
                        None => self.visit(&handle).await,
                    };
                    (at, answer, handle)
                });
            }
            let Some((at, answer, handle)) = reading.next().await else { break };
            match answer {
                Ok(known) => {
                    dormant.extend(self.dormant.borrow().contains(&handle).then_some(at));
                    walk.record(at, Arc::clone(&known.node), known.children.iter().cloned());
                    keep(handle, known);
                }
                Err(Error::ElementGone) if at > 0 => {}
                Err(Error::Unsupported(_)) if at > 0 => walk.give_up_on(at),
                Err(error) => return Err(error),
            }
        }
        Ok(walk.finish())
    }
}

pub async fn capture(bus: &Bus, root: &Handle) -> Result<Capture> {
    let cache = &NodeCache::default();
    let scope = &Scope::default();
    let items = &Items::of(bus, &root.owner, &cache.items).await?;
    Reader { parts: Parts::ALL, ..Reader::partial(bus, items, cache, scope) }
        .walk(root, |_, _| ())
        .await
}

/// Returns the capture, and what to remember of it.
pub async fn partial_capture(
    bus: &Bus,
    root: &Handle,
    scope: &Scope,
    cache: &NodeCache,
) -> Result<(Capture, NodeCache)> {
    let watched = cache.watched(scope);
    if !cache.serves(scope, &watched) {
        return Box::pin(partial_capture(bus, root, scope, &NodeCache::default())).await;
    }
    let mut next = NodeCache {
        items: Items::of(bus, &root.owner, &cache.items).await?,
        lacks_actions: scope.skips_actions,
        ..NodeCache::default()
    };
    let reader = Reader { watched, ..Reader::partial(bus, &next.items, cache, scope) };
    next.elements.reserve(cache.elements.len());
    let seen = reader.walk(root, |handle, known| _ = next.elements.insert(handle, known)).await?;
    // An identifier that has left one element may have gone to any other.
    if reader.watched.iter().any(|(handle, then)| {
        next.elements.get(*handle).is_some_and(|now| now.node.identifier != then.identifier)
    }) {
        return Box::pin(partial_capture(bus, root, scope, &NodeCache::default())).await;
    }
    Ok((Capture { is_partial: true, ..seen }, next))
}
