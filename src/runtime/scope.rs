//! Works out which parts of the tree a tool needs.

use crate::backend::Scope;
use crate::pack::{Condition, Op, Pack, State, Step, Target, Test, Tool};
use crate::tree::Role;

fn conditions(tool: &Tool) -> impl Iterator<Item = &Condition> {
    let of_steps = tool.steps.iter().flat_map(|step| step.skip_if.iter().chain(&step.until));
    tool.conditions().map(|(condition, _)| condition).chain(of_steps).chain(&tool.checks)
}

fn targets(tool: &Tool) -> impl Iterator<Item = &Target> {
    let menus = tool
        .steps
        .iter()
        .flat_map(|step| if let Op::Menu { above } = &step.op { &above[..] } else { &[] });
    tool.targets().chain(menus)
}

fn is_container(target: &Target) -> bool {
    !target.written.family().is_control() && target.written.family() != Role::Text
}

/// Whether the step reads what is inside its element, and not only the element.
pub fn reads_content(step: &Step) -> bool {
    match step.op {
        Op::ReadRows { .. } => true,
        Op::ReadValue { label, .. } => !label && step.target.iter().any(is_container),
        _ => false,
    }
}

fn tests_content(condition: &Condition) -> bool {
    matches!(
        condition.test,
        Test::Equals(..) | Test::Contains(..) | Test::Is(State::HasValue | State::Focused, _)
    ) && is_container(&condition.target)
}

/// Whether not finding an element can lead to an effect or a success, and not only to a longer look.
fn relies_on_absence(tool: &Tool) -> bool {
    tool.steps.iter().any(|step| !step.skip_if.is_empty() || matches!(step.op, Op::Keys(_)))
        || tool.conditions().any(|(_, run_first)| run_first.is_some())
        || conditions(tool).any(|condition| matches!(condition.test, Test::Absent))
}

pub fn of(pack: &Pack, tool: &Tool) -> Scope {
    let tools = pack.with_helpers(tool);
    let anchors: Vec<_> =
        tools.iter().flat_map(|tool| targets(tool)).map(|target| &target.written).collect();
    let has_all_text = tools.iter().any(|tool| conditions(tool).any(tests_content));
    let reads_rows = has_all_text || tools.iter().any(|tool| tool.steps.iter().any(reads_content));
    Scope {
        has_all_text,
        ..crate::action::scope_for(
            &anchors,
            reads_rows,
            tools.iter().any(|tool| relies_on_absence(tool)),
        )
    }
}
