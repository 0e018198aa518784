//! The seam between vent and a desktop, and the backends behind it.
//!
//! Calls are coarse and blocking, and each has a deadline. Nothing is ever retried here.

// Only a live backend reads an effect or fails in every way.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod effect;
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod error;
#[cfg(target_os = "linux")]
mod linux;
pub mod process;
pub mod recorded;
#[cfg_attr(not(target_os = "linux"), path = "sandbox/unsupported.rs")]
pub mod sandbox;

use std::time::Duration;

pub use effect::{Chord, Effect, Launch, Permit};
pub use error::Error;
use serde::Serialize;

use crate::base::Problem;
use crate::base::text::nearest;
use crate::tree::{Node, Tree};

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub trait Desktop {
    /// The running apps that have an accessibility tree.
    fn apps(&self) -> Result<Vec<AppInfo>>;
    fn open(&self, app: &AppInfo) -> Result<Box<dyn App>>;
}

pub trait App {
    fn info(&self) -> &AppInfo;
    fn capture(&self) -> Result<Capture>;
    fn read(&self, element: &Handle) -> Result<Node>;
    fn perform(&self, permit: Permit) -> Result<()>;
    /// Returns early when the app reports a change. That is only a hint: a read decides.
    fn wait_for_change(&self, limit: Duration);
    /// The app's windows as the window system knows them, the main one first.
    fn windows(&self) -> Result<Vec<Window>>;
    /// The mean brightness of a window's pixels, from 0 to 1.
    fn brightness(&self, window: &Window) -> Result<f64>;
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct AppInfo {
    pub name: String,
    pub pid: u32,
    /// The bundle id on macOS, and the desktop id on Linux. Empty if it has none.
    pub bundle_id: String,
    pub toolkit: String,
    /// Where the backend finds it.
    #[serde(skip)]
    address: String,
}

/// A native reference to an element. It means something within one process only.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    owner: String,
    object: String,
}

/// A tree, and beside it the handle of each node.
#[derive(Clone)]
pub struct Capture {
    pub tree: Tree,
    pub handles: Vec<Handle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub id: u32,
    pub width: u32,
    pub height: u32,
    pub maximized: bool,
    /// It belongs to another window, as a dialog does.
    pub transient: bool,
}

/// The desktop that vent itself runs on.
pub fn current() -> Result<Box<dyn Desktop>> {
    #[cfg(target_os = "linux")]
    return Ok(Box::new(linux::Linux::connect(&linux::Session::from_environment())?));
    #[cfg(not(target_os = "linux"))]
    Err(Error::Denied {
        cause: "vent has no backend for this system's live apps".to_owned(),
        remedy: "run `vent harness`, which measures recordings on any system".to_owned(),
    })
}

/// Matches without case: by id, then by whole name, then by part of a name.
pub fn find_app(desktop: &dyn Desktop, wanted: &str) -> Result<AppInfo, Problem> {
    let apps = desktop.apps()?;
    let lower = wanted.to_lowercase();
    let rules: [&dyn Fn(&AppInfo) -> bool; 4] = [
        &|app| app.bundle_id.to_lowercase() == lower,
        &|app| app.name.to_lowercase() == lower,
        &|app| app.pid.to_string() == lower,
        &|app| app.name.to_lowercase().contains(&lower),
    ];
    let mut matches =
        rules.iter().map(|rule| apps.iter().filter(|app| rule(app)).collect::<Vec<_>>());
    match matches.find(|found| !found.is_empty() && !lower.is_empty()).as_deref() {
        Some([app]) => Ok((*app).clone()),
        Some(several) => {
            Err(Problem::failed("app-ambiguous", format!("several apps match `{wanted}`"))
                .evidence(several.iter().map(|app| format!("{} (pid {})", app.name, app.pid)))
                .hint("give the whole name, or the pid"))
        }
        None => {
            let hint = match nearest(wanted, apps.iter().map(|app| app.name.as_str())) {
                Some(name) => format!("did you mean `{name}`?"),
                None => "start it first; `vent apps` lists the apps that vent can see".to_owned(),
            };
            Err(Problem::failed("app-not-found", format!("no running app matches `{wanted}`"))
                .hint(hint))
        }
    }
}
