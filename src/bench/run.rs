//! Runs each task with the contenders in alternation. The app's files or log judge each attempt.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use super::contenders::{self, Calibration, Contender, Context, MODEL, needs_calibration};
use super::tasks::{self, Job, Kind, Reset, ResetCall, Task};
use super::{Options, ROUNDS};
use crate::anchor::{self, View};
use crate::backend::InputEffect;
use crate::base::clock::{Clock, Interrupt, SystemClock};
use crate::base::keys::Chord;
use crate::base::text::shortened;
use crate::base::{ErrorKind, Exit, Home, Problem, Result, files};
use crate::harness::{Stage, Suite, await_agreement, stable_hash};
use crate::pack::Arguments;
use crate::policy::Request;
use crate::report::bench::{Effort, Record, Skip, Trial, Verdict};
use crate::runtime::{AppSource, Runtime};

/// Lets the app finish drawing, so that no contender pays for the one before it.
const REDRAW_PAUSE: Duration = Duration::from_millis(250);
const MAX_FAILURES_IN_A_ROW: usize = 3;

struct TaskRun<'a> {
    options: &'a Options,
    task: &'a Task,
    folder: &'a Path,
    record: &'a mut Record,
    on_attempt: &'a dyn Fn(&str),
}

fn is_fatal(problem: &Problem) -> bool {
    matches!(problem.exit, Exit::Interrupted | Exit::NothingMeasured)
}

fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// An API failure or an exhausted budget is not scored against the model.
fn is_model_unavailable(problem: &Problem) -> bool {
    matches!(problem.kind, ErrorKind::BudgetSpent | ErrorKind::ModelFailed)
}

fn judge(
    stage: &Stage,
    job: &Job,
    before: &BTreeMap<String, String>,
    result: Result<Option<String>>,
) -> Result<(Verdict, String)> {
    let answer = match result {
        Err(problem) if problem.exit == Exit::Interrupted || is_model_unavailable(&problem) => {
            return Err(problem);
        }
        Err(problem) => {
            let now = stage.facts()?;
            let moved = job.facts.iter().filter(|(name, _)| now.get(name) != before.get(name));
            return Ok(
                match (Job { facts: moved.cloned().collect(), ..Job::default() }).unmet(&now) {
                    Some(unmet) => (Verdict::Wrong, format!("it gave up, but {unmet} now")),
                    None => (Verdict::Failed, problem.message),
                },
            );
        }
        Ok(answer) => answer,
    };
    let unmet = await_agreement(stage.clock, || Ok(job.unmet(&stage.facts()?)))?;
    Ok(match (unmet, job.answer, answer) {
        (Some(unmet), ..) => (Verdict::Wrong, format!("it claimed success, but {unmet}")),
        (_, Some(_), None) => (Verdict::Unjudged, "it cannot read what it captured".to_owned()),
        (_, Some(wanted), Some(answer)) if !collapse_whitespace(&answer).contains(wanted) => {
            (Verdict::Wrong, format!("its answer lacks \"{wanted}\""))
        }
        _ => (Verdict::Passed, String::new()),
    })
}

fn make(stage: &Stage, call: &ResetCall) -> Result<()> {
    let facts = stage.facts()?;
    let is_needless = call
        .unless
        .as_ref()
        .is_some_and(|(name, text)| facts.get(name).is_some_and(|fact| fact == text));
    let Some(pack) = &stage.suite()?.0.pack(stage.home)?.filter(|_| !is_needless) else {
        return Ok(());
    };
    let tool = pack.tool(call.tool)?;
    let given =
        call.arguments.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect();
    let request = Request { pack, tool, arguments: &Arguments::check(tool, &given)? };
    let runtime = Runtime {
        policy: &stage.policy,
        clock: stage.clock,
        interrupt: stage.interrupt,
        resolver: &anchor::resolve,
        on_step: &|_| {},
        history: None,
    };
    runtime.call(&request, AppSource::App(stage.app.as_ref())).explained().map_or(Ok(()), Err)
}

