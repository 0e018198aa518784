//! The resident agent, with clients that have no desktop of their own.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::json;

use crate::common::Workspace;
use crate::common::mcp::{Server, text, ticked};
use crate::desktop::{Desktop, press, signal, until};
use crate::desktop_tools::{reference, titled};
use crate::{grants, sessions};

fn start_agent(desktop: &mut Desktop, options: &[&str]) -> u32 {
    let pid = desktop.launch(env!("CARGO_BIN_EXE_vent"), &[&["agent"], options].concat());
    until("the agent", || (desktop.run(&["agent", "status"]).code == 0).then_some(pid))
}

fn thin(desktop: &Desktop) -> Command {
    desktop.work.vent(&["serve", "--toolsets", "packs,desktop", "--mode", "read-write"])
}

#[test]
fn clients_share_the_agent_which_asks_the_person_for_a_grant() {
    let mut desktop = Desktop::with_scene("cards");
    desktop.install(4, json!([{"name": "greet", "risk": "mutating", "steps": [press("Greet")]}]));
    Server::start(thin(&desktop)).fail("list_apps", json!({}), "no-desktop");
    start_agent(&mut desktop, &[]);
    desktop.run(&["agent"]).exits(1).says(&["running already"]);
    let said = desktop.run(&["agent", "status"]).err;
    let socket =
        std::path::Path::new(said.split(' ').next_back().unwrap().trim().trim_end_matches('.'));
    assert_eq!(
        [socket, socket.parent().unwrap()].map(|path| path
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777),
        [0o600, 0o700]
    );

    let mut first = Server::start(thin(&desktop));
    let mut second = Server::modern(thin(&desktop));
    first.fail("click", titled("Details"), "not-granted");
    grants::allow(&desktop);
    first.succeed("click", titled("Details"));
    second.succeed("scene_greet", json!({}));
    Server::start(desktop.work.vent(&["serve", "--toolsets", "desktop"])).fail(
        "click",
        titled("Greet"),
        "above-mode",
    );
    assert_eq!(desktop.logged("press", "name"), ["Details", "Greet"]);
    assert_eq!([first.close(), second.close()], [Some(0); 2]);

    let mut elsewhere = thin(&desktop);
    elsewhere.env("DISPLAY", ":9999");
    Server::start(elsewhere).fail("list_apps", json!({}), "no-desktop");
    let (server, home) = sessions::with_guest(desktop.work.vent(&[]), &desktop.work);
    sessions::ends_with(server, &home);
    desktop.run(&["agent", "status"]).exits(0);
}

#[test]
fn a_killed_agent_gives_an_unknown_outcome_and_no_repeat() {
    let mut desktop = Desktop::with_scene("desk");
    desktop.grant("scene");
    let agent = start_agent(&mut desktop, &["--no-prompt"]);
    let mut server = Server::with_capabilities(
        desktop.vent(&["serve", "--toolsets", "desktop", "--mode", "read-write"]),
        json!({"elicitation": {}}),
    );
    let mut modern = Server::modern(thin(&desktop));
    let stamp = reference(&mut server, "Stamp");
    let wait = json!({"app": "scene", "title": "Never", "timeout_s": 60});
    let delete = reference(&mut server, "Delete");
    let asking = server.begin_call("click", delete);
    let old_question = server.question();
    let steps = json!([{"tool": "click", "arguments": titled("Stamp")}, {"tool": "wait_for", "arguments": wait}]);
    let running = modern.begin_call("batch", json!({"steps": steps}));
    until("the press", || desktop.events("press").pop());
    signal("KILL", agent);
    for result in [server.reply(asking)["result"].take(), modern.reply(running)["result"].take()] {
        assert!(
            result["_meta"]["vent/error"] == "outcome-unknown"
                && text(&result).contains("do not repeat"),
            "{result}"
        );
    }

    // It goes on by itself. Neither an old reference nor an old yes counts there.
    server.succeed("read_ui", json!({"app": "scene"}));
    server.fail("click", stamp, "no-such-element");
    let asking = server.begin_call("click", titled("Delete"));
    let question = server.question();
    server.send(json!({"id": old_question["id"], "result": ticked("accept")}));
    server.send(json!({"id": question["id"], "result": {"action": "decline"}}));
    assert_eq!(server.reply(asking)["result"]["_meta"]["vent/error"], "declined");
    assert_eq!(desktop.logged("press", "name"), ["Stamp"]);
    assert_eq!(server.close(), Some(0));
    let agent = start_agent(&mut desktop, &[]);
    signal("TERM", agent);
}

