//! Runs a create at most once: check the destination, log to the ledger, write, and read back.

use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::bridge::{Bridge, NEVER_RAN, parsed};
use super::checks::{Created, ObjectStatus, Preflight};
use super::ledger::{Pending, Settled, digest};
use super::raw::{Named, Time};
use super::request::{Destination, Request};
use super::success;
use super::views::views;
use crate::base::clock::{SystemClock, poll};
use crate::base::{ErrorKind, Problem, Result};
use crate::toolsets::builtin::{Context, Reply};

/// How long after the preflight check a write may still begin.
const WINDOW: Duration = Duration::from_secs(15);
/// An object added further than this from the preflight check is not from this write.
const NEAR_MS: u64 = 600_000;
/// The replay period that clients are told. Entries are never removed, so keys last longer.
const REPLAY_MS: i64 = 365 * 86_400_000;

#[derive(Clone, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum TaskLocation {
    Inbox,
    Project {
        project_id: String,
        project_name: String,
    },
    ParentTask {
        parent_task_id: String,
        parent_task_name: String,
        project_id: Option<String>,
        project_name: Option<String>,
    },
}

views! {
    CreatedTask {
        id: String, name: String, note: String, location: TaskLocation, planned_date: Option<Time>, due_date: Option<Time>,
        defer_date: Option<Time>, flagged: bool, estimated_minutes: Option<u32>, tag_ids: Vec<String>,
    }
    CreatedSkeleton { project_id: String, folder: Option<Named>, objects: Vec<ObjectStatus> }
    Idempotency { key: String, replayed: bool, replay_until: Option<Time> }
    Warning { code: &'static str, message: &'static str }
    Receipt<T> { created: T, idempotency: Idempotency, warnings: Vec<Warning> }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PreflightReply {
    now: Time,
    ground: String,
}

fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

fn created_task(request: &Request, Created { task, above, .. }: &Created) -> CreatedTask {
    let (project_id, project_name) = task.project.clone().map(|p| (p.id, p.name)).unzip();
    let location = match (&request.goal.destination, above.clone()) {
        (Destination::Project { .. }, Some(Named { id, name })) => {
            TaskLocation::Project { project_id: id, project_name: name }
        }
        (_, Some(Named { id, name })) => TaskLocation::ParentTask {
            parent_task_id: id,
            parent_task_name: name,
            project_id,
            project_name,
        },
        (_, None) => TaskLocation::Inbox,
    };
    CreatedTask {
        id: task.id.clone(),
        name: task.name.clone(),
        note: task.note.clone(),
        location,
        planned_date: task.planned[0],
        due_date: task.due[0],
        defer_date: task.defer[0],
        flagged: task.flagged[0],
        estimated_minutes: request.objects[0].estimated_minutes,
        tag_ids: task.tags.iter().map(|tag| tag.id.clone()).collect(),
    }
}

/// Reads in a new process, which sees only committed data. `None` if nothing was created.
fn read_back(
    bridge: &Bridge,
    Pending { request, namesakes, id, looked, .. }: &Pending,
) -> Result<Option<Settled>> {
    let mut all: Vec<Created> =
        bridge.read("readMade", json!({"goal": request.goal, "id": id, "known": namesakes}))?;
    // Ignore objects of the same name that a sync brought in or that the user added later.
    all.retain(|made| {
        Some(&made.task.id) == id.as_ref()
            || made
                .task
                .added
                .is_none_or(|added| added.0.as_millisecond().abs_diff(*looked) <= NEAR_MS)
    });
    let (is_whole, result) = match &all[..] {
        [] => return Ok(None),
        [made] => match made.statuses(request) {
            objects if objects.iter().any(|object| object.state != "created") => {
                (false, json!({"taskId": made.task.id, "objects": objects}))
            }
            objects if request.is_skeleton() => (
                true,
                json!(CreatedSkeleton {
                    project_id: made.task.id.clone(),
                    folder: made.above.clone(),
                    objects
                }),
            ),
            _ => (true, json!(created_task(request, made))),
        },
        // Someone else created one with that name meanwhile, and there is no telling which is ours.
        several => (
            false,
            json!({"candidateIds": several.iter().map(|made| &made.task.id).collect::<Vec<_>>()}),
        ),
    };
    Ok(Some(Settled { digest: digest(request), time: now(), is_whole, result }))
}

/// Resolves a pending write. Finding nothing is conclusive only after the write's deadline.
fn settle(context: &Context, bridge: &Bridge, pending: &Pending) -> Result<()> {
    let home = context.options.home();
    if Settled::find(home, &pending.request.key)?.is_some() {
        return pending.close(home, None);
    }
    let left = pending.not_after - now();
    let mut found = read_back(bridge, pending)?;
    if found.is_none() && left >= 0 {
        (context.tell)("waiting until an earlier write can no longer begin");
        poll(&SystemClock::default(), Duration::from_millis(left as u64 + 1).min(WINDOW), || {
            context.interrupt.is_set().then_some(())
        });
        found = context.interrupt.check().and_then(|()| read_back(bridge, pending))?;
    }
    pending.close(home, found.as_ref())
}

fn unknown(cause: &Problem, what: &str) -> Problem {
    Problem::failed(ErrorKind::OmnifocusOutcomeUnknown, format!("{what} is not known: {}", cause.message)).evidence(cause.evidence.iter().chain(&cause.hint).cloned())
        .hint("call again with the same idempotencyKey, not a new one: vent checks first, and writes only if nothing was created")
}

fn require_same(earlier: &str, request: &Request) -> Result<()> {
    let conflict = || {
        Problem::failed(
            ErrorKind::OmnifocusIdempotencyConflict,
            "that key was used with other arguments",
        )
        .hint("use a fresh key for a new intent")
    };
    (earlier == digest(request)).then_some(()).ok_or_else(conflict)
}

fn answer(context: &Context, request: &Request, settled: Settled, replayed: bool) -> Result<Reply> {
    require_same(&settled.digest, request)?;
    if !settled.is_whole {
        context.has_sent("the write");
        context
            .trail
            .borrow_mut()
            .details
            .extend(settled.result.as_object().cloned().unwrap_or_default());
        return Err(Problem::failed(
            ErrorKind::OmnifocusPartialSuccess,
            "something was made, but it does not read back as it was asked for",
        )
        .hint("tell the user what is there; a new key would make it twice"));
    }
    // ISO 8601 strings in UTC sort chronologically.
    let is_before = |first: &str, second: &str| {
        settled.result[first]
            .as_str()
            .zip(settled.result[second].as_str())
            .is_some_and(|(first, second)| first < second)
    };
    let warnings = [
        is_before("plannedDate", "deferDate").then_some(Warning {
            code: "planned_before_defer",
            message: "It is planned for before it is available.",
        }),
        is_before("dueDate", "plannedDate").then_some(Warning {
            code: "planned_after_due",
            message: "It is planned for after it is due.",
        }),
        is_before("dueDate", "deferDate").then_some(Warning {
            code: "due_before_defer",
            message: "It is due before it is available.",
        }),
    ];
    let idempotency = Idempotency {
        key: request.key.clone(),
        replayed,
        replay_until: Time::try_from(settled.time.saturating_add(REPLAY_MS)).ok(),
    };
    Ok(success(Receipt {
        created: settled.result,
        idempotency,
        warnings: warnings.into_iter().flatten().collect(),
    }))
}

fn write(context: &Context, bridge: &Bridge, request: &Request) -> Result<Settled> {
    let home = context.options.home();
    let reply: PreflightReply = bridge.read("readGround", &request.goal)?;
    let preflight = parsed::<Preflight>(&reply.ground)?;
    let window = WINDOW.min(context.options.omnifocus.limit).as_millis() as i64;
    preflight.require_valid(request)?;
    if context.options.dry_run {
        return Err(Problem::failed(
            ErrorKind::OmnifocusDryRun,
            "the destination and the tags are valid, but this server is in dry-run mode, so nothing was made",
        ));
    }
    let mut pending = Pending {
        request: request.clone(),
        namesakes: preflight.namesakes,
        id: None,
        looked: reply.now.0.as_millisecond(),
        not_after: now() + window,
    };
    context.interrupt.check().and_then(|()| pending.save(home))?;
    let written = bridge.write(json!({"goal": request.goal, "ground": reply.ground, "notAfter": reply.now.0.as_millisecond() + window, "objects": request.objects}));
    let refusal = match &written {
        Ok(output) if output == "changed" => Some(
            Problem::failed(
                ErrorKind::DestinationChanged,
                "the destination or the tags changed just before the write",
            )
            .hint("call it again"),
        ),
        Ok(output) if output == "late" => Some(
            Problem::failed(
                ErrorKind::AppBusy,
                "OmniFocus was too busy to begin the write in time",
            )
            .hint("call it again"),
        ),
        Err(problem) if NEVER_RAN.contains(&problem.kind) => Some(problem.clone()),
        _ => None,
    };
    if let Some(problem) = refusal {
        return pending.close(home, None).and(Err(problem));
    }
    context.has_sent("the write");
    if let Some(problem) = written.as_ref().err().filter(|error| error.kind == ErrorKind::Timeout) {
        return Err(unknown(problem, "whether it was made"));
    }
    pending.id =
        written.as_ref().ok().and_then(|output| output.strip_prefix("made ")).map(str::to_owned);
    pending.save(home)?;
    // A script that threw may still have created some objects.
    let settled = read_back(bridge, &pending)
        .map_err(|problem| unknown(&problem, "whether it was made"))?
        .ok_or_else(|| {
            let cause = written
                .err()
                .into_iter()
                .flat_map(|error| [error.message].into_iter().chain(error.evidence));
            Problem::failed(
                ErrorKind::OmnifocusVerificationFailed,
                "it was sent, but reading it back found nothing",
            )
            .evidence(cause)
            .hint("call again with the same idempotencyKey")
        })?;
    pending.close(home, Some(&settled)).map(|()| settled)
}

pub fn create_once(context: &Context, request: &Request) -> Result<Reply> {
    let home = context.options.home();
    let bridge = Bridge::of(context)?;
    if let (None, Some(pending)) = (Settled::find(home, &request.key)?, Pending::find(home)?) {
        let is_own = pending.request.key == request.key;
        is_own.then(|| require_same(&digest(&pending.request), request)).transpose()?;
        settle(context, &bridge, &pending).map_err(|problem| {
            context.trail.borrow_mut().sent.extend(is_own.then(|| "the earlier write".to_owned().into()));
            let remedy = "if this stays so, the user can look in OmniFocus for it, and then remove omnifocus/pending.json in VENT_HOME".to_owned();
            unknown(&problem, "nothing was written now, because the outcome of an earlier create").evidence([remedy])
        })?;
    }
    match Settled::find(home, &request.key)? {
        Some(settled) => answer(context, request, settled, true),
        None => answer(context, request, write(context, &bridge, request)?, false),
    }
}
