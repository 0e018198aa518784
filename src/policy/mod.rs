//! The one path to every effect: it is written to the audit log, and only then permitted.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::{Problem, Result, clock, files, json};
use crate::desktop::{Effect, Permit};

const AUDIT_VERSION: u32 = 1;

pub struct Policy {
    log: PathBuf,
    /// The command on whose behalf effects are made.
    actor: &'static str,
}

/// One line of the log. It never holds what was typed.
#[derive(Serialize)]
struct Entry<'a> {
    audit_version: u32,
    time: String,
    actor: &'a str,
    app: &'a str,
    effect: &'a str,
    target: &'a str,
    #[serde(skip_serializing_if = "String::is_empty")]
    detail: String,
}

impl Policy {
    /// For the person's own desktop. The log is in vent's home folder.
    pub fn personal(actor: &'static str) -> Self {
        Self::logging_in(&files::vent_home(), actor)
    }

    pub fn logging_in(folder: &Path, actor: &'static str) -> Self {
        Self { log: folder.join("audit.jsonl"), actor }
    }

    /// `target` says in words what the effect is aimed at.
    pub fn permit(&self, app: &str, target: &str, effect: Effect) -> Result<Permit> {
        let (kind, detail) = match &effect {
            Effect::Action { name, .. } => ("action", name.clone()),
            Effect::SetText { text, .. } => {
                ("set_text", format!("{} characters", text.chars().count()))
            }
            Effect::Keys(_) => ("keys", String::new()),
            Effect::Resize(window) => ("resize", format!("{}x{}", window.width, window.height)),
            Effect::Close(_) => ("close", String::new()),
            Effect::Launch(launch) => ("launch", launch.program.display().to_string()),
            Effect::Throttle { .. } => ("throttle", String::new()),
        };
        let (audit_version, time, actor) = (AUDIT_VERSION, clock::timestamp(), self.actor);
        let entry = Entry { audit_version, time, actor, app, effect: kind, target, detail };
        self.append(&json::compact(&entry)).map_err(|error| {
            let message = format!("cannot write the audit log {}: {error}", self.log.display());
            Problem::failed("audit-unwritable", message)
                .evidence(["nothing was sent to the app".to_owned()])
                .hint("set VENT_HOME to a folder that you may write to")
        })?;
        Ok(Permit::issue(effect))
    }

    fn append(&self, line: &str) -> std::io::Result<()> {
        self.log.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = File::options().create(true).append(true).mode(0o600).open(&self.log)?;
        // One write, so that lines from several processes never mix.
        file.write_all(format!("{line}\n").as_bytes())
    }
}
