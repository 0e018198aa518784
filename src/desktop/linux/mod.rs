//! Linux: elements through AT-SPI, and windows and keys through X11.

mod act;
mod bus;
mod desktop_id;
mod keyboard;
mod names;
mod walk;
mod x11;

use std::cell::OnceCell;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;

use self::bus::{Bus, Changes};
pub(super) use self::x11::COOKIE_KIND;
use self::x11::Screen;
use super::{App, AppInfo, Capture, Desktop, Effect, Error, Handle, Permit, Result, Window};
use crate::tree::Node;

/// Where a desktop's services are.
#[derive(Clone, Default)]
pub struct Session {
    pub display: Option<String>,
    /// The display's key. Without one, the usual authority file is read.
    pub cookie: Option<Vec<u8>>,
    pub session_bus: Option<String>,
    pub accessibility_bus: Option<String>,
}

impl Session {
    pub fn from_environment() -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let standard = variable("XDG_RUNTIME_DIR").map(|folder| format!("{folder}/bus"));
        let standard = standard.filter(|path| std::path::Path::new(path).exists());
        Self {
            display: variable("DISPLAY"),
            cookie: None,
            session_bus: variable("DBUS_SESSION_BUS_ADDRESS")
                .or_else(|| standard.map(|path| format!("unix:path={path}"))),
            accessibility_bus: variable("AT_SPI_BUS_ADDRESS"),
        }
    }
}

pub struct Linux {
    bus: Arc<Bus>,
    session: Session,
}

impl Linux {
    pub fn connect(session: &Session) -> Result<Self> {
        let advertised = || Screen::connect(session).ok()?.accessibility_bus();
        Ok(Self { bus: Arc::new(Bus::connect(session, advertised)?), session: session.clone() })
    }

    /// Whether a window manager has taken charge, and toolkits can find the accessibility bus.
    pub fn is_ready(session: &Session) -> bool {
        Screen::connect(session).is_ok_and(|s| s.has_manager() && s.accessibility_bus().is_some())
    }

    async fn describe(&self, root: Handle) -> Option<AppInfo> {
        let bus = &self.bus;
        let pid = bus.pid_of(&root.owner).await.ok()?;
        let about = |name| bus.text_property(&root, bus::APPLICATION, name);
        let (name, toolkit, version) = futures_util::join!(
            bus.text_property(&root, bus::ACCESSIBLE, "Name"),
            about("ToolkitName"),
            about("Version"),
        );
        // A stuck app is still listed, under the name of its process.
        let of_process = || std::fs::read_to_string(format!("/proc/{pid}/comm")).ok();
        let name = name.ok().filter(|name| !name.is_empty()).or_else(of_process)?;
        let toolkit = format!("{} {}", toolkit.unwrap_or_default(), version.unwrap_or_default());
        Some(AppInfo {
            name: name.trim().to_owned(),
            pid,
            bundle_id: desktop_id::of(pid).unwrap_or_default(),
            toolkit: toolkit.trim().to_owned(),
            address: root.owner,
        })
    }
}

impl Desktop for Linux {
    fn apps(&self) -> Result<Vec<AppInfo>> {
        self.bus.block_on(async {
            let roots = self.bus.children(&bus::root_of(bus::REGISTRY)).await.map_err(|error| {
                Error::Denied {
                    cause: format!("the accessibility registry cannot be read: {error}"),
                    remedy: "install at-spi2-core and log in again".to_owned(),
                }
            })?;
            let described = join_all(roots.into_iter().map(|root| self.describe(root))).await;
            let mut apps: Vec<AppInfo> = described.into_iter().flatten().collect();
            apps.sort_by_key(|app| (app.name.to_lowercase(), app.pid));
            Ok(apps)
        })
    }

    fn open(&self, app: &AppInfo) -> Result<Box<dyn App>> {
        Ok(Box::new(LinuxApp {
            info: app.clone(),
            changes: OnceCell::new(),
            bus: Arc::clone(&self.bus),
            session: self.session.clone(),
            screen: OnceCell::new(),
        }))
    }
}

struct LinuxApp {
    info: AppInfo,
    changes: OnceCell<Changes>,
    bus: Arc<Bus>,
    session: Session,
    screen: OnceCell<Result<Screen>>,
}

impl LinuxApp {
    /// Connects on first use, because reading a tree needs no X server.
    fn screen(&self) -> Result<&Screen> {
        self.screen.get_or_init(|| Screen::connect(&self.session)).as_ref().map_err(Clone::clone)
    }
}

impl App for LinuxApp {
    fn info(&self) -> &AppInfo {
        &self.info
    }

    fn capture(&self) -> Result<Capture> {
        self.bus.block_on(walk::capture(&self.bus, bus::root_of(&self.info.address)))
    }

    fn read(&self, element: &Handle) -> Result<Node> {
        self.bus.block_on(walk::read(&self.bus, element))
    }

    fn perform(&self, permit: Permit) -> Result<()> {
        match permit.into_effect() {
            Effect::Action { element, name } => act::action(self, &element, &name),
            Effect::SetText { element, text } => act::set_text(self, &element, &text),
            Effect::Keys(chord) => keyboard::press(self.screen()?, self.info.pid, &chord),
            Effect::Resize(window) => self.screen()?.resize(&window),
            Effect::Close(window) => self.screen()?.close(window.id),
            Effect::Launch(_) | Effect::Throttle { .. } => {
                Err(Error::Unsupported("that effect is on a process, not an app".to_owned()))
            }
        }
    }

    fn wait_for_change(&self, limit: Duration) {
        self.bus.wait(self.changes.get_or_init(|| self.bus.watch(&self.info.address)), limit);
    }

    fn windows(&self) -> Result<Vec<Window>> {
        self.screen()?.windows_of(self.info.pid)
    }

    fn brightness(&self, window: &Window) -> Result<f64> {
        self.screen()?.brightness(window)
    }
}
