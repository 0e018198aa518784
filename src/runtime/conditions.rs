//! Decides whether a condition holds.

use std::sync::Arc;
use std::time::Duration;

use super::reading::text_of;
use crate::action::{Driver, Lookup, Purpose, Rereads, is_expanded, is_selected, locate};
use crate::anchor::{self, Absence, Anchor, Outcome, View};
use crate::backend::{App, Capture};
use crate::base::text::shortened;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::{Arguments, Condition, DEFAULT_TIMEOUT, State, Target, Test};

const FAILED: ErrorKind = ErrorKind::CheckFailed;
const UNEXPECTED: &str = "look at the app: it did not do what the tool expects";

/// Fails with the kind `check-failed` if the condition does not hold.
pub fn judge(
    app: &dyn App,
    seen: &Capture,
    condition: &Condition,
    arguments: &Arguments,
    resolver: &dyn Fn(&View, &Anchor) -> Outcome,
) -> Result<()> {
    let Some(target) = &condition.target else { return judge_values(condition, arguments) };
    require_names(target, arguments)?;
    let anchor = target.anchor(arguments);
    let shown = target.written.describe();
    let view = View::new(&seen.tree);
    let unmet = |what: &str| Problem::failed(FAILED, format!("{shown} {what}")).hint(UNEXPECTED);
    let id = match (
        locate(&view, &anchor, resolver(&view, &anchor), &shown, Purpose::Read),
        &condition.test,
    ) {
        (Err(problem), _) if problem.kind == ErrorKind::AnchorLost && seen.obstacle.is_some() => {
            return Err(Problem { kind: ErrorKind::AppNotReady, ..problem });
        }
        (Err(problem), Test::Absent) if problem.kind == ErrorKind::AnchorLost => {
            return match anchor::absence(&view, &anchor) {
                Absence::Certain => Ok(()),
                Absence::ShownAsCells => Err(unmet("is there")),
                Absence::MayBeUnbuilt => {
                    Err(partly_read(format!("{shown} may be in a row that is off screen")))
                }
            };
        }
        (Err(problem), _) if problem.kind == ErrorKind::AnchorLost => {
            return Err(Problem { kind: FAILED, ..problem }.hint(UNEXPECTED));
        }
        (found, _) => found?,
    };
    let node = &seen.tree[id];
    let text = |wanted: bool| match wanted || super::is_complete(&seen.tree, id) {
        true => text_of(app, seen, id),
        // The text that it must not have may be in the rest.
        false => {
            Err(partly_read(format!("{shown} has content that is off screen, or was not read")))
        }
    };
    let compare = |holds: &dyn Fn(&str) -> bool, wanted: bool, what: [&str; 2]| {
        let live = text(wanted)?;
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
            // Every text contains an empty one, so that would be a check that cannot fail.
            let holds = |live: &str| match value.text.as_str() {
                "" => live.trim().is_empty(),
                part => live.contains(part) || value.is_shown_as(live),
            };
            return compare(&holds, *wanted, ["contains the value", "does not contain the value"]);
        }
        Test::Matches(_, pattern, wanted) => {
            return compare(
                &|live| pattern.is_match(live),
                *wanted,
                ["fits the pattern", "does not fit the pattern"],
            );
        }
        Test::Same(..) => return judge_values(condition, arguments),
        Test::Is(state, wanted) => (state, *wanted),
    };
    let (is, word) = match state {
        State::Selected => (is_selected(&view, id), "selected"),
        State::Checked => {
            (node.toggle_state().ok_or_else(|| unmet("is neither on nor off"))?, "checked")
        }
        State::Expanded => (is_expanded(&seen.tree, id) == Some(true), "expanded"),
        State::Enabled => (node.is_enabled(), "enabled"),
        State::Focused => {
            (seen.tree.subtree(id).any(|inner| seen.tree[inner].has_state("focused")), "focused")
        }
        State::HasValue => (!text(wanted)?.trim().is_empty(), "filled in"),
    };
    if is == wanted {
        Ok(())
    } else {
        Err(unmet(&format!("is {}{word}", if is { "" } else { "not " })))
    }
}

