//! Lists that build only the rows in view: scrolls through one, so that all its rows can be judged together.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::find::changed;
use super::known_rows::KnownRows;
use super::{Driver, Found, Locator};
use crate::anchor::{self, Anchor, NumberedRow, View};
use crate::backend::{Capture, ElementEffect, Handle};
use crate::base::{ErrorKind, Problem, Result};
use crate::tree::{NodeId, Role};

/// The longest list in which an element is looked for.
const MAX_SEARCHED_ROWS: usize = 1000;
/// How often in a row a scroll may fail to bring the row that it was for.
const MAX_MISSES: usize = 8;
const REDRAW_LIMIT: Duration = Duration::from_millis(700);
const REDRAW_PAUSE: Duration = Duration::from_millis(10);

fn unsearchable(why: &str) -> Problem {
    Problem::failed(
        ErrorKind::TreePartial,
        format!("a list has rows that it does not show, and {why}"),
    )
    .hint("have the app show fewer, by a filter or a search; or set `shown_only` in the anchor")
}

fn numbered<'v>(view: &'v View, list: NodeId) -> Result<(usize, Vec<NumberedRow<'v>>)> {
    view.numbered_rows(list).ok_or_else(|| unsearchable("does not number them"))
}

/// The longest run of built rows. A header, or the row that has the focus, may be built apart from it.
fn main_run<'r, 'v>(built: &'r [NumberedRow<'v>]) -> &'r [NumberedRow<'v>] {
    built
        .chunk_by(|row, next| row.position + 1 == next.position)
        .max_by_key(|run| run.len())
        .unwrap_or(built)
}

/// What the scrolling of one list has shown about how it moves.
#[derive(Default)]
struct Motion {
    /// The list ignores a request to scroll.
    needs_wheel: bool,
    rows_per_notch: Option<f64>,
}

