//! Windows, input and pixels through X11.

mod bare;
mod display;
mod focus;
mod keyboard;
mod listen;
mod pixels;
mod prompt;
mod stack;

use std::cell::OnceCell;
use std::rc::Rc;

pub use self::display::{Address, COOKIE_KIND, Display};
pub use self::pixels::image;
pub use self::prompt::prompt;
use super::app::missing;
use super::atspi::AtspiApp;
use super::gesture::{Layer, Listener};
use super::{
    Capture, Error, Focus, Handle, Image, Input, InputEffect, Permit, RawInput, Result, Screen,
    Window, WindowEffect, Windows,
};
use crate::tree::{Bounds, Role};

/// One app's windows on an X server.
pub struct X11App {
    pid: u32,
    name: String,
    /// Without a tree, the app's only elements are its X windows.
    tree: Option<Rc<AtspiApp>>,
    address: Address,
    display: OnceCell<Result<Display>>,
}

impl X11App {
    pub(super) fn new(pid: u32, name: &str, tree: Option<Rc<AtspiApp>>, address: &Address) -> Self {
        Self {
            pid,
            name: name.to_owned(),
            tree,
            address: address.clone(),
            display: OnceCell::new(),
        }
    }

    /// Connects on first use, because reading a tree needs no X server.
    fn display(&self) -> Result<&Display> {
        self.display.get_or_init(|| Display::connect(&self.address)).as_ref().map_err(Clone::clone)
    }

    fn tree(&self) -> Result<&AtspiApp> {
        self.tree.as_deref().map_or_else(|| missing("an accessibility tree"), Ok)
    }

    fn type_over(&self, element: &Handle, text: &str) -> Result<()> {
        let tree = self.tree()?;
        let node = tree.read_input_target(element)?;
        if !node.has_state("editable") {
            return Err(Error::not_editable());
        }
        // Enter and Tab would submit or move on.
        if text.chars().any(|c| c.is_control() && (c != '\n' || node.role != Role::TextArea)) {
            let message = "this field must be typed into, and the text holds a control character";
            return Err(Error::Unsupported(message.to_owned()));
        }
        let window = focus::give(self, element)?;
        keyboard::replace_text(self.display()?, window, text, || tree.keeps_keyboard(element))
    }
}

pub fn send_raw(display: &Display, input: RawInput) -> Result<()> {
    match input {
        RawInput::Click { at, button, times } => pixels::click(display, at, button, times),
        RawInput::Strokes(chords) => keyboard::strike_all(display, chords),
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

    fn listen(&self) -> Result<Box<dyn Listener>> {
        if self.list()?.is_empty() {
            return Err(Error::Unsupported(
                "it has no X11 window, and Wayland reports no clicks or keys".to_owned(),
            ));
        }
        Ok(Box::new(listen::start(&self.address, self.pid)?))
    }

    fn perform(&self, permit: Permit<InputEffect>) -> Result<()> {
        let display = self.display()?;
        match permit.into_inner() {
            InputEffect::Focus(element) => focus::give(self, &element).map(drop),
            InputEffect::Activate => display.bring_forward(self.pid).map(drop),
            InputEffect::Refocus(focus) => display.activate(focus.window),
            InputEffect::EndEdit(element) => focus::end_edit(self, &element),
            InputEffect::TypeText { element, text } => self.type_over(&element, &text),
            InputEffect::TypeOn { element, text } => {
                keyboard::type_on(display, focus::give(self, &element)?, &text)
            }
            InputEffect::Keys { element, chord } => {
                let window = match element {
                    Some(element) => focus::give(self, &element)?,
                    None => display.bring_forward(self.pid)?,
                };
                keyboard::press(display, window, &chord)
            }
            InputEffect::Point { window, pointing } => {
                let window = focus::window_of(self, &window)?;
                display.activate(window)?;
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
        let tree = self.tree()?;
        let [x, y, width, height] = tree.extents(element)?;
        if !tree.is_gtk_4() {
            return Ok([x, y, width, height]);
        }
        let window = tree.lineage(element)?.pop().ok_or(Error::WindowGone)?;
        let [left, top, ..] =
            stack::inside_shadow(self.display()?, focus::window_of(self, &window)?)?;
        Ok([x.saturating_add(left), y.saturating_add(top), width, height])
    }

    fn picture(&self, window: &Handle) -> Result<Image> {
        stack::picture(self.display()?, self.pid, focus::window_of(self, window)?)
    }

    fn brightness(&self, window: &Window) -> Result<f64> {
        self.display()?.brightness(window)
    }
}
