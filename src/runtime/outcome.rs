//! What came of a call, for a person and for a program.

use serde::{Deserialize, Serialize};

use super::Value;
use crate::action::{CallLog, History};
use crate::anchor::Explanation;
use crate::base::text::counted;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::Risk;
use crate::policy::{Request, risk_of};

/// The errors in which vent declined to go on, as opposed to those in which something went wrong.
pub const REFUSALS: [ErrorKind; 8] = [
    ErrorKind::AnchorLost,
    ErrorKind::AnchorAmbiguous,
    ErrorKind::AnchorDrifted,
    ErrorKind::ElementDisabled,
    ErrorKind::DialogOpen,
    ErrorKind::WindowAmbiguous,
    ErrorKind::PreconditionUnmet,
    ErrorKind::UnexpectedRole,
];

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub ok: bool,
    pub app: String,
    pub tool: String,
    pub risk: Risk,
    /// The tool's own steps that were taken or skipped, and its checks that passed.
    pub steps: usize,
    pub skipped: usize,
    pub checks: usize,
    pub values: Vec<Value>,
    /// From format 5: the last value under each name, with its type.
    #[serde(default, skip_serializing_if = "serde_json::Map::is_empty")]
    pub outputs: serde_json::Map<String, serde_json::Value>,
    #[serde(flatten)]
    pub account: CallLog,
    pub elapsed_ms: u64,
    /// How many messages went to the app, where the backend counts them.
    pub messages: Option<u64>,
    pub error: Option<Problem>,
    /// If the error is that an anchor missed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Explanation>,
    /// `vent heal` would propose a fix for it, by its rules alone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub can_heal: bool,
    #[serde(skip)]
    pub history: Option<History>,
}

impl Outcome {
    pub fn new(request: &Request) -> Self {
        Self {
            ok: false,
            app: request.pack.app_name.clone(),
            tool: request.tool.name.clone(),
            risk: risk_of(request.pack, request.tool),
            steps: 0,
            skipped: 0,
            checks: 0,
            values: Vec::new(),
            outputs: serde_json::Map::new(),
            account: CallLog::default(),
            elapsed_ms: 0,
            messages: None,
            error: None,
            explanation: None,
            can_heal: false,
            history: None,
        }
    }

    pub(super) fn ended(mut self, ended: Result<()>) -> Self {
        self.ok = ended.is_ok();
        self.error = ended.err();
        if !self.ok {
            self.values.clear();
            self.outputs.clear();
        }
        self
    }

    pub fn is_refusal(&self) -> bool {
        self.error.as_ref().is_some_and(|problem| REFUSALS.contains(&problem.kind))
    }

    /// As in `3 steps, 1 check passed`.
    pub fn detail(&self) -> String {
        let skipped = (self.skipped > 0).then(|| format!(" ({} already done)", self.skipped));
        let checks =
            (self.checks > 0).then(|| format!(", {} passed", counted(self.checks, "check")));
        [Some(counted(self.steps, "step")), skipped, checks].into_iter().flatten().collect()
    }

    /// The error with the log, and with what was already sent.
    pub fn explained(&self) -> Option<Problem> {
        self.error.clone().map(|problem| self.account.explain(problem))
    }
}
