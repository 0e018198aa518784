//! Whether an element is the one that a click on it would reach, and whether what is known of it is current.

use std::time::Duration;

use super::{Driver, Found, Locator, open_dialogs};
use crate::anchor::{self, View};
use crate::backend::{ElementEffect, Error};
use crate::base::{ErrorKind, Problem, Result};
use crate::tree::{Bounds, NodeId, Role};

/// A page's held-back updates arrive within this time of being released.
const FLUSH_DELAY: Duration = Duration::from_millis(12);

const HIT_LIMIT: Duration = Duration::from_millis(500);

pub(super) fn contains([x, y, width, height]: Bounds, at: [i32; 2]) -> bool {
    (x..x.saturating_add(width)).contains(&at[0]) && (y..y.saturating_add(height)).contains(&at[1])
}

pub(super) fn centre_of([x, y, width, height]: Bounds) -> [i32; 2] {
    [x.saturating_add(width / 2), y.saturating_add(height / 2)]
}

/// The outermost page that the element is on.
pub(super) fn page_of(found: &Found) -> Option<NodeId> {
    found
        .seen
        .tree
        .ancestors(found.id)
        .filter(|&up| found.seen.tree[up].role == Role::WebArea)
        .last()
}

/// What is at an element's centre.
pub(super) enum Hit {
    /// The element, or a part of it.
    Target,
    /// Something that contains it, or the app does not say.
    Unknown,
    Other(Option<NodeId>),
}

