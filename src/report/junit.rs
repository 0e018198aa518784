//! `junit.xml`: a suite for each app, and a case for each trial. A wrong binding is an error, any
//! other miss a failure, and what could not be judged is skipped.

use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Report, word};
use crate::anchor::Explanation;
use crate::base::text::printable;
use crate::harness::{Kind, VERIFY, Verdict};
use crate::runtime::verify::ToolStatus;

/// U+FFFE and U+FFFF are not allowed in XML.
fn text(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn case(
    class: [&str; 3],
    name: &str,
    mut status: TestCaseStatus,
    (kind, explanation): (String, Option<&Explanation>),
) -> TestCase {
    status.set_type(kind);
    if let Some(explanation) = explanation {
        status.set_message(text(&explanation.reason));
        status.set_description(
            explanation.lines().iter().map(|line| text(line) + "\n").collect::<String>(),
        );
    }
    let mut case = TestCase::new(text(name), status);
    case.set_classname(text(&class.join(".")));
    case
}

pub fn render(report: &Report) -> String {
    let run = &report.run;
    let failure = || TestCaseStatus::non_success(NonSuccessKind::Failure);
    let mut cases: Vec<(&str, TestCase)> = Vec::new();
    for (trial, name) in run.trials.iter().zip(super::case_names(&run.trials)) {
        let status = match trial.verdict {
            Verdict::Wrong => TestCaseStatus::non_success(NonSuccessKind::Error),
            Verdict::Unverifiable => TestCaseStatus::skipped(),
            _ if trial.is_miss() => failure(),
            _ => TestCaseStatus::success(),
        };
        let class = [&*trial.app, &trial.round, &trial.perturbation];
        let mut case =
            case(class, &name, status, (word(trial.verdict), trial.explanation.as_ref()));
        if let Some(ms) = trial
            .latency_ms
            .filter(|_| trial.kind == Kind::Tool && report.source != super::Source::Recording)
        {
            case.set_time(Duration::from_millis(ms));
        }
        cases.push((&trial.app, case));
    }
    for check in &run.checks {
        let status = match check.status {
            ToolStatus::Failed => failure(),
            ToolStatus::NotReachable => TestCaseStatus::skipped(),
            _ => TestCaseStatus::success(),
        };
        let about = (word(check.status), check.explanation.as_ref());
        cases.push((&check.app, case([&check.app, VERIFY, VERIFY], &check.tool, status, about)));
    }
    for skip in &run.skipped {
        let mut status = TestCaseStatus::skipped();
        status.set_message(text(&skip.reason));
        let class = [&*skip.app, &skip.round, &skip.perturbation];
        cases.push((&skip.app, case(class, "not measured", status, ("skipped".to_owned(), None))));
    }
    if report.partial {
        let status = TestCaseStatus::non_success(NonSuccessKind::Error);
        cases.push((
            "vent",
            case(["vent", "run", "run"], "the run ended", status, ("partial".to_owned(), None)),
        ));
    }
    let mut suites: std::collections::BTreeMap<&str, TestSuite> = Default::default();
    for (app, case) in cases {
        suites.entry(app).or_insert_with(|| TestSuite::new(text(app))).add_test_case(case);
    }
    let mut all = quick_junit::Report::new("vent");
    all.add_test_suites(suites.into_values());
    all.to_string().expect("writing to memory cannot fail")
}
