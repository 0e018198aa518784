//! The built-in toolsets, as MCP has them. Tools that share a name are listed as one.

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
use super::workers::Desk;
use super::{Settings, live, results};
use crate::base::{Problem, Result};
use crate::policy::{Mode, Policy};
use crate::toolsets::builtin::{Builtin, Context, Reply};

/// An agent can name any number of apps, so they share this many threads.
const QUEUES: u64 = 61;

/// Those above the mode too, so that a call of one can be told why.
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
    let (name, description) =
        (same[0].name, same.iter().map(|own| &*own.description).collect::<Vec<_>>().join(" "));
    entry(
        name,
        &name.replace('_', " "),
        &description,
        same.iter().all(|own| own.mode == Mode::ReadOnly),
        [input, object(fields, &["summary"])],
    )
}

pub fn listing(settings: &Settings) -> Vec<Value> {
    let mut tools = all(settings);
    tools.retain(|own| own.is_within(&settings.options));
    let firsts = tools
        .iter()
        .enumerate()
        .filter(|(at, own)| tools[..*at].iter().all(|earlier| earlier.name != own.name));
    firsts
        .map(|(_, first)| {
            merged(&tools.iter().filter(|own| own.name == first.name).collect::<Vec<_>>())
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

impl Server {
    pub async fn builtin(
        &self,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> CallToolResponse {
        let (name, given) = (&*request.name, request.arguments.clone().unwrap_or_default());
        self.start_builtin(name, &given, context).await.unwrap_or_else(|problem| {
            // The call is refused whether or not that can be logged.
            let _ = Policy::for_server(self.settings.mode).note_on("", name, problem.kind);
            results::refusal(name, &problem).into()
        })
    }

    /// Calls for one session or app run in the order in which they came.
    fn queue_for(&self, given: &Map<String, Value>) -> String {
        let named = |key: &str| Some(given.get(key)?.as_str()?.to_owned());
        let place = named("session")
            .or_else(|| self.state.place_of(&named("ref")?))
            .or_else(|| named("app"));
        let mut hasher = DefaultHasher::new();
        place.map(|own| own.to_lowercase()).hash(&mut hasher);
        format!("/builtin/{}", hasher.finish() % QUEUES)
    }

    async fn start_builtin(
        &self,
        name: &str,
        given: &Map<String, Value>,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse> {
        let (options, mut same) = (
            self.settings.options.clone(),
            self.builtins.iter().filter(|own| own.name == name).collect::<Vec<_>>(),
        );
        same.sort_by_key(|own| {
            (own.distance(given), !own.is_within(&options), std::cmp::Reverse(own.toolset))
        });
        let (tool, mode) = (same[0].name, options.modes[&same[0].toolset]);
        if !same[0].is_within(&options) {
            return Err(Problem::failed(
                "above-mode",
                format!("the {} toolset is in the mode {}", same[0].toolset.name(), mode.name()),
            )
            .hint(format!(
                "tell the user, who can start the server with --mode {}",
                same[0].mode.name()
            )));
        }
        let job = same[0].prepare(given)?;
        if options.dry_run {
            Policy::for_server(mode).note_on("", tool, "dry-run")?;
            return Ok(live::done(
                format!("Dry run: {tool} takes these arguments, and no app was touched."),
                json!({"dry_run": true}),
            )
            .into());
        }
        let (state, overflow) = (Arc::clone(&self.state), Arc::clone(&self.overflow));
        let work = move |desk: &Desk| {
            let (ask, tell, policy) = (
                &|question| desk.ask(question),
                &|step: &str| desk.tell(step),
                Policy::for_server(mode),
            );
            let context = Context {
                options: &options,
                state: &state,
                policy,
                interrupt: desk.interrupt,
                ask,
                tell,
                tool,
                trail: Default::default(),
            };
            match job.run(&context) {
                Ok(reply) => of_reply(tool, reply, context.trail.take().notes, &overflow),
                Err(problem) => {
                    let _ = context.policy.note_on("", tool, problem.kind);
                    results::of_builtin(tool, &problem, &context.trail.take())
                }
            }
        };
        self.run((&self.queue_for(given), tool.to_owned()), context, work).await
    }
}
