//! Keys after a Tab, in an app that tells of its new focus late.

use serde_json::{Value, json};

use crate::common::mcp::Server;
use crate::desktop::{Desktop, SCENES, until};
use crate::desktop_tools::granted;

fn page_and_server() -> (Desktop, Server) {
    let mut desktop = Desktop::start();
    desktop.open_page("late_focus.html", "Street");
    desktop.grant("chromium");
    desktop.set("MACOS_ALLOW_INPUT", "1");
    let words = ["serve", "--toolsets", "desktop,system", "--mode", "admin"];
    let server = Server::start(desktop.vent(&words));
    (desktop, server)
}

fn typing(title: &str, text: &str) -> Value {
    json!({"app": "chromium", "title": title, "text": text, "append": true})
}

/// The page takes keys in order, so once a last one has arrived, its log is complete.
fn whole_log(desktop: &Desktop, server: &mut Server) -> String {
    server.succeed("type_text", typing("Note", "!"));
    until("the last key", || {
        Some(desktop.work.read_if_there("profile/chrome_debug.log"))
            .filter(|log| log.contains("!;"))
    })
}

#[test]
fn typed_text_goes_on_to_the_next_field_and_stops_at_a_password_or_a_destructive_button() {
    let (desktop, mut server) = page_and_server();
    server.fail("type_text", typing("Street", "a\tb\tsecret"), "refused");
    server.fail("type_text", typing("Note", "c\t "), "refused");
    let log = whole_log(&desktop, &mut server);
    assert!(log.contains("Street=a;") && log.contains("Town=b;"), "{log}");
    assert!(!log.contains("PIN=") && !log.contains("deleted"), "{log}");
}

#[test]
fn combinations_and_the_system_s_keys_stop_at_a_password() {
    let (desktop, mut server) = page_and_server();
    let keys = json!({"app": "chromium", "title": "Town", "keys": "tab s"});
    server.fail("press_keys", keys, "password-field");
    let keys = json!({"app": "chromium", "title": "Note", "keys": "tab space"});
    server.fail("press_keys", keys, "consent-needed");
    server.succeed("type_text", typing("Town", "a"));
    server.fail("type_text", json!({"text": "b\tsecret", "desktop": true}), "password-field");
    server.succeed("type_text", typing("Town", "c"));
    server.succeed("key_press", json!({"key": "tab", "desktop": true}));
    server.fail("key_press", json!({"key": "s", "desktop": true}), "password-field");
    let log = whole_log(&desktop, &mut server);
    assert!(log.contains("Town=abc;"), "{log}");
    assert!(!log.contains("PIN=") && !log.contains("deleted"), "{log}");
}

#[test]
fn space_for_a_window_in_the_background_is_judged_by_what_it_would_press() {
    let (mut desktop, mut server) = granted("desk");
    server.succeed("press_keys", json!({"app": "scene", "title": "Later", "keys": "tab"}));
    desktop.set("SCENE_NAME", "other");
    desktop.start_scene(SCENES, "editing");
    let front = || desktop.xdotool("getactivewindow getwindowname");
    until("the other window", || front().contains("Editing").then_some(()));
    server.fail("press_keys", json!({"app": "scene", "keys": "space"}), "consent-needed");
    assert!(desktop.events("press").is_empty());
    assert!(front().contains("Editing"));
}
