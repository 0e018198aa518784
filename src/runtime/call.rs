//! One call from start to end: the tool, any that it runs first, and the tidying up after them.

use std::rc::Rc;
use std::time::Duration;

use super::dialogs::{self, Dialogs};
use super::mend::{MendedPacks, Mender};
use super::window_filter::{WindowFilter, require_content};
use super::{Outcome, Runtime};
use crate::backend::{App, Capture, Effect, Focus, Scope};
use crate::backend::{ElementEffect, InputEffect};
use crate::base::{ErrorKind, Exit, Problem, Result};
use crate::pack::{Arguments, Condition, DEFAULT_TIMEOUT, Op, Pack, Precondition, Tool};
use crate::policy::{Admission, Request, risk_of};
use crate::process::lock::ProcessLock;
use crate::tree::Role;

/// A precondition is about how things stand, so it is not waited for as a step's element is.
const PRECONDITION_LIMIT: Duration = Duration::from_secs(1);
const DISMISSAL_LIMIT: Duration = Duration::from_secs(2);
const MAX_DISMISSALS: usize = 3;

/// The tool whose turn it is.
pub struct Frame<'a> {
    pub tool: &'a Tool,
    pub arguments: Arguments,
    pub admission: Admission,
    pub window_filter: WindowFilter,
    pub is_helper: bool,
    /// The step under way, as the log names it.
    pub step: String,
}

pub struct Call<'a> {
    pub runtime: &'a Runtime<'a>,
    pub app: &'a dyn App,
    pub pack: &'a Pack,
    pub frame: Frame<'a>,
    pub outcome: &'a mut Outcome,
    pub dialogs: Dialogs,
    /// The last capture, until something is sent or waited for.
    pub last: Option<Rc<Capture>>,
    pub scope: Scope,
    /// With room for the packs that it makes.
    pub mending: Option<(&'a Mender<'a>, &'a MendedPacks)>,
    keyboard: Option<ProcessLock>,
    focus_before: Option<Focus>,
    /// Where this call first put the focus.
    focus_given: Option<Focus>,
}

impl<'a> Call<'a> {
    pub fn new(
        runtime: &'a Runtime<'a>,
        app: &'a dyn App,
        request: &Request<'a>,
        admission: Admission,
        outcome: &'a mut Outcome,
    ) -> Self {
        let pack = request.pack;
        let tool = request.tool;
        let arguments = request.arguments.clone();
        let window_filter = WindowFilter::new(pack, tool, app);
        let frame = Frame {
            tool,
            arguments,
            admission,
            window_filter,
            is_helper: false,
            step: String::new(),
        };
        let dialogs = Dialogs::default();
        let focus_before = app.input().focus();
        Self {
            runtime,
            app,
            pack,
            frame,
            outcome,
            dialogs,
            last: None,
            scope: super::scope::of(pack, tool),
            mending: None,
            keyboard: None,
            focus_before,
            focus_given: None,
        }
    }

    pub fn run(mut self) -> Result<()> {
        let ended = self.run_tool().map_err(|problem| self.put_down_to_obstacle(problem));
        let is_answering = !matches!(&ended, Err(problem) if matches!(problem.kind, ErrorKind::AppBusy | ErrorKind::Gone | ErrorKind::NoDesktop));
        if ended.is_err() && is_answering && !self.outcome.sent.is_empty() {
            self.cancel_own_dialogs();
        }
        self.hand_focus_back();
        self.outcome.risk = self.outcome.risk.max(self.frame.admission.risk);
        ended
    }

    /// What is missing from a tree that lacks the app's content says nothing about the pack.
    fn put_down_to_obstacle(&self, problem: Problem) -> Problem {
        let is_miss = matches!(
            problem.kind,
            ErrorKind::AppNotReady | ErrorKind::AnchorLost | ErrorKind::PreconditionUnmet
        );
        match self.last.as_ref().and_then(|seen| seen.obstacle.clone()) {
            Some(obstacle) if is_miss => Problem::from(obstacle).evidence([problem.message]),
            _ => problem,
        }
    }

    fn stopped(&self, place: &str, problem: Problem) -> Problem {
        let message = format!(
            "{}.{} stopped {place}: {}",
            self.pack.app_name, self.frame.tool.name, problem.message
        );
        Problem { message, ..problem }
    }

