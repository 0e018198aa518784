//! What every other module needs: errors, files, safe text and time.

pub mod bundled;
pub mod clock;
pub mod files;
pub mod json;
pub mod keys;
#[cfg(test)]
pub mod pretence;
mod problem;
pub mod text;
pub mod untrusted;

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
