//! Tools that come with vent, and need no pack.
//!
//! They act through `action`, so each passes every check that a pack's step does.

pub mod builtin;
mod desktop;
mod generalise;
pub mod live;
mod look;
pub mod omnifocus;
mod propose;
mod sessions;
mod system;

pub use look::{Look, changes};
pub use propose::{Interaction, blank_pack, complete, propose, propose_clicked};
