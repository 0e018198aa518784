//! Windows through X11. AT-SPI's own `SetSize` works in few toolkits, and claims success in more.

use std::collections::HashMap;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    AtomEnum, ChangeWindowAttributesAux, ClientMessageEvent, ConfigureWindowAux, ConnectionExt,
    CreateWindowAux, EventMask, GrabMode, GrabStatus, ImageFormat, InputFocus, MapState,
    WindowClass,
};
use x11rb::rust_connection::{DefaultStream, RustConnection};

pub use crate::backend::linux::Fallible;
use crate::backend::{Error, Focus, Result, Window};
use crate::base::clock::{SystemClock, poll};
use crate::process::within;

pub const COOKIE_KIND: &[u8] = b"MIT-MAGIC-COOKIE-1";
const CALL_LIMIT: Duration = Duration::from_secs(3);
const DRAIN_LIMIT: Duration = Duration::from_millis(1500);
const ACTIVATION_LIMIT: Duration = Duration::from_millis(500);
/// Tells a window manager that a request comes from a tool which acts for the person.
pub const FROM_PAGER: u32 = 2;

/// The connection. Its calls block, so they are made through [`Display::ask`].
pub struct Server {
    pub x: RustConnection,
    pub root: u32,
    atoms: Mutex<HashMap<String, u32>>,
}

/// Where an X server is.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Address {
    /// As in `DISPLAY`.
    pub name: Option<String>,
    /// Without one, the usual authority file is read.
    pub cookie: Option<Vec<u8>>,
}

pub struct Display(Arc<Server>);

fn failed(error: impl std::fmt::Display) -> Error {
    Error::Unsupported(format!("the X server cannot be used: {error}"))
}

fn open(display: &str, cookie: Option<Vec<u8>>) -> Fallible<Server> {
    let (x, screen) = match cookie {
        None => RustConnection::connect(Some(display))?,
        Some(cookie) => {
            let socket = UnixStream::connect(format!(
                "/tmp/.X11-unix/X{}",
                display.trim_start_matches(':')
            ))?;
            let (stream, _) = DefaultStream::from_unix_stream(socket)?;
            (
                RustConnection::connect_to_stream_with_auth_info(
                    stream,
                    0,
                    COOKIE_KIND.to_vec(),
                    cookie,
                )?,
                0,
            )
        }
    };
    let root = x.setup().roots.get(screen).ok_or("it has no screen")?.root;
    // Without the extension, keys and clicks are refused.
    let _ = x11rb::protocol::xkb::use_extension(&x, 1, 0).map(|asked| asked.reply());
    Ok(Server { x, root, atoms: Mutex::default() })
}

impl Display {
    pub fn connect(address: &Address) -> Result<Self> {
        let display = address.name.clone().ok_or_else(|| failed("DISPLAY is not set"))?;
        let cookie = address.cookie.clone();
        let server = within(CALL_LIMIT, move || open(&display, cookie)).ok_or(Error::Busy)?;
        Ok(Self(Arc::new(server.map_err(failed)?)))
    }

