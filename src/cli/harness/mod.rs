mod work;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use self::work::Work;
use super::Context;
use super::progress::Progress;
use crate::anchor::{Anchor, Outcome, View};
use crate::author::RuleOrModelHealer;
use crate::base::clock::Interrupt;
use crate::base::text::printable;
use crate::base::{ErrorKind, Exit, Problem, Result, files};
use crate::harness::{Harness, Options, Run, Shard};
use crate::model::{HEALING, Model};
use crate::report::verification_status::Known;
use crate::report::{Preamble, Report, Source, terminal};

/// Ventriloquist's default, which keeps a run on the user's desktop short.
pub const DEFAULT_OUT: &str = "reports/latest";
const DEFAULT_APP_CAP: usize = 40;

/// Resize, restart or change apps, and measure which anchors and tools still work
///
/// An anchor is a stored locator for one element. A round is one kind of change to the app, such as
/// a resize or a translation. With no APP, suite or recording, this replays the bundled recordings
/// of real apps.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").args(["app", "suite", "recording"]))]
#[command(group = clap::ArgGroup::new("live").args(["app", "suite"]))]
#[command(after_help = "Examples:
  vent harness                        the bundled recordings; needs no display
  vent harness mousepad --restart     an app that is running on this desktop
  vent harness --suite linux          start five apps in sandboxes and run every round
  vent harness --suite linux --tools  call their packs' tools instead
  vent harness --suite macos          TextEdit, Finder and Calculator, on scratch files

Exit codes: 0 measured and nothing wrong; 1 below --min-survival or --min-pass-rate; 2 usage or an
invalid file; 3 a wrong binding; 4 nothing could be measured; 130 interrupted.")]
pub struct Args {
    /// A running app: its id, its name or part of its name; with --tools, its pack. Its window is
    /// resized and then restored
    app: Option<String>,
    /// Start and measure the apps of a bundled suite or a TOML file
    #[arg(long, value_name = "NAME_OR_FILE")]
    suite: Option<String>,
    /// Replay one recording, or a folder of them
    #[arg(long, value_name = "DIR")]
    recording: Option<PathBuf>,
    /// Record at most this many anchors in each app [default: 40 with APP, otherwise all]
    #[arg(long, value_name = "N")]
    cap: Option<NonZeroUsize>,
    /// Also quit APP and start it again. It is never force-quit
    #[arg(long, requires = "app", conflicts_with_all = ["suite", "recording"])]
    restart: bool,
    /// Open this file when APP starts again
    #[arg(long, value_name = "FILE", requires = "app", conflicts_with_all = ["suite", "recording"])]
    reopen: Option<PathBuf>,
    /// Call the pack's tools, except high-risk ones, instead of resolving anchors
    #[arg(long, conflicts_with = "min_survival")]
    tools: bool,
    /// Call the tools through a real `vent serve` process. Implies --tools, and skips the knock-out
    /// round
    #[arg(long, value_name = "WAY", ignore_case = true, requires = "live", conflicts_with_all = ["min_survival", "save"])]
    via: Option<Via>,
    /// Resolve anchors using the cached tree, as a running server does
    #[arg(long, requires = "live", conflicts_with_all = ["tools", "via", "save"])]
    warm: bool,
    /// Also measure what healing proposes for each anchor that fails to resolve or whose label has
    /// changed
    #[arg(long, conflicts_with_all = ["tools", "via"])]
    heal: bool,
    /// Let healing ask a model too, up to VENT_MAX_MODEL_CALLS times
    #[arg(long, requires = "heal")]
    with_model: bool,
    /// How many times each tool is called in each round, in shuffled order, after its first call
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(..=1000))]
    cycles: u16,
    /// Call the tools on APP, or run a suite on a Mac, without asking first
    #[arg(short, long)]
    yes: bool,
    /// Exit 1 if the pass rate of the tools is below this percentage
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    min_pass_rate: Option<f64>,
    /// Run only this round; may be repeated
    #[arg(long, value_name = "ROUND", value_delimiter = ',')]
    round: Vec<String>,
    /// Run only this app of the suite, or this recording; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',', conflicts_with = "app")]
    only: Vec<String>,
    /// Try only this pack, or the packs in this folder, on the recordings; may be repeated
    #[arg(long, value_name = "FILE_OR_DIR", conflicts_with = "live")]
    pack: Vec<PathBuf>,
    /// Run only the Ith of N parts, for `vent report merge` to join
    #[arg(long, value_name = "I/N", conflicts_with = "app")]
    shard: Option<Shard>,
    /// Replay this many rounds, or run this many of a suite's apps, at once
    #[arg(short, long, value_name = "N", default_value_t = 1, conflicts_with = "app", value_parser = clap::value_parser!(u8).range(1..))]
    jobs: u8,
    /// The random seed for the anchors that --cap keeps, and for the order of calls
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The folder for report.json, trials.csv, report.html, junit.xml and summary.md
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
    /// Also write a live run as recordings, one folder for each app
    #[arg(long, value_name = "DIR", requires = "live")]
    save: Option<PathBuf>,
    /// For an app on your own desktop, include all its text in the report and recordings, not only
    /// labels
    #[arg(long)]
    include_text: bool,
    /// Exit 1 if the share of anchors that still resolve is below this percentage
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    min_survival: Option<f64>,
    /// Print the report as JSON instead of a table
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Via {
    Mcp,
}

