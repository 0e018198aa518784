use std::time::Duration;

use super::*;
use crate::backend::macos::fake::{Datum, Fault, now};
use crate::backend::{CAPTURED_CHARACTERS, Launch};
use crate::tests::labelled;
use crate::tree::Role;

fn calls(function: &str) -> usize {
    world(|world| world.calls.iter().filter(|call| call.function == function).count())
}

fn table(rows: usize) -> Json {
    let row = |n| {
        within(
            "AXRow",
            [within("AXCell", [json!({"AXRole": "AXStaticText", "AXValue": format!("Item {n}")})])],
        )
    };
    within(
        "AXScrollArea",
        [holding(json!({"AXRole": "AXTable", "id": "table"}), (0..rows).map(row))],
    )
}

#[test]
fn an_element_costs_one_batch_and_at_most_one_call_more() {
    let mac = FakeMac::boot();
    demo(&mac, (0..200).map(|n| button(&format!("Button {n}"))));
    let nodes = open("Demo").accessibility().capture().unwrap().tree.len();
    let all = world(|world| world.calls.len());
    assert!(
        nodes > 200 && calls("batch") <= nodes + 1 && all <= 2 * nodes + 5,
        "{all} calls for {nodes}"
    );
}

#[test]
fn a_table_is_paged_and_a_long_one_gives_its_visible_rows_and_says_so() {
    for (rows, read, pages) in [(0, 0, 0), (150, 150, 2), (5000, 20, 0)] {
        let mac = FakeMac::boot();
        demo(&mac, [table(rows)]);
        let tree = open("Demo").accessibility().capture().unwrap().tree;
        let found = tree.ids().filter(|&id| tree[id].role == Role::Row).count();
        assert_eq!((found, calls("page"), tree.is_truncated()), (read, pages, read < rows));
        let is_whole_list = |call: &fake::Call| {
            call.element == "table"
                && call.function == "batch"
                && call.names.contains(&"AXChildren".to_owned())
        };
        assert!(!world(|world| world.calls.iter().any(is_whole_list)));
    }
}

#[test]
fn a_table_that_shrinks_or_grows_between_pages_is_marked_as_truncated() {
    for grows in [false, true] {
        let mac = FakeMac::boot();
        let pid = demo(&mac, [table(150)]);
        let app = open("Demo");
        app.accessibility().capture().unwrap();
        let first_page =
            world(|world| world.calls.iter().position(|call| call.function == "page").unwrap());
        let change = move |world: &mut fake::World| {
            let app = world.app(pid);
            let table = app.find("table").unwrap();
            if grows {
                app.add(table, &json!({"AXRole": "AXRow"}));
            } else {
                app.elements[table].children.truncate(120)
            }
        };
        // Each call takes the fake 100 microseconds.
        world(|world| world.after(Duration::from_micros(100) * (first_page as u32 + 2), change));
        assert!(app.accessibility().capture().unwrap().tree.is_truncated());
    }
}

#[test]
fn cycles_columns_and_repeated_windows_add_no_twins() {
    let mac = FakeMac::boot();
    let pid = demo(
        &mac,
        [within("AXGroup", [button("OK")]), json!({"AXRole": "AXColumn", "id": "column"})],
    );
    world(|world| {
        let app = world.app(pid);
        let [main, ok] = ["Main", "OK"].map(|id| app.find(id).unwrap());
        app.element("OK").children = vec![main, 0, ok];
        app.element("column").children = vec![ok];
    });
    let tree = open("Demo").accessibility().capture().unwrap().tree;
    let count = |label| tree.ids().filter(|&id| tree.label(id) == label).count();
    assert_eq!((count("Main"), count("OK"), tree.is_truncated()), (1, 1, false));
}

