//! Everything that vent can do to an app, and the permit that each such effect needs.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use super::{Focus, Handle, Window};
use crate::base::keys::Chord;
use crate::pack::Direction;

#[derive(Clone, Debug)]
pub enum Effect {
    /// An action by name: a native one, or an AX name such as `AXPress`.
    Action {
        element: Handle,
        name: String,
    },
    SetText {
        element: Handle,
        text: String,
    },
    /// Replaces the text key by key, for fields that ignore a set value.
    TypeText {
        element: Handle,
        text: String,
    },
    /// Has the focused field lose the keyboard, which is when many apps store its text.
    EndEdit(Handle),
    /// Brings the element's window forward and gives the element the keyboard.
    Focus(Handle),
    /// Goes to an element that has the keyboard, or else to the app's front window.
    Keys {
        element: Option<Handle>,
        chord: Chord,
    },
    /// Moves the pointer, and presses an X11 button this often. It hits whatever is there.
    Click {
        at: [i32; 2],
        button: u8,
        times: u8,
    },
    /// Keys for whichever window has the keyboard, with no wait for the app between them.
    Strokes(Vec<Chord>),
    /// Keys that add text at the caret of the element, or of whatever has the focus in it.
    TypeOn {
        element: Handle,
        text: String,
    },
    /// Brings the window forward. It goes only where the screen shows the app's own windows.
    Point {
        window: Handle,
        pointing: Pointing,
    },
    Arrange {
        window: Handle,
        change: Arrangement,
    },
    /// Makes a row or tab the only selected one.
    Select(Handle),
    Scroll {
        element: Handle,
        direction: Direction,
    },
    Reveal(Handle),
    /// Cancels a dialog or closes a menu.
    Dismiss(Handle),
    /// Brings the app forward, for when it shows no window to aim at.
    Activate,
    /// Gives the keyboard back to the window that had it.
    Refocus(Focus),
    /// Gives the window with this id this size.
    Resize(Window),
    /// Asks as the close button does, so the app may refuse or ask about unsaved work.
    Close(Window),
    /// Asks as the Quit command does. It is never forced.
    Quit,
    Launch(Launch),
    /// On the machine, and no app.
    Machine(Box<super::machine::Change>),
    /// Shows the pane in which the person lets vent reach other apps.
    OpenSettings,
    /// Stops a process group for `pause`, lets it go on for `run`, and repeats up to `times`.
    Throttle {
        group: u32,
        pause: Duration,
        run: Duration,
        times: u32,
    },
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
            Self::Move(at) | Self::Click { at, .. } | Self::Scroll { at, .. } => [at; 2],
            Self::Drag(both) => both,
        }
    }

    /// An app knows a drag by the points on the way.
    pub(super) fn way(self) -> impl Iterator<Item = [i32; 2]> {
        const STEPS: i32 = 12;
        let [from, to] = self.ends();
        (1..=STEPS)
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

impl Effect {
    pub(super) fn always_needs_keyboard(&self) -> bool {
        matches!(
            self,
            Self::TypeText { .. }
                | Self::EndEdit(_)
                | Self::Focus(_)
                | Self::Keys { .. }
                | Self::Click { .. }
                | Self::Strokes(_)
                | Self::TypeOn { .. }
                | Self::Point { .. }
                | Self::Dismiss(_)
                | Self::Activate
                | Self::Refocus(_)
        )
    }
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

/// Leave for one effect, once. Only `policy` issues permits; a test pins that.
#[derive(Debug)]
pub struct Permit(Effect);

impl Permit {
    pub fn issue(effect: Effect) -> Self {
        Self(effect)
    }

    pub(super) fn effect(&self) -> &Effect {
        &self.0
    }

    pub(super) fn into_effect(self) -> Effect {
        self.0
    }
}
