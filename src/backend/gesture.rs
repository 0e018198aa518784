//! What a person does with the pointer and the keyboard, for recording a demonstration.

use std::time::Duration;

use xkeysym::key;

use crate::base::keys::{Chord, Modifiers};
use crate::tree::Bounds;

#[derive(Clone, Debug, PartialEq)]
pub enum Gesture {
    Press(Press),
    /// The first button came up at this point.
    Release([i32; 2]),
    /// A shortcut, or a key that makes no text.
    Keys(Chord),
    /// A key that makes text. Which one never leaves the backend, as it may be part of a password.
    Typing,
    Scroll {
        at: [i32; 2],
        is_down: bool,
    },
    /// Nothing more will be heard.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    Lost,
}

/// A button of the pointer went down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Press {
    /// On the screen.
    pub at: [i32; 2],
    pub button: MouseButton,
    pub held: Modifiers,
    /// It is the second of a double click.
    pub is_repeat: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MouseButton {
    Left,
    Right,
    Other,
}

impl Gesture {
    /// `symbol` is what the key makes with nothing held.
    pub(super) fn of_key(held: &[u32], symbol: Option<u32>) -> Self {
        const SHIFT: u32 = key::Shift_L;
        let is_named =
            |symbol: &u32| *symbol == key::space || (key::BackSpace..=key::Delete).contains(symbol);
        let is_shortcut = held.iter().any(|&modifier| modifier != SHIFT);
        let chord = symbol
            .filter(|symbol| is_shortcut || is_named(symbol))
            .map(|symbol| Chord { symbols: [held, &[symbol]].concat() });
        chord.filter(|chord| chord.name().is_some()).map_or(Self::Typing, Self::Keys)
    }
}

/// Hears the keys that go to one app, and clicks. It stops when it is dropped.
pub trait Listener {
    fn next(&self, limit: Duration) -> Option<Gesture>;
}

/// A part of the screen, and what a click there would reach.
#[derive(Clone)]
pub struct Layer {
    pub bounds: Bounds,
    pub owner: Owner,
}

#[derive(Clone, PartialEq)]
pub enum Owner {
    /// The app's window with this title. Its elements' bounds count from the layer's corner.
    Window(String),
    /// One of the app's menus, or another pop-up.
    Popup,
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    Other,
}
