//! Synthetic keys. They go wherever the focus is, so the focus is checked before each one.

use std::time::Duration;

use x11rb::connection::Connection;
use x11rb::protocol::xkb;
use x11rb::protocol::xproto::{ConnectionExt, KEY_PRESS_EVENT, KEY_RELEASE_EVENT, ModMask};
use x11rb::protocol::xtest::ConnectionExt as _;

use xkeysym::key;

use super::display::{Address, Display, Fallible, Server};
use crate::backend::linux::typing::{Keyboard, Loan, send_all};
use crate::backend::{Error, Result};
use crate::base::clock::soon;
use crate::base::keys::{Chord, Modifiers};

const SHIFT: u32 = key::Shift_L;
/// An app looks a key up only when it handles the event, so a borrowed key must stay bound a while.
const REMAP_PAUSE: Duration = Duration::from_millis(40);
const RELEASE_LIMIT: Duration = Duration::from_secs(2);

pub fn send_chords(display: &Display, chords: Vec<Chord>) -> Result<()> {
    send_all(chords, 0, |chord| {
        display.send(move |server| match server.focused_window()? {
            Some((window, _)) => send_chord(server, window, &chord.symbols),
            None => Err("no window has the keyboard".into()),
        })
    })
}

/// The keys for one X window.
pub struct WindowKeys<'a> {
    pub display: &'a Display,
    pub address: &'a Address,
    pub window: u32,
}

impl Keyboard for WindowKeys<'_> {
    fn send_chord(&self, Chord { symbols }: Chord) -> Result<bool> {
        let window = self.window;
        let is_sent = self.display.send(move |server| send_chord(server, window, &symbols))?;
        // Otherwise the next look at the app could show it as it was before the key.
        self.display.drain(window);
        Ok(is_sent)
    }

    fn lend_clipboard(&self, text: &str) -> Option<Box<dyn Loan>> {
        Some(Box::new(super::clipboard::Loan::of(self.address, text)?))
    }
}

fn send_chord(server: &Server, window: u32, symbols: &[u32]) -> Fallible<bool> {
    let x = &server.x;
    let first = x.setup().min_keycode;
    let last = x.setup().max_keycode;
    let map = x.get_keyboard_mapping(first, last - first + 1)?.reply()?;
    let keys =
        || (first..=last).zip(map.keysyms.chunks(usize::from(map.keysyms_per_keycode).max(1)));
    let in_column = |column: usize, symbol: u32| {
        keys().find(|(_, bound)| bound.get(column) == Some(&symbol)).map(|(code, _)| code)
    };
    // The core map has two columns, plain and shifted, for each of the first two layouts.
    let is_in = |group: usize| {
        symbols
            .last()
            .is_some_and(|&last| (0..2).any(|level| in_column(2 * group + level, last).is_some()))
    };
    let group = usize::from(!is_in(0) && is_in(1));
    let mut codes = Vec::new();
    let mut borrowed = None;
    for &symbol in symbols {
        match (
            in_column(2 * group, symbol),
            in_column(2 * group + 1, symbol).zip(in_column(0, SHIFT)),
        ) {
            (Some(code), _) => codes.push(code),
            (None, Some((code, shift))) => codes.extend([shift, code]),
            (None, None) => {
                let unbound = keys().rfind(|(_, bound)| bound.iter().all(|&symbol| symbol == 0));
                let (code, _) = unbound.ok_or("the keyboard has no spare key")?;
                x.change_keyboard_mapping(1, code, 2, &[symbol, symbol])?.check()?;
                std::thread::sleep(REMAP_PAUSE);
                borrowed = Some(code);
                codes.push(code);
            }
        }
    }
    let struck = server.grabbed(|| {
        with_neutral_state(server, group as u8, || send_keycodes(server, window, &codes))
    });
    if let Some(code) = borrowed {
        // The key may have closed the window.
        let _ = server.drain(window);
        std::thread::sleep(REMAP_PAUSE);
        x.change_keyboard_mapping(1, code, 2, &[0, 0])?.check()?;
    }
    struck
}

/// A modifier that the person is holding would change every key and click. Releasing it for them would
/// itself be input, so this waits briefly, and then refuses.
pub fn require_no_held_modifier(display: &Display) -> Result<()> {
    let held = || display.ask(|server| Ok(state(server)?.base_mods != ModMask::default()));
    soon(RELEASE_LIMIT, || held() != Ok(true));
    match held()? {
        true => Err(Error::Unsupported("a modifier key is being held down; release it".to_owned())),
        false => Ok(()),
    }
}

