//! The accessibility bus: every call has a deadline, and one that only reads takes the short way.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use std::task::Poll;
use std::time::{Duration, Instant};

use atspi_common::RelationType;

use futures_util::future::try_join_all;
use serde::Serialize;
use serde::de::DeserializeOwned;

use tokio::time::timeout;
use zbus::zvariant::serialized::{Context, Data};
use zbus::zvariant::{self, DynamicType, OwnedObjectPath, OwnedValue, Type};
use zbus::{Connection, MatchRule, MessageStream};

use super::peer_connection::{Call, PeerConnection, Reply};
use crate::backend::{Error, Handle, Result};

pub const REGISTRY: &str = "org.a11y.atspi.Registry";
pub const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
pub const APPLICATION: &str = "org.a11y.atspi.Application";
pub const ACTION: &str = "org.a11y.atspi.Action";
pub const COLLECTION: &str = "org.a11y.atspi.Collection";
pub const COMPONENT: &str = "org.a11y.atspi.Component";
pub const EDITABLE_TEXT: &str = "org.a11y.atspi.EditableText";
pub const SELECTION: &str = "org.a11y.atspi.Selection";
pub const TABLE: &str = "org.a11y.atspi.Table";
pub const TEXT: &str = "org.a11y.atspi.Text";
pub const VALUE: &str = "org.a11y.atspi.Value";
pub const PROPERTIES: &str = "org.freedesktop.DBus.Properties";

/// A healthy app answers in milliseconds. This leaves room for one that is short of CPU.
pub const CALL_LIMIT: Duration = Duration::from_secs(3);
const NULL_PATH: &str = "/org/a11y/atspi/null";

pub fn root_of(owner: &str) -> Handle {
    handle(owner, "/org/a11y/atspi/accessible/root")
}

fn handle(owner: &str, object: &str) -> Handle {
    Handle::named(owner, object)
}

/// Where a desktop's buses are.
#[derive(Clone, Default)]
pub struct Addresses {
    pub session: Option<String>,
    pub accessibility: Option<String>,
}

pub struct Bus {
    shared: Rc<Shared>,
    /// To the app whose bus name this is.
    peer: RefCell<Option<(String, PeerConnection)>>,
    messages: Cell<u64>,
    pub is_gtk_3: bool,
    pub is_qt: bool,
    pub is_chromium: bool,
}

struct Shared {
    connection: Connection,
    runtime: tokio::runtime::Runtime,
    has_registered: Cell<bool>,
}

/// A call on the peer connection. Its reply is let go if the caller gives up.
struct Queued<'b>(&'b Bus, u32);

impl Drop for Queued<'_> {
    fn drop(&mut self) {
        self.0.peer.borrow_mut().iter_mut().for_each(|(_, peer)| peer.forget(self.1));
    }
}

fn refusal(name: &str, method: &str) -> Error {
    match name.rsplit('.').next() {
        Some("ServiceUnknown" | "NameHasNoOwner" | "NoReply" | "Disconnected") => Error::AppGone,
        Some("UnknownObject") => Error::ElementGone,
        _ => Error::Unsupported(format!("the app refused {method}: {name}")),
    }
}

fn malformed(method: &str, error: impl std::fmt::Display) -> Error {
    Error::Unsupported(format!("the app's answer to {method} is malformed: {error}"))
}

async fn open(address: &str) -> Result<Connection, String> {
    let connect = async { zbus::connection::Builder::address(address)?.build().await };
    timeout(CALL_LIMIT, connect).await.map_err(|_| "no answer")?.map_err(|error| error.to_string())
}

async fn ask_session_bus(address: &str) -> Result<String, String> {
    let session = open(address).await?;
    let launcher = handle("org.a11y.Bus", "/org/a11y/bus");
    call(&session, &launcher, "org.a11y.Bus", "GetAddress", &()).await.map_err(|e| e.to_string())
}

async fn call<R: DeserializeOwned + Type>(
    connection: &Connection,
    target: &Handle,
    interface: &str,
    method: &str,
    body: &(impl Serialize + DynamicType),
) -> Result<R> {
    let owner = Some(&*target.owner);
    let object = &*target.object;
    let sent = connection.call_method(owner, object, Some(interface), method, body);
    let reply = timeout(CALL_LIMIT, sent).await.map_err(|_| Error::Busy)?;
    reply.and_then(|reply| reply.body().deserialize()).map_err(|error| match &error {
        zbus::Error::MethodError(name, ..) => refusal(name, method),
        zbus::Error::InputOutput(_) => Error::BusGone,
        _ => malformed(method, error),
    })
}

