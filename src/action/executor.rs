//! Runs one action that is no part of a pack's tool.

use std::time::Duration;

use super::{
    Action, CallLog, Confirmation, Driver, Env, Followup, Locator, Sender, WindowFilter, scope_for,
};
use crate::anchor::Anchor;
use crate::backend::{App, Effect};
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::WindowScope;
use crate::pack::step_draft::{DraftOp, StepDraft};
use crate::policy::{Admission, Caller};
use crate::tree::Role;

/// A toggle button that serves as a plain key is up again by then, before anyone reads its state.
const SPRING_BACK: Duration = Duration::from_millis(300);

#[derive(Clone, Copy)]
pub struct StepExecutor<'a> {
    pub app: &'a dyn App,
    pub env: Env<'a>,
    pub caller: Caller,
    /// What the account and the audit log call the action.
    pub name: &'a str,
    pub confirmation: Confirmation,
    pub window: WindowScope,
    /// Whether to wait for the app to stop changing.
    pub settles: bool,
}

impl<'a> StepExecutor<'a> {
    pub fn new(app: &'a dyn App, env: Env<'a>, caller: Caller, name: &'a str) -> Self {
        Self {
            app,
            env,
            caller,
            name,
            confirmation: Confirmation::None,
            window: WindowScope::Any,
            settles: true,
        }
    }

    /// Runs `work` with the app locked. The account says what was sent, whether or not it failed.
    pub fn with_driver<T>(
        &self,
        keeps_focus: bool,
        work: impl FnOnce(&mut Driver) -> Result<T>,
    ) -> (Result<T>, CallLog) {
        let mut sender = Sender::new(self.env, self.caller);
        sender.admission = Some(Admission::for_action(self.name));
        self.name.clone_into(&mut sender.step);
        let mut driver = Driver::new(sender, self.app);
        driver.confirmation = self.confirmation;
        driver.filter = WindowFilter::new(Vec::new(), self.window, false);
        let result = driver.drive(keeps_focus, work);
        (result, driver.into_account())
    }

    pub fn perform(&self, action: &Action, target: &Locator) -> (Result<()>, CallLog) {
        self.with_driver(action.keeps_focus(), |driver| {
            let start = driver.now();
            let menus = if let Action::ChooseFromMenu(menus) = action { &menus[..] } else { &[] };
            let anchors: Vec<&Anchor> =
                menus.iter().chain([target]).filter_map(Locator::anchor).collect();
            if !anchors.is_empty() {
                driver.scope = scope_for(&anchors, false, matches!(action, Action::Keys(_)));
            }
            if let super::locator::By::Element(found) = &target.by {
                driver.dialogs.update(&found.seen, false);
            }
            let ending = driver.perform(
                action,
                target,
                &Followup { settle: self.settles, ..Followup::default() },
            )?;
            driver.log_ending(ending, start);
            driver.note_dialog_left_open();
            Ok(())
        })
    }

    /// A step that only reads sends nothing, and succeeds.
    pub fn run_step(&self, step: &StepDraft) -> (Result<()>, CallLog) {
        let mut path: Vec<Locator> = step.anchors().into_iter().map(Locator::of_anchor).collect();
        let nothing = || (Ok(()), CallLog::default());
        let Some(target) = path.pop() else { return nothing() };
        let action = match &step.op {
            DraftOp::Press { action } => Action::Press(action.as_deref().unwrap_or("AXPress")),
            DraftOp::Menu { .. } => Action::ChooseFromMenu(path),
            DraftOp::SetValue { value, commit } => Action::SetValue(super::Fill::text(
                value.literal().map_or("", String::as_str),
                *commit,
            )),
            DraftOp::SetToggle { value } => Action::SetToggle(value.literal() == Some(&true)),
            DraftOp::Select => Action::Select,
            DraftOp::Focus => Action::Focus,
            DraftOp::Keys { keys } => Action::Keys(keys.clone()),
            DraftOp::Scroll { direction } => Action::Scroll(*direction),
            DraftOp::Reveal => Action::Reveal,
            DraftOp::ReadValue | DraftOp::ReadRows | DraftOp::WaitFor => return nothing(),
            DraftOp::Click { .. }
            | DraftOp::Drag { .. }
            | DraftOp::Choose { .. }
            | DraftOp::ContextMenu { .. } => {
                let problem =
                    Problem::failed(ErrorKind::Unsupported, "only a tool can take that step");
                return (Err(problem.hint("save it, and run the tool")), CallLog::default());
            }
        };
        let ended = self.perform(&action, &target);
        if matches!(action, Action::Press(_))
            && target.anchor().is_some_and(|anchor| anchor.role() == Role::ToggleButton.name())
        {
            self.env.clock.sleep(SPRING_BACK);
        }
        ended
    }

    /// For an effect that is aimed at no element: one on a whole window or app, or the benchmark's input.
    pub fn send(&self, target: &str, effect: impl Into<Effect>) -> Result<()> {
        let mut driver = Driver::new(Sender::new(self.env, self.caller), self.app);
        driver.begin()?;
        driver.send(target, effect)
    }

    /// Cancels every open dialog. Returns a note on each.
    pub fn cancel_dialogs(&self) -> Result<Vec<String>> {
        let (result, account) = self.with_driver(true, |driver| {
            driver.dialogs.claims_all = true;
            driver.cancel_opened_dialogs();
            Ok(())
        });
        result.map(|()| account.notes)
    }
}
