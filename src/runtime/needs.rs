//! The real input that a tool needs, so that a desktop which lacks it can refuse before the first step.

use crate::backend::{App, Need};
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::{Commit, Flow, Op, Pack, Step, Tool};
use crate::tree::Role;

fn need_of(step: &Step, app: &dyn App) -> Option<Need> {
    // A page's fields take text only through the keyboard.
    let is_browser = ["Chromium", "Gecko"].iter().any(|name| app.info().toolkit.starts_with(name));
    let is_for_field = step.target.as_ref().is_some_and(|target| {
        matches!(Role::parse(target.written.role()), Role::TextField | Role::TextArea)
    });
    match &step.op {
        Op::Keys(_) | Op::Type(_) => Some(Need::Keys),
        Op::SetValue { typed, commit, .. }
            if *typed
                || *commit == Some(Commit::Enter)
                || step.cells.is_some()
                || (is_browser && is_for_field) =>
        {
            Some(Need::Keys)
        }
        Op::Click { .. }
        | Op::AddToSelection
        | Op::Hover
        | Op::Drag { .. }
        | Op::ContextMenu(_) => Some(Need::Pointer),
        _ => None,
    }
}

/// Each need, with the first step that has it. Steps in branches do not count, as they may never be taken.
fn of_tool<'p>(pack: &'p Pack, tool: &'p Tool, app: &dyn App) -> Vec<(Need, &'p Step)> {
    let mut all: Vec<(Need, &Step)> = Vec::new();
    let mut waiting: Vec<&Step> = tool.steps.iter().rev().collect();
    let mut called = Vec::new();
    // A dialog takes the focus as it opens, and passes it to its window as it closes.
    let mut has_dialog = false;
    while let Some(step) = waiting.pop() {
        match &step.op {
            Op::Flow(Flow::Call { tool, .. }) if !called.contains(&tool) => {
                called.push(tool);
                waiting.extend(
                    pack.tool(tool).into_iter().flat_map(|callee| callee.steps.iter().rev()),
                );
            }
            Op::Flow(Flow::ForEach { steps, .. } | Flow::Repeat { steps, .. }) => {
                waiting.extend(steps.iter().rev())
            }
            _ => {
                let need = need_of(step, app);
                has_dialog |= step.in_dialog;
                let focus = (need == Some(Need::Keys) && !has_dialog).then_some(Need::Focus);
                for need in need.into_iter().chain(focus) {
                    if all.iter().all(|(known, _)| *known != need) {
                        all.push((need, step));
                    }
                }
            }
        }
    }
    all
}

/// With `may_ask`, the desktop may ask the person for permission.
pub fn require(pack: &Pack, tool: &Tool, app: &dyn App, may_ask: bool) -> Result<()> {
    for (need, step) in of_tool(pack, tool, app) {
        let input = app.input();
        if let Some(lack) = if may_ask { input.request(need) } else { input.limitation(need) } {
            return Err(Problem::failed(
                ErrorKind::Unsupported,
                format!("it has a `{}` step, and {}", step.name, lack.cause),
            )
            .hint(lack.remedy));
        }
    }
    Ok(())
}
