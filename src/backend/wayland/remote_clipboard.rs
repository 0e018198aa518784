//! Borrows the clipboard through a remote desktop session.
//!
//! Once the session has ended, the desktop's own clipboard manager keeps only text. So it is borrowed only
//! while it holds nothing else.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::StreamExt;
use zbus::zvariant::{self, OwnedValue, Structure, Value};
use zbus::{Message, MessageStream};

use super::remote_desktop::{RemoteDesktop, Service, Session};
use super::{Format, formats_of};
use crate::backend::linux::typing::TEXT;
use crate::backend::linux::{Fallible, typing};
use crate::base::clock::soon;
use crate::process::within;

const INTERFACE: &str = "Clipboard";
const LIMIT: Duration = Duration::from_secs(2);
/// How long the clipboard manager gets to take its copy.
const HANDOVER_LIMIT: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Selection {
    /// The formats of another program's content, once the desktop has named them.
    types: Option<Vec<String>>,
    is_own: bool,
    served: Vec<Format>,
    reads: usize,
}

fn locked(selection: &Mutex<Selection>) -> MutexGuard<'_, Selection> {
    selection.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn options<const N: usize>(all: [(&'static str, Value<'static>); N]) -> Value<'static> {
    HashMap::from(all).into()
}

fn file_of(reply: &Message) -> Fallible<File> {
    let descriptor = OwnedFd::from(reply.body().deserialize::<zvariant::OwnedFd>()?);
    rustix::fs::fcntl_setfl(&descriptor, rustix::fs::OFlags::empty())?;
    Ok(descriptor.into())
}

/// mutter wraps the list in a tuple.
fn strings(value: &Value) -> Vec<String> {
    match value {
        Value::Str(text) => vec![text.to_string()],
        Value::Value(inner) => strings(inner),
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Structure(fields) => fields.fields().iter().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

async fn handle(session: &Session, selection: &Mutex<Selection>, signal: Message) -> Fallible<()> {
    let body = signal.body();
    let fields: Structure = body.deserialize()?;
    match (signal.header().member().map(|name| name.as_str()), fields.fields()) {
        (Some("SelectionOwnerChanged"), [.., details]) => {
            let details = HashMap::<String, OwnedValue>::try_from(details.try_clone()?)?;
            let detail =
                |name: &str| details.get(name).or_else(|| details.get(&name.replace('_', "-")));
            let mut selection = locked(selection);
            selection.is_own =
                detail("session_is_owner").is_some_and(|value| value.downcast_ref() == Ok(true));
            selection.types =
                Some(detail("mime_types").map(|value| strings(value)).unwrap_or_default());
        }
        (Some("SelectionTransfer"), [.., Value::Str(name), Value::U32(serial)]) => {
            let data = locked(selection)
                .served
                .iter()
                .find(|(own, _)| own == name.as_str())
                .map(|(_, data)| data.clone());
            let mut file =
                file_of(&session.call(INTERFACE, "SelectionWrite", vec![(*serial).into()]).await?)?;
            let write = tokio::task::spawn_blocking(move || {
                data.is_some_and(|data| file.write_all(&data).is_ok())
            });
            let is_written = tokio::time::timeout(LIMIT, write)
                .await
                .is_ok_and(|done| done.is_ok_and(|is_written| is_written));
            session
                .call(INTERFACE, "SelectionWriteDone", vec![(*serial).into(), is_written.into()])
                .await?;
            locked(selection).reads += 1;
        }
        _ => {}
    }
    Ok(())
}

/// Keeps track of the clipboard, and answers its readers, for as long as the session's runtime lasts.
pub(super) fn follow(session: Session, mut signals: MessageStream) -> Arc<Mutex<Selection>> {
    let selection = Arc::<Mutex<Selection>>::default();
    let shared = Arc::clone(&selection);
    tokio::spawn(async move {
        while let Some(Ok(signal)) = signals.next().await {
            let _ = handle(&session, &shared, signal).await;
        }
    });
    selection
}

struct Loan {
    remote: Arc<RemoteDesktop>,
    selection: Arc<Mutex<Selection>>,
    saved: Vec<u8>,
}

/// Returns once the clipboard manager has taken its copy, if there is one.
fn offer(
    remote: &RemoteDesktop,
    selection: &Mutex<Selection>,
    formats: Vec<Format>,
) -> Fallible<()> {
    let key = if remote.session.service == Service::Mutter { "mime-types" } else { "mime_types" };
    let names: Vec<String> = formats.iter().map(|(name, _)| name.clone()).collect();
    *locked(selection) = Selection { types: None, is_own: true, served: formats, reads: 0 };
    remote.runtime.block_on(remote.session.call(
        INTERFACE,
        "SetSelection",
        vec![options([(key, names.into())])],
    ))?;
    soon(HANDOVER_LIMIT, || locked(selection).reads > 0);
    locked(selection).reads = 0;
    Ok(())
}

pub fn lend(remote: &Arc<RemoteDesktop>, text: &str) -> Fallible<Box<dyn typing::Loan>> {
    let selection = remote.selection.clone().ok_or("the desktop does not share it")?;
    let is_plain = |name: &String| {
        name.starts_with("text/plain") || !name.contains('/') && name != typing::SECRET
    };
    let (types, own) = {
        let selection = locked(&selection);
        (
            selection.types.clone(),
            selection.served.first().filter(|_| selection.is_own).map(|(_, data)| data.clone()),
        )
    };
    let read = || {
        remote.runtime.block_on(remote.session.call(INTERFACE, "SelectionRead", vec![TEXT.into()]))
    };
    let saved = match (own, types) {
        (Some(data), _) => data,
        (None, Some(types)) if types.is_empty() => Vec::new(),
        (None, Some(types)) if types.iter().all(is_plain) => {
            let mut file = file_of(&read()?)?;
            let mut data = Vec::new();
            within(LIMIT, move || file.read_to_end(&mut data).map(|_| data))
                .ok_or("its owner does not answer")??
        }
        (None, Some(_)) => return Err("it holds more than plain text".into()),
        // An older mutter names the formats only when they change, and refuses to read an empty clipboard.
        (None, None)
            if read().is_err_and(|error| {
                matches!(error.downcast_ref(), Some(zbus::Error::MethodError(..)))
            }) =>
        {
            Vec::new()
        }
        (None, None) => return Err("the desktop has not said what it holds".into()),
    };
    let loan = Loan { remote: Arc::clone(remote), selection, saved };
    offer(remote, &loan.selection, formats_of(text))?;
    Ok(Box::new(loan))
}

impl typing::Loan for Loan {
    fn was_read(&self) -> bool {
        locked(&self.selection).reads > 0
    }
}

impl Drop for Loan {
    /// An empty clipboard gets an empty text, because the manager would fill it with the copy that it took.
    fn drop(&mut self) {
        if locked(&self.selection).is_own {
            let formats = [TEXT, "text/plain", "UTF8_STRING"]
                .map(|name| (name.to_owned(), self.saved.clone()));
            let _ = offer(&self.remote, &self.selection, formats.into());
        }
    }
}
