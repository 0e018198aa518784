//! Checks a pack's anchors against the app's current state. It only reads the app.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::attach::window_filter;
use super::conditions;
use crate::action::{Locator, Purpose, locate, require_content};
use crate::anchor::{self, Anchor, Explanation, Outcome, View};
use crate::backend::{App, Capture, Handle};
use crate::base::{Exit, Problem, Result};
use crate::pack::{
    Arguments, Condition, Op, Pack, Precondition, Step, Target, Test, Tool, flattened,
};
use crate::tree::{NodeId, Role, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(rename = "Standing"))]
#[serde(rename_all = "snake_case")]
pub enum AnchorStatus {
    Resolved,
    /// It is not there, and is not expected to be until something is done.
    NotReachable,
    Drifted,
    Ambiguous,
    Lost,
}

impl AnchorStatus {
    pub fn is_failure(self) -> bool {
        self > Self::NotReachable
    }
}

/// One distinct anchor of the pack.
pub struct Checked<'p> {
    /// The first tool and op that use it.
    pub tool: &'p str,
    pub op: &'static str,
    pub anchor: &'p Anchor,
    pub standing: AnchorStatus,
    /// Can be set for a resolved anchor too, if the element is only read and its identifier
    /// matches.
    pub drift: bool,
    /// Why it did not resolve, without any text from the app.
    pub reason: String,
    /// Set only for a control, or a label that the pack lists. Other labels may be private content.
    pub live_label: String,
    /// For a failure.
    pub explanation: Option<Explanation>,
    pub can_heal: bool,
    /// What it resolved to.
    pub element: Option<Handle>,
}

pub struct ToolCheck<'p> {
    pub tool: &'p Tool,
    pub preconditions_held: bool,
    /// Why it would be refused on this desktop, whatever its anchors do.
    pub unavailable: Option<Problem>,
    /// Indexes into [`Verification::anchors`].
    pub anchors: Vec<usize>,
}

impl ToolCheck<'_> {
    pub fn status(&self, anchors: &[Checked]) -> ToolStatus {
        let any =
            |is: fn(AnchorStatus) -> bool| self.anchors.iter().any(|&at| is(anchors[at].standing));
        match (
            any(|status| status == AnchorStatus::Resolved),
            any(|status| status == AnchorStatus::NotReachable),
        ) {
            _ if any(AnchorStatus::is_failure) => ToolStatus::Failed,
            (true, false) => ToolStatus::Verified,
            (true, true) => ToolStatus::PartlyVerified,
            (false, _) => ToolStatus::NotReachable,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ToolStatus {
    Verified,
    /// Some anchors resolve, and the rest cannot be reached now.
    PartlyVerified,
    NotReachable,
    Failed,
}

impl ToolStatus {
    pub fn in_words(self) -> &'static str {
        ["verified", "partly verified", "not reachable", "failed"][self as usize]
    }
}

pub struct Verification<'p> {
    pub anchors: Vec<Checked<'p>>,
    pub tools: Vec<ToolCheck<'p>>,
}

/// One place where a tool uses an anchor.
struct Use<'p> {
    op: &'static str,
    target: &'p Target,
    /// Why the element need not be there now.
    absence_reason: Option<String>,
    /// The pack waits for it after an effect, so it is not expected to be there all the time.
    is_awaited: bool,
    step: Option<&'p Step>,
}

/// Whether a step can bring a control into the tree. Entering text or moving the focus can only
/// reveal results.
fn reveals(step: &Step) -> bool {
    step.op.acts()
        && !matches!(
            step.op,
            Op::SetValue { commit: None, .. } | Op::Focus | Op::RaiseWindow | Op::OpenApp
        )
}

