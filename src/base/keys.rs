//! Key combinations, as packs and suites spell them.

use std::str::FromStr;

use serde::Deserialize;

use xkeysym::key;

use super::text::choices_hint;

/// Keys pressed together, such as `ctrl+shift+n`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Chord {
    /// X11 key symbols, which also serve as neutral key codes. Modifiers come first.
    pub symbols: Vec<u32>,
}

/// The modifier keys that are held during a click: Shift, Ctrl, Alt, and Super or Command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers([bool; 4]);

impl Modifiers {
    const SYMBOLS: [u32; 4] = [key::Shift_L, key::Control_L, key::Alt_L, key::Super_L];

    /// The one that adds to a selection on this platform.
    pub fn primary() -> Self {
        Self([false, !cfg!(target_os = "macos"), false, cfg!(target_os = "macos")])
    }

    pub fn among(held: &[u32]) -> Self {
        Self(Self::SYMBOLS.map(|symbol| held.contains(&symbol)))
    }

    pub fn symbols(self) -> impl Iterator<Item = u32> {
        Self::SYMBOLS
            .into_iter()
            .zip(self.0)
            .filter(|(_, is_held)| *is_held)
            .map(|(symbol, _)| symbol)
    }

    pub fn names(self) -> Vec<&'static str> {
        self.symbols()
            .filter_map(|held| Some(MODIFIERS.iter().find(|(_, symbol)| *symbol == held)?.0))
            .collect()
    }
}

impl FromStr for Modifiers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let symbol = |name: &str| {
            let known = MODIFIERS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
            known
                .map(|(_, symbol)| *symbol)
                .ok_or_else(|| choices_hint(name, &MODIFIERS.map(|(name, _)| name)))
        };
        let held: Vec<u32> = text.split('+').map(symbol).collect::<Result<_, _>>()?;
        Ok(Self::among(&held))
    }
}

pub const MAX_TYPED_CHARACTERS: usize = 10_000;

const MODIFIERS: [(&str, u32); 10] = [
    ("ctrl", key::Control_L),
    ("shift", key::Shift_L),
    ("alt", key::Alt_L),
    ("super", key::Super_L),
    ("cmd", key::Super_L),
    ("command", key::Super_L),
    ("meta", key::Super_L),
    ("control", key::Control_L),
    ("option", key::Alt_L),
    // The platform's usual shortcut modifier, so that one pack works on both platforms.
    ("mod", if cfg!(target_os = "macos") { key::Super_L } else { key::Control_L }),
];
const NAMED_KEYS: [(&str, u32); 19] = [
    ("enter", key::Return),
    ("escape", key::Escape),
    ("tab", key::Tab),
    ("space", key::space),
    ("plus", key::plus),
    ("backspace", key::BackSpace),
    ("delete", key::Delete),
    ("home", key::Home),
    ("end", key::End),
    ("left", key::Left),
    ("up", key::Up),
    ("right", key::Right),
    ("down", key::Down),
    ("pageup", key::Page_Up),
    ("pagedown", key::Page_Down),
    ("return", key::Return),
    ("esc", key::Escape),
    ("page_up", key::Page_Up),
    ("page_down", key::Page_Down),
];

/// The text with CRLF turned into LF, or an error if it cannot be typed.
pub fn typable(text: &str) -> Result<String, String> {
    let text = text.replace("\r\n", "\n");
    match text.chars().zip(1..).find(|(c, _)| c.is_control() && !matches!(c, '\n' | '\t')) {
        Some((c, place)) => Err(format!(
            "character {place} of `text` is U+{:04X}, which no key types",
            u32::from(c)
        )),
        None if text.chars().count() > MAX_TYPED_CHARACTERS => {
            Err(format!("`text` has over {MAX_TYPED_CHARACTERS} characters"))
        }
        None => Ok(text),
    }
}

impl Chord {
    pub fn enter() -> Self {
        Self { symbols: vec![key::Return] }
    }

    pub fn arrow(is_down: bool) -> Self {
        Self { symbols: vec![if is_down { key::Down } else { key::Up }] }
    }

    pub fn space() -> Self {
        Self { symbols: vec![key::space] }
    }

    pub fn escape() -> Self {
        Self { symbols: vec![key::Escape] }
    }

    /// The chord in pack syntax. `None` if a key has no name there.
    pub fn name(&self) -> Option<String> {
        let name = |&symbol: &u32| match MODIFIERS
            .iter()
            .chain(&NAMED_KEYS)
            .find(|(_, known)| *known == symbol)
        {
            Some((name, _)) => Some((*name).to_owned()),
            None if (key::F1..=key::F24).contains(&symbol) => {
                Some(format!("f{}", symbol - key::F1 + 1))
            }
            None => Self::character_of(symbol).map(String::from),
        };
        Some(self.symbols.iter().map(name).collect::<Option<Vec<_>>>()?.join("+"))
    }

    pub fn typing(text: &str) -> Vec<Self> {
        let symbol = |c| match c {
            '\n' => key::Return,
            '\t' => key::Tab,
            _ => Self::symbol_of(c),
        };
        text.chars().map(|c| Self { symbols: vec![symbol(c)] }).collect()
    }

    /// The character that the chord types, if it is a single character key.
    pub fn character(&self) -> Option<char> {
        let [symbol] = self.symbols[..] else { return None };
        Self::character_of(symbol)
    }

    fn character_of(symbol: u32) -> Option<char> {
        char::from_u32(symbol & 0xff_ffff).filter(|c| Self::symbol_of(*c) == symbol)
    }

    pub fn symbol_of(character: char) -> u32 {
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
        // In `ctrl++` the last `+` is the key.
        let lower = lower.strip_suffix("++").map(|rest| format!("{rest}+plus")).unwrap_or(lower);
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
            (Some(number @ 1..=24), _) => key::F1 + number - 1,
            (_, Ok(character)) if !character.is_control() => Self::symbol_of(character),
            _ => look_up(key, &NAMED_KEYS)?,
        });
        Ok(Self { symbols })
    }
}

impl serde::Serialize for Chord {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.name().serialize(out)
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
        for name in ["ctrl+shift+n", "f9", "alt+enter", "ctrl+plus", "ctrl+я", "\u{1171d}"] {
            assert_eq!(name.parse::<Chord>().unwrap().name().as_deref(), Some(name));
        }
        assert_eq!("F9".parse::<Chord>().unwrap().symbols, [0xffc6]);
        assert!("ctrl+escap".parse::<Chord>().unwrap_err().contains("`escape`?"));
    }
}
