//! Borrows the pasteboard for one paste, and puts back what was on it, in every type.

use super::sys::pasteboard;

pub type Item = Vec<(String, Vec<u8>)>;

// From nspasteboard.org. Clipboard managers keep no history of either, and password managers set the first.
const CONCEALED: &str = "org.nspasteboard.ConcealedType";
const TRANSIENT: &str = "org.nspasteboard.TransientType";

fn is_concealed(items: &[Item]) -> bool {
    items.iter().flatten().any(|(kind, _)| kind == CONCEALED)
}

pub fn holds_password() -> Option<bool> {
    pasteboard::read().map(|items| is_concealed(&items))
}

/// The pasteboard holds vent's text until this is dropped.
pub struct Loan {
    saved: Vec<Item>,
    change_count: isize,
}

impl Loan {
    /// `None` if the content could not be put back. A password is left alone, so that its owner can clear it.
    pub fn of(text: &str) -> Option<Self> {
        let saved = pasteboard::read().filter(|items| !is_concealed(items))?;
        let is_written = pasteboard::write(&[vec![
            ("public.utf8-plain-text".to_owned(), text.into()),
            (TRANSIENT.to_owned(), Vec::new()),
        ]]);
        Some(Self { saved, change_count: pasteboard::change_count() }).filter(|_| is_written)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        // What the person has copied meanwhile stays.
        if pasteboard::change_count() == self.change_count {
            pasteboard::write(&self.saved);
        }
    }
}
