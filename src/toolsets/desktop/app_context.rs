//! Opens an app for a call and checks access to it. Every desktop tool goes through here.

use std::sync::Arc;
use std::time::Duration;

use super::query::{Element, Place, Window, the_only};
use super::references::Origin;
use crate::action::{Action, CallLog, Confirmation, Found, Locator, StepExecutor};
use crate::anchor::{self, View};
use crate::backend::gesture::Owner;
use crate::backend::{self, App, AppInfo, Capture, Desktop, Error};
use crate::base::clock::{Clock, poll};
use crate::base::text::shortened;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::WindowScope;
use crate::pack::build::RecordedStep;
use crate::policy::Caller;
use crate::policy::guards::{Destructive, Intent, refusal};
use crate::toolsets::builtin::{Context, Question, Reply, bad};
use crate::toolsets::look::{named_changes, states_of};
use crate::toolsets::{complete, sessions};
use crate::tree::label::fold;
use crate::tree::listing::Entry;
use crate::tree::{NodeId, Platform, Role, Tree};

/// In a batch, the previous step may still be making the element appear.
const APPEARANCE_LIMIT: Duration = Duration::from_secs(2);
const POPUP_ADVICE: &str = "see it with screenshot, and work it with press_keys or pointer";
const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub struct AppContext<'c> {
    pub context: &'c Context<'c>,
    pub app: Box<dyn App>,
    pub session: Option<String>,
    pub seen: Arc<Capture>,
    caller: Caller,
    /// The user has confirmed the next action.
    is_confirmed: bool,
    /// The tree before the first effect.
    start: Arc<Capture>,
    /// The actions as steps of a pack, or `None` if one cannot be expressed as a step.
    recorded: Option<Vec<RecordedStep>>,
}

pub fn desktop_of(context: &Context, session: Option<&str>) -> Result<Box<dyn Desktop>> {
    session.map_or_else(|| Ok(backend::current()?), |name| sessions::desktop_of(context, name))
}

fn focused_app(desktop: &dyn Desktop, clock: &dyn Clock) -> Result<AppInfo> {
    let has_focus = |info: &AppInfo| {
        desktop
            .open(info)
            .ok()
            .and_then(|app| app.input().focus())
            .is_some_and(|focus| focus.is_own)
    };
    let found = poll(clock, APPEARANCE_LIMIT, || {
        backend::all_apps(desktop).map(|all| all.into_iter().find(has_focus)).transpose()
    });
    Ok(found.ok_or_else(|| {
        Problem::failed(ErrorKind::AppNotFound, "no app has the focus in the session")
            .hint("start one with spawn_program, or give `app`")
    })??)
}

fn caller_in(session: Option<&str>) -> Caller {
    if session.is_some() { Caller::SessionTools } else { Caller::DesktopTools }
}

/// Reading needs the same access as acting.
fn require_access(context: &Context, app: &AppInfo, caller: Caller) -> Result<()> {
    caller.guards().check_app(&context.policy, app).inspect_err(|problem| {
        if let Some(tell) =
            context.state.on_refusal.as_ref().filter(|_| problem.kind == ErrorKind::NotGranted)
        {
            tell(app);
        }
    })
}

/// Finds and opens the app, without reading its tree.
pub fn reach(
    context: &Context,
    place: &Place,
    origin: Option<&Origin>,
) -> Result<(Box<dyn App>, Option<String>)> {
    let session = place.session.clone().or(origin.and_then(|origin| origin.session.clone()));
    if origin.is_none() && session.is_none() && place.app.is_none() {
        return Err(bad("the call names no target").hint("give `app`, `ref` or `session`"));
    }
    let desktop = desktop_of(context, session.as_deref())?;
    let named = place
        .app
        .as_ref()
        .map(|name| {
            backend::find_patiently(desktop.as_ref(), name, &backend::all_apps(desktop.as_ref())?)
                .map_err(|problem| problem.hint("call list_apps"))
        })
        .transpose()?;
    let info = match (origin, named) {
        (Some(origin), named)
            if origin.session != session
                || named.as_ref().is_some_and(|app| app.pid != origin.app.pid) =>
        {
            return Err(bad("the reference is from another app or session"));
        }
        (Some(origin), _) if !desktop.is_running(origin.app.pid) => {
            return Err(Error::AppGone.into());
        }
        (Some(origin), _) => origin.app.clone(),
        (None, Some(named)) => named,
        (None, None) => focused_app(desktop.as_ref(), context.clock)?,
    };
    require_access(context, &info, caller_in(session.as_deref()))?;
    context.note(&info.name, "allowed")?;
    if let Some(called) = place.app.as_ref().filter(|_| session.is_none()) {
        context.state.note_names(called, &info);
    }
    Ok((desktop.open(&info)?, session))
}

fn captured(app: &dyn App, caller: Caller) -> Result<Arc<Capture>> {
    let seen = app.accessibility().capture()?;
    caller.guards().check_tree(&seen.tree).map(|()| Arc::new(seen))
}

impl<'c> AppContext<'c> {
    pub fn open(context: &'c Context<'c>, place: &Place, reference: Option<&str>) -> Result<Self> {
        let origin = reference.map(|name| context.state.references.origin(name)).transpose()?;
        let (app, session) = reach(context, place, origin.as_ref())?;
        let opened = Self::of(context, app, caller_in(session.as_deref()))?;
        Ok(Self { session, ..opened })
    }

