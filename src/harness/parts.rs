//! Splits a run into independent parts, for shards and threads.
//!
//! A part is one round of a recording, or one app of a suite. Results are joined in the order of
//! the parts, whichever finishes first.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use serde::{Deserialize, Serialize};

use super::runner::{Harness, Observer};
use super::trial::Run;
use crate::base::{ErrorKind, Problem, Result, STACK_BYTES};

/// Shard `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };
    pub const MAX_COUNT: usize = 1000;
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok()));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) && count <= Self::MAX_COUNT => {
                Ok(Self { index, count })
            }
            _ => Err(format!(
                "write it as I/N, with I from 1 to N and N up to {}, as in 2/4",
                Self::MAX_COUNT
            )),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

/// A part's index in the whole run, and how many of the shard's results belong to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Part {
    pub place: usize,
    pub apps: Vec<String>,
    pub skipped: usize,
    pub checks: usize,
    pub trials: usize,
}

enum WorkerEvent {
    Started(String, String),
    Finished(usize, usize, Run),
    Ended(usize, Run, Result<()>),
}

struct ChannelObserver(usize, mpsc::Sender<WorkerEvent>);

impl Observer for ChannelObserver {
    fn planned(&mut self, _: usize) {}

    fn started(&mut self, app: &str, perturbation: &str) {
        let _ = self.1.send(WorkerEvent::Started(app.to_owned(), perturbation.to_owned()));
    }

    fn finished(&mut self, perturbations: usize, run: &Run) {
        let _ = self.1.send(WorkerEvent::Finished(self.0, perturbations, run.clone()));
    }
}

impl Part {
    fn of(place: usize, run: &Run) -> Self {
        let apps = run.apps.iter().map(|app| app.name.clone()).collect();
        Self {
            place,
            apps,
            skipped: run.skipped.len(),
            checks: run.checks.len(),
            trials: run.trials.len(),
        }
    }
}

/// Passes on the results of the finished parts together with those of the current one.
struct CumulativeObserver<'a>(&'a Run, &'a mut dyn Observer);

impl Observer for CumulativeObserver<'_> {
    fn planned(&mut self, _: usize) {}

    fn started(&mut self, app: &str, perturbation: &str) {
        self.1.started(app, perturbation);
    }

    fn finished(&mut self, perturbations: usize, run: &Run) {
        self.1.finished(perturbations, &joined([self.0, run]));
    }
}

fn joined<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Run {
    let mut whole = Run::default();
    runs.into_iter().for_each(|run| whole.append(run.clone()));
    whole
}

impl Harness<'_> {
    /// Runs this shard's parts. `sizes` has the number of perturbations in each part of the whole.
    pub(super) fn run_parts(
        &mut self,
        sizes: &[usize],
        work: impl Fn(&mut Harness, usize) -> Result<()> + Sync,
    ) -> Result<()> {
        let options = self.options;
        let home = self.home;
        let clock = self.clock;
        let interrupt = self.interrupt;
        let places: Vec<usize> =
            (options.shard.index - 1..sizes.len()).step_by(options.shard.count).collect();
        self.observer.planned(places.iter().map(|&place| sizes[place]).sum());
        let run_part = |place: usize, observer: &mut dyn Observer| {
            let mut harness = Harness {
                options,
                home,
                clock,
                interrupt,
                observer,
                run: Run::default(),
                parts: Vec::new(),
            };
            let ended = interrupt.check().and_then(|()| work(&mut harness, place));
            (harness.run, ended)
        };
        if options.jobs == 1 {
            return places.into_iter().try_for_each(|place| {
                let (run, ended) =
                    run_part(place, &mut CumulativeObserver(&self.run, self.observer));
                self.parts.push(Part::of(place, &run));
                self.run.append(run);
                ended
            });
        }
        let next = AtomicUsize::new(0);
        let (sender, events) = mpsc::channel();
        let mut runs = BTreeMap::new();
        let mut failure = None;
        std::thread::scope(|scope| {
            for sender in vec![sender; options.jobs.min(places.len())] {
                let next = &next;
                let places = &places;
                let run_part = &run_part;
                let take_parts = move || {
                    while let Some(&place) = places.get(next.fetch_add(1, Ordering::Relaxed)) {
                        let (run, ended) =
                            run_part(place, &mut ChannelObserver(place, sender.clone()));
                        let _ = sender.send(WorkerEvent::Ended(place, run, ended));
                    }
                };
                if let Err(error) = std::thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, take_parts)
                {
                    failure = Some(
                        Problem::failed(
                            ErrorKind::NoThread,
                            format!("cannot start a thread: {error}"),
                        )
                        .hint("lower --jobs"),
                    );
                }
            }
            for event in events {
                match event {
                    WorkerEvent::Started(app, perturbation) => {
                        self.observer.started(&app, &perturbation)
                    }
                    WorkerEvent::Finished(place, perturbations, run) => {
                        runs.insert(place, run);
                        self.observer.finished(perturbations, &joined(runs.values()));
                    }
                    WorkerEvent::Ended(place, run, ended) => {
                        runs.insert(place, run);
                        failure = failure.take().or(ended.err());
                    }
                }
                if failure.is_some() {
                    next.store(places.len(), Ordering::Relaxed);
                }
            }
        });
        for (place, run) in runs {
            self.parts.push(Part::of(place, &run));
            self.run.append(run);
        }
        failure.map_or(Ok(()), Err)
    }
}