impl Bus {
    /// `advertised` gives the address that the window system holds, for sessions with no bus of their own.
    pub fn connect(
        addresses: &Addresses,
        advertised: impl FnOnce() -> Option<String>,
    ) -> Result<Self> {
        let denied = |cause: String| Error::Denied {
            cause,
            remedy:
                "run vent in a desktop session where at-spi-bus-launcher (package at-spi2-core) \
                     runs, or use a private desktop: `vent sandbox -- sh`"
                    .to_owned(),
        };
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(|error| denied(format!("cannot start a thread: {error}")))?;
        let address = match (&addresses.accessibility, &addresses.session) {
            (Some(address), _) => Ok(address.clone()),
            (None, Some(bus)) => runtime.block_on(ask_session_bus(bus)),
            (None, None) => Err("DBUS_SESSION_BUS_ADDRESS is not set".to_owned()),
        };
        let connection = (address.or_else(|cause| advertised().ok_or(cause)))
            .and_then(|address| runtime.block_on(open(&address)))
            .map_err(|cause| denied(format!("vent cannot reach an accessibility bus: {cause}")))?;
        Ok(Self::over(Rc::new(Shared { connection, runtime, has_registered: Cell::default() })))
    }

    fn over(shared: Rc<Shared>) -> Self {
        Self {
            shared,
            peer: RefCell::default(),
            messages: Cell::default(),
            is_gtk_3: false,
            is_qt: false,
            is_chromium: false,
        }
    }

    /// The same connection, with a peer connection and a count of its own.
    pub fn for_one_app(&self, toolkit: &str) -> Self {
        Self {
            is_gtk_3: toolkit.starts_with("gtk 3."),
            is_qt: toolkit.starts_with("Qt"),
            is_chromium: toolkit.starts_with("Chrom"),
            ..Self::over(Rc::clone(&self.shared))
        }
    }

    pub fn use_peer(&self, owner: &str, peer: PeerConnection) {
        self.peer.replace(Some((owner.to_owned(), peer)));
    }

    pub fn has_peer(&self) -> bool {
        self.peer.borrow().is_some()
    }

    pub fn count(&self) {
        self.messages.set(self.messages.get() + 1);
    }

