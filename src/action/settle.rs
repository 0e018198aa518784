//! Waits for an app to react and then stop changing.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use super::{Driver, Followup, Found, Locator};
use crate::anchor::View;
use crate::backend::{Capture, Handle};
use crate::base::Result;
use crate::base::clock::Clock;
use crate::tree::Role;

pub struct Timing {
    /// How long to wait for the first change.
    pub reaction: Duration,
    /// How long nothing may change after the last one.
    pub quiet: Duration,
    /// How long to wait after the first change, in an app that keeps changing.
    pub limit: Duration,
}

/// GTK 4 takes up to 300 ms to carry out a press.
const AFTER_ACTION: Timing = Timing {
    reaction: Duration::from_millis(600),
    quiet: Duration::from_millis(100),
    limit: Duration::from_millis(1500),
};
const PAUSE: Duration = Duration::from_millis(50);
/// A frame, in which an app finishes what it has begun to show.
const AT_REST: Duration = Duration::from_millis(17);

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Settled {
    #[strum(to_string = "no reaction")]
    NoReaction,
    #[strum(to_string = "settled")]
    Stable,
    #[strum(to_string = "still changing")]
    StillChanging,
}

pub struct Sample<T> {
    /// When the read began.
    pub asked: Duration,
    pub state: T,
    /// It shows what was being waited for, and need only come to rest.
    pub has_evidence: bool,
}

/// Samples the app until it is stable. `sample` pauses first, for no longer than it is told.
pub fn until_stable<T: PartialEq>(
    clock: &dyn Clock,
    timing: &Timing,
    mut last: T,
    mut sample: impl FnMut(Duration) -> Result<Sample<T>>,
) -> Result<Settled> {
    let start = clock.now();
    // When the first and the latest change were seen.
    let mut changes: Option<(Duration, Duration)> = None;
    let mut pause = PAUSE;
    let settled = loop {
        let Sample { asked, state, has_evidence } = sample(pause)?;
        let quiet = if has_evidence { AT_REST } else { timing.quiet };
        let now = clock.now();
        if state != last {
            last = state;
            changes = Some((changes.map_or(now, |(first, _)| first), now));
        }
        match changes {
            None if asked - start >= timing.reaction => break Settled::NoReaction,
            Some((_, latest)) if asked >= latest + quiet => break Settled::Stable,
            Some((first, _)) if now - first >= timing.limit => break Settled::StillChanging,
            _ => {}
        }
        pause =
            changes.map_or(PAUSE, |(_, latest)| (latest + quiet).saturating_sub(now).min(PAUSE));
    };
    tracing::debug!(took = ?clock.now() - start, "{settled}");
    Ok(settled)
}

#[derive(Clone, PartialEq)]
struct State {
    controls: u64,
    /// The text that later steps read.
    watched: u64,
    is_busy: bool,
    /// The next step's element is there, and enabled.
    has_next: bool,
    /// That element, if it is on a page. Elsewhere a new handle need not be a new element.
    next: Option<Handle>,
}

impl State {
    /// What was there before the effect says nothing of it. Without a goal, neither does a redraw or
    /// another text, which may be a placeholder.
    fn is_evidence(&self, before: &Self, has_goal: bool) -> bool {
        let has_new_target =
            self.has_next && (!before.has_next || (has_goal && self.next != before.next));
        !self.is_busy && (has_new_target || (has_goal && self.watched != before.watched))
    }
}

impl Driver<'_> {
    /// Covers the controls. Other text may be a ticking clock.
    fn fingerprint(seen: &Capture, view: &View) -> u64 {
        let tree = &seen.tree;
        let mut hasher = DefaultHasher::new();
        for id in tree.ids().filter(|&id| tree.is_shown(id)) {
            let node = &tree[id];
            let is_volatile = matches!(
                node.role,
                Role::Slider | Role::ScrollBar | Role::Progress | Role::Text | Role::Image
            );
            if !is_volatile {
                let states = [
                    node.is_enabled(),
                    node.is_selected(),
                    node.is_checked(),
                    node.has_state("expanded"),
                ];
                (&node.role, states).hash(&mut hasher);
            }
            // A page that draws the same again has reacted too.
            if node.role.is_control() && node.is_web() {
                seen.handles[id].hash(&mut hasher);
            }
            if view.row_of(id).is_some()
                || (!is_volatile && (node.role.is_control() || tree.parent(id) == Some(0)))
            {
                (tree.label(id), &node.value).hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    fn state(&self, seen: &Capture, followup: &Followup) -> State {
        let tree = &seen.tree;
        let view = View::new(tree);
        let find = |target: &Locator| (self.resolver)(&view, target.anchor()?).node();
        let mut hasher = DefaultHasher::new();
        let mut is_busy = false;
        for id in followup.watched.iter().filter_map(find).flat_map(|id| tree.subtree(id)) {
            (tree.label(id), &tree[id].value).hash(&mut hasher);
            is_busy |= tree[id].has_state("busy");
        }
        // Which element is at a position may change for as long as a list does.
        let is_named = |next: &&Locator| {
            next.anchor()
                .is_some_and(|anchor| !anchor.is_positional() && !anchor.is_told_by_position())
        };
        let next = followup
            .next
            .as_ref()
            .filter(is_named)
            .and_then(find)
            .filter(|&id| tree[id].is_enabled());
        State {
            controls: Self::fingerprint(seen, &view),
            watched: hasher.finish(),
            is_busy,
            has_next: next.is_some(),
            next: next.filter(|&id| tree[id].is_web()).map(|id| seen.handles[id].clone()),
        }
    }

    /// `before` is the app as it was when the effect was sent.
    pub(super) fn settle(
        &mut self,
        before: &Arc<Capture>,
        timeout: Duration,
        followup: &Followup,
    ) -> Result<Settled> {
        let before = self.filter.narrow(self.app, before)?;
        let timing = Timing {
            reaction: AFTER_ACTION.reaction.min(timeout),
            limit: AFTER_ACTION.limit.min(timeout),
            ..AFTER_ACTION
        };
        let first = self.state(&before, followup);
        let mut last = (before, first.clone());
        let mut is_first = followup.goal.is_some();
        until_stable(self.sender.env.clock, &timing, first.clone(), |pause| {
            // The capture in which the goal was seen is the first sample.
            if !std::mem::take(&mut is_first) || self.last.is_none() {
                self.pause(pause)?;
            }
            let asked = self.now();
            let seen = self.wait(timeout, |_, seen| Ok(Arc::clone(seen)))?;
            if !Arc::ptr_eq(&seen, &last.0) {
                last = (Arc::clone(&seen), self.state(&seen, followup));
            }
            // A recording has the frames that the call saw when it was made.
            let has_evidence = last.1.is_evidence(&first, followup.goal.is_some())
                && !self.app.info().is_recording();
            let next = last
                .1
                .next
                .as_ref()
                .and_then(|next| seen.handles.iter().position(|handle| handle == next));
            if let Some(id) = next.filter(|_| has_evidence) {
                self.begin_hit_test(&Found { seen, id });
            }
            Ok(Sample { asked, state: last.1.clone(), has_evidence })
        })
    }
}
