//! Tests that cross modules and need their private parts.

#![allow(clippy::unwrap_used)]

mod conformance;
mod fuzz;
mod macos;
// `vent sandbox` is not on a Mac.
#[cfg(target_os = "linux")]
mod surface;

use crate::backend::ElementEffect;
use crate::backend::{self, App, Capture, Effect, Handle};
use crate::policy::Policy;

fn permit<E: crate::policy::Audited>(effect: E) -> backend::Permit<E> {
    let folder = tempfile::tempdir().unwrap();
    Policy::logging_in(folder.path(), "test").permit(None, "app", "element", effect).unwrap()
}

fn send(app: &dyn App, effect: Effect) -> backend::Result<()> {
    app.send(permit(effect))
}

fn press(app: &dyn App, element: &Handle) -> backend::Result<()> {
    send(app, ElementEffect::Action { element: element.clone(), name: "AXPress".to_owned() }.into())
}

#[track_caller]
fn labelled(seen: &Capture, label: &str) -> Handle {
    let found = seen.tree.ids().skip(1).find(|&id| seen.tree.label(id) == label);
    seen.handles[found.unwrap_or_else(|| panic!("nothing is labelled {label}"))].clone()
}
