//! Forms of a recorded step that also serve other rows, values and records.

use std::collections::HashSet;

use serde_json::json;

use crate::anchor::{self, Anchor, View};
use crate::pack::build::{ShownRecord, Variable, name_from};
use crate::pack::step_draft::{
    DraftAnchor, DraftOp, Input, Label, StepDraft, WrittenAnchor, WrittenRow,
};
use crate::tree::{NodeId, Role, Tree, label};

pub(super) fn finds(view: &View, anchor: Option<Anchor>, id: NodeId) -> bool {
    anchor.is_some_and(|anchor| anchor::resolve(view, &anchor.filled(true)).node() == Some(id))
}

fn labelled(role: &Role, text: &str) -> WrittenAnchor {
    WrittenAnchor { labels: vec![Label::Fixed(text.to_owned())], ..WrittenAnchor::of(role) }
}

/// It says whom a record is from or for, and many records have the same.
fn is_address(text: &str) -> bool {
    text.contains('@') && !text.contains(' ')
}

/// A cell that fills its row stands for the row, which a list may also show without a cell.
pub(super) fn row_of_only_cell(tree: &Tree, id: NodeId) -> NodeId {
    let is_filled =
        |&row: &NodeId| tree[row].role.family() == &Role::Row && tree.children(row).eq([id]);
    let is_card = tree[id].role == Role::Cell && tree[id].is_web();
    tree.parent(id).filter(|_| is_card).filter(is_filled).unwrap_or(id)
}

/// The texts that are shown in the element's row, the longest wordy one first.
fn texts_of_row<'t>(view: &View<'t>, id: NodeId) -> Vec<&'t str> {
    let tree = view.tree();
    let parts = view.row_of(id).unwrap_or_default();
    let inside = parts.iter().flat_map(|&part| tree.subtree(part));
    let is_text = |&inner: &NodeId| {
        matches!(tree[inner].role, Role::Text | Role::Cell | Role::Link)
            && tree.is_shown(inner)
            && view.row_of(inner) == Some(parts)
    };
    let mut texts: Vec<&str> = inside
        .filter(is_text)
        .map(|inner| tree.label(inner))
        .filter(|text| label::is_wordy(text))
        .collect();
    let letters = |text: &str| text.chars().filter(|c| c.is_alphabetic()).count();
    texts.sort_by_key(|text| (is_address(text), std::cmp::Reverse(letters(text))));
    texts
}

/// The nearest ancestor that has an identifier of the app's own, outside any row.
fn identified_ancestor(view: &View, id: NodeId) -> Option<WrittenAnchor> {
    let tree = view.tree();
    let up = tree
        .ancestors(id)
        .find(|&up| view.row_of(up).is_none() && !view.identifier(up).is_empty())?;
    Some(WrittenAnchor {
        identifier: tree[up].identifier.clone(),
        ..WrittenAnchor::of(&tree[up].role)
    })
}

/// The step for whichever row an argument names. `clicked` is the text under the pointer.
pub(super) fn by_row(
    view: &View,
    id: NodeId,
    anchor: &Anchor,
    step: &StepDraft,
    clicked: Option<&str>,
) -> Option<Variable> {
    let tree = view.tree();
    let node = &tree[id];
    let label = tree.label(id);
    let row = view.row_of(id).map(|parts| parts[0]);
    let names_row = matches!(node.role.family(), Role::Link | Role::Cell | Role::Row)
        && row.is_some()
        && !label.is_empty()
        && !node.is_toggle();
    // A row's own label may join all its texts and its state, which no caller would know.
    let parts = texts_of_row(view, id);
    let is_joined = |name: &&str| parts.iter().any(|part| part != name && name.contains(part));
    let recorded = anchor.row_name().or(names_row.then_some(label));
    let is_usual = |name: &&str| {
        !is_joined(name)
            && !is_address(name)
            && (parts.is_empty() || parts.contains(name) || *name == label)
    };
    let names =
        clicked.filter(|text| parts.contains(text)).into_iter().chain(recorded.filter(is_usual));
    let names = names
        .chain(parts.iter().copied().filter(|part| recorded.is_some() && !is_joined(part)))
        .chain(recorded);
    let variable = |name: &str| {
        let written = |text: Label| {
            let labels = match node.role.family() {
                _ if label == name => vec![text.clone()],
                family if *family == Role::Row || label.is_empty() => Vec::new(),
                _ => vec![Label::Fixed(label.to_owned())],
            };
            // It keeps the search out of the window's other lists.
            let within = row.and_then(|row| identified_ancestor(view, row)).into_iter().collect();
            WrittenAnchor {
                labels,
                row: Some(WrittenRow { texts: vec![text] }),
                within,
                ..WrittenAnchor::of(&node.role)
            }
        };
        // Another cell's text would tie the step to this row after all.
        let is_general =
            label == name || node.role.is_control() || node.role.family() == &Role::Row;
        (is_general && finds(view, written(Label::Fixed(name.to_owned())).to_anchor(), id)).then(
            || Variable {
                step: StepDraft {
                    anchor: Some(DraftAnchor::Written(written(Label::Variable(Input::unnamed())))),
                    ..step.clone()
                },
                example: json!(name),
                name: "row".to_owned(),
            },
        )
    };
    names.into_iter().find_map(variable)
}

