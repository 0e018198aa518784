//! The desktop toolset on granted apps, judged by what they logged.

use serde_json::{Value, json};

use crate::common::mcp::{Server, picture, text};
use crate::common::{answered, on_terminal, trials};
use crate::desktop::{Desktop, SCENES, until};

pub fn granted(scene: &str) -> (Desktop, Server) {
    let desktop = Desktop::with_scene(scene);
    desktop.grant("scene");
    let server = desktop.desktop_tools();
    (desktop, server)
}

pub fn titled(title: &str) -> Value {
    json!({"app": "scene", "title": title})
}

pub fn reference(server: &mut Server, title: &str) -> Value {
    json!({"ref": server.read("find_elements", titled(title)).split(' ').next().unwrap()})
}

/// Runs the suite's baseline, in which each listed tool must pass under a witness.
pub fn pass_in_suite(suite: &str, toolsets: &str) {
    let work = crate::common::Workspace::new();
    work.run(&[
        "harness",
        "--suite",
        suite,
        "--cycles",
        "0",
        "--round",
        "baseline",
        "--min-pass-rate",
        "100",
    ])
    .exits(0);
    let report = work.report();
    let mut server =
        Server::start(work.vent(&["serve", "--toolsets", toolsets, "--mode", "admin"]));
    for name in server
        .names("")
        .iter()
        .map(|name| name.as_str().unwrap())
        .filter(|name| !["vent_read_more", "run_applescript"].contains(name))
    {
        assert!(
            !trials(&report, &[("subject", name), ("verdict", "passed"), ("witness", "record")])
                .is_empty(),
            "{name}"
        );
    }
}

#[test]
fn every_tool_passes_in_the_suite() {
    pass_in_suite("toolsets", "desktop,sessions");
}

#[test]
fn a_reference_means_the_same_element_or_nothing() {
    let (desktop, mut server) = granted("reorder");
    let ok = reference(&mut server, "OK");
    let changes = server.read("click", titled("Insert"));
    assert!(
        changes.starts_with("+ e")
            && changes.ends_with(" button \"Abort\"")
            && changes.lines().count() == 1,
        "{changes}"
    );
    server.succeed("click", ok.clone());
    server.succeed("click", titled("Take"));
    server.fail("click", ok, "element-changed");
    server.fail("click", json!({"ref": "e999"}), "no-such-element");
    server.fail("click", titled("Canc"), "anchor-lost");
    server.fail("click", json!({"app": "scene", "role": "button"}), "anchor-ambiguous");
    assert_eq!(desktop.logged("press", "name"), ["Insert", "OK", "Take"]);
}

#[test]
fn an_app_behind_another_is_worked_and_pictured_without_it() {
    let (mut desktop, mut server) = granted("desk");
    desktop.set("SCENE_NAME", "other");
    desktop.set("COLOUR", "1,0,0");
    desktop.start_scene(SCENES, "desk");
    let front = desktop.xdotool("getactivewindow");
    server.succeed("control_window", json!({"app": "scene", "action": "move", "x": 100, "y": 100}));
    assert_eq!(desktop.events("placed").pop().unwrap()["x"], 100);
    desktop.xdotool(&format!("windowmove --sync {front} 300 80"));
    let pointer = desktop.xdotool("getmouselocation");
    server.succeed("type_text", json!({"app": "scene", "title": "Note", "text": "quiet"}));
    server.succeed("click", titled("Stamp"));
    assert_eq!(
        desktop.events("fact").pop().unwrap(),
        json!({"event": "fact", "name": "stamped", "text": "quiet"})
    );
    assert_eq!(
        [desktop.xdotool("getactivewindow"), desktop.xdotool("getmouselocation")],
        [front.clone(), pointer]
    );

    let (width, pixels) = picture(&server.call("screenshot", json!({"app": "scene"})));
    assert_eq!([pixels[55 * width + 40], pixels[55 * width + 600]], [[0, 0, 255], [128; 3]]);
    assert!(!pixels.contains(&[255, 0, 0]));

    server.succeed(
        "type_text",
        json!({"app": "scene", "title": "Note", "text": "x", "append": true}),
    );
    assert_eq!(desktop.logged("text", "text").pop().unwrap(), "quietx");
    assert_eq!(desktop.xdotool("getactivewindow"), front);

    // The other app stays on top even when this one is raised.
    let at = |action: &str, x: i32| json!({"app": "scene", "action": action, "x": x, "y": 55});
    server.fail("pointer", at("click", 600), "unsupported");
    server.fail("pointer", at("click", 5000), "refused");
    assert!(desktop.events("point").is_empty());
    for action in ["right_click", "double_click", "scroll"] {
        server.succeed("pointer", at(action, 40));
    }
    let kinds = desktop.logged("point", "kind");
    assert!(
        desktop.logged("point", "button")[0] == 3
            && kinds.contains(&json!("2button-press"))
            && kinds.contains(&json!("scroll")),
        "{kinds:?}"
    );
    assert!(desktop.logged("point", "x").iter().all(|x| *x == 40.0));
}

