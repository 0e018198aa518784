//! Takes one step of a tool.

mod field;
mod menu;

use std::rc::Rc;

use super::call::Call;
use super::conditions::is_selected;
use super::find::Found;
use super::focus;
use super::reading::{self, DEFAULT_ROWS, Page, Value};
use crate::anchor::View;
use crate::backend::{Capture, Effect};
use crate::backend::{ElementEffect, InputEffect};
use crate::base::keys::Chord;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::{DEFAULT_TIMEOUT, Op, Step, Target};
use crate::tree::Role;

/// What a step has left to wait for.
enum Done {
    /// Its goal already held, so nothing was sent.
    Skipped,
    /// It has seen what it set out to do.
    Seen,
    /// An effect was sent to the app, whose whole tree was this.
    Sent(Rc<Capture>),
}

fn action(found: &Found, name: &str) -> Effect {
    ElementEffect::Action { element: found.handle(), name: name.to_owned() }.into()
}

/// After any other step, an app that ends has crashed.
fn is_for_quitting(step: &Step) -> bool {
    let mut labels = step.target.iter().flat_map(|target| target.written.labels());
    labels.any(|label| {
        ["quit", "exit", "close"].iter().any(|word| label.to_lowercase().starts_with(word))
    })
}

fn opens_dialog(step: &Step, later: &[Step]) -> bool {
    later.first().is_some_and(|next| next.in_dialog && !step.in_dialog)
}

fn unmoved(target: &Target, what: &str) -> Problem {
    Problem::failed(ErrorKind::NoEffect, format!("{} {what}", target.written.describe()))
        .hint("look at the app before you try again")
}

