//! Cells of a table or a spreadsheet, by their address or their headers.

use std::sync::Arc;

use super::compare::{Match, compare};
use super::controls::no_effect;
use super::perform::Progress;
use super::wheel::overlap;
use super::{Driver, Fill, Found, Locator};
use crate::anchor::View;
use crate::backend::{App, Capture, Cell, CellContent, Cells, ElementEffect, Handle, InputEffect};

use crate::base::text::shortened;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::{Commit, Kind};
use crate::policy::guards::Intent;
use crate::tree::area::{Area, MAX_CELLS};
use crate::tree::label::fold;
use crate::tree::{Node, NodeId, Role};

/// Headers are read in blocks of this many. In a sheet, they end with the first block that is all empty.
const BLOCK: usize = 100;

pub enum CellPlace {
    Address(String),
    /// The texts in its row's first cell, and in its column's.
    Headers {
        row: String,
        column: String,
    },
}

pub fn area_of(address: &str) -> Result<Area> {
    address.parse().map_err(|hint: String| {
        Problem::failed(ErrorKind::BadArguments, "the cells cannot be addressed so").hint(hint)
    })
}

/// The field that an edited cell shows. A spreadsheet puts it beside the table.
pub fn editor_of(app: &dyn App, seen: &Capture, table: NodeId) -> Option<NodeId> {
    let tree = &seen.tree;
    let place = |id: NodeId| app.accessibility().read(&seen.handles[id]).ok()?.placed();
    // A filter box is beside the table too.
    let is_apart = |id: NodeId| {
        tree[id].role.is_field()
            && !tree.subtree(table).contains(&id)
            && place(id)
                .zip(place(table))
                .is_some_and(|(field, table)| overlap(field, table).is_none())
    };
    tree.subtree(tree.parent(table)?).find(|&id| {
        let node = &tree[id];
        (node.role.is_field() || node.is_edited_text())
            && node.has_state("focused")
            && tree.is_shown(id)
            && !is_apart(id)
    })
}

fn the_one(fitting: &[usize], what: &str) -> Result<usize> {
    let (kind, count) = match *fitting {
        [position] => return Ok(position),
        [] => (ErrorKind::AnchorLost, "no"),
        _ => (ErrorKind::AnchorAmbiguous, "more than one"),
    };
    Err(Problem::failed(kind, format!("{count} {what} of the table has that header"))
        .hint("check the text, or give the cell's address; a sheet is searched up to its first 100 empty headers"))
}