/// The element's label, or else its drop-down's, or the caption just before it.
fn caption(tree: &Tree, id: NodeId) -> &str {
    let start = tree.parent(id).unwrap_or(id);
    let before = (start..id).rev().find(|&other| {
        tree.is_shown(other) && (tree[other].role == Role::Text || tree[other].role.is_control())
    });
    let before =
        before.filter(|&other| tree[other].role == Role::Text && tree.label(id).is_empty());
    let drop_down =
        tree.parent(id).filter(|&up| tree[up].role == Role::ComboBox && tree.label(id).is_empty());
    tree.label(drop_down.or(before).unwrap_or(id))
}

/// The step for whichever value an argument gives.
pub(super) fn by_value(tree: &Tree, id: NodeId, step: &StepDraft) -> Option<Variable> {
    let mut general = step.clone();
    let mut name = name_from(caption(tree, id), "text");
    let take = |input: &mut Input<String>| {
        std::mem::replace(input, Input::unnamed()).literal().map(|text| json!(text))
    };
    let example = match &mut general.op {
        DraftOp::SetValue { value, .. } | DraftOp::Choose { value } => {
            name = if step.cell.is_some() { "value".to_owned() } else { name };
            take(value)?
        }
        DraftOp::SetToggle { value } => {
            json!(std::mem::replace(value, Input::unnamed()).literal()?)
        }
        _ => {
            name = if step.cell.is_some() { "cell" } else { "range" }.to_owned();
            take(general.cell.as_mut().or(general.range.as_mut())?)?
        }
    };
    Some(Variable { step: general, example, name })
}

/// The window, by a label near the element that no hidden page has. So a twin on another page is not taken for it.
fn shown_page(view: &View, id: NodeId) -> Option<WrittenAnchor> {
    let tree = view.tree();
    let hidden: Vec<NodeId> = tree.ids().filter(|&other| !tree.is_shown(other)).collect();
    let hidden_labels: HashSet<&str> = hidden.iter().map(|&other| tree.label(other)).collect();
    let is_twin = |other: &&NodeId| {
        tree[**other].role == tree[id].role && tree.label(**other) == tree.label(id)
    };
    let twins: Vec<NodeId> = hidden.iter().filter(is_twin).copied().collect();
    let page = tree
        .ancestors(id)
        .take_while(|&up| !twins.iter().any(|twin| tree.subtree(up).contains(twin)))
        .last()?;
    let is_own = |&other: &NodeId| {
        tree.is_shown(other)
            && view.row_of(other).is_none()
            && label::is_wordy(tree.label(other))
            && !hidden_labels.contains(tree.label(other))
    };
    // A drop-down may be named after its value.
    let is_landmark =
        |&other: &NodeId| tree[other].role.is_control() && tree[other].role != Role::ComboBox;
    let own = tree.subtree(page).filter(is_own).find(is_landmark)?;
    Some(WrittenAnchor {
        has: Some(Box::new(labelled(&tree[own].role, tree.label(own)))),
        ..WrittenAnchor::of(&tree[tree.top_level(id)].role)
    })
}

