//! Pass rates and latency of tool calls.

use serde::{Deserialize, Serialize};

use super::statistics::{Estimate, pass_k, percentile, rounded};
use crate::harness::{Kind, Trial, Verdict, Witness};

/// pass^k is given for this many calls in a row, or for as many as there were.
const K: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CallTally {
    pub calls: usize,
    /// The calls that rates are computed over: all but `required_refusals` and `passed_apart`.
    pub counted: usize,
    pub passed: usize,
    pub refused: usize,
    pub failed: usize,
    pub wrong: usize,
    /// Calls whose target was gone, covered or translated, and that were refused.
    pub required_refusals: usize,
    /// Calls under those same conditions that passed nevertheless.
    pub passed_apart: usize,
    /// Calls that only the tool's own checks judged.
    pub unwitnessed: usize,
    pub pass_rate: Option<f64>,
    /// The Wilson 95% interval of `pass_rate`.
    pub interval: Option<[f64; 2]>,
    pub k: usize,
    /// The chance that `k` calls in a row all pass.
    pub pass_k: Option<f64>,
    /// Over the counted calls that passed.
    pub p50_ms: Option<u64>,
    pub p95_ms: Option<u64>,
}

/// The calls of one tool, or those under one round.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CallSummary {
    pub app: String,
    pub name: String,
    #[serde(flatten)]
    pub tally: CallTally,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Calls {
    pub total: CallTally,
    pub by_tool: Vec<CallSummary>,
    pub by_round: Vec<CallSummary>,
}

impl CallTally {
    pub(super) fn of<'a>(trials: impl Iterator<Item = &'a Trial>) -> Self {
        let mut tally = Self::default();
        let mut times = Vec::new();
        for trial in trials {
            tally.calls += 1;
            tally.counted += usize::from(trial.present);
            tally.unwitnessed += usize::from(trial.witness == Witness::None);
            times.extend(
                trial.latency_ms.filter(|_| trial.present && trial.verdict == Verdict::Passed),
            );
            *match (trial.verdict, trial.present) {
                (Verdict::Passed, true) => &mut tally.passed,
                (Verdict::Passed, false) => &mut tally.passed_apart,
                (Verdict::Refused, true) => &mut tally.refused,
                (Verdict::Refused, false) => &mut tally.required_refusals,
                (Verdict::Wrong, _) => &mut tally.wrong,
                _ => &mut tally.failed,
            } += 1;
        }
        if let Some(rate) = Estimate::rate(tally.passed, tally.counted) {
            tally.pass_rate = Some(rate.value);
            tally.interval = Some(rate.interval);
            tally.k = K.min(tally.counted);
            tally.pass_k = Some(rounded(pass_k(tally.k, tally.passed, tally.counted)));
        }
        tally.p50_ms = percentile(times.iter().copied(), 50);
        tally.p95_ms = percentile(times, 95);
        tally
    }
}

impl Calls {
    pub fn of(trials: &[Trial]) -> Option<Self> {
        let calls = || trials.iter().filter(|trial| trial.kind == Kind::Tool);
        let summaries = |name_of: fn(&Trial) -> &String| {
            let summary = |group: Vec<&Trial>| {
                let app = group[0].app.clone();
                let name = name_of(group[0]).clone();
                CallSummary { app, name, tally: CallTally::of(group.into_iter()) }
            };
            super::grouped(calls(), name_of).into_iter().map(summary).collect()
        };
        calls().next().map(|_| Self {
            total: CallTally::of(calls()),
            by_tool: summaries(|trial| &trial.subject),
            by_round: summaries(|trial| &trial.round),
        })
    }
}
