//! Making and mending packs: recording a person, exploring and compiling with a model, and healing.

mod compile;
mod demonstration;
mod explore;
mod heal;

mod recording;
mod trace;

pub use compile::proposals;
pub use demonstration::{Demonstration, pick};
pub use explore::Explorer;
pub use heal::RuleOrModelHealer;
pub use recording::{Recording, search};
pub use trace::{Probe, Trace};
