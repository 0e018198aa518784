//! An app that a call may reach, as it is now. Every desktop tool gets to its app through here.

use std::sync::Arc;
use std::time::Duration;

use super::query::{Element, Place, Window, the_only};
use super::references::Origin;
use crate::anchor::{self, View};
use crate::backend::gesture::Owner;
use crate::backend::{self, App, AppInfo, Capture, Desktop, Effect, Error};
use crate::base::clock::{Clock, SystemClock, poll};
use crate::base::text::shortened;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::build::RecordedStep;
use crate::policy::grants::Grants;
use crate::policy::screen::{Subject, require_no_terminal, require_open_to_models};
use crate::process::lock::ProcessLock;
use crate::toolsets::builtin::{Context, Question, Reply, bad};
use crate::toolsets::look::{named_changes, states_of};
use crate::toolsets::{Hands, changes, complete, sessions};
use crate::tree::label::fold;
use crate::tree::listing::Entry;
use crate::tree::{NodeId, Platform, Role, Tree};

/// In a batch, the step before may still be bringing the element up.
const APPEARANCE_LIMIT: Duration = Duration::from_secs(2);
const POPUP_ADVICE: &str = "see it with screenshot, and work it with press_keys or pointer";
const NO_REACTION: Duration = Duration::from_millis(500);
const UNREST: Duration = Duration::from_millis(1500);
const QUIET: Duration = Duration::from_millis(100);

pub struct AppContext<'c> {
    pub context: &'c Context<'c>,
    pub app: Box<dyn App>,
    pub session: Option<String>,
    pub seen: Arc<Capture>,
    /// As it was before the first effect.
    start: Arc<Capture>,
    /// Where the call went by the runtime alone, it can become a tool.
    taken: Option<Vec<RecordedStep>>,
}

pub fn desktop_of(context: &Context, session: Option<&str>) -> Result<Box<dyn Desktop>> {
    session.map_or_else(|| Ok(backend::current()?), |name| sessions::desktop_of(context, name))
}

fn focused_app(desktop: &dyn Desktop) -> Result<AppInfo> {
    let has_focus = |info: &AppInfo| {
        desktop
            .open(info)
            .ok()
            .and_then(|app| app.input().focus())
            .is_some_and(|focus| focus.is_own)
    };
    let found = poll(&SystemClock::default(), APPEARANCE_LIMIT, || {
        backend::all_apps(desktop).map(|all| all.into_iter().find(has_focus)).transpose()
    });
    Ok(found.ok_or_else(|| {
        Problem::failed(ErrorKind::AppNotFound, "no app has the focus in the session")
            .hint("start one with spawn_program, or give `app`")
    })??)
}

fn require_leave(context: &Context, app: &AppInfo, session: Option<&str>) -> Result<()> {
    if session.is_some() {
        return require_open_to_models(app);
    }
    Grants::personal().require(app).inspect_err(|problem| {
        context
            .state
            .on_refusal
            .iter()
            .filter(|_| problem.kind == ErrorKind::NotGranted)
            .for_each(|tell| tell(app));
    })
}

/// The app, with nothing of it read yet.
pub fn reach(
    context: &Context,
    place: &Place,
    origin: Option<&Origin>,
) -> Result<(Box<dyn App>, Option<String>)> {
    let session = place.session.clone().or(origin.and_then(|own| own.session.clone()));
    if origin.is_none() && session.is_none() && place.app.is_none() {
        return Err(bad("the call names no target").hint("give `app`, `ref` or `session`"));
    }
    let desktop = desktop_of(context, session.as_deref())?;
    let named = place
        .app
        .as_ref()
        .map(|name| {
            backend::find_among(&backend::all_apps(desktop.as_ref())?, name)
                .map_err(|problem| problem.hint("call list_apps"))
        })
        .transpose()?;
    let info = match (origin, named) {
        (Some(origin), named)
            if origin.session != session
                || named.as_ref().is_some_and(|own| own.pid != origin.app.pid) =>
        {
            return Err(bad("the reference is from another app or session"));
        }
        (Some(origin), _) if !desktop.is_running(origin.app.pid) => {
            return Err(Error::AppGone.into());
        }
        (Some(origin), _) => origin.app.clone(),
        (None, Some(named)) => named,
        (None, None) => focused_app(desktop.as_ref())?,
    };
    require_leave(context, &info, session.as_deref())?;
    context.note(&info.name, "allowed")?;
    Ok((desktop.open(&info)?, session))
}

