//! The versioned records of the harness, `verify` and the benchmark. Every output format is a
//! function of a record.

pub mod bench;
mod csv;
pub mod gate;
mod healing;
mod html;
mod junit;
pub mod markdown;

pub mod matrix;
pub mod privacy;
#[cfg(test)]
mod schemas;
mod shards;
pub mod stale;
mod statistics;
mod stored;
pub mod terminal;
mod tools;
pub mod verification;
pub mod verification_status;

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::html::trees as pages;
use self::shards::ShardRecord;
pub use self::shards::Shards;
pub use self::statistics::Tally;
pub use self::stored::Stored;
use self::tools::{CallTally, Calls};
use crate::base::text::counted;
use crate::base::{Result, clock, files, json};
use crate::harness::{Healing, Kind, Part, Run, Shard, Trial, Verdict, rank_of};
use crate::runtime::verify::ToolStatus;

const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Report {
    pub report_version: u32,
    pub vent_version: String,
    pub generated: String,
    /// The command line, with paths cut to their last part, and without the flags that only say how
    /// the run is split and where it is written.
    pub command: Vec<String>,
    pub source: Source,
    pub seed: u64,
    /// The run had not finished when this was written.
    pub partial: bool,
    /// Set if this is only a part of the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<ShardRecord>,
    pub host: Host,
    pub total: Tally,
    pub rounds: Vec<RoundSummary>,
    /// Present only if tools were called. `total` and `rounds` count anchors only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Calls>,
    /// Present only with `--heal`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub healing: Vec<healing::HealTally>,
    #[serde(flatten)]
    pub run: Run,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Recording,
    Suite,
    App,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Host {
    /// Ventriloquist ran on macOS alone, and did not say so.
    #[serde(default = "macos")]
    pub os: String,
    pub os_version: String,
    pub arch: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    /// The shard, with a digest of the whole run's inputs.
    pub shard: Option<(Shard, String)>,
}

impl Report {
    /// `parts` lists the finished parts, and is empty while they are not known.
    pub fn new(preamble: &Preamble, run: &Run, parts: &[Part], partial: bool) -> Self {
        let scrubber = privacy::Scrubber::for_this_machine();
        let command = without_flags(&preamble.command, &["--out", "--shard", "--jobs", "-j"]);
        let scrubbed = |part: &Part| Part {
            apps: part.apps.iter().map(|app| scrubber.text(app)).collect(),
            ..part.clone()
        };
        let mut report = Self {
            report_version: VERSION,
            vent_version: env!("CARGO_PKG_VERSION").to_owned(),
            generated: clock::timestamp(),
            command: scrubber
                .command(&command)
                .into_iter()
                .filter(|word| word != "--json")
                .collect(),
            source: preamble.source,
            seed: preamble.seed,
            partial,
            shard: preamble.shard.clone().map(|(shard, inputs)| ShardRecord {
                shard,
                inputs,
                parts: parts.iter().map(scrubbed).collect(),
            }),
            host: Host::current(),
            total: Tally::default(),
            rounds: Vec::new(),
            tools: None,
            healing: Vec::new(),
            run: scrubber.run(run),
        };
        report.recount();
        report
    }

    fn recount(&mut self) {
        let anchors = self.run.trials.iter().filter(|trial| trial.kind == Kind::Anchor);
        let places: HashMap<&String, usize> =
            self.run.apps.iter().map(|app| &app.name).zip(0..).collect();
        let mut groups = grouped(anchors, |trial| &trial.round);
        groups.sort_by_key(|group| (places.get(&group[0].app), rank_of(&group[0].round)));
        let summary = |group: Vec<&Trial>| {
            let app = group[0].app.clone();
            let round = group[0].round.clone();
            RoundSummary { app, round, tally: Tally::of(group.into_iter()) }
        };
        self.healing = healing::by_round(&self.run.trials);
        self.rounds = groups.into_iter().map(summary).collect();
        self.total = Tally::of(self.run.trials.iter());
        self.tools = Calls::of(&self.run.trials);
    }

    fn tallies_of(&self, app: &str) -> (Tally, CallTally) {
        let trials = || self.run.trials.iter().filter(|trial| trial.app == app);
        (Tally::of(trials()), CallTally::of(trials().filter(|trial| trial.kind == Kind::Tool)))
    }

    pub fn has_wrong(&self) -> bool {
        self.wrong() > 0
    }

    fn wrong(&self) -> usize {
        // A proposal that only repeats a wrong binding is not a second one.
        let is_misled = |trial: &&Trial| {
            trial.healing == Some(Healing::Wrong) && trial.verdict != Verdict::Wrong
        };
        self.run.trials.iter().filter(is_misled).count()
            + self.total.wrong
            + self.tools.as_ref().map_or(0, |calls| calls.total.wrong)
    }

    pub fn has_measured(&self) -> bool {
        let is_checked =
            self.run.checks.iter().any(|check| check.status != ToolStatus::NotReachable);
        self.total.judged() > 0 || self.tools.is_some() || is_checked
    }

    /// The most severe result of the run, in a few words.
    fn headline(&self) -> String {
        match self.run.checks.iter().filter(|check| check.status == ToolStatus::Failed).count() {
            _ if self.has_wrong() => counted(self.wrong(), "wrong binding"),
            _ if self.partial => "the run was cut short".to_owned(),
            _ if !self.has_measured() => "nothing was measured".to_owned(),
            0 => "no wrong binding".to_owned(),
            failed => format!("{} failed verification", counted(failed, "tool")),
        }
    }

    pub fn to_json(&self) -> String {
        json::by_lines(self)
    }

    pub fn write_into(&self, folder: &Path) -> Result<()> {
        self.write_views_into(folder)?;
        self.write_timelines_into(folder)?;
        stale::replace(&folder.join("report.json"), self.to_json().as_bytes())
    }

    /// Removes those of an earlier run.
    fn write_timelines_into(&self, folder: &Path) -> Result<()> {
        let is_linked = |file: &Path| {
            self.run
                .trials
                .iter()
                .filter_map(|trial| trial.timeline.as_ref())
                .any(|linked| file.ends_with(linked))
        };
        let is_own = |name: &str| {
            name.strip_suffix(".html").is_some_and(|stem| {
                stem.split('-').all(|part| u32::from_str_radix(part, 16).is_ok())
            })
        };
        for entry in folder.join("timelines").read_dir().into_iter().flatten().flatten() {
            if entry.file_name().to_str().is_some_and(is_own) && !is_linked(&entry.path()) {
                std::fs::remove_file(entry.path())
                    .map_err(|error| files::unwritable(&entry.path(), &error))?;
            }
        }
        let mut all = self.run.timelines.iter();
        all.try_for_each(|(file, timeline)| write_file(folder, file, pages::timeline(timeline)))
    }

    pub fn write_views_into(&self, folder: &Path) -> Result<()> {
        write_file(folder, "trials.csv", csv::trials(self))?;
        write_file(folder, "report.html", html::report(self))?;
        write_file(folder, "junit.xml", junit::render(self))?;
        write_file(folder, "summary.md", markdown::render(self))
    }
}

fn write_file(folder: &Path, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
    files::write_atomically(&folder.join(name), content.as_ref())
}

fn or_blank(figure: Option<impl ToString>) -> String {
    figure.map(|figure| figure.to_string()).unwrap_or_default()
}

/// The trials of each app and name, in the order in which the groups first occur.
fn grouped<'t>(
    trials: impl Iterator<Item = &'t Trial>,
    name_of: fn(&Trial) -> &String,
) -> Vec<Vec<&'t Trial>> {
    let mut places = HashMap::new();
    let mut groups = Vec::<Vec<&Trial>>::new();
    for trial in trials {
        let place = *places.entry((&trial.app, name_of(trial))).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(trial);
    }
    groups
}

