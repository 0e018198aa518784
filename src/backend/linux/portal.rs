//! A file picker that a desktop portal shows for an app, from a process of its own.
//!
//! The picker joins the app's tree as one of its dialogs, and each call on an element goes to the process that has it.
//! No other dialog of another process does, because it may be a request for a permission or a password.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use super::{Linux, Process};
use crate::backend::gesture::{Layer, Listener};
use crate::backend::{
    Accessibility, App, AppInfo, AppVersion, Capture, Cells, ElementEffect, Error, Focus, Handle,
    Image, Input, InputEffect, Limitation, Need, Permit, Result, Scope, Screen, Window,
    WindowEffect, Windows,
};
use crate::tree::area::Area;
use crate::tree::{Bounds, Builder, Node, NodeId};

pub(super) struct LinuxApp {
    own: Rc<Process>,
    desktop: Linux,
    /// The process that last showed a picker.
    portal: RefCell<Option<Rc<Process>>>,
}

/// A picker may close as it is read. One that does not answer is still open.
fn unless_closed<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(Error::ElementGone | Error::WindowGone | Error::AppGone | Error::ProcessGone) => {
            Ok(None)
        }
        read => read.map(Some),
    }
}

impl LinuxApp {
    pub fn new(own: Process, desktop: Linux) -> Self {
        Self { own: Rc::new(own), desktop, portal: RefCell::default() }
    }

    fn owner_of(&self, element: &Handle) -> Rc<Process> {
        let portal = self.portal.borrow().clone();
        portal
            .filter(|portal| portal.info.address == *element.owner)
            .unwrap_or_else(|| Rc::clone(&self.own))
    }

    fn tree_of<T>(&self, element: &Handle, call: impl FnOnce(&dyn Accessibility) -> T) -> T {
        call(self.owner_of(element).accessibility())
    }

    /// The picker that is attached to one of the app's windows, and its process.
    fn picker(&self) -> Result<Option<(Rc<Process>, Handle, Node)>> {
        let dialog = self.own.tree.as_ref().and_then(|_| self.own.x11.foreign_dialog());
        let Some((pid, title)) = dialog else { return Ok(None) };
        let known = self.portal.borrow().clone().filter(|portal| portal.info.pid == pid);
        let portal = known.or_else(|| self.desktop.process_with(pid).map(Rc::new));
        let Some(portal) = portal.filter(|portal| portal.tree.is_some()) else { return Ok(None) };
        self.portal.replace(Some(Rc::clone(&portal)));
        let mut pickers = unless_closed(portal.accessibility().surfaces())?.unwrap_or_default();
        // With two of one title, the other is another app's.
        pickers.retain(|(_, node)| node.name == title);
        let only = <[_; 1]>::try_from(pickers).ok();
        Ok(only
            .filter(|[(_, node)]| node.native_role == "file chooser")
            .map(|[(handle, node)]| (portal, handle, node)))
    }

    fn with_picker(&self, seen: Arc<Capture>) -> Result<Arc<Capture>> {
        let Some((portal, picker, _)) = self.picker()? else { return Ok(seen) };
        let Some(other) = unless_closed(portal.accessibility().capture())? else { return Ok(seen) };
        let Some(root) = other.handles.iter().position(|handle| *handle == picker) else {
            return Ok(seen);
        };
        let mut seen = Arc::unwrap_or_clone(seen);
        let mut builder = Builder::default();
        seen.tree
            .ids()
            .for_each(|id| _ = builder.push(seen.tree.parent(id), seen.tree[id].clone()));
        let moved = |id: NodeId| id - root + seen.tree.len();
        for id in other.tree.subtree(root) {
            builder.push(
                other.tree.parent(id).filter(|_| id != root).map(moved).or(Some(0)),
                other.tree[id].clone(),
            );
            seen.handles.push(other.handles[id].clone());
        }
        Ok(Arc::new(Capture { tree: builder.finish(), ..seen }))
    }
}

impl App for LinuxApp {
    fn info(&self) -> &AppInfo {
        &self.own.info
    }

    fn version(&self) -> AppVersion {
        super::programs::app_version_of(self.own.info.pid)
    }

    fn accessibility(&self) -> &dyn Accessibility {
        self
    }

    fn windows(&self) -> &dyn Windows {
        self
    }

    fn input(&self) -> &dyn Input {
        self
    }

    fn screen(&self) -> &dyn Screen {
        self
    }
}

impl Accessibility for LinuxApp {
    fn capture(&self) -> Result<Capture> {
        self.with_picker(self.own.accessibility().capture()?.into()).map(Arc::unwrap_or_clone)
    }

    fn capture_beside_mirror(&self) -> Result<Capture> {
        self.with_picker(self.own.accessibility().capture_beside_mirror()?.into())
            .map(Arc::unwrap_or_clone)
    }

    fn read_unreported(&self, elements: &[Handle], lineage: &[Handle]) -> Result<bool> {
        self.own.accessibility().read_unreported(elements, lineage)
    }

    fn partial_capture(&self, scope: &Scope) -> Result<Arc<Capture>> {
        self.with_picker(self.own.accessibility().partial_capture(scope)?)
    }