fn percentage(text: &str) -> Result<f64, String> {
    match text.trim_end_matches('%').parse::<f64>() {
        // 0.95 may mean 95%, and taking it as 0.95% would let nearly anything pass.
        Ok(value) if value > 0.0 && value < 1.0 && !text.ends_with('%') => Err(format!(
            "write {} for that share, or {value}% if you mean it",
            (value * 1e4).round() / 100.0
        )),
        Ok(value) if (0.0..=100.0).contains(&value) => Ok(value),
        _ => Err("give a percentage from 0 to 100".to_owned()),
    }
}

pub fn run(ctx: &Context, args: &Args, resolver: fn(&View, &Anchor) -> Outcome) -> Result<Exit> {
    crate::report::stale::mark(&args.out.join("report.json"))?;
    let model = args.with_model.then(|| Model::find(&HEALING)).transpose()?;
    let work = args.work(ctx)?;
    [Some(&args.out), args.save.as_ref()]
        .into_iter()
        .flatten()
        .try_for_each(|folder| files::prepare_folder(folder))?;
    let source = match work {
        Work::Recordings(..) => Source::Recording,
        Work::Suite(_) => Source::Suite,
        Work::App(..) => Source::App,
    };
    let is_personal =
        source == Source::App || matches!(&work, Work::Suite(suite) if suite.is_on_own_desktop());
    let typed = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let preamble = Preamble {
        command: ["vent".to_owned()].into_iter().chain(typed).collect(),
        source,
        seed: args.seed,
        shard: args.shard.map(|shard| (shard, work.digest())),
    };
    let healer = args.heal.then(|| {
        Arc::new(RuleOrModelHealer { model, with_values: args.include_text || !is_personal })
    });
    let options = Options {
        healer: healer.clone().map(|healer| healer as _),
        anchors: None,
        cap: args.cap.map(NonZeroUsize::get).or((source == Source::App).then_some(DEFAULT_APP_CAP)),
        seed: args.seed,
        rounds: args.round.clone(),
        mutates: source == Source::Recording && args.recording.is_none(),
        with_text: args.include_text || !is_personal,
        save: args.save.clone(),
        tool_cycles: (args.calls_tools()
            || matches!(&work, Work::Suite(suite) if suite.is_for_tools()))
        .then_some(args.cycles.into()),
        is_warm: args.warm,
        via_mcp: args.via.is_some(),
        shard: args.shard.unwrap_or(Shard::WHOLE),
        jobs: args.jobs.into(),
        resolver,
    };
    let clock = ctx.clock;
    let interrupt = Interrupt::on_signals();
    let mut progress = Progress::new(ctx, &preamble, &args.out);
    let mut harness = Harness {
        options: &options,
        home: &ctx.home,
        clock,
        interrupt: &interrupt,
        observer: &mut progress,
        run: Run::default(),
        parts: Vec::new(),
    };
    let ended = match work {
        Work::Recordings(recordings, packs) => harness.replay(&recordings, &packs),
        Work::Suite(suite) => harness.suite(&suite),
        Work::App(desktop, app, restart, pack) => {
            harness.running(desktop, &app, restart, pack.as_deref())
        }
    };
    let report = Report::new(&preamble, &harness.run, &harness.parts, ended.is_err());
    drop(progress);
    healer.iter().flat_map(|healer| &healer.model).for_each(|model| ctx.term.model_usage(model));
    show(ctx, args, &report, is_personal)?;
    if let Err(problem) = Known::keep_rates(&ctx.home, &report) {
        ctx.term.warning(
            &problem.message,
            "set VENT_HOME to a folder that you may write to, so that the pass rates are kept",
        );
    }
    if report.has_wrong() {
        return Ok(Exit::WrongBinding);
    }
    ended?;
    judge(args, &report)
}

