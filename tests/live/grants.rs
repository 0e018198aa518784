//! Without a person's grant, no desktop tool reaches an app.

use serde_json::{Value, json};

use crate::common::mcp::Server;
use crate::common::{answered, on_terminal};
use crate::desktop::{Desktop, SCENES, signal, until};
use crate::desktop_tools::{granted, reference, titled};

fn calls() -> Value {
    json!({
        "list_windows": {}, "read_ui": {}, "find_elements": {"title": "Stamp"}, "read_text": {"title": "Note"}, "wait_for": {"title": "Stamp"},
        "screenshot": {}, "network_connections": {}, "click": {"title": "Stamp"}, "type_text": {"text": "x"}, "press_keys": {"keys": "x"},
        "scroll": {"role": "table", "direction": "bottom"}, "choose_menu": {"path": ["Tools", "Mark"]}, "drag": {"title": "Card", "to": {"title": "Tray"}},
        "control_window": {"action": "resize", "width": 300, "height": 300}, "pointer": {"action": "click", "x": 40, "y": 55},
        "batch": {"steps": [{"tool": "click", "arguments": {"title": "Stamp"}}]},
    })
}

fn is_out_of_reach(server: &mut Server, app: &str, kind: &str) {
    for name in server
        .names("")
        .iter()
        .map(|name| name.as_str().unwrap())
        .filter(|name| !["list_apps", "vent_read_more"].contains(name))
    {
        let mut arguments = calls()[name].as_object().expect(name).clone();
        arguments.insert("app".to_owned(), app.into());
        let said = server.fail(name, arguments.clone().into(), kind);
        assert!(
            (kind != "not-granted" || said.contains("`vent grant ")) && !said.contains("Desk"),
            "{said}"
        );
        if name != "batch" {
            server.fail("batch", json!({"steps": [{"tool": name, "arguments": arguments}]}), kind);
        }
    }
}

#[test]
fn an_app_is_out_of_reach_before_a_grant_and_after_a_revocation() {
    let mut desktop = Desktop::with_scene("desk");
    let mut server = desktop.desktop_tools();
    let facts = until("its size", || {
        Some(desktop.events("fact")).filter(|all| all.iter().any(|own| own["text"] == "720x600"))
    })
    .len();
    desktop.run(&["grant", "scene"]).exits(1).says(&["terminal"]);
    is_out_of_reach(&mut server, "scene", "not-granted");
    desktop.grant("scene");
    desktop.run(&["grant"]).exits(0).says(&["scenes.py"]);
    let stamp = reference(&mut server, "Stamp");
    desktop.run(&["revoke", "Scene"]).exits(0);
    server.fail("click", stamp, "not-granted");
    is_out_of_reach(&mut server, "scene", "not-granted");

    // The same script is granted, and under this name still closed.
    desktop.grant("scene");
    assert!(
        desktop.events("fact").len() <= facts + 1
            && desktop.events("press").is_empty()
            && desktop.events("point").is_empty()
    );
    desktop.set("SCENE_NAME", "Xfce Terminal");
    desktop.start_scene(SCENES, "desk");
    answered(on_terminal(&desktop.vent(&["grant", "terminal"])), "").exits(1).says(&["app-closed"]);
    is_out_of_reach(&mut server, "terminal", "app-closed");
}

#[test]
fn a_grant_is_for_one_script_and_lapses_when_that_changes() {
    let (mut desktop, mut server) = granted("cards");
    let script = std::fs::read_to_string(SCENES).unwrap();
    desktop.work.write("copy.py", &script);
    desktop.set("SCENE_NAME", "copy");
    let pid = desktop.start_scene("copy.py", "cards");
    let copy = json!({"app": "copy"});
    server.fail("read_ui", copy.clone(), "not-granted");
    desktop.grant(pid);
    server.succeed("read_ui", copy.clone());
    desktop.work.write("copy.py", script + "# changed\n");
    assert!(server.fail("read_ui", copy, "not-granted").contains("lapsed"));
    signal("KILL", pid);
    server.succeed("click", titled("Greet"));
}

pub fn prompt(desktop: &Desktop) -> String {
    until("the prompt", || {
        Some(desktop.xdotool("search --onlyvisible --name vent:.allow")).filter(|id| !id.is_empty())
    })
}

pub fn allow(desktop: &Desktop) {
    let window = prompt(desktop);
    until("the grant", || {
        desktop.xdotool(&format!("mousemove --window {window} 520 185 click 1 sleep 0.2"));
        desktop.work.read_if_there("vent/grants.json").contains("scenes.py").then_some(())
    });
}

#[test]
fn only_a_click_on_allow_grants_and_no_tool_sends_input_meanwhile() {
    let mut desktop = Desktop::with_scene("desk");
    let mut asking = desktop.vent(&["grant", "--prompt", "scene"]).spawn().unwrap();
    desktop.xdotool(&format!(
        "windowactivate --sync {} sleep 1.2 key Return space a y alt+a Tab Return",
        prompt(&desktop)
    ));
    assert!(asking.try_wait().unwrap().is_none());
    desktop.xdotool("key Escape");
    assert_eq!(asking.wait().unwrap().code(), Some(1));
    assert!(!desktop.work.path("vent/grants.json").exists());

    let mut asking = desktop.vent(&["grant", "--prompt", "scene"]).spawn().unwrap();
    allow(&desktop);
    assert!(asking.wait().unwrap().success());
    let pid = desktop.launch(env!("CARGO_BIN_EXE_vent"), &["grant", "--prompt", "scene"]);
    let mut server = desktop.desktop_tools();
    prompt(&desktop);
    for name in ["pointer", "type_text", "press_keys", "drag"] {
        let mut arguments = calls()[name].take();
        arguments["app"] = "scene".into();
        server.fail(name, arguments, "prompt-open");
    }
    server.fail(
        "pointer",
        json!({"app": pid, "action": "click", "x": 520, "y": 185}),
        "app-not-found",
    );
    server.succeed("click", titled("Stamp"));
}
