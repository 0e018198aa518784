//! Sets a field's text, confirms that it arrived, ends the editing, and confirms that it stayed.

use std::time::Duration;

use super::compare::{Match, compare, is_decimal};
use super::controls::no_effect;
use super::perform::Progress;
use super::{Driver, Found, Locator};
use crate::backend::{Effect, ElementEffect, Error, InputEffect};
use crate::base::keys::{Chord, MAX_TYPED_CHARACTERS};
use crate::base::text::shortened;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::{Commit, Kind, Scalar};
use crate::policy::guards::Intent;
use crate::tree::{Node, Role};

const PAUSE: Duration = Duration::from_millis(15);
/// Longer text is pasted, because typing takes milliseconds for each key.
const MAX_TYPED_LENGTH: usize = 200;
/// A character that the layout lacks takes a tenth of a second to type.
const MAX_TYPED_FOREIGN: usize = 16;

/// So few keys take no longer than a paste.
const MAX_QUICKLY_TYPED: usize = 4;

/// A value for a field.
#[derive(Clone)]
pub struct Fill {
    pub value: Scalar,
    /// Use the keyboard, even if the field could be set directly.
    pub typed: bool,
    /// A page's plain field gets it in one go, and not key by key.
    pub at_once: bool,
    pub commit: Option<Commit>,
    /// Another text that counts as the value, when the field shows it.
    pub shown_as: Option<String>,
}

impl Fill {
    pub fn text(text: &str, commit: Option<Commit>) -> Self {
        Self {
            value: Scalar::string(text.to_owned()),
            typed: false,
            at_once: false,
            commit,
            shown_as: None,
        }
    }
}

/// Editors answer single keys: they indent new lines, close brackets and curl quotes.
fn is_better_pasted(field: &Node, text: &str) -> bool {
    // A rich editor makes paragraphs of pasted lines, where typing gives plain line breaks.
    let is_rich = !matches!(field.attribute("tag"), "" | "input" | "textarea");
    let has_plain_lines =
        text.lines().all(|line| line.chars().next().is_none_or(char::is_alphabetic));
    // A document or a cell completes and corrects typed words.
    (field.role == Role::Paragraph && !is_rich && !text.is_empty())
        || text.chars().count() > MAX_TYPED_LENGTH
        || text.chars().filter(|c| !c.is_ascii()).count() > MAX_TYPED_FOREIGN
        || text.contains(['(', '[', '{', '<', '"', '`', '\t'])
        || (text.contains('\'') && field.role == Role::TextArea)
        || (text.contains('\n') && !(is_rich && has_plain_lines))
}

/// A field for digits or with suggestions is likely to act on each key.
fn is_quicker_pasted(field: &Node, text: &str) -> bool {
    matches!(field.role, Role::TextField | Role::TextArea)
        && matches!(field.attribute("tag"), "input" | "textarea")
        && !field.has_state("supports autocompletion")
        && text.chars().filter(|c| c.is_alphabetic()).count() > MAX_QUICKLY_TYPED
}

