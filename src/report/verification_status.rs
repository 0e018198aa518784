//! What this machine knows of a pack: its last verification, and the pass rates of its last live run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::tools::{CallSummary, CallTally};
use super::verification::{ToolResult, VerifyReport};
use super::{Report, Source};
use crate::base::{ErrorKind, Home, Problem, Result, files, json};
use crate::pack::Pack;
use crate::runtime::verify::ToolStatus;

const RATES_VERSION: u32 = 1;

/// The app's executable. A changed stamp reveals an update even while the app is closed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub path: String,
    stamp: String,
}

impl Program {
    pub fn at(path: &Path) -> Option<Self> {
        Some(Self { path: path.to_str()?.to_owned(), stamp: files::stamp(path)? })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum VerificationStatus {
    Verified,
    PartlyVerified,
    /// The app was never on the view that the tool needs.
    NotReachable,
    Unverified,
    PackChanged,
    AppChanged,
    Failed,
    /// Its last verification may have failed.
    Unreadable,
}

impl VerificationStatus {
    pub fn may_have_failed(self) -> bool {
        matches!(self, Self::Failed | Self::Unreadable)
    }

    pub fn is_verified(self) -> bool {
        matches!(self, Self::Verified | Self::PartlyVerified)
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Rate {
    pub passed: usize,
    pub counted: usize,
    pub wrong: usize,
}

#[derive(Serialize, Deserialize)]
struct Rates {
    rates_version: u32,
    generated: String,
    pack_sha256: String,
    tools: BTreeMap<String, Rate>,
}

pub struct Known {
    pub verification: Option<VerifyReport>,
    /// Files that could not be read.
    pub problems: Vec<Problem>,
    is_unreadable: bool,
    pub has_pack_changed: bool,
    pub has_app_changed: bool,
    rates: BTreeMap<String, Rate>,
}

fn place(home: &Home, folder: &str, id: &str) -> PathBuf {
    home.join(folder).join(format!("{}.json", id.to_lowercase()))
}

fn read<T>(path: &Path, parse: impl Fn(&str, &str) -> Result<T>) -> Result<Option<T>> {
    path.exists().then(|| parse(&files::read_text(path)?, &path.display().to_string())).transpose()
}

/// A tool was not checked if the app was not on the view that the tool needs.
fn was_checked(result: &ToolResult) -> bool {
    result.preconditions_held && result.status != ToolStatus::NotReachable
}

impl Known {
    pub fn of(home: &Home, pack: &Pack) -> Self {
        let mut problems = Vec::new();
        let hash = std::cell::LazyCell::new(|| pack.hash());
        let verification = read(&place(home, "verified", &pack.bundle_id), VerifyReport::parse);
        let is_unreadable = verification.is_err();
        let verification = verification
            .map_err(|problem| problems.push(problem))
            .ok()
            .flatten()
            .filter(|_| pack.runs_here());
        let parse = |text: &str, file: &str| {
            json::parse_versioned::<Rates>(
                text,
                ErrorKind::ReportInvalid,
                file,
                ("rates_version", RATES_VERSION),
            )
        };
        let rates = read(&place(home, "rates", &pack.bundle_id), parse)
            .map_err(|problem| problems.push(problem))
            .ok()
            .flatten();
        let program = verification.as_ref().and_then(|report| report.program.as_ref());
        Self {
            is_unreadable,
            has_pack_changed: verification
                .as_ref()
                .is_some_and(|report| report.pack.sha256 != *hash),
            has_app_changed: program
                .is_some_and(|then| Program::at(Path::new(&then.path)).as_ref() != Some(then)),
            rates: rates
                .filter(|rates| rates.pack_sha256 == *hash)
                .map(|rates| rates.tools)
                .unwrap_or_default(),
            verification,
            problems,
        }
    }

    /// The file from which the pack with this id was last verified on this machine.
    pub fn pack_file(home: &Home, id: &str) -> Option<String> {
        (!id.contains('/')).then_some(())?;
        read(&place(home, "verified", id), VerifyReport::parse).ok()??.pack.file
    }

    /// The files that this status is derived from.
    pub fn sources(&self, home: &Home, pack: &Pack) -> Vec<PathBuf> {
        let program = self
            .verification
            .iter()
            .flat_map(|report| &report.program)
            .map(|program| program.path.clone().into());
        ["verified", "rates"]
            .map(|folder| place(home, folder, &pack.bundle_id))
            .into_iter()
            .chain(program)
            .collect()
    }

    pub fn result(&self, tool: &str) -> Option<&ToolResult> {
        self.verification.as_ref()?.tools.iter().find(|result| result.name == tool)
    }

    pub fn standing(&self, tool: &str) -> VerificationStatus {
        match self.result(tool) {
            _ if self.is_unreadable => VerificationStatus::Unreadable,
            _ if self.has_pack_changed => VerificationStatus::PackChanged,
            None => VerificationStatus::Unverified,
            _ if self.has_app_changed => VerificationStatus::AppChanged,
            Some(result) if !was_checked(result) => VerificationStatus::NotReachable,
            Some(result) if result.status == ToolStatus::Failed => VerificationStatus::Failed,
            Some(result) if result.status == ToolStatus::Verified => VerificationStatus::Verified,
            Some(_) => VerificationStatus::PartlyVerified,
        }
    }

    pub fn rate(&self, tool: &str) -> Option<Rate> {
        self.rates.get(tool).copied()
    }

    /// Stores a new verification. A tool that it could not check keeps its earlier result.
    pub fn keep(home: &Home, pack: &Pack, report: &VerifyReport, program: &Path) -> Result<()> {
        let earlier = Self::of(home, pack);
        let mut report = VerifyReport { program: Program::at(program), ..report.clone() };
        let is_current = !earlier.has_pack_changed && !earlier.has_app_changed;
        for result in report.tools.iter_mut().filter(|result| is_current && !was_checked(result)) {
            if let Some(old) = earlier.result(&result.name) {
                result.status = old.status;
                result.preconditions_held = old.preconditions_held;
            }
        }
        files::write_privately(
            &place(home, "verified", &pack.bundle_id),
            json::pretty(&report).as_bytes(),
        )
    }

    /// Stores the pass rates of a complete live run. A replay's rates describe another machine.
    pub fn keep_rates(home: &Home, report: &Report) -> Result<()> {
        let is_whole_live_run = report.source != Source::Recording && !report.partial;
        for app in
            report.run.apps.iter().filter(|app| is_whole_live_run && !app.pack_sha256.is_empty())
        {
            let by_tool = report.tools.iter().flat_map(|tools| &tools.by_tool);
            let called = by_tool.filter(|tool| tool.app == app.name && tool.tally.counted > 0);
            let rate = |tool: &CallSummary| {
                let CallTally { passed, counted, wrong, .. } = tool.tally;
                (tool.name.clone(), Rate { passed, counted, wrong })
            };
            let tools = called.map(rate).collect();
            let rates = Rates {
                rates_version: RATES_VERSION,
                generated: report.generated.clone(),
                pack_sha256: app.pack_sha256.clone(),
                tools,
            };
            if !rates.tools.is_empty() {
                files::write_privately(
                    &place(home, "rates", &app.origin.pack),
                    json::pretty(&rates).as_bytes(),
                )?;
            }
        }
        Ok(())
    }
}
