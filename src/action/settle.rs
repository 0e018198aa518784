//! Waits for an app to react and then stop changing.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use super::{Driver, Locator};
use crate::anchor::View;
use crate::backend::Capture;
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Settled {
    #[strum(to_string = "no reaction")]
    NoReaction,
    #[strum(to_string = "settled")]
    Stable,
    #[strum(to_string = "still changing")]
    StillChanging,
}

/// Samples the app until it is stable. `sample` pauses, and returns when it began to read and what it read.
pub fn until_stable<T: PartialEq>(
    clock: &dyn Clock,
    timing: &Timing,
    mut last: T,
    mut sample: impl FnMut() -> Result<(Duration, T)>,
) -> Result<Settled> {
    let start = clock.now();
    // When the first and the latest change were seen.
    let mut changes: Option<(Duration, Duration)> = None;
    let settled = loop {
        let (asked, state) = sample()?;
        let now = clock.now();
        if state != last {
            last = state;
            changes = Some((changes.map_or(now, |(first, _)| first), now));
        }
        match changes {
            None if asked - start >= timing.reaction => break Settled::NoReaction,
            Some((_, latest)) if asked >= latest + timing.quiet => break Settled::Stable,
            Some((first, _)) if now - first >= timing.limit => break Settled::StillChanging,
            _ => {}
        }
    };
    tracing::debug!(took = ?clock.now() - start, "{settled}");
    Ok(settled)
}

impl Driver<'_> {
    /// Covers the controls, and the text of `watched`. Other text may be a ticking clock.
    fn fingerprint(&self, seen: &Capture, watched: &[Locator]) -> u64 {
        let tree = &seen.tree;
        let view = View::new(tree);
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
            if node.role.is_control() && !node.attribute("tag").is_empty() {
                seen.handles[id].hash(&mut hasher);
            }
            if view.row_of(id).is_some()
                || (!is_volatile && (node.role.is_control() || tree.parent(id) == Some(0)))
            {
                (tree.label(id), &node.value).hash(&mut hasher);
            }
        }
        let roots =
            watched.iter().filter_map(|target| (self.resolver)(&view, target.anchor()?).node());
        for id in roots.flat_map(|id| tree.subtree(id)) {
            (tree.label(id), &tree[id].value).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// `before` is the app as it was when the effect was sent.
    pub(super) fn settle(
        &mut self,
        before: &Arc<Capture>,
        timeout: Duration,
        watched: &[Locator],
    ) -> Result<Settled> {
        let before = self.filter.narrow(self.app, before)?;
        let timing = Timing {
            reaction: AFTER_ACTION.reaction.min(timeout),
            limit: AFTER_ACTION.limit.min(timeout),
            ..AFTER_ACTION
        };
        until_stable(self.sender.env.clock, &timing, self.fingerprint(&before, watched), || {
            self.pause(PAUSE)?;
            let asked = self.now();
            Ok((asked, self.wait(timeout, |driver, seen| Ok(driver.fingerprint(seen, watched)))?))
        })
    }
}
