use std::path::PathBuf;

use serde_json::json;

use super::output;
use crate::base::text::{counted, printable};
use crate::base::{ErrorKind, Exit, Problem, Result, files};
use crate::report::bench::Record;
use crate::report::gate::{self, Cases, Change, Finding, Scope, State};
use crate::report::{Stored, markdown};

/// Compare a report with what is expected of it
///
/// Replays are compared trial by trial, and live runs by exact tests on their rates. A wrong
/// binding fails, and so do an app, round or tool that went missing and a run that measured nothing.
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

fn hold_ratios(args: &Args, record: &Record) -> Result<Exit> {
    if args.update || !args.only.is_empty() || !args.round.is_empty() {
        return Err(Problem::invalid(ErrorKind::Usage, "a benchmark is held to the ratios that a file lists, and takes no --update, --only or --round").hint("edit that file, or give an earlier bench.json as --expected"));
    }
    let findings = gate::ratios::compare(&gate::ratios::expected(&args.expected)?, record);
    let holds = findings.iter().all(|finding| finding.holds);
    if args.json {
        output::json(&json!({"ok": holds, "cases": findings.len(), "findings": findings}));
    } else {
        let line = |own: &gate::ratios::Finding| {
            format!(
                "{}{} {}",
                if args.markdown { "- " } else { "" },
                if own.holds { '✓' } else { '✗' },
                own.says
            )
        };
        findings.iter().for_each(|finding| output::line(&line(finding)));
        output::data(if holds { "\nThe gate passed.\n" } else { "\nThe gate failed.\n" });
    }
    Ok(if record.is_vent_wrong() {
        Exit::WrongBinding
    } else if holds {
        Exit::Passed
    } else {
        Exit::Failed
    })
}

pub fn run(args: &Args) -> Result<Exit> {
    if let Some(record) = Record::read(&args.report)? {
        return hold_ratios(args, &record);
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
                .hint("give --expected a file of its own"));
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
    let flaw = match &report {
        Stored::Harness(report) if report.partial => {
            Some("the run was cut short, or lacks some of its shards")
        }
        Stored::Harness(report) if report.shard.is_some() && args.update => {
            Some("the report is one shard; join them with `vent report merge`")
        }
        _ if found.count(State::is_measured) == 0 => Some("the run measured nothing"),
        _ if expected.groups.is_empty() && !args.update => {
            Some("nothing is expected of it, so nothing was compared")
        }
        _ => None,
    };
    let mut findings: Vec<Finding> = gate::compare(&expected, &found);
    findings.extend(flaw.map(Finding::of_run));
    if let Stored::Harness(report) = &report {
        findings.extend(report.run.skipped.iter().map(Finding::of_skip));
    }
    findings.sort_by_key(|finding| finding.change);
    gate::explain(&mut findings, &report);
    let exit = match findings.last().map(|finding| finding.change) {
        Some(Change::Wrong) => Exit::WrongBinding,
        Some(Change::Regression) if !args.update || flaw.is_some() => Exit::Failed,
        _ => Exit::Passed,
    };
    let compared = found.count(|_| true);
    let verdict = match exit {
        Exit::Passed if args.update => "The expectations are updated",
        Exit::Passed => "The gate passed",
        _ if args.update => "The expectations were left as they were",
        _ => "The gate failed",
    };
    if args.update && exit == Exit::Passed {
        rest.groups.extend(found.groups);
        rest.is_live = found.is_live;
        let path = args.expected.canonicalize().unwrap_or_else(|_| args.expected.clone());
        files::write_atomically(&path, rest.to_json().as_bytes())?;
    }
    let last = format!("{verdict}: {}, {}.", counted(compared, "case"), tally(&findings));
    if args.json {
        output::json(&json!({"ok": exit == Exit::Passed, "cases": compared, "findings": findings}));
    } else if args.markdown {
        output::data(&markdown::findings(&last, &findings));
    } else {
        print(&findings);
        output::line(&last);
    }
    let has_changed =
        findings.iter().any(|own| !matches!(own.change, Change::Noise | Change::Skipped));
    if is_updatable && !args.update && exit != Exit::WrongBinding && flaw.is_none() && has_changed {
        output::note(&printable(&format!(
            "If this is as it should be, --update writes it into {file}."
        )));
    }
    Ok(exit)
}

pub fn tally(findings: &[Finding]) -> String {
    let count = |change| findings.iter().filter(|finding| finding.change == change).count();
    let [regressions, improvements] =
        [(Change::Regression, "regression"), (Change::Improvement, "improvement")]
            .map(|(change, noun)| counted(count(change), noun));
    format!("{} wrong, {regressions}, {improvements}", count(Change::Wrong))
}

/// The findings of one kind, app and round stand together, above the command that explains them.
pub fn print(findings: &[Finding]) {
    for group in findings.chunk_by(|a, b| (a.change, &a.explain) == (b.change, &b.explain)) {
        group.iter().for_each(|finding| output::line(&finding.to_string()));
        if !group[0].explain.is_empty() {
            output::line(&format!("  to see why: {}", group[0].explain));
        }
    }
}