impl Display {
    /// Leaves a sandbox's keyboard in this layout, with Caps Lock on or off.
    pub fn lock_keyboard(&self, group: u8, caps_lock: bool) -> Result<()> {
        self.ask(move |server| {
            let locked = if caps_lock { ModMask::LOCK } else { ModMask::default() };
            let keyboard = xkb::ID::USE_CORE_KBD.into();
            xkb::latch_lock_state(
                &server.x,
                keyboard,
                ModMask::LOCK,
                locked,
                true,
                group.into(),
                ModMask::default(),
                false,
                0,
            )?
            .check()?;
            let now = state(server)?;
            if (now.locked_mods & ModMask::LOCK, now.group) == (locked, group.into()) {
                Ok(())
            } else {
                Err("the keyboard did not take that state".into())
            }
        })
    }
}

fn state(server: &Server) -> Fallible<xkb::GetStateReply> {
    Ok(xkb::get_state(&server.x, xkb::ID::USE_CORE_KBD.into())?.reply()?)
}

/// Runs `work` in this layout with no lock but Num Lock and no latch, and then restores the person's state.
/// An event carries the state that it was made in, so the app need not have read it by then.
fn with_neutral_state(
    server: &Server,
    group: u8,
    work: impl FnOnce() -> Fallible<bool>,
) -> Fallible<bool> {
    let found = state(server)?;
    if found.base_mods != ModMask::default() {
        return Err("a modifier key was pressed".into());
    }
    let num_lock = found.locked_mods & ModMask::M2;
    if (found.locked_mods, found.latched_mods, found.group)
        == (num_lock, ModMask::default(), group.into())
    {
        return work();
    }
    let set = |locked: ModMask, latched: ModMask, group: xkb::Group| -> Fallible<()> {
        // x11rb leaves out `modLatches`, so a latch can be cleared but not set again.
        let all = ModMask::from(0xff_u8);
        Ok(xkb::latch_lock_state(
            &server.x,
            xkb::ID::USE_CORE_KBD.into(),
            all,
            locked,
            true,
            group,
            latched,
            false,
            0,
        )?
        .check()?)
    };
    set(num_lock, found.latched_mods, group.into())?;
    let done = work();
    set(found.locked_mods, ModMask::default(), found.locked_group)?;
    done
}

/// The keys come up again whatever happens.
pub(super) fn holding(
    server: &Server,
    modifiers: Modifiers,
    work: impl FnOnce() -> Fallible<()>,
) -> Fallible<()> {
    if modifiers == Modifiers::default() {
        return work();
    }
    let setup = server.x.setup();
    let map = server
        .x
        .get_keyboard_mapping(setup.min_keycode, setup.max_keycode - setup.min_keycode + 1)?
        .reply()?;
    let code_of = |symbol: u32| {
        let index = map
            .keysyms
            .chunks(map.keysyms_per_keycode.max(1).into())
            .position(|key| key[0] == symbol);
        index
            .map(|index| setup.min_keycode + index as u8)
            .ok_or("the keyboard has no such modifier")
    };
    let codes: Vec<u8> = modifiers.symbols().map(code_of).collect::<Result<_, _>>()?;
    let send = |kind| {
        codes.iter().try_for_each(|&code| -> Fallible<()> {
            Ok(server
                .x
                .xtest_fake_input(kind, code, x11rb::CURRENT_TIME, server.root, 0, 0, 0)?
                .check()?)
        })
    };
    let done = send(KEY_PRESS_EVENT).and_then(|()| work());
    send(KEY_RELEASE_EVENT).and(done)
}

fn send_keycodes(server: &Server, window: u32, codes: &[u8]) -> Fallible<bool> {
    if server.focused_window()?.is_none_or(|(focused, _)| focused != window) {
        return Ok(false);
    }
    let presses = codes.iter().map(|&code| (KEY_PRESS_EVENT, code));
    for (kind, code) in presses.chain(codes.iter().rev().map(|&code| (KEY_RELEASE_EVENT, code))) {
        server
            .x
            .xtest_fake_input(kind, code, x11rb::CURRENT_TIME, server.root, 0, 0, 0)?
            .check()?;
    }
    Ok(true)
}
