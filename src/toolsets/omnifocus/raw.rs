//! What the scripts return. A missing, unknown or inconsistent field is an error.

use std::collections::HashSet;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::bridge::malformed;
use crate::base::Result;

/// Makes a nullable field required. By default serde treats a missing field as null.
pub fn given<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    Option::deserialize(from)
}

/// It comes as milliseconds, and goes out as ISO 8601 in UTC.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
#[serde(try_from = "i64", into = "String")]
#[schemars(with = "String")]
pub struct Time(pub Timestamp);

impl TryFrom<i64> for Time {
    type Error = jiff::Error;

    fn try_from(milliseconds: i64) -> Result<Self, Self::Error> {
        Timestamp::from_millisecond(milliseconds).map(Self)
    }
}

impl From<Time> for String {
    fn from(time: Time) -> Self {
        format!("{:.3}", time.0)
    }
}

/// An item's direct date, and its effective date after inheritance.
pub type Dated = [Option<Time>; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Status {
    Available,
    Blocked,
    Completed,
    Dropped,
    DueSoon,
    Next,
    Overdue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum ProjectStatus {
    Active,
    OnHold,
    Done,
    Dropped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all(serialize = "snake_case"))]
pub enum TagStatus {
    Active,
    OnHold,
    Dropped,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Named {
    pub id: String,
    pub name: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Task {
    pub id: String,
    pub name: String,
    /// Empty unless the note was requested.
    pub note: String,
    pub has_note: bool,
    pub status: Status,
    pub is_root: bool,
    #[serde(deserialize_with = "given")]
    pub project: Option<Named>,
    #[serde(deserialize_with = "given")]
    pub parent_id: Option<String>,
    pub child_ids: Vec<String>,
    /// False for the children of an inbox item.
    pub in_inbox: bool,
    pub completed: bool,
    pub flagged: [bool; 2],
    pub due: Dated,
    pub defer: Dated,
    pub planned: Dated,
    pub completion: Dated,
    pub drop: Dated,
    pub tags: Vec<Named>,
    pub sequential: bool,
    pub completed_by_children: bool,
    #[serde(deserialize_with = "given")]
    pub rule: Option<String>,
    #[serde(deserialize_with = "given")]
    pub minutes: Option<serde_json::Number>,
    #[serde(deserialize_with = "given")]
    pub added: Option<Time>,
    #[serde(deserialize_with = "given")]
    pub modified: Option<Time>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Project {
    pub root: Task,
    pub status: ProjectStatus,
    /// False in a dropped folder, whatever its own status.
    pub is_live: bool,
    pub single_actions: bool,
    #[serde(deserialize_with = "given")]
    pub folder: Option<Named>,
    pub tasks: Vec<(String, Status)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Tag {
    pub id: String,
    pub name: String,
    pub status: TagStatus,
    #[serde(deserialize_with = "given")]
    pub parent_id: Option<String>,
    pub exclusive: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Remaining {
    pub now: Time,
    pub tasks: Vec<Task>,
    pub projects: Vec<Project>,
}

pub fn require_ids<'a>(mut ids: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut seen = HashSet::new();
    ids.find(|id| id.is_empty() || !seen.insert(*id))
        .map_or(Ok(()), |id| Err(malformed(format!("the id `{id}` is empty, or is given twice"))))
}

impl Task {
    fn check(&self) -> Result<()> {
        let faults = [
            (
                [self.due, self.defer, self.planned]
                    .iter()
                    .any(|[direct, effective]| direct.is_some() && effective.is_none()),
                "has a direct date but no effective one",
            ),
            (self.flagged == [true, false], "is flagged directly but not effectively"),
            (
                self.is_root && self.project.as_ref().is_some_and(|project| project.id != self.id),
                "is the root of another project",
            ),
            (self.in_inbox && self.project.is_some(), "is in the inbox and in a project"),
        ];
        faults
            .into_iter()
            .find(|(holds, _)| *holds)
            .map_or(Ok(()), |(_, why)| Err(malformed(format!("the task `{}` {why}", self.id))))
    }

    /// A task's status does not reflect a completed or dropped container, so check the dates too.
    pub fn is_open(&self) -> bool {
        !matches!(self.status, Status::Completed | Status::Dropped)
            && self.completion[1].is_none()
            && self.drop[1].is_none()
    }
}

impl Project {
    pub fn is_active(&self) -> bool {
        self.status == ProjectStatus::Active && self.is_live
    }
}

pub fn check_tasks(all: &[Task]) -> Result<()> {
    require_ids(all.iter().map(|task| &task.id)).and_then(|()| all.iter().try_for_each(Task::check))
}

pub fn check_projects(all: &[Project]) -> Result<()> {
    require_ids(all.iter().flat_map(|p| p.tasks.iter().map(|(id, _)| id).chain([&p.root.id])))
        .and_then(|()| all.iter().try_for_each(|p| p.root.check()))
}
