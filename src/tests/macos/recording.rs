//! A demonstration on the fake Mac, recorded through an event tap.

use serde_json::json;

use super::{button, demo, log, open, placed};
use crate::action::{Env, StepExecutor};
use crate::author::{Demonstration, Recording};
use crate::backend::macos::fake::{FakeMac, clock, world};
use crate::base::clock::Interrupt;
use crate::policy::{Caller, Policy};

#[test]
fn a_click_and_a_shortcut_become_steps_and_nothing_is_sent() {
    const COMMAND: u64 = 1 << 20;
    let mac = FakeMac::boot();
    let placed = |title: &str, top: u32| {
        let mut spec = button(title);
        spec["frame"] = json!([150, top, 80, 30]);
        spec
    };
    let pid = demo(&mac, [placed("First", 150), placed("Second", 200)]);
    let app = open("Demo");
    let policy = Policy::for_replay();
    let env = Env { policy: &policy, clock: clock(), interrupt: &Interrupt::default() };
    let executor = StepExecutor::new(app.as_ref(), env, Caller::Recorder, "record");
    let mut recording =
        Recording { executor, steps: Vec::new(), say: &|_| {}, gaps: 0, has_acted: false };
    let mut shown = Demonstration::start(app.as_ref(), clock()).unwrap();
    let click = (1, [160.0, 210.0], 0, 0);
    let key = (10, [0.0; 2], COMMAND, 1);
    for gestures in [&[click][..], &[key, (1, [160.0, 160.0], 0, 0)]] {
        world(|world| world.input.extend(gestures));
        shown.pause(&mut recording);
    }
    let [press, keys] = &recording.steps[..] else { panic!("{} steps", recording.steps.len()) };
    assert_eq!(
        [&json!(press.step)["anchor"]["labels"][0], &json!(keys.step)["keys"]],
        ["Second", "super+s"]
    );
    // The last click came before the app had been seen again.
    assert_eq!((recording.gaps, log(pid).len()), (1, 0));
}

#[test]
fn a_press_that_is_released_on_another_control_is_a_drag() {
    let mac = FakeMac::boot();
    demo(
        &mac,
        [placed(button("Card"), [150, 150, 80, 30]), placed(button("Tray"), [150, 200, 80, 30])],
    );
    let app = open("Demo");
    let policy = Policy::for_replay();
    let env = Env { policy: &policy, clock: clock(), interrupt: &Interrupt::default() };
    let executor = StepExecutor::new(app.as_ref(), env, Caller::Recorder, "record");
    let mut recording =
        Recording { executor, steps: Vec::new(), say: &|_| {}, gaps: 0, has_acted: false };
    let mut shown = Demonstration::start(app.as_ref(), clock()).unwrap();
    world(|world| world.input.extend([(1, [160.0, 160.0], 0, 0), (2, [160.0, 210.0], 0, 0)]));
    shown.pause(&mut recording);
    let step = json!(recording.steps[0].step);
    assert_eq!(
        [&step["op"], &step["anchor"]["labels"][0], &step["to"]["labels"][0]],
        ["drag", "Card", "Tray"]
    );
}