    fn run_tool(&mut self) -> Result<()> {
        let tool = self.frame.tool;
        // A tool that starts the app has no window to show before its first step.
        if tool.requires_frontmost && !matches!(tool.steps[0].op, Op::OpenApp) {
            self.fetch_from_afar()
                .map_err(|problem| self.stopped("before its first step", problem))?;
            self.check_preconditions(|precondition| {
                !matches!(precondition, Precondition::Holds { .. })
            })?;
            self.raise().map_err(|problem| self.stopped("before its first step", problem))?;
        }
        self.check_preconditions(|_| true)?;
        for (index, step) in tool.steps.iter().enumerate() {
            let prefix =
                if self.frame.is_helper { format!("{} ", tool.name) } else { String::new() };
            self.frame.step = format!("{prefix}step {} ({})", index + 1, step.name);
            let place = format!("at step {} of {} ({})", index + 1, tool.steps.len(), step.name);
            (self.runtime.on_step)(&self.frame.step);
            let is_taken = self
                .runtime
                .interrupt
                .check()
                .and_then(|()| {
                    self.take(index).or_else(|problem| {
                        self.mend(index, problem).and_then(|()| self.take(index))
                    })
                })
                .map_err(|problem| self.stopped(&place, problem))?;
            self.outcome.steps += usize::from(!self.frame.is_helper);
            self.outcome.skipped += usize::from(!self.frame.is_helper && !is_taken);
        }
        self.await_dialogs().map_err(|problem| self.stopped("after its last step", problem))?;
        // Healing may have changed it.
        let tool = self.frame.tool;
        for (index, check) in tool.checks.iter().enumerate() {
            let place = format!("at check {} of {}", index + 1, tool.checks.len());
            self.await_all(std::slice::from_ref(check), DEFAULT_TIMEOUT)
                .map_err(|problem| self.stopped(&place, problem))?;
            self.outcome.checks += usize::from(!self.frame.is_helper);
        }
        Ok(())
    }

