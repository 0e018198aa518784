//! Records anchors and resolves them: pure functions of a tree.
//!
//! There is no score, because in a sum position can outweigh identity. Recording stores what
//! distinguished the element from its lookalikes, and resolving requires all of it.

mod advice;
mod ancestors;
mod beside;
mod changes;
mod columns;
mod diagnosis;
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
mod order;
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
mod shortest;
#[cfg(test)]
mod tests;
mod twins;
mod unreported;
mod unseen;
mod view;
mod windows;

pub use advice::{edit_for, twin_in_words};
pub use changes::{Change, ChangeKind, changes};
pub use diagnosis::{Cause, diagnose};
pub use explain::{Explanation, explain, explain_with_remedy, fragility, with_location};
pub use heal::{heal_candidates, mended, successor};
pub use model::Anchor;
pub use record::record;
pub use resolve::{
    Absence, Outcome, absence, identifying_nodes, may_be_unseen, resolve, resolve_all,
};
pub use shortest::{shortest, twins_of};
pub use unreported::{unreported_content, unreported_evidence, unreported_lineage};
pub use unseen::{NumberedRow, lists_to_search};
pub use view::View;
