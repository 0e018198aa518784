//! Sets a field's text, sees that it arrived, and ends the editing.

use std::time::Duration;

use super::{Done, unmoved};
use crate::backend::{Effect, Error};
use crate::backend::{ElementEffect, InputEffect};
use crate::base::keys::Chord;
use crate::base::text::shortened;
use crate::base::{ErrorKind, Result};
use crate::pack::{Commit, Scalar, Step, Target};
use crate::runtime::call::Call;
use crate::runtime::find::Found;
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

impl Call<'_> {
    pub(super) fn set_text(
        &mut self,
        step: &Step,
        target: &Target,
        value: &Scalar,
        typed: bool,
        commit: Option<Commit>,
        has_later_steps: bool,
    ) -> Result<Done> {
        let app = self.app;
        let effect = |found: &Found| {
            let element = found.handle();
            let text = value.text.clone();
            if typed {
                InputEffect::TypeText { element, text }.into()
            } else {
                crate::runtime::routed(app, ElementEffect::SetText { element, text }.into())
            }
        };
        let (mut found, mut writing) = self.aim(step, target, effect)?;
        let is_one_line =
            matches!(found.node().role, Role::TextField | Role::ComboBox | Role::SpinButton);
        let mut commit = commit.unwrap_or(if is_one_line { Commit::Leave } else { Commit::None });
        let shown = target.written.describe();
        // An edit can only end if it began.
        if commit != Commit::None {
            match self.perform(&shown, InputEffect::Focus(found.handle()).into()) {
                Err(problem)
                    if problem.kind == ErrorKind::Unsupported && commit == Commit::Leave =>
                {
                    let doubt = "so an app that stores a field only when its editing ends has not stored it";
                    self.outcome.notes.push(format!(
                        "{shown} was set without the focus ({}), {doubt}",
                        problem.message
                    ));
                    commit = Commit::None;
                }
                focused => focused?,
            }
            (found, writing) = self.aim(step, target, effect)?;
        }
        let old = self.app.accessibility().text(&found.handle())?;
        let is_typed = matches!(writing, Effect::Input(_));
        let sent = self.send(&found, target, writing)?;
        self.await_echo(step, target, &found, value, (!is_typed).then_some(&old))?;
        match commit {
            Commit::Enter => self.perform(
                &shown,
                InputEffect::Keys { element: Some(found.handle()), chord: Chord::enter() }.into(),
            )?,
            Commit::Leave => self.perform(&shown, InputEffect::EndEdit(found.handle()).into())?,
            Commit::None => {}
        }
        Ok(if has_later_steps || commit == Commit::Enter { sent } else { Done::Seen })
    }

    /// An app may reformat a value that was set over `old`. Typed text that differs has lost keys.
    fn await_echo(
        &mut self,
        step: &Step,
        target: &Target,
        found: &Found,
        value: &Scalar,
        old: Option<&String>,
    ) -> Result<()> {
        let start = self.now();
        loop {
            let live = match self.app.accessibility().text(&found.handle()) {
                // A page may draw the field anew.
                Err(Error::ElementGone) => {
                    let again = self.find(step, target)?;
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
                self.outcome.notes.push(format!(
                    "the app reformatted {} to \"{}\"",
                    target.written.describe(),
                    shortened(&live, 200)
                ));
                return Ok(());
            }
            if self.now() - start >= step.timeout {
                return Err(unmoved(target, "does not hold the text that was sent")
                    .evidence([format!("it shows: \"{}\"", shortened(&live, 200))]));
            }
            self.pause(PAUSE)?;
        }
    }
}
