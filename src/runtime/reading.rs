//! What a tool reads: an element's text, or a list as rows.

use serde::{Deserialize, Serialize};

use crate::action::{Driver, Found, Rereads, area_of, is_selected};
use crate::anchor::View;
use crate::backend::{App, CAPTURED_CHARACTERS, Capture, Error};
use crate::base::{ErrorKind, Problem, Result};
use crate::tree::area::column_name;
use crate::tree::{NodeId, Role, Tree, label, run};

pub const DEFAULT_ROWS: usize = 100;
const MAX_ROWS: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Value {
    Text { name: Option<String>, text: String, complete: bool },
    Rows(Page),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Page {
    pub name: Option<String>,
    /// Empty unless every row has one cell for each.
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
    pub offset: usize,
    /// How many rows the app exposes.
    pub total: usize,
    pub next_offset: Option<usize>,
    /// False if the list has rows that the app does not expose, or that the capture left out.
    pub complete: bool,
    /// The rows after these, if the tool has no offset by which to ask for them.
    #[serde(skip)]
    pub rest: Vec<Row>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub cells: Vec<String>,
    /// The row's own label, if it says more than its cells.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub label: String,
    /// Its depth in an outline, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<usize>,
    pub selected: bool,
    /// The labels of its toggles that are on. One with no label is called `checked`.
    pub checked: Vec<String>,
}

impl Row {
    fn of(cells: Vec<String>) -> Self {
        Self { cells, label: String::new(), level: None, selected: false, checked: Vec::new() }
    }
}

/// Whether the capture has all of the element's content.
pub fn is_complete(tree: &Tree, id: NodeId) -> bool {
    let view = std::cell::LazyCell::new(|| View::new(tree));
    let hides_rows = |inner| {
        *tree.role(inner).family() == Role::List && tree.is_shown(inner) && view.hides_rows(inner)
    };
    !tree.subtree(id).any(|inner| tree[inner].truncated || hides_rows(inner))
}

/// The element's own text, or else its descendants' text, one line each.
pub fn text_of(app: &dyn App, seen: &Capture, id: NodeId) -> Result<String> {
    let tree = &seen.tree;
    let node = &seen.tree[id];
    let whole = |id: NodeId| {
        app.accessibility().text(&seen.handles[id]).map_err(|error| match error {
            Error::ElementGone => Problem::failed(
                ErrorKind::ElementChanged,
                "the element disappeared while it was being read",
            ),
            error => error.into(),
        })
    };
    if node.is_toggle() {
        return Ok(node
            .toggle_state()
            .map_or("mixed", |is_on| if is_on { "1" } else { "0" })
            .to_owned());
    }
    // A page's name is its title, which it has before its content.
    if is_blank_page(tree, id) {
        return Ok(String::new());
    }
    // On a page, a container's own text lacks what its children show.
    let is_container = node.is_web() && tree.subtree(id).len() > 1;
    if node.role.is_field() || (!node.value.is_empty() && !is_container) {
        return whole(id);
    }
    let line = |(piece, text): (NodeId, String)| {
        let is_cut =
            tree[piece].value.chars().count() >= CAPTURED_CHARACTERS && tree[piece].name.is_empty();
        if is_cut || tree[piece].role == Role::ComboBox { whole(piece) } else { Ok(text) }
    };
    Ok(pieces(tree, id, |_| true).into_iter().map(line).collect::<Result<Vec<_>>>()?.join("\n"))
}

pub fn is_blank_page(tree: &Tree, id: NodeId) -> bool {
    tree[id].role == Role::WebArea
        && !label::is_legible(&tree[id].value)
        && pieces(tree, id, |_| true).iter().all(|&(piece, _)| piece == id)
}

/// The innermost visible nodes that have text, each with its text.
fn pieces(tree: &Tree, root: NodeId, admits: impl Fn(NodeId) -> bool) -> Vec<(NodeId, String)> {
    let mut found: Vec<(NodeId, String)> = Vec::new();
    let mut id = root;
    while id < tree.subtree(root).end {
        let role = &tree[id].role;
        let below = tree.subtree(id);
        if (tree.is_shown(root) && !tree.is_shown(id))
            || (id != root && !admits(id))
            || run::is_marker(tree, id)
        {
            id = below.end;
            continue;
        }
        let run =
            run::starting_at(tree, id).map(|run| if id == root { below.clone() } else { run });
        let text = match &run {
            Some(run) => without_direction_marks(run::text(tree, run.clone()).trim()),
            None if matches!(
                role.family(),
                Role::Image | Role::ScrollBar | Role::List | Role::Separator
            ) =>
            {
                String::new()
            }
            None => direct_text(tree, id),
        };
        let has_text = label::is_legible(&text) || *role == Role::ComboBox;
        let is_atom = role.is_field()
            || (has_text && matches!(role.family(), Role::Link | Role::Heading | Role::Button));
        if has_text {
            found.pop_if(|(outer, _)| tree.subtree(*outer).contains(&id));
            found.push((id, text));
        }
        id = run.map_or(if is_atom { below.end } else { id + 1 }, |run| run.end);
    }
    found
}

fn without_direction_marks(text: &str) -> String {
    text.replace(|c| matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'), "")
}

fn direct_text(tree: &Tree, id: NodeId) -> String {
    let node = &tree[id];
    let name = tree.label(id);
    let value = without_direction_marks(node.value.trim());
    let has_children = tree.subtree(id).len() > 1;
    match &node.role {
        Role::ComboBox if value.is_empty() => {
            let chosen = tree.subtree(id).skip(1).find(|&item| tree[item].is_selected());
            tree.label(chosen.unwrap_or(id)).to_owned()
        }
        role if role.is_field() => value,
        // The value of an element with children is only a part of what it says.
        _ if !label::is_legible(&value) || (has_children && !name.is_empty()) => name.to_owned(),
        _ if name.is_empty() || name.eq_ignore_ascii_case(&label::fold(&value)) => value,
        _ => format!("{name}, {value}"),
    }
}

/// With `splits_card`, a web row whose one cell holds several texts reads as it would in a list with no cells.
fn row(view: &View, parts: &[NodeId], splits_card: bool) -> Row {
    let tree = view.tree();
    let is_own = |id: NodeId| view.row_of(id) == Some(parts);
    // A button in a row is an action, not part of the row's content.
    let is_content = |id: NodeId| is_own(id) && tree[id].role.family() != &Role::Button;
    let texts = |id: NodeId| pieces(tree, id, is_content).into_iter().map(|(_, text)| text);
    let is_cell = |&id: &NodeId| {
        matches!(tree[id].role, Role::Cell | Role::RowHeader | Role::ColumnHeader)
            && tree.is_shown(id)
    };
    let mut cells: Vec<NodeId> = parts.iter().copied().filter(is_cell).collect();
    if cells.is_empty() {
        cells = tree.children(parts[0]).filter(is_cell).collect();
    }
    let is_card = |cell: NodeId| splits_card && tree[cell].is_web() && texts(cell).count() > 1;
    let cells: Vec<String> = match cells[..] {
        [] => texts(parts[0]).collect(),
        [cell] if is_card(cell) => texts(cell).collect(),
        _ => cells.into_iter().map(|cell| texts(cell).collect::<Vec<_>>().join(" ")).collect(),
    };
    let inside = || parts.iter().flat_map(|&part| tree.subtree(part)).filter(|&id| is_own(id));
    let label = Some(tree.label(parts[0])).filter(|label| {
        parts.len() == 1 && cells.join(" ") != *label && !cells.iter().any(|cell| cell == label)
    });
    Row {
        label: label.unwrap_or_default().to_owned(),
        level: tree[parts[0]]
            .attribute("level")
            .parse()
            .ok()
            .filter(|_| tree[parts[0]].role == Role::TreeItem),
        selected: parts.iter().any(|&part| tree[part].is_selected()),
        checked: inside()
            .filter(|&id| tree[id].is_toggle() && tree[id].is_checked())
            .map(|id| {
                Some(tree.label(id))
                    .filter(|label| !label.is_empty())
                    .unwrap_or("checked")
                    .to_owned()
            })
            .collect(),
        cells,
    }
}

fn is_header_row(tree: &Tree, row: NodeId) -> bool {
    tree.children(row).any(|id| tree[id].role == Role::ColumnHeader && tree.is_shown(id))
        && !tree.children(row).any(|id| tree[id].role == Role::Cell)
}

/// The cells of a range, under the letters of their columns.
pub fn range(driver: &Driver, table: &Found, address: &str, columns: &[String]) -> Result<Page> {
    let area = area_of(address)?;
    let plain = |cells: Vec<crate::backend::Cell>| {
        Row::of(cells.into_iter().map(|cell| cell.content.text).collect())
    };
    let rows: Vec<Row> = driver.read_cells(table, &area)?.rows.into_iter().map(plain).collect();
    let columns = if columns.len() == area.columns.len() {
        columns.to_vec()
    } else {
        area.columns.map(column_name).collect()
    };
    Ok(Page { columns, total: rows.len(), rows, complete: true, ..Page::default() })
}

/// Like [`page`], but a virtual list is scrolled to the rows that are asked for.
pub fn page_of_all(
    driver: &mut Driver,
    list: &Found,
    columns: &[String],
    offset: Option<usize>,
    limit: usize,
    rereads: &mut Rereads,
) -> Result<Page> {
    let tree = &list.seen.tree;
    let view = View::new(tree);
    let shown = page_of_built(tree, list.id, columns, (offset, limit), true);
    // A table may hold the list that has the rows.
    let holder = view.rows_in(list.id).last().and_then(|parts| view.list_of(parts[0]));
    let Some(holder) = holder.filter(|&holder| view.is_virtual(holder)) else { return Ok(shown) };
    let headers =
        view.rows_in(holder).iter().take_while(|parts| is_header_row(tree, parts[0])).count();
    let offset = offset.unwrap_or(0);
    let end = offset.saturating_add(limit.min(MAX_ROWS));
    let wanted = offset.saturating_add(headers)..end.saturating_add(headers);
    let (joined, total) =
        match driver.with_rows(&Found { seen: list.seen.clone(), id: holder }, wanted.clone()) {
            Err(problem) if problem.kind == ErrorKind::TreePartial => {
                // A list that numbers its rows may only have been slow, and shows those of another place.
                if view.counts_rows(holder) {
                    rereads.require_stable(true)?;
                    let first = view
                        .numbered_rows(holder)
                        .and_then(|(_, rows)| Some(rows.get(headers)?.position));
                    if offset > 0 || first != Some(headers) {
                        return Err(problem);
                    }
                }
                driver.note(problem.message);
                return Ok(shown);
            }
            joined => joined?,
        };
    let view = View::new(&joined.seen.tree);
    let numbered = view.numbered_rows(joined.id).into_iter().flat_map(|(_, rows)| rows);
    let rows = numbered
        .filter(|numbered| wanted.contains(&numbered.position))
        .map(|numbered| row(&view, numbered.parts, true));
    let total = total.saturating_sub(headers);
    let mut page = Page {
        rows: rows.collect(),
        offset,
        total,
        next_offset: Some(end).filter(|&next| next < total),
        complete: true,
        ..page(tree, list.id, columns, Some(0), 1)
    };
    if page.rows.iter().any(|row| row.cells.len() != page.columns.len()) {
        page.columns.clear();
    }
    Ok(page)
}

pub fn page(
    tree: &Tree,
    list: NodeId,
    columns: &[String],
    offset: Option<usize>,
    limit: usize,
) -> Page {
    page_of_built(tree, list, columns, (offset, limit), false)
}

fn page_of_built(
    tree: &Tree,
    list: NodeId,
    columns: &[String],
    (offset, limit): (Option<usize>, usize),
    splits_card: bool,
) -> Page {
    let view = View::new(tree);
    let has_offset = offset.is_some();
    let offset = offset.unwrap_or(0);
    let is_header = |id: NodeId| tree[id].role == Role::ColumnHeader && tree.is_shown(id);
    let mut all = view.rows_in(list);
    all.retain(|parts| !is_header_row(tree, parts[0]));
    // A tab strip can be read as a list too.
    let tabs: Vec<[NodeId; 1]> = tree
        .children(list)
        .filter(|&id| tree[id].role == Role::Tab && tree.is_shown(id))
        .map(|id| [id])
        .collect();
    let tab_row = |&[id]: &[NodeId; 1]| Row {
        selected: is_selected(&view, id),
        ..Row::of(vec![tree.label(id).to_owned()])
    };
    let total = if tabs.is_empty() { all.len() } else { tabs.len() };
    let limit = limit.min(MAX_ROWS);
    let wanted = if has_offset { limit } else { total };
    let mut rows: Vec<Row> = match tabs.is_empty() {
        true => all
            .iter()
            .skip(offset)
            .take(wanted)
            .map(|parts| row(&view, parts, splits_card))
            .collect(),
        false => tabs.iter().skip(offset).take(wanted).map(tab_row).collect(),
    };
    let rest = rows.split_off(limit.min(rows.len()));
    let mut columns = columns.to_vec();
    if columns.is_empty() {
        columns = tree
            .subtree(list)
            .filter(|&id| is_header(id))
            .map(|id| tree.label(id).to_owned())
            .collect();
    }
    if rows.iter().any(|row| row.cells.len() != columns.len()) {
        columns.clear();
    }
    let next_offset = Some(offset.saturating_add(limit)).filter(|&next| next < total);
    Page {
        name: None,
        columns,
        rows,
        offset,
        total,
        next_offset,
        complete: is_complete(tree, list),
        rest,
    }
}
