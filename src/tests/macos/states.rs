//! States in which an app looks empty. Each must end with exit 4 and its cause.

use std::time::Duration;

use super::*;
use crate::backend::macos::fake::{TERMINAL, World};

fn every_command_says(cause: &str, bring_about: impl Fn(&mut World, u32)) {
    let mac = FakeMac::boot();
    let pid = demo(&mac, [button("OK")]);
    world(|world| bring_about(world, pid));
    let pack = pack(&mac, json!({"steps": [pressing("OK")]}));
    let out = mac.folder.path().join("out");
    for words in [
        &["inspect", "Demo"][..],
        &["act", "Demo", "1"],
        &["anchor", "Demo", "1"],
        &["run", &pack, "t"],
        &["verify", &pack],
        &["harness", "Demo", "--out", out.to_str().unwrap()],
    ] {
        vent(words).exits(4).says(&[cause]);
    }
    vent(&["doctor", "Demo"]).exits(1).says(&[cause]);
    assert!(log(pid).is_empty());
}

#[test]
fn no_permission() {
    every_command_says(
        "iTerm (/Applications/iTerm.app) has no Accessibility permission",
        |world, _| world.is_trusted = false,
    );
}

#[test]
fn a_locked_screen() {
    every_command_says("the screen is locked", |world, _| world.is_locked = true);
}

#[test]
fn no_login_session() {
    every_command_says("not in a graphical login session", |world, _| world.has_session = false);
}

#[test]
fn a_permission_dialog_that_the_app_waits_for() {
    every_command_says(
        "a permission dialog of the system (UserNotificationCenter) is waiting",
        |world, pid| {
            world.asker = Some("UserNotificationCenter");
            world.app(pid).is_hung = true;
        },
    );
}

#[test]
fn only_a_menu_bar() {
    every_command_says("Demo shows only a menu bar, and has no window", |world, pid| {
        world.app(pid).remove(1)
    });
}

fn send_away(world: &mut World, pid: u32) {
    let app = world.app(pid);
    app.element("Main").is_on_another_space = true;
    app.elements[0].errors.insert("AXMainWindow".to_owned(), -25212);
}

#[test]
fn a_window_on_another_space() {
    every_command_says("it may have a window on another Space", send_away);
}

#[test]
fn a_window_on_another_space_is_reached_as_the_main_one_or_by_going_there() {
    let mac = FakeMac::boot();
    let pid = demo(&mac, [button("OK")]);
    world(|world| world.app(pid).element("Main").is_on_another_space = true);
    steps(&mac, json!([pressing("OK")])).exits(0);
    world(|world| send_away(world, pid));
    let tool = json!({"requires_frontmost": true, "preconditions": [{"kind": "window_exists"}], "steps": [pressing("OK")]});
    vent(&["run", &pack(&mac, tool), "t"]).exits(0);
    assert_eq!((log(pid).len(), world(|world| world.front)), (2, TERMINAL));
}

#[test]
fn the_menus_of_an_app_with_no_window_still_work() {
    let mac = FakeMac::boot();
    let pid = demo(&mac, []);
    world(|world| world.app(pid).remove(1));
    vent(&["inspect", "Demo", "--menus"]).exits(0).says(&["only a menu bar", "'New'"]);
    steps(&mac, json!([{"op": "menu", "path": ["File", "New"]}])).exits(0);
    assert_eq!(log(pid), ["AXPress File", "AXPress New"]);
}

#[test]
fn a_minimised_window_is_no_dialog() {
    let mac = FakeMac::boot();
    let docked = json!({"AXRole": "AXWindow", "AXSubrole": "AXDialog", "AXTitle": "Docked", "AXMinimized": true});
    let indicator = json!({"AXRole": "AXWindow", "AXSubrole": "AXDialog", "AXTitle": "Window", "frame": [0, 0, 66, 20]});
    let pid = mac.run("Demo", "test.demo", &[window("Main", [button("OK")]), docked, indicator]);
    steps(&mac, json!([pressing("OK")])).exits(0);
    world(|world| world.app(pid).element("Docked").attributes.remove("AXMinimized"));
    steps(&mac, json!([pressing("OK")])).exits(1).says(&["dialog-open"]);
}

#[test]
fn a_stuck_app_is_busy_and_stalls_no_other() {
    let mac = FakeMac::boot();
    let pid = demo(&mac, []);
    mac.run("Other", "test.other", &[window("Main", [button("OK")])]);
    world(|world| world.app(pid).is_hung = true);
    vent(&["apps"]).exits(0).says(&["test.demo"]);
    vent(&["inspect", "Other"]).exits(0);
    assert!(!world(|world| world.calls.is_empty()) && fake::now() < Duration::from_secs(1));
    vent(&["inspect", "Demo"]).exits(1).says(&["app-busy"]);
}

#[test]
fn a_screen_that_locks_in_a_run_ends_it_with_nothing_scored_as_gone() {
    let mac = FakeMac::boot();
    demo(&mac, [button("OK")]);
    world(|world| world.after(Duration::from_millis(500), |world| world.is_locked = true));
    let out = mac.folder.path().join("out");
    let report = vent(&["harness", "Demo", "--json", "--out", out.to_str().unwrap()])
        .exits(4)
        .says(&["locked"])
        .json();
    let trials = report["trials"].as_array().unwrap();
    assert!(
        report["partial"] == true
            && !trials.is_empty()
            && trials.iter().all(|trial| trial["verdict"] == "survived")
    );
}
