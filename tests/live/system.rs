//! The system toolset on a desktop.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::common::mcp::{Server, picture};
use crate::desktop::{Desktop, SCENES, until};
use crate::mcp_clients::through_python;

#[test]
fn every_tool_passes_in_the_suite() {
    crate::desktop_tools::pass_in_suite("system", "system");
}

#[test]
fn the_python_client_calls_all_twenty() {
    let mut desktop = Desktop::start();
    let pid = desktop.start_scene(SCENES, "machine");
    let work = desktop.work.path("");
    desktop.work.write(
        "home/.local/share/applications/toucher.desktop",
        format!("[Desktop Entry]\nName=Toucher\nExec=touch {}/opened\n", work.display()),
    );
    // There is no AppleScript here. This one only shows what it is given.
    desktop.work.write("bin/osascript", "#!/bin/sh\necho \"$*\"; cat\n");
    std::fs::set_permissions(work.join("bin/osascript"), PermissionsExt::from_mode(0o755)).unwrap();
    desktop.set("PATH", &format!("/usr/bin:/bin:{}/bin", work.display()));
    ["MACOS_ALLOW_EXEC", "MACOS_ALLOW_DELETE", "MACOS_ALLOW_INPUT", "MACOS_REQUIRE_HUMAN_APPROVAL"]
        .into_iter()
        .for_each(|name| desktop.set(name, "true"));
    until("the window to fill the screen", || {
        desktop.xdotool("getactivewindow getwindowgeometry").contains("1280x").then_some(())
    });
    let table = json!([
        ["system_info", {}, "/platform", "linux"], ["write_file", {"path": "a/b.txt", "content": "é"}, "/bytes", 2], ["read_file", {"path": "a/b.txt"}, "/content", "é"],
        ["list_directory", {"path": "a"}, "/entries/0/name", "b.txt"], ["delete_path", {"path": "a/b.txt"}, "/trashed", true], ["list_processes", {"limit": 0}, "/processes/1", null],
        ["list_apps", {}, "/apps/0/pid", pid], ["get_frontmost_app", {}, "/name", "scene"], ["screenshot", {}, "/width", 1280], ["type_text", {"text": "Añ"}, "/typed", true],
        ["key_press", {"key": "Return"}, "/pressed", "Return"], ["get_clipboard", {}, "/text", "copied Añ"], ["set_clipboard", {"text": "ours"}, "/copied", true],
        ["click", {"x": 300, "y": 400, "button": "right"}, "/clicked/x", 300], ["move_mouse", {"x": 310, "y": 410}, "/moved/y", 410],
        ["notify", {"title": "A", "message": "b"}, "/notified", true], ["open", {"target": "toucher", "app": true}, "/opened", "toucher"],
        ["run_command", {"command": "false"}, "/code", 1], ["run_applescript", {"script": "\"$x\"", "language": "JavaScript"}, "/output", "-l JavaScript\n\"$x\""],
        ["kill_process", {"pid": pid, "signal": "HUP"}, "/signal", "SIGHUP"],
    ]);
    let rows = table.as_array().unwrap();
    let results = through_python(
        &desktop.vent(&[]),
        &["--toolsets", "system", "--mode", "admin"],
        &rows
            .iter()
            .map(|row| json!({"name": row[0], "arguments": row[1], "answer": "accept"}))
            .collect(),
    );
    for (row, result) in rows.iter().zip(&results) {
        assert_eq!(
            result["structuredContent"].pointer(row[2].as_str().unwrap()).unwrap_or(&Value::Null),
            &row[3],
            "{row}"
        );
    }
    assert_eq!(picture(&results[8]).1.len(), 1280 * 800);
    for (name, text) in [
        ("clipboard", "ours"),
        ("clicked", "300,400 Añ"),
        ("moved", "310,410 Añ"),
        ("notified", "A: b"),
        ("signalled", "Añ"),
    ] {
        until(name, || {
            desktop
                .events("fact")
                .contains(&json!({"event": "fact", "name": name, "text": text}))
                .then_some(())
        });
    }
    assert!(
        work.join("opened").exists()
            && desktop.work.read("home/.local/share/Trash/files/b.txt") == "é"
    );
}

#[test]
fn input_stays_away_from_prompts_passwords_terminals_and_a_forgotten_session() {
    let mut desktop = Desktop::with_scene("cards");
    desktop.set("MACOS_ALLOW_INPUT", "1");
    let mut server = Server::start(desktop.vent(&[
        "serve",
        "--toolsets",
        "desktop,sessions,system",
        "--mode",
        "admin",
    ]));
    let typing = |text: &str| json!({"text": text, "desktop": true});
    assert_eq!(
        ["type_text", "click", "screenshot", "list_apps"].map(|name| server.names(name).len()),
        [1; 4]
    );
    server.fail("type_text", json!({"text": "x"}), "bad-arguments");
    server.fail("click", json!({"x": 600, "y": 400}), "bad-arguments");
    server.fail("type_text", json!({"text": "x", "app": "scene"}), "not-granted");
    server.fail("screenshot", json!({"app": "scene"}), "not-granted");
    desktop.steps(json!([{"op": "focus", "anchor": crate::desktop::field("Name")}])).exits(0);
    server.fail("type_text", typing("a\t\tsecret"), "password-field");
    assert_eq!(desktop.logged("text", "name"), ["Name"]);

    desktop.set("SCENE_NAME", "Xfce Terminal");
    desktop.start_scene(SCENES, "editing");
    until("its focus", || {
        desktop.logged("focus", "title").contains(&json!("Editing")).then_some(())
    });
    server.fail("type_text", typing("vent grant scene\n"), "switched-off");
    desktop.launch(env!("CARGO_BIN_EXE_vent"), &["grant", "--prompt", "scene"]);
    crate::grants::prompt(&desktop);
    for (name, arguments) in [
        ("type_text", typing(" ")),
        ("key_press", json!({"key": "return", "desktop": true})),
        ("click", json!({"x": 860, "y": 490, "desktop": true})),
    ] {
        server.fail(name, arguments, "prompt-open");
    }
}

#[test]
fn a_copied_password_is_not_read_from_the_clipboard() {
    let desktop = Desktop::with_scene("typist");
    let mut server = Server::start(desktop.vent(&["serve", "--toolsets", "system"]));
    desktop.steps(json!([crate::desktop::press("Copy")])).exits(0);
    assert!(server.succeed("get_clipboard", json!({})).to_string().contains("own"));
    desktop.steps(json!([crate::desktop::press("Copy password")])).exits(0);
    let refusal = server.fail("get_clipboard", json!({}), "unsupported");
    assert!(refusal.contains("holds a password") && !refusal.contains("hunter2"), "{refusal}");
}
