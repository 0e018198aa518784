//! Counts of verdicts, and how far a rate can be trusted.

use serde::{Deserialize, Serialize};

use crate::harness::{Kind, Trial, Verdict};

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
    /// `survived` over `present`, from 0 to 1. There is none if nothing was present.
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
        if tally.present > 0 {
            tally.survival = Some(rounded(tally.survived as f64 / tally.present as f64));
            tally.interval = Some(wilson(tally.survived, tally.present).map(rounded));
        }
        tally
    }

    /// The trials that a witness could judge.
    pub fn judged(&self) -> usize {
        self.trials - self.unverifiable
    }
}

pub fn rounded(rate: f64) -> f64 {
    (rate * 1e6).round() / 1e6
}

/// C(passes, k) / C(calls, k): the chance that `k` of the calls, drawn at random, all passed.
pub fn pass_to_the(k: usize, passes: usize, calls: usize) -> f64 {
    (0..k).map(|drawn| passes.saturating_sub(drawn) as f64 / (calls - drawn) as f64).product()
}

/// By nearest rank, so that it is always a time that was measured.
pub fn percentile(sorted: &[u64], percent: usize) -> Option<u64> {
    sorted.get((sorted.len() * percent).div_ceil(100).saturating_sub(1)).copied()
}

pub fn wilson(successes: usize, trials: usize) -> [f64; 2] {
    const Z: f64 = 1.959_964;
    let n = trials as f64;
    let rate = successes as f64 / trials as f64;
    let centre = rate + Z * Z / (2.0 * n);
    let spread = Z * (rate * (1.0 - rate) / n + Z * Z / (4.0 * n * n)).sqrt();
    [centre - spread, centre + spread].map(|bound| (bound / (1.0 + Z * Z / n)).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pass_to_the_k_is_a_ratio_of_binomials() {
        assert!((pass_to_the(4, 12, 16) - 495.0 / 1820.0).abs() < 1e-12);
        assert_eq!([pass_to_the(5, 4, 9), pass_to_the(5, 9, 9)], [0.0, 1.0]);
    }

    #[test]
    fn percentiles_go_by_nearest_rank() {
        let times: Vec<u64> = (1..=20).collect();
        assert_eq!(
            [percentile(&times, 50), percentile(&times, 95), percentile(&[], 50)],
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
