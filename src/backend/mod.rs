//! The seam between vent and a desktop, and the backends behind it.
//!
//! Calls are coarse and blocking, and each has a deadline. Nothing is ever retried here.

// Each platform leaves some fields of an effect unread.
#[allow(dead_code)]
mod effect;
mod error;
pub mod gesture;
mod image;
#[cfg(target_os = "linux")]
mod linux;
pub mod lock;
pub mod machine;
#[cfg(any(target_os = "macos", test))]
pub mod macos;
mod naming;
mod outside;
pub mod process;
mod reaper;
pub mod replay;
#[cfg(target_os = "linux")]
pub mod sandbox;
mod scope;
pub mod service;
mod walk;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

pub use effect::{Arrangement, Effect, Launch, Permit, Pointing};
pub use error::Error;
pub use image::Image;
pub use naming::{find_among, find_app};
pub use outside::{connections_of, front_pid, identity_of, prompt, screen_picture};
pub use scope::Scope;
use serde::Serialize;

use self::gesture::{Layer, Listener};
use crate::tree::{Bounds, Node, NodeId, Platform, Tree};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A capture holds the start of a long text, which is enough to show and compare.
pub const CAPTURED_CHARACTERS: usize = 10_000;

/// What an app may need before it shows a tree.
pub fn how_apps_appear() -> &'static str {
    match Platform::current() {
        Platform::Linux => {
            "start Qt apps with QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1, Chromium and Electron \
    apps with ACCESSIBILITY_ENABLED=1 and --force-renderer-accessibility, and GTK apps without NO_AT_BRIDGE"
        }
        Platform::Macos => "check that it runs as the same user, with a window on this Space",
    }
}

pub trait Desktop {
    /// The running apps that have an accessibility tree.
    fn apps(&self) -> Result<Vec<AppInfo>>;
    /// The apps that have windows and no tree. Opened, each shows its windows with nothing in them.
    fn bare_apps(&self, _others: &[AppInfo]) -> Vec<AppInfo> {
        Vec::new()
    }
    fn open(&self, app: &AppInfo) -> Result<Box<dyn App>>;
    /// How to start the installed app that has this id.
    fn launcher(&self, bundle_id: &str) -> Option<Launch>;
    /// How to start a running app again, on one more file. Ask before it quits.
    fn relauncher(&self, app: &AppInfo, reopen: Option<&Path>) -> Result<Launch>;
    /// Starts a program that outlives vent, and returns its pid.
    fn launch(&self, permit: Permit) -> Result<u32>;
    fn is_running(&self, pid: u32) -> bool;
}

/// Where a suite starts an app: a sandbox on Linux, and a scratch folder on a Mac.
pub trait TestEnvironment {
    /// It has a random name, and goes when the site is dropped.
    fn folder(&self) -> &Path;
    /// Where the app's files are.
    fn home(&self) -> PathBuf;
    /// Whether it is apart from the person's desktop, and ends all that runs in it by itself.
    fn is_private(&self) -> bool;
    fn desktop(&self) -> Result<Box<dyn Desktop>>;
    /// Has the app start in a locale such as `de_DE`, or else in English.
    fn localise(&self, launch: &mut Launch, locale: Option<&str>) -> Result<()>;
    /// All that a program needs to run on it, if it is private.
    fn environment(&self) -> Option<&[(OsString, OsString)]> {
        None
    }
    /// Returns the pid, which on Linux is that of its process group too.
    fn launch(&self, permit: Permit) -> Result<u32>;
    /// The last thing that an app wrote to standard error, where that can be known.
    fn last_app_error(&self) -> Option<String>;
}

/// How an app is brought to an end.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(any(target_os = "macos", test)), allow(dead_code))]
pub enum Ending {
    WithItsWindows,
    /// It takes [`Effect::Quit`].
    OnRequest,
    /// It is part of the desktop.
    Never,
}

