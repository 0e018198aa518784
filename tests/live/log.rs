//! The log of `--verbose` and `VENT_LOG`, on a real app.

use serde_json::json;

use crate::common::mcp::Server;
use crate::desktop::{Desktop, field, press};

#[test]
fn the_log_names_each_step_and_holds_no_argument_and_no_text_of_the_app() {
    let desktop = Desktop::with_scene("editing");
    let write = json!({"op": "set_value", "anchor": field("Title"), "value": {"param": "text"}});
    let read = json!({"op": "read_value", "anchor": field("Title")});
    let steps = json!([read, write, press("Save")]);
    desktop.install(
        4,
        json!([{"name": "t", "risk": "mutating", "params": {"text": {}}, "steps": steps}]),
    );
    let first =
        desktop.run(&["-v", "run", "scene", "t", "--arg", "text=walrus", "--json"]).exits(0);
    assert_eq!(first.json()["ok"], true);

    // The client fails on any line of stdout that is no message.
    let mut command = desktop.vent(&["serve"]);
    let file = std::fs::File::create(desktop.work.path("server.log")).unwrap();
    command.env("VENT_LOG", "trace").stderr(file);
    Server::start(command).succeed("scene_t", json!({"text": "narwhal"}));

    assert_eq!(desktop.logged("saved", "text"), ["walrus", "narwhal"]);
    for log in [first.err, desktop.work.read("server.log")] {
        assert!(log.contains("step 3 (press)") && log.contains("Save"), "{log}");
        assert!(!log.contains("walrus") && !log.contains("narwhal"), "{log}");
    }
}
