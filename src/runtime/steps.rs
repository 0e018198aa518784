//! Takes one step of a tool: reads here, and everything else through `action`.

use super::call::Call;
use super::conditions::{await_all, hold_now, require_names};
use super::reading::{self, DEFAULT_ROWS, Page, Value};
use crate::action::{Action, CellPlace, Driver, Ending, Fill, Followup, Found, Locator, Rereads};
use crate::backend::Pointing;
use crate::base::keys::typable;
use crate::base::text::shortened;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::{Arguments, CellChoice, Extracted, Extraction, Op, Operand, Risk, Step, Target};
use crate::policy::Request;
use crate::policy::screen::looks_dangerous;

/// Nested loops multiply, so the whole call has a bound too.
const MAX_STEPS: usize = 10_000;
/// A loop could double a value in each round.
const MAX_VALUE_BYTES: usize = 1_000_000;

fn bad_value(message: &str) -> Problem {
    Problem::failed(ErrorKind::BadArguments, message).hint("check the value that the step is given")
}

fn cell_of(step: &Step, arguments: &Arguments) -> Option<CellPlace> {
    let text = |operand: &Operand| operand.value(arguments).text;
    Some(match step.cells.as_ref()? {
        CellChoice::Address(address) => CellPlace::Address(text(address)),
        CellChoice::Headers { row, column } => {
            CellPlace::Headers { row: text(row), column: text(column) }
        }
    })
}

/// `None` for an op that sends nothing itself.
fn action_of<'a>(
    step: &'a Step,
    arguments: &Arguments,
    typed_text: &'a str,
    format: u32,
) -> Result<Option<Action<'a>>> {
    Ok(Some(match &step.op {
        Op::Press { action } => Action::Press(action),
        Op::Menu { above } => Action::ChooseFromMenu(
            above.iter().map(|menu| Locator::of_step(step, menu, arguments)).collect(),
        ),
        Op::SetValue { value, typed, commit, shown_as } => {
            let fill = Fill {
                value: value.value(arguments),
                typed: *typed,
                at_once: format >= 5 && !typed,
                commit: *commit,
                shown_as: shown_as.as_ref().map(|text| text.value(arguments).text),
            };
            match cell_of(step, arguments) {
                Some(place) => Action::SetCell(place, fill),
                None => Action::SetValue(fill),
            }
        }
        Op::SetToggle(value) => Action::SetToggle(value.value(arguments).as_bool() == Some(true)),
        Op::Select => cell_of(step, arguments).map_or(Action::Select, Action::SelectCell),
        Op::Focus => Action::Focus,
        Op::RaiseWindow | Op::OpenApp => Action::Raise,
        Op::Keys(chords) => match &chords[..] {
            [chord] => Action::Keys(chord.clone()),
            chords => Action::KeySequence(chords),
        },
        Op::Type(_) => Action::Type(typed_text),
        Op::SelectText => Action::SelectText,
        &Op::Click { is_right, count: times, modifiers } => {
            Action::PointAt(match modifiers == Default::default() {
                true => Pointing::Click { at: [0, 0], is_right, times },
                false => Pointing::ModifiedClick { at: [0, 0], is_right, times, modifiers },
            })
        }
        Op::Hover => Action::PointAt(Pointing::Move([0, 0])),
        Op::Drag { onto, by } => {
            let side = |axis: usize| match by {
                Some(by) => by[axis]
                    .value(arguments)
                    .text
                    .parse::<i16>()
                    .map_err(|_| bad_value("`by` is not a distance")),
                None => Ok(0),
            };
            let onto = onto.as_ref().map(|onto| Box::new(Locator::of_step(step, onto, arguments)));
            Action::DragTo { onto, by: [side(0)?.into(), side(1)?.into()] }
        }
        Op::Choose(option) => Action::Choose(option.value(arguments).text),
        Op::AddToSelection => Action::AddToSelection,
        &Op::SetExpanded(is_open) => Action::SetExpanded(is_open),
        Op::ContextMenu(path) => {
            Action::ContextMenu(path.iter().map(|label| label.value(arguments).text).collect())
        }
        Op::Scroll(direction) => Action::Scroll(*direction),
        Op::Reveal => Action::Reveal,
        Op::WaitFor | Op::ReadValue { .. } | Op::ReadRows { .. } | Op::Assign(..) | Op::Flow(_) => {
            return Ok(None);
        }
    }))
}

fn unusable(what: &str, why: &str, text: &str) -> Problem {
    Problem::failed(ErrorKind::CheckFailed, format!("{what} {why}"))
        .evidence([format!("it is: \"{}\"", shortened(text, 200))])
        .hint("look at the app: it does not show what the tool expects")
}