    pub fn messages(&self) -> u64 {
        self.messages.get()
    }

    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.shared.runtime.block_on(work)
    }

    pub async fn call<R: DeserializeOwned + Type>(
        &self,
        target: &Handle,
        interface: &str,
        method: &str,
        body: &(impl Serialize + DynamicType),
    ) -> Result<R> {
        // An effect can run a dialog inside the dispatch of its connection, which would block the peer connection.
        let is_direct = method.starts_with("Get")
            && self.peer.borrow().as_ref().is_some_and(|(owner, _)| **owner == *target.owner);
        if !is_direct {
            self.count();
            return Box::pin(call(&self.shared.connection, target, interface, method, body)).await;
        }
        let reply = self.call_on_peer(target, interface, method, body).await?;
        if *R::SIGNATURE != *reply.signature {
            return Err(malformed(method, reply.signature));
        }
        Data::new(reply.body, Context::new_dbus(zvariant::LE, 0))
            .deserialize()
            .map(|(value, _)| value)
            .map_err(|error| malformed(method, error))
    }

    pub async fn call_on_peer(
        &self,
        target: &Handle,
        interface: &str,
        method: &str,
        body: &(impl Serialize + DynamicType),
    ) -> Result<Reply> {
        self.count();
        let context = Context::new_dbus(zvariant::LE, 0);
        let signature = body.signature().to_string_no_parens();
        let body = zvariant::to_bytes(context, body).map_err(|error| malformed(method, error))?;
        let sent =
            Call { path: &target.object, interface, method, signature: &signature, body: &body };
        let queued =
            Queued(self, self.peer.borrow_mut().as_mut().map_or(0, |(_, peer)| peer.queue(&sent)));
        let deadline = Instant::now() + CALL_LIMIT;
        let mut has_yielded = false;
        // The calls beside this one get to join it in one write.
        std::future::poll_fn(|task| {
            if std::mem::replace(&mut has_yielded, true) {
                return Poll::Ready(());
            }
            task.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
        let reply = self
            .peer
            .borrow_mut()
            .as_mut()
            .map_or(Err(Error::Busy), |(_, peer)| peer.reply(queued.1, deadline))?;
        reply.error.as_ref().map(|name| refusal(name, method)).map_or(Ok(reply), Err)
    }

    /// One property at a time, because `GetAll` crashes Qt 5.15 apps.
    pub async fn property<T: TryFrom<OwnedValue>>(
        &self,
        target: &Handle,
        interface: &str,
        name: &str,
    ) -> Result<T> {
        let value: OwnedValue = self.call(target, PROPERTIES, "Get", &(interface, name)).await?;
        T::try_from(value).map_err(|_| Error::Unsupported(format!("{name} has an unexpected type")))
    }

    pub async fn text_property(
        &self,
        target: &Handle,
        interface: &str,
        name: &str,
    ) -> Result<String> {
        self.property(target, interface, name).await
    }

    /// Refuses a container that is too large to list. A spreadsheet would freeze its app.
    pub async fn children(&self, parent: &Handle) -> Result<Vec<Handle>> {
        match usize::try_from(self.property::<i32>(parent, ACCESSIBLE, "ChildCount").await?) {
            Ok(count) if count <= crate::backend::walk::MAX_CHILDREN => {
                self.counted_children(parent).await
            }
            _ => Err(Error::Unsupported("the element has too many children to list".to_owned())),
        }
    }

    /// For a parent that is known to have few enough.
    pub async fn counted_children(&self, parent: &Handle) -> Result<Vec<Handle>> {
        let all: Vec<(String, OwnedObjectPath)> =
            self.call(parent, ACCESSIBLE, "GetChildren", &()).await?;
        Ok(all.into_iter().filter_map(real).collect())
    }

    pub async fn child(&self, parent: &Handle, index: i32) -> Result<Option<Handle>> {
        self.element(parent, ACCESSIBLE, "GetChildAtIndex", index).await
    }

    /// Calls a method that takes an index and gives an element.
    pub async fn element(
        &self,
        target: &Handle,
        interface: &str,
        method: &str,
        index: i32,
    ) -> Result<Option<Handle>> {
        self.element_by(target, interface, method, &(index,)).await
    }

    pub async fn element_by(
        &self,
        target: &Handle,
        interface: &str,
        method: &str,
        body: &(impl Serialize + DynamicType),
    ) -> Result<Option<Handle>> {
        Ok(real(self.call(target, interface, method, body).await?))
    }

    pub async fn parent(&self, child: &Handle) -> Result<Option<Handle>> {
        Ok(real(self.property(child, ACCESSIBLE, "Parent").await?))
    }

    pub async fn controlled_by(&self, element: &Handle) -> Result<Vec<Handle>> {
        self.related(element, RelationType::ControllerFor).await
    }

    pub async fn related(&self, element: &Handle, relation: RelationType) -> Result<Vec<Handle>> {
        let all: Vec<(u32, Vec<(String, OwnedObjectPath)>)> =
            self.call(element, ACCESSIBLE, "GetRelationSet", &()).await?;
        Ok(all
            .into_iter()
            .filter(|(kind, _)| *kind == relation as u32)
            .flat_map(|(_, targets)| targets)
            .filter_map(real)
            .collect())
    }

    pub async fn pid_of(&self, owner: &str) -> Result<u32> {
        let daemon = handle("org.freedesktop.DBus", "/org/freedesktop/DBus");
        self.call(&daemon, "org.freedesktop.DBus", "GetConnectionUnixProcessID", &(owner,)).await
    }

    /// The signals that an app sends from now on.
    pub async fn signals_of(&self, owner: &str) -> Option<MessageStream> {
        let connection = &self.shared.connection;
        let rule = MatchRule::builder().msg_type(zbus::message::Type::Signal);
        let rule = rule.sender(owner).ok()?.build().into_owned();
        let listen = MessageStream::for_match_rule(rule, connection, None);
        let signals = timeout(CALL_LIMIT, listen).await.ok()?.ok()?;
        // GTK 3 and Qt send nothing until some client has registered.
        if !self.shared.has_registered.get() {
            let registry = handle(REGISTRY, "/org/a11y/atspi/registry");
            let register = async |kind| {
                call::<()>(connection, &registry, REGISTRY, "RegisterEvent", &(kind,)).await
            };
            try_join_all(["object:", "window:", "document:"].map(register)).await.ok()?;
            self.shared.has_registered.set(true);
        }
        Some(signals)
    }

    /// A call that takes the same way as the app's signals, and so is answered after all earlier ones.
    pub async fn elements_by_bus(
        &self,
        target: &Handle,
        interface: &str,
        method: &str,
        body: &(impl Serialize + DynamicType),
    ) -> Result<Vec<Handle>> {
        self.count();
        let all: Vec<(String, OwnedObjectPath)> =
            call(&self.shared.connection, target, interface, method, body).await?;
        Ok(all.into_iter().filter_map(real).collect())
    }
}

fn real((owner, path): (String, OwnedObjectPath)) -> Option<Handle> {
    (path.as_str() != NULL_PATH && !owner.is_empty()).then(|| handle(&owner, path.as_str()))
}
