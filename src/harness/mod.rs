//! Records anchors in an app, disturbs the app, resolves them again, and has a witness judge.

mod live;
mod observation;
mod perturbations;
mod recording;
mod replay;
mod runner;
mod stage;
mod suite;
mod targets;
mod tools;
mod trial;
mod witness;

pub use recording::Recording;
pub use runner::{Harness, Observer, Options};
pub use suite::Suite;
pub use tools::callable;
pub use trial::{Kind, Run, Trial, Verdict};
pub use witness::Witness;

pub const BASELINE: &str = "baseline";
pub const KNOCK_OUT: &str = "knock-out";

/// The built-in rounds, in the order in which they are shown.
pub const ROUNDS: [&str; 8] =
    [BASELINE, "resized", "restart", "degraded", "translated", "content", "starved", KNOCK_OUT];
