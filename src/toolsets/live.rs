//! Live mode: an agent looks, acts, and keeps what worked as a tool that a person approves.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Deserialize;

use super::builtin::bad;
use super::{Action, Hands, Look, blank_pack, changes, complete, propose};
use crate::anchor::{self, View};
use crate::backend::{self, AppVersion};
use crate::base::clock::{Interrupt, SystemClock, poll};
use crate::base::keys::typable;
use crate::base::text::shortened;
use crate::base::{ErrorKind, Problem, Result, json};
use crate::pack::build::{Binding, Plan, RecordedStep};
use crate::pack::{Pack, Risk};
use crate::policy::Policy;
use crate::policy::screen::{Subject, is_foreign, require_open_to_models};
use crate::runtime::Outcome;
use crate::tree::{NodeId, Role, Tree};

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
    edition: AppVersion,
    steps: Vec<RecordedStep>,
}

/// The latest first.
#[derive(Default)]
pub struct Sessions(Mutex<VecDeque<Session>>);

/// An action that has been screened, and not yet taken.
pub struct Intent {
    pub look: Arc<Look>,
    id: NodeId,
    action: Action,
    /// Why the person is to be asked first.
    pub doubt: Option<&'static str>,
}

pub struct Acted {
    pub outcome: Outcome,
    /// Its number, if it was taken and there is room for it.
    pub step: Option<usize>,
    /// There are none if the app could not be read afterwards.
    pub changes: Option<Vec<String>>,
}

/// Fails for what is never done, and returns the doubt about the rest.
fn screened(tree: &Tree, id: NodeId, action: &Action) -> Result<Option<&'static str>> {
    let subject = Subject(tree, id);
    let is_write = matches!(action, Action::Write(_));
    let misfit = (is_write && tree[id].role.family() != &Role::TextField)
        .then_some("text goes only into a text field, a text area or a combo box");
    match subject.deny_reason().or(misfit) {
        Some(why) => Err(Problem::failed(
            ErrorKind::Refused,
            format!("vent does not do that, because {why}"),
        )
        .hint("choose another element, or leave it to the user")),
        None if is_write => Ok(subject.confirm_write_reason()),
        None => Ok(subject.confirm_reason()),
    }
}

impl Intent {
    pub fn in_words(&self) -> String {
        let element = anchor::situated(&View::new(&self.look.seen.tree), self.id);
        let window =
            shortened(self.look.seen.tree.label(self.look.seen.tree.top_level(self.id)), 80);
        match &self.action {
            Action::Write(text) => format!(
                "replace the text of {element} with {}, in the window \"{window}\"",
                json::compact(text)
            ),
            _ => format!("press {element}, in the window \"{window}\""),
        }
    }
}

