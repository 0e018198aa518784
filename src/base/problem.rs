//! The one error type that reaches a person, and the exit codes.

use std::fmt;

use super::text::printable;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// How the process ends. The numbers are a contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Passed = 0,
    Failed = 1,
    /// A usage error or an invalid file.
    Invalid = 2,
    WrongBinding = 3,
    NothingMeasured = 4,
    Interrupted = 130,
}

/// What failed, the evidence, and the next step.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Problem {
    #[serde(skip)]
    pub exit: Exit,
    pub kind: &'static str,
    pub message: String,
    pub evidence: Vec<String>,
    pub hint: Option<String>,
}

impl Problem {
    fn new(exit: Exit, kind: &'static str, message: impl Into<String>) -> Self {
        Self { exit, kind, message: message.into(), evidence: Vec::new(), hint: None }
    }

    pub fn failed(kind: &'static str, message: impl Into<String>) -> Self {
        Self::new(Exit::Failed, kind, message)
    }

    pub fn invalid(kind: &'static str, message: impl Into<String>) -> Self {
        Self::new(Exit::Invalid, kind, message)
    }

    pub fn unmeasurable(kind: &'static str, message: impl Into<String>) -> Self {
        Self::new(Exit::NothingMeasured, kind, message)
    }

    pub fn interrupted() -> Self {
        Self::new(Exit::Interrupted, "interrupted", "the run was interrupted")
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub fn evidence(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.evidence.extend(lines);
        self
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "error[{}]: {}", self.kind, printable(&self.message))?;
        for line in &self.evidence {
            write!(out, "\n  {}", printable(line))?;
        }
        match &self.hint {
            Some(hint) => write!(out, "\n  hint: {}", printable(hint)),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Problem {}
