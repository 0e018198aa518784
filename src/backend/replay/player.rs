//! Plays the tape of a call to a runtime that may do otherwise than it did.
//!
//! Captures come in their order and at their times, and the last one before an effect stays until
//! that very effect is sent. Any other is refused, because nobody knows what would have come of it.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use super::tape::{Act, Frame, SCROLL_BY, Shown, Tape};
use super::{info_of, not_recorded};
use crate::backend::{
    Accessibility, App, AppInfo, AppVersion, Capture, CellContent, Cells, Effect, ElementEffect,
    Error, Handle, Permit, Result, Windows,
};
use crate::base::clock::{Clock, SimulatedClock};
use crate::tree::Node;
use crate::tree::area::Area;
use crate::tree::file::Header;
use crate::tree::pool::Pool;

/// The runtime takes a breath between a wait and its next capture.
const CAPTURE_DELAY_MS: u32 = 10;

pub struct Player<'a> {
    info: AppInfo,
    pool: &'a Pool,
    frames: &'a [Frame],
    pub clock: SimulatedClock,
    /// How many frames have been played.
    played: Cell<usize>,
    shown: Cell<Option<&'a Shown>>,
    built: RefCell<Option<Rc<Capture>>>,
    strayed: OnceCell<String>,
}

fn handle(number: u32) -> Handle {
    Handle::named("tape", &number.to_string())
}

fn number(element: &Handle) -> u32 {
    element.object.parse().unwrap_or(u32::MAX)
}

impl<'a> Player<'a> {
    /// For a tape in which [`Tape::fault`] has found none.
    pub fn new(header: &Header, pool: &'a Pool, tape: &'a Tape) -> Self {
        let (played, shown, built, strayed) = Default::default();
        Self {
            info: info_of(header),
            pool,
            frames: &tape.0,
            clock: SimulatedClock::default(),
            played,
            shown,
            built,
            strayed,
        }
    }

    /// The first effect that the tape does not hold.
    pub fn stray_effect(&self) -> Option<&str> {
        self.strayed.get().map(String::as_str)
    }

    /// The first effect on the tape that has not been sent.
    pub fn unsent_effect(&self) -> Option<String> {
        let (at, act) = self.next_effect()?;
        self.play_to(at);
        Some(self.describe(act))
    }

    fn next_effect(&self) -> Option<(usize, &'a Act)> {
        let mut rest = self.frames.iter().enumerate().skip(self.played.get());
        rest.find_map(|(at, frame)| Some((at, frame.effect.as_ref()?)))
    }

    fn next_capture(&self) -> Option<&'a Frame> {
        self.frames.get(self.played.get()).filter(|frame| frame.effect.is_none())
    }

    fn current(&self) -> Option<&'a Frame> {
        self.frames[..self.played.get()].last()
    }

    fn play_to(&self, end: usize) {
        let passed = &self.frames[self.played.replace(end)..end];
        if let Some(shown) = passed.iter().rev().find_map(|frame| frame.shown.as_ref()) {
            self.shown.set(Some(shown));
            self.built.take();
        }
        passed.last().into_iter().for_each(|frame| self.wait_until(frame.ms[1]));
    }

    fn wait_until(&self, ms: u32) {
        self.clock.sleep(Duration::from_millis(ms.into()).saturating_sub(self.clock.now()));
    }

    fn seen(&self) -> Result<Rc<Capture>> {
        let Some(shown) = self.shown.get() else { return not_recorded("tree for this moment") };
        let build = || {
            let tree = self.pool.tree(shown.tree);
            let handles = shown.numbers().map(handle).collect();
            Rc::new(Capture {
                tree,
                handles,
                changed_during_read: shown.changed_during_read.clone(),
                obstacle: None,
                is_partial: false,
                is_mirrored: false,
            })
        };
        Ok(Rc::clone(self.built.borrow_mut().get_or_insert_with(build)))
    }

    /// The frames since the last effect, the latest first, and then those up to the next one.
    fn nearby(&self) -> impl Iterator<Item = &'a Frame> {
        let (past, future) = self.frames.split_at(self.played.get());
        let start = past.iter().rposition(|frame| frame.effect.is_some()).unwrap_or(0);
        past[start..].iter().rev().chain(future.iter().take_while(|frame| frame.effect.is_none()))
    }

    fn describe(&self, act: &Act) -> String {
        let target = act.element.and_then(|number| {
            let seen = self.seen().ok()?;
            let id = seen.handles.iter().position(|known| *known == handle(number))?;
            Some(format!(" on {} at {}", seen.tree.describe(id), seen.tree.path(id)))
        });
        format!("{}{}", act.kind, target.unwrap_or_default())
    }
}

