//! The CSV views: `trials.csv`, `matrix.csv` and `bench.csv`.

use serde_json::Value;

use super::bench::{Record, Summary};
use super::matrix::{Cell, Matrix};
use super::{Report, or_blank, word};
use crate::base::text::printable;
use crate::harness::Trial;

const TRIAL_COLUMNS: &str = "app,round,perturbation,kind,subject,verdict,witness,present,drift,\
    reason,order,apart,latency_ms,healing";
const MATRIX_COLUMNS: &str = "pack,tool,os,os_version,app_version,locale,standing,reports,\
    verified,partly_verified,not_reachable,failed,trials,passed,wrong";
const BENCH_COLUMNS: &str = "task,round,contender,attempts,passed,wrong,p50_ms,p50_low,p50_high,\
    p95_ms,p95_low,p95_high,times_vent,times_vent_low,times_vent_high,round_trips,bytes,messages,\
    billed_tokens,resident_kib,modelled_context_tokens,modelled_model_seconds";

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn inert(text: &str) -> String {
    let text = printable(text);
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{text}") } else { text }
}

fn table(columns: &str, rows: impl Iterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let header = columns.split(',').map(str::to_owned).collect();
    for row in [header].into_iter().chain(rows) {
        writer.write_record(row.iter().map(|cell| inert(cell))).expect("a cell for each column");
    }
    writer.into_inner().expect("writing to memory cannot fail")
}

pub fn trials(report: &Report) -> Vec<u8> {
    let row = |trial: &Trial| {
        vec![
            trial.app.clone(),
            trial.round.clone(),
            trial.perturbation.clone(),
            word(trial.kind),
            trial.subject.clone(),
            word(trial.verdict),
            word(trial.witness),
            word(trial.present),
            word(trial.drift),
            trial
                .explanation
                .as_ref()
                .map(|explanation| explanation.reason.clone())
                .unwrap_or_default(),
            trial.order.map(word).unwrap_or_default(),
            trial.apart.map(word).unwrap_or_default(),
            trial.latency_ms.map(word).unwrap_or_default(),
            trial.healing.map(word).unwrap_or_default(),
        ]
    };
    table(TRIAL_COLUMNS, report.run.trials.iter().map(row))
}

pub fn matrix(matrix: &Matrix) -> Vec<u8> {
    let row = |cell: &Cell| {
        let fields = serde_json::json!(cell);
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        MATRIX_COLUMNS.split(',').map(|key| text(&fields[key])).collect()
    };
    table(MATRIX_COLUMNS, matrix.cells.iter().map(row))
}

pub fn bench(record: &Record) -> Vec<u8> {
    let row = |Summary { task, round, contender, measured, modelled }: &Summary| {
        let mut cells = vec![task.clone(), round.clone(), contender.clone()];
        cells.extend([measured.attempts, measured.passed, measured.wrong].map(word));
        for estimate in [measured.p50_ms, measured.p95_ms, measured.times_vent] {
            cells.push(or_blank(estimate.map(|estimate| estimate.value)));
            cells.extend([0, 1].map(|end| or_blank(estimate.map(|figure| figure.interval[end]))));
        }
        cells.extend(measured.counts().map(or_blank));
        cells.extend([or_blank(modelled.context_tokens), or_blank(modelled.model_seconds)]);
        cells
    };
    table(BENCH_COLUMNS, record.results.iter().map(row))
}
