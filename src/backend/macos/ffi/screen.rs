//! What the window server knows. None of it needs a grant, and none of it asks an app.

use super::Value;
use super::object::Object;
use crate::backend::macos::sys;

const WITHOUT_DESKTOP: u32 = 1 << 4;

pub struct Session {
    pub is_locked: bool,
    /// False while another user's session has the screen.
    pub is_on_console: bool,
}

pub struct Listed {
    pub pid: u32,
    pub owner: String,
    pub is_on_screen: bool,
    /// At the level of ordinary windows, and not that of menus or overlays.
    pub is_ordinary: bool,
    pub size: [f64; 2],
    pub place: [f64; 2],
    pub number: u32,
}

fn field(dictionary: &Object, key: &str) -> Value {
    Value::of(dictionary.entry(key))
}

/// Nothing outside a login session, as over SSH.
pub fn session() -> Option<Session> {
    // SAFETY: the result of a `Copy` call is ours.
    let session = unsafe { Object::owned(sys::CGSessionCopyCurrentDictionary()) }?;
    Some(Session {
        is_locked: field(&session, "CGSSessionScreenIsLocked").is_true(),
        is_on_console: field(&session, "kCGSSessionOnConsoleKey").number() != Some(0.0),
    })
}

/// The windows of every app on every Space.
pub fn windows() -> Vec<Listed> {
    // SAFETY: the result of a `Copy` call is ours.
    let all = unsafe { Object::owned(sys::CGWindowListCopyWindowInfo(WITHOUT_DESKTOP, 0)) };
    let describe = |window: Object| {
        let bounds = window.entry("kCGWindowBounds")?;
        Some(Listed {
            pid: field(&window, "kCGWindowOwnerPID").number()? as u32,
            owner: field(&window, "kCGWindowOwnerName").text().to_owned(),
            is_on_screen: field(&window, "kCGWindowIsOnscreen").is_true(),
            is_ordinary: field(&window, "kCGWindowLayer").number() == Some(0.0),
            number: field(&window, "kCGWindowNumber").number()? as u32,
            place: [field(&bounds, "X").number()?, field(&bounds, "Y").number()?],
            size: [field(&bounds, "Width").number()?, field(&bounds, "Height").number()?],
        })
    };
    all.and_then(|all| all.items()).into_iter().flatten().flatten().filter_map(describe).collect()
}
