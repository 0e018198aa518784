//! Chooses a menu item, and opens no more of the menus above it than the app needs.

use std::rc::Rc;
use std::time::Duration;

use super::{Done, action};
use crate::backend::InputEffect;
use crate::backend::{Capture, Handle};
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::{Step, Target};
use crate::runtime::call::Call;
use crate::tree::Role;

const CLOSING_PAUSE: Duration = Duration::from_millis(100);

impl Call<'_> {
    pub(super) fn choose_from_menu(
        &mut self,
        step: &Step,
        item: &Target,
        above: &[Target],
    ) -> Result<Done> {
        let mut opened: Vec<Handle> = Vec::new();
        let aimed = self.wait(step.timeout, |call, seen| {
            // The items of a closed menu may be stale, or freed. GTK also leaves the outer menus open, with the keyboard, after an item of a closed one is chosen.
            let missed = if opened.len() < above.len() {
                Problem::failed(
                    ErrorKind::AnchorLost,
                    format!("{} did not open", above[opened.len()].written.describe()),
                )
                .cli_hint("check the step's `path`")
            } else {
                match call.spot(seen, step, item).and_then(|found| {
                    call.ready(&found, item, &action(&found, "AXPress")).map(|()| found)
                }) {
                    Err(problem)
                        if matches!(
                            problem.kind,
                            ErrorKind::AnchorLost | ErrorKind::ElementDisabled
                        ) =>
                    {
                        problem
                    }
                    aimed => return aimed,
                }
            };
            if let Some(menu) = above.get(opened.len()) {
                call.open_menu(seen, step, menu, &mut opened)?;
            }
            Err(missed)
        });
        let done = aimed.and_then(|found| self.send(&found, item, action(&found, "AXPress")));
        if let Some(outermost) = opened.first().filter(|_| done.is_err()) {
            self.close_menus(outermost, opened.len());
            self.outcome
                .notes
                .push(format!("{} was opened on the way", above[0].written.describe()));
        }
        done
    }

    fn open_menu(
        &mut self,
        seen: &Rc<Capture>,
        step: &Step,
        menu: &Target,
        opened: &mut Vec<Handle>,
    ) -> Result<()> {
        let found = self.spot(seen, step, menu)?;
        let tree = &found.seen.tree;
        let node = found.node();
        let opening = action(&found, "AXPress");
        // An item with no submenu would be chosen by the press.
        if tree.subtree(found.id).len() == 1
            && node.role != Role::Menu
            && !node.has_state("has popup")
        {
            return Ok(());
        }
        // An open menu takes the keyboard, so its window should be the one in front.
        if let Some(window) =
            tree.windows().find(|&window| opened.is_empty() && window == tree.top_level(found.id))
        {
            match self.perform(
                "the menu's window",
                InputEffect::Focus(found.seen.handles[window].clone()).into(),
            ) {
                Err(problem) if problem.kind != ErrorKind::Unsupported => return Err(problem),
                _ => {}
            }
        }
        if opened.is_empty() && tree[tree.top_level(found.id)].role == Role::MenuBar {
            self.perform("the app", InputEffect::Activate.into())?;
        }
        self.ready(&found, menu, &opening)?;
        opened.push(found.handle());
        match self.perform(&menu.written.describe(), opening) {
            // A Mac app may answer only when the menu has closed. The next look decides.
            Err(problem) if problem.kind == ErrorKind::OutcomeUnknown => Ok(()),
            opened => opened,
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
                    .perform(
                        "a menu that the call opened",
                        InputEffect::Dismiss(outermost.clone()).into(),
                    )
                    .is_err()
            {
                return;
            }
            self.runtime.clock.sleep(CLOSING_PAUSE);
        }
    }
}