pub trait App {
    fn info(&self) -> &AppInfo;
    fn capture(&self) -> Result<Capture>;
    /// A quicker capture. Structure, roles, labels and states are as they are now; bounds may be
    /// missing, and what the scope does not need may be left out or remembered.
    fn partial_capture(&self, _scope: &Scope) -> Result<Capture> {
        self.capture()
    }
    /// How many messages have been sent to the app, where that is counted.
    fn messages(&self) -> Option<u64> {
        None
    }
    fn read(&self, element: &Handle) -> Result<Node>;
    /// All of an element's text, however long.
    fn text(&self, element: &Handle) -> Result<String>;
    /// The open windows, dialogs and sheets, with nothing of what is in them.
    fn surfaces(&self) -> Result<Vec<(Handle, Node)>>;
    /// Which of them the person used last. There is none if that cannot be told.
    fn front_surface(&self) -> Result<Option<Handle>>;
    fn perform(&self, permit: Permit) -> Result<()>;
    /// Whether the effect goes through the keyboard, which all apps of a desktop share.
    fn needs_keyboard(&self, effect: &Effect) -> bool;
    /// Whether the items of a closed menu may be out of date, or freed.
    fn has_stale_menus(&self) -> bool {
        false
    }
    fn ending(&self) -> Ending {
        Ending::WithItsWindows
    }
    /// The window that has the keyboard, whichever app's it is.
    fn focus(&self) -> Option<Focus>;
    fn version(&self) -> AppVersion;
    /// Returns early when the app reports a change. That is only a hint: a read decides.
    fn wait_for_change(&self, limit: Duration);
    /// The app's windows as the window system knows them, the main one first.
    fn windows(&self) -> Result<Vec<Window>>;
    /// The title of the front one, dialogs aside.
    fn front_title(&self) -> Result<Option<String>>;
    /// The mean brightness of a window's pixels, from 0 to 1.
    fn brightness(&self, window: &Window) -> Result<f64>;
    /// The whole screen that the app is on.
    fn screen_image(&self) -> Result<Image> {
        Err(no_pixels())
    }
    /// Where an element is in that image.
    fn screen_bounds(&self, _element: &Handle) -> Result<Bounds> {
        Err(no_pixels())
    }
    /// Where a window's content is on the screen.
    fn frame(&self, window: &Handle) -> Result<Bounds> {
        self.screen_bounds(window)
    }
    /// That part of the screen, a pixel to a point, with nothing of any other app in it.
    fn picture(&self, _window: &Handle) -> Result<Image> {
        Err(no_pixels())
    }
    /// Whether the bounds in a capture can be trusted as places.
    fn has_sound_bounds(&self) -> bool {
        true
    }
    fn listen(&self) -> Result<Box<dyn Listener>> {
        Err(Error::Unsupported("nobody can use this app".to_owned()))
    }
    /// What is on the screen now, the front first. `seen` is a recent capture.
    fn layers(&self, _seen: &Capture) -> Result<Vec<Layer>> {
        Ok(Vec::new())
    }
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
    /// Another name that a person knows it by: on macOS, the one that Finder shows.
    #[serde(skip)]
    alias: String,
    /// When its process started, where the backend has to tell that from a later one with its pid.
    #[serde(skip)]
    #[cfg_attr(not(any(target_os = "macos", test)), allow(dead_code))]
    started: u64,
    /// Where the backend finds it.
    #[serde(skip)]
    address: String,
    /// Names the desktop, whose apps share one keyboard.
    #[serde(skip)]
    seat: String,
}

impl AppInfo {
    /// A process that no backend knows as an app.
    pub fn called(name: &str, pid: u32) -> Self {
        Self { name: name.to_owned(), pid, ..Self::any_here() }
    }

    /// Stands for all apps of vent's own desktop, where only that matters.
    pub fn any_here() -> Self {
        Self { seat: own_seat(), ..Self::default() }
    }
}

/// The name of vent's own desktop. A Mac has only one, whose name is empty.
pub fn own_seat() -> String {
    let display = std::env::var("DISPLAY").ok();
    display.filter(|_| Platform::current() == Platform::Linux).unwrap_or_default()
}

/// Which build of an app is running. Each field is empty when it cannot be found out.
#[derive(Clone, Debug, Default)]
pub struct AppVersion {
    pub version: String,
    pub locale: String,
    /// A file that changes when the app is updated.
    pub program: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Focus {
    window: u32,
    owner: u32,
    /// The window belongs to the app that was asked.
    pub is_own: bool,
}

/// A native reference to an element. It means something within one process only.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    owner: String,
    object: String,
    /// Compared with `CFEqual`.
    #[cfg(any(target_os = "macos", test))]
    element: Option<macos::Element>,
}

impl Handle {
    fn named(owner: &str, object: &str) -> Self {
        Self {
            owner: owner.to_owned(),
            object: object.to_owned(),
            #[cfg(any(target_os = "macos", test))]
            element: None,
        }
    }
}

/// A tree, and beside it the handle of each node.
#[derive(Clone)]
pub struct Capture {
    pub tree: Tree,
    pub handles: Vec<Handle>,
    /// The nodes that lost a child while they were being read.
    pub changed_during_read: Vec<NodeId>,
    /// Why the app's content is missing from the tree, which then shows nothing to be absent.
    pub obstacle: Option<Error>,
    /// Something was left out or remembered, so a capture might show more.
    pub is_partial: bool,
}

