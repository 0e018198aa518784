//! One call from start to end: the tool's preconditions, steps and checks, and any tool that it runs first.

use std::time::Duration;

use super::attach::window_filter;
use super::conditions::{await_all, hold_now};
use super::healing::{HealContext, HealedPacks, can_heal};
use super::{Outcome, Runtime};
use crate::action::{Driver, Lookup, require_content};
use crate::anchor::{self, Cause, View};
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::{
    Arguments, Condition, DEFAULT_TIMEOUT, Op, Pack, Precondition, Step, Tool, flattened,
};
use crate::policy::Request;

/// A precondition describes the current state, so it is not waited for as long as a step's element.
const PRECONDITION_LIMIT: Duration = Duration::from_secs(1);

/// The tool that is running.
pub struct Frame<'a> {
    pub tool: &'a Tool,
    pub arguments: Arguments,
    pub is_helper: bool,
}

pub struct Call<'a> {
    pub runtime: &'a Runtime<'a>,
    pub driver: Driver<'a>,
    pub pack: &'a Pack,
    pub frame: Frame<'a>,
    pub outcome: &'a mut Outcome,
    /// At any depth, and in any tool.
    pub steps_taken: usize,
    /// With room for the packs that healing makes.
    pub healing: Option<(&'a HealContext<'a>, &'a HealedPacks)>,
}

