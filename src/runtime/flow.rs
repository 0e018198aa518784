//! Branches, loops and calls.

use super::call::Call;
use super::conditions::{await_all, hold_now};
use super::reading::text_of;
use crate::action::{Driver, Ending, Rereads, require_content};
use crate::anchor::{self, View};
use crate::backend::{Capture, Handle};
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::{Arguments, Flow, Items, Operand, Scalar, Step, Target};
use crate::tree::NodeId;

fn over_bound(max: usize, what: &str) -> Problem {
    Problem::failed(ErrorKind::CheckFailed, format!("{what}, and `max` is {max}"))
        .hint("raise the loop's `max`, or narrow what it goes through")
}

/// The element's text, its label, and the labels in its row. A toggle's text alone tells no row from another.
fn content_of(driver: &Driver, view: &View, seen: &Capture, id: NodeId) -> Result<[String; 2]> {
    let tree = view.tree();
    let row = view.row_of(id).into_iter().flatten().flat_map(|&part| tree.subtree(part));
    let labels: Vec<&str> = row.chain([id]).map(|part| tree.label(part)).collect();
    Ok([text_of(driver.app, seen, id)?, labels.join("\n")])
}

fn may_have_more() -> Problem {
    let message =
        "the app may have more such elements than it shows, or has them in several windows";
    Problem::failed(ErrorKind::TreePartial, message)
        .hint("have it show fewer, by a filter or a search")
}

