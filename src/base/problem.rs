//! The error type shown to users, and the exit codes.

use std::fmt;

use super::ErrorKind;
use super::text::printable;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// How the process ends. The numbers are a contract.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Exit {
    Passed = 0,
    #[default]
    Failed = 1,
    /// A usage error or an invalid file.
    Invalid = 2,
    WrongBinding = 3,
    NothingMeasured = 4,
    Interrupted = 130,
}

/// What failed, the evidence, and the next step.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Problem {
    #[serde(skip)]
    pub exit: Exit,
    pub kind: ErrorKind,
    pub message: String,
    pub evidence: Vec<String>,
    pub hint: Option<String>,
    /// The hint refers to commands, files or pack fields, so it is of no use to an MCP client.
    #[serde(skip)]
    pub is_cli_hint: bool,
}

impl Problem {
    fn new(exit: Exit, kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            exit,
            kind,
            message: message.into(),
            evidence: Vec::new(),
            hint: None,
            is_cli_hint: false,
        }
    }

    pub fn failed(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::new(Exit::Failed, kind, message)
    }

    pub fn invalid(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::new(Exit::Invalid, kind, message)
    }

    pub fn unmeasurable(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::new(Exit::NothingMeasured, kind, message)
    }

    pub fn interrupted() -> Self {
        Self::new(Exit::Interrupted, ErrorKind::Interrupted, "the run was interrupted")
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), is_cli_hint: false, ..self }
    }

    pub fn cli_hint(self, hint: impl Into<String>) -> Self {
        Self { is_cli_hint: true, ..self.hint(hint) }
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
