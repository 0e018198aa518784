//! Captures the app, and waits until a locator finds its element.

use std::sync::Arc;
use std::time::Duration;

use super::locator::{By, Locator, Purpose, locate};
use super::{Driver, Lookup, dialogs};
use crate::anchor::{Anchor, View};
use crate::backend::{Capture, Handle};
use crate::base::{ErrorKind, Problem, Result};
use crate::tree::{LOOP_ELEMENT, Node, NodeId, Role};

/// The longest pause between two reads, for an app that sends no events.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(150);
/// How long partial captures may miss before the whole app is captured.
const FULL_CAPTURE_AFTER: Duration = Duration::from_millis(700);
/// Lets a burst of events end before the tree is read.
const DEBOUNCE: Duration = Duration::from_millis(10);
/// Some toolkits always list a child that is gone, so a list is not read again for ever.
const MAX_REREADS: usize = 3;
const CHECK_ARGUMENT: &str =
    "check that the argument is spelled as the app shows it, and that the app is on that view";

/// An element of a capture.
#[derive(Clone)]
pub struct Found {
    pub seen: Arc<Capture>,
    pub id: NodeId,
}

impl Found {
    pub fn node(&self) -> &Node {
        &self.seen.tree[self.id]
    }

    pub fn handle(&self) -> Handle {
        self.seen.handles[self.id].clone()
    }

    /// A page that redrew the element's content during the capture has left gaps in it. Unlike some native
    /// toolkits, a page does not go on listing a child that is gone, so this is never waved through.
    pub fn require_whole_content(&self) -> Result<()> {
        let inside = self.seen.tree.subtree(self.id);
        let has_gaps = self.seen.changed_during_read.iter().any(|id| inside.contains(id));
        if has_gaps && super::covering::page_of(self).is_some() {
            return Err(changed("the page changed while it was being read"));
        }
        Ok(())
    }

    pub fn looks_dangerous(&self) -> bool {
        self.seen.tree.labels(self.id).any(crate::policy::screen::looks_dangerous)
    }

    pub(super) fn window(&self) -> Handle {
        self.seen.handles[self.seen.tree.top_level(self.id)].clone()
    }

    pub(super) fn is_window(&self) -> bool {
        self.seen.tree.top_level(self.id) == self.id
    }
}

pub(super) fn changed(message: &str) -> Problem {
    Problem::failed(ErrorKind::ElementChanged, message)
        .hint("try again when the app has stopped changing")
}

/// Counts the captures that were rejected because the app changed while they were taken.
#[derive(Default)]
pub struct Rereads(usize);

impl Rereads {
    /// An element that disappeared during the capture may have been redrawn, so it is looked for again.
    pub fn require_stable(&mut self, has_changed: bool) -> Result<()> {
        self.0 += usize::from(has_changed);
        if has_changed && self.0 <= MAX_REREADS {
            return Err(changed("the app changed while it was being read"));
        }
        Ok(())
    }

    /// A list that lost a row during the capture may be missing a twin of the element.
    fn require_stable_list(&mut self, Found { seen, id }: &Found) -> Result<()> {
        let tree = &seen.tree;
        let list = tree.lineage(*id).find(|&up| tree[up].role.family() == &Role::List);
        self.require_stable(list.is_some_and(|list| {
            seen.changed_during_read.iter().any(|id| tree.subtree(list).contains(id))
        }))
    }
}

/// Whether a caption may be a native text, whose place on screen a partial capture does not give.
fn lacks_bounds(seen: &Capture, captions: &[String]) -> bool {
    let tree = &seen.tree;
    if captions.is_empty() || !seen.is_partial {
        return false;
    }
    // A browser has native texts of its own, and they are no reason to read all of a page.
    let has_page = tree.ids().any(|id| tree[id].role == Role::WebArea);
    let is_native = |id: NodeId| tree.ancestors(id).all(|up| tree[up].role != Role::WebArea);
    let may_be_caption =
        |id: NodeId| !has_page || captions.iter().any(|caption| caption == tree.label(id));
    tree.ids().any(|id| {
        tree[id].role == Role::Text
            && tree[id].bounds.is_none()
            && may_be_caption(id)
            && is_native(id)
    })
}

