use std::collections::BTreeSet;

use serde_json::Value;

use crate::common::{Workspace, trials};
use crate::desktop::{TEST_APP, signal, until};

fn verdicts(report: &Value) -> BTreeSet<String> {
    let describe = |t: &&Value| {
        format!("{} {} {} {}", t["app"], t["perturbation"], t["subject"], t["verdict"])
    };
    trials(report, &[]).iter().map(describe).collect()
}

#[test]
fn the_test_app_runs_every_round_and_its_recording_gives_the_same_verdicts() {
    let work = Workspace::new();
    let live =
        work.run(&["harness", "--suite", "test-app", "--save", "rec", "--json"]).exits(0).json();
    assert_eq!(
        (live["rounds"].as_array().unwrap().len(), &live["skipped"]),
        (9, &Value::Array(Vec::new()))
    );
    assert_eq!(live["total"]["unverifiable"], 0);
    assert_eq!(
        trials(
            &live,
            &[("perturbation", "rows-changed"), ("verdict", "absent"), ("witness", "stamp")]
        )
        .len(),
        2
    );
    assert_eq!(
        verdicts(&work.run(&["harness", "--recording", "rec", "--json"]).exits(0).json()),
        verdicts(&live)
    );
    assert!(!work.read("rec/test-app/baseline.json").contains("vent-stamp"));
}

/// The short form of the soak in `harness/long`, which has every round on every app.
fn measures(app: &str, wanted: &[&str]) {
    let mut words = vec!["harness", "--suite", "linux", "--only", app, "--json"];
    words.extend(wanted.iter().flat_map(|round| ["--round", round]));
    let report = Workspace::new().run(&words).exits(0).json();
    assert_eq!(report["skipped"], Value::Array(Vec::new()));
    let rounds = report["rounds"].as_array().unwrap();
    assert!(
        wanted.iter().all(|name| rounds.iter().any(|round| round["round"] == *name)),
        "{rounds:?}"
    );
    // The bundled recordings are of the same suite, so a live round must come close to its recorded one.
    let recorded = Workspace::new().run(&["harness", "--only", app, "--json"]).exits(0).json();
    for round in rounds {
        let mut all = recorded["rounds"].as_array().unwrap().iter();
        let expected = all.find(|other| other["round"] == round["round"]).unwrap();
        let count = |of: &Value| of["survived"].as_u64().unwrap() + of["absent"].as_u64().unwrap();
        assert!(
            count(expected) > 0 && count(round) * 10 >= count(expected) * 9,
            "{round} against {expected}"
        );
    }
}

#[test]
fn mousepad_is_measured_live() {
    measures("mousepad", &["restart", "translated"]);
}

#[test]
fn thunar_is_measured_live() {
    measures("thunar", &["content", "starved"]);
}

#[test]
fn gnome_calculator_is_measured_live() {
    measures("gnome-calculator", &["resized", "degraded"]);
}

#[test]
fn featherpad_is_measured_live() {
    measures("featherpad", &["resized", "translated"]);
}

#[test]
fn the_mail_page_is_measured_live() {
    measures("mail", &["content", "knock-out"]);
}

fn test_app(perturbations: &str) -> String {
    format!(
        "[[apps]]\nname = \"demo\"\ncommand = [\"/usr/bin/python3\", {TEST_APP:?}]\nperturbations = [{perturbations}]\n"
    )
}

#[test]
fn an_app_that_is_missing_dies_or_hangs_costs_only_its_own_trials() {
    let press = |label: &str| {
        format!(
            "{{ kind = \"steps\", round = \"content\", name = \"{label}\", steps = [{{ press = {{ role = \"menu item\", labels = [\"{label}\"] }} }}] }},"
        )
    };
    let work = Workspace::new();
    work.write(
        "s.toml",
        "[[apps]]\nname = \"absent\"\ncommand = [\"no-such-program\"]\npackage = \"its-package\"\n\
         [[apps]]\nname = \"quitter\"\ncommand = [\"sh\", \"-c\", \"echo no luck >&2\"]\n"
            .to_owned()
            + &test_app(&["Hang", "Crash", "Save", "Add row"].map(press).concat()),
    );
    work.run(&["harness", "--suite", "s.toml"]).exits(0).says(&[
        "skipped absent: no-such-program is not installed; it is in the package its-package",
        "skipped quitter: the app ended as soon as it started; it said: no luck",
        "skipped demo Hang: the app did not",
        "skipped demo Crash: the app",
        "skipped demo Save: the app's elements did not change",
    ]);
    let report = work.report();
    assert_eq!(
        trials(&report, &[("round", "content")]),
        trials(&report, &[("perturbation", "Add row"), ("verdict", "survived")])
    );
    assert!(!trials(&report, &[("round", "content")]).is_empty());
}

#[test]
fn a_killed_run_leaves_a_valid_partial_report() {
    let work = Workspace::new();
    let idles = "{ kind = \"steps\", round = \"content\", name = \"idle\", steps = [] }";
    work.write("s.toml", test_app(idles));
    let mut vent = work
        .vent(&["harness", "--suite", "s.toml"])
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    until("a report", || work.path("reports/latest/report.json").exists().then_some(()));
    signal("KILL", vent.id());
    vent.wait().unwrap();
    assert_eq!(work.report()["partial"], true);
}
