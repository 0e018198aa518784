//! The terminal view of a report: a table, then each miss with its reason.

pub mod bench;
mod calls;
pub mod findings;

use std::fmt::Write;

use comfy_table::{CellAlignment, Table, presets};

use super::matrix::{Cell, CellStatus, Environment, Matrix};
use super::statistics::wilson;
use super::{Report, Source, Tally, word};
use crate::anchor::Explanation;
use crate::base::text::{EXAMPLES, counted, printable, shortened};
use crate::harness::{Kind, Trial, Verdict};
use crate::runtime::verify::ToolStatus;

const HEADER: [&str; 11] = [
    "app",
    "round",
    "trials",
    "survived",
    "absent",
    "lost",
    "ambig.",
    "wrong",
    "unverifiable",
    "survival",
    "95% interval",
];

/// Rounds towards zero, so that 100.0% means all.
pub(super) fn percent(rate: f64) -> String {
    format!("{:.1}", (rate * 1000.0 + 1e-6).floor() / 10.0)
}

fn figures(tally: &Tally) -> Vec<String> {
    let counts =
        [tally.trials, tally.survived, tally.absent, tally.lost, tally.ambiguous, tally.wrong];
    let share = 100.0 * tally.unverifiable as f64 / tally.trials.max(1) as f64;
    let rates = [
        format!("{} ({share:2.0}%)", tally.unverifiable),
        tally.survival.map_or("-".to_owned(), |rate| format!("{}%", percent(rate))),
        tally
            .interval
            .map_or("-".to_owned(), |[low, high]| format!("{}-{}", percent(low), percent(high))),
    ];
    counts.map(|count| count.to_string()).into_iter().chain(rates).collect()
}

/// Builds rows from an app, a name and figures. An app is named only in the first of its rows.
fn rows_by_app<'a>(
    rows: impl Iterator<Item = (&'a str, &'a str, Vec<String>)>,
    total: Option<Vec<String>>,
) -> impl Iterator<Item = Vec<String>> {
    let mut last_app = "";
    let rows = rows.map(move |(app, name, figures)| {
        (if std::mem::replace(&mut last_app, app) == app { "" } else { app }, name, figures)
    });
    rows.chain(total.map(|figures| ("all", "", figures))).map(|(app, name, figures)| {
        [app, name].map(|name| shortened(name, 30)).into_iter().chain(figures).collect()
    })
}

