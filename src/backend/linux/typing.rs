//! Typing and pasting, on any window system. Keys go wherever the focus is, so that is checked before each one.

use std::time::Duration;

use xkeysym::key;

use crate::backend::atspi::AtspiApp;
use crate::backend::{Accessibility, Error, Handle, Result};
use crate::base::clock::{Interrupt, soon};
use crate::base::keys::Chord;
use crate::tree::Role;

/// Asks clipboard managers to keep no history of the content. Password managers set it.
pub const SECRET: &str = "x-kde-passwordManagerHint";
pub const TEXT: &str = "text/plain;charset=utf-8";

/// What vent puts on the clipboard to paste a text.
pub fn formats_of(text: &str) -> [(&'static str, &str); 4] {
    [(TEXT, text), ("text/plain", text), ("UTF8_STRING", text), (SECRET, "secret")]
}
/// It is long, because an app that read the clipboard after it was put back would paste the person's own text.
const READ_LIMIT: Duration = Duration::from_secs(10);
/// How long a field may stay unchanged after the text was fetched. A clipboard manager may have been the reader.
const INSERT_LIMIT: Duration = Duration::from_millis(1500);

/// The keys for one window, which has been given the keyboard.
pub trait Keyboard {
    /// Returns false, having sent nothing, if the window no longer has the keyboard.
    fn send_chord(&self, chord: Chord) -> Result<bool>;
    /// `None`, with the clipboard untouched, if its content could not be put back.
    fn lend_clipboard(&self, text: &str) -> Option<Box<dyn Loan>>;
    /// Whether a character that the person's layout lacks is dropped, with no error.
    fn drops_characters(&self) -> bool {
        false
    }
}

/// The clipboard holds vent's text until this is dropped.
pub trait Loan {
    fn was_read(&self) -> bool;
}

fn unsupported(why: &str) -> Error {
    Error::Unsupported(why.to_owned())
}

pub fn press(keyboard: &dyn Keyboard, chord: Chord) -> Result<()> {
    match keyboard.send_chord(chord) {
        Ok(true) => Ok(()),
        Ok(false) => Err(unsupported("the focus moved, so the keys were not sent")),
        Err(error @ Error::OutcomeUnknown(_)) => Err(error),
        Err(error) => Err(Error::OutcomeUnknown(error.to_string())),
    }
}

fn shortcut(letter: char) -> Chord {
    Chord { symbols: vec![key::Control_L, Chord::symbol_of(letter)] }
}

/// A key at a time, for as long as the window has the keyboard.
pub fn type_on(keyboard: &dyn Keyboard, text: &str) -> Result<()> {
    send_all(Chord::typing(text), 0, |chord| keyboard.send_chord(chord))
}

/// Any failure leaves the outcome unknown, because even the key that failed may have arrived.
/// The first `preamble` keys are not characters of the text.
pub fn send_all(
    chords: Vec<Chord>,
    preamble: usize,
    send_one: impl Fn(Chord) -> Result<bool>,
) -> Result<()> {
    let total = chords.len() - preamble;
    for (count, chord) in chords.into_iter().enumerate() {
        let why = match send_one(chord) {
            Ok(true) => continue,
            Ok(false) => "the focus moved".to_owned(),
            Err(Error::OutcomeUnknown(why)) => why,
            Err(error) => error.to_string(),
        };
        return Err(Error::OutcomeUnknown(format!(
            "{why} after {} of {total} characters",
            count.saturating_sub(preamble)
        )));
    }
    Ok(())
}

/// Types over the focused field's text. `check` runs before each key, and says whether the field still has the focus.
fn replace_text(
    keyboard: &dyn Keyboard,
    text: &str,
    has_text: bool,
    check: impl Fn() -> Result<bool>,
) -> Result<()> {
    // Many message boxes send on a bare Enter, and all take Shift+Enter as a new line.
    let typed = text.chars().map(|c| {
        if c == '\n' { vec![key::Shift_L, key::Return] } else { vec![Chord::symbol_of(c)] }
    });
    // In an empty field, Backspace may delete the item before the field.
    let clear = [shortcut('a'), Chord { symbols: vec![key::BackSpace] }];
    let clear = &clear[..if has_text { 1 + usize::from(text.is_empty()) } else { 0 }];
    let chords = clear.iter().cloned().chain(typed.map(|symbols| Chord { symbols })).collect();
    send_all(chords, clear.len(), |chord| Ok(check()? && keyboard.send_chord(chord)?))
}

/// Replaces a field's text. `focus` gives it the keyboard, once the text is known to be fit for it.
pub fn type_over<K: Keyboard>(
    tree: &AtspiApp,
    element: &Handle,
    (text, paste): (&str, bool),
    interrupt: &Interrupt,
    focus: impl FnOnce() -> Result<K>,
) -> Result<()> {
    let node = tree.read_input_target(element)?;
    tree.require_editable(&node)?;
    // Enter and Tab would submit or move on. A text area takes a pasted tab.
    let is_allowed = |c: char| {
        !c.is_control() || (node.role == Role::TextArea && (c == '\n' || (c == '\t' && paste)))
    };
    if node.role == Role::Slider || !text.chars().all(is_allowed) {
        return Err(unsupported(
            "the element must be typed into, and cannot take this text: it holds a control character, or is no number",
        ));
    }
    let keyboard = &focus()?;
    let paste = paste || (keyboard.drops_characters() && !text.is_ascii());
    let is_editable = node.has_state("editable");
    let old = if paste || is_editable { tree.text(element)? } else { String::new() };
    let has_text = is_editable && !old.trim_end_matches('\n').is_empty();
    let check = || match interrupt.is_set() {
        true => Err(unsupported("it was interrupted")),
        false => Ok(tree.keeps_keyboard(element)),
    };

    // With no change to wait for, it could not be told when the clipboard may be put back.
    if paste && old == text {
        return Ok(());
    }
    let Some(loan) = paste.then(|| keyboard.lend_clipboard(text)).flatten() else {
        if text.contains('\t') {
            return Err(unsupported(
                "a tab must be pasted, and what is on the clipboard could not be put back",
            ));
        }
        return replace_text(keyboard, text, has_text, check);
    };
    for chord in has_text.then(|| shortcut('a')).into_iter().chain([shortcut('v')]) {
        if !check()? {
            return Err(unsupported("the focus moved, so nothing was pasted"));
        }
        press(keyboard, chord)?;
    }
    let has_changed = || {
        tree.flush();
        tree.text(element).is_ok_and(|now| now != old)
    };
    // A clipboard manager may have taken the content over, and serves it in vent's place.
    soon(READ_LIMIT, || loan.was_read() || has_changed());
    soon(INSERT_LIMIT, has_changed);
    drop(loan);
    // Some fields block pasting.
    if !has_changed() && !text.contains(['\t', '\n']) {
        return replace_text(keyboard, text, has_text, check);
    }
    Ok(())
}
