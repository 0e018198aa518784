//! `vent record`, from real clicks and keys and from a script.

use std::io::Write;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::common::answered;
use crate::common::mcp::Server;
use crate::desktop::{Desktop, until};

/// Prints the middle of the nth showing element with this name, by another client of the toolkit's.
const LOCATE: &str = "import pyatspi, sys
fits = lambda own: own.name == sys.argv[1] and own.getState().contains(pyatspi.STATE_SHOWING) and own.getRoleName() != 'label'
x, y, w, h = pyatspi.findAllDescendants(pyatspi.Registry.getDesktop(0), fits)[int(sys.argv[2])].queryComponent().getExtents(0)
print(x + w // 2, y + h // 2)";

struct Person<'a> {
    desktop: &'a Desktop,
    vent: Child,
}

impl<'a> Person<'a> {
    fn records(desktop: &'a Desktop, words: &[&str]) -> Self {
        let said = std::fs::File::create(desktop.work.path("said")).unwrap();
        let vent = desktop
            .vent(&[&["record"], words].concat())
            .stdin(Stdio::piped())
            .stdout(said.try_clone().unwrap())
            .stderr(said)
            .spawn()
            .unwrap();
        until("the start", || {
            desktop.work.read_if_there("said").contains("Do the task").then_some(())
        });
        Self { desktop, vent }
    }

    fn says(&mut self, lines: &str) {
        self.vent.stdin.as_mut().unwrap().write_all(lines.as_bytes()).unwrap();
    }

    fn does(&mut self, words: &[&str]) {
        assert!(self.desktop.command("xdotool", words).status().unwrap().success());
        std::thread::sleep(Duration::from_millis(400));
    }

    /// vent answers a search only once it has seen the app again.
    fn waits(&mut self) {
        let answers = || self.desktop.work.read_if_there("said").matches("No element has").count();
        let earlier = answers();
        self.vent.stdin.as_mut().unwrap().write_all(b"find nothing-at-all\n").unwrap();
        until("an answer", || (answers() > earlier).then_some(()));
    }

    fn place_of(&self, name: &str, nth: &str) -> String {
        let scale: i32 = self.desktop.work.read_if_there("scale").parse().unwrap_or(1);
        let place = until(name, || {
            let found = self
                .desktop
                .command("/usr/bin/python3", &["-c", LOCATE, name, nth])
                .output()
                .unwrap();
            found.status.success().then(|| String::from_utf8(found.stdout).unwrap())
        });
        place
            .split_whitespace()
            .map(|side| format!("{} ", side.parse::<i32>().unwrap() * scale))
            .collect()
    }

    /// `then` is for xdotool, once the pointer is on the element.
    fn points(&mut self, name: &str, nth: &str, then: &str) {
        // A pop-up may only just have opened, and nobody clicks in one before they have seen it.
        let arrival = format!("mousemove {}", self.place_of(name, nth));
        self.does(&arrival.split_whitespace().collect::<Vec<_>>());
        self.waits();
        let words = format!("mousemove {} {then}", self.place_of(name, nth));
        self.does(&words.split_whitespace().collect::<Vec<_>>());
        self.waits();
    }

    fn clicks(&mut self, name: &str, nth: &str) {
        self.points(name, nth, "click 1");
    }

    fn ends(mut self, answers: &str, code: i32) -> String {
        self.says(&format!("done\n{answers}"));
        self.vent.stdin.take();
        let ended = self.vent.wait().unwrap().code();
        let said = self.desktop.work.read_if_there("said");
        assert_eq!(ended, Some(code), "{said}");
        said
    }
}

