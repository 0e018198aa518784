//! Which elements of a mirror must be read again: those that events name, and what a toolkit leaves out.
//!
//! Chromium 156 sends no event for a change of order, for a page's return after a modal dialog, for some
//! insertions under a plain `div`, for a change of role, for a name that is removed, or for a last child that
//! moves out to follow its parent. So each barrier lists all its elements, at about 4 µs each, and the rest is
//! read again where it bears on the anchor.
//!
//! GTK 3.24 sends none for a widget that is packed into a box or grid, a change of order, inherited states, a
//! row's selection, or another caption inside a button. So its containers are listed at each capture.
//!
//! A loading page, the focus in a background window, row counts, columns, cells, tabs and embedded toolkits
//! are distrusted as a precaution. The events of Qt, GTK 4, Firefox and macOS have not been measured.

use fnv::{FnvHashMap, FnvHashSet};

use super::bus::Bus;
use super::cache::{CachedNode, NodeCache};
use super::events::{Journal, Stale};
use crate::backend::{Capture, Handle, Scope};
use crate::tree::{LABELLED_BY, Node, NodeId, Role};

/// How an element is kept up to date in spite of events that never come.
#[derive(Clone, Copy, PartialEq)]
pub enum Poll {
    Children,
    /// As if there were no events at all.
    Everything,
}

fn poll_of(
    bus: &Bus,
    seen: &Capture,
    id: NodeId,
    known: &CachedNode,
    scope: &Scope,
) -> Option<Poll> {
    let node = &seen.tree[id];
    // The events of an embedded process are not heard, and a page sends none while it loads.
    if seen.handles[id].owner != seen.handles[0].owner || (bus.is_gtk_3 && !known.is_widget) {
        return Some(Poll::Everything);
    }
    if known.lacks_rows || node.truncated || node.has_state("manages descendants") {
        return Some(Poll::Children);
    }
    // GTK tells of no widget that is packed into a box or a grid.
    let is_unreported = match node.role.family() {
        Role::MenuItem | Role::MenuBar => {
            node.role == Role::Menu
                && scope.sought.as_ref().is_none_or(|all| all.contains(&Role::MenuItem))
        }
        Role::Text | Role::Image | Role::ScrollBar | Role::Separator | Role::Progress => false,
        role => (!role.is_control() || !known.children.is_empty()) && !role.is_field(),
    };
    (bus.is_gtk_3 && is_unreported).then_some(Poll::Children)
}

/// `None` if events cannot be relied on at all.
pub fn polled(
    bus: &Bus,
    seen: &Capture,
    cache: &NodeCache,
    scope: &Scope,
) -> Option<Vec<(Handle, Poll)>> {
    let tree = &seen.tree;
    let mut all = Vec::new();
    for id in tree.ids().skip(1) {
        // A page sends no events while it loads.
        if *tree.role(id) == Role::WebArea && tree[id].has_state("busy") {
            return None;
        }
        let poll = poll_of(bus, seen, id, cache.elements.get(&seen.handles[id])?, scope);
        all.extend(poll.map(|poll| (seen.handles[id].clone(), poll)));
    }
    Some(all)
}

#[derive(Default)]
pub struct StaleSet(pub FnvHashMap<Handle, Stale>);

impl StaleSet {
    pub fn of(&mut self, element: &Handle) -> &mut Stale {
        self.0.entry(element.clone()).or_default()
    }

    /// Drops the replaced elements from the cache, and marks the changed ones with all that depends on them.
    pub fn note(&mut self, journal: &Journal, seen: &Capture, cache: &mut NodeCache) {
        if journal.events == 0 {
            return;
        }
        let tree = &seen.tree;
        let mut has_renamed_text = false;
        let mut id = 0;
        while id < tree.len() {
            let handle = &seen.handles[id];
            if id > 0 && journal.replaced.contains(&*handle.object) {
                tree.subtree(id).for_each(|below| _ = cache.elements.remove(&seen.handles[below]));
                tree.parent(id)
                    .into_iter()
                    .for_each(|up| self.of(&seen.handles[up]).children = true);
                id = tree.subtree(id).end;
                continue;
            }
            if let Some(&stale) = journal.stale.get(&*handle.object) {
                self.spread(seen, id, stale);
                has_renamed_text |= stale.names && *tree.role(id) == Role::Text;
            }
            id += 1;
        }
        for id in tree
            .ids()
            .filter(|&id| has_renamed_text && tree[id].attributes.contains_key(LABELLED_BY))
        {
            self.of(&seen.handles[id]).details = true;
        }
    }

    /// Marks the elements whose identifier a tool goes by, and their lookalikes. No toolkit tells of a new identifier.
    pub fn watch(&mut self, watched: &[(&Handle, &Node)], cache: &NodeCache) {
        for (_, other) in watched {
            let is_alike =
                |node: &Node| other.role.family() == node.role.family() && other.name == node.name;
            for (handle, _) in cache.elements.iter().filter(|(_, known)| is_alike(&known.node)) {
                self.of(handle).details = true;
            }
        }
    }

    /// Marks each element that may have other children, given all that the app now has, in preorder.
    pub fn compare(&mut self, listed: &[Handle], Capture { tree, handles, .. }: &Capture) {
        if *listed == handles[1..] {
            return;
        }
        let places: FnvHashMap<&Handle, NodeId> = handles.iter().zip(0..).collect();
        let mut is_listed = vec![false; tree.len()];
        let mut parents = FnvHashSet::default();
        let mut previous = Some(0);
        for place in listed.iter().map(|handle| places.get(handle).copied()) {
            if place.is_none() || place != previous.map(|id| id + 1) {
                // An element's parent is the one before it, or an ancestor of that.
                parents.extend(previous.into_iter().flat_map(|id| tree.lineage(id)));
                parents.extend(place.and_then(|id| tree.parent(id)));
            }
            place.into_iter().for_each(|id| is_listed[id] = true);
            previous = place;
        }
        is_listed[0] = true;
        parents.extend(tree.ids().filter(|&id| !is_listed[id]).filter_map(|id| tree.parent(id)));
        for id in parents.into_iter().filter(|&id| is_listed[id]) {
            self.of(&handles[id]).children = true;
        }
    }

    /// Marks the names and children of an element and of all its ancestors.
    pub fn lineage(&mut self, Capture { tree, handles, .. }: &Capture, element: &Handle) {
        let found = handles.iter().position(|handle| handle == element);
        for id in found.into_iter().flat_map(|id| tree.lineage(id)) {
            let stale = self.of(&handles[id]);
            (stale.names, stale.children) = (true, true);
        }
    }

    fn spread(&mut self, Capture { tree, handles, .. }: &Capture, id: NodeId, stale: Stale) {
        let own = self.of(&handles[id]);
        own.states |= stale.states;
        let is_captioned =
            tree.role(id).is_control() && !tree.role(id).is_field() && !tree[id].is_web();
        own.names |= stale.names;
        own.layout |= stale.layout && is_captioned;
        own.details |= stale.details;
        own.children |= stale.children;
        for below in tree.subtree(id).filter(|_| stale.inherited_states) {
            self.of(&handles[below]).states = true;
        }

        if *tree.role(id) == Role::Text && (stale.names || stale.details) {
            // A text is part of its parent's on a page, and names the control that it is in.
            let parent = tree.parent(id).filter(|&up| tree[up].is_web());
            parent.into_iter().for_each(|up| self.of(&handles[up]).details = true);
            let control = tree.ancestors(id).find(|&up| tree.role(up).is_control());
            control.into_iter().for_each(|up| self.of(&handles[up]).names = true);
        }
    }
}
