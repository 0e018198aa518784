//! A file of each stored format and version, as vent once wrote or took it. They are never
//! regenerated.

use std::process::Command;

use serde_json::{Value, json};

use crate::common::mcp::{Server, text};
use crate::common::model::{Mock, reply};
use crate::common::{Ran, Workspace, answered, on_terminal};

/// The files are in its folder, and `home` is its VENT_HOME.
pub fn copied() -> Workspace {
    let work = Workspace::new();
    assert!(
        Command::new("cp")
            .args(["-R", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/.")])
            .arg(work.path(""))
            .status()
            .unwrap()
            .success()
    );
    std::fs::rename(work.path("home"), work.path("vent")).unwrap();
    work.write("vent/packs/test.scene/pack.json", work.read("pack-4.json"));
    work
}

fn file(work: &Workspace, name: &str) -> Value {
    serde_json::from_str(&work.read(name)).unwrap()
}

/// Whether all that `old` has is in `new`.
fn is_kept(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(fields), _) => fields.iter().all(|(key, value)| {
            ["generated", "vent_version"].contains(&&**key) || is_kept(value, &new[key])
        }),
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_kept(old, new))
        }
        _ => old == new,
    }
}

#[test]
fn packs_anchors_recordings_and_reports_open_whole() {
    let work = copied();
    let run = |line: &str| work.run(&line.split(' ').collect::<Vec<_>>()).exits(0);
    (1..=5).for_each(|format| {
        drop(
            run(&format!("verify pack-{format}.json --recording recording-1/scene"))
                .says(&["(100%)"]),
        )
    });
    for format in [4, 5] {
        let line = format!(
            "resolve --tree recording-1/scene/resized.json --anchors anchors-{format}.json --json"
        );
        assert_eq!(run(&line).json()[0]["at"], "0/0/1");
    }
    run("harness --recording recording-1 --pack pack-4.json --out now").says(&["8 of 8", "2 of 2"]);
    ["expected-1.json", "report-1.json"].into_iter().for_each(|old| {
        drop(run(&format!("gate --expected {old} now/report.json")).says(&["14 cases"]))
    });
    run("report merge report-1.json verify-report-1.json --out merged");
    assert!(
        is_kept(&file(&work, "report-1.json"), &file(&work, "merged/report.json"))
            && is_kept(&file(&work, "matrix-1.json"), &file(&work, "merged/matrix.json"))
    );
    run("gate --expected ratios-1.json bench-1.json").says(&["floor"]);
    run("gate --expected bench-1.json bench-1.json");
}

#[test]
fn a_suite_and_an_adapter_are_read() {
    let work = copied();
    let suite = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/suite-1.toml");
    work.run(&["harness", "--suite", suite, "--only", "scen"])
        .exits(2)
        .says(&["did you mean `scene`"]);
    work.run(&["bench", "--adapter", "adapter-1.toml", "--adapter", "suite-1.toml"])
        .exits(2)
        .says(&["error[adapter-invalid]: suite-1.toml"]);
}

#[test]
fn what_was_kept_in_the_home_folder_still_counts() {
    let work = copied();
    assert_eq!(
        work.run(&["grant", "--json"]).exits(0).json()["grants"],
        file(&work, "vent/grants.json")["grants"]
    );
    let mut command = work.vent(&["serve", "--profile", "careful"]);
    command.env("OMNIFOCUS_CREATE_TASK_ENABLED", "true").env("PATH", work.path("none"));
    let mut server = Server::start(command);
    let status = server.succeed("vent_status", json!({"filter": "scene_save"}));
    assert_eq!(
        json!([
            status["tools"][0]["standing"],
            status["tools"][0]["pass_rate"],
            status["warnings"]
        ]),
        json!(["app_changed", "1 of 1 calls passed, 0 wrong", []])
    );
    let order = |number: u8| json!({"name": format!("Task {number}"), "dueDate": "2026-11-01", "destination": {"kind": "inbox"}, "idempotencyKey": format!("key-{number}")});
    assert_eq!(server.succeed("create_task", order(1))["created"]["id"], "new0");
    // A Mac would ask its own OmniFocus.
    if cfg!(target_os = "linux") {
        assert!(text(&server.call("create_task", order(2))).contains(r#""mayHaveWritten":true"#));
    }
    assert!(
        work.read("vent/audit.jsonl").starts_with(include_str!("../released/home/audit.jsonl"))
    );

    let mock = Mock::start(|_, _| {
        reply(
            json!({"tools": [{"name": "first", "description": "Press it.", "action_indices": [0]}]}),
        )
    });
    let compiled: Ran =
        answered(on_terminal(&mock.as_api(work.vent(&["compile", "scene"]))), "y\nn\n");
    compiled.says(&["press button \"First\""]);
}
