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
    let work = Workspace::new();
    let text = "Crème brûlée, ÉÑØ, 漢字とかな, 한글 🙂👩‍👧\n\tשלום <&> \"end\"\n";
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

fn running(
    program: &str,
    work: &Workspace,
    args: Value,
) -> impl FnMut(&str, Value) -> String + use<> {
    let mut command = work.vent(&OPTIONS);
    command.arg(program);
    let mut server = Server::start(command);
    server.succeed("start_session", json!({"session": "one"}));
    server.succeed("spawn_program", json!({"session": "one", "program": program, "args": args}));
    move |name, mut arguments| {
        arguments["session"] = "one".into();
        crate::common::mcp::text(&server.call(name, arguments)).to_owned()
    }
}

#[test]
fn a_qt_dialog_that_a_menu_opens_stays_open() {
    let work = Workspace::new();
    let mut call = running("featherpad", &work, json!([]));
    call("type_text", json!({"text": "Qt é"}));
    let opened = call("choose_menu", json!({"path": ["File", "Save As"]}));
    assert!(opened.starts_with("Done"), "{opened}");
    call("press_keys", json!({"keys": "ctrl+a"}));
    call("type_text", json!({"text": format!("{}\n", work.path("qt.txt").display())}));
    until("the file", || work.read_if_there("qt.txt").starts_with("Qt é").then_some(()));
}

#[test]
fn a_reference_to_a_file_is_not_one_to_its_namesake_and_a_menu_goes_by_the_front_window() {
    let work = Workspace::new();
    ["a/n.txt", "b/n.txt"].into_iter().for_each(|name| work.write(name, ""));
    let mut call = running("thunar", &work, json!([work.path("a")]));
    call("press_keys", json!({"keys": "ctrl+2"}));
    let found = call("wait_for", json!({"title": "n.txt"}));
    let file = json!({"ref": found.lines().nth(3).unwrap().split(' ').next().unwrap()});
    assert!(!call("click", file.clone()).contains("failed"), "{found}");
    call("press_keys", json!({"keys": "ctrl+l"}));
    call("type_text", json!({"text": format!("{}\n", work.path("b").display())}));
    call("wait_for", json!({"title": "n.txt"}));
    let said = call("click", file);
    assert!(said.contains("element-changed"), "{said}");
    for count in ["2 windows", "3 windows"] {
        let said = call("choose_menu", json!({"path": ["File", "New Window"]}));
        assert!(said.starts_with("Done"), "{said}");
        until(count, || call("list_windows", json!({})).starts_with(count).then_some(()));
    }
}