fn captured(app: &dyn App) -> Result<Arc<Capture>> {
    let seen = app.accessibility().capture()?;
    require_no_terminal(&seen.tree).map(|()| Arc::new(seen))
}

pub fn refusal(why: &str) -> Problem {
    Problem::failed(ErrorKind::Refused, format!("vent does not do that, because {why}"))
        .hint("leave it to the user")
}

impl<'c> AppContext<'c> {
    pub fn open(context: &'c Context<'c>, place: &Place, reference: Option<&str>) -> Result<Self> {
        let origin = reference.map(|name| context.state.references.origin(name)).transpose()?;
        let (app, session) = reach(context, place, origin.as_ref())?;
        let seen = captured(app.as_ref())?;
        Ok(Self { context, app, session, start: Arc::clone(&seen), seen, taken: Some(Vec::new()) })
    }

    pub fn tree(&self) -> &Tree {
        &self.seen.tree
    }

    /// A grant may be revoked while a call waits.
    pub fn refresh(&mut self) -> Result<()> {
        self.context.interrupt.check()?;
        require_leave(self.context, self.app.info(), self.session.as_deref())?;
        captured(self.app.as_ref()).map(|seen| self.seen = seen)
    }

    fn origin(&self, id: NodeId) -> Origin {
        Origin {
            app: self.app.info().clone(),
            session: self.session.clone(),
            seen: Arc::clone(&self.seen),
            id,
        }
    }

    pub fn referred(&self, name: &str, is_read: bool) -> Result<NodeId> {
        let origin = self.context.state.references.origin(name)?;
        if (origin.app.pid, &origin.session) != (self.app.info().pid, &self.session) {
            return Err(bad("the references are from different apps"));
        }
        origin.in_tree(&self.seen, is_read)
    }

    pub fn element(&mut self, element: &Element, is_read: bool) -> Result<NodeId> {
        if let Some(name) = &element.reference {
            return self.referred(name, is_read);
        }
        let clock = SystemClock::default();
        while element.matches(self.tree()).is_empty() && clock.now() < APPEARANCE_LIMIT {
            self.app.accessibility().wait_for_change(QUIET);
            self.refresh()?;
        }
        self.labelled(element)
    }

    pub fn labelled(&self, element: &Element) -> Result<NodeId> {
        let tree = self.tree();
        let all = element.matches(self.tree());
        let is_in_closed_menu = |id: NodeId| {
            !tree[id].has_state("showing")
                && tree.lineage(id).any(|up| tree[up].role == Role::MenuBar)
        };
        let others = |ids: &[NodeId]| {
            self.lines(&ids.iter().take(8).map(|&id| Entry::of(tree, id)).collect::<Vec<_>>())
        };
        match all[..] {
            [id] if is_in_closed_menu(id) && self.has_popup() => {
                Err(refusal("only an item of a closed menu fits, while another menu is open")
                    .hint(POPUP_ADVICE))
            }
            [] => the_only(&all, "element").map_err(|problem| {
                self.seen
                    .obstacle
                    .clone()
                    .map_or_else(|| problem.evidence(others(&element.near(tree))), Into::into)
            }),
            _ => the_only(&all, "element").map_err(|problem| problem.evidence(others(&all))),
        }
    }

    /// Its windows and dialogs, and no menu or tooltip.
    pub fn windows(&self) -> Vec<NodeId> {
        let tree = self.tree();
        tree.windows()
            .filter(|&id| {
                !tree.label(id).is_empty()
                    || !matches!(&*tree[id].native_role, "window" | "popup menu" | "tool tip")
            })
            .collect()
    }

