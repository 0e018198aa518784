//! What vent asks once the steps are known: names, parameters, and how general the tool is.

use super::Args;
use super::commands::Choices;
use crate::base::Result;
use crate::base::clock::Interrupt;
use crate::base::text::shortened;
use crate::cli::{Context, ask, review};
use crate::pack;
use crate::pack::build::{Binding, Plan, require_name};

impl Args {
    /// Asks until the answer is a valid name. An empty answer means `usual`.
    fn name(
        &self,
        ctx: &Context,
        question: &str,
        usual: &str,
        interrupt: &Interrupt,
    ) -> Result<String> {
        loop {
            let answer =
                if self.yes { Some(String::new()) } else { ask::text(ctx, question, interrupt) };
            let answer = Some(answer.ok_or_else(|| ask::unanswered(interrupt))?)
                .filter(|text| !text.is_empty())
                .unwrap_or_else(|| usual.to_owned());
            match require_name("tool or parameter", &answer) {
                Err(problem) if answer != "-" || usual.is_empty() => {
                    if self.yes {
                        return Err(problem);
                    } else {
                        ctx.term.problem(&problem)
                    }
                }
                _ => return Ok(answer),
            }
        }
    }

    /// Only a person at a terminal is asked. Answers that are piped in would go to the wrong questions.
    pub(super) fn agrees(
        &self,
        ctx: &Context,
        question: &str,
        usual: bool,
        interrupt: &Interrupt,
    ) -> Result<bool> {
        if self.yes || !ctx.term.is_interactive() {
            return Ok(usual);
        }
        let answer = ask::text(
            ctx,
            &format!("{question} [{}]", if usual { "Y/n" } else { "y/N" }),
            interrupt,
        );
        Ok(match &*answer.ok_or_else(|| ask::unanswered(interrupt))?.to_lowercase() {
            "" => usual,
            answer => matches!(answer, "y" | "yes"),
        })
    }

    pub(super) fn plan(
        &self,
        ctx: &Context,
        steps: Vec<pack::build::RecordedStep>,
        choices: &Choices,
        interrupt: &Interrupt,
    ) -> Result<Plan> {
        let mut plan = Plan { steps, ..Plan::default() };
        plan.name = self
            .name
            .clone()
            .map_or_else(|| self.name(ctx, "The tool's name:", "", interrupt), Ok)?;
        let asked = || {
            if self.yes { Some(String::new()) } else { ask::text(ctx, "What it does:", interrupt) }
        };
        plan.description =
            self.description.clone().or_else(asked).ok_or_else(|| ask::unanswered(interrupt))?;
        if plan.description.is_empty() {
            ctx.term.warning(
                "the tool has no description, and agents choose tools by it",
                "give one with --description",
            );
        }
        for (step, variable) in plan
            .steps
            .iter()
            .enumerate()
            .filter_map(|(step, taken)| Some((step, taken.variable.as_ref()?)))
        {
            let example_of = |param: &Binding| {
                plan.steps[param.step].variable.as_ref().map(|variable| &variable.example)
            };
            let same = plan
                .params
                .iter()
                .find(|param| example_of(param) == Some(&variable.example))
                .map(|param| param.name.clone());
            let is_taken = plan.params.iter().any(|param| param.name == variable.name);
            let usual = match same {
                _ if variable.example.is_boolean() || variable.example == "" => "-".to_owned(),
                Some(name) => name,
                None if is_taken => {
                    format!("{}_{}", shortened(&variable.name, 50).replace('.', ""), step + 1)
                }
                None => variable.name.clone(),
            };
            let question = format!(
                "Step {} has {}. Its parameter, or - to keep it fixed [{usual}]:",
                step + 1,
                shortened(&variable.example.to_string(), 60)
            );
            let name = choices
                .names
                .get(&step)
                .cloned()
                .map_or_else(|| self.name(ctx, &question, &usual, interrupt), Ok)?;
            plan.params.extend((name != "-").then(|| Binding {
                step,
                name,
                description: String::new(),
            }));
        }
        for (index, taken) in plan.steps.iter().enumerate() {
            let number = index + 1;
            if let Some(shown) = &taken.shown_record {
                // After a step that takes an argument, another record is likely to be shown.
                let usual = self.any_record || plan.params.iter().any(|param| param.step < index);
                let question = format!(
                    "Step {number} was done while {:?} was shown. Is it for whichever record is shown?",
                    shortened(&shown.name, 60)
                );
                plan.for_any_record
                    .extend(self.agrees(ctx, &question, usual, interrupt)?.then_some(index));
            }
            let usual = choices.optional.contains(&index);
            let question = format!(
                "Step {number} answers a message. Should the tool go on if that does not come?"
            );
            if usual || (taken.is_in_alert && self.agrees(ctx, &question, false, interrupt)?) {
                plan.optional.push(index);
            }
        }
        let question =
            "It is tied to this window's title. Have it work in whichever window is in front?";
        plan.is_for_any_window = self.any_window
            || (!self.yes && plan.is_pinned() && review::confirm(ctx, question, interrupt)?);
        Ok(plan)
    }
}
