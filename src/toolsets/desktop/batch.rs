//! Several desktop tools in one call, and keeping those that worked as a draft.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::query::Place;
use crate::action::Sent;
use crate::backend::AppInfo;
use crate::base::text::{choices_hint, counted};
use crate::base::{Home, Problem, Result};
use crate::pack::build::{Binding, Plan, RecordedStep, require_name};
use crate::pack::drafts;
use crate::policy::Mode;
use crate::toolsets::blank_pack;
use crate::toolsets::builtin::{Builtin, Context, Job, Reply, bad};

const MAX_STEPS: usize = 50;
const MAX_SCREENSHOTS: usize = 4;
const MAX_PARAMS: usize = 10;

/// Call desktop tools in turn. All are checked before the first runs. It stops at the first failure, and says what ran.
#[derive(Deserialize, JsonSchema)]
pub struct Batch {
    #[serde(flatten)]
    place: Place,
    /// Up to 50. Each has the batch's `app` and `session` unless it gives its own.
    steps: Vec<Step>,
    /// If all succeed, keep them as a draft tool for the user to approve. What goes by coordinates or a key at a time cannot be kept.
    save_as: Option<SaveAs>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Step {
    tool: String,
    #[serde(default)]
    arguments: Map<String, Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SaveAs {
    /// Lower-case letters, digits and _.
    name: String,
    description: String,
    #[serde(default)]
    params: Vec<Param>,
    /// Work in the front window, whatever its title.
    #[serde(default)]
    any_window: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Param {
    name: String,
    /// The step, from 1, whose text, toggle or row it gives.
    step: usize,
    #[serde(default)]
    description: String,
}

fn at_step(number: usize, problem: Problem) -> Problem {
    Problem { message: format!("at step {number}: {}", problem.message), ..problem }
}

/// A batch step as pack steps: empty if it only read, and `None` if a pack cannot express it.
type Kept = Option<(Option<AppInfo>, Vec<RecordedStep>)>;

impl Batch {
    fn jobs(&self) -> Result<Vec<(Builtin, Box<dyn Job>)>> {
        let mut tools = super::tools();
        tools.retain(|tool| tool.name != "batch");
        let names: Vec<&str> = tools.iter().map(|tool| tool.name).collect();
        let prepare = |step: &Step| {
            let tool = tools.iter().find(|tool| tool.name == step.tool).ok_or_else(|| {
                bad("a batch has no such tool").hint(choices_hint(&step.tool, &names))
            })?;
            let mut arguments = step.arguments.clone();
            for (key, value) in [("app", &self.place.app), ("session", &self.place.session)] {
                // A null must not lead a step out of the batch's session.
                if tool.input["properties"].get(key).is_some()
                    && arguments.get(key).is_none_or(Value::is_null)
                {
                    arguments.insert(key.to_owned(), value.clone().into());
                }
            }
            Ok((tool.clone(), tool.prepare(&arguments)?))
        };
        self.steps
            .iter()
            .zip(1..)
            .map(|(step, number)| prepare(step).map_err(|problem| at_step(number, problem)))
            .collect()
    }
}

impl SaveAs {
    fn keep(&self, home: &Home, kept: Vec<Kept>) -> Result<()> {
        let mut apps = Vec::new();
        let mut steps = Vec::new();
        let mut starts = Vec::new();
        for (entry, number) in kept.into_iter().zip(1..) {
            let (app, recorded) =
                entry.ok_or_else(|| bad(format!("step {number} cannot be saved in a pack")))?;
            starts.push((!recorded.is_empty()).then_some(steps.len()));
            apps.extend(app);
            steps.extend(recorded);
        }
        apps.dedup_by_key(|app| app.pid);
        let [app] = &apps[..] else { return Err(bad("a tool works in exactly one app")) };
        let bound = |Param { name, step, description }: &Param| {
            let step = starts[step - 1].ok_or_else(|| {
                bad(format!("step {step} has no value that a parameter could set"))
            })?;
            Ok(Binding { step, name: name.clone(), description: description.clone() })
        };
        let name = self.name.clone();
        let description = self.description.clone();
        let params = self.params.iter().map(bound).collect::<Result<_>>()?;
        let plan = Plan {
            name,
            description,
            steps,
            params,
            risk: None,
            is_for_any_window: self.any_window,
            ..Plan::default()
        };
        drafts::keep(home, &blank_pack(app, "")?.with_tool(&plan.tool()?)?, &self.name).map(drop)
    }
}

impl Job for Batch {
    fn check(&self) -> Result<()> {
        if !(1..=MAX_STEPS).contains(&self.steps.len())
            || self.steps.iter().filter(|step| step.tool == "screenshot").count() > MAX_SCREENSHOTS
        {
            return Err(bad(format!(
                "a batch takes 1 to {MAX_STEPS} steps, and at most {MAX_SCREENSHOTS} are screenshots"
            )));
        }
        if let Some(SaveAs { name, params, .. }) = &self.save_as {
            require_name("tool", name)?;
            params.iter().try_for_each(|param| require_name("parameter", &param.name))?;
            if params.len() > MAX_PARAMS
                || params.iter().any(|param| !(1..=self.steps.len()).contains(&param.step))
            {
                return Err(bad(format!(
                    "a tool has at most {MAX_PARAMS} parameters, each for one of the steps"
                )));
            }
        }
        self.jobs().map(drop)
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let mut lines = Vec::new();
        let mut images = Vec::new();
        let mut kept = Vec::new();
        for ((tool, job), number) in self.jobs()?.into_iter().zip(1..) {
            let heading = format!("step {number} ({})", tool.name);
            (context.tell)(&heading);
            let earlier = std::mem::take(&mut context.trail.borrow_mut().sent);
            let ended = context.interrupt.check().and_then(|()| job.run(context));
            let trail = &mut *context.trail.borrow_mut();
            let sent = trail.sent.last().map(|last| Sent { step: heading.clone(), ..*last });
            trail.sent = earlier.into_iter().chain(sent).collect();
            let reply = ended.map_err(|problem| {
                let account = format!(
                    "{} of {} ran, and none after step {number} was tried",
                    counted(number - 1, "step"),
                    self.steps.len()
                );
                at_step(number, problem).evidence([account].into_iter().chain(lines.clone()))
            })?;
            lines.extend([format!("{heading}: {}", reply.summary)].into_iter().chain(reply.text));
            images.extend(reply.images);
            let only_looked = tool.mode == Mode::ReadOnly && tool.name != "read_text";
            kept.push(
                reply
                    .steps
                    .map(|(app, all)| (Some(app), all))
                    .or(only_looked.then(|| (None, Vec::new()))),
            );
        }
        let reply = Reply {
            images,
            ..Reply::saying(format!("{} ran.", counted(self.steps.len(), "step"))).showing(lines)
        };
        let Some(save_as) = &self.save_as else { return Ok(reply) };
        let saved = context
            .note(&save_as.name, "drafted")
            .and_then(|()| save_as.keep(context.options.home(), kept));
        let said = saved.as_ref().map_or_else(
            |problem| format!(" No draft was kept, because {}.", problem.message),
            |()| " The draft waits: tell the user to run `vent approve`.".to_owned(),
        );
        Ok(Reply { summary: reply.summary + &said, ..reply }.with("saved", saved.is_ok()))
    }
}
