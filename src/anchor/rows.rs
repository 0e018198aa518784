//! Rows, which are known by their text and never by their position.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::marks::{digest, digests};
use super::model::Row;
use super::view::View;
use crate::tree::{NodeId, Role, Tree, label};

/// A subtree beyond this size is a section of the window, not a row or card.
const MAX_ROW_NODES: usize = 400;
/// How many of a row's further texts an anchor remembers.
const MAX_OTHERS: usize = 6;
/// How many texts a card may gain before it counts as something larger.
const CARD_GROWTH: usize = 2;

pub(super) struct RowText {
    pub node: NodeId,
    pub text: String,
    /// Not the label of a control or the content of a field, both of which change with state.
    pub plain: bool,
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
    let top = |&id: &NodeId| tree[id].placed().map(|[_, y, ..]| y);
    if columns > 0 && cells.len().is_multiple_of(columns) {
        let rows = || cells.chunks(columns);
        // Headers of hidden columns would throw the count off, and the bounds would show it.
        let is_level = |row: &[NodeId]| {
            let mut tops = row.iter().filter_map(top);
            tops.next().is_none_or(|first| tops.all(|y| y == first))
        };
        if rows().all(is_level) {
            return rows().map(<[NodeId]>::to_vec).collect();
        }
    }
    cells.chunk_by(|a, b| top(a).is_some() && top(a) == top(b)).map(<[NodeId]>::to_vec).collect()
}

fn texts_of(tree: &Tree, parts: &[NodeId]) -> Vec<RowText> {
    let mut texts: Vec<RowText> = Vec::new();
    let mut budget = MAX_ROW_NODES;
    for &part in parts {
        let (mut id, mut control_end) = (part, part);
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
                texts.push(RowText { node: id, text, plain: id >= control_end });
            }
            id += 1;
        }
    }
    // Some toolkits name a row by joining all that is in it, which adds nothing but breaks often.
    if let [first, rest @ ..] = &texts[..]
        && parts == [first.node]
        && rest.len() > 1
        && rest.iter().all(|text| first.text.contains(&text.text))
    {
        texts.remove(0);
    }
    texts
}

/// The words that a node shows, counters aside. Static text on macOS has them as its value.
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

/// The texts of the card that is `reach` groups above a node.
pub(super) fn card(view: &View, id: NodeId, reach: usize) -> Option<(NodeId, Vec<RowText>)> {
    let outer = |&id: &NodeId| view.seat(id).map(|seat| view.groups[seat.group].parent);
    let card = std::iter::successors(Some(id), outer).nth(reach)?;
    (view.tree.subtree(card).len() <= MAX_ROW_NODES).then(|| (card, texts_of(view.tree, &[card])))
}

/// Two texts name the same thing if they differ only by a counter.
fn stem(text: &RowText) -> &str {
    label::without_counter(&text.text)
}

/// A time, date, size or share: something that changes while its row stays the same.
fn is_measure(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
        && !text.chars().all(|c| c.is_ascii_digit())
        && !label::names_a_file(text)
}

