//! Exposes the three live-mode tools over MCP.

use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult};
use rmcp::service::RequestContext;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::confirm::{Answer, Query};
use super::handler::Server;
use super::schemas::{AS_DATA, entry, object, text_fields, typed};
use super::{Settings, results};
use crate::base::{ErrorKind, Problem, Result, json};
use crate::pack::drafts;
use crate::pack::store::Store;
use crate::policy::Mode;
use crate::toolsets::builtin::{Job, Trail};
use crate::toolsets::live::{ActOn, DEFAULT_ELEMENTS, LookAt, MAX_ELEMENTS, MAX_PARAMS, Save};

const LOOK: &str = "vent_live_look";
const ACT: &str = "vent_live_act";
const SAVE: &str = "vent_live_save";
pub const NAMES: [&str; 3] = [LOOK, ACT, SAVE];

pub fn listing(settings: &Settings) -> Vec<Value> {
    let app = typed("string", "A running app: its name, or its bundle id or desktop id.");
    let output = |mut fields: Value| {
        fields["summary"] = typed("string", "What happened.");
        object(fields, &["summary"])
    };
    let look = json!({
        "app": app,
        "max_elements": typed("integer", &format!("{DEFAULT_ELEMENTS} by default, and at most {MAX_ELEMENTS}.")),
        "menus": typed("boolean", "Also list the items of closed menus."),
    });
    let act = json!({
        "app": app,
        "element": typed("integer", "Its number in the last look."),
        "text": typed("string", "Replaces the field's text. Without it, the element is pressed."),
    });
    let acted = json!({"step": typed("integer", "Its number, for vent_live_save."), "text": typed("string", "What came and went, in an untrusted block.")});
    let param = json!({"name": typed("string", "Lower-case letters, digits and _."), "step": typed("integer", "The step whose text, toggle or row it gives."), "description": typed("string", "For the caller.")});
    let save = json!({
        "app": app,
        "name": typed("string", "Lower-case letters, digits and _."),
        "description": typed("string", "What the tool does."),
        "steps": {"type": "array", "items": {"type": "integer"}, "description": "Step numbers from vent_live_act, in order."},
        "params": {"type": "array", "items": object(param, &["name", "step"]), "maxItems": MAX_PARAMS},
        "risk": {"type": "string", "enum": ["mutating", "high"], "description": "A `high` tool asks the user for each call."},
        "any_window": typed("boolean", "Work in the front window, whatever its title."),
    });
    let tools = [
        entry(
            LOOK,
            "vent: look at an app",
            &format!(
                "List a running app's elements, numbered. Use it when no saved tool does the job. {AS_DATA}"
            ),
            true,
            [object(look, &["app"]), output(text_fields())],
        ),
        entry(
            ACT,
            "vent: act in an app",
            &format!(
                "Press an element of the last look, or replace its text, and return what changed. The user is asked first if it looks destructive. {AS_DATA}"
            ),
            false,
            [object(act, &["app", "element"]), output(acted)],
        ),
        entry(
            SAVE,
            "vent: save steps as a tool",
            "Make a tool of steps that worked, so that the job needs no looking next time. It is served once the user approves it.",
            false,
            [
                object(save, &["app", "name", "description", "steps"]),
                output(json!({"saved": typed("boolean", "False if it waits as a draft.")})),
            ],
        ),
    ];
    let count = if settings.mode == Mode::ReadOnly { 1 } else { NAMES.len() };
    tools.into_iter().take(count).filter(|_| settings.is_live).collect()
}

fn arguments<T: DeserializeOwned>(request: &CallToolRequestParams) -> Result<T> {
    json::parse(
        &json::compact(&request.arguments.clone().unwrap_or_default()),
        ErrorKind::BadArguments,
        "the arguments",
    )
}

pub fn done(summary: String, mut fields: Value) -> CallToolResult {
    let text = format!("{summary}\n{}", results::in_words(&fields));
    fields["summary"] = summary.into();
    results::success(text.trim_end().to_owned(), fields)
}

impl Server {
    pub async fn live(
        &self,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> CallToolResponse {
        let name = &*request.name;
        let answered = match name {
            LOOK if self.settings.options.dry_run => arguments::<LookAt>(request)
                .map(|_| done("Dry run: no app was looked at.".to_owned(), json!({})).into()),
            LOOK => self.start_live::<LookAt>(LOOK, request, context).await,
            _ if self.settings.mode == Mode::ReadOnly => {
                Err(Problem::failed(ErrorKind::AboveMode, "the server is read-only")
                    .hint("tell the user, who can start it with --mode read-write"))
            }
            ACT => self.start_live::<ActOn>(ACT, request, context).await,
            _ => self.save(request, context).await,
        };
        answered.unwrap_or_else(|problem| {
            // The call is refused whether or not that can be logged.
            let _ = self.settings.policy().note_on("", name, problem.kind.name());
            results::refusal(name, &problem).into()
        })
    }

    async fn start_live<T: Job + DeserializeOwned + 'static>(
        &self,
        name: &'static str,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse> {
        let job: T = arguments(request)?;
        job.check()?;
        let settings = self.settings.clone();
        let on_failure =
            move |problem: &Problem, trail: &Trail| results::of_builtin(name, problem, trail);
        let given = request.arguments.clone().unwrap_or_default();
        self.run_job((name, &given), Box::new(job), move || settings.policy(), on_failure, context)
            .await
    }

    /// Saving a tool always needs the user's approval, even with `VENT_ALLOW_HIGH`.
    async fn save(
        &self,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse> {
        let draft = self.state.live.draft(&arguments::<Save>(request)?)?;
        let tool = &draft.tools[0];
        let home = self.settings.home();
        let mut entry = Store::load(home).home_for(draft.only(&[])?)?;
        let verb = if entry.pack.tool(&tool.name).is_ok() {
            "REPLACE the tool of this name with this one"
        } else {
            "Save this tool"
        };
        let message = format!(
            "{verb}? The agent can then call it.\n{}",
            draft
                .outline(tool)
                .into_iter()
                .chain(entry.pack.upgrade_notice(draft.format))
                .collect::<Vec<_>>()
                .join("\n")
        );
        let query = Query::new("a new tool needs approval", message, draft.hash());
        let note = |decision| self.settings.policy().note(&draft, tool, decision);
        let (summary, is_saved) = match self.questions.ask(&query, Some(request), context).await {
            Ok(Answer::Pending(question, _)) => return note("asked").map(|()| (*question).into()),
            Ok(Answer::Yes) => {
                note("saved")?;
                entry.edit(home, |pack| pack.with_tools_of(&draft, &[&tool.name]))?;
                let is_it = |offer: &&super::catalogue::Offer| {
                    offer.pack.bundle_id == entry.pack.bundle_id && offer.tool().name == tool.name
                };
                let served = self
                    .catalogue()
                    .offers
                    .iter()
                    .find(is_it)
                    .filter(|offer| offer.withheld.is_none())
                    .map(|offer| format!(", and served as {}", offer.name));
                (format!("It is saved{}.", served.unwrap_or_default()), true)
            }
            Err(problem) if problem.kind == ErrorKind::ConsentNeeded => {
                note("drafted").and_then(|()| drafts::keep(home, &draft, &tool.name))?;
                ("This client cannot ask the user, so it waits as a draft. Tell the user to run `vent approve`.".to_owned(), false)
            }
            Err(problem) => return Err(problem),
        };
        Ok(done(summary, json!({"saved": is_saved})).into())
    }
}