#[test]
fn clicks_and_keys_become_a_served_tool() {
    let desktop = Desktop::with_scene("cards");
    let mut person = Person::records(&desktop, &["scene", "--harness"]);
    for (name, nth) in [
        ("Deck", "0"),
        ("Sort", "0"),
        ("Details", "0"),
        ("Show", "1"),
        ("About", "0"),
        ("OK", "0"),
        ("Loud", "0"),
        ("Name", "0"),
    ] {
        person.clicks(name, nth);
    }
    person.does(&["type", "Zoe Lx"]);
    person.does(&["key", "BackSpace", "i"]);
    person.does(&["key", "Return"]);
    person.waits();
    let said = person.ends("Bad Name\nwelcome\nWelcome someone.\ncard\n\n\ny\n", 0);
    assert!(
        said.contains("cannot name a tool")
            && said.contains("resized survived")
            && !said.contains("NOT RECORDED"),
        "{said}"
    );
    let pack = desktop.work.read("vent/packs/scene/pack.json");
    let tool = serde_json::from_str::<Value>(&pack).unwrap()["tools"][0].take();
    let ops: Vec<&Value> =
        tool["steps"].as_array().unwrap().iter().map(|step| &step["op"]).collect();
    assert_eq!(
        ops,
        ["menu", "press", "press", "press", "press", "set_toggle", "set_value"],
        "{said}"
    );
    assert_eq!(
        [&tool["steps"][1]["until"]["anchor"]["labels"][0], &tool["params"]["name"]["example"]],
        ["Town", "Zoe Li"]
    );
    assert_eq!(tool["verify"][0]["anchor"]["labels"][0]["template"], "Hello, {name}");

    let later = Desktop::with_scene("cards");
    later.work.write("vent/packs/scene/pack.json", pack);
    later.run(&["verify", "scene"]).exits(0);
    Server::start(later.vent(&["serve"]))
        .succeed("scene_welcome", json!({"card": "Ada", "name": "Grace"}));
    assert_eq!(later.logged("press", "name"), ["Sort", "Details", "Show Ada", "About"]);
    assert_eq!(
        [
            later.logged("answer", "ok"),
            later.logged("greeted", "name"),
            later.logged("greeted", "loud")
        ],
        [[json!(true)], [json!("Grace")], [json!(true)]]
    );
    later
        .run(&["harness", "scene", "--tools", "--cycles", "0", "--yes", "--min-pass-rate", "100"])
        .exits(0);
}

#[test]
fn a_password_is_not_recorded_and_a_gap_is_not_saved_unseen() {
    let desktop = Desktop::with_scene("cards");
    let mut person = Person::records(&desktop, &["scene", "--name", "enter", "--yes"]);
    person.clicks("PIN", "0");
    person.does(&["type", "hunter2\n"]);
    person.waits();
    person.clicks("Greet", "0");
    let said = person.ends("", 1);
    assert_eq!(desktop.logged("text", "text").last().unwrap(), "hunter2");
    assert!(
        said.contains("password field is never recorded")
            && said.contains("1. press button \"Greet\"")
            && !said.contains("hunter"),
        "{said}"
    );
    assert!(said.contains("recording-incomplete") && !desktop.work.path("vent/packs").exists());
}

#[test]
fn a_script_or_a_search_picks_the_elements() {
    let desktop = Desktop::with_scene("cards");
    let record = |more: &[&str]| {
        desktop.run(
            &[&["record", "scene", "--script", "steps.txt", "--name", "greet", "--yes"], more]
                .concat(),
        )
    };
    desktop.work.write("steps.txt", "press Greet\npres Delete\n");
    record(&[]).exits(2).says(&["steps.txt:2", "did you mean `press`"]);
    desktop.work.write("steps.txt", "press Show\n");
    record(&[]).exits(1).says(&["2 elements fit", "in the row \"Jun\""]);
    assert!(desktop.events("press").is_empty());
    desktop.work.write(
        "steps.txt",
        "\u{feff}# Greets.\r\ntype Name Ada Byron\r\nparam 1 who\r\npress greet\r\nread Hello\r\n",
    );
    record(&[]).exits(0);
    record(&[]).exits(2).says(&["--replace"]);
    desktop
        .run(&["run", "scene", "greet", "--arg", "who=Jun"])
        .exits(0)
        .says(&["1 check passed", "Hello, Jun"]);

    let listed = answered(desktop.vent(&["record", "scene", "--pick"]), "delete\n").exits(1).err;
    let number = crate::common::model::number(&listed, "button \"Delete\"");
    answered(
        desktop.vent(&["record", "scene", "--pick"]),
        &format!("delete\npress {number}\ndone\nbin\n\ny\n"),
    )
    .exits(0)
    .says(&["(risk: high)"]);
    assert_eq!(desktop.logged("press", "name"), ["Greet", "Greet", "Delete"]);
    desktop.run(&["packs", "scene"]).says(&["greet", "bin"]);
}

