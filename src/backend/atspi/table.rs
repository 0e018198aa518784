//! Cells by their row and column, through the Table interface.

use std::collections::HashMap;

use futures_util::{StreamExt, TryStreamExt, stream, try_join};

use super::bus::{ACCESSIBLE, Bus, COMPONENT, SELECTION, TABLE, VALUE};
use super::node::{self, optional};
use super::{AtspiApp, names};
use crate::backend::{Cell, CellContent, Cells, Error, Handle, Result};
use crate::tree::Role;
use crate::tree::area::Area;

const IN_FLIGHT: usize = 32;

/// The cell, with its name as its text.
async fn named(bus: &Bus, table: &Handle, [row, column]: [usize; 2]) -> Result<Cell> {
    let handle =
        bus.element_by(table, TABLE, "GetAccessibleAt", &(row as i32, column as i32)).await?;
    let handle = handle
        .ok_or_else(|| Error::Unsupported("the table did not give one of its cells".to_owned()))?;
    let role = bus.call(&handle, ACCESSIBLE, "GetRole", &()).await?;
    if names::role(role).is_some_and(|name| Role::parse(name) == Role::Password) {
        return Err(Error::Unsupported("vent never touches a password field".to_owned()));
    }
    let name = optional(bus.text_property(&handle, ACCESSIBLE, "Name").await)?;
    Ok(Cell::new(handle, name))
}

/// A spreadsheet names each cell after its address, and other tables after its content.
async fn is_spreadsheet(bus: &Bus, table: &Handle) -> Result<bool> {
    match try_join!(named(bus, table, [0, 0]), named(bus, table, [1, 1])) {
        Ok((first, other)) => Ok(first.content.text == "A1" && other.content.text == "B2"),
        Err(Error::Unsupported(_)) => Ok(false),
        // A busy sheet's addresses must not be taken for its content.
        Err(error) => Err(error),
    }
}

async fn cell(bus: &Bus, table: &Handle, place: [usize; 2], is_spreadsheet: bool) -> Result<Cell> {
    let Cell { handle, content: CellContent { text: name, .. } } = named(bus, table, place).await?;
    if is_spreadsheet && name != Area::of_cell(place).to_string() {
        return Err(Error::Unsupported(
            "the app gave another cell than the one that was asked for".to_owned(),
        ));
    }
    let text = match is_spreadsheet || name.is_empty() {
        true => super::text::plain(bus, &handle).await?,
        false => name,
    };
    Ok(Cell::new(handle, text))
}

pub async fn cells(bus: &Bus, table: &Handle, area: &Area) -> Result<Cells> {
    if !node::interfaces(bus, table).await?.iter().any(|name| name == TABLE) {
        return Err(Error::Unsupported(
            "the element does not give its cells by address".to_owned(),
        ));
    }
    let count = async |name| {
        bus.property::<i32>(table, TABLE, name).await.map(|count| count.max(0) as usize)
    };
    let size: [usize; 2] = try_join!(count("NRows"), count("NColumns"))?.into();
    let is_spreadsheet = size.iter().all(|&count| count > 1) && is_spreadsheet(bus, table).await?;
    let Area { rows, columns } = area.within(size);
    let places = rows.flat_map(|row| columns.clone().map(move |column| [row, column]));
    let mut all: Vec<Cell> = stream::iter(places)
        .map(|place| cell(bus, table, place, is_spreadsheet))
        .buffered(IN_FLIGHT)
        .try_collect()
        .await?;
    if let [cell] = &mut all[..]
        && is_spreadsheet
    {
        let attributes: HashMap<String, String> =
            optional(bus.call(&cell.handle, ACCESSIBLE, "GetAttributes", &()).await)?;
        cell.content.number =
            optional(bus.property(&cell.handle, VALUE, "CurrentValue").await.map(Some))?;
        cell.content.formula = attributes.get("Formula").map(|formula| unescaped(formula));
    }
    Ok(Cells { size, rows: all.chunks(columns.len().max(1)).map(<[Cell]>::to_vec).collect() })
}

/// In an attribute's value, a backslash stands before a separator or another backslash.
fn unescaped(value: &str) -> String {
    value.split("\\\\").map(|part| part.replace('\\', "")).collect::<Vec<_>>().join("\\")
}

pub fn select(app: &AtspiApp, table: &Handle, cell: &Handle) -> Result<()> {
    let bus = &app.bus;
    let was_cleared =
        optional(bus.block_on(bus.call::<bool>(table, SELECTION, "ClearSelection", &())))?;
    super::select::replaced(
        was_cleared,
        optional(bus.block_on(bus.call(cell, COMPONENT, "GrabFocus", &()))),
    )
}
