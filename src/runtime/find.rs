//! Waits for a step's element to be there, unique, enabled and uncovered, and checks it once more.

use std::rc::Rc;
use std::time::Duration;

use super::call::Call;
use super::dialogs;
use super::window_filter::{Purpose, locate};
use crate::anchor::{self, View};
use crate::backend::{Capture, Effect, Error, Handle};
use crate::backend::{ElementEffect, InputEffect};
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::{Op, Step, Target};
use crate::tree::{Node, NodeId, Role};

/// The longest that an app which sends no events goes unread.
const LOOK_AGAIN: Duration = Duration::from_millis(150);
/// How long glances may miss before the whole app is captured.
const CAPTURE_AFTER: Duration = Duration::from_millis(700);
/// Lets a burst of events end before the tree is read.
const BREATH: Duration = Duration::from_millis(10);
/// Some toolkits always list a child that is gone, so a list is not waited on for ever.
const MAX_TORN_LOOKS: usize = 3;

#[derive(Clone)]
pub struct Found {
    pub seen: Rc<Capture>,
    pub id: NodeId,
}

impl Found {
    pub fn node(&self) -> &Node {
        &self.seen.tree[self.id]
    }

    pub fn handle(&self) -> Handle {
        self.seen.handles[self.id].clone()
    }
}

/// What the step needs its element to be, if it is not that.
pub fn misfit(view: &View, id: NodeId, step: &Step) -> Option<String> {
    let node = &view.tree()[id];
    let fits = |role: &Role| {
        let pair = [role, &node.role];
        role.family() == node.role.family()
            && !(pair.contains(&&Role::Button) && pair.contains(&&Role::CheckBox))
    };
    let is_list = || {
        node.role.is_layout()
            || matches!(node.role.family(), Role::List | Role::TabList)
            || !view.rows_in(id).is_empty()
    };
    match (&step.expected_role, &step.op) {
        (Some(role), _) if !fits(role) => Some(format!("the {role} that the step expects")),
        (_, Op::SetToggle(_)) if !node.is_toggle() => Some("a toggle".to_owned()),
        (_, Op::ReadRows { .. }) if !is_list() => Some("a list".to_owned()),
        _ => None,
    }
}

const CHECK_ARGUMENT: &str =
    "check that the argument is spelled as the app shows it, and that the app is on that view";

fn changed(message: &str) -> Problem {
    Problem::failed(ErrorKind::ElementChanged, message).hint("try again when the app is at rest")
}

