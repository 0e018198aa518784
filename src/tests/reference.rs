//! The tables of the manual that are generated from the code.

use std::path::Path;

use strum::{EnumMessage, IntoEnumIterator};

use crate::base::ErrorKind;

/// `VENT_UPDATE_SCHEMAS=1` rewrites it.
fn is_current(page: &str, heading: &str, rows: impl Iterator<Item = (String, String)>) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(page);
    let text = std::fs::read_to_string(&path).unwrap();
    let (before, rest) = text.split_once("<!-- generated -->\n").unwrap();
    let (old, after) = rest.split_once("<!-- /generated -->\n").unwrap();
    let rows: String = rows
        .map(|(name, meaning)| format!("| `{name}` | {} |\n", meaning.trim_end_matches('.')))
        .collect();
    let table = format!("\n{heading}\n|---|---|\n{rows}\n");
    if crate::base::is_switched_on("VENT_UPDATE_SCHEMAS") {
        std::fs::write(
            path,
            format!("{before}<!-- generated -->\n{table}<!-- /generated -->\n{after}"),
        )
        .unwrap();
    } else {
        assert_eq!(old, table, "{page} is out of date; VENT_UPDATE_SCHEMAS=1 rewrites it");
    }
}

#[test]
fn each_error_kind_is_explained() {
    let kinds = ErrorKind::iter().filter(|kind| !kind.is_omnifocus_code());
    let row = |kind: ErrorKind| {
        (
            kind.name().to_owned(),
            kind.get_documentation().unwrap_or_else(|| panic!("{kind} has no comment")).to_owned(),
        )
    };
    is_current("errors.md", "| Kind | Meaning |", kinds.map(row));
}

#[test]
fn each_command_is_listed() {
    let whole = crate::cli::command();
    let shown = whole
        .get_subcommands()
        .filter(|command| !command.is_hide_set() && command.get_name() != "help");
    let row = |command: &clap::Command| {
        (format!("vent {}", command.get_name()), command.get_about().unwrap().to_string())
    };
    is_current("commands.md", "| Command | Does |", shown.map(row));
}
