//! Borrows the clipboard for one paste, and puts back what was on it, in every format.
//!
//! No crate saves and serves arbitrary formats, or reaches a display other than vent's own.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    AtomEnum, ConnectionExt, CreateWindowAux, EventMask, PropMode, SELECTION_NOTIFY_EVENT,
    SelectionNotifyEvent, WindowClass,
};
use x11rb::{CURRENT_TIME, NONE};

use super::display::{Address, Display, Fallible, Server};
use crate::backend::linux::clipboard_server::{self, Content};
use crate::backend::linux::typing::{self, SECRET};
use crate::process::within;

/// These are requests to the owner, and not formats.
const NOT_FORMATS: [&str; 7] = [
    "TARGETS",
    "MULTIPLE",
    "TIMESTAMP",
    "SAVE_TARGETS",
    "DELETE",
    "INSERT_SELECTION",
    "INSERT_PROPERTY",
];
const SAVE_LIMIT: Duration = Duration::from_secs(2);

#[derive(Clone, Serialize, Deserialize)]
pub struct Format {
    target: u32,
    kind: u32,
    bits: u8,
    data: Vec<u8>,
}

/// An unseen window, on a connection whose events nothing else reads.
struct Owner {
    server: Arc<Server>,
    window: u32,
    clipboard: u32,
}

impl Owner {
    fn new(address: &Address) -> Fallible<Self> {
        let server = Display::connect(address)?.server();
        let window = server.x.generate_id()?;
        server
            .x
            .create_window(
                0,
                window,
                server.root,
                0,
                0,
                1,
                1,
                0,
                WindowClass::INPUT_ONLY,
                0,
                &CreateWindowAux::new(),
            )?
            .check()?;
        Ok(Self { clipboard: server.atom("CLIPBOARD")?, server, window })
    }

    fn current(&self) -> Fallible<u32> {
        Ok(self.server.x.get_selection_owner(self.clipboard)?.reply()?.owner)
    }

    fn hand_to(&self, window: u32) -> Fallible<()> {
        Ok(self.server.x.set_selection_owner(window, self.clipboard, CURRENT_TIME)?.check()?)
    }

    /// `None` if the owner declines.
    fn fetch(&self, target: u32, deadline: Instant) -> Fallible<Option<Format>> {
        let x = &self.server.x;
        x.convert_selection(self.window, self.clipboard, target, self.clipboard, CURRENT_TIME)?
            .check()?;
        loop {
            match x.poll_for_event()? {
                Some(Event::SelectionNotify(answer)) if answer.property == NONE => return Ok(None),
                Some(Event::SelectionNotify(_)) => break,
                _ if Instant::now() > deadline => return Err("its owner does not answer".into()),
                _ => std::thread::sleep(Duration::from_millis(1)),
            }
        }
        let found = x
            .get_property(true, self.window, self.clipboard, AtomEnum::ANY, 0, u32::MAX / 4)?
            .reply()?;
        if found.type_ == self.server.atom("INCR")? {
            return Err("it is too large to copy".into());
        }
        Ok(Some(Format { target, kind: found.type_, bits: found.format, data: found.value })
            .filter(|format| format.bits > 0))
    }

    fn targets(&self, deadline: Instant) -> Fallible<Vec<u32>> {
        if self.current()? == NONE {
            return Ok(Vec::new());
        }
        let listed =
            self.fetch(self.server.atom("TARGETS")?, deadline)?.ok_or("it lists no formats")?;
        Ok(listed.data.as_chunks().0.iter().map(|&bytes| u32::from_ne_bytes(bytes)).collect())
    }

    /// Fails unless all of the content could be copied. A password is not: its owner must be able to clear it.
    fn save(&self) -> Fallible<Vec<Format>> {
        let deadline = Instant::now() + SAVE_LIMIT;
        let mut targets = self.targets(deadline)?;
        if targets.contains(&self.server.atom(SECRET)?) {
            return Err("it holds a password".into());
        }
        for name in NOT_FORMATS {
            let request = self.server.atom(name)?;
            targets.retain(|&target| target != request);
        }
        targets.into_iter().filter_map(|target| self.fetch(target, deadline).transpose()).collect()
    }