impl Call<'_> {
    /// Returns false if the step was skipped.
    pub fn take(&mut self, step: &Step, later: &[Step], is_nested: bool) -> Result<bool> {
        let tool = self.frame.tool;
        self.steps_taken += 1;
        if self.steps_taken > MAX_STEPS {
            return Err(Problem::failed(
                ErrorKind::CheckFailed,
                format!("the call has taken {MAX_STEPS} steps"),
            )
            .hint("split the work over several calls"));
        }
        let arguments = self.frame.arguments.clone();
        let start = self.driver.now();
        let locator_of = |step| Some(Locator::of_step(step, step.target.as_ref()?, &arguments));
        let await_goal =
            |driver: &mut Driver| await_all(driver, &step.until, &arguments, step.timeout);
        let is_done =
            !step.skip_if.is_empty() && hold_now(&mut self.driver, &step.skip_if, &arguments)?;
        if is_done {
            self.driver.log_ending(Ending::Skipped, start);
            return Ok(false);
        }
        step.targets().try_for_each(|target| require_names(target, &arguments))?;
        let typed_text = match &step.op {
            Op::Type(text) => {
                typable(&text.value(&arguments).text).map_err(|fault| bad_value(&fault))?
            }
            _ => String::new(),
        };
        let ending = match (
            locator_of(step),
            action_of(step, &arguments, &typed_text, self.pack.format)?,
            &step.op,
        ) {
            (.., Op::Flow(flow)) => self.follow(step, flow)?,
            (Some(mut target), Some(action), _) => {
                self.ask_if_destructive(step, &mut target)?;
                let is_known =
                    |step: &&Step| step.targets().all(|target| target.is_known_from(&arguments));
                let followup = Followup {
                    goal: (!step.until.is_empty()).then_some(&await_goal),
                    settle: step.settle,
                    watched: later
                        .iter()
                        .take_while(|step| !step.op.acts() && !matches!(step.op, Op::Flow(_)))
                        .filter(is_known)
                        .filter_map(locator_of)
                        .collect(),
                    next: later
                        .first()
                        .filter(|next| next.op.acts() && next.skip_if.is_empty())
                        .filter(is_known)
                        .and_then(locator_of),
                    opens_dialog: later
                        .first()
                        .is_some_and(|next| next.in_dialog && !step.in_dialog),
                    has_later_steps: is_nested || !later.is_empty(),
                    has_checks: !tool.checks.is_empty(),
                };
                self.driver.perform(&action, &target, &followup)?
            }
            (target, _, op) => {
                match (target, op) {
                    (Some(target), _) => self.read(step, &target)?,
                    (_, Op::Assign(value, extraction)) => {
                        let text = value.value(&arguments).text;
                        if text.len() > MAX_VALUE_BYTES {
                            return Err(bad_value(&format!(
                                "the value has over {MAX_VALUE_BYTES} bytes"
                            )));
                        }
                        let values = extraction
                            .apply(&text)
                            .map_err(|why| unusable("the value", why, &text))?;
                        self.keep(extraction, values, arguments.is_untrusted(value));
                    }
                    _ => self.driver.raise_front_window()?,
                }
                if !step.until.is_empty() {
                    await_all(&mut self.driver, &step.until, &self.frame.arguments, step.timeout)?;
                }
                Ending::Done
            }
        };
        self.driver.log_ending(ending, start);
        Ok(ending != Ending::Skipped)
    }

    /// Text from the app is not trusted to choose a destructive control.
    fn ask_if_destructive(&mut self, step: &Step, target: &mut Locator) -> Result<()> {
        let arguments = &self.frame.arguments;
        let (labels, menus): (&[Operand], &[Target]) = match &step.op {
            Op::ContextMenu(path) => (path, &[]),
            Op::Choose(option) => (std::slice::from_ref(option), &[]),
            Op::SetValue { value, .. }
                if arguments.is_untrusted(value)
                    && self
                        .driver
                        .find(target)
                        .map(|found| crate::action::is_drop_down(&found.seen.tree, found.id))? =>
            {
                (std::slice::from_ref(value), &[])
            }
            Op::Menu { above } => (&[], above),
            Op::Hover | Op::Reveal | Op::Scroll(_) | Op::Focus | Op::SelectText => return Ok(()),
            _ => (&[], &[]),
        };
        target.is_untrusted = labels.iter().any(|label| arguments.is_untrusted(label))
            || step.targets().any(|target| target.is_untrusted(arguments));
        if !target.is_untrusted
            || self.driver.sender.admission.as_ref().is_none_or(|call| call.risk == Risk::High)
        {
            return Ok(());
        }
        let mut must_ask = labels.iter().any(|label| looks_dangerous(&label.value(arguments).text));
        for named in step.targets().chain(menus) {
            // A menu's item may not be there until the menu opens.
            must_ask |= match step.op {
                Op::Menu { .. } => named.anchor(arguments).labels().any(looks_dangerous),
                _ => self.driver.find(&Locator::of_step(step, named, arguments))?.looks_dangerous(),
            };
        }
        if must_ask {
            let request = Request { pack: self.pack, tool: self.frame.tool, arguments };
            self.driver.sender.admission = Some(self.runtime.policy.admit_as_high(&request)?);
            self.driver.last = None;
        }
        Ok(())
    }

    fn keep(
        &mut self,
        extraction: &Extraction,
        Extracted { own, groups }: Extracted,
        is_untrusted: bool,
    ) {
        let all = extraction.name.clone().map(|name| (name, own)).into_iter().chain(groups);
        // Before format 5, a name is only a label for the result.
        all.filter(|_| self.pack.format >= 5)
            .for_each(|(name, value)| self.frame.arguments.set(&name, value, is_untrusted));
    }

    pub fn need_all_text(&mut self) {
        if !std::mem::replace(&mut self.driver.scope.has_all_text, true) {
            self.driver.last.take_if(|seen| seen.is_partial);
        }
    }

    fn read(&mut self, step: &Step, target: &Locator) -> Result<()> {
        let had_all_text = self.driver.scope.has_all_text;
        if super::scope::reads_content(step) {
            self.need_all_text();
        }
        let cell = cell_of(step, &self.frame.arguments);
        let start = self.driver.now();
        let mut rereads = Rereads::default();
        // The text may not have arrived yet, so a miss of the pattern is waited out.
        let found = self.driver.find_and(target, |driver, found| {
            found.require_whole_content()?;
            let Op::ReadValue { extraction, label, .. } = &step.op else {
                return Ok((found, None));
            };
            // Nothing but time tells an empty page from one that is still loading.
            if !label
                && reading::is_blank_page(&found.seen.tree, found.id)
                && (driver.now() - start < step.timeout || found.node().has_state("busy"))
            {
                return Err(Problem::failed(
                    ErrorKind::AppNotReady,
                    format!("{} is still loading", target.name),
                )
                .hint("try again, or raise the step's `timeout_s`"));
            }
            let text = if let Some(place) = &cell {
                driver.cell(&found, place)?.text
            } else if *label {
                found.seen.tree.label(found.id).to_owned()
            } else {
                reading::text_of(driver.app, &found.seen, found.id)?
            };
            let values = extraction
                .apply(&text)
                .map_err(|why| unusable(&format!("the text of {}", target.name), why, &text))?;
            Ok((found, Some(values)))
        });
        self.driver.scope.has_all_text = had_all_text;
        let (Found { seen, id }, values) = found?;
        let value = match (&step.op, values) {
            (Op::ReadValue { extraction, label, is_output }, Some(values)) => {
                let own = values.own.clone();
                self.keep(extraction, values, true);
                if let Some(name) = extraction
                    .name
                    .clone()
                    .filter(|_| *is_output && self.pack.format >= 5 && !self.frame.is_helper)
                {
                    self.outcome.outputs.insert(name, own.to_json());
                }
                Value::Text {
                    name: extraction.name.clone(),
                    text: own.text,
                    complete: *label || cell.is_some() || reading::is_complete(&seen.tree, id),
                }
            }
            (Op::ReadRows { name, columns, offset, limit }, _) => {
                let [offset, limit] =
                    [offset, limit].map(|count| count.as_ref()?.count(&self.frame.arguments));
                let list = Found { seen, id };
                let limit = limit.unwrap_or(DEFAULT_ROWS);
                let is_shown_only = self.pack.format < 5
                    || step.targets().any(|list| list.written.is_for_shown_rows());
                let page = match &cell {
                    Some(CellPlace::Address(range)) => {
                        reading::range(&self.driver, &list, range, columns)?
                    }
                    _ if is_shown_only => {
                        reading::page(&list.seen.tree, id, columns, offset, limit)
                    }
                    // The list may change while it is scrolled through, and is then read again.
                    _ => self.driver.find_and(target, |driver, list| {
                        list.require_whole_content()?;
                        reading::page_of_all(driver, &list, columns, offset, limit, &mut rereads)
                    })?,
                };
                Value::Rows(Page { name: name.clone(), ..page })
            }
            _ => return Ok(()),
        };
        self.outcome.values.extend((!self.frame.is_helper).then_some(value));
        Ok(())
    }
}