/// A name for each trial that is unique within a perturbation: calls of one tool are numbered.
fn case_names(trials: &[Trial]) -> impl Iterator<Item = String> {
    let mut counts = HashMap::new();
    trials.iter().map(move |trial| match trial.kind {
        Kind::Anchor => trial.subject.clone(),
        Kind::Tool => {
            let count = counts
                .entry((&trial.app, &trial.round, &trial.perturbation, &trial.subject))
                .or_insert(0);
            *count += 1;
            format!("{} #{count}", trial.subject)
        }
    })
}

/// A command line without these flags and their values.
fn without_flags(words: &[String], flags: &[&str]) -> Vec<String> {
    let mut kept = Vec::new();
    let mut rest = words.iter();
    while let Some(word) = rest.next() {
        let value = |flag: &&str| {
            word.strip_prefix(flag)
                .filter(|value| flag.len() == 2 || value.is_empty() || value.starts_with('='))
        };
        match flags.iter().find_map(value) {
            Some("") => _ = rest.next(),
            Some(_) => {}
            None => kept.push(word.clone()),
        }
    }
    kept
}

fn macos() -> String {
    "macos".to_owned()
}

impl Host {
    pub fn current() -> Self {
        let [os, os_version, arch] =
            [std::env::consts::OS, crate::backend::os_version(), std::env::consts::ARCH]
                .map(str::to_owned);
        Self { os, os_version, arch }
    }
}

/// The word for a verdict, witness or kind, exactly as the JSON spells it.
pub fn word(value: impl Serialize) -> String {
    json::compact(&value).trim_matches('"').to_owned()
}
