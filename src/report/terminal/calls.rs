//! The terminal view of tool calls.

use super::{percent, rows_by_app};
use crate::base::text::counted;
use crate::harness::{Kind, Trial};
use crate::report::tools::{CallSummary, CallTally, Calls};
use crate::report::word;

const HEADER: [&str; 10] = [
    "counted",
    "passed",
    "refused",
    "failed",
    "wrong",
    "apart",
    "pass rate",
    "pass^k",
    "p50 ms",
    "p95 ms",
];

fn figures(tally: &CallTally) -> Vec<String> {
    let apart = tally.required_refusals + tally.passed_apart;
    let counts = [tally.counted, tally.passed, tally.refused, tally.failed, tally.wrong, apart];
    let figures = [
        tally.pass_rate.map(|rate| format!("{}%", percent(rate))),
        tally.pass_k.map(|rate| format!("{}% (k={})", percent(rate), tally.k)),
        tally.p50_ms.map(|time| time.to_string()),
        tally.p95_ms.map(|time| time.to_string()),
    ];
    let figures = figures.map(|figure| figure.unwrap_or("-".to_owned()));
    counts.map(|count| count.to_string()).into_iter().chain(figures).collect()
}

fn table(what: &str, summaries: &[CallSummary], total: Option<&CallTally>) -> String {
    let rows = summaries.iter().map(|row| (&*row.app, &*row.name, figures(&row.tally)));
    super::table(["app", what].into_iter().chain(HEADER), rows_by_app(rows, total.map(figures)))
}

pub fn details(calls: &Calls, trials: &[Trial]) -> String {
    let misses = super::misses(trials, Kind::Tool, |trial| {
        let reason = trial.explanation.as_ref().map_or("", |explanation| &explanation.reason);
        let order = trial.order.map(word).unwrap_or_default();
        let line =
            format!("{} {} ({}, {order}): {reason}", trial.app, trial.subject, trial.perturbation);
        let remedy =
            trial.explanation.iter().map(|own| &own.remedy).filter(|remedy| !remedy.is_empty());
        [line].into_iter().chain(remedy.map(|remedy| format!("  fix: {remedy}"))).collect()
    });
    format!(
        "{}\n\n{}\n{misses}",
        table("round", &calls.by_round, None),
        table("tool", &calls.by_tool, Some(&calls.total))
    )
}

pub fn summary(calls: &Calls, is_replay: bool) -> String {
    let total = &calls.total;
    let mut lines = vec![format!(
        "{} of {}, {} wrong.",
        counted(total.calls, "call"),
        counted(calls.by_tool.len(), "tool"),
        total.wrong
    )];
    if let (Some(rate), Some([low, high])) = (total.pass_rate, total.interval) {
        let [rate, low, high] = [rate, low, high].map(percent);
        lines.push(format!(
            "Pass rate: {rate}%, {} of {} (95% interval {low}-{high}%).",
            total.passed, total.counted
        ));
    }
    if total.calls > total.counted {
        let refused = total.required_refusals;
        let passed = total.passed_apart;
        lines.push(format!("Counted apart, with the target gone, covered or translated: {refused} refused, {passed} passed."));
    }
    if total.unwitnessed > 0 {
        lines.push(format!(
            "No outside witness judged {}; those verdicts rest on the tools' own checks.",
            counted(total.unwitnessed, "call")
        ));
    }
    if is_replay {
        lines.push(
            "The calls were replayed, and their times are those of the recording.".to_owned(),
        );
    }
    lines.join("\n") + "\n"
}
