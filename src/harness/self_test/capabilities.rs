//! The capabilities that the self-test tries, and what the window must log for each.

use std::time::Duration;

use serde_json::{Value, json};

use super::window::{BUNDLE_ID, Window};
use crate::action::{Action, Button, Locator};
use crate::anchor::{self, Anchor};
use crate::backend::gesture::Gesture;
use crate::base::clock::poll;
use crate::base::{Result, json};
use crate::harness::perturbations::{Perturbation, Restart};
use crate::harness::stage::{Stage, no_effect};
use crate::pack::{self, Arguments};
use crate::policy::Request;
use crate::runtime::{self, AppSource, Outcome, Runtime};
use crate::tree::Platform;

const LIMIT: Duration = Duration::from_secs(4);
/// A wait that ends more often than this before the change is not waiting for events.
const MAX_EARLY_WAKES: usize = 30;

pub struct Capability {
    pub name: &'static str,
    /// What has been shown when it passes.
    pub shown: &'static str,
    /// An earlier capability, without which this one cannot be measured.
    pub needs: Option<&'static str>,
    /// The lines that the window must log.
    pub logs: &'static [&'static str],
    pub attempt: fn(&mut Stage, &Window) -> Result<()>,
}

pub const ALL: &[Capability] = &[
    Capability {
        name: "read",
        shown: "read the random text that the window shows",
        needs: None,
        logs: &[],
        attempt: read,
    },
    Capability {
        name: "press",
        shown: "pressed a button, once",
        needs: None,
        logs: &["pressed Count"],
        attempt: |stage, _| take(stage, [press("Count")]),
    },
    Capability {
        name: "toggle",
        shown: "ticked a check box",
        needs: None,
        logs: &["checked"],
        attempt: |stage, _| {
            take(
                stage,
                [
                    json!({"op": "set_toggle", "anchor": named("check box", "Agree"), "value": {"literal": true}}),
                ],
            )
        },
    },
    Capability {
        name: "choose",
        shown: "chose from a drop-down list",
        needs: None,
        logs: &["chose Blue"],
        attempt: choose,
    },
    Capability {
        name: "set",
        shown: "replaced a text, which the window took as an edit",
        needs: None,
        logs: &["edited Größe 12 €"],
        attempt: |stage, _| take(stage, [set("text area", "Story", "Größe 12 €")]),
    },
    Capability {
        name: "commit",
        shown: "set a field and left it, so the window stored it",
        needs: None,
        logs: &["stored Zoë"],
        attempt: |stage, _| take(stage, [set("text field", "Name", "Zoë")]),
    },
    Capability {
        name: "type",
        shown: "typed over a field and pressed Enter",
        needs: None,
        logs: &["entered Qwerty az, 1! é"],
        attempt: type_text,
    },
    Capability {
        name: "shortcut",
        shown: "pressed a shortcut, under this keyboard layout",
        needs: None,
        logs: &["menu Shortcut"],
        attempt: press_shortcut,
    },
    Capability {
        name: "pointer",
        shown: "clicked a button with the pointer",
        needs: None,
        logs: &["pressed Target"],
        attempt: |stage, _| click(stage),
    },
    Capability {
        name: "menu",
        shown: "opened a menu and chose from it",
        needs: None,
        logs: &["menu Choose"],
        attempt: |stage, _| take(stage, [json!({"op": "menu", "path": ["Test", "Choose"]})]),
    },
    Capability {
        name: "dialog",
        shown: "opened a modal dialog and answered it",
        needs: Some("press"),
        logs: &["pressed Ask", "answered Accept"],
        attempt: answer_dialog,
    },
    Capability {
        name: "events",
        shown: "was told of a change as it happened",
        needs: Some("press"),
        logs: &["pressed Later", "changed"],
        attempt: await_event,
    },
    Capability {
        name: "listen",
        shown: "observed a click, as `vent record` does",
        needs: Some("pointer"),
        logs: &["pressed Target"],
        attempt: listen,
    },
    Capability {
        name: "resize",
        shown: "resized the window and put it back",
        needs: None,
        logs: &[],
        attempt: resize,
    },
    Capability {
        name: "restart",
        shown: "quit the app, started it again and read it",
        needs: Some("read"),
        logs: &["quit"],
        attempt: restart,
    },
];

fn named(role: &str, label: &str) -> Value {
    json!({"role": role, "labels": [label]})
}

fn press(label: &str) -> Value {
    json!({"op": "press", "anchor": named("button", label)})
}

fn set(role: &str, label: &str, text: &str) -> Value {
    json!({"op": "set_value", "anchor": named(role, label), "value": {"literal": text}})
}

fn with(mut step: Value, key: &str, value: impl Into<Value>) -> Value {
    step[key] = value.into();
    step
}

