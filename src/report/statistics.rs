//! Verdict counts, rates, percentiles and intervals, for the harness and the benchmark.

use serde::{Deserialize, Serialize};

use crate::harness::{Kind, Trial, Verdict, stable_hash};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Tally {
    pub trials: usize,
    /// The trials whose element a witness found to be there.
    pub present: usize,
    pub survived: usize,
    pub absent: usize,
    pub lost: usize,
    pub ambiguous: usize,
    pub wrong: usize,
    pub unverifiable: usize,
    /// `survived` divided by `present`, from 0 to 1. Null if nothing was present.
    pub survival: Option<f64>,
    /// The Wilson 95% interval of `survival`.
    pub interval: Option<[f64; 2]>,
}

impl Tally {
    pub fn of<'a>(trials: impl Iterator<Item = &'a Trial>) -> Self {
        let mut tally = Self::default();
        for trial in trials.filter(|trial| trial.kind == Kind::Anchor) {
            tally.trials += 1;
            tally.present += usize::from(trial.present);
            *match trial.verdict {
                Verdict::Survived => &mut tally.survived,
                Verdict::Absent => &mut tally.absent,
                Verdict::Lost => &mut tally.lost,
                Verdict::Ambiguous => &mut tally.ambiguous,
                Verdict::Wrong => &mut tally.wrong,
                // An anchor has none of a tool's verdicts.
                Verdict::Unverifiable | Verdict::Passed | Verdict::Refused | Verdict::Failed => {
                    &mut tally.unverifiable
                }
            } += 1;
        }
        let survival = Estimate::rate(tally.survived, tally.present);
        tally.survival = survival.map(|rate| rate.value);
        tally.interval = survival.map(|rate| rate.interval);
        tally
    }

    /// The trials that a witness could judge.
    pub fn judged(&self) -> usize {
        self.trials - self.unverifiable
    }
}

/// A figure and its 95% interval.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Estimate {
    pub value: f64,
    pub interval: [f64; 2],
}

/// The number of a bootstrap resample, or `None` for the sample as it was measured.
pub type Draw = Option<u64>;

impl Estimate {
    /// A success rate with its Wilson interval, or `None` if there were no trials.
    pub fn rate(successes: usize, trials: usize) -> Option<Self> {
        (trials > 0).then(|| Self {
            value: rounded(successes as f64 / trials as f64),
            interval: wilson(successes, trials).map(rounded),
        })
    }

    /// The 1,000 resamples are fixed, so a record always gives the same interval.
    pub fn bootstrap(statistic: impl Fn(Draw) -> f64) -> Self {
        let mut values: Vec<f64> = (0..1000).map(|number| statistic(Some(number))).collect();
        values.sort_by(f64::total_cmp);
        Self { value: rounded(statistic(None)), interval: [values[25], values[974]].map(rounded) }
    }
}

pub fn resample(values: &[u64], draw: Draw) -> impl Iterator<Item = u64> {
    let pick = move |at| {
        draw.map_or(at, |number| stable_hash((number, at as u64)) as usize % values.len())
    };
    (0..values.len()).map(move |at| values[pick(at)])
}

pub fn rounded(rate: f64) -> f64 {
    (rate * 1e6).round() / 1e6
}

/// C(passes, k) / C(calls, k): the chance that `k` of the calls, drawn at random, all passed.
pub fn pass_k(k: usize, passes: usize, calls: usize) -> f64 {
    (0..k).map(|drawn| passes.saturating_sub(drawn) as f64 / (calls - drawn) as f64).product()
}

/// Uses the nearest rank, so the result is always a value that was measured.
pub fn percentile(values: impl IntoIterator<Item = u64>, percent: usize) -> Option<u64> {
    let mut sorted = Vec::from_iter(values);
    sorted.sort_unstable();
    sorted.get((sorted.len() * percent).div_ceil(100).saturating_sub(1)).copied()
}

pub fn wilson(successes: usize, trials: usize) -> [f64; 2] {
    const Z: f64 = 1.959_964;
    let n = trials as f64;
    let rate = successes as f64 / trials as f64;
    let centre = rate + Z * Z / (2.0 * n);
    let margin = Z * (rate * (1.0 - rate) / n + Z * Z / (4.0 * n * n)).sqrt();
    [centre - margin, centre + margin].map(|bound| (bound / (1.0 + Z * Z / n)).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pass_k_is_a_ratio_of_binomials() {
        assert!((pass_k(4, 12, 16) - 495.0 / 1820.0).abs() < 1e-12);
        assert_eq!([pass_k(5, 4, 9), pass_k(5, 9, 9)], [0.0, 1.0]);
    }

    #[test]
    fn percentiles_go_by_nearest_rank() {
        let times = || (1..=20).rev();
        assert_eq!(
            [percentile(times(), 50), percentile(times(), 95), percentile([], 50)],
            [Some(10), Some(19), None]
        );
    }

    #[test]
    fn intervals_match_known_values() {
        for (successes, trials, expected) in
            [(81, 263, [0.2553, 0.3662]), (0, 20, [0.0, 0.1611]), (20, 20, [0.8389, 1.0])]
        {
            let found = wilson(successes, trials);
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{found:?}");
        }
    }
}
