//! Turns an action on an element into a step of a pack, with what could vary and what to wait for.

use std::collections::HashMap;

use super::generalise::{by_row, by_value, finds, plainly, row_of_only_cell, shown_record};

use crate::action::open_dialogs;
use crate::anchor::{self, Anchor, View};
use crate::backend::{AppInfo, Capture};
use crate::base::keys::{Chord, Modifiers};
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::build::RecordedStep;
use crate::pack::step_draft::{
    DraftAnchor, DraftCondition, DraftOp, Input, Label, StepDraft, WrittenAnchor,
};
use crate::pack::{Direction, Pack};
use crate::policy::guards::{Intent, looks_destructive};
use crate::policy::is_destructive;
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
    /// A click that no other step stands for.
    Click {
        is_right: bool,
        count: u8,
        held: Modifiers,
    },
    /// Onto this element, or else by this distance.
    Drag(Option<NodeId>, [i32; 2]),
    Choose(String),
    /// The labels of the items, outermost first.
    ContextMenu(Vec<String>),
    Scroll(Direction),
    /// On a table: selects the cell at this address, or writes this text into it.
    Cell(String, Option<String>),
    ReadRange(String),
}

pub fn blank_pack(app: &AppInfo, version: &str) -> Result<Pack> {
    Pack::empty(&app.bundle_id, &app.name, version).or_else(|_| Pack::empty("", &app.name, version))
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
            recorded.variable.take().or_else(|| by_value(before.tree(), id, &recorded.step));
    }
    Some(())
}

fn is_pressable(tree: &Tree, id: NodeId) -> bool {
    let is_selectable =
        tree[id].role == Role::Tab || matches!(tree[id].role.family(), Role::Row | Role::Cell);
    !is_selectable || tree[id].is_web() || tree[id].actions.iter().any(|action| action == "AXPress")
}

fn anchor_of(view: &View, id: NodeId) -> Result<Anchor> {
    let anchor = anchor::record(view, id)?;
    if anchor::resolve(view, &anchor).node() != Some(id) {
        let why = anchor::fragility(view, id, &anchor);
        return Err(Problem::failed(
            ErrorKind::AnchorAmbiguous,
            format!(
                "the element cannot be found again: {}",
                why.as_ref().map_or("it has a twin", |why| why.cause)
            ),
        )
        .hint(why.map_or("choose another", |why| why.remedy)));
    }
    Ok(anchor)
}

fn op_of(tree: &Tree, id: NodeId, action: &Interaction) -> DraftOp {
    let node = &tree[id];
    let literal = |text: &String| Input::Literal(text.clone());
    match action {
        Interaction::Click { .. } if is_added_to_selection(tree, id, action) => DraftOp::Select,
        Interaction::Click { is_right, count, held } => DraftOp::Click {
            button: is_right.then(|| "right".to_owned()),
            count: Some(*count).filter(|&count| count > 1),
            modifiers: Some(held.names().join("+")).filter(|names| !names.is_empty()),
        },
        Interaction::Drag(onto, by) => DraftOp::Drag { by: onto.is_none().then_some(*by) },
        Interaction::Choose(option) => DraftOp::Choose { value: literal(option) },
        Interaction::ContextMenu(path) => {
            DraftOp::ContextMenu { path: path.iter().cloned().map(Label::Fixed).collect() }
        }
        Interaction::Scroll(direction) => DraftOp::Scroll { direction: *direction },
        Interaction::Cell(_, None) => DraftOp::Select,
        Interaction::Cell(_, Some(text)) => {
            DraftOp::SetValue { value: literal(text), commit: None }
        }
        Interaction::ReadRange(_) => DraftOp::ReadRows,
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
    }
}

fn is_added_to_selection(tree: &Tree, id: NodeId, action: &Interaction) -> bool {
    matches!(action, Interaction::Click { is_right: false, count: 1, held } if *held == Modifiers::primary())
        && matches!(tree[id].role.family(), Role::Row | Role::Cell)
}

pub fn propose(tree: &Tree, id: NodeId, action: &Interaction) -> Result<RecordedStep> {
    propose_clicked(tree, id, action, None)
}

/// `clicked` is the text under the pointer, by which the person knows the row.
pub fn propose_clicked(
    tree: &Tree,
    id: NodeId,
    action: &Interaction,
    clicked: Option<&str>,
) -> Result<RecordedStep> {
    let is_click = matches!(
        action,
        Interaction::Press | Interaction::Click { .. } | Interaction::ContextMenu(_)
    );
    let id = if is_click { row_of_only_cell(tree, id) } else { id };
    let view = View::new(tree);
    let node = &tree[id];
    let op = op_of(tree, id, action);
    let is_press = matches!(action, Interaction::Press | Interaction::Open);
    // A list is called after what it shows at the moment: a folder, or a sheet.
    let written = match () {
        () if node.role.family() == &Role::List => plainly(&view, id, false),
        () if op == DraftOp::ReadValue => changeable(&view, id),
        // A name is safer than a position.
        () if anchor_of(&view, id).is_ok_and(|anchor| anchor.is_told_by_position())
            && view.row_of(id).is_none() =>
        {
            plainly(&view, id, true)
        }
        () => None,
    };
    let anchor = anchor_of(&view, id)
        .or_else(|problem| written.as_ref().and_then(WrittenAnchor::to_anchor).ok_or(problem))?;
    let mut step = is_press.then(|| menu_step(&view, id)).flatten().unwrap_or_else(|| {
        StepDraft::new(
            op,
            Some(written.map_or_else(|| anchor.clone().into(), DraftAnchor::Written)),
        )
    });
    step.add = is_added_to_selection(tree, id, action);
    match action {
        Interaction::Cell(address, _) => step.cell = Some(Input::Literal(address.clone())),
        Interaction::ReadRange(range) => step.range = Some(Input::Literal(range.clone())),
        &Interaction::Drag(Some(onto), _) => step.to = Some(anchor_of(&view, onto)?.into()),
        _ => {}
    }
    let of_value = by_value(tree, id, &step).filter(|_| node.role != Role::RadioButton);
    let of_row = || {
        by_row(&view, id, &anchor, &step, clicked)
            .filter(|_| !matches!(action, Interaction::Write(_) | Interaction::Choose(_)))
    };
    let has_dialog = open_dialogs(tree).next().is_some();
    let is_recorded = matches!(step.anchor, Some(DraftAnchor::Recorded(_)));
    Ok(RecordedStep {
        variable: of_row().or(of_value),
        shown_record: shown_record(&view, id, &anchor).filter(|_| is_recorded),
        windows: tree
            .windows()
            .filter(|&window| open_dialogs(tree).all(|dialog| dialog != window))
            .count(),
        is_in_alert: tree
            .lineage(id)
            .any(|up| tree[up].native_role == "alert" && tree[up].role.is_dialog()),
        is_risky: match action {
            Interaction::Keys(chord) => {
                looks_destructive(tree, id, Intent::Keys(&chord.name().unwrap_or_default()))
            }
            Interaction::ContextMenu(path) => path.iter().any(|label| is_destructive(label)),
            Interaction::Drag(onto, _) => {
                onto.is_some_and(|onto| looks_destructive(tree, onto, Intent::Drop))
            }
            Interaction::Click { is_right, .. } => {
                !is_right && looks_destructive(tree, id, Intent::Press)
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
