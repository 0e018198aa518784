//! Scrolls a list with the pointer's wheel, where its toolkit offers no other way.

use std::time::Duration;

use super::covering::{Hit, centre_of, contains, page_of};
use super::pointer::owns_popup;
use super::{Driver, Found};
use crate::anchor::View;
use crate::backend::{InputEffect, Pointing};
use crate::base::{ErrorKind, Problem, Result};
use crate::tree::{Bounds, NodeId, Role};

const MAX_NOTCHES: i32 = 500;
const MAX_TURNS: usize = 12;
const SCROLL_DELAY: Duration = Duration::from_millis(60);

pub(super) fn overlap(a: Bounds, b: Bounds) -> Option<Bounds> {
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

    /// A point at which the wheel reaches the list, and nothing that lies over it.
    fn free_point(&mut self, list: &Found) -> Result<Option<[i32; 2]>> {
        let Some(room) = self.visible_part(list) else { return Ok(None) };
        let mut at = centre_of(room);
        if page_of(list).is_some() {
            // A page is hit-tested at an element's centre, and the list's may be far out of view.
            let rows: Vec<NodeId> =
                View::new(&list.seen.tree).rows_in(list.id).iter().map(|parts| parts[0]).collect();
            let places = self.app.screen().bounds_of_all(&list.seen, &rows);
            let centres = rows
                .into_iter()
                .zip(places)
                .filter_map(|(id, place)| Some((id, centre_of(place?))));
            let nearest = centres
                .filter(|&(_, centre)| contains(room, centre))
                .min_by_key(|(_, [_, y])| y.abs_diff(at[1]));
            let Some((id, centre)) = nearest else { return Ok(None) };
            if let Hit::Other(other) =
                self.hit_test_with_retry(&Found { seen: list.seen.clone(), id })?
                && !other.is_some_and(|other| list.seen.tree.subtree(list.id).contains(&other))
            {
                return Ok(None);
            }
            at = centre;
        }
        let is_under_menu = self.popups(list)?.into_iter().any(|popup| contains(popup, at))
            && !list.seen.tree.lineage(list.id).any(|up| owns_popup(&list.seen.tree[up].role));
        Ok((!is_under_menu && !self.is_window_in_the_way(list, list, at)).then_some(at))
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
            false => self
                .free_point(list)?
                .ok_or_else(|| refuse("the list is covered, or not in view"))?,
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
            let (top, bottom) =
                (self.header_bottom(&list).unwrap_or(room[1]).max(room[1]), room[1] + room[3]);
            let distance = centre_of(place)[1] - top.midpoint(bottom);
            // A notch may be more rows than the list has room for, so after a turn the centre will do.
            let margin = if last.is_some() { place[3] / 2 - 2 } else { 0 };
            let is_inside = place[1] + margin >= top && place[1] + place[3] - margin <= bottom;
            if (is_inside && self.app.accessibility().read(&item.handle())?.has_state("showing"))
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
