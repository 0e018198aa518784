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