    fn check_preconditions(&mut self, is_due: impl Fn(&Precondition) -> bool) -> Result<()> {
        for (index, precondition) in
            self.frame.tool.preconditions.iter().enumerate().filter(|(_, own)| is_due(own))
        {
            let has_window = |_: &mut Self, seen: &Rc<Capture>| match seen.tree.windows().next() {
                Some(_) => Ok(()),
                None => Err(Problem::failed(ErrorKind::PreconditionUnmet, "the app has no window")
                    .hint("open one")),
            };
            match precondition {
                Precondition::AppRunning => Ok(()),
                Precondition::WindowExists => self.wait(DEFAULT_TIMEOUT, has_window),
                Precondition::Holds { condition, run_first } => {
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
        self.wait(DEFAULT_TIMEOUT, |_, seen| require_content(&seen.tree))?;
        let mut limit = PRECONDITION_LIMIT;
        if let Some(helper) =
            pack.helpers_of(self.frame.tool).find(|helper| Some(&*helper.name) == run_first)
        {
            if self.hold_now(conditions)? {
                return Ok(());
            }
            self.run_helper(helper)?;
            limit = DEFAULT_TIMEOUT;
        }
        self.await_all(conditions, limit).map_err(|problem| match (problem.kind, run_first) {
            (ErrorKind::CheckFailed, Some(name)) if pack.format < 4 => {
                Problem { kind: ErrorKind::PreconditionUnmet, ..problem }
                    .hint(format!("run `{name}` first"))
            }
            (ErrorKind::CheckFailed, _) => {
                Problem { kind: ErrorKind::PreconditionUnmet, ..problem }
                    .hint("bring the app into the state that the tool needs")
            }
            _ => problem,
        })
    }

    fn run_helper(&mut self, tool: &'a Tool) -> Result<()> {
        let pack = self.pack;
        let arguments = Arguments::check(tool, &self.frame.arguments.texts())?;
        let admission =
            self.runtime.policy.admit(&Request { pack, tool, arguments: &arguments })?;
        self.outcome.log.push(format!("running {} first", tool.name));
        let window_filter = WindowFilter::new(pack, tool, self.app);
        let caller = std::mem::replace(
            &mut self.frame,
            Frame {
                tool,
                arguments,
                admission,
                window_filter,
                is_helper: true,
                step: String::new(),
            },
        );
        let ended = self.run_tool();
        self.outcome.risk = self.outcome.risk.max(self.frame.admission.risk);
        self.frame = Frame { tool: self.pack.tool(&caller.tool.name)?, ..caller };
        ended
    }

    /// A tool that works in a dialog has finished only when the dialog has gone.
    fn await_dialogs(&mut self) -> Result<()> {
        let Some(step) = self.frame.tool.steps.iter().rfind(|step| step.in_dialog) else {
            let left = self.last.as_ref().and_then(|seen| {
                Some(dialogs::describe(&seen.tree, self.dialogs.newest_own(seen)?))
            });
            self.outcome.notes.extend(left.map(|dialog| format!("left open: {dialog}")));
            return Ok(());
        };
        self.wait(step.timeout, |call, seen| match call.dialogs.newest_own(seen) {
            None => Ok(()),
            Some(_) => Err(Problem::failed(
                ErrorKind::DialogRemains,
                "a dialog that it opened is still open",
            )
            .hint("the app may have turned the input down, or asked a further question")),
        })
    }

    pub fn cancel_own_dialogs(&mut self) {
        // A label that a read-only server refused to press must not keep it from pressing Cancel.
        let declared = risk_of(self.pack, self.frame.tool);
        self.outcome.risk =
            self.outcome.risk.max(std::mem::replace(&mut self.frame.admission.risk, declared));
        for _ in 0..MAX_DISMISSALS {
            self.last = None;
            let Ok(seen) = self.whole() else { return };
            let Some(dialog) = self.dialogs.newest_own(&seen) else { return };
            let tree = &seen.tree;
            let handle = &seen.handles[dialog];
            let is_cancel = |&id: &usize| {
                tree[id].role == Role::Button && tree.is_shown(id) && tree.label(id) == "Cancel"
            };
            let effect = match tree.subtree(dialog).filter(is_cancel).collect::<Vec<_>>()[..] {
                [button] => ElementEffect::Action {
                    element: seen.handles[button].clone(),
                    name: "AXPress".to_owned(),
                }
                .into(),
                _ => InputEffect::Dismiss(handle.clone()).into(),
            };
            let has_gone = |_: &mut Self, now: &Rc<Capture>| match dialogs::open_in(&now.tree)
                .any(|id| now.handles[id] == *handle)
            {
                true => Err(Problem::failed(ErrorKind::DialogRemains, "")),
                false => Ok(()),
            };
            let is_sent = self.perform("a dialog that the call opened", effect).is_ok();
            self.last = None;
            // An interrupted call cannot wait to see.
            let is_closed = is_sent
                && self
                    .wait(DISMISSAL_LIMIT, has_gone)
                    .err()
                    .is_none_or(|problem| problem.exit == Exit::Interrupted);
            let verb = if is_closed { "cancelled" } else { "could not cancel" };
            self.outcome.notes.push(format!("{verb}: {}", dialogs::describe(tree, dialog)));
            if !is_closed {
                return;
            }
        }
    }

    /// Waits for the turn at the keyboard if the effect needs it, and keeps it to the call's end.
    pub fn reserve_for(&mut self, effect: &Effect) -> Result<()> {
        if self.keyboard.is_none() && matches!(effect, Effect::Input(_)) && self.app.info().pid != 0
        {
            self.keyboard = Some(ProcessLock::for_keyboard(
                &self.app.info().seat,
                self.runtime.clock,
                self.runtime.interrupt,
            )?);
            // Another call may have had the focus on loan until now.
            self.focus_before =
                self.app.input().focus().filter(|now| !now.is_own).or(self.focus_before);
        }
        Ok(())
    }

    /// Audits and sends an effect. `target` holds no argument and no text of the app's.
    pub fn perform(&mut self, target: &str, effect: Effect) -> Result<()> {
        self.reserve_for(&effect)?;
        let permit = self.runtime.policy.permit_step(
            &self.frame.admission,
            &self.app.info().name,
            target,
            effect,
        )?;
        let performed = self.app.send(permit);
        if self.keyboard.is_some() && self.focus_given.is_none() {
            self.focus_given = self.app.input().focus();
        }
        Ok(performed?)
    }

    fn hand_focus_back(&mut self) {
        let tool = self.frame.tool;
        let raises = tool.steps.iter().any(|step| matches!(step.op, Op::RaiseWindow | Op::OpenApp));
        let (Some(before), Some(now)) = (self.focus_before, self.app.input().focus()) else {
            return;
        };
        // A new window of the same app keeps the focus, and so does one that the person went to.
        let is_on_loan =
            now.is_own && now != before && (!before.is_own || Some(now) == self.focus_given);
        let may_have_moved = self.keyboard.is_some() || !self.outcome.sent.is_empty();
        if is_on_loan && may_have_moved && (tool.requires_frontmost || !raises) {
            // The window may have closed since.
            let _ =
                self.perform("the window that had the focus", InputEffect::Refocus(before).into());
        }
    }
}
