//! macOS: elements through the Accessibility API, and apps through AppKit's workspace.
//!
//! `sys` is the system, `ffi` makes it safe, and the rest has no `unsafe`. Tests run all but `sys`,
//! on any platform, over `fake`. None of it has run on a Mac yet.

mod act;
mod app;
mod bundle;
mod capture;
mod catalogues;
mod client;
mod clipboard;
#[cfg(test)]
pub mod fake;
mod ffi;
mod focus;
pub mod grant;
mod keyboard;
mod listen;
mod node;
mod obstacles;
pub mod outside;
mod pixels;
mod pointer;
mod scratch;
mod scroll;
#[cfg(not(test))]
mod sys;
mod table;
mod web;
mod windows;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::mpsc::{self, TryRecvError};
use std::time::Duration;

use self::client::{AppClient, CALL_LIMIT};
#[cfg(test)]
use self::fake::sys;
pub(super) use self::ffi::Element;
pub use self::ffi::input::is_secure_input_on;
use self::ffi::run_loop::{self, Observer};
pub use self::obstacles::pending_dialog;
pub use self::scratch::Scratch;
use self::sys::host;
#[cfg(not(test))]
pub use self::sys::self_test::show as show_self_test_window;
use super::{App, AppInfo, Desktop, Error, Handle, Launch, Permit, Result};

/// The first start of a large app waits for Gatekeeper.
const LAUNCH_LIMIT: Duration = Duration::from_secs(45);

pub fn beside_main_loop<T: Send + 'static>(
    thread: std::thread::Builder,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    let finish = move || {
        let _ = sender.send(work());
        run_loop::wake_main();
    };
    thread.spawn(finish).ok()?;
    loop {
        // The limit matters only if the work panics.
        run_loop::run_main(Duration::from_secs(1));
        match receiver.try_recv() {
            Err(TryRecvError::Empty) => {}
            ended => return ended.ok(),
        }
    }
}

/// An app as AppKit lists it.
pub struct RunningApp {
    pid: u32,
    name: String,
    bundle_id: String,
    bundle: PathBuf,
    is_in_dock: bool,
}

fn unsupported(why: impl Into<String>) -> Error {
    Error::Unsupported(why.into())
}

fn denied(cause: impl Into<String>, remedy: impl Into<String>) -> Error {
    Error::Denied { cause: cause.into(), remedy: remedy.into() }
}

fn handle_of(element: Element) -> Handle {
    Handle { element: Some(element), ..Handle::named("", "") }
}

fn element_of(handle: &Handle) -> Result<&Element> {
    handle.element.as_ref().ok_or(Error::ElementGone)
}

#[derive(Clone)]
pub struct Mac {
    /// Set during a suite, which may see only the apps that it started.
    confinement: Option<Rc<scratch::Confinement>>,
}

impl Mac {
    pub fn connect() -> Result<Self> {
        // Without the grant some apps give an empty tree, and no error.
        obstacles::require_session().and_then(|()| grant::require())?;
        Element::limit_every_call(CALL_LIMIT).map_err(|code| {
            let cause = format!("cannot set a timeout for accessibility calls (AXError {code})");
            denied(cause, "log out and in again")
        })?;
        Ok(Self { confinement: None })
    }

    fn start(&self, launch: &Launch) -> Result<u32> {
        let name = launch.program.file_stem().unwrap_or_default().display();
        let late = || Error::OutcomeUnknown(format!("{name} did not start in time"));
        host::launch(launch, LAUNCH_LIMIT)
            .ok_or_else(|| pending_dialog().unwrap_or_else(late))?
            .map_err(|why| unsupported(format!("cannot start {name}: {why}")))
    }

    fn attach(&self, app: &AppInfo) -> Result<MacApp> {
        let root = Element::application(app.pid).ok_or(Error::AppGone)?;
        Ok(MacApp {
            client: AppClient { pid: app.pid, started: app.started, root },
            info: app.clone(),
            confinement: self.confinement.clone(),
            window_ids: windows::WindowIds::default(),
            observer: OnceCell::new(),
            translator: Default::default(),
        })
    }
}

