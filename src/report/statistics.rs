//! Counts of verdicts, and how far a rate can be trusted.

use serde::{Deserialize, Serialize};

use crate::harness::{Trial, Verdict};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
        for trial in trials {
            tally.trials += 1;
            tally.present += usize::from(trial.present);
            *match trial.verdict {
                Verdict::Survived => &mut tally.survived,
                Verdict::Absent => &mut tally.absent,
                Verdict::Lost => &mut tally.lost,
                Verdict::Ambiguous => &mut tally.ambiguous,
                Verdict::Wrong => &mut tally.wrong,
                Verdict::Unverifiable => &mut tally.unverifiable,
            } += 1;
        }
        if tally.present > 0 {
            let rounded = |rate: f64| (rate * 1e6).round() / 1e6;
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

pub fn wilson(successes: usize, trials: usize) -> [f64; 2] {
    const Z: f64 = 1.959_964;
    let (n, rate) = (trials as f64, successes as f64 / trials as f64);
    let centre = rate + Z * Z / (2.0 * n);
    let spread = Z * (rate * (1.0 - rate) / n + Z * Z / (4.0 * n * n)).sqrt();
    [centre - spread, centre + spread].map(|bound| (bound / (1.0 + Z * Z / n)).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::wilson;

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
