//! Elements on Linux, through AT-SPI. Nothing here knows which window system is in use.

mod act;
mod action_connection;
mod bus;
mod cache;
mod events;
mod focus;
mod hit_test;
mod items;
mod mirror;
mod names;
mod node;
mod peer_connection;
mod refresh;
mod registry;
mod scroll;
mod select;
mod staleness;
mod subtree;
mod table;
mod text;
mod walk;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};

pub use self::bus::Addresses;
use self::bus::Bus;
use self::events::Events;
pub use self::registry::Registry;
use super::catalogue::Translator;
use super::linux::catalogues::Catalogues;
use super::{
    Accessibility, AppInfo, Capture, Cells, ElementEffect, Error, Handle, Permit, Result, Scope,
};
use crate::tree::area::Area;
use crate::tree::{Bounds, Node, Role};

pub struct AtspiApp {
    info: AppInfo,
    /// `None` if they cannot be listened to.
    events: OnceCell<Option<Events>>,
    bus: Bus,
    /// The address of the app's own socket, if it has one.
    address: OnceCell<Option<String>>,
    mirror: RefCell<mirror::Mirror>,
    /// The pages of the last capture, in a toolkit that holds their updates back.
    pages: RefCell<Vec<Handle>>,
    /// The target of an action is read just before it, and need not be read twice.
    last_read: RefCell<Option<(Handle, Node)>>,
    pending_hit_test: RefCell<Option<hit_test::PendingHitTest>>,
    action_connections: RefCell<Vec<action_connection::ActionConnection>>,
    translator: Translator,
}

impl AtspiApp {
    /// Opens the peer connection on first use. GTK 4 and Qt have none.
    fn direct_address(&self) -> Result<Option<&str>> {
        if self.address.get().is_none() {
            let bus = &self.bus;
            let root = bus::root_of(&self.info.address);
            let given: String = node::optional(bus.block_on(bus.call(
                &root,
                bus::APPLICATION,
                "GetApplicationBusAddress",
                &(),
            )))?;
            let stream = peer_connection::connect(&given, self.info.pid);
            self.address.get_or_init(|| stream.is_some().then_some(given));
            stream.into_iter().for_each(|stream| {
                bus.use_peer(&root.owner, peer_connection::PeerConnection::new(stream))
            });
        }
        Ok(self.address.get().and_then(Option::as_deref))
    }

    fn events(&self) -> Option<&Events> {
        self.events
            .get_or_init(|| self.bus.block_on(Events::of(&self.bus, &self.info.address)))
            .as_ref()
    }

    /// The toolkits whose events have been measured, and leave out little enough.
    fn can_be_mirrored(&self) -> bool {
        self.bus.has_peer() && (self.bus.is_chromium || self.bus.is_gtk_3)
    }

    /// GTK 4 knows only where an element is in its window, and not on the screen.
    pub fn is_gtk_4(&self) -> bool {
        self.info.toolkit.to_lowercase().starts_with("gtk 4")
    }

    fn is_qt(&self) -> bool {
        self.bus.is_qt
    }

    /// Whether it is a page of the last capture, in Chromium.
    pub fn is_page(&self, element: &Handle) -> bool {
        self.pages.borrow().contains(element)
    }

    /// GTK 4 gives a popover the place that it would have inside its window.
    pub fn is_in_misplaced_popover(&self, lineage: &[Handle]) -> bool {
        let is_popover = |element| {
            self.read_parts(element, node::Parts::ACTIONS).is_ok_and(|node| node.is_gtk_4_surface())
        };
        self.is_gtk_4() && lineage.iter().rev().skip(1).any(is_popover)
    }

    fn finish(&self, mut seen: Capture) -> Capture {
        self.translator.annotate(&mut seen.tree, &Catalogues(&self.info));
        if self.bus.is_chromium {
            let pages = seen
                .tree
                .ids()
                .filter(|&id| seen.tree[id].role == Role::WebArea && seen.tree.is_shown(id));
            self.pages.replace(pages.map(|id| seen.handles[id].clone()).collect());
        }
        seen
    }

