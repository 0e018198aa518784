//! Keys through a remote desktop session: the portal's on GNOME and KDE, or that of a mutter which runs alone.
//!
//! Once a session has begun, the two differ only in their names. Keys go through D-Bus methods and not libei,
//! which older desktops lack. Under GNOME Shell mutter's own interface is never used, because it would not ask the user.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ashpd::desktop::PersistMode;
use ashpd::desktop::clipboard::Clipboard;
use ashpd::desktop::remote_desktop::{self as portal, DeviceType, SelectDevicesOptions};
use serde::{Deserialize, Serialize};
use tokio::runtime::Runtime;
use tokio::time::timeout;
use xkeysym::key;
use zbus::zvariant::{OwnedObjectPath, StructureBuilder, Value};
use zbus::{Connection, Message};

use super::remote_clipboard::{self, Selection};
use crate::backend::linux::Fallible;
use crate::backend::{Error, Result};
use crate::base::{ErrorKind, Home, files, json};

const MUTTER: &str = "org.gnome.Mutter.RemoteDesktop";
const PORTAL: &str = "org.freedesktop.portal.Desktop";
const CALL_LIMIT: Duration = Duration::from_secs(3);
const CONSENT_LIMIT: Duration = Duration::from_secs(60);
/// mutter loses the keys that come while it sets up a new keyboard.
const NEW_DEVICE_PAUSE: Duration = Duration::from_millis(150);
const TOKEN_FILE: &str = "portal.json";
const TOKEN_VERSION: u32 = 1;

/// With it the portal does not ask again. Each start uses it up, and gives a new one.
#[derive(Serialize, Deserialize)]
struct Token {
    portal_version: u32,
    restore_token: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Service {
    Mutter,
    Portal,
}

async fn connect(bus: &str) -> Fallible<Connection> {
    Ok(timeout(CALL_LIMIT, zbus::connection::Builder::address(bus)?.build()).await??)
}

fn runtime() -> std::io::Result<Runtime> {
    // Its thread answers the clipboard's readers while the caller waits for the app.
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()
}

async fn running(connection: &Connection) -> Option<Vec<zbus::names::OwnedBusName>> {
    timeout(CALL_LIMIT, zbus::fdo::DBusProxy::new(connection).await.ok()?.list_names())
        .await
        .ok()?
        .ok()
}

impl Service {
    pub fn has_mutter(bus: &str) -> bool {
        let names = runtime().ok().and_then(|runtime| {
            runtime.block_on(async { running(&connect(bus).await.ok()?).await })
        });
        names.into_iter().flatten().any(|name| name.as_str() == MUTTER)
    }

    /// mutter's own interface asks nobody, so it is not used under GNOME Shell, where the user must consent.
    pub fn find(bus: &str) -> Option<Self> {
        let find = async {
            let connection = connect(bus).await.ok()?;
            let names = running(&connection).await?;
            let is_running = |name: &str| names.iter().any(|own| own.as_str() == name);
            let is_bare = is_running(MUTTER) && !is_running("org.gnome.Shell");
            let has_keyboard = async || {
                let portal =
                    portal::RemoteDesktop::with_connection(connection.clone()).await.ok()?;
                portal
                    .available_device_types()
                    .await
                    .ok()
                    .filter(|devices| devices.contains(DeviceType::Keyboard))
            };
            match (is_running(PORTAL) || !is_bare) && has_keyboard().await.is_some() {
                true => Some(Self::Portal),
                false => is_bare.then_some(Self::Mutter),
            }
        };
        runtime().ok()?.block_on(async { timeout(2 * CALL_LIMIT, find).await.ok()? })
    }
}

#[derive(Clone)]
pub(super) struct Session {
    pub connection: Connection,
    pub service: Service,
    path: OwnedObjectPath,
}

impl Session {
    /// `interface` is the portal's. mutter has all methods in one.
    pub async fn call(
        &self,
        interface: &str,
        method: &str,
        arguments: Vec<Value<'static>>,
    ) -> Fallible<Message> {
        let (owner, path, interface, first) = match self.service {
            Service::Mutter => (MUTTER, self.path.as_str(), format!("{MUTTER}.Session"), None),
            Service::Portal => (
                PORTAL,
                "/org/freedesktop/portal/desktop",
                format!("org.freedesktop.portal.{interface}"),
                Some(Value::from(self.path.clone())),
            ),
        };
        let body = first
            .into_iter()
            .chain(arguments)
            .fold(StructureBuilder::new(), StructureBuilder::append_field)
            .build()?;
        Ok(timeout(
            CALL_LIMIT,
            self.connection.call_method(Some(owner), path, Some(&*interface), method, &body),
        )
        .await??)
    }

    async fn key(&self, symbol: u32, is_down: bool) -> Fallible<()> {
        let arguments = match self.service {
            Service::Mutter => vec![symbol.into(), is_down.into()],
            Service::Portal => vec![
                remote_clipboard::options([]),
                (symbol as i32).into(),
                u32::from(is_down).into(),
            ],
        };
        self.call("RemoteDesktop", "NotifyKeyboardKeysym", arguments).await.map(drop)
    }

