//! Tasks and projects as the tools return them, with the field names of Omnifocus-Agent-MCP.

use schemars::JsonSchema;
use serde::Serialize;

use super::raw::{Dated, Named, Project, ProjectStatus, Status, Task, Time};

/// Declares structs that are only ever written as JSON.
macro_rules! views {
    ($($name:ident $(<$item:ident>)? { $($field:ident: $kind:ty),* $(,)? })*) => {$(
        #[derive(Clone, serde::Serialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub struct $name $(<$item>)? { $(pub $field: $kind),* }
    )*};
}
pub(super) use views;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Direct,
    Inherited,
    None,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Action,
    ActionGroup,
    ProjectRoot,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProjectKind {
    Standard,
    SingleActions,
}

views! {
    Date { direct: Option<Time>, effective: Option<Time>, source: Source }
    Dates { due: Date, planned: Date, defer: Date }
    Ending { direct: bool, direct_date: Option<Time>, effective_date: Option<Time>, source: Source }
    Flag { direct: bool, effective: bool, source: Source }
    State { task_status: Status, completion: Ending, drop: Ending, flagged: Flag }
    Location { in_inbox: bool }
    Hierarchy { parent_id: Option<String>, child_ids: Vec<String>, has_children: bool, sequential: bool, completed_by_children: bool }
    Repeat { is_repeating: bool, rule: Option<String> }
    Estimate { minutes: Option<serde_json::Number> }
    Timestamps { created: Option<Time>, modified: Option<Time> }
    TaskView {
        id: String, name: String, note: String, kind: Kind, status: State, dates: Dates, project: Option<Named>, location: Location,
        hierarchy: Hierarchy, tags: Vec<String>, repeat: Repeat, estimate: Estimate, timestamps: Timestamps,
    }
    CompletedTask {
        id: String, name: String, note: String, kind: Kind, completed_date: Time, project: Option<Named>, location: Location,
        tags: Vec<String>, timestamps: Timestamps,
    }
    Counts { available: usize, next: usize, blocked: usize, due_soon: usize, overdue: usize, completed: usize, dropped: usize }
    ProjectState { raw: ProjectStatus, active: bool, on_hold: bool, completed: bool, dropped: bool }
    ProjectDates { due: Date, defer: Date }
    Members { direct_ids: Vec<String>, all_ids: Vec<String>, total: usize, by_status: Counts }
    ProjectView {
        id: String, name: String, note: String, kind: ProjectKind, status: ProjectState, sequential: bool, flagged: bool,
        completed_by_children: bool, folder: Option<Named>, dates: ProjectDates, tasks: Members, timestamps: Timestamps,
    }
}

fn source(is_direct: bool, is_effective: bool) -> Source {
    match (is_direct, is_effective) {
        (true, _) => Source::Direct,
        (false, true) => Source::Inherited,
        (false, false) => Source::None,
    }
}

fn date([direct, effective]: Dated) -> Date {
    Date { direct, effective, source: source(direct.is_some(), effective.is_some()) }
}

fn ending(direct: bool, [direct_date, effective_date]: Dated) -> Ending {
    Ending { direct, direct_date, effective_date, source: source(direct, effective_date.is_some()) }
}

impl Task {
    pub fn kind(&self) -> Kind {
        match (self.is_root, self.child_ids.is_empty()) {
            (true, _) => Kind::ProjectRoot,
            (false, false) => Kind::ActionGroup,
            (false, true) => Kind::Action,
        }
    }

    pub fn view(&self) -> TaskView {
        let [direct, effective] = self.flagged;
        TaskView {
            id: self.id.clone(),
            name: self.name.clone(),
            note: self.note.clone(),
            kind: self.kind(),
            status: State {
                task_status: self.status,
                completion: ending(self.completed, self.completion),
                drop: ending(self.drop[0].is_some(), self.drop),
                flagged: Flag { direct, effective, source: source(direct, effective) },
            },
            dates: Dates {
                due: date(self.due),
                planned: date(self.planned),
                defer: date(self.defer),
            },
            project: self.project.clone(),
            location: Location { in_inbox: self.project.is_none() && !self.is_root },
            hierarchy: Hierarchy {
                parent_id: self.parent_id.clone(),
                child_ids: self.child_ids.clone(),
                has_children: !self.child_ids.is_empty(),
                sequential: self.sequential,
                completed_by_children: self.completed_by_children,
            },
            tags: self.tags.iter().map(|tag| tag.name.clone()).collect(),
            repeat: Repeat { is_repeating: self.rule.is_some(), rule: self.rule.clone() },
            estimate: Estimate { minutes: self.minutes.clone() },
            timestamps: Timestamps { created: self.added, modified: self.modified },
        }
    }

    /// `None` for a project's root, and for a task that was completed only through its container.
    pub fn as_completed(&self) -> Option<CompletedTask> {
        let TaskView { id, name, note, kind, project, location, tags, timestamps, .. } =
            self.view();
        Some(CompletedTask {
            id,
            name,
            note,
            kind,
            completed_date: self.completion[0].filter(|_| !self.is_root)?,
            project,
            location,
            tags,
            timestamps,
        })
    }
}

impl Project {
    pub fn view(&self) -> ProjectView {
        let TaskView { id, name, note, dates, timestamps, .. } = self.root.view();
        let raw = self.status;
        let count = |status| self.tasks.iter().filter(|(_, other)| *other == status).count();
        let [available, next, blocked, due_soon, overdue, completed, dropped] = [
            Status::Available,
            Status::Next,
            Status::Blocked,
            Status::DueSoon,
            Status::Overdue,
            Status::Completed,
            Status::Dropped,
        ]
        .map(count);
        ProjectView {
            id,
            name,
            note,
            kind: if self.single_actions {
                ProjectKind::SingleActions
            } else {
                ProjectKind::Standard
            },
            status: ProjectState {
                raw,
                active: raw == ProjectStatus::Active,
                on_hold: raw == ProjectStatus::OnHold,
                completed: raw == ProjectStatus::Done,
                dropped: raw == ProjectStatus::Dropped,
            },
            sequential: self.root.sequential,
            flagged: self.root.flagged[0],
            completed_by_children: self.root.completed_by_children,
            folder: self.folder.clone(),
            dates: ProjectDates { due: dates.due, defer: dates.defer },
            tasks: Members {
                direct_ids: self.root.child_ids.clone(),
                all_ids: self.tasks.iter().map(|(id, _)| id.clone()).collect(),
                total: self.tasks.len(),
                by_status: Counts {
                    available,
                    next,
                    blocked,
                    due_soon,
                    overdue,
                    completed,
                    dropped,
                },
            },
            timestamps,
        }
    }
}
