//! Each kind of wrong action and false success on ordinary widgets, judged by the app's own log.

use serde_json::{Value, json};

use crate::common::Ran;
use crate::desktop::{Desktop, SCENES, button, field, press, signal, until};

fn anchor(role: &str, label: &str) -> Value {
    json!({"role": role, "labels": [label]})
}

fn set(anchor: Value, text: &str) -> Value {
    json!({"op": "set_value", "anchor": anchor, "value": {"literal": text}, "timeout_s": 3})
}

fn absent(anchor: Value) -> Value {
    let until = json!({"kind": "element_absent", "anchor": anchor});
    json!({"op": "wait_for", "anchor": {"role": "window"}, "until": until, "timeout_s": 1})
}

/// The desktop, and a function that runs one step there.
fn qt_gallery() -> (Desktop, impl Fn(&Desktop, Value) -> Ran) {
    let mut desktop = Desktop::start();
    desktop.set("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/harness/gallery/qt.py");
    let pid = desktop.launch("/usr/bin/python3", &[script, "qt.log"]).to_string();
    desktop.wait_for(&pid, "Item one");
    let step = move |desktop: &Desktop, step: Value| {
        desktop.install(4, json!([{"name": "t", "risk": "mutating", "steps": [step]}]));
        desktop.run(&["run", "scene", "t", "--app", &pid])
    };
    (desktop, step)
}

struct Page(Desktop);

impl Page {
    fn open(scale: &str) -> Self {
        let mut desktop = Desktop::start();
        desktop.set("GDK_SCALE", scale);
        desktop.open_page("acting.html", "Guests");
        Self(desktop)
    }

    fn step(&self, step: Value) -> Ran {
        self.0.install(4, json!([{"name": "t", "risk": "mutating", "steps": [step]}]));
        self.0.run(&["run", "scene", "t", "--app", "chromium", "--json"])
    }

    /// All that the page has logged, once this is the last.
    fn log_up_to(&self, last: &str) -> Vec<String> {
        until(last, || {
            let log = self.0.work.read_if_there("profile/chrome_debug.log");
            let events = log.split("happened: ").skip(1).filter_map(|rest| rest.split_once(';'));
            let events: Vec<String> = events
                .map(|(event, _)| {
                    percent_encoding::percent_decode_str(event).decode_utf8_lossy().into()
                })
                .collect();
            events.last().is_some_and(|event| event == last).then_some(events)
        })
    }
}

#[test]
fn a_page_s_fields_get_the_value_and_nothing_else() {
    let page = Page::open("1");
    page.step(set(field("Guests"), "Grace")).exits(0);
    page.step(set(field("Motto"), "(x)")).exits(0);
    page.step(set(anchor("spin button", "Nights"), "4")).exits(0);
    page.step(set(field("Card"), "12345678")).exits(0).says(&["1234 5678"]);
    page.step(set(anchor("date editor", "Arrival"), "2029-11-04")).exits(0);
    page.step(set(anchor("combo box", "Room"), "Double")).exits(0);
    page.step(set(anchor("combo box", "Room"), "Double")).exits(0);
    page.step(set(anchor("combo box", "Room"), "Suite")).exits(1).says(&["no such option"]);
    let mut script = set(json!({"role": "text area"}), "if a:\n  b\nc");
    script["commit"] = json!("leave");
    page.step(script).exits(0);
    let mut log = page.log_up_to("Script=if a:\n  b\nc");
    // A year is a valid one from its first digit on.
    log.retain(|event| !event.starts_with("Arrival=0"));
    let expected = [
        "Guests=Grace",
        "Motto=(x)",
        "Nights=4",
        "Card=1234 5678",
        "Arrival=2029-11-04",
        "Room=Double",
    ];
    assert_eq!(log[..log.len() - 1], expected);
}

