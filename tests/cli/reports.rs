use serde_json::{Value, json};

use crate::common::Workspace;
use crate::state;

const VIEWS: [&str; 5] = ["report.json", "trials.csv", "report.html", "junit.xml", "summary.md"];

/// Every file of a run, without the time at which it was made.
fn views(work: &Workspace, folder: &str) -> Vec<String> {
    let report: Value = serde_json::from_str(&work.read(&format!("{folder}/report.json"))).unwrap();
    VIEWS
        .map(|name| {
            work.read(&format!("{folder}/{name}"))
                .replace(report["generated"].as_str().unwrap(), "")
        })
        .into()
}

fn assert_valid(schema: &str, text: &str) {
    let path = format!("{}/schemas/{schema}.schema.json", env!("CARGO_MANIFEST_DIR"));
    let mut schemas = boon::Schemas::new();
    let index = boon::Compiler::new().compile(&path, &mut schemas).unwrap();
    let mut value: Value = serde_json::from_str(text).unwrap();
    schemas.validate(&value, index).unwrap_or_else(|error| panic!("{error}"));
    value["host"] = json!(7);
    assert!(schemas.validate(&value, index).is_err());
}

#[test]
fn replays_threads_and_merged_shards_all_give_the_same_report() {
    let work = Workspace::new();
    let harness = |words: &[&str]| {
        work.run(&[&["harness", "--only", "mail,thunar", "--cap", "60"], words].concat()).exits(0)
    };
    harness(&["--out", "one"]);
    harness(&["--out", "again", "-j3"]);
    for index in ["3", "1", "2"] {
        harness(&["--shard", &format!("{index}/3"), "--out", &format!("shards/{index}")]);
    }
    work.run(&["report", "merge", "shards", "shards/2/report.json", "--out", "merged"])
        .exits(0)
        .says(&["1 report merged; 1 given twice"]);
    work.run(&["report", "render", "one", "--out", "drawn"]).exits(0);
    work.write("drawn/report.json", work.read("one/report.json"));
    for other in ["again", "merged", "drawn"] {
        assert!(views(&work, "one") == views(&work, other), "{other} differs");
    }
    assert!(views(&work, "one").iter().all(|view| view.contains("thunar")));
    ["one", "shards/1"]
        .iter()
        .for_each(|folder| assert_valid("report", &work.read(&format!("{folder}/report.json"))));

    work.run(&["report", "merge", "shards/1", "shards/3", "--out", "short"])
        .exits(0)
        .says(&["lacks shard 2/3"]);
    work.run(&["gate", "--expected", "one", "short"]).exits(1).says(&["lacks some of its shards"]);
    let other = work.read("shards/2/report.json").replace("\"inputs\": \"", "\"inputs\": \"0");
    work.write("shards/2/report.json", other);
    work.run(&["report", "merge", "shards", "--out", "merged"])
        .exits(0)
        .says(&["lacks shard 2/3", "was not updated"]);
    work.run(&["harness", "--shard", "4/3"]).exits(2).says(&["I from 1 to N"]);
}

fn pack() -> String {
    let tool = |name: &str, label: &str| json!({"name": name, "risk": "mutating", "steps": [{"op": "press", "anchor": {"role": "button", "labels": [label]}}]});
    json!({"format_version": 4, "bundle_id": "com.example.Mail", "app_name": "Mail", "platform": "macos", "tools": [tool("open", "Open"), tool("save", "Save")]}).to_string()
}

/// A recording as `vent verify --save` writes it on a Mac.
fn contributed(work: &Workspace, folder: &str, os: &str, save: &str) {
    let mut file = state("Mail", "baseline", &[("Open", ""), (save, "")]);
    for (key, value) in [
        ("platform", "macos"),
        ("pack", "com.example.Mail"),
        ("os_version", os),
        ("app_version", "1.0"),
        ("locale", "en_GB.UTF-8"),
    ] {
        file[key] = json!(value);
    }
    work.write(&format!("recordings/{folder}/baseline.json"), file.to_string());
    work.write("packs/mail.json", pack());
}