    /// Answers requests until the clipboard has another owner, or none.
    fn serve(&self, formats: &[Format], on_read: impl Fn()) -> Fallible<()> {
        let x = &self.server.x;
        let list = self.server.atom("TARGETS")?;
        let data = formats
            .iter()
            .map(|format| format.target)
            .chain([list])
            .flat_map(u32::to_ne_bytes)
            .collect();
        let listing = Format { target: list, kind: AtomEnum::ATOM.into(), bits: 32, data };
        loop {
            let request = match x.wait_for_event()? {
                Event::SelectionRequest(request) => request,
                Event::SelectionClear(_) => return Ok(()),
                _ => continue,
            };
            let wanted =
                formats.iter().chain([&listing]).find(|format| format.target == request.target);
            if let Some(Format { kind, bits, data, .. }) = wanted {
                let count = data.len() / usize::from(bits / 8);
                x.change_property(
                    PropMode::REPLACE,
                    request.requestor,
                    request.property,
                    *kind,
                    *bits,
                    count as u32,
                    data,
                )?;
            }
            let answer = SelectionNotifyEvent {
                response_type: SELECTION_NOTIFY_EVENT,
                sequence: 0,
                time: request.time,
                requestor: request.requestor,
                selection: request.selection,
                target: request.target,
                property: wanted.map_or(NONE, |_| request.property),
            };
            x.send_event(false, request.requestor, EventMask::NO_EVENT, answer)?;
            x.flush()?;
            if wanted.is_some_and(|format| format.target != list) {
                on_read();
            }
        }
    }
}

/// The clipboard holds vent's text until this is dropped.
pub struct Loan {
    address: Address,
    owner: Arc<Owner>,
    saved: Arc<Vec<Format>>,
    text: String,
    was_read: Arc<AtomicBool>,
}

impl Loan {
    /// `None`, with the clipboard untouched, if its content could not be put back.
    pub fn of(address: &Address, text: &str) -> Option<Self> {
        let address = address.clone();
        let text = text.to_owned();
        let borrow = move || -> Fallible<Self> {
            let owner = Arc::new(Owner::new(&address)?);
            let saved = Arc::new(owner.save()?);
            let mut formats = Vec::new();
            for (name, data) in typing::formats_of(&text) {
                let target = owner.server.atom(name)?;
                formats.push(Format { target, kind: target, bits: 8, data: data.into() });
            }
            owner.hand_to(owner.window)?;
            let loan =
                Self { address, owner: Arc::clone(&owner), saved, text, was_read: Arc::default() };
            let was_read = Arc::clone(&loan.was_read);
            std::thread::spawn(move || {
                owner.serve(&formats, || was_read.store(true, Ordering::Relaxed)).is_ok()
            });
            Ok(loan)
        };
        let borrowed = within(2 * SAVE_LIMIT, borrow)?;
        borrowed.inspect_err(|why| tracing::debug!("the clipboard is not used, because {why}")).ok()
    }
}

impl typing::Loan for Loan {
    fn was_read(&self) -> bool {
        self.was_read.load(Ordering::Relaxed)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let address = self.address.clone();
        let owner = Arc::clone(&self.owner);
        let saved = Arc::clone(&self.saved);
        let text = std::mem::take(&mut self.text);
        let restore = move || -> Fallible<()> {
            let is_served_by_manager = || -> Fallible<bool> {
                let reader = Owner::new(&address)?;
                let content = reader
                    .fetch(reader.server.atom("UTF8_STRING")?, Instant::now() + SAVE_LIMIT)?;
                Ok(content.is_some_and(|content| content.data == text.as_bytes()))
            };
            // What the person has copied meanwhile stays.
            let current = owner.current()?;
            if (current == owner.window || current == NONE || is_served_by_manager()?)
                && (saved.is_empty()
                    || clipboard_server::start(&Content::X11(address.clone(), saved.to_vec()))
                        .is_err())
            {
                owner.hand_to(NONE)?;
            }
            Ok(())
        };
        within(2 * SAVE_LIMIT, restore);
    }
}

pub fn serve(
    address: &Address,
    formats: &[Format],
    announce: fn() -> std::io::Result<()>,
) -> Fallible<()> {
    let owner = Owner::new(address)?;
    owner.hand_to(owner.window)?;
    announce()?;
    owner.serve(formats, || {})
}

/// `None` if its owner does not say in time.
pub fn holds_password(address: &Address) -> Option<bool> {
    let address = address.clone();
    let ask = move || -> Fallible<bool> {
        let owner = Owner::new(&address)?;
        Ok(owner.targets(Instant::now() + SAVE_LIMIT)?.contains(&owner.server.atom(SECRET)?))
    };
    within(2 * SAVE_LIMIT, ask)?.ok()
}