#[test]
fn windows_are_arranged_and_what_is_destructive_is_asked_about() {
    let (desktop, mut mute) = granted("desk");
    let mut server = Server::with_capabilities(
        desktop.vent(&["serve", "--toolsets", "desktop", "--mode", "read-write"]),
        json!({"elicitation": {}}),
    );
    let window = |action: &str| json!({"app": "scene", "action": action});
    for (action, flag, is_set) in [
        ("maximize", "maximized", true),
        ("restore", "maximized", false),
        ("minimize", "iconified", true),
        ("restore", "iconified", false),
    ] {
        server.succeed("control_window", window(action));
        until(action, || {
            (desktop.logged("state", "flags").pop()?.as_array()?.contains(&json!(flag)) == is_set)
                .then_some(())
        });
    }
    mute.fail("click", titled("Delete"), "consent-needed");
    mute.fail(
        "press_keys",
        json!({"app": "scene", "title": "Delete", "keys": "space"}),
        "consent-needed",
    );
    mute.fail("press_keys", json!({"app": "scene", "keys": "ctrl+alt+t"}), "refused");
    mute.fail(
        "type_text",
        json!({"app": "scene", "title": "Later", "text": "\t ", "append": true}),
        "refused",
    );
    mute.fail("wait_for", json!({"app": "scene", "role": "buton", "gone": true}), "bad-arguments");
    assert_eq!(server.answering("click", titled("Delete"), "decline").1["isError"], true);
    assert!(desktop.events("press").is_empty());
    assert!(
        server.answering("click", titled("Delete"), "accept").0.contains("press button \"Delete\"")
    );
    assert_eq!(desktop.logged("press", "name"), ["Delete"]);
    server.answering("control_window", window("close"), "accept");
    until("the window to close", || desktop.events("closed").pop());
}

#[test]
fn no_key_reaches_a_password_field_and_bad_text_types_nothing() {
    let (desktop, mut server) = granted("cards");
    assert!(!server.read("read_ui", json!({"app": "scene"})).contains("PIN"));
    assert_eq!(server.succeed("find_elements", titled("PIN"))["total"], 0);
    let typing =
        |text: &str| json!({"app": "scene", "title": "Name", "text": text, "append": true});
    assert!(server.fail("type_text", typing("ab\u{7}"), "bad-arguments").contains("character 3"));
    server.fail("type_text", typing(&"a".repeat(10_001)), "bad-arguments");
    assert!(desktop.events("text").is_empty());
    assert!(server.fail("type_text", typing("a\t\tsecret"), "refused").contains("Already sent"));
    server.fail("type_text", json!({"app": "scene", "text": "secret"}), "refused");
    server.fail("press_keys", json!({"app": "scene", "keys": "s"}), "password-field");
    assert_eq!(desktop.logged("text", "name"), ["Name"]);
}

