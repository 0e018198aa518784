//! Cells by their row and column. A table gives any page of its rows, on screen or not.

use super::ffi::{Element, Setting};
use super::{MacApp, handle_of, node, unsupported};
use crate::backend::{Cell, Cells, Result};
use crate::tree::Role;
use crate::tree::area::Area;

impl MacApp {
    /// A view-based table keeps the text in a field inside the cell.
    fn text_of_cell(&self, cell: &Element) -> Result<String> {
        self.read_unless_password(cell)?;
        let mut text = node::whole_text(&self.client, cell)?;
        for child in self.client.children(cell)? {
            if text.is_empty()
                && matches!(
                    self.read_unless_password(&child)?.role.family(),
                    Role::Text | Role::TextField
                )
            {
                text = node::whole_text(&self.client, &child)?;
            }
        }
        Ok(text)
    }

    pub(super) fn cells_of(&self, table: &Element, area: &Area) -> Result<Cells> {
        let client = &self.client;
        let refused = || unsupported("the element does not give its cells by address");
        let height = client.call(|| table.count("AXRows"))?.ok_or_else(refused)?;
        let page = |rows: std::ops::Range<usize>| match rows.is_empty() {
            true => Ok(Vec::new()),
            false => client.call(|| table.page("AXRows", rows.clone()))?.ok_or_else(refused),
        };
        let first = page(0..height.min(1))?.pop();
        let width = first.map_or(Ok(0), |row| client.children(&row).map(|cells| cells.len()))?;
        let Area { rows, columns } = area.within([height, width]);
        let read = |row: &Element| {
            // With merged cells, a position would not tell the column.
            let cells = Some(client.children(row)?)
                .filter(|cells| cells.len() == width)
                .ok_or_else(refused)?;
            let cell =
                |cell: &Element| Ok(Cell::new(handle_of(cell.clone()), self.text_of_cell(cell)?));
            cells[columns.clone()].iter().map(cell).collect()
        };
        Ok(Cells {
            size: [height, width],
            rows: page(rows)?.iter().map(read).collect::<Result<_>>()?,
        })
    }

    pub(super) fn select_cell(&self, table: &Element, cell: &Element) -> Result<()> {
        self.client.set("a selection", table, "AXSelectedCells", &Setting::Only(cell))
    }
}
