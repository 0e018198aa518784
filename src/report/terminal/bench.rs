//! The benchmark's table, and the number formats that its page shares.

use super::table;
use crate::harness::BASELINE;
use crate::report::bench::{Measured, Record, Summary};
use crate::report::or_blank;
use crate::report::statistics::Estimate;

const HEADER: [&str; 8] =
    ["task", "contender", "passed", "p50 ms", "p95 ms", "times vent's", "trips", "tokens*"];

/// Formats a figure with two or three significant digits.
pub fn short(figure: f64) -> String {
    format!("{figure:.*}", usize::from(figure < 100.0) + usize::from(figure < 1.0))
}

pub fn with_interval(estimate: Option<Estimate>) -> String {
    or_blank(estimate.map(|Estimate { value, interval: [low, high] }| {
        format!("{} ({} to {})", short(value), short(low), short(high))
    }))
}

pub fn passed(Measured { success, passed, attempts, wrong, .. }: &Measured) -> String {
    match success {
        None => "not judged".to_owned(),
        Some(_) if *wrong > 0 => format!("{passed} of {attempts}, {wrong} wrong"),
        Some(_) => format!("{passed} of {attempts}"),
    }
}

pub fn render(record: &Record) -> String {
    let row = |Summary { task, round, contender, measured, modelled }: &Summary| {
        vec![
            if round == BASELINE { task.clone() } else { format!("{task}, {round}") },
            contender.clone(),
            passed(measured),
            or_blank(measured.p50_ms.map(|time| short(time.value))),
            or_blank(measured.p95_ms.map(|time| short(time.value))),
            with_interval(measured.times_vent),
            or_blank(measured.round_trips),
            or_blank(modelled.context_tokens),
        ]
    };
    let table = table(HEADER, record.results.iter().map(row));
    format!("{table}\n* By a formula; the rest was measured.\n")
}
