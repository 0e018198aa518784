mod recordings;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Context, review, source};
use crate::anchor::{self, Cause, View};
use crate::backend::{self, App, Capture};
use crate::base::clock::Interrupt;
use crate::base::text::{EXAMPLES, counted, printable};
use crate::base::{ErrorKind, Exit, Problem, Result, files, json};
use crate::harness::mutations;
use crate::pack::store::Entry;
use crate::pack::{Arguments, Pack};
use crate::process::lock::ProcessLock;

use crate::report::verification::{Timing, VerifyReport};
use crate::report::verification_status::Known;
use crate::report::{Stored, stale, terminal, word};
use crate::runtime;
use crate::runtime::verify::{AnchorStatus, Checked, Verification, seen_by, verify};

/// Listing more would hide the failures.
const MAX_UNREACHABLE_NAMED: usize = 5;

/// Check that a pack's anchors resolve in the running app. Only reads the app
///
/// The report holds no values, window titles, user names or paths, so you can send it to the pack's
/// maintainer.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vent verify mousepad
  vent verify mousepad --report out.json --save recordings
  vent verify mousepad --recording recordings    anywhere, with no app

Exit codes: 0 no anchor failed; 1 an anchor is lost, ambiguous or drifted (its label changed); 4 nothing could be checked.")]
pub struct Args {
    /// A pack's app name or id, or its file
    pack: String,
    /// Write the report to this file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Add a recording of the app to this folder, with its private text replaced
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Check the pack on a recording, or on each in a folder, instead of the running app
    #[arg(long, value_name = "DIR", conflicts_with_all = ["save", "app"])]
    recording: Option<PathBuf>,
    /// Use this running app, by its name or pid, instead of the one that the pack names
    #[arg(long, value_name = "APP")]
    app: Option<String>,
    /// Show the rejected candidates, and why each unreachable anchor cannot be checked now
    #[arg(long)]
    explain: bool,
    /// Print the report instead of a summary
    #[arg(long)]
    json: bool,
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    args.report
        .iter()
        .filter(|file| Stored::read(file).is_ok())
        .try_for_each(|file| stale::mark(file))?;
    if let Some(folder) = &args.recording {
        return recordings::replay(ctx, args, folder);
    }
    let mut entry = source::pack(ctx, &args.pack)?;
    args.protect(&entry)?;
    args.save.iter().try_for_each(|folder| files::prepare_folder(folder))?;
    let (report, program) = measure(ctx, args, &entry.pack).map_err(unmeasured)?;
    args.write(ctx, &report)?;
    let mut kept = report.clone();
    kept.pack.file =
        Path::new(&args.pack).canonicalize().ok().map(|file| file.display().to_string());
    match program.map(|program| Known::keep(&ctx.home, &entry.pack, &kept, &program)) {
        None => ctx.term.note("The pack does not name that app, so the result is not kept."),
        Some(Err(problem)) => ctx.term.warning(
            &problem.message,
            "set VENT_HOME to a folder that you may write to, so that the result is kept",
        ),
        Some(Ok(())) => {}
    }
    if args.report.is_none() && args.save.is_none() && !args.json {
        review::offer_fixes(ctx, &mut entry, &Interrupt::default())?;
    }
    judge(&report)
}

fn unmeasured(problem: Problem) -> Problem {
    match problem.exit {
        Exit::Failed => Problem { exit: Exit::NothingMeasured, ..problem },
        _ => problem,
    }
}

impl Args {
    fn protect(&self, entry: &Entry) -> Result<()> {
        let real = |path: &Option<PathBuf>| path.as_ref()?.canonicalize().ok();
        if real(&self.report).is_some_and(|report| Some(report) == real(&entry.file)) {
            return Err(Problem::invalid(ErrorKind::Usage, "the report would overwrite the pack")
                .hint("give --report another file"));
        }
        Ok(())
    }

    fn show(
        &self,
        ctx: &Context,
        report: &VerifyReport,
        found: &Verification,
        recording: Option<&Path>,
    ) {
        if self.json {
            return ctx.term.json(report);
        }
        print(ctx, report, found, self.explain);
        let command = |name| source::command_on(name, &self.pack, self.app.as_deref(), recording);
        if found.anchors.iter().any(|checked| checked.can_heal) {
            ctx.term.say(&format!("To have the fixes proposed for approval: {}", command("heal")));
        }
        if !self.explain && (report.summary.failed > 0 || report.summary.not_reachable > 0) {
            ctx.term.say(&format!(
                "For every anchor and its candidates: {} --explain",
                command("verify")
            ));
        }
    }

    fn write(&self, ctx: &Context, report: &VerifyReport) -> Result<()> {
        if let Some(file) = &self.report {
            stale::replace(file, json::pretty(report).as_bytes())?;
            ctx.term.note(&printable(&format!("Wrote the report to {}", file.display())));
        }
        Ok(())
    }
}

fn judge(report: &VerifyReport) -> Result<Exit> {
    match (report.summary.failed, report.summary.resolved) {
        (0, 0) => Err(Problem::unmeasurable(
            ErrorKind::NothingMeasured,
            "no anchor of the pack could be checked",
        )
        .hint(
            "bring the app to the view that its tools work in; --explain says what each one needs",
        )),
        (0, _) => Ok(Exit::Passed),
        _ => Ok(Exit::Failed),
    }
}