impl Call<'_> {
    pub fn whole(&mut self) -> Result<Rc<Capture>> {
        if let Some(last) = &self.last {
            return Ok(Rc::clone(last));
        }
        let glanced = self.app.accessibility().partial_capture(&self.scope)?;
        Ok(self.take_in(glanced))
    }

    fn take_in(&mut self, whole: Capture) -> Rc<Capture> {
        self.dialogs.update(&whole, !self.outcome.sent.is_empty());
        Rc::clone(self.last.insert(Rc::new(whole)))
    }

    pub fn look(&mut self) -> Result<Rc<Capture>> {
        let whole = self.whole()?;
        self.frame.window_filter.narrow(self.app, &whole)
    }

    pub fn now(&self) -> Duration {
        self.runtime.clock.now()
    }

    /// Waits for an event from the app, or for `limit`.
    pub fn pause(&mut self, limit: Duration) -> Result<()> {
        self.last = None;
        self.app.accessibility().wait_for_change(limit);
        self.runtime.clock.sleep(BREATH);
        self.runtime.interrupt.check()
    }

    /// Looks until `probe` is content. What it last objected to becomes the error, and never on
    /// the word of a mere glance.
    pub fn wait<T>(
        &mut self,
        limit: Duration,
        mut probe: impl FnMut(&mut Self, &Rc<Capture>) -> Result<T>,
    ) -> Result<T> {
        let start = self.now();
        let mut looks = 0;
        let mut captured = start;
        let mut must_capture = false;
        loop {
            looks += 1;
            let mut seen = Ok(());
            if must_capture {
                seen = self
                    .app
                    .accessibility()
                    .capture()
                    .map(|whole| drop(self.take_in(whole)))
                    .map_err(Problem::from);
                captured = self.now();
            }
            let seen = seen.and_then(|()| self.look());
            let is_partial = seen.as_ref().is_ok_and(|seen| seen.is_partial);
            let problem = match seen.and_then(|seen| probe(self, &seen)) {
                Ok(found) => return Ok(found),
                Err(problem) => problem,
            };
            let waited = self.now() - start;
            let is_busy = problem.kind == ErrorKind::AppBusy;
            let is_final = matches!(
                problem.kind,
                ErrorKind::Gone
                    | ErrorKind::NoDesktop
                    | ErrorKind::Interrupted
                    | ErrorKind::QueueTimeout
                    | ErrorKind::LockUnusable
            );
            // A slow capture can use up the time, and one look is not a wait.
            if is_final || (waited >= limit && ((looks > 1 && !is_partial) || is_busy)) {
                self.outcome
                    .log
                    .push(format!("looked {looks} times in {:.1} s", waited.as_secs_f64()));
                return Err(problem);
            }
            must_capture =
                is_partial && (waited >= limit || self.now() - captured >= CAPTURE_AFTER);
            self.pause(LOOK_AGAIN.min(limit.saturating_sub(waited)))?;
        }
    }

    /// One look for a step's element.
    pub fn spot(&mut self, seen: &Rc<Capture>, step: &Step, target: &Target) -> Result<Found> {
        let seen = match step.in_dialog {
            false => Rc::clone(seen),
            true => {
                let dialog = self.dialogs.newest_own(seen).ok_or_else(|| {
                    Problem::failed(ErrorKind::DialogMissing, "no dialog has opened")
                        .cli_hint("check that the step before this one opens it")
                })?;
                let tree = &seen.tree;
                Rc::new(seen.narrowed(|id| {
                    tree.subtree(dialog).contains(&id) || tree.subtree(id).contains(&dialog)
                }))
            }
        };
        let anchor = target.anchor(&self.frame.arguments);
        let shown = target.written.describe();
        let view = View::new(&seen.tree);
        let purpose = if step.op.acts() { Purpose::Act } else { Purpose::Read };
        let open = || {
            dialogs::open_in(&seen.tree)
                .map(|id| format!("open: {}", dialogs::describe(&seen.tree, id)))
        };
        let id = locate(&view, &anchor, (self.runtime.resolver)(&view, &anchor), &shown, purpose)
            .map_err(|problem| match problem.kind {
                ErrorKind::AnchorLost if target.takes_arguments() => problem.hint(CHECK_ARGUMENT),
                _ => problem,
            })
            .map_err(|problem| problem.evidence(open()))?;
        if let Some(wanted) = misfit(&view, id, step) {
            return Err(Problem::failed(
                ErrorKind::UnexpectedRole,
                format!("{shown} is not {wanted}"),
            )
            .cli_hint("correct the step's anchor, op or `expect`"));
        }
        if purpose == Purpose::Act {
            self.dialogs.guard(&seen, id, step.in_dialog || anchor.admits_dialog())?;
        }
        self.frame.window_filter.follow(&seen, id);
        Ok(Found { seen: Rc::clone(&seen), id })
    }

    /// Waits for an element that is only to be read.
    pub fn find(&mut self, step: &Step, target: &Target) -> Result<Found> {
        let mut torn_looks = 0;
        self.wait(step.timeout, |call, seen| {
            require_whole(call.spot(seen, step, target)?, &mut torn_looks)
        })
    }

    /// Waits until an effect may go to the element, and returns it without sending it.
    pub fn aim(
        &mut self,
        step: &Step,
        target: &Target,
        effect: impl Fn(&Found) -> Effect,
    ) -> Result<(Found, Effect)> {
        let mut torn_looks = 0;
        self.wait(step.timeout, |call, seen| {
            let found = require_whole(call.spot(seen, step, target)?, &mut torn_looks)?;
            let effect = effect(&found);
            call.ready(&found, target, &effect)?;
            Ok((found, effect))
        })
    }

    /// A Mac's one menu bar acts on the front window, which must be one that the call may see.
    fn point_menu_bar(&mut self, found: &Found) -> Result<()> {
        let tree = &found.seen.tree;
        let handles = &found.seen.handles;
        if tree[tree.top_level(found.id)].role != Role::MenuBar
            || self.app.windows().front_surface()?.is_none_or(|front| handles.contains(&front))
        {
            return Ok(());
        }
        if let [window] = tree.windows().collect::<Vec<_>>()[..] {
            self.perform("the menu's window", InputEffect::Focus(handles[window].clone()).into())?;
        }
        Err(Problem::failed(ErrorKind::WindowAmbiguous, "the menu would act on another window")
            .hint("click in the window that you mean"))
    }

    /// A capture takes time, in which a row can be given other content or a dialog can open.
    pub fn ready(&mut self, found: &Found, target: &Target, effect: &Effect) -> Result<()> {
        let asked = self.now();
        self.reserve_for(effect)?;
        if self.now() - asked > LOOK_AGAIN {
            return Err(changed("the app may have changed while another call had the keyboard"));
        }
        self.point_menu_bar(found)?;
        let seen = &found.seen;
        let whole = self.whole()?;
        let read = |id: NodeId| {
            let now =
                self.app.accessibility().read(&seen.handles[id]).map_err(|error| match error {
                    Error::ElementGone => changed("the element went as it was about to be used"),
                    error => error.into(),
                })?;
            let then = &seen.tree[id];
            let is_same = (&now.native_role, &now.name, &now.identifier)
                == (&then.native_role, &then.name, &then.identifier)
                && ["name", "href"].iter().all(|key| now.attribute(key) == then.attribute(key))
                && (id == found.id || now.value == then.value)
                && now.has_state("visible") >= then.has_state("visible");
            if is_same {
                Ok(now)
            } else {
                Err(changed("the element changed as it was about to be used"))
            }
        };
        if self.app.accessibility().surfaces()?.iter().any(|(handle, _)| {
            !whole.tree.ids().any(|id| whole.tree.is_shown(id) && whole.handles[id] == *handle)
        }) {
            return Err(changed("a window opened as the element was about to be used"));
        }
        let anchor = target.anchor(&self.frame.arguments);
        anchor::identifying_nodes(&View::new(&seen.tree), &anchor, found.id)
            .into_iter()
            .try_for_each(|id| read(id).map(drop))?;
        let needs_enabling = !matches!(
            effect,
            Effect::Element(ElementEffect::Scroll { .. })
                | Effect::Element(ElementEffect::Reveal(_))
        ) && found.id != seen.tree.top_level(found.id);
        match (read(found.id)?.is_enabled() && found.node().is_enabled()) || !needs_enabling {
            true => Ok(()),
            false => Err(Problem::failed(
                ErrorKind::ElementDisabled,
                format!("{} is disabled", target.written.describe()),
            )
            .hint("bring the app into a state in which it can be used")),
        }
    }
}

/// A list that lost a row while it was read may have been redrawn, and so be missing a twin.
fn require_whole(found: Found, torn_looks: &mut usize) -> Result<Found> {
    let seen = &found.seen;
    let tree = &found.seen.tree;
    let list = tree.lineage(found.id).find(|&up| tree[up].role.family() == &Role::List);
    let is_torn = list.is_some_and(|list| {
        seen.changed_during_read.iter().any(|id| tree.subtree(list).contains(id))
    });
    doubt_torn(is_torn, torn_looks).map(|()| found)
}

/// What went while the tree was being read may have been drawn anew, so it is looked for again.
pub fn doubt_torn(is_torn: bool, torn_looks: &mut usize) -> Result<()> {
    *torn_looks += usize::from(is_torn);
    if is_torn && *torn_looks <= MAX_TORN_LOOKS {
        return Err(changed("the app changed while it was being read"));
    }
    Ok(())
}
