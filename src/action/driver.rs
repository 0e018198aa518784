//! One call's hold on one app: its locks, what it last saw, and the clean-up when it ends.

use std::sync::Arc;

use super::dialogs::Dialogs;
use super::{CallLog, History, Lookup, Sender, WindowFilter};
use crate::anchor::{self, Anchor, View};
use crate::backend::{App, Capture, Effect, Focus, Handle, InputEffect, Scope};
use crate::base::{ErrorKind, Problem, Result};
use crate::policy::Audited;
use crate::process::lock::ProcessLock;

pub type Resolver<'a> = dyn Fn(&View, &Anchor) -> anchor::Outcome + 'a;

/// What the person has agreed to, for a caller whose guards ask them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Confirmation {
    None,
    ThisAction,
    Everything,
}

pub struct Driver<'a> {
    pub app: &'a dyn App,
    pub sender: Sender<'a>,
    pub resolver: &'a Resolver<'a>,
    pub filter: WindowFilter,
    /// What a partial capture must show.
    pub scope: Scope,
    pub confirmation: Confirmation,
    pub(super) dialogs: Dialogs,
    /// The last capture, until something is sent or waited for.
    pub last: Option<Arc<Capture>>,
    /// The last capture came from a mirror.
    pub(super) is_mirrored: bool,
    /// Only a full capture will do for the anchors of this call.
    pub(super) needs_bounds: bool,
    /// How often the mirror has turned out to be wrong.
    pub(super) corrections: usize,
    /// The element that the current action has pressed, until that is confirmed.
    pub(super) pressed: Option<super::Found>,
    /// The current element of each open `for_each`, by its variable.
    pub loop_elements: Vec<(String, Handle)>,
    /// Where a virtual list cannot be searched, its shown rows will do.
    pub accepts_shown_rows: bool,
    /// The rows that have been scrolled past since the last step was sent.
    pub(super) known_rows: Vec<super::known_rows::KnownRows>,
    /// The current search has scrolled its list.
    pub(super) has_scrolled: bool,
    pub history: Option<History>,
    /// The anchor that missed in this attempt, and the last that was given up on, each with its error's message.
    pub(super) miss: Option<(String, Lookup)>,
    pub(super) explained_miss: Option<(String, Lookup)>,
    app_lock: Option<ProcessLock>,
    focus_before: Option<Focus>,
    /// Where this call first put the focus.
    focus_given: Option<Focus>,
}

impl<'a> Driver<'a> {
    pub fn new(sender: Sender<'a>, app: &'a dyn App) -> Self {
        Self {
            app,
            sender,
            resolver: &anchor::resolve,
            filter: WindowFilter::default(),
            scope: Scope::default(),
            confirmation: Confirmation::None,
            dialogs: Dialogs::default(),
            last: None,
            is_mirrored: false,
            needs_bounds: false,
            corrections: 0,
            pressed: None,
            loop_elements: Vec::new(),
            accepts_shown_rows: true,
            known_rows: Vec::new(),
            has_scrolled: false,
            history: None,
            miss: None,
            explained_miss: None,
            app_lock: None,
            focus_before: None,
            focus_given: None,
        }
    }

    /// Locks the app, runs `work`, and cleans up. With `keeps_focus`, the focus stays where `work` put it.
    pub fn drive<T>(
        &mut self,
        keeps_focus: bool,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.begin()?;
        let result = work(self);
        self.finish(keeps_focus, result)
    }

    pub fn begin(&mut self) -> Result<()> {
        self.sender.guards.check_app(self.sender.env.policy, self.app.info())?;
        self.app_lock = self.sender.lock_app(self.app.info())?;
        self.focus_before = self.focus_to_restore();
        Ok(())
    }

    /// Cancels the dialogs that a failed call opened, gives the focus back, and releases the locks.
    pub fn finish<T>(&mut self, keeps_focus: bool, result: Result<T>) -> Result<T> {
        let result = result.map_err(|problem| self.blame_obstacle(problem));
        if let Err(problem) = &result
            && !matches!(problem.kind, ErrorKind::AppBusy | ErrorKind::Gone | ErrorKind::NoDesktop)
            && self.has_sent()
        {
            self.cancel_opened_dialogs();
        }
        if !keeps_focus {
            self.restore_focus();
        }
        self.sender.keyboard = None;
        self.app_lock = None;
        result
    }

    pub fn into_account(self) -> CallLog {
        self.sender.account
    }

    pub(super) fn has_sent(&self) -> bool {
        !self.sender.account.sent.is_empty()
    }

    pub fn note(&mut self, note: String) {
        self.sender.account.notes.push(note);
    }

    /// An element that is missing because the app's content is hidden says nothing about the anchor.
    fn blame_obstacle(&self, problem: Problem) -> Problem {
        let is_miss = matches!(
            problem.kind,
            ErrorKind::AppNotReady | ErrorKind::AnchorLost | ErrorKind::PreconditionUnmet
        );
        match self.last.as_ref().and_then(|seen| seen.obstacle.clone()) {
            Some(obstacle) if is_miss => Problem::from(obstacle).evidence([problem.message]),
            _ => problem,
        }
    }

    fn focus_to_restore(&self) -> Option<Focus> {
        self.sender.guards.restores_focus.then(|| self.app.input().focus()).flatten()
    }

    /// Takes the keyboard lock if the effect can move the focus or depends on it.
    pub(super) fn lock_for(&mut self, effect: &Effect) -> Result<()> {
        let info = self.app.info();
        if self.sender.keyboard.is_none()
            && !matches!(effect, Effect::Element(_))
            && !info.is_recording()
        {
            self.sender.lock_keyboard(&info.seat)?;
            // Another call may have had the focus until now, and has given it back.
            self.focus_before =
                self.focus_to_restore().filter(|now| !now.is_own).or(self.focus_before);
        }
        Ok(())
    }

    /// Sends a step's own effect, and notes it in the account. `target` is for the audit log.
    pub(super) fn send(&mut self, target: &str, effect: impl Into<Effect>) -> Result<()> {
        let result = self.send_auxiliary(target, effect);
        self.last = None;
        self.known_rows.clear();
        self.sender.note(&result);
        result
    }

    /// Sends an effect that only prepares or ends a step, such as a change of focus.
    pub(super) fn send_auxiliary(&mut self, target: &str, effect: impl Into<Effect>) -> Result<()> {
        let effect = effect.into();
        self.lock_for(&effect)?;
        let (name, detail) = effect.describe();
        let result = self.sender.deliver_to(self.app, target, effect);
        let detail = if detail.is_empty() { detail } else { format!(" ({detail})") };
        self.note_effect(
            format!("{name}{detail}: {target}"),
            result.as_ref().err().map(|problem| problem.kind),
        );
        if self.sender.keyboard.is_some() && self.focus_given.is_none() {
            self.focus_given = self.focus_to_restore();
        }
        result
    }

    fn restore_focus(&mut self) {
        let may_have_moved = self.sender.keyboard.is_some() || self.has_sent();
        let Some(before) = self.focus_before.filter(|_| may_have_moved) else { return };
        // A new window of the same app keeps the focus, and so does one that the person went to.
        if before.is_own && self.focus_given.is_none() {
            return;
        }
        let Some(now) = self.app.input().focus() else { return };
        if now.is_own && now != before && (!before.is_own || Some(now) == self.focus_given) {
            // The window may have closed since.
            let _ =
                self.send_auxiliary("the window that had the focus", InputEffect::Refocus(before));
        }
    }
}
