//! The arguments of the two create tools. Each becomes a request: a destination and its objects.

use jiff::civil::Date;
use jiff::tz::Offset;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reads::milliseconds;
use super::{SWITCHES, create};
use crate::base::{ErrorKind, Problem, Result};
use crate::toolsets::builtin::{Context, Job, Reply, bad};

const MAX_NAME: usize = 500;
const MAX_NOTE: usize = 20_000;
const MAX_KEY: usize = 200;
const MAX_MINUTES: u32 = 10_080;
const MAX_TAGS: usize = 5;
const MAX_GROUPS: usize = 5;

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase",
    deny_unknown_fields
)]
pub enum Destination {
    Inbox {},
    Project {
        project_id: String,
    },
    ParentTask {
        parent_task_id: String,
    },
    #[schemars(skip)]
    Folder {
        folder_id: String,
    },
}

impl Destination {
    pub fn id(&self) -> Option<&str> {
        match self {
            Self::Inbox {} => None,
            Self::Project { project_id: id }
            | Self::ParentTask { parent_task_id: id }
            | Self::Folder { folder_id: id } => Some(id),
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum When {
    At(i64),
    /// A local day on the Mac. The time of day comes from the app's settings.
    Day(String),
}

impl When {
    fn read(name: &str, text: &str) -> Result<Self> {
        match text.parse::<Date>() {
            Ok(day) if day.to_string() == text && day.year() >= 1900 => {
                Ok(Self::Day(text.to_owned()))
            }
            _ => milliseconds(name, text)
                .map(Self::At)
                .map_err(|problem| problem.hint("or give a day alone, as in 2026-12-01")),
        }
    }

    /// True only if it is earlier in every time zone.
    pub fn is_before(&self, other: &Self) -> bool {
        const HOUR: i64 = 3_600_000;
        let span = |when: &Self| match when {
            Self::At(time) => Some([*time; 2]),
            Self::Day(day) => Offset::UTC
                .to_timestamp(day.parse::<Date>().ok()?.into())
                .ok()
                .map(|start| [-14, 36].map(|hours| start.as_millisecond() + hours * HOUR)),
        };
        match (self, other) {
            (Self::Day(day), Self::Day(other)) => day < other,
            _ => span(self).zip(span(other)).is_some_and(|([_, end], [start, _])| end < start),
        }
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dates {
    pub due_date: Option<When>,
    pub defer_date: Option<When>,
    pub planned_date: Option<When>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Wanted {
    pub name: String,
    pub note: String,
    /// The index of an earlier object. `None` for the first, which goes to the destination.
    pub parent: Option<usize>,
    pub flagged: bool,
    pub sequential: Option<bool>,
    pub estimated_minutes: Option<u32>,
    pub dates: Dates,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Goal {
    pub destination: Destination,
    /// The name of the first object, which also gets the tags.
    pub name: String,
    pub tag_ids: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub key: String,
    pub goal: Goal,
    pub objects: Vec<Wanted>,
}

fn wanted(name: &str, note: Option<&String>, parent: Option<usize>) -> Result<Wanted> {
    let name = name.trim().to_owned();
    let note = note.cloned().unwrap_or_default();
    let fits = (1..=MAX_NAME).contains(&name.chars().count())
        && note.chars().count() <= MAX_NOTE
        && !name.contains('\0')
        && !note.contains('\0');
    fits.then(|| Wanted { name, note, parent, ..Wanted::default() }).ok_or_else(|| {
        bad(format!(
            "a name takes 1 to {MAX_NAME} characters, a note up to {MAX_NOTE}, and neither a NUL"
        ))
    })
}

impl Request {
    fn new(
        key: &str,
        destination: Destination,
        mut tag_ids: Vec<String>,
        objects: Vec<Wanted>,
    ) -> Result<Self> {
        if !(1..=MAX_KEY).contains(&key.trim().len())
            || destination.id().is_some_and(|id| id.trim().is_empty())
        {
            return Err(bad(format!(
                "`idempotencyKey` takes 1 to {MAX_KEY} characters, and no id may be empty"
            )));
        }
        tag_ids.sort();
        Ok(Self {
            key: key.trim().to_owned(),
            goal: Goal { destination, name: objects[0].name.clone(), tag_ids },
            objects,
        })
    }

    pub fn is_skeleton(&self) -> bool {
        matches!(self.goal.destination, Destination::Folder { .. })
    }

    fn submit(&self, context: &Context) -> Result<Reply> {
        let destination = &self.goal.destination;
        let needs = [
            !self.is_skeleton(),
            matches!(destination, Destination::Project { .. }),
            matches!(destination, Destination::ParentTask { .. }),
            !self.goal.tag_ids.is_empty(),
            self.is_skeleton(),
        ];
        let off: Vec<&str> = SWITCHES
            .into_iter()
            .zip(needs)
            .filter(|(name, is_needed)| {
                *is_needed && !context.options.omnifocus.on.iter().any(|on| on == name)
            })
            .map(|(name, _)| name)
            .collect();
        match off[..] {
            [] => create::create_once(context, self),
            _ => Err(Problem::failed(
                ErrorKind::OmnifocusWriteDisabled,
                "the user has not switched that on",
            )
            .hint(format!("tell them; it needs `true` in {}", off.join(" and ")))),
        }
    }
}

/// Add one task to OmniFocus, and read it back.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreateTask {
    name: String,
    /// The inbox, an active project or an action group, by id. A name is never a destination.
    destination: Destination,
    /// A UUID that stands for this intent. The same key gives the first result again.
    idempotency_key: String,
    note: Option<String>,
    /// 1 to 5 ids from search_tags.
    tag_ids: Option<Vec<String>>,
    /// ISO 8601 with an offset, or a local day as in 2026-12-01.
    due_date: Option<String>,
    defer_date: Option<String>,
    planned_date: Option<String>,
    flagged: Option<bool>,
    /// 1 to 10080.
    estimated_minutes: Option<u32>,
}

impl Job for CreateTask {
    fn run(&self, context: &Context) -> Result<Reply> {
        let when = |name, given: &Option<String>| {
            given.as_ref().map(|text| When::read(name, text)).transpose()
        };
        let dates = Dates {
            due_date: when("dueDate", &self.due_date)?,
            defer_date: when("deferDate", &self.defer_date)?,
            planned_date: when("plannedDate", &self.planned_date)?,
        };
        let are_few = |ids: &Vec<String>| {
            (1..=MAX_TAGS).contains(&ids.len()) && super::raw::require_ids(ids.iter()).is_ok()
        };
        let faults = [
            (
                dates
                    .due_date
                    .as_ref()
                    .zip(dates.defer_date.as_ref())
                    .is_some_and(|(due, defer)| due.is_before(defer)),
                "`dueDate` is before `deferDate`".to_owned(),
            ),
            (
                !self.tag_ids.iter().all(are_few),
                format!("`tagIds` takes 1 to {MAX_TAGS} different ids"),
            ),
            (
                self.estimated_minutes.is_some_and(|n| !(1..=MAX_MINUTES).contains(&n)),
                format!("`estimatedMinutes` takes 1 to {MAX_MINUTES}"),
            ),
            (
                matches!(self.destination, Destination::Folder { .. }),
                "a task cannot go in a folder".to_owned(),
            ),
        ];
        faults.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, why)| Err(bad(why)))?;
        let task = Wanted {
            flagged: self.flagged == Some(true),
            estimated_minutes: self.estimated_minutes,
            dates,
            ..wanted(&self.name, self.note.as_ref(), None)?
        };
        Request::new(
            &self.idempotency_key,
            self.destination.clone(),
            self.tag_ids.clone().unwrap_or_default(),
            vec![task],
        )?
        .submit(context)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Starter {
    name: String,
    note: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewProject {
    name: String,
    note: Option<String>,
    sequential: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Group {
    name: String,
    note: Option<String>,
    sequential: Option<bool>,
    /// Its first action.
    starter: Starter,
}

/// Add a project to an existing OmniFocus folder, with 1 to 5 action groups that have one starter action each, and read them back.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreateSkeleton {
    /// The `folder.id` of a project that is in it.
    folder_id: String,
    project: NewProject,
    action_groups: Vec<Group>,
    /// A UUID that stands for this intent. The same key gives the first result again.
    idempotency_key: String,
}

impl Job for CreateSkeleton {
    fn run(&self, context: &Context) -> Result<Reply> {
        if !(1..=MAX_GROUPS).contains(&self.action_groups.len()) {
            return Err(bad(format!("`actionGroups` takes 1 to {MAX_GROUPS}")));
        }
        let mut objects = vec![Wanted {
            sequential: self.project.sequential,
            ..wanted(&self.project.name, self.project.note.as_ref(), None)?
        }];
        for Group { name, note, sequential, starter } in &self.action_groups {
            objects.extend([
                Wanted { sequential: *sequential, ..wanted(name, note.as_ref(), Some(0))? },
                wanted(&starter.name, starter.note.as_ref(), Some(objects.len()))?,
            ]);
        }
        Request::new(
            &self.idempotency_key,
            Destination::Folder { folder_id: self.folder_id.clone() },
            Vec::new(),
            objects,
        )?
        .submit(context)
    }
}
