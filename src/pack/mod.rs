//! Packs: one app's tools in a JSON file. A loaded [`Pack`] is already valid.

mod arguments;
mod model;
mod pending;
mod read;
pub mod store;
mod template;
#[cfg(test)]
mod tests;

pub use arguments::{Arguments, Kind, Param, Scalar};
pub use model::*;
pub use read::{Finding, Reading, read, read_file};
pub use template::{Operand, Target};

/// The newest format. Formats 1 to 3 are Ventriloquist's.
pub const FORMAT: u32 = 4;
