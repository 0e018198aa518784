//! Packs: one app's tools in a JSON file. A loaded [`Pack`] is already valid.

mod arguments;
pub mod build;
pub mod drafts;
mod extraction;
mod flow;
mod model;
mod outline;
mod pending;
mod read;
pub mod step_draft;
pub mod store;
mod template;
#[cfg(test)]
mod tests;

pub use arguments::{Arguments, Kind, MAX_ITEMS, Param, Scalar};
pub use extraction::{Case, Extracted, Extraction};
pub use flow::{Flow, Items, flattened};
pub use model::*;
pub use pending::Fix;
pub use read::{Finding, Reading, menu_item, read, read_file};
pub use template::{Operand, Target};

/// The newest format. Formats 1 to 3 are Ventriloquist's.
pub const FORMAT: u32 = 5;