    fn read_parts(&self, element: &Handle, parts: node::Parts) -> Result<Node> {
        self.bus.block_on(node::read(&self.bus, element, parts, None))
    }

    fn read_basics(&self, element: &Handle) -> Result<Node> {
        self.bus.block_on(node::read_basics(&self.bus, element))
    }

    fn offers(&self, element: &Handle, interface: &str) -> Result<bool> {
        let all = self.bus.block_on(node::interfaces(&self.bus, element))?;
        Ok(all.iter().any(|name| name == interface))
    }

    /// The element and its ancestors, up to its window.
    pub fn lineage(&self, element: &Handle) -> Result<Vec<Handle>> {
        let root = bus::root_of(&self.info.address);
        let mut lineage = vec![element.clone()];
        while let Some(up) = self.bus.block_on(self.bus.parent(&lineage[lineage.len() - 1]))? {
            if up == root || lineage.contains(&up) {
                break;
            }
            lineage.push(up);
        }
        Ok(lineage)
    }

    /// The element's window. To climb out of a page takes a message for each of its many levels.
    pub fn surface_of(&self, element: &Handle) -> Result<Handle> {
        let mirrored = self.mirror.borrow().window_of_web_element(element);
        mirrored.map_or_else(|| self.lineage(element)?.pop().ok_or(Error::WindowGone), Ok)
    }

    fn coordinate_type(&self) -> u32 {
        if self.is_gtk_4() { node::IN_WINDOW } else { node::ON_SCREEN }
    }

    /// In the toolkit's own units: on the screen, or with GTK 4 in the element's window.
    pub fn extents(&self, element: &Handle) -> Result<Bounds> {
        self.bus.block_on(node::extents(&self.bus, element, self.coordinate_type()))
    }

    /// `None` for an element that does not say.
    pub fn extents_of_all(&self, elements: &[&Handle]) -> Vec<Option<Bounds>> {
        const IN_FLIGHT: usize = 32;
        let read =
            async |element| node::extents(&self.bus, element, self.coordinate_type()).await.ok();
        self.bus.block_on(
            stream::iter(elements.iter().copied()).map(read).buffered(IN_FLIGHT).collect(),
        )
    }

    /// Those of the children that have a size.
    pub fn extents_of_children(&self, parent: &Handle) -> Vec<Bounds> {
        let children = self.bus.block_on(self.bus.children(parent)).unwrap_or_default();
        let all = self.extents_of_all(&children.iter().collect::<Vec<_>>()).into_iter().flatten();
        all.filter(|&[x, _, width, height]| x > i32::MIN / 2 && width > 1 && height > 1).collect()
    }

    /// An app with a toolkit of its own may draw that inside a GTK window, and GTK's widgets inside that.
    pub fn is_gtk_widget(&self, element: &Handle) -> bool {
        let asked = self.bus.call::<HashMap<String, String>>(
            element,
            bus::ACCESSIBLE,
            "GetAttributes",
            &(),
        );
        self.bus.block_on(asked).is_ok_and(|attributes| attributes.contains_key("toolkit"))
    }

    /// Such a toolkit's elements name a window of their own as their ancestor, which has no parent.
    pub fn is_embedded_window(&self, window: &Handle) -> bool {
        self.bus.is_gtk_3 && self.bus.block_on(self.bus.parent(window)) == Ok(None)
    }

    /// `at` is in the units of [`Self::extents`].
    pub fn child_at(&self, parent: &Handle, at: [i32; 2]) -> Result<Option<Handle>> {
        hit_test::child_at(self, parent, at)
    }
}

impl Accessibility for AtspiApp {
    fn capture(&self) -> Result<Capture> {
        // Whoever needs all of it may have reason to doubt what is remembered.
        self.mirror.take();
        self.capture_beside_mirror()
    }

    fn capture_beside_mirror(&self) -> Result<Capture> {
        self.direct_address()?;
        self.bus
            .block_on(walk::capture(&self.bus, &bus::root_of(&self.info.address)))
            .map(|seen| self.finish(seen))
    }