    fn expect_labels(&self, labels: &[String]) {
        self.own.accessibility().expect_labels(labels);
    }

    fn own_texts(&self) -> HashSet<String> {
        self.own.accessibility().own_texts()
    }

    fn read(&self, element: &Handle) -> Result<Node> {
        self.tree_of(element, |tree| tree.read(element))
    }

    fn text(&self, element: &Handle) -> Result<String> {
        self.tree_of(element, |tree| tree.text(element))
    }

    fn cells(&self, table: &Handle, area: &Area) -> Result<Cells> {
        self.tree_of(table, |tree| tree.cells(table, area))
    }

    fn surfaces(&self) -> Result<Vec<(Handle, Node)>> {
        let mut all = self.own.accessibility().surfaces()?;
        all.extend(self.picker()?.map(|(_, handle, node)| (handle, node)));
        Ok(all)
    }

    fn wait_for_change(&self, limit: Duration) {
        self.own.accessibility().wait_for_change(limit);
    }

    fn flush(&self) {
        self.own.accessibility().flush();
    }

    fn needs_input(&self, effect: &ElementEffect) -> bool {
        self.tree_of(effect.element(), |tree| tree.needs_input(effect))
    }

    fn begin_hit_test(&self, root: &Handle, element: &Handle) {
        self.tree_of(element, |tree| tree.begin_hit_test(root, element));
    }

    fn hit_test(&self, root: &Handle, element: &Handle) -> Result<Option<Handle>> {
        self.tree_of(element, |tree| tree.hit_test(root, element))
    }

    fn has_sound_bounds(&self) -> bool {
        self.own.accessibility().has_sound_bounds()
    }

    fn messages(&self) -> Option<u64> {
        self.own.accessibility().messages()
    }

    fn perform(&self, permit: Permit<ElementEffect>) -> Result<()> {
        self.owner_of(permit.0.element()).accessibility().perform(permit)
    }
}

impl Windows for LinuxApp {
    fn list(&self) -> Result<Vec<Window>> {
        self.own.system(None).list()
    }

    fn front_surface(&self) -> Result<Option<Handle>> {
        self.own.system(None).front_surface()
    }

    fn front_title(&self) -> Result<Option<String>> {
        self.own.system(None).front_title()
    }

    fn frame(&self, window: &Handle) -> Result<Bounds> {
        self.owner_of(window).system(Some(window)).frame(window)
    }

    fn layers(&self, seen: &Capture) -> Result<Vec<Layer>> {
        self.own.system(None).layers(seen)
    }

    fn perform(&self, permit: Permit<WindowEffect>) -> Result<()> {
        let window = if let WindowEffect::Arrange { window, .. } = &permit.0 {
            Some(window.clone())
        } else {
            None
        };
        let owner = window.as_ref().map_or(Rc::clone(&self.own), |window| self.owner_of(window));
        Windows::perform(owner.system(window.as_ref()), permit)
    }
}

impl Input for LinuxApp {
    fn focus(&self) -> Option<Focus> {
        self.own.system(None).focus()
    }

    fn limitation(&self, need: Need) -> Option<Limitation> {
        self.own.system(None).limitation(need)
    }

    fn request(&self, need: Need) -> Option<Limitation> {
        self.own.system(None).request(need)
    }

    fn listen(&self) -> Result<Box<dyn Listener>> {
        self.own.system(None).listen()
    }

    fn perform(&self, permit: Permit<InputEffect>) -> Result<()> {
        let owner =
            permit.0.element().map_or(Rc::clone(&self.own), |element| self.owner_of(element));
        Input::perform(owner.system(permit.0.element()), permit)
    }
}

impl Screen for LinuxApp {
    fn image(&self) -> Result<Image> {
        self.own.system(None).image()
    }

    fn bounds(&self, element: &Handle) -> Result<Bounds> {
        self.owner_of(element).system(Some(element)).bounds(element)
    }

    fn bounds_of_all(&self, seen: &Capture, elements: &[NodeId]) -> Vec<Option<Bounds>> {
        let is_same_process =
            |one: &NodeId, other: &NodeId| seen.handles[*one].owner == seen.handles[*other].owner;
        elements
            .chunk_by(is_same_process)
            .flat_map(|some| {
                let first = &seen.handles[some[0]];
                self.owner_of(first).system(Some(first)).bounds_of_all(seen, some)
            })
            .collect()
    }

    fn child_at(&self, parent: &Handle, at: [i32; 2]) -> Result<Option<Handle>> {
        self.owner_of(parent).system(Some(parent)).child_at(parent, at)
    }

    fn picture(&self, window: &Handle) -> Result<Image> {
        self.owner_of(window).system(Some(window)).picture(window)
    }

    fn pointer(&self) -> Result<[i32; 2]> {
        self.own.system(None).pointer()
    }

    fn highlight(&self, places: &[Bounds]) -> Result<()> {
        self.own.system(None).highlight(places)
    }

    fn brightness(&self, window: &Window) -> Result<f64> {
        self.own.system(None).brightness(window)
    }
}
