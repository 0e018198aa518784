//! Sets a field's text, confirms that it arrived, and ends the editing.

use std::time::Duration;

use super::controls::no_effect;
use super::perform::Progress;
use super::{Driver, Found, Locator};
use crate::backend::{Effect, ElementEffect, Error, InputEffect};
use crate::base::keys::Chord;
use crate::base::text::shortened;
use crate::base::{ErrorKind, Result};
use crate::pack::{Commit, Scalar};
use crate::policy::guards::Intent;
use crate::tree::Role;

const PAUSE: Duration = Duration::from_millis(30);

/// A page keeps runs of spaces as no-break ones, and an empty editor as one line break.
fn as_typed(text: &str) -> String {
    text.trim_end_matches('\n').replace('\u{a0}', " ")
}

/// Whether `live` is the value in another format, and not a part of it or the nearest allowed one.
fn is_reformatted(value: &str, live: &str) -> bool {
    let kept = |text: &str| {
        text.chars()
            .filter(|c| c.is_alphanumeric())
            .flat_map(char::to_lowercase)
            .collect::<String>()
    };
    match (value.trim().parse::<f64>(), live.trim().parse::<f64>()) {
        (Ok(wanted), Ok(shown)) => wanted == shown,
        _ => kept(value) == kept(live) && !live.is_empty(),
    }
}

impl Driver<'_> {
    pub(super) fn fill(
        &mut self,
        target: &Locator,
        value: &Scalar,
        typed: bool,
        commit: Option<Commit>,
        has_later_steps: bool,
    ) -> Result<Progress> {
        let app = self.app.accessibility();
        let effect = |found: &Found| {
            let element = found.handle();
            let text = value.text.clone();
            match typed || app.must_be_typed(&element, &text) {
                true => InputEffect::TypeText { element, text }.into(),
                false => ElementEffect::SetText { element, text }.into(),
            }
        };
        let intent = Intent::Write { presses_enter: commit == Some(Commit::Enter) };
        let mut ready = self.prepare(target, intent, effect)?;
        let is_one_line =
            matches!(ready.found.node().role, Role::TextField | Role::ComboBox | Role::SpinButton);
        let mut commit = commit.unwrap_or(if is_one_line { Commit::Leave } else { Commit::None });
        // An edit can only end if it began.
        if commit != Commit::None {
            match self.send_auxiliary(&target.name, InputEffect::Focus(ready.found.handle())) {
                Err(problem)
                    if problem.kind == ErrorKind::Unsupported && commit == Commit::Leave =>
                {
                    self.note(format!("{} was set without the focus ({}), so an app that stores a field only when its editing ends has not stored it", target.name, problem.message));
                    commit = Commit::None;
                }
                focused => focused?,
            }
            ready = self.prepare(target, intent, effect)?;
        }
        let found = ready.found.clone();
        let old = app.text(&found.handle())?;
        let is_typed = matches!(ready.effect, Effect::Input(_));
        let before = self.send_ready(target, ready)?;
        self.await_text(target, &found, value, (!is_typed).then_some(&old))?;
        match commit {
            Commit::Enter => self.send_auxiliary(
                &target.name,
                InputEffect::Keys { element: Some(found.handle()), chord: Chord::enter() },
            )?,
            Commit::Leave => {
                self.send_auxiliary(&target.name, InputEffect::EndEdit(found.handle()))?
            }
            Commit::None => {}
        }
        Ok(if has_later_steps || commit == Commit::Enter {
            Progress::Sent(before)
        } else {
            Progress::Confirmed
        })
    }

    /// An app may reformat a value that was set over `old`. Typed text that differs has lost keys.
    fn await_text(
        &mut self,
        target: &Locator,
        found: &Found,
        value: &Scalar,
        old: Option<&String>,
    ) -> Result<()> {
        let start = self.now();
        loop {
            let live = match self.app.accessibility().text(&found.handle()) {
                // A page may replace the element.
                Err(Error::ElementGone) => {
                    let again = self.find(target)?;
                    self.app.accessibility().text(&again.handle())?
                }
                live => live?,
            };
            if value.is_shown_as(&live) || as_typed(&live) == as_typed(&value.text) {
                return Ok(());
            }
            let is_same_number =
                value.text.trim().parse::<f64>().is_ok() && live.trim().parse::<f64>().is_ok();
            if old.is_some_and(|old| *old != live || is_same_number)
                && is_reformatted(&value.text, &live)
            {
                self.note(format!(
                    "the app reformatted {} to \"{}\"",
                    target.name,
                    shortened(&live, 200)
                ));
                return Ok(());
            }
            if self.now() - start >= target.timeout {
                return Err(no_effect(target, "does not hold the text that was sent")
                    .evidence([format!("it shows: \"{}\"", shortened(&live, 200))]));
            }
            self.pause(PAUSE)?;
        }
    }
}
