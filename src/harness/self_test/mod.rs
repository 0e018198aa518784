//! Tries each capability of the backend on a window of vent's own, whose log is the witness.

mod capabilities;
mod window;

use std::time::Duration;

use self::capabilities::Capability;
#[cfg(test)]
pub use self::window::BUNDLE_ID;
pub(super) use self::window::Window;
use super::stage::{Stage, attach, no_effect};
use super::{AppRecord, BASELINE, Kind, Run, Skip, Trial, Verdict, Witness, await_agreement};
use crate::action::{Env, Sender};
use crate::anchor::Explanation;
use crate::backend::{self, Desktop, TestEnvironment};
use crate::base::clock::{Clock, Interrupt, poll};
use crate::base::{Exit, Home, Problem, Result};
use crate::policy::{Caller, Policy};

const START_LIMIT: Duration = Duration::from_secs(20);
const EXIT_LIMIT: Duration = Duration::from_secs(3);
/// The lines for a button, toggle, list or menu. Text and sizes also change on the way to a result.
const COMMANDS: [&str; 8] =
    ["pressed", "checked", "unchecked", "chose", "entered", "menu", "answered", "quit"];

/// What became of one capability. Its text holds nothing that was read from the screen.
pub struct Finding {
    pub name: &'static str,
    /// `None` if it could not be measured.
    pub verdict: Option<Verdict>,
    pub detail: String,
}

pub struct SelfTest<'a> {
    pub home: &'a Home,
    pub clock: &'a dyn Clock,
    pub interrupt: &'a Interrupt,
    /// Where the window opens, if not on vent's own desktop.
    pub sandbox: Option<&'a dyn TestEnvironment>,
    pub on_finding: &'a mut dyn FnMut(&Finding),
    /// What has been measured so far.
    pub run: Run,
}

impl<'a> SelfTest<'a> {
    pub fn run(&mut self) -> Result<()> {
        let app = AppRecord::without_tree(if self.sandbox.is_some() {
            "self-test in a sandbox"
        } else {
            "self-test"
        });
        self.run.add_app(AppRecord { version: env!("CARGO_PKG_VERSION").to_owned(), ..app });
        let window = Window::prepare()?;
        let mut stage = match self.open(&window) {
            Ok(stage) => stage,
            Err(problem) => return self.add_failure("start", problem),
        };
        self.add(
            "start",
            Some(Verdict::Passed),
            "opened a window and found it among the apps".to_owned(),
        );
        let ended = capabilities::ALL
            .iter()
            .try_for_each(|capability| self.attempt(capability, &mut stage, &window));
        drop(window);
        let desktop = self.desktop();
        poll(self.clock, EXIT_LIMIT, || {
            desktop.iter().all(|it| !it.is_running(stage.app.info().pid)).then_some(())
        });
        ended
    }

    fn desktop(&self) -> Result<Box<dyn Desktop>> {
        Ok(self.sandbox.map_or_else(backend::current, TestEnvironment::desktop)?)
    }

