//! General tools for any app that the user has granted, and for those in a session.

mod app_context;
mod batch;
mod keys;
mod pointing;
mod presses;
mod query;
mod reads;
mod references;

pub use self::keys::{KeyList, PressKeys, TypeText};

pub use self::app_context::AppContext;
pub use self::references::{Origin, References};
use super::builtin::{Builtin, Toolset};
use crate::policy::Mode;

pub fn tools() -> Vec<Builtin> {
    let set = Toolset::Desktop;
    let read = Mode::ReadOnly;
    let write = Mode::ReadWrite;
    vec![
        Builtin::of::<reads::ListApps>(set, "list_apps", read),
        Builtin::of::<reads::ListWindows>(set, "list_windows", read),
        Builtin::of::<reads::ReadUi>(set, "read_ui", read),
        Builtin::of::<reads::FindElements>(set, "find_elements", read),
        Builtin::of::<reads::ReadText>(set, "read_text", read),
        Builtin::of::<reads::WaitFor>(set, "wait_for", read),
        Builtin::of::<reads::Screenshot>(set, "screenshot", read),
        Builtin::of::<reads::NetworkConnections>(set, "network_connections", read),
        Builtin::of::<presses::Click>(set, "click", write),
        Builtin::of::<TypeText>(set, "type_text", write),
        Builtin::of::<PressKeys>(set, "press_keys", write),
        Builtin::of::<presses::Scroll>(set, "scroll", write),
        Builtin::of::<presses::ChooseMenu>(set, "choose_menu", write),
        Builtin::of::<pointing::Drag>(set, "drag", write),
        Builtin::of::<pointing::ControlWindow>(set, "control_window", write),
        Builtin::of::<pointing::Pointer>(set, "pointer", write),
        Builtin::of::<batch::Batch>(set, "batch", write),
    ]
}

fn clamped(given: Option<i64>, default: usize, range: std::ops::RangeInclusive<usize>) -> usize {
    given.map_or(default, |number| {
        usize::try_from(number).unwrap_or(0).clamp(*range.start(), *range.end())
    })
}
