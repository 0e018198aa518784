//! Recorded calls, played to a pack that has changed since.

use serde_json::{Value, json};

use crate::common::{Ran, Workspace, trials};

const RECORDING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/harness/recordings/mail");
const PACK: &str = include_str!("../../packs/linux/org.ventriloquist.Letterbox.json");

fn replay(change: impl Fn(&mut Value)) -> (Ran, Vec<String>) {
    let work = Workspace::new();
    let mut pack = serde_json::from_str::<Value>(PACK).unwrap();
    change(
        pack["tools"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .find(|tool| tool["name"] == "flag_message")
            .unwrap(),
    );
    work.write("packs/mail.json", pack.to_string());
    let ran = work
        .run(&[
            "harness",
            "--recording",
            RECORDING,
            "--pack",
            "packs",
            "--tools",
            "--round",
            "baseline",
        ])
        .exits(0);
    let verdicts = trials(&work.report(), &[("subject", "flag_message")])
        .iter()
        .map(|trial| trial["verdict"].as_str().unwrap().to_owned())
        .collect();
    assert!(!work.path("vent").exists(), "a replay is not audited");
    (ran, verdicts)
}

#[test]
fn a_pack_that_is_written_otherwise_passes_if_it_acts_on_the_same_elements() {
    let (_, verdicts) = replay(|tool| {
        let wait = json!({"op": "wait_for", "anchor": {"role": "button", "labels": ["Get mail"]}});
        tool["steps"].as_array_mut().unwrap().insert(0, wait);
    });
    assert_eq!(verdicts, ["passed"; 2]);
}

#[test]
fn an_action_that_the_recording_does_not_hold_fails() {
    let press = json!({"op": "press", "anchor": {"role": "button", "labels": ["Get mail"]}});
    let (ran, verdicts) = replay(|tool| tool["steps"] = json!([press]));
    ran.says(&["it sent action on button \"Get mail\"", "where the recording has"]);
    assert_eq!(verdicts, ["failed"; 2]);
    let (ran, verdicts) = replay(|tool| tool["steps"].as_array_mut().unwrap().push(press.clone()));
    ran.says(&["where the recording has no further effect"]);
    assert_eq!(verdicts, ["failed"; 2]);
}

#[test]
fn a_tool_that_leaves_its_action_out_or_has_gone_fails() {
    let (ran, _) = replay(|tool| {
        (tool["steps"], tool["verify"]) = (
            json!([{"op": "wait_for", "anchor": {"role": "button", "labels": ["Get mail"]}}]),
            json!([]),
        )
    });
    ran.says(&["it claimed success without the recording's action"]);
    let (ran, verdicts) = replay(|tool| tool["name"] = json!("star"));
    ran.says(&["has no tool `flag_message`", "the recording has no call of star"]);
    assert_eq!(verdicts, ["failed"; 2]);
}

#[test]
fn a_damaged_or_later_file_of_calls_is_refused_with_its_place() {
    let good: Value = serde_json::from_str(
        &std::fs::read_to_string(format!("{RECORDING}/tools/calls.json")).unwrap(),
    )
    .unwrap();
    for (pointer, value, said) in [
        ("/calls_version", json!(2), "upgrade vent"),
        ("/calls/0/tape/0/shown/tree", json!(1 << 30), "calls[0].tape[0]"),
        ("/calls/0/tape/0/shown/elements/0/1", json!(u32::MAX), "calls[0].tape[0]"),
        ("/trees/subtrees/0", json!([0, 0]), "trees.subtrees[0]"),
    ] {
        let work = Workspace::new();
        let mut bad = good.clone();
        *bad.pointer_mut(pointer).unwrap() = value;
        work.write("rec/tools/calls.json", bad.to_string());
        work.run(&["harness", "--recording", "rec"]).exits(2).says(&[said]);
    }
}

#[test]
fn other_column_names_are_other_values_and_no_bundled_pack_stands_in_for_a_missing_one() {
    let work = Workspace::new();
    let replay = |pack: String| {
        work.write("pack.json", pack);
        work.run(&[
            "harness",
            "--recording",
            RECORDING,
            "--pack",
            "pack.json",
            "--tools",
            "--round",
            "baseline",
        ])
    };
    replay(PACK.replace("\"sender\"", "\"recipient\""))
        .exits(0)
        .says(&["it returned other values"]);
    replay(PACK.replace("org.ventriloquist", "org.other"))
        .exits(4)
        .says(&["there is no pack org.ventriloquist.Letterbox"]);
}

fn replay_baseline(work: &Workspace, pack: &str) -> crate::common::Ran {
    work.write("packs/mail.json", pack);
    work.run(&[
        "harness",
        "--recording",
        RECORDING,
        "--pack",
        "packs",
        "--tools",
        "--round",
        "baseline",
    ])
}

#[test]
fn a_lowered_risk_fails_the_gate() {
    let work = Workspace::new();
    let run = |pack: &str, more: &[&str]| {
        replay_baseline(&work, pack);
        work.run(&[&["gate", "--expected", "expected.json", "reports/latest"], more].concat())
    };
    run(PACK, &["--update"]).exits(0);
    run(&PACK.replace("\"high\"", "\"mutating\""), &[])
        .exits(1)
        .says(&["delete_message", "lowered from high to mutating"]);
}

#[test]
fn a_call_that_misses_has_a_timeline_that_its_report_links_to_until_the_next_run() {
    let work = Workspace::new();
    let run = |pack: &str| replay_baseline(&work, pack).exits(0);
    let ran = run(&PACK.replace("[\"Flag\"]", "[\"Flag it\"]"));
    let report = work.report();
    let missed = trials(&report, &[("subject", "flag_message")]);
    let file = missed[0]["timeline"].as_str().unwrap();
    assert!(work.read("reports/latest/report.html").contains(&format!("href=\"{file}\"")));
    assert!(work.read(&format!("reports/latest/{file}")).contains("flag_message"));
    assert!(
        trials(&report, &[("verdict", "passed")]).iter().all(|trial| trial["timeline"].is_null())
    );
    ran.says(&["cause: "]);
    run(PACK);
    assert!(!work.path(&format!("reports/latest/{file}")).exists());
}
