//! Turns an action on an element into a step of a pack, with what could vary and what to wait for.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::anchor::{self, Anchor, View};
use crate::backend::Capture;
use crate::base::keys::Chord;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::build::{RecordedStep, UNNAMED, Variable, name_from};
use crate::pack::menu_item;
use crate::policy::screen::Subject;
use crate::runtime::open_dialogs;
use crate::tree::{Node, NodeId, Role, Tree, label};

const MAX_ECHOES: usize = 5;
const MAX_ECHO_CHARACTERS: usize = 200;
/// Recording an anchor costs a pass over the tree.
const MAX_GOALS_TRIED: usize = 10;

#[derive(Clone)]
pub enum Action {
    /// What a click does: it sets a toggle, selects a row, or presses.
    Press,
    /// What a double click does to a row.
    Open,
    Write(String),
    Keys(Chord),
    Read,
    Await,
}

fn finds(view: &View, written: &Value, id: NodeId) -> bool {
    Anchor::deserialize(written)
        .is_ok_and(|anchor| anchor::resolve(view, &anchor.filled(true)).node() == Some(id))
}

/// The labels from the menu bar down, if they are enough to find the item.
fn menu_path(view: &View, id: NodeId) -> Option<Vec<Value>> {
    let tree = view.tree();
    let is_entry = |&up: &NodeId| {
        tree[up].role.family() == &Role::MenuItem
            && !(tree[up].role == Role::Menu
                && tree.parent(up).is_some_and(|above| tree[above].role == Role::MenuItem))
    };
    let mut path: Vec<Value> =
        tree.lineage(id).filter(is_entry).map(|up| json!(tree.label(up))).collect();
    path.reverse();
    (is_entry(&id) && finds(view, &menu_item(&path), id)).then_some(path)
}

/// The step for whichever row an argument names.
fn by_row(view: &View, id: NodeId, anchor: &Anchor, step: &Value) -> Option<Variable> {
    let node = &view.tree()[id];
    let own = view.tree().label(id);
    let names_row = matches!(node.role, Role::Link | Role::Cell)
        && view.row_of(id).is_some()
        && !own.is_empty()
        && !node.is_toggle();
    let name = anchor.row_name().or(names_row.then_some(own))?;
    let written = |text: Value| {
        let labels = match node.role.family() {
            _ if own == name => vec![text.clone()],
            Role::Row => Vec::new(),
            _ => Some(json!(own)).filter(|_| !own.is_empty()).into_iter().collect(),
        };
        json!({"role": node.role.name(), "labels": labels, "row": {"texts": [text]}})
    };
    // Another cell's text would tie the step to this row after all.
    let is_general = own == name || node.role.is_control() || node.role.family() == &Role::Row;
    let mut step = step.clone();
    step["anchor"] = written(json!({"param": UNNAMED}));
    (is_general && finds(view, &written(json!(name)), id)).then(|| Variable {
        step,
        example: json!(name),
        name: "row".to_owned(),
    })
}

/// The step for whichever value an argument gives.
fn by_value(step: &Value, label: &str) -> Option<Variable> {
    let example = step.get("value")?["literal"].clone();
    let mut step = step.clone();
    step["value"] = json!({"param": UNNAMED});
    Some(Variable { step, example, name: name_from(label, "text") })
}

/// Some apps make plain keys of toggle buttons. Only a press shows which kind one is.
fn may_spring_back(node: &Node) -> bool {
    node.role == Role::ToggleButton && !node.is_checked()
}