fn uses<'p>(
    tool: &'p Tool,
    unmet: Option<&str>,
    holds: impl Fn(&Condition) -> bool,
) -> Vec<Use<'p>> {
    let of_condition = |op,
                        condition: &'p Condition,
                        absence_reason: Option<String>,
                        is_awaited| {
        Some(Use { op, target: condition.target.as_ref()?, absence_reason, is_awaited, step: None })
    };
    let state = |what: &str| Some(format!("it stands for a state that {what}"));
    let mut all: Vec<Use> = Vec::new();
    for (condition, run_first) in tool.conditions() {
        let absence_reason = state(
            &run_first
                .map_or("the app is not in".to_owned(), |name| format!("`{name}` brings about")),
        );
        all.extend(of_condition("precondition", condition, absence_reason, false));
    }
    let unmet = unmet.map(str::to_owned);
    let steps = flattened(&tool.steps);
    let after = |steps: &[&Step], counts: &dyn Fn(&Step) -> bool| {
        steps
            .iter()
            .rposition(|step| counts(step))
            .map(|at| format!("it may appear only after step {} ({})", at + 1, steps[at].name))
    };
    for (index, &step) in steps.iter().enumerate() {
        all.extend(
            step.guards().filter_map(|goal| {
                of_condition("skip_if", goal, state("the app is not in"), false)
            }),
        );
        let earlier = &steps[..index];
        let revealed =
            after(earlier, &|before| reveals(before) || (before.op.acts() && !step.op.acts()));
        let is_awaited = matches!(step.op, Op::WaitFor) && revealed.is_some();
        let is_skipped = !step.skip_if.is_empty() && step.skip_if.iter().all(&holds);
        let skipped = is_skipped.then(|| "its step would be skipped now".to_owned());
        let op = step.name;
        let is_nested = !tool.steps.iter().any(|outer| std::ptr::eq(outer, step));
        let is_optional = (is_nested || matches!(step.op, Op::Flow(_)))
            .then(|| "it is in a branch or a loop".to_owned());
        let absence_reason = revealed.or(skipped).or(is_optional).or_else(|| unmet.clone());
        if let Op::Menu { above } = &step.op {
            all.extend(above.first().map(|target| Use {
                op,
                target,
                absence_reason: absence_reason.clone(),
                is_awaited,
                step: Some(step),
            }));
        }
        all.extend(step.targets().map(|target| Use {
            op,
            target,
            absence_reason: absence_reason.clone(),
            is_awaited,
            step: Some(step),
        }));
        let absence_reason =
            after(&steps[..=index], &|step| step.op.acts() || matches!(step.op, Op::Flow(_)));
        all.extend(step.until.iter().filter_map(|goal| {
            of_condition("until", goal, absence_reason.clone(), matches!(goal.test, Test::Exists))
        }));
    }
    let absence_reason = after(&steps, &|step| step.op.acts()).or(unmet);
    let is_absent = |check: &Condition| {
        matches!(check.test, Test::Absent).then(|| "the tool checks that it is gone".to_owned())
    };
    all.extend(tool.checks.iter().filter_map(|check| {
        of_condition("verify", check, is_absent(check).or(absence_reason.clone()), false)
    }));
    for step in flattened(&tool.on_failure) {
        let absence_reason = || Some("it is needed only after a failure".to_owned());
        all.extend(step.targets().map(|target| Use {
            op: step.name,
            target,
            absence_reason: absence_reason(),
            is_awaited: false,
            step: Some(step),
        }));
    }
    all
}

/// Whether the item's menu is there but empty, as it is in apps that fill a menu on opening it.
fn is_in_unbuilt_menu(view: &View, tool: &Tool, item: &Target, arguments: &Arguments) -> bool {
    let tree = view.tree();
    let menus = tool.all_steps().into_iter().filter_map(|step| match &step.op {
        Op::Menu { above }
            if step.target.as_ref().is_some_and(|target| target.written == item.written) =>
        {
            Some(above)
        }
        _ => None,
    });
    let mut found =
        menus.flatten().filter_map(|menu| anchor::resolve(view, &menu.anchor(arguments)).node());
    found.any(|menu| tree.subtree(menu).skip(1).all(|id| tree.label(id).is_empty()))
}

fn sharable_label(tree: &Tree, id: NodeId, target: &Target) -> String {
    let node = &tree[id];
    let label = tree.label(id);
    let is_listed = target.written.labels().any(|listed| listed == label);
    // A wildcard or an argument can match private text, such as a name.
    let is_open =
        target.takes_arguments() || target.written.labels().any(|listed| listed.contains('*'));
    let is_content = matches!(node.role, Role::Tab | Role::Link)
        || (node.role.is_field() && node.value.contains(label));
    let is_title = tree.windows().any(|window| tree.label(window) == label);
    let is_sharable =
        (is_listed || (node.role.is_control() && !is_content && !is_open)) && !is_title;
    if is_sharable { label.to_owned() } else { String::new() }
}

