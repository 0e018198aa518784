//! The macOS backend over its fake. Each result is judged by the fake app's own log, and each test
//! ends with a check that no reference has leaked.

mod acting;
mod apps;
mod bench;
mod commands;
mod errors;
mod outside;
mod pointer;
mod reading;
mod recording;
mod releases;
mod self_test;
mod states;
mod suite;
mod tables;
mod toolsets;

use std::rc::Rc;

use serde_json::{Value as Json, json};

use super::{Ran, vent};
use crate::backend::macos::fake::{self, FakeMac, world};
use crate::backend::{self, App};

pub fn open(name: &str) -> Box<dyn App> {
    let desktop = backend::current().unwrap();
    desktop.open(&backend::find_app(desktop.as_ref(), name).unwrap()).unwrap()
}

pub fn log(pid: u32) -> Vec<String> {
    world(|world| world.app(pid).log.clone())
}

pub fn on(pid: u32, handler: impl Fn(&mut fake::App, &str) -> i32 + 'static) {
    world(|world| world.app(pid).on = Some(Rc::new(handler)));
}

fn value(pid: u32, id: &str) -> String {
    world(|world| world.app(pid).element(id).text("AXValue").to_owned())
}

fn titled(role: &str, title: &str) -> Json {
    json!({"AXRole": role, "AXTitle": title})
}

fn holding(mut parent: Json, children: impl IntoIterator<Item = Json>) -> Json {
    parent["children"] = children.into_iter().collect();
    parent
}

fn within(role: &str, children: impl IntoIterator<Item = Json>) -> Json {
    holding(json!({"AXRole": role}), children)
}

fn placed(mut element: Json, frame: [i32; 4]) -> Json {
    element["frame"] = json!(frame);
    element
}

fn button(title: &str) -> Json {
    titled("AXButton", title)
}

fn field(title: &str) -> Json {
    json!({"AXRole": "AXTextField", "AXTitle": title, "AXValue": ""})
}

fn window(title: &str, children: impl IntoIterator<Item = Json>) -> Json {
    let close =
        json!({"AXRole": "AXButton", "AXSubrole": "AXCloseButton", "id": format!("close {title}")});
    let window = json!({"AXRole": "AXWindow", "AXSubrole": "AXStandardWindow", "AXTitle": title});
    holding(window, children.into_iter().chain([close]))
}

fn menu(role: &str, title: &str, items: impl IntoIterator<Item = Json>) -> Json {
    holding(titled(role, title), [within("AXMenu", items)])
}

fn menu_bar(menus: impl IntoIterator<Item = Json>) -> Json {
    let apple = menu("AXMenuBarItem", "Apple", [titled("AXMenuItem", "Log Out Ada Byron…")]);
    within("AXMenuBar", [apple].into_iter().chain(menus))
}

/// An app called Demo, with one window.
fn demo(mac: &FakeMac, children: impl IntoIterator<Item = Json>) -> u32 {
    let file = menu("AXMenuBarItem", "File", [titled("AXMenuItem", "New")]);
    mac.run("Demo", "test.demo", &[window("Main", children), menu_bar([file])])
}

fn answer(answer: Option<bool>) {
    world(|world| world.answer = answer);
}

/// Writes a pack for Demo whose one tool is `t`, and returns its path.
fn pack(mac: &FakeMac, mut tool: Json) -> String {
    tool["name"] = json!("t");
    tool["risk"] = json!("mutating");
    tool["description"] = json!("A test.");
    let pack =
        json!({"format_version": 4, "bundle_id": "test.demo", "app_name": "Demo", "tools": [tool]});
    let path = mac.folder.path().join("pack.json");
    std::fs::write(&path, pack.to_string()).unwrap();
    path.display().to_string()
}

fn steps(mac: &FakeMac, steps: Json) -> Ran {
    vent(&["run", &pack(mac, json!({"steps": steps})), "t"])
}

fn anchor(role: &str, label: &str) -> Json {
    json!({"role": role, "labels": [label]})
}

fn pressing(label: &str) -> Json {
    json!({"op": "press", "anchor": anchor("button", label)})
}

fn setting(label: &str, text: &str) -> Json {
    json!({"op": "set_value", "anchor": anchor("text field", label), "value": {"literal": text}})
}

impl Ran {
    #[track_caller]
    fn exits(self, code: u8) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    fn says(self, pieces: &[&str]) -> Self {
        let all = format!("{}{}", self.out, self.err);
        pieces.iter().for_each(|piece| assert!(all.contains(piece), "no {piece:?} in:\n{all}"));
        self
    }

    fn json(&self) -> Json {
        serde_json::from_str(&self.out).unwrap()
    }
}