    /// By the window system's word, because some toolkits leave a context menu out of their tree.
    fn has_popup(&self) -> bool {
        self.app
            .windows()
            .layers(&self.seen)
            .is_ok_and(|all| all.iter().any(|own| matches!(own.owner, Owner::Popup)))
    }

    pub fn window(&self, wanted: &Window) -> Result<NodeId> {
        let tree = self.tree();
        match (wanted.reference(), &wanted.window) {
            (Some(name), _) => Some(self.referred(name, false)?)
                .filter(|&id| tree.parent(id) == Some(0))
                .ok_or_else(|| bad("`window` is not a window's reference")),
            (None, Some(title)) => the_only(
                &self
                    .windows()
                    .into_iter()
                    .filter(|&id| fold(tree.label(id)) == fold(title))
                    .collect::<Vec<_>>(),
                "window",
            )
            .map_err(|problem| problem.hint("call list_windows")),
            (None, None) => {
                let front = self.app.windows().front_surface()?;
                let rank = |&id: &NodeId| {
                    (
                        tree[id].has_state("modal"),
                        tree[id].has_state("active"),
                        Some(&self.seen.handles[id]) == front.as_ref(),
                    )
                };
                let best =
                    self.windows().into_iter().map(|id| rank(&id)).max().ok_or_else(|| {
                        self.seen.obstacle.clone().map_or(
                            Problem::failed(ErrorKind::AppNotReady, "the app shows no window")
                                .hint("wait for one with wait_for"),
                            Into::into,
                        )
                    })?;
                the_only(
                    &self.windows().into_iter().filter(|id| rank(id) == best).collect::<Vec<_>>(),
                    "window",
                )
                .map_err(|problem| problem.hint("call list_windows, and name one"))
            }
        }
    }

    pub fn names(&self, nodes: &[NodeId]) -> Vec<String> {
        self.context.state.references.give(
            self.origin(0),
            nodes,
            self.context.options.references_used,
        )
    }

    /// A line for each, which starts with its new reference.
    pub fn lines(&self, entries: &[Entry]) -> Vec<String> {
        let names = self.names(&entries.iter().map(|entry| entry.node).collect::<Vec<_>>());
        let line = |(entry, name): (&Entry, String)| {
            entry.line_as(&name, self.context.options.with_values)
                + &states_of(&self.tree()[entry.node])
        };
        entries.iter().zip(names).map(line).collect()
    }

    pub fn require_open(&self, id: NodeId) -> Result<()> {
        Subject(self.tree(), id).deny_reason().map_or(Ok(()), |why| Err(refusal(why)))
    }

    pub fn in_words(&self, id: NodeId) -> String {
        let window = shortened(self.tree().label(self.tree().top_level(id)), 80);
        format!("{}, in the window \"{window}\"", anchor::situated(&View::new(self.tree()), id))
    }

    /// Asks the person if it looks destructive, and finds the element again after that wait.
    pub fn cleared(&mut self, id: NodeId, is_risky: bool, verb: &str) -> Result<NodeId> {
        self.require_open(id)?;
        if !is_risky || self.session.is_some() || self.context.options.allows_high {
            return Ok(id);
        }
        let origin = self.origin(id);
        let app = self.app.info().name.clone();
        let message = format!(
            "In {app}, may the agent {verb} {}?\nYou are asked because it looks destructive.",
            self.in_words(id)
        );
        (self.context.ask)(Question {
            ground: "it looks destructive".to_owned(),
            message,
            typed: None,
        })?;
        self.context.note(&app, "confirmed")?;
        self.refresh()?;
        let id = origin.in_tree(&self.seen, false)?;
        self.require_open(id).map(|()| id)
    }

    /// Takes a step of a pack, with all the runtime's checks. Returns false if the app cannot be read afterwards.
    pub fn take(&mut self, taken: RecordedStep) -> Result<bool> {
        self.take_in(taken, false)
    }

