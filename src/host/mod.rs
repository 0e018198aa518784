//! Host access outside apps: sandboxes, files, processes, commands, clipboard and login service.

mod app_bundle;
mod command;
mod files;
mod place;
pub mod processes;
#[cfg(target_os = "linux")]
pub mod sandbox;
pub mod service;
mod test_environments;
mod throttle;

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

pub use self::app_bundle::AppBundle;
pub use self::command::{Invocation, Ran, run};
pub use self::place::Place;
use self::processes::{Process, Signal};
pub use self::test_environments::*;
pub use self::throttle::{Throttle, Throttling};
use crate::backend::{Error, Permit, outside};
use crate::base::Result;
use crate::process::within;

const CLIPBOARD_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub enum Change {
    Write(Place, String),
    Trash(Place),
    Signal(Process, Signal),
    SetClipboard(String),
    Notify {
        title: String,
        message: String,
    },
    Open {
        target: String,
        is_app: bool,
    },
    /// Opens the settings pane where the user grants vent the Accessibility permission.
    #[cfg_attr(not(any(target_os = "macos", test)), allow(dead_code))]
    OpenSettings,
}

/// Keeps one clipboard handle alive, because on X11 copied text is lost when it is dropped.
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
    // This also gives the error for a missing desktop.
    with_clipboard(|_| Ok(()))?;
    if outside::clipboard_holds_password()? {
        return Err(Error::Unsupported(
            "the clipboard holds a password, which vent never reads".to_owned(),
        ));
    }
    with_clipboard(|clipboard| {
        clipboard.get_text().or_else(|error| {
            matches!(error, arboard::Error::ContentNotAvailable).then(String::new).ok_or(error)
        })
    })
}

pub fn perform(permit: Permit<Change>) -> Result<()> {
    match permit.into_inner() {
        Change::Write(place, text) => place.write(text.as_bytes()),
        Change::Trash(place) => place.trash(),
        Change::Signal(process, signal) => process.signal(signal),
        Change::SetClipboard(text) => Ok(with_clipboard(|clipboard| clipboard.set_text(text))?),
        Change::Notify { title, message } => Ok(outside::notify(&title, &message)?),
        Change::Open { target, is_app } => Ok(outside::open(&target, is_app)?),
        Change::OpenSettings => Ok(outside::open_settings()?),
    }
}
