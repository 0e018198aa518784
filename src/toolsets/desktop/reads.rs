//! The desktop tools that change nothing.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::app_context::{AppContext, desktop_of, reach};
use super::clamped;
use super::query::{Element, Place, Query, Window};
use crate::backend;
use crate::base::text::{counted, printable};
use crate::base::{ErrorKind, Problem, Result, json};
use crate::runtime::{is_complete, rows_of, text_of};
use crate::toolsets::builtin::{Context, Job, Reply};
use crate::toolsets::{Interaction, propose};
use crate::tree::listing::{self, Entry};
use crate::tree::{NodeId, Role};

const MAX_CONNECTIONS: usize = 1000;
const LOOK_AGAIN: Duration = Duration::from_millis(150);

/// One page of elements, and how to get the next.
fn page(target: &AppContext, all: &[Entry], offset: Option<i64>, limit: usize) -> Reply {
    let start = clamped(offset, 0, 0..=all.len());
    let end = all.len().min(start + limit);
    let next = (end < all.len()).then(|| {
        format!(" These are the first {} from {start}; go on from offset {end}.", end - start)
    });
    let partial = target
        .tree()
        .is_truncated()
        .then(|| " The app has more than it shows; scroll to reach the rest.".to_owned());
    let summary: String =
        [Some(counted(all.len(), "element") + "."), next, partial].into_iter().flatten().collect();
    let reply =
        Reply::saying(summary).showing(target.lines(&all[start..end])).with("total", all.len());
    if end < all.len() { reply.with("next_offset", end) } else { reply }
}

fn entries(target: &AppContext, nodes: &[NodeId]) -> Vec<Entry> {
    nodes.iter().map(|&id| Entry::of(target.tree(), id)).collect()
}

/// List the running apps by name, pid and id. Nothing of their windows is read.
#[derive(Deserialize, JsonSchema)]
pub struct ListApps {
    /// List those of this session, and not of the user's desktop.
    session: Option<String>,
}

impl Job for ListApps {
    fn run(&self, context: &Context) -> Result<Reply> {
        let apps = backend::all_apps(desktop_of(context, self.session.as_deref())?.as_ref())?;
        context.note("", "allowed")?;
        let line = |app: &backend::AppInfo| {
            let mut fields =
                serde_json::json!({"name": app.name, "pid": app.pid, "id": app.bundle_id});
            if app.is_unresponsive {
                fields["not_responding"] = true.into();
            }
            json::compact(&fields)
        };
        Ok(Reply::saying(counted(apps.len(), "app") + ".").showing(apps.iter().map(line)))
    }
}

/// List an app's windows and dialogs, each with a reference, its title, size and place.
#[derive(Deserialize, JsonSchema)]
pub struct ListWindows {
    #[serde(flatten)]
    place: Place,
}

impl Job for ListWindows {
    fn run(&self, context: &Context) -> Result<Reply> {
        let target = AppContext::open(context, &self.place, None)?;
        let windows = target.windows();
        let front = target.window(&Window::default()).ok();
        target.seen.obstacle.clone().filter(|_| windows.is_empty()).map_or(Ok(()), Err)?;
        let line = |(&id, name): (&NodeId, String)| {
            let frame = target
                .app
                .windows()
                .frame(&target.seen.handles[id])
                .map(|[x, y, width, height]| format!(" {width}x{height} at {x},{y}"));
            printable(&format!(
                "{name} {}{}{}",
                target.tree().describe(id),
                frame.unwrap_or_default(),
                if target.tree()[id].has_state("iconified") {
                    " (minimized)"
                } else if front == Some(id) {
                    " (front)"
                } else {
                    ""
                }
            ))
        };
        Ok(Reply::saying(counted(windows.len(), "window") + ".")
            .showing(windows.iter().zip(target.names(&windows)).map(line)))
    }
}

