//! After an effect whose step names no goal, waits for the app to react and come to rest.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;
use std::time::Duration;

use super::call::Call;
use crate::anchor::View;
use crate::backend::Capture;
use crate::base::Result;
use crate::pack::Step;
use crate::tree::Role;

/// GTK 4 takes up to 300 ms to carry out a press.
const NO_REACTION: Duration = Duration::from_millis(600);
const QUIET: Duration = Duration::from_millis(100);
/// An app that never rests is given this long after it first changed.
const UNREST: Duration = Duration::from_millis(1500);
const PAUSE: Duration = Duration::from_millis(50);

impl Call<'_> {
    /// Covers the controls, and the text that `later` steps read. Other text may be a ticking clock.
    fn fingerprint(&self, seen: &Capture, later: &[Step]) -> u64 {
        let tree = &seen.tree;
        let view = View::new(&seen.tree);
        let mut hasher = DefaultHasher::new();
        for id in tree.ids().filter(|&id| tree.is_shown(id)) {
            let node = &tree[id];
            let is_restless = matches!(
                node.role,
                Role::Slider | Role::ScrollBar | Role::Progress | Role::Text | Role::Image
            );
            if !is_restless {
                (
                    &node.role,
                    node.is_enabled(),
                    node.is_selected(),
                    node.is_checked(),
                    node.has_state("expanded"),
                )
                    .hash(&mut hasher);
            }
            // A page that draws the same again has reacted too.
            if node.role.is_control() && !node.attribute("tag").is_empty() {
                seen.handles[id].hash(&mut hasher);
            }
            if view.row_of(id).is_some()
                || (!is_restless && (node.role.is_control() || tree.parent(id) == Some(0)))
            {
                (tree.label(id), &node.value).hash(&mut hasher);
            }
        }
        let read =
            later.iter().take_while(|step| !step.op.acts()).filter_map(|step| step.target.as_ref());
        let read = read.filter_map(|target| {
            (self.runtime.resolver)(&view, &target.anchor(&self.frame.arguments)).node()
        });
        read.flat_map(|id| tree.subtree(id))
            .for_each(|id| (tree.label(id), &tree[id].value).hash(&mut hasher));
        hasher.finish()
    }

    /// `before` is the whole tree as it was when the effect was sent. Returns how the wait ended.
    pub fn settle(
        &mut self,
        before: &Rc<Capture>,
        step: &Step,
        later: &[Step],
    ) -> Result<&'static str> {
        let before = self.frame.window_filter.narrow(self.app, before)?;
        let start = self.now();
        let mut last = self.fingerprint(&before, later);
        let mut changes: Option<(Duration, Duration)> = None;
        loop {
            self.pause(PAUSE)?;
            let asked = self.now();
            let print = self.wait(step.timeout, |call, seen| Ok(call.fingerprint(seen, later)))?;
            let now = self.now();
            if print != last {
                last = print;
                changes = Some((changes.map_or(now, |(first, _)| first), now));
            }
            match changes {
                None if asked - start >= NO_REACTION.min(step.timeout) => return Ok("no reaction"),
                Some((_, latest)) if asked >= latest + QUIET => return Ok("settled"),
                Some((first, _)) if now - first >= UNREST.min(step.timeout) => {
                    return Ok("still changing");
                }
                _ => {}
            }
        }
    }
}
