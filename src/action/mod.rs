//! The only module that sends anything to an app or changes the machine.
//!
//! Every action takes the same steps: guard, lock, check that the target is ready, send, note what
//! was sent, confirm, settle. Callers differ only in their row of the table in `policy::guards`.
//! Reads are retried until a deadline. An effect is sent once, and never again.

mod cells;
mod choose;
mod compare;
mod context_menu;
mod controls;
mod covering;
mod dialogs;
mod driver;
mod executor;
mod fill;
mod find;
mod focus;
mod history;
mod keys;
mod known_rows;
mod lists;
mod locator;
mod menu;
mod mirror;
mod perform;
mod pointer;
mod raw;
mod ready;
mod sender;
pub mod settle;
// A grant is tied to a real process, which only Linux can identify without a signature.
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod virtual_list;
mod wheel;
mod window_filter;

pub use self::cells::{CellPlace, area_of, editor_of};
pub use self::choose::{is_drop_down, text_of_option};
pub use self::controls::is_selected;
pub use self::dialogs::open_in as open_dialogs;
pub use self::driver::{Confirmation, Driver, Resolver};
pub use self::executor::StepExecutor;
pub use self::fill::Fill;
pub use self::find::{Found, Rereads};
pub use self::history::{Detail, Entry, History, HistoryOptions, Lookup, Snapshot};
pub use self::lists::is_expanded;
pub use self::locator::{Locator, Purpose, locate, require_content, scope_for};
pub use self::perform::{Action, Ending, Followup};
pub use self::pointer::Button;
pub use self::raw::front_app;
pub use self::sender::{CallLog, Env, Sender, Sent};
pub use self::window_filter::WindowFilter;
