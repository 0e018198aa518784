use serde_json::{Value, json};

use crate::common::{Workspace, trials};
use crate::state;

fn recording(states: &[Value]) -> Workspace {
    let work = Workspace::new();
    for file in states {
        work.write(&format!("rec/{}.json", file["state"].as_str().unwrap()), file.to_string());
    }
    work
}

fn baseline() -> Value {
    state("A", "baseline", &[("Open", "open"), ("Save", "save")])
}

const REPLAY: [&str; 3] = ["harness", "--recording", "rec"];

#[test]
fn the_bundled_recordings_cover_every_round_with_no_wrong_binding() {
    let work = Workspace::new();
    work.run(&["harness", "--min-survival", "95"]).exits(0).says(&["Wrong bindings: 0 of"]);
    let report = work.report();
    assert!(report["total"]["present"].as_u64().unwrap() >= 1000);
    assert_eq!(report["apps"].as_array().unwrap().len(), 5);
    for app in report["apps"].as_array().unwrap() {
        for round in [
            "baseline",
            "resized",
            "restart",
            "degraded",
            "translated",
            "content",
            "starved",
            "knock-out",
            "mutated",
        ] {
            assert!(
                !trials(&report, &[("app", app["name"].as_str().unwrap()), ("round", round)])
                    .is_empty(),
                "{app} {round}"
            );
        }
    }
    let csv = work.read("reports/latest/trials.csv");
    assert!(csv.starts_with("app,round,perturbation,kind,subject,verdict,witness,"));
    assert_eq!(csv.lines().count(), trials(&report, &[]).len() + 1);
    assert!(
        trials(&report, &[("kind", "tool"), ("verdict", "passed"), ("witness", "recording")]).len()
            > 400
    );
}

#[test]
fn healing_proposes_no_lookalike_for_a_target_that_is_gone() {
    let words = [
        "harness",
        "--heal",
        "--round",
        "knock-out,mutated",
        "--only",
        "mousepad,gnome-calculator",
    ];
    Workspace::new().run(&words).exits(0).says(&["refused, 0 wrong"]);
}

