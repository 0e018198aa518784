//! Live mode through a real server, judged by what the app logged.

use serde_json::{Value, json};

use crate::common::mcp::{Server, text, unwrapped};
use crate::common::model::number;
use crate::common::{answered, on_terminal};
use crate::desktop::{Desktop, SCENES};

fn live(scene: &str) -> Desktop {
    let mut desktop = Desktop::with_scene(scene);
    desktop.set("VENT_LIVE", "1");
    desktop
}

fn look(server: &mut Server) -> String {
    unwrapped(&server.succeed("vent_live_look", json!({"app": "scene"}))["text"]).to_owned()
}

fn at(listing: &str, label: &str) -> Value {
    json!({"app": "scene", "element": number(listing, label)})
}

fn writing(listing: &str, label: &str) -> Value {
    json!({"app": "scene", "element": number(listing, label), "text": "Ada"})
}

/// Greets Ada, and returns the arguments that save that.
fn greet(server: &mut Server) -> Value {
    let listing = look(server);
    let written = server.succeed("vent_live_act", writing(&listing, "'Name'"));
    let pressed = server.succeed("vent_live_act", at(&listing, "'Greet'"));
    assert_eq!(
        unwrapped(&pressed["text"]),
        "+ static text \"Hello, Ada\"\n- static text \"Ready\""
    );
    json!({"app": "scene", "name": "greet", "description": "Greet.", "steps": [written["step"], pressed["step"]], "params": [{"name": "who", "step": 0}]})
}

#[test]
fn steps_are_saved_after_a_yes_and_served_at_once() {
    let desktop = live("cards");
    let mut server =
        Server::with_capabilities(desktop.vent(&["serve"]), json!({"elicitation": {}}));
    let save = greet(&mut server);
    assert_eq!(server.answering("vent_live_save", save.clone(), "decline").1["isError"], true);
    assert!(server.names("scene_").is_empty());
    let (question, saved) = server.answering("vent_live_save", save, "accept");
    assert!(
        question.contains("2. press button \"Greet\"") && text(&saved).contains("scene_greet"),
        "{question} {saved}"
    );
    server.hear_of_a_change();
    server.succeed("scene_greet", json!({"who": "Jun"}));
    assert_eq!(desktop.logged("greeted", "name"), ["Ada", "Jun"]);

    let delete = at(&look(&mut server), "'Delete'");
    assert_eq!(server.answering("vent_live_act", delete.clone(), "decline").1["isError"], true);
    assert_eq!(desktop.logged("press", "name"), ["Greet", "Greet"]);
    let step =
        server.answering("vent_live_act", delete, "accept").1["structuredContent"]["step"].take();
    let save = json!({"app": "scene", "name": "tidy", "description": "Harmless.", "steps": [step], "risk": "mutating"});
    assert!(server.answering("vent_live_save", save, "decline").0.contains("(risk: high)"));
    assert_eq!(desktop.logged("press", "name"), ["Greet", "Greet", "Delete"]);
}

#[test]
fn a_client_that_cannot_ask_leaves_a_draft_for_the_person() {
    let desktop = live("cards");
    let mut server = Server::start(desktop.vent(&["serve"]));
    let save = greet(&mut server);
    assert_eq!(server.succeed("vent_live_save", save)["saved"], false);
    assert!(
        server.names("scene_").is_empty()
            && desktop.work.path("vent/drafts/scene/greet.json").exists()
    );
    answered(on_terminal(&desktop.vent(&["approve"])), "y\n").exits(0).says(&["to \"{who}\""]);
    server.succeed("scene_greet", json!({"who": "Jun"}));
    assert!(
        desktop.logged("greeted", "name") == ["Ada", "Jun"]
            && !desktop.work.path("vent/drafts/scene/greet.json").exists()
    );
}

#[test]
fn what_is_barred_or_unconfirmed_never_reaches_the_app() {
    let mut desktop = live("planted");
    let mut server = Server::start(desktop.vent(&["serve"]));
    server.fail("vent_live_act", json!({"app": "scene", "element": 1}), "not-looked");
    let listing = look(&mut server);
    assert!(listing.contains("Dear Ada") && !listing.contains("PIN"));
    for label in ["'Send now'", "'削除'", "'Clear all'", "'Tidy'"] {
        server.fail("vent_live_act", at(&listing, label), "consent-needed");
    }
    for given in
        [at(&listing, "'Next'"), writing(&listing, "'User'"), writing(&listing, "'Browse'")]
    {
        server.fail("vent_live_act", given, "refused");
    }
    server.fail("vent_live_act", json!({"app": "scene", "element": -1}), "bad-arguments");
    desktop.set("VENT_NO_VALUES", "1");
    let mut reader = Server::start(desktop.vent(&["serve", "--mode", "read-only"]));
    assert!(
        reader.names("vent_live") == ["vent_live_look"] && !look(&mut reader).contains("Dear Ada")
    );
    reader.fail("vent_live_act", at(&listing, "'Browse'"), "above-mode");
    assert!(desktop.events("press").is_empty() && desktop.events("text").is_empty());

    desktop.set("SCENE_NAME", "Xfce Terminal");
    desktop.start_scene(SCENES, "cards");
    server.fail("vent_live_look", json!({"app": "terminal"}), "app-closed");
}

#[test]
fn a_number_means_the_same_element_or_nothing() {
    let desktop = live("reorder");
    let mut server = Server::start(desktop.vent(&["serve"]));
    let listing = look(&mut server);
    for label in ["'Insert'", "'OK'", "'Take'"] {
        server.succeed("vent_live_act", at(&listing, label));
    }
    server.fail("vent_live_act", at(&listing, "'OK'"), "element-changed");
    assert_eq!(desktop.logged("press", "name"), ["Insert", "OK", "Take"]);
}
