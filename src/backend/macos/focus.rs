//! Bringing an app forward, and the keyboard focus within it.

use std::time::Duration;

use super::client::unless_gone;
use super::ffi::{Element, Setting};
use super::sys::{self, host};
use super::{MacApp, unsupported};
use crate::backend::{Focus, Result};
use crate::base::clock::poll;
use crate::tree::Role;

/// Going to another Space takes about a second.
const LIMIT: Duration = Duration::from_secs(3);
const SHORT_LIMIT: Duration = Duration::from_secs(1);

pub fn wait_until(limit: Duration, holds: impl Fn() -> Result<bool>) -> Result<bool> {
    let check = || Some(holds()).filter(|held| *held != Ok(false));
    poll(sys::clock(), limit, check).unwrap_or(Ok(false))
}

/// Since macOS 14, AppKit may refuse an activation unless the front app yields. `AXFrontmost` is exempt,
/// but not every app supports it, so both are tried.
fn bring_forward(pid: u32, is_front: impl Fn() -> Result<bool>) -> Result<()> {
    if is_front()? {
        return Ok(());
    }
    let asked = Element::application(pid).map(|app| app.set("AXFrontmost", &Setting::Flag(true)));
    let is_forward = (asked == Some(Ok(())) && wait_until(SHORT_LIMIT, &is_front)?) || {
        host::activate(pid);
        wait_until(LIMIT, &is_front)?
    };
    is_forward.then_some(()).ok_or_else(|| unsupported("the app did not come forward"))
}

impl MacApp {
    pub(super) fn is_frontmost(&self) -> Result<bool> {
        let reported = self.client.get(&self.client.root, "AXFrontmost")?.number();
        let ask_appkit = || host::frontmost() == Some(self.client.pid);
        Ok(reported.map_or_else(ask_appkit, |flag| flag != 0.0))
    }

    pub(super) fn activate(&self) -> Result<()> {
        bring_forward(self.client.pid, || self.is_frontmost())
    }

    pub(super) fn focused(&self, what: &str) -> Result<Option<Element>> {
        Ok(self.client.get(&self.client.root, what)?.element())
    }

    /// AppKit's frontmost app lags behind, so the app itself is asked first.
    pub(super) fn current_focus(&self) -> Option<Focus> {
        let app_pid = self.client.pid;
        if self.is_frontmost() == Ok(true) {
            let window = self.focused("AXFocusedWindow").ok()?;
            let window = window.map_or(0, |window| self.window_ids.id_of(&window));
            return Some(Focus { window, owner: app_pid, is_own: true });
        }
        let owner = host::frontmost().filter(|&pid| pid != app_pid)?;
        Some(Focus { window: 0, owner, is_own: false })
    }

    pub(super) fn refocus(&self, focus: Focus) -> Result<()> {
        match focus {
            Focus { is_own: true, window: 0, .. } => self.activate(),
            Focus { is_own: true, window, .. } => {
                self.raise(&self.window_ids.get(window)?).map(drop)
            }
            Focus { owner, .. } => bring_forward(owner, || Ok(host::frontmost() == Some(owner))),
        }
    }

    /// Whether keys would go to the innermost window or sheet among these ancestors.
    pub(super) fn has_key_window(&self, ancestors: &[Element]) -> Result<bool> {
        let Some(key) = self.focused("AXFocusedWindow")? else { return Ok(false) };
        Ok(ancestors.contains(&key) && self.is_frontmost()?)
    }

    /// Focuses the window that contains an element, and returns the element and its ancestors.
    fn raise(&self, element: &Element) -> Result<Vec<Element>> {
        let client = &self.client;
        let ancestors = self.client.ancestors(element)?;
        if self.has_key_window(&ancestors)? {
            return Ok(ancestors);
        }
        let window = &ancestors[ancestors.len() - 1];
        // Keys do not reach a window in the Dock.
        if client.get(window, "AXMinimized")?.is_true() {
            client.try_set("being restored", window, "AXMinimized", &Setting::Flag(false))?;
        }
        // Activation shows the main window and switches to its Space. The result is checked below.
        let _ = window.set("AXMain", &Setting::Flag(true));
        self.activate()?;
        let _ = window.perform("AXRaise");
        match wait_until(LIMIT, || self.has_key_window(&ancestors))? {
            true => Ok(ancestors),
            false => {
                Err(unsupported("the window did not get the focus; a sheet or dialog may have it"))
            }
        }
    }

    /// A field still receives keys while the app reports one of its suggestions as focused.
    pub(super) fn holds_keyboard(&self, element: &Element) -> Result<bool> {
        let Some(focused) = self.focused("AXFocusedUIElement")? else { return Ok(false) };
        if focused == *element {
            return Ok(true);
        }
        let lists = self.client.get(element, "AXLinkedUIElements")?.elements();
        let is_field = || Ok(Role::parse(&self.client.role(element)?).is_field());
        let above = unless_gone(self.client.ancestors(&focused))?.unwrap_or_default();
        let is_suggestion = || {
            let role = unless_gone(self.client.role(&focused))?.unwrap_or_default();
            Ok(!Role::parse(&role).is_field() && lists.iter().any(|list| above.contains(list)))
        };
        Ok(is_suggestion()? && is_field()?)
    }

    /// Focuses an element. A window, sheet or page is only raised.
    pub(super) fn give_focus(&self, element: &Element) -> Result<FocusTarget> {
        let role = self.read_unless_password(element)?.role;
        let ancestors = self.raise(element)?;
        let is_surface = matches!(role.family(), Role::Window | Role::Dialog | Role::WebArea);
        if !is_surface && !self.holds_keyboard(element)? {
            let is_asked =
                self.client.try_set("the focus", element, "AXFocused", &Setting::Flag(true))?;
            if !is_asked || !wait_until(LIMIT, || self.holds_keyboard(element))? {
                return Err(unsupported("the element did not take the focus"));
            }
        }
        Ok(FocusTarget { ancestors, is_surface })
    }
}

/// Where keys are meant to go.
pub struct FocusTarget {
    /// The element, then its ancestors.
    pub ancestors: Vec<Element>,
    pub is_surface: bool,
}
