//! The exact text of `--help` and of common errors. `INSTA_UPDATE=always` accepts a change.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::common::{Ran, Workspace};

/// Snapshots the help of a command, and of each subcommand that it lists.
fn snapshot_help(work: &Workspace, command: &[&str]) {
    let help = work.run(&[command, &["--help"]].concat()).exits(0).out;
    // `vent sandbox` exists only on Linux.
    let portable: Vec<&str> = help.lines().filter(|line| !line.starts_with("  sandbox ")).collect();
    assert_snapshot!([&["help"], command].concat().join("-"), portable.join("\n"));

    let listed = help.lines().take_while(|line| *line != "Options:");
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in names.filter(|name| name.starts_with(char::is_lowercase) && *name != "help") {
        snapshot_help(work, &[command, &[name]].concat());
    }
}

#[test]
fn help_of_every_command() {
    snapshot_help(&Workspace::new(), &[]);
}

fn pack() -> Value {
    json!({
        "format_version": 4,
        "bundle_id": "test.notes",
        "app_name": "Notes",
        "tools": [{
            "name": "write_note",
            "description": "Write a note.",
            "risk": "mutating",
            "params": {"text": {"type": "string", "description": "The note."}},
            "steps": [{
                "op": "set_value",
                "anchor": {"role": "text field", "labels": ["Note"]},
                "value": {"param": "text"},
            }],
        }],
    })
}

fn workspace_with(pack: &Value) -> Workspace {
    let work = Workspace::new();
    work.write("pack.json", format!("{pack:#}"));
    work
}

/// The exit code and stderr of a command that prints nothing to stdout.
fn failure(ran: Ran) -> String {
    assert_eq!(ran.out, "");
    format!("exit {}\n{}", ran.code, ran.err.replace(env!("CARGO_PKG_VERSION"), "[version]"))
}

#[test]
fn errors_in_a_command_line() {
    let work = workspace_with(&pack());
    for (name, line) in [
        ("misspelled-command", "verfy pack.json"),
        ("misspelled-tool", "run pack.json write_not"),
        ("misspelled-argument", "run pack.json write_note --arg txt=hello"),
        ("missing-argument", "run pack.json write_note"),
        ("malformed-argument", "run pack.json write_note --arg hello"),
        ("misspelled-round", "harness --round resised"),
        ("misspelled-toolset", "serve --toolsets desktp"),
        ("missing-file", "resolve --tree tree.json --anchors missing.json"),
        ("no-terminal", "add-pack pack.json"),
    ] {
        let words: Vec<&str> = line.split(' ').collect();
        assert_snapshot!(format!("error-{name}"), failure(work.run(&words)), line);
    }
}

#[test]
fn errors_in_a_pack() {
    let mut invalid = pack();
    invalid["tools"][0]["risk"] = json!("mutatng");
    invalid["tools"][0]["steps"][0]["op"] = json!("set_valeu");
    let mut newer = pack();
    newer["format_version"] = json!(99);
    for (name, pack) in [("invalid-pack", invalid), ("newer-format", newer)] {
        let ran = workspace_with(&pack).run(&["check", "pack.json"]);
        assert_snapshot!(format!("error-{name}"), failure(ran));
    }
}

#[test]
fn an_invalid_log_filter() {
    let output = Workspace::new().vent(&["packs"]).env("VENT_LOG", "action=loud").output().unwrap();
    assert_snapshot!("error-log-filter", failure(output.into()));
}

// On macOS, an empty environment does not hide the desktop.
#[cfg(target_os = "linux")]
#[test]
fn no_desktop() {
    assert_snapshot!("error-no-desktop", failure(Workspace::new().run(&["apps"])));
}
