//! `summary.md`, for a pull request or a job summary.

use std::fmt::Write;

use super::gate::Finding;
use super::terminal::{self, percent};
use super::{Report, word};
use crate::base::text::{printable, shortened};
use crate::harness::Verdict;
use crate::runtime::verify::ToolStatus;

/// A comment on GitHub holds 65,536 characters.
const MAX_LISTED: usize = 25;

/// In a code element nothing becomes a link or a mention, and an entity is never markup.
fn quoted(text: &str) -> String {
    let sign = |c: char| {
        if c.is_ascii_punctuation() { format!("&#{};", u32::from(c)) } else { c.to_string() }
    };
    format!(
        "<code>{}</code>",
        printable(&shortened(text, 200)).chars().map(sign).collect::<String>()
    )
}

fn rate(count: usize, of: usize, interval: Option<[f64; 2]>) -> String {
    let Some([low, high]) = interval.map(|both| both.map(percent)) else { return "-".to_owned() };
    format!("{}% ({count} of {of}; {low} to {high}%)", percent(count as f64 / of as f64))
}

fn list(out: &mut String, title: &str, is_open: bool, lines: Vec<String>) {
    if !lines.is_empty() {
        let _ = writeln!(
            out,
            "\n<details{}><summary>{title} ({})</summary>\n",
            if is_open { " open" } else { "" },
            lines.len()
        );
        lines.iter().take(MAX_LISTED).for_each(|line| _ = writeln!(out, "- {line}"));
        if lines.len() > MAX_LISTED {
            let _ = writeln!(out, "- and {} more", lines.len() - MAX_LISTED);
        }
        out.push_str("\n</details>\n");
    }
}

pub fn render(report: &Report) -> String {
    let run = &report.run;
    let mut out = format!("## vent: {}\n\n", report.headline());
    terminal::summary(report).lines().for_each(|line| _ = writeln!(out, "- {line}"));
    out.push_str("\n| App | Anchors survived (95% interval) | Unverifiable | Calls passed | Wrong |\n|---|---|---|---|---|\n");
    for app in &run.apps {
        let (anchors, calls) = report.tallies_of(&app.name);
        let survival = rate(anchors.survived, anchors.present, anchors.interval);
        let passes = rate(calls.passed, calls.counted, calls.interval);
        let name = quoted(&app.name);
        let wrong = anchors.wrong + calls.wrong;
        let _ = writeln!(
            out,
            "| {name} | {survival} | {} of {} | {passes} | {wrong} |",
            anchors.unverifiable, anchors.trials
        );
    }
    let misses = |is_wrong: bool| {
        let all = run
            .trials
            .iter()
            .filter(|trial| trial.is_miss() && (trial.verdict == Verdict::Wrong) == is_wrong);
        all.map(|trial| {
            format!(
                "{} {} in {}, {}",
                word(trial.verdict),
                quoted(&trial.subject),
                quoted(&trial.app),
                quoted(&trial.perturbation)
            )
        })
        .collect()
    };
    list(&mut out, "Wrong", true, misses(true));
    let failed = run.checks.iter().filter(|check| check.status == ToolStatus::Failed);
    list(
        &mut out,
        "Tools that fail verification",
        true,
        failed.map(|check| format!("{} in {}", quoted(&check.tool), quoted(&check.app))).collect(),
    );
    list(&mut out, "Misses", false, misses(false));
    let skipped = run.skipped.iter().map(|skip| {
        format!("{} {}: {}", quoted(&skip.app), quoted(&skip.perturbation), quoted(&skip.reason))
    });
    list(&mut out, "Skipped", false, skipped.collect());
    out
}

/// The gate's findings, most severe first.
pub fn findings(verdict: &str, findings: &[Finding]) -> String {
    let mut out = format!("## {verdict}\n");
    for group in findings.chunk_by(|a, b| a.change == b.change).rev() {
        let line = |finding: &Finding| {
            let parts = [
                finding.place(),
                finding.what.clone(),
                finding.reason.clone(),
                finding.remedy.clone(),
                finding.explain.clone(),
            ];
            parts
                .iter()
                .filter(|part| !part.is_empty())
                .map(|part| quoted(part))
                .collect::<Vec<_>>()
                .join("<br>")
        };
        list(&mut out, &word(group[0].change), group[0].fails(), group.iter().map(line).collect());
    }
    out
}