fn partly_read(message: String) -> Problem {
    Problem::failed(ErrorKind::TreePartial, message)
        .hint("have the app show fewer rows, by a filter or a search")
}

fn judge_values(condition: &Condition, arguments: &Arguments) -> Result<()> {
    let holds = match &condition.test {
        Test::Matches(Some(value), pattern, wanted) => {
            pattern.is_match(&value.value(arguments).text) == *wanted
        }
        Test::Same([value, other], wanted) => {
            value.value(arguments).is_shown_as(&other.value(arguments).text) == *wanted
        }
        _ => false,
    };
    let unmet = || {
        Problem::failed(FAILED, format!("it is not true that {}", condition.in_words()))
            .hint(UNEXPECTED)
    };
    holds.then_some(()).ok_or_else(unmet)
}

/// An empty variable would let the anchor fit any element.
pub fn require_names(target: &Target, arguments: &Arguments) -> Result<()> {
    target.fault_with(arguments).map_or(Ok(()), |fault| {
        Err(Problem::failed(ErrorKind::BadArguments, fault).hint("check the step that sets it"))
    })
}

fn judge_all(
    driver: &mut Driver,
    seen: &Arc<Capture>,
    conditions: &[Condition],
    arguments: &Arguments,
) -> Result<()> {
    conditions.iter().try_for_each(|condition| {
        let part = condition.target.as_ref().map_or(Ok(Arc::clone(seen)), |target| {
            require_names(target, arguments)?;
            // An earlier condition may have scrolled a list.
            let seen = if driver.last.is_some() { driver.look()? } else { Arc::clone(seen) };
            let seen = driver.with_all_rows(seen, &target.anchor(arguments))?;
            driver.with_loop_element(&seen, &target.written)
        })?;
        let judged = judge(driver.app, &part, condition, arguments, driver.resolver);
        driver.note_check(|| condition.in_words(), judged.is_ok());
        if let Some(target) = &condition.target {
            let resolver = driver.resolver;
            let is_wanted = driver.history.is_some();
            let lookup = || {
                let anchor = target.anchor(arguments).into_owned();
                let found =
                    is_wanted.then(|| resolver(&View::new(&part.tree), &anchor).node()).flatten();
                Lookup { anchor, written: target.written.clone(), seen: Arc::clone(&part), found }
            };
            driver.note_lookup(lookup, judged.as_ref().err());
        }
        judged
    })
}

/// Waits only while the answer cannot be told, and then fails, because neither answer would be safe.
pub fn hold_now(
    driver: &mut Driver,
    conditions: &[Condition],
    arguments: &Arguments,
) -> Result<bool> {
    if conditions.iter().all(|condition| condition.target.is_none()) {
        return Ok(conditions.iter().all(|condition| judge_values(condition, arguments).is_ok()));
    }
    let mut rereads = Rereads::default();
    driver.wait(DEFAULT_TIMEOUT, |driver, seen| {
        rereads.require_stable(!seen.changed_during_read.is_empty())?;
        match judge_all(driver, seen, conditions, arguments) {
            Err(problem) if problem.kind != FAILED => Err(problem),
            judged => Ok(judged.is_ok()),
        }
    })
}

pub fn await_all(
    driver: &mut Driver,
    conditions: &[Condition],
    arguments: &Arguments,
    limit: Duration,
) -> Result<()> {
    let has_absence = conditions.iter().any(|condition| matches!(condition.test, Test::Absent));
    let mut rereads = Rereads::default();
    let judged = driver.wait(limit, |driver, seen| {
        judge_all(driver, seen, conditions, arguments)?;
        rereads.require_stable(has_absence && !seen.changed_during_read.is_empty())
    });
    judged.map_err(|problem| {
        if problem.kind.is_anchor_miss() { Problem { kind: FAILED, ..problem } } else { problem }
    })
}
