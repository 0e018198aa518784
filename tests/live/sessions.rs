//! Test sessions, from a server that has no desktop of its own.

use std::process::Command;

use serde_json::{Value, json};

use crate::common::Workspace;
use crate::common::mcp::Server;
use crate::desktop::{SCENES, processes_with, until};
use crate::mcp_clients::through_python;

const OPTIONS: [&str; 6] =
    ["serve", "--toolsets", "desktop,sessions", "--mode", "admin", "--allow-program"];

#[test]
fn the_python_client_saves_any_text_from_mousepad_through_its_dialog() {
    let (work, text) =
        (Workspace::new(), "Crème brûlée, ÉÑØ, 漢字とかな, 한글 🙂👩‍👧\n\tשלום <&> \"end\"\n");
    let call = |name: &str, mut arguments: Value| {
        arguments["session"] = "one".into();
        json!({"name": name, "arguments": arguments})
    };
    let calls = json!([
        call("start_session", json!({})),
        call("spawn_program", json!({"program": "mousepad"})),
        call("type_text", json!({"text": text})),
        call("press_keys", json!({"keys": "ctrl+s"})),
        call("wait_for", json!({"role": "dialog"})),
        call("screenshot", json!({})),
        call("type_text", json!({"role": "text field", "text": work.path("résumé.txt")})),
        call("click", json!({"title": "Save"})),
        call("wait_for", json!({"role": "window", "title": "résumé.txt"})),
        call("stop_session", json!({})),
    ]);
    through_python(&work.vent(&[]), &[&OPTIONS[1..], &["mousepad"]].concat(), &calls);
    assert_eq!(work.read("résumé.txt"), text);
}

pub fn with_guest(mut command: Command, work: &Workspace) -> (Server, String) {
    command.args(OPTIONS).arg(format!("/usr/bin/python3 {SCENES} guest"));
    let mut server = Server::start(command);
    let home = server.succeed("start_session", json!({"session": "one"}))["home"]
        .as_str()
        .unwrap()
        .to_owned();
    server.succeed(
        "spawn_program",
        json!({"session": "one", "program": "python3", "args": [work.path("told")]}),
    );
    (server, home)
}

pub fn ends_with(mut server: Server, home: &str) {
    assert!(!processes_with(home).is_empty());
    server.process.kill().unwrap();
    until("the session to end", || {
        (processes_with(home).is_empty() && !std::path::Path::new(home).exists()).then_some(())
    });
}

#[test]
fn a_session_takes_only_what_is_allowed_and_ends_when_its_server_is_killed() {
    let work = Workspace::new();
    let (mut server, home) = with_guest(work.vent(&[]), &work);
    server.fail("start_session", json!({"session": "one"}), "session-refused");
    server.fail(
        "spawn_program",
        json!({"session": "one", "program": "/tmp/python3"}),
        "not-allowed",
    );
    server.fail(
        "spawn_program",
        json!({"session": "one", "program": "python3", "args": ["-c"]}),
        "bad-arguments",
    );
    server.fail("type_text", json!({"text": "forgotten"}), "bad-arguments");
    server.fail("press_keys", json!({"keys": "x"}), "bad-arguments");
    server.fail("type_text", json!({"session": "two", "text": "x"}), "no-such-session");
    server.fail("type_text", json!({"session": "one", "text": "half\u{0}"}), "bad-arguments");
    server.succeed("type_text", json!({"session": "one", "text": "whole\r\n"}));
    assert_eq!(work.read("told"), "started;entered whole;");
    assert_eq!(server.names("type_text").len(), 1);
    ends_with(server, &home);

    let mut server = Server::start(work.vent(&[
        "serve",
        "--toolsets",
        "desktop,sessions",
        "--mode",
        "read-write",
    ]));
    assert!(server.names("start").is_empty());
    server.fail("start_session", json!({"session": "one"}), "above-mode");
    server.fail("type_text", json!({"session": "one", "text": "x"}), "above-mode");
}
