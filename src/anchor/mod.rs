//! Records anchors and resolves them: pure functions of a tree.
//!
//! There is no score, because in a sum position can outweigh identity. Recording stores what
//! distinguished the element from its lookalikes, and resolving requires all of it.

mod ancestors;
mod beside;
mod columns;
mod document;
mod explain;
mod headings;
mod heal;
mod index;
pub mod keys;
mod language;
mod legacy;
mod location;
mod matcher;
mod model;
mod naming;
mod place;
#[cfg(test)]
mod properties;
mod record;
mod region;
mod relations;
mod resolve;
mod row_name;
mod row_text;
mod rows;
mod rule;
#[cfg(test)]
mod tests;
mod twins;
mod unreported;
mod unseen;
mod view;
mod windows;

pub use explain::{Explanation, explain, fragility, situated};
pub use heal::{heal_candidates, mended, successor};
pub use model::Anchor;
pub use record::record;
pub use resolve::{
    Absence, Outcome, absence, identifying_nodes, may_be_unseen, resolve, resolve_all,
};
pub use unreported::{unreported_content, unreported_evidence};
pub use unseen::{NumberedRow, lists_to_search};
pub use view::View;
