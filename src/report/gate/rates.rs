//! Compares live runs by their rates, because single trials vary from run to run.

use std::collections::BTreeMap;

use super::cases::{Cases, Family};
use super::exact::{fisher, mcnemar};
use super::{Change, Finding, tool_of};

/// The chance that a run which is no worse fails on any of its tests.
const ALPHA: f64 = 0.05;
/// A paired test is used if at least this share of the trials occurs in both runs.
const PAIRED_SHARE: f64 = 0.9;

#[derive(Default)]
struct Sample {
    /// Passes and misses, before and after.
    counts: [[usize; 2]; 2],
    pairs: usize,
    worse: usize,
    better: usize,
}

struct Test {
    name: &'static str,
    /// The p-values of a fall and of a rise.
    p: [f64; 2],
    /// Whether these counts could show a fall at all.
    has_power: bool,
}

impl Sample {
    fn test(&self) -> Test {
        let [old, new] = self.counts;
        let sizes = self.counts.map(|[passes, misses]| passes + misses);
        if self.pairs as f64 >= PAIRED_SHARE * sizes[0].max(sizes[1]) as f64 {
            let worse = self.worse;
            let better = self.better;
            let has_power = mcnemar(worse + better, 0) <= ALPHA;
            return Test {
                name: "McNemar",
                p: [mcnemar(worse, better), mcnemar(better, worse)],
                has_power,
            };
        }
        let misses = old[1] + new[1];
        let late = (old[1] + new[1]).min(sizes[1]);
        let worst = fisher([sizes[0] - (misses - late), misses - late], [sizes[1] - late, late]);
        Test { name: "Fisher", p: [fisher(old, new), fisher(new, old)], has_power: worst <= ALPHA }
    }
}

/// Anchors are tested for each app and round, calls for each tool, and each kind as a whole.
pub fn compare(expected: &Cases, found: &Cases) -> Vec<Finding> {
    let mut samples: BTreeMap<(Family, &str, &str), Sample> = BTreeMap::new();
    for (group, old) in expected.groups.iter().filter(|(group, _)| group.family != Family::Checks) {
        let Some(new) = found.groups.get(group) else { continue };
        for (side, states) in [old, new].into_iter().enumerate() {
            for (subject, passed) in
                states.iter().filter_map(|(subject, state)| Some((subject, state.success()?)))
            {
                let is_call = group.family == Family::Calls;
                // Calls are shuffled and take different arguments, so they cannot be paired.
                let later = new
                    .get(subject)
                    .filter(|_| side == 0 && !is_call)
                    .and_then(|state| state.success());
                for key in
                    [(&*group.app, if is_call { tool_of(subject) } else { &group.round }), ("", "")]
                {
                    let sample = samples.entry((group.family, key.0, key.1)).or_default();
                    sample.counts[side][usize::from(!passed)] += 1;
                    sample.pairs += usize::from(later.is_some());
                    sample.worse += usize::from(passed && later == Some(false));
                    sample.better += usize::from(!passed && later == Some(true));
                }
            }
        }
    }
    // With only one sample, the total would repeat the same test.
    for family in [Family::Anchors, Family::Calls] {
        if samples.keys().filter(|key| key.0 == family).count() <= 2 {
            samples.remove(&(family, "", ""));
        }
    }
    let tests: Vec<Test> = samples.values().map(Sample::test).collect();
    // Bonferroni's correction, over the tests that could fail.
    let threshold = ALPHA / tests.iter().filter(|test| test.has_power).count().max(1) as f64;
    let finding =
        |((&(family, app, name), sample), test): ((&(Family, &str, &str), &Sample), Test)| {
            let [was, is] =
                sample.counts.map(|[passes, misses]| passes as f64 / (passes + misses) as f64);
            let (change, p) = match test.p {
                [fall, _] if fall <= threshold => (Change::Regression, fall),
                [_, rise] if rise <= threshold => (Change::Improvement, rise),
                [fall, _] if is < was => (Change::Noise, fall),
                _ => return None,
            };
            let [was, is] =
                sample.counts.map(|[passes, misses]| format!("{passes} of {}", passes + misses));
            let (round, subject, verb) = match (family, name) {
                (Family::Calls, "") => ("", "all calls", "passed"),
                (Family::Calls, tool) => ("", tool, "passed"),
                (_, round) => (round, "anchors", "survived"),
            };
            let what = format!(
                "{is} {verb}, against {was} before ({} p = {p:.2e}; the limit is {threshold:.2e})",
                test.name
            );
            Some(Finding::new(change, [app, round, "", subject], what))
        };
    samples.iter().zip(tests).filter_map(finding).collect()
}
