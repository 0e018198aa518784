//! Toggles, selections and windows: actions whose result is read back.

use std::sync::Arc;
use std::time::Duration;

use super::perform::Progress;
use super::{Driver, Found, Locator};
use crate::anchor::View;
use crate::backend::{Arrangement, Capture, Effect, ElementEffect, InputEffect, WindowEffect};
use crate::base::clock::poll;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::DEFAULT_TIMEOUT;
use crate::policy::guards::Intent;
use crate::tree::{NodeId, Role};

const ARRANGING_LIMIT: Duration = Duration::from_secs(1);

pub(super) fn press_of(found: &Found) -> ElementEffect {
    ElementEffect::Action { element: found.handle(), name: "AXPress".to_owned() }
}

pub(super) fn press(found: &Found) -> Effect {
    press_of(found).into()
}

pub(super) fn no_effect(target: &Locator, what: &str) -> Problem {
    Problem::failed(ErrorKind::NoEffect, format!("{} {what}", target.name))
        .hint("look at the app before you try again")
}

/// A cell or a label is selected when its row is.
pub fn is_selected(view: &View, id: NodeId) -> bool {
    let tree = view.tree();
    // Qt marks no tab as selected, and names the tab list after the current one.
    let names_tab_list = |list: NodeId| {
        let is_namesake = |&tab: &NodeId| tree[tab].name == tree[list].name;
        !tree[id].name.is_empty()
            && tree.children(list).all(|tab| !tree[tab].is_selected())
            && tree.children(list).filter(is_namesake).eq([id])
    };
    tree[id].is_selected()
        || (tree[id].role == Role::Tab && tree.ancestors(id).next().is_some_and(names_tab_list))
        || view.row_of(id).is_some_and(|row| row.iter().any(|&part| tree[part].is_selected()))
}

/// The next action would apply to every selected row, so no other may be.
fn is_only_selection(found: &Found) -> bool {
    let view = View::new(&found.seen.tree);
    let row = view.row_of(found.id);
    let list = row.and(view.list_of(found.id));
    let rows: Vec<_> = list
        .into_iter()
        .flat_map(|list| view.rows_in(list).into_iter().chain(view.scrolled_away_rows(list)))
        .collect();
    is_selected(&view, found.id)
        && !rows.iter().any(|&other| Some(other) != row && is_selected(&view, other[0]))
}

/// A virtual list may have selected rows that it has not built.
fn may_hide_selection(found: &Found) -> bool {
    let view = View::new(&found.seen.tree);
    view.list_of(found.id)
        .is_some_and(|list| view.tree()[list].has_state("multiselectable") && view.is_virtual(list))
}

