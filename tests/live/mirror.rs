//! Seeded random changes to a page, a GTK window and a Qt window. Before each press, what a warm server
//! has of the app is compared with a full capture.

use serde_json::json;

use crate::common::mcp::Server;
use crate::desktop::{Desktop, SCENES, button, field, press, signal, until};

/// The differences that change no binding.
const HARMLESS: [&str; 6] = [
    // No anchor goes by these. A page does not tell what is scrolled into view, or how a role is written.
    "showing of",
    "xml-roles of",
    // These are read again for the element that is found, as a test below shows.
    "removed name of",
    "nesting of",
    // GTK tells of a caption that was edited in a hidden button once that is shown.
    "name of hidden button",
    "name of hidden check box",
];

fn number(variable: &str, default: usize) -> usize {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap())
}

/// Returns how many of the checked captures came from a mirror. `changes` is the count in the app's log.
fn change_at_random(desktop: &Desktop, name: &str, changes: impl Fn() -> usize) -> usize {
    let press = json!({"op": "press", "anchor": button("Change"), "settle": false});
    let mut in_dialog = press.clone();
    in_dialog["anchor"]["within"] = json!([{"role": "dialog"}]);
    let is_modal =
        json!({"kind": "element_exists", "anchor": {"role": "dialog", "labels": ["Notice"]}});
    let step = json!({"op": "if", "when": is_modal, "then": [in_dialog], "else": [press]});
    let pack = json!({"format_version": 5, "bundle_id": "test.scene", "app_name": name, "tools": [{"name": "change", "risk": "mutating", "steps": [step]}]});
    desktop.work.write("vent/packs/test.scene/pack.json", pack.to_string());
    let mut command = desktop.vent(&["serve"]);
    command.env("VENT_CHECK_MIRROR", "1").env("VENT_LOG", "warn");
    command.stderr(std::fs::File::create(desktop.work.path("server.log")).unwrap());
    let mut server = Server::start(command);
    let count = number("VENT_MIRROR_CHANGES", 60);
    for done in 1..=count {
        server.succeed(&format!("{}_change", name.to_lowercase()), json!({}));
        until("the change", || (changes() == done).then_some(()));
        // GTK tells of a new caption only with its next frame.
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    let log = desktop.work.read("server.log");
    let checks: Vec<&str> = log.lines().filter(|line| line.contains("has_stayed=true")).collect();
    assert!(checks.len() >= count / 2, "{log}");
    for check in &checks {
        // In Qt, what has stayed hidden is not read again.
        let is_dormant =
            |part: &str| check.contains("is_mirrored=false") && part.contains(" of hidden ");
        let mut parts = check.split_once("differences=").unwrap().1.split('"').skip(1).step_by(2);
        assert!(
            parts.all(
                |part| HARMLESS.iter().any(|known| part.starts_with(known)) || is_dormant(part)
            ),
            "{check}"
        );
    }
    checks.iter().filter(|check| check.contains("is_mirrored=true")).count()
}

fn change_window(toolkit: &str) -> usize {
    let mut desktop = Desktop::start();
    desktop.set("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1");
    desktop.set("SEED", &number("VENT_MIRROR_SEED", 1).to_string());
    desktop.start_scene(&SCENES.replace("scenes.py", "changing.py"), toolkit);
    change_at_random(&desktop, "scene", || desktop.events("changed").len())
}

#[test]
fn the_mirror_of_a_page_follows_random_changes() {
    let mut desktop = Desktop::start();
    desktop.open_page(&format!("changing.html#{}", number("VENT_MIRROR_SEED", 1)), "Change");
    let changes =
        || desktop.work.read_if_there("profile/chrome_debug.log").matches("happened: ").count();
    assert!(change_at_random(&desktop, "Chromium", changes) >= 20);
}

#[test]
fn the_mirror_of_a_gtk_window_follows_random_changes() {
    assert!(change_window("gtk") >= 20);
}

#[test]
fn a_qt_window_follows_random_changes_with_no_mirror() {
    assert_eq!(change_window("qt"), 0);
}

#[test]
fn an_element_that_leaves_its_group_unannounced_is_neither_pressed_nor_read() {
    let mut desktop = Desktop::start();
    desktop.open_page("unannounced.html", "Town");
    let in_group = |op: &str, mut anchor: serde_json::Value, group: &str| {
        anchor["within"] = json!([{"role": "group", "labels": [group]}]);
        json!({"op": op, "anchor": anchor, "timeout_s": 1})
    };
    let tools = [
        ("open", in_group("press", button("Open"), "Drafts")),
        ("town", in_group("read_value", field("Town"), "Billing")),
        ("move_out", press("Move out")),
        ("remove_name", press("Remove name")),
    ];
    let tools =
        tools.map(|(name, step)| json!({"name": name, "risk": "mutating", "steps": [step]}));
    let pack = json!({"format_version": 5, "bundle_id": "test.scene", "app_name": "Chromium", "tools": tools});
    desktop.work.write("vent/packs/test.scene/pack.json", pack.to_string());
    let mut server = Server::start(desktop.vent(&["serve"]));
    let log = || desktop.work.read_if_there("profile/chrome_debug.log");
    for (tool, change, logged) in
        [("town", "remove_name", "unnamed;"), ("open", "move_out", "moved;")]
    {
        let tool = format!("chromium_{tool}");
        // The second call is the first with a mirror.
        server.succeed(&tool, json!({}));
        server.succeed(&tool, json!({}));
        server.succeed(&format!("chromium_{change}"), json!({}));
        until("the change", || log().contains(logged).then_some(()));
        server.fail(&tool, json!({}), "anchor-lost");
    }
    assert_eq!(log().matches("opened;").count(), 2);
}

#[test]
fn a_server_lets_go_of_an_app_that_has_quit() {
    let mut desktop = Desktop::start();
    let app = desktop.start_scene(SCENES, "buttons");
    desktop.install(5, json!([{"name": "t", "risk": "mutating", "steps": [press("Key 7")]}]));
    let mut server = Server::start(desktop.vent(&["serve"]));
    server.succeed("scene_t", json!({}));
    // The mirror is dropped with the app's connections.
    let files = || std::fs::read_dir(format!("/proc/{}/fd", server.process.id())).unwrap().count();
    let while_open = files();
    signal("KILL", app);
    until("the app's connections to close", || (files() < while_open).then_some(()));
}
