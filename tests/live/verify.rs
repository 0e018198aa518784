//! `vent verify`, and what its report may hold.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::desktop::{Desktop, SCENES, button, field, press};

fn tool(name: &str, steps: Value) -> Value {
    json!({"name": name, "risk": "mutating", "steps": steps})
}

fn column(rows: &Value, key: &str) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn the_report_tells_each_kind_of_miss_and_holds_no_private_text() {
    let mut desktop = Desktop::start();
    desktop.set("USER", "planteduser");
    desktop.start_scene(SCENES, "private");
    let read = |anchor: Value| json!({"op": "read_value", "anchor": anchor});
    let in_row =
        json!({"role": "button", "labels": ["Open"], "row": {"texts": [{"param": "subject"}]}});
    desktop.install(4, json!([
        tool("fine", json!([read(field("Name")), read(json!({"role": "static text", "identifier": "status"})), read(json!({"role": "window", "labels": ["planted-title"]}))])),
        tool("later", json!([press("Save"), press("Overwrite")])),
        tool("lost", json!([{"op": "press", "anchor": {"role": "button", "labels": ["Print"], "window_title": "planted-title"}}])),
        tool("twins", json!([press("Open")])),
        tool("renamed", json!([{"op": "press", "anchor": {"role": "button", "labels": ["Copy"], "identifier": "copy"}}])),
        {"name": "row", "risk": "mutating", "params": {"subject": {"example": "planted-row-one"}}, "steps": [{"op": "press", "anchor": in_row}]},
    ]));
    desktop.run(&["verify", "scene", "--report", "out.json"]).exits(1).says(&[
        "✗ lost (press): button \"Print\" is probably now",
        "scene: 6/8 anchors resolve (75%)",
    ]);
    let text = desktop.work.read("out.json");
    let report: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(
        column(&report["tools"], "status"),
        ["verified", "partly_verified", "failed", "failed", "failed", "verified"]
    );
    assert_eq!(
        column(&report["anchors"], "outcome")[3..],
        ["resolved", "not_reachable", "lost", "ambiguous", "resolved", "resolved"]
    );
    assert_eq!(
        report["summary"],
        json!({"total": 9, "resolved": 6, "drift_flagged": 1, "not_reachable": 1, "failed": 3})
    );
    assert_eq!(
        [&report["anchors"][7]["live_label"], &report["app"]["locale"]],
        ["Copy .../x for <user>", "C.UTF-8"]
    );
    assert!(
        !text.contains("planted") && !text.contains(desktop.work.path("").to_str().unwrap()),
        "{text}"
    );
    assert!(desktop.events("press").is_empty() && !desktop.work.path("vent/audit.jsonl").exists());

    let statuses = || {
        column(&desktop.run(&["packs", "scene", "--json"]).exits(0).json()[0]["tools"], "status")
    };
    assert_eq!(statuses(), column(&report["tools"], "status"));
    desktop.install(4, json!([tool("fine", json!([press("Save")]))]));
    assert_eq!(statuses(), ["unverified"]);
    desktop.run(&["verify", "scene"]).exits(0);
    assert_eq!(statuses(), ["verified"]);
}

#[test]
fn a_fix_in_waiting_is_promoted_only_on_a_yes() {
    let desktop = Desktop::with_scene("reorder");
    let pack = json!({"format_version": 2, "bundle_id": "test.scene", "app_name": "scene", "author": "kept",
        "tools": [tool("t", json!([press("Okay")]))], "healed_pending": [{"original": button("Okay"), "healed": button("OK")}]});
    let file = "vent/packs/any-name/pack.json";
    desktop.work.write(file, pack.to_string());
    let verify = |answer: &str| {
        let mut child = desktop
            .vent(&["verify", "scene"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(answer.as_bytes()).unwrap();
        child.wait().unwrap();
        serde_json::from_str::<Value>(&desktop.work.read(file)).unwrap()
    };
    assert_eq!([verify(""), verify("n\n")], [pack.clone(), pack]);
    desktop.run(&["run", "scene", "t"]).exits(1);
    let saved = verify("y\n");
    assert_eq!(
        [&saved["author"], &saved["format_version"], &saved["healed_pending"]],
        [&json!("kept"), &json!(2), &json!([])]
    );
    desktop.run(&["run", "scene", "t"]).exits(0);
    assert_eq!(desktop.logged("press", "name"), ["OK"]);
}

#[test]
fn the_pack_in_the_manual_runs_and_verifies() {
    let mut desktop = Desktop::start();
    let manual = include_str!("../../docs/guide-packs.md");
    desktop
        .work
        .write("pack.json", manual.split("```json").nth(1).unwrap().split("```").next().unwrap());
    desktop.launch("mousepad", &[]);
    desktop.wait_for("mousepad", "TextArea");
    let ran =
        desktop.run(&["run", "pack.json", "write_heading", "--arg", "text=Packing list"]).exits(0);
    let verified = desktop.run(&["verify", "pack.json"]).exits(0);
    assert!(
        manual.contains(&ran.out) && manual.contains(&verified.out),
        "{}{}",
        ran.out,
        verified.out
    );
}
