//! The last steps of every effect: lock, audit, send, and note what was sent.

use std::fmt;

use crate::backend::{
    self, App, AppInfo, Desktop, Effect, ElementEffect, InputEffect, Launch, Permit,
    TestEnvironment,
};
use crate::base::clock::{Clock, Interrupt};
use crate::base::{ErrorKind, Problem, Result};
use crate::host::{self, Change, Invocation, Ran, Throttle, Throttling};
use crate::policy::guards::Guards;
use crate::policy::{Admission, Audited, Caller, Policy};
use crate::process::lock::ProcessLock;

/// What an action needs from its surroundings.
#[derive(Clone, Copy)]
pub struct Env<'a> {
    pub policy: &'a Policy,
    pub clock: &'a dyn Clock,
    pub interrupt: &'a Interrupt,
}

/// A step that reached the app, or may have.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(into = "String", from = "String")]
pub struct Sent {
    pub step: String,
    pub is_certain: bool,
}

impl Sent {
    pub fn perhaps(step: &str) -> Self {
        Self { step: step.to_owned(), is_certain: false }
    }

    pub fn joined(all: &[Self]) -> String {
        all.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Sent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", if self.is_certain { "" } else { "perhaps " }, self.step)
    }
}

impl From<String> for Sent {
    fn from(step: String) -> Self {
        Self { step, is_certain: true }
    }
}

impl From<Sent> for String {
    fn from(sent: Sent) -> Self {
        sent.to_string()
    }
}

/// What a call has done. It outlives the call's result, so that no error can deny it.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct CallLog {
    pub sent: Vec<Sent>,
    /// What the caller should know even after a success.
    pub notes: Vec<String>,
    pub log: Vec<String>,
    /// How many effects `sent` stands for. It lists a repeated step once.
    #[serde(skip)]
    pub effects: usize,
}

impl CallLog {
    /// The error with the log, and with what was already sent.
    pub fn explain(&self, problem: Problem) -> Problem {
        let heading = (!self.log.is_empty()).then(|| "log:".to_owned());
        let log = self.log.iter().map(|line| format!("  {line}"));
        let sent = match self.sent.is_empty() {
            true => "nothing was sent to the app".to_owned(),
            false => {
                format!("already sent: {}; so the app may have changed", Sent::joined(&self.sent))
            }
        };
        problem.evidence(heading.into_iter().chain(log).chain(self.notes.clone()).chain([sent]))
    }
}

pub struct Sender<'a> {
    pub env: Env<'a>,
    pub(super) guards: Guards,
    /// The tool that the audit log names, if there is one.
    pub admission: Option<Admission>,
    /// The step under way, as the account names it.
    pub step: String,
    pub account: CallLog,
    /// Once taken, it is held until the call ends.
    pub(super) keyboard: Option<ProcessLock>,
}

impl<'a> Sender<'a> {
    pub fn new(env: Env<'a>, caller: Caller) -> Self {
        Self {
            env,
            guards: caller.guards(),
            admission: None,
            step: String::new(),
            account: CallLog::default(),
            keyboard: None,
        }
    }

    /// `app` and `target` are for the audit log, here and below.
    pub fn launch(
        &mut self,
        desktop: &dyn Desktop,
        app: &str,
        target: &str,
        launch: Launch,
    ) -> Result<u32> {
        self.send(app, target, launch, |permit| Ok(desktop.launch(permit)?))
    }

    pub fn launch_in(
        &mut self,
        test_env: &dyn TestEnvironment,
        app: &str,
        target: &str,
        launch: Launch,
    ) -> Result<u32> {
        self.send(app, target, launch, |permit| Ok(test_env.launch(permit)?))
    }

    pub fn run(&mut self, app: &str, target: &str, invocation: Invocation) -> Result<Ran> {
        let interrupt = self.env.interrupt;
        self.send(app, target, invocation, |permit| host::run(permit, interrupt))
    }

    pub fn change(&mut self, app: &str, target: &str, change: Change) -> Result<()> {
        // A service that does not answer in time may still carry the change out.
        self.send(app, target, change, host::perform).inspect_err(|problem| {
            if problem.kind == ErrorKind::AppBusy {
                self.note_sent(false);
            }
        })
    }

