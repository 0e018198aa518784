//! The gate's findings as text.

use crate::base::text::{counted, printable};
use crate::report::gate::{Change, Finding};
use crate::report::word;

/// Lists the findings. Those with the same kind and explaining command are followed by it once.
pub fn list(findings: &[Finding]) -> String {
    let mut lines = Vec::new();
    for group in findings.chunk_by(|a, b| (a.change, &a.explain) == (b.change, &b.explain)) {
        let change = word(group[0].change);
        lines.extend(group.iter().map(|finding| format!("{change:11} {}", finding.message())));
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
