//! Joins the shards of a run, in the order of the unsplit run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Report;
use crate::harness::{Part, Run, Shard};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ShardRecord {
    #[serde(flatten)]
    pub shard: Shard,
    /// A digest of the recordings and packs. It is empty for a suite.
    pub inputs: String,
    /// Empty in a report that was saved while the shard was running.
    pub parts: Vec<Part>,
}

impl ShardRecord {
    pub(super) fn fits(&self, run: &Run) -> bool {
        let sum =
            |of: fn(&Part) -> usize| self.parts.iter().map(of).try_fold(0, usize::checked_add);
        let counts = [sum(|part| part.skipped), sum(|part| part.checks), sum(|part| part.trials)];
        let Shard { index, count } = self.shard;
        (1..=count).contains(&index)
            && count <= Shard::MAX_COUNT
            && (self.parts.is_empty()
                || counts == [run.skipped.len(), run.checks.len(), run.trials.len()].map(Some))
    }
}

/// The shards of one run, by their index.
#[derive(Default)]
pub struct Shards(BTreeMap<usize, Report>);

impl Shards {
    /// Shards with the same key belong to one run. A replay's key ignores the machine.
    pub fn key_of(report: &Report) -> Option<String> {
        let ShardRecord { shard: Shard { count, .. }, inputs, .. } = report.shard.as_ref()?;
        let host = (report.source != super::Source::Recording)
            .then_some((&report.host.os, &report.host.os_version));
        Some(format!(
            "{:?}",
            (&report.command, report.seed, count, inputs, &report.vent_version, host)
        ))
    }

    /// If a shard ran twice the later run wins, unless that would hide a wrong binding.
    pub fn add(&mut self, report: Report) {
        let index = report.shard.as_ref().map_or(1, |record| record.shard.index);
        let rank =
            |report: &Report| (report.has_wrong(), !report.partial, report.generated.clone());
        if self.0.get(&index).is_none_or(|known| rank(known) < rank(&report)) {
            self.0.insert(index, report);
        }
    }

    /// Returns the joined report and the missing shards. The report is partial if any are missing.
    pub fn join(self) -> Option<(Report, Vec<Shard>)> {
        let mut whole = Report { run: Run::default(), ..self.0.values().next()?.clone() };
        let count = whole.shard.take()?.shard.count;
        let missing: Vec<Shard> = (1..=count)
            .filter(|index| !self.0.contains_key(index))
            .map(|index| Shard { index, count })
            .collect();
        let mut parts: Vec<(usize, Run)> = Vec::new();
        for (index, Report { mut run, shard, partial, generated, .. }) in self.0 {
            whole.partial |= partial;
            whole.generated = whole.generated.max(generated);
            for part in shard.into_iter().flat_map(|record| record.parts) {
                let part_run = Run {
                    apps: run
                        .apps
                        .iter()
                        .filter(|app| part.apps.contains(&app.name))
                        .cloned()
                        .collect(),
                    skipped: run.skipped.drain(..part.skipped).collect(),
                    checks: run.checks.drain(..part.checks).collect(),
                    trials: run.trials.drain(..part.trials).collect(),
                    ..Run::default()
                };
                parts.push((part.place, part_run));
            }
            // What remains: the layouts, and all results of a shard that stopped before listing its
            // parts.
            parts.push((usize::MAX - count + index, run));
        }
        parts.sort_by_key(|(place, _)| *place);
        parts.into_iter().for_each(|(_, run)| whole.run.append(run));
        whole.partial |= !missing.is_empty();
        whole.recount();
        Some((whole, missing))
    }
}