impl Capture {
    /// A copy without the nodes that `keep` turns down, and without all below them.
    pub fn narrowed(&self, keep: impl Fn(NodeId) -> bool) -> Self {
        let mut handles = Vec::new();
        let mut changed_during_read = Vec::new();
        let tree = self.tree.edited(|id, node| {
            (id == 0 || keep(id)).then(|| {
                changed_during_read
                    .extend(self.changed_during_read.contains(&id).then_some(handles.len()));
                handles.push(self.handles[id].clone());
                node.clone()
            })
        });
        Self {
            tree,
            handles,
            changed_during_read,
            obstacle: self.obstacle.clone(),
            is_partial: self.is_partial,
        }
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

fn no_pixels() -> Error {
    Error::Unsupported("vent takes screenshots and moves the pointer on X11 only".to_owned())
}

/// The desktop that vent itself runs on.
pub fn current() -> Result<Box<dyn Desktop>> {
    match Platform::current() {
        #[cfg(target_os = "linux")]
        Platform::Linux => {
            Ok(Box::new(linux::Linux::connect(&linux::Session::from_environment())?))
        }
        #[cfg(any(target_os = "macos", test))]
        Platform::Macos => Ok(Box::new(macos::Mac::connect()?)),
        #[allow(unreachable_patterns)]
        _ => Err(no_backend()),
    }
}

/// A sandbox that can pass between threads.
pub fn new_sandbox() -> Result<Box<dyn TestEnvironment + Send>> {
    match Platform::current() {
        #[cfg(target_os = "linux")]
        Platform::Linux => Ok(Box::new(sandbox::Sandbox::start()?)),
        _ => require_sandboxes().and(Err(no_backend())),
    }
}

pub fn require_sandboxes() -> Result<()> {
    let refusal = || Error::Denied {
        cause: "test sessions need Linux".to_owned(),
        remedy: "use the desktop tools on a granted app instead".to_owned(),
    };
    (Platform::current() == Platform::Linux).then_some(()).ok_or_else(refusal)
}

/// With a tree or without. On a Mac that needs no permission.
pub fn running_apps() -> Result<Vec<AppInfo>> {
    #[cfg(any(target_os = "macos", test))]
    if Platform::current() == Platform::Macos {
        return Ok(macos::running_apps());
    }
    all_apps(current()?.as_ref())
}

pub fn all_apps(desktop: &dyn Desktop) -> Result<Vec<AppInfo>> {
    let apps = desktop.apps()?;
    Ok([desktop.bare_apps(&apps), apps].concat())
}

pub fn new_test_environment() -> Result<Box<dyn TestEnvironment>> {
    match Platform::current() {
        #[cfg(target_os = "linux")]
        Platform::Linux => Ok(Box::new(sandbox::Sandbox::start()?)),
        #[cfg(any(target_os = "macos", test))]
        Platform::Macos => Ok(Box::new(macos::Scratch::start()?)),
        #[allow(unreachable_patterns)]
        _ => Err(no_backend()),
    }
}

/// How the Linux app with this desktop id starts. It needs no desktop.
pub fn launch_of_installed(_id: &str) -> Option<Launch> {
    #[cfg(target_os = "linux")]
    return linux::desktop_id::launch_of(_id);
    #[cfg(not(target_os = "linux"))]
    None
}

/// Fails with the remedy if no suite could run here.
pub fn require_test_environments() -> Result<()> {
    #[cfg(target_os = "linux")]
    if Platform::current() == Platform::Linux {
        return sandbox::check_installed();
    }
    current().map(drop)
}

/// As in `15.3` or `Debian GNU/Linux 12 (bookworm)`. Empty if it cannot be found out.
pub fn os_version() -> &'static str {
    static VERSION: LazyLock<String> = LazyLock::new(|| {
        let release = std::fs::read_to_string("/etc/os-release").unwrap_or_default();
        let linux = release.lines().find_map(|line| line.strip_prefix("PRETTY_NAME="));
        let macos = || {
            process::output_of(
                std::process::Command::new("/usr/bin/sw_vers").arg("-productVersion"),
            )
        };
        linux.map(|name| name.trim_matches('"').to_owned()).or_else(macos).unwrap_or_default()
    });
    VERSION.trim()
}

fn no_backend() -> Error {
    Error::Denied {
        cause: "vent has no backend for this system's live apps".to_owned(),
        remedy: "run `vent harness`, which measures recordings on any system".to_owned(),
    }
}

/// Runs `work` on a thread of its own. On macOS the calling thread, which must be the main one,
/// turns its run loop meanwhile: without that, the list of apps and the front app never change.
pub fn beside_main_loop<T: Send + 'static>(
    thread: std::thread::Builder,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    #[cfg(any(target_os = "macos", test))]
    if Platform::current() == Platform::Macos {
        return macos::beside_main_loop(thread, work);
    }
    thread.spawn(work).ok()?.join().ok()
}
