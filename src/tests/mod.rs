//! Tests that cross modules and need their private parts.

#![allow(clippy::unwrap_used)]

mod conformance;
mod fuzz;
mod macos;
// `vent sandbox` is not on a Mac.
#[cfg(target_os = "linux")]
mod reference;
#[cfg(target_os = "linux")]
mod surface;

use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use crate::backend::ElementEffect;
use crate::backend::macos::fake::{self, world};
use crate::backend::{self, App, Capture, Effect, Handle};
use crate::cli::{Context, Terminal};
use crate::policy::Policy;

/// Collects a command's output, and gives the same answer to every question.
#[derive(Default)]
struct FakeTerminal {
    out: Mutex<String>,
    err: Mutex<String>,
    answer: Option<bool>,
}

impl Terminal for FakeTerminal {
    fn data(&self, text: &str) {
        *self.out.lock().unwrap() += text;
    }

    fn message(&self, text: &str) {
        *self.err.lock().unwrap() += text;
    }

    fn next_line(&self) -> JoinHandle<Option<String>> {
        let line = self.answer.map(|is_yes| if is_yes { "y" } else { "n" }.to_owned());
        std::thread::spawn(|| line)
    }

    fn is_interactive(&self) -> bool {
        self.answer.is_some()
    }
}

fn fake_context(term: Arc<FakeTerminal>) -> Context {
    Context { home: world(|world| world.home.clone()), clock: fake::clock(), term }
}

struct Ran {
    code: u8,
    out: String,
    err: String,
}

/// Runs a command on the fake Mac.
fn vent(words: &[&str]) -> Ran {
    let term = Arc::new(FakeTerminal { answer: world(|world| world.answer), ..Default::default() });
    let code = crate::cli::exit_of(&fake_context(Arc::clone(&term)), words);
    let [out, err] = [&term.out, &term.err].map(|text| text.lock().unwrap().clone());
    Ran { code, out, err }
}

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