impl Call<'_> {
    pub fn follow(&mut self, step: &Step, flow: &Flow) -> Result<Ending> {
        match flow {
            Flow::If { when, waits, then, otherwise } => {
                let arguments = &self.frame.arguments;
                // After the wait, a condition that cannot be judged still stops the tool.
                let holds = (*waits
                    && await_all(&mut self.driver, when, arguments, step.timeout).is_ok())
                    || hold_now(&mut self.driver, when, arguments)?;
                self.take_block(if holds { then } else { otherwise })?;
            }
            Flow::IfDialog(steps) => {
                match self.driver.wait(step.timeout, |driver, seen| driver.opened_dialog_only(seen))
                {
                    Err(problem) if problem.kind == ErrorKind::DialogMissing => {
                        return Ok(Ending::Skipped);
                    }
                    opened => opened.and_then(|_| self.take_block(steps))?,
                }
            }
            Flow::ForEach { name, items, steps, max } => {
                let before = self.frame.arguments.clone();
                match items {
                    Items::List(list) => self.for_each_item(list, name, steps, *max)?,
                    Items::Matches => step.target.iter().try_for_each(|target| {
                        self.for_each_match(step, target, name, steps, *max)
                    })?,
                }
                self.frame.arguments.restore(name, &before);
            }
            Flow::Repeat { steps, max } => return self.repeat(step, steps, *max),
            Flow::Call { tool, with } => self.call(tool, with)?,
            Flow::Fail(message) => {
                return Err(Problem::failed(
                    ErrorKind::CheckFailed,
                    crate::base::untrusted::cleaned(message, 300),
                )
                .hint("the pack stops here on purpose"));
            }
        }
        if !step.until.is_empty() {
            await_all(&mut self.driver, &step.until, &self.frame.arguments, step.timeout)?;
        }
        Ok(Ending::Done)
    }

    pub fn take_block(&mut self, steps: &[Step]) -> Result<()> {
        let outer = self.driver.sender.step.clone();
        let number = outer.rsplit_once(" (").map_or(&*outer, |(number, _)| number);
        for (index, step) in steps.iter().enumerate() {
            self.runtime.interrupt.check()?;
            self.driver.sender.step = format!("{number}.{} ({})", index + 1, step.name);
            self.begin_step(step);
            self.take(step, &steps[index + 1..], true).map_err(|problem| Problem {
                message: format!("in its step {} ({}): {}", index + 1, step.name, problem.message),
                ..problem
            })?;
        }
        self.driver.sender.step = outer;
        Ok(())
    }

    fn repeat(&mut self, step: &Step, steps: &[Step], max: usize) -> Result<Ending> {
        for round in 0..=max {
            if hold_now(&mut self.driver, &step.until, &self.frame.arguments)? {
                return Ok(if round == 0 { Ending::Skipped } else { Ending::Done });
            }
            if round < max {
                self.take_block(steps)?;
            }
        }
        Err(over_bound(max, "its `until` still does not hold"))
    }

    fn for_each_item(
        &mut self,
        list: &Operand,
        name: &str,
        steps: &[Step],
        max: usize,
    ) -> Result<()> {
        let items = list.value(&self.frame.arguments).items();
        if items.len() > max {
            return Err(over_bound(max, &format!("the list has {} items", items.len())));
        }
        let is_untrusted = self.frame.arguments.is_untrusted(list);
        for item in items {
            self.frame.arguments.set(name, Scalar::string(item), is_untrusted);
            self.take_block(steps)?;
        }
        Ok(())
    }

    /// The elements are fixed at the start. A page may reuse one for other content, so each must still have its text.
    fn for_each_match(
        &mut self,
        step: &Step,
        target: &Target,
        name: &str,
        steps: &[Step],
        max: usize,
    ) -> Result<()> {
        let anchor = target.anchor(&self.frame.arguments);
        let mut rereads = Rereads::default();
        self.need_all_text();
        // The rows of a list must all be counted anew.
        self.driver.scope.accepts_mirror = false;
        self.driver.last.take_if(|seen| seen.is_mirrored);
        let all: Vec<(Handle, [String; 2])> = self.driver.wait(step.timeout, |driver, seen| {
            rereads.require_stable(!seen.changed_during_read.is_empty())?;
            require_content(&seen.tree)?;
            let seen = if step.in_dialog { driver.opened_dialog_only(seen)? } else { seen.clone() };
            let seen = driver.with_loop_element(&seen, &anchor)?;
            let view = View::new(&seen.tree);
            let all = anchor::resolve_all(&view, &anchor).ok_or_else(may_have_more)?;
            all.into_iter()
                .map(|id| Ok((seen.handles[id].clone(), content_of(driver, &view, &seen, id)?)))
                .collect()
        })?;
        if all.len() > max {
            return Err(over_bound(max, &format!("{} elements fit", all.len())));
        }
        for (handle, content) in all {
            self.driver.wait(step.timeout, |driver, seen| {
                let now = seen.handles.iter().position(|other| *other == handle).map(|id| content_of(driver, &View::new(&seen.tree), seen, id));
                match now.transpose()? {
                    Some(now) if now == content => Ok(()),
                    _ => Err(Problem::failed(ErrorKind::ElementChanged, "an element of the loop has gone or changed before its turn")
                        .hint("where the app redraws its list, use `repeat`, or read the names into a list first")),
                }
            })?;
            let [text, _] = content;
            self.frame.arguments.set(name, Scalar::string(text), true);
            self.driver.loop_elements.push((name.to_owned(), handle));
            let taken = self.take_block(steps);
            self.driver.loop_elements.pop();
            taken?;
        }
        Ok(())
    }

    fn call(&mut self, name: &str, with: &[(String, Operand)]) -> Result<()> {
        let own = &self.frame.arguments;
        let given =
            with.iter().map(|(name, value)| (name.clone(), value.value(own).text)).collect();
        // An exit code of 2 would say that nothing ran.
        let mut arguments = Arguments::check(self.pack.tool(name)?, &given)
            .map_err(|problem| Problem { exit: crate::base::Exit::Failed, ..problem })?;
        for (name, _) in with.iter().filter(|(_, value)| own.is_untrusted(value)) {
            arguments.set(name, Operand::Param(name.clone()).value(&arguments), true);
        }
        let step = self.driver.sender.step.clone();
        self.run_helper(name, arguments)?;
        self.driver.sender.step = step;
        Ok(())
    }
}