    pub fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&Server) -> Fallible<T> + Send + 'static,
    ) -> Result<T> {
        let server = Arc::clone(&self.0);
        within(CALL_LIMIT, move || question(&server)).ok_or(Error::Busy)?.map_err(failed)
    }

    /// For input and window changes. A request cannot be taken back, so it is made only once the
    /// server answers, which it does not while another program has grabbed it.
    pub fn send<T: Send + 'static>(
        &self,
        effect: impl FnOnce(&Server) -> Fallible<T> + Send + 'static,
    ) -> Result<T> {
        self.ask(|s| Ok(s.x.get_input_focus()?.reply().map(drop)?))?;
        self.ask(effect).map_err(|error| match error {
            Error::Busy => Error::OutcomeUnknown("the X server did not answer in time".to_owned()),
            error => error,
        })
    }

    /// For a thread that waits on it for as long as it takes.
    pub fn server(&self) -> Arc<Server> {
        Arc::clone(&self.0)
    }

    pub fn accessibility_bus(&self) -> Option<String> {
        let read = |s: &Server| {
            Ok(s.x
                .get_property(false, s.root, s.atom("AT_SPI_BUS")?, AtomEnum::ANY, 0, 1024)?
                .reply()?
                .value)
        };
        String::from_utf8(self.ask(read).ok()?).ok().filter(|address| !address.is_empty())
    }

    pub fn has_manager(&self) -> bool {
        self.ask(Server::has_manager).unwrap_or(false)
    }

    pub fn windows_of(&self, pid: u32) -> Result<Vec<Window>> {
        self.ask(move |server| server.windows_of(pid))
    }

    pub fn resize(&self, window: &Window) -> Result<()> {
        let window = *window;
        self.send(move |s| {
            let axes =
                [s.atom("_NET_WM_STATE_MAXIMIZED_VERT")?, s.atom("_NET_WM_STATE_MAXIMIZED_HORZ")?];
            let maximize = |on: bool| {
                s.request(window.id, "_NET_WM_STATE", [on.into(), axes[0], axes[1], FROM_PAGER, 0])
            };
            if !s.has_manager()? {
                let size = ConfigureWindowAux::new().width(window.width).height(window.height);
                return Ok(s.x.configure_window(window.id, &size)?.check()?);
            }
            maximize(window.maximized)?;
            if !window.maximized {
                const WIDTH_AND_HEIGHT: u32 = 0b11 << 10;
                let flags = WIDTH_AND_HEIGHT | FROM_PAGER << 12;
                s.request(
                    window.id,
                    "_NET_MOVERESIZE_WINDOW",
                    [flags, 0, 0, window.width, window.height],
                )?;
            }
            Ok(())
        })
    }

    /// Goes to the app itself. A window manager would offer to kill an app that is slow to agree.
    pub fn close(&self, window: u32) -> Result<()> {
        self.send(move |s| {
            let data = [s.atom("WM_DELETE_WINDOW")?, x11rb::CURRENT_TIME, 0, 0, 0];
            let event = ClientMessageEvent::new(32, window, s.atom("WM_PROTOCOLS")?, data);
            Ok(s.x.send_event(false, window, EventMask::NO_EVENT, event)?.check()?)
        })
    }

    /// The process's windows with their titles, the front one first.
    pub fn titles_of(&self, pid: u32) -> Result<Vec<(Window, String)>> {
        self.ask(move |s| s.titles_of(pid))
    }

    pub fn focus(&self, pid: u32) -> Option<Focus> {
        let (window, owner) = self.ask(Server::focused_window).ok()??;
        Some(Focus { window, owner: owner.unwrap_or(0), is_own: owner == Some(pid) })
    }

    pub fn focused_pid(&self) -> Result<Option<u32>> {
        Ok(self.ask(Server::focused_window)?.and_then(|(_, owner)| owner))
    }

    /// The instance name in the `WM_CLASS` of a process's main window.
    pub fn class_of(&self, pid: u32) -> Option<String> {
        let window = self.windows_of(pid).ok()?.first()?.id;
        let class = self
            .ask(move |s| Ok(x11rb::properties::WmClass::get(&s.x, window)?.reply()?))
            .ok()??;
        String::from_utf8(class.instance().to_vec()).ok().filter(|name| !name.is_empty())
    }

    /// The processes that have windows.
    pub fn client_pids(&self) -> Result<std::collections::BTreeSet<u32>> {
        self.ask(|s| {
            let windows = s.numbers(s.root, "_NET_CLIENT_LIST")?.into_iter();
            Ok(windows.filter_map(|id| s.numbers(id, "_NET_WM_PID").ok()?.pop()).collect())
        })
    }

    pub fn has_keyboard(&self, window: u32) -> bool {
        matches!(self.ask(Server::focused_window), Ok(Some((focused, _))) if focused == window)
    }

    /// Whether some program, as with an open menu, takes all keys wherever the focus is.
    pub fn is_keyboard_grabbed(&self) -> bool {
        let attempt = |s: &Server| {
            let focus = s.x.get_input_focus()?.reply()?.focus;
            let status = s
                .x
                .grab_keyboard(true, focus, x11rb::CURRENT_TIME, GrabMode::ASYNC, GrabMode::ASYNC)?
                .reply()?
                .status;
            s.x.ungrab_keyboard(x11rb::CURRENT_TIME)?.check()?;
            Ok(status != GrabStatus::SUCCESS)
        };
        self.ask(attempt).unwrap_or(true)
    }

    /// Asks for a window to be raised and given the keyboard, and waits a moment for that.
    pub fn activate(&self, window: u32) -> Result<()> {
        self.ask(move |s| match s.has_manager()? {
            true => {
                s.request(window, "_NET_ACTIVE_WINDOW", [FROM_PAGER, x11rb::CURRENT_TIME, 0, 0, 0])
            }
            false => {
                Ok(s.x.set_input_focus(InputFocus::PARENT, window, x11rb::CURRENT_TIME)?.check()?)
            }
        })?;
        poll(&SystemClock::default(), ACTIVATION_LIMIT, || self.has_keyboard(window).then_some(()));
        Ok(())
    }

    /// Makes sure that one of the process's windows has the keyboard, and returns that window.
    pub fn bring_forward(&self, pid: u32) -> Result<u32> {
        let focused = || {
            let (window, owner) = self.ask(Server::focused_window).ok()??;
            (owner == Some(pid)).then_some(window)
        };
        if focused().is_none() {
            self.activate(self.windows_of(pid)?.first().ok_or(Error::WindowGone)?.id)?;
        }
        poll(&SystemClock::default(), CALL_LIMIT, focused).ok_or_else(|| {
            Error::Unsupported("the app's window did not take the keyboard".to_owned())
        })
    }

    /// Returns once the window's app has taken in what was sent to it so far, or after a moment.
    pub fn drain(&self, window: u32) {
        let _ = self.ask(move |s| s.drain(window));
    }

    /// Gives the keyboard to an unseen window of vent's own, which it returns.
    pub fn park_keyboard(&self) -> Result<u32> {
        self.ask(|s| {
            let id = s.x.generate_id()?;
            let unmanaged = CreateWindowAux::new().override_redirect(1);
            s.x.create_window(
                0,
                id,
                s.root,
                -1,
                -1,
                1,
                1,
                0,
                WindowClass::INPUT_ONLY,
                0,
                &unmanaged,
            )?
            .check()?;
            s.x.map_window(id)?.check()?;
            s.x.set_input_focus(InputFocus::POINTER_ROOT, id, x11rb::CURRENT_TIME)?.check()?;
            Ok(id)
        })
    }

    pub fn unpark_keyboard(&self, stand_in: u32, window: u32) -> Result<()> {
        self.ask(move |s| {
            if s.x.get_input_focus()?.reply()?.focus == stand_in {
                // A pop-up may have closed as it lost the keyboard.
                let _ =
                    s.x.set_input_focus(InputFocus::PARENT, window, x11rb::CURRENT_TIME)?.check();
            }
            Ok(s.x.destroy_window(stand_in)?.check()?)
        })
    }

    pub fn brightness(&self, window: &Window) -> Result<f64> {
        let window = *window;
        self.ask(move |s| {
            // Only the part that is on the screen can be read.
            let screen = s.x.get_geometry(s.root)?.reply()?;
            let corner = s.x.translate_coordinates(window.id, s.root, 0, 0)?.reply()?;
            let clip = |start: i16, length: u32, limit: u16| {
                let end = (i64::from(start) + i64::from(length)).min(i64::from(limit));
                (start.max(0), (end - i64::from(start.max(0))).max(1) as u16)
            };
            let (x, width) = clip(corner.dst_x, window.width, screen.width);
            let (y, height) = clip(corner.dst_y, window.height, screen.height);
            let image =
                s.x.get_image(ImageFormat::Z_PIXMAP, s.root, x, y, width, height, !0)?.reply()?;
            let pixels = image.data.as_chunks::<4>().0;
            let total: u64 =
                pixels.iter().flat_map(|pixel| &pixel[..3]).map(|&part| u64::from(part)).sum();
            Ok(total as f64 / (765 * pixels.len().max(1)) as f64)
        })
    }
}

