//! Gates a benchmark on ratios to vent, because absolute times do not carry over between machines.

use std::path::Path;

use serde::Deserialize;

use super::{Change, Finding};
use crate::base::{ErrorKind, Result, files, json};
use crate::harness::BASELINE;
use crate::report::bench::{Record, Summary, VENT};

const VERSION: u32 = 1;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Metric {
    #[default]
    Time,
    Tokens,
}

/// The contender's time or tokens must be at least `at_least` times vent's.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ratio {
    task: String,
    #[serde(default = "baseline")]
    round: String,
    contender: String,
    #[serde(default)]
    metric: Metric,
    at_least: f64,
    /// The ratio comes from an earlier run, so it fails only if the two intervals do not overlap.
    #[serde(skip)]
    is_noisy: bool,
}

fn baseline() -> String {
    BASELINE.to_owned()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "ratios_version")]
    _version: u32,
    ratios: Vec<Ratio>,
}

/// Reads the expected ratios from a file of ratios or from an earlier `bench.json`.
pub fn expected(path: &Path) -> Result<Vec<Ratio>> {
    let Some(earlier) = Record::read(path)? else {
        let file: File = json::parse_versioned(
            &files::read_text(path)?,
            ErrorKind::ExpectationsInvalid,
            &path.display().to_string(),
            ("ratios_version", VERSION),
        )?;
        return Ok(file.ratios);
    };
    let ratio = |summary: Summary| {
        let at_least = summary.measured.times_vent?.interval[0];
        Some(Ratio {
            task: summary.task,
            round: summary.round,
            contender: summary.contender,
            metric: Metric::Time,
            at_least,
            is_noisy: true,
        })
    };
    Ok(earlier.results.into_iter().filter_map(ratio).collect())
}

pub fn compare(expected: &[Ratio], record: &Record) -> Vec<Finding> {
    let judge = |Ratio { task, round, contender, metric, at_least, is_noisy }: &Ratio| {
        let find = |name: &str| {
            record.results.iter().find(|summary| {
                summary.task.eq_ignore_ascii_case(task)
                    && summary.round.eq_ignore_ascii_case(round)
                    && summary.contender.eq_ignore_ascii_case(name)
            })
        };
        let found = find(contender).and_then(|summary| match metric {
            Metric::Time => summary.measured.times_vent.map(|ratio| {
                (ratio.value, if *is_noisy { ratio.interval[1] } else { ratio.value })
            }),
            Metric::Tokens => summary.modelled.tokens_times_vent.map(|ratio| (ratio, ratio)),
        });
        let noun = if *metric == Metric::Time { "time" } else { "tokens" };
        let missed = find(VENT).map_or(0, |vent| vent.measured.attempts - vent.measured.passed);
        let (is_met, what) = match found {
            // Timing only the attempts that passed would reward failing the slow ones.
            _ if missed > 0 => (false, format!("vent missed {missed} of its attempts")),
            Some((shown, judged)) => (
                judged >= *at_least,
                format!(
                    "{contender} took {shown:.2} times vent's {noun}, and at least {at_least} is expected"
                ),
            ),
            None => (false, format!("the run has no ratio of {noun} for {contender}")),
        };
        Finding::new(
            if is_met { Change::Met } else { Change::Regression },
            [task, round, "", ""],
            what,
        )
    };
    let mut findings: Vec<Finding> = expected.iter().map(judge).collect();
    findings.extend(record.partial.then(|| Finding::of_run("the run was cut short")));
    findings.extend(expected.is_empty().then(|| Finding::of_run("nothing is expected of the run")));
    if record.is_vent_wrong() {
        let what = "vent claimed a success that the app denies".to_owned();
        findings.push(Finding::new(Change::Wrong, [""; 4], what));
    }
    findings
}
