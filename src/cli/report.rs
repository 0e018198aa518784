use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::json;
use sha2::{Digest, Sha256};

use super::Context;
use crate::base::text::{counted, printable};
use crate::base::{ErrorKind, Exit, Problem, Result, files, json};
use crate::report::bench::Record;
use crate::report::gate::{Cases, compare, explain};
use crate::report::matrix::{self, Damaged};
use crate::report::{Report, Shards, Stored, stale, terminal};

/// How many folder levels are searched for reports.
const MAX_DEPTH: usize = 8;

/// Merge reports from several machines or shards, compare two, or render one again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vent report merge inbox/ --out portability")]
pub struct Args {
    #[command(subcommand)]
    job: Job,
}

#[derive(clap::Subcommand)]
enum Job {
    /// Join reports into a portability matrix, and the shards of a run into its report
    #[command(
        after_help = "Examples:\n  vent report merge inbox/ --out portability\n  vent report merge shard-*/report.json --out whole"
    )]
    Merge {
        /// Reports of `vent harness`, `vent verify` or Ventriloquist, or folders that hold them
        #[arg(required = true)]
        reports: Vec<PathBuf>,
        /// Where matrix.json, matrix.csv and matrix.html go, and a merged run's report.json
        #[arg(long, value_name = "DIR", default_value = "reports/merged")]
        out: PathBuf,
        /// Print the matrix as JSON
        #[arg(long)]
        json: bool,
    },
    /// Show the differences between two runs. Unlike `vent gate`, differences do not fail it
    #[command(after_help = "Example:\n  vent report diff before/report.json after/report.json")]
    Diff {
        /// The earlier run's report, or its folder
        before: PathBuf,
        /// The later run's report, or its folder
        after: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Render a report.json again as HTML, CSV, JUnit and Markdown
    #[command(
        after_help = "Example:\n  vent report render reports/linux/report.json --out /tmp/linux"
    )]
    Render {
        /// A report.json or bench.json, or its folder
        report: PathBuf,
        /// The output folder [default: beside the report]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    match &args.job {
        Job::Merge { reports, out, json } => merge(ctx, reports, out, *json),
        Job::Diff { before, after, json } => diff(ctx, before, after, *json),
        Job::Render { report, out } => render(ctx, report, out.as_deref()),
    }
    .map(|()| Exit::Passed)
}

fn wrote(ctx: &Context, what: &str, folder: &Path) {
    ctx.term.note(&printable(&format!("Wrote {what} to {}", folder.display())));
}

/// A file given by name is always read as a report. In a folder, vent's other files are skipped.
fn gather(place: &Path, depth: usize, out: Option<&Path>, found: &mut Vec<PathBuf>) {
    let name = place.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    if !place.is_dir() {
        let is_other = name.starts_with('.')
            || !name.ends_with(".json")
            || name == "matrix.json"
            || name == "bench.json";
        return found.extend((depth == 0 || !is_other).then(|| place.to_owned()));
    }
    let is_recording =
        place.join("baseline.json").exists() || place.join("tools/calls.json").exists();
    let is_skipped = name.starts_with('.')
        || is_recording
        || place.is_symlink()
        || place.canonicalize().ok().as_deref() == out;
    if depth == 0 || (depth < MAX_DEPTH && !is_skipped) {
        let mut entries: Vec<PathBuf> =
            place.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        entries.sort();
        entries.iter().for_each(|entry| gather(entry, depth + 1, out, found));
    }
}

