//! Anchors of pack formats 1 to 3, and short ones written by hand.
//!
//! They hold no record of lookalikes, so they are matched more strictly.

use std::borrow::Cow;

use super::model::{Anchor, ChainLink, Link, Row, Window, WindowKind};
use super::naming::stable_identifier;
use super::rule::{Rule, require};
use super::view::View;
use super::{ancestors, beside};
use crate::tree::{Node, NodeId, Role, label};

/// Converts an old anchor's chain into the fields of the current format.
pub(super) fn upgraded(anchor: &Anchor) -> Cow<'_, Anchor> {
    let Some((target, above)) = anchor.chain.split_last().filter(|_| !anchor.is_recorded()) else {
        return Cow::Borrowed(anchor);
    };
    let mut anchor = anchor.clone();
    if anchor.subrole.is_empty() {
        anchor.subrole.clone_from(&target.subrole);
    }
    let is_window = |link: &ChainLink| link.role() == Role::Window || link.role().is_dialog();
    let window = above.iter().chain([target]).position(is_window);
    let kind = match window.map(|at| above.get(at).unwrap_or(target).role()) {
        Some(Role::Window) => WindowKind::Window,
        Some(_) => WindowKind::Dialog,
        None => WindowKind::None,
    };
    // A chain that starts below the application says nothing about windows.
    if window.is_some() || above.first().is_some_and(|root| root.role() == Role::Application) {
        anchor.window = Some(Window { kind, ..Window::default() });
    }
    let inside = above.get(window.map_or(0, |at| at + 1)..).unwrap_or_default();
    // A web page and its wrappers are labelled with the page title, which changes.
    let page = inside.iter().position(|link| link.role() == Role::WebArea);
    let row = inside.iter().rposition(|link| link.role().family() == &Role::Row);
    for (at, link) in inside.iter().enumerate() {
        let role = link.role();
        let text = label::fold(&link.label);
        let is_title = page.is_some_and(|page| at <= page && link.label == inside[page].label)
            || (role.is_layout() && text == label::fold(&anchor.window_title));
        let labels: Vec<String> =
            Some(text).filter(|t| !t.is_empty() && !is_title).into_iter().collect();
        let is_submenu = role == Role::Menu && at > 0 && inside[at - 1].role() == Role::MenuItem;
        if row == Some(at) && !labels.is_empty() {
            anchor.row = Some(Row { texts: labels, ..Row::default() });
        } else if role != Role::Application
            && !is_submenu
            && (!labels.is_empty() || ancestors::is_structure(&role))
        {
            anchor.within.push(Link { role: role.name().to_owned(), labels, ..Link::default() });
        }
    }
    Cow::Owned(anchor)
}

/// Whether a hand-written role, or one from another platform, matches this node's role.
pub(super) fn is_spelling_of(typed: &str, role: &Role, node: &Node) -> bool {
    use Role::{Button, CheckBox, ComboBox, TextArea, TextField, ToggleButton};
    match (role, &node.role) {
        // AT-SPI's `text` and `entry` may have one line or many.
        (TextField, TextArea) => typed.eq_ignore_ascii_case(&node.native_role),
        (Button | CheckBox, ToggleButton) | (ToggleButton, Button | CheckBox) => true,
        _ => !matches!(role.family(), Button | TextField | ComboBox),
    }
}

/// Ventriloquist took no label from a placeholder, a caption, or the value of static text.
pub(super) fn had_no_label(anchor: &Anchor, node: &Node) -> bool {
    let is_value = node.role == Role::Text && node.name == node.value;
    let is_old_macos =
        node.native_role.starts_with("AX") && !anchor.is_recorded() && !anchor.chain.is_empty();
    is_old_macos && (node.name.is_empty() || is_value) && node.description.is_empty()
}

/// Whether a chain shows that its element is in no list.
pub(super) fn is_outside_lists(anchor: &Anchor) -> bool {
    let is_list =
        |link: &ChainLink| matches!(link.role().family(), Role::List | Role::Row | Role::Cell);
    anchor.chain.first().is_some_and(|root| root.role() == Role::Application)
        && !anchor.chain.iter().any(is_list)
}

/// Whether the candidate has the recorded index among siblings of its role. True without a chain.
pub(super) fn has_same_ordinal(view: &View, anchor: &Anchor, id: NodeId) -> bool {
    let tree = view.tree;
    anchor.chain.last().is_none_or(|link| {
        let siblings = tree.parent(id).into_iter().flat_map(|parent| tree.children(parent));
        let mut alike = siblings.filter(|&other| tree[other].role == tree[id].role);
        usize::try_from(link.ordinal).is_ok_and(|ordinal| alike.nth(ordinal) == Some(id))
    })
}

/// For an old anchor, rejects a candidate that only its position identifies.
pub(super) fn check(
    view: &View,
    anchor: &Anchor,
    id: NodeId,
    identified: bool,
) -> Result<(), Rule> {
    let Some((_, above)) = anchor.chain.split_last().filter(|_| !anchor.is_recorded()) else {
        return Ok(());
    };
    let tree = view.tree;
    let role = &tree[id].role;
    let is_unlabelled = anchor.labels().all(|text| label::fold(text).is_empty());
    let names_itself = !is_unlabelled && !matches!(role.family(), Role::Button | Role::TextField);
    if anchor.row.is_none() {
        let was_in_row =
            above.iter().any(|link| matches!(link.role().family(), Role::Row | Role::Cell));
        let is_owned = view.is_in_named_row(id) && !(names_itself && was_in_row);
        require(!is_owned && !beside::follows_tab(view, id), Rule::UnnamedOwner)?;
    }
    // An ancestor with another identifier is another pane.
    for link in above {
        let recorded = stable_identifier(&link.identifier);
        let like = || tree.ancestors(id).filter(|&up| tree[up].role == link.role());
        let is_replaced = !recorded.is_empty()
            && like().all(|up| view.identifier(up) != recorded)
            && like().any(|up| !view.identifier(up).is_empty());
        require(!is_replaced, Rule::Ancestor)?;
    }
    if is_unlabelled && !identified && anchor.subrole.is_empty() {
        // A different unlabelled button could have moved into this position.
        let is_small = role.is_control() && role.family() != &Role::TextField;
        require(!is_small && has_same_ordinal(view, anchor, id), Rule::Place)?;
    }
    Ok(())
}