#[test]
fn a_cap_holds_for_each_app_and_the_seed_picks_the_sample() {
    let work = Workspace::new();
    let sample = |seed: &str| {
        let report = work
            .run(&["harness", "--cap", "3", "--round", "baseline", "--seed", seed, "--json"])
            .exits(0)
            .json();
        trials(&report, &[("kind", "anchor")])
            .iter()
            .map(|trial| trial["subject"].to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(sample("1").len(), 15);
    assert_eq!(sample("1"), sample("1"));
    assert_ne!(sample("1"), sample("2"));
}

#[test]
fn a_lookalike_that_the_truth_exposes_exits_3() {
    let work =
        recording(&[baseline(), state("A", "swapped", &[("Open", "open"), ("Save", "other")])]);
    work.run(&REPLAY)
        .exits(3)
        .says(&["1 wrong\n  A, swapped: button \"Save\" at 0/1", "Wrong bindings: 1 of"]);
}

#[test]
fn a_refusal_is_a_result_until_it_falls_below_the_floor() {
    let work =
        recording(&[baseline(), state("A", "renamed", &[("Open", "open"), ("Store", "save")])]);
    work.run(&REPLAY).exits(0).says(&[
        "1 lost",
        "A, renamed: button \"Save\"",
        "Survival: 75.0%, 3 of 4",
    ]);
    for (floor, code) in [("75", 0), ("75.1", 1), ("0.8", 2), ("101", 2)] {
        work.run(&[&REPLAY[..], &["--min-survival", floor]].concat()).exits(code);
    }
}

#[test]
fn without_truth_only_an_equal_layout_is_judged() {
    let same = [("Open", ""), ("Save", "")];
    let work = recording(&[
        state("A", "baseline", &same),
        state("A", "restart", &same),
        state("A", "changed", &same[..1]),
    ]);
    work.run(&REPLAY).exits(0);
    let report = work.report();
    assert_eq!(
        trials(&report, &[("round", "restart"), ("verdict", "survived"), ("witness", "layout")])
            .len(),
        2
    );
    assert_eq!(trials(&report, &[("round", "changed"), ("verdict", "unverifiable")]).len(), 2);
}

#[test]
fn an_unsure_element_is_not_counted_as_a_survivor() {
    let mut later = state("A", "later", &[("Open", "open"), ("Save", "")]);
    later["truth_unsure"] = json!(["save"]);
    let work = recording(&[baseline(), later]);
    work.run(&REPLAY).exits(0).says(&["1 (50%)", "3 of 3"]);
}

#[test]
fn a_run_that_measured_nothing_exits_4() {
    recording(&[state("A", "baseline", &[])]).run(&REPLAY).exits(4).says(&["nothing was measured"]);
}

#[test]
fn files_as_people_save_them_give_the_same_trials() {
    let work = recording(&[state("A", "baseline", &[("Größe", "size")])]);
    let run = || work.run(&[&REPLAY[..], &["--json"]].concat()).exits(0).json()["trials"].clone();
    let clean = run();
    let text = format!("\u{feff}{:#}\n", state("A", "baseline", &[("Größe", "size")]))
        .replace('\n', "\r\n");
    std::fs::remove_file(work.path("rec/baseline.json")).unwrap();
    work.write("rec/._baseline.json", [0, 5, 22, 7]);
    for bytes in
        [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        work.write("rec/Baseline.JSON", bytes);
        assert_eq!(run(), clean);
    }
}

#[test]
fn a_bad_recording_exits_2_with_the_file_the_place_and_a_spelling() {
    let good = baseline().to_string();
    for (text, pieces) in [
        (good.replace("linux", "linix"), ["later.json at platform", "did you mean `linux`?"]),
        (
            good.replace("\"name\":\"Save\"", "\"nmae\":\"Save\""),
            ["root.children[0].children[1]", "`name`?"],
        ),
        (good.replace("\"Save\"", "7"), ["root.children[0].children[1].name", "line 1"]),
        (good.replace("\"app\":\"A\"", "\"app\":\"B\""), ["later.json at app", "`A`"]),
        (good.replacen('{', "{\"recording_version\":2,", 1), ["version 2", "upgrade vent"]),
        (good[..40].to_owned(), ["later.json", "EOF"]),
    ] {
        let work = recording(&[baseline()]);
        work.write("rec/later.json", text);
        work.run(&REPLAY).exits(2).says(&pieces);
        assert!(!work.path("reports").exists());
    }
    recording(&[state("A", "baselin", &[])])
        .run(&REPLAY)
        .exits(2)
        .says(&["baselin.json be called `baseline.json`"]);
}

#[test]
fn app_text_stays_text_and_the_machine_stays_out() {
    let host =
        String::from_utf8(std::process::Command::new("uname").arg("-n").output().unwrap().stdout)
            .unwrap();
    let labels = [
        ("\x1b[2J\u{9b}wipe\u{202e}", "a"),
        ("/srv/private/a.txt", "b"),
        ("ann", "c"),
        (host.trim(), "d"),
    ];
    let later = state("=cmd()", "@state", &[("x", "a"), ("y", "b"), ("z", "c")]);
    let work = recording(&[state("=cmd()", "baseline", &labels), later]);
    let folder = work.path("rec").display().to_string();
    let ran = crate::common::Ran::from(
        work.vent(&["harness", "--recording", &folder]).env("USER", "ann").output().unwrap(),
    )
    .exits(0);
    let json = work.read("reports/latest/report.json");
    let csv = work.read("reports/latest/trials.csv");
    for text in [&ran.out, &json, &csv] {
        assert!(text.contains("wipe") && !text.contains(['\x1b', '\u{9b}', '\u{202e}']));
        for private in ["/srv/private", "\"ann", &format!("\"{}", host.trim()), &folder] {
            assert!(!text.contains(private), "{private} in {text}");
        }
    }
    assert!(
        csv.lines().skip(1).all(|line| line.starts_with("'=cmd(),")) && csv.contains(",'@state,")
    );
}

#[test]
fn an_unwritable_output_folder_is_found_before_the_run() {
    let work = Workspace::new();
    work.write("file", "");
    assert_eq!(
        work.run(&["harness", "--out", "file/out"]).exits(2).says(&["cannot write file/out"]).out,
        ""
    );
}

#[test]
fn a_user_s_recording_is_mutated_only_on_request() {
    let work = recording(&[baseline()]);
    let mutated = |more: &[&str]| {
        trials(
            &work.run(&[&REPLAY[..], &["--json"], more].concat()).exits(0).json(),
            &[("round", "mutated")],
        )
        .len()
    };
    assert_eq!(mutated(&[]), 0);
    assert!(mutated(&["--round", "mutated"]) > 0);
}

#[test]
fn every_target_of_a_large_window_is_knocked_out_in_order() {
    let labels: Vec<String> = (0..600).map(|n| format!("Item {n}")).collect();
    let buttons: Vec<(&str, &str)> = labels.iter().map(|label| (&**label, &**label)).collect();
    let work = recording(&[state("A", "baseline", &buttons)]);
    let report = work.run(&[&REPLAY[..], &["--json"]].concat()).exits(0).json();
    let subjects = |round, verdict| -> Vec<&Value> {
        trials(&report, &[("round", round), ("verdict", verdict)])
            .into_iter()
            .map(|trial| &trial["subject"])
            .collect()
    };
    assert_eq!(subjects("knock-out", "absent").len(), 600);
    assert_eq!(subjects("knock-out", "absent"), subjects("baseline", "survived"));
}
