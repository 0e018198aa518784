use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use super::{Context, source};
use crate::anchor::{self, Change, ChangeKind, View};
use crate::backend::replay::RecordedApp;
use crate::backend::{self, App, Capture};
use crate::base::text::{EXAMPLES, counted};
use crate::base::{ErrorKind, Exit, Problem, Result};
use crate::harness::masking::is_masked;
use crate::pack::Pack;
use crate::pack::store::Store;
use crate::report::{terminal, word};
use crate::runtime::verify::{AnchorStatus, Checked, verify};
use crate::tree::NodeId;
use crate::tree::file::Header;

/// List what changed since a recording, and the tools that each change breaks
///
/// It compares two recordings, or a recording and the running app, and only reads. Rows of lists are
/// data, and are listed only where a tool depends on one.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vent verify ./pack.json --save before    before the change
  vent diff before --pack ./pack.json      after it, with the app running
  vent diff recordings/old recordings/new

Exit codes: 0 no tool is broken; 1 a tool is broken; 4 the app could not be read.")]
pub struct Args {
    /// The earlier recording: its folder, or one of its files
    old: PathBuf,
    /// The later one [default: the running app]
    new: Option<PathBuf>,
    /// Use this running app, by its name or pid, instead of the one that the recording names
    #[arg(long, value_name = "APP", conflicts_with = "new")]
    app: Option<String>,
    /// Check this pack, by its name, file or folder; may be repeated [default: the app's installed packs]
    #[arg(long, value_name = "PACK")]
    pack: Vec<String>,
    /// List every change, and not three of each kind that breaks nothing
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Listed {
    /// `None` for a tool that broke with no change to a control.
    kind: Option<ChangeKind>,
    what: String,
    old_at: Option<String>,
    new_at: Option<String>,
    breaks: Vec<String>,
    /// An earlier step of these may bring the element back.
    may_break: Vec<String>,
    fixes: Vec<String>,
}

struct Side {
    app: Box<dyn App>,
    seen: Arc<Capture>,
}

impl Side {
    fn of(app: Box<dyn App>) -> Result<Self> {
        Ok(Self { seen: Arc::new(app.accessibility().capture()?), app })
    }