/// Lays out a table whose first two columns are names and whose other columns are numbers.
pub(super) fn table<'a>(
    header: impl IntoIterator<Item = &'a str>,
    rows: impl Iterator<Item = Vec<String>>,
) -> String {
    let mut table = Table::new();
    table.set_header(header).load_style(presets::NOTHING);
    table.add_rows(rows.map(|row| row.into_iter().map(|cell| printable(&cell))));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if index < 2 {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt()
}

fn why(trial: &Trial) -> String {
    let Some(explanation) = &trial.explanation else { return String::new() };
    match &trial.bound {
        Some(at) => format!(
            "bound the element at {at}, which the {} witness shows to be another",
            word(trial.witness)
        ),
        None => explanation.reason.clone(),
    }
}

/// Each heading once, in order of first use, with its count and a few of its examples.
pub fn by_cause(examples: impl Iterator<Item = (String, Vec<String>)>, limit: usize) -> String {
    let mut groups: Vec<(String, Vec<Vec<String>>)> = Vec::new();
    for (heading, example) in examples {
        match groups.iter_mut().find(|(known, _)| *known == heading) {
            Some((_, all)) => all.push(example),
            None => groups.push((heading, vec![example])),
        }
    }
    let mut lines = Vec::new();
    for (heading, all) in groups {
        lines.push(format!("{} {heading}", all.len()));
        lines.extend(all.iter().take(limit).flatten().map(|line| format!("  {line}")));
        lines.extend((all.len() > limit).then(|| format!("  and {} more", all.len() - limit)));
    }
    lines.iter().map(|line| printable(line) + "\n").collect()
}

/// The verdict, and the cause in words that fit every trial with it.
fn heading(trial: &Trial) -> String {
    let explanation = trial.explanation.as_ref();
    let cause = match explanation.and_then(|own| own.cause) {
        _ if trial.verdict == Verdict::Wrong => return word(trial.verdict),
        Some(cause) => cause.in_words(),
        // A call's reason begins with the kind of its error.
        None => explanation.map_or("", |own| own.reason.split(':').next().unwrap_or_default()),
    };
    format!("{}: {cause}", word(trial.verdict))
}

/// A few of each cause, and then every wrong one, so that those stay on screen.
fn misses(trials: &[Trial], kind: Kind, lines: impl Fn(&Trial) -> Vec<String>) -> String {
    let of = |is_wrong: bool| {
        let all = trials.iter().filter(move |trial| {
            trial.kind == kind && trial.is_miss() && (trial.verdict == Verdict::Wrong) == is_wrong
        });
        all.map(|trial| (heading(trial), lines(trial)))
    };
    let text = by_cause(of(false), EXAMPLES) + &by_cause(of(true), usize::MAX);
    if text.is_empty() { text } else { format!("\n{text}") }
}

/// The table and the misses.
pub fn details(report: &Report) -> String {
    let mut out = String::new();
    if !report.rounds.is_empty() {
        let rows = report.rounds.iter().map(|row| (&*row.app, &*row.round, figures(&row.tally)));
        out = table(HEADER, rows_by_app(rows, Some(figures(&report.total)))) + "\n";
    }
    out += &misses(&report.run.trials, Kind::Anchor, |trial| {
        let line =
            format!("{}, {}: {}: {}", trial.app, trial.perturbation, trial.subject, why(trial));
        [line]
            .into_iter()
            .chain(
                trial
                    .example
                    .iter()
                    .flat_map(|example| example.lines())
                    .map(|line| format!("  {line}")),
            )
            .collect()
    });
    let gap = if out.is_empty() { "" } else { "\n" };
    out.extend(
        report
            .tools
            .as_ref()
            .map(|tools| format!("{gap}{}", calls::details(tools, &report.run.trials))),
    );
    out.extend(
        (!report.healing.is_empty())
            .then(|| super::healing::details(&report.healing, &report.run.trials)),
    );
    for (index, check) in report.run.checks.iter().enumerate() {
        let line =
            printable(&format!("{} on {}: {}", check.tool, check.app, check.status.in_words()));
        let _ = writeln!(out, "{}{line}", if index == 0 { "\n" } else { "" });
        check
            .explanation
            .iter()
            .flat_map(Explanation::lines)
            .for_each(|line| _ = writeln!(out, "    {}", printable(&line)));
    }
    for (index, skip) in report.run.skipped.iter().enumerate() {
        let what = [skip.app.as_str(), &skip.perturbation].join(" ");
        let gap = if index == 0 { "\n" } else { "" };
        let _ = writeln!(
            out,
            "{gap}{}",
            printable(&format!("skipped {}: {}", what.trim_end(), skip.reason))
        );
    }
    out
}

/// The result in a few lines.
pub fn summary(report: &Report) -> String {
    let partial = if report.partial { "The run was cut short. So far: " } else { "" };
    if !report.has_measured() {
        return format!("{partial}nothing was measured.\n");
    }
    let is_replay = report.source == Source::Recording;
    let anchors = (report.total.trials > 0).then(|| anchor_summary(report));
    let calls = report.tools.as_ref().map(|tools| calls::summary(tools, is_replay));
    let checks = Some(&report.run.checks).filter(|checks| !checks.is_empty()).map(|checks| {
        let failed = checks.iter().filter(|check| check.status == ToolStatus::Failed).count();
        format!(
            "Verification on recordings: {failed} of {} failed.\n",
            counted(checks.len(), "tool")
        )
    });
    let healing = (!report.healing.is_empty()).then(|| super::healing::summary(&report.healing));
    [Some(partial.to_owned()), anchors, healing, calls, checks].into_iter().flatten().collect()
}

fn anchor_summary(report: &Report) -> String {
    let total = &report.total;
    let mut apps: Vec<&str> = report.rounds.iter().map(|summary| summary.app.as_str()).collect();
    apps.dedup();
    let mut out = format!("{} on {}", counted(total.trials, "trial"), counted(apps.len(), "app"));
    let _ = writeln!(out, ", {} of them unverifiable.", total.unverifiable);
    if let (Some(rate), Some([low, high])) = (total.survival, total.interval) {
        let [rate, low, high] = [rate, low, high].map(percent);
        let _ = writeln!(
            out,
            "Survival: {rate}%, {} of {} (95% interval {low}-{high}%).",
            total.survived, total.present
        );
    }
    let ceiling = (1e4 * wilson(total.wrong, total.judged().max(1))[1]).ceil() / 100.0;
    let _ = writeln!(
        out,
        "Wrong bindings: {} of {} (at most {ceiling:.2}%, were trials independent).",
        total.wrong,
        total.judged()
    );
    out
}

/// For each pack, a line per environment that lists the tools whose status is not `holds`.
pub fn matrix(matrix: &Matrix) -> String {
    let mut out = String::new();
    for cells in matrix.cells.chunk_by(|a, b| a.pack == b.pack) {
        let _ = writeln!(out, "{}", printable(&cells[0].pack));
        let mut cells: Vec<&Cell> = cells.iter().collect();
        cells.sort_by_key(|cell| &cell.environment);
        for cells in cells.chunk_by(|a, b| a.environment == b.environment) {
            let Environment { os, os_version, app_version, locale } = &cells[0].environment;
            let [app_version, locale] =
                [app_version, locale].map(|text| if text.is_empty() { "?" } else { text });
            let others = cells.iter().filter(|cell| cell.status != CellStatus::Holds);
            let others: Vec<String> =
                others.map(|cell| format!("; {}: {}", cell.tool, word(cell.status))).collect();
            let holding = cells.len() - others.len();
            let all = cells.len();
            let others = others.concat();
            let system = format!("{os} {os_version}");
            let line = format!(
                "  {}, app {app_version}, locale {locale}: {holding} of {all} hold{others}",
                system.trim_end()
            );
            let _ = writeln!(out, "{}", printable(&line));
        }
    }
    let _ = writeln!(
        out,
        "{} merged; {} given twice, {} damaged.",
        counted(matrix.reports, "report"),
        matrix.duplicates,
        matrix.damaged.len()
    );
    out
}
