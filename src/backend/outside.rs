//! What needs no accessibility tree. Each backend has a module of this name, with these functions.

use super::{AppInfo, Image, Permit, RawInput, Result, no_backend};
use crate::tree::Platform;

macro_rules! on_platform {
    ($name:ident($($argument:expr),*)) => {
        match Platform::current() {
            #[cfg(target_os = "linux")]
            Platform::Linux => super::linux::outside::$name($($argument),*),
            #[cfg(any(target_os = "macos", test))]
            Platform::Macos => super::macos::outside::$name($($argument),*),
            #[allow(unreachable_patterns)]
            _ => Err(no_backend()),
        }
    };
}

/// What no other program can claim to be: its signing team on macOS, and its files on Linux.
pub fn identity_of(app: &AppInfo) -> Result<String> {
    on_platform!(identity_of(app))
}

/// The app's open network sockets, a line for each. Nothing that passes through them is read.
pub fn connections_of(app: &AppInfo) -> Result<Vec<String>> {
    on_platform!(connections_of(app))
}

/// Shows Allow and Deny. Only a click allows; Escape denies, and so does no answer.
pub fn prompt(question: &str, detail: &str) -> Result<bool> {
    on_platform!(prompt(question, detail))
}

/// Whether a password manager has marked the clipboard's content as secret.
pub fn clipboard_holds_password() -> Result<bool> {
    on_platform!(clipboard_holds_password())
}

/// The process that has the keyboard, if it can be told.
pub fn front_pid() -> Result<Option<u32>> {
    on_platform!(front_pid())
}

/// The main screen, a pixel to a point.
pub fn screen_picture() -> Result<Image> {
    on_platform!(screen_picture())
}

/// When a process started, as finely as the system tells.
pub fn start_of(pid: u32) -> Result<u64> {
    on_platform!(start_of(pid))
}

pub fn notify(title: &str, message: &str) -> Result<()> {
    on_platform!(notify(title, message))
}

/// A document, a folder or an address; or with `is_app`, an installed app by its name.
pub fn open(target: &str, is_app: bool) -> Result<()> {
    on_platform!(open(target, is_app))
}

/// Keys or a click for whatever is in front.
pub fn input(permit: Permit<RawInput>) -> Result<()> {
    on_platform!(input(permit.into_inner()))
}

/// Shows the pane of the system's settings in which the person lets vent reach other apps.
pub fn open_settings() -> Result<()> {
    #[cfg(any(target_os = "macos", test))]
    if Platform::current() == Platform::Macos {
        return super::macos::grant::open_settings();
    }
    Err(no_backend())
}