fn launch_of(bundle: PathBuf) -> Launch {
    Launch { arguments: vec![bundle.clone().into()], program: bundle, ..Launch::default() }
}

fn listed(is_included: impl Fn(&RunningApp) -> bool) -> Vec<AppInfo> {
    let describe = |app: RunningApp| {
        Some(AppInfo {
            started: host::start_time(app.pid)?,
            toolkit: bundle::toolkit(&app.bundle).to_owned(),
            alias: app.bundle.file_stem().unwrap_or_default().display().to_string(),
            address: app.bundle.display().to_string(),
            // Some apps start their name with a direction mark.
            name: crate::tree::label::fold(&app.name),
            pid: app.pid,
            bundle_id: app.bundle_id,
            ..AppInfo::default()
        })
    };
    let mut apps: Vec<AppInfo> =
        host::running().into_iter().filter(is_included).filter_map(describe).collect();
    apps.sort_by_key(|app| (app.name.to_lowercase(), app.pid));
    apps
}

pub fn running_apps() -> Vec<AppInfo> {
    listed(bundle::is_listed)
}

impl Desktop for Mac {
    /// Contacts no app, so a hung app cannot delay the list.
    fn apps(&self) -> Result<Vec<AppInfo>> {
        obstacles::require_session().and_then(|()| grant::require())?;
        let is_included = |app: &RunningApp| match &self.confinement {
            Some(confinement) => confinement.pids.borrow().contains(&app.pid),
            None => bundle::is_listed(app),
        };
        Ok(listed(is_included))
    }

    fn open(&self, app: &AppInfo) -> Result<Box<dyn App>> {
        Ok(Box::new(self.attach(app)?))
    }

    fn launcher(&self, bundle_id: &str) -> Option<Launch> {
        host::installed(bundle_id).map(launch_of)
    }

    /// Reopens the app's documents. Its original arguments are lost.
    fn relauncher(&self, app: &AppInfo, reopen: Option<&Path>) -> Result<Launch> {
        let app = self.attach(app)?;
        app.require_quittable()?;
        let bundle = PathBuf::from(&app.info.address);
        if bundle.extension().is_none_or(|kind| kind != "app") {
            return Err(unsupported("the app has no bundle to restart, so it is still running"));
        }
        let mut documents = Vec::new();
        // The front one is opened last.
        for (window, _) in app.open_surfaces()?.iter().rev() {
            let path = windows::document_of(&app.client, window)?;
            documents.extend(path.and_then(|path| path.canonicalize().ok()));
        }
        documents.retain(|path| Some(path.as_path()) != reopen);
        documents.extend(reopen.map(Path::to_owned));
        Ok(Launch { documents, is_new_instance: true, ..launch_of(bundle) })
    }

    fn launch(&self, permit: Permit<Launch>) -> Result<u32> {
        self.start(&permit.into_inner())
    }

    fn is_running(&self, pid: u32) -> bool {
        host::start_time(pid).is_some()
    }
}

struct MacApp {
    info: AppInfo,
    client: AppClient,
    confinement: Option<Rc<scratch::Confinement>>,
    window_ids: windows::WindowIds,
    translator: super::catalogue::Translator,
    observer: OnceCell<Option<Observer>>,
}

impl MacApp {
    fn require_app(&self) -> Result<()> {
        obstacles::require_session().and_then(|()| grant::require())?;
        self.client.is_running().then_some(()).ok_or(Error::AppGone)
    }

    fn require_quittable(&self) -> Result<()> {
        let why = match host::responsible() {
            _ if self.is_finder() => "vent never quits Finder",
            Some(host) if host == self.client.pid => {
                "vent is running inside this app, so it does not quit it"
            }
            _ => return Ok(()),
        };
        Err(unsupported(why))
    }

    fn quit(&self) -> Result<()> {
        self.require_quittable()?;
        let declined = || unsupported("macOS did not deliver the request to quit");
        host::ask_to_quit(self.client.pid).then_some(()).ok_or_else(declined)
    }
}
