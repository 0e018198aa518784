//! Those who try the tasks.

mod adapter;
mod model;
mod pixels;
mod processes;
mod rivals;
mod screen;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::adapter::Adapter;
pub use self::pixels::Rehearsal;
use self::pixels::{Loop, Sight};
pub use self::rivals::install;
use super::Options;
use super::tasks::{Job, Kind, Task};
use crate::base::{ErrorKind, Problem, Result};
use crate::harness::Stage;

pub const VENT: &str = "vent";
pub const MODEL: &str = "model";
pub const NAMES: [&str; 8] =
    [VENT, "floor", "template", "ocr", "pyatspi", "xa11y", "cua-driver", "python-sdk"];

/// What one attempt took. A count that cannot be made for a contender is left out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Effort {
    /// How often a model would have had to look and decide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round_trips: Option<u64>,
    /// Over the protocol, or of the screenshots.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// Of the calls and results that a model would be shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text_bytes: Option<u64>,
    /// Of the tools' names, descriptions and input schemas, and the server's instructions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition_bytes: Option<u64>,
    /// The width and height of each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub screenshots: Vec<[u32; 2]>,
    /// To the app.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub messages: Option<u64>,
    /// As a model's API counted them, over all requests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub billed_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resident_kib: Option<u64>,
}

pub fn add(count: &mut Option<u64>, more: usize) {
    *count.get_or_insert(0) += more as u64;
}

pub trait Contender {
    /// Returns what it has to say, or nothing if it cannot read. `number` says which job it is.
    fn attempt(
        &mut self,
        stage: &Stage,
        job: (usize, &Job),
        effort: &mut Effort,
    ) -> Result<Option<String>>;
    /// Clears up after an attempt, off the clock.
    fn rest(&mut self, _effort: &mut Effort) {}
}

/// What a contender is made from.
pub struct Setting<'a> {
    pub options: &'a Options,
    pub task: &'a Task,
    /// For files that it needs.
    pub folder: &'a Path,
    /// The walk through the task at the window's first size, and at its present one.
    pub rehearsals: [&'a Result<Rehearsal>; 2],
}

pub fn needs_rehearsal(name: &str) -> bool {
    matches!(name, "floor" | "template" | "ocr")
}

fn missing(message: impl Into<String>, hint: &str) -> Problem {
    Problem::failed(ErrorKind::ContenderMissing, message).hint(hint)
}

/// Starts a contender. There is none if the task is not for it.
pub fn enter<'a>(
    name: &str,
    stage: &Stage,
    setting: &Setting<'a>,
) -> Result<Option<Box<dyn Contender + 'a>>> {
    let Setting { options, task, folder, rehearsals: [first, present] } = *setting;
    let looping = |sight, rehearsal: &'a Result<Rehearsal>| {
        Ok::<_, Problem>(Loop::new(sight, rehearsal.as_ref().map_err(Clone::clone)?, folder))
    };
    let own = options.adapters.iter().find(|adapter| adapter.name == name);
    Ok(Some(match (name, task.kind, own, &options.model) {
        (VENT, Kind::Work, ..) => Box::new(adapter::Mcp::vent(stage, folder)?),
        (VENT, Kind::Inspect, ..) => Box::new(processes::Inspect),
        (VENT, Kind::Start, ..) => Box::new(processes::Start::vent(stage)?),
        ("python-sdk", Kind::Start, ..) => {
            Box::new(processes::Start::of(rivals::minimal_server(stage, folder)?))
        }
        ("pyatspi", Kind::Work | Kind::Inspect, ..) | ("xa11y" | "cua-driver", Kind::Work, ..) => {
            Box::new(adapter::Lines::start(
                &mut rivals::adapter(name, stage, folder)?,
                task.name,
                stage,
            )?)
        }
        ("floor", Kind::Work, ..) => Box::new(looping(Sight::Told, present)?),
        ("template", Kind::Work, ..) => Box::new(looping(Sight::Template, first)?),
        ("ocr", Kind::Work, ..) => {
            Box::new(screen::require_ocr().and_then(|()| looping(Sight::Ocr, first))?)
        }
        (MODEL, Kind::Work, _, Some(client)) => {
            Box::new(stage.app.screen().image().map(|_| model::Agent(client))?)
        }
        (_, Kind::Work, Some(adapter), _) => return adapter.start(task.name, stage),
        _ => return Ok(None),
    }))
}
