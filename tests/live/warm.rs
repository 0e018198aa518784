//! A warm call remembers most of an app. It must be cheap, and must still notice what matters.

use serde_json::{Value, json};

use crate::common::mcp::{Server, unwrapped};
use crate::common::{Workspace, trials};
use crate::desktop::{Desktop, SCENES, button, until};

fn tool(name: &str, step: Value) -> Value {
    json!({"name": name, "risk": "mutating", "steps": [step]})
}

/// A server that has made each call once, after which the app has changed.
fn after(change: &str) -> (Desktop, Server) {
    let desktop = Desktop::with_scene("sly");
    let press = |anchor| json!({"op": "press", "anchor": anchor, "settle": false, "timeout_s": 1});
    let total =
        json!({"op": "read_value", "anchor": {"role": "static text", "identifier": "total"}});
    let pay = json!({"role": "button", "labels": ["Pay"], "row": {"texts": ["Rent"]}});
    desktop.install(
        4,
        json!([tool("save", press(button("Save"))), tool("pay", press(pay)), tool("total", total)]),
    );
    let mut server = Server::start(desktop.vent(&["serve"]));
    for name in ["scene_pay", "scene_total", "scene_save"] {
        server.succeed(name, json!({}));
    }
    desktop.work.write("draft", change);
    std::fs::rename(desktop.work.path("draft"), desktop.work.path("order")).unwrap();
    until("the change", || (!desktop.work.path("order").exists()).then_some(()));
    (desktop, server)
}

#[test]
fn a_twin_or_a_dialog_that_has_appeared_is_noticed() {
    for (change, kind) in
        [("rename", "anchor-ambiguous"), ("add", "anchor-ambiguous"), ("dialog", "dialog-open")]
    {
        let (desktop, mut server) = after(change);
        server.fail("scene_save", json!({}), kind);
        assert_eq!(desktop.logged("press", "name"), ["Pay", "Save"]);
    }
}

#[test]
fn a_recycled_row_and_a_moved_identifier_are_followed() {
    let (desktop, mut server) = after("recycle");
    server.succeed("scene_pay", json!({}));
    assert_eq!(
        until("the press", || Some(desktop.logged("paid", "row")).filter(|all| all.len() == 2)),
        ["Rent", "Rent"]
    );
    let (_desktop, mut server) = after("identify");
    assert_eq!(unwrapped(&server.succeed("scene_total", json!({}))["values"][0]["text"]), "34");
}

#[test]
fn a_warm_press_or_read_takes_at_most_50_messages_at_any_size() {
    for (count, rows) in [("20", "10"), ("2000", "5000")] {
        let mut desktop = Desktop::start();
        desktop.set("COUNT", count);
        desktop.set("ROWS", rows);
        desktop.start_scene(SCENES, "buttons");
        let status = |label: &str| json!({"role": "static text", "label_patterns": [label]});
        let press = |key: &str| json!({"op": "press", "anchor": button(key), "until": {"kind": "element_exists", "anchor": status(&format!("Pressed {key}"))}});
        let read = json!({"op": "read_value", "anchor": status("Pressed *")});
        desktop.install(
            4,
            json!([tool("one", press("Key 1")), tool("two", press("Key 2")), tool("read", read)]),
        );
        let mut server = Server::start(desktop.vent(&["serve"]));
        server.succeed("scene_one", json!({}));
        // A call that has to look again for its effect sends more, so the least counts.
        let mut messages =
            |name| server.call(name, json!({}))["_meta"]["vent/messages"].as_u64().unwrap();
        let presses = ["scene_two", "scene_one", "scene_two"].map(&mut messages);
        let press = presses.into_iter().min().unwrap();
        let read = messages("scene_read");
        assert!(press <= 50 && read <= 50, "{presses:?} and {read} with {count} buttons");
        assert_eq!(desktop.logged("press", "name"), ["Key 1", "Key 2", "Key 1", "Key 2"]);
    }
}

#[test]
fn a_twin_in_a_table_that_was_passed_over_is_still_a_twin() {
    let desktop = Desktop::with_scene("flow");
    desktop.steps(json!([crate::desktop::press("Save")])).exits(1).says(&["anchor-ambiguous"]);
    assert!(desktop.events("press").is_empty());
}

#[test]
fn the_content_round_gives_the_same_verdicts_on_the_warm_path() {
    let verdicts = |more: &[&str]| {
        let work = Workspace::new();
        work.run(&[&["harness", "--suite", "test-app", "--round", "content"], more].concat())
            .exits(0);
        let report = work.report();
        assert_eq!(report["skipped"], json!([]));
        trials(&report, &[])
            .iter()
            .map(|trial| ["perturbation", "subject", "verdict"].map(|key| trial[key].clone()))
            .collect::<Vec<_>>()
    };
    assert_eq!(verdicts(&["--warm"]), verdicts(&[]));
}
