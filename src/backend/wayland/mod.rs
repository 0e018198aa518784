//! Windows and input for an app that is native to Wayland.

mod compositor;
mod data_control;
mod focus;
mod keymap;
mod pointer;
mod remote_clipboard;
mod remote_desktop;
mod sway;
mod wlr;

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::rc::Rc;

use self::compositor::USE_XWAYLAND;
pub use self::compositor::{Address, Compositor};
pub use self::data_control::serve as serve_clipboard;
use self::sway::{Sway, View};
use super::atspi::AtspiApp;
use super::gesture::Listener;
use super::linux::{titles, typing};
use super::{
    Accessibility, Arrangement, Capture, Error, Focus, Handle, Input, InputEffect, Limitation,
    Need, Permit, Result, Screen, Window, WindowEffect, Windows,
};
use crate::base::clock::soon;
use crate::tree::{Bounds, Node, NodeId};

/// A media type, and the clipboard's content in it.
pub type Format = (String, Vec<u8>);

/// How long the user has to click in an app that cannot be raised.
const CLICK_LIMIT: std::time::Duration = std::time::Duration::from_secs(3);

fn formats_of(text: &str) -> Vec<Format> {
    typing::formats_of(text).map(|(name, data)| (name.to_owned(), data.into())).into()
}

fn unavailable(what: &str) -> Error {
    Error::Unsupported(format!("this Wayland desktop does not let vent {what}; {USE_XWAYLAND}"))
}

pub struct WaylandApp {
    pid: u32,
    tree: Rc<AtspiApp>,
    compositor: Rc<Compositor>,
}

impl WaylandApp {
    pub(super) fn new(pid: u32, tree: Rc<AtspiApp>, compositor: Rc<Compositor>) -> Self {
        Self { pid, tree, compositor }
    }

    /// False only if the compositor says so.
    pub(super) fn has_windows(&self) -> bool {
        !self.views().is_ok_and(|all| all.is_empty())
    }

    fn sway(&self) -> Result<Sway> {
        self.compositor.sway().ok_or_else(|| unavailable("find, resize or close a window"))
    }

    /// The one that had the focus last comes first.
    fn views(&self) -> Result<Vec<View>> {
        let layout = self.sway()?.layout()?;
        let mut all: Vec<View> = layout
            .views
            .into_iter()
            .filter(|view| view.pid == self.pid && view.is_native)
            .collect();
        all.sort_by_key(|view| layout.by_focus.iter().position(|&id| id == view.id));
        Ok(all)
    }

    fn views_like(&self, title: &str) -> Result<Vec<View>> {
        Ok(titles::candidates(self.views()?, title, |view| &view.title))
    }

    /// Found without moving the focus.
    fn view_of(&self, surface: &Handle) -> Result<View> {
        let node = self.tree.read(surface)?;
        let mut all = self.views_like(&node.name)?;
        all.retain(|view| view.title == node.name || (view.is_focused && node.has_state("active")));
        if all.len() > 1 {
            all.retain(|view| view.is_focused == node.has_state("active"));
        }
        match <[View; 1]>::try_from(all) {
            Ok([view]) => Ok(view),
            Err(_) => Err(Error::Unsupported(
                "it is a pop-up, or cannot be told from another window with the same title"
                    .to_owned(),
            )),
        }
    }

    /// The windows and dialogs, by the app's own account, the active one first.
    fn titled_surfaces(&self) -> Result<Vec<(Handle, Node)>> {
        let mut all = self.tree.surfaces()?;
        all.retain(|(_, node)| !node.may_be_popup() || !node.name.is_empty());
        all.sort_by_key(|(_, node)| !node.has_state("active"));
        Ok(all)
    }

    fn front(&self) -> Result<Handle> {
        self.titled_surfaces()?
            .into_iter()
            .next()
            .map(|(surface, _)| surface)
            .ok_or(Error::WindowGone)
    }

    fn resize(&self, view: u32, [width, height]: [i32; 2]) -> Result<()> {
        let view = self.views()?.into_iter().find(|own| own.id == view).ok_or(Error::WindowGone)?;
        if !view.is_floating {
            return Err(Error::Unsupported(
                "the window is tiled, so its size is not its own".to_owned(),
            ));
        }
        let [width, height] =
            [width + view.outer[2] - view.content[2], height + view.outer[3] - view.content[3]];
        self.sway()?.run_on(view.id, &format!("resize set {width} px {height} px"))
    }
}

impl Windows for WaylandApp {
    fn list(&self) -> Result<Vec<Window>> {
        // sway still answers once the app has ended.
        let surfaces = self
            .titled_surfaces()
            .or_else(|error| self.compositor.sway().map(|_| Vec::new()).ok_or(error))?;
        let window = |id, [.., width, height]: Bounds, transient| Window {
            id,
            width: width.max(0) as u32,
            height: height.max(0) as u32,
            maximized: false,
            transient,
        };
        let is_dialog = |title: &str| {
            surfaces.iter().any(|(_, node)| node.name == title && node.role.is_dialog())
        };
        let mut all: Vec<Window> = match self.compositor.sway() {
            Some(_) => self
                .views()?
                .iter()
                .map(|view| window(view.id, view.content, is_dialog(&view.title)))
                .collect(),
            None => surfaces
                .iter()
                .map(|(handle, node)| {
                    window(
                        fnv::FnvBuildHasher::default().hash_one(handle) as u32,
                        self.tree.extents(handle).unwrap_or_default(),
                        node.role.is_dialog(),
                    )
                })
                .collect(),
        };
        all.sort_by_key(|window| {
            (window.transient, std::cmp::Reverse(window.width.saturating_mul(window.height)))
        });
        Ok(all)
    }

