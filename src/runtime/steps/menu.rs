//! Chooses a menu item. Menus are opened only if the app builds or enables its items on opening.

use std::time::Duration;

use super::{Done, action};
use crate::base::Result;
use crate::desktop::{Effect, Handle};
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
            let missed = match call.spot(seen, step, item).and_then(|found| {
                call.ready(&found, item, &action(&found, "AXPress")).map(|()| found)
            }) {
                Err(problem) if matches!(problem.kind, "anchor-lost" | "element-disabled") => {
                    problem
                }
                aimed => return aimed,
            };
            if let Some(menu) = above.get(opened.len()) {
                let found = call.spot(seen, step, menu)?;
                let (top, opening) =
                    (found.seen.tree.top_level(found.id), action(&found, "AXPress"));
                // An item with no submenu would be chosen by this.
                let has_submenu = found.seen.tree.subtree(found.id).len() > 1
                    || found.node().role == Role::Menu
                    || found.node().has_state("has popup");
                if has_submenu {
                    // An open menu takes the keyboard, so its window should be the one in front.
                    if opened.is_empty() && found.seen.tree.windows().any(|window| window == top) {
                        call.perform(
                            "the menu's window",
                            Effect::Focus(found.seen.handles[top].clone()),
                        )?;
                    }
                    call.ready(&found, menu, &opening)?;
                    opened.push(found.handle());
                    call.perform(&menu.written.describe(), opening)?;
                }
            }
            Err(missed)
        });
        let done = aimed.and_then(|found| self.send(&found, item, action(&found, "AXPress")));
        if let Some(outermost) = opened.first().filter(|_| done.is_err()) {
            self.close_menus(outermost, opened.len());
        }
        done
    }

    fn close_menus(&mut self, outermost: &Handle, depth: usize) {
        for _ in 0..=depth {
            let is_open = self
                .app
                .read(outermost)
                .is_ok_and(|menu| menu.is_selected() || menu.has_state("expanded"));
            if !is_open
                || self
                    .perform("a menu that the call opened", Effect::Dismiss(outermost.clone()))
                    .is_err()
            {
                return;
            }
            self.runtime.clock.sleep(CLOSING_PAUSE);
        }
    }
}
