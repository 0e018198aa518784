//! Dialogs that another process shows on an app's window, and parts of a window that have no tree.

use serde_json::json;

use crate::desktop::{Desktop, button, field, press, until};

#[test]
fn another_process_s_file_picker_is_reached_and_its_other_dialogs_are_not() {
    let desktop = Desktop::with_scene("host");
    let file = desktop.work.path("home/out.txt");
    let save = |limit: u32| json!({"op": "press", "anchor": button("Save"), "in_dialog": true, "timeout_s": limit});
    let name = json!({"op": "set_value", "anchor": field("Name:"), "value": {"literal": file}, "in_dialog": true, "timeout_s": 30});
    desktop.steps(json!([press("Export"), name, save(30)])).exits(0);
    assert_eq!(desktop.logged("answer", "file"), [json!(file)]);

    desktop.steps(json!([press("Share")])).exits(0);
    until("the other dialog", || {
        (!desktop.xdotool("search --onlyvisible --name screen").is_empty()).then_some(())
    });
    desktop
        .steps(json!([{"op": "press", "anchor": button("Save"), "timeout_s": 1}]))
        .exits(1)
        .says(&["anchor-lost"]);
    assert_eq!(desktop.events("answer").len(), 1);
}

#[test]
fn doctor_warns_of_a_large_area_with_no_elements() {
    Desktop::with_scene("host")
        .run(&["doctor", "scene"])
        .exits(0)
        .says(&["% of a window has no elements"]);
    assert!(
        !Desktop::with_scene("outline").run(&["doctor", "scene"]).exits(0).out.contains("coverage")
    );
}
