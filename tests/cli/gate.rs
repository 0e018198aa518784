use serde_json::{Value, json};

use crate::common::{Ran, Workspace};
use crate::state;

const BUTTONS: [(&str, &str); 2] = [("Open", "open"), ("Save", "save")];

fn replay(work: &Workspace, later: &[(&str, &str)]) {
    work.write("rec/baseline.json", state("A", "baseline", &BUTTONS).to_string());
    work.write("rec/later.json", state("A", "later", later).to_string());
    work.run(&["harness", "--recording", "rec"]);
}

fn gate(work: &Workspace, words: &[&str]) -> Ran {
    work.run(
        &[&["gate", "--expected", "expected.json", "reports/latest/report.json"], words].concat(),
    )
}

fn accepted() -> Workspace {
    let work = Workspace::new();
    replay(&work, &BUTTONS);
    gate(&work, &[]).exits(2).says(&["--update writes it"]);
    gate(&work, &["--update"]).exits(0);
    work
}

#[test]
fn a_regression_is_named_with_a_command_that_explains_it_and_updating_changes_one_line() {
    let work = accepted();
    let before = work.read("expected.json");
    gate(&work, &[]).exits(0).says(&["The gate passed: 6 cases"]);
    replay(&work, &[("Open", "open"), ("Store", "save")]);
    let ran =
        gate(&work, &[]).exits(1).says(&["A, later, button \"Save\" at 0/1: survived -> lost"]);
    let command =
        ran.out.lines().find_map(|line| line.strip_prefix("  to see why: vent ")).unwrap();
    let words: Vec<&str> = command.split(' ').collect();
    work.run(&words).exits(0).says(&[
        "1 lost",
        "button \"Save\" is probably now \"Store\"",
        "2 trials",
    ]);

    gate(&work, &["--update"]).exits(0);
    let after = work.read("expected.json");
    let added: Vec<&str> =
        after.lines().filter(|line| !before.contains(line.trim())).map(str::trim).collect();
    assert_eq!(added, [r#""button \"Save\" at 0/1": "lost""#]);
    gate(&work, &[]).exits(0);
    replay(&work, &BUTTONS);
    gate(&work, &[]).exits(0).says(&["improvement", "lost -> survived"]);
}

#[test]
fn one_trial_that_gets_better_does_not_excuse_one_that_gets_worse() {
    let work = Workspace::new();
    replay(&work, &[("Open", "open"), ("Store", "save")]);
    work.write("expected.json", work.read("reports/latest/report.json"));
    replay(&work, &[("Load", "open"), ("Save", "save")]);
    gate(&work, &[]).exits(1).says(&["1 regression, 1 improvement"]);
    gate(&work, &["--update"]).exits(2).says(&["is a report"]);
}

#[test]
fn a_wrong_binding_exits_3_and_is_never_accepted() {
    let work = accepted();
    let before = work.read("expected.json");
    replay(&work, &[("Open", "open"), ("Save", "other")]);
    gate(&work, &["--update"]).exits(3).says(&["left as they were"]);
    assert_eq!(work.read("expected.json"), before);
    work.write("expected.json", work.read("reports/latest/report.json"));
    assert_eq!(gate(&work, &["--json"]).exits(3).json()["findings"][0]["change"], "wrong");
}

#[test]
fn what_went_missing_fails_and_so_does_a_run_that_measured_nothing() {
    let work = accepted();
    let good = work.report();
    let without = |gone: fn(&Value) -> bool| {
        let mut report = good.clone();
        report["trials"].as_array_mut().unwrap().retain(|trial| !gone(trial));
        work.write("reports/latest/report.json", report.to_string());
        gate(&work, &[]).exits(1)
    };
    without(|trial| trial["round"] == "later").says(&["A, later: the round went missing"]);
    gate(&work, &["--round", "baseline,knock-out"]).exits(0);
    gate(&work, &["--round", "baseline,knockout"]).exits(2).says(&["`knock-out`?"]);
    without(|trial| trial["bound"] == "0/1").says(&["survived -> not_run"]);
    without(|_| true).says(&["A: the app went missing", "measured nothing"]);
    gate(&work, &["--update"]).exits(1);
    work.write(
        "reports/latest/report.json",
        good.to_string().replace("\"partial\":false", "\"partial\":true"),
    );
    gate(&work, &[]).exits(1).says(&["cut short"]);
}

/// A live run with 200 anchors, of which those in `lost` were lost, and 20 calls of each tool.
fn live(like: &Value, lost: std::ops::Range<usize>, tools: &[(&str, usize)]) -> String {
    let trial = |kind: &str, subject: String, verdict: &str| json!({"app": "A", "round": "resized", "perturbation": "resized", "kind": kind, "subject": subject, "verdict": verdict, "witness": "handle", "present": true});
    let anchors = (0..200).map(|n| {
        trial(
            "anchor",
            format!("button at {n}"),
            if lost.contains(&n) { "lost" } else { "survived" },
        )
    });
    let calls = tools.iter().flat_map(|&(tool, failures)| {
        (0..20).map(move |n| {
            trial("tool", tool.to_owned(), if n < failures { "failed" } else { "passed" })
        })
    });
    let mut report = like.clone();
    report["source"] = json!("suite");
    report["trials"] = anchors.chain(calls).collect();
    report.to_string()
}

#[test]
fn live_runs_fail_only_on_a_fall_that_chance_does_not_explain() {
    let work = accepted();
    let like = work.report();
    work.write("expected.json", live(&like, 0..3, &[("send", 1), ("read", 0)]));
    let gated = |lost, tools: &[(&str, usize)]| {
        work.write("reports/latest/report.json", live(&like, lost, tools));
        gate(&work, &[])
    };
    gated(3..8, &[("send", 3), ("read", 0)]).exits(0).says(&["noise", "195 of 200 survived"]);
    gated(0..12, &[("send", 1), ("read", 0)]).exits(1).says(&[
        "A, resized, anchors: 188 of 200 survived, against 197 of 200",
        "McNemar p = 1.95e-3",
    ]);
    gated(0..3, &[("send", 10), ("read", 0)])
        .exits(1)
        .says(&["A, send: 10 of 20 passed", "Fisher"]);
    gated(0..3, &[("send", 1)]).exits(1).says(&["A, read: the tool went missing"]);
    let unjudged = live(&like, 0..0, &[("send", 1), ("read", 0)]).replacen(
        r#""verdict":"survived""#,
        r#""verdict":"unverifiable""#,
        150,
    );
    work.write("reports/latest/report.json", unjudged);
    gate(&work, &[]).exits(1).says(&["only 50 of its 200 anchors"]);
}

#[test]
fn expectations_open_however_they_were_saved_and_a_bad_file_is_named() {
    let work = accepted();
    let text = work.read("expected.json");
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    work.write(
        "expected.json",
        saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>(),
    );
    gate(&work, &[]).exits(0);
    for (bad, said) in [
        (
            text.replace("\"expected_version\": 1", "\"expected_version\": 2, \"more\": 1"),
            "upgrade vent",
        ),
        (text.replacen("\"anchors\"", "\"ankers\"", 1), "`anchors`"),
        ("[]".to_owned(), "expected.json"),
    ] {
        work.write("expected.json", &bad);
        gate(&work, &["--update"]).exits(2).says(&[said]);
        assert_eq!(work.read("expected.json"), bad);
    }
}

#[test]
fn a_benchmark_lists_each_ratio_and_a_false_success_exits_3() {
    let work = crate::released::copied();
    let gate = |words: &[&str]| {
        work.run(&[&["gate", "--expected", "ratios-1.json", "bench-1.json"], words].concat())
    };
    let says = "press, baseline: floor took 22.79 times vent's tokens, and at least 5 is expected";
    assert_eq!(gate(&[]).exits(0).out, format!("✓ {says}\n\nThe gate passed.\n"));
    assert_eq!(
        gate(&["--json"]).json(),
        json!({"ok": true, "cases": 1, "findings": [{"holds": true, "says": says}]})
    );
    for (verdict, code) in [("failed", 1), ("wrong", 3)] {
        let mut record: Value = serde_json::from_str(&work.read("bench-1.json")).unwrap();
        record["trials"][0]["verdict"] = verdict.into();
        work.write("bench-1.json", record.to_string());
        gate(&["--markdown"])
            .exits(code)
            .says(&["- ✗ press, baseline: vent missed 1", "The gate failed."]);
    }
}

#[test]
fn the_report_of_an_earlier_run_is_kept_but_never_passes() {
    let work = accepted();
    let kept = work.read("reports/latest/report.json");
    for failing in [&["harness", "--recording", "nowhere"][..], &["harness", "--recordin", "rec"]] {
        work.run(failing).exits(2);
        assert_eq!(work.read("reports/latest/report.json"), kept);
        gate(&work, &[]).exits(1).says(&["is from an earlier run"]);
        gate(&work, &["--update"]).exits(1);
        work.run(&["report", "merge", "reports/latest"]).exits(2).says(&["is from an earlier run"]);
        replay(&work, &BUTTONS);
        gate(&work, &[]).exits(0);
        work.write("reports/latest/report.json", &kept);
    }
}

#[test]
fn a_miss_that_is_no_longer_judged_is_no_improvement() {
    let work = Workspace::new();
    replay(&work, &[("Open", "open"), ("Store", "save")]);
    gate(&work, &["--update"]).exits(0);
    let mut later = state("A", "later", &[("Open", "open"), ("Store", "save")]);
    later["truth_unsure"] = json!(["save"]);
    work.write("rec/later.json", later.to_string());
    work.run(&["harness", "--recording", "rec"]).exits(0);
    gate(&work, &[]).exits(1).says(&["regression", "lost -> unverifiable"]);
}

#[test]
fn a_lost_anchor_is_a_regression_even_if_healing_would_find_it() {
    let work = Workspace::new();
    let buttons = |last| [("Open", "open"), ("Close", "close"), ("Print", "print"), (last, "save")];
    work.write("rec/baseline.json", state("A", "baseline", &buttons("Save")).to_string());
    for (last, words) in [("Save", &["--update"][..]), ("Save file", &[])] {
        work.write("rec/later.json", state("A", "later", &buttons(last)).to_string());
        work.run(&["harness", "--recording", "rec", "--heal"]).exits(0);
        gate(&work, words).exits(i32::from(words.is_empty()));
    }
    let report = work.report();
    assert_eq!(crate::common::trials(&report, &[("healing", "mended")]).len(), 1);
}
