//! Exposes the built-in toolsets over MCP. Tools that share a name are listed as one.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult};
use rmcp::service::RequestContext;
use serde_json::{Map, Value, json};

use super::handler::{Server, locked};
use super::overflow::{BUDGET_BYTES, Overflow};
use super::schemas::{entry, object, text_fields, typed};
use super::workers::JobContext;
use super::{Settings, live, results};
use crate::base::{ErrorKind, Problem, Result};
use crate::policy::{Mode, Policy};
use crate::toolsets::builtin::{Builtin, Context, Job, Reply, Toolset, Trail};
use crate::toolsets::omnifocus;

/// An agent can name any number of apps, so they share this many threads.
const QUEUES: u64 = 61;

/// Includes tools that need a higher mode, so that a call to one gets a useful error.
pub fn all(settings: &Settings) -> Vec<Builtin> {
    settings.options.modes.keys().flat_map(|toolset| toolset.tools()).collect()
}

fn merged(same: &[&Builtin]) -> Value {
    let mut input = same[0].input.clone();
    for other in &same[1..] {
        for (key, schema) in other.input["properties"].as_object().into_iter().flatten() {
            input["properties"].as_object_mut().map(|all| all.entry(key).or_insert(schema.clone()));
        }
        let required = other.input["required"].as_array().cloned().unwrap_or_default();
        input["required"]
            .as_array_mut()
            .into_iter()
            .for_each(|all| all.retain(|key| required.contains(key)));
    }
    input["additionalProperties"] = false.into();
    let mut fields = text_fields();
    fields["summary"] = typed("string", "What happened.");
    let output = match same {
        [only] => only.output.clone().unwrap_or_else(|| object(fields, &["summary"])),
        _ => {
            let others = same
                .iter()
                .filter_map(|tool| tool.output.as_ref()?["properties"].as_object())
                .flatten();
            others.for_each(|(key, schema)| fields[key] = schema.clone());
            object(fields, &[])
        }
    };
    let name = same[0].name;
    let description = same.iter().map(|tool| &*tool.description).collect::<Vec<_>>().join(" ");
    let mut tool = entry(
        name,
        &name.replace('_', " "),
        &description,
        same.iter().all(|tool| tool.mode == Mode::ReadOnly),
        [input, output],
    );
    // OmniFocus's create tools only add, and are idempotent for each key.
    if same[0].toolset == Toolset::Omnifocus {
        tool["annotations"]["destructiveHint"] = false.into();
        tool["annotations"]["idempotentHint"] = true.into();
    }
    tool["annotations"]["openWorldHint"] = same
        .iter()
        .any(|tool| tool.toolset == Toolset::System && tool.mode != Mode::ReadOnly)
        .into();
    tool
}

pub fn listing(settings: &Settings) -> Vec<Value> {
    let mut tools = all(settings);
    tools.retain(|tool| tool.is_within(&settings.options));
    let firsts = tools
        .iter()
        .enumerate()
        .filter(|(at, tool)| tools[..*at].iter().all(|earlier| earlier.name != tool.name));
    firsts
        .map(|(_, first)| {
            merged(&tools.iter().filter(|tool| tool.name == first.name).collect::<Vec<_>>())
        })
        .collect()
}

fn of_reply(
    name: &str,
    mut reply: Reply,
    notes: Vec<String>,
    overflow: &Mutex<Overflow>,
) -> CallToolResult {
    let lines: Vec<String> = reply.text.into_iter().chain(notes).collect();
    if let Some(text) = (!lines.is_empty()).then(|| lines.join("\n")) {
        let length = text.len();
        reply.fields.extend(
            locked(overflow)
                .first_piece(name, text, length, BUDGET_BYTES)
                .as_object()
                .cloned()
                .unwrap_or_default(),
        );
    }
    let mut result = live::done(reply.summary, reply.fields.into());
    let image = |png| {
        serde_json::from_value(
            json!({"type": "image", "mimeType": "image/png", "data": STANDARD.encode(png)}),
        )
        .ok()
    };
    result.content.extend(reply.images.iter().filter_map(image));
    result
}

fn of_problem(tool: &Builtin, problem: &Problem, trail: Option<&Trail>) -> CallToolResult {
    match trail {
        _ if tool.toolset == Toolset::Omnifocus => {
            results::of_json(omnifocus::failure(tool, problem, trail), Some(problem.kind))
        }
        Some(trail) => results::of_builtin(tool.name, problem, trail),
        None => results::refusal(tool.name, problem),
    }
}