    fn node_of(&self, checked: &Checked) -> Option<NodeId> {
        self.seen.handles.iter().position(|handle| Some(handle) == checked.element.as_ref())
    }
}

fn packs(ctx: &Context, args: &Args, header: &Header) -> Result<Vec<Pack>> {
    if args.pack.is_empty() {
        let installed = Store::load(&ctx.home).entries.into_iter().map(|entry| entry.pack);
        return Ok(installed
            .filter(|pack| pack.runs_on(header.platform) && source::is_recording_of(pack, header))
            .collect());
    }
    let read = |name: &String| match Path::new(name).is_dir() {
        true => source::packs_in(&[name.into()]),
        false => Ok(vec![Store::load(&ctx.home).take_for(name, header.platform)?.pack]),
    };
    Ok(args.pack.iter().map(read).collect::<Result<Vec<_>>>()?.concat())
}

fn running(args: &Args, header: &Header, packs: &[Pack]) -> Result<Box<dyn App>> {
    let desktop = backend::current()?;
    let info = match (&args.app, packs.first()) {
        (None, Some(pack)) => crate::runtime::find_app(desktop.as_ref(), pack)?,
        (name, _) => backend::find_app(desktop.as_ref(), name.as_ref().unwrap_or(&header.app))?,
    };
    Ok(desktop.open(&info)?)
}

/// Adds each tool that the new tree breaks to the change that is at fault. Counts the anchors that were compared, and the others.
fn blame(
    pack: &Pack,
    [old, new]: [&Side; 2],
    changes: &[Change],
    listed: &mut Vec<Listed>,
) -> Result<[usize; 2]> {
    let [before, after] = [old, new].map(|side| verify(pack, side.app.as_ref(), &side.seen));
    let (before, after) = (before?, after?);
    let view = View::new(&new.seen.tree);
    for (at, (was, is)) in before.anchors.iter().zip(&after.anchors).enumerate() {
        let element = old.node_of(was);
        let is_acted_on = pack.tools.iter().flat_map(|tool| tool.all_steps()).any(|step| {
            step.op.acts() && step.targets().any(|target| target.written.is_same(is.anchor))
        });
        let is_resolved = is.standing == AnchorStatus::Resolved;
        let is_at_fault = |change: &Change, up: NodeId| {
            change.old == Some(up)
                && (change.kind == ChangeKind::Disabled) == is_resolved
                && (is_acted_on || !is_resolved)
        };
        let lineage = element.into_iter().flat_map(|id| old.seen.tree.lineage(id));
        let own = lineage
            .filter(|_| is.standing != AnchorStatus::Ambiguous)
            .find_map(|up| changes.iter().position(|change| is_at_fault(change, up)));
        let is_twin = |change: &Change| {
            is.standing == AnchorStatus::Ambiguous
                && change.old != element
                && change.new.zip(element).is_some_and(|(now, then)| {
                    new.seen.tree.describe(now) == old.seen.tree.describe(then)
                })
        };
        let own = own.or_else(|| changes.iter().position(is_twin));
        let is_lost = was.standing == AnchorStatus::Resolved && !is_resolved;
        let is_worse = is.standing.is_failure() && !was.standing.is_failure();
        // One that could not be reached before may be no further off now.
        let is_broken = (is_worse && (is_lost || is.standing != AnchorStatus::Lost))
            || (is_lost && own.is_some_and(|own| changes[own].kind != ChangeKind::Hidden));
        if !(is_worse || is_lost || (is_resolved && own.is_some())) {
            continue;
        }
        let explanation =
            is.explanation.clone().unwrap_or_else(|| anchor::explain_with_remedy(&view, is.anchor));
        let index = own.unwrap_or_else(|| {
            listed.push(Listed { what: explanation.reason.clone(), ..Listed::default() });
            listed.len() - 1
        });
        let users = after.tools.iter().filter(|check| check.anchors.contains(&at));
        let tools =
            if is_broken { &mut listed[index].breaks } else { &mut listed[index].may_break };
        tools.extend(users.map(|check| format!("{}.{}", pack.app_name, check.tool.name)));
        tools.sort();
        tools.dedup();
        // The two trees show what the element has become, so its fix is no guess.
        let partner = own
            .map(|own| &changes[own])
            .filter(|change| change.old == element && change.kind <= ChangeKind::Moved);
        let edit = partner.and_then(|change| anchor::edit_for(&view, is.anchor, change.new?));
        let is_in_dialog = explanation.cause == Some(anchor::Cause::MovedIntoDialog);
        let fix = edit.filter(|_| !is_in_dialog).unwrap_or(explanation.remedy);
        listed[index].fixes.extend(
            (!fix.is_empty()).then(|| format!("{} in {}: {fix}", is.anchor.describe(), is.tool)),
        );
    }
    let compared =
        before.anchors.iter().filter(|checked| checked.standing == AnchorStatus::Resolved).count();
    Ok([compared, before.anchors.len() - compared])
}

fn print(ctx: &Context, listed: &[Listed], limit: usize) {
    let (breaking, harmless): (Vec<&Listed>, Vec<&Listed>) =
        listed.iter().partition(|own| !own.breaks.is_empty() || !own.may_break.is_empty());
    let example = |own: &&Listed| {
        (own.kind.map(word).unwrap_or_default().replace('_', " "), vec![own.what.clone()])
    };
    ctx.term.data(&terminal::by_cause(harmless.iter().map(example), limit));
    for own in breaking {
        ctx.term.line(&format!("{} {}", if own.breaks.is_empty() { '?' } else { '✗' }, own.what));
        for (verb, tools) in [("breaks", &own.breaks), ("may break", &own.may_break)]
            .into_iter()
            .filter(|(_, tools)| !tools.is_empty())
        {
            ctx.term.line(&format!("    {verb}: {}", tools.join(", ")));
        }
        own.fixes.iter().for_each(|fix| ctx.term.line(&format!("    fix for {fix}")));
    }
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let file = source::recorded(&args.old)?;
    let packs = packs(ctx, args, &file.header)?;
    let unread = |problem: Problem| match problem.exit {
        Exit::Failed => Problem { exit: Exit::NothingMeasured, ..problem },
        _ => problem,
    };
    let new = match &args.new {
        Some(path) => source::recorded(path)
            .map(|file| Box::new(RecordedApp::new(&file.header, file.tree)))?,
        None => running(args, &file.header, &packs).map_err(unread)?,
    };
    let labels = packs
        .iter()
        .flat_map(|pack| &pack.tools)
        .flat_map(|tool| tool.targets())
        .flat_map(|target| target.written.written_labels());
    new.accessibility().expect_labels(&labels.cloned().collect::<Vec<_>>());
    let new = Side::of(new).map_err(unread)?;
    let old = Side::of(Box::new(RecordedApp::new(&file.header, file.tree)))?;
    new.seen.obstacle.clone().map_or(Ok(()), Err)?;
    crate::action::require_content(&new.seen.tree).map_err(unread)?;
    let [then, now] = [&old.seen.tree, &new.seen.tree];
    let changes = anchor::changes(&View::new(then), &View::new(now), is_masked);
    let entry = |change: &Change| Listed {
        kind: Some(change.kind),
        what: change.words.clone(),
        old_at: change.old.map(|id| then.path(id)),
        new_at: change.new.map(|id| now.path(id)),
        ..Listed::default()
    };
    let mut listed: Vec<Listed> = changes.iter().map(entry).collect();
    let counts = packs
        .iter()
        .map(|pack| blame(pack, [&old, &new], &changes, &mut listed))
        .collect::<Result<Vec<_>>>()?;
    let [compared, unchecked]: [usize; 2] =
        [0, 1].map(|at| counts.iter().map(|count| count[at]).sum());
    if compared == 0 && unchecked > 0 && listed.iter().all(|own| own.breaks.is_empty()) {
        return Err(Problem::unmeasurable(
            ErrorKind::NothingMeasured,
            "no anchor of the packs resolves in the earlier recording, so no tool can be compared",
        )
        .hint("record the view that the tools use, or name the right pack with --pack"));
    }
    let mut broken: Vec<&String> = listed.iter().flat_map(|own| &own.breaks).collect();
    broken.sort();
    broken.dedup();
    let tools: usize = packs.iter().map(|pack| pack.tools.len()).sum();
    let masked = [then, now]
        .map(|tree| {
            tree.ids().filter(|&id| tree.role(id).is_control() && is_masked(tree.label(id))).count()
        })
        .into_iter()
        .max()
        .unwrap_or(0);
    if args.json {
        ctx.term.json(&json!({"changes": listed, "tools": tools, "broken": broken, "unchecked_anchors": unchecked, "masked_labels": masked}));
    } else {
        print(ctx, &listed, if args.all { usize::MAX } else { EXAMPLES });
        let verdict = match tools {
            0 => "no pack was checked, so name one with --pack".to_owned(),
            _ => format!("{} of {} broken", broken.len(), counted(tools, "tool")),
        };
        ctx.term.line(&format!("{}; {verdict}.", counted(listed.len(), "change")));
    }
    if unchecked > 0 {
        ctx.term.note(&format!(
            "{} did not resolve in the earlier recording either, and could not be compared.",
            counted(unchecked, "anchor")
        ));
    }
    if masked > 0 {
        ctx.term.note(&format!(
            "Words like `xxb` and `70001` stand for private text, so {} could not be compared.",
            counted(masked, "label")
        ));
    }
    Ok(if broken.is_empty() { Exit::Passed } else { Exit::Failed })
}
