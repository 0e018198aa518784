//! Pointer steps, variables and flow, on a GTK app and judged by its log.

use serde_json::{Value, json};

use crate::common::mcp::Server;
use crate::desktop::{Desktop, SCENES, button, field, press};

fn cell(label: impl Into<Value>) -> Value {
    json!({"role": "cell", "labels": [label.into()]})
}

#[test]
fn a_tree_is_expanded_selected_from_and_double_clicked() {
    let desktop = Desktop::with_scene("outline");
    let table = json!({"role": "outline", "labels": ["Food"]});
    desktop
        .steps(json!([
            {"op": "expand", "anchor": cell("Fruit")},
            {"op": "expand", "anchor": cell("Fruit")},
            {"op": "choose", "anchor": table, "value": {"literal": "Pear"}},
            {"op": "select", "anchor": cell("Seeds"), "add": true},
        ]))
        .exits(0);
    assert_eq!(desktop.logged("selected", "names").last(), Some(&json!(["Pear", "Seeds"])));
    desktop
        .steps(json!([
            {"op": "collapse", "anchor": cell("Fruit")},
            {"op": "click", "anchor": cell("Nuts"), "count": 2},
        ]))
        .exits(0);
    assert_eq!(desktop.logged("tree", "name"), ["row-expanded", "row-collapsed", "row-activated"]);
    let absent =
        json!({"op": "choose", "anchor": table, "value": {"literal": "Nut"}, "timeout_s": 0.2});
    desktop.steps(json!([absent])).exits(1).says(&["no such option", "nothing was sent"]);
}

#[test]
fn a_context_menu_is_chosen_from_and_closed_again_if_it_lacks_the_item() {
    let desktop = Desktop::with_scene("outline");
    let choose = |path: Value, limit: f64| {
        desktop.steps(json!([{"op": "context_menu", "anchor": cell("Nuts"), "path": path, "timeout_s": limit}]))
    };
    choose(json!(["Burn"]), 2.0).exits(1).says(&["no such item", "Rename"]);
    choose(json!(["Rename", "Red"]), 1.0).exits(1).says(&["no such item"]);
    choose(json!(["Rename"]), 5.0).exits(0);
    choose(json!(["Colour", "Red"]), 5.0).exits(0);
    assert_eq!(desktop.logged("press", "name"), ["Rename", "Red"]);
}

#[test]
fn text_is_typed_selected_and_followed_by_a_sequence_of_keys() {
    let desktop = Desktop::with_scene("outline");
    desktop
        .steps(json!([
            {"op": "type", "anchor": field("Note"), "value": {"literal": "er\n"}},
            {"op": "select_text", "anchor": field("Note")},
            {"op": "keys", "anchor": field("Note"), "keys": ["x", "y", "enter"]},
        ]))
        .exits(0);
    assert_eq!(desktop.logged("entered", "text"), ["older", "xy"]);
}

