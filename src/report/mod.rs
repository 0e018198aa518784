//! The versioned record of a run. Every output format is a function of it.

mod csv;
mod privacy;
mod statistics;
pub mod terminal;
mod tools;
pub mod verification;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::statistics::Tally;
use self::tools::Calls;
use crate::base::{Result, clock, files, json};
use crate::harness::{Kind, ROUNDS, Run};

const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub report_version: u32,
    pub vent_version: String,
    pub generated: String,
    /// The command line, with paths cut to their last part.
    pub command: Vec<String>,
    pub source: Source,
    pub seed: u64,
    /// The run had not ended when this was written.
    pub partial: bool,
    pub host: Host,
    pub total: Tally,
    pub rounds: Vec<RoundSummary>,
    /// There are none unless tools were called. `total` and `rounds` count anchors only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Calls>,
    #[serde(flatten)]
    pub run: Run,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Recording,
    Suite,
    App,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Host {
    pub os: String,
    pub os_version: String,
    pub arch: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RoundSummary {
    pub app: String,
    pub round: String,
    #[serde(flatten)]
    pub tally: Tally,
}

/// What is known of a run before it starts.
pub struct Preamble {
    pub command: Vec<String>,
    pub source: Source,
    pub seed: u64,
}

impl Report {
    pub fn new(preamble: &Preamble, run: &Run, partial: bool) -> Self {
        let run = privacy::Scrubber::for_this_machine().run(run);
        let mut rounds = Vec::new();
        for app in &run.apps {
            let trials = || {
                run.trials
                    .iter()
                    .filter(|trial| trial.app == app.name && trial.kind == Kind::Anchor)
            };
            let mut names: Vec<&str> = Vec::new();
            for trial in trials() {
                if !names.contains(&trial.round.as_str()) {
                    names.push(&trial.round);
                }
            }
            names.sort_by_key(|name| {
                ROUNDS.iter().position(|round| round == name).unwrap_or(ROUNDS.len() - 2)
            });
            rounds.extend(names.into_iter().map(|round| RoundSummary {
                app: app.name.clone(),
                round: round.to_owned(),
                tally: Tally::of(trials().filter(|trial| trial.round == round)),
            }));
        }
        Self {
            report_version: VERSION,
            vent_version: env!("CARGO_PKG_VERSION").to_owned(),
            generated: clock::timestamp(),
            command: privacy::Scrubber::for_this_machine().command(&preamble.command),
            source: preamble.source,
            seed: preamble.seed,
            partial,
            host: Host::current(),
            total: Tally::of(run.trials.iter()),
            rounds,
            tools: Calls::of(&run.trials),
            run,
        }
    }

    pub fn has_wrong(&self) -> bool {
        self.total.wrong > 0 || self.tools.as_ref().is_some_and(|calls| calls.total.wrong > 0)
    }

    /// Indented, but with each trial on one line so that the file stays small and diffs well.
    pub fn to_json(&self) -> String {
        let bare = Self { run: Run { trials: Vec::new(), ..self.run.clone() }, ..self.clone() };
        let head = json::pretty(&bare);
        let trials: Vec<String> =
            self.run.trials.iter().map(|trial| format!("\n    {}", json::compact(trial))).collect();
        // `trials` is the last field.
        format!("{}{}\n  ]\n}}\n", head.trim_end_matches([']', '}', '\n']), trials.join(","))
    }

    pub fn write_into(&self, folder: &Path) -> Result<()> {
        files::write_atomically(&folder.join("trials.csv"), &csv::trials(self))?;
        files::write_atomically(&folder.join("report.json"), self.to_json().as_bytes())
    }
}

impl Host {
    fn current() -> Self {
        let release = std::fs::read_to_string("/etc/os-release").unwrap_or_default();
        let linux = release.lines().find_map(|line| line.strip_prefix("PRETTY_NAME="));
        let macos = || {
            crate::desktop::process::output_of(
                std::process::Command::new("sw_vers").arg("-productVersion"),
            )
        };
        let version =
            linux.map(|name| name.trim_matches('"').to_owned()).or_else(macos).unwrap_or_default();
        let [os, os_version, arch] =
            [std::env::consts::OS, version.trim(), std::env::consts::ARCH].map(str::to_owned);
        Self { os, os_version, arch }
    }
}

/// The word for a verdict, witness or kind, exactly as the JSON spells it.
fn word(value: impl Serialize) -> String {
    json::compact(&value).trim_matches('"').to_owned()
}
