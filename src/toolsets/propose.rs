//! Turns an action on an element into a step of a pack, with what could vary and what to wait for.

use std::collections::HashMap;

use serde_json::json;

use crate::action::open_dialogs;
use crate::anchor::{self, Anchor, View};
use crate::backend::{AppInfo, Capture};
use crate::base::keys::Chord;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::Pack;
use crate::pack::build::{RecordedStep, Variable, name_from};
use crate::pack::step_draft::{
    DraftAnchor, DraftCondition, DraftOp, Input, Label, StepDraft, WrittenAnchor, WrittenRow,
};
use crate::policy::guards::{Intent, looks_destructive};
use crate::tree::{Node, NodeId, Role, Tree, label};

const MAX_ECHOES: usize = 5;
const MAX_ECHO_CHARACTERS: usize = 200;
/// Recording an anchor costs a pass over the tree.
const MAX_GOALS_TRIED: usize = 10;

#[derive(Clone)]
pub enum Interaction {
    /// What a click does: it sets a toggle, selects a row, or presses.
    Press,
    /// What a double click does to a row.
    Open,
    Write(String),
    Keys(Chord),
    Read,
    Await,
}

pub fn blank_pack(app: &AppInfo, version: &str) -> Result<Pack> {
    Pack::empty(&app.bundle_id, &app.name, version).or_else(|_| Pack::empty("", &app.name, version))
}

fn finds(view: &View, anchor: Option<Anchor>, id: NodeId) -> bool {
    anchor.is_some_and(|anchor| anchor::resolve(view, &anchor.filled(true)).node() == Some(id))
}

/// A step that chooses the item by the labels from the menu bar down, if those are enough to find it.
fn menu_step(view: &View, id: NodeId) -> Option<StepDraft> {
    let tree = view.tree();
    let is_entry = |&up: &NodeId| {
        tree[up].role.family() == &Role::MenuItem
            && !(tree[up].role == Role::Menu
                && tree.parent(up).is_some_and(|above| tree[above].role == Role::MenuItem))
    };
    let mut path: Vec<String> =
        tree.lineage(id).filter(is_entry).map(|up| tree.label(up).to_owned()).collect();
    path.reverse();
    let step = StepDraft::new(DraftOp::Menu { path }, None);
    (is_entry(&id) && finds(view, step.anchors().pop(), id)).then_some(step)
}

/// The step for whichever row an argument names.
fn by_row(view: &View, id: NodeId, anchor: &Anchor, step: &StepDraft) -> Option<Variable> {
    let node = &view.tree()[id];
    let label = view.tree().label(id);
    let names_row = matches!(node.role, Role::Link | Role::Cell)
        && view.row_of(id).is_some()
        && !label.is_empty()
        && !node.is_toggle();
    let name = anchor.row_name().or(names_row.then_some(label))?;
    let written = |text: Label| {
        let labels = match node.role.family() {
            _ if label == name => vec![text.clone()],
            family if *family == Role::Row || label.is_empty() => Vec::new(),
            _ => vec![Label::Fixed(label.to_owned())],
        };
        WrittenAnchor {
            labels,
            row: Some(WrittenRow { texts: vec![text] }),
            ..WrittenAnchor::of(&node.role)
        }
    };
    // Another cell's text would tie the step to this row after all.
    let is_general = label == name || node.role.is_control() || node.role.family() == &Role::Row;
    (is_general && finds(view, written(Label::Fixed(name.to_owned())).to_anchor(), id)).then(|| {
        Variable {
            step: StepDraft {
                anchor: Some(DraftAnchor::Written(written(Label::Variable(Input::unnamed())))),
                ..step.clone()
            },
            example: json!(name),
            name: "row".to_owned(),
        }
    })
}

/// The step for whichever value an argument gives.
fn by_value(step: &StepDraft, label: &str) -> Option<Variable> {
    let (op, example) = match &step.op {
        DraftOp::SetValue { value, commit } => (
            DraftOp::SetValue { value: Input::unnamed(), commit: *commit },
            json!(value.literal()?),
        ),
        DraftOp::SetToggle { value } => {
            (DraftOp::SetToggle { value: Input::unnamed() }, json!(value.literal()?))
        }
        _ => return None,
    };
    Some(Variable {
        step: StepDraft { op, ..step.clone() },
        example,
        name: name_from(label, "text"),
    })
}

