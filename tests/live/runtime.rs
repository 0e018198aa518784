//! `vent run`, judged by what the app logged.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::common::{Ran, answered, on_terminal};
use crate::desktop::{Desktop, SCENES, button, field, press, until};

fn cell(label: &str) -> Value {
    json!({"role": "cell", "labels": [label]})
}

#[test]
fn a_precondition_runs_its_tool_first_and_a_met_goal_skips_the_press() {
    let desktop = Desktop::with_scene("controls");
    let is_open = json!({"kind": "element_exists", "anchor": field("Filter")});
    let tools = |risk: &str| {
        let needs =
            json!({"kind": "element_exists", "anchor": field("Filter"), "run_first": "open"});
        let write =
            json!({"op": "set_value", "anchor": field("Filter"), "value": {"param": "text"}});
        json!([
            {"name": "open", "risk": risk, "steps": [{"op": "press", "anchor": button("Panel"), "skip_if": is_open, "until": is_open}]},
            {"name": "filter", "risk": "read_only", "params": {"text": {"default": "s3cret"}}, "preconditions": [needs], "steps": [write]},
        ])
    };
    desktop.install(3, tools("read_only"));
    desktop
        .run(&["run", "scene", "filter", "--arg", "text=x"])
        .exits(1)
        .says(&["precondition-unmet", "run `open` first"]);
    desktop.install(4, tools("high"));
    desktop
        .run(&["run", "scene", "filter"])
        .exits(1)
        .says(&["scene.open is a high-risk tool", "nothing was sent"]);
    assert!(desktop.events("press").is_empty());
    desktop.run(&["run", "scene", "filter", "--yes"]).exits(0);
    desktop.run(&["run", "scene", "filter", "--arg", "text=again"]).exits(0);
    desktop.run(&["run", "scene", "open", "-y"]).exits(0).says(&["1 step (1 already done)"]);
    assert_eq!(desktop.logged("press", "name"), ["Panel"]);
    assert!(desktop.logged("text", "text").contains(&json!("s3cret")));
    let audit = desktop.work.read("vent/audit.jsonl");
    assert!(
        audit.contains(r#""tool":"open","risk":"high","effect":"action""#)
            && audit.contains("6 characters")
            && !audit.contains("s3cret")
    );
}

#[test]
fn a_high_tool_asks_on_a_terminal_and_takes_no_piped_answer() {
    let desktop = Desktop::with_scene("reorder");
    desktop.install(
        2,
        json!([{"name": "t", "risk": "high", "params": {"why": {}}, "steps": [press("OK")]}]),
    );
    let words = ["run", "scene", "t", "--arg", "why=because"];
    let on_terminal = || on_terminal(&desktop.vent(&words));
    answered(desktop.vent(&words), "y\n").exits(1).says(&["--yes", "VENT_ALLOW_HIGH=1"]);
    answered(on_terminal(), "n\n").exits(1).says(&["why = \"because\"", "did not confirm"]);
    assert!(desktop.events("press").is_empty());
    answered(on_terminal(), "y\n").exits(0);
    Ran::from(desktop.vent(&words).env("VENT_ALLOW_HIGH", "1").output().unwrap()).exits(0);
    assert_eq!(desktop.logged("press", "name"), ["OK", "OK"]);
}

#[test]
fn steps_wait_for_what_they_need_and_not_for_a_clock() {
    let desktop = Desktop::with_scene("controls");
    desktop
        .steps(json!([press("Finish")]))
        .exits(1)
        .says(&["element-disabled", "nothing was sent"]);
    let [result, story] =
        [json!({"role": "static text", "identifier": "result"}), json!({"role": "text area"})];
    let reads = [result, story].map(|anchor| json!({"op": "read_value", "anchor": anchor}));
    let finish = json!({"op": "press", "anchor": button("Finish")});
    let outcome = desktop
        .steps(json!([press("Start"), finish, press("Compute"), reads[0], reads[1]]))
        .exits(0)
        .json();
    assert_eq!(desktop.logged("press", "name"), ["Start", "Finish", "Compute"]);
    assert_eq!(
        [&outcome["values"][0]["text"], &outcome["values"][1]["text"]],
        ["42", &("word ".repeat(6000) + "end")]
    );
    assert!(
        outcome["log"][1].as_str().unwrap().starts_with("step 2 (press): no reaction"),
        "{outcome}"
    );
}

#[test]
fn toggles_are_set_and_rows_are_selected_scrolled_and_revealed() {
    let desktop = Desktop::with_scene("controls");
    let wrap = |on: bool| json!({"op": "set_toggle", "anchor": {"role": "check box", "labels": ["Wrap"]}, "value": {"literal": on}});
    desktop.steps(json!([wrap(true), wrap(true), wrap(false)])).exits(0);
    assert_eq!(desktop.logged("toggled", "on"), [true, false]);
    desktop.steps(json!([{"op": "select", "anchor": cell("Item 2")}, {"op": "select", "anchor": cell("40 kg")}])).exits(0);
    assert_eq!(desktop.logged("selected", "rows").pop().unwrap(), json!([40]));
    let in_sight = |step: Value| {
        desktop.steps(json!([step])).exits(0);
        let rows = desktop.logged("scrolled", "rows").pop().unwrap();
        rows[0].as_u64().unwrap()..=rows[1].as_u64().unwrap()
    };
    let scroll =
        |direction| json!({"op": "scroll", "anchor": {"role": "table"}, "direction": direction});
    assert!(in_sight(scroll("bottom")).contains(&59));
    let top = in_sight(scroll("top"));
    let next = in_sight(scroll("down"));
    assert!(
        top.contains(&0) && !next.contains(&0) && *next.start() <= top.end() + 2,
        "{top:?} {next:?}"
    );
    assert!(in_sight(json!({"op": "reveal", "anchor": cell("Item 45")})).contains(&45));
}

#[test]
fn a_file_picker_is_filled_in_or_else_cancelled() {
    let desktop = Desktop::with_scene("controls");
    let file = desktop.work.path("out.txt").display().to_string();
    let name = json!({"op": "set_value", "anchor": {"role": "text field"}, "value": {"literal": file}, "in_dialog": true, "commit": "none"});
    let answer =
        |label| json!({"op": "press", "anchor": button(label), "in_dialog": true, "timeout_s": 3});
    desktop
        .steps(json!([press("Export..."), name, answer("Upload")]))
        .exits(1)
        .says(&["cancelled: dialog \"Export\""]);
    desktop.steps(json!([press("Export..."), name, answer("Export")])).exits(0);
    assert_eq!(desktop.logged("export", "file"), [Value::Null, json!(file)]);

    desktop.steps(json!([press("Export...")])).exits(0).says(&["left open: dialog"]);
    desktop.steps(json!([press("Compute")])).exits(1).says(&["dialog-open", "nothing was sent"]);
    // GTK 3 deadlocks on this key if the press's connection was closed when vent ended.
    desktop.steps(json!([{"op": "keys", "keys": "escape", "anchor": {"role": "dialog", "labels": ["Export"]}}])).exits(0);
    assert_eq!(desktop.events("export").len(), 3);
}

#[test]
fn keys_never_go_to_a_password_field() {
    let desktop = Desktop::with_scene("controls");
    desktop
        .steps(json!([press("Sign in"), {"op": "keys", "keys": "x", "anchor": {"role": "window"}}]))
        .exits(1)
        .says(&["password-field"]);
    assert!(desktop.events("text").is_empty());
}

#[test]
fn the_focus_goes_back_to_the_window_that_had_it() {
    let mut desktop = Desktop::start();
    let target = desktop.start_scene(SCENES, "editing").to_string();
    desktop.start_scene(SCENES, "reorder");
    let focused = |desktop: &Desktop| desktop.logged("focus", "title");
    until("the focus", || focused(&desktop).pop().filter(|title| title == "Reorder"));
    desktop.install(2, json!([{"name": "t", "risk": "mutating", "requires_frontmost": true, "steps": [press("Save")]}]));
    desktop.run(&["run", "scene", "t"]).exits(1).says(&["running more than once", "--app"]);
    let earlier = focused(&desktop).len();
    desktop.run(&["run", "scene", "t", "--app", &target]).exits(0);
    until("the focus to return", || {
        (focused(&desktop)[earlier..] == ["Editing", "Reorder"]).then_some(())
    });
}

#[test]
fn calls_from_several_processes_do_not_interleave() {
    let desktop = Desktop::with_scene("reorder");
    desktop.install(
        4,
        json!([{"name": "t", "risk": "mutating", "steps": [press("OK"), press("Cancel")]}]),
    );
    let pack = desktop.work.path("vent/packs/test.scene").display().to_string();
    let start = |home: usize| {
        desktop
            .vent(&["run", &pack, "t"])
            .env("VENT_HOME", home.to_string())
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut child in [1, 2, 3, 4].map(start) {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(desktop.logged("press", "name"), ["OK", "Cancel"].repeat(4));
}

#[test]
fn open_app_starts_an_installed_app_that_is_not_running() {
    let desktop = Desktop::start();
    desktop.work.write(
        "home/.local/share/applications/test.scene.desktop",
        format!("[Desktop Entry]\nExec=/usr/bin/python3 \"{SCENES}\" reorder %U\n"),
    );
    desktop.steps(json!([{"op": "open_app"}, press("OK")])).exits(0);
    desktop.steps(json!([{"op": "open_app"}])).exits(0);
    let log = desktop.work.read_if_there("home/log");
    assert_eq!([log.matches("ready").count(), log.matches("OK").count()], [1, 1]);
}

#[test]
fn an_app_that_ends_is_a_failure_unless_it_was_told_to_quit() {
    for (item, code) in [("Crash", 1), ("Quit", 0)] {
        let desktop = Desktop::with_test_app(&[]);
        desktop.install(4, json!([{"name": "t", "risk": "mutating", "steps": [{"op": "menu", "path": ["File", item]}]}]));
        let outcome =
            desktop.run(&["run", "scene", "t", "--app", "demo", "--json"]).exits(code).json();
        assert_eq!(
            (&outcome["sent"], desktop.events("quit").len()),
            (&json!(["step 1 (menu)"]), 1 - code as usize)
        );
    }
}

#[test]
fn a_web_page_is_read_as_it_shows_and_a_styled_fragment_names_no_row() {
    let mut desktop = Desktop::start();
    desktop.open_page("widgets.html", "City");
    let run = |steps: Value| {
        desktop.install(4, json!([{"name": "t", "risk": "mutating", "steps": steps}]));
        desktop.run(&["run", "scene", "t", "--app", "chromium", "--json"])
    };
    let named = |role, label| json!({"role": role, "labels": [label]});
    let reads = [
        ("read_rows", named("table", "People")),
        ("read_value", named("group", "Bill")),
        ("read_value", named("combo box", "Size")),
        ("read_value", named("check box", "All")),
    ];
    let values = &run(json!(reads.map(|(op, anchor)| json!({"op": op, "anchor": anchor}))))
        .exits(0)
        .json()["values"];
    assert_eq!(
        [&values[0]["rows"][0]["cells"], &values[0]["complete"]],
        [&json!(["Annabel", "100", "Kick"]), &json!(false)]
    );
    assert_eq!(
        [1, 2, 3].map(|at| values[at]["text"].clone()),
        ["Total: -5 EUR, see terms.\nif x:\n    y = 1", "Two", "mixed"]
    );

    let kick = |name: &str| {
        let anchor =
            json!({"role": "button", "labels": ["Kick"], "row": {"texts": [{"literal": name}]}});
        run(json!([{"op": "press", "anchor": anchor, "timeout_s": 1}]))
    };
    let set = |label, text| json!({"op": "set_value", "anchor": field(label), "value": {"literal": text}, "timeout_s": 3});
    kick("Ann").exits(1);
    kick("Budget").exits(1);
    kick("Re: Budget").exits(0);
    run(json!([set("Code", "123456")])).exits(1).says(&["does not hold the text", "1234"]);
    run(json!([{"op": "set_toggle", "anchor": named("check box", "All"), "value": {"literal": false}}, set("City", "Köln")])).exits(0);
    let happened = || {
        let log = desktop.work.read_if_there("profile/chrome_debug.log");
        log.split("happened: ")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(';')?.0.to_owned()))
            .collect::<Vec<_>>()
    };
    let all = until("the page's log", || Some(happened()).filter(|all| all.len() >= 4));
    assert_eq!(all, ["kick Budget", "all true", "all false", "city Köln"]);
}

#[test]
fn a_value_that_the_app_clamps_is_a_failure_and_a_drop_down_gives_its_choice() {
    let desktop = Desktop::with_scene("form");
    let set = |value: Value| json!({"op": "set_value", "anchor": {"role": "spin button"}, "value": {"literal": value}, "timeout_s": 1});
    desktop.steps(json!([set(json!(50))])).exits(1).says(&["does not hold the text"]);
    desktop.steps(json!([set(json!("7"))])).exits(0);
    assert_eq!(desktop.logged("amount", "value"), [10.0, 7.0]);
    let reads = json!([{"op": "read_value", "anchor": {"role": "combo box"}}, {"op": "read_rows", "anchor": {"role": "table"}}]);
    let values = &desktop.steps(reads).exits(0).json()["values"];
    assert_eq!(
        [&values[0]["text"], &values[1]["rows"][0]["checked"], &values[1]["rows"][1]["checked"]],
        [&json!("Red"), &json!([]), &json!(["checked"])]
    );
}

#[test]
fn keys_reach_the_window_after_a_nested_menu_was_used() {
    let desktop = Desktop::with_scene("nested");
    let enter = json!({"op": "keys", "anchor": {"role": "window"}, "keys": "enter"});
    desktop.steps(json!([{"op": "focus", "anchor": field("Word")}, {"op": "menu", "path": ["Edit", "Convert", "Upper"]}, enter])).exits(0);
    assert_eq!([desktop.events("press").len(), desktop.events("enter").len()], [1, 1]);
}
