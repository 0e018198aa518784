//! The backend's traits, for a Mac app.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::client::{self, AppClient};
use super::ffi::run_loop::Observer;
use super::sys;
use super::{
    MacApp, bundle, capture, element_of, handle_of, node, obstacles, pixels, unsupported, web,
};
use crate::backend::app::dispatch;
use crate::backend::gesture::{Layer, Listener};
use crate::backend::{
    Accessibility, App, AppInfo, AppVersion, Capture, Cells, Effect, ElementEffect, Ending, Error,
    Focus, Handle, Image, Input, InputEffect, Permit, Pointing, RawInput, Result, Scope, Screen,
    Window, WindowEffect, Windows,
};
use crate::tree::area::Area;
use crate::tree::{Bounds, Node, NodeId};

const NOTIFICATIONS: [&str; 14] = [
    "AXValueChanged",
    "AXTitleChanged",
    "AXCreated",
    "AXUIElementDestroyed",
    "AXLayoutChanged",
    "AXWindowCreated",
    "AXSheetCreated",
    "AXFocusedUIElementChanged",
    "AXFocusedWindowChanged",
    "AXMenuOpened",
    "AXMenuClosed",
    "AXRowCountChanged",
    "AXSelectedRowsChanged",
    "AXSelectedChildrenChanged",
];

impl App for MacApp {
    fn info(&self) -> &AppInfo {
        &self.info
    }

    fn version(&self) -> AppVersion {
        let language =
            self.client.get(&self.client.root, "AXPreferredLanguage").unwrap_or_default();
        let version = bundle::version(Path::new(&self.info.address)).unwrap_or_default();
        let program = Path::new(&self.info.address).join("Contents/Info.plist");
        AppVersion { version, locale: language.text().to_owned(), program }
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

    fn send(&self, permit: Permit<Effect>) -> Result<()> {
        // A suite must be able to quit its instance even after the screen has locked.
        if !matches!(permit.0, Effect::Window(WindowEffect::Quit)) || !self.client.is_running() {
            self.require_app()?;
        }
        self.confine(&permit.0)?;
        dispatch(self, permit)
    }
}

impl MacApp {
    fn capture_of(&self, scope: &Scope) -> Result<Capture> {
        self.require_app()?;
        let mut seen = web::with_pages(self, capture::capture(self, scope)?)?;
        // If the screen locked during the read, elements would wrongly appear to be missing.
        self.require_app()?;
        self.translator.annotate(&mut seen.tree, self);
        if seen.tree.windows().next().is_none() {
            seen.obstacle = Some(obstacles::only_a_menu_bar(&self.info));
        }
        Ok(seen)
    }
}

impl Accessibility for MacApp {
    fn capture(&self) -> Result<Capture> {
        self.capture_of(&Scope::default())
    }

    fn partial_capture(&self, scope: &Scope) -> Result<Arc<Capture>> {
        self.capture_of(scope).map(Arc::new)
    }

    fn expect_labels(&self, labels: &[String]) {
        self.translator.expect(labels);
    }

    fn own_texts(&self) -> std::collections::HashSet<String> {
        crate::backend::catalogue::own_texts(self)
    }

    fn read(&self, element: &Handle) -> Result<Node> {
        node::read_in_window(&self.client, element_of(element)?)
    }

    fn text(&self, element: &Handle) -> Result<String> {
        let text = node::whole_text(&self.client, element_of(element)?)?;
        self.require_app().map(|()| text)
    }

    fn cells(&self, table: &Handle, area: &Area) -> Result<Cells> {
        let cells = self.cells_of(element_of(table)?, area)?;
        self.require_app().map(|()| cells)
    }

    fn surfaces(&self) -> Result<Vec<(Handle, Node)>> {
        let surfaces = self.open_surfaces()?.into_iter();
        Ok(surfaces.map(|(element, node)| (handle_of(element), node)).collect())
    }

    fn wait_for_change(&self, limit: Duration) {
        let AppClient { pid, root, .. } = &self.client;
        let observer = self
            .observer
            .get_or_init(|| Observer::new(*pid, root, &NOTIFICATIONS, client::is_fatal));
        if !observer.as_ref().is_some_and(|observer| observer.wait(limit)) {
            sys::clock().sleep(limit);
        }
    }

    fn needs_input(&self, effect: &ElementEffect) -> bool {
        match effect {
            ElementEffect::SetText { element, .. } => {
                element_of(element).and_then(|element| self.is_field_on_page(element)) != Ok(false)
            }
            ElementEffect::Action { element, name } => {
                element_of(element).and_then(|element| self.must_be_clicked(element, name))
                    == Ok(true)
            }
            _ => false,
        }
    }

    fn hit_test(&self, _: &Handle, element: &Handle) -> Result<Option<Handle>> {
        let placed = node::read(&self.client, element_of(element)?, None)?.0.placed();
        let Some([x, y, width, height]) = placed else { return Ok(None) };
        Ok(self.client.root.element_at([x + width / 2, y + height / 2]).ok().map(handle_of))
    }

