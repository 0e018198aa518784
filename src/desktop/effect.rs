//! Everything that vent can do to an app, and the permit that each such effect needs.

use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use serde::Deserialize;

use super::{Handle, Window};
use crate::base::text::choices_hint;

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
    Keys(Chord),
    /// Gives the window with this id this size.
    Resize(Window),
    /// Asks as the close button does, so the app may refuse or ask about unsaved work.
    Close(Window),
    Launch(Launch),
    /// Stops a process group for `pause`, lets it go on for `run`, and repeats up to `times`.
    Throttle {
        group: u32,
        pause: Duration,
        run: Duration,
        times: u32,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub program: PathBuf,
    /// All of argv, the program's own name included.
    pub arguments: Vec<OsString>,
    pub environment: Vec<(OsString, OsString)>,
    pub folder: PathBuf,
}

/// Leave for one effect, once. Only `policy` issues permits; a test pins that.
#[derive(Debug)]
pub struct Permit(Effect);

impl Permit {
    pub fn issue(effect: Effect) -> Self {
        Self(effect)
    }

    pub(super) fn into_effect(self) -> Effect {
        self.0
    }
}

/// Keys pressed together, such as `ctrl+shift+n`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Chord {
    /// X11 key symbols, which also serve as neutral key codes. Modifiers come first.
    pub(super) symbols: Vec<u32>,
}

const MODIFIERS: [(&str, u32); 4] =
    [("ctrl", 0xffe3), ("shift", 0xffe1), ("alt", 0xffe9), ("super", 0xffeb)];
const NAMED_KEYS: [(&str, u32); 15] = [
    ("enter", 0xff0d),
    ("escape", 0xff1b),
    ("tab", 0xff09),
    ("space", 0x20),
    ("plus", 0x2b),
    ("backspace", 0xff08),
    ("delete", 0xffff),
    ("home", 0xff50),
    ("end", 0xff57),
    ("left", 0xff51),
    ("up", 0xff52),
    ("right", 0xff53),
    ("down", 0xff54),
    ("pageup", 0xff55),
    ("pagedown", 0xff56),
];

impl Chord {
    pub(super) fn symbol_of(character: char) -> u32 {
        match u32::from(character) {
            code @ (0x20..=0x7e | 0xa0..=0xff) => code,
            code => 0x0100_0000 + code,
        }
    }
}

impl FromStr for Chord {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.to_lowercase();
        let mut words: Vec<&str> = lower.split('+').map(str::trim).collect();
        let key = words.pop().unwrap_or_default();
        let look_up = |word: &str, table: &[(&str, u32)]| {
            let names: Vec<&str> = table.iter().map(|(name, _)| *name).collect();
            let found = table.iter().find(|(name, _)| *name == word).map(|(_, symbol)| *symbol);
            found
                .ok_or_else(|| format!("no key is called `{word}`; {}", choices_hint(word, &names)))
        };
        let mut symbols =
            words.iter().map(|word| look_up(word, &MODIFIERS)).collect::<Result<Vec<_>, _>>()?;
        let function = key.strip_prefix('f').and_then(|n| n.parse::<u32>().ok());
        symbols.push(match (function, key.parse::<char>()) {
            (Some(number @ 1..=24), _) => 0xffbd + number,
            (_, Ok(character)) if !character.is_control() => Self::symbol_of(character),
            _ => look_up(key, &NAMED_KEYS)?,
        });
        Ok(Self { symbols })
    }
}

impl TryFrom<String> for Chord {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chords_parse_in_any_case() {
        assert_eq!("Ctrl + Shift+N".parse::<Chord>().unwrap().symbols, [0xffe3, 0xffe1, 0x6e]);
        assert_eq!("F9".parse::<Chord>().unwrap().symbols, [0xffc6]);
        assert!("ctrl+escap".parse::<Chord>().unwrap_err().contains("`escape`?"));
    }
}
