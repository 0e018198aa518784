//! A Linux desktop: it finds the apps, and gives each the AT-SPI tree and the window system that it has.

pub(super) mod catalogues;
pub(super) mod desktop_id;
pub(super) mod outside;
mod portal;
pub mod programs;

use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use super::atspi::{self, AtspiApp, Registry};
use super::x11::{self, Display, X11App};
use super::{Accessibility, App, AppInfo, Desktop, Error, Launch, Permit, Result};

/// A healthy app answers in milliseconds.
const QUICK_ANSWER: Duration = Duration::from_millis(250);
const SLOW_ANSWER: Duration = Duration::from_secs(3);

/// Where a desktop's services are.
#[derive(Clone, Default)]
pub struct Session {
    pub display: x11::Address,
    pub buses: atspi::Addresses,
}

impl Session {
    pub fn from_environment() -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let standard = variable("XDG_RUNTIME_DIR").map(|folder| format!("{folder}/bus"));
        let standard = standard.filter(|path| Path::new(path).exists());
        let session = variable("DBUS_SESSION_BUS_ADDRESS")
            .or_else(|| standard.map(|path| format!("unix:path={path}")));
        Self {
            display: x11::Address { name: variable("DISPLAY"), cookie: None },
            buses: atspi::Addresses { session, accessibility: variable("AT_SPI_BUS_ADDRESS") },
        }
    }
}

#[derive(Clone)]
pub struct Linux {
    registry: Rc<Registry>,
    display: x11::Address,
}

impl Linux {
    pub fn connect(session: &Session) -> Result<Self> {
        let advertised = || Display::connect(&session.display).ok()?.accessibility_bus();
        Ok(Self {
            registry: Rc::new(Registry::connect(&session.buses, advertised)?),
            display: session.display.clone(),
        })
    }

    /// Whether a window manager has taken charge, and toolkits can find the accessibility bus.
    pub fn is_ready(session: &Session) -> bool {
        Display::connect(&session.display)
            .is_ok_and(|display| display.has_manager() && display.accessibility_bus().is_some())
    }

    /// Adds what the process says about the app. One that gave no name gets that of its process.
    fn completed(&self, mut app: AppInfo) -> Option<AppInfo> {
        if app.name.is_empty() {
            // Toolkits give their windows the name that they give the app, where a script's process is `python3`.
            let class = app
                .is_silent
                .then(|| Display::connect(&self.display).ok()?.class_of(app.pid))
                .flatten();
            app.has_own_name = class.is_some();
            app.name = class.or_else(|| Some(programs::process(app.pid)?.stat().ok()?.comm))?;
        }
        app.bundle_id = desktop_id::of(app.pid).unwrap_or_default();
        app.seat = self.display.name.clone().unwrap_or_default();
        Some(app)
    }

    fn process_of(&self, app: &AppInfo) -> Process {
        let tree = (!app.address.is_empty()).then(|| Rc::new(self.registry.open(app)));
        Process {
            info: app.clone(),
            x11: X11App::new(app.pid, &app.name, tree.clone(), &self.display),
            tree,
        }
    }

    fn process_with(&self, pid: u32) -> Option<Process> {
        let apps = self.registry.apps(QUICK_ANSWER).ok()?;
        apps.iter().find(|app| app.pid == pid && !app.is_silent).map(|app| self.process_of(app))
    }

    fn apps_within(&self, patience: Duration) -> Result<Vec<AppInfo>> {
        let mut apps: Vec<AppInfo> = self
            .registry
            .apps(patience)?
            .into_iter()
            .filter_map(|app| self.completed(app))
            .collect();
        apps.sort_by_key(|app| (app.name.to_lowercase(), app.pid));
        Ok(apps)
    }
}

impl Desktop for Linux {
    fn apps(&self) -> Result<Vec<AppInfo>> {
        self.apps_within(QUICK_ANSWER)
    }

    fn apps_patiently(&self) -> Result<Vec<AppInfo>> {
        self.apps_within(SLOW_ANSWER)
    }

    fn bare_apps(&self, others: &[AppInfo]) -> Vec<AppInfo> {
        let pids = Display::connect(&self.display)
            .and_then(|display| display.client_pids())
            .unwrap_or_default();
        pids.into_iter()
            .filter(|pid| others.iter().all(|other| other.pid != *pid))
            .filter_map(|pid| self.completed(AppInfo { pid, ..AppInfo::default() }))
            .collect()
    }

    fn open(&self, app: &AppInfo) -> Result<Box<dyn App>> {
        // How an app is read and pressed depends on its toolkit, which only the app can tell.
        let answered = app.is_silent.then(|| self.registry.describe_again(app)).transpose()?;
        let app = &answered.and_then(|app| self.completed(app)).unwrap_or_else(|| app.clone());
        Ok(Box::new(portal::LinuxApp::new(self.process_of(app), self.clone())))
    }

    fn launcher(&self, bundle_id: &str) -> Option<Launch> {
        desktop_id::launch_of(bundle_id)
    }

    fn relauncher(&self, app: &AppInfo, reopen: Option<&Path>) -> Result<Launch> {
        let mut launch = programs::launch_of_running(app.pid).ok_or_else(|| {
            Error::Unsupported(
                "vent cannot tell how the app was started, so it left it running".to_owned(),
            )
        })?;
        let is_named = |file: &Path| {
            let is_it =
                |word| launch.folder.join(word).canonicalize().is_ok_and(|real| real == file);
            launch.arguments.iter().any(is_it)
        };
        let reopen = reopen.filter(|file| !is_named(file));
        launch.arguments.extend(reopen.map(Into::into));
        Ok(launch)
    }

    fn launch(&self, permit: Permit<Launch>) -> Result<u32> {
        programs::launch(permit)
    }

    fn is_running(&self, pid: u32) -> bool {
        programs::is_running(pid)
    }
}

/// One process's elements and windows.
struct Process {
    info: AppInfo,
    tree: Option<Rc<AtspiApp>>,
    x11: X11App,
}

impl Process {
    fn accessibility(&self) -> &dyn Accessibility {
        match &self.tree {
            Some(tree) => tree.as_ref(),
            None => &self.x11,
        }
    }
}
