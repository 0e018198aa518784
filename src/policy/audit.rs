//! The audit log: one line of JSON for each effect and decision. It never holds what was typed.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use serde::Serialize;

use crate::backend::Effect;
use crate::base::{ErrorKind, Problem, Result, clock, json};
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

/// The effect's name, and what may be said of it.
pub fn describe(effect: &Effect) -> (&'static str, String) {
    let length = |text: &str| format!("{} characters", text.chars().count());
    match effect {
        Effect::Action { name, .. } => ("action", name.clone()),
        Effect::SetText { text, .. } => ("set_text", length(text)),
        Effect::TypeText { text, .. } => ("type_text", length(text)),
        Effect::EndEdit(_) => ("end_edit", String::new()),
        Effect::Focus(_) => ("focus", String::new()),
        Effect::Keys { .. } => ("keys", String::new()),
        Effect::Click { at: [x, y], .. } => ("click", format!("{x},{y}")),
        Effect::Strokes(_) => ("keys", String::new()),
        Effect::TypeOn { text, .. } => ("type_text", length(text)),
        Effect::Point { pointing, .. } => ("point", format!("{pointing:?}")),
        Effect::Arrange { change, .. } => ("arrange", format!("{change:?}")),
        Effect::Select(_) => ("select", String::new()),
        Effect::Scroll { .. } => ("scroll", String::new()),
        Effect::Reveal(_) => ("reveal", String::new()),
        Effect::Dismiss(_) => ("dismiss", String::new()),
        Effect::Refocus(_) => ("refocus", String::new()),
        Effect::Resize(window) => ("resize", format!("{}x{}", window.width, window.height)),
        Effect::Close(_) => ("close", String::new()),
        Effect::Activate => ("activate", String::new()),
        Effect::Quit => ("quit", String::new()),
        Effect::OpenSettings => ("open_settings", String::new()),
        Effect::Launch(launch) => ("launch", launch.program.display().to_string()),
        Effect::Machine(change) => change.describe(),
        Effect::Throttle { .. } => ("throttle", String::new()),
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