#[test]
fn install_writes_a_unit_that_runs_this_program_and_uninstall_removes_it() {
    let work = Workspace::new();
    work.write("bin/systemctl", "#!/bin/sh\necho \"$*\" >> calls\n");
    std::fs::set_permissions(work.path("bin/systemctl"), PermissionsExt::from_mode(0o755)).unwrap();
    let run = |words: &[&str]| {
        work.vent(&[&["agent"], words].concat())
            .env("PATH", work.path("bin"))
            .status()
            .unwrap()
            .success()
    };
    let unit = "home/.config/systemd/user/vent-agent.service";
    assert!(
        run(&["install", "--no-prompt"])
            && work.read(unit).contains(&format!(
                "ExecStart=\"{}\" agent --no-prompt\n",
                env!("CARGO_BIN_EXE_vent")
            ))
    );
    assert!(run(&["uninstall"]) && !work.path(unit).exists());
    let verbs: Vec<String> =
        work.read("calls").lines().map(|line| line.split(' ').nth(1).unwrap().to_owned()).collect();
    assert_eq!(verbs, ["daemon-reload", "enable", "restart", "disable"]);
}

#[test]
fn a_script_s_calls_go_through_the_agent_and_end_as_they_do_without_it() {
    let mut desktop = Desktop::with_scene("buttons");
    let press = |label: &str| json!({"op": "press", "anchor": crate::desktop::button(label), "settle": false, "timeout_s": 0.2});
    let calls = |desktop: &Desktop| {
        let mut outcomes = ["Key 7", "Key 8", "No such key"].map(|label| {
            let ran = desktop.steps(json!([press(label)]));
            (ran.code, ran.json())
        });
        let messages = outcomes[1].1["messages"].as_u64().unwrap();
        for (_, outcome) in &mut outcomes {
            ["elapsed_ms", "messages", "log"].into_iter().for_each(|key| _ = outcome[key].take());
        }
        (outcomes, messages)
    };
    let (alone, cold) = calls(&desktop);
    start_agent(&mut desktop, &["--no-prompt"]);
    let (forwarded, warm) = calls(&desktop);
    assert_eq!(forwarded, alone);
    assert!(warm <= 50 && cold > 200, "{warm} and {cold} messages");
    assert_eq!(desktop.logged("press", "name"), ["Key 7", "Key 8", "Key 7", "Key 8"]);

    desktop.steps(json!([press("Key 9")])).exits(0);
    desktop.start_scene(crate::desktop::SCENES, "buttons");
    desktop.steps(json!([press("Key 9")])).exits(1).says(&["app-ambiguous"]);
}

#[test]
fn ctrl_c_stops_a_call_that_the_agent_makes_or_has_queued() {
    let mut desktop = Desktop::with_scene("buttons");
    start_agent(&mut desktop, &["--no-prompt"]);
    let wait =
        json!({"op": "wait_for", "anchor": crate::desktop::button("Never"), "timeout_s": 100});
    desktop.install(
        5,
        json!([{"name": "t", "risk": "mutating", "steps": [press("Key 7"), wait, press("Key 8")]}]),
    );
    let start = || {
        desktop.vent(&["run", "scene", "t"]).stderr(std::process::Stdio::piped()).spawn().unwrap()
    };
    let interrupt = |run: std::process::Child| {
        signal("INT", run.id());
        let ended = run.wait_with_output().unwrap();
        (ended.status.code(), String::from_utf8(ended.stderr).unwrap())
    };
    let running = start();
    until("the press", || desktop.events("press").pop());
    let queued = start();
    // It starts a thread to read the answer once the agent has taken the call.
    let threads = || std::fs::read_dir(format!("/proc/{}/task", queued.id())).unwrap().count();
    let expected = std::fs::read_dir(format!("/proc/{}/task", running.id())).unwrap().count();
    until("the second call", || (threads() >= expected).then_some(()));
    let (code, said) = interrupt(queued);
    assert!(code == Some(130) && !said.contains("may have"), "{said}");
    let (code, said) = interrupt(running);
    assert!(code == Some(130) && said.contains("already sent: step 1"), "{said}");
    assert_eq!(desktop.logged("press", "name"), ["Key 7"]);
}