#[test]
fn reports_of_many_machines_become_a_matrix_and_a_damaged_one_is_named() {
    let work = Workspace::new();
    contributed(&work, "a", "15.3", "Save");
    contributed(&work, "b", "26.1", "Store");
    let verify = |folder: &str, words: &[&str]| {
        work.run(&[&["verify", "packs/mail.json", "--recording", folder], words].concat())
    };
    verify("recordings/a", &["--report", "in/a.json"]).exits(0);
    verify("recordings/b", &["--report", "in/b.json"]).exits(1);
    verify("recordings", &[]).exits(1).says(&["2/2 anchors", "1/2 anchors"]);
    verify("recordings", &["--json"]).exits(2).says(&["2 recordings"]);
    assert_valid("verify-report", &work.read("in/b.json"));
    let anchor = |tool, outcome| json!({"tool": tool, "op": "press", "role": "AXButton", "recorded_labels": [], "recorded_identifier": "", "outcome": outcome});
    let app = json!({"name": "Mail", "bundle_id": "com.example.Mail", "live_version": "=1+1", "pack_recorded_version": "", "pack_recorded_os": ""});
    let old = json!({"vent_report_version": 1, "generated": "2026-08-01T00:00:00+00:00", "host": {"os_version": "14.7", "arch": "arm64"}, "app": app,
        "summary": {"total": 2, "resolved": 1, "drift_flagged": 0}, "anchors": [anchor("open", "resolved"), anchor("save", "ambiguous")]});
    work.write("in/ventriloquist.json", old.to_string());
    work.write("in/copy.json", work.read("in/a.json").replace('\n', "\r\n"));
    work.write("in/cut.json", &work.read("in/a.json")[..200]);

    let ran =
        work.run(&["report", "merge", "in", "--json"]).exits(0).says(&["left out: in/cut.json"]);
    let matrix = ran.json();
    assert_eq!(
        [&matrix["reports"], &matrix["duplicates"], &matrix["damaged"][0]["file"]],
        [&json!(3), &json!(1), &json!("in/cut.json")]
    );
    let saves: Vec<String> = work
        .read("reports/merged/matrix.csv")
        .lines()
        .filter_map(|line| Some(line.strip_prefix("com.example.Mail,save,macos,")?.to_owned()))
        .collect();
    assert_eq!(
        saves,
        [
            "14.7,'=1+1,,fails,1,0,0,0,1,0,0,0",
            "15.3,1.0,en_GB,holds,1,1,0,0,0,0,0,0",
            "26.1,1.0,en_GB,fails,1,0,0,0,1,0,0,0"
        ]
    );
    assert!(work.read("reports/merged/matrix.html").contains("macOS 26.1"));
    work.run(&["report", "merge", "in/cut.json"]).exits(2);
    work.run(&["report", "diff", "in/a.json", "in/b.json"])
        .exits(0)
        .says(&["save: verified -> failed", "--recording recordings/b"]);
}

/// Runs one of the action's scripts as a workflow step would.
fn step(work: &Workspace, script: &str, words: &[&str], shard: &str) -> crate::common::Ran {
    let mut command = work.command(format!("{}/action/{script}.sh", env!("CARGO_MANIFEST_DIR")));
    command
        .args(words)
        .env("PATH", format!("{}:/usr/bin:/bin", work.read_if_there("path").trim()))
        .env("RUNNER_TEMP", work.path("temp"));
    for (name, file) in
        [("GITHUB_PATH", "path"), ("GITHUB_OUTPUT", "output"), ("GITHUB_STEP_SUMMARY", "summary")]
    {
        command.env(name, work.path(file));
    }
    command.envs([
        ("RECORDINGS", "recordings"),
        ("PACKS", "packs"),
        ("EXPECTED", "expected.json"),
        ("SHARD", shard),
    ]);
    command.output().unwrap().into()
}

#[test]
fn the_action_s_scripts_shard_merge_and_gate() {
    let work = Workspace::new();
    work.write("temp/vent-tool/bin/.keep", "");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_vent"), work.path("temp/vent-tool/bin/vent"))
        .unwrap();
    assert_eq!(step(&work, "install", &["key"], "").exits(0).out.trim().len(), "key=".len() + 40);
    step(&work, "install", &[], "").exits(0);
    let workflow = || {
        let _ = std::fs::remove_dir_all(work.path("vent-shards"));
        // More shards than there are parts.
        (1..=4).for_each(|index| _ = step(&work, "replay", &[], &format!("{index}/4")).exits(0));
        step(&work, "gate", &[], "")
    };
    contributed(&work, "a", "15.3", "Save");
    work.run(&["harness", "--recording", "recordings", "--pack", "packs"]).exits(0);
    work.run(&["gate", "--expected", "expected.json", "reports/latest", "--update"]).exits(0);
    workflow().exits(0);
    contributed(&work, "b", "26.1", "Store");
    workflow().exits(1).says(&["b, verify, save: it fails"]);
    let summary = work.read("summary");
    assert!(
        summary.contains("## The gate passed")
            && summary.contains("## The gate failed")
            && summary.contains("## vent: 1 tool failed verification")
    );
    assert!(
        work.read("output").starts_with("index=1\n")
            && work.read("vent-report/junit.xml").contains("failures=\"1\"")
    );
    step(&work, "replay", &[], "one").exits(2);
}