impl Call<'_> {
    /// Returns false if the step was skipped.
    pub fn take(&mut self, index: usize) -> Result<bool> {
        let tool = self.frame.tool;
        let start = self.now();
        let step = &tool.steps[index];
        let later = &tool.steps[index + 1..];
        let is_last = later.is_empty() && tool.checks.is_empty();
        let ending = match !step.skip_if.is_empty() && self.hold_now(&step.skip_if)? {
            true => Done::Skipped,
            false => {
                let had_all_text = self.scope.has_all_text;
                if super::scope::reads_content(step) && !had_all_text {
                    self.scope.has_all_text = true;
                    self.last.take_if(|seen| seen.is_partial);
                }
                let done = self.carry_out(step, later);
                self.scope.has_all_text = had_all_text;
                done.or_else(|problem| self.look_again(problem, step, later))?
            }
        };
        let ended = self.await_goal(&ending, step, later);
        let ended = match ended {
            Err(problem)
                if problem.kind == ErrorKind::Gone
                    && is_last
                    && step.until.is_empty()
                    && is_for_quitting(step) =>
            {
                self.outcome.notes.push("the app ended after the last step".to_owned());
                "the app ended"
            }
            Err(problem) if problem.kind == ErrorKind::AppBusy && step.op.acts() => {
                let message =
                    "the app stopped answering after the step was sent; it may have taken effect"
                        .to_owned();
                return Err(Problem { message, ..problem }
                    .hint("do not repeat the call before you have looked at the app"));
            }
            ended => ended?,
        };
        self.outcome.log.push(format!(
            "{}: {ended} after {} ms",
            self.frame.step,
            (self.now() - start).as_millis()
        ));
        Ok(!matches!(ending, Done::Skipped))
    }

    /// A Mac or Qt app answers a press that opens a dialog only when the dialog has closed. So a press
    /// that was not confirmed counts if what the tool expects of it can be seen, or with nothing expected, a dialog.
    fn look_again(&mut self, problem: Problem, step: &Step, later: &[Step]) -> Result<Done> {
        if problem.kind != ErrorKind::OutcomeUnknown
            || !matches!(step.op, Op::Press { .. } | Op::Menu { .. })
        {
            return Err(problem);
        }
        let is_seen = if !step.until.is_empty() {
            self.await_all(&step.until, step.timeout).is_ok()
        } else if opens_dialog(step, later)
            || (later.is_empty() && self.frame.tool.checks.is_empty())
        {
            let dialog = |call: &mut Self, seen: &Rc<Capture>| {
                call.dialogs.newest_own(seen).ok_or_else(|| problem.clone())
            };
            self.wait(step.timeout, dialog).is_ok()
        } else {
            false
        };
        if !is_seen {
            return Err(problem);
        }
        let step = &self.frame.step;
        self.outcome.notes.push(format!("the app did not confirm {step}, but shows its result"));
        Ok(Done::Seen)
    }

    /// Returns how the wait ended.
    fn await_goal(&mut self, done: &Done, step: &Step, later: &[Step]) -> Result<&'static str> {
        if !matches!(done, Done::Skipped) && !step.until.is_empty() {
            self.await_all(&step.until, step.timeout)?;
        }
        // A step in a dialog waits for that dialog by itself.
        match done {
            Done::Skipped => Ok("skipped, as its goal holds"),
            Done::Sent(before) if step.settle && !opens_dialog(step, later) => {
                self.settle(before, step, later)
            }
            Done::Sent(_) if step.until.is_empty() => Ok("sent"),
            _ => Ok("done"),
        }
    }

    fn carry_out(&mut self, step: &Step, later: &[Step]) -> Result<Done> {
        let Some(target) = &step.target else { return self.raise().map(|()| Done::Seen) };
        match &step.op {
            Op::Press { action: name } => self.act(step, target, |found| action(found, name)),
            Op::Menu { above } => self.choose_from_menu(step, target, above),
            Op::SetValue { value, typed, commit } => {
                let value = value.value(&self.frame.arguments);
                match (self.find(step, target)?.node().is_toggle(), value.as_bool()) {
                    (true, Some(on)) => self.set_toggle(step, target, on),
                    _ => self.set_text(step, target, &value, *typed, *commit, !later.is_empty()),
                }
            }
            Op::SetToggle(value) => self.set_toggle(
                step,
                target,
                value.value(&self.frame.arguments).as_bool() == Some(true),
            ),
            Op::Select => self.select(step, target),
            Op::Keys(chord) => self.press_keys(step, target, chord),
            Op::Focus | Op::RaiseWindow | Op::OpenApp => {
                let is_raise = !matches!(step.op, Op::Focus);
                let element = |found: &Found| {
                    found.seen.handles
                        [if is_raise { found.seen.tree.top_level(found.id) } else { found.id }]
                    .clone()
                };
                self.act(step, target, |found| InputEffect::Focus(element(found)).into())
            }
            &Op::Scroll(direction) => self.act(step, target, |found| {
                ElementEffect::Scroll { element: found.handle(), direction }.into()
            }),
            Op::Reveal => {
                self.act(step, target, |found| ElementEffect::Reveal(found.handle()).into())
            }
            Op::WaitFor => self.find(step, target).map(|_| Done::Seen),
            Op::ReadValue { name, label } => {
                let Found { seen, id } = self.find(step, target)?;
                let text = if *label {
                    seen.tree.label(id).to_owned()
                } else {
                    reading::text_of(self.app, &seen, id)?
                };
                let complete = *label || reading::is_complete(&seen.tree, id);
                Ok(self.give(Value::Text { name: name.clone(), text, complete }))
            }
            Op::ReadRows { name, columns, offset, limit } => {
                let found = self.find(step, target)?;
                let [offset, limit] =
                    [offset, limit].map(|count| count.as_ref()?.count(&self.frame.arguments));
                let page = reading::page(
                    &found.seen.tree,
                    found.id,
                    columns,
                    offset,
                    limit.unwrap_or(DEFAULT_ROWS),
                );
                Ok(self.give(Value::Rows(Page { name: name.clone(), ..page })))
            }
        }
    }

    fn give(&mut self, value: Value) -> Done {
        self.outcome.values.extend((!self.frame.is_helper).then_some(value));
        Done::Seen
    }

    fn act(
        &mut self,
        step: &Step,
        target: &Target,
        effect: impl Fn(&Found) -> Effect,
    ) -> Result<Done> {
        let (found, effect) = self.aim(step, target, effect)?;
        self.send(&found, target, effect)
    }

    /// Sends an effect that can change the app, and notes that it was sent.
    fn send(&mut self, found: &Found, target: &Target, effect: Effect) -> Result<Done> {
        if matches!(effect, Effect::Element(ElementEffect::Action { .. })) {
            self.frame.admission.presses(found.seen.tree.label(found.id));
        }
        let before = self.whole()?;
        let performed = self.perform(&target.written.describe(), effect);
        self.last = None;
        let entry = match &performed {
            Ok(()) => self.frame.step.clone(),
            Err(problem) if problem.kind == ErrorKind::OutcomeUnknown => {
                format!("perhaps {}", self.frame.step)
            }
            Err(_) => return performed.map(|()| Done::Skipped),
        };
        if self.outcome.sent.last() != Some(&entry) {
            self.outcome.sent.push(entry);
        }
        performed.map(|()| Done::Sent(before))
    }

    /// A window on another Space is not in the tree until its app comes forward.
    pub fn fetch_from_afar(&mut self) -> Result<()> {
        let is_hidden =
            |seen: Rc<Capture>| seen.obstacle.is_some() && seen.tree.windows().next().is_none();
        if self.whole().is_ok_and(is_hidden) {
            self.last = None;
            self.perform("the app", InputEffect::Activate.into())?;
        }
        Ok(())
    }

    /// Brings the app's front window forward: a dialog, if one is open.
    pub fn raise(&mut self) -> Result<()> {
        self.fetch_from_afar()?;
        let window = self.wait(DEFAULT_TIMEOUT, |call, seen| {
            let tree = &seen.tree;
            let front = call.app.windows().front_surface()?;
            let rank = |&id: &usize| {
                (tree[id].has_state("modal"), Some(&seen.handles[id]) == front.as_ref())
            };
            let window = tree.windows().max_by_key(rank).map(|id| seen.handles[id].clone());
            window.ok_or_else(|| {
                Problem::failed(ErrorKind::AppNotReady, "the app shows no window").hint("open one")
            })
        })?;
        match self.perform("the front window", InputEffect::Focus(window).into()) {
            // Only keys need it, and those check for themselves.
            Err(problem)
                if problem.kind == ErrorKind::Unsupported && self.frame.step.is_empty() =>
            {
                self.outcome
                    .notes
                    .push(format!("the app was not brought forward: {}", problem.message));
                Ok(())
            }
            raised => raised,
        }
    }

    fn set_toggle(&mut self, step: &Step, target: &Target, on: bool) -> Result<Done> {
        let mut state = self.find(step, target)?.node().toggle_state();
        let mut done = Done::Skipped;
        // One that is mixed may have to pass through the other state.
        for _ in 0..if state.is_none() { 2 } else { 1 } {
            if state == Some(on) {
                break;
            }
            let (found, effect) = self.aim(step, target, |found| action(found, "AXPress"))?;
            let before = self.app.accessibility().read(&found.handle())?.toggle_state();
            if before == Some(on) {
                return Ok(done);
            }
            self.send(&found, target, effect)?;
            // The label may change with the state, and a page may draw the toggle anew.
            state = self.wait(step.timeout, |call, seen| {
                let same = seen.handles.iter().position(|handle| *handle == found.handle());
                let now = call.spot(seen, step, target).map(|now| now.node().toggle_state()).ok();
                let now = now.or(same.map(|id| seen.tree[id].toggle_state()));
                now.filter(|now| *now != before).ok_or_else(|| unmoved(target, "did not change"))
            })?;
            done = Done::Seen;
        }
        if state == Some(on) {
            Ok(done)
        } else {
            Err(unmoved(target, if on { "did not go on" } else { "did not go off" }))
        }
    }

    fn select(&mut self, step: &Step, target: &Target) -> Result<Done> {
        // What is done next goes to all that is selected.
        let is_alone_selected = |found: &Found| {
            let view = View::new(&found.seen.tree);
            let id = found.id;
            let others = view
                .row_of(id)
                .and(view.list_of(id))
                .map_or_else(Vec::new, |list| view.rows_in(list));
            is_selected(&view, id)
                && !others
                    .iter()
                    .any(|&row| Some(row) != view.row_of(id) && is_selected(&view, row[0]))
        };
        if is_alone_selected(&self.find(step, target)?) {
            return Ok(Done::Skipped);
        }
        self.act(step, target, |found| ElementEffect::Select(found.handle()).into())?;
        self.wait(step.timeout, |call, seen| {
            match call.spot(seen, step, target).is_ok_and(|now| is_alone_selected(&now)) {
                true => Ok(Done::Seen),
                false => Err(unmoved(target, "did not become the one that is selected")),
            }
        })
    }

    fn press_keys(&mut self, step: &Step, target: &Target, chord: &Chord) -> Result<Done> {
        let (found, effect) =
            self.aim(step, target, |found| InputEffect::Focus(found.handle()).into())?;
        self.perform(&target.written.describe(), effect)?;
        let tree = &found.seen.tree;
        let clock = self.runtime.clock;
        let is_tab = chord.name().is_some_and(|name| name.ends_with("tab"));
        let is_watched = is_tab || focus::shows_password(tree, tree.top_level(found.id));
        let before = is_watched.then(|| focus::once_named(self.app, clock)).transpose()?;
        // Keys for a whole window go to whatever has the focus in it.
        for id in tree.subtree(found.id).filter(|&id| tree[id].role == Role::Password) {
            if self.app.accessibility().read(&found.seen.handles[id])?.has_state("focused") {
                return Err(Problem::failed(
                    ErrorKind::PasswordField,
                    "a password field has the focus",
                )
                .hint("leave signing in to the person"));
            }
        }
        let done = self.act(step, target, |found| {
            InputEffect::Keys { element: Some(found.handle()), chord: chord.clone() }.into()
        })?;
        // What the next key may do is judged by where this one takes the focus.
        if let Some(before) = before.filter(|_| focus::can_move(tree, found.id, chord)) {
            focus::has_moved(self.app, &before, clock);
        }
        Ok(done)
    }
}
