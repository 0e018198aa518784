//! Tools that come with vent, and need no pack.
//!
//! An action on an element is a tool of one step, so it passes every check that a pack's step does.

mod act;
pub mod builtin;
mod desktop;
pub mod live;
mod look;
pub mod omnifocus;
mod propose;
mod sessions;
mod system;

pub use act::{Hands, blank_pack};
pub use look::{Look, changes};
pub use propose::{Action, complete, propose};
