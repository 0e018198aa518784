//! Four servers on two apps, one of which is suspended and later killed. `harness/long` runs it at length.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::common::mcp::{Server, text, unwrapped};
use crate::desktop::{Desktop, SCENES, button, field, processes_with, signal, until};

const APPS: [&str; 2] = ["steady", "unlucky"];

fn resident_kib(server: &Server) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap();
    status.split("VmRSS:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
}

fn start(desktop: &mut Desktop, app: &str) -> u32 {
    desktop.set("SCENE_NAME", app);
    desktop.start_scene(SCENES, "pair")
}

#[test]
fn calls_never_mix_and_an_app_s_troubles_stay_its_own() {
    let calls: usize = std::env::var("VENT_SOAK_CALLS").map_or(240, |count| count.parse().unwrap());
    let mut desktop = Desktop::start();
    let [_, unlucky] = APPS.map(|app| {
        let press = |label| json!({"op": "press", "anchor": button(label), "settle": false, "timeout_s": 2});
        let write = json!({"op": "set_value", "anchor": field("Token"), "value": {"param": "token"}, "commit": "none", "settle": false});
        let steps = json!([write, press("First"), press("Second"), {"op": "read_value", "anchor": field("Token")}]);
        let tools = json!([{"name": "t", "risk": "mutating", "params": {"token": {}}, "steps": steps}]);
        let pack = json!({"format_version": 4, "bundle_id": format!("test.{app}"), "app_name": app, "tools": tools});
        desktop.work.write(&format!("vent/packs/{app}/pack.json"), pack.to_string());
        start(&mut desktop, app)
    });
    let marker = desktop.work.path("server").display().to_string();
    let servers = [(); 4].map(|()| {
        let mut command = desktop.vent(&["serve"]);
        command.env("MARKER", &marker);
        Server::start(command)
    });
    let ended = AtomicUsize::new(0);
    let failed = AtomicUsize::new(0);
    let client = |number: usize, mut server: Server| {
        let mut results = Vec::new();
        let mut memory = Vec::new();
        for turn in 0..calls / 8 {
            let token = |app| format!("{app} {number} {turn}");
            for (app, id) in APPS.map(|app| {
                (app, server.begin_call(&format!("{app}_t"), json!({"token": token(app)})))
            }) {
                let result = server.reply(id)["result"].take();
                failed.fetch_add(usize::from(result["isError"] == true), Ordering::SeqCst);
                ended.fetch_add(1, Ordering::SeqCst);
                results.push((token(app), result));
            }
            memory.push(resident_kib(&server));
        }
        assert_eq!(server.close(), Some(0));
        println!(
            "memory of server {number}: {} KiB after a fifth, {} KiB at the end",
            memory[memory.len() / 5],
            memory[memory.len() - 1]
        );
        results
    };
    let results: Vec<(String, Value)> = std::thread::scope(|scope| {
        let clients: Vec<_> = servers
            .into_iter()
            .enumerate()
            .map(|(number, server)| scope.spawn(move || client(number, server)))
            .collect();
        let reach = |counter: &AtomicUsize, count: usize| {
            // In steps, so that the limit is on a stall and not on the whole run.
            (0..=count).for_each(|next| {
                until("further calls", || (counter.load(Ordering::SeqCst) >= next).then_some(()))
            });
        };
        reach(&ended, calls / 5);
        signal("STOP", unlucky);
        reach(&failed, 2);
        signal("CONT", unlucky);
        reach(&ended, calls / 2);
        // Stopped first, so that the calls cannot run out before the app is back.
        signal("STOP", unlucky);
        reach(&failed, failed.load(Ordering::SeqCst) + 1);
        let servers = processes_with(&marker);
        signal("KILL", unlucky);
        reach(&failed, failed.load(Ordering::SeqCst) + 2);
        servers.iter().for_each(|pid| signal("STOP", pid));
        start(&mut desktop, APPS[1]);
        servers.iter().for_each(|pid| signal("CONT", pid));
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    assert_eq!(processes_with(&marker), [""; 0]);

    let presses = desktop.events("press");
    let mut whole = HashSet::new();
    for app in APPS {
        let own: Vec<&Value> = presses.iter().filter(|press| press["app"] == app).collect();
        let mut tokens = HashSet::new();
        for run in own.chunk_by(|a, b| a["token"] == b["token"]) {
            let token = run[0]["token"].as_str().unwrap();
            let names = run.iter().map(|press| &press["name"]).collect::<Vec<_>>();
            assert!(
                token.starts_with(app) && tokens.insert(token),
                "{token} was interrupted by another call"
            );
            assert!(names == ["First", "Second"] || names == ["First"], "{token}: {names:?}");
            whole.extend((names.len() == 2).then_some(token));
        }
    }
    for (token, result) in &results {
        if result["isError"] == true {
            let is_untouched = presses.iter().all(|press| press["token"] != **token);
            assert!(
                token.starts_with("unlucky")
                    && (is_untouched || text(result).contains("Already sent")),
                "{token}: {result}"
            );
        } else {
            assert!(
                whole.contains(&**token)
                    && unwrapped(&result["structuredContent"]["values"][0]["text"]) == token,
                "{token}: {result}"
            );
        }
    }
    assert!(
        results
            .iter()
            .rfind(|(token, _)| token.starts_with("unlucky"))
            .is_some_and(|(_, last)| last["isError"] == false)
    );
    println!(
        "{} calls, of which {} failed while their app was away",
        results.len(),
        failed.into_inner()
    );
}
