//! The Accessibility grant. It belongs to the program that macOS holds responsible for vent.

use super::sys::host;
use super::{bundle, denied, ffi};
use crate::backend::{Error, Result};

const PANE: &str = "System Settings > Privacy & Security > Accessibility";
const PANE_URL: &str =
    "x-apple.systempreferences:com.apple.preference.security?Privacy_Accessibility";

/// The terminal or editor that started vent, or vent itself if its parent disclaims responsibility.
pub fn holder() -> String {
    let Some(program) = host::responsible().and_then(host::program_of) else {
        return "the app that started vent, such as your terminal".to_owned();
    };
    match bundle::enclosing_app(&program).and_then(|app| Some((app.file_stem()?, app))) {
        Some((name, app)) => format!("{} ({})", name.display(), app.display()),
        None => program.display().to_string(),
    }
}

pub fn for_claude_desktop() -> String {
    // The kernel's path has symlinks resolved, and the permission belongs to the real file.
    let binary = host::program_of(std::process::id()).unwrap_or_else(|| "vent".into());
    format!("Claude Desktop does not share its permission, so {} needs its own", binary.display())
}

pub fn require() -> Result<()> {
    if ffi::is_trusted() { Ok(()) } else { Err(refusal()) }
}

/// For `kAXErrorAPIDisabled`, which can also follow a grant that has only just changed.
pub fn refusal() -> Error {
    let holder = holder();
    if ffi::is_trusted() {
        return denied(
            format!("macOS refuses accessibility calls, although {holder} has permission"),
            format!("remove it in {PANE}, add it again, and restart it"),
        );
    }
    denied(
        format!("{holder} has no Accessibility permission"),
        format!(
            "switch it on in {PANE}, or add it with + and Shift-Command-G; then restart it. `vent doctor` can open that pane"
        ),
    )
}

pub fn open_settings() -> Result<()> {
    match host::open_url(PANE_URL) {
        true => Ok(()),
        false => Err(denied("the settings did not open", format!("go to {PANE} yourself"))),
    }
}
