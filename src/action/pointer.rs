//! Clicks and drags with the real pointer, aimed at an element's centre.

use super::perform::Progress;
use super::{Driver, Found, Locator, open_dialogs};
use crate::backend::{InputEffect, Pointing};
use crate::base::{ErrorKind, Problem, Result};
use crate::policy::guards::Intent;
use crate::tree::{Bounds, NodeId};

#[derive(Clone, Copy, Default, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Button {
    #[default]
    Left,
    Right,
    Double,
}

impl Button {
    pub fn at(self, at: [i32; 2]) -> Pointing {
        Pointing::Click {
            at,
            is_right: self == Self::Right,
            times: 1 + u8::from(self == Self::Double),
        }
    }
}

fn contains([x, y, width, height]: Bounds, at: [i32; 2]) -> bool {
    (x..x.saturating_add(width)).contains(&at[0]) && (y..y.saturating_add(height)).contains(&at[1])
}

fn unreachable_by_pointer(why: &str) -> Problem {
    Problem::failed(
        ErrorKind::ElementCovered,
        format!("the pointer cannot reach the element, because {why}"),
    )
    .hint("bring it into view with scroll or control_window")
}

impl Driver<'_> {
    pub(super) fn click(&mut self, target: &Locator, button: Button) -> Result<Progress> {
        let intent = if button == Button::Right { Intent::Navigate } else { Intent::Press };
        let found = self.ready_to_point(target, intent)?;
        let pointing = button.at(self.centre(&found, &found)?);
        self.point(target, found, pointing)
    }

    pub(super) fn drag(&mut self, target: &Locator, onto: &Found) -> Result<Progress> {
        let from = self.ready_to_point(target, Intent::Navigate)?;
        let onto = self.ready_to_point(&Locator::of_element(onto.clone()), Intent::Drop)?;
        let pointing = Pointing::Drag([self.centre(&from, &from)?, self.centre(&onto, &from)?]);
        self.point(target, from, pointing)
    }

    pub(super) fn point_in_window(
        &mut self,
        target: &Locator,
        pointing: Pointing,
    ) -> Result<Progress> {
        let found = self.ready_to_point(target, Intent::Navigate)?;
        let [left, top, width, height] = self.app.windows().frame(&found.window())?;
        // Moved to the edge, it would hit what the caller did not mean.
        if let Some([x, y]) =
            pointing.ends().into_iter().find(|&at| !contains([0, 0, width, height], at))
        {
            return Err(crate::policy::guards::refusal(&format!(
                "{x},{y} is outside the window, which is {width}x{height}"
            ))
            .hint("take a screenshot, and use its coordinates"));
        }
        self.point(target, found, pointing.moved(|[x, y]| [left + x, top + y]))
    }

    /// The position is read only after this, because waiting for the keyboard lock can take long.
    fn ready_to_point(&mut self, target: &Locator, intent: Intent) -> Result<Found> {
        Ok(self.prepare(target, intent, |found| InputEffect::Focus(found.window()).into())?.found)
    }

    fn point(&mut self, target: &Locator, found: Found, pointing: Pointing) -> Result<Progress> {
        self.send(&target.name, InputEffect::Point { window: found.window(), pointing })?;
        Ok(Progress::Sent(found.seen))
    }

    /// The element's centre, if a click there would be on it. The window of `raised` will be in front by then.
    fn centre(&self, found: &Found, raised: &Found) -> Result<[i32; 2]> {
        let tree = &found.seen.tree;
        let bounds = |id: NodeId| self.app.screen().bounds(&found.seen.handles[id]);
        let [x, y, width, height] = bounds(found.id)?;
        let window = tree.top_level(found.id);
        let at = [x.saturating_add(width / 2), y.saturating_add(height / 2)];
        let clips = |up: NodeId| {
            bounds(up).is_ok_and(|outer| outer[2] > 0 && outer[3] > 0 && !contains(outer, at))
        };
        if width <= 0 || height <= 0 || tree.ancestors(found.id).filter(|&up| up != 0).any(clips) {
            return Err(unreachable_by_pointer("it is scrolled out of view, or has no size"));
        }
        let may_cover = |&other: &NodeId| {
            other != window
                && (found.window() != raised.window()
                    || tree[other].role.is_dialog()
                    || tree.label(other).is_empty())
        };
        let is_covered = tree
            .windows()
            .filter(may_cover)
            .any(|other| bounds(other).is_ok_and(|frame| contains(frame, at)));
        let is_blocked = open_dialogs(tree).any(|dialog| {
            !tree.subtree(dialog).contains(&found.id)
                && (tree[dialog].has_state("modal") || tree.top_level(dialog) == window)
        });
        if is_covered || is_blocked {
            Err(unreachable_by_pointer("another of the app's windows is in the way"))
        } else {
            Ok(at)
        }
    }
}