/// Picks the fewest of `texts` that no rival row has all of.
pub(super) fn record(view: &View, target: NodeId, texts: &[RowText], rivals: &[&[RowText]]) -> Row {
    let tree = view.tree;
    let own_label = tree.label(target);
    let has = |row: &[RowText], text: &str| row.iter().any(|other| other.text == text);
    let plain = || texts.iter().filter(|text| text.plain);
    let is_self_named = !own_label.is_empty() && plain().any(|text| text.text == own_label);
    let mut rivals: Vec<&[RowText]> =
        rivals.iter().copied().filter(|row| !is_self_named || has(row, own_label)).collect();
    let is_key =
        is_self_named && rivals.is_empty() && plain().next().is_some_and(|t| t.text == own_label);
    let is_own = |text: &RowText| {
        text.text == own_label || (tree[target].role.is_field() && text.node == target)
    };
    let mut pool: Vec<&RowText> = texts.iter().filter(|text| !is_own(text)).collect();
    let mut chosen: Vec<String> = Vec::new();
    loop {
        let mut counts: HashMap<&str, usize> = pool.iter().map(|t| (t.text.as_str(), 0)).collect();
        for text in rivals.iter().copied().flatten() {
            counts.entry(&text.text).and_modify(|count| *count += 1);
        }
        // Even a lone row needs a name, because its twins may not exist yet.
        let lacks_name = chosen.is_empty() && !is_self_named;
        let helps = |t: &RowText| counts[t.text.as_str()] < rivals.len() || (lacks_name && t.plain);
        let rank = |t: &RowText| {
            let shared = counts[t.text.as_str()];
            let useless = shared == rivals.len() && shared > 0;
            (useless, !t.plain, is_measure(&t.text), shared, !label::names_a_file(&t.text))
        };
        let best = (0..pool.len()).filter(|&at| helps(pool[at])).min_by_key(|&at| rank(pool[at]));
        let Some(best) = best.map(|at| pool.remove(at)) else { break };
        rivals.retain(|row| has(row, &best.text));
        chosen.push(best.text.clone());
    }
    let others = pool.iter().filter(|text| text.plain && !(is_key && is_measure(&text.text)));
    let others = digests(others.map(|text| stem(text)).take(MAX_OTHERS));
    Row { texts: chosen, others, size: plain().count(), reach: 0 }
}

/// A recorded row, ready to be compared with live ones.
pub(super) struct Wanted<'a> {
    row: &'a Row,
    texts: Vec<String>,
    exact: bool,
    fewest_missing: OnceCell<usize>,
}

impl<'a> Wanted<'a> {
    pub fn new(row: &'a Row, exact: bool) -> Self {
        let texts = row.texts.iter().map(|text| label::fold(text)).collect();
        Self { row, texts, exact, fewest_missing: OnceCell::new() }
    }

    pub fn holds(&self, view: &View, id: NodeId, translated: bool) -> bool {
        if self.row.reach > 0 {
            return card(view, id, self.row.reach).is_some_and(|(_, texts)| {
                size(&texts) <= self.row.size + CARD_GROWTH && self.fits(&texts, translated)
            });
        }
        let Some(row) = view.rows.of(id) else {
            return self.texts.is_empty() && self.row.others.is_empty() && !self.exact;
        };
        self.fits(view.rows.texts(view.tree, row), translated)
    }

    /// A row that fits better is the real one, even if it has lost the element.
    pub fn fits_best(&self, view: &View, id: NodeId) -> bool {
        let missing = |row: usize| self.missing(view.rows.texts(view.tree, row));
        let fewest = || (0..view.rows.len()).filter_map(missing).min().unwrap_or(0);
        let own = view.rows.of(id).filter(|_| self.row.reach == 0).and_then(missing);
        own.is_none_or(|own| own == 0 || own <= *self.fewest_missing.get_or_init(fewest))
    }

    /// How many of the other texts the row lacks, if it has all that name it.
    fn missing(&self, live: &[RowText]) -> Option<usize> {
        let is_same = |wanted: &str, text: &RowText| {
            text.text == wanted || (!self.exact && stem(text) == label::without_counter(wanted))
        };
        self.texts.iter().all(|wanted| live.iter().any(|text| is_same(wanted, text))).then(|| {
            let present: HashSet<String> = live.iter().map(|text| digest(stem(text))).collect();
            self.row.others.split_whitespace().filter(|other| !present.contains(*other)).count()
        })
    }

    fn fits(&self, live: &[RowText], translated: bool) -> bool {
        self.missing(live).is_some_and(|missing| {
            let only_dropped = missing == 0 || size(live) + missing <= self.row.size;
            (only_dropped || translated) && (!self.exact || size(live) == self.row.size)
        })
    }
}

fn size(texts: &[RowText]) -> usize {
    texts.iter().filter(|text| text.plain).count()
}

/// Whether the node sits in a row that shows some text besides the node's own.
pub(super) fn is_in_named_row(view: &View, id: NodeId) -> bool {
    let own = view.tree.subtree(id);
    view.rows.of(id).is_some_and(|row| {
        (view.rows.texts(view.tree, row).iter())
            .any(|t| t.plain && !own.contains(&t.node) && t.text != view.tree.label(id))
    })
}