impl Server {
    pub fn titles_of(&self, pid: u32) -> Fallible<Vec<(Window, String)>> {
        let stacking = self.numbers(self.root, "_NET_CLIENT_LIST_STACKING")?;
        let mut windows = self.windows_of(pid)?;
        windows.sort_by_key(|window| stacking.iter().position(|&id| id == window.id));
        let name = self.atom("_NET_WM_NAME")?;
        let titled = |window: &Window| {
            let title = self
                .x
                .get_property(false, window.id, name, AtomEnum::ANY, 0, 4096)
                .ok()?
                .reply()
                .ok()?;
            Some((*window, String::from_utf8_lossy(&title.value).into_owned()))
        };
        Ok(windows.iter().rev().filter_map(titled).collect())
    }

    pub fn drain(&self, window: u32) -> Fallible<()> {
        let ping = self.atom("_NET_WM_PING")?;
        let protocols = self.atom("WM_PROTOCOLS")?;
        if !self.numbers(window, "WM_PROTOCOLS")?.contains(&ping) {
            return Ok(());
        }
        // The answer goes to the root window, from Qt under another mask than from the rest.
        let listen = |mask| {
            self.x.change_window_attributes(
                self.root,
                &ChangeWindowAttributesAux::new().event_mask(mask),
            )
        };
        listen(EventMask::SUBSTRUCTURE_NOTIFY | EventMask::STRUCTURE_NOTIFY)?.check()?;
        while self.x.poll_for_event()?.is_some() {}
        let event = ClientMessageEvent::new(
            32,
            window,
            protocols,
            [ping, x11rb::CURRENT_TIME, window, 0, 0],
        );
        self.x.send_event(false, window, EventMask::NO_EVENT, event)?.check()?;
        let start = Instant::now();
        while start.elapsed() < DRAIN_LIMIT {
            match self.x.poll_for_event()? {
                Some(Event::ClientMessage(answer))
                    if answer.data.as_data32()[..3] == event.data.as_data32()[..3] =>
                {
                    break;
                }
                Some(_) => {}
                None if self.x.get_geometry(window)?.reply().is_err() => break,
                None => std::thread::sleep((start.elapsed() / 8).min(Duration::from_millis(5))),
            }
        }
        Ok(listen(EventMask::NO_EVENT)?.check()?)
    }