#[test]
fn a_toggle_button_is_pressed_if_it_springs_back_and_set_if_it_stays() {
    let desktop = Desktop::with_scene("keypad");
    desktop.work.write("steps.txt", "press Seven\npress Bold\n");
    desktop
        .run(&["record", "scene", "--script", "steps.txt", "--name", "key", "--yes"])
        .exits(0)
        .says(&["no description"]);
    let pack: Value =
        serde_json::from_str(&desktop.work.read("vent/packs/scene/pack.json")).unwrap();
    assert_eq!([0, 1].map(|at| &pack["tools"][0]["steps"][at]["op"]), ["press", "set_toggle"]);
    desktop.run(&["run", "scene", "key"]).exits(0);
    assert_eq!(desktop.logged("press", "name"), ["Seven", "Seven"]);
    assert_eq!(desktop.logged("toggled", "on"), [true]);
}

fn saved_ops(desktop: &Desktop) -> (String, Vec<String>) {
    let pack = desktop.work.read("vent/packs/scene/pack.json");
    let steps = serde_json::from_str::<Value>(&pack).unwrap()["tools"][0]["steps"].take();
    (
        pack,
        steps
            .as_array()
            .unwrap()
            .iter()
            .map(|step| step["op"].as_str().unwrap().to_owned())
            .collect(),
    )
}

#[test]
fn double_clicks_right_clicks_and_held_keys_are_recorded_at_scale_2() {
    let mut desktop = Desktop::start();
    desktop.set("GDK_SCALE", "2");
    desktop.work.write("scale", "2");
    desktop.start_scene(crate::desktop::SCENES, "outline");
    let mut person = Person::records(&desktop, &["scene", "--name", "t", "--yes"]);
    person.points("Nuts", "0", "click --repeat 2 --delay 60 1");
    person.points("Seeds", "0", "keydown ctrl click 1 keyup ctrl");
    person.points("Nuts", "0", "click 3");
    person.clicks("Colour", "0");
    person.clicks("Red", "0");
    let said = person.ends("", 0);
    let (pack, ops) = saved_ops(&desktop);
    assert_eq!(ops, ["select", "press", "select", "context_menu"], "{said}");

    let later = Desktop::with_scene("outline");
    later.work.write("vent/packs/scene/pack.json", pack);
    later.run(&["run", "scene", "t", "--arg", "row=Seeds", "--arg", "row_3=Fruit"]).exits(0);
    assert_eq!(later.logged("selected", "names").last(), Some(&json!(["Fruit", "Seeds"])));
    assert_eq!(
        [later.logged("tree", "name"), later.logged("press", "name")],
        [["row-activated"], ["Red"]]
    );
}

#[test]
fn a_choice_a_drag_the_wheel_and_enter_in_a_dialog_are_recorded_and_played() {
    let desktop = Desktop::with_scene("gestures");
    let mut person = Person::records(&desktop, &["scene", "--name", "t", "--play", "--yes"]);
    person.clicks("Colour", "0");
    person.clicks("Green", "0");
    let tray = person.place_of("Tray", "0");
    person.points("Card", "0", &format!("mousedown 1 sleep 0.1 mousemove_relative 20 5 sleep 0.2 mousemove {tray} sleep 0.2 mousemove_relative 1 1 sleep 0.2 mouseup 1"));
    person.points("Item 1", "0", "click --repeat 3 5");
    person.clicks("Options", "0");
    person.does(&["key", "Return"]);
    person.waits();
    let said = person.ends("", 0);
    let (pack, ops) = saved_ops(&desktop);
    assert_eq!(ops, ["choose", "drag", "scroll", "press", "press"], "{said}");
    assert!(said.contains("press button \"Go\"") && said.contains("played"), "{said}");
    assert_eq!(
        [desktop.logged("answer", "ok"), desktop.logged("answer", "ticked")],
        [[true; 2], [false; 2]]
    );

    let later = Desktop::with_scene("gestures");
    later.work.write("vent/packs/scene/pack.json", pack);
    later.run(&["run", "scene", "t", "--arg", "colour=Blue"]).exits(0);
    assert_eq!(
        [later.logged("chosen", "text"), later.logged("dropped", "on")],
        [["Blue"], ["Tray"]]
    );
    assert!(!later.events("scrolled").is_empty());
}

#[test]
fn an_optional_answer_is_skipped_when_its_question_does_not_come() {
    let desktop = Desktop::with_scene("outline");
    desktop.work.write("steps.txt", "press Keep\npress Yes\noptional 2\n");
    desktop.run(&["record", "scene", "--script", "steps.txt", "--name", "t", "--yes"]).exits(0);
    for _ in 0..2 {
        desktop.run(&["run", "scene", "t", "--yes"]).exits(0);
    }
    assert_eq!(
        (desktop.events("press").len(), desktop.logged("answer", "yes")),
        (3, vec![json!(true); 2])
    );
}