/// Some apps use toggle buttons as plain buttons. Only pressing one shows which kind it is.
fn may_spring_back(node: &Node) -> bool {
    node.role == Role::ToggleButton && !node.is_checked()
}

/// Turns a press into `set_toggle` if the button stayed down, so that the step works from either
/// state.
fn latch(recorded: &mut RecordedStep, [before, after]: &[View; 2]) -> Option<()> {
    let anchor = recorded.step.anchor.as_ref()?.to_anchor()?.filled(true);
    let id = anchor::resolve(before, &anchor)
        .node()
        .filter(|&id| may_spring_back(&before.tree()[id]))?;
    let now = &after.tree()[anchor::resolve(after, &anchor).node()?];
    if now.is_checked() && recorded.step.op == (DraftOp::Press { action: None }) {
        recorded
            .forms_mut()
            .for_each(|step| step.op = DraftOp::SetToggle { value: Input::Literal(true) });
        recorded.variable =
            recorded.variable.take().or_else(|| by_value(&recorded.step, before.tree().label(id)));
    }
    Some(())
}

fn is_pressable(tree: &Tree, id: NodeId) -> bool {
    let is_selectable =
        tree[id].role == Role::Tab || matches!(tree[id].role.family(), Role::Row | Role::Cell);
    !is_selectable
        || !tree[id].attribute("tag").is_empty()
        || tree[id].actions.iter().any(|action| action == "AXPress")
}

pub fn propose(tree: &Tree, id: NodeId, action: &Interaction) -> Result<RecordedStep> {
    let view = View::new(tree);
    let node = &tree[id];
    let anchor = anchor::record(&view, id)?;
    if anchor::resolve(&view, &anchor).node() != Some(id) {
        let why = anchor::fragility(&view, id, &anchor);
        return Err(Problem::failed(
            ErrorKind::AnchorAmbiguous,
            format!(
                "the element cannot be found again: {}",
                why.as_ref().map_or("it has a twin", |why| why.cause)
            ),
        )
        .hint(why.map_or("choose another", |why| why.remedy)));
    }
    let op = match action {
        Interaction::Press
            if node.is_toggle()
                && node.role.family() != &Role::MenuItem
                && node.role != Role::Tab
                && !may_spring_back(node) =>
        {
            DraftOp::SetToggle {
                value: Input::Literal(node.role == Role::RadioButton || !node.is_checked()),
            }
        }
        Interaction::Press if node.role.is_field() && node.role != Role::ComboBox => DraftOp::Focus,
        Interaction::Press if !is_pressable(tree, id) => DraftOp::Select,
        Interaction::Open if node.role == Role::Cell => {
            DraftOp::Press { action: Some("AXConfirm".to_owned()) }
        }
        Interaction::Press | Interaction::Open => DraftOp::Press { action: None },
        Interaction::Write(text) => {
            DraftOp::SetValue { value: Input::Literal(text.clone()), commit: None }
        }
        Interaction::Keys(chord) => DraftOp::Keys { keys: chord.clone() },
        Interaction::Read if node.role.family() == &Role::List => DraftOp::ReadRows,
        Interaction::Read => DraftOp::ReadValue,
        Interaction::Await => DraftOp::WaitFor,
    };
    let is_press = matches!(action, Interaction::Press | Interaction::Open);
    let step = is_press.then(|| menu_step(&view, id)).flatten().unwrap_or_else(|| {
        let written = (op == DraftOp::ReadValue).then(|| changeable(&view, id)).flatten();
        StepDraft::new(
            op,
            Some(written.map_or_else(|| anchor.clone().into(), DraftAnchor::Written)),
        )
    });
    let of_value = by_value(&step, tree.label(id)).filter(|_| node.role != Role::RadioButton);
    let of_row =
        || by_row(&view, id, &anchor, &step).filter(|_| !matches!(action, Interaction::Write(_)));
    let has_dialog = open_dialogs(tree).next().is_some();
    Ok(RecordedStep {
        variable: of_row().or(of_value),
        is_risky: match action {
            Interaction::Keys(chord) => {
                looks_destructive(tree, id, Intent::Keys(&chord.name().unwrap_or_default()))
            }
            _ => is_press && looks_destructive(tree, id, Intent::Press),
        },
        is_in_dialog: open_dialogs(tree).any(|dialog| tree.subtree(dialog).contains(&id)),
        dialogs: [has_dialog; 2],
        echoes: Vec::new(),
        step,
    })
}