impl Call<'_> {
    pub fn run(&mut self) -> Result<()> {
        let tool = self.frame.tool;
        self.driver.resolver = self.runtime.resolver;
        self.driver.accepts_shown_rows = self.pack.format < 5;
        self.driver.scope = super::scope::of(self.pack, tool);
        self.driver.filter = window_filter(self.pack, tool, self.driver.app);
        self.driver.begin()?;
        let result = self.run_tool();
        self.driver.begin_entry("at the end", String::new);
        self.note_risk();
        let raises =
            tool.all_steps().iter().any(|step| matches!(step.op, Op::RaiseWindow | Op::OpenApp));
        self.driver.finish(raises && !tool.requires_frontmost, result)
    }

    /// A live label may have raised it.
    fn note_risk(&mut self) {
        if let Some(admission) = &self.driver.sender.admission {
            self.outcome.risk = self.outcome.risk.max(admission.risk);
        }
    }

    fn stopped(&mut self, place: &str, mut problem: Problem) -> Problem {
        self.driver.note_failure(&problem);
        if let Some(Lookup { anchor, seen, .. }) = self.driver.take_miss(&problem) {
            let view = View::new(&seen.tree);
            let explanation = anchor::explain_with_remedy(&view, &anchor);
            // What a condition waits for may simply not have come about.
            let is_expected =
                !problem.kind.is_anchor_miss() && explanation.cause == Some(Cause::Removed);
            if explanation.cause.is_some() && !is_expected {
                problem.evidence.push(format!("fix: {}", explanation.remedy));
                self.outcome.can_heal = can_heal(&view, self.pack, &anchor);
                self.outcome.explanation = Some(explanation);
            }
        }
        let message = format!(
            "{}.{} stopped {place}: {}",
            self.pack.app_name, self.frame.tool.name, problem.message
        );
        Problem { message, ..problem }
    }

    fn run_tool(&mut self) -> Result<()> {
        let tool = self.frame.tool;
        // A tool that starts the app has no window before its first step.
        if !matches!(tool.steps[0].op, Op::OpenApp) {
            self.require_input("before its first step")?;
            if tool.requires_frontmost {
                self.bring_forward()?;
            }
        }
        self.check_preconditions(|_| true)?;
        let earlier = self.driver.sender.account.effects;
        // A step's variable may take a parameter's name.
        let arguments = self.frame.arguments.clone();
        let ended = self.take_steps_and_check();
        if let Err(problem) = &ended
            && self.driver.sender.account.effects > earlier
        {
            self.frame.arguments = arguments;
            self.clean_up(problem);
        }
        ended
    }

    fn require_input(&mut self, place: &str) -> Result<()> {
        super::needs::require(self.pack, self.frame.tool, self.driver.app, true)
            .map_err(|problem| self.stopped(place, problem))
    }

    /// Takes the tool's `on_failure` steps. Whatever comes of them, the call has failed.
    fn clean_up(&mut self, problem: &Problem) {
        use ErrorKind::*;
        let tool = self.frame.tool;
        // After these, the app cannot be asked, or may yet carry out what was sent.
        let must_stop =
            matches!(problem.kind, AppBusy | Gone | NoDesktop | OutcomeUnknown | Interrupted);
        if tool.on_failure.is_empty() || must_stop {
            return;
        }
        self.driver
            .begin_entry("on_failure", || "cancel the dialogs that the call opened".to_owned());
        self.driver.cancel_opened_dialogs();
        self.driver.sender.step = "on_failure".to_owned();
        // These describe the first failure, whatever a helper meets now.
        let kept = (self.outcome.explanation.take(), self.outcome.can_heal);
        let note = match self.take_block(&tool.on_failure) {
            Ok(()) => format!("{} took its `on_failure` steps", tool.name),
            Err(failure) => format!("{} could not clean up: {}", tool.name, failure.message),
        };
        (self.outcome.explanation, self.outcome.can_heal) = kept;
        self.driver.note(note);
    }

    fn take_steps_and_check(&mut self) -> Result<()> {
        let tool = self.frame.tool;
        for (index, step) in tool.steps.iter().enumerate() {
            let prefix =
                if self.frame.is_helper { format!("{} ", tool.name) } else { String::new() };
            self.driver.sender.step = format!("{prefix}step {} ({})", index + 1, step.name);
            let _span = tracing::info_span!("step", number = index + 1, op = step.name).entered();
            let place = format!("at step {} of {} ({})", index + 1, tool.steps.len(), step.name);
            self.begin_step(step);
            let is_taken =
                self.take_or_heal(index).map_err(|problem| self.stopped(&place, problem))?;
            self.outcome.steps += usize::from(!self.frame.is_helper);
            self.outcome.skipped += usize::from(!self.frame.is_helper && !is_taken);
            if index == 0 && matches!(step.op, Op::OpenApp) {
                self.require_input("after starting the app")?;
            }
        }
        self.await_dialogs().map_err(|problem| self.stopped("after its last step", problem))?;
        // Healing may have changed it.
        let tool = self.frame.tool;
        for (index, check) in tool.checks.iter().enumerate() {
            let place = format!("at check {} of {}", index + 1, tool.checks.len());
            self.driver.begin_entry(&format!("check {}", index + 1), || check.in_words());
            await_all(
                &mut self.driver,
                std::slice::from_ref(check),
                &self.frame.arguments,
                DEFAULT_TIMEOUT,
            )
            .map_err(|problem| self.stopped(&place, problem))?;
            self.outcome.checks += usize::from(!self.frame.is_helper);
        }
        Ok(())
    }

    pub fn begin_step(&mut self, step: &Step) {
        let name = self.driver.sender.step.clone();
        (self.runtime.on_step)(&name);
        self.driver.begin_entry(&name, || step.in_words());
    }

    fn take_or_heal(&mut self, index: usize) -> Result<bool> {
        self.runtime.interrupt.check()?;
        let take = |call: &mut Self| {
            let tool = call.frame.tool;
            call.take(&tool.steps[index], &tool.steps[index + 1..], false)
        };
        take(self).or_else(|problem| self.heal(index, problem).and_then(|()| take(self)))
    }

    fn bring_forward(&mut self) -> Result<()> {
        const PLACE: &str = "before its first step";
        self.driver.begin_entry("at the start", || "bring the app forward".to_owned());
        self.driver.activate_if_hidden().map_err(|problem| self.stopped(PLACE, problem))?;
        self.check_preconditions(|precondition| {
            !matches!(precondition, Precondition::Holds { .. })
        })?;
        match self.driver.raise_front_window() {
            // Only keys need it, and those check the focus themselves.
            Err(problem) if problem.kind == ErrorKind::Unsupported => {
                self.driver.note(format!("the app was not brought forward: {}", problem.message));
                Ok(())
            }
            raised => raised.map_err(|problem| self.stopped(PLACE, problem)),
        }
    }

    fn check_preconditions(&mut self, is_due: impl Fn(&Precondition) -> bool) -> Result<()> {
        let all = self.frame.tool.preconditions.iter().enumerate();
        for (index, precondition) in all.filter(|(_, precondition)| is_due(precondition)) {
            match precondition {
                Precondition::AppRunning => Ok(()),
                Precondition::WindowExists => {
                    self.driver.begin_entry(&format!("precondition {}", index + 1), || {
                        "the app has a window".to_owned()
                    });
                    self.driver.wait(DEFAULT_TIMEOUT, |_, seen| match seen.tree.windows().next() {
                        Some(_) => Ok(()),
                        None => Err(Problem::failed(
                            ErrorKind::PreconditionUnmet,
                            "the app has no window",
                        )
                        .hint("open one")),
                    })
                }
                Precondition::Holds { condition, run_first } => {
                    self.driver.begin_entry(&format!("precondition {}", index + 1), || {
                        condition.in_words()
                    });
                    self.establish(condition, run_first.as_deref())
                }
            }
            .map_err(|problem| self.stopped(&format!("at precondition {}", index + 1), problem))?;
        }
        Ok(())
    }

    fn establish(&mut self, condition: &Condition, run_first: Option<&str>) -> Result<()> {
        let pack = self.pack;
        let conditions = std::slice::from_ref(condition);
        self.driver.wait(DEFAULT_TIMEOUT, |_, seen| require_content(&seen.tree))?;
        let mut limit = PRECONDITION_LIMIT;
        if let Some(helper) =
            pack.helpers_of(self.frame.tool).find(|helper| Some(&*helper.name) == run_first)
        {
            if hold_now(&mut self.driver, conditions, &self.frame.arguments)? {
                return Ok(());
            }
            self.driver.sender.account.log.push(format!("running {} first", helper.name));
            self.run_helper(&helper.name, self.frame.arguments.passed_to(helper)?)?;
            limit = DEFAULT_TIMEOUT;
        }
        await_all(&mut self.driver, conditions, &self.frame.arguments, limit).map_err(|problem| {
            let hint = match run_first {
                _ if problem.kind != ErrorKind::CheckFailed => return problem,
                Some(name) if pack.format < 4 => format!("run `{name}` first"),
                _ => "bring the app into the state that the tool needs".to_owned(),
            };
            Problem { kind: ErrorKind::PreconditionUnmet, ..problem }.hint(hint)
        })
    }

    pub fn run_helper(&mut self, name: &str, arguments: Arguments) -> Result<()> {
        let pack = self.pack;
        let tool = pack.tool(name)?;
        let admission =
            self.runtime.policy.admit(&Request { pack, tool, arguments: &arguments })?;

        let filter = window_filter(pack, tool, self.driver.app);
        let caller_filter = std::mem::replace(&mut self.driver.filter, filter);
        let caller_admission = self.driver.sender.admission.replace(admission);
        let caller = std::mem::replace(&mut self.frame, Frame { tool, arguments, is_helper: true });
        let result = self.run_tool();
        self.note_risk();
        self.driver.filter = caller_filter;
        self.driver.sender.admission = caller_admission;
        self.frame = Frame { tool: self.pack.tool(&caller.tool.name)?, ..caller };
        result
    }

    /// A tool that works in a dialog has finished only when the dialog has gone.
    fn await_dialogs(&mut self) -> Result<()> {
        let Some(step) = flattened(&self.frame.tool.steps).into_iter().rfind(|step| step.in_dialog)
        else {
            self.driver.note_dialog_left_open();
            return Ok(());
        };
        self.driver.wait(step.timeout, |driver, seen| match driver.opened_dialog(seen) {
            None => Ok(()),
            Some(_) => Err(Problem::failed(
                ErrorKind::DialogRemains,
                "a dialog that it opened is still open",
            )
            .hint("the app may have rejected the input, or asked a further question")),
        })
    }
}