/// Waiting cannot help after these.
fn is_final(kind: ErrorKind) -> bool {
    use ErrorKind::*;
    matches!(
        kind,
        Gone | NoDesktop
            | Interrupted
            | QueueTimeout
            | LockUnusable
            | BadArguments
            | Refused
            | AppClosed
            | NotGranted
            | PromptOpen
            | AuditUnwritable
            | MirrorStale
    )
}

impl Driver<'_> {
    /// The app with all its windows.
    pub(super) fn unfiltered(&mut self) -> Result<Arc<Capture>> {
        self.last.clone().map_or_else(|| self.capture(false), Ok)
    }

    pub(super) fn capture(&mut self, is_full: bool) -> Result<Arc<Capture>> {
        let start = self.now();
        let app = self.app.accessibility();
        app.expect_labels(&self.scope.labels);
        let partial = (!is_full && !self.needs_bounds)
            .then(|| app.partial_capture(&self.scope))
            .transpose()?;
        self.needs_bounds |=
            partial.as_ref().is_some_and(|seen| lacks_bounds(seen, &self.scope.captions));
        let seen = match partial.filter(|_| !self.needs_bounds) {
            Some(seen) => seen,
            None => Arc::new(app.capture()?),
        };
        tracing::debug!(elements = seen.tree.len(), is_partial = seen.is_partial, is_mirrored = seen.is_mirrored, messages = app.messages(), is_truncated = seen.tree.is_truncated(), took = ?self.now() - start, "captured");
        self.dialogs.update(&seen, self.has_sent());
        self.is_mirrored = seen.is_mirrored;
        self.history.iter_mut().for_each(|history| history.saw(&seen));
        Ok(Arc::clone(self.last.insert(seen)))
    }

    /// The windows that the call may use.
    pub fn look(&mut self) -> Result<Arc<Capture>> {
        let whole = self.unfiltered()?;
        self.filter.narrow(self.app, &whole)
    }

    pub fn now(&self) -> Duration {
        self.sender.env.clock.now()
    }

    /// Waits for an event from the app, or for `limit`.
    pub(super) fn pause(&mut self, limit: Duration) -> Result<()> {
        self.last = None;
        self.app.accessibility().wait_for_change(limit);
        // To read a mirror too early costs little.
        self.sender.env.clock.sleep(if self.is_mirrored { DEBOUNCE / 20 } else { DEBOUNCE });
        self.sender.env.interrupt.check()
    }

    /// Retries until `probe` succeeds. On timeout, returns its error for a full capture.
    pub fn wait<T>(
        &mut self,
        limit: Duration,
        mut probe: impl FnMut(&mut Self, &Arc<Capture>) -> Result<T>,
    ) -> Result<T> {
        let start = self.now();
        let mut last_full_capture = start;
        let mut needs_full_capture = false;
        let mut attempts = 0;
        loop {
            attempts += 1;
            self.miss = None;
            let mut captured = Ok(());
            if needs_full_capture {
                captured = self.capture(true).map(drop);
                last_full_capture = self.now();
            }
            let seen = captured.and_then(|()| self.look());
            let is_partial = seen.as_ref().is_ok_and(|seen| seen.is_partial);
            let problem = match seen.and_then(|seen| probe(self, &seen)) {
                Ok(found) => return Ok(found),
                Err(problem) => problem,
            };
            let waited = self.now() - start;
            tracing::debug!(attempts, reason = problem.kind.name(), ?waited, "not ready");
            // One slow capture can use up the time, so there are always two attempts.
            let has_tried_enough =
                (attempts > 1 && !is_partial) || problem.kind == ErrorKind::AppBusy;
            if is_final(problem.kind) || (waited >= limit && has_tried_enough) {
                self.sender
                    .account
                    .log
                    .push(format!("looked {attempts} times in {:.1} s", waited.as_secs_f64()));
                return Err(self.with_cause(problem));
            }
            needs_full_capture = is_partial
                && (waited >= limit || self.now() - last_full_capture >= FULL_CAPTURE_AFTER);
            // A page may change with no event, and a mirror is cheap to ask.
            let interval = if self.is_mirrored {
                (waited / 4).clamp(DEBOUNCE / 2, POLL_INTERVAL)
            } else {
                POLL_INTERVAL
            };
            self.pause(interval.min(limit.saturating_sub(waited)))?;
        }
    }

    /// Waits for the element.
    pub fn find(&mut self, target: &Locator) -> Result<Found> {
        self.find_and(target, |_, found| Ok(found))
    }

    /// Waits until the element is there and `accept` succeeds on it.
    pub fn find_and<T>(
        &mut self,
        target: &Locator,
        mut accept: impl FnMut(&mut Self, Found) -> Result<T>,
    ) -> Result<T> {
        if let By::Element(found) = &target.by {
            return accept(self, found.clone());
        }
        let mut rereads = Rereads::default();
        self.wait(target.timeout, |driver, seen| {
            let found = driver.find_once(seen, target)?;
            rereads.require_stable_list(&found)?;
            accept(driver, found)
        })
    }

    pub(super) fn find_once(&mut self, seen: &Arc<Capture>, target: &Locator) -> Result<Found> {
        let anchor = match &target.by {
            By::Anchor(anchor) => anchor,
            By::Element(found) => {
                let id = seen.handles.iter().position(|handle| *handle == found.handle());
                return id
                    .map(|id| Found { seen: Arc::clone(seen), id })
                    .ok_or_else(|| changed("the element has disappeared"));
            }
        };
        let seen = self.with_all_rows(Arc::clone(seen), anchor)?;
        let seen = if target.in_dialog { self.opened_dialog_only(&seen)? } else { seen };
        let seen = self.with_loop_element(&seen, anchor)?;
        let tree = &seen.tree;
        let view = View::new(tree);
        let outcome = (self.resolver)(&view, anchor);
        tracing::debug!(
            wanted = target.log_name,
            found_at = outcome.node().map(|id| tree.path(id)),
            "resolved"
        );
        let located = locate(&view, anchor, outcome, &target.name, target.purpose);
        let lookup = || Lookup {
            anchor: Anchor::clone(anchor),
            written: target.written.unwrap_or(anchor).clone(),
            seen: Arc::clone(&seen),
            found: located.as_ref().ok().copied(),
        };
        self.note_lookup(lookup, located.as_ref().err());
        let id = located.map_err(|problem| {
            let open =
                dialogs::open_in(tree).map(|id| format!("open: {}", dialogs::describe(tree, id)));
            let is_argument_suspect =
                problem.kind == ErrorKind::AnchorLost && target.takes_arguments;
            if is_argument_suspect { problem.hint(CHECK_ARGUMENT) } else { problem }.evidence(open)
        })?;
        if let Some(wanted) = target.role_mismatch(&view, id) {
            return Err(Problem::failed(
                ErrorKind::UnexpectedRole,
                format!("{} is not {wanted}", target.name),
            )
            .cli_hint("correct the step's anchor, op or `expect`"));
        }
        if target.purpose == Purpose::Act {
            let is_free = self.dialogs.require_none_in_the_way(
                &seen,
                id,
                target.in_dialog || anchor.admits_dialog(),
            );
            self.checked("no dialog is in the way", is_free)?;
        }
        self.filter.follow(&seen, id);
        Ok(Found { seen, id })
    }

    /// For an anchor with `inside`: the same capture, with the loop's current element marked.
    pub fn with_loop_element(&self, seen: &Arc<Capture>, anchor: &Anchor) -> Result<Arc<Capture>> {
        let Some(name) = anchor.inside() else { return Ok(Arc::clone(seen)) };
        let element = self.loop_elements.iter().rfind(|(open, _)| open == name);
        let id =
            element.and_then(|(_, handle)| seen.handles.iter().position(|other| other == handle));
        let id = id.ok_or_else(|| changed("the loop's element has disappeared"))?;
        let mut marked = seen.narrowed(|_| true);
        marked.tree = seen.tree.edited(|other, node| {
            let mut node = node.clone();
            node.attributes
                .extend((other == id).then(|| (LOOP_ELEMENT.to_owned(), name.to_owned())));
            Some(node)
        });
        Ok(Arc::new(marked))
    }

    pub fn opened_dialog_only(&self, seen: &Capture) -> Result<Arc<Capture>> {
        let dialog = self.opened_dialog(seen).ok_or_else(|| {
            Problem::failed(ErrorKind::DialogMissing, "no dialog has opened")
                .cli_hint("check that the step before this one opens it")
        })?;
        let tree = &seen.tree;
        Ok(Arc::new(seen.narrowed(|id| {
            tree.subtree(dialog).contains(&id) || tree.subtree(id).contains(&dialog)
        })))
    }
}
