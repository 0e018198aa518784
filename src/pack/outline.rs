//! Describes everything that a tool would do, for the person who is asked to approve it.

use super::{
    CellChoice, Commit, Condition, Extraction, Flow, Items, Op, Operand, Pack, Precondition, State,
    Step, Target, Test, Tool, WindowScope,
};
use crate::base::json;
use crate::base::keys::Chord;
use crate::base::untrusted::cleaned;

fn quoted(operand: &Operand) -> String {
    json::compact(&operand.render(&|name| format!("{{{name}}}")))
}

fn listed(parts: impl IntoIterator<Item = String>, joint: &str) -> String {
    parts.into_iter().collect::<Vec<_>>().join(joint)
}

impl Extraction {
    fn in_words(&self) -> String {
        let pattern = self
            .pattern
            .as_ref()
            .map(|pattern| format!(", cut by {}", json::compact(&pattern.as_str())));
        let table = (!self.table.is_empty())
            .then(|| format!(", looked up in {}", json::compact(&self.table)));
        let name = self.name.as_ref().map(|name| format!(", as {{{name}}}"));
        [pattern, table, name].into_iter().flatten().collect()
    }
}

impl Flow {
    fn in_words(&self) -> String {
        match self {
            Self::If { when, .. } => {
                format!(" {}", listed(when.iter().map(Condition::in_words), " and "))
            }
            Self::IfDialog(_) => String::new(),
            Self::ForEach { name, items: Items::List(list), max, .. } => {
                format!(" of {}, as {{{name}}}, at most {max}", quoted(list))
            }
            Self::ForEach { name, max, .. } => format!(", as {{{name}}}, at most {max}"),
            Self::Repeat { max, .. } => format!(" at most {max} times"),
            Self::Call { tool, with } => format!(
                " {tool}({})",
                listed(with.iter().map(|(name, value)| format!("{name}={}", quoted(value))), ", ")
            ),
            Self::Fail(message) => format!(" with {}", json::compact(message)),
        }
    }
}

/// A line for each step, with those of its blocks indented below it.
fn outline_steps(steps: &[Step], indent: usize, lines: &mut Vec<String>) {
    for (step, number) in steps.iter().zip(1..) {
        lines.push(format!("{:indent$}{number}. {}", "", step.in_words()));
        let [first, otherwise] = step.blocks();
        outline_steps(first, indent + 3, lines);
        lines.extend((!otherwise.is_empty()).then(|| format!("{:indent$}   else", "")));
        outline_steps(otherwise, indent + 3, lines);
    }
}

impl Condition {
    pub fn in_words(&self) -> String {
        let not = |is: bool| if is { "" } else { "not " };
        let test = match &self.test {
            Test::Exists => "is there".to_owned(),
            Test::Absent => "is not there".to_owned(),
            Test::Is(state, is) => {
                let word = match state {
                    State::Selected => "selected",
                    State::Checked => "checked",
                    State::Expanded => "expanded",
                    State::Enabled => "enabled",
                    State::Focused => "focused",
                    State::HasValue => "filled in",
                };
                format!("is {}{word}", not(*is))
            }
            Test::Equals(value, is) => format!("is {}{}", not(*is), quoted(value)),
            Test::Contains(value, is) => format!("does {}contain {}", not(*is), quoted(value)),
            Test::Matches(_, pattern, is) => {
                format!("does {}fit {}", not(*is), json::compact(&pattern.as_str()))
            }
            Test::Same([_, other], is) => format!("is {}{}", not(*is), quoted(other)),
        };
        let subject = match (&self.target, &self.test) {
            (_, Test::Matches(Some(value), ..) | Test::Same([value, _], _)) => quoted(value),
            (target, _) => target.iter().map(|target| target.written.in_words()).collect(),
        };
        format!("{subject} {test}")
    }
}