#[test]
fn a_batch_stops_at_a_failure_and_one_that_worked_becomes_a_tool() {
    let (desktop, mut server) = granted("cards");
    let click = |title: &str| json!({"tool": "click", "arguments": {"title": title}});
    let write = json!({"tool": "type_text", "arguments": {"title": "Name", "text": "Ada"}});
    server.fail("batch", json!({"app": "scene", "steps": [click("Greet"), {"tool": "click", "arguments": {"titel": "x"}}]}), "bad-arguments");
    let said = server.fail(
        "batch",
        json!({"app": "scene", "steps": [click("Details"), click("Nowhere"), click("Greet")]}),
        "anchor-lost",
    );
    assert!(
        said.contains("1 step of 3 ran") && said.contains("Already sent: step 1 (click)"),
        "{said}"
    );
    assert_eq!(desktop.logged("press", "name"), ["Details"]);

    let save_as =
        json!({"name": "greet", "description": "Greet.", "params": [{"name": "who", "step": 2}]});
    let by_pointer = json!({"tool": "pointer", "arguments": {"action": "move", "x": 5, "y": 5}});
    let unsaved = server
        .call("batch", json!({"app": "scene", "steps": [by_pointer, write], "save_as": save_as}));
    assert!(
        text(&unsaved).contains("No draft was kept") && !desktop.work.path("vent/drafts").exists()
    );
    assert_eq!(server.succeed("batch", json!({"app": "scene", "steps": [{"tool": "read_ui"}, write, click("Greet")], "save_as": save_as}))["saved"], true);
    answered(on_terminal(&desktop.vent(&["approve"])), "y\n").exits(0);
    desktop.run(&["run", "scene", "greet", "--arg", "who=Jun"]).exits(0);
    assert_eq!(desktop.logged("greeted", "name"), ["Ada", "Jun"]);
}

#[test]
fn a_long_interface_comes_in_pages_and_inputs_are_clamped() {
    let mut desktop = Desktop::start();
    desktop.set("COUNT", "1600");
    desktop.start_scene(SCENES, "buttons");
    desktop.grant("scene");
    let mut server = desktop.desktop_tools();
    let first =
        server.succeed("read_ui", json!({"app": "scene", "limit": 1_000_000, "offset": -5}));
    assert!(
        first["next_offset"] == 1500
            && first["text"].as_str().unwrap().len() < 17_000
            && first["more"].is_string()
    );
    assert!(server.read("read_ui", json!({"app": "scene", "offset": 1500})).lines().count() > 100);
    assert_eq!(
        server
            .read("find_elements", json!({"app": "scene", "role": "AXButton", "limit": 0}))
            .lines()
            .count(),
        1
    );
    // It is far below the edge, where a click would be on another button or another app.
    server.fail(
        "drag",
        json!({"app": "scene", "title": "Key 1", "to": {"title": "Key 1500"}}),
        "element-covered",
    );
    assert!(desktop.events("press").is_empty());
}

#[test]
fn an_app_with_no_tree_is_worked_by_coordinates() {
    let mut desktop = Desktop::start();
    desktop.set("NO_AT_BRIDGE", "1");
    let pid = desktop.launch("/usr/bin/python3", &[SCENES, "desk"]);
    let mut server = desktop.desktop_tools();
    until("its window", || {
        text(&server.call("list_apps", json!({}))).contains(&format!("\"pid\":{pid}")).then_some(())
    });
    desktop.grant(pid);
    until("its picture", || {
        picture(&server.call("screenshot", json!({"app": pid})))
            .1
            .contains(&[0, 0, 255])
            .then_some(())
    });
    server.succeed("pointer", json!({"app": pid, "action": "click", "x": 40, "y": 100}));
    server.succeed("type_text", json!({"app": pid, "text": "ñ漢"}));
    server.succeed("press_keys", json!({"app": pid, "keys": ["Return"]}));
    assert_eq!(
        desktop.events("fact").pop().unwrap(),
        json!({"event": "fact", "name": "entered", "text": "ñ漢"})
    );
}