/// Runs the steps as a pack's tool, which is how a user's own steps run.
fn call(stage: &Stage, steps: &[Value]) -> Result<Outcome> {
    let tool =
        json!({"name": "test", "description": "A self-test.", "risk": "mutating", "steps": steps});
    let pack =
        json!({"format_version": 4, "bundle_id": BUNDLE_ID, "app_name": "self", "tools": [tool]});
    let pack = pack::read(&json::compact(&pack), "the self-test").into_pack()?;
    let runtime = Runtime {
        policy: &stage.policy,
        clock: stage.clock,
        interrupt: stage.interrupt,
        resolver: &anchor::resolve,
        on_step: &|_| {},
        history: None,
    };
    let request = Request { pack: &pack, tool: &pack.tools[0], arguments: &Arguments::default() };
    let outcome = runtime.call(&request, AppSource::App(stage.app.as_ref()));
    outcome.error.clone().map_or(Ok(outcome), Err)
}

fn take<const N: usize>(stage: &Stage, steps: [Value; N]) -> Result<()> {
    call(stage, &steps).map(drop)
}

fn require(holds: bool, otherwise: &str) -> Result<()> {
    holds.then_some(()).ok_or_else(|| no_effect(otherwise))
}

fn read(stage: &mut Stage, window: &Window) -> Result<()> {
    let anchor = json!({"role": "static text", "label_patterns": ["Token *"]});
    let outcome = call(stage, &[json!({"op": "read_value", "anchor": anchor})])?;
    let shown = window.last("started").map(|token| format!("Token {token}"));
    let is_read = matches!(&outcome.values[..], [runtime::Value::Text { text, .. }] if Some(text) == shown.as_ref());
    require(is_read, "what was read is not what the window shows")
}

fn choose(stage: &mut Stage, _: &Window) -> Result<()> {
    let role = if Platform::current() == Platform::Macos { "menu button" } else { "combo box" };
    take(stage, [set(role, "Colour", "Blue")])
}

/// These letters and signs are on other keys in French, German and Dvorak layouts, and `é` is on no US key.
fn type_text(stage: &mut Stage, _: &Window) -> Result<()> {
    let step = set("text field", "Name", "Qwerty az, 1! é");
    // A field selects its text when it gets the focus, which would hide a Select All that does nothing.
    let deselect = json!({"op": "keys", "anchor": named("text field", "Name"), "keys": "right"});
    take(stage, [deselect, with(with(step, "typed", true), "commit", "enter")])
}

fn press_shortcut(stage: &mut Stage, _: &Window) -> Result<()> {
    let keys = if Platform::current() == Platform::Macos { "cmd+z" } else { "ctrl+z" };
    take(stage, [json!({"op": "keys", "anchor": named("window", "vent self-test"), "keys": keys})])
}

fn click(stage: &Stage) -> Result<()> {
    let target =
        Anchor::parse_all(&named("button", "Target").to_string(), "the self-test")?.remove(0);
    stage.executor().perform(&Action::Click(Button::Left), &Locator::of_anchor(target)).0
}

fn answer_dialog(stage: &mut Stage, _: &Window) -> Result<()> {
    let is_closed = json!({"kind": "element_absent", "anchor": named("button", "Accept")});
    take(stage, [press("Ask"), with(with(press("Accept"), "in_dialog", true), "until", is_closed)])
}

/// The window changes a second after the press. Without events, a wait lasts until its limit.
fn await_event(stage: &mut Stage, window: &Window) -> Result<()> {
    take(stage, [with(press("Later"), "settle", false)])?;
    for _ in 0..MAX_EARLY_WAKES {
        let start = stage.clock.now();
        stage.app.accessibility().wait_for_change(LIMIT);
        require(stage.clock.now() - start < LIMIT, "no event came, so vent has to poll")?;
        if window.log().iter().any(|line| line == "changed") {
            return Ok(());
        }
    }
    Err(no_effect("waits for an event end although nothing has changed"))
}

fn listen(stage: &mut Stage, _: &Window) -> Result<()> {
    let listener = stage.app.input().listen()?;
    click(stage)?;
    let mut gestures = std::iter::from_fn(|| listener.next(LIMIT)).take(MAX_EARLY_WAKES);
    require(
        gestures.any(|gesture| matches!(gesture, Gesture::Press(_))),
        "the click was not observed",
    )
}

fn resize(stage: &mut Stage, window: &Window) -> Result<()> {
    let first = window.last("size");
    let logs = |stage: &Stage, is_first: bool| {
        poll(stage.clock, LIMIT, || ((window.last("size") == first) == is_first).then_some(()))
            .is_some()
    };
    let resized =
        stage.shrink().and_then(|()| require(logs(stage, false), "the window logged no new size"));
    resized.and(stage.undo())?;
    require(logs(stage, true), "the window did not log its first size again")
}

fn restart(stage: &mut Stage, window: &Window) -> Result<()> {
    let first = window.last("started");
    Restart {}.apply(stage)?;
    let has_started = poll(stage.clock, LIMIT, || (window.last("started") != first).then_some(()));
    require(has_started.is_some(), "the window logged no new start")?;
    read(stage, window)
}
