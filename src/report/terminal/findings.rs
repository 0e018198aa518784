//! The gate's findings as text.

use std::collections::BTreeMap;

use crate::base::text::{EXAMPLES, counted, printable};
use crate::report::gate::{Change, Finding};
use crate::report::word;

/// Lists the findings. Those with the same kind and explaining command are followed by it once.
pub fn list(findings: &[Finding]) -> String {
    let mut lines = Vec::new();
    for group in findings.chunk_by(|a, b| (a.change, &a.explain) == (b.change, &b.explain)) {
        let change = word(group[0].change);
        let mut counts = BTreeMap::new();
        for finding in group {
            let count = finding
                .cause
                .map(|cause| *counts.entry(cause).and_modify(|count| *count += 1).or_insert(1));
            if count.is_none_or(|count| count <= EXAMPLES) {
                lines.push(format!("{change:11} {}", finding.message()));
                let parts = [("cause", &finding.reason), ("fix", &finding.remedy)].into_iter();
                lines.extend(
                    parts
                        .filter(|(_, text)| !text.is_empty())
                        .map(|(name, text)| format!("  {name}: {text}")),
                );
            }
        }
        for (cause, count) in counts.into_iter().filter(|&(_, count)| count > EXAMPLES) {
            lines.push(format!("{change:11} and {} more: {}", count - EXAMPLES, cause.in_words()));
        }
        if !group[0].explain.is_empty() {
            lines.push(format!("  to see why: {}", group[0].explain));
        }
    }
    lines.iter().map(|line| printable(line) + "\n").collect()
}

/// Marks each finding as passed or failed. With `bullets` the result is a Markdown list.
pub fn checklist(findings: &[Finding], bullets: bool) -> String {
    let bullet = if bullets { "- " } else { "" };
    let line = |finding: &Finding| {
        let mark = if finding.fails() { '✗' } else { '✓' };
        format!("{bullet}{mark} {}\n", printable(&finding.message()))
    };
    findings.iter().map(line).collect()
}

pub fn tally(findings: &[Finding]) -> String {
    let count = |change| findings.iter().filter(|finding| finding.change == change).count();
    let regressions = counted(count(Change::Regression), "regression");
    let improvements = counted(count(Change::Improvement), "improvement");
    format!("{} wrong, {regressions}, {improvements}", count(Change::Wrong))
}
