//! Scrolls a list with the pointer's wheel, where its toolkit offers no other way.

use std::time::Duration;

use super::covering::centre_of;
use super::{Driver, Found};
use crate::anchor::View;
use crate::backend::{InputEffect, Pointing};
use crate::base::{ErrorKind, Problem, Result};
use crate::tree::{Bounds, Role};

const MAX_NOTCHES: i32 = 500;
const MAX_TURNS: usize = 12;
const SCROLL_DELAY: Duration = Duration::from_millis(60);

fn overlap(a: Bounds, b: Bounds) -> Option<Bounds> {
    let [x, y] = [0, 1].map(|axis| a[axis].max(b[axis]));
    let [right, bottom] = [0, 1]
        .map(|axis| a[axis].saturating_add(a[axis + 2]).min(b[axis].saturating_add(b[axis + 2])));
    (right > x && bottom > y).then_some([x, y, right - x, bottom - y])
}

impl Driver<'_> {
    /// The part of the element that its ancestors leave in view.
    fn visible_part(&self, Found { seen, id }: &Found) -> Option<Bounds> {
        let lineage: Vec<_> = seen.tree.lineage(*id).filter(|&up| up != 0).collect();
        let mut places = self.app.screen().bounds_of_all(seen, &lineage).into_iter();
        let own = places.next()??;
        places.flatten().try_fold(own, overlap)
    }

    /// Returns how many notches it was turned.
    pub(super) fn turn_wheel(&mut self, list: &Found, notches: i32) -> Result<i32> {
        let tree = &list.seen.tree;
        let refuse = |why: &str| Problem::failed(ErrorKind::Unsupported, why.to_owned());
        if tree
            .subtree(list.id)
            .any(|id| matches!(tree[id].role, Role::SpinButton | Role::Slider | Role::ComboBox))
        {
            return Err(refuse("the wheel could change a control in the list"));
        }
        let at = match self.app.info().is_recording() {
            true => [0, 0],
            false => {
                centre_of(self.visible_part(list).ok_or_else(|| refuse("the list is not in view"))?)
            }
        };
        let notches = notches.clamp(-MAX_NOTCHES, MAX_NOTCHES);
        let pointing = Pointing::Scroll { at, notches };
        self.send_auxiliary(
            "a long list",
            InputEffect::Point { element: list.handle(), window: list.window(), pointing },
        )?;
        self.sender.env.clock.sleep(SCROLL_DELAY);
        Ok(notches)
    }

    /// For an item of a list that has all its rows, and cannot be asked to show one. Aiming judges the result.
    pub(super) fn wheel_into_view(&mut self, item: &Found) -> Result<()> {
        let list =
            View::new(&item.seen.tree).list_of(item.id).filter(|_| item.node().is_item_of_view());
        let Some(list) = list.map(|id| Found { seen: item.seen.clone(), id }) else {
            return Ok(());
        };
        let mut last: Option<(i32, i32)> = None;
        for _ in 0..MAX_TURNS {
            let Some((room, place)) =
                self.visible_part(&list).zip(self.app.screen().bounds(&item.handle()).ok())
            else {
                break;
            };
            let distance = centre_of(place)[1] - centre_of(room)[1];
            // The header may cover the top row's place.
            let is_inside = place[1] >= room[1] && place[1] + place[3] <= room[1] + room[3];
            if (is_inside
                && self.app.accessibility().read(&item.handle())?.has_state("showing")
                && (last.is_some() || place[1] >= room[1] + place[3]))
                || last.is_some_and(|(before, _)| before == distance)
            {
                break;
            }
            let per_notch = last
                .map_or(3 * place[3], |(before, notches)| ((before - distance) / notches).abs())
                .max(1);
            let notches = (distance.abs() / per_notch).max(1) * if distance < 0 { -1 } else { 1 };
            match self.turn_wheel(&list, notches) {
                Err(problem) if problem.kind == ErrorKind::Unsupported => break,
                turned => last = Some((distance, turned?)),
            }
        }
        Ok(())
    }
}
