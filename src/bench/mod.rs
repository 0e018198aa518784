//! Benchmarks vent against screenshot loops and other tools, on the same live apps in one run.

mod contenders;
mod run;
mod tasks;

pub use self::contenders::{Adapter, MODEL, NAMES, install};
pub use self::run::run;
use crate::model::Client;

pub const ROUNDS: [&str; 2] = [crate::harness::BASELINE, "resized"];

pub struct Options {
    pub tasks: Vec<String>,
    pub rounds: Vec<String>,
    pub contenders: Vec<String>,
    pub adapters: Vec<Adapter>,
    pub model: Option<Client>,
    pub repeats: usize,
    pub seed: u64,
}

pub fn task_names() -> Vec<&'static str> {
    tasks::all().iter().map(|task| task.name).collect()
}
