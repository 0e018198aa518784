//! A Linux desktop: it finds the apps, and gives each the AT-SPI tree and the window system that it has.

pub(super) mod catalogues;
pub(super) mod clipboard_server;
pub(super) mod desktop_id;
pub(super) mod outside;
mod portal;
pub mod programs;
pub(super) mod scale;
pub(super) mod titles;
pub(super) mod typing;

use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use super::atspi::{self, AtspiApp, Registry};
use super::wayland::{self, Compositor, WaylandApp};
use super::x11::{self, Display, X11App};
use super::{
    Accessibility, App, AppInfo, Desktop, Error, Handle, Input, Launch, Limitation, Permit, Result,
    Screen, Windows,
};

pub type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub(super) const DRAG_PAUSE: Duration = Duration::from_millis(25);
pub(super) const CLICK_INTERVAL: Duration = Duration::from_millis(40);

/// A healthy app answers in milliseconds.
const QUICK_ANSWER: Duration = Duration::from_millis(250);
const SLOW_ANSWER: Duration = Duration::from_secs(3);

/// Where a desktop's services are.
#[derive(Clone, Default)]
pub struct Session {
    pub display: x11::Address,
    pub wayland: Option<wayland::Address>,
    pub buses: atspi::Addresses,
}

impl Session {
    pub fn from_environment() -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let standard = variable("XDG_RUNTIME_DIR").map(|folder| format!("{folder}/bus"));
        let standard = standard.filter(|path| Path::new(path).exists());
        let session = variable("DBUS_SESSION_BUS_ADDRESS")
            .or_else(|| standard.map(|path| format!("unix:path={path}")));
        let socket = variable("WAYLAND_DISPLAY")
            .map(|name| Path::new(&variable("XDG_RUNTIME_DIR").unwrap_or_default()).join(name));
        let wayland = |socket| wayland::Address {
            socket,
            sway: variable("SWAYSOCK").map(Into::into),
            session_bus: session.clone(),
        };
        Self {
            wayland: socket.filter(|socket| socket.exists()).map(wayland),
            display: x11::Address { name: variable("DISPLAY"), cookie: None },
            buses: atspi::Addresses { session, accessibility: variable("AT_SPI_BUS_ADDRESS") },
        }
    }

    /// Names the desktop, in the form of an X display.
    pub fn seat(&self) -> String {
        let of_socket = |address: &wayland::Address| {
            format!("wayland:{:x}", crate::base::text::hash(&address.socket.to_string_lossy()))
        };
        self.display.name.clone().or(self.wayland.as_ref().map(of_socket)).unwrap_or_default()
    }
}

#[derive(Clone)]
pub struct Linux {
    registry: Rc<Registry>,
    display: x11::Address,
    compositor: Option<Rc<Compositor>>,
    seat: String,
}

impl Linux {
    pub fn connect(session: &Session) -> Result<Self> {
        let advertised = || Display::connect(&session.display).ok()?.accessibility_bus();
        Ok(Self {
            registry: Rc::new(Registry::connect(&session.buses, advertised)?),
            display: session.display.clone(),
            compositor: session.wayland.clone().map(Compositor::at).map(Rc::new),
            seat: session.seat(),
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
                .is_unresponsive
                .then(|| Display::connect(&self.display).ok()?.class_of(app.pid))
                .flatten();
            app.has_own_name = class.is_some();
            app.name = class.or_else(|| Some(programs::process(app.pid)?.stat().ok()?.comm))?;
        }
        app.bundle_id = desktop_id::of(app.pid).unwrap_or_default();
        app.seat.clone_from(&self.seat);
        Some(app)
    }

    fn process_of(&self, app: &AppInfo) -> Process {
        let tree = (!app.address.is_empty()).then(|| Rc::new(self.registry.open(app)));
        Process {
            info: app.clone(),
            x11: X11App::new(app.pid, &app.name, tree.clone(), &self.display),
            wayland: self
                .compositor
                .clone()
                .zip(tree.clone())
                .map(|(compositor, tree)| WaylandApp::new(app.pid, tree, compositor)),
            tree,
        }
    }

    fn process_with(&self, pid: u32) -> Option<Process> {
        let apps = self.registry.apps(QUICK_ANSWER).ok()?;
        apps.iter()
            .find(|app| app.pid == pid && !app.is_unresponsive)
            .map(|app| self.process_of(app))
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

    fn apps_without_tree(&self, others: &[AppInfo]) -> Vec<AppInfo> {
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
        let answered =
            app.is_unresponsive.then(|| self.registry.describe_again(app)).transpose()?;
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

    fn capabilities(
        &self,
        app: Option<&AppInfo>,
    ) -> Vec<(&'static str, Result<String, Limitation>)> {
        let Some(compositor) = &self.compositor else { return Vec::new() };
        let apps = app.map_or_else(|| self.apps().unwrap_or_default(), |app| vec![app.clone()]);
        let has_windows = |app: &AppInfo| {
            self.process_of(app).accessibility().surfaces().is_ok_and(|all| !all.is_empty())
        };
        let (native, under_x11): (Vec<_>, Vec<_>) = apps
            .into_iter()
            .filter(has_windows)
            .partition(|app| self.process_of(app).x11.titles().is_empty());
        let names = |apps: &[AppInfo]| match apps {
            [] => "none".to_owned(),
            apps => apps.iter().map(|app| app.name.as_str()).collect::<Vec<_>>().join(", "),
        };
        let mut all = vec![(
            "wayland",
            Ok(format!(
                "native apps: {}; apps under Xwayland: {}",
                names(&native),
                names(&under_x11)
            )),
        )];
        all.extend(
            compositor.capabilities().into_iter().filter(|_| app.is_none() || !native.is_empty()),
        );
        all
    }
}

/// One process's elements and windows.
struct Process {
    info: AppInfo,
    tree: Option<Rc<AtspiApp>>,
    x11: X11App,
    wayland: Option<WaylandApp>,
}

trait WindowSystem: Windows + Input + Screen {}
impl<T: Windows + Input + Screen> WindowSystem for T {}

impl Process {
    /// The one that has the element's window, or else the app's. Under Xwayland that is X11.
    fn system(&self, element: Option<&Handle>) -> &dyn WindowSystem {
        let (Some(wayland), Some(tree)) = (&self.wayland, &self.tree) else { return &self.x11 };
        let titles = self.x11.titles();
        let is_native = |element: &Handle| {
            let mut titled = tree.surfaces().ok()?;
            titled.retain(|(_, node)| !node.name.is_empty());
            let own = tree.surface_of(element).ok()?;
            Some(
                titled.len() > titles.len()
                    && titled
                        .iter()
                        .any(|(surface, node)| *surface == own && !titles.contains(&node.name)),
            )
        };
        // A window may be in the tree before X has it.
        let has_both = || element.and_then(is_native) == Some(true) && wayland.has_windows();
        if titles.is_empty() || has_both() { wayland } else { &self.x11 }
    }

    fn accessibility(&self) -> &dyn Accessibility {
        match &self.tree {
            Some(tree) => tree.as_ref(),
            None => &self.x11,
        }
    }
}