/// Returns the report, and the app's program if it is one that the pack names.
fn measure(ctx: &Context, args: &Args, pack: &Pack) -> Result<(VerifyReport, Option<PathBuf>)> {
    let desktop = backend::current()?;
    let info = match &args.app {
        Some(name) => backend::find_app(desktop.as_ref(), name)?,
        None => runtime::find_app(desktop.as_ref(), pack)?,
    };
    let app = desktop.open(&info)?;
    let clock = ctx.clock;
    // Wait for any running call, whose intermediate states would give false results.
    let lock =
        ProcessLock::for_app(&ctx.home.locks, info.pid, &info.name, clock, &Interrupt::default())?;
    let start = clock.now();
    let targets = pack.tools.iter().flat_map(|tool| tool.targets());
    app.accessibility().expect_labels(
        &targets.flat_map(|target| target.written.written_labels()).cloned().collect::<Vec<_>>(),
    );
    let whole = Arc::new(app.accessibility().capture()?);
    let captured = clock.now();
    let found = verify(pack, app.as_ref(), &whole)?;
    let [capture_ms, resolve_ms] =
        [captured - start, clock.now() - captured].map(|span| span.as_millis() as u64);
    drop(lock);
    let version = app.version();
    let report = VerifyReport::new(
        pack,
        &version,
        &found,
        Timing { capture_ms, resolve_ms, elements: whole.tree.len() },
    );

    args.show(ctx, &report, &found, None);
    warn_of_weaknesses(ctx, pack, app.as_ref(), &whole)?;
    if let Some(folder) = &args.save {
        recordings::save(ctx, folder, pack, app.as_ref(), &whole, &found)?;
    }
    Ok((report, runtime::is_app_of(pack, &info).then_some(version.program)))
}

/// Tries the anchors that tools act on under the harness's mutations.
fn warn_of_weaknesses(
    ctx: &Context,
    pack: &Pack,
    app: &dyn App,
    whole: &Arc<Capture>,
) -> Result<()> {
    for tool in &pack.tools {
        let seen = seen_by(pack, tool, app, whole)?;
        let view = View::new(&seen.tree);
        let arguments = Arguments::check(tool, &Arguments::examples(tool))?;
        for target in tool
            .steps
            .iter()
            .filter(|step| step.op.acts() && !step.in_dialog)
            .filter_map(|step| step.target.as_ref())
        {
            if !target.is_known_from(&arguments) {
                continue;
            }
            let anchor = target.anchor(&arguments);
            let found = anchor::resolve(&view, &anchor).node();
            if let Some(weakness) =
                found.and_then(|id| mutations::weakness(&seen.tree, &anchor, id))
            {
                ctx.term.warning(
                    &format!("in {}, {} {weakness}", tool.name, target.written.describe()),
                    mutations::REMEDY,
                );
            }
        }
    }
    Ok(())
}

fn print(ctx: &Context, report: &VerifyReport, found: &Verification, explain: bool) {
    let named = |checked: &Checked| format!("{} ({})", checked.tool, checked.op);
    let failure = |checked: &Checked| {
        let word = word(checked.standing);
        let Some(explanation) = &checked.explanation else {
            return (
                format!("{word}: {}", checked.reason),
                vec![format!("✗ {}: {}", named(checked), checked.anchor.describe())],
            );
        };
        let details = if explain {
            explanation.lines().split_off(1)
        } else {
            vec![format!("fix: {}", explanation.remedy)]
        };
        let first = format!("✗ {}: {}", named(checked), explanation.reason);
        let cause = explanation.cause.map_or("", Cause::in_words);
        (
            format!("{word}: {cause}"),
            [first].into_iter().chain(details.iter().map(|line| format!("    {line}"))).collect(),
        )
    };
    let failed = found.anchors.iter().filter(|checked| checked.standing.is_failure());
    ctx.term.data(&terminal::by_cause(
        failed.map(failure),
        if explain { usize::MAX } else { EXAMPLES },
    ));
    let is_few = report.summary.not_reachable <= MAX_UNREACHABLE_NAMED;
    for checked in found
        .anchors
        .iter()
        .filter(|checked| checked.standing == AnchorStatus::NotReachable && (explain || is_few))
    {
        ctx.term.line(&format!(
            "· {} {} is not reachable now: {}",
            named(checked),
            checked.anchor.describe(),
            checked.reason
        ));
    }
    let width =
        report.tools.iter().map(|tool| tool.name.chars().count().min(40)).max().unwrap_or(0);
    for tool in &report.tools {
        let unmet =
            if tool.preconditions_held { "" } else { " (a precondition does not hold now)" };
        let unavailable =
            if tool.unavailable.is_some() { ", but cannot run on this desktop" } else { "" };
        ctx.term.line(&format!(
            "  {:width$}  {}{unavailable}{unmet}",
            tool.name,
            tool.status.in_words()
        ));
    }
    let mut lacks: Vec<&Problem> =
        found.tools.iter().filter_map(|tool| tool.unavailable.as_ref()).collect();
    lacks.sort_by_key(|problem| &problem.hint);
    for alike in lacks.chunk_by(|a, b| a.hint == b.hint) {
        ctx.term.warning(
            &format!(
                "{} would be refused; for example, {}",
                counted(alike.len(), "tool"),
                alike[0].message
            ),
            alike[0].hint.as_deref().unwrap_or_default(),
        );
    }
    let summary = &report.summary;
    let reachable = summary.total - summary.not_reachable;
    let share = (100 * summary.resolved).checked_div(reachable).map(|share| format!(" ({share}%)"));
    let drifted = (summary.drift_flagged > 0)
        .then(|| format!(", {} of them with drift", summary.drift_flagged));
    let apart = (summary.not_reachable > 0)
        .then(|| format!("; {} more not reachable now", summary.not_reachable));
    let rest: String = [share, drifted, apart].into_iter().flatten().collect();
    ctx.term.line(&format!(
        "{}: {}/{reachable} anchors resolve{rest}",
        report.app.name, summary.resolved
    ));
}