#[test]
fn a_loop_takes_a_list_and_answers_a_dialog_only_when_there_is_one() {
    let desktop = Desktop::with_scene("outline");
    let answer = json!({"op": "if_dialog", "timeout_s": 3, "then": [{"op": "press", "anchor": button("Yes"), "in_dialog": true}]});
    let each = json!({"op": "for_each", "in": {"param": "names"}, "as": "name", "max": 2, "steps": [{"op": "call", "tool": "keep", "with": {"row": {"param": "name"}}}]});
    desktop.install(5, json!([
        {"name": "all", "risk": "mutating", "params": {"names": {"type": "array"}}, "steps": [each]},
        {"name": "keep", "risk": "mutating", "params": {"row": {}}, "steps": [{"op": "select", "anchor": cell(json!({"param": "row"}))}, press("Keep"), answer]},
    ]));
    let run =
        |names: &str| desktop.run(&["run", "scene", "all", "--arg", &format!("names={names}")]);
    run(r#"["Nuts", "Seeds", "Fruit"]"#).exits(1).says(&["`max` is 2", "nothing was sent"]);
    run("Nuts").exits(2).says(&["a JSON list"]);
    run(r#"["Nuts", "Seeds"]"#).exits(0);
    assert_eq!(
        (desktop.logged("press", "name").len(), desktop.logged("answer", "yes")),
        (2, vec![json!(true)])
    );
    assert_eq!(desktop.logged("selected", "names").last(), Some(&json!(["Seeds"])));
    desktop.run(&["verify", "scene"]).exits(0);
}

#[test]
fn a_branch_with_a_timeout_waits_for_its_condition_and_then_takes_the_other_way() {
    let desktop = Desktop::with_scene("late");
    let branch = |name: &str, limit: f64| json!({"op": "if", "when": {"kind": "element_exists", "anchor": button(name)}, "timeout_s": limit, "then": [press(name)], "else": [press("Go")]});
    desktop.steps(json!([branch("Go", 30.0), branch("Stop", 0.2)])).exits(0);
    assert_eq!(desktop.logged("press", "name"), ["Go", "Go"]);
}

#[test]
fn the_app_s_own_text_cannot_name_a_destructive_control_unasked() {
    let desktop = Desktop::with_scene("outline");
    let read = |pattern: &str, name: &str, kind: &str| json!({"op": "read_value", "anchor": {"role": "static text", "label_patterns": ["Next: *"]}, "pattern": pattern, "as": name, "type": kind});
    let named = json!({"op": "press", "anchor": {"role": "button", "labels": [{"param": "name"}]}});
    let call = json!({"op": "call", "tool": "press_named", "with": {"name": {"param": "name"}}});
    let mut unlisted = read(".+", "whole", "string");
    unlisted["output"] = json!(false);
    desktop.install(5, json!([
        {"name": "direct", "risk": "read_only", "steps": [read(r": (\w+)", "name", "string"), named]},
        {"name": "indirect", "risk": "mutating", "steps": [read(r": (\w+)", "name", "string"), call]},
        {"name": "press_named", "risk": "mutating", "params": {"name": {}}, "steps": [named]},
        {"name": "two_deep", "risk": "mutating", "steps": [read(r": (\w+)", "name", "string"), {"op": "call", "tool": "prepared", "with": {"name": {"param": "name"}}}]},
        {"name": "prepared", "risk": "mutating", "params": {"name": {}}, "steps": [press("Keep")], "preconditions": [{"kind": "element_exists", "anchor": button("Ready"), "run_first": "press_named"}]},
        {"name": "by_menu", "risk": "mutating", "steps": [read(r": (\w+)", "name", "string"), {"op": "context_menu", "anchor": cell("Nuts"), "path": [{"param": "name"}]}]},
        {"name": "count", "risk": "read_only", "steps": [read(r"\d+", "times", "integer"), read(r"\w+", "words", "array"), unlisted]},
    ]));
    for tool in ["direct", "indirect", "two_deep", "by_menu"] {
        desktop
            .run(&["run", "scene", tool])
            .exits(1)
            .says(&["consent-needed", "the app's own text named"]);
    }
    let mut server = Server::start(desktop.vent(&["serve"]));
    server.fail("scene_direct", json!({}), "consent-needed");
    let outputs = &server.succeed("scene_count", json!({}))["outputs"];
    assert_eq!((&outputs["times"], outputs["words"].as_array().unwrap().len()), (&json!(3), 4));
    assert!(outputs.get("whole").is_none());
    assert!(outputs["words"][1].as_str().unwrap().contains("untrusted"));
    assert!(desktop.events("press").is_empty());
    assert_eq!(
        desktop.run(&["packs", "scene", "--json"]).json()[0]["tools"][0]["risk"],
        "mutating"
    );
    desktop.run(&["run", "scene", "direct", "--yes"]).exits(0);
    assert_eq!(desktop.logged("press", "name"), ["Delete"]);
}

#[test]
fn a_tool_cleans_up_only_if_it_fails_after_it_has_sent_something() {
    let desktop = Desktop::with_scene("outline");
    let missing = json!({"op": "press", "anchor": button("Missing"), "timeout_s": 0.2});
    let open = json!({"op": "expand", "anchor": cell("Fruit")});
    let close = json!({"op": "collapse", "anchor": cell("Fruit")});
    let run = |steps: Value, on_failure: Value| {
        desktop.install(
            5,
            json!([{"name": "t", "risk": "mutating", "steps": steps, "on_failure": on_failure}]),
        );
        desktop.run(&["run", "scene", "t"])
    };
    run(json!([open, missing]), json!([close])).exits(1).says(&[
        "step 2 of 2",
        "took its `on_failure` steps",
        "on_failure.1",
    ]);
    assert_eq!(desktop.logged("tree", "name"), ["row-expanded", "row-collapsed"]);
    run(json!([open]), json!([close])).exits(0);
    run(json!([missing]), json!([close])).exits(1).says(&["nothing was sent"]);
    assert_eq!(desktop.logged("tree", "name").last(), Some(&json!("row-expanded")));
    run(json!([close, missing]), json!([missing, open]))
        .exits(1)
        .says(&["step 2 of 2", "could not clean up"]);
    assert_eq!(desktop.logged("tree", "name").last(), Some(&json!("row-collapsed")));
    desktop.run(&["verify", "scene"]).exits(0);

    let overwrite = json!({"op": "assign", "value": {"literal": "Seeds"}, "as": "name"});
    let named =
        json!({"op": "collapse", "anchor": {"role": "cell", "labels": [{"param": "name"}]}});
    let tool = json!({"name": "t", "risk": "mutating", "params": {"name": {}}, "steps": [open, overwrite, missing], "on_failure": [named]});
    desktop.install(5, json!([tool]));
    desktop
        .run(&["run", "scene", "t", "--arg", "name=Fruit"])
        .exits(1)
        .says(&["took its `on_failure` steps"]);
    assert_eq!(desktop.logged("tree", "name").last(), Some(&json!("row-collapsed")));
}

#[test]
fn after_finds_the_field_that_follows_its_caption_on_screen() {
    for toolkit in ["gtk", "qt"] {
        let mut desktop = Desktop::start();
        desktop.set("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1");
        desktop.start_scene(&SCENES.replace("scenes.py", "forms.py"), toolkit);
        let fill = |key: &str, relation: Value| json!({"op": "set_value", "anchor": {"role": "text field", key: relation}, "value": {"literal": "x"}, "timeout_s": 1});
        let captions = ["Tags:", "Payee:", "Date:", "Memo:"];
        let steps = captions.map(|caption| fill("after", json!({"labels": [caption]})));
        desktop.steps(json!(steps)).exits(0);
        desktop.steps(json!([fill("beside", json!({"-1": "Date:"}))])).exits(1);
        let mut changed = desktop.logged("changed", "caption");
        changed.dedup();
        assert_eq!(changed, captions, "{toolkit}");
    }
}