impl Driver<'_> {
    pub(super) fn begin_hit_test(&self, found: &Found) {
        if let Some(page) = page_of(found) {
            self.app.accessibility().begin_hit_test(&found.seen.handles[page], &found.handle());
        }
    }

    pub(super) fn hit_test(&self, found: &Found) -> Result<Hit> {
        let tree = &found.seen.tree;
        let handles = &found.seen.handles;
        let root = page_of(found).unwrap_or(tree.top_level(found.id));
        let Some(hit) = self.app.accessibility().hit_test(&handles[root], &found.handle())? else {
            return Ok(Hit::Unknown);
        };
        Ok(match handles.iter().position(|handle| *handle == hit) {
            Some(id) if tree.subtree(found.id).contains(&id) => Hit::Target,
            // A page's hit test ends at a list box, and does not name its option.
            Some(id)
                if tree.parent(found.id) == Some(id) && tree[id].attribute("tag") == "select" =>
            {
                Hit::Target
            }
            Some(id) if tree.subtree(id).contains(&found.id) => Hit::Unknown,
            id => Hit::Other(id),
        })
    }

    /// A busy page answers with its last result until it has the new one.
    pub(super) fn hit_test_with_retry(&self, found: &Found) -> Result<Hit> {
        let start = self.now();
        loop {
            let hit = self.hit_test(found)?;
            if matches!(hit, Hit::Target)
                || page_of(found).is_none()
                || self.now() - start >= HIT_LIMIT
            {
                return Ok(hit);
            }
            self.sender.env.clock.sleep(FLUSH_DELAY);
        }
    }

    /// An accessibility action reaches an element through anything. A page's dialog or backdrop is meant
    /// to keep the person out, so it keeps vent out too. A banner, which they could scroll past, does not.
    pub(super) fn require_no_overlay(&mut self, found: &Found, target: &Locator) -> Result<()> {
        let Some(page) = page_of(found) else { return Ok(()) };
        let tree = &found.seen.tree;
        // A pop-up list is drawn outside the page, above whatever the hit test finds.
        if tree.ancestors(found.id).any(|up| tree[up].role == Role::ComboBox) {
            return Ok(());
        }
        let mut hit = self.hit_test(found)?;
        // Nothing is on top of what is scrolled away, so whether the page is covered shows only once it is in view.
        if matches!(hit, Hit::Unknown) && self.is_page_centre_covered(found, page)? {
            self.send_auxiliary(&target.log_name, ElementEffect::Reveal(found.handle()))?;
            self.await_fresh_tree(found);
            hit = self.hit_test_with_retry(found)?;
        }
        let Hit::Other(Some(hit)) = hit else { return Ok(()) };
        let is_in_dialog = open_dialogs(tree).any(|dialog| {
            tree.subtree(dialog).contains(&hit) && !tree.subtree(dialog).contains(&found.id)
        });
        if is_in_dialog || self.fills_page(found, hit, page) {
            return Err(Problem::failed(
                ErrorKind::ElementCovered,
                format!("{} is behind a dialog or an overlay", target.name),
            )
            .evidence([format!(
                "cause: {} is covered by {}",
                tree.describe(found.id),
                anchor::with_location(&View::new(tree), hit)
            )])
            .hint("answer or close that first"));
        }
        Ok(())
    }

    fn is_page_centre_covered(&self, found: &Found, page: NodeId) -> Result<bool> {
        let handles = &found.seen.handles;
        let hit = self.app.accessibility().hit_test(&handles[page], &handles[page])?;
        let hit = handles.iter().position(|handle| Some(handle) == hit.as_ref());
        Ok(hit.is_some_and(|hit| {
            !found.seen.tree.subtree(hit).contains(&found.id) && self.fills_page(found, hit, page)
        }))
    }

    fn fills_page(&self, found: &Found, id: NodeId, page: NodeId) -> bool {
        let area = |id: NodeId| {
            let [.., width, height] =
                self.app.accessibility().read(&found.seen.handles[id]).ok()?.placed()?;
            Some(i64::from(width) * i64::from(height))
        };
        area(id).zip(area(page)).is_some_and(|(covered, whole)| 10 * covered >= 8 * whole)
    }

    /// Lets a page's held-back updates arrive.
    pub(super) fn await_fresh_tree(&self, found: &Found) {
        for _ in (0..2).filter(|_| page_of(found).is_some()) {
            self.app.accessibility().flush();
            self.sender.env.clock.sleep(FLUSH_DELAY);
        }
    }

    /// A page can give a row other content between the last check and the press. That shows afterwards:
    /// the text that identified the element now identifies another.
    pub(super) fn confirm_same_row(&mut self, target: &Locator) -> Result<()> {
        let pressed = self
            .pressed
            .take()
            .filter(|found| page_of(found).is_some() && !self.app.info().is_recording());
        let Some((found, anchor)) =
            pressed.zip(target.anchor().filter(|anchor| anchor.concerns_rows()))
        else {
            return Ok(());
        };
        let tree = &found.seen.tree;
        // A page that redraws its list makes new elements, and has then reused none.
        let start = self.now();
        while let Some(left) = (2 * FLUSH_DELAY).checked_sub(self.now() - start) {
            if self.app.accessibility().read(&found.handle()) == Err(Error::ElementGone) {
                return Ok(());
            }
            self.app.accessibility().wait_for_change(left.min(FLUSH_DELAY));
        }
        let has_other_text =
            |id: NodeId| match self.app.accessibility().read(&found.seen.handles[id]) {
                Ok(now) => (&now.name, &now.value) != (&tree[id].name, &tree[id].value),
                Err(error) => error == Error::ElementGone,
            };
        if !anchor::identifying_nodes(&View::new(tree), anchor, found.id)
            .into_iter()
            .chain([found.id])
            .any(has_other_text)
        {
            return Ok(());
        }
        let Ok(seen) = self.look() else { return Ok(()) };
        let now =
            (self.resolver)(&View::new(&seen.tree), anchor).node().map(|id| &seen.handles[id]);

        let was_reused =
            seen.handles.contains(&found.handle()) && now.is_some_and(|now| *now != found.handle());
        self.last = None;
        if was_reused {
            return Err(Problem::failed(
                ErrorKind::OutcomeUnknown,
                "the rows changed as the step was sent, so it may have reached another row",
            )
            .hint("look at the app before you try again"));
        }
        Ok(())
    }
}