    fn partial_capture(&self, scope: &Scope) -> Result<Arc<Capture>> {
        self.direct_address()?;
        self.last_read.take();
        let root = bus::root_of(&self.info.address);
        let is_listening =
            self.can_be_mirrored() && (scope.accepts_mirror || self.events.get().is_some());
        let events = is_listening.then(|| self.events()).flatten();
        let finish = |seen| self.finish(seen);
        self.bus
            .block_on(self.mirror.borrow_mut().capture(&self.bus, &root, events, scope, &finish))
    }

    fn read_unreported(&self, elements: &[Handle], lineage: &[Handle]) -> Result<bool> {
        self.bus.block_on(self.mirror.borrow_mut().read_unreported(&self.bus, elements, lineage))
    }

    fn expect_labels(&self, labels: &[String]) {
        self.translator.expect(labels);
    }

    fn own_texts(&self) -> std::collections::HashSet<String> {
        crate::backend::catalogue::own_texts(&Catalogues(&self.info))
    }

    fn messages(&self) -> Option<u64> {
        Some(self.bus.messages())
    }

    fn read(&self, element: &Handle) -> Result<Node> {
        let node = self.read_parts(element, node::Parts::ALL)?;
        // The next partial capture reads it afresh, in case it is being checked against the last.
        self.mirror.borrow_mut().compare(element, &node);
        self.last_read.replace(Some((element.clone(), node.clone())));
        Ok(node)
    }

    fn text(&self, element: &Handle) -> Result<String> {
        self.bus.block_on(text::whole(&self.bus, element))
    }

    fn cells(&self, table: &Handle, area: &Area) -> Result<Cells> {
        self.bus.block_on(table::cells(&self.bus, table, area))
    }

    fn surfaces(&self) -> Result<Vec<(Handle, Node)>> {
        self.bus.block_on(walk::surfaces(&self.bus, &bus::root_of(&self.info.address)))
    }

    fn wait_for_change(&self, limit: Duration) {
        let Some(events) = self.events() else { return std::thread::sleep(limit) };
        self.flush();
        self.bus.block_on(events.wait(limit));
    }

    /// Qt gets the sum wrong when it counts from the window, and right from the screen.
    fn has_sound_bounds(&self) -> bool {
        !self.is_qt()
    }

    fn flush(&self) {
        hit_test::release_updates(self);
    }

    fn needs_input(&self, effect: &ElementEffect) -> bool {
        match effect {
            ElementEffect::SetText { element, text } => text::must_be_typed(self, element, text),
            ElementEffect::Action { element, name } => act::must_be_clicked(self, element, name),
            ElementEffect::Select(element) => select::must_be_clicked(self, element),
            ElementEffect::Scroll { .. }
            | ElementEffect::ScrollBy { .. }
            | ElementEffect::SelectCell { .. }
            | ElementEffect::Reveal(_)
            | ElementEffect::SelectText(_) => false,
        }
    }

    fn begin_hit_test(&self, root: &Handle, element: &Handle) {
        hit_test::begin(self, root, element);
    }

    fn hit_test(&self, root: &Handle, element: &Handle) -> Result<Option<Handle>> {
        hit_test::at_centre(self, root, element)
    }

    fn perform(&self, permit: Permit<ElementEffect>) -> Result<()> {
        let last_read = self.last_read.take();
        match permit.into_inner() {
            ElementEffect::Action { element, name } => match last_read
                .filter(|(read, node)| *read == element && node.role != Role::Password)
            {
                Some((_, node)) => act::action_of(self, &element, &node, &name),
                None => act::action(self, &element, &name),
            },
            ElementEffect::SetText { element, text } => text::set(self, &element, &text),
            ElementEffect::Select(element) => select::only(self, &element),
            ElementEffect::Scroll { element, direction } => scroll::by(self, &element, direction),
            ElementEffect::SelectText(element) => text::select_all(self, &element),
            ElementEffect::Reveal(element) => scroll::reveal(self, &element),
            ElementEffect::ScrollBy { element, distance } => {
                scroll::by_distance(self, &element, distance)
            }
            ElementEffect::SelectCell { table, cell } => table::select(self, &table, &cell),
        }
    }
}