impl Driver<'_> {
    /// Fails unless the table has all of the area.
    pub fn read_cells(&self, table: &Found, area: &Area) -> Result<Cells> {
        let cells = self.cells_in(table, area)?;
        let [rows, columns] = cells.size;
        if area.within(cells.size) != *area {
            return Err(Problem::failed(
                ErrorKind::AnchorLost,
                format!("the table has only {rows} rows and {columns} columns"),
            )
            .hint("check the address"));
        }
        if cells.rows.len() != area.rows.len()
            || cells.rows.iter().any(|row| row.len() != area.columns.len())
        {
            return Err(super::find::changed("the table changed while it was being read"));
        }
        Ok(cells)
    }

    fn cells_in(&self, table: &Found, area: &Area) -> Result<Cells> {
        // A page's table would count from the first row that it has built.
        if View::new(&table.seen.tree).is_virtual(table.id) && !table.node().truncated {
            return Err(Problem::failed(
                ErrorKind::Unsupported,
                "the table builds only some of its rows, so they have no addresses",
            )
            .hint("anchor the cell by its `row` and `column`"));
        }
        Ok(self.app.accessibility().cells(&table.handle(), area)?)
    }

    /// The position of the one header that has this text, in the first row or else the first column.
    fn header_position(
        &self,
        table: &Found,
        wanted: &str,
        what: &str,
        is_across: bool,
    ) -> Result<usize> {
        let mut fitting = Vec::new();
        for start in (0..).step_by(BLOCK) {
            self.sender.env.interrupt.check()?;
            let (block, first) = (start..start + BLOCK, 0..1);
            let area = if is_across {
                Area { rows: first, columns: block }
            } else {
                Area { rows: block, columns: first }
            };
            let cells = self.cells_in(table, &area)?;
            let length = cells.size[usize::from(is_across)];
            let texts: Vec<String> =
                cells.rows.iter().flatten().map(|cell| fold(&cell.content.text)).collect();
            if texts.is_empty() || (length > MAX_CELLS && texts.iter().all(String::is_empty)) {
                break;
            }
            if start >= MAX_CELLS {
                return Err(Problem::failed(
                    ErrorKind::TreePartial,
                    format!(
                        "the table has over {MAX_CELLS} {what}s, which is more than vent searches"
                    ),
                )
                .hint("give the cell's address"));
            }
            fitting.extend(
                (start..)
                    .zip(texts)
                    .filter(|(_, text)| !text.is_empty() && *text == fold(wanted))
                    .map(|(position, _)| position),
            );
        }
        the_one(&fitting, what)
    }

    fn column_position(&self, table: &Found, wanted: &str) -> Result<usize> {
        let tree = &table.seen.tree;
        let headers: Vec<NodeId> =
            tree.children(table.id).filter(|&id| tree[id].role == Role::ColumnHeader).collect();
        if headers.is_empty()
            || headers.len() != self.cells_in(table, &Area::of_cell([0, 0]))?.size[1]
        {
            return self.header_position(table, wanted, "column", true);
        }
        let fitting = headers
            .iter()
            .enumerate()
            .filter(|&(_, &id)| tree.label(id) == fold(wanted) && !wanted.trim().is_empty());
        the_one(&fitting.map(|(position, _)| position).collect::<Vec<_>>(), "column")
    }

    fn area_at(&self, table: &Found, place: &CellPlace) -> Result<Area> {
        match place {
            CellPlace::Address(address) => {
                Some(area_of(address)?).filter(Area::is_one_cell).ok_or_else(|| {
                    Problem::failed(
                        ErrorKind::BadArguments,
                        "the step takes one cell, and not a range",
                    )
                    .hint("write it like B7")
                })
            }
            CellPlace::Headers { row, column } => Ok(Area::of_cell([
                self.header_position(table, row, "row", false)?,
                self.column_position(table, column)?,
            ])),
        }
    }

    fn one_cell(&self, table: &Found, area: &Area) -> Result<Cell> {
        Ok(self.read_cells(table, area)?.rows.remove(0).remove(0))
    }

    pub fn cell(&self, table: &Found, place: &CellPlace) -> Result<CellContent> {
        Ok(self.one_cell(table, &self.area_at(table, place)?)?.content)
    }

    /// Returns the table, and the cell's area.
    fn go_to_cell(
        &mut self,
        target: &Locator,
        place: &CellPlace,
        intent: Intent,
    ) -> Result<(Found, Area)> {
        let ready =
            self.prepare(target, intent, |table| InputEffect::Focus(table.handle()).into())?;
        let table = ready.found;
        // Leaving an edited cell stores whatever is in it by then.
        if editor_of(self.app, &table.seen, table.id).is_some() {
            return Err(Problem::failed(
                ErrorKind::PreconditionUnmet,
                format!("a cell of {} is being edited", target.name),
            )
            .hint("finish or cancel that edit"));
        }
        let area = self.area_at(&table, place)?;
        let cell = self.one_cell(&table, &area)?.handle;
        self.send_auxiliary(&target.log_name, ready.effect)?;
        self.send(&target.log_name, ElementEffect::SelectCell { table: table.handle(), cell })?;
        self.wait(target.timeout, |driver, _| driver.require_current(target, &table, &area))?;
        Ok((table, area))
    }

    fn require_current(&self, target: &Locator, table: &Found, area: &Area) -> Result<()> {
        let cell = self.app.accessibility().read(&self.one_cell(table, area)?.handle)?;
        match cell.has_state("focused")
            || (cell.native_role.starts_with("AX") && cell.is_selected())
        {
            true => Ok(()),
            false => Err(no_effect(target, "did not go to the cell")),
        }
    }

    pub(super) fn select_cell(&mut self, target: &Locator, place: &CellPlace) -> Result<Progress> {
        self.go_to_cell(target, place, Intent::Navigate).map(|_| Progress::Confirmed)
    }

    /// Writes through the cell's editor, in which the text can be checked before the app stores it.
    pub(super) fn write_cell(
        &mut self,
        target: &Locator,
        place: &CellPlace,
        fill: &Fill,
    ) -> Result<Progress> {
        let (table, area) =
            self.go_to_cell(target, place, Intent::Write { presses_enter: false })?;
        let old = self.one_cell(&table, &area)?.content;
        let editor = self.open_editor(target, &table)?;
        let written = self.require_current(target, &table, &area).and_then(|()| {
            self.fill(
                &editor,
                &Fill { typed: true, commit: Some(Commit::None), ..fill.clone() },
                false,
            )?;
            // An editor corrects the word at its caret as it closes, but not a selected text.
            self.press_in_window(target, &table, "mod+a")
        });
        self.press_in_window(target, &table, if written.is_ok() { "enter" } else { "escape" })?;
        written?;
        let same_table = Locator::of_element(table.clone());
        let mut stored = None;
        let confirmed = self.wait(target.timeout, |driver, seen| {
            let now = driver.find_once(seen, &same_table)?;
            if editor_of(driver.app, seen, now.id).is_some() || driver.opened_dialog(seen).is_some()
            {
                return Err(no_effect(target, "did not accept the text"));
            }
            let content = stored.insert(driver.one_cell(&now, &area)?.content);
            match driver.holds(content, &old, fill) || *content != old {
                true => Ok(()),
                false => Err(no_effect(target, "still has the cell's old text")),
            }
        });
        let stored = confirmed.map(|()| stored.unwrap_or_default())?;
        let shown = shortened(&stored.text, 200);
        if !self.holds(&stored, &old, fill) {
            self.press_in_window(target, &table, "mod+z")?;
            let is_undone = self.wait(target.timeout, |driver, _| {
                match driver.one_cell(&table, &area)?.content == old {
                    true => Ok(()),
                    false => Err(no_effect(target, "was not undone")),
                }
            });
            let ending =
                if is_undone.is_ok() { "that was undone" } else { "that could not be undone" };
            return Err(no_effect(
                target,
                &format!("changed the text as it stored it, and {ending}"),
            )
            .evidence([format!("it showed: \"{shown}\"")])
            .cli_hint(
                "if that text is the value in the cell's format, give it as the step's `shown_as`",
            ));
        }
        if stored.text != fill.value.text {
            self.note(format!("the cell shows \"{shown}\""));
        }
        Ok(Progress::Confirmed)
    }

    /// The keys name no element, because focusing one would end the edit. So its window must still be in front.
    fn press_in_window(&mut self, target: &Locator, table: &Found, keys: &str) -> Result<()> {
        self.last = None;
        let surfaces = self.app.accessibility().surfaces()?;
        let is_new_dialog = |(handle, node): &(Handle, Node)| {
            node.role.is_dialog() && !table.seen.handles.contains(handle)
        };
        // No dialog counts as the front window.
        let is_behind = !table.seen.tree[table.seen.tree.top_level(table.id)].role.is_dialog()
            && self.app.windows().front_surface()?.is_some_and(|front| front != table.window());
        if is_behind || surfaces.iter().any(is_new_dialog) {
            return Err(no_effect(target, "lost the keyboard to another window")
                .hint("see whether the cell is still being edited"));
        }
        let chord = keys.parse().expect("a valid key combination");
        self.send_auxiliary(&target.log_name, InputEffect::Keys { element: None, chord })
    }

    fn open_editor(&mut self, target: &Locator, table: &Found) -> Result<Locator<'static>> {
        self.press_in_window(target, table, "f2")?;
        let editor = self.wait(target.timeout, |driver, seen| {
            let table = driver.find_once(seen, &Locator::of_element(table.clone()))?;
            let id = editor_of(driver.app, seen, table.id)
                .ok_or_else(|| no_effect(target, "did not let the cell be edited"))?;
            Ok(Found { seen: Arc::clone(seen), id })
        })?;
        Ok(target.part(editor, "the cell"))
    }

    fn holds(&self, cell: &CellContent, old: &CellContent, fill: &Fill) -> bool {
        let text = &fill.value.text;
        // The app respells a formula, so any new one counts.
        let spelling = |formula: &str| formula.to_lowercase().replace(' ', "").replace(';', ",");
        let is_stored = |wanted: &str| match &cell.formula {
            Some(formula) => {
                !formula.is_empty()
                    && (cell.formula != old.formula || spelling(formula) == spelling(wanted))
            }
            None => cell != old,
        };
        // A code such as `02134` is not the number 2134.
        let is_code =
            fill.value.kind == Kind::String && matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
        let is_shown_as = |shown: &str| {
            compare(text, shown, !is_code, || self.is_in_english()) != Match::Different
        };
        // As floats, two long numbers could be equal.
        let is_number = |number: f64| match super::compare::is_decimal(text) {
            true => is_shown_as(&number.to_string()),
            false => text.parse() == Ok(number),
        };
        // A formula shows its result, and a number may be shown in any format. A text's number is 0.
        text.strip_prefix('=').is_some_and(is_stored)
            || cell.number.is_some_and(|number| number != 0.0 && is_number(number))
            || fill.shown_as.as_ref() == Some(&cell.text)
            || is_shown_as(&cell.text)
    }
}
