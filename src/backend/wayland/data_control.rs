//! Borrows the clipboard through the wlr data-control protocol, and puts back what was on it, in every format.
//!
//! The clipboard crates reach no compositor but that of vent's own environment.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_client::{
    Connection, Dispatch, EventQueue, Proxy, QueueHandle, delegate_noop, event_created_child,
};
use wayland_protocols_wlr::data_control::v1::client::zwlr_data_control_device_v1::{
    self as device, ZwlrDataControlDeviceV1 as Device,
};
use wayland_protocols_wlr::data_control::v1::client::zwlr_data_control_manager_v1::ZwlrDataControlManagerV1 as Manager;
use wayland_protocols_wlr::data_control::v1::client::zwlr_data_control_offer_v1::{
    self as offer, ZwlrDataControlOfferV1 as Offer,
};
use wayland_protocols_wlr::data_control::v1::client::zwlr_data_control_source_v1::{
    self as source, ZwlrDataControlSourceV1 as Source,
};

use super::{Format, formats_of};
use crate::backend::linux::Fallible;
use crate::backend::linux::clipboard_server::{self, Content};
use crate::backend::linux::typing::{self, SECRET};
use crate::process::within;

const LIMIT: Duration = Duration::from_secs(4);

type Types = Mutex<Vec<String>>;

#[derive(Default)]
struct Flags {
    was_read: AtomicBool,
    /// Something else has been copied.
    is_replaced: AtomicBool,
}

#[derive(Default)]
struct State {
    selection: Option<Offer>,
    served: Vec<Format>,
    flags: Arc<Flags>,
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

impl Dispatch<Device, ()> for State {
    fn event(
        state: &mut Self,
        _: &Device,
        event: device::Event,
        (): &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let device::Event::Selection { id } = event {
            state.selection = id;
        }
    }

    event_created_child!(State, Device, [device::EVT_DATA_OFFER_OPCODE => (Offer, Types::default())]);
}

impl Dispatch<Offer, Types> for State {
    fn event(
        _: &mut Self,
        _: &Offer,
        event: offer::Event,
        types: &Types,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let offer::Event::Offer { mime_type } = event {
            types.lock().unwrap_or_else(PoisonError::into_inner).push(mime_type);
        }
    }
}

impl Dispatch<Source, ()> for State {
    fn event(
        state: &mut Self,
        _: &Source,
        event: source::Event,
        (): &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        match event {
            source::Event::Send { mime_type, fd } => {
                let Some((_, data)) =
                    state.served.iter().find(|(own, _)| *own == mime_type).cloned()
                else {
                    return;
                };
                let flags = Arc::clone(&state.flags);
                // A reader that stalls must not hold up the next one.
                std::thread::spawn(move || {
                    let _ = rustix::fs::fcntl_setfl(&fd, rustix::fs::OFlags::empty());
                    flags
                        .was_read
                        .fetch_or(File::from(fd).write_all(&data).is_ok(), Ordering::Relaxed)
                });
            }
            source::Event::Cancelled => state.flags.is_replaced.store(true, Ordering::Relaxed),
            _ => {}
        }
    }
}

delegate_noop!(State: ignore WlSeat);
delegate_noop!(State: Manager);

struct Owner {
    queue: EventQueue<State>,
    state: State,
    manager: Manager,
    device: Device,
}

impl Owner {
    fn new(socket: &Path) -> Fallible<Self> {
        let (globals, mut queue) =
            registry_queue_init(&Connection::from_socket(UnixStream::connect(socket)?)?)?;
        let manager: Manager = globals.bind(&queue.handle(), 1..=1, ())?;
        let device = manager.get_data_device(
            &globals.bind(&queue.handle(), 1..=1, ())?,
            &queue.handle(),
            (),
        );
        let mut state = State::default();
        queue.roundtrip(&mut state)?;
        Ok(Self { queue, state, manager, device })
    }

    /// A password is not copied: its owner must be able to clear it.
    fn save(&mut self) -> Fallible<Vec<Format>> {
        let Some(offer) = self.state.selection.clone() else { return Ok(Vec::new()) };
        let types = offer
            .data::<Types>()
            .ok_or("it lists no formats")?
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        if types.iter().any(|name| name == SECRET) {
            return Err("it holds a password".into());
        }
        types.into_iter().map(|name| self.fetch(&name).map(|data| (name, data))).collect()
    }

    fn fetch(&mut self, name: &str) -> Fallible<Vec<u8>> {
        let (mut reader, writer) = std::io::pipe()?;
        self.state
            .selection
            .as_ref()
            .ok_or("it is empty")?
            .receive(name.to_owned(), writer.as_fd());
        self.queue.roundtrip(&mut self.state)?;
        drop(writer);
        let mut data = Vec::new();
        reader.read_to_end(&mut data)?;
        Ok(data)
    }

    fn offer(&mut self, formats: Vec<Format>) -> Fallible<()> {
        let source = (!formats.is_empty())
            .then(|| self.manager.create_data_source(&self.queue.handle(), ()));
        source
            .iter()
            .for_each(|source| formats.iter().for_each(|(name, _)| source.offer(name.clone())));
        self.state.served = formats;
        self.device.set_selection(source.as_ref());
        Ok(self.queue.roundtrip(&mut self.state).map(drop)?)
    }

    fn serve(mut self) -> Fallible<()> {
        while !self.state.flags.is_replaced.load(Ordering::Relaxed) {
            self.queue.blocking_dispatch(&mut self.state)?;
        }
        Ok(())
    }
}

pub fn serve(
    socket: &Path,
    formats: Vec<Format>,
    announce: fn() -> std::io::Result<()>,
) -> Fallible<()> {
    let mut owner = Owner::new(socket)?;
    owner.offer(formats)?;
    announce()?;
    owner.serve()
}

struct Loan {
    socket: PathBuf,
    saved: Vec<Format>,
    text: String,
    flags: Arc<Flags>,
}

pub fn lend(socket: &Path, text: &str) -> Fallible<Box<dyn typing::Loan>> {
    let place = socket.to_owned();
    let save = move || Owner::new(&place).and_then(|mut owner| Ok((owner.save()?, owner)));
    // Its own deadline, so that an owner who answers too late cannot cause the clipboard to be taken after all.
    let (saved, mut owner) = within(LIMIT, save).ok_or("its owner does not answer")??;
    let loan = Loan {
        socket: socket.to_owned(),
        saved,
        text: text.to_owned(),
        flags: Arc::clone(&owner.state.flags),
    };
    let formats = formats_of(text);
    let owner = within(LIMIT, move || owner.offer(formats).map(|()| owner))
        .ok_or("the compositor does not answer")??;
    std::thread::spawn(move || owner.serve().is_ok());
    Ok(Box::new(loan))
}

impl typing::Loan for Loan {
    fn was_read(&self) -> bool {
        self.flags.was_read.load(Ordering::Relaxed)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        // What the user has copied meanwhile stays. A clipboard manager's copy of vent's text does not.
        let socket = self.socket.clone();
        let current = || within(LIMIT, move || Owner::new(&socket)?.fetch(typing::TEXT))?.ok();
        if self.flags.is_replaced.load(Ordering::Relaxed)
            && current().is_none_or(|now| now != self.text.as_bytes())
        {
            return;
        }
        let (socket, saved) = (self.socket.clone(), std::mem::take(&mut self.saved));
        let restore = move || match saved.is_empty()
            || clipboard_server::start(&Content::Wayland(socket.clone(), saved)).is_err()
        {
            true => Owner::new(&socket)?.offer(Vec::new()),
            false => Ok(()),
        };
        within(LIMIT, restore);
    }
}