impl Driver<'_> {
    /// The capture in which to resolve the anchor: with all rows of each virtual list that matters to it. If the
    /// element is in one, that has been scrolled to it.
    pub fn with_all_rows(&mut self, seen: Arc<Capture>, anchor: &Anchor) -> Result<Arc<Capture>> {
        let tree = &seen.tree;
        if !tree.ids().any(|id| matches!(tree.role(id).family(), Role::List | Role::WebArea)) {
            return Ok(seen);
        }
        let view = View::new(&seen.tree);
        let outcome = anchor::resolve(&view, anchor);
        if self.corrects_mirror(&seen, &view, anchor, outcome)? {
            return self.look().and_then(|seen| self.with_all_rows(seen, anchor));
        }
        let lists = anchor::lists_to_search(&view, anchor, outcome);
        let searched = match lists[..] {
            [] => return Ok(seen),
            [id] => self.search(Found { seen: Arc::clone(&seen), id }, anchor),
            _ => Err(unsearchable("so has another that the anchor fits")),
        };
        match searched {
            Err(problem) if problem.kind == ErrorKind::TreePartial && self.accepts_shown_rows => {
                let note = format!("only the shown rows were searched: {}", problem.message);
                if !self.sender.account.notes.contains(&note) {
                    self.note(note);
                }
                // It may have been scrolled on the way.
                if self.last.is_some() && !self.has_scrolled { Ok(seen) } else { self.look() }
            }
            searched => searched,
        }
    }

    fn search(&mut self, list: Found, anchor: &Anchor) -> Result<Arc<Capture>> {
        self.has_scrolled = false;
        let view = View::new(&list.seen.tree);
        let (total, built) = numbered(&view, list.id)?;
        if total > MAX_SEARCHED_ROWS {
            return Err(unsearchable(&format!(
                "has {total}, where vent searches up to {MAX_SEARCHED_ROWS}"
            )));
        }
        let start = main_run(&built)[0].position;
        let motion = &mut Motion::default();
        let all = 0..total;
        let mut list = self.gather(list.clone(), &all, motion)?;
        let whole = self.joined(&list, &all)?;
        let view = View::new(&whole.seen.tree);
        let found = anchor::resolve(&view, anchor).node();
        let holds = |row: &&NumberedRow| found.and_then(|id| view.row_of(id)) == Some(row.parts);
        let (_, rows) = numbered(&view, whole.id)?;
        // With no row to go to, the list is left where the person had it.
        let wanted = rows.iter().find(holds).map_or(start, |row| row.position);
        list = self.scroll_to_row(list, wanted, motion)?;
        if self.known_rows(&list).first_missing(&all).is_some() {
            return Err(changed("the list changed while it was being searched"));
        }
        let whole = self.joined(&list, &all)?;
        let view = View::new(&whole.seen.tree);
        // `nth` counts in the tree's order, which a list that reuses its rows need not keep.
        if anchor.is_positional()
            && !numbered(&view, whole.id)?.1.is_sorted_by_key(|row| row.parts[0])
        {
            return Err(unsearchable("does not keep them in order"));
        }
        let whole = Arc::clone(&whole.seen);
        match anchor::resolve(&view, anchor).node() {
            // A caller that waits for the row must see the next change, wherever that is.
            None => {
                self.known_rows.clear();
                Ok(whole)
            }
            Some(id) if whole.handles[id] == Handle::stale() => {
                Err(changed("the list changed while it was being searched"))
            }
            _ => Ok(whole),
        }
    }

    /// A virtual list with the rows at these positions added. Returns it, and how many rows it has in all.
    pub fn with_rows(&mut self, list: &Found, wanted: Range<usize>) -> Result<(Found, usize)> {
        let view = View::new(&list.seen.tree);
        let (total, built) = numbered(&view, list.id)?;
        let motion = &mut Motion::default();
        self.known_rows.clear();
        let scrolled = self.gather(list.clone(), &wanted, motion)?;
        let joined = self.joined(&scrolled, &wanted)?;
        self.scroll_to_row(scrolled, main_run(&built)[0].position, motion)?;
        Ok((joined, total))
    }

    fn known_rows(&mut self, list: &Found) -> &mut KnownRows {
        let known = self.known_rows.iter().position(|known| known.list == list.handle());
        let index = known.unwrap_or_else(|| {
            self.known_rows.push(KnownRows::new(list.handle()));
            self.known_rows.len() - 1
        });
        &mut self.known_rows[index]
    }

    /// Returns whether they fit the rows that were known.
    fn absorb(&mut self, list: &Found) -> Result<bool> {
        let view = View::new(&list.seen.tree);
        let (total, built) = numbered(&view, list.id)?;
        Ok(self.known_rows(list).absorb(&list.seen.tree, list.id, total, &built))
    }

    fn joined(&mut self, list: &Found, wanted: &Range<usize>) -> Result<Found> {
        let view = View::new(&list.seen.tree);
        let (_, built) = numbered(&view, list.id)?;
        // Rows are added only inside the list, which so keeps its number.
        Ok(Found {
            seen: Arc::new(self.known_rows(list).joined(&list.seen, list.id, &built, wanted)),
            id: list.id,
        })
    }

    /// Scrolls until each of these rows has been seen.
    fn gather(
        &mut self,
        mut list: Found,
        wanted: &Range<usize>,
        motion: &mut Motion,
    ) -> Result<Found> {
        // A cache would give a reused row its old position.
        self.scope.accepts_mirror = false;
        let had_all_text = std::mem::replace(&mut self.scope.has_all_text, true);
        if list.seen.is_mirrored || (!had_all_text && list.seen.is_partial) {
            list = self.look_again(&list)?;
        }
        self.absorb(&list)?;
        while let Some(missing) = self.known_rows(&list).first_missing(wanted) {
            list = self.scroll_to_row(list, missing, motion)?;
        }
        Ok(list)
    }

    fn look_again(&mut self, list: &Found) -> Result<Found> {
        self.last = None;
        let seen = self.look()?;
        self.find_once(&seen, &Locator::of_element(list.clone()))
    }

    /// Scrolls until the row is built, and notes the rows on the way.
    fn scroll_to_row(
        &mut self,
        mut list: Found,
        wanted: usize,
        motion: &mut Motion,
    ) -> Result<Found> {
        let mut last: Option<(usize, i32)> = None;
        for _ in 0..MAX_MISSES {
            self.sender.env.interrupt.check()?;
            let view = View::new(&list.seen.tree);
            let (total, built) = numbered(&view, list.id)?;
            if built.iter().any(|row| row.position == wanted) {
                return Ok(list);
            }
            let run = main_run(&built);
            let first = run[0].position;
            match last {
                Some((before, 0)) if before == first => motion.needs_wheel = true,
                Some((before, notches)) if before != first && notches != 0 => {
                    motion.rows_per_notch =
                        Some(first.abs_diff(before) as f64 / f64::from(notches.abs()));
                }
                _ => {}
            }
            // It is to come second, so that the new rows overlap the known ones.
            let rows = wanted as f64 - first as f64 - if run.len() > 2 { 1.0 } else { 0.0 };
            let row = |row: &NumberedRow| Found { seen: Arc::clone(&list.seen), id: row.parts[0] };
            let ends = [row(&run[0]), row(&run[run.len() - 1])];
            let notches = self.scroll_rows(&list, &ends, (run.len(), rows), motion)?;
            last = Some((first, notches));
            self.has_scrolled = true;
            self.await_redraw(&ends[usize::from(rows < 0.0)]);
            list = self.look_at_rest(&list)?;
            if !self.absorb(&list)? {
                let view = View::new(&list.seen.tree);
                let (count, built) = numbered(&view, list.id)?;
                // Other rows under the same numbers: the numbers are only their places on the screen.
                return Err(match count == total && main_run(&built)[0].position == first {
                    true => unsearchable("does not number them"),
                    false => changed("the list changed while it was being searched"),
                });
            }
        }
        Err(unsearchable("does not scroll to them"))
    }

    /// `ends` are the first and the last of `count` built rows. Returns the notches, if it took the wheel.
    fn scroll_rows(
        &mut self,
        list: &Found,
        ends: &[Found; 2],
        (count, rows): (usize, f64),
        motion: &mut Motion,
    ) -> Result<i32> {
        if !motion.needs_wheel {
            let place = |row: &Found| self.app.accessibility().read(&row.handle()).ok()?.placed();
            let pitch = match [place(&ends[0]), place(&ends[1])] {
                [Some([_, top, ..]), Some([_, bottom, ..])] if bottom > top => {
                    f64::from(bottom - top) / (count - 1) as f64
                }
                [first, _] => first.map_or(0.0, |[.., height]| height.into()),
            };
            let effect = ElementEffect::ScrollBy {
                element: ends[0].handle(),
                distance: (rows * pitch) as i32,
            };
            match self.send_auxiliary("a long list", effect) {
                Err(problem) if problem.kind == ErrorKind::Unsupported => motion.needs_wheel = true,
                sent => return sent.map(|()| 0),
            }
        }
        // The wheel takes the pointer and the focus, which an older pack does not expect.
        if self.accepts_shown_rows {
            return Err(unsearchable("does not scroll when it is asked to"));
        }
        let notches = motion
            .rows_per_notch
            .map_or(1.0, |rate| (rows.abs() / rate).floor().max(1.0))
            .copysign(rows) as i32;
        self.turn_wheel(list, notches).map_err(|problem| match problem.kind {
            ErrorKind::Unsupported => {
                unsearchable("does not scroll to them").evidence([problem.message])
            }
            _ => problem,
        })
    }

    /// Waits until the row that was to leave has gone, or shows another record.
    fn await_redraw(&mut self, leaving: &Found) {
        let start = self.now();
        let app = self.app.accessibility();
        let then = leaving.node();
        let is_as_it_was = || {
            app.read(&leaving.handle()).is_ok_and(|now| {
                now.name == then.name
                    && ["rowindex", "posinset"]
                        .iter()
                        .all(|key| now.attribute(key) == then.attribute(key))
            })
        };
        // A table that is only cut short has all its rows, so none leaves.
        while self.now() - start < REDRAW_LIMIT
            && !leaving.seen.tree.is_truncated()
            && is_as_it_was()
        {
            app.flush();
            self.sender.env.clock.sleep(REDRAW_PAUSE);
        }
    }

    /// A capture during a redraw could give a row's old text with its new position, so two must agree.
    fn look_at_rest(&mut self, list: &Found) -> Result<Found> {
        let texts = |list: &Found| {
            let tree = &list.seen.tree;
            let text = |id: NodeId| {
                [
                    &tree[id].name,
                    &tree[id].value,
                    tree[id].attribute("rowindex"),
                    tree[id].attribute("posinset"),
                ]
                .join("\n")
            };
            tree.subtree(list.id).map(text).collect::<Vec<_>>()
        };
        let mut before = self.look_again(list)?;
        for _ in 0..MAX_MISSES {
            self.app.accessibility().flush();
            let now = self.look_again(list)?;
            if texts(&now) == texts(&before)
                && !View::new(&now.seen.tree).rows_in(now.id).is_empty()
            {
                return Ok(now);
            }
            before = now;
            self.sender.env.clock.sleep(REDRAW_PAUSE * 5);
        }
        Err(changed("the list keeps changing"))
    }
}