    /// No other program can raise a window or take the focus meanwhile.
    pub fn grabbed<T>(&self, work: impl FnOnce() -> Fallible<T>) -> Fallible<T> {
        self.x.grab_server()?.check()?;
        let done = work();
        self.x.ungrab_server()?.check()?;
        done
    }

    pub fn atom(&self, name: &str) -> Fallible<u32> {
        let known = || self.atoms.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&atom) = known().get(name) {
            return Ok(atom);
        }
        let atom = self.x.intern_atom(false, name.as_bytes())?.reply()?.atom;
        known().insert(name.to_owned(), atom);
        Ok(atom)
    }

    pub fn numbers(&self, window: u32, property: &str) -> Fallible<Vec<u32>> {
        self.request_numbers(window, property)?()
    }

    /// Returns a function that waits for the answer, so that several requests take one round trip.
    pub fn request_numbers(
        &self,
        window: u32,
        property: &str,
    ) -> Fallible<impl FnOnce() -> Fallible<Vec<u32>> + use<'_>> {
        let asked =
            self.x.get_property(false, window, self.atom(property)?, AtomEnum::ANY, 0, 4096)?;
        Ok(move || Ok(asked.reply()?.value32().into_iter().flatten().collect()))
    }

    fn has_manager(&self) -> Fallible<bool> {
        Ok(!self.numbers(self.root, "_NET_SUPPORTING_WM_CHECK")?.is_empty())
    }

    pub fn request(&self, window: u32, kind: &str, data: [u32; 5]) -> Fallible<()> {
        let event = ClientMessageEvent::new(32, window, self.atom(kind)?, data);
        let to_manager = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
        Ok(self.x.send_event(false, self.root, to_manager, event)?.check()?)
    }

    fn windows_of(&self, pid: u32) -> Fallible<Vec<Window>> {
        let is_managed = self.has_manager()?;
        let all = match is_managed {
            true => self.numbers(self.root, "_NET_CLIENT_LIST")?,
            false => self.x.query_tree(self.root)?.reply()?.children,
        };
        let describe = |id: u32| -> Fallible<Option<Window>> {
            let attributes = self.x.get_window_attributes(id)?.reply()?;
            let is_open = is_managed
                || (attributes.map_state == MapState::VIEWABLE && !attributes.override_redirect);
            if !is_open || self.numbers(id, "_NET_WM_PID")? != [pid] {
                return Ok(None);
            }
            let size = self.x.get_geometry(id)?.reply()?;
            Ok(Some(Window {
                id,
                width: size.width.into(),
                height: size.height.into(),
                maximized: self
                    .numbers(id, "_NET_WM_STATE")?
                    .contains(&self.atom("_NET_WM_STATE_MAXIMIZED_VERT")?),
                transient: !self.numbers(id, "WM_TRANSIENT_FOR")?.is_empty(),
            }))
        };
        // A window may close while it is being asked about.
        let mut windows: Vec<Window> =
            all.into_iter().filter_map(|id| describe(id).ok()?).collect();
        windows.sort_by_key(|window| window.transient);
        Ok(windows)
    }

    /// The top-level window that has the keyboard, and its process if it names one.
    pub fn focused_window(&self) -> Fallible<Option<(u32, Option<u32>)>> {
        let mut window = self.x.get_input_focus()?.reply()?.focus;
        // 0 and 1 stand for no window and for whichever is under the pointer.
        while window > 1 && window != self.root {
            let owner = self.request_numbers(window, "_NET_WM_PID")?;
            let state = self.request_numbers(window, "WM_STATE")?;
            let family = self.x.query_tree(window)?;
            let owner = owner()?.first().copied();
            if owner.is_some() || !state()?.is_empty() {
                return Ok(Some((window, owner)));
            }
            window = family.reply()?.parent;
        }
        Ok(None)
    }
}
