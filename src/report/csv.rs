//! `trials.csv`: one row for each trial.

use super::{Report, word};
use crate::base::text::printable;

const COLUMNS: [&str; 13] = [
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
];

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn inert(text: &str) -> String {
    let text = printable(text);
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{text}") } else { text }
}

pub fn trials(report: &Report) -> Vec<u8> {
    let write = || -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(COLUMNS)?;
        for trial in &report.run.trials {
            let reason = trial.explanation.as_ref().map_or("", |explanation| &explanation.reason);
            let [kind, verdict, witness] =
                [word(trial.kind), word(trial.verdict), word(trial.witness)];
            let [present, drift] = [word(trial.present), word(trial.drift)];
            let (app, round, perturbation, subject) =
                (&trial.app, &trial.round, &trial.perturbation, &trial.subject);
            let [order, apart, latency] =
                [trial.order.map(word), trial.apart.map(word), trial.latency_ms.map(word)]
                    .map(Option::unwrap_or_default);
            let cells = [
                app,
                round,
                perturbation,
                &kind,
                subject,
                &verdict,
                &witness,
                &present,
                &drift,
                reason,
                &order,
                &apart,
                &latency,
            ];
            writer.write_record(cells.map(inert))?;
        }
        Ok(writer.into_inner()?)
    };
    write().expect("writing to memory cannot fail")
}
