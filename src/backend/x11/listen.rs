//! Hears clicks and keys through X11's RECORD extension, which takes nothing away from the app.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use x11rb::connection::Connection;
use x11rb::protocol::record::{CS, ConnectionExt as _, Range, Range8};
use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt, KEY_PRESS_EVENT, KeyButMask,
    KeyPressEvent,
};
use x11rb::x11_utils::TryParse;

use xkeysym::key;

use super::Address;
use super::display::{Display, Fallible, Server};
use crate::backend::gesture::{Gesture, Listener, MouseButton, Press};
use crate::backend::{Error, Result};
use crate::base::keys::Modifiers;

const START_LIMIT: Duration = Duration::from_secs(3);
const DOUBLE_CLICK_MS: u32 = 400;
const DOUBLE_CLICK_PIXELS: u16 = 5;
const FROM_SERVER: u8 = 0;
const START_OF_DATA: u8 = 4;
const MODIFIERS: [(KeyButMask, u32); 4] = [
    (KeyButMask::CONTROL, key::Control_L),
    (KeyButMask::SHIFT, key::Shift_L),
    (KeyButMask::MOD1, key::Alt_L),
    (KeyButMask::MOD4, key::Super_L),
];
const KEYPAD_ENTER: u32 = key::KP_Enter;

pub struct Recorder {
    control: Display,
    context: u32,
    /// The first message is empty, and says that the recording has begun.
    gestures: Receiver<Option<Gesture>>,
}

/// A button's event has the same fields as a key's.
fn gesture(
    server: &Server,
    pid: u32,
    event: &KeyPressEvent,
    last_click: &mut Option<KeyPressEvent>,
) -> Fallible<Option<Gesture>> {
    let held: Vec<u32> = MODIFIERS
        .iter()
        .filter(|(mask, _)| event.state.contains(*mask))
        .map(|(_, symbol)| *symbol)
        .collect();
    let at = [event.root_x.into(), event.root_y.into()];
    let press = |button, is_repeat| {
        Ok(Some(Gesture::Press(Press { at, button, held: Modifiers::among(&held), is_repeat })))
    };
    let is_repeated = |last: &KeyPressEvent| {
        event.time.wrapping_sub(last.time) < DOUBLE_CLICK_MS
            && event.root_x.abs_diff(last.root_x).max(event.root_y.abs_diff(last.root_y))
                < DOUBLE_CLICK_PIXELS
    };
    match (event.response_type & 0x7f, event.detail) {
        (KEY_PRESS_EVENT, _) => {}
        (BUTTON_PRESS_EVENT, 1) => {
            return press(
                MouseButton::Left,
                last_click.replace(*event).as_ref().is_some_and(is_repeated),
            );
        }
        (BUTTON_PRESS_EVENT, 3) => return press(MouseButton::Right, false),
        (BUTTON_PRESS_EVENT, 4 | 5) => {
            return Ok(Some(Gesture::Scroll { at, is_down: event.detail == 5 }));
        }
        (BUTTON_PRESS_EVENT, 2 | 8..) => return press(MouseButton::Other, false),
        (BUTTON_RELEASE_EVENT, 1) => return Ok(Some(Gesture::Release(at))),
        _ => return Ok(None),
    }
    // No window has the keyboard for a moment after a key has closed a dialog.
    if server.focused_window().ok().flatten().is_some_and(|(_, owner)| owner != Some(pid)) {
        return Ok(None);
    }
    Ok(match server.x.get_keyboard_mapping(event.detail, 1)?.reply()?.keysyms.first().copied() {
        // Shift, Control, AltGr, Num Lock and their like.
        Some(
            key::Shift_L..=key::Hyper_R
            | key::ISO_Lock..=key::ISO_Level5_Lock
            | key::Mode_switch
            | key::Num_Lock,
        ) => None,
        Some(KEYPAD_ENTER) => Some(Gesture::of_key(&held, Some(key::Return))),
        symbol => Some(Gesture::of_key(&held, symbol)),
    })
}

/// The data connection can do nothing else while it records.
fn relay(
    data: &Server,
    control: &Server,
    context: u32,
    pid: u32,
    out: &Sender<Option<Gesture>>,
) -> Fallible<()> {
    let mut last_click = None;
    for reply in data.x.record_enable_context(context)? {
        let reply = reply?;
        if reply.category == START_OF_DATA {
            out.send(None)?;
        }
        for bytes in reply.data.chunks_exact(32).filter(|_| reply.category == FROM_SERVER) {
            let event = KeyPressEvent::try_parse(bytes)?.0;
            gesture(control, pid, &event, &mut last_click)?
                .map_or(Ok(()), |heard| out.send(Some(heard)))?;
        }
    }
    Ok(())
}

pub fn start(address: &Address, pid: u32) -> Result<Recorder> {
    let control = Display::connect(address)?;
    let data = Display::connect(address)?;
    let context = control.ask(|s| {
        let presses = Range {
            device_events: Range8 { first: KEY_PRESS_EVENT, last: BUTTON_RELEASE_EVENT },
            ..Range::default()
        };
        let context = s.x.generate_id()?;
        s.x.record_create_context(context, 0, &[CS::ALL_CLIENTS.into()], &[presses])?.check()?;
        Ok(context)
    })?;
    let (out, gestures) = mpsc::channel();
    let servers = [data.server(), control.server()];
    std::thread::spawn(move || {
        let _ = relay(&servers[0], &servers[1], context, pid, &out);
        out.send(Some(Gesture::Lost))
    });
    let recorder = Recorder { control, context, gestures };
    recorder.gestures.recv_timeout(START_LIMIT).map_err(|_| {
        Error::Unsupported("the X server does not report clicks and keys".to_owned())
    })?;
    Ok(recorder)
}

impl Listener for Recorder {
    fn next(&self, limit: Duration) -> Option<Gesture> {
        // The server holds recorded events back until it has something else to send.
        let _ = self.control.ask(|s| Ok(s.x.get_input_focus()?.reply()?));
        let heard = self.gestures.recv_timeout(limit);
        if heard == Err(RecvTimeoutError::Disconnected) {
            std::thread::sleep(limit);
        }
        heard.ok().flatten()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let context = self.context;
        let _ = self.control.ask(move |s| Ok(s.x.record_disable_context(context)?.check()?));
    }
}