    fn open(&self, window: &Window) -> Result<Stage<'a>> {
        let Self { home, clock, interrupt, .. } = *self;
        let desktop = self.desktop()?;
        let private = self.sandbox.and_then(TestEnvironment::environment);
        let launch =
            window.launch(private.map_or_else(|| std::env::vars_os().collect(), <[_]>::to_vec))?;
        let policy = Policy::personal(home, "doctor");
        let mut sender = Sender::new(Env { policy: &policy, clock, interrupt }, Caller::Setup);
        let pid = sender.launch(desktop.as_ref(), "self-test", "the app", launch)?;
        let app = attach(desktop.as_ref(), (clock, interrupt), pid, |_| false)?;
        let is_up = || {
            window.last("started").is_some()
                && app.accessibility().surfaces().is_ok_and(|all| !all.is_empty())
        };
        poll(clock, START_LIMIT, || (is_up() || interrupt.is_set()).then_some(()))
            .ok_or_else(|| no_effect("the app started, but vent sees no window in it"))?;
        Stage::on_desktop(desktop, app.info(), None, home, clock, interrupt)
    }

    fn attempt(
        &mut self,
        capability: &Capability,
        stage: &mut Stage,
        window: &Window,
    ) -> Result<()> {
        let Capability { name, shown, needs, logs, attempt } = *capability;
        self.interrupt.check()?;
        let has_passed = |needed: &&str| {
            self.run
                .trials
                .iter()
                .any(|trial| trial.subject == *needed && trial.verdict == Verdict::Passed)
        };
        if let Some(needed) = needs.filter(|needed| !has_passed(needed)) {
            self.add(name, None, format!("not tried, because it needs `{needed}`"));
            return Ok(());
        }
        let earlier = window.log().len();
        let result = attempt(stage, window);
        let logged = || window.log().into_iter().skip(earlier).collect::<Vec<_>>();
        let missing = await_agreement(self.clock, || {
            let logged = logged();
            let missing = logs
                .iter()
                .find(|line| result.is_ok() && !logged.iter().any(|other| other == *line));
            Ok(missing
                .map(|line| format!("vent reported success, but the window did not log `{line}`")))
        })?;
        match (unexpected(&logged(), logs, result.is_ok()).or(missing), result) {
            (Some(wrong), _) => self.add(name, Some(Verdict::Wrong), wrong),
            (None, Ok(())) => self.add(name, Some(Verdict::Passed), shown.to_owned()),
            (None, Err(problem)) => self.add_failure(name, problem)?,
        }
        Ok(())
    }

    /// A locked screen or an interruption ends the test, and counts against no capability.
    fn add_failure(&mut self, name: &'static str, problem: Problem) -> Result<()> {
        if matches!(problem.exit, Exit::Interrupted | Exit::NothingMeasured) {
            return Err(problem);
        }
        let message = problem.message.trim_start_matches("self.test ");
        self.add(name, Some(Verdict::Failed), format!("{}: {message}", problem.kind));
        Ok(())
    }

    fn add(&mut self, name: &'static str, verdict: Option<Verdict>, detail: String) {
        let finding = Finding { name, verdict, detail };
        (self.on_finding)(&finding);
        let [app, round, subject] = [&*self.run.apps[0].name, BASELINE, name].map(str::to_owned);
        let Some(verdict) = verdict else {
            return self.run.skipped.push(Skip {
                app,
                round,
                perturbation: subject,
                reason: finding.detail,
            });
        };
        let explanation = Explanation {
            wanted: subject.clone(),
            reason: finding.detail,
            ..Explanation::default()
        };
        self.run.trials.push(Trial {
            app,
            perturbation: round.clone(),
            round,
            kind: Kind::Tool,
            subject,
            verdict,
            witness: Witness::Record,
            present: true,
            bound: None,
            drift: false,
            explanation: (verdict != Verdict::Passed).then_some(explanation),
            picture: None,
            example: None,
            timeline: None,
            order: None,
            apart: None,
            latency_ms: None,
            healing: None,
        });
    }
}

/// Describes the first command that the window logged and should not have, or logged twice.
fn unexpected(logged: &[String], expected: &[&str], has_succeeded: bool) -> Option<String> {
    logged.iter().enumerate().find_map(|(at, line)| {
        let word = line.split(' ').next().filter(|word| COMMANDS.contains(word))?;
        // After a failure, vent cancels the dialog that it opened.
        let is_expected =
            expected.contains(&&**line) || (!has_succeeded && line == "answered Cancel");
        match is_expected {
            true => {
                logged[..at].contains(line).then(|| format!("the window logged `{line}` twice"))
            }
            // The user may have typed into the field.
            false if word == "entered" => Some("the window got another text".to_owned()),
            false => Some(format!("the window logged `{line}`, which was not asked for")),
        }
    })
}
