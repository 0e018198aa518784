//! The portability matrix: the status of each pack's tools by OS version, app version and locale.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use serde::Serialize;

use super::privacy::Scrubber;
use super::verification::VerifyReport;
use super::{Report, csv, html, word, write_file};
use crate::base::{Result, json};
use crate::harness::{AppRecord, Kind, Verdict};
use crate::runtime::verify::ToolStatus;

const VERSION: u32 = 1;
/// The tool name used for rows about the anchors that the harness recorded.
pub const ANCHORS: &str = "(anchors)";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Environment {
    pub os: String,
    pub os_version: String,
    pub app_version: String,
    pub locale: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Counts {
    /// How many reports contribute to the cell.
    pub reports: usize,
    /// How often `verify` gave the tool each status.
    pub verified: usize,
    pub partly_verified: usize,
    pub not_reachable: usize,
    pub failed: usize,
    /// The harness's calls that were counted, or its anchors whose element was there.
    pub trials: usize,
    pub passed: usize,
    pub wrong: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CellStatus {
    Holds,
    /// Nothing failed, but some of its anchors could not be reached.
    Partly,
    Mixed,
    Fails,
    Wrong,
    Unmeasured,
}

impl Counts {
    fn status(&self) -> CellStatus {
        let good = self.verified + self.passed;
        let bad = self.failed + self.trials - self.passed;
        match (good + self.partly_verified, bad) {
            _ if self.wrong > 0 => CellStatus::Wrong,
            (0, 0) => CellStatus::Unmeasured,
            (0, _) => CellStatus::Fails,
            (_, 0) if good == 0 => CellStatus::Partly,
            (_, 0) => CellStatus::Holds,
            _ => CellStatus::Mixed,
        }
    }
}

#[derive(Serialize)]
pub struct Cell {
    pub pack: String,
    pub tool: String,
    #[serde(flatten)]
    pub environment: Environment,
    #[serde(rename = "standing")]
    pub status: CellStatus,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Serialize)]
pub struct Damaged {
    pub file: String,
    pub reason: String,
}

impl Damaged {
    /// The matrix may be published, so this machine's paths and names are scrubbed.
    pub fn new(path: &Path, reason: &str) -> Self {
        let scrubber = Scrubber::for_this_machine();
        Self {
            file: scrubber.command(&[path.display().to_string()]).concat(),
            reason: scrubber.text(reason),
        }
    }
}

#[derive(Serialize)]
pub struct Matrix {
    pub matrix_version: u32,
    /// The shards of a run count as one.
    pub reports: usize,
    pub duplicates: usize,
    pub damaged: Vec<Damaged>,
    pub cells: Vec<Cell>,
}

type Key = (String, String, Environment);

#[derive(Default)]
pub struct Builder {
    reports: usize,
    /// Each cell's counts, with the number of the last report that added to them.
    cells: BTreeMap<Key, (usize, Counts)>,
}

/// `de_DE.UTF-8` and `de-DE` are one locale.
fn plain_locale(locale: &str) -> String {
    locale.split(['.', '@', ':']).next().unwrap_or_default().replace('-', "_")
}

impl Builder {
    fn cell(&mut self, pack: &str, tool: &str, environment: Environment) -> &mut Counts {
        let (last, counts) =
            self.cells.entry((pack.to_owned(), tool.to_owned(), environment)).or_default();
        counts.reports += usize::from(std::mem::replace(last, self.reports) != self.reports);
        counts
    }

    fn count(&mut self, pack: &str, tool: &str, environment: Environment, status: ToolStatus) {
        let counts = self.cell(pack, tool, environment);
        *match status {
            ToolStatus::Verified => &mut counts.verified,
            ToolStatus::PartlyVerified => &mut counts.partly_verified,
            ToolStatus::NotReachable => &mut counts.not_reachable,
            ToolStatus::Failed => &mut counts.failed,
        } += 1;
    }

    pub fn add_verification(&mut self, report: &VerifyReport) {
        self.reports += 1;
        let [os, os_version, app_version] =
            [&report.host.os, &report.host.os_version, &report.app.live_version].map(String::clone);
        let environment =
            Environment { os, os_version, app_version, locale: plain_locale(&report.app.locale) };
        for tool in &report.tools {
            self.count(&report.app.bundle_id, &tool.name, environment.clone(), tool.status);
        }
    }

    /// A replay counts for the machine that made the recording, not the one that replayed it.
    pub fn add_run(&mut self, report: &Report) {
        self.reports += 1;
        let place = |app: &AppRecord| {
            let is_live =
                report.source != super::Source::Recording && app.origin.os_version.is_empty();
            let environment = Environment {
                os: word(app.platform),
                os_version: if is_live { &report.host.os_version } else { &app.origin.os_version }
                    .clone(),
                app_version: app.version.clone(),
                locale: plain_locale(&app.origin.locale),
            };
            let id =
                [&app.origin.pack, &app.origin.bundle_id].into_iter().find(|id| !id.is_empty());
            (app.name.clone(), (id.unwrap_or(&app.name).clone(), environment))
        };
        let places: HashMap<String, (String, Environment)> =
            report.run.apps.iter().map(place).collect();
        for check in &report.run.checks {
            if let Some((pack, environment)) = places.get(&check.app) {
                self.count(pack, &check.tool, environment.clone(), check.status);
            }
        }
        for trial in &report.run.trials {
            let Some((pack, mut environment)) = places.get(&trial.app).cloned() else { continue };
            let locale = trial.perturbation.strip_prefix("locale-");
            environment.locale = locale.map_or(environment.locale, plain_locale);
            // A refusal in a translated app is correct, but still means that the tool does not work
            // there.
            let counts = trial.present
                || trial.verdict == Verdict::Wrong
                || trial.apart == Some(crate::harness::Apart::Translated);
            let cell = self.cell(
                &pack,
                if trial.kind == Kind::Tool { &trial.subject } else { ANCHORS },
                environment,
            );
            cell.trials += usize::from(counts);
            cell.passed +=
                usize::from(counts && matches!(trial.verdict, Verdict::Survived | Verdict::Passed));
            cell.wrong += usize::from(trial.verdict == Verdict::Wrong);
        }
    }

    pub fn finish(self, duplicates: usize, damaged: Vec<Damaged>) -> Matrix {
        let cell = |((pack, tool, environment), (_, counts)): (Key, (usize, Counts))| Cell {
            pack,
            tool,
            environment,
            status: counts.status(),
            counts,
        };
        let cells = self.cells.into_iter().map(cell).collect();
        Matrix { matrix_version: VERSION, reports: self.reports, duplicates, damaged, cells }
    }
}

impl Matrix {
    /// For each pack, its environments in order, and its cells by tool.
    pub fn packs(&self) -> impl Iterator<Item = (Vec<&Environment>, Vec<&[Cell]>)> {
        self.cells.chunk_by(|a, b| a.pack == b.pack).map(|cells| {
            let environments: BTreeSet<&Environment> =
                cells.iter().map(|cell| &cell.environment).collect();
            (environments.into_iter().collect(), cells.chunk_by(|a, b| a.tool == b.tool).collect())
        })
    }

    pub fn write_into(&self, folder: &Path) -> Result<()> {
        write_file(folder, "matrix.csv", csv::matrix(self))?;
        write_file(folder, "matrix.html", html::matrix(self))?;
        write_file(folder, "matrix.json", json::by_lines(self))
    }
}
