//! The Allow or Deny prompt. It is drawn straight on X11, so that it has no tree through which to press it.

use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    AtomEnum, ConnectionExt, CreateGCAux, CreateWindowAux, EventMask, PropMode, Rectangle,
    WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;

use xkeysym::key;

use super::Address;
use super::display::{Display, Fallible, Server};
use crate::backend::{Error, Result};

const SIZE: [u16; 2] = [600, 220];
const COLUMNS: usize = 62;
const DENY: Rectangle = Rectangle { x: 340, y: 170, width: 110, height: 32 };
const ALLOW: Rectangle = Rectangle { x: 470, ..DENY };
const ESCAPE: u32 = key::Escape;
/// A click that was meant for what the prompt has just covered must not count.
const ARMING: Duration = Duration::from_secs(1);
const ANSWER_LIMIT: Duration = Duration::from_secs(60);

/// The server's own fonts have Latin-1 only.
fn lines(text: &str) -> Vec<Vec<u8>> {
    let mut all = vec![Vec::new()];
    for word in text.split_whitespace() {
        let mut word: Vec<u8> = word
            .chars()
            .map(|c| u8::try_from(c).ok().filter(|_| !c.is_control()).unwrap_or(b'?'))
            .collect();
        // A path's end names the program.
        if word.len() > COLUMNS {
            word.splice(COLUMNS / 3..word.len() - COLUMNS / 2, *b"...");
        }
        match all.last_mut().filter(|line| line.len() + word.len() <= COLUMNS) {
            Some(line) => line.extend([word, vec![b' ']].concat()),
            None => all.push([word, vec![b' ']].concat()),
        }
    }
    all
}

fn holds(button: Rectangle, x: i16, y: i16) -> bool {
    (0..button.width as i16).contains(&(x - button.x))
        && (0..button.height as i16).contains(&(y - button.y))
}

/// Returns the window, and what to draw in it with.
fn open(s: &Server) -> Fallible<[u32; 2]> {
    let x = &s.x;
    let [width, height] = SIZE;
    let screen =
        x.setup().roots.iter().find(|screen| screen.root == s.root).ok_or("it has no screen")?;
    let [window, pen, font] = [x.generate_id()?, x.generate_id()?, x.generate_id()?];
    let events = EventMask::EXPOSURE | EventMask::KEY_PRESS | EventMask::BUTTON_PRESS;
    let looks = CreateWindowAux::new().background_pixel(screen.white_pixel).event_mask(events);
    x.create_window(
        0,
        window,
        s.root,
        0,
        0,
        width,
        height,
        0,
        WindowClass::INPUT_OUTPUT,
        0,
        &looks,
    )?
    .check()?;
    x.open_font(font, b"9x15")?.check().or_else(|_| x.open_font(font, b"fixed")?.check())?;
    x.create_gc(
        pen,
        window,
        &CreateGCAux::new()
            .foreground(screen.black_pixel)
            .background(screen.white_pixel)
            .font(font),
    )?;
    x.change_property8(
        PropMode::REPLACE,
        window,
        AtomEnum::WM_NAME,
        AtomEnum::STRING,
        b"vent: allow access?",
    )?;
    for (key, value) in [
        ("WM_PROTOCOLS", "WM_DELETE_WINDOW"),
        ("_NET_WM_WINDOW_TYPE", "_NET_WM_WINDOW_TYPE_DIALOG"),
        ("_NET_WM_STATE", "_NET_WM_STATE_ABOVE"),
    ] {
        x.change_property32(
            PropMode::REPLACE,
            window,
            s.atom(key)?,
            AtomEnum::ATOM,
            &[s.atom(value)?],
        )?;
    }
    x.map_window(window)?.check()?;
    Ok([window, pen])
}

fn ask(s: &Server, text: &[Vec<u8>]) -> Fallible<bool> {
    let x = &s.x;
    let [window, pen] = open(s)?;
    let start = Instant::now();
    while start.elapsed() < ANSWER_LIMIT {
        match x.poll_for_event()? {
            None => std::thread::sleep(Duration::from_millis(10)),
            Some(Event::Expose(_)) => {
                for (line, row) in text.iter().zip(0..7) {
                    x.image_text8(window, pen, 20, 30 + 19 * row, line)?;
                }
                x.poly_rectangle(window, pen, &[DENY, ALLOW])?;
                x.image_text8(window, pen, DENY.x + 10, DENY.y + 21, b"Deny (Esc)")?;
                x.image_text8(window, pen, ALLOW.x + 33, ALLOW.y + 21, b"Allow")?.check()?;
            }
            Some(Event::ClientMessage(_)) => break,
            Some(Event::KeyPress(key))
                if x.get_keyboard_mapping(key.detail, 1)?.reply()?.keysyms.first()
                    == Some(&ESCAPE) =>
            {
                break;
            }
            Some(Event::ButtonPress(click)) if holds(DENY, click.event_x, click.event_y) => break,
            // The top bit marks an event that another program made up.
            Some(Event::ButtonPress(click))
                if click.response_type & 0x80 == 0
                    && click.detail == 1
                    && start.elapsed() >= ARMING
                    && holds(ALLOW, click.event_x, click.event_y) =>
            {
                return Ok(true);
            }
            Some(_) => {}
        }
    }
    Ok(false)
}

pub fn prompt(address: &Address, question: &str, detail: &str) -> Result<bool> {
    let text = [lines(question), vec![Vec::new()], lines(detail)].concat();
    ask(&Display::connect(address)?.server(), &text)
        .map_err(|error| Error::Unsupported(format!("the prompt cannot be shown: {error}")))
}
