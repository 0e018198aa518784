//! The lean snapshot. A date flags only the item that sets it, not those that inherit it.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::raw::{Named, Project, ProjectStatus, Remaining, Status, Task, Time};
use super::views::{
    Counts, Dates, Flag, Kind, Location, ProjectKind, ProjectView, TaskView, views,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Reason {
    Overdue,
    DueSoon,
    Planned,
    Flagged,
}

views! {
    LeanStatus { task_status: Status }
    LeanTask {
        id: String, name: String, has_note: bool, kind: Kind, project: Option<Named>, location: Location, status: LeanStatus,
        dates: Dates, flagged: Flag, tags: Vec<String>,
    }
    Tally { total: usize, by_status: Counts }
    LeanProject {
        id: String, name: String, has_note: bool, kind: ProjectKind, status: ProjectStatus, folder: Option<Named>, sequential: bool,
        flagged: bool, dates: Dates, tasks: Tally,
    }
    Section<T> { total: usize, returned: usize, truncated: bool, items: Vec<T> }
    Deadline { project: LeanProject, state: Reason }
    Projects { active: Section<LeanProject>, planned: Section<LeanProject>, deadline: Section<Deadline> }
    AttentionItem { task: LeanTask, reasons: Vec<Reason> }
    ByReason { overdue: usize, due_soon: usize, planned: usize, flagged: usize }
    Attention { total: usize, returned: usize, truncated: bool, by_reason: ByReason, items: Vec<AttentionItem> }
    Snapshot { generated_at: Time, scope: &'static str, projects: Projects, attention: Attention, inbox: Section<LeanTask> }
}

fn lean_task(task: &Task) -> LeanTask {
    let TaskView { id, name, kind, project, location, status, dates, tags, .. } = task.view();
    LeanTask {
        id,
        name,
        has_note: task.has_note,
        kind,
        project,
        location,
        status: LeanStatus { task_status: task.status },
        dates,
        flagged: status.flagged,
        tags,
    }
}

fn lean_project(project: &Project) -> LeanProject {
    let ProjectView { id, name, kind, folder, sequential, flagged, tasks, .. } = project.view();
    let dates = project.root.view().dates;
    let tasks = Tally { total: tasks.total, by_status: tasks.by_status };
    LeanProject {
        id,
        name,
        has_note: project.root.has_note,
        kind,
        status: project.status,
        folder,
        sequential,
        flagged,
        dates,
        tasks,
    }
}

fn section<S, K: Ord, T>(
    mut all: Vec<S>,
    limit: usize,
    key: impl Fn(&S) -> K,
    view: impl Fn(&S) -> T,
) -> Section<T> {
    all.sort_by_cached_key(key);
    let items: Vec<T> = all.iter().take(limit).map(view).collect();
    Section { total: all.len(), returned: items.len(), truncated: items.len() < all.len(), items }
}

/// A sort key that puts items without a date last.
fn dated(time: Option<Time>) -> (bool, Option<Time>) {
    (time.is_none(), time)
}

fn by_place(project: &Project) -> impl Ord + use<'_> {
    (project.folder.as_ref().map(|f| (&f.name, &f.id)), &project.root.name, &project.root.id)
}

impl Remaining {
    pub fn snapshot(&self, limit: usize) -> Snapshot {
        // "Due soon" is an app setting. The latest DueSoon date is a lower bound for it.
        let horizon = self
            .tasks
            .iter()
            .filter(|task| task.status == Status::DueSoon)
            .filter_map(|task| task.due[1])
            .max();
        let deadline = |task: &Task| match (task.status, task.due[0]?) {
            (Status::Overdue, due) if Some(due) == task.due[1] || due <= self.now => {
                Some(Reason::Overdue)
            }
            // The status may come from an earlier date on an ancestor.
            (Status::Overdue | Status::DueSoon, due)
                if Some(due) == task.due[1] || Some(due) <= horizon =>
            {
                Some(Reason::DueSoon)
            }
            _ => None,
        };
        let is_planned = |task: &Task| task.planned[0].is_some_and(|time| time <= self.now);
        let reasons = |task: &Task| -> Vec<Reason> {
            let planned =
                (is_planned(task) && task.status != Status::Blocked).then_some(Reason::Planned);
            [deadline(task), planned, task.flagged[1].then_some(Reason::Flagged)]
                .into_iter()
                .flatten()
                .collect()
        };
        let ended: HashSet<&String> = self
            .projects
            .iter()
            .filter(|p| {
                !p.is_live || matches!(p.status, ProjectStatus::Done | ProjectStatus::Dropped)
            })
            .map(|p| &p.root.id)
            .collect();
        let open = || {
            self.tasks.iter().filter(|task| {
                !task.is_root
                    && task.is_open()
                    && task.project.as_ref().is_none_or(|project| !ended.contains(&project.id))
            })
        };
        let attention: Vec<(&Task, Vec<Reason>)> = open()
            .map(|task| (task, reasons(task)))
            .filter(|(_, reasons)| !reasons.is_empty())
            .collect();
        let [overdue, due_soon, planned, flagged] =
            [Reason::Overdue, Reason::DueSoon, Reason::Planned, Reason::Flagged]
                .map(|reason| attention.iter().filter(|(_, all)| all.contains(&reason)).count());
        let Section { total, returned, truncated, items } = section(
            attention,
            limit,
            |&(task, ref reasons)| {
                (
                    reasons[0],
                    if reasons[0] < Reason::Planned {
                        [task.due[1], None]
                    } else {
                        [task.planned[1], task.due[1]]
                    }
                    .map(dated),
                    &task.name,
                    &task.id,
                )
            },
            |(task, reasons)| AttentionItem { task: lean_task(task), reasons: reasons.clone() },
        );
        let active = || self.projects.iter().filter(|p| p.is_active());
        let projects = Projects {
            active: section(active().collect(), limit, |&p| by_place(p), |p| lean_project(p)),
            planned: section(
                active().filter(|p| is_planned(&p.root)).collect(),
                limit,
                |&p| (p.root.planned[0], by_place(p)),
                |p| lean_project(p),
            ),
            deadline: section(
                active().filter_map(|p| Some((p, deadline(&p.root)?))).collect(),
                limit,
                |&(p, state)| (state, p.root.due[0], by_place(p)),
                |&(p, state)| Deadline { project: lean_project(p), state },
            ),
        };
        Snapshot {
            generated_at: self.now,
            scope: "all",
            projects,
            attention: Attention {
                total,
                returned,
                truncated,
                by_reason: ByReason { overdue, due_soon, planned, flagged },
                items,
            },
            inbox: section(
                open().filter(|task| task.in_inbox).collect(),
                limit,
                |&task| (dated(task.added), &task.name, &task.id),
                |task| lean_task(task),
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    const NOW: i64 = 10;
    const SOON: i64 = 13;

    /// Which earlier task is its parent, its own due and planned times, and whether it is flagged, blocked and dropped.
    type Seed = (Option<usize>, Option<i64>, Option<i64>, [bool; 3]);

    /// Inherits as the app does. Every third task without a parent is a project, and the others are in the inbox.
    fn database(seeds: &[Seed]) -> Remaining {
        let mut tasks: Vec<Task> = Vec::new();
        for (at, &(parent, due, planned, [flagged, blocked, dropped])) in seeds.iter().enumerate() {
            let above = parent.filter(|_| at > 0).map(|index| &tasks[index % at]);
            let of = |pick: fn(&Task) -> Option<Time>| {
                above.and_then(pick).map(|time| time.0.as_millisecond())
            };
            let soonest = due.into_iter().chain(of(|task| task.due[1])).min();
            let is_root = above.is_none() && at % 3 == 0;
            let drop = dropped.then_some(1);
            let status = [
                (dropped, "Dropped"),
                (soonest.is_some_and(|due| due <= NOW), "Overdue"),
                (soonest.is_some_and(|due| due <= SOON), "DueSoon"),
                (blocked, "Blocked"),
                (true, "Available"),
            ];
            let project = if is_root {
                json!({"id": at.to_string(), "name": ""})
            } else {
                json!(above.and_then(|task| task.project.clone()))
            };
            let fields = json!({
                "id": at.to_string(), "name": "", "note": "", "hasNote": false, "status": status.iter().find(|pair| pair.0).unwrap().1, "isRoot": is_root, "project": project,
                "parentId": above.map(|task| &task.id), "childIds": [], "inInbox": above.is_none() && !is_root, "completed": false,
                "flagged": [flagged, flagged || above.is_some_and(|task| task.flagged[1])], "due": [due, soonest], "defer": [null, null],
                "planned": [planned, planned.or(of(|task| task.planned[1]))], "completion": [null, null], "drop": [drop, drop.or(of(|task| task.drop[1]))],
                "tags": [], "sequential": false, "completedByChildren": false, "rule": null, "minutes": null, "added": null, "modified": null,
            });
            tasks.push(serde_json::from_value(fields).unwrap());
        }
        let project = |root: &Task| {
            let members = tasks
                .iter()
                .filter(|task| !task.is_root && task.project == root.project)
                .map(|task| (task.id.clone(), task.status))
                .collect();
            Project {
                root: root.clone(),
                status: if root.is_open() { ProjectStatus::Active } else { ProjectStatus::Dropped },
                is_live: true,
                single_actions: false,
                folder: None,
                tasks: members,
            }
        };
        Remaining {
            now: Time::try_from(NOW).unwrap(),
            projects: tasks.iter().filter(|task| task.is_root).map(project).collect(),
            tasks,
        }
    }

    fn seeds() -> impl Strategy<Value = Vec<Seed>> {
        let time = || prop::option::weighted(0.3, 5..20_i64);
        let rare = || prop::bool::weighted(0.1);
        prop::collection::vec(
            (prop::option::weighted(0.75, 0..60_usize), time(), time(), [rare(), rare(), rare()]),
            0..60,
        )
    }

    proptest! {
            #![proptest_config(crate::base::seeded(500))]

            #[test]
            fn properties_only_an_own_date_draws_attention_and_each_that_has_come_does(seeds in seeds()) {
                let database = database(&seeds);
    let seed_of = |id: &str| seeds[id.parse::<usize>().unwrap()];
                let Snapshot { attention, projects, .. } = database.snapshot(100);
                let of_projects = projects.deadline.items.iter().map(|item| (&item.project.id, item.state)).chain(projects.planned.items.iter().map(|item| (&item.id, Reason::Planned)));
                let all: Vec<_> = attention.items.iter().flat_map(|item| item.reasons.iter().map(|reason| (&item.task.id, *reason))).chain(of_projects).collect();
                for (id, reason) in &all {
                    let (_, due, planned, _) = seed_of(id);
                    prop_assert!(match reason {
                        Reason::Overdue => due.is_some_and(|time| time <= NOW),
                        Reason::DueSoon => due.is_some_and(|time| time > NOW && time <= SOON),
                        Reason::Planned => planned.is_some_and(|time| time <= NOW),
                        Reason::Flagged => true,
                    }, "{id} {reason:?}");
                }
                for task in database.tasks.iter().filter(|task| seed_of(&task.id).1.is_some_and(|due| due <= NOW)) {
                    prop_assert_eq!(all.contains(&(&task.id, Reason::Overdue)), task.drop[1].is_none());
                }
            }

            #[test]
            fn properties_totals_add_up_whatever_the_limit_and_the_order(seeds in seeds(), limit in 1..8_usize) {
                let mut database = database(&seeds);
                let whole = json!(database.snapshot(100));
                database.tasks.reverse();
                database.projects.reverse();
                let cut = json!(database.snapshot(limit));
                for place in ["/projects/active", "/projects/planned", "/projects/deadline", "/attention", "/inbox"] {
                    let all = whole.pointer(place).unwrap()["items"].as_array().unwrap();
    let some = cut.pointer(place).unwrap();
                    let shown = all.len().min(limit);
                    prop_assert_eq!(json!([some["total"], some["returned"], some["truncated"], some["items"]]), json!([all.len(), shown, shown < all.len(), all[..shown]]));
                }
                let sum = |counts: &serde_json::Value| counts.as_object().unwrap().values().map(|count| count.as_u64().unwrap() as usize).sum::<usize>();
    let items = whole["attention"]["items"].as_array().unwrap();
                prop_assert_eq!(sum(&cut["attention"]["byReason"]), items.iter().map(|item| item["reasons"].as_array().unwrap().len()).sum::<usize>());
                prop_assert_eq!(items.iter().map(|item| item["task"]["id"].to_string()).collect::<HashSet<_>>().len(), items.len());
                for project in whole["projects"]["active"]["items"].as_array().unwrap() {
                    prop_assert_eq!(&project["tasks"]["total"], &json!(sum(&project["tasks"]["byStatus"])));
                }
            }
        }
}