    /// Returns whether it has the clipboard too.
    async fn of_mutter(connection: Connection) -> Fallible<(Self, bool)> {
        let created = connection
            .call_method(
                Some(MUTTER),
                "/org/gnome/Mutter/RemoteDesktop",
                Some(MUTTER),
                "CreateSession",
                &(),
            )
            .await?;
        let session =
            Self { path: created.body().deserialize()?, connection, service: Service::Mutter };
        session
            .connection
            .call_method(
                Some(MUTTER),
                &session.path,
                Some(&*format!("{MUTTER}.Session")),
                "Start",
                &(),
            )
            .await?;
        let has_clipboard =
            session.call("", "EnableClipboard", vec![remote_clipboard::options([])]).await.is_ok();
        Ok((session, has_clipboard))
    }

    async fn of_portal(connection: Connection) -> Fallible<(Self, bool)> {
        let file = Home::from_environment().join(TOKEN_FILE);
        let kept = files::read_text(&file).and_then(|text| {
            json::parse_versioned::<Token>(
                &text,
                ErrorKind::ConfigInvalid,
                TOKEN_FILE,
                ("portal_version", TOKEN_VERSION),
            )
        });
        let portal = portal::RemoteDesktop::with_connection(connection.clone()).await?;
        let session = portal.create_session(Default::default()).await?;
        let options = SelectDevicesOptions::default()
            .set_devices(Some(DeviceType::Keyboard.into()))
            .set_persist_mode(PersistMode::ExplicitlyRevoked)
            .set_restore_token(kept.as_ref().ok().map(|token| token.restore_token.as_str()));
        portal.select_devices(&session, options).await?.response()?;
        // Older portals have none.
        if let Ok(clipboard) = Clipboard::with_connection(connection.clone()).await {
            let _ = clipboard.request(&session, Default::default()).await;
        }
        let granted = portal
            .start(&session, None, Default::default())
            .await?
            .response()
            .map_err(|_| "it was not allowed")?;
        if !granted.devices().contains(DeviceType::Keyboard) {
            return Err("the keyboard was not allowed".into());
        }
        if let Some(token) = granted.restore_token() {
            let token = Token { portal_version: TOKEN_VERSION, restore_token: token.to_owned() };
            // Without it, the person is only asked again.
            let _ = files::write_privately(&file, json::pretty(&token).as_bytes());
        }
        let path = serde_json::from_value(serde_json::to_value(&session)?)?;
        Ok((Self { connection, service: Service::Portal, path }, granted.is_clipboard_enabled()))
    }
}

/// It ends with its connection.
pub struct RemoteDesktop {
    pub(super) session: Session,
    pub(super) selection: Option<Arc<Mutex<Selection>>>,
    has_failed: AtomicBool,
    pub(super) runtime: Runtime,
}

impl RemoteDesktop {
    pub fn start(service: Service, bus: &str) -> Result<Self> {
        let start = || -> Fallible<Self> {
            let runtime = runtime()?;
            let (session, selection) = runtime.block_on(async {
                let connection = connect(bus).await?;
                // The clipboard's formats are announced as the session starts.
                let signals = zbus::MessageStream::for_match_rule(
                    zbus::MatchRule::builder()
                        .msg_type(zbus::message::Type::Signal)
                        .sender(if service == Service::Mutter { MUTTER } else { PORTAL })?
                        .build(),
                    &connection,
                    None,
                );
                let signals = timeout(CALL_LIMIT, signals).await??;
                let (session, has_clipboard) = match service {
                    Service::Mutter => {
                        timeout(CALL_LIMIT, Session::of_mutter(connection)).await??
                    }
                    Service::Portal => timeout(CONSENT_LIMIT, Session::of_portal(connection))
                        .await
                        .map_err(|_| "nobody answered its question")??,
                };
                let selection =
                    has_clipboard.then(|| remote_clipboard::follow(session.clone(), signals));
                Fallible::Ok((session, selection))
            })?;
            let started = Self { session, selection, has_failed: false.into(), runtime };
            // A key with no symbol in any layout makes the keyboard, and reaches no app.
            started.send_chord(&[key::VoidSymbol])?;
            std::thread::sleep(NEW_DEVICE_PAUSE);
            Ok(started)
        };
        start().map_err(|error| {
            Error::Unsupported(format!("the desktop gave no remote session: {error}"))
        })
    }

    pub fn is_open(&self) -> bool {
        !self.has_failed.load(Ordering::Relaxed)
    }

    pub fn send_chord(&self, symbols: &[u32]) -> Result<()> {
        let struck = self.runtime.block_on(async {
            let mut pressed = Ok(());
            let mut count = 0;
            while count < symbols.len() && pressed.is_ok() {
                pressed = self.session.key(symbols[count], true).await;
                count += 1;
            }
            // The keys come up again whatever has happened.
            for &symbol in symbols[..count].iter().rev() {
                pressed = pressed.and(self.session.key(symbol, false).await);
            }
            pressed
        });
        self.has_failed.store(struck.is_err(), Ordering::Relaxed);
        struck.map_err(|error| Error::Unsupported(format!("the remote session failed: {error}")))
    }
}