    pub fn of(context: &'c Context<'c>, app: Box<dyn App>, caller: Caller) -> Result<Self> {
        let seen = captured(app.as_ref(), caller)?;
        Ok(Self {
            context,
            app,
            session: None,
            caller,
            is_confirmed: false,
            start: Arc::clone(&seen),
            seen,
            recorded: Some(Vec::new()),
        })
    }

    pub fn tree(&self) -> &Tree {
        &self.seen.tree
    }

    /// A grant may be revoked while a call waits.
    pub fn refresh(&mut self) -> Result<()> {
        self.context.interrupt.check()?;
        require_access(self.context, self.app.info(), self.caller)?;
        captured(self.app.as_ref(), self.caller).map(|seen| self.seen = seen)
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
        let clock = self.context.clock;
        let deadline = clock.now() + APPEARANCE_LIMIT;
        while element.matches(self.tree()).is_empty() && clock.now() < deadline {
            self.app.accessibility().wait_for_change(POLL_INTERVAL);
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
            .filter(|&id| !tree.label(id).is_empty() || !tree[id].may_be_popup())
            .collect()
    }

    /// Asks the window system, because some toolkits leave a context menu out of their tree.
    fn has_popup(&self) -> bool {
        self.app
            .windows()
            .layers(&self.seen)
            .is_ok_and(|all| all.iter().any(|layer| matches!(layer.owner, Owner::Popup)))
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

    /// Fails for a forbidden action. Otherwise returns the reason that it needs confirmation, if
    /// any.
    pub fn check(&self, id: NodeId, intent: Intent) -> Result<Option<&'static str>> {
        self.caller.guards().check_action(self.tree(), id, intent)
    }

    /// Whether a destructive action needs a question at all.
    pub fn asks(&self) -> bool {
        self.caller.guards().destructive != Destructive::Allow && !self.context.options.allows_high
    }

    /// Asks the user if there is a reason to, and finds the element again after that wait.
    pub fn confirm(&mut self, id: NodeId, reason: Option<&str>, verb: &str) -> Result<NodeId> {
        self.check(id, Intent::Navigate)?;
        let Some(reason) = reason.filter(|_| self.asks()) else { return Ok(id) };
        let origin = self.origin(id);
        let app = self.app.info().name.clone();
        let tree = self.tree();
        let element = anchor::with_location(&View::new(tree), id);
        let window = shortened(tree.label(tree.top_level(id)), 80);
        let message = format!(
            "In {app}, may the agent {verb} {element}, in the window \"{window}\"?\nYou are asked because {reason}."
        );
        (self.context.ask)(Question { ground: reason.to_owned(), message, typed: None })?;
        self.context.note(&app, "confirmed")?;
        self.is_confirmed = true;
        self.refresh()?;
        origin.in_tree(&self.seen, false)
    }

    pub fn found(&self, id: NodeId) -> Found {
        Found { seen: Arc::clone(&self.seen), id }
    }

    pub fn executor(&self) -> StepExecutor<'_> {
        let confirmation = match self.is_confirmed {
            _ if !self.asks() => Confirmation::Everything,
            true => Confirmation::ThisAction,
            false => Confirmation::None,
        };
        StepExecutor {
            confirmation,
            ..StepExecutor::new(
                self.app.as_ref(),
                self.context.env(),
                self.caller,
                self.context.tool,
            )
        }
    }

    /// Takes a step that a pack could hold. Returns false if the app cannot be read afterwards.
    pub fn take(&mut self, recorded: RecordedStep) -> Result<bool> {
        self.take_in(recorded, WindowScope::Any)
    }

    pub fn take_in(&mut self, mut recorded: RecordedStep, window: WindowScope) -> Result<bool> {
        let before = Arc::clone(&self.seen);
        let ended = StepExecutor { window, ..self.executor() }.run_step(&recorded.step);
        let is_read = self.after_action(ended)?;
        if is_read {
            complete(&mut recorded, &before, &self.seen);
        }
        self.recorded.iter_mut().for_each(|all| all.push(recorded.clone()));
        Ok(is_read)
    }

    /// For an action that no pack could hold. Returns false if the app cannot be read afterwards.
    pub fn perform(&mut self, action: &Action, id: NodeId) -> Result<bool> {
        self.recorded = None;
        let target =
            Locator::of_element(self.found(id)).named(&format!("the {}", self.tree()[id].role));
        let ended = self.executor().perform(action, &target);
        self.after_action(ended)
    }

    fn after_action(&mut self, (result, account): (Result<()>, CallLog)) -> Result<bool> {
        self.is_confirmed = false;
        // Notes and evidence may quote what a field holds.
        let with_values = self.context.options.with_values;
        let mut trail = self.context.trail.borrow_mut();
        trail.sent.extend(account.sent);
        trail.notes.extend(account.notes.into_iter().filter(|_| with_values));
        result.map_err(|problem| {
            if with_values { problem } else { Problem { evidence: Vec::new(), ..problem } }
        })?;
        Ok(captured(self.app.as_ref(), self.caller).map(|after| self.seen = after).is_ok())
    }

    pub fn into_steps(self) -> Vec<RecordedStep> {
        self.recorded.unwrap_or_default()
    }

    /// Replies with the changes since the call began, instead of the whole tree.
    pub fn done(self, is_read: bool) -> Reply {
        let steps = self.recorded.clone().map(|all| (self.app.info().clone(), all));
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
            "Done. These elements appeared (+) or disappeared (-)."
        };
        Reply { steps, ..Reply::saying(summary).showing(lines) }
    }
}