fn show(ctx: &Context, args: &Args, report: &Report, is_personal: bool) -> Result<()> {
    ctx.term.data(&match args.json {
        true => report.to_json(),
        false => format!("{}\n{}", terminal::details(report), terminal::summary(report))
            .trim_start()
            .to_owned(),
    });
    report.write_into(&args.out)?;
    ctx.term.note(&printable(&format!(
        "Wrote report.json, report.html and the other views to {}",
        args.out.display()
    )));
    if let Some(folder) = args.save.as_ref().filter(|_| is_personal && args.include_text) {
        let text = format!("the recording in {} holds all of the app's text", folder.display());
        ctx.term.warning(&text, "read it before you share it");
    }
    if is_personal && !args.include_text && report.total.judged() > 0 {
        ctx.term.note("Text that is not known to be the app's own is replaced by words like `xxb`; --include-text keeps it.");
    }
    Ok(())
}

fn is_below(percent: f64, count: usize, of: usize) -> bool {
    (100 * count) as f64 + 1e-9 < percent * of as f64
}

fn judge(args: &Args, report: &Report) -> Result<Exit> {
    let total = &report.total;
    let nothing = |message: &str| {
        Problem::unmeasurable(ErrorKind::NothingMeasured, message)
            .hint("see what was skipped, and check --round and --shard; `vent doctor` names what is missing")
    };
    let calls = report.tools.as_ref().map(|tools| &tools.total);
    let low = |kind, what: String, floor: f64| {
        Err(Problem::failed(kind, format!("{what}, which is below {floor}%"))
            .hint("each miss is listed with its reason, and report.html shows where"))
    };
    match (args.min_pass_rate, calls) {
        (Some(_), None) => {
            return Err(nothing(
                "no tool was called, so --min-pass-rate cannot be judged; live apps need --tools",
            ));
        }
        (_, None) if args.calls_tools() => {
            return Err(nothing("no tool was called; an app needs a pack for that"));
        }
        (Some(_), Some(calls)) if calls.counted == 0 => {
            return Err(nothing(
                "no call counts towards the pass rate, so --min-pass-rate cannot be judged",
            ));
        }
        (Some(floor), Some(calls)) if is_below(floor, calls.passed, calls.counted) => {
            return low(
                ErrorKind::PassRateLow,
                format!("{} of {} calls passed", calls.passed, calls.counted),
                floor,
            );
        }
        _ => {}
    }
    match args.min_survival {
        _ if !report.has_measured() => Err(nothing("no trial could be judged")),
        Some(_) if total.present == 0 => {
            Err(nothing("no anchor's element was present, so --min-survival cannot be judged"))
        }
        Some(floor) if is_below(floor, total.survived, total.present) => low(
            ErrorKind::SurvivalLow,
            format!("{} of {} anchors survived", total.survived, total.present),
            floor,
        ),
        _ => Ok(Exit::Passed),
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::cli::{Cli, Command};

    fn first_lookalike(view: &View, anchor: &Anchor) -> Outcome {
        let tree = view.tree();
        let found =
            tree.ids().find(|&id| tree.is_shown(id) && tree.describe(id) == anchor.describe());
        found.map_or(Outcome::Lost, |node| Outcome::Resolved { node, drift: false })
    }

    /// Runs the command with a resolver that takes the first match, and returns the witnesses that
    /// caught it.
    fn caught_by(words: &[&str]) -> Vec<String> {
        let out = tempfile::tempdir().unwrap();
        let cli = Cli::parse_from(
            [&["vent", "harness", "--out", out.path().to_str().unwrap()], words].concat(),
        );
        let Some(Command::Harness(args)) = cli.command else { panic!("not the harness command") };
        assert_eq!(run(&Context::of_process(), &args, first_lookalike).unwrap() as u8, 3);
        let csv = std::fs::read_to_string(out.path().join("trials.csv")).unwrap();
        let after_wrong =
            csv.lines().filter_map(|line| line.split_once(",wrong,")?.1.split(',').next());
        after_wrong
            .map(str::to_owned)
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    #[test]
    fn a_resolver_that_picks_the_first_lookalike_is_caught_in_recordings() {
        assert_eq!(caught_by(&[]), ["construction", "recording"]);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn live_a_resolver_that_picks_the_first_lookalike_is_caught_by_stamps() {
        assert_eq!(caught_by(&["--suite", "test-app", "--round", "content"]), ["stamp"]);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn live_a_resolver_that_picks_the_first_lookalike_is_caught_by_handles_and_layout() {
        let words = ["--suite", "linux", "--only", "thunar", "--round", "baseline,restart"];
        assert_eq!(caught_by(&words), ["handle", "layout"]);
    }
}
