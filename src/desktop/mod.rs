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
pub mod turn;

use std::time::Duration;

pub use effect::{Effect, Launch, Permit};
pub use error::Error;
use serde::Serialize;

use crate::base::Problem;
use crate::base::text::nearest;
use crate::tree::{Node, NodeId, Tree};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A capture holds the start of a long text, which is enough to show and compare.
pub const CAPTURED_CHARACTERS: usize = 10_000;

/// What an app may need before it shows a tree.
pub const HOW_APPS_APPEAR: &str = "start Qt apps with QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1, Chromium and Electron \
    apps with ACCESSIBILITY_ENABLED=1 and --force-renderer-accessibility, and GTK apps without NO_AT_BRIDGE";

pub trait Desktop {
    /// The running apps that have an accessibility tree.
    fn apps(&self) -> Result<Vec<AppInfo>>;
    fn open(&self, app: &AppInfo) -> Result<Box<dyn App>>;
    /// How to start the installed app that has this id.
    fn launcher(&self, bundle_id: &str) -> Option<Launch>;
}

pub trait App {
    fn info(&self) -> &AppInfo;
    fn capture(&self) -> Result<Capture>;
    fn read(&self, element: &Handle) -> Result<Node>;
    /// All of an element's text, however long.
    fn text(&self, element: &Handle) -> Result<String>;
    /// The open windows and dialogs, with nothing of what is in them.
    fn surfaces(&self) -> Result<Vec<(Handle, Node)>>;
    /// Which of them the person used last. There is none if that cannot be told.
    fn front_surface(&self) -> Result<Option<Handle>>;
    fn perform(&self, permit: Permit) -> Result<()>;
    /// Whether the effect goes through the keyboard, which all apps of a desktop share.
    fn needs_keyboard(&self, effect: &Effect) -> bool;
    /// Whether a closed menu may list items that its app has since freed.
    fn has_stale_menus(&self) -> bool {
        false
    }
    /// The window that has the keyboard, whichever app's it is.
    fn focus(&self) -> Option<Focus>;
    fn edition(&self) -> Edition;
    /// Returns early when the app reports a change. That is only a hint: a read decides.
    fn wait_for_change(&self, limit: Duration);
    /// The app's windows as the window system knows them, the main one first.
    fn windows(&self) -> Result<Vec<Window>>;
    /// The title of the front one, dialogs aside.
    fn front_title(&self) -> Result<Option<String>>;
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
    /// It did not answer, so `name` is only that of its process.
    #[serde(skip)]
    pub is_silent: bool,
    /// Where the backend finds it.
    #[serde(skip)]
    address: String,
    /// Names the desktop, whose apps share one keyboard.
    #[serde(skip)]
    seat: String,
}

/// Which build of an app is running. Each field is empty when it cannot be found out.
#[derive(Clone, Debug, Default)]
pub struct Edition {
    pub version: String,
    pub locale: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Focus {
    window: u32,
    /// The window belongs to the app that was asked.
    pub is_own: bool,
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
    /// The nodes that lost a child while they were being read.
    pub torn: Vec<NodeId>,
}

impl Capture {
    /// A copy without the nodes that `keep` turns down, and without all below them.
    pub fn narrowed(&self, keep: impl Fn(NodeId) -> bool) -> Self {
        let (mut handles, mut torn) = (Vec::new(), Vec::new());
        let tree = self.tree.edited(|id, node| {
            (id == 0 || keep(id)).then(|| {
                torn.extend(self.torn.contains(&id).then_some(handles.len()));
                handles.push(self.handles[id].clone());
                node.clone()
            })
        });
        Self { tree, handles, torn }
    }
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
