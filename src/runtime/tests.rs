//! What no real app does on cue: changing between a capture and an effect.

#![allow(clippy::unwrap_used)]

use std::cell::Cell;
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::*;
use crate::anchor;
use crate::backend::replay::RecordedApp;
use crate::backend::{
    Accessibility, AppInfo, AppVersion, Capture, Effect, Error, Handle, Permit, Windows,
};
use crate::base::clock::SimulatedClock;
use crate::pack::{self, Arguments};
use crate::tree::Node;
use crate::tree::file::TreeFile;
use crate::tree::sketch::sketch;

/// Gives one tree to the first capture, and another to every read and capture after it.
struct Shifting {
    first: RecordedApp,
    later: RecordedApp,
    captures: Cell<usize>,
    effects: Cell<usize>,
    answer: backend::Result<()>,
}

impl Shifting {
    fn new(first: &str, later: &str) -> Self {
        let file =
            TreeFile::parse(r#"{"app":"A","platform":"linux","root":{"role":"x"}}"#, "a").unwrap();
        let enabled = |lines: &str| {
            lines.lines().map(|line| format!("{line} !enabled\n")).collect::<String>()
        };
        let [first, later] =
            [first, later].map(|lines| RecordedApp::new(&file.header, sketch(&enabled(lines))));
        Self { first, later, captures: Cell::new(0), effects: Cell::new(0), answer: Ok(()) }
    }

    fn call(&self, steps: Json) -> Outcome {
        let tools = json!([{"name": "t", "risk": "read_only", "steps": steps}]);
        let text = json!({"format_version": 5, "bundle_id": "a", "app_name": "A", "tools": tools})
            .to_string();
        let pack = pack::read(&text, "p").into_pack().unwrap();
        let folder = tempfile::tempdir().unwrap();
        let policy = Policy::logging_in(folder.path(), "test");
        let clock = SimulatedClock::default();
        let runtime = Runtime {
            policy: &policy,
            clock: &clock,
            interrupt: &Interrupt::default(),
            resolver: &anchor::resolve,
            on_step: &|_| {},
            history: None,
        };
        let request =
            Request { pack: &pack, tool: &pack.tools[0], arguments: &Arguments::default() };
        runtime.call(&request, AppSource::App(self))
    }

    fn press(&self, anchor: Json) -> (&'static str, usize) {
        let outcome = self.call(json!([{"op": "press", "anchor": anchor}]));
        (outcome.error.map_or("", |problem| problem.kind.name()), self.effects.get())
    }
}

impl App for Shifting {
    fn info(&self) -> &AppInfo {
        self.later.info()
    }

    fn version(&self) -> AppVersion {
        AppVersion::default()
    }

    fn accessibility(&self) -> &dyn Accessibility {
        self
    }

    fn windows(&self) -> &dyn Windows {
        self
    }

    fn send(&self, _: Permit<Effect>) -> backend::Result<()> {
        self.effects.set(self.effects.get() + 1);
        self.answer.clone()
    }
}

impl Accessibility for Shifting {
    fn capture(&self) -> backend::Result<Capture> {
        if self.captures.replace(self.captures.get() + 1) == 0 {
            self.first.accessibility().capture()
        } else {
            self.later.accessibility().capture()
        }
    }

    fn read(&self, element: &Handle) -> backend::Result<Node> {
        self.later.accessibility().read(element)
    }

    fn text(&self, element: &Handle) -> backend::Result<String> {
        self.later.accessibility().text(element)
    }

    fn surfaces(&self) -> backend::Result<Vec<(Handle, Node)>> {
        self.later.accessibility().surfaces()
    }

