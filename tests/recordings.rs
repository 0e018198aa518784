//! One test for each bundled recording and round, held to `harness/expected/recordings.json`.
//!
//! After a change that is meant: `vent harness`, then
//! `vent gate --expected harness/expected/recordings.json reports/latest --update`.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;

const HARNESS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/harness");
const EXPECTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/harness/expected/recordings.json");

fn vent(folder: &Path, words: &[&str]) -> Result<String, Failed> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vent"));
    let output = command.args(words).current_dir(folder).env("VENT_HOME", folder).output()?;
    let said = String::from_utf8([output.stdout, output.stderr].concat())?;
    if output.status.success() { Ok(said) } else { Err(said.into()) }
}

fn gate(scope: &[&str]) -> Result<String, Failed> {
    let folder = tempfile::tempdir()?;
    // The gate says more of a wrong binding than the exit code does, and fails without a report.
    let _ = vent(folder.path(), &[&["harness"], scope].concat());
    vent(folder.path(), &[&["gate", "--expected", EXPECTED, "reports/latest"], scope].concat())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let expected: Value = serde_json::from_str(&std::fs::read_to_string(EXPECTED)?)?;
    let keys = |value: &Value| {
        value.as_object().into_iter().flat_map(|all| all.keys().cloned()).collect::<BTreeSet<_>>()
    };
    let mut tests = Vec::new();
    for app in keys(&expected["apps"]) {
        for round in keys(&expected["apps"][&app]["rounds"]) {
            let name = format!("{app}::{round}");
            let app = app.clone();
            tests.push(Trial::test(name, move || {
                gate(&["--only", &app, "--round", &round]).map(drop)
            }));
        }
    }
    tests.push(Trial::test("every_recording_and_round_has_expectations", || {
        let said = gate(&[])?;
        if said.contains("with no expectation") { Err(said.into()) } else { Ok(()) }
    }));
    tests.push(Trial::test("the_big_apps_calls_get_their_live_verdicts", || {
        let folder = tempfile::tempdir()?;
        vent(folder.path(), &["harness", "--recording", &format!("{HARNESS}/real-recordings")])?;
        let expected = format!("{HARNESS}/expected/real-apps.json");
        vent(folder.path(), &["gate", "--expected", &expected, "reports/latest"]).map(drop)
    }));
    libtest_mimic::run(&Arguments::from_args(), tests).exit()
}
