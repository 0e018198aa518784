//! Timelines and the inspector, in real Chromium.

use serde_json::{Value, json};

use crate::causes::{by_hand, start};
use crate::common::Workspace;
use crate::desktop::{Desktop, press};
use crate::page::{HOSTILE, probe};

/// `body` fills `found`, with what a reader sees and the keys that they press.
fn browse(work: &Workspace, page: &str, body: &str) -> Value {
    let script = format!(
        r#"<script>
const texts = (query) => [...document.querySelectorAll(query)].filter((own) => own.checkVisibility()).map((own) => own.textContent.trim());
const key = (query, key) => document.querySelector(query).dispatchEvent(new KeyboardEvent("keydown", {{ key, bubbles: true }}));
const search = (query, text) => {{ const field = document.querySelector(query); field.value = text; field.dispatchEvent(new Event("input", {{ bubbles: true }})); }};
const found = {{}};
{body}
found.inert = ["pwned" in window, document.images.length, performance.getEntriesByType("resource").length, document.documentElement.scrollWidth > innerWidth];
document.documentElement.textContent = encodeURIComponent(JSON.stringify(found));
</script>"#
    );
    let found = probe(work, page, &script, false);
    assert_eq!(found["inert"], json!([false, 0, 0, false]));
    found
}

#[test]
fn a_timeline_shows_each_step_marks_what_changed_and_keeps_private_text_out() {
    let mut desktop = Desktop::start();
    start(&mut desktop, "renamed");
    let mut pack = by_hand();
    let [add, mut fill, edit] = [0, 1, 3].map(|tool| pack["tools"][tool]["steps"][0].clone());
    fill["value"] = json!({"param": "text"});
    pack["tools"] = json!([{"name": "t", "risk": "mutating", "params": {"text": {}}, "steps": [fill, edit, add, press("Clear")]}]);
    desktop.work.write("pack.json", pack.to_string());
    let run = |text: &str, options: &[&str]| {
        let argument = format!("text={text}");
        desktop
            .run(&[&["run", "pack.json", "t", "--arg", &argument, "--timeline"], options].concat())
    };
    run("x", &["pack.json"]).exits(2).says(&["end it in .html"]);
    run("Okafor", &["masked.html"]).exits(1).says(&["Wrote the timeline"]);
    let masked = desktop.work.read("masked.html");
    assert!(
        !masked.contains("Okafor") && !masked.contains("Hotel") && masked.contains("Add expense")
    );

    run(HOSTILE, &["whole.html", "--screenshots"]).exits(1);
    assert_eq!(desktop.logged("press", "name"), ["Edit Taxi"; 2]);
    let found = browse(
        &desktop.work,
        "whole.html",
        r#"
found.steps = texts(".steps b");
found.failed = [texts(".step dd b"), texts('#before [role=treeitem].candidate bdi')[0]];
found.pictures = document.querySelectorAll("svg image").length;
document.querySelectorAll(".steps input")[1].click();
found.edit = texts(".step dd").join("|");
found.outlined = document.querySelector('#before rect.target').getBoundingClientRect().width > 0;
document.querySelector(".steps input").click();
found.changed = texts('#after [role=treeitem].changed');
"#,
    );
    assert_eq!(found["steps"], json!(["step 1 (set_value)", "step 2 (press)", "✗ step 3 (press)"]));
    assert_eq!(
        found["failed"],
        json!([[r#"button "Add" is probably now "Add expense""#], "Add expense"])
    );
    assert_eq!((&found["pictures"], &found["outlined"]), (&json!(2), &json!(true)));
    for part in
        ["\"Hotel\": it is in another row", "✓ it is unchanged when read again", "action (AXPress)"]
    {
        assert!(found["edit"].as_str().unwrap().contains(part), "{found}");
    }
    assert!(found["changed"][0].as_str().unwrap().contains("<img src=x"), "{found}");
}

#[test]
fn the_inspector_searches_ten_thousand_elements_by_keyboard_with_few_rows_in_the_document() {
    let work = Workspace::new();
    let group = |group: i32| {
        let button = |at: i32| json!({"role": "button", "name": format!("Key {group}-{at}"), "bounds": [at * 10, group * 8, 9, 7]});
        json!({"role": "panel", "name": format!("Group {group}"), "children": (0..99).map(button).collect::<Vec<_>>()})
    };
    let more = [
        json!({"role": "button", "name": HOSTILE}),
        json!({"role": "password text", "name": "PIN", "value": "4821"}),
    ];
    let window = json!({"role": "frame", "name": HOSTILE, "bounds": [0, 0, 1000, 800], "children": (0..100).map(group).chain(more).collect::<Vec<_>>()});
    work.write("rec/baseline.json", json!({"app": HOSTILE, "platform": "linux", "state": "baseline", "root": {"role": "application", "children": [window]}}).to_string());
    work.run(&["inspect", "--tree", "rec", "--html", "tree.html"]).exits(0);
    assert!(!work.read("tree.html").contains("PIN"));
    let found = browse(
        &work,
        "tree.html",
        r#"
const current = () => texts("[aria-selected=true] > bdi")[0];
found.is_few = document.querySelectorAll("*").length < 1000;
found.keys = ["ArrowDown", "ArrowLeft", "ArrowDown", "ArrowDown", "ArrowLeft"].map((name) => (key(".tree", name), current()));
key(".tree", "End"); key(".tree", "ArrowUp");
found.hostile = current();
search("[type=search]", "KEY 71-38");
found.searched = [texts("[role=treeitem] > bdi"), texts("dd").pop()];
"#,
    );
    assert_eq!(
        (&found["is_few"], &found["keys"]),
        (&json!(true), &json!(["Group 0", "Group 0", "Group 1", "Key 1-0", "Group 1"]))
    );
    assert!(found["hostile"].as_str().unwrap().contains("<img src=x"));
    assert_eq!(found["searched"], json!([["Key 71-38"], "vent inspect --tree rec --at 0/71/38"]));
    work.run(&["inspect", "--tree", "rec", "--at", "0/71/38"])
        .exits(0)
        .says(&[r#"anchor: {"role":"button","labels":["Key 71-38"]}"#]);
}
