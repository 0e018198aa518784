//! Chooses a menu item, after opening each menu above it.
//!
//! The items of a closed menu may be out of date, and some apps crash when one is pressed. GTK also
//! leaves the outer menus open, with the keyboard, after an item of a closed submenu is chosen.

use std::sync::Arc;
use std::time::Duration;

use super::controls::press;
use super::perform::Progress;
use super::{Driver, Found, Locator};
use crate::anchor::{self, Cause, View};
use crate::backend::{Capture, Handle, InputEffect};
use crate::base::{ErrorKind, Problem, Result};
use crate::policy::guards::Intent;
use crate::tree::Role;

const CLOSING_PAUSE: Duration = Duration::from_millis(100);

/// A desktop may move the focus from a window to its open menu, and an app may enable an item only while a field has it.
fn is_disabled_by_its_menu(item: &Found, before: &Capture) -> bool {
    let tree = &item.seen.tree;
    let window = tree.top_level(item.id);
    let earlier = || before.handles.iter().position(|handle| *handle == item.handle());
    !item.node().is_enabled()
        && tree.windows().any(|own| own == window && !tree[own].has_state("active"))
        && earlier().is_some_and(|id| before.tree[id].is_enabled())
}

impl Driver<'_> {
    pub(super) fn choose_from_menu(
        &mut self,
        item: &Locator,
        menus: &[Locator],
    ) -> Result<Progress> {
        let mut opened: Vec<Handle> = Vec::new();
        let mut before: Option<Arc<Capture>> = None;
        let ready = self.wait(item.timeout, |driver, seen| match menus.get(opened.len()) {
            Some(menu) => {
                if opened.is_empty() {
                    before = Some(Arc::clone(seen));
                }
                let outcome = driver.open_menu(seen, menu, opened.is_empty());
                // Where the item is now says more than that a menu on its way is missing.
                let is_elsewhere = |anchor| {
                    anchor::diagnose(&View::new(&seen.tree), anchor)
                        .is_some_and(|found| found.cause == Cause::ContainerRenamed)
                };
                if outcome.as_ref().is_err_and(|problem| problem.kind == ErrorKind::AnchorLost)
                    && item.anchor().is_some_and(is_elsewhere)
                {
                    driver.find_once(seen, item)?;
                }
                opened.extend(outcome?);
                Err(Problem::failed(ErrorKind::AnchorLost, format!("{} did not open", menu.name))
                    .cli_hint("check the step's `path`"))
            }
            None => {
                let found = driver.find_once(seen, item)?;
                // The item is then chosen with its menu closed, if that enables it again.
                if before.take_if(|before| is_disabled_by_its_menu(&found, before)).is_some() {
                    driver.close_menus(&opened[0], opened.len());
                }
                let effect = press(&found);
                driver.check(found, item, Intent::ChooseMenuItem, effect)
            }
        });
        let sent = ready.and_then(|ready| self.send_ready(item, ready));
        if let Some(outermost) = opened.first().filter(|_| sent.is_err()) {
            self.close_menus(outermost, opened.len());
            self.note(format!("{} was opened on the way", menus[0].name));
        }
        sent.map(Progress::Sent)
    }

    /// Returns the menu, unless it has no submenu to open.
    fn open_menu(
        &mut self,
        seen: &Arc<Capture>,
        menu: &Locator,
        is_outermost: bool,
    ) -> Result<Option<Handle>> {
        let found = self.find_once(seen, menu)?;
        let tree = &found.seen.tree;
        // An item with no submenu would be chosen by the press.
        if tree.subtree(found.id).len() == 1
            && found.node().role != Role::Menu
            && !found.node().has_state("has popup")
        {
            return Ok(None);
        }
        let top = tree.top_level(found.id);
        // An open menu takes the keyboard, so its window should be the one in front.
        if is_outermost && tree.windows().any(|window| window == top) {
            match self.send_auxiliary("the menu's window", InputEffect::Focus(found.window())) {
                Err(problem) if problem.kind != ErrorKind::Unsupported => return Err(problem),
                _ => {}
            }
        }
        if is_outermost && tree[top].role == Role::MenuBar {
            self.send_auxiliary("the app", InputEffect::Activate)?;
        }
        let effect = press(&found);
        let ready = self.check(found, menu, Intent::Navigate, effect)?;
        match self.send_auxiliary(&menu.log_name, ready.effect) {
            // A Mac app may answer only when the menu has closed. The next capture decides.
            // Qt's menus have no press, and their items work while they are closed.
            Err(problem)
                if !matches!(problem.kind, ErrorKind::OutcomeUnknown | ErrorKind::Unsupported) =>
            {
                Err(problem)
            }
            _ => Ok(Some(ready.found.handle())),
        }
    }

    fn close_menus(&mut self, outermost: &Handle, depth: usize) {
        for _ in 0..=depth {
            let is_open = self
                .app
                .accessibility()
                .read(outermost)
                .is_ok_and(|menu| menu.is_selected() || menu.has_state("expanded"));
            if !is_open
                || self
                    .send_auxiliary(
                        "a menu that the call opened",
                        InputEffect::Dismiss(outermost.clone()),
                    )
                    .is_err()
            {
                return;
            }
            self.sender.env.clock.sleep(CLOSING_PAUSE);
        }
    }
}
