//! The command line on files alone. These tests need no desktop.

#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod anchors;
mod authoring;
mod calls;
#[cfg(target_os = "linux")]
mod endurance;
mod gate;
mod packs;
mod recordings;
mod released;
mod reports;
mod serve;
mod snapshots;
mod suites;
// On a Mac these would reach the user's own clipboard, screen and Trash.
#[cfg(target_os = "linux")]
mod system;

use serde_json::{Value, json};

/// One file of a recording: a window with buttons, each given as its label and its truth.
fn state(app: &str, name: &str, buttons: &[(&str, &str)]) -> Value {
    let button = |&(label, truth): &(&str, &str)| match truth {
        "" => json!({"role": "push button", "name": label}),
        truth => json!({"role": "push button", "name": label, "truth": truth}),
    };
    let window = json!({"role": "frame", "name": "Main", "children": buttons.iter().map(button).collect::<Vec<_>>()});
    json!({"app": app, "platform": "linux", "state": name, "root": {"role": "application", "children": [window]}})
}
