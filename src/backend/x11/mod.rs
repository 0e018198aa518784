//! Windows, input and pixels through X11.

mod bare;
mod clipboard;
mod display;
mod focus;
mod keyboard;
mod listen;
mod pixels;
mod placement;
mod prompt;
mod stack;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

pub use self::clipboard::{
    Format, holds_password as clipboard_holds_password, serve as serve_clipboard,
};
pub use self::display::{Address, COOKIE_KIND, Display};
use self::keyboard::WindowKeys;
pub use self::pixels::image;
pub use self::prompt::prompt;
use super::linux::typing;

use super::app::{bars_around, missing};
use super::atspi::AtspiApp;
use super::gesture::{Layer, Listener};
use super::{
    Capture, Error, Focus, Handle, Image, Input, InputEffect, Limitation, Need, Permit, RawInput,
    Result, Screen, Window, WindowEffect, Windows,
};

use crate::tree::{Bounds, NodeId};

/// One app's windows on an X server.
pub struct X11App {
    pid: u32,
    name: String,
    /// Without a tree, the app's only elements are its X windows.
    tree: Option<Rc<AtspiApp>>,
    address: Address,
    display: OnceCell<Result<Display>>,
    /// The windows of the current outline.
    bars: Cell<Vec<u32>>,
}

impl X11App {
    pub(super) fn new(pid: u32, name: &str, tree: Option<Rc<AtspiApp>>, address: &Address) -> Self {
        Self {
            pid,
            name: name.to_owned(),
            tree,
            address: address.clone(),
            display: OnceCell::new(),
            bars: Cell::default(),
        }
    }

    /// Connects on first use, because reading a tree needs no X server.
    fn display(&self) -> Result<&Display> {
        self.display.get_or_init(|| Display::connect(&self.address)).as_ref().map_err(Clone::clone)
    }

    /// The process and the title of a dialog that another process has attached to one of the app's windows.
    pub(super) fn foreign_dialog(&self) -> Option<(u32, String)> {
        let pid = self.pid;
        let find = move |s: &display::Server| {
            let owner = |window: u32| s.numbers(window, "_NET_WM_PID").ok()?.pop();
            let attached = |(window, parent): (u32, u32)| {
                let other =
                    owner(window).filter(|&other| other != pid && owner(parent) == Some(pid))?;
                s.titles_of(other)
                    .ok()?
                    .into_iter()
                    .find(|(known, _)| known.id == window)
                    .map(|(_, title)| (other, title))
            };
            let mut asked = Vec::new();
            for window in s.numbers(s.root, "_NET_CLIENT_LIST")? {
                asked.push((window, s.request_numbers(window, "WM_TRANSIENT_FOR")?));
            }
            let dialogs = asked
                .into_iter()
                .filter_map(|(window, parent)| Some((window, parent().ok()?.pop()?)));
            Ok(dialogs.into_iter().find_map(attached))
        };
        self.display().ok()?.ask(find).ok()?
    }

    fn tree(&self) -> Result<&AtspiApp> {
        self.tree.as_deref().map_or_else(|| missing("an accessibility tree"), Ok)
    }

    fn keys_for(&self, window: u32) -> Result<WindowKeys<'_>> {
        Ok(WindowKeys { display: self.display()?, address: &self.address, window })
    }

    /// The titles of its windows, none of which a native Wayland app has.
    pub(super) fn titles(&self) -> Vec<String> {
        let all = self.display().and_then(|display| display.titles_of(self.pid));
        all.into_iter().flatten().map(|(_, title)| title).collect()
    }
}

pub fn send_raw(display: &Display, input: RawInput) -> Result<()> {
    keyboard::require_no_held_modifier(display)?;
    match input {
        RawInput::Click { at, button, times } => pixels::click(display, at, button, times),
        RawInput::Strokes(chords) => keyboard::send_chords(display, chords),
    }
}

impl Windows for X11App {
    fn list(&self) -> Result<Vec<Window>> {
        self.display()?.windows_of(self.pid)
    }

    fn front_surface(&self) -> Result<Option<Handle>> {
        focus::front_surface(self)
    }

    fn front_title(&self) -> Result<Option<String>> {
        let mut titled = self.display()?.titles_of(self.pid)?.into_iter();
        Ok(titled.find(|(window, _)| !window.transient).map(|(_, title)| title))
    }

    fn frame(&self, window: &Handle) -> Result<Bounds> {
        stack::frame(self.display()?, focus::window_of(self, window)?)
    }

