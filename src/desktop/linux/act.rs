//! Actions and text, sent to one element.

use std::time::Duration;

use zbus::zvariant::Value;

use super::bus::{ACTION, COMPONENT, EDITABLE_TEXT, PROPERTIES, VALUE};
use super::{LinuxApp, keyboard, walk};
use crate::base::clock::{SystemClock, poll};
use crate::desktop::{App, Error, Handle, Result};
use crate::tree::{Node, Role};

const FOCUS_LIMIT: Duration = Duration::from_secs(2);

/// What toolkits call each AX action, best first. An action is never chosen by its index: a text
/// view's first one may delete a line.
fn spellings(name: &str, node: &Node) -> &'static [&'static str] {
    match name.to_lowercase().trim_start_matches("ax") {
        "press" | "pick" if node.role.is_field() => &["click", "press"],
        "press" | "pick" => {
            &["click", "press", "toggle", "check", "uncheck", "jump", "select", "open", "activate"]
        }
        "confirm" => &["activate"],
        "showmenu" => &["showMenu", "showContextMenu", "menu.popup"],
        "increment" => &["increment", "increase"],
        "decrement" => &["decrement", "decrease"],
        _ => &[],
    }
}

fn read_unless_secret(app: &LinuxApp, element: &Handle) -> Result<Node> {
    Some(app.read(element)?)
        .filter(|node| node.role != Role::Password)
        .ok_or_else(|| Error::Unsupported("vent never touches a password field".to_owned()))
}

/// Once an effect is on its way, silence no longer means that nothing happened.
fn sent(what: &str, answer: Result<bool>) -> Result<()> {
    match answer {
        Ok(true) => Ok(()),
        Ok(false) => Err(Error::Unsupported(format!("the app declined {what}"))),
        Err(Error::Busy) => {
            Err(Error::OutcomeUnknown(format!("the app did not confirm {what} in time")))
        }
        Err(Error::Gone("app")) => {
            Err(Error::OutcomeUnknown(format!("the app quit during {what}")))
        }
        Err(error) => Err(error),
    }
}

pub fn action(app: &LinuxApp, element: &Handle, name: &str) -> Result<()> {
    let node = read_unless_secret(app, element)?;
    let position =
        |wanted: &str| node.actions.iter().position(|own| own.eq_ignore_ascii_case(wanted));
    let index =
        position(name).or_else(|| spellings(name, &node).iter().find_map(|own| position(own)));
    let Some(index) = index.filter(|_| !name.is_empty()) else {
        let offered =
            if node.actions.is_empty() { "none".to_owned() } else { node.actions.join(", ") };
        return Err(Error::Unsupported(format!(
            "the element has no action {name}; it offers {offered}"
        )));
    };
    if !node.has_state("sensitive") && !node.has_state("enabled") {
        return Err(Error::Unsupported("the element is disabled".to_owned()));
    }
    sent(
        "the action",
        app.bus.block_on(app.bus.call(element, ACTION, "DoAction", &(index as i32,))),
    )
}

pub fn set_text(app: &LinuxApp, element: &Handle, text: &str) -> Result<()> {
    let (bus, node) = (&app.bus, read_unless_secret(app, element)?);
    let interfaces = bus.block_on(walk::interfaces(bus, element))?;
    let has = |interface: &str| interfaces.iter().any(|name| name == interface);
    if let (true, Ok(number)) = (has(VALUE) && node.role.is_field(), text.parse::<f64>()) {
        let body = (VALUE, "CurrentValue", Value::from(number));
        return sent(
            "the value",
            bus.block_on(bus.call(element, PROPERTIES, "Set", &body)).map(|()| true),
        );
    }
    if !node.has_state("editable") {
        return Err(Error::Unsupported("the element's text cannot be edited".to_owned()));
    }
    if has(EDITABLE_TEXT) {
        return sent(
            "the text",
            bus.block_on(bus.call(element, EDITABLE_TEXT, "SetTextContents", &(text,))),
        );
    }
    // Chromium's fields can only be typed into. There, Enter and Tab would submit or move on.
    if text.chars().any(|c| c.is_control() && (c != '\n' || node.role != Role::TextArea)) {
        let message = "this field must be typed into, and the text holds a control character";
        return Err(Error::Unsupported(message.to_owned()));
    }
    let screen = app.screen()?;
    screen.bring_forward(app.info.pid)?;
    sent("the focus", bus.block_on(bus.call(element, COMPONENT, "GrabFocus", &())))?;
    let has_focus = || app.read(element).is_ok_and(|node| node.has_state("focused"));
    poll(&SystemClock::default(), FOCUS_LIMIT, || has_focus().then_some(()))
        .ok_or_else(|| Error::Unsupported("the field did not take the focus".to_owned()))?;
    keyboard::replace_text(screen, app.info.pid, text, has_focus)
}