fn merge(ctx: &Context, places: &[PathBuf], out: &Path, as_json: bool) -> Result<()> {
    let mut paths = Vec::new();
    let real_out = out.canonicalize().ok();
    places.iter().for_each(|place| gather(place, 0, real_out.as_deref(), &mut paths));
    let earlier: Vec<&PathBuf> = paths.iter().filter(|path| stale::is_marked(path)).collect();
    stale::mark(&out.join("report.json"))?;
    let mut builder = matrix::Builder::default();
    let mut seen = HashSet::new();
    let mut damaged = Vec::new();
    let mut split = BTreeMap::<String, Shards>::new();
    let mut runs = (0, None);
    let mut add_run = |builder: &mut matrix::Builder, report: Report| {
        builder.add_run(&report);
        runs = (runs.0 + 1, Some(report));
    };
    for path in &paths {
        let of_earlier_run = || {
            Problem::invalid(
                ErrorKind::ReportInvalid,
                format!("{} is from an earlier run", path.display()),
            )
            .hint("the last run wrote no report; see why, and run it again")
        };
        let read = if earlier.contains(&path) { Err(of_earlier_run()) } else { Stored::read(path) };
        let stored = match read {
            Ok(stored) => stored,
            Err(problem) => {
                ctx.term.warning(
                    &format!("left out: {}", problem.message),
                    &problem.hint.unwrap_or_default(),
                );
                damaged.push(Damaged::new(path, &problem.message));
                continue;
            }
        };
        // Hash the parsed content, so that a copy with different line endings counts as a
        // duplicate.
        let content = match &stored {
            Stored::Harness(report) => json::compact(report),
            Stored::Verify(report) => json::compact(report),
        };
        match stored {
            _ if !seen.insert(Sha256::digest(content)) => {}
            Stored::Verify(report) => builder.add_verification(&report),
            Stored::Harness(report) => match Shards::key_of(&report) {
                Some(key) => split.entry(key).or_default().add(*report),
                None => add_run(&mut builder, *report),
            },
        }
    }
    if seen.is_empty() {
        return Err(Problem::invalid(
            ErrorKind::ReportInvalid,
            "there is no report that can be read",
        )
        .hint("give the files that `vent harness` or `vent verify --report` wrote"));
    }
    for (whole, missing) in split.into_values().filter_map(Shards::join) {
        if !missing.is_empty() {
            let names: Vec<String> = missing.iter().map(ToString::to_string).collect();
            ctx.term.warning(
                &format!("`{}` lacks shard {}", whole.command.join(" "), names.join(", ")),
                "its report is marked as partial, which fails a gate",
            );
        }
        add_run(&mut builder, whole);
    }
    let matrix = builder.finish(paths.len() - damaged.len() - seen.len(), damaged);
    matrix.write_into(out)?;
    wrote(ctx, "matrix.json, matrix.csv and matrix.html", out);
    match runs {
        (1, Some(report)) => {
            report.write_into(out)?;
            wrote(ctx, "the run's report.json and its views", out);
        }
        (count, _) if out.join("report.json").exists() => {
            ctx.term.warning(
                &format!(
                    "the report.json in {} was not updated, because the inputs are {}",
                    out.display(),
                    counted(count, "run")
                ),
                "only the shards of one run are joined into a report",
            );
        }
        _ => {}
    }
    ctx.term.data(&if as_json { json::by_lines(&matrix) } else { terminal::matrix(&matrix) });
    Ok(())
}

fn diff(ctx: &Context, before: &Path, after: &Path, as_json: bool) -> Result<()> {
    let earlier = Stored::read(before)?;
    let later = Stored::read(after)?;
    let mut old = Cases::of(&earlier);
    let new = Cases::of(&later);
    // Two verifications of one pack are compared, whatever their recordings are called.
    if matches!((&earlier, &later), (Stored::Verify(a), Stored::Verify(b)) if a.app.bundle_id == b.app.bundle_id)
    {
        old.groups = new.groups.keys().cloned().zip(old.groups.into_values()).collect();
    }
    let mut findings = compare(&old, &new);
    explain(&mut findings, &later, &ctx.home);
    if as_json {
        ctx.term.json(&json!({"findings": findings}));
        return Ok(());
    }
    ctx.term.data(&terminal::findings::list(&findings));
    for (name, cases) in [("before", &old), ("after", &new)] {
        let [passed, missed] =
            [true, false].map(|wanted| cases.count(|state| state.success() == Some(wanted)));
        ctx.term.line(&format!(
            "{name}: {}; {passed} survived or passed, {missed} missed",
            counted(cases.count(|_| true), "case")
        ));
    }
    ctx.term.line(&format!("{}.", terminal::findings::tally(&findings)));
    Ok(())
}

fn render(ctx: &Context, file: &Path, out: Option<&Path>) -> Result<()> {
    let beside = if file.is_dir() {
        file
    } else {
        file.parent().filter(|up| *up != Path::new("")).unwrap_or(Path::new("."))
    };
    let out = out.unwrap_or(beside);
    if let Some(record) = Record::read(file)? {
        return record.write_views_into(out).map(|()| wrote(ctx, "bench.csv and bench.html", out));
    }
    let stored = Stored::read(file)?;
    files::prepare_folder(out)?;
    match stored {
        Stored::Harness(report) => {
            report.write_views_into(out)?;
            wrote(ctx, "trials.csv, report.html, junit.xml and summary.md", out);
        }
        Stored::Verify(report) => {
            let mut builder = matrix::Builder::default();
            builder.add_verification(&report);
            builder.finish(0, Vec::new()).write_into(out)?;
            wrote(ctx, "matrix.json, matrix.csv and matrix.html", out);
        }
    }
    Ok(())
}
