//! Tools for apps that have no pack yet: looking at one, and acting on what was seen.
//!
//! An action is a tool of one step, so it passes every check that a pack's step does.

mod act;
pub mod live;
mod look;
mod propose;

pub use act::{Hands, blank_pack};
pub use look::{Look, changes};
pub use propose::{Action, complete, propose};