    fn front_surface(&self) -> Result<Option<Handle>> {
        let stacked = || self.views().into_iter().flatten().map(|view| view.title).collect();
        Ok(titles::front_surface(self.titled_surfaces()?, stacked))
    }

    fn front_title(&self) -> Result<Option<String>> {
        let mut surfaces = self.titled_surfaces()?;
        let dialogs: Vec<_> = surfaces.extract_if(.., |(_, node)| node.role.is_dialog()).collect();
        Ok(match self.compositor.sway() {
            Some(_) => self
                .views()?
                .into_iter()
                .map(|view| view.title)
                .find(|title| dialogs.iter().all(|(_, node)| node.name != *title)),
            None => surfaces.into_iter().next().map(|(_, node)| node.name),
        })
    }

    fn frame(&self, window: &Handle) -> Result<Bounds> {
        self.view_of(window).map(|view| view.content)
    }

    fn perform(&self, permit: Permit<WindowEffect>) -> Result<()> {
        let sway = self.sway()?;
        match permit.into_inner() {
            WindowEffect::Arrange { window, change } => {
                let view = self.view_of(&window)?;
                match change {
                    Arrangement::Resize(size) => self.resize(view.id, size),
                    Arrangement::Move([x, y]) => {
                        let [left, top] = [
                            x + view.outer[0] - view.content[0],
                            y + view.outer[1] - view.content[1],
                        ];
                        sway.run_on(view.id, &format!("move absolute position {left} {top}"))
                    }
                    Arrangement::Restore => sway.run_on(view.id, "fullscreen disable, focus"),
                    Arrangement::Close => sway.run_on(view.id, "kill"),
                    Arrangement::Minimize | Arrangement::Maximize => {
                        Err(unavailable("minimize or maximize a window"))
                    }
                }
            }
            WindowEffect::Resize(window) => {
                self.resize(window.id, [window.width as i32, window.height as i32])
            }
            // It asks as the close button does.
            WindowEffect::Close(window) => sway.run_on(window.id, "kill"),
            WindowEffect::Quit => {
                Err(Error::Unsupported("an app here ends when its windows close".to_owned()))
            }
        }
    }
}

impl Input for WaylandApp {
    fn focus(&self) -> Option<Focus> {
        let view = self.compositor.sway()?.focused()?;
        Some(Focus { window: view.id, owner: view.pid, is_own: view.pid == self.pid })
    }

    fn limitation(&self, need: Need) -> Option<Limitation> {
        self.compositor.limitation(need)
    }

    fn request(&self, need: Need) -> Option<Limitation> {
        let lack = |why: &str, remedy: &str| {
            Limitation::of(need, why, &format!("{remedy}; or {USE_XWAYLAND}"))
        };
        let can_raise =
            || self.compositor.can_raise() || soon(CLICK_LIMIT, || self.active_surface().is_some());
        self.limitation(need).or_else(|| match need {
            Need::Keys => Some(lack(
                &self.compositor.keys().err()?.to_string(),
                "allow remote control when the desktop asks",
            )),
            Need::Focus if !can_raise() => Some(lack(
                "another app is in front, and this Wayland desktop lets no program raise a window",
                "click in the app within 3 seconds of the call",
            )),
            Need::Focus | Need::Pointer => None,
        })
    }

    fn listen(&self) -> Result<Box<dyn Listener>> {
        Err(unavailable("hear clicks or keys"))
    }

    fn perform(&self, permit: Permit<InputEffect>) -> Result<()> {
        match permit.into_inner() {
            InputEffect::Focus(element) => self.give_focus(&element).map(drop),
            InputEffect::Activate => self.raise(&self.front()?).map(drop),
            InputEffect::Refocus(focus) => self.sway()?.run_on(focus.window, "focus"),
            InputEffect::EndEdit(element) => self.end_edit(&element),
            InputEffect::TypeText { element, text, paste, interrupt } => {
                typing::type_over(&self.tree, &element, (&text, paste), &interrupt, || {
                    self.keys_for(&element)
                })
            }
            InputEffect::TypeOn { element, text } => self.type_on(&element, &text),
            InputEffect::Keys { element, chord } => {
                typing::press(&self.keys_for(&element.map_or_else(|| self.front(), Ok)?)?, chord)
            }
            InputEffect::Point { window, pointing, .. } => self.point(&window, pointing),
            InputEffect::Dismiss(element) => self.dismiss(&element),
            InputEffect::Raw(_) => Err(unavailable("send input that is aimed at no element")),
        }
    }
}

impl Screen for WaylandApp {
    fn bounds(&self, element: &Handle) -> Result<Bounds> {
        Ok(self.scale_for(element)?.apply(self.tree.extents(element)?))
    }

    fn bounds_of_all(&self, seen: &Capture, elements: &[NodeId]) -> Vec<Option<Bounds>> {
        let mut scales = HashMap::new();
        let extents = self
            .tree
            .extents_of_all(&elements.iter().map(|&id| &seen.handles[id]).collect::<Vec<_>>());
        let place = |(&id, extents): (&NodeId, Option<Bounds>)| {
            let window = seen.tree.top_level(id);
            if seen.tree.ancestors(id).any(|up| up != window && pointer::is_popup(&seen.tree[up])) {
                return None;
            }
            let scale =
                *scales.entry(window).or_insert_with(|| self.scale_for(&seen.handles[window]).ok());
            Some(scale?.apply(extents.filter(Node::is_placed)?))
        };
        elements.iter().zip(extents).map(place).collect()
    }

    fn child_at(&self, parent: &Handle, at: [i32; 2]) -> Result<Option<Handle>> {
        self.tree.child_at(parent, self.scale_for(parent)?.undo(at))
    }
}
