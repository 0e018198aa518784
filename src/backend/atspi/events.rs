//! Listens to one app's events, and keeps a journal of the elements that they name.
//!
//! Only an event's kind and its element are looked at, and never the text that it carries.

use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use fnv::{FnvHashMap, FnvHashSet};
use futures_util::future::{Either, select};
use futures_util::{FutureExt, StreamExt};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::timeout;
use zbus::zvariant::{ObjectPath, Structure, Value};
use zbus::{Message, MessageStream};

use super::bus::{ACCESSIBLE, Bus, COLLECTION, root_of};
use super::items::{IN_TREE_ORDER, match_rule};
use crate::backend::Handle;

/// Past this many events, reading everything again is cheaper than keeping them.
const MAX_EVENTS: usize = 50_000;
/// An app that takes longer is asked about all of its tree, which waits for it too.
const BARRIER_LIMIT: Duration = Duration::from_millis(500);

/// The parts of an element that must be read again.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Stale {
    /// And the role, which on a page may follow from a state.
    pub states: bool,
    /// The states of all that is below it, which GTK leaves out.
    pub inherited_states: bool,
    /// The name and description, and the details too.
    pub names: bool,
    /// The text, attributes and bounds.
    pub details: bool,
    pub children: bool,
    /// It was laid out, which is all that GTK tells of another caption inside a button.
    pub layout: bool,
}

#[derive(Default)]
pub struct Journal {
    /// By object path.
    pub stale: FnvHashMap<String, Stale>,
    /// Elements that were added or destroyed. Nothing is known of what is below them.
    pub replaced: FnvHashSet<String>,

    pub events: usize,
}

impl Journal {
    pub fn is_complete(&self) -> bool {
        self.events < MAX_EVENTS
    }

    /// Returns whether the event may have changed a tree.
    fn note(&mut self, event: &Message) -> Option<()> {
        let header = event.header();
        let (path, member) = (header.path()?.as_str(), header.member()?.as_str());
        let kind = header.interface()?.rsplit('.').next()?;
        if matches!(member, "TextCaretMoved" | "TextSelectionChanged") || kind == "Cache" {
            return None;
        }
        if !self.is_complete() {
            return Some(());
        }
        self.events += 1;
        let body = event.body();
        // Every event begins so, whatever follows in this version of the protocol.
        let (detail, first): (&str, i32) = body.data().deserialize().ok()?.0;

        let stale = self.stale.entry(path.to_owned()).or_default();
        match (kind, member, detail.split(['/', ':']).next()?) {
            (_, "StateChanged", "defunct") if first != 0 => {
                _ = self.replaced.insert(path.to_owned())
            }
            ("Document", "LoadComplete" | "Reload" | "ContentChanged", _) => {
                _ = self.replaced.insert(path.to_owned())
            }
            (_, "StateChanged", "enabled" | "sensitive" | "visible" | "showing") => {
                stale.inherited_states = true;
                stale.layout |= matches!(detail, "visible" | "showing");
            }
            (_, "SelectionChanged", _) => stale.inherited_states = true,
            (_, "BoundsChanged", _) => stale.layout = true,
            (_, "StateChanged", _) | (_, "PropertyChange", "accessible-role") | ("Window", ..) => {
                stale.states = true
            }
            (_, "ChildrenChanged", change) => {
                (stale.children, stale.details) = (true, true);
                if change == "add" {
                    self.replaced.extend(child_in(event));
                }
            }
            (_, "TextChanged", _) | (_, "PropertyChange", "accessible-value") => {
                stale.details = true
            }
            (_, "PropertyChange", "accessible-parent") => {}
            (_, "PropertyChange", _) => stale.names = true,
            _ => *stale = Stale { states: true, details: true, children: true, ..*stale },
        }
        Some(())
    }
}

fn child_in(event: &Message) -> Option<String> {
    let body = event.body();
    let (.., child): (&str, i32, i32, Value) = body.data().deserialize().ok()?.0;
    let reference: Structure = child.try_into().ok()?;
    Some(reference.fields().get(1)?.downcast_ref::<ObjectPath>().ok()?.to_string())
}

struct Shared {
    journal: Mutex<Journal>,
    changed: Notify,
}

impl Shared {
    fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, event: zbus::Result<Message>) {
        if event.ok().and_then(|event| self.journal().note(&event)).is_some() {
            self.changed.notify_one();
        }
    }
}

/// A request to note every event that has arrived.
type Drain = oneshot::Sender<()>;

async fn listen(
    mut signals: MessageStream,
    mut drains: mpsc::UnboundedReceiver<Drain>,
    shared: Arc<Shared>,
) {
    loop {
        // Signals come first, so a request is answered only once none is left. Left to itself,
        // tokio would have a busy stream pretend to be empty.
        match select(pin!(tokio::task::unconstrained(signals.next())), pin!(drains.recv())).await {
            Either::Left((Some(event), _)) => shared.note(event),
            Either::Right((Some(drained), _)) => _ = drained.send(()),
            _ => return,
        }
    }
}

/// The listener ends when this is dropped.
pub struct Events {
    root: Handle,
    shared: Arc<Shared>,
    drains: mpsc::UnboundedSender<Drain>,
}

impl Events {
    pub async fn of(bus: &Bus, owner: &str) -> Option<Self> {
        let signals = bus.signals_of(owner).await?;
        let shared = Arc::new(Shared { journal: Mutex::default(), changed: Notify::new() });
        let (drains, requests) = mpsc::unbounded_channel();
        tokio::spawn(listen(signals, requests, Arc::clone(&shared)));
        Some(Self { root: root_of(owner), shared, drains })
    }

    /// Returns once every event that the app has sent so far is in the journal. Gives the app's windows, or in
    /// Chromium all of its elements in preorder, because that leaves out changes of structure.
    pub async fn barrier(&self, bus: &Bus) -> Option<Vec<Handle>> {
        let everything = (match_rule(Vec::new()), IN_TREE_ORDER, 0, true);
        let list = async {
            match bus.is_chromium {
                true => {
                    bus.elements_by_bus(&self.root, COLLECTION, "GetMatches", &everything).await
                }
                false => bus.elements_by_bus(&self.root, ACCESSIBLE, "GetChildren", &()).await,
            }
        };
        let listed = timeout(BARRIER_LIMIT, list).await.ok()?.ok()?;
        let (request, drained) = oneshot::channel();
        self.drains.send(request).ok()?;
        drained.await.ok().map(|()| listed)
    }

    pub fn take_journal(&self) -> Journal {
        let mut journal = self.shared.journal();
        self.shared.changed.notified().now_or_never();
        std::mem::take(&mut journal)
    }

    /// Returns whether there was an event since the last wait or the last journal.
    pub async fn wait(&self, limit: Duration) -> bool {
        timeout(limit, self.shared.changed.notified()).await.is_ok()
    }
}
