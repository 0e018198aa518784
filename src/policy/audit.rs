//! The audit log: one line of JSON for each effect and decision. It never holds what was typed.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use serde::Serialize;

use crate::backend::{Effect, Launch};
use crate::backend::{ElementEffect, InputEffect, RawInput, WindowEffect};
use crate::base::{ErrorKind, Problem, Result, clock, json};
use crate::host::{Change, Invocation, Throttling};
use crate::pack::Risk;

const VERSION: u32 = 1;

#[derive(Default, Serialize)]
pub struct Entry<'a> {
    pub actor: &'a str,
    pub app: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub risk: Option<Risk>,
    pub effect: &'a str,
    pub target: &'a str,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub detail: String,
}

#[derive(Serialize)]
struct Line<'a> {
    audit_version: u32,
    time: String,
    #[serde(flatten)]
    entry: Entry<'a>,
}

/// Something that needs a permit.
pub trait Audited {
    /// Its name, and the detail that the log may hold: never a text, only its length.
    fn describe(&self) -> (&'static str, String);
}

/// An address may have a password before its host, and a token in its query.
fn without_secrets(address: &str) -> String {
    let address = address.split(['?', '#']).next().unwrap_or_default();
    let Some((scheme, rest)) = address.split_once("://") else { return address.to_owned() };
    let user = rest.split('/').next().and_then(|host| host.rfind('@'));
    format!("{scheme}://{}", &rest[user.map_or(0, |at| at + 1)..])
}

fn length(text: &str) -> String {
    format!("{} characters", text.chars().count())
}

impl Audited for Effect {
    fn describe(&self) -> (&'static str, String) {
        let plain = |name| (name, String::new());
        match self {
            Self::Element(effect) => match effect {
                ElementEffect::Action { name, .. } => ("action", name.clone()),
                ElementEffect::SetText { text, .. } => ("set_text", length(text)),
                ElementEffect::Select(_) | ElementEffect::SelectCell { .. } => plain("select"),
                ElementEffect::Scroll { .. } | ElementEffect::ScrollBy { .. } => plain("scroll"),
                ElementEffect::Reveal(_) => plain("reveal"),
                ElementEffect::SelectText(_) => plain("select_text"),
            },
            Self::Input(effect) => match effect {
                InputEffect::Focus(_) => plain("focus"),
                InputEffect::Activate => plain("activate"),
                InputEffect::Refocus(_) => plain("refocus"),
                InputEffect::EndEdit(_) => plain("end_edit"),
                InputEffect::TypeText { text, .. } | InputEffect::TypeOn { text, .. } => {
                    ("type_text", length(text))
                }
                InputEffect::Keys { .. } => plain("keys"),
                InputEffect::Point { pointing, .. } => ("point", format!("{pointing:?}")),
                InputEffect::Dismiss(_) => plain("dismiss"),
                InputEffect::Raw(input) => input.describe(),
            },
            Self::Window(effect) => match effect {
                WindowEffect::Arrange { change, .. } => ("arrange", format!("{change:?}")),
                WindowEffect::Resize(window) => {
                    ("resize", format!("{}x{}", window.width, window.height))
                }
                WindowEffect::Close(_) => plain("close"),
                WindowEffect::Quit => plain("quit"),
            },
        }
    }
}

impl Audited for RawInput {
    fn describe(&self) -> (&'static str, String) {
        match self {
            Self::Click { at: [x, y], .. } => ("click", format!("{x},{y}")),
            Self::Strokes(_) => ("keys", String::new()),
        }
    }
}

impl Audited for Launch {
    fn describe(&self) -> (&'static str, String) {
        ("launch", self.program.display().to_string())
    }
}

impl Audited for Invocation {
    fn describe(&self) -> (&'static str, String) {
        ("run", self.program.display().to_string())
    }
}

impl Audited for Throttling {
    fn describe(&self) -> (&'static str, String) {
        ("throttle", String::new())
    }
}

impl Audited for Change {
    fn describe(&self) -> (&'static str, String) {
        match self {
            Self::Write(place, text) => {
                ("write", format!("{}, {} bytes", place.path.display(), text.len()))
            }
            Self::Trash(place) => ("trash", place.path.display().to_string()),
            Self::Signal(process, signal) => ("signal", format!("{signal:?} to {}", process.pid)),
            Self::SetClipboard(text) => ("set_clipboard", format!("{} bytes", text.len())),
            Self::Notify { .. } => ("notify", String::new()),
            Self::Open { target, .. } => ("open", without_secrets(target)),
            Self::OpenSettings => ("open_settings", String::new()),
        }
    }
}

pub fn append(log: &Path, entry: Entry) -> Result<()> {
    let line = json::compact(&Line { audit_version: VERSION, time: clock::timestamp(), entry });
    let write = || {
        log.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = File::options().create(true).append(true).mode(0o600).open(log)?;
        // One write, so that lines from several processes never mix.
        file.write_all(format!("{line}\n").as_bytes())
    };
    write().map_err(|error| {
        Problem::failed(ErrorKind::AuditUnwritable, format!("cannot write the audit log {}: {error}", log.display()))
            .hint("set VENT_HOME to a folder that you may write to; vent sends nothing that it cannot log")
    })
}

pub fn echo(tool: &str, decision: &str) {
    let word = match decision {
        "allowed" | "confirmed" => "ALLOW",
        "dry-run" => "DRY_RUN",
        _ => "DENY",
    };
    let line = json::compact(
        &serde_json::json!({"ts": clock::timestamp(), "tool": tool, "decision": word, "reason": decision}),
    );
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}