/// Read an app's interface as an outline, with a reference such as e7 for each element.
/// find_elements costs fewer tokens when you know what you want.
#[derive(Deserialize, JsonSchema)]
pub struct ReadUi {
    #[serde(flatten)]
    place: Place,
    /// Only this window or element, with what is in it.
    #[serde(rename = "ref")]
    reference: Option<String>,
    /// How many levels of the outline to give.
    depth: Option<i64>,
    /// Also list the items of closed menus.
    menus: Option<bool>,
    /// 200 by default, and at most 1500.
    limit: Option<i64>,
    /// How many elements to pass over.
    offset: Option<i64>,
}

impl Job for ReadUi {
    fn run(&self, context: &Context) -> Result<Reply> {
        let target = AppContext::open(context, &self.place, self.reference.as_deref())?;
        let menus = self.menus == Some(true);
        target.seen.obstacle.clone().filter(|_| !menus).map_or(Ok(()), Err)?;
        let root = self.reference.as_ref().map_or(Ok(0), |name| target.referred(name, true))?;
        let menus =
            menus || target.tree().lineage(root).any(|up| target.tree()[up].role == Role::MenuBar);
        let mut all = listing::list(
            target.tree(),
            &listing::Options { depth: usize::MAX, max_nodes: usize::MAX, menus, window: None },
        )
        .entries;
        all.retain(|entry| target.tree().subtree(root).contains(&entry.node));
        let top = all.iter().map(|entry| entry.depth).min().unwrap_or(0);
        all.iter_mut().for_each(|entry| entry.depth -= top);
        all.retain(|entry| entry.depth < clamped(self.depth, usize::MAX, 1..=usize::MAX));
        Ok(page(&target, &all, self.offset, clamped(self.limit, 200, 1..=1500)))
    }
}

/// Find elements, breadth first, and give each a reference. A reference means that same element
/// however the interface changes, or is refused.
#[derive(Deserialize, JsonSchema)]
pub struct FindElements {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    query: Query,
    /// 20 by default, and at most 200.
    limit: Option<i64>,
    /// How many to pass over.
    offset: Option<i64>,
}

impl Job for FindElements {
    fn check(&self) -> Result<()> {
        self.query.check()
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        self.query.value.iter().try_for_each(|_| context.require_values())?;
        let target = AppContext::open(context, &self.place, None)?;
        let found = self
            .query
            .require_known_role(target.tree())
            .map(|()| self.query.matches(target.tree()))?;
        target.seen.obstacle.clone().filter(|_| found.is_empty()).map_or(Ok(()), Err)?;
        Ok(page(&target, &entries(&target, &found), self.offset, clamped(self.limit, 20, 1..=200)))
    }
}

/// Read all of an element's text, or the rows of a list or table.
#[derive(Deserialize, JsonSchema)]
pub struct ReadText {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    element: Element,
}

impl Job for ReadText {
    fn check(&self) -> Result<()> {
        self.element.check(true)
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        context.require_values()?;
        let mut target = AppContext::open(context, &self.place, self.element.reference.as_deref())?;
        let id = target.element(&self.element, true)?;
        let tree = target.tree();
        let is_complete = is_complete(target.tree(), id);
        let (summary, text) = match tree[id].role.family() {
            Role::List => {
                let rows = rows_of(tree, id, &[], None, 0).rest;
                (
                    counted(rows.len(), "row"),
                    rows.iter().map(json::compact).collect::<Vec<_>>().join("\n"),
                )
            }
            _ => text_of(target.app.as_ref(), &target.seen, id)
                .map(|text| (counted(text.chars().count(), "character"), text))?,
        };
        let steps = propose(tree, id, &Interaction::Read)
            .ok()
            .map(|recorded| (target.app.info().clone(), vec![recorded]));
        Ok(Reply {
            steps,
            text: Some(text),
            ..Reply::saying(summary + ".").with("complete", is_complete)
        })
    }
}

/// Wait until an element is there, or has gone. The app may still be starting.
#[derive(Deserialize, JsonSchema)]
pub struct WaitFor {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    query: Query,
    /// Wait until none fits.
    gone: Option<bool>,
    /// 10 by default, and at most 60.
    timeout_s: Option<f64>,
}

