//! Linux: elements through AT-SPI, and windows and keys through X11.

mod act;
mod action_connection;
mod bare;
mod bus;
mod cache;
pub(super) mod desktop_id;
mod focus;
mod items;
mod keyboard;
mod listen;
mod names;
mod node;
pub(super) mod outside;
mod peer_connection;
mod pixels;
pub(super) mod programs;
mod prompt;
mod scroll;
mod select;
mod stack;
mod text;
mod walk;
mod x11;

use std::cell::{OnceCell, RefCell};
use std::path::Path;
use std::time::Duration;

use futures_util::future::join_all;

use self::bus::{Bus, Changes};
pub(super) use self::x11::COOKIE_KIND;
use self::x11::Screen;
use super::gesture::{Layer, Listener};
use super::{
    App, AppInfo, AppVersion, Capture, Desktop, Effect, Error, Focus, Handle, Launch, Permit,
    Result, Scope, Window,
};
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
    bus: Bus,
    session: Session,
}

impl Linux {
    pub fn connect(session: &Session) -> Result<Self> {
        let advertised = || Screen::connect(session).ok()?.accessibility_bus();
        Ok(Self { bus: Bus::connect(session, advertised)?, session: session.clone() })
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
        let is_silent = name == Err(Error::Busy);
        let name = name.ok().filter(|name| !name.is_empty()).or_else(of_process)?;
        let toolkit = format!("{} {}", toolkit.unwrap_or_default(), version.unwrap_or_default());
        Some(AppInfo {
            name: name.trim().to_owned(),
            pid,
            bundle_id: desktop_id::of(pid).unwrap_or_default(),
            toolkit: toolkit.trim().to_owned(),
            is_silent,
            address: root.owner,
            seat: self.session.display.clone().unwrap_or_default(),
            ..AppInfo::default()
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

    fn bare_apps(&self, others: &[AppInfo]) -> Vec<AppInfo> {
        bare::list(&self.session, others).unwrap_or_default()
    }

    fn open(&self, app: &AppInfo) -> Result<Box<dyn App>> {
        if app.address == bare::ADDRESS {
            return Ok(Box::new(bare::BareApp(app.clone(), Screen::connect(&self.session)?)));
        }
        Ok(Box::new(LinuxApp {
            info: app.clone(),
            changes: OnceCell::new(),
            bus: self.bus.for_one_app(&app.toolkit),
            address: OnceCell::new(),
            cache: RefCell::default(),
            session: self.session.clone(),
            screen: OnceCell::new(),
            action_connections: RefCell::default(),
        }))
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
            let is_it = |word| launch.folder.join(word).canonicalize().is_ok_and(|own| own == file);
            launch.arguments.iter().any(is_it)
        };
        let reopen = reopen.filter(|file| !is_named(file));
        launch.arguments.extend(reopen.map(Into::into));
        Ok(launch)
    }

    fn launch(&self, permit: Permit) -> Result<u32> {
        programs::launch(permit)
    }

    fn is_running(&self, pid: u32) -> bool {
        programs::is_running(pid)
    }
}

struct LinuxApp {
    info: AppInfo,
    changes: OnceCell<Changes>,
    bus: Bus,
    /// That of its own socket, if it has one.
    address: OnceCell<Option<String>>,
    cache: RefCell<cache::NodeCache>,
    session: Session,
    screen: OnceCell<Result<Screen>>,
    action_connections: RefCell<Vec<action_connection::ActionConnection>>,
}

impl LinuxApp {
    /// Connects on first use, because reading a tree needs no X server.
    fn screen(&self) -> Result<&Screen> {
        self.screen.get_or_init(|| Screen::connect(&self.session)).as_ref().map_err(Clone::clone)
    }

    /// Opens the line on first use. GTK 4 and Qt have none.
    fn direct_address(&self) -> Result<Option<&str>> {
        if self.address.get().is_none() {
            let bus = &self.bus;
            let root = bus::root_of(&self.info.address);
            let given: String = node::optional(bus.block_on(bus.call(
                &root,
                bus::APPLICATION,
                "GetApplicationBusAddress",
                &(),
            )))?;
            let stream = peer_connection::connect(&given, self.info.pid);
            self.address.get_or_init(|| stream.is_some().then_some(given));
            stream.into_iter().for_each(|stream| {
                bus.use_peer(&root.owner, peer_connection::PeerConnection::new(stream))
            });
        }
        Ok(self.address.get().and_then(Option::as_deref))
    }

    fn is_gtk_4(&self) -> bool {
        self.info.toolkit.to_lowercase().starts_with("gtk 4")
    }

    fn read_parts(&self, element: &Handle, parts: node::Parts) -> Result<Node> {
        self.bus.block_on(node::read(&self.bus, element, parts, None))
    }

    fn outline(&self, element: &Handle) -> Result<Node> {
        self.bus.block_on(node::outline(&self.bus, element))
    }

    fn offers(&self, element: &Handle, interface: &str) -> Result<bool> {
        let all = self.bus.block_on(node::interfaces(&self.bus, element))?;
        Ok(all.iter().any(|name| name == interface))
    }

    /// The element and its ancestors, up to its window.
    fn lineage(&self, element: &Handle) -> Result<Vec<Handle>> {
        let root = bus::root_of(&self.info.address);
        let mut line = vec![element.clone()];
        while let Some(up) = self.bus.block_on(self.bus.parent(&line[line.len() - 1]))? {
            if up == root || line.contains(&up) {
                break;
            }
            line.push(up);
        }
        Ok(line)
    }
}

impl App for LinuxApp {
    fn info(&self) -> &AppInfo {
        &self.info
    }

    fn capture(&self) -> Result<Capture> {
        self.direct_address()?;
        // Whoever needs all of it may have reason to doubt what is remembered.
        self.cache.take();
        self.bus.block_on(walk::capture(&self.bus, &bus::root_of(&self.info.address)))
    }

    fn partial_capture(&self, scope: &Scope) -> Result<Capture> {
        self.direct_address()?;
        let root = bus::root_of(&self.info.address);
        let earlier = self.cache.take();
        let (seen, cache) =
            self.bus.block_on(walk::partial_capture(&self.bus, &root, scope, &earlier))?;
        self.cache.replace(cache);
        Ok(seen)
    }

    fn messages(&self) -> Option<u64> {
        Some(self.bus.messages())
    }

    fn read(&self, element: &Handle) -> Result<Node> {
        let node = self.read_parts(element, node::Parts::ALL)?;
        // The next glance reads it afresh, in case it is being checked against the last.
        let mut cache = self.cache.borrow_mut();
        if cache.elements.get(element).is_some_and(|known| {
            let then = &known.node;
            (&then.identifier, &then.value, &then.attributes)
                != (&node.identifier, &node.value, &node.attributes)
        }) {
            cache.elements.remove(element);
        }
        Ok(node)
    }

    fn text(&self, element: &Handle) -> Result<String> {
        self.bus.block_on(text::whole(&self.bus, element))
    }

    fn surfaces(&self) -> Result<Vec<(Handle, Node)>> {
        self.bus.block_on(walk::surfaces(&self.bus, &bus::root_of(&self.info.address)))
    }

    fn front_surface(&self) -> Result<Option<Handle>> {
        focus::front_surface(self)
    }

    fn needs_keyboard(&self, effect: &Effect) -> bool {
        match effect {
            Effect::SetText { element, .. } => text::must_be_typed(self, element),
            effect => effect.always_needs_keyboard(),
        }
    }

    /// Thunar rebuilds a menu each time that it opens, and an item from before can crash it.
    fn has_stale_menus(&self) -> bool {
        true
    }

    fn focus(&self) -> Option<Focus> {
        self.screen().ok()?.focus(self.info.pid)
    }

    fn version(&self) -> AppVersion {
        programs::app_version_of(self.info.pid)
    }

    fn perform(&self, permit: Permit) -> Result<()> {
        match permit.into_effect() {
            Effect::Action { element, name } => act::action(self, &element, &name),
            Effect::SetText { element, text } => text::set(self, &element, &text),
            Effect::TypeText { element, text } => text::type_over(self, &element, &text),
            Effect::EndEdit(element) => focus::end_edit(self, &element),
            Effect::Focus(element) => focus::give(self, &element).map(drop),
            Effect::Keys { element, chord } => {
                let window = match element {
                    Some(element) => focus::give(self, &element)?,
                    None => self.screen()?.bring_forward(self.info.pid)?,
                };
                keyboard::press(self.screen()?, window, &chord)
            }
            Effect::Click { at, button, times } => pixels::click(self.screen()?, at, button, times),
            Effect::Strokes(chords) => keyboard::strike_all(self.screen()?, chords),
            Effect::TypeOn { element, text } => {
                keyboard::type_on(self.screen()?, focus::give(self, &element)?, &text)
            }
            Effect::Point { window, pointing } => {
                let window = focus::window_of(self, &window)?;
                self.screen()?.activate(window)?;
                stack::point(self.screen()?, self.info.pid, window, pointing)
            }
            Effect::Arrange { window, change } => {
                stack::arrange(self.screen()?, focus::window_of(self, &window)?, change)
            }
            Effect::Select(element) => select::only(self, &element),
            Effect::Scroll { element, direction } => scroll::by(self, &element, direction),
            Effect::Reveal(element) => scroll::reveal(self, &element),
            Effect::Dismiss(element) => focus::dismiss(self, &element),
            Effect::Activate => self.screen()?.bring_forward(self.info.pid).map(drop),
            Effect::Refocus(focus) => self.screen()?.activate(focus.window),
            Effect::Resize(window) => self.screen()?.resize(&window),
            Effect::Close(window) => self.screen()?.close(window.id),
            Effect::Quit => {
                Err(Error::Unsupported("an app here ends when its windows close".to_owned()))
            }
            Effect::Launch(_)
            | Effect::Machine(_)
            | Effect::Throttle { .. }
            | Effect::OpenSettings => {
                Err(Error::Unsupported("that effect is not on an app".to_owned()))
            }
        }
    }

    fn wait_for_change(&self, limit: Duration) {
        self.bus.wait(self.changes.get_or_init(|| self.bus.watch(&self.info.address)), limit);
    }

    fn windows(&self) -> Result<Vec<Window>> {
        self.screen()?.windows_of(self.info.pid)
    }

    fn front_title(&self) -> Result<Option<String>> {
        let mut titled = self.screen()?.titles_of(self.info.pid)?.into_iter();
        Ok(titled.find(|(window, _)| !window.transient).map(|(_, title)| title))
    }

    fn screen_image(&self) -> Result<super::Image> {
        pixels::image(self.screen()?)
    }

    fn screen_bounds(&self, element: &Handle) -> Result<crate::tree::Bounds> {
        const ON_SCREEN: u32 = 0;
        const IN_WINDOW: u32 = 1;
        let asked = self.bus.call::<(i32, i32, i32, i32)>(
            element,
            bus::COMPONENT,
            "GetExtents",
            if self.is_gtk_4() { &(IN_WINDOW,) } else { &(ON_SCREEN,) },
        );
        let (x, y, width, height) = self.bus.block_on(asked)?;
        if !self.is_gtk_4() {
            return Ok([x, y, width, height]);
        }
        // It knows only where an element is in its window.
        let window = self.lineage(element)?.pop().ok_or(Error::WindowGone)?;
        let [left, top, ..] =
            stack::inside_shadow(self.screen()?, focus::window_of(self, &window)?)?;
        Ok([x.saturating_add(left), y.saturating_add(top), width, height])
    }

    fn frame(&self, window: &Handle) -> Result<crate::tree::Bounds> {
        stack::frame(self.screen()?, focus::window_of(self, window)?)
    }

    fn picture(&self, window: &Handle) -> Result<super::Image> {
        stack::picture(self.screen()?, self.info.pid, focus::window_of(self, window)?)
    }

    /// Qt gets the sum wrong when it counts from the window, and right from the screen.
    fn has_sound_bounds(&self) -> bool {
        !self.info.toolkit.starts_with("Qt")
    }

    fn listen(&self) -> Result<Box<dyn Listener>> {
        if self.windows()?.is_empty() {
            return Err(Error::Unsupported(
                "it has no X11 window, and Wayland reports no clicks or keys".to_owned(),
            ));
        }
        Ok(Box::new(listen::start(&self.session, self.info.pid)?))
    }

    fn layers(&self, _: &Capture) -> Result<Vec<Layer>> {
        stack::layers(self.screen()?, self.info.pid, self.is_gtk_4())
    }

    fn brightness(&self, window: &Window) -> Result<f64> {
        self.screen()?.brightness(window)
    }
}