    pub fn throttle(&mut self, app: &str, throttling: Throttling) -> Result<Throttle> {
        self.send(app, "the app", throttling, |permit| Ok(Throttle::start(permit)?))
    }

    pub(super) fn lock_app(&self, app: &AppInfo) -> Result<Option<ProcessLock>> {
        let lock = || {
            ProcessLock::for_app(
                &self.env.policy.locks,
                app.pid,
                &app.name,
                self.env.clock,
                self.env.interrupt,
            )
        };
        (!app.is_recording()).then(lock).transpose()
    }

    pub(super) fn lock_keyboard(&mut self, seat: &str) -> Result<()> {
        if self.keyboard.is_none() {
            self.keyboard = Some(ProcessLock::for_keyboard(
                &self.env.policy.locks,
                seat,
                self.env.clock,
                self.env.interrupt,
            )?);
        }
        Ok(())
    }

    /// The caller holds the locks. Nothing is noted, because some effects only prepare a step.
    pub(super) fn deliver_to(&self, app: &dyn App, target: &str, effect: Effect) -> Result<()> {
        let info = app.info();
        if could_answer_a_prompt(&effect) && !info.is_recording() {
            ProcessLock::require_no_prompt(&self.env.policy.locks, &info.seat)?;
        }
        match effect {
            // A call that is too late must still give the focus back.
            Effect::Input(InputEffect::Refocus(_)) => {}
            // These only prepare, and a long wait can still follow them.
            Effect::Input(InputEffect::Focus(_) | InputEffect::Activate)
            | Effect::Element(ElementEffect::Reveal(_) | ElementEffect::ScrollBy { .. }) => {
                self.env.interrupt.check_deadline()?
            }
            _ => self.env.interrupt.begin_acting()?,
        }
        self.deliver(&info.name, target, effect, |permit| Ok(app.send(permit)?))
    }

    pub(super) fn send_raw(&mut self, target: &str, input: backend::RawInput) -> Result<()> {
        ProcessLock::require_no_prompt(&self.env.policy.locks, &backend::own_seat())?;
        self.send("", target, input, |permit| Ok(backend::outside::input(permit)?))
    }

    fn send<E: Audited, T>(
        &mut self,
        app: &str,
        target: &str,
        effect: E,
        carry_out: impl FnOnce(Permit<E>) -> Result<T>,
    ) -> Result<T> {
        self.env.interrupt.begin_acting()?;
        let result = self.deliver(app, target, effect, carry_out);
        self.note(&result);
        result
    }

    fn deliver<E: Audited, T>(
        &self,
        app: &str,
        target: &str,
        effect: E,
        carry_out: impl FnOnce(Permit<E>) -> Result<T>,
    ) -> Result<T> {
        let (name, _) = effect.describe();
        let permit = self.env.policy.permit(self.admission.as_ref(), app, target, effect)?;
        let start = self.env.clock.now();
        let result = carry_out(permit);
        let error = result.as_ref().err().map(|problem| problem.kind.name());
        tracing::debug!(effect = name, error, took = ?self.env.clock.now() - start, "sent");
        result
    }

    /// Writes the step into the account, unless it is known not to have been sent.
    pub(super) fn note<T>(&mut self, result: &Result<T>) {
        match result {
            Ok(_) => self.note_sent(true),
            Err(Problem { kind: ErrorKind::OutcomeUnknown, .. }) => self.note_sent(false),
            Err(_) => {}
        }
    }

    fn note_sent(&mut self, is_certain: bool) {
        self.account.effects += 1;
        let entry = Sent { step: self.step.clone(), is_certain };
        if self.account.sent.last() != Some(&entry) {
            self.account.sent.push(entry);
        }
    }
}

/// The grant prompt has no tree, so only real input or a window operation could answer it.
fn could_answer_a_prompt(effect: &Effect) -> bool {
    !matches!(
        effect,
        Effect::Element(_)
            | Effect::Input(
                InputEffect::Focus(_) | InputEffect::Activate | InputEffect::Refocus(_)
            )
    )
}
