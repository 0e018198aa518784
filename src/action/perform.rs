//! The kinds of action, and the sequence that each goes through.

use std::fmt;
use std::sync::Arc;

use super::Fill;
use super::choose::{drop_down_of, is_date_field, is_drop_down};
use super::settle::Settled;
use super::{Button, Driver, Found, Locator};
use crate::backend::{Arrangement, Capture, Effect, ElementEffect, InputEffect, Pointing};
use crate::base::keys::Chord;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::Direction;
use crate::policy::guards::Intent;
use crate::policy::words;
use crate::tree::Role;

/// Something to do to the element that a [`Locator`] finds.
pub enum Action<'a> {
    /// An accessibility action, such as `AXPress`.
    Press(&'a str),
    /// Presses a menu item, after opening these menus above it, outermost first.
    ChooseFromMenu(Vec<Locator<'a>>),
    SetValue(Fill),
    SetCell(super::CellPlace, Fill),
    SelectCell(super::CellPlace),
    SetToggle(bool),
    Select,
    Focus,
    /// Brings the element's window forward.
    Raise,
    Keys(Chord),
    /// Types after what the element holds, or into whatever has the focus in a window.
    Type(&'a str),
    Scroll(Direction),
    Reveal,
    /// With the pointer, on the element's centre.
    Click(Button),
    /// A click of any kind, or a hover. Its point is filled in with the element's centre.
    PointAt(Pointing),
    /// To this distance from the centre of `onto`, or else from the element's own.
    DragTo {
        onto: Option<Box<Locator<'a>>>,
        by: [i32; 2],
    },
    /// An option of a drop-down or a list, by its text.
    Choose(String),
    AddToSelection,
    SetExpanded(bool),
    /// The labels of the items, outermost first.
    ContextMenu(Vec<String>),
    SelectText,
    KeySequence(&'a [Chord]),
    /// Onto another element of the same capture.
    Drag(Found),
    /// At coordinates that count from the corner of a window.
    Point(Pointing),
    Arrange(Arrangement),
}

impl Action<'_> {
    /// Whether the app is meant to stay in front. A menu that the pointer opened closes when it does not.
    pub(super) fn keeps_focus(&self) -> bool {
        matches!(
            self,
            Self::Raise | Self::Click(_) | Self::Drag(_) | Self::Point(_) | Self::Arrange(_)
        )
    }
}

/// What to wait for once the action is sent.
#[derive(Default)]
pub struct Followup<'f> {
    /// Waits for the step's stated goal.
    pub goal: Option<&'f Goal<'f>>,
    pub settle: bool,
    /// Elements that later steps read. The app has not settled while their text changes.
    pub watched: Vec<Locator<'f>>,
    /// The element that the next step acts on. Its coming is evidence that this step has had its effect.
    pub next: Option<Locator<'f>>,
    /// The next step is in a dialog that this one opens, and waits for it by itself.
    pub opens_dialog: bool,
    pub has_later_steps: bool,
    /// Conditions are checked after the last step.
    pub has_checks: bool,
}

type Goal<'f> = dyn Fn(&mut Driver) -> Result<()> + 'f;

impl Followup<'_> {
    fn is_last(&self) -> bool {
        !self.has_later_steps && !self.has_checks
    }
}

/// How far an action got before its follow-up.
pub(super) enum Progress {
    /// Its goal already held, so nothing was sent.
    Skipped,
    /// Its result was read back.
    Confirmed,
    /// It was sent to the app, which looked like this.
    Sent(Arc<Capture>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Skipped,
    Sent,
    Done,
    Settled(Settled),
    AppExited,
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Skipped => out.write_str("skipped, as its goal holds"),
            Self::Sent => out.write_str("sent"),
            Self::Done => out.write_str("done"),
            Self::Settled(how) => how.fmt(out),
            Self::AppExited => out.write_str("the app ended"),
        }
    }
}