impl Driver<'_> {
    pub(super) fn set_toggle(&mut self, target: &Locator, on: bool) -> Result<Progress> {
        let mut state = self.find(target)?.node().toggle_state();
        let mut progress = Progress::Skipped;
        // One that is mixed may have to pass through the other state.
        for _ in 0..if state.is_none() { 2 } else { 1 } {
            if state == Some(on) {
                break;
            }
            let ready = self.prepare(target, Intent::Press, press)?;
            let pressed = ready.found.handle();
            let before = self.app.accessibility().read(&pressed)?.toggle_state();
            if before == Some(on) {
                return Ok(progress);
            }
            self.send_ready(target, ready)?;
            // The label may change with the state, and a page may replace the element.
            state = self.wait(target.timeout, |driver, seen| {
                let same = seen.handles.iter().position(|handle| *handle == pressed);
                let now = driver.find_once(seen, target).map(|now| now.node().toggle_state()).ok();
                let now = now.or(same.map(|id| seen.tree[id].toggle_state()));
                now.filter(|now| *now != before).ok_or_else(|| no_effect(target, "did not change"))
            })?;
            progress = Progress::Confirmed;
        }
        if state == Some(on) {
            Ok(progress)
        } else {
            Err(no_effect(target, if on { "did not go on" } else { "did not go off" }))
        }
    }

    pub(super) fn select(&mut self, target: &Locator) -> Result<Progress> {
        let found = self.find(target)?;
        if found.node().role == Role::RadioButton {
            return self.set_toggle(target, true);
        }
        // To highlight a menu's item is not to choose it.
        if found.node().role == Role::MenuItem {
            return self.act(target, Intent::Press, press);
        }
        // A selected control, unlike a selected row, means nothing; and on a page, selecting is a click.
        let is_in_row = View::new(&found.seen.tree).row_of(found.id).is_some();
        if found.node().role.is_control()
            && found.node().role != Role::Tab
            && !is_in_row
            && !found.node().has_state("selectable")
        {
            return Err(Problem::failed(
                ErrorKind::Unsupported,
                format!("{} is not something that can be selected", target.name),
            )
            .hint("press it, or set its value"));
        }
        if is_only_selection(&found) && !may_hide_selection(&found) {
            return Ok(Progress::Skipped);
        }
        self.act(target, Intent::Press, |found| ElementEffect::Select(found.handle()).into())?;
        self.wait(target.timeout, |driver, seen| {
            match driver.find_once(seen, target).is_ok_and(|now| is_only_selection(&now)) {
                true => Ok(Progress::Confirmed),
                false => Err(no_effect(target, "did not become the one that is selected")),
            }
        })
    }

    /// An app that cannot scroll to an element need not, if it is in view.
    pub(super) fn reveal(&mut self, target: &Locator) -> Result<Progress> {
        let ready = self.prepare(target, Intent::Navigate, |found| {
            ElementEffect::Reveal(found.handle()).into()
        })?;
        let found = ready.found.clone();
        match self.send_ready(target, ready) {
            Err(problem)
                if problem.kind == ErrorKind::Unsupported
                    && self
                        .app
                        .screen()
                        .bounds(&found.handle())
                        .is_ok_and(|place| !self.is_out_of_view(&found, place)) =>
            {
                Ok(Progress::Skipped)
            }
            sent => sent.map(Progress::Sent),
        }
    }

    pub(super) fn arrange(&mut self, target: &Locator, change: Arrangement) -> Result<Progress> {
        let intent =
            if change == Arrangement::Close { Intent::CloseWindow } else { Intent::Navigate };
        let ready = self.prepare(target, intent, |found| {
            WindowEffect::Arrange { window: found.window(), change }.into()
        })?;
        let window = ready.found.window();
        let app = self.app;
        let frame = || app.windows().frame(&window).ok();
        let old_frame = frame();
        let before = self.send_ready(target, ready)?;
        if matches!(change, Arrangement::Move(_) | Arrangement::Resize(_) | Arrangement::Maximize) {
            poll(self.sender.env.clock, ARRANGING_LIMIT, || (frame() != old_frame).then_some(()));
        }
        Ok(Progress::Sent(before))
    }

    /// A window on another Space is not in the tree until its app comes forward.
    pub fn activate_if_hidden(&mut self) -> Result<()> {
        let is_hidden =
            |seen: Arc<Capture>| seen.obstacle.is_some() && seen.tree.windows().next().is_none();
        if self.unfiltered().is_ok_and(is_hidden) {
            self.last = None;
            self.send_auxiliary("the app", InputEffect::Activate)?;
        }
        Ok(())
    }

    /// Brings the app's front window forward: a dialog, if one is open.
    pub fn raise_front_window(&mut self) -> Result<()> {
        self.activate_if_hidden()?;
        let window = self.wait(DEFAULT_TIMEOUT, |driver, seen| {
            let front = driver.app.windows().front_surface()?;
            let rank = |&id: &NodeId| {
                (seen.tree[id].has_state("modal"), Some(&seen.handles[id]) == front.as_ref())
            };
            let window = seen.tree.windows().max_by_key(rank).map(|id| seen.handles[id].clone());
            window.ok_or_else(|| {
                Problem::failed(ErrorKind::AppNotReady, "the app shows no window").hint("open one")
            })
        })?;
        self.send_auxiliary("the front window", InputEffect::Focus(window))
    }
}