    fn perform(&self, permit: Permit<ElementEffect>) -> Result<()> {
        match &permit.into_inner() {
            ElementEffect::Action { element, name } => self.action(element_of(element)?, name),
            ElementEffect::SetText { element, text } => self.set_text(element_of(element)?, text),
            ElementEffect::Select(element) => self.select(element_of(element)?),
            ElementEffect::Scroll { element, direction } => {
                self.scroll(element_of(element)?, *direction)
            }
            ElementEffect::SelectText(element) => self.select_text(element_of(element)?),
            ElementEffect::Reveal(element) => self.reveal(element_of(element)?),
            ElementEffect::ScrollBy { element, distance } => {
                self.scroll_by(element_of(element)?, *distance)
            }
            ElementEffect::SelectCell { table, cell } => {
                self.select_cell(element_of(table)?, element_of(cell)?)
            }
        }
    }
}

impl Windows for MacApp {
    fn list(&self) -> Result<Vec<Window>> {
        self.list_windows()
    }

    fn front_surface(&self) -> Result<Option<Handle>> {
        Ok(self.front_window()?.map(|(element, _)| handle_of(element)))
    }

    fn front_title(&self) -> Result<Option<String>> {
        Ok(self.front_window()?.map(|(_, node)| node.name))
    }

    fn frame(&self, window: &Handle) -> Result<Bounds> {
        self.bounds(window)
    }

    fn layers(&self, seen: &Capture) -> Result<Vec<Layer>> {
        self.window_layers(seen)
    }

    fn ending(&self) -> Ending {
        if self.is_finder() { Ending::Never } else { Ending::OnRequest }
    }

    fn perform(&self, permit: Permit<WindowEffect>) -> Result<()> {
        match &permit.into_inner() {
            WindowEffect::Arrange { window, change } => self.arrange(element_of(window)?, *change),
            WindowEffect::Resize(window) => self.resize(window),
            WindowEffect::Close(window) => self.close(&self.window_ids.get(window.id)?),
            WindowEffect::Quit => self.quit(),
        }
    }
}

impl Input for MacApp {
    fn focus(&self) -> Option<Focus> {
        self.current_focus()
    }

    fn listen(&self) -> Result<Box<dyn Listener>> {
        Ok(Box::new(self.event_listener()?))
    }

    fn perform(&self, permit: Permit<InputEffect>) -> Result<()> {
        match &permit.into_inner() {
            InputEffect::Focus(element) => self.give_focus(element_of(element)?).map(drop),
            InputEffect::Activate => self.activate(),
            InputEffect::Refocus(focus) => self.refocus(*focus),
            InputEffect::EndEdit(element) => self.end_edit(element_of(element)?),
            InputEffect::TypeText { element, text, paste, interrupt } => {
                self.replace_by_typing(element_of(element)?, text, *paste, interrupt)
            }
            InputEffect::TypeOn { element, text } => self.type_text(element_of(element)?, text),
            InputEffect::Keys { element, chord } => {
                self.press_keys(element.as_ref().map(element_of).transpose()?, chord)
            }
            InputEffect::Point { window, pointing, .. } => {
                self.point(element_of(window)?, *pointing)
            }
            InputEffect::Dismiss(element) => self.dismiss(element_of(element)?),
            InputEffect::Raw(RawInput::Strokes(chords)) => self.send_strokes(chords),
            &InputEffect::Raw(RawInput::Click { at, button, times }) => self
                .point(&self.key_window()?, Pointing::Click { at, is_right: button == 3, times }),
        }
    }
}

impl Screen for MacApp {
    fn image(&self) -> Result<Image> {
        self.require_app().and_then(|()| pixels::main_screen())
    }

    fn bounds(&self, element: &Handle) -> Result<Bounds> {
        node::read(&self.client, element_of(element)?, None)?.0.bounds.ok_or(Error::ElementGone)
    }

    /// A capture has each element's bounds, from its window's corner.
    fn bounds_of_all(&self, seen: &Capture, elements: &[NodeId]) -> Vec<Option<Bounds>> {
        let mut corners = HashMap::new();
        let place = |&id: &NodeId| {
            let top = seen.tree.top_level(id);
            let [x, y, width, height] = seen.tree[id].placed()?;
            let [left, above, ..] =
                (*corners.entry(top).or_insert_with(|| match &*seen.tree[top].native_role {
                    "AXWindow" => self.bounds(&seen.handles[top]).ok(),
                    _ => Some([0; 4]),
                }))?;
            Some([left.saturating_add(x), above.saturating_add(y), width, height])
        };
        elements.iter().map(place).collect()
    }

    fn picture(&self, window: &Handle) -> Result<Image> {
        self.picture_of(self.frame(window)?)
    }

    fn pointer(&self) -> Result<[i32; 2]> {
        super::sys::panels::pointer()
            .ok_or_else(|| unsupported("macOS did not say where the pointer is"))
    }

    fn highlight(&self, places: &[Bounds]) -> Result<()> {
        super::sys::panels::replace_bars(crate::backend::app::bars_around(places));
        Ok(())
    }

    fn brightness(&self, _: &Window) -> Result<f64> {
        Err(unsupported("brightness needs Screen Recording, which vent does not request"))
    }
}
