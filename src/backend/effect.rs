//! Everything that vent can send to an app, by the trait that carries it out, and the permit for it.

use std::ffi::OsString;
use std::path::PathBuf;

use super::{Focus, Handle, Window};
use crate::base::clock::Interrupt;
use crate::base::keys::{Chord, Modifiers};
use crate::pack::Direction;

#[derive(Clone, Debug)]
pub enum Effect {
    Element(ElementEffect),
    Input(InputEffect),
    Window(WindowEffect),
}

/// Goes to one element through accessibility, and needs neither the focus nor the pointer.
#[derive(Clone, Debug)]
pub enum ElementEffect {
    /// An action by name: a native one, or an AX name such as `AXPress`.
    Action {
        element: Handle,
        name: String,
    },
    SetText {
        element: Handle,
        text: String,
    },
    /// Makes a row or tab the only selected one.
    Select(Handle),
    Scroll {
        element: Handle,
        direction: Direction,
    },
    Reveal(Handle),
    /// Scrolls the pane that holds the element so far down, in the units of its bounds.
    ScrollBy {
        element: Handle,
        distance: i32,
    },
    /// Makes a cell the current one, with no other selected.
    SelectCell {
        table: Handle,
        cell: Handle,
    },
    /// Selects all of its text, and fails unless the app then says that it is selected.
    SelectText(Handle),
}

/// Moves the focus, or sends keys or clicks.
#[derive(Clone, Debug)]
pub enum InputEffect {
    /// Brings the element's window forward and gives the element the keyboard.
    Focus(Handle),
    /// Brings the app forward, for when it shows no window to aim at.
    Activate,
    /// Gives the keyboard back to the window that had it.
    Refocus(Focus),
    /// Has the focused field lose the keyboard, which is when many apps store its text.
    EndEdit(Handle),
    /// Replaces the text through the keyboard, for fields that ignore a set value. With `paste` it goes
    /// through the clipboard, if what is there can be put back afterwards.
    TypeText {
        element: Handle,
        text: String,
        paste: bool,
        interrupt: Interrupt,
    },
    /// Keys that add text at the caret of the element, or of whatever has the focus in it.
    TypeOn {
        element: Handle,
        text: String,
    },
    /// Goes to an element that has the keyboard, or else to the app's front window.
    Keys {
        element: Option<Handle>,
        chord: Chord,
    },
    /// Brings the element's window forward. It goes only where the screen shows the app's own windows.
    Point {
        element: Handle,
        window: Handle,
        pointing: Pointing,
    },
    /// Cancels a dialog or closes a menu.
    Dismiss(Handle),
    Raw(RawInput),
}

/// Input that is aimed at no app, and reaches whatever is in front.
#[derive(Clone, Debug)]
pub enum RawInput {
    /// Moves the pointer, and presses an X11 button this often.
    Click { at: [i32; 2], button: u8, times: u8 },
    /// Keys, with no wait for the app between them.
    Strokes(Vec<Chord>),
}

#[derive(Clone, Debug)]
pub enum WindowEffect {
    Arrange {
        window: Handle,
        change: Arrangement,
    },
    /// Gives the window with this id this size.
    Resize(Window),
    /// Asks as the close button does, so the app may refuse or ask about unsaved work.
    Close(Window),
    /// Asks as the Quit command does. It is never forced.
    Quit,
}

impl ElementEffect {
    pub(super) fn element(&self) -> &Handle {
        match self {
            Self::Action { element, .. }
            | Self::SetText { element, .. }
            | Self::Scroll { element, .. }
            | Self::ScrollBy { element, .. }
            | Self::SelectCell { cell: element, .. }
            | Self::Select(element)
            | Self::Reveal(element)
            | Self::SelectText(element) => element,
        }
    }
}

