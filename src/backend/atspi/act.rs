//! Actions, sent to one element.

use super::AtspiApp;
use super::action_connection::ActionConnection;
use super::bus::ACTION;
use super::node::Parts;
use crate::backend::{Error, Handle, Result};
use crate::tree::{Node, Role};

/// To find out whether they may be closed takes several messages.
const MAX_IDLE_CONNECTIONS: usize = 8;

/// What toolkits call each AX action, best first. An action is never chosen by its index: a text
/// view's first one may delete a line.
fn spellings(name: &str, node: &Node) -> &'static [&'static str] {
    match name.to_lowercase().trim_start_matches("ax") {
        "press" | "pick" if node.role == Role::ComboBox => &["click", "press", "open", "showMenu"],
        "press" | "pick" if node.role.is_field() => &["click", "press"],
        // A page listens for clicks on a whole list, and Chromium then gives its rows only the last.
        "press" | "pick" if node.role.family() == &Role::Row => {
            &["click", "press", "select", "open", "activate", "clickAncestor"]
        }
        "press" | "pick" => {
            &["click", "press", "toggle", "check", "uncheck", "jump", "select", "open", "activate"]
        }
        "expand" => &["expand or contract", "expand", "collapse"],
        "confirm" => &["activate"],
        "showmenu" => &["showMenu", "showContextMenu", "menu.popup"],
        "increment" => &["increment", "increase"],
        "decrement" => &["decrement", "decrease"],
        _ => &[],
    }
}

pub fn read_unless_secret(app: &AtspiApp, element: &Handle, parts: Parts) -> Result<Node> {
    Some(app.read_parts(element, parts)?)
        .filter(|node| node.role != Role::Password)
        .ok_or_else(|| Error::Unsupported("vent never touches a password field".to_owned()))
}

/// Once an effect is on its way, silence no longer means that nothing happened.
pub fn sent(what: &str, answer: Result<bool>) -> Result<()> {
    match answer {
        Ok(true) => Ok(()),
        Ok(false) => Err(Error::Unsupported(format!("the app declined {what}"))),
        Err(Error::Busy) => {
            Err(Error::OutcomeUnknown(format!("the app did not confirm {what} in time")))
        }
        Err(Error::AppGone | Error::BusGone) => {
            Err(Error::OutcomeUnknown(format!("the app quit during {what}")))
        }
        Err(error) => Err(error),
    }
}

fn index_of(node: &Node, name: &str) -> Option<usize> {
    let position =
        |wanted: &str| node.actions.iter().position(|action| action.eq_ignore_ascii_case(wanted));
    position(name)
        .or_else(|| spellings(name, node).iter().find_map(|spelling| position(spelling)))
        .filter(|_| !name.is_empty())
}

/// Qt's Toggle changes a button or an item without the `clicked` signal that many apps listen for.
pub fn must_be_clicked(app: &AtspiApp, element: &Handle, name: &str) -> bool {
    let item = app.mirror.borrow().item(element);
    let read =
        || app.bus.block_on(super::node::read(&app.bus, element, Parts::ACTIONS, item.as_deref()));
    matches!(name, "AXPress" | "AXPick")
        && read().ok().filter(|node| node.role != Role::Password).is_some_and(
            |node| match index_of(&node, name) {
                Some(index) => app.is_qt() && node.actions[index] == "Toggle",
                // A click in a field or on a slider is no press: it would place the caret, or set a value.
                None => !node.role.is_field() || node.role == Role::ComboBox,
            },
        )
}

pub fn action(app: &AtspiApp, element: &Handle, name: &str) -> Result<()> {
    action_of(app, element, &read_unless_secret(app, element, Parts::ACTIONS)?, name)
}

/// `node` is the element as it has just been read.
pub fn action_of(app: &AtspiApp, element: &Handle, node: &Node, name: &str) -> Result<()> {
    let Some(index) = index_of(node, name) else {
        let offered =
            if node.actions.is_empty() { "none".to_owned() } else { node.actions.join(", ") };
        return Err(Error::Unsupported(format!(
            "the element has no action {name}; it offers {offered}"
        )));
    };
    if !node.is_enabled() {
        return Err(Error::Unsupported("the element is disabled".to_owned()));
    }
    if app.action_connections.borrow().len() >= MAX_IDLE_CONNECTIONS {
        app.prune_action_connections();
    }
    let answer = match ActionConnection::open(app) {
        Some(mut connection) => {
            app.bus.count();
            let answer = connection.do_action(element, index as i32);
            app.action_connections.borrow_mut().push(connection);
            answer
        }
        None => app.bus.block_on(app.bus.call(element, ACTION, "DoAction", &(index as i32,))),
    };
    sent("the action", answer)
}
