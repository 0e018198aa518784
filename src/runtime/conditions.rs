//! Decides whether a condition holds.

use std::time::Duration;

use super::call::Call;
use super::find::doubt_torn;
use super::reading::text_of;
use super::window_filter::{Purpose, locate};
use crate::anchor::{Anchor, Outcome, View};
use crate::backend::{App, Capture};
use crate::base::text::shortened;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::{Arguments, Condition, DEFAULT_TIMEOUT, State, Test};
use crate::tree::NodeId;

const FAILED: ErrorKind = ErrorKind::CheckFailed;
const UNEXPECTED: &str = "look at the app: it did not do what the tool expects";

/// A cell or a label is selected when its row is.
pub fn is_selected(view: &View, id: NodeId) -> bool {
    let tree = view.tree();
    tree[id].is_selected()
        || view.row_of(id).is_some_and(|row| row.iter().any(|&part| tree[part].is_selected()))
}

/// Fails with the kind `check-failed` if the condition does not hold.
pub fn judge(
    app: &dyn App,
    seen: &Capture,
    condition: &Condition,
    arguments: &Arguments,
    resolver: &dyn Fn(&View, &Anchor) -> Outcome,
) -> Result<()> {
    let anchor = condition.target.anchor(arguments);
    let shown = condition.target.written.describe();
    let view = View::new(&seen.tree);
    let unmet = |what: &str| Problem::failed(FAILED, format!("{shown} {what}")).hint(UNEXPECTED);
    let id = match (
        locate(&view, &anchor, resolver(&view, &anchor), &shown, Purpose::Read),
        &condition.test,
    ) {
        (Err(problem), _) if problem.kind == ErrorKind::AnchorLost && seen.obstacle.is_some() => {
            return Err(Problem { kind: ErrorKind::AppNotReady, ..problem });
        }
        (Err(problem), Test::Absent) if problem.kind == ErrorKind::AnchorLost => return Ok(()),
        (Err(problem), _) if problem.kind == ErrorKind::AnchorLost => {
            return Err(Problem { kind: FAILED, ..problem }.hint(UNEXPECTED));
        }
        (found, _) => found?,
    };
    let node = &seen.tree[id];
    let text = || text_of(app, seen, id);
    let compare = |holds: &dyn Fn(&str) -> bool, wanted: bool, what: [&str; 2]| {
        let live = text()?;
        let shown = [format!("it shows: \"{}\"", shortened(&live, 200))];
        if holds(&live) == wanted {
            Ok(())
        } else {
            Err(unmet(what[usize::from(wanted)]).evidence(shown))
        }
    };
    let (state, wanted) = match &condition.test {
        Test::Exists => return Ok(()),
        Test::Absent => return Err(unmet("is there")),
        Test::Equals(operand, wanted) => {
            let holds = |live: &str| operand.value(arguments).is_shown_as(live);
            return compare(&holds, *wanted, ["has the value", "does not have the value"]);
        }
        Test::Contains(operand, wanted) => {
            let value = operand.value(arguments);
            let holds = |live: &str| live.contains(&value.text) || value.is_shown_as(live);
            return compare(&holds, *wanted, ["contains the value", "does not contain the value"]);
        }
        Test::Is(state, wanted) => (state, *wanted),
    };
    let (is, word) = match state {
        State::Selected => (is_selected(&view, id), "selected"),
        State::Checked => {
            (node.toggle_state().ok_or_else(|| unmet("is neither on nor off"))?, "checked")
        }
        State::Expanded => (node.has_state("expanded"), "expanded"),
        State::Enabled => (node.is_enabled(), "enabled"),
        State::Focused => {
            (seen.tree.subtree(id).any(|inner| seen.tree[inner].has_state("focused")), "focused")
        }
        State::HasValue => (!text()?.trim().is_empty(), "filled in"),
    };
    if is == wanted {
        Ok(())
    } else {
        Err(unmet(&format!("is {}{word}", if is { "" } else { "not " })))
    }
}

impl Call<'_> {
    fn judge_all(&self, seen: &Capture, conditions: &[Condition]) -> Result<()> {
        conditions.iter().try_for_each(|condition| {
            judge(self.app, seen, condition, &self.frame.arguments, self.runtime.resolver)
        })
    }

    /// Waits only while that cannot be decided, and then fails: neither answer would be safe.
    pub fn hold_now(&mut self, conditions: &[Condition]) -> Result<bool> {
        let mut torn_looks = 0;
        self.wait(DEFAULT_TIMEOUT, |call, seen| {
            doubt_torn(!seen.changed_during_read.is_empty(), &mut torn_looks)?;
            match call.judge_all(seen, conditions) {
                Err(problem) if problem.kind != FAILED => Err(problem),
                judged => Ok(judged.is_ok()),
            }
        })
    }

    pub fn await_all(&mut self, conditions: &[Condition], limit: Duration) -> Result<()> {
        let has_absence = conditions.iter().any(|own| matches!(own.test, Test::Absent));
        let mut torn_looks = 0;
        let judged = self.wait(limit, |call, seen| {
            call.judge_all(seen, conditions)?;
            doubt_torn(has_absence && !seen.changed_during_read.is_empty(), &mut torn_looks)
        });
        judged.map_err(|problem| {
            if problem.kind.is_anchor_miss() {
                Problem { kind: FAILED, ..problem }
            } else {
                problem
            }
        })
    }
}
