//! What every other module needs: errors, files, safe text and time.

pub mod bundled;
pub mod clock;
mod error_kind;
pub mod files;
mod home;
pub mod json;
pub mod keys;
pub mod log;
mod problem;
pub mod text;
pub mod toml_file;
pub mod untrusted;

pub use error_kind::ErrorKind;
pub use home::Home;
pub use problem::{Exit, Problem, Result};

/// Reading a tree recurses once for each level, up to the stated limit on nesting.
pub const STACK_BYTES: usize = 64 << 20;

/// For fields that are left out of a file while they have their default.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Ventriloquist's switches are on only when they are exactly `1`.
pub fn is_switched_on(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| value == "1")
}

/// The same cases on every run, unless PROPTEST_RNG_SEED or PROPTEST_CASES asks for others.
#[cfg(test)]
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    let given = Config::default();
    let is_set = |name| std::env::var_os(name).is_some();
    let rng_seed = if is_set("PROPTEST_RNG_SEED") { given.rng_seed } else { RngSeed::Fixed(1) };
    Config {
        cases: if is_set("PROPTEST_CASES") { given.cases } else { cases },
        rng_seed,
        failure_persistence: None,
        max_global_rejects: u32::MAX,
        ..given
    }
}