impl TaskRun<'_> {
    fn skip(
        &mut self,
        stage: Option<&Stage>,
        round: &str,
        contender: &str,
        problem: Problem,
    ) -> Result<()> {
        let parts = [&problem.message].into_iter().chain(&problem.evidence).chain(&problem.hint);
        let reason = parts.map(String::as_str).collect::<Vec<_>>().join("; ");
        let reason = stage.map(|stage| stage.without_folder(&reason)).unwrap_or(reason);
        let [task, round, contender] = [self.task.name, round, contender].map(str::to_owned);
        self.record.skipped.push(Skip { task, round, contender, reason });
        if is_fatal(&problem) { Err(problem) } else { Ok(()) }
    }

    fn reset(&self, stage: &Stage) -> Result<()> {
        if let Some(Reset::Calls(calls)) = &self.task.reset {
            calls.iter().try_for_each(|call| make(stage, call))?;
        }
        if let Some(Reset::Keys(keys)) = self.task.reset
            && let Ok(chord) = keys.parse::<Chord>()
        {
            stage.perform("the app", InputEffect::Keys { element: None, chord }.into())?;
            stage.clock.sleep(REDRAW_PAUSE);
            let ready = stage.suite()?.0.ready.as_ref();
            stage.settle(|seen| {
                ready
                    .is_none_or(|ready| {
                        anchor::resolve(&View::new(&seen.tree), ready).node().is_some()
                    })
                    .then_some(())
                    .ok_or("the app was not ready after the reset".to_owned())
            })?;
        }
        stage.clock.sleep(REDRAW_PAUSE);
        Ok(())
    }

    fn calibrate(&self, stage: &Stage, is_first: bool) -> Result<Calibration> {
        let mut calibration = Calibration::default();
        let names = &self.options.contenders;
        let reads =
            is_first && names.iter().any(|name| name == "ocr") && which::which("tesseract").is_ok();
        for job in self.task.jobs.iter().filter(|_| {
            self.task.kind == Kind::Work && names.iter().any(|name| needs_calibration(name))
        }) {
            (self.on_attempt)(&format!("{}: calibrating", self.task.name));
            self.reset(stage)?;
            calibration.learn(stage, job, reads.then_some(self.folder))?;
        }
        Ok(calibration)
    }

    /// For a long task that can be reset, only the first two steps are run.
    fn warm_up(
        &self,
        stage: &Stage,
        round: &str,
        name: &str,
        contender: &mut dyn Contender,
    ) -> Result<()> {
        if self.task.reset.is_none() {
            return self.attempt(stage, round, name, contender).map(drop);
        }
        let job = &self.task.jobs[0];
        let opening =
            Job { steps: job.steps[..2].to_vec(), calls: job.calls[..2].to_vec(), ..job.clone() };
        self.reset(stage)?;
        let _ = contender.attempt(stage, (0, &opening), &mut Effort::default());
        stage.interrupt.check()
    }

    fn attempt(
        &self,
        stage: &Stage,
        round: &str,
        name: &str,
        contender: &mut dyn Contender,
    ) -> Result<Trial> {
        (self.on_attempt)(&format!("{}, {round}: {name}", self.task.name));
        stage.interrupt.check()?;
        self.reset(stage)?;
        let facts = stage.facts()?;
        let jobs = &self.task.jobs;
        let number =
            jobs.iter().position(|job| job.facts.is_empty() || job.unmet(&facts).is_some());
        let number = number
            .ok_or_else(|| Problem::failed(ErrorKind::NoEffect, "the task was already done"))?;
        let mut effort = Effort::default();
        let clock = SystemClock::default();
        let result = contender.attempt(stage, (number, &jobs[number]), &mut effort);
        let micros = clock.now().as_micros() as u64;
        contender.clean_up(&mut effort);
        let (verdict, reason) = judge(stage, &jobs[number], &facts, result)?;
        let [task, round, contender] = [self.task.name, round, name].map(str::to_owned);
        Ok(Trial {
            task,
            round,
            contender,
            verdict,
            reason: shortened(&collapse_whitespace(&stage.without_folder(&reason)), 400),
            micros,
            effort,
        })
    }

    fn round(
        &mut self,
        stage: &Stage,
        round: &str,
        calibrations: [&Result<Calibration>; 2],
    ) -> Result<()> {
        let options = self.options;
        let mut entrants = Vec::new();
        let context = Context { options, task: self.task, folder: self.folder, calibrations };
        for name in &options.contenders {
            match contenders::start(name, stage, &context) {
                Ok(started) => entrants.extend(started.map(|contender| (name, contender, 0))),
                Err(problem) => self.skip(Some(stage), round, name, problem)?,
            }
        }
        // A model gains nothing from a warm-up, and each attempt costs money.
        for (name, contender, _) in entrants.iter_mut().filter(|(name, ..)| *name != MODEL) {
            self.warm_up(stage, round, name, contender.as_mut())?;
        }
        for repeat in 0..options.repeats {
            entrants.sort_by_key(|(name, ..)| stable_hash((name, options.seed, repeat as u64)));
            for (name, contender, failures) in
                entrants.iter_mut().filter(|(.., failures)| *failures < MAX_FAILURES_IN_A_ROW)
            {
                match self.attempt(stage, round, name, contender.as_mut()) {
                    Ok(trial) => {
                        *failures = if trial.verdict.is_miss() { *failures + 1 } else { 0 };
                        self.record.trials.push(trial);
                    }
                    Err(problem) if is_model_unavailable(&problem) => {
                        *failures = MAX_FAILURES_IN_A_ROW;
                        self.skip(Some(stage), round, name, problem)?;
                    }
                    Err(problem) => return Err(problem),
                }
            }
        }
        Ok(())
    }

    fn rounds(&mut self, stage: &mut Stage) -> Result<()> {
        let wants = |round: &str| self.options.rounds.iter().any(|wanted| wanted == round);
        let is_first_wanted = wants(ROUNDS[0]);
        let is_second_wanted = wants(ROUNDS[1]) && self.task.kind == Kind::Work;
        let first = self.calibrate(stage, true);
        if is_first_wanted {
            self.round(stage, ROUNDS[0], [&first; 2])?;
        }
        if is_second_wanted {
            stage.shrink()?;
            let present = self.calibrate(stage, false);
            self.round(stage, ROUNDS[1], [&first, &present])?;
        }
        Ok(())
    }

    fn run(&mut self, home: &Home, clock: &dyn Clock, interrupt: &Interrupt) -> Result<()> {
        (self.on_attempt)(&format!("{}: starting {}", self.task.name, self.task.app));
        let mut suite = Suite::load(self.task.suite)?;
        suite.narrow(&[self.task.app.to_owned()])?;
        let mut stage = match Stage::of_suite(&suite.apps[0], home, clock, interrupt) {
            Ok(stage) => stage,
            Err(problem) => return self.skip(None, "", "", problem),
        };
        let app = stage.record("");
        self.record.apps.insert(app.name, app.version);
        let ended = self.rounds(&mut stage);
        ended
            .and(stage.undo())
            .and(stage.leave())
            .or_else(|problem| self.skip(Some(&stage), "", "", problem))
    }
}

/// Adds to `record` as it goes, so that a run which is cut short keeps what it measured.
pub fn run(
    options: &Options,
    record: &mut Record,
    home: &Home,
    clock: &dyn Clock,
    interrupt: &Interrupt,
    on_attempt: &dyn Fn(&str),
) -> Result<()> {
    let folder =
        tempfile::tempdir().map_err(|error| files::unwritable(&std::env::temp_dir(), &error))?;
    for task in
        tasks::all().iter().filter(|task| options.tasks.iter().any(|name| name == task.name))
    {
        TaskRun { options, task, folder: folder.path(), record, on_attempt }
            .run(home, clock, interrupt)?;
    }
    Ok(())
}