impl Sessions {
    fn all(&self) -> MutexGuard<'_, VecDeque<Session>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with<T>(&self, app: &str, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let is_it = |own: &&mut Session| {
            [&own.called, &own.look.app.name, &own.look.app.bundle_id]
                .iter()
                .any(|name| !name.is_empty() && name.to_lowercase() == app.to_lowercase())
        };
        let unseen = || {
            Problem::invalid(ErrorKind::NotLooked, "that app has not been looked at")
                .hint("call vent_live_look on it first")
        };
        work(self.all().iter_mut().find(is_it).ok_or_else(unseen)?)
    }

    pub fn look(&self, wanted: &LookAt, interrupt: &Interrupt) -> Result<Arc<Look>> {
        let desktop = backend::current()?;
        let limit = wanted.max_elements.unwrap_or(DEFAULT_ELEMENTS).clamp(1, MAX_ELEMENTS);
        let attempt = || {
            interrupt.check()?;
            let info = backend::find_app(desktop.as_ref(), &wanted.app)?;
            require_open_to_models(&info)?;
            let app = desktop.open(&info)?;
            Ok::<_, Problem>((Look::at(app.as_ref(), limit, wanted.menus == Some(true))?, app))
        };
        let is_starting = |tried: &Result<(Look, _)>| {
            tried.as_ref().map_or_else(
                |problem| problem.kind == ErrorKind::AppNotFound,
                |(look, _)| look.listing.entries.len() < 2,
            )
        };
        let (look, app) = poll(&SystemClock::default(), START_LIMIT, || {
            Some(attempt()).filter(|tried| !is_starting(tried))
        })
        .unwrap_or_else(attempt)?;
        let look = Arc::new(look);
        let mut all = self.all();
        let earlier = all
            .iter()
            .position(|own| own.look.app.pid == look.app.pid)
            .and_then(|at| all.remove(at));
        let (edition, steps) =
            earlier.map_or_else(|| (app.version(), Vec::new()), |own| (own.edition, own.steps));
        all.push_front(Session {
            called: wanted.app.clone(),
            look: Arc::clone(&look),
            edition,
            steps,
        });
        all.truncate(MAX_APPS);
        Ok(look)
    }

    /// It touches no app.
    pub fn intend(&self, wanted: &ActOn) -> Result<Intent> {
        wanted.text.iter().try_for_each(|text| typable(text).map(drop).map_err(bad))?;
        let (look, is_foreign) = self.with(&wanted.app, |own| {
            Ok((Arc::clone(&own.look), is_foreign(&own.look.seen.tree, &own.edition.locale)))
        })?;
        let id = look.element(wanted.element)?;
        let action = wanted.text.clone().map_or(Action::Press, Action::Write);
        let unreadable = (is_foreign && wanted.text.is_none())
            .then_some("the app is not in English, so vent cannot judge its labels");
        Ok(Intent {
            doubt: screened(&look.seen.tree, id, &action)?.or(unreadable),
            look,
            id,
            action,
        })
    }

    /// The number stands for an anchor, so it means the same element now or nothing.
    pub fn act(
        &self,
        intent: &Intent,
        policy: &Policy,
        interrupt: &Interrupt,
        with_values: bool,
    ) -> Result<Acted> {
        let app = backend::current()?.open(&intent.look.app)?;
        let before = app.accessibility().capture()?;
        let stale = |why: &str| {
            Problem::failed(ErrorKind::ElementChanged, format!("the element {why}"))
                .hint("look again")
        };
        let id = intent
            .look
            .follow(intent.id, &before.tree)
            .ok_or_else(|| stale("has gone or changed, or cannot be told from a twin"))?;
        if screened(&before.tree, id, &intent.action)?.is_some() && intent.doubt.is_none() {
            return Err(stale("has come to need the user's yes"));
        }
        let mut taken = propose(&before.tree, id, &intent.action)?;
        taken.is_risky |= intent.doubt.is_some();
        let mut outcome =
            Hands { app: app.as_ref(), policy, interrupt, name: "live" }.take(&taken.step)?;
        if !with_values {
            // These quote what a field holds.
            outcome.notes.clear();
            outcome.error.iter_mut().for_each(|problem| problem.evidence.clear());
        }
        let Some(after) = app.accessibility().capture().ok().filter(|_| outcome.ok) else {
            return Ok(Acted { outcome, step: None, changes: None });
        };
        complete(&mut taken, &before, &after);
        let mut all = self.all();
        let steps =
            all.iter_mut().find(|own| own.look.app.pid == app.info().pid).map(|own| &mut own.steps);
        let step = steps.filter(|steps| steps.len() < MAX_STEPS).map(|steps| {
            steps.push(taken);
            steps.len() - 1
        });
        Ok(Acted { outcome, step, changes: Some(changes(&before.tree, &after.tree, with_values)) })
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
            let taken = |number: &usize| {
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
                    .position(|own| *own == param.step)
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
                steps: wanted.steps.iter().map(taken).collect::<Result<_>>()?,
                params: params.iter().map(bound).collect::<Result<_>>()?,
                risk: wanted.risk,
                is_for_any_window: wanted.any_window == Some(true),
            };
            blank_pack(&session.look.app, &session.edition.version)?.with_tool(&plan.tool()?)
        })
    }
}
