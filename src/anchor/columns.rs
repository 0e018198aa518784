//! Finds the header of the column that an element is in.

use super::naming::digest;
use super::view::View;
use crate::tree::{NodeId, Role, Tree};

pub(super) fn is_header(tree: &Tree, id: NodeId) -> bool {
    tree.role(id) == &Role::ColumnHeader
        || (tree.role(id) == &Role::Button && tree[id].subrole == "AXSortButton")
}

/// The cells of a row, in the order of the tree.
fn cells(view: &View, row: usize) -> Vec<NodeId> {
    let tree = view.tree;
    let is_cell =
        |id: NodeId| matches!(tree[id].role, Role::Cell | Role::RowHeader | Role::ColumnHeader);
    let is_outermost = |&id: &NodeId| {
        let mut inside = tree.ancestors(id).take_while(|&up| view.rows.of(up) == Some(row));
        is_cell(id) && view.rows.of(id) == Some(row) && !inside.any(is_cell)
    };
    view.rows.parts(row).iter().flat_map(|&part| tree.subtree(part)).filter(is_outermost).collect()
}

/// A page can reorder its columns without reordering its tree, so the order of the tree comes last.
pub(super) fn header_of(view: &View, id: NodeId) -> Option<NodeId> {
    let tree = view.tree;
    let row = view.rows.of(id)?;
    let cells = cells(view, row);
    let at = cells.iter().position(|&cell| tree.subtree(cell).contains(&id))?;
    let headers = view.headers(view.list_of(cells[at])?);
    let index = tree[cells[at]].attribute("colindex");
    // Of several header rows, the last is the most specific.
    let by_index = || {
        headers
            .iter()
            .rfind(|&&header| !index.is_empty() && tree[header].attribute("colindex") == index)
    };
    let by_bounds = || {
        let [x, _, width, _] = tree[cells[at]].placed().filter(|_| tree[cells[at]].is_web())?;
        let covers = |[left, _, across, _]: [i32; 4]| {
            (left..left.saturating_add(across)).contains(&x.saturating_add(width / 2))
        };
        headers.iter().rfind(|&&header| tree[header].placed().is_some_and(covers))
    };
    let by_order = || headers.get(at).filter(|_| headers.len() == cells.len());
    by_index().or_else(by_bounds).or_else(by_order).copied().filter(|&header| header != cells[at])
}

/// A digest of the headers of the row's table, or "" if it has none.
pub(super) fn layout(view: &View, id: NodeId) -> String {
    let headers = view.list_of(id).map_or(&[][..], |list| view.headers(list));
    let labels: Vec<&str> = headers.iter().map(|&header| view.tree.label(header)).collect();
    if labels.is_empty() { String::new() } else { digest(&labels.join("\n")) }
}
