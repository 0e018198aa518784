//! The traits through which vent reaches a desktop, and each platform's implementation of them.
//!
//! Calls are coarse and blocking, and each has a deadline. Nothing is ever retried here.

mod app;
#[cfg(target_os = "linux")]
mod atspi;
pub mod catalogue;
// Each platform leaves some fields of an effect unread.
#[allow(dead_code)]
mod effect;
mod error;
pub mod gesture;
mod image;
#[cfg(target_os = "linux")]
pub mod linux;
#[cfg(any(target_os = "macos", test))]
pub mod macos;
mod model;
mod naming;
pub mod outside;
pub mod replay;
mod scope;
mod walk;
#[cfg(target_os = "linux")]
pub mod wayland;
#[cfg(target_os = "linux")]
pub mod x11;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub use app::{Accessibility, App, Ending, Input, Limitation, Need, Screen, Windows};
pub use effect::{
    Arrangement, Effect, ElementEffect, InputEffect, Launch, Permit, Pointing, RawInput,
    WindowEffect,
};
pub use error::Error;
pub use image::Image;
pub use model::{
    AppInfo, AppVersion, Capture, Cell, CellContent, Cells, Focus, Handle, Window, own_seat,
};
pub use naming::{find_among, find_app, find_patiently};
pub use outside::{connections_of, front_pid, identity_of, prompt, screen_picture};
pub use scope::Scope;

use crate::process;
use crate::tree::Platform;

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
    /// One that is slow to answer is listed as silent, so that it delays no call on another.
    fn apps(&self) -> Result<Vec<AppInfo>>;
    /// The same, after giving the silent ones the full time to answer.
    fn apps_patiently(&self) -> Result<Vec<AppInfo>> {
        self.apps()
    }
    /// The apps that have windows and no tree. Opened, each shows its windows with nothing in them.
    fn apps_without_tree(&self, _others: &[AppInfo]) -> Vec<AppInfo> {
        Vec::new()
    }
    fn open(&self, app: &AppInfo) -> Result<Box<dyn App>>;
    /// How to start the installed app that has this id.
    fn launcher(&self, bundle_id: &str) -> Option<Launch>;
    /// How to start a running app again, on one more file. Ask before it quits.
    fn relauncher(&self, app: &AppInfo, reopen: Option<&Path>) -> Result<Launch>;
    /// Starts a program that outlives vent, and returns its pid.
    fn launch(&self, permit: Permit<Launch>) -> Result<u32>;
    fn is_running(&self, pid: u32) -> bool;
    /// What can be done here with this app, or with any, where desktops of this platform differ in that.
    fn capabilities(
        &self,
        _app: Option<&AppInfo>,
    ) -> Vec<(&'static str, Result<String, Limitation>)> {
        Vec::new()
    }
}

/// Where a suite starts an app: a sandbox on Linux, and a scratch folder on a Mac.
pub trait TestEnvironment {
    /// It has a random name, and goes when the environment is dropped.
    fn folder(&self) -> &Path;
    /// Where the app's files are.
    fn home(&self) -> PathBuf;
    /// Whether it is apart from the person's desktop, and ends all that runs in it by itself.
    fn is_private(&self) -> bool;
    fn desktop(&self) -> Result<Box<dyn Desktop>>;
    /// Has the app start in a locale such as `de_DE`, or else in English.
    fn localise(&self, launch: &mut Launch, locale: Option<&str>) -> Result<()>;
    /// Makes the last of these layouts the active one, if there are any, and sets Caps Lock.
    fn set_keyboard(&self, _layouts: &[String], _caps_lock: bool) -> Result<()> {
        app::missing("a private keyboard")
    }
    /// All that a program needs to run on it, if it is private.
    fn environment(&self) -> Option<&[(OsString, OsString)]> {
        None
    }
    /// Returns the pid, which on Linux is that of its process group too.
    fn launch(&self, permit: Permit<Launch>) -> Result<u32>;
    /// The last thing that an app wrote to standard error, where that can be known.
    fn last_app_error(&self) -> Option<String>;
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
    Ok([desktop.apps_without_tree(&apps), apps].concat())
}

/// How the Linux app with this desktop id starts. It needs no desktop.
pub fn launch_of_installed(_id: &str) -> Option<Launch> {
    #[cfg(target_os = "linux")]
    return linux::desktop_id::launch_of(_id);
    #[cfg(not(target_os = "linux"))]
    None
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

/// On a Mac, a copy of vent with this name shows the self-test's window.
pub const SELF_TEST_PROGRAM: &str = "vent-self-test";

/// Does the job that a backend started this copy of vent for, if it did.
pub fn run_as_helper() -> Option<std::process::ExitCode> {
    #[cfg(target_os = "linux")]
    if linux::clipboard_server::serve_if_asked() {
        return Some(std::process::ExitCode::SUCCESS);
    }
    // A restart drops arguments, so the log is found by its place: beside the app bundle.
    #[cfg(all(target_os = "macos", not(test)))]
    if let Ok(program) = std::env::current_exe()
        && program.ends_with(SELF_TEST_PROGRAM)
    {
        macos::show_self_test_window(&program.ancestors().nth(4)?.join("log"));
        return Some(std::process::ExitCode::SUCCESS);
    }
    None
}

pub fn no_backend() -> Error {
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