    pub fn take_in(&mut self, mut taken: RecordedStep, is_in_front: bool) -> Result<bool> {
        let Context { policy, interrupt, tool, options, .. } = self.context;
        let outcome = Hands { app: self.app.as_ref(), policy, interrupt, name: tool }
            .take_in(&taken.step, if is_in_front { "front" } else { "any" })?;
        let mut trail = self.context.trail.borrow_mut();
        trail.sent.extend(outcome.sent.iter().map(|own| own.replace("step 1", tool)));
        // These quote what a field holds.
        trail.notes.extend(outcome.notes.into_iter().filter(|_| options.with_values));
        if let Some(problem) = outcome.error {
            return Err(Problem {
                evidence: if options.with_values { problem.evidence } else { Vec::new() },
                ..problem
            });
        }
        let after = captured(self.app.as_ref()).ok();
        after.iter().for_each(|after| complete(&mut taken, &self.seen, after));
        self.taken.iter_mut().for_each(|all| all.push(taken.clone()));
        Ok(after.map(|after| self.seen = after).is_some())
    }

    pub fn require_no_prompt(&self) -> Result<()> {
        ProcessLock::require_no_prompt(&self.app.info().seat)
    }

    /// To be held over effects that do not go through the runtime, which takes its own.
    pub fn turns(&self) -> Result<[ProcessLock; 2]> {
        let app = self.app.info();
        let clock = &SystemClock::default();
        let interrupt = self.context.interrupt;
        self.require_no_prompt()?;
        Ok([
            ProcessLock::for_app(app.pid, &app.name, clock, interrupt)?,
            ProcessLock::for_keyboard(&app.seat, clock, interrupt)?,
        ])
    }

    pub fn perform(&self, effect: Effect) -> Result<()> {
        Ok(self.app.send(self.context.policy.permit(
            &self.app.info().name,
            self.context.tool,
            effect,
        )?)?)
    }

    /// For an effect that no step of a pack has.
    pub fn send(&mut self, effect: Effect) -> Result<()> {
        self.context.interrupt.check()?;
        self.require_no_prompt()?;
        self.taken = None;
        let performed = self.perform(effect);
        let tool = self.context.tool;
        let entry = match &performed {
            Ok(()) => tool.to_owned(),
            Err(problem) if problem.kind == ErrorKind::OutcomeUnknown => format!("perhaps {tool}"),
            Err(_) => return performed,
        };
        if self.context.trail.borrow().sent.last() != Some(&entry) {
            self.context.has_sent(entry);
        }
        performed
    }

    /// Waits for the app to react and come to rest. Returns false if it cannot be read.
    pub fn settle(&mut self) -> bool {
        let clock = SystemClock::default();
        let mut has_changed = false;
        loop {
            clock.sleep(QUIET);
            let earlier = Arc::clone(&self.seen);
            if self.refresh().is_err() {
                return false;
            }
            let is_changing = !changes(&earlier.tree, self.tree(), true).is_empty();
            has_changed |= is_changing;
            if (has_changed && !is_changing)
                || clock.now() >= if has_changed { UNREST } else { NO_REACTION }
            {
                return true;
            }
        }
    }

    /// What has changed since the call began, and not the whole tree again.
    pub fn done(self, is_read: bool) -> Reply {
        let steps = self.taken.clone().map(|all| (self.app.info().clone(), all));
        if !is_read {
            return Reply {
                steps,
                ..Reply::saying(
                    "It was sent, but the app could not be read afterwards; it may have ended. Look before you repeat it.",
                )
            };
        }
        let lines = named_changes(
            &self.start.tree,
            self.tree(),
            self.context.options.with_values,
            &|nodes| self.names(nodes),
        );
        if lines.is_empty() && Platform::current() == Platform::Linux && self.has_popup() {
            return Reply {
                steps,
                ..Reply::saying(format!(
                    "It was sent. A menu or tooltip is open that the app does not list: {POPUP_ADVICE}."
                ))
            };
        }
        let summary = if lines.is_empty() {
            "It was sent, and nothing that is listed has changed."
        } else {
            "Done. This came (+) and went (-)."
        };
        Reply { steps, ..Reply::saying(summary).showing(lines) }
    }
}
