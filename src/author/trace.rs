//! The probes that `vent explore` tried, and their results. Ventriloquist's traces count as version
//! 1.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::explore::PROBE_TEXT;
use crate::anchor::Anchor;
use crate::base::{ErrorKind, Home, Problem, Result, files, json};
use crate::pack::Pack;
use crate::pack::build::{RecordedStep, Variable};
use crate::pack::step_draft::{DraftOp, Expectation, Input, StepDraft};
use crate::policy::screen::looks_dangerous;

const FOLDER: &str = "traces";
const VERSION: u32 = 1;
const KIND: ErrorKind = ErrorKind::TraceInvalid;

#[derive(Serialize, Deserialize)]
pub struct Trace {
    #[serde(default)]
    trace_version: u32,
    pub bundle_id: String,
    pub app_name: String,
    #[serde(default)]
    pub app_version: String,
    /// How the copy was started, if it was explored in a sandbox.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    pub actions: Vec<Probe>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Reversible,
    Cumulative,
    Destructive,
    #[default]
    Unknown,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Probe {
    pub op: String,
    pub role: String,
    pub label: String,
    pub identifier: String,
    pub subrole: String,
    pub window_title: String,
    pub executed: bool,
    pub reason: String,
    pub classification: Class,
    pub anchor: Option<Anchor>,
    pub settle_detail: String,
    pub nodes_before: usize,
    pub nodes_after: usize,
    pub modal_appeared: bool,
    /// The elements that appeared and disappeared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<String>,
    /// A [`RecordedStep`]. Untyped, so that if an edit breaks it the step is rebuilt from the
    /// anchor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub taken: Option<Value>,
}

impl Probe {
    /// `None` unless the probe was executed.
    pub fn as_step(&self) -> Option<RecordedStep> {
        let anchor = self
            .anchor
            .as_ref()
            .filter(|_| self.executed && matches!(&*self.op, "press" | "set_value"))?;
        let draft = |op| StepDraft {
            expect: Some(Expectation { role: self.role.clone() }),
            ..StepDraft::new(op, Some(anchor.clone().into()))
        };
        let write = |value| draft(DraftOp::SetValue { value, commit: None });
        let rebuilt = || match &*self.op {
            "press" => RecordedStep::new(draft(DraftOp::Press { action: None })),
            _ => RecordedStep {
                variable: Some(Variable {
                    step: write(Input::unnamed()),
                    example: json!(PROBE_TEXT),
                    name: String::new(),
                }),
                ..RecordedStep::new(write(Input::Literal(PROBE_TEXT.to_owned())))
            },
        };
        let mut taken = self
            .taken
            .as_ref()
            .and_then(|stored| RecordedStep::deserialize(stored).ok())
            .unwrap_or_else(rebuilt);
        taken.is_risky |= self.classification == Class::Destructive
            || (self.op == "press" && anchor.labels().chain([&*self.label]).any(looks_dangerous));
        Some(taken)
    }

    pub fn element(&self) -> String {
        crate::tree::label::describe(crate::tree::Role::parse(&self.role).name(), &self.label)
    }
}

impl Trace {
    /// The pack's id is safe as the name of a folder.
    pub fn new(blank: &Pack, command: Vec<String>) -> Self {
        let Pack { bundle_id, app_name, app_version, .. } = blank.clone();
        Self {
            trace_version: VERSION,
            bundle_id,
            app_name,
            app_version,
            command,
            actions: Vec::new(),
        }
    }

    pub fn save(&self, home: &Home) -> Result<PathBuf> {
        let file = home.join(FOLDER).join(&self.bundle_id).join("trace.json");
        files::write_privately(&file, json::pretty(self).as_bytes()).map(|()| file)
    }

    /// Finds a trace by file, app id, app name or part of the name, ignoring case.
    pub fn find(home: &Home, wanted: &str) -> Result<Self> {
        let read = |file: &PathBuf| {
            json::parse_versioned::<Self>(
                &files::read_text(file)?,
                KIND,
                &file.display().to_string(),
                ("trace_version", VERSION),
            )
        };
        let lower = wanted.to_lowercase();
        if lower.ends_with(".json") {
            return read(&wanted.into());
        }
        let mut all = Vec::new();
        let mut broken = Vec::new();
        for file in home
            .join(FOLDER)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path().join("trace.json"))
            .filter(|file| file.exists())
        {
            read(&file)
                .map_or_else(|problem| broken.push((file, problem)), |trace| all.push(trace));
        }
        let is_exact = |trace: &Self| {
            trace.bundle_id.to_lowercase() == lower || trace.app_name.to_lowercase() == lower
        };
        let has_exact = all.iter().any(is_exact);
        all.retain(|trace| {
            if has_exact { is_exact(trace) } else { trace.app_name.to_lowercase().contains(&lower) }
        });
        if let Some((_, problem)) = broken.iter().find(|(file, _)| {
            !has_exact
                && file
                    .iter()
                    .nth_back(1)
                    .is_some_and(|id| id.to_string_lossy().to_lowercase().contains(&lower))
        }) {
            return Err(problem.clone());
        }
        match all.len() {
            1 => Ok(all.remove(0)),
            0 => {
                Err(Problem::failed(ErrorKind::NoTrace, format!("there is no trace of `{wanted}`"))
                    .hint("run `vent explore APP` first"))
            }
            _ => Err(Problem::failed(
                ErrorKind::AppAmbiguous,
                format!("several traces match `{wanted}`"),
            )
            .evidence(all.into_iter().map(|trace| trace.bundle_id))
            .hint("give the id")),
        }
    }
}