/// The shortest anchor that finds the element without any text of the user's.
pub(super) fn plainly(view: &View, id: NodeId, with_label: bool) -> Option<WrittenAnchor> {
    let tree = view.tree();
    let role = &tree[id].role;
    let blank = WrittenAnchor::of(role);
    let by_identifier = (!view.identifier(id).is_empty())
        .then(|| WrittenAnchor { identifier: tree[id].identifier.clone(), ..blank.clone() });
    let has_label = with_label && !tree.label(id).is_empty();
    let own = if has_label { labelled(role, tree.label(id)) } else { blank.clone() };
    let inside = |within: Vec<WrittenAnchor>| WrittenAnchor { within, ..own.clone() };
    let placed = identified_ancestor(view, id).map(|up| inside(vec![up]));
    // A table may wrap its list, and a drop-down its field.
    let wrapper =
        tree.parent(id).filter(|&up| tree[up].role.family() == role.family()).and_then(|up| {
            match tree.label(up) {
                "" => Some(inside(vec![
                    identified_ancestor(view, id)?,
                    WrittenAnchor::of(&tree[up].role),
                ])),
                text => Some(inside(vec![labelled(&tree[up].role, text)])),
            }
        });
    let header = tree.subtree(id).find(|&inner| {
        tree[inner].role == Role::ColumnHeader
            && tree.is_shown(inner)
            && !tree.label(inner).is_empty()
    });
    let by_header = header.map(|header| WrittenAnchor {
        has: Some(Box::new(labelled(&Role::ColumnHeader, tree.label(header)))),
        ..blank
    });
    // A bare role would take any other element of its kind, in another view.
    let alone = (has_label || role.family() == &Role::List).then_some(own);
    let all: Vec<WrittenAnchor> =
        [by_identifier, by_header, placed, wrapper, alone].into_iter().flatten().collect();
    // On a list, `shown_only` would also stop the reading of its other rows.
    let page = shown_page(view, id).filter(|_| role.family() != &Role::List);
    let among_shown = all.iter().filter_map(|written| {
        let within = [page.clone()?].into_iter().chain(written.within.iter().cloned()).collect();
        Some(WrittenAnchor { shown_only: true, within, ..written.clone() })
    });
    all.iter().cloned().chain(among_shown).find(|written| finds(view, written.to_anchor(), id))
}

/// If the recorded anchor has the name of a selected row elsewhere: that name, and an anchor without it.
pub(super) fn shown_record(view: &View, id: NodeId, recorded: &Anchor) -> Option<ShownRecord> {
    let tree = view.tree();
    view.row_of(id).is_none().then_some(())?;
    let is_chosen = |&other: &NodeId| {
        tree.is_shown(other) && tree[other].is_selected() && view.row_of(other).is_some()
    };
    let names = tree
        .ids()
        .filter(is_chosen)
        .flat_map(|row| texts_of_row(view, row).into_iter().chain([tree.label(row)]));
    let name = names
        .filter(|name| label::is_wordy(name) && recorded.depends_on(name))
        .max_by_key(|name| name.len())?;
    Some(ShownRecord {
        name: name.to_owned(),
        anchor: plainly(view, id, !tree.label(id).contains(name))?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::sketch::{marked, sketch};

    #[test]
    fn a_twin_on_another_page_is_not_taken_when_that_page_is_in_front() {
        let pages = |[first, second]: [&str; 2], mark: &str| {
            let page = |state: &str, own: &str, mark: &str| {
                format!(" panel {state}\n  checkbox {own} {state}\n  button Apply {state} {mark}\n")
            };
            sketch(&format!("frame W\n{}{}", page(first, "Sound", mark), page(second, "Video", "")))
        };
        let before = pages(["", "!hidden"], "!this");
        let written = plainly(&View::new(&before), marked(&before).unwrap(), true).unwrap();
        let after = pages(["!hidden", ""], "");
        assert_eq!(anchor::resolve(&View::new(&after), &written.to_anchor().unwrap()).node(), None);
    }
}
