use std::path::PathBuf;

use serde_json::{Value, json};

use super::Context;
use crate::base::text::{counted, printable};
use crate::base::{ErrorKind, Exit, Problem, Result, files};
use crate::report::bench::Record;
use crate::report::gate::{self, Cases, Change, Finding, Scope, State, ratios};
use crate::report::{Stored, markdown, stale, terminal};

/// Compare a report with expected results, and fail on a regression
///
/// Replays are compared trial by trial, and live runs by exact statistical tests on their rates.
/// The gate also fails on a wrong binding (an anchor that resolved to the wrong element), on a
/// missing app, round or tool, and on a run that measured nothing.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vent gate --expected expected.json reports/latest/report.json --update    accept this run
  vent gate --expected expected.json reports/latest/report.json

Exit codes: 0 nothing got worse; 1 a regression; 2 an invalid file; 3 a wrong binding.")]
pub struct Args {
    /// The report of `vent harness`, `vent verify` or `vent bench`
    report: PathBuf,
    /// Expectations, or an earlier report
    #[arg(long, value_name = "FILE")]
    expected: PathBuf,
    /// Write this run's results as the expectations. A wrong binding is never accepted
    #[arg(long)]
    update: bool,
    /// Compare or update only this app; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// Compare or update only this round; may be repeated
    #[arg(long, value_name = "ROUND", value_delimiter = ',')]
    round: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print Markdown, for a pull request or a job summary
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

fn gate_benchmark(ctx: &Context, args: &Args, record: &Record) -> Result<Exit> {
    if args.update || !args.only.is_empty() || !args.round.is_empty() {
        return Err(Problem::invalid(
            ErrorKind::Usage,
            "--update, --only and --round do not apply to a benchmark",
        )
        .hint("edit the file of ratios, or give an earlier bench.json as --expected"));
    }
    let findings = ratios::compare(&ratios::expected(&args.expected)?, record);
    let exit = gate::exit_code(&findings);
    if args.json {
        let entry =
            |finding: &Finding| json!({"holds": !finding.fails(), "says": finding.message()});
        print_json(ctx, exit, findings.len(), findings.iter().map(entry).collect());
    } else {
        ctx.term.data(&terminal::findings::checklist(&findings, args.markdown));
        ctx.term.data(&format!("\n{}.\n", verdict(exit, false)));
    }
    Ok(exit)
}

fn verdict(exit: Exit, is_update: bool) -> &'static str {
    match exit {
        Exit::Passed if is_update => "The expectations are updated",
        Exit::Passed => "The gate passed",
        _ if is_update => "The expectations were left as they were",
        _ => "The gate failed",
    }
}

fn print_json(ctx: &Context, exit: Exit, cases: usize, findings: Value) {
    ctx.term.json(&json!({"ok": exit == Exit::Passed, "cases": cases, "findings": findings}));
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let is_stale = stale::is_marked(&args.report)
        || (!args.report.join("report.json").exists()
            && stale::is_marked(&args.report.join("bench.json")));
    if is_stale {
        let message = format!(
            "{} is from an earlier run, because the last one wrote no report",
            args.report.display()
        );
        return Err(Problem::failed(ErrorKind::ReportInvalid, message)
            .hint("see why that run ended, and run it again"));
    }
    if let Some(record) = Record::read(&args.report)? {
        return gate_benchmark(ctx, args, &record);
    }
    let report = Stored::read(&args.report)?;
    let file = args.expected.display();
    let (mut rest, is_updatable) =
        match args.expected.exists().then(|| Cases::read(&args.expected)).transpose()? {
            Some((_, false)) if args.update => {
                return Err(Problem::invalid(
                    ErrorKind::Usage,
                    format!("{file} is a report, and --update would overwrite it"),
                )
                .hint("give --expected a separate file"));
            }
            Some(read) => read,
            None if args.update => (Cases::default(), true),
            None => {
                return Err(Problem::invalid(
                    ErrorKind::FileUnreadable,
                    format!("there is no file {file}"),
                )
                .hint("--update writes it from this report"));
            }
        };
    let scope = Scope { apps: &args.only, rounds: &args.round };
    let mut all = Cases::of(&report);
    scope.check([&rest, &all])?;
    let expected = rest.split_off(&scope);
    let found = all.split_off(&scope);
    if args.update && !rest.groups.is_empty() && rest.is_live != found.is_live {
        let message = format!(
            "{file} would hold both live and replayed results, which are compared in different ways"
        );
        return Err(Problem::invalid(ErrorKind::Usage, message).hint("keep a file for each"));
    }
    let run_problem = match &report {
        Stored::Harness(report) if report.partial => {
            Some("the run was cut short, or lacks some of its shards")
        }
        Stored::Harness(report) if report.shard.is_some() && args.update => {
            Some("the report is one shard; join them with `vent report merge`")
        }
        _ if found.count(State::is_measured) == 0 => Some("the run measured nothing"),
        _ if expected.groups.is_empty() && !args.update => {
            Some("there are no expectations for this run, so nothing was compared")
        }
        _ => None,
    };
    let mut findings: Vec<Finding> = gate::compare(&expected, &found);
    findings.extend(run_problem.map(Finding::of_run));
    if let Stored::Harness(report) = &report {
        findings.extend(report.run.skipped.iter().map(Finding::of_skip));
    }
    findings.sort_by_key(|finding| finding.change);
    gate::explain(&mut findings, &report, &ctx.home);
    let exit = match gate::exit_code(&findings) {
        Exit::Failed if args.update && run_problem.is_none() => Exit::Passed,
        exit => exit,
    };
    let compared = found.count(|_| true);
    if args.update && exit == Exit::Passed {
        rest.groups.extend(found.groups);
        rest.tools.extend(found.tools);
        rest.is_live = found.is_live;
        let path = args.expected.canonicalize().unwrap_or_else(|_| args.expected.clone());
        files::write_atomically(&path, rest.to_json().as_bytes())?;
    }
    let tally = terminal::findings::tally(&findings);
    let last = format!("{}: {}, {tally}.", verdict(exit, args.update), counted(compared, "case"));
    if args.json {
        print_json(ctx, exit, compared, json!(findings));
    } else if args.markdown {
        ctx.term.data(&markdown::findings(&last, &findings));
    } else {
        ctx.term.data(&terminal::findings::list(&findings));
        ctx.term.line(&last);
    }
    let has_changed =
        findings.iter().any(|finding| !matches!(finding.change, Change::Noise | Change::Skipped));
    if is_updatable
        && !args.update
        && exit != Exit::WrongBinding
        && run_problem.is_none()
        && has_changed
    {
        ctx.term.note(&printable(&format!(
            "If these changes are intended, --update writes them into {file}."
        )));
    }
    Ok(exit)
}