#[test]
fn another_value_is_a_failure_unless_the_pack_states_the_format() {
    let page = Page::open("1");
    page.step(set(field("Weight"), "-7.5")).exits(1).says(&["no-effect", r#"it shows: \"75\""#]);
    let mut size = set(field("Size in bytes"), "2048");
    page.step(size.clone()).exits(1).says(&["when its editing ended", "2 KB"]);
    size["shown_as"] = json!({"literal": "2 KB"});
    page.step(size).exits(0);
    page.log_up_to("Size in bytes=2 KB");
}

#[test]
fn nothing_is_pressed_through_what_covers_it_at_either_scale() {
    for scale in ["1", "2"] {
        let page = Page::open(scale);
        page.0.grant("chromium");
        let mut server = page.0.desktop_tools();
        let double = |title| json!({"app": "chromium", "role": "list item", "title": title, "button": "double"});
        server.fail("click", double("Cellar"), "element-covered");
        page.step(press("Book")).exits(0);
        server.succeed("click", double("Attic"));
        page.step(press("Shade")).exits(0);
        page.step(press("Book")).exits(1).says(&["element-covered", "nothing was sent"]);
        assert_eq!(page.log_up_to("opened Attic"), ["booked", "opened Attic"], "at scale {scale}");
    }
}

#[test]
fn a_row_that_a_virtual_list_has_not_built_is_not_absent() {
    let page = Page::open("1");
    page.step(absent(anchor("cell", "Booking 300"))).exits(1).says(&["tree-partial"]);
    page.step(absent(button("Cancel"))).exits(0);
    page.0.grant("chromium");
    let mut server = page.0.desktop_tools();
    let gone = |role| json!({"app": "chromium", "role": role, "title": "Booking 300", "gone": true, "timeout_s": 0.5});
    server.fail("wait_for", gone("cell"), "timeout");
    server.succeed("wait_for", gone("button"));
}

#[test]
fn a_qt_item_that_is_scrolled_away_is_not_absent() {
    let (desktop, step) = qt_gallery();
    let is_absent = |label| step(&desktop, absent(anchor("list item", label)));
    is_absent("Extra 25").exits(1).says(&["is there"]);
    is_absent("Extra 99").exits(0);
}

#[test]
fn a_closed_qt_list_s_option_is_chosen_and_nothing_that_lies_in_its_place() {
    let (desktop, step) = qt_gallery();
    step(&desktop, set(json!({"role": "combo box"}), "Huge")).exits(1).says(&["no such option"]);
    step(&desktop, set(json!({"role": "combo box"}), "Small")).exits(0);
    step(&desktop, json!({"op": "press", "anchor": anchor("list item", "Large")})).exits(0);
    assert_eq!(
        desktop.work.read("qt.log"),
        "[\"drop-down\", \"Small\"]\n[\"drop-down\", \"Large\"]\n"
    );
}

#[test]
fn native_controls_take_their_value_or_say_that_they_did_not() {
    let desktop = Desktop::with_scene("fussy");
    let step = |step| desktop.steps(json!([step]));
    step(set(field("Seats"), "6")).exits(0);
    step(set(field("Seats"), "12")).exits(1).says(&[r#"it shows: \"8\""#]);
    step(set(anchor("spin button", "Fixed"), "4")).exits(1).says(&["cannot be edited"]);
    step(set(json!({"role": "combo box"}), "Vegan")).exits(0);
    assert!(desktop.events("fixed").is_empty());
    assert_eq!(desktop.logged("meal", "text"), ["Vegan"]);
    step(absent(anchor("row", "Item 1"))).exits(1).says(&["is there"]);
}

#[test]
fn an_element_without_an_action_is_clicked_at_either_scale() {
    for scale in ["1", "2"] {
        let mut desktop = Desktop::start();
        desktop.set("GDK_SCALE", scale);
        desktop.start_scene(SCENES, "fussy");
        desktop.steps(json!([{"op": "press", "anchor": anchor("list item", "South")}])).exits(0);
        let row = json!({"op": "press", "anchor": anchor("list item", "West"), "timeout_s": 1});
        desktop.steps(json!([row])).exits(1).says(&["a control inside it", "nothing was sent"]);
        assert!(desktop.events("press").is_empty());
        assert_eq!(desktop.logged("tile", "name"), ["South"], "at scale {scale}");
    }
}

#[test]
fn a_check_that_cannot_fail_and_a_crash_are_no_pass() {
    let desktop = Desktop::with_scene("fussy");
    let mut guarded = press("Pay");
    guarded["skipIf"] = json!({"kind": "element_exists", "anchor": field("Seats")});
    desktop.steps(json!([guarded])).exits(2).says(&["was not run", "skipIf"]);
    desktop.run(&["check", "vent/packs/test.scene/pack.json"]).exits(0).says(&["will not run"]);
    let empty = json!({"kind": "value_contains", "anchor": field("Seats"), "literal": ""});
    let wait =
        json!({"op": "wait_for", "anchor": field("Seats"), "until": empty, "timeout_s": 0.5});
    desktop.steps(json!([wait])).exits(1).says(&["check-failed"]);
    desktop.steps(json!([press("Close Panel")])).exits(1).says(&["already sent: step 1"]);
    assert_eq!(desktop.logged("press", "name"), ["Close Panel"]);
}

#[test]
fn a_stuck_app_keeps_its_name_and_is_flagged() {
    let mut desktop = Desktop::start();
    let stuck = desktop.start_scene(SCENES, "fussy");
    desktop.set("SCENE_NAME", "scene-viewer");
    desktop.start_scene(SCENES, "fussy");
    signal("STOP", stuck);
    desktop.steps(json!([press("Pay")])).exits(1).says(&["app-busy"]);
    assert!(desktop.events("press").is_empty());
    let listing = desktop.run(&["apps"]).exits(0).out;
    let line = listing.lines().find(|line| line.contains(&stuck.to_string())).unwrap();
    assert!(line.contains("scene") && line.contains("not responding"), "{listing}");
    desktop.run(&["run", "scene", "t", "--app", "scene-viewer"]).exits(0);
    assert_eq!(desktop.logged("press", "name"), ["Pay"]);
}

#[test]
fn the_gallery_s_choices_and_drop_downs_work_in_qt_and_gtk_4() {
    let work = crate::common::Workspace::new();
    let vent = env!("CARGO_BIN_EXE_vent");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/harness/gallery/run");
    for options in [
        "--toolkit=qt,--control=tab,--control=tree item,--control=radio button,--step=select",
        "--toolkit=qt,--toolkit=gtk4,--control=check box,--control=drop-down,--step=set_value",
    ] {
        let words = ["sandbox", "--", script, "--vent", vent].into_iter().chain(options.split(','));
        let out = work.run(&words.collect::<Vec<_>>()).exits(0).out;
        assert!(
            out.ends_with("calls: {'works': 3}\n") || out.ends_with("calls: {'works': 4}\n"),
            "{out}"
        );
    }
}
