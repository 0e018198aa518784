//! Finds the rows and cards of a tree, and the texts that each shows.

use std::cell::OnceCell;

use crate::tree::{NodeId, Role, Tree, label, run};

/// A subtree beyond this size is a section of the window, not a row or card.
pub(super) const MAX_ROW_NODES: usize = 400;

pub(super) struct RowText {
    pub node: NodeId,
    pub text: String,
    /// The whole run of text if styling split it into nodes, or else the same as `text`.
    pub whole: String,
    /// Not the label of a control or the content of a field, both of which change with state.
    pub plain: bool,
    /// Can name a row: plain text, or in some toolkits a check box's label or a field's text.
    pub naming: bool,
}

struct Entry {
    /// The row's node, or the cells of a row in a flat table.
    parts: Vec<NodeId>,
    texts: OnceCell<Vec<RowText>>,
}

pub(super) struct Rows {
    of_node: Vec<Option<usize>>,
    entries: Vec<Entry>,
}

impl Rows {
    pub fn new(tree: &Tree) -> Self {
        let mut rows = Self { of_node: vec![None; tree.len()], entries: Vec::new() };
        for id in tree.ids() {
            let role = tree[id].role.family();
            if *role == Role::Row {
                rows.add(vec![id]);
            } else if rows.of_node[id].is_none() && !role.is_dialog() {
                rows.of_node[id] = tree.parent(id).and_then(|parent| rows.of_node[parent]);
            }
            if *role == Role::List {
                flat_rows(tree, id).into_iter().for_each(|cells| rows.add(cells));
            }
        }
        rows
    }

    fn add(&mut self, parts: Vec<NodeId>) {
        for &part in &parts {
            self.of_node[part] = Some(self.entries.len());
        }
        self.entries.push(Entry { parts, texts: OnceCell::new() });
    }

    /// The innermost row that the node is, or is in.
    pub fn of(&self, id: NodeId) -> Option<usize> {
        self.of_node[id]
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn first_node(&self, row: usize) -> NodeId {
        self.entries[row].parts[0]
    }

    pub fn parts(&self, row: usize) -> &[NodeId] {
        &self.entries[row].parts
    }

    pub fn texts(&self, tree: &Tree, row: usize) -> &[RowText] {
        let entry = &self.entries[row];
        entry.texts.get_or_init(|| texts_of(tree, &entry.parts))
    }
}

/// GTK and Qt tables are a run of cells with no row nodes.
fn flat_rows(tree: &Tree, table: NodeId) -> Vec<Vec<NodeId>> {
    let with_role = |role: Role| tree.children(table).filter(move |&id| tree[id].role == role);
    let cells: Vec<NodeId> = with_role(Role::Cell).collect();
    let columns = with_role(Role::ColumnHeader).count();
    // Qt keeps the cells of hidden columns, with meaningless bounds.
    let top = |&id: &NodeId| tree[id].placed().filter(|_| tree.is_shown(id)).map(|[_, y, ..]| y);
    let level: Vec<&[NodeId]> =
        cells.chunk_by(|a, b| top(a).is_some() && top(a) == top(b)).collect();
    // A hidden header may have no cells, so check the header count against the cells' bounds. Qt 5
    // gives every cell a different y, so ignore one-cell rows under several visible headers.
    let shown_headers = with_role(Role::ColumnHeader).filter(|&id| tree.is_shown(id)).count();
    let fewest_cells = if shown_headers > 1 { 2 } else { 1 };
    let shows_other_width = level.iter().all(|row| {
        top(&row[0]).is_some() && row.len() >= fewest_cells && !row.len().is_multiple_of(columns)
    });
    if columns > 0 && cells.len().is_multiple_of(columns) && !shows_other_width {
        return cells.chunks(columns).map(<[NodeId]>::to_vec).collect();
    }
    level.into_iter().map(<[NodeId]>::to_vec).collect()
}

pub(super) fn texts_of(tree: &Tree, parts: &[NodeId]) -> Vec<RowText> {
    let mut texts: Vec<RowText> = Vec::new();
    let mut budget = MAX_ROW_NODES;
    for &part in parts {
        let mut id = part;
        let mut control_end = part;
        while id < tree.subtree(part).end && budget > 0 {
            budget -= 1;
            let role = &tree[id].role;
            let is_nested =
                id != part && matches!(role.family(), Role::Row | Role::List | Role::Menu);
            if is_nested || (tree.is_shown(part) && !tree.is_shown(id)) {
                id = tree.subtree(id).end;
                continue;
            }
            if (role.is_control() && *role != Role::Link) || *role == Role::Image {
                control_end = control_end.max(tree.subtree(id).end);
            }
            let text = match label::fold(&tree[id].value) {
                value if role.family() == &Role::TextField && !value.is_empty() => value,
                _ => text_of(tree, id),
            };
            if label::is_legible(&text) && !texts.iter().any(|known| known.text == text) {
                let plain = id >= control_end;
                let is_name_field = *role == Role::TextField
                    && !tree[id].has_state("editable")
                    && text != tree.label(id);
                let naming = plain || is_name_field || *role == Role::CheckBox;
                let run = run::around(tree, id).filter(|_| *role != Role::Link);
                let whole =
                    run.map_or_else(|| text.clone(), |run| label::fold(&run::text(tree, run)));
                texts.push(RowText { node: id, text, whole, plain, naming });
            }
            id += 1;
        }
    }
    // Some toolkits name a row by joining its texts. That name is redundant and changes often.
    if let [first, rest @ ..] = &texts[..]
        && parts == [first.node]
        && rest.len() > 1
        && rest.iter().all(|text| first.text.contains(&text.text))
    {
        texts.remove(0);
    }
    texts
}

/// The text that a node shows, without a tab's edit mark. On macOS static text is in the value.
pub(super) fn text_of(tree: &Tree, id: NodeId) -> String {
    let node = &tree[id];
    let shows_value = matches!(
        node.role,
        Role::Text | Role::Cell | Role::Heading | Role::Paragraph | Role::Group
    );
    let text = match tree.label(id) {
        "" if shows_value && tree.subtree(id).len() == 1 => label::fold(&node.value),
        text => text.to_owned(),
    };
    if node.role.family() == &Role::Tab { label::without_edit_mark(&text) } else { text }
}