impl Step {
    pub fn in_words(&self) -> String {
        let detail = match &self.op {
            Op::Press { action } if *action != "AXPress" => format!(", with {action}"),
            Op::SetValue { value, commit: Some(Commit::Enter), .. } => {
                format!(" to {}, then Enter", quoted(value))
            }
            Op::SetValue { value, .. } => format!(" to {}", quoted(value)),
            Op::SetToggle(value) => format!(" to {}", value.render(&|name| format!("{{{name}}}"))),
            Op::Keys(chords) => {
                let name =
                    |chord: &Chord| chord.name().unwrap_or_else(|| format!("{:x?}", chord.symbols));
                format!(": {}", listed(chords.iter().map(name), ", "))
            }
            Op::Type(value) | Op::Choose(value) => format!(": {}", quoted(value)),
            Op::Click { is_right, count, modifiers } => {
                let parts = [
                    is_right.then(|| ", right button".to_owned()),
                    (*count > 1).then(|| format!(", {count} times")),
                ];
                parts
                    .into_iter()
                    .flatten()
                    .chain(modifiers.names().iter().map(|name| format!(", with {name}")))
                    .collect()
            }
            Op::Drag { onto, by } => {
                let onto = onto.iter().map(|onto| format!(" onto {}", onto.written.in_words()));
                onto.chain(
                    by.iter().map(|by| format!(" by {}", listed(by.iter().map(quoted), ", "))),
                )
                .collect()
            }
            Op::AddToSelection => ", as well".to_owned(),
            Op::ContextMenu(path) => format!(": {}", listed(path.iter().map(quoted), " > ")),
            Op::ReadValue { extraction, .. } => extraction.in_words(),
            Op::Assign(value, extraction) => format!(" {}{}", quoted(value), extraction.in_words()),
            Op::Flow(flow) => flow.in_words(),
            _ => String::new(),
        };
        let entry = |target: &Target| {
            let labels = target.written.labels().map(|label| json::compact(&label));
            labels.collect::<Vec<_>>().join(" or ")
        };
        let target = self.target.as_ref().map(|target| match &self.op {
            Op::Menu { above } => format!(
                " {}",
                above.iter().chain([target]).map(entry).collect::<Vec<_>>().join(" > ")
            ),
            _ => format!(" {}", target.written.in_words()),
        });
        let cells = match &self.cells {
            None => String::new(),
            Some(CellChoice::Address(address)) => format!(" at {}", quoted(address)),
            Some(CellChoice::Headers { row, column }) => {
                format!(" in row {} and column {}", quoted(row), quoted(column))
            }
        };
        let conditions = [("unless", &self.skip_if), ("until", &self.until)].into_iter();
        let conditions = conditions.flat_map(|(word, all)| {
            all.iter().map(move |test| format!(", {word} {}", test.in_words()))
        });
        format!(
            "{}{}{cells}{detail}{}",
            self.name,
            target.unwrap_or_default(),
            conditions.collect::<String>()
        )
    }
}

impl Pack {
    /// A warning to show if saving content of this format would upgrade the pack's format.
    pub fn upgrade_notice(&self, format: u32) -> Option<String> {
        let helped =
            self.tools.iter().filter(|tool| tool.conditions().any(|(_, first)| first.is_some()));
        let helped: Vec<&str> = helped.map(|tool| &*tool.name).collect();
        let effect = (!helped.is_empty()).then(|| {
            format!(
                " Then {} will run their `run_first` tool, and not only name it.",
                helped.join(", ")
            )
        });
        let is_raised = self.format < 4 && format >= 4 && !self.tools.is_empty();
        is_raised.then(|| {
            format!(
                "This moves the pack to format {format}, which Ventriloquist cannot read.{}",
                effect.unwrap_or_default()
            )
        })
    }

    /// The lines contain raw pack text, so the caller must escape them before printing.
    pub fn outline(&self, tool: &Tool) -> Vec<String> {
        let mut lines = vec![format!(
            "{}.{} (risk: {}) {}",
            self.app_name,
            tool.name,
            tool.risk.name(),
            cleaned(&tool.description, 1000)
        )];
        lines.extend(tool.params.iter().map(|param| {
            let default =
                param.default.as_ref().map(|value| format!(", by default {}", value.to_json()));
            format!(
                "  takes {{{}}}: {}{} {}",
                param.name,
                param.kind.name(),
                default.unwrap_or_default(),
                cleaned(&param.description, 200)
            )
        }));
        lines.extend(
            (tool.window == WindowScope::Front).then(|| "  works in the front window".to_owned()),
        );
        for precondition in &tool.preconditions {
            if let Precondition::Holds { condition, run_first } = precondition {
                let helper =
                    run_first.as_ref().map(|name| format!(", which `{name}` brings about"));
                lines.push(format!(
                    "  needs that {}{}",
                    condition.in_words(),
                    helper.unwrap_or_default()
                ));
            }
        }
        outline_steps(&tool.steps, 2, &mut lines);
        lines.extend(tool.checks.iter().map(|check| format!("  checks that {}", check.in_words())));
        lines.extend((!tool.on_failure.is_empty()).then(|| "  if that fails".to_owned()));
        outline_steps(&tool.on_failure, 5, &mut lines);
        lines.iter().map(|line| line.trim_end().to_owned()).collect()
    }
}
