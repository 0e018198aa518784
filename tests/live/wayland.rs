//! Native Wayland apps, under a real sway and a real mutter.

use serde_json::{Value, json};

use crate::desktop::{Desktop, SCENES, button, field, press, until};

const COMPOSITORS: [&str; 2] = ["sway", "mutter"];

fn with_scene(compositor: &str, scene: &str) -> Desktop {
    let mut desktop = Desktop::wayland(compositor);
    desktop.start_scene(SCENES, scene);
    desktop
}

fn typing(label: &str, text: &str) -> Value {
    json!({"op": "set_value", "anchor": field(label), "value": {"literal": text}, "typed": true, "commit": "enter"})
}

#[test]
fn text_arrives_whole_and_the_clipboard_is_put_back() {
    let long = "lorem ipsum ".repeat(400) + "end";
    for compositor in COMPOSITORS {
        let desktop = with_scene(compositor, "typist");
        desktop.steps(json!([typing("Line", "Cold start!")])).exits(0);
        desktop
            .steps(json!([press("Copy"), typing("Line", "é日本😀"), typing("Line", &long)]))
            .exits(0);
        desktop.steps(json!([press("Tell")])).exits(0);
        assert_eq!(
            desktop.logged("enter", "text"),
            ["Cold start!", "é日本😀", &long],
            "{compositor}"
        );
        assert_eq!(
            until("the clipboard", || desktop.logged("clipboard", "text").pop()),
            "the person's own",
            "{compositor}"
        );
    }
}

#[test]
fn characters_that_mutter_drops_are_noticed_before_enter_is_sent() {
    let desktop = with_scene("mutter", "typist");
    let step =
        |text: &str| json!([{"op": "type", "anchor": field("Line"), "value": {"literal": text}}]);
    desktop.steps(step("ab\n")).exits(0);
    desktop.steps(step("c日本\n")).exits(1).says(&["outcome-unknown", "the keyboard layout lacks"]);
    assert_eq!(desktop.logged("enter", "text"), ["ab"]);
}

#[test]
fn keys_go_to_the_right_one_of_two_windows_with_one_title() {
    for compositor in COMPOSITORS {
        let desktop = with_scene(compositor, "documents");
        desktop
            .steps(json!([
                typing("Document A", "a"),
                typing("Document B", "b"),
                typing("Document A", "c")
            ]))
            .exits(0);
        assert_eq!(desktop.logged("enter", "name"), ["A", "B", "A"], "{compositor}");
        let typed: Vec<String> = desktop
            .events("text")
            .iter()
            .filter(|event| event["text"] != "")
            .map(|event| format!("{}{}", event["name"], event["text"]).replace('"', ""))
            .collect();
        assert_eq!(typed, ["Aa", "Bb", "Ac"], "{compositor}");
    }
}

#[test]
fn typing_stops_when_another_window_takes_the_focus() {
    for compositor in COMPOSITORS {
        let desktop = with_scene(compositor, "documents");
        if compositor == "sway" {
            assert!(
                desktop
                    .command("swaymsg", &["focus_on_window_activation", "focus"])
                    .output()
                    .unwrap()
                    .status
                    .success()
            );
        }
        let text = format!("move{}", " on".repeat(10));
        desktop
            .steps(json!([typing("Document A", &text)]))
            .exits(1)
            .says(&["outcome-unknown", "the focus moved"]);
        assert!(desktop.events("enter").is_empty(), "{compositor}");
    }
}

#[test]
fn sway_s_pointer_clicks_and_drags_in_a_window_that_is_not_at_the_corner() {
    let desktop = with_scene("sway", "gestures");
    let row = json!({"role": "cell", "labels": ["Item 2"]});
    desktop.steps(json!([{"op": "click", "anchor": row}, {"op": "drag", "anchor": button("Card"), "to": button("Tray")}])).exits(0);
    assert_eq!(desktop.logged("selected", "rows").last(), Some(&json!([2])));
    assert_eq!(until("the drop", || desktop.logged("dropped", "on").pop()), "Tray");
}