#[test]
fn values_of_odd_types_and_broken_text_are_borne() {
    let mac = FakeMac::boot();
    let long = json!({"AXRole": "AXTextArea", "AXTitle": "Long", "AXValue": format!("a{}", "😀".repeat(30_000))});
    let pid = demo(
        &mac,
        [
            json!({"AXRole": "AXButton", "id": "odd", "AXTitle": 7, "AXEnabled": "no", "AXHelp": null}),
            field("Half"),
            long,
        ],
    );
    world(|world| {
        let app = world.app(pid);
        let nested = Datum::List(vec![
            Datum::Text("x".to_owned()),
            Datum::List(vec![Datum::List(Vec::new())]),
        ]);
        app.put(app.find("odd").unwrap(), "AXChildren", nested);
        app.put(app.find("odd").unwrap(), "AXSize", Datum::Wrapped(4, [1.0, 2.0]));
        app.put(app.find("Half").unwrap(), "AXValue", Datum::Units(vec![0x61, 0xd83d]));
    });
    let app = open("Demo");
    let seen = app.accessibility().capture().unwrap();
    assert!(!world(|world| world.calls.iter().any(|call| call.function == "get"
        && call.element == "Long"
        && call.names == ["AXValue"])));
    let read = |label| app.accessibility().read(&labelled(&seen, label)).unwrap().value;
    assert_eq!(
        (read("Half").as_str(), read("Long").chars().count()),
        ("a\u{fffd}", CAPTURED_CHARACTERS)
    );
    assert_eq!(app.accessibility().text(&labelled(&seen, "Long")).unwrap().chars().count(), 30_001);
}

#[test]
fn a_field_whose_subrole_cannot_be_read_is_taken_for_a_password() {
    let mac = FakeMac::boot();
    let pid = demo(
        &mac,
        [json!({"AXRole": "AXTextField", "AXSubrole": "AXSecureTextField", "id": "secret"})],
    );
    world(|world| world.app(pid).element("secret").errors.insert("AXSubrole".to_owned(), -25200));
    let tree = open("Demo").accessibility().capture().unwrap().tree;
    assert!(tree.ids().any(|id| tree[id].role == Role::Password));
}

#[test]
fn states_labels_and_bounds_come_out_as_on_linux() {
    let mac = FakeMac::boot();
    demo(
        &mac,
        [
            json!({"AXRole": "AXCheckBox", "AXTitle": "Mixed", "AXValue": 2, "frame": [50, 100, 20, 10]}),
            json!({"AXRole": "AXRadioButton", "AXSubrole": "AXTabButton", "AXDescription": "Tab", "AXValue": true}),
            json!({"AXRole": "AXMenuItem", "AXHelp": "Ticked", "AXMenuItemMarkChar": "✓"}),
            json!({"AXRole": "AXStaticText", "AXValue": "Words", "AXDOMIdentifier": "intro"}),
        ],
    );
    let app = open("Demo");
    let seen = app.accessibility().capture().unwrap();
    let read = |label| app.accessibility().read(&labelled(&seen, label)).unwrap();
    assert_eq!(
        (read("Mixed").toggle_state(), read("Mixed").bounds),
        (None, Some([10, 40, 20, 10]))
    );
    assert_eq!(seen.tree[2], read("Mixed"));
    assert!(read("Tab").is_selected() && read("Ticked").is_checked());
    assert_eq!(read("Words").identifier, "intro");
}

#[test]
fn a_silent_view_costs_only_itself_and_leaves_the_tree_partial() {
    let mac = FakeMac::boot();
    demo(&mac, [within("AXGroup", [button("Remote")]), button("OK")]);
    world(|world| {
        world.inject =
            Some(Box::new(|call| (call.element == "Remote").then_some(Fault::Before(-25204))))
    });
    let seen = open("Demo").accessibility().capture().unwrap();
    labelled(&seen, "OK");
    assert!(seen.tree.is_truncated());
}

#[test]
fn a_notification_ends_a_wait_and_a_lost_one_only_makes_it_longer() {
    for (drops_one_in, is_early) in [(usize::MAX, true), (1, false)] {
        let mac = FakeMac::boot();
        let pid = demo(&mac, [button("Load")]);
        let app = open("Demo");
        let limit = Duration::from_secs(2);
        let add = move |world: &mut fake::World| {
            world.app(pid).add(1, &button("Late"));
        };
        world(|world| {
            world.drops_one_in = drops_one_in;
            world.after(limit / 4, add);
        });
        app.accessibility().wait_for_change(limit);
        assert_eq!(now() < limit, is_early);
        world(|world| {
            world.after(limit / 4, move |world| {
                world.app(pid).add(1, &button("Later"));
            })
        });
        steps(&mac, json!([pressing("Later")])).exits(0);
        assert_eq!(log(pid), ["AXPress Later"]);
    }
}

