//! What one compositor offers. Each service is connected to when it is first needed.

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;
use std::sync::Arc;

use super::remote_desktop::{RemoteDesktop, Service};
use super::sway::Sway;
use super::wlr::Wlr;
use crate::backend::linux::typing::Loan;
use crate::backend::{Error, Limitation, Need, Result};

pub const USE_XWAYLAND: &str = "start the app under Xwayland, with GDK_BACKEND=x11, QT_QPA_PLATFORM=xcb or --ozone-platform=x11";

#[derive(Clone)]
pub struct Address {
    pub socket: PathBuf,
    /// sway's IPC socket.
    pub sway: Option<PathBuf>,
    pub session_bus: Option<String>,
}

#[derive(Clone)]
pub enum Keys {
    Virtual(Wlr),
    Remote(Arc<RemoteDesktop>),
}

impl Keys {
    pub fn send_chord(&self, symbols: Vec<u32>) -> Result<()> {
        match self {
            Self::Virtual(wlr) => wlr.send_chord(symbols),
            Self::Remote(session) => session.send_chord(&symbols),
        }
    }
}

pub struct Compositor {
    address: Address,
    wlr: OnceCell<Result<Wlr>>,
    service: OnceCell<Option<Service>>,
    remote: RefCell<Option<Arc<RemoteDesktop>>>,
}

impl Compositor {
    pub fn at(address: Address) -> Self {
        Self { address, wlr: OnceCell::new(), service: OnceCell::new(), remote: RefCell::default() }
    }

    pub(super) fn wlr(&self) -> Result<&Wlr> {
        self.wlr.get_or_init(|| Wlr::connect(&self.address.socket)).as_ref().map_err(Clone::clone)
    }

    pub(super) fn sway(&self) -> Option<Sway> {
        self.address.sway.clone().filter(|socket| socket.exists()).map(Sway)
    }

    fn service(&self) -> Option<Service> {
        *self.service.get_or_init(|| Service::find(self.address.session_bus.as_ref()?))
    }

    pub(super) fn can_raise(&self) -> bool {
        self.sway().is_some() || self.wlr().is_ok_and(|wlr| wlr.offers.toplevels)
    }

    fn has_virtual_keyboard(&self) -> bool {
        self.wlr().is_ok_and(|wlr| wlr.offers.keyboard)
    }

    /// Only if they can be had without asking.
    pub(super) fn granted_keys(&self) -> Option<Keys> {
        self.remote.borrow().clone().filter(|session| session.is_open()).map(Keys::Remote)
    }

    /// The portal may ask the person.
    pub(super) fn keys(&self) -> Result<Keys> {
        if self.has_virtual_keyboard() {
            return self.wlr().and_then(|wlr| {
                wlr.create_virtual_keyboard().map(|()| Keys::Virtual(wlr.clone()))
            });
        }
        let (Some(service), Some(bus)) = (self.service(), &self.address.session_bus) else {
            return Err(Error::Unsupported(
                "this compositor has neither a virtual keyboard nor the RemoteDesktop portal"
                    .to_owned(),
            ));
        };
        let mut remote = self.remote.borrow_mut();
        // The person can end a session at any time.
        let session = match remote.take().filter(|session| session.is_open()) {
            Some(session) => session,
            None => Arc::new(RemoteDesktop::start(service, bus)?),
        };
        Ok(Keys::Remote(Arc::clone(remote.insert(session))))
    }

    pub(super) fn lend_clipboard(&self, keys: &Keys, text: &str) -> Option<Box<dyn Loan>> {
        let loan = match keys {
            Keys::Virtual(_) => super::data_control::lend(&self.address.socket, text),
            Keys::Remote(session) => super::remote_clipboard::lend(session, text),
        };
        loan.inspect_err(|why| tracing::debug!("the clipboard is not used, because {why}")).ok()
    }

    /// sway answers only after that.
    pub fn has_read_config(sway: &std::path::Path) -> bool {
        Sway(sway.to_owned()).layout().is_ok()
    }

    /// Whether a compositor that is starting has its services up. It starts no portal.
    pub fn is_ready(&self) -> bool {
        let has_mutter =
            || self.address.session_bus.as_ref().is_some_and(|bus| Service::has_mutter(bus));
        self.wlr().is_ok() && (self.has_virtual_keyboard() || has_mutter())
    }

    /// A headless seat has no devices, and without a keyboard no app calls any of its windows active.
    pub fn create_virtual_devices(&self) -> Result<()> {
        self.keys()?;
        self.wlr()
            .into_iter()
            .filter(|wlr| wlr.offers.pointer)
            .try_for_each(Wlr::create_virtual_pointer)
    }

    pub(super) fn limitation(&self, need: Need) -> Option<Limitation> {
        let (why, remedy) = match need {
            // It depends on which app is in front when the tool is called.
            Need::Focus => return None,
            Need::Keys if self.has_virtual_keyboard() || self.service().is_some() => return None,
            Need::Keys => (
                "this Wayland desktop has neither a virtual keyboard nor the RemoteDesktop portal",
                format!(
                    "install its portal, such as xdg-desktop-portal-gnome or -kde; or {USE_XWAYLAND}"
                ),
            ),
            Need::Pointer if self.sway().is_none() => {
                ("this Wayland desktop does not say where a window is", USE_XWAYLAND.to_owned())
            }
            Need::Pointer if self.wlr().is_ok_and(|wlr| wlr.offers.pointer) => return None,
            Need::Pointer => {
                ("this Wayland desktop has no virtual pointer", USE_XWAYLAND.to_owned())
            }
        };
        Some(Limitation::of(need, why, &remedy))
    }

    /// For native apps.
    pub fn capabilities(&self) -> Vec<(&'static str, Result<String, Limitation>)> {
        let keys = || match self.service().filter(|_| !self.has_virtual_keyboard()) {
            None => "through a virtual keyboard",
            Some(Service::Mutter) => "through mutter's own interface",
            Some(Service::Portal) => {
                "through the RemoteDesktop portal, which asks you the first time"
            }
        };
        let lack =
            |cause: &str| Limitation { cause: cause.to_owned(), remedy: USE_XWAYLAND.to_owned() };
        let windows = match self.sway() {
            Some(_) => Ok("raised, resized and closed through sway".to_owned()),
            None if self.can_raise() => {
                Err(lack("a native window can be raised, but not resized or closed"))
            }
            None => Err(lack(
                "a native window cannot be resized or closed, and gets keys only while its app is in front",
            )),
        };
        vec![
            ("keys", self.limitation(Need::Keys).map_or_else(|| Ok(keys().to_owned()), Err)),
            (
                "pointer",
                self.limitation(Need::Pointer)
                    .map_or(Ok("through a virtual pointer".to_owned()), Err),
            ),
            ("windows", windows),
            (
                "recording",
                Err(lack(
                    "`vent record` cannot hear clicks or keys in a native app, and vent cannot take its picture",
                )),
            ),
        ]
    }
}