    fn wait_for_change(&self, _: Duration) {}
}

impl Windows for Shifting {
    fn front_surface(&self) -> backend::Result<Option<Handle>> {
        self.later.front_surface()
    }
}

const OK: &str = "window Main\n button OK";

fn ok() -> Json {
    json!({"role": "button", "labels": ["OK"]})
}

#[test]
fn an_element_that_stays_put_is_pressed_once() {
    assert_eq!(Shifting::new(OK, OK).press(ok()), ("", 1));
}

#[test]
fn a_button_that_is_relabelled_after_the_capture_is_not_pressed() {
    assert_eq!(Shifting::new(OK, "window Main\n button Cancel").press(ok()), ("anchor-lost", 0));
}

#[test]
fn a_row_that_is_given_other_content_after_the_capture_is_not_acted_on() {
    let list = |name: &str| format!("window Main\n list\n  row\n   label {name}\n   button Delete");
    let anchor = json!({"role": "button", "labels": ["Delete"], "row": {"texts": ["Budget"]}});
    assert_eq!(Shifting::new(&list("Budget"), &list("Contract")).press(anchor), ("anchor-lost", 0));
}

#[test]
fn a_dialog_that_opens_after_the_capture_blocks_the_press() {
    assert_eq!(
        Shifting::new(OK, &format!("{OK}\ndialog Sure?\n button Yes")).press(ok()),
        ("dialog-open", 0)
    );
}

#[test]
fn a_lookalike_in_a_strange_dialog_is_pressed_only_by_an_anchor_that_names_it() {
    let tree = "window Main\n button Save\ndialog Erase\n button OK";
    assert_eq!(Shifting::new(tree, tree).press(ok()), ("dialog-open", 0));
    assert_eq!(
        Shifting::new(tree, tree)
            .press(json!({"role": "button", "labels": ["OK"], "window_title": "Erase"})),
        ("", 1)
    );
}

#[test]
fn drift_is_read_by_its_identifier_but_never_pressed() {
    let tree = "window Main\n button Erase #go";
    let anchor = json!({"role": "button", "labels": ["Go"], "identifier": "go"});
    assert_eq!(Shifting::new(tree, tree).press(anchor.clone()), ("anchor-drifted", 0));
    assert!(Shifting::new(tree, tree).call(json!([{"op": "read_value", "anchor": anchor}])).ok);
}

#[test]
fn a_typed_identifier_with_a_number_fits_no_other_element() {
    let tree = "window Main\n button One #item1";
    assert_eq!(
        Shifting::new(tree, tree).press(json!({"role": "button", "identifier": "item2"})),
        ("anchor-lost", 0)
    );
    assert_eq!(
        Shifting::new(tree, tree).press(json!({"role": "button", "identifier": "item1"})),
        ("", 1)
    );
}

#[test]
fn an_effect_of_unknown_outcome_is_reported_as_sent_and_not_repeated() {
    let app = Shifting {
        answer: Err(Error::OutcomeUnknown("no answer".to_owned())),
        ..Shifting::new(OK, OK)
    };
    let outcome = app.call(json!([{"op": "press", "anchor": ok()}]));
    assert_eq!(
        (json!(outcome.account.sent), app.effects.get()),
        (json!(["perhaps step 1 (press)"]), 1)
    );
}

#[test]
fn a_live_destructive_label_ends_a_call_s_being_read_only() {
    let tree = "window Main\n button Delete #go";
    let outcome = Shifting::new(tree, tree)
        .call(json!([{"op": "press", "anchor": {"role": "button", "identifier": "go"}}]));
    assert_eq!((outcome.ok, outcome.risk), (true, pack::Risk::Mutating));
}

#[test]
fn a_menu_path_passes_through_no_submenu_that_it_does_not_name() {
    let tree = "window Main\n menubar\n  menu File\n   menu Recent\n    menuitem Clear";
    let choose = |path: Json| {
        Shifting::new(tree, tree).call(json!([{"op": "menu", "path": path}])).account.sent.len()
    };
    assert_eq!(
        (choose(json!(["File", "Clear"])), choose(json!([["Datei", "File"], "Recent", "Clear"]))),
        (0, 1)
    );
}

#[test]
fn rows_come_in_pages_and_columns_are_named_only_if_they_fit() {
    let rows: String = (1..=5)
        .map(|n| format!("\n  row\n   label Item {n}\n   label {n} kg\n   button Delete"))
        .collect();
    let tree = format!("window Main\n list{rows}");
    let read = |columns: Json| {
        let step = json!({"op": "read_rows", "anchor": {"role": "list"}, "columns": columns, "offset": {"literal": 1}, "limit": {"literal": 2}});
        json!(Shifting::new(&tree, &tree).call(json!([step])).values[0])
    };
    let page = read(json!(["name", "weight"]));
    assert_eq!(
        [&page["rows"][1]["cells"], &page["next_offset"], &page["total"], &page["columns"][1]],
        [&json!(["Item 3", "3 kg"]), &json!(3), &json!(5), &json!("weight")]
    );
    assert_eq!(read(json!(["name"]))["columns"], json!([]));
}

#[test]
fn a_text_is_not_called_absent_from_rows_that_were_not_read() {
    let error_with = |size: usize| {
        let list = format!("window Main\n list Bills\n  listitem Rent @setsize={size}");
        let is_gone = json!({"kind": "value_contains", "anchor": {"role": "list"}, "literal": "Gas", "is": false});
        let step = json!({"op": "wait_for", "anchor": {"role": "window"}, "until": is_gone});
        Shifting::new(&list, &list).call(json!([step])).error.map(|problem| problem.kind.name())
    };
    assert_eq!([error_with(1), error_with(90)], [None, Some("tree-partial")]);
}

#[test]
fn a_loop_s_variable_does_not_outlive_it() {
    let outcome = Shifting::new(OK, OK).call(json!([
        {"op": "assign", "value": {"literal": "outer"}, "as": "name"},
        {"op": "for_each", "in": {"literal": ["a"]}, "as": "name", "max": 1, "steps": [{"op": "wait_for", "anchor": ok()}]},
        {"op": "if", "when": {"kind": "equal", "param": "name", "to": {"literal": "a"}}, "then": [{"op": "fail", "message": "it did"}]},
    ]));
    assert!(outcome.ok, "{:?}", outcome.error);
}
