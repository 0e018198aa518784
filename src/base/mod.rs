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

pub use problem::{Exit, Problem, Result};

/// Reading a tree recurses once for each level, up to the stated limit on nesting.
pub const STACK_BYTES: usize = 64 << 20;

/// For fields that are left out of a file while they have their default.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