#[test]
fn the_main_thread_turns_its_loop_while_a_command_runs() {
    let _mac = FakeMac::boot();
    let (sender, receiver) = std::sync::mpsc::channel();
    // Only running the run loop advances the fake's time, which triggers this.
    world(|world| world.after(Duration::from_secs(1), move |_| sender.send(7).unwrap()));
    assert_eq!(
        backend::beside_main_loop(std::thread::Builder::new(), move || receiver.recv()),
        Some(Ok(7))
    );
}

fn chromium(mac: &FakeMac, framework: &str, switch: &'static str) -> u32 {
    let install = mac.install("Chat", "test.chat", move |app, _| {
        app.add(0, &window("Chat", [within("AXWebArea", [button("Send")])]));
        app.web_switch = Some(switch);
    });
    let resources = install.bundle.join("Contents/Frameworks").join(framework).join("Resources");
    std::fs::create_dir_all(&resources).unwrap();
    std::fs::write(resources.join("resources.pak"), "").unwrap();
    mac.open(&install, &Launch::default())
}

#[test]
fn chromium_and_electron_are_asked_once_in_their_own_way_and_waited_for() {
    for (framework, switch) in [
        ("Electron Framework.framework", "AXManualAccessibility"),
        ("Google Chrome Framework.framework", "AXEnhancedUserInterface"),
    ] {
        let mac = FakeMac::boot();
        let pid = chromium(&mac, framework, switch);
        for _ in 0..2 {
            vent(&["inspect", "Chat"]).exits(0).says(&["'Send'"]);
        }
        assert_eq!((log(pid), calls("set")), (vec![format!("asked for {switch}")], 1));
    }
}

#[test]
fn an_app_that_never_gives_its_pages_is_said_to_need_the_flag() {
    let mac = FakeMac::boot();
    chromium(&mac, "Electron Framework.framework", "nothing that vent sets");
    let advice = ["open -b test.chat --args --force-renderer-accessibility"];
    vent(&["inspect", "Chat"]).exits(4).says(&advice);
    vent(&["doctor", "Chat"]).exits(1).says(&advice);
    let absent = json!({"steps": [{"op": "wait_for", "anchor": {"role": "window"}}], "verify": [{"kind": "element_absent", "anchor": anchor("button", "Send")}]});
    vent(&["run", &pack(&mac, absent), "t", "--app", "Chat"]).exits(4).says(&advice);
    assert_eq!(calls("set"), 1);
}

#[test]
fn a_read_that_fails_does_not_pass_for_an_empty_one() {
    let mac = FakeMac::boot();
    let pid = demo(&mac, [field("Note"), within("AXGroup", [button("OK")])]);
    world(|world| {
        for (id, name) in [("Note", "AXValue"), ("AXGroup", "AXChildren")] {
            world.app(pid).element(id).errors.insert(name.to_owned(), -25200);
        }
    });
    let app = open("Demo");
    let seen = app.accessibility().capture().unwrap();
    assert!(
        seen.tree.is_truncated() && app.accessibility().text(&labelled(&seen, "Note")).is_err()
    );
}

#[test]
fn a_call_outside_a_table_costs_the_same_however_long_the_table_is() {
    let cost = |rows| {
        let mac = FakeMac::boot();
        let pid = demo(&mac, [button("Save"), table(rows)]);
        let listed = vent(&["inspect", "Demo", "--json"]).exits(0).json();
        let save = listed["elements"]
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| entry["label"] == "Save")
            .unwrap();
        let anchor = vent(&["anchor", "Demo", &save["id"].to_string()]).exits(0).json();
        let costs = ["read_value", "press"].map(|op| {
            world(|world| world.calls.clear());
            steps(&mac, json!([{"op": op, "anchor": anchor, "settle": false}])).exits(0);
            world(|world| world.calls.len())
        });
        assert_eq!(log(pid).len(), 1);
        costs
    };
    let costs = cost(100);
    println!("calls for a read and a press: {costs:?}");
    assert!(costs.iter().all(|&count| count <= 200) && cost(10_000) == costs, "{costs:?}");
}
