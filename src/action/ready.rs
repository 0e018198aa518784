//! The checks between finding an element and sending to it.

use std::sync::Arc;

use super::find::{POLL_INTERVAL, changed};
use super::{Confirmation, Driver, Found, Locator, dialogs};
use crate::anchor::{self, View};
use crate::backend::{Capture, Effect, ElementEffect, Error, InputEffect, Pointing};
use crate::base::keys::Chord;
use crate::base::{ErrorKind, Problem, Result};
use crate::policy::guards::Intent;
use crate::tree::{LABELLED_BY, Node, NodeId, Role};

/// An effect that has passed every check, with the element that it is for.
pub(super) struct Ready {
    pub found: Found,
    pub effect: Effect,
}

impl Driver<'_> {
    /// Waits until the effect may go to the element. It may scroll or focus, but does not send the effect.
    pub(super) fn prepare(
        &mut self,
        target: &Locator,
        intent: Intent,
        effect: impl Fn(&Found) -> Effect,
    ) -> Result<Ready> {
        self.find_and(target, |driver, found| {
            let effect = effect(&found);
            driver.check(found, target, intent, effect)
        })
    }

    /// Returns the app as it was before the effect.
    pub(super) fn send_ready(
        &mut self,
        target: &Locator,
        Ready { found, effect }: Ready,
    ) -> Result<Arc<Capture>> {
        let is_press = matches!(
            effect,
            Effect::Element(ElementEffect::Action { .. })
                | Effect::Input(InputEffect::Point {
                    pointing: Pointing::Click { is_right: false, .. }
                        | Pointing::ModifiedClick { is_right: false, .. },
                    ..
                })
        );
        let is_press = is_press
            || matches!(&effect, Effect::Input(InputEffect::Keys { chord, .. }) if *chord == Chord::space() && found.node().is_toggle());
        if is_press {
            self.admit_press(target, &found)?;
        }
        self.pressed = (is_press || matches!(effect, Effect::Element(ElementEffect::Select(_))))
            .then(|| found.clone());
        let before = self.last.clone().unwrap_or(found.seen);
        self.send(&target.log_name, effect).map(|()| before)
    }

    /// The element's live label may raise the call's risk.
    pub(super) fn admit_press(&mut self, target: &Locator, found: &Found) -> Result<()> {
        let Some(admission) = self.sender.admission.as_mut() else { return Ok(()) };
        found.seen.tree.labels(found.id).for_each(|label| admission.presses(label));
        self.sender.env.policy.require_within_mode(&self.app.info().name, admission)?;
        if target.is_untrusted
            && admission.risk < crate::pack::Risk::High
            && found.looks_dangerous()
        {
            return Err(changed("the element became a destructive one before the action was sent"));
        }
        Ok(())
    }

    /// Applies the caller's row of the guard table.
    pub(super) fn guard(&self, Found { seen, id }: &Found, intent: Intent) -> Result<()> {
        let guards = &self.sender.guards;
        guards.check_app(self.sender.env.policy, self.app.info())?;
        guards.check_tree(&seen.tree)?;
        match guards.check_action(&seen.tree, *id, intent)? {
            Some(why) if self.confirmation == Confirmation::None => Err(Problem::failed(
                ErrorKind::ElementChanged,
                format!("the action now needs the user's confirmation, because {why}"),
            )
            .hint("look again, and repeat the call")),
            _ => Ok(()),
        }
    }

    /// A capture takes time, in which a row can be given other content or a dialog can open.
    pub(super) fn check(
        &mut self,
        found: Found,
        target: &Locator,
        intent: Intent,
        effect: Effect,
    ) -> Result<Ready> {
        self.checked("the caller may act on it", self.guard(&found, intent))?;
        self.check_mirror(&found, target)?;
        if !matches!(intent, Intent::Navigate) {
            self.begin_hit_test(&found);
        }
        let effect = if matches!(intent, Intent::Navigate) || !found.node().is_enabled() {
            effect
        } else {
            self.as_click_if_needed(&found, effect)
        };
        let asked = self.now();
        self.lock_for(&effect)?;
        // A window can be moved or closed whatever it shows.
        if matches!(effect, Effect::Window(_)) {
            return Ok(Ready { found, effect });
        }
        let whole = match target.anchor() {
            Some(_) if self.now() - asked > POLL_INTERVAL => {
                return Err(changed(
                    "the app may have changed while another call had the keyboard",
                ));
            }
            Some(_) => {
                self.require_menu_bar_window(&found)?;
                self.unfiltered()?
            }
            None => {
                if !matches!(intent, Intent::Navigate) {
                    dialogs::require_no_modal_over(&found)?;
                }
                Arc::clone(&found.seen)
            }
        };
        self.checked(
            "no window has opened since it was found",
            self.require_no_new_window(&whole),
        )?;
        // A window's title may change at any time, and its handle identifies it.
        if target.anchor().is_none() && found.is_window() {
            return Ok(Ready { found, effect });
        }
        let works_when_disabled = found.is_window()
            || matches!(
                effect,
                Effect::Element(ElementEffect::Scroll { .. } | ElementEffect::Reveal(_))
                    | Effect::Input(InputEffect::Point { pointing: Pointing::Scroll { .. }, .. })
            );
        // Chromium calls a read-only field disabled. One that really is cannot take the focus.
        let only_bars_writing = |node: &Node| {
            node.role.is_field()
                && node.has_state("focusable")
                && matches!(intent, Intent::Navigate | Intent::Press)
                && matches!(effect, Effect::Input(_))
        };
        let works_when_disabled = works_when_disabled || only_bars_writing(found.node());
        let require_enabled = |node: &Node| {
            match node.is_enabled() || works_when_disabled {
            true => Ok(()),
            false => Err(Problem::failed(
                ErrorKind::ElementDisabled,
                format!("{} is disabled", target.name),
            )
            .hint("the anchor is right, so look in the app for what enables it, such as a filled field or a selection; if a step can do that, add one")),
        }
        };
        self.checked("it is enabled, or need not be", require_enabled(found.node()))?;
        // These hit tests also bring a page's tree up to date, so they come before the last reads.
        let effect = match effect {
            Effect::Input(InputEffect::Point { element, window, pointing }) => {
                if !self.app.info().is_recording() {
                    self.wheel_into_view(&found)?;
                }
                let at = self.aim_pointer(&found, &found);
                let at = self.checked("the pointer reaches it", at)?;
                if !matches!(intent, Intent::Navigate) {
                    self.require_no_inner_control(&found, at)?;
                }
                InputEffect::Point { element, window, pointing: pointing.moved(|_| at) }.into()
            }
            effect if matches!(intent, Intent::Navigate) => effect,
            effect if super::covering::page_of(&found).is_none() => effect,
            effect => {
                let is_free = self.require_no_overlay(&found, target);
                self.checked("no overlay covers it", is_free).map(|()| effect)?
            }
        };
        if let Some(anchor) = target.anchor() {
            for id in anchor::identifying_nodes(&View::new(&found.seen.tree), anchor, found.id) {
                self.checked("the text that names it is unchanged", self.reread(&found, id))?;
            }
        }
        require_enabled(
            &self.checked("it is unchanged when read again", self.reread(&found, found.id))?,
        )?;
        Ok(Ready { found, effect })
    }

    /// For an element that lacks the effect, or whose app would not notice it. Without a window that the
    /// pointer can reach, the accessibility effect is the best there is.
    fn as_click_if_needed(&self, found: &Found, effect: Effect) -> Effect {
        let can_point =
            || self.app.info().is_recording() || self.app.windows().frame(&found.window()).is_ok();
        match &effect {
            Effect::Element(inner @ (ElementEffect::Action { .. } | ElementEffect::Select(_)))
                if !found.is_window()
                    && self.app.accessibility().needs_input(inner)
                    && can_point() =>
            {
                let tree = &found.seen.tree;
                let is_toggle = found.node().role.is_control() && found.node().is_toggle();
                let bounds = || self.app.screen().bounds(&found.handle());
                if is_toggle && tree.subtree(found.id).skip(1).any(|id| tree[id].role.is_control())
                {
                    // A group box's check box is not at its centre.
                    effect
                } else if is_toggle && bounds().is_ok_and(|place| self.is_out_of_view(found, place))
                {
                    // Space is real input too, and needs no scrolling.
                    InputEffect::Keys { element: Some(found.handle()), chord: Chord::space() }
                        .into()
                } else {
                    super::Button::Left.on(found)
                }
            }
            _ => effect,
        }
    }

    /// Reads the target, or an element that identifies it, and fails if it differs from the capture.
    fn reread(&self, found: &Found, id: NodeId) -> Result<Node> {
        let now =
            self.app.accessibility().read(&found.seen.handles[id]).map_err(
                |error| match error {
                    Error::ElementGone => {
                        changed("the element disappeared before the action was sent")
                    }
                    error => error.into(),
                },
            )?;
        let then = &found.seen.tree[id];
        // A field's text may change without making it another field.
        let is_editable_target =
            id == found.id && (then.role.is_control() || !then.name.is_empty());
        let is_same = (&now.native_role, &now.name, &now.identifier)
            == (&then.native_role, &then.name, &then.identifier)
            && ["name", "href", LABELLED_BY]
                .iter()
                .all(|key| now.attribute(key) == then.attribute(key))
            && (is_editable_target || now.value == then.value)
            && now.has_state("visible") >= then.has_state("visible");
        if is_same {
            Ok(now)
        } else {
            Err(changed("the element changed before the action was sent"))
        }
    }

    fn require_no_new_window(&self, seen: &Capture) -> Result<()> {
        let is_known =
            |handle| seen.tree.ids().any(|id| seen.tree.is_shown(id) && seen.handles[id] == handle);
        match self.app.accessibility().surfaces()?.into_iter().all(|(handle, _)| is_known(handle)) {
            true => Ok(()),
            false => Err(changed("a window opened before the action was sent")),
        }
    }

    /// A Mac's one menu bar acts on the front window, which must be one that the call may use.
    fn require_menu_bar_window(&mut self, found: &Found) -> Result<()> {
        let Capture { tree, handles, .. } = &*found.seen;
        if tree[tree.top_level(found.id)].role != Role::MenuBar
            || self.app.windows().front_surface()?.is_none_or(|front| handles.contains(&front))
        {
            return Ok(());
        }
        if let [window] = tree.windows().collect::<Vec<_>>()[..] {
            self.send_auxiliary("the menu's window", InputEffect::Focus(handles[window].clone()))?;
        }
        Err(Problem::failed(ErrorKind::WindowAmbiguous, "the menu would act on another window")
            .hint("click in the window that you mean"))
    }
}