impl Server {
    /// If several tools share the name, calls the one whose parameters best match the arguments.
    pub async fn builtin(
        &self,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Option<CallToolResponse> {
        let given = request.arguments.clone().unwrap_or_default();
        let options = &self.settings.options;
        let same = self.builtins.iter().filter(|tool| tool.name == request.name);
        let tool = same.min_by_key(|tool| {
            (tool.distance(&given), !tool.is_within(options), std::cmp::Reverse(tool.toolset))
        })?;
        Some(self.start_builtin(tool, &given, context).await.unwrap_or_else(|problem| {
            // The call is refused whether or not that can be logged.
            let _ = options.policy_for(tool.toolset).note_on("", tool.name, problem.kind.name());
            of_problem(tool, &problem, None).into()
        }))
    }

    /// Calls for one session or app run in arrival order. Other calls use the least busy queue.
    fn queue_for(&self, given: &Map<String, Value>) -> String {
        let named = |key: &str| match given.get(key)? {
            Value::String(name) => Some(name.clone()),
            Value::Number(pid) => Some(pid.to_string()),
            _ => None,
        };
        let by_reference = || self.state.session_or_pid_of(&named("ref")?);
        let Some(place) = named("session").or_else(by_reference).or_else(|| named("app")) else {
            return self.workers.least_busy("/free/", QUEUES);
        };
        let mut hasher = DefaultHasher::new();
        self.state.queue_key(&place).hash(&mut hasher);
        format!("/builtin/{}", hasher.finish() % QUEUES)
    }

    async fn start_builtin(
        &self,
        tool: &Builtin,
        given: &Map<String, Value>,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse> {
        let options = self.settings.options.clone();
        let name = tool.name;
        if !tool.is_within(&options) {
            return Err(Problem::failed(
                ErrorKind::AboveMode,
                format!(
                    "the {} toolset is in the mode {}",
                    tool.toolset.name(),
                    options.modes[&tool.toolset].name()
                ),
            )
            .hint(format!(
                "tell the user, who can start the server with --mode {}",
                tool.mode.name()
            )));
        }
        let job = tool.prepare(given)?;
        if options.dry_run && tool.toolset.is_skipped_in_dry_run() {
            options.policy_for(tool.toolset).note_on("", name, "dry-run")?;
            return Ok(live::done(
                format!("Dry run: {name} takes these arguments, and no app was touched."),
                json!({"dry_run": true}),
            )
            .into());
        }
        let tool = tool.clone();
        let toolset = tool.toolset;
        let on_failure =
            move |problem: &Problem, trail: &Trail| of_problem(&tool, problem, Some(trail));
        self.run_job((name, given), job, move || options.policy_for(toolset), on_failure, context)
            .await
    }

    /// Runs a tool on its app's queue. `given` are its arguments.
    pub async fn run_job(
        &self,
        (name, given): (&'static str, &Map<String, Value>),
        job: Box<dyn Job>,
        policy: impl FnOnce() -> Policy + Send + 'static,
        on_failure: impl FnOnce(&Problem, &Trail) -> CallToolResult + Send + 'static,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse> {
        let options = self.settings.options.clone();
        let state = Arc::clone(&self.state);
        let overflow = Arc::clone(&self.overflow);
        let work = move |job_context: &JobContext| {
            let ask = &|question| job_context.ask(question);
            let tell = &|step: &str| job_context.tell(step);
            let mut context = Context {
                options: &options,
                state: &state,
                policy: policy(),
                clock: job_context.clock,
                interrupt: job_context.interrupt,
                ask,
                tell,
                tool: name,
                trail: Default::default(),
            };
            let ended = job.run(&context);
            let trail = context.trail.take();
            // A call that was allowed and then failed must not be echoed as denied.
            context.policy.echoes &= !trail.is_decided;
            match ended {
                Ok(reply) if reply.summary.is_empty() => {
                    results::of_json(reply.fields.into(), None)
                }
                Ok(reply) => of_reply(name, reply, trail.notes, &overflow),
                Err(problem) => {
                    let _ = context.policy.note_on("", name, problem.kind.name());
                    on_failure(&problem, &trail)
                }
            }
        };
        self.run((&self.queue_for(given), name.to_owned()), context, work).await
    }
}