impl InputEffect {
    pub(super) fn element(&self) -> Option<&Handle> {
        match self {
            Self::Focus(element)
            | Self::EndEdit(element)
            | Self::Dismiss(element)
            | Self::TypeText { element, .. }
            | Self::TypeOn { element, .. }
            | Self::Point { element, .. } => Some(element),
            Self::Keys { element, .. } => element.as_ref(),
            Self::Activate | Self::Refocus(_) | Self::Raw(_) => None,
        }
    }
}

impl From<ElementEffect> for Effect {
    fn from(effect: ElementEffect) -> Self {
        Self::Element(effect)
    }
}

impl From<InputEffect> for Effect {
    fn from(effect: InputEffect) -> Self {
        Self::Input(effect)
    }
}

impl From<RawInput> for Effect {
    fn from(input: RawInput) -> Self {
        Self::Input(InputEffect::Raw(input))
    }
}

impl From<WindowEffect> for Effect {
    fn from(effect: WindowEffect) -> Self {
        Self::Window(effect)
    }
}

/// Its points are on the screen.
#[derive(Clone, Copy, Debug)]
pub enum Pointing {
    Move([i32; 2]),
    Click {
        at: [i32; 2],
        is_right: bool,
        times: u8,
    },
    ModifiedClick {
        at: [i32; 2],
        is_right: bool,
        times: u8,
        modifiers: Modifiers,
    },
    /// By this many notches of a wheel; upwards if negative.
    Scroll {
        at: [i32; 2],
        notches: i32,
    },
    Drag([[i32; 2]; 2]),
}

impl Pointing {
    /// Where it starts and ends.
    pub fn ends(self) -> [[i32; 2]; 2] {
        match self {
            Self::Move(at)
            | Self::Click { at, .. }
            | Self::ModifiedClick { at, .. }
            | Self::Scroll { at, .. } => [at; 2],
            Self::Drag(both) => both,
        }
    }

    pub fn moved(self, to: impl Fn([i32; 2]) -> [i32; 2]) -> Self {
        match self {
            Self::Move(at) => Self::Move(to(at)),
            Self::Click { at, is_right, times } => Self::Click { at: to(at), is_right, times },
            Self::ModifiedClick { at, is_right, times, modifiers } => {
                Self::ModifiedClick { at: to(at), is_right, times, modifiers }
            }
            Self::Scroll { at, notches } => Self::Scroll { at: to(at), notches },
            Self::Drag(ends) => Self::Drag(ends.map(to)),
        }
    }

    pub(super) fn modifiers(self) -> Modifiers {
        if let Self::ModifiedClick { modifiers, .. } = self {
            modifiers
        } else {
            Modifiers::default()
        }
    }

    /// An app knows a drag by the points on the way. Some take the drop target from a second motion at the end.
    pub(super) fn way(self) -> impl Iterator<Item = [i32; 2]> {
        const STEPS: i32 = 12;
        let [from, to] = self.ends();
        (1..=STEPS)
            .chain([STEPS])
            .map(move |step| [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * step / STEPS))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrangement {
    Move([i32; 2]),
    Resize([i32; 2]),
    Minimize,
    Maximize,
    Restore,
    /// As the close button does, so the app may ask about unsaved work.
    Close,
}

#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// On macOS, the app's bundle.
    pub program: PathBuf,
    /// All of argv, the program's own name included.
    pub arguments: Vec<OsString>,
    pub environment: Vec<(OsString, OsString)>,
    pub folder: PathBuf,
    /// On macOS, files to open. A sandboxed app may not read those among its arguments.
    pub documents: Vec<PathBuf>,
    /// On macOS, whether it is started even if it is already running.
    pub is_new_instance: bool,
}

/// Permission to carry out one effect, once. Only `policy` issues permits, and only to `action`.
#[derive(Debug)]
pub struct Permit<E>(pub(super) E);

impl<E> Permit<E> {
    pub fn issue(effect: E) -> Self {
        Self(effect)
    }

    pub fn into_inner(self) -> E {
        self.0
    }
}
