//! Works out which parts of the tree a tool needs.

use crate::backend::Scope;
use crate::base::is_switched_on;
use crate::pack::{Condition, Flow, Items, Op, Pack, State, Step, Target, Test, Tool, WindowScope};
use crate::tree::Role;

fn targets(tool: &Tool) -> impl Iterator<Item = &Target> {
    let menus = tool
        .all_steps()
        .into_iter()
        .flat_map(|step| if let Op::Menu { above } = &step.op { &above[..] } else { &[] });
    tool.targets().chain(menus)
}

fn is_container(target: &Target) -> bool {
    !target.written.family().is_control() && target.written.family() != Role::Text
}

/// Whether the step reads what is inside its element, and not only the element.
pub fn reads_content(step: &Step) -> bool {
    match step.op {
        Op::ReadRows { .. }
        | Op::Flow(Flow::ForEach { items: Items::Matches, .. })
        | Op::Choose(_) => true,
        Op::ReadValue { label, .. } => !label && step.target.iter().any(is_container),
        _ => false,
    }
}

fn tests_content(condition: &Condition) -> bool {
    matches!(
        condition.test,
        Test::Equals(..)
            | Test::Contains(..)
            | Test::Matches(..)
            | Test::Is(State::HasValue | State::Focused, _)
    ) && condition.target.iter().any(is_container)
}

/// Whether not finding an element can lead to an effect or a success, and not only to a longer look.
fn relies_on_absence(tool: &Tool) -> bool {
    tool.all_steps().iter().any(|step| {
        !step.skip_if.is_empty() || matches!(step.op, Op::Keys(_) | Op::Type(_) | Op::Flow(_))
    }) || tool.targets().any(|target| target.written.is_positional())
        || tool.conditions().any(|(_, run_first)| run_first.is_some())
        || tool.all_conditions().any(|condition| matches!(condition.test, Test::Absent))
}

/// A page tells of no focus while its window is in the background.
fn tests_focus(tool: &Tool) -> bool {
    tool.all_conditions().any(|condition| matches!(condition.test, Test::Is(State::Focused, _)))
}

pub fn counts_hidden(tool: &Tool) -> bool {
    tool.targets().any(|target| target.written.counts_hidden())
}

pub fn of(pack: &Pack, tool: &Tool) -> Scope {
    let tools = pack.with_helpers(tool);
    let anchors: Vec<_> =
        tools.iter().flat_map(|tool| targets(tool)).map(|target| &target.written).collect();
    let has_all_text = tools.iter().any(|tool| tool.all_conditions().any(tests_content));
    let reads_rows =
        has_all_text || tools.iter().any(|tool| tool.all_steps().into_iter().any(reads_content));
    Scope {
        has_all_text,
        accepts_mirror: !is_switched_on("VENT_NO_MIRROR")
            && !tools.iter().any(|tool| tests_focus(tool)),
        skips_hidden: tools
            .iter()
            .all(|tool| tool.window != WindowScope::Any && !counts_hidden(tool)),
        ..crate::action::scope_for(
            &anchors,
            reads_rows,
            tools.iter().any(|tool| relies_on_absence(tool)),
        )
    }
}