impl WaitFor {
    fn has_unread(&self, tree: &crate::tree::Tree) -> bool {
        tree.is_truncated() || self.query.may_be_unbuilt(tree)
    }

    fn look(&self, target: &AppContext) -> Option<Reply> {
        let tree = target.tree();
        let app = target.app.info().clone();
        let mut found = self.query.matches(tree);
        // The items of a closed menu are always in the tree, so they do not count.
        found.retain(|&id| {
            self.query.role.is_some() || tree.lineage(id).all(|up| tree[up].role != Role::MenuBar)
        });
        found.truncate(20);
        if self.gone == Some(true) {
            let is_whole = !self.has_unread(tree) && target.seen.obstacle.is_none();
            return (found.is_empty() && is_whole).then(|| Reply {
                steps: Some((app, Vec::new())),
                ..Reply::saying("It is not there.")
            });
        }
        let steps = propose(tree, *found.first()?, &Interaction::Await)
            .ok()
            .map(|recorded| (app, vec![recorded]));
        Some(Reply {
            steps,
            ..Reply::saying("It is there.").showing(target.lines(&entries(target, &found)))
        })
    }
}

impl Job for WaitFor {
    fn check(&self) -> Result<()> {
        self.query.check()
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        self.query.value.iter().try_for_each(|_| context.require_values())?;
        let clock = context.clock;
        let limit = Duration::from_secs_f64(self.timeout_s.unwrap_or(10.0).clamp(0.0, 60.0));
        let deadline = clock.now() + limit;
        let mut target = loop {
            match AppContext::open(context, &self.place, None) {
                Err(problem)
                    if matches!(problem.kind, ErrorKind::AppNotFound | ErrorKind::AppBusy)
                        && self.gone != Some(true)
                        && clock.now() < deadline =>
                {
                    clock.sleep(LOOK_AGAIN)
                }
                opened => break opened?,
            }
            context.interrupt.check()?;
        };
        (self.gone == Some(true))
            .then(|| self.query.require_known_role(target.tree()))
            .transpose()?;
        loop {
            if let Some(reply) = self.look(&target) {
                return Ok(reply);
            }
            if clock.now() >= deadline {
                let doubt = self
                    .has_unread(target.tree())
                    .then(|| "the app has more than it shows".to_owned());
                return Err(Problem::failed(
                    ErrorKind::Timeout,
                    format!("the condition was not met within {} s", limit.as_secs_f64()),
                )
                .evidence(doubt)
                .hint("look with read_ui"));
            }
            target.app.accessibility().wait_for_change(LOOK_AGAIN);
            clock.sleep(LOOK_AGAIN / 10);
            target.refresh().or_else(|problem| {
                if problem.kind == ErrorKind::AppBusy && clock.now() < deadline {
                    Ok(())
                } else {
                    Err(problem)
                }
            })?;
        }
    }
}

/// With `app` or `session`: picture one window, a pixel to a point. What another app covers is left out.
#[derive(Deserialize, JsonSchema)]
pub struct Screenshot {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    window: Window,
}

impl Job for Screenshot {
    fn run(&self, context: &Context) -> Result<Reply> {
        context.require_values()?;
        let target = AppContext::open(context, &self.place, self.window.reference())?;
        Ok(Reply::picturing(
            &target.app.screen().picture(&target.seen.handles[target.window(&self.window)?])?,
        ))
    }
}

/// List an app's open TCP and UDP sockets. Nothing that passes through them is read.
#[derive(Deserialize, JsonSchema)]
pub struct NetworkConnections {
    #[serde(flatten)]
    place: Place,
}

impl Job for NetworkConnections {
    fn run(&self, context: &Context) -> Result<Reply> {
        let all = backend::connections_of(reach(context, &self.place, None)?.0.info())?;
        let rest = if all.len() > MAX_CONNECTIONS {
            format!("; these are the first {MAX_CONNECTIONS}.")
        } else {
            ".".to_owned()
        };
        Ok(Reply::saying(counted(all.len(), "socket") + &rest)
            .showing(all.into_iter().take(MAX_CONNECTIONS)))
    }
}
