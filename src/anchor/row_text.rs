//! Reads the texts that a row or card shows.

use std::borrow::Cow;

use crate::tree::{NodeId, Role, Tree, label, run};

/// A subtree beyond this size is a section of the window, not a row or card.
pub(super) const MAX_ROW_NODES: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    /// All that a person sees. Hand-written anchors and those of format 4 may name any of it.
    Shown,
    /// Only what may identify the row: no glyph, nothing that the user typed, and no name that merely joins other texts.
    Identity,
}

pub(super) struct RowText<'t> {
    pub node: NodeId,
    pub text: Cow<'t, str>,
    /// The whole run of text if styling split it into nodes, and that differs from `text`.
    run: Option<Box<str>>,
    /// Not the label of a control or the content of a field, both of which change with state.
    pub plain: bool,
    /// Can name a row: plain text, or in some toolkits a check box's label or a field's text.
    pub naming: bool,
}

impl RowText<'_> {
    pub fn whole(&self) -> &str {
        self.run.as_deref().unwrap_or(&self.text)
    }
}

pub(super) fn texts_of<'t>(tree: &'t Tree, parts: &[NodeId], reading: Reading) -> Vec<RowText<'t>> {
    let mut texts: Vec<RowText> = Vec::new();
    let mut budget = MAX_ROW_NODES;
    for &part in parts {
        let mut id = part;
        let mut control_end = part;
        while id < tree.subtree(part).end && budget > 0 {
            budget -= 1;
            let role = tree.role(id);
            let is_nested =
                id != part && matches!(role.family(), Role::Row | Role::List | Role::Menu);
            if is_nested || (tree.is_shown(part) && !tree.is_shown(id)) {
                id = tree.subtree(id).end;
                continue;
            }
            if (role.is_control() && *role != Role::Link) || *role == Role::Image {
                control_end = control_end.max(tree.subtree(id).end);
            }
            let (text, is_name_field) = match reading {
                Reading::Shown => shown(tree, id),
                Reading::Identity => identity(
                    tree,
                    id,
                    texts.iter().all(|text| !text.plain && !tree.role(text.node).is_field())
                        && tree.role(part).family() != &Role::Group,
                ),
            };
            if label::is_legible(&text) && !texts.iter().any(|known| known.text == text) {
                let plain = id >= control_end;
                let naming = plain || is_name_field || *role == Role::CheckBox;
                let is_on_page = tree.ancestors(id).any(|up| *tree.role(up) == Role::WebArea);
                let run =
                    (is_on_page && *role != Role::Link).then(|| run::around(tree, id)).flatten();
                let run = run.map(|run| label::fold(&run::text(tree, run)).into());
                texts.push(RowText { node: id, text, run, plain, naming });
            }
            // The parts of a field repeat its value.
            let is_field = reading == Reading::Identity && role.is_field();
            id = if is_field { tree.subtree(id).end } else { id + 1 };
        }
    }
    // Some toolkits name a row by joining its texts. That name is redundant and changes often.
    if let [first, rest @ ..] = &texts[..]
        && parts == [first.node]
        && rest.len() > 1
        && rest.iter().all(|text| first.text.contains(&*text.text))
    {
        texts.remove(0);
    }
    texts
}

/// The node's text, and whether that is a name which is kept in a field.
fn shown(tree: &Tree, id: NodeId) -> (Cow<'_, str>, bool) {
    let node = &tree[id];
    if tree.role(id).family() != &Role::TextField {
        return (text_of(tree, id), false);
    }
    match label::fold(&node.value) {
        value if value.is_empty() => (text_of(tree, id), false),
        value => {
            let is_name = node.role == Role::TextField
                && !node.has_state("editable")
                && value != tree.own_label(id);
            (value.into(), is_name)
        }
    }
}

/// An unlabelled field that leads its row holds the row's name, as in a Mac's file list.
fn identity(tree: &Tree, id: NodeId, leads_row: bool) -> (Cow<'_, str>, bool) {
    let node = &tree[id];
    let (text, is_read_only) = shown(tree, id);
    let role = tree.role(id);
    let is_name_field = is_read_only
        || (leads_row
            && *role == Role::TextField
            && tree.label(id).is_empty()
            && label::is_wordy(&text));
    // The position of a scroll bar or a progress bar, in a toolkit that gives it no role.
    let is_level = *role == Role::Group
        && tree.label(id).is_empty()
        && !node.is_web()
        && text.parse::<f64>().is_ok();
    let text = match label::without_glyphs(&text) {
        _ if (!role.is_control() && node.is_edited_text())
            || is_level
            || is_joined(tree, id)
            || is_named_by_choice(tree, id) =>
        {
            Cow::default()
        }
        _ if role.is_field() && !is_name_field => tree.label(id).into(),
        Cow::Owned(bare) => bare.into(),
        Cow::Borrowed(_) => text,
    };
    (text, is_name_field)
}

/// Whether a row or cell is named after the controls and texts in it, as a browser does.
fn is_joined(tree: &Tree, id: NodeId) -> bool {
    let below = tree.subtree(id).skip(1);
    if !matches!(tree.role(id).family(), Role::Row | Role::Cell | Role::RowHeader)
        || below.len() == 0
    {
        return false;
    }
    let inner: String =
        below.take(MAX_ROW_NODES).flat_map(|id| [tree.label(id), &tree[id].value]).collect();
    let mut words = tree.label(id).split(|c: char| !c.is_alphanumeric());
    words.all(|word| inner.contains(word) || is_run_together(word, &inner))
}

/// Inline texts are joined with no space.
fn is_run_together(word: &str, inner: &str) -> bool {
    word.char_indices()
        .skip(1)
        .any(|(at, _)| inner.contains(&word[..at]) && inner.contains(&word[at..]) && at > 2)
}

/// Qt and GTK name a drop-down after its current choice.
pub(super) fn is_named_by_choice(tree: &Tree, id: NodeId) -> bool {
    let name = tree.label(id);
    let is_option = |option: NodeId| {
        matches!(tree[option].role, Role::MenuItem | Role::ListItem) && tree.label(option) == name
    };
    *tree.role(id) == Role::ComboBox
        && !name.is_empty()
        && name == tree.own_label(id)
        && !tree[id].is_web()
        && (tree[id].value == name || tree.subtree(id).any(is_option))
}

/// The value of the first text field among these nodes.
pub(super) fn first_value(tree: &Tree, parts: &[NodeId]) -> String {
    let mut all = parts.iter().flat_map(|&part| tree.subtree(part)).take(MAX_ROW_NODES);
    all.find(|&id| tree[id].role == Role::TextField)
        .map_or_else(String::new, |id| label::fold(&tree[id].value))
}

/// The text that a node shows, without a tab's edit mark. On macOS static text is in the value.
pub(super) fn text_of(tree: &Tree, id: NodeId) -> Cow<'_, str> {
    let role = tree.role(id);
    let shows_value =
        matches!(role, Role::Text | Role::Cell | Role::Heading | Role::Paragraph | Role::Group);
    match tree.own_label(id) {
        "" if shows_value && tree.subtree(id).len() == 1 => label::fold(&tree[id].value).into(),
        text if role.family() == &Role::Tab => label::without_edit_mark(text).into(),
        text => text.into(),
    }
}