    fn layers(&self, _: &Capture) -> Result<Vec<Layer>> {
        stack::layers(
            self.display()?,
            self.pid,
            self.tree.as_ref().is_some_and(|tree| tree.is_gtk_4()),
        )
    }

    fn perform(&self, permit: Permit<WindowEffect>) -> Result<()> {
        let display = self.display()?;
        match permit.into_inner() {
            WindowEffect::Arrange { window, change } => {
                stack::arrange(display, focus::window_of(self, &window)?, change)
            }
            WindowEffect::Resize(window) => display.resize(&window),
            WindowEffect::Close(window) => display.close(window.id),
            WindowEffect::Quit => {
                Err(Error::Unsupported("an app here ends when its windows close".to_owned()))
            }
        }
    }
}

impl Input for X11App {
    fn focus(&self) -> Option<Focus> {
        self.display().ok()?.focus(self.pid)
    }

    fn limitation(&self, need: Need) -> Option<Limitation> {
        let remedy = "start vent in the app's own session, with its DISPLAY or WAYLAND_DISPLAY";
        self.display().err().map(|error| Limitation::of(need, &error.to_string(), remedy))
    }

    fn listen(&self) -> Result<Box<dyn Listener>> {
        if self.list()?.is_empty() {
            return Err(Error::Unsupported("it has no X11 window".to_owned()));
        }
        Ok(Box::new(listen::start(&self.address, self.pid)?))
    }

    fn perform(&self, permit: Permit<InputEffect>) -> Result<()> {
        let display = self.display()?;
        let effect = permit.into_inner();
        if matches!(
            effect,
            InputEffect::TypeText { .. }
                | InputEffect::TypeOn { .. }
                | InputEffect::Keys { .. }
                | InputEffect::Point { .. }
        ) {
            keyboard::require_no_held_modifier(display)?;
        }
        match effect {
            InputEffect::Focus(element) => focus::give(self, &element).map(drop),
            InputEffect::Activate => display.bring_forward(self.pid).map(drop),
            InputEffect::Refocus(focus) => display.activate(focus.window),
            InputEffect::EndEdit(element) => focus::end_edit(self, &element),
            InputEffect::TypeText { element, text, paste, interrupt } => {
                typing::type_over(self.tree()?, &element, (&text, paste), &interrupt, || {
                    self.keys_for(focus::give(self, &element)?)
                })
            }
            InputEffect::TypeOn { element, text } => {
                typing::type_on(&self.keys_for(focus::give(self, &element)?)?, &text)
            }
            InputEffect::Keys { element, chord } => {
                let window = match element {
                    Some(element) => focus::give(self, &element)?,
                    None => display.bring_forward(self.pid)?,
                };
                typing::press(&self.keys_for(window)?, chord)
            }
            InputEffect::Point { window, pointing, .. } => {
                let window = focus::window_of(self, &window)?;
                // Activating the window would close a list or menu that is open in it.
                if !(display.has_keyboard(window) && display.is_keyboard_grabbed()) {
                    display.activate(window)?;
                }
                stack::point(display, self.pid, window, pointing)
            }
            InputEffect::Dismiss(element) => focus::dismiss(self, &element),
            InputEffect::Raw(input) => send_raw(display, input),
        }
    }
}

impl Screen for X11App {
    fn image(&self) -> Result<Image> {
        pixels::image(self.display()?)
    }

    fn bounds(&self, element: &Handle) -> Result<Bounds> {
        placement::bounds(self, element)
    }

    fn bounds_of_all(&self, seen: &Capture, elements: &[NodeId]) -> Vec<Option<Bounds>> {
        placement::bounds_of_all(self, seen, elements)
    }

    fn child_at(&self, parent: &Handle, at: [i32; 2]) -> Result<Option<Handle>> {
        placement::child_at(self, parent, at)
    }

    fn picture(&self, window: &Handle) -> Result<Image> {
        stack::picture(self.display()?, self.pid, focus::window_of(self, window)?)
    }

    fn pointer(&self) -> Result<[i32; 2]> {
        pixels::pointer(self.display()?)
    }

    fn highlight(&self, places: &[Bounds]) -> Result<()> {
        self.bars.set(pixels::replace_bars(
            self.display()?,
            self.bars.take(),
            bars_around(places),
        )?);
        Ok(())
    }

    fn brightness(&self, window: &Window) -> Result<f64> {
        self.display()?.brightness(window)
    }
}