/// A text is read because it changes, so its anchor should not hold what it says now.
fn changeable(view: &View, id: NodeId) -> Option<WrittenAnchor> {
    let tree = view.tree();
    let node = &view.tree()[id];
    let blank = (node.role == Role::Text).then(|| WrittenAnchor::of(&node.role))?;
    let stem =
        tree.label(id).split_inclusive([':', ' ']).next().filter(|stem| *stem != tree.label(id));
    let by_identifier = (!node.identifier.is_empty())
        .then(|| WrittenAnchor { identifier: node.identifier.clone(), ..blank.clone() });
    let by_start = stem.map(|stem| WrittenAnchor {
        label_patterns: vec![format!("{}*", crate::base::text::as_pattern(stem))],
        ..blank
    });
    by_identifier.into_iter().chain(by_start).find(|written| finds(view, written.to_anchor(), id))
}

/// Adds the step's observed results: a control to wait for, and texts to verify.
pub fn complete(recorded: &mut RecordedStep, before: &Capture, after: &Capture) {
    let tree = &after.tree;
    let views = [View::new(&before.tree), View::new(&after.tree)];
    let earlier: HashMap<_, _> = before
        .tree
        .ids()
        .filter(|&id| before.tree.is_shown(id))
        .map(|id| (&before.handles[id], before.tree.label(id)))
        .collect();
    let dialogs: Vec<NodeId> = open_dialogs(tree).collect();
    let is_plain = |&id: &NodeId| {
        tree.is_shown(id)
            && views[1].row_of(id).is_none()
            && !tree.lineage(id).any(|up| dialogs.contains(&up))
    };
    let is_echo = |&id: &NodeId| {
        let text = tree.label(id);
        let role = &tree[id].role;
        *role == Role::Text
            && earlier.get(&after.handles[id]) != Some(&text)
            && (1..=MAX_ECHO_CHARACTERS).contains(&text.chars().count())
            && finds(
                &views[1],
                WrittenAnchor {
                    labels: vec![Label::Fixed(text.to_owned())],
                    ..WrittenAnchor::of(role)
                }
                .to_anchor(),
                id,
            )
    };
    latch(recorded, &views);
    recorded.dialogs[1] = !dialogs.is_empty();
    recorded.echoes = tree
        .ids()
        .filter(is_plain)
        .filter(is_echo)
        .take(MAX_ECHOES)
        .map(|id| tree.label(id).to_owned())
        .collect();
    // The result of a step with an argument may depend on that argument.
    if recorded.variable.is_some()
        || recorded.is_in_dialog
        || !matches!(
            recorded.step.op,
            DraftOp::Press { .. } | DraftOp::Menu { .. } | DraftOp::Select | DraftOp::Keys { .. }
        )
    {
        return;
    }
    let is_new_control = |&id: &NodeId| {
        let text = tree.label(id);
        let role = &tree[id].role;
        (role.is_field() || role.family() == &Role::Button)
            && !earlier.contains_key(&after.handles[id])
            && label::is_wordy(text)
            && !label::names_a_file(text)
            && !text.contains(char::is_numeric)
            && earlier.contains_key(&after.handles[tree.top_level(id)])
    };
    let goal = |id: NodeId| {
        let anchor = anchor::record(&views[1], id)
            .ok()
            .filter(|anchor| anchor::fragility(&views[1], id, anchor).is_none())?;
        (anchor::resolve(&views[0], &anchor) == anchor::Outcome::Lost).then_some(anchor)
    };
    if let Some(anchor) =
        tree.ids().filter(is_plain).filter(is_new_control).take(MAX_GOALS_TRIED).find_map(goal)
    {
        // On replay the condition may already hold, so also wait for the app to settle.
        recorded.step.until = Some(DraftCondition::ElementExists { anchor: anchor.into() });
        recorded.step.settle = Some(true);
    }
}