impl Driver<'_> {
    pub(super) fn fill(
        &mut self,
        target: &Locator,
        fill: &Fill,
        has_later_steps: bool,
    ) -> Result<Progress> {
        let app = self.app.accessibility();
        let interrupt = self.sender.env.interrupt;
        let text = &fill.value.text;
        let effect = |found: &Found| {
            let set = ElementEffect::SetText { element: found.handle(), text: text.clone() };
            if !fill.typed && !app.needs_input(&set) {
                return set.into();
            }
            let paste = is_better_pasted(found.node(), text)
                || (fill.at_once && is_quicker_pasted(found.node(), text));
            InputEffect::TypeText {
                element: found.handle(),
                text: text.clone(),
                paste,
                interrupt: interrupt.clone(),
            }
            .into()
        };
        let intent = Intent::Write { presses_enter: fill.commit == Some(Commit::Enter) };
        let mut ready = self.prepare(target, intent, effect)?;
        if matches!(ready.effect, Effect::Input(_)) && text.chars().count() > MAX_TYPED_CHARACTERS {
            let message = format!(
                "{} takes text only through the keyboard, where the limit is {MAX_TYPED_CHARACTERS} characters",
                target.name
            );
            return Err(
                Problem::failed(ErrorKind::Unsupported, message).hint("send a shorter text")
            );
        }
        let is_one_line =
            matches!(ready.found.node().role, Role::TextField | Role::ComboBox | Role::SpinButton);
        let mut commit =
            fill.commit.unwrap_or(if is_one_line { Commit::Leave } else { Commit::None });
        // An edit can only end if it began. Typing checks the focus by itself, but a recording
        // has the focus as an effect, and is never mirrored.
        let has_begun = ready.found.seen.is_mirrored
            && matches!(ready.effect, Effect::Input(_))
            && ready.found.node().has_state("focused");
        if commit != Commit::None && !has_begun {
            self.begin_hit_test(&ready.found);
            match self.send_auxiliary(&target.log_name, InputEffect::Focus(ready.found.handle())) {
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
        let before = self.send_ready(target, ready)?;
        let mut shown = self.await_text(target, &found, fill, &old)?;
        match commit {
            Commit::Enter => self.send_auxiliary(
                &target.log_name,
                InputEffect::Keys { element: Some(found.handle()), chord: Chord::enter() },
            )?,
            Commit::Leave => {
                self.send_auxiliary(&target.log_name, InputEffect::EndEdit(found.handle()))?
            }
            Commit::None => {}
        }
        if commit != Commit::None {
            shown = self.confirm_commit(target, &found, fill, commit, &old)?.unwrap_or(shown);
        }
        if self.matches(&found, fill, &shown) == Match::Reformatted {
            self.note(format!(
                "the app reformatted {} to \"{}\"",
                target.name,
                shortened(&shown, 200)
            ));
        }
        Ok(if has_later_steps || commit == Commit::Enter {
            Progress::Sent(before)
        } else {
            Progress::Confirmed
        })
    }

    fn matches(&self, field: &Found, fill: &Fill, shown: &str) -> Match {
        if fill.value.is_shown_as(shown) || fill.shown_as.as_deref() == Some(shown) {
            return Match::Same;
        }
        let is_number = matches!(field.node().role, Role::SpinButton | Role::Slider)
            || matches!(fill.value.kind, Kind::Number | Kind::Integer);
        compare(&fill.value.text, shown, is_number, || self.is_in_english())
    }

    pub(super) fn is_in_english(&self) -> bool {
        matches!(
            self.app.version().locale.split(['_', '-', '.', ':']).next(),
            Some("C" | "POSIX" | "en")
        )
    }

    /// Returns what the field shows, once that is the value.
    fn await_text(
        &mut self,
        target: &Locator,
        found: &Found,
        fill: &Fill,
        old: &str,
    ) -> Result<String> {
        let start = self.now();
        loop {
            let shown = match self.app.accessibility().text(&found.handle()) {
                // A page may replace the element.
                Err(Error::ElementGone) => {
                    let again = self.find(target)?;
                    self.app.accessibility().text(&again.handle())?
                }
                shown => shown?,
            };
            // The old text in another letter case may mean that the app ignored the change.
            let may_be_ignored = shown == old
                && shown != fill.value.text
                && shown.to_lowercase() == fill.value.text.to_lowercase()
                && fill.shown_as.as_deref() != Some(old)
                && fill.value.kind == Kind::String;
            if self.matches(found, fill, &shown) != Match::Different && !may_be_ignored {
                return Ok(shown);
            }
            if self.now() - start >= target.timeout {
                return Err(other_value(target, "does not hold the text that was sent", &shown));
            }
            self.pause(PAUSE)?;
        }
    }

    /// A field may correct its text when its editing ends. Returns the text, if it is still the value.
    fn confirm_commit(
        &mut self,
        target: &Locator,
        found: &Found,
        fill: &Fill,
        commit: Commit,
        old: &str,
    ) -> Result<Option<String>> {
        // A recording holds only the reads that were made when it was taken.
        if self.app.info().is_recording() {
            return Ok(None);
        }
        // After Enter, only a number is judged.
        if commit == Commit::Enter && !is_decimal(&fill.value.text) {
            return Ok(None);
        }
        self.await_fresh_tree(found);
        let shown = match self.app.accessibility().text(&found.handle()) {
            // An editor in a row or a dialog goes away when it is done.
            Err(Error::ElementGone | Error::WindowGone) => return Ok(None),
            // Enter may start anything, and what follows it is judged like a press.
            Err(_) if commit == Commit::Enter => return Ok(None),
            shown => shown?,
        };
        if self.matches(found, fill, &shown) != Match::Different {
            return Ok(Some(shown));
        }
        // Enter often consumes the text: a message is sent, an address is rewritten, a form is reset.
        let is_clamped = is_decimal(&fill.value.text)
            && is_decimal(&shown)
            && (shown != old || found.node().role == Role::SpinButton);
        match commit == Commit::Leave || is_clamped {
            true => Err(other_value(target, "changed the text when its editing ended", &shown)),
            false => Ok(None),
        }
    }
}

fn other_value(target: &Locator, what: &str, shown: &str) -> Problem {
    no_effect(target, what)
        .evidence([format!("it shows: \"{}\"", shortened(shown, 200))])
        .cli_hint("look at the app; if that text is the value in the app's format, give it as the step's `shown_as`")
}
