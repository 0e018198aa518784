//! Typing and pasting, under whatever state the person has left the keyboard and the clipboard in.

use serde_json::{Value, json};
use x11rb::protocol::xkb::{self, ConnectionExt, Group, ID};
use x11rb::protocol::xproto::ModMask;
use x11rb::rust_connection::RustConnection;

use crate::desktop::{Desktop, field, press};

fn typing(text: &str) -> Value {
    json!([{"op": "set_value", "anchor": field("Line"), "value": {"literal": text}, "typed": true, "commit": "enter"}])
}

struct Keyboard(RustConnection);

impl Keyboard {
    fn of(desktop: &Desktop) -> Self {
        let (connection, _) = x11rb::connect(Some(desktop.variable("DISPLAY"))).unwrap();
        connection.xkb_use_extension(1, 0).unwrap().reply().unwrap();
        Self(connection)
    }

    fn lock(&self, (locks, group): (ModMask, Group)) {
        let all = ModMask::from(0xff_u8);
        let none = ModMask::default();
        let request = xkb::latch_lock_state(
            &self.0,
            ID::USE_CORE_KBD.into(),
            all,
            locks,
            true,
            group,
            none,
            false,
            0,
        );
        request.unwrap().check().unwrap();
    }

    fn locks(&self) -> (ModMask, Group) {
        let state = self.0.xkb_get_state(ID::USE_CORE_KBD.into()).unwrap().reply().unwrap();
        (state.locked_mods, state.locked_group)
    }
}

#[test]
fn text_arrives_as_given_under_random_keyboard_states_which_are_left_as_they_were() {
    const LAYOUTS: [&str; 7] = ["us", "fr", "de", "us,ru", "ru,us", "gr,de", "us,il,fr"];
    let alphabet: Vec<char> = "aqzyAQZYm019,.-_@#/:éßДяλ".chars().collect();
    let rounds = std::env::var("VENT_TYPING_ROUNDS").map_or(10, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(19);
    let desktop = Desktop::with_scene("typist");
    let keyboard = Keyboard::of(&desktop);
    // The X server keeps a map for each device, and takes that of the one that typed last.
    desktop.steps(typing("a")).exits(0);
    for _ in 0..rounds {
        let layouts = random.choice(LAYOUTS).unwrap();
        assert!(desktop.command("setxkbmap", &[layouts]).status().unwrap().success());
        let locks = [ModMask::LOCK, ModMask::M2].into_iter().filter(|_| random.bool());
        let locks = locks.fold(ModMask::default(), |all, lock| all | lock);
        let state = (locks, Group::from(random.u8(..layouts.split(',').count() as u8)));
        keyboard.lock(state);
        let text: String = (0..8).map(|_| random.choice(&alphabet).unwrap()).collect();
        desktop.steps(typing(&text)).exits(0);
        assert_eq!(desktop.logged("enter", "text").pop().unwrap(), text, "{layouts} {state:?}");
        assert_eq!(keyboard.locks(), state, "{layouts}");
    }
}

#[test]
fn an_empty_field_gets_no_clearing_key_and_a_held_modifier_stops_the_step() {
    let desktop = Desktop::with_scene("typist");
    desktop.steps(typing("ab")).exits(0);
    assert_eq!(desktop.logged("key", "name"), ["a", "b", "Return"]);
    desktop.xdotool("keydown ctrl");
    desktop.steps(typing("q")).exits(1).says(&["a modifier key is being held down"]);
    assert_eq!(desktop.logged("enter", "text"), ["ab"]);
    assert!(!desktop.logged("key", "name").contains(&json!("q")));
}

#[test]
fn long_text_is_pasted_and_the_clipboard_is_put_back() {
    let desktop = Desktop::with_scene("typist");
    let long = "lorem ipsum ".repeat(400) + "end";
    desktop.steps(json!([press("Copy")])).exits(0);
    desktop.steps(typing(&long)).exits(0);
    // Again, with no change to wait for.
    desktop.steps(typing(&long)).exits(0);
    desktop
        .steps(typing(&"x".repeat(10_001)))
        .exits(1)
        .says(&["10000 characters", "nothing was sent"]);
    desktop.steps(json!([press("Tell")])).exits(0);
    assert_eq!(desktop.logged("enter", "text"), [&*long; 2]);
    assert_eq!(desktop.logged("key", "name"), ["Control_L", "v", "Return", "Return"]);
    assert_eq!(desktop.logged("clipboard", "text"), ["the person's own"]);
}
