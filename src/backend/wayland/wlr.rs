//! The wlroots protocols: a virtual keyboard, a virtual pointer, and the list of windows.

use std::io::Write;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use wayland_client::globals::{GlobalList, GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_pointer::{Axis, AxisSource, ButtonState};
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_client::{
    Connection, Dispatch, EventQueue, Proxy, QueueHandle, delegate_noop, event_created_child,
};
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_manager_v1::ZwpVirtualKeyboardManagerV1 as KeyboardManager;
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_v1::ZwpVirtualKeyboardV1 as Keyboard;
use wayland_protocols_wlr::foreign_toplevel::v1::client::zwlr_foreign_toplevel_handle_v1::{
    self as toplevel, ZwlrForeignToplevelHandleV1 as Toplevel,
};
use wayland_protocols_wlr::foreign_toplevel::v1::client::zwlr_foreign_toplevel_manager_v1::{
    self as toplevels, ZwlrForeignToplevelManagerV1 as ToplevelManager,
};
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1 as PointerManager;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1 as Pointer;

use super::keymap;
use crate::backend::linux::Fallible;
use crate::backend::{Error, Result};
use crate::process::within;
use crate::tree::Bounds;

const CALL_LIMIT: Duration = Duration::from_secs(3);
/// An app starts to listen to a new kind of device only once it has heard of it.
const NEW_DEVICE_PAUSE: Duration = Duration::from_millis(60);
/// What one notch of a wheel is by convention.
const NOTCH: f64 = 15.0;

#[derive(Clone, Copy)]
pub struct Offers {
    pub keyboard: bool,
    pub pointer: bool,
    pub toplevels: bool,
}

#[derive(Default)]
struct State {
    titles: Vec<(Toplevel, String)>,
}

impl Dispatch<WlRegistry, GlobalListContents> for State {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

impl Dispatch<ToplevelManager, ()> for State {
    fn event(
        _: &mut Self,
        _: &ToplevelManager,
        _: toplevels::Event,
        (): &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }

    event_created_child!(State, ToplevelManager, [toplevels::EVT_TOPLEVEL_OPCODE => (Toplevel, ())]);
}

impl Dispatch<Toplevel, ()> for State {
    fn event(
        state: &mut Self,
        window: &Toplevel,
        event: toplevel::Event,
        (): &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let toplevel::Event::Title { title } = event {
            state.titles.push((window.clone(), title));
        }
    }
}

delegate_noop!(State: ignore WlSeat);
delegate_noop!(State: KeyboardManager);
delegate_noop!(State: Keyboard);
delegate_noop!(State: PointerManager);
delegate_noop!(State: Pointer);

struct Client {
    globals: GlobalList,
    queue: EventQueue<State>,
    state: State,
    start: Instant,
    /// After it the caller has given up, so nothing more may be pressed.
    deadline: Instant,
    seat: WlSeat,
    /// With the symbol that its spare key has.
    keyboard: Option<(Keyboard, Option<u32>)>,
    pointer: Option<Pointer>,
}

impl Client {
    fn time(&self) -> u32 {
        self.start.elapsed().as_millis() as u32
    }

    fn sync(&mut self) -> Fallible<()> {
        Ok(self.queue.roundtrip(&mut self.state).map(drop)?)
    }

    fn keyboard(&mut self, spare: Option<u32>) -> Fallible<Keyboard> {
        const XKB_FORMAT: u32 = 1;
        let queue = self.queue.handle();
        let (keyboard, is_new) = match &self.keyboard {
            Some((keyboard, own)) if spare.is_none() || *own == spare => {
                return Ok(keyboard.clone());
            }
            Some((keyboard, _)) => (keyboard.clone(), false),
            None => (
                self.globals
                    .bind::<KeyboardManager, _, _>(&queue, 1..=1, ())?
                    .create_virtual_keyboard(&self.seat, &queue, ()),
                true,
            ),
        };
        let text = keymap::text(spare) + "\0";
        let mut file = tempfile::tempfile()?;
        file.write_all(text.as_bytes())?;
        keyboard.keymap(XKB_FORMAT, file.as_fd(), text.len() as u32);
        self.sync()?;
        std::thread::sleep(if is_new { NEW_DEVICE_PAUSE } else { Duration::ZERO });
        self.keyboard = Some((keyboard.clone(), spare));
        Ok(keyboard)
    }

    /// Presses these keys in order, runs `work`, and releases them whatever it gives.
    fn holding(
        &mut self,
        symbols: &[u32],
        work: impl FnOnce(&mut Self) -> Fallible<()>,
    ) -> Fallible<()> {
        if symbols.is_empty() {
            return work(self);
        }
        let (codes, spare) = keymap::codes(symbols);
        let keyboard = self.keyboard(spare)?;
        self.require_time()?;
        let mut held = 0;
        let mut send = |time, code: u32, is_down: bool| {
            keyboard.key(time, code, is_down.into());
            // The compositor does not work out a virtual keyboard's modifiers.
            if let Some(mask) = keymap::modifier(code) {
                held = if is_down { held | mask } else { held & !mask };
                keyboard.modifiers(held, 0, 0, 0);
            }
        };
        codes.iter().for_each(|&code| send(self.time(), code, true));
        let done = work(self);
        codes.iter().rev().for_each(|&code| send(self.time(), code, false));
        self.sync().and(done)
    }

    fn require_time(&self) -> Fallible<()> {
        if Instant::now() < self.deadline { Ok(()) } else { Err("it answered too late".into()) }
    }

    fn pointer(&mut self) -> Fallible<Pointer> {
        if let Some(pointer) = &self.pointer {
            return Ok(pointer.clone());
        }
        let queue = self.queue.handle();
        let pointer = self
            .globals
            .bind::<PointerManager, _, _>(&queue, 1..=2, ())?
            .create_virtual_pointer(Some(&self.seat), &queue, ());
        self.sync()?;
        std::thread::sleep(NEW_DEVICE_PAUSE);
        Ok(self.pointer.insert(pointer).clone())
    }
}

#[derive(Clone, Copy)]
pub enum PointerEvent {
    /// To a point of a screen that has these bounds.
    Move([i32; 2], Bounds),
    /// An evdev code, and whether it goes down.
    Button(u32, bool),
    Notch(i32),
    Pause(Duration),
}

#[derive(Clone)]
pub struct Wlr {
    client: Arc<Mutex<Client>>,
    pub offers: Offers,
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::Unsupported(format!("the Wayland compositor cannot be used: {error}"))
}

impl Wlr {
    pub fn connect(socket: &Path) -> Result<Self> {
        let socket = socket.to_owned();
        let connect = move || -> Fallible<Self> {
            let (globals, queue) =
                registry_queue_init(&Connection::from_socket(UnixStream::connect(socket)?)?)?;
            let has = |name: &str| {
                globals
                    .contents()
                    .with_list(|all| all.iter().any(|global| global.interface == name))
            };
            let [keyboard, pointer, toplevels] = [
                KeyboardManager::interface(),
                PointerManager::interface(),
                ToplevelManager::interface(),
            ]
            .map(|interface| has(interface.name));
            let seat = globals.bind(&queue.handle(), 1..=1, ())?;
            let client = Client {
                globals,
                queue,
                state: State::default(),
                start: Instant::now(),
                deadline: Instant::now(),
                seat,
                keyboard: None,
                pointer: None,
            };
            Ok(Self {
                client: Arc::new(Mutex::new(client)),
                offers: Offers { keyboard, pointer, toplevels },
            })
        };
        within(CALL_LIMIT, connect).ok_or(Error::Busy)?.map_err(failed)
    }

    fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&mut Client) -> Fallible<T> + Send + 'static,
    ) -> Result<T> {
        let client = Arc::clone(&self.client);
        let deadline = Instant::now() + CALL_LIMIT;
        let ask = move || {
            let mut client = client.lock().unwrap_or_else(PoisonError::into_inner);
            client.deadline = deadline;
            question(&mut client)
        };
        within(CALL_LIMIT, ask).ok_or(Error::Busy)?.map_err(failed)
    }

    pub fn create_virtual_keyboard(&self) -> Result<()> {
        self.ask(|client| client.keyboard(None).map(drop))
    }

    pub fn create_virtual_pointer(&self) -> Result<()> {
        self.ask(|client| client.pointer().map(drop))
    }

    pub fn send_chord(&self, symbols: Vec<u32>) -> Result<()> {
        self.ask(move |client| client.holding(&symbols, |_| Ok(())))
    }

    pub fn point(&self, modifiers: Vec<u32>, events: Vec<PointerEvent>) -> Result<()> {
        let play = move |client: &mut Client| {
            let pointer = client.pointer()?;
            for event in events {
                if matches!(event, PointerEvent::Button(_, true) | PointerEvent::Notch(_)) {
                    client.require_time()?;
                }
                let time = client.time();
                match event {
                    PointerEvent::Move([x, y], [left, top, width, height]) => pointer
                        .motion_absolute(
                            time,
                            (x - left) as u32,
                            (y - top) as u32,
                            width as u32,
                            height as u32,
                        ),
                    PointerEvent::Button(code, is_down) => pointer.button(
                        time,
                        code,
                        if is_down { ButtonState::Pressed } else { ButtonState::Released },
                    ),
                    PointerEvent::Notch(sign) => {
                        pointer.axis_source(AxisSource::Wheel);
                        pointer.axis_discrete(
                            time,
                            Axis::VerticalScroll,
                            NOTCH * f64::from(sign),
                            sign,
                        );
                    }
                    PointerEvent::Pause(pause) => std::thread::sleep(pause),
                }
                pointer.frame();
                client.sync()?;
            }
            Ok(())
        };
        self.ask(move |client| client.holding(&modifiers, play))
    }

    /// The list has no process ids, so the caller must ask the app whether it was its window.
    pub fn activate(&self, title: String) -> Result<()> {
        self.ask(move |client| {
            let manager =
                client.globals.bind::<ToplevelManager, _, _>(&client.queue.handle(), 1..=1, ())?;
            client.sync()?;
            manager.stop();
            let all = std::mem::take(&mut client.state.titles);
            let titled: Vec<_> = all.iter().filter(|(_, own)| *own == title).collect();
            titled
                .iter()
                .filter(|_| titled.len() == 1)
                .for_each(|(window, _)| window.activate(&client.seat));
            all.iter().for_each(|(window, _)| window.destroy());
            client.sync()
        })
    }
}