impl App for Player<'_> {
    fn info(&self) -> &AppInfo {
        &self.info
    }

    fn version(&self) -> AppVersion {
        AppVersion::default()
    }

    fn accessibility(&self) -> &dyn Accessibility {
        self
    }

    fn windows(&self) -> &dyn Windows {
        self
    }

    fn send(&self, permit: Permit<Effect>) -> Result<()> {
        let Some(act) = Act::of(&permit.0, number) else { return Ok(()) };
        while let Some((at, _)) = self
            .next_effect()
            .filter(|(_, next)| act.is_pointing() && **next != act && next.is_scrolling())
        {
            self.play_to(at + 1);
        }
        // A call that was recorded without searching a long list is replayed so.
        if act.kind == SCROLL_BY && self.next_effect().is_none_or(|(_, next)| *next != act) {
            return not_recorded("such scrolling");
        }
        let instead = match self.next_effect().filter(|_| self.strayed.get().is_none()) {
            Some((at, recorded)) if recorded.is_replayed_by(&act) => {
                self.play_to(at + 1);
                return self.frames[at].error.as_ref().map_or(Ok(()), |fault| Err(fault.error()));
            }
            Some((_, recorded))
                if (&recorded.kind, recorded.element) == (&act.kind, act.element) =>
            {
                "that with another text, key or action".to_owned()
            }
            Some((_, recorded)) => self.describe(recorded),
            None => "no further effect".to_owned(),
        };
        self.strayed.get_or_init(|| {
            format!("it sent {}, where the recording has {instead}", self.describe(&act))
        });
        not_recorded("such effect")
    }
}

impl Accessibility for Player<'_> {
    fn capture(&self) -> Result<Capture> {
        if self.next_capture().is_some() {
            self.play_to(self.played.get() + 1);
        }
        match self.current().filter(|frame| frame.effect.is_none()) {
            Some(frame) => frame.error.as_ref().map_or(Ok(()), |fault| Err(fault.error()))?,
            // The tree from before an effect says nothing of what followed it.
            None => return not_recorded("tree for this moment"),
        }
        Ok(Capture::clone(&*self.seen()?))
    }

    fn read(&self, element: &Handle) -> Result<Node> {
        let node = match self.current().and_then(|frame| frame.reads.get(&number(element))) {
            Some(place) => place.and_then(|place| self.pool.node(place)).cloned(),
            None => {
                let seen = self.seen()?;
                seen.handles
                    .iter()
                    .position(|known| known == element)
                    .map(|id| seen.tree[id].clone())
            }
        };
        node.ok_or(Error::ElementGone)
    }

    fn text(&self, element: &Handle) -> Result<String> {
        match self.nearby().find_map(|frame| frame.texts.get(&number(element))) {
            Some(text) => text.clone().ok_or(Error::ElementGone),
            None => self.read(element).map(|node| node.value),
        }
    }

    fn cells(&self, table: &Handle, area: &Area) -> Result<Cells> {
        let key = format!("{} {area}", number(table));
        let Some(read) = self.nearby().find_map(|frame| frame.cells.get(&key)) else {
            return not_recorded("such cells");
        };
        let cell = |(number, content): &(u32, CellContent)| crate::backend::Cell {
            handle: handle(*number),
            content: content.clone(),
        };
        Ok(Cells {
            size: read.size,
            rows: read.rows.iter().map(|row| row.iter().map(cell).collect()).collect(),
        })
    }

    fn surfaces(&self) -> Result<Vec<(Handle, Node)>> {
        let seen = self.seen()?;
        let known = seen.tree.windows().map(|id| (seen.handles[id].clone(), seen.tree[id].clone()));
        let new = self
            .current()
            .filter(|frame| frame.has_new_surface)
            .map(|_| (handle(u32::MAX), Node::new("window")));
        Ok(known.chain(new).collect())
    }

    fn wait_for_change(&self, limit: Duration) {
        match self.next_capture() {
            Some(frame) => self.wait_until(frame.ms[0].saturating_sub(CAPTURE_DELAY_MS)),
            None => self.clock.sleep(limit),
        }
    }

    fn needs_input(&self, _: &ElementEffect) -> bool {
        self.nearby().any(|frame| frame.needs_input)
    }
}

impl Windows for Player<'_> {
    fn front_surface(&self) -> Result<Option<Handle>> {
        Ok(self.nearby().find_map(|frame| frame.front).map(handle))
    }
}
