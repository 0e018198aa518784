//! Live mode: an agent looks, acts, and keeps what worked as a tool that the user approves.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Deserialize;

use super::builtin::{Context, Job, Reply, bad};
use super::desktop::{AppContext, Origin};
use super::{Interaction, Look, blank_pack, changes, propose};
use crate::backend::{self, AppVersion};
use crate::base::clock::poll;
use crate::base::keys::typable;
use crate::base::text::counted;
use crate::base::{ErrorKind, Problem, Result, json};
use crate::pack::build::{Binding, Plan, RecordedStep};
use crate::pack::{Pack, Risk};
use crate::policy::Caller;
use crate::policy::guards::{Intent, refusal};
use crate::policy::screen::is_non_english;
use crate::tree::Role;

pub const DEFAULT_ELEMENTS: usize = 400;
pub const MAX_ELEMENTS: usize = 1500;
pub const MAX_PARAMS: usize = 10;
const MAX_STEPS: usize = 200;
const MAX_APPS: usize = 32;
/// An app that has just been started takes a moment to show its tree.
const START_LIMIT: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LookAt {
    pub app: String,
    max_elements: Option<usize>,
    menus: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ActOn {
    pub app: String,
    element: usize,
    text: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Save {
    app: String,
    name: String,
    description: String,
    steps: Vec<usize>,
    params: Option<Vec<SavedParam>>,
    risk: Option<Risk>,
    any_window: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedParam {
    name: String,
    step: usize,
    description: Option<String>,
}

struct Session {
    /// What the agent called the app.
    called: String,
    look: Arc<Look>,
    version: AppVersion,
    steps: Vec<RecordedStep>,
}

/// The latest first.
#[derive(Default)]
pub struct Sessions(Mutex<VecDeque<Session>>);

impl Job for LookAt {
    fn run(&self, context: &Context) -> Result<Reply> {
        let look = context.state.live.look(self, context)?;
        context.note(&look.app.name, "allowed")?;
        context.state.note_names(&self.app, &look.app);
        let summary =
            format!("{} (pid {})", counted(look.listing.entries.len(), "element"), look.app.pid);
        Ok(Reply { text: Some(look.text(context.options.with_values)), ..Reply::saying(summary) })
    }
}

impl Job for ActOn {
    fn check(&self) -> Result<()> {
        self.text.iter().try_for_each(|text| typable(text).map(drop).map_err(bad))
    }

    /// The number refers to the last listing. If that element has changed, this fails.
    fn run(&self, context: &Context) -> Result<Reply> {
        let sessions = &context.state.live;
        let (look, locale) = sessions.with(&self.app, |session| {
            Ok((Arc::clone(&session.look), session.version.locale.clone()))
        })?;
        let origin = Origin {
            app: look.app.clone(),
            session: None,
            seen: Arc::new(look.seen.clone()),
            id: look.element(self.element)?,
        };
        let mut target =
            AppContext::of(context, backend::current()?.open(&look.app)?, Caller::LiveMode)?;
        let id =
            origin.in_tree(&target.seen, false).map_err(|problem| problem.hint("look again"))?;
        let (interaction, reason, verb) = match &self.text {
            Some(_) if target.tree()[id].role.family() != &Role::TextField => {
                return Err(refusal(
                    "text goes only into a text field, a text area or a combo box",
                )
                .hint("choose another element"));
            }
            Some(text) => (
                Interaction::Write(text.clone()),
                target.check(id, Intent::Write { presses_enter: false })?,
                format!("write {} over the text of", json::compact(text)),
            ),
            None => {
                let unreadable = is_non_english(target.tree(), &locale)
                    .then_some("the app is not in English, so vent cannot judge its labels");
                (
                    Interaction::Press,
                    target.check(id, Intent::Press)?.or(unreadable),
                    "press".to_owned(),
                )
            }
        };
        let id = target.confirm(id, reason, &verb)?;
        let before = Arc::clone(&target.seen);
        let mut step = propose(&before.tree, id, &interaction)?;
        step.is_risky |= reason.is_some();
        if !target.take(step)? {
            return Ok(target.done(false));
        }
        let mut lines = changes(&before.tree, target.tree(), context.options.with_values);
        lines.extend(lines.is_empty().then(|| "Nothing that is listed has changed.".to_owned()));
        let reply =
            match target.into_steps().pop().and_then(|step| sessions.keep(look.app.pid, step)) {
                Some(number) => Reply::saying(format!(
                    "Done, as step {number}. Look again to number new elements."
                ))
                .with("step", number),
                None => Reply::saying("Done, but not kept as a step."),
            };
        Ok(reply.showing(lines))
    }
}

impl Sessions {
    fn all(&self) -> MutexGuard<'_, VecDeque<Session>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with<T>(&self, app: &str, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let is_it = |session: &&mut Session| {
            [&session.called, &session.look.app.name, &session.look.app.bundle_id]
                .iter()
                .any(|name| !name.is_empty() && name.to_lowercase() == app.to_lowercase())
        };
        let unseen = || {
            Problem::invalid(ErrorKind::NotLooked, "that app has not been looked at")
                .hint("call vent_live_look on it first")
        };
        work(self.all().iter_mut().find(is_it).ok_or_else(unseen)?)
    }

    fn look(&self, wanted: &LookAt, context: &Context) -> Result<Arc<Look>> {
        let desktop = backend::current()?;
        let limit = wanted.max_elements.unwrap_or(DEFAULT_ELEMENTS).clamp(1, MAX_ELEMENTS);
        let attempt = || {
            context.interrupt.check()?;
            let info = backend::find_app(desktop.as_ref(), &wanted.app)?;
            Caller::LiveMode.guards().check_app(&context.policy, &info)?;
            let app = desktop.open(&info)?;
            Ok::<_, Problem>((Look::at(app.as_ref(), limit, wanted.menus == Some(true))?, app))
        };
        let is_starting = |tried: &Result<(Look, _)>| {
            tried.as_ref().map_or_else(
                |problem| matches!(problem.kind, ErrorKind::AppNotFound | ErrorKind::AppBusy),
                |(look, _)| look.listing.entries.len() < 2,
            )
        };
        let (look, app) = poll(context.clock, START_LIMIT, || {
            Some(attempt()).filter(|tried| !is_starting(tried))
        })
        .unwrap_or_else(attempt)?;
        let look = Arc::new(look);
        let mut all = self.all();
        let earlier = all
            .iter()
            .position(|session| session.look.app.pid == look.app.pid)
            .and_then(|at| all.remove(at));
        let (version, steps) = earlier.map_or_else(
            || (app.version(), Vec::new()),
            |session| (session.version, session.steps),
        );
        all.push_front(Session {
            called: wanted.app.clone(),
            look: Arc::clone(&look),
            version,
            steps,
        });
        all.truncate(MAX_APPS);
        Ok(look)
    }

    /// Returns the step's number, unless there is no room for it.
    fn keep(&self, pid: u32, step: RecordedStep) -> Option<usize> {
        let mut all = self.all();
        let steps = &mut all.iter_mut().find(|session| session.look.app.pid == pid)?.steps;
        (steps.len() < MAX_STEPS).then(|| {
            steps.push(step);
            steps.len() - 1
        })
    }

    /// A pack with that one tool.
    pub fn draft(&self, wanted: &Save) -> Result<Pack> {
        let bad = |message: String| {
            Problem::invalid(ErrorKind::BadArguments, message)
                .hint("give the step numbers that vent_live_act returned")
        };
        let params = wanted.params.as_deref().unwrap_or_default();
        if params.len() > MAX_PARAMS || wanted.steps.len() > MAX_STEPS {
            return Err(bad(format!(
                "a tool has at most {MAX_STEPS} steps and {MAX_PARAMS} parameters"
            )));
        }
        self.with(&wanted.app, |session| {
            let recorded = |number: &usize| {
                session
                    .steps
                    .get(*number)
                    .cloned()
                    .ok_or_else(|| bad(format!("there is no step {number}")))
            };
            let bound = |param: &SavedParam| {
                let step = wanted
                    .steps
                    .iter()
                    .position(|number| *number == param.step)
                    .ok_or_else(|| bad(format!("step {} is not among `steps`", param.step)))?;
                Ok(Binding {
                    step,
                    name: param.name.clone(),
                    description: param.description.clone().unwrap_or_default(),
                })
            };
            let plan = Plan {
                name: wanted.name.clone(),
                description: wanted.description.clone(),
                steps: wanted.steps.iter().map(recorded).collect::<Result<_>>()?,
                params: params.iter().map(bound).collect::<Result<_>>()?,
                risk: wanted.risk,
                is_for_any_window: wanted.any_window == Some(true),
                ..Plan::default()
            };
            blank_pack(&session.look.app, &session.version.version)?.with_tool(&plan.tool()?)
        })
    }
}
