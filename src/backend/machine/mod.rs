//! The machine apart from its apps: files, processes, commands and the clipboard.

mod command;
mod files;
mod place;
pub mod processes;

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

pub use self::command::{Invocation, Ran, run};
pub use self::place::Place;
use self::processes::{Process, Signal};
use super::process::within;
use super::{Effect, Error, Permit, outside};
use crate::base::Result;

const CLIPBOARD_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub enum Change {
    Write(Place, String),
    Trash(Place),
    Signal(Process, Signal),
    SetClipboard(String),
    Notify { title: String, message: String },
    Open { target: String, is_app: bool },
    Run(Invocation),
}

impl From<Change> for Effect {
    fn from(change: Change) -> Self {
        Self::Machine(Box::new(change))
    }
}

impl Change {
    /// For the audit log, which holds no content and no arguments.
    pub fn describe(&self) -> (&'static str, String) {
        match self {
            Self::Write(place, text) => {
                ("write", format!("{}, {} bytes", place.path.display(), text.len()))
            }
            Self::Trash(place) => ("trash", place.path.display().to_string()),
            Self::Signal(process, signal) => ("signal", format!("{signal:?} to {}", process.pid)),
            Self::SetClipboard(text) => ("set_clipboard", format!("{} bytes", text.len())),
            Self::Notify { .. } => ("notify", String::new()),
            Self::Open { target, .. } => {
                ("open", target.split(['?', '#']).next().unwrap_or_default().to_owned())
            }
            Self::Run(invocation) => ("run", invocation.program.display().to_string()),
        }
    }
}

/// On X11 the text is there for only as long as this is.
fn with_clipboard<T: Send + 'static>(
    work: impl FnOnce(&mut arboard::Clipboard) -> Result<T, arboard::Error> + Send + 'static,
) -> Result<T, Error> {
    static CLIPBOARD: Mutex<Option<arboard::Clipboard>> = Mutex::new(None);
    let done = within(CLIPBOARD_LIMIT, move || {
        let mut kept = CLIPBOARD.lock().unwrap_or_else(PoisonError::into_inner);
        let clipboard = kept.take().map_or_else(arboard::Clipboard::new, Ok)?;
        work(kept.insert(clipboard))
    });
    done.ok_or(Error::Busy)?.map_err(|error| Error::Denied {
        cause: format!("the clipboard cannot be used: {error}"),
        remedy: "start vent in a graphical session, or run `vent agent` there".to_owned(),
    })
}

/// Empty if it holds no text.
pub fn clipboard() -> Result<String, Error> {
    with_clipboard(|own| {
        own.get_text().or_else(|error| {
            matches!(error, arboard::Error::ContentNotAvailable).then(String::new).ok_or(error)
        })
    })
}

/// Any effect that is on no app, but for a command.
pub fn perform(permit: Permit) -> Result<()> {
    let change = match permit.into_effect() {
        Effect::Machine(change) => *change,
        other => return Ok(outside::input(other)?),
    };
    match change {
        Change::Write(place, text) => place.write(text.as_bytes()),
        Change::Trash(place) => place.trash(),
        Change::Signal(process, signal) => process.signal(signal),
        Change::SetClipboard(text) => Ok(with_clipboard(|own| own.set_text(text))?),
        Change::Notify { title, message } => Ok(outside::notify(&title, &message)?),
        Change::Open { target, is_app } => Ok(outside::open(&target, is_app)?),
        Change::Run(_) => {
            Err(Error::Unsupported("a command has an answer to wait for".to_owned()).into())
        }
    }
}
