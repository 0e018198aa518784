//! The keyboard focus, as the app reports it.

use std::time::Duration;

use super::AtspiApp;
use super::act::{self, read_unless_secret};
use super::bus::{COMPONENT, SELECTION};
use super::node::Parts;
use crate::backend::{Error, Handle, Result};
use crate::base::clock::soon;
use crate::tree::{Node, Role};

const LIMIT: Duration = Duration::from_secs(3);
/// How long an app gets to show what it was told, before another way is tried.
const SHORT_LIMIT: Duration = Duration::from_millis(700);

impl AtspiApp {
    pub fn has_state(&self, element: &Handle, state: &str) -> bool {
        self.read_basics(element).is_ok_and(|node| node.has_state(state))
    }

    /// A field with a list of suggestions keeps the keyboard while the app calls a suggestion focused.
    pub fn holds_keyboard(&self, element: &Handle) -> bool {
        let Ok(node) = self.read_basics(element) else { return false };
        let bus = &self.bus;
        let suggestion = |list: Handle| {
            bus.block_on(bus.element(&list, SELECTION, "GetSelectedChild", 0)).ok()?
        };
        let suggestions = || {
            bus.block_on(bus.controlled_by(element)).into_iter().flatten().filter_map(suggestion)
        };
        node.has_state("focused")
            || (node.role.is_field() && suggestions().any(|item| self.has_state(&item, "focused")))
    }

    /// Waits briefly, because nothing is focused while suggestions are replaced.
    pub fn keeps_keyboard(&self, element: &Handle) -> bool {
        soon(SHORT_LIMIT, || self.holds_keyboard(element))
    }

    /// Fails for a password field. The node has no text.
    pub fn read_input_target(&self, element: &Handle) -> Result<Node> {
        read_unless_secret(self, element, Parts::NONE)
    }

    /// Asks for the focus and does not wait. Most toolkits then ask for their window to be activated too.
    pub fn ask_for_focus(&self, element: &Handle) -> bool {
        self.bus.block_on(self.bus.call(element, COMPONENT, "GrabFocus", &())) == Ok(true)
    }

    /// Focuses an element whose window is active. A window or a page needs nothing more.
    pub fn grab_focus(&self, element: &Handle, node: &Node) -> Result<()> {
        let is_focused = || self.holds_keyboard(element);
        let is_page = node.role == Role::WebArea && !node.has_state("editable");
        let is_surface =
            node.role == Role::Window || is_page || self.surface_of(element)? == *element;
        if is_surface || is_focused() {
            return Ok(());
        }
        // GTK 4 does not support this, but gives the focus back to what had it when its window is raised.
        let is_asked = self.ask_for_focus(element);
        if !soon(SHORT_LIMIT, is_focused) && node.role.is_field() && node.is_web() {
            // On a page, to activate a field is to click in it.
            let _ = act::action(self, element, "activate");
        }
        match soon(if is_asked { LIMIT } else { Duration::ZERO }, is_focused) {
            true => Ok(()),
            false => Err(Error::Unsupported("the element did not take the focus".to_owned())),
        }
    }
}
