//! Takes one step of a tool: reads here, and everything else through `action`.

use super::call::Call;
use super::conditions::{await_all, hold_now};
use super::reading::{self, DEFAULT_ROWS, Page, Value};
use crate::action::{Action, Driver, Ending, Fill, Followup, Found, Locator};
use crate::base::Result;
use crate::pack::{Arguments, Op, Step};

/// `None` for an op that only reads.
fn action_of<'a>(step: &'a Step, arguments: &Arguments) -> Option<Action<'a>> {
    Some(match &step.op {
        Op::Press { action } => Action::Press(action),
        Op::Menu { above } => Action::ChooseFromMenu(
            above.iter().map(|menu| Locator::of_step(step, menu, arguments)).collect(),
        ),
        Op::SetValue { value, typed, commit, shown_as } => Action::SetValue(Fill {
            value: value.value(arguments),
            typed: *typed,
            commit: *commit,
            shown_as: shown_as.as_ref().map(|text| text.value(arguments).text),
        }),
        Op::SetToggle(value) => Action::SetToggle(value.value(arguments).as_bool() == Some(true)),
        Op::Select => Action::Select,
        Op::Focus => Action::Focus,
        Op::RaiseWindow | Op::OpenApp => Action::Raise,
        Op::Keys(chord) => Action::Keys(chord.clone()),
        Op::Scroll(direction) => Action::Scroll(*direction),
        Op::Reveal => Action::Reveal,
        Op::WaitFor | Op::ReadValue { .. } | Op::ReadRows { .. } => return None,
    })
}

impl Call<'_> {
    /// Returns false if the step was skipped.
    pub fn take(&mut self, index: usize) -> Result<bool> {
        let tool = self.frame.tool;
        let step = &tool.steps[index];
        let later = &tool.steps[index + 1..];
        let arguments = self.frame.arguments.clone();
        let start = self.driver.now();
        let locator_of = |step| Some(Locator::of_step(step, step.target.as_ref()?, &arguments));
        let await_goal =
            |driver: &mut Driver| await_all(driver, &step.until, &arguments, step.timeout);
        let is_done =
            !step.skip_if.is_empty() && hold_now(&mut self.driver, &step.skip_if, &arguments)?;
        let ending = match (locator_of(step), action_of(step, &arguments)) {
            _ if is_done => Ending::Skipped,
            (Some(target), Some(action)) => {
                let followup = Followup {
                    goal: (!step.until.is_empty()).then_some(&await_goal),
                    settle: step.settle,
                    watched: later
                        .iter()
                        .take_while(|step| !step.op.acts())
                        .filter_map(locator_of)
                        .collect(),
                    opens_dialog: later
                        .first()
                        .is_some_and(|next| next.in_dialog && !step.in_dialog),
                    has_later_steps: !later.is_empty(),
                    has_checks: !tool.checks.is_empty(),
                };
                self.driver.perform(&action, &target, &followup)?
            }
            (target, _) => {
                match target {
                    Some(target) => self.read(step, &target)?,
                    None => self.driver.raise_front_window()?,
                }
                if !step.until.is_empty() {
                    await_goal(&mut self.driver)?;
                }
                Ending::Done
            }
        };
        self.driver.log_ending(ending, start);
        Ok(ending != Ending::Skipped)
    }

    fn read(&mut self, step: &Step, target: &Locator) -> Result<()> {
        let had_all_text = self.driver.scope.has_all_text;
        if super::scope::reads_content(step) && !had_all_text {
            self.driver.scope.has_all_text = true;
            self.driver.last.take_if(|seen| seen.is_partial);
        }
        let found = self.driver.find(target);
        self.driver.scope.has_all_text = had_all_text;
        let Found { seen, id } = found?;
        let value = match &step.op {
            Op::ReadValue { name, label: true } => Value::Text {
                name: name.clone(),
                text: seen.tree.label(id).to_owned(),
                complete: true,
            },
            Op::ReadValue { name, .. } => Value::Text {
                name: name.clone(),
                text: reading::text_of(self.driver.app, &seen, id)?,
                complete: reading::is_complete(&seen.tree, id),
            },
            Op::ReadRows { name, columns, offset, limit } => {
                let [offset, limit] =
                    [offset, limit].map(|count| count.as_ref()?.count(&self.frame.arguments));
                let page =
                    reading::page(&seen.tree, id, columns, offset, limit.unwrap_or(DEFAULT_ROWS));
                Value::Rows(Page { name: name.clone(), ..page })
            }
            _ => return Ok(()),
        };
        self.outcome.values.extend((!self.frame.is_helper).then_some(value));
        Ok(())
    }
}