impl Driver<'_> {
    pub fn perform(
        &mut self,
        action: &Action,
        target: &Locator,
        followup: &Followup,
    ) -> Result<Ending> {
        let progress = match self.carry_out(action, target, followup) {
            Err(problem)
                if problem.kind == ErrorKind::OutcomeUnknown
                    && matches!(action, Action::Press(_) | Action::ChooseFromMenu(_)) =>
            {
                self.confirm_by_result(problem, target, followup)?
            }
            progress => progress?,
        };
        self.confirm_same_row(target)?;
        match self.follow_up(&progress, target, followup) {
            Err(problem)
                if problem.kind == ErrorKind::Gone
                    && followup.is_last()
                    && followup.goal.is_none()
                    && self.may_end_app(action, target) =>
            {
                self.note("the app ended after the last step".to_owned());
                Ok(Ending::AppExited)
            }
            Err(problem) if problem.kind == ErrorKind::AppBusy => {
                let message =
                    "the app stopped answering after the step was sent; it may have taken effect"
                        .to_owned();
                Err(Problem { message, ..problem }
                    .hint("do not repeat the call before you have looked at the app"))
            }
            ended => ended,
        }
    }

    /// Writes how the step ended, and how long it took since `start`, into the account.
    pub fn log_ending(&mut self, ending: Ending, start: std::time::Duration) {
        let line =
            format!("{}: {ending} after {} ms", self.sender.step, (self.now() - start).as_millis());
        tracing::info!("{line}");
        self.sender.account.log.push(line);
        self.note_ending(&ending.to_string());
    }

    fn carry_out(
        &mut self,
        action: &Action,
        target: &Locator,
        followup: &Followup,
    ) -> Result<Progress> {
        match action {
            Action::Press("AXPress" | "AXPick") | Action::Select if self.is_option(target)? => {
                self.press_option(target)
            }
            Action::Press(name) => {
                // A plain text has no action, and so will be clicked.
                if target.anchor().is_some_and(|anchor| anchor.family() == Role::Text) {
                    self.bring_into_view(target)?;
                }
                let intent = if *name == "AXShowMenu" { Intent::Navigate } else { Intent::Press };
                self.act(target, intent, |found| {
                    ElementEffect::Action { element: found.handle(), name: (*name).to_owned() }
                        .into()
                })
            }
            Action::ChooseFromMenu(menus) => self.choose_from_menu(target, menus),
            Action::SetValue(fill) => {
                let found = self.find(target)?;
                match fill.value.as_bool() {
                    Some(on) if found.node().is_toggle() => self.set_toggle(target, on),
                    _ if is_drop_down(&found.seen.tree, found.id) => {
                        if fill.commit == Some(crate::pack::Commit::Enter) {
                            return Err(Problem::failed(ErrorKind::Unsupported, format!("{} is a drop-down, which Enter does not submit", target.name)).hint("leave out `commit`, and press the form's button in a step of its own"));
                        }
                        self.choose_by_text(target, &fill.value.text)
                    }
                    _ if is_date_field(&found) => self.fill_date(target, &found, fill),
                    _ => self.fill(target, fill, followup.has_later_steps),
                }
            }
            Action::SetCell(place, fill) => self.write_cell(target, place, fill),
            Action::SelectCell(place) => self.select_cell(target, place),
            Action::SetToggle(on) => self.set_toggle(target, *on),
            Action::Select => self.select(target),
            Action::Focus => self
                .act(target, Intent::Navigate, |found| InputEffect::Focus(found.handle()).into()),
            Action::Raise => self
                .act(target, Intent::Navigate, |found| InputEffect::Focus(found.window()).into()),
            Action::Keys(chord) => self.press_keys(target, chord),
            Action::Type(text) => self.type_text(target, text),
            &Action::Scroll(direction) => self.scroll(target, direction),
            Action::Reveal => self.reveal(target),
            Action::Click(button) => self.click(target, *button),
            &Action::PointAt(pointing) => self.point_at(target, pointing),
            Action::DragTo { onto, by } => self.drag_to(target, onto.as_deref(), *by),
            Action::Choose(text) => self.choose(target, text),
            Action::AddToSelection => self.add_to_selection(target),
            &Action::SetExpanded(is_open) => self.set_expanded(target, is_open),
            Action::ContextMenu(path) => self.choose_from_context_menu(target, path),
            Action::SelectText => self.select_text(target),
            Action::KeySequence(chords) => self.press_sequence(target, chords),
            Action::Drag(onto) => self.drag(target, onto),
            Action::Point(pointing) => self.point_in_window(target, *pointing),
            Action::Arrange(change) => self.arrange(target, *change),
        }
    }

    fn is_option(&mut self, target: &Locator) -> Result<bool> {
        let may_be = target
            .anchor()
            .is_none_or(|anchor| matches!(anchor.family(), Role::MenuItem | Role::Row));
        Ok(may_be && drop_down_of(&self.find(target)?).is_some())
    }

    /// For an action that is one effect, with no result to read back.
    pub(super) fn act(
        &mut self,
        target: &Locator,
        intent: Intent,
        effect: impl Fn(&Found) -> Effect,
    ) -> Result<Progress> {
        let ready = self.prepare(target, intent, effect)?;
        self.send_ready(target, ready).map(Progress::Sent)
    }

    /// A Mac or Qt app answers a press that opens a dialog only when the dialog has closed. So an
    /// unanswered press counts if its goal is reached or, with no goal, if a dialog opens.
    fn confirm_by_result(
        &mut self,
        problem: Problem,
        target: &Locator,
        followup: &Followup,
    ) -> Result<Progress> {
        let is_seen = match followup.goal {
            Some(await_goal) => await_goal(self).is_ok(),
            None if followup.opens_dialog || followup.is_last() => self
                .wait(target.timeout, |driver, seen| {
                    driver.opened_dialog(seen).ok_or_else(|| problem.clone())
                })
                .is_ok(),
            None => false,
        };
        if !is_seen {
            return Err(problem);
        }
        self.note(format!("the app did not confirm {}, but shows its result", self.sender.step));
        Ok(Progress::Confirmed)
    }

    fn follow_up(
        &mut self,
        progress: &Progress,
        target: &Locator,
        followup: &Followup,
    ) -> Result<Ending> {
        if matches!(progress, Progress::Skipped) {
            return Ok(Ending::Skipped);
        }
        followup.goal.map_or(Ok(()), |await_goal| await_goal(self))?;
        match progress {
            Progress::Sent(before) if followup.settle && !followup.opens_dialog => {
                self.settle(before, target.timeout, followup).map(Ending::Settled)
            }
            Progress::Sent(_) if followup.goal.is_none() => Ok(Ending::Sent),
            _ => Ok(Ending::Done),
        }
    }

    /// After any other action, an app that ends has crashed.
    fn may_end_app(&self, action: &Action, target: &Locator) -> bool {
        match target.anchor() {
            _ if crate::process::was_killed(self.app.info().pid) => false,
            Some(anchor) => anchor.labels().any(|label| means_quit(label, &self.app.info().name)),
            // What real input hits is not known. The caller reports that the app could not be read.
            None => !matches!(action, Action::SetValue(_)),
        }
    }
}

/// "Quit Notes" and "Close without Saving" end an app. "Close Tab" and "Exit Full Screen" do not.
fn means_quit(label: &str, app: &str) -> bool {
    const ABOUT_THE_APP: [&str; 11] = [
        "all",
        "and",
        "anyway",
        "app",
        "application",
        "discard",
        "now",
        "program",
        "window",
        "windows",
        "without",
    ];
    let label = words(label);
    match label.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["quit", ..] | ["exit" | "close"] => true,
        ["exit" | "close", .., "tab" | "tabs"] => false,
        ["exit" | "close", next, ..] => {
            ABOUT_THE_APP.contains(&next) || words(app).iter().any(|word| word == next)
        }
        _ => false,
    }
}

#[test]
fn only_a_label_about_the_whole_app_means_quit() {
    for label in [
        "Quit",
        "Quit Notes",
        "Exit…",
        "Exit Notes",
        "Close",
        "Close Window",
        "Close without Saving",
    ] {
        assert!(means_quit(label, "notes"), "{label}");
    }
    for label in
        ["Close Tab", "Close All Tabs", "Closed Captions", "Exit Full Screen", "Quite", "Save"]
    {
        assert!(!means_quit(label, "notes"), "{label}");
    }
}