#[test]
fn a_tool_that_needs_the_pointer_is_refused_before_its_first_step_unless_the_app_is_under_xwayland()
{
    let steps = json!([press("Copy"), {"op": "click", "anchor": button("Tell")}]);
    let native = with_scene("mutter", "typist");
    native.steps(steps.clone()).exits(1).says(&[
        "unsupported",
        "`click` step",
        "does not say where a window is",
        "GDK_BACKEND=x11",
    ]);
    assert!(native.events("press").is_empty());
    native.run(&["verify", "scene"]).says(&["cannot run on this desktop", "GDK_BACKEND=x11"]);
    native.run(&["doctor"]).says(&["native apps: scene;", "does not say where a window is"]);

    let mut under_x11 = Desktop::wayland("mutter");
    under_x11.set("GDK_BACKEND", "x11");
    under_x11.start_scene(SCENES, "typist");
    under_x11.run(&["doctor"]).says(&["native apps: none;", "Xwayland: scene"]);
    under_x11.steps(steps).exits(0);
    under_x11.steps(json!([typing("Line", "Typed")])).exits(0);
    assert_eq!(under_x11.logged("press", "name"), ["Copy", "Tell"]);
    assert_eq!(under_x11.logged("enter", "text"), ["Typed"]);
}

#[test]
fn an_item_that_its_own_open_menu_disables_is_chosen_and_one_that_is_always_disabled_is_not() {
    let mut desktop = Desktop::wayland("mutter");
    desktop.work.write("note.txt", "old");
    desktop.launch("mousepad", &["note.txt"]);
    desktop.wait_for("mousepad", "note.txt");
    let run = |steps: Value| {
        let pack = json!({"format_version": 5, "bundle_id": "test.editor", "app_name": "mousepad", "tools": [{"name": "t", "risk": "mutating", "steps": steps}]});
        desktop.work.write("pack.json", pack.to_string());
        desktop.run(&["run", "pack.json", "t"])
    };
    let menu =
        |path: [&str; 2], limit: u32| json!({"op": "menu", "path": path, "timeout_s": limit});
    run(json!([menu(["Edit", "Redo"], 2)])).exits(1).says(&["element-disabled"]);
    let typing = json!({"op": "keys", "anchor": {"role": "text area"}, "keys": ["n", "e", "w"]});
    run(json!([menu(["Edit", "Select All"], 20), typing, menu(["File", "Save"], 20)])).exits(0);
    until("the saved file", || (desktop.work.read("note.txt") == "new").then_some(()));
}

#[test]
fn an_app_behind_another_is_raised_by_sway_and_refused_before_the_first_step_by_mutter() {
    for (compositor, code, presses) in [("sway", 0, 1), ("mutter", 1, 0)] {
        let mut desktop = with_scene(compositor, "typist");
        desktop.set("SCENE_NAME", "other");
        desktop.start_scene(SCENES, "documents");
        until("the other app", || {
            desktop.logged("focus", "title").contains(&json!("Untitled")).then_some(())
        });
        let ran = desktop.steps(json!([press("Copy"), typing("Line", "x")])).exits(code);
        assert_eq!(ran.out.contains("another app is in front"), code == 1, "{}", ran.out);
        assert_eq!([desktop.events("press").len(), desktop.events("enter").len()], [presses; 2]);
        assert!(desktop.events("text").is_empty());
    }
}

#[test]
fn the_portal_asks_once_and_a_no_stops_the_tool_before_its_first_step() {
    let mut desktop = with_scene("mutter", "typist");
    desktop.launch("/usr/bin/python3", &[&SCENES.replace("scenes.py", "portal.py")]);
    until("the portal", || desktop.events("serving").pop());
    desktop.run(&["doctor"]).says(&["through the RemoteDesktop portal"]);
    let steps = |text| json!([press("Copy"), typing("Line", text)]);

    desktop.work.write("deny", "");
    desktop.steps(steps("no")).exits(1).says(&["it was not allowed", "allow remote control"]);
    assert!(desktop.events("press").is_empty());

    std::fs::remove_file(desktop.work.path("deny")).unwrap();
    for text in ["one", "two", "three"] {
        desktop.steps(steps(text)).exits(0);
    }
    assert_eq!(desktop.logged("enter", "text"), ["one", "two", "three"]);
    assert_eq!(desktop.events("asked").len(), 2);
    assert!(desktop.events("relayed").len() > 20);

    desktop.work.write("deny", "");
    desktop.work.write("vent/portal.json", include_str!("../released/home/portal.json"));
    desktop.steps(steps("four")).exits(0);
    assert_eq!(desktop.events("asked").len(), 2);
}

#[test]
fn the_suite_s_tools_pass_on_real_apps_and_a_round_that_mutter_lacks_is_skipped() {
    let work = crate::common::Workspace::new();
    let options = "harness --suite wayland --tools --only thunar-sway,thunar-mutter --round baseline,resized --cycles 0 --min-pass-rate 100";
    work.run(&options.split(' ').collect::<Vec<_>>()).exits(0);
    let skipped = work.report()["skipped"].to_string();
    assert!(
        skipped.contains("mutter") && skipped.contains("resize") && !skipped.contains("sway"),
        "{skipped}"
    );
}
