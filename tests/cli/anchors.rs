use serde_json::json;

use crate::common::Workspace;
use crate::state;

fn with_trees() -> Workspace {
    let work = Workspace::new();
    work.write(
        "a.json",
        state("A", "baseline", &[("Open", ""), ("Save", ""), ("Go", ""), ("Go", "")]).to_string(),
    );
    work.write(
        "b.json",
        state("A", "later", &[("Save", ""), ("Saved", ""), ("Go", "")]).to_string(),
    );
    work
}

#[test]
fn anchors_from_one_tree_resolve_in_another() {
    let work = with_trees();
    let made = work
        .run(&["anchor", "--tree", "a.json", "--at", "0/1", "--at", "0/0", "--at", "0/3"])
        .exits(0);
    work.write(
        "anchors.json",
        &made.says(&["warning: the anchor for button \"Go\" at 0/3 is fragile", "hint:"]).out,
    );
    work.run(&["resolve", "--tree", "a.json", "--anchors", "anchors.json"]).exits(0);
    let answers = work
        .run(&["resolve", "--tree", "b.json", "--anchors", "anchors.json", "--json"])
        .exits(1)
        .json();
    assert_eq!((&answers[0]["at"], &answers[0]["drift"]), (&json!("0/0"), &json!(false)));
    assert_eq!(
        [0, 1, 2].map(|n| answers[n]["outcome"].as_str().unwrap()),
        ["resolved", "lost", "ambiguous"]
    );
    assert_eq!(answers[2]["candidates"][0]["rule"], "twins");
}

#[test]
fn explaining_names_the_near_misses_and_their_rules() {
    let work = with_trees();
    work.write("one.json", r#"{"role": "AXButton", "labels": ["Save"]}"#);
    work.run(&["resolve", "--tree", "b.json", "--anchors", "one.json", "--explain"]).exits(0).says(
        &["wanted: button \"Save\"", "not button \"Saved\" at 0/1: it has another label [label]"],
    );
}

#[test]
fn bad_input_exits_2_and_names_the_place() {
    let work = with_trees();
    work.run(&["anchor", "--tree", "a.json", "--at", "0/9"])
        .exits(2)
        .says(&["no element at `0/9`"]);
    work.run(&["anchor", "--tree", "none.json", "--at", "0"]).exits(2).says(&["none.json"]);
    for (anchors, piece) in [
        (r#"[{"role": "button"}, {"role": "button", "labels": "Save"}]"#, "bad.json at [1].labels"),
        (r#"[{"role": "button", "format": 9}]"#, "upgrade vent"),
        ("", "bad.json is empty"),
    ] {
        work.write("bad.json", anchors);
        work.run(&["resolve", "--tree", "a.json", "--anchors", "bad.json"]).exits(2).says(&[piece]);
    }
}

#[test]
fn a_deep_tree_is_read_and_a_deeper_one_is_refused() {
    let work = Workspace::new();
    let nested = |depth: usize| {
        let open = r#"{"role":"panel","children":["#.repeat(depth);
        format!(
            r#"{{"app":"A","platform":"linux","root":{open}{{"role":"link","name":"Deep"}}{}}}"#,
            "]}".repeat(depth)
        )
    };
    work.write("deep.json", nested(490));
    work.run(&["anchor", "--tree", "deep.json", "--at", &vec!["0"; 490].join("/")])
        .exits(0)
        .says(&["Deep"]);
    work.write("deep.json", nested(100_000));
    work.run(&["inspect", "--tree", "deep.json"]).exits(2).says(&["nests over 1000 levels"]);
}

// On a Mac, no environment hides the desktop.
#[cfg(target_os = "linux")]
#[test]
fn with_no_desktop_each_live_command_says_what_is_missing() {
    let work = Workspace::new();
    for words in [&["apps"][..], &["inspect", "x"], &["harness", "x"]] {
        work.run(words).exits(4).says(&["error[no-desktop]", "hint:"]);
    }
    assert!(!work.path("reports").exists());
    assert_eq!(work.run(&["doctor", "--json"]).exits(1).json()[0]["ok"], false);
}

#[test]
fn the_version_line_is_ventriloquists_and_no_command_is_a_usage_error() {
    let work = Workspace::new();
    assert_eq!(
        work.run(&["--version"]).exits(0).out,
        format!("vent, version {}\n", env!("CARGO_PKG_VERSION"))
    );
    work.run(&[]).exits(2);
}
