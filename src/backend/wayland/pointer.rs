//! Where elements are on the screen, and the pointer. Both need a compositor that says where a window is.

use std::time::Duration;

use super::WaylandApp;
use super::sway::{Layout, View};
use super::wlr::PointerEvent;
use crate::backend::linux::scale::Scale;
use crate::backend::linux::{CLICK_INTERVAL, DRAG_PAUSE};
use crate::backend::{Accessibility, Error, Handle, Pointing, Result};
use crate::tree::{Bounds, Node, Role};

const LEFT: u32 = 0x110;
const RIGHT: u32 = 0x111;
const FOCUS_LIMIT: Duration = Duration::from_secs(3);

fn holds([x, y, width, height]: Bounds, at: [i32; 2]) -> bool {
    (x..x + width).contains(&at[0]) && (y..y + height).contains(&at[1])
}

/// Wayland does not say where these are.
pub(super) fn is_popup(node: &Node) -> bool {
    node.is_gtk_4_surface() || (!node.is_web() && matches!(node.role, Role::Menu | Role::Popover))
}

fn is_on_top(layout: &Layout, view: u32, at: [i32; 2]) -> bool {
    let under = || layout.views.iter().filter(|view| view.is_visible && holds(view.outer, at));
    let top = under()
        .find(|view| view.is_fullscreen)
        .or_else(|| under().rfind(|view| view.is_floating))
        .or_else(|| under().next_back());
    holds(layout.screen, at) && top.is_some_and(|top| top.id == view && holds(top.content, at))
}

impl WaylandApp {
    /// Toolkits count from their surface's corner, which may lie in a shadow that the compositor leaves out.
    pub(super) fn scale_for(&self, element: &Handle) -> Result<Scale> {
        if self.compositor.sway().is_none() {
            return Err(super::unavailable("know where a window is, which the pointer needs"));
        }
        let tree = &self.tree;
        let lineage = tree.lineage(element)?;
        let surface = lineage.last().ok_or(Error::WindowGone)?;
        let is_in_popup = lineage
            .iter()
            .skip(1)
            .any(|up| up != surface && tree.read(up).is_ok_and(|node| is_popup(&node)));
        if is_in_popup || tree.is_in_misplaced_popover(&lineage) {
            return Err(Error::Unsupported(
                "Wayland does not say where a menu is, so the pointer cannot be used in it"
                    .to_owned(),
            ));
        }
        let View { content, .. } = self.view_of(surface)?;
        let fit =
            |reported: Bounds| Scale::between(reported, &[content]).filter(Scale::is_unscaled);
        let without_shadow = || {
            let parts = tree
                .extents_of_children(surface)
                .into_iter()
                .map(|[x, y, width, height]| [x, y, x + width, y + height]);
            let [left, top, right, bottom] = parts
                .reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])?;
            fit([left, top, right - left, bottom - top])
        };
        fit(tree.extents(surface)?).or_else(without_shadow).ok_or_else(|| {
            Error::Unsupported("the app and the compositor disagree about its window, so vent cannot tell where the element is".to_owned())
        })
    }

    pub(super) fn point(&self, window: &Handle, pointing: Pointing) -> Result<()> {
        let (sway, wlr) = (self.sway()?, self.compositor.wlr()?);
        let view = self.view_of(window)?;
        // Focusing would close a list that is open in it.
        if !view.is_focused {
            sway.run_on(view.id, "focus")?;
        }
        // sway lists no lock screen or launcher, but those take the keyboard from the app.
        if !crate::base::clock::soon(FOCUS_LIMIT, || self.active_surface().is_some()) {
            return Err(Error::Unsupported(
                "the window did not become active; a lock screen or a launcher may cover it"
                    .to_owned(),
            ));
        }
        wlr.create_virtual_pointer()?;
        let [from, to] = pointing.ends();
        // Focusing a window may move it, and the points were measured before.
        let is_free = |layout: &Layout| {
            layout.views.iter().any(|now| now.id == view.id && now.content == view.content)
                && [from, to].into_iter().all(|at| is_on_top(layout, view.id, at))
        };
        let layout = sway.layout()?;
        if !is_free(&layout) {
            return Err(Error::Unsupported(
                "that point is covered by another window, or is off the screen".to_owned(),
            ));
        }
        let move_to = |at| PointerEvent::Move(at, layout.screen);
        let mut events = vec![move_to(from)];
        match pointing {
            Pointing::Move(_) => {}
            Pointing::Click { is_right, times, .. }
            | Pointing::ModifiedClick { is_right, times, .. } => {
                let click = [true, false].map(|is_down| {
                    PointerEvent::Button(if is_right { RIGHT } else { LEFT }, is_down)
                });
                events.extend(vec![click; times.into()].join(&PointerEvent::Pause(CLICK_INTERVAL)));
            }
            Pointing::Scroll { notches, .. } => {
                events.extend(vec![
                    PointerEvent::Notch(notches.signum());
                    notches.unsigned_abs() as usize
                ])
            }
            Pointing::Drag(_) => {
                events.push(PointerEvent::Button(LEFT, true));
                events.extend(
                    pointing.way().flat_map(|at| [move_to(at), PointerEvent::Pause(DRAG_PAUSE)]),
                );
                events.push(PointerEvent::Button(LEFT, false));
            }
        }
        wlr.point(pointing.modifiers().symbols().collect(), events)
            .map_err(|error| Error::OutcomeUnknown(error.to_string()))?;
        let after = sway.layout()?;
        let is_new_foreign_window = |other: &View| {
            other.pid != self.pid
                && other.is_visible
                && holds(other.outer, to)
                && !layout.views.iter().any(|old| old.id == other.id && old.outer == other.outer)
        };
        match after.views.iter().any(is_new_foreign_window)
            && after.views.iter().any(|now| now.id == view.id)
        {
            true => Err(Error::OutcomeUnknown(
                "another app's window came over the target, and may have got the click".to_owned(),
            )),
            false => Ok(()),
        }
    }
}
