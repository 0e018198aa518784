//! The real pointer, which clicks only where the app's own window is on top.

use std::time::Duration;

use super::*;
use crate::backend::macos::fake::Overlay;

const EVERYWHERE: [f64; 4] = [0.0, 0.0, 2000.0, 2000.0];

/// A button with no press action, which therefore needs a click.
fn with_target(mac: &FakeMac) -> u32 {
    let mut target = placed(button("Target"), [100, 100, 80, 20]);
    target["actions"] = json!([]);
    demo(mac, [target])
}

fn clicks(pid: u32) -> usize {
    log(pid).iter().filter(|line| *line == "mouse 1 at 140,110").count()
}

#[test]
fn a_click_raises_the_app_over_another_and_passes_through_the_dock_s_overlay() {
    let mac = FakeMac::boot();
    let other = mac.run("Other", "test.other", &[window("Other", [])]);
    let pid = with_target(&mac);
    world(|world| {
        world.front = other;
        world.overlays.push(Overlay {
            frame: EVERYWHERE,
            level: 20,
            takes_clicks: false,
            is_accessible: false,
        });
    });
    steps(&mac, json!([pressing("Target")])).exits(0);
    assert_eq!((clicks(pid), log(other)), (1, Vec::new()));
}

#[test]
fn nothing_is_clicked_under_a_window_that_only_one_of_the_two_tests_sees() {
    for (level, is_accessible) in [(3, false), (25, true)] {
        let mac = FakeMac::boot();
        let pid = with_target(&mac);
        world(|world| {
            world.overlays.push(Overlay {
                frame: EVERYWHERE,
                level,
                takes_clicks: true,
                is_accessible,
            })
        });
        steps(&mac, json!([pressing("Target")]))
            .exits(1)
            .says(&["may be on top", "nothing was sent"]);
        assert_eq!((clicks(pid), world(|world| world.stray_clicks)), (0, 0));
    }
}

#[test]
fn a_window_that_appears_as_the_pointer_moves_gets_no_click() {
    fn cover_after_a_move(world: &mut fake::World, pid: u32) {
        match world.app(pid).log.is_empty() {
            true => {
                world.after(Duration::from_millis(1), move |world| cover_after_a_move(world, pid))
            }
            false => world.overlays.push(Overlay {
                frame: EVERYWHERE,
                level: 20,
                takes_clicks: true,
                is_accessible: true,
            }),
        }
    }
    let mac = FakeMac::boot();
    let pid = with_target(&mac);
    world(|world| cover_after_a_move(world, pid));
    steps(&mac, json!([pressing("Target")])).exits(1).says(&["may be on top"]);
    assert_eq!(
        (log(pid), world(|world| world.stray_clicks)),
        (vec!["mouse 5 at 140,110".to_owned()], 0)
    );
}

#[test]
fn the_picker_outlines_what_is_under_the_pointer_and_sends_nothing() {
    let mac = FakeMac::boot();
    let pid = with_target(&mac);
    world(|world| world.pointer = Some([140, 110]));
    crate::tests::vent(&["inspect", "Demo", "--pick"]).exits(0).says(&[r#""labels":["Target"]"#]);
    let outlines = world(|world| world.outlines.clone());
    assert_eq!(
        (outlines.iter().map(Vec::len).collect::<Vec<_>>(), log(pid)),
        (vec![4, 0], Vec::new())
    );
}
