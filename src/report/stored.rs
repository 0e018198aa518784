//! Reads a report of either kind, whichever vent or Ventriloquist wrote it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::de::IgnoredAny;

use super::verification::VerifyReport;
use super::{Report, VERSION};
use crate::base::{ErrorKind, Problem, Result, files, json};
use crate::harness::Verdict;

const KIND: ErrorKind = ErrorKind::ReportInvalid;

pub enum Stored {
    Harness(Box<Report>),
    Verify(Box<VerifyReport>),
}

/// Returns the text and name of the file at `path`, or of `name` inside it if it is a folder.
pub(super) fn read_file(path: &Path, name: &str) -> Result<(String, String)> {
    let path = if path.is_dir() { path.join(name) } else { path.to_owned() };
    Ok((files::read_text(&path)?, path.display().to_string()))
}

/// A file's version key tells which format it has.
pub(super) fn top_level_keys(text: &str, kind: ErrorKind, file: &str) -> Result<HashSet<String>> {
    Ok(json::parse::<HashMap<String, IgnoredAny>>(text, kind, file)?.into_keys().collect())
}

impl Stored {
    /// Given a folder, reads the `report.json` in it.
    pub fn read(path: &Path) -> Result<Self> {
        let (text, file) = read_file(path, "report.json")?;
        Self::parse(&text, &file)
    }

    pub fn parse(text: &str, file: &str) -> Result<Self> {
        let keys = top_level_keys(text, KIND, file)?;
        if keys.contains("vent_report_version") {
            return VerifyReport::parse(text, file).map(|report| Self::Verify(Box::new(report)));
        }
        if !keys.contains("report_version") {
            return Err(Problem::invalid(KIND, format!("{file} is not a report")).hint(
                "give a report.json of `vent harness`, or the --report file of `vent verify`",
            ));
        }
        let mut report: Report =
            json::parse_versioned(text, KIND, file, ("report_version", VERSION))?;
        if report.shard.as_ref().is_some_and(|shard| !shard.fits(&report.run)) {
            return Err(Problem::invalid(
                KIND,
                format!("{file} at shard: the shard record does not match the trials"),
            )
            .hint("run that shard again"));
        }
        if let Some(at) = report
            .run
            .trials
            .iter()
            .position(|trial| trial.verdict == Verdict::Survived && !trial.present)
        {
            return Err(Problem::invalid(
                KIND,
                format!("{file} at trials[{at}]: it survived, but was not present"),
            )
            .hint("run the harness again"));
        }
        // Recompute the counts from the trials instead of trusting the stored ones.
        report.recount();
        Ok(Self::Harness(Box::new(report)))
    }
}
