//! The five reads. Each runs one script.

use std::cmp::Reverse;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::bridge::Bridge;
use super::raw::{self, Project, Remaining, Tag, TagStatus, Task};
use super::snapshot::Snapshot;
use super::success;
use super::tags::{TagView, Tags};
use super::views::{CompletedTask, ProjectView, TaskView, views};
use crate::base::{ErrorKind, Problem, Result};
use crate::toolsets::builtin::{Context, Job, Reply, bad};

const MAX_LISTED_IDS: usize = 50;

views! {
    OneTask { task: TaskView }
    OneProject { project: ProjectView }
    Completed { completed: Vec<CompletedTask>, total: usize, truncated: bool }
    OneSnapshot { snapshot: Snapshot }
    Page { matched: usize, returned: usize, truncated: bool }
    FoundTags { tags: Vec<TagView>, page: Page }
}

fn within(name: &str, given: Option<usize>, default: usize, most: usize) -> Result<usize> {
    Some(given.unwrap_or(default))
        .filter(|n| (1..=most).contains(n))
        .ok_or_else(|| bad(format!("`{name}` takes 1 to {most}")))
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Lookup {
    /// Give this or `name`.
    id: Option<String>,
    /// The whole name, in its own letter case.
    name: Option<String>,
}

impl Lookup {
    fn check(&self) -> Result<()> {
        matches!((&self.id, &self.name), (Some(key), None) | (None, Some(key)) if !key.trim().is_empty()).then_some(()).ok_or_else(|| bad("give exactly one of `id` and `name`"))
    }
}

fn only_one<T>(context: &Context, mut all: Vec<T>, noun: &str, id: fn(&T) -> &String) -> Result<T> {
    if all.len() > 1 {
        let mut ids: Vec<&str> = all.iter().map(|item| id(item).as_str()).collect();
        ids.sort_unstable();
        ids.truncate(MAX_LISTED_IDS);
        context.trail.borrow_mut().details.insert("ids".to_owned(), json!(ids));
        return Err(Problem::failed(
            ErrorKind::OmnifocusAmbiguousMatch,
            format!("{} {noun}s have that name: {}", all.len(), ids.join(", ")),
        )
        .hint("ask for one by its id"));
    }
    all.pop().ok_or_else(|| {
        Problem::failed(ErrorKind::OmnifocusNotFound, format!("there is no such {noun}"))
    })
}

/// Give the facts of one OmniFocus task, with where each date and state comes from.
#[derive(Deserialize, JsonSchema)]
pub struct GetTask {
    #[serde(flatten)]
    lookup: Lookup,
}

impl Job for GetTask {
    fn check(&self) -> Result<()> {
        self.lookup.check()
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let all: Vec<Task> = Bridge::of(context)?.read("readTasks", &self.lookup)?;
        raw::check_tasks(&all)?;
        Ok(success(OneTask { task: only_one(context, all, "task", |task| &task.id)?.view() }))
    }
}

/// Give the facts of one OmniFocus project, with its tasks' ids and counts.
#[derive(Deserialize, JsonSchema)]
pub struct GetProject {
    #[serde(flatten)]
    lookup: Lookup,
}

impl Job for GetProject {
    fn check(&self) -> Result<()> {
        self.lookup.check()
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let all: Vec<Project> = Bridge::of(context)?.read("readProjects", &self.lookup)?;
        raw::check_projects(&all)?;
        Ok(success(OneProject {
            project: only_one(context, all, "project", |project| &project.root.id)?.view(),
        }))
    }
}

/// List the OmniFocus tasks that were themselves completed in a span of time, the newest first.
#[derive(Deserialize, JsonSchema)]
pub struct GetCompleted {
    /// ISO 8601 with an offset, as in 2026-12-01T00:00:00+01:00. Both ends count.
    since: String,
    /// The same. Now by default.
    until: Option<String>,
    /// 1 to 5000, and 500 by default. `total` counts them all.
    limit: Option<usize>,
}

pub fn milliseconds(name: &str, text: &str) -> Result<i64> {
    text.parse::<Timestamp>().map(Timestamp::as_millisecond).map_err(|_| {
        bad(format!("`{name}` takes ISO 8601 with an offset, as in 2026-12-01T09:00:00+01:00"))
    })
}

impl Job for GetCompleted {
    fn run(&self, context: &Context) -> Result<Reply> {
        let since = milliseconds("since", &self.since)?;
        let until = self.until.as_ref().map(|text| milliseconds("until", text)).transpose()?;
        let limit = within("limit", self.limit, 500, 5000)?;
        if until.is_some_and(|until| until < since) {
            return Err(bad("`until` is before `since`"));
        }
        let all: Vec<Task> =
            Bridge::of(context)?.read("readCompleted", json!({"since": since, "until": until}))?;
        let mut completed: Vec<CompletedTask> =
            raw::check_tasks(&all).map(|()| all.iter().filter_map(Task::as_completed).collect())?;
        completed.sort_by_cached_key(|task| (Reverse(task.completed_date), task.id.clone()));
        let total = completed.len();
        completed.truncate(limit);
        Ok(success(Completed { completed, total, truncated: total > limit }))
    }
}

/// Give OmniFocus's active projects, what is due, planned or flagged, and the inbox. Counts are always complete.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetSnapshot {
    /// 1 to 100, and 25 by default.
    limit_per_section: Option<usize>,
}

impl Job for GetSnapshot {
    fn run(&self, context: &Context) -> Result<Reply> {
        let limit = within("limitPerSection", self.limit_per_section, 25, 100)?;
        let all: Remaining = Bridge::of(context)?.read("readRemaining", ())?;
        raw::check_tasks(&all.tasks).and_then(|()| raw::check_projects(&all.projects))?;
        Ok(success(OneSnapshot { snapshot: all.snapshot(limit) }))
    }
}

/// Find OmniFocus tags, each with its id, its whole path and what it excludes.
#[derive(Deserialize, JsonSchema)]
pub struct SearchTags {
    /// Part of a tag's name or path, in any letter case.
    query: Option<String>,
    /// Any of active, on_hold and dropped. Only active by default.
    #[schemars(with = "Option<Vec<String>>")]
    status: Option<Value>,
    /// 1 to 100, and 25 by default.
    limit: Option<usize>,
}

impl Job for SearchTags {
    fn run(&self, context: &Context) -> Result<Reply> {
        let status =
            |given: &Value| match &*given.as_str()?.to_lowercase().replace(['_', '-', ' '], "") {
                "active" => Some(TagStatus::Active),
                "onhold" => Some(TagStatus::OnHold),
                "dropped" => Some(TagStatus::Dropped),
                _ => None,
            };
        let given = self.status.clone().unwrap_or(json!("active"));
        let statuses: Option<Vec<_>> = given
            .as_array()
            .map_or(std::slice::from_ref(&given), Vec::as_slice)
            .iter()
            .map(status)
            .collect();
        let statuses = statuses
            .filter(|all| !all.is_empty())
            .ok_or_else(|| bad("`status` takes active, on_hold and dropped"))?;
        let limit = within("limit", self.limit, 25, 100)?;
        let all: Vec<Tag> = Bridge::of(context)?.read("readTags", ())?;
        let tree = Tags::of(&all)?;
        let found = tree.search(self.query.as_deref().unwrap_or_default(), &statuses);
        let tags: Vec<TagView> = found.iter().take(limit).map(|tag| tree.view(tag)).collect();
        Ok(success(FoundTags {
            page: Page {
                matched: found.len(),
                returned: tags.len(),
                truncated: found.len() > limit,
            },
            tags,
        }))
    }
}
