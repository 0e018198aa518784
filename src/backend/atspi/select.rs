//! Selects a row or tab, in whichever way its toolkit supports.

use super::AtspiApp;
use super::act::{self, sent};
use super::bus::{ACCESSIBLE, SELECTION, TABLE};
use crate::backend::{Accessibility, Error, Handle, Result};
use crate::tree::Role;

/// A cell's own parts lie this far below the table at most.
const REACH: usize = 4;

/// Qt selects an item without making it the current one, and without telling the app of a click.
pub fn must_be_clicked(app: &AtspiApp, element: &Handle) -> bool {
    app.is_qt()
        && app
            .read_basics(element)
            .is_ok_and(|node| matches!(node.role.family(), Role::Row | Role::Cell))
}

/// Once the old selection is gone, a refusal no longer means that nothing happened.
pub fn replaced(was_cleared: bool, answer: Result<bool>) -> Result<()> {
    sent("the selection", answer).map_err(|error| match error {
        Error::Unsupported(_) | Error::ElementGone if was_cleared => {
            Error::OutcomeUnknown(format!("the old selection was cleared, but then {error}"))
        }
        error => error,
    })
}

pub fn only(app: &AtspiApp, element: &Handle) -> Result<()> {
    let bus = &app.bus;
    let node = app.read(element)?;
    // A page learns of a selection only through a click.
    if node.is_web() {
        return act::action(app, element, "AXPress");
    }
    for pair in app.lineage(element)?.windows(2).take(REACH) {
        let child = &pair[0];
        let holder = &pair[1];
        let is_table = app.offers(holder, TABLE)?;
        if !is_table && !app.offers(holder, SELECTION)? {
            continue;
        }
        let index: i32 = bus.block_on(bus.call(child, ACCESSIBLE, "GetIndexInParent", &()))?;
        // Where only one can be selected this is declined, and not needed.
        let was_cleared = app.read(holder)?.role != Role::TabList
            && bus.block_on(bus.call(holder, SELECTION, "ClearSelection", &())) == Ok(true);
        let chosen = bus.block_on(async {
            if !is_table {
                return bus.call(holder, SELECTION, "SelectChild", &(index,)).await;
            }
            let row: i32 = bus.call(holder, TABLE, "GetRowAtIndex", &(index,)).await?;
            bus.call(holder, TABLE, "AddRowSelection", &(row,)).await
        });
        return replaced(was_cleared, chosen);
    }
    match node.role.family() {
        Role::Tab | Role::Row => act::action(app, element, "AXPress"),
        _ => Err(Error::Unsupported("the element is in nothing that has a selection".to_owned())),
    }
}