/// A toggle that stayed down is set from now on, so that the step works from either state.
fn latch(taken: &mut RecordedStep, [before, after]: &[View; 2]) -> Option<()> {
    let anchor = Anchor::deserialize(&taken.step["anchor"]).ok()?.filled(true);
    let id = anchor::resolve(before, &anchor)
        .node()
        .filter(|&id| may_spring_back(&before.tree()[id]))?;
    let now = &after.tree()[anchor::resolve(after, &anchor).node()?];
    if now.is_checked() && taken.step["op"] == "press" && taken.step.get("action").is_none() {
        for step in
            [&mut taken.step].into_iter().chain(taken.variable.as_mut().map(|own| &mut own.step))
        {
            step["op"] = json!("set_toggle");
            step["value"] = json!({"literal": true});
        }
        taken.variable =
            taken.variable.take().or_else(|| by_value(&taken.step, before.tree().label(id)));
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

pub fn propose(tree: &Tree, id: NodeId, action: &Action) -> Result<RecordedStep> {
    let view = View::new(tree);
    let node = &tree[id];
    let anchor = anchor::record(&view, id)?;
    if anchor::resolve(&view, &anchor).node() != Some(id) {
        let why = anchor::fragility(&view, id, &anchor);
        return Err(Problem::failed(
            ErrorKind::AnchorAmbiguous,
            format!(
                "the element cannot be found again: {}",
                why.as_ref().map_or("it has a twin", |own| own.cause)
            ),
        )
        .hint(why.map_or("choose another", |own| own.remedy)));
    }
    let step = match (action, menu_path(&view, id)) {
        (Action::Press | Action::Open, Some(path)) => json!({"op": "menu", "path": path}),
        (Action::Press, _)
            if node.is_toggle()
                && node.role.family() != &Role::MenuItem
                && node.role != Role::Tab
                && !may_spring_back(node) =>
        {
            json!({"op": "set_toggle", "anchor": anchor, "value": {"literal": node.role == Role::RadioButton || !node.is_checked()}})
        }
        (Action::Press, _) if node.role.is_field() && node.role != Role::ComboBox => {
            json!({"op": "focus", "anchor": anchor})
        }
        (Action::Press, _) if !is_pressable(tree, id) => json!({"op": "select", "anchor": anchor}),
        (Action::Open, _) if node.role == Role::Cell => {
            json!({"op": "press", "anchor": anchor, "action": "AXConfirm"})
        }
        (Action::Press | Action::Open, _) => json!({"op": "press", "anchor": anchor}),
        (Action::Write(text), _) => {
            json!({"op": "set_value", "anchor": anchor, "value": {"literal": text}})
        }
        (Action::Keys(chord), _) => json!({"op": "keys", "anchor": anchor, "keys": chord.name()}),
        (Action::Read, _) if node.role.family() == &Role::List => {
            json!({"op": "read_rows", "anchor": anchor})
        }
        (Action::Read, _) => {
            json!({"op": "read_value", "anchor": changeable(&view, id).unwrap_or(json!(anchor))})
        }
        (Action::Await, _) => json!({"op": "wait_for", "anchor": anchor}),
    };
    let of_value = by_value(&step, tree.label(id)).filter(|_| node.role != Role::RadioButton);
    let of_row =
        || by_row(&view, id, &anchor, &step).filter(|_| !matches!(action, Action::Write(_)));
    let has_dialog = open_dialogs(tree).next().is_some();
    Ok(RecordedStep {
        variable: of_row().or(of_value),
        is_risky: match action {
            Action::Press | Action::Open => node.role.is_control() && Subject(tree, id).is_risky(),
            Action::Keys(chord) => {
                Subject(tree, id).is_risky_under(&chord.name().unwrap_or_default())
            }
            _ => false,
        },
        is_in_dialog: open_dialogs(tree).any(|dialog| tree.subtree(dialog).contains(&id)),
        dialogs: [has_dialog; 2],
        echoes: Vec::new(),
        step,
    })
}

/// A text is read because it changes, so its anchor should not hold what it says now.
fn changeable(view: &View, id: NodeId) -> Option<Value> {
    let tree = view.tree();
    let node = &view.tree()[id];
    let role = Some(node.role.name()).filter(|_| node.role == Role::Text)?;
    let stem =
        tree.label(id).split_inclusive([':', ' ']).next().filter(|stem| *stem != tree.label(id));
    let by_identifier =
        (!node.identifier.is_empty()).then(|| json!({"role": role, "identifier": node.identifier}));
    let by_start = stem.map(|stem| json!({"role": role, "label_patterns": [format!("{}*", crate::base::text::as_pattern(stem))]}));
    by_identifier.into_iter().chain(by_start).find(|written| finds(view, written, id))
}

/// Adds what the step brought about: a control to wait for, and texts to check by.
pub fn complete(taken: &mut RecordedStep, before: &Capture, after: &Capture) {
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
            && finds(&views[1], &json!({"role": role.name(), "labels": [text]}), id)
    };
    latch(taken, &views);
    taken.dialogs[1] = !dialogs.is_empty();
    taken.echoes = tree
        .ids()
        .filter(is_plain)
        .filter(is_echo)
        .take(MAX_ECHOES)
        .map(|id| tree.label(id).to_owned())
        .collect();
    // What a step with an argument brings may depend on that argument.
    if taken.variable.is_some()
        || taken.is_in_dialog
        || !matches!(taken.step["op"].as_str(), Some("press" | "menu" | "select" | "keys"))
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
            .filter(|own| anchor::fragility(&views[1], id, own).is_none())?;
        (anchor::resolve(&views[0], &anchor) == anchor::Outcome::Lost).then_some(anchor)
    };
    if let Some(anchor) =
        tree.ids().filter(is_plain).filter(is_new_control).take(MAX_GOALS_TRIED).find_map(goal)
    {
        // On another day the goal may hold already, and the app must still be waited for.
        taken.step["until"] = json!({"kind": "element_exists", "anchor": anchor});
        taken.step["settle"] = json!(true);
    }
}
