//! Exact one-sided tests of whether a rate has fallen.
//!
//! `statrs` rounds differently, which changes the verdict when a p-value equals the threshold.

/// The natural logarithm of each factorial up to `limit`.
fn ln_factorials(limit: usize) -> Vec<f64> {
    let sums = (1..=limit).scan(0.0, |sum, n| {
        *sum += (n as f64).ln();
        Some(*sum)
    });
    [0.0].into_iter().chain(sums).collect()
}

/// McNemar's test: the chance that at least `worse` of the pairs that changed would get worse.
pub fn mcnemar(worse: usize, better: usize) -> f64 {
    let all = worse + better;
    let ln = ln_factorials(worse + better);
    let chance = |k: usize| (ln[all] - ln[k] - ln[all - k] - all as f64 * 2_f64.ln()).exp();
    (worse..=all).map(chance).sum::<f64>().min(1.0)
}

/// Fisher's test, on passes and misses: the chance that at least so many of the misses would be
/// among the later trials.
pub fn fisher([old_passes, old_misses]: [usize; 2], [new_passes, new_misses]: [usize; 2]) -> f64 {
    let misses = old_misses + new_misses;
    let passes = old_passes + new_passes;
    let later = new_passes + new_misses;
    let ln = ln_factorials(misses + passes);
    let choose = |n: usize, k: usize| ln[n] - ln[k] - ln[n - k];
    let chance = |k: usize| {
        (choose(misses, k) + choose(passes, later - k) - choose(misses + passes, later)).exp()
    };
    (new_misses..=misses.min(later)).map(chance).sum::<f64>().min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_tests_give_the_known_values() {
        // The third is the lady who tasted tea.
        let found = [
            mcnemar(5, 0),
            mcnemar(8, 2),
            fisher([4, 0], [0, 4]),
            fisher([3, 1], [1, 3]),
            mcnemar(0, 0),
            fisher([9, 0], [9, 0]),
        ];
        let known = [1.0 / 32.0, 56.0 / 1024.0, 1.0 / 70.0, 17.0 / 70.0, 1.0, 1.0];
        assert!(found.iter().zip(known).all(|(a, b)| (a - b).abs() < 1e-12), "{found:?}");
    }
}
