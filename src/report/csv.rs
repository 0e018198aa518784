//! `trials.csv`: one row for each trial. `matrix.csv`: one for each cell.

use super::matrix::{Cell, Matrix};
use super::{Report, word};
use crate::base::text::printable;
use crate::harness::Trial;

const COLUMNS: [&str; 14] = [
    "app",
    "round",
    "perturbation",
    "kind",
    "subject",
    "verdict",
    "witness",
    "present",
    "drift",
    "reason",
    "order",
    "apart",
    "latency_ms",
    "healing",
];

const MATRIX_COLUMNS: [&str; 15] = [
    "pack",
    "tool",
    "os",
    "os_version",
    "app_version",
    "locale",
    "standing",
    "reports",
    "verified",
    "partly_verified",
    "not_reachable",
    "failed",
    "trials",
    "passed",
    "wrong",
];

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn inert(text: &str) -> String {
    let text = printable(text);
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{text}") } else { text }
}

pub fn table<const N: usize>(
    columns: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let written = [columns.map(str::to_owned)]
        .into_iter()
        .chain(rows)
        .try_for_each(|row| writer.write_record(row.map(|cell| inert(&cell))));
    written.ok().and_then(|()| writer.into_inner().ok()).expect("writing to memory cannot fail")
}

pub fn trials(report: &Report) -> Vec<u8> {
    let row = |trial: &Trial| {
        [
            trial.app.clone(),
            trial.round.clone(),
            trial.perturbation.clone(),
            word(trial.kind),
            trial.subject.clone(),
            word(trial.verdict),
            word(trial.witness),
            word(trial.present),
            word(trial.drift),
            trial.explanation.as_ref().map(|own| own.reason.clone()).unwrap_or_default(),
            trial.order.map(word).unwrap_or_default(),
            trial.apart.map(word).unwrap_or_default(),
            trial.latency_ms.map(word).unwrap_or_default(),
            trial.healing.map(word).unwrap_or_default(),
        ]
    };
    table(COLUMNS, report.run.trials.iter().map(row))
}

pub fn matrix(matrix: &Matrix) -> Vec<u8> {
    let row = |cell: &Cell| {
        let fields = serde_json::json!(cell);
        MATRIX_COLUMNS
            .map(|key| fields[key].as_str().map_or_else(|| fields[key].to_string(), str::to_owned))
    };
    table(MATRIX_COLUMNS, matrix.cells.iter().map(row))
}
