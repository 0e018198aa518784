//! Starts the test environment that this platform has.

#[cfg(target_os = "linux")]
use super::sandbox;
use crate::backend::{self, Error, Result, TestEnvironment, no_backend};
use crate::tree::Platform;

/// The window system of a sandbox.
#[derive(
    Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum DesktopKind {
    #[default]
    X11,
    Sway,
    Mutter,
}

/// A sandbox that can be sent between threads.
pub fn new_sandbox() -> Result<Box<dyn TestEnvironment + Send>> {
    match Platform::current() {
        #[cfg(target_os = "linux")]
        Platform::Linux => Ok(Box::new(sandbox::Sandbox::start(DesktopKind::X11)?)),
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

#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn new_test_environment(desktop: DesktopKind) -> Result<Box<dyn TestEnvironment>> {
    match Platform::current() {
        #[cfg(target_os = "linux")]
        Platform::Linux => Ok(Box::new(sandbox::Sandbox::start(desktop)?)),
        #[cfg(any(target_os = "macos", test))]
        Platform::Macos => Ok(Box::new(backend::macos::Scratch::start()?)),
        #[allow(unreachable_patterns)]
        _ => Err(no_backend()),
    }
}

/// Fails with the remedy if no suite could run here.
pub fn require_test_environments() -> Result<()> {
    require_desktop(DesktopKind::X11)
}

#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn require_desktop(desktop: DesktopKind) -> Result<()> {
    #[cfg(target_os = "linux")]
    if Platform::current() == Platform::Linux {
        return sandbox::check_installed(desktop);
    }
    backend::current().map(drop)
}