fn check<'p>(
    (view, handles): (&View, &[Handle]),
    (pack, tool): (&Pack, &'p Tool),
    used: &Use<'p>,
    arguments: &Arguments,
) -> Checked<'p> {
    let target = used.target;
    let anchor = used.target.anchor(arguments);
    let in_dialog = used.step.is_some_and(|step| step.in_dialog);
    let purpose =
        if used.step.is_some_and(|step| step.op.acts()) { Purpose::Act } else { Purpose::Read };
    let is_loop = used.step.is_some_and(|step| matches!(step.op, Op::Flow(_)));
    let first = || {
        anchor::resolve_all(view, &anchor)?
            .first()
            .map(|&node| Outcome::Resolved { node, drift: false })
    };
    let outcome = match () {
        () if in_dialog || !target.is_known_from(arguments) => Outcome::Lost,
        () if is_loop => first().unwrap_or(Outcome::Lost),
        () => anchor::resolve(view, &anchor),
    };

    let absence_reason = match outcome {
        Outcome::Resolved { .. } => None,
        _ if in_dialog => Some("it is in a dialog that the tool opens".to_owned()),
        _ if !target.is_known_from(arguments) => {
            Some("which element it is depends on what the tool reads".to_owned())
        }
        _ if target.takes_arguments() => {
            Some("which element it is depends on the arguments".to_owned())
        }
        Outcome::Lost if is_in_unbuilt_menu(view, tool, target, arguments) => {
            Some("its menu is filled only on being opened".to_owned())
        }
        Outcome::Lost => used.absence_reason.clone(),
        Outcome::Ambiguous => None,
    };
    let why =
        || anchor::diagnose(view, &anchor).map_or("", |found| found.cause.in_words()).to_owned();
    let role_mismatch = outcome
        .node()
        .zip(used.step)
        .and_then(|(id, step)| Locator::of_step(step, target, arguments).role_mismatch(view, id));
    let (standing, reason) = match (outcome, absence_reason) {
        _ if role_mismatch.is_some() => (
            AnchorStatus::Lost,
            format!("the element is not {}", role_mismatch.unwrap_or_default()),
        ),
        (_, Some(absence_reason)) => (AnchorStatus::NotReachable, absence_reason),
        (Outcome::Resolved { .. }, _) if locate(view, &anchor, outcome, "", purpose).is_ok() => {
            (AnchorStatus::Resolved, String::new())
        }
        (Outcome::Resolved { .. }, _) => {
            (AnchorStatus::Drifted, "its label is none of those that the pack lists".to_owned())
        }
        (Outcome::Lost, _) => (AnchorStatus::Lost, why()),
        (Outcome::Ambiguous, _) => (AnchorStatus::Ambiguous, why()),
    };
    Checked {
        tool: &tool.name,
        op: used.op,
        anchor: &target.written,
        standing,
        drift: matches!(outcome, Outcome::Resolved { drift: true, .. }),
        reason,
        live_label: outcome
            .node()
            .map(|id| sharable_label(view.tree(), id, target))
            .unwrap_or_default(),
        explanation: standing
            .is_failure()
            .then(|| anchor::explain_with_remedy(view, &anchor))
            .filter(|explanation| explanation.cause.is_some()),
        can_heal: standing.is_failure() && super::healing::can_heal(view, pack, &anchor),
        element: outcome.node().map(|id| handles[id].clone()),
    }
}

/// What the tool can see of the app.
pub fn seen_by(
    pack: &Pack,
    tool: &Tool,
    app: &dyn App,
    whole: &Arc<Capture>,
) -> Result<Arc<Capture>> {
    window_filter(pack, tool, app).narrow(app, whole)
}

pub fn verify<'p>(pack: &'p Pack, app: &dyn App, whole: &Arc<Capture>) -> Result<Verification<'p>> {
    let unmeasurable = |problem| Problem { exit: Exit::NothingMeasured, ..problem };
    whole.obstacle.clone().map_or(Ok(()), Err)?;
    require_content(&whole.tree).map_err(unmeasurable)?;
    let mut all = Verification { anchors: Vec::new(), tools: Vec::new() };
    // For each anchor, why the pack expects it to be absent at times.
    let mut awaited: Vec<Option<String>> = Vec::new();
    for tool in &pack.tools {
        let seen = seen_by(pack, tool, app, whole).map_err(unmeasurable)?;
        let view = View::new(&seen.tree);
        let arguments = Arguments::check(tool, &Arguments::examples(tool))?;
        let holds = |condition: &Condition| {
            conditions::judge(app, &seen, condition, &arguments, &anchor::resolve).is_ok()
        };
        let preconditions_held = tool.preconditions.iter().all(|precondition| match precondition {
            Precondition::AppRunning => true,
            Precondition::WindowExists => seen.tree.windows().next().is_some(),
            Precondition::Holds { condition, .. } => holds(condition),
        });
        let mut anchors = Vec::new();
        for used in uses(
            tool,
            (!preconditions_held).then_some("the tool's preconditions do not hold now"),
            holds,
        ) {
            let checked = check((&view, &seen.handles), (pack, tool), &used, &arguments);
            let at = all
                .anchors
                .iter()
                .position(|known| known.anchor.is_same(checked.anchor))
                .unwrap_or(all.anchors.len());
            awaited.resize(awaited.len().max(at + 1), None);
            awaited[at] = awaited[at].take().or(used.absence_reason.filter(|_| used.is_awaited));
            match all.anchors.get_mut(at) {
                None => all.anchors.push(checked),
                Some(known)
                    if known.standing == AnchorStatus::NotReachable
                        || (checked.standing.is_failure() && !known.standing.is_failure()) =>
                {
                    *known = Checked { tool: known.tool, op: known.op, ..checked };
                }
                Some(_) => {}
            }
            anchors.extend((!anchors.contains(&at)).then_some(at));
        }
        all.tools.push(ToolCheck {
            tool,
            preconditions_held,
            unavailable: super::needs::require(pack, tool, app, false).err(),
            anchors,
        });
    }
    for (checked, absence_reason) in all.anchors.iter_mut().zip(awaited) {
        if let (AnchorStatus::Lost, Some(absence_reason)) = (checked.standing, absence_reason) {
            checked.standing = AnchorStatus::NotReachable;
            checked.reason = absence_reason;
            checked.explanation = None;
            checked.can_heal = false;
        }
    }
    Ok(all)
}
