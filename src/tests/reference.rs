//! The tables of the manual that are generated from the code and from the pack schema.

use std::path::Path;

use serde_json::Value;
use strum::{EnumMessage, IntoEnumIterator};

use crate::base::ErrorKind;

type Rows = Vec<(String, String)>;

/// `VENT_UPDATE_SCHEMAS=1` rewrites the table.
fn is_current(page: &str, table: &str, heading: &str, rows: Rows) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(page);
    let text = std::fs::read_to_string(&path).unwrap();
    let start = format!("<!-- generated: {table} -->\n");
    let end = "<!-- /generated -->\n";
    let (before, rest) = text.split_once(&start).unwrap();
    let (old, after) = rest.split_once(end).unwrap();
    let rows: String = rows
        .iter()
        .map(|(name, meaning)| format!("| {name} | {} |\n", meaning.trim_end_matches('.')))
        .collect();
    let new = format!("\n{heading}\n|---|---|\n{rows}\n");
    if crate::base::is_switched_on("VENT_UPDATE_SCHEMAS") {
        std::fs::write(path, format!("{before}{start}{new}{end}{after}")).unwrap();
    } else {
        assert_eq!(old, new, "{page} is out of date; VENT_UPDATE_SCHEMAS=1 rewrites it");
    }
}

#[test]
fn each_error_kind_is_explained() {
    let kinds = ErrorKind::iter().filter(|kind| !kind.is_omnifocus_code());
    let row = |kind: ErrorKind| {
        let meaning = kind.get_documentation().unwrap_or_else(|| panic!("{kind} has no comment"));
        (format!("`{}`", kind.name()), meaning.to_owned())
    };
    is_current("errors.md", "errors", "| Kind | Meaning |", kinds.map(row).collect());
}

#[test]
fn each_command_is_listed() {
    let whole = crate::cli::command();
    let shown = whole
        .get_subcommands()
        .filter(|command| !command.is_hide_set() && command.get_name() != "help");
    let row = |command: &clap::Command| {
        (format!("`{}`", command.get_name()), command.get_about().unwrap().to_string())
    };
    is_current("commands.md", "commands", "| Command | Does |", shown.map(row).collect());
}

/// The keys of an object that have a description.
fn described_keys(object: &Value) -> Rows {
    let is_required =
        |key: &str| object["required"].as_array().is_some_and(|all| all.contains(&key.into()));
    let row = |(key, schema): (&String, &Value)| {
        let name = format!("`{key}`{}", if is_required(key) { "*" } else { "" });
        Some((name, schema["description"].as_str()?.to_owned()))
    };
    object["properties"].as_object().unwrap().iter().filter_map(row).collect()
}

fn described_values(property: &Value) -> Rows {
    let [values, meanings] =
        ["enum", "enumDescriptions"].map(|key| property[key].as_array().unwrap());
    assert_eq!(values.len(), meanings.len());
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    values.iter().map(|value| format!("`{}`", text(value))).zip(meanings.iter().map(text)).collect()
}

#[test]
fn each_pack_field_is_explained() {
    let schema: Value =
        serde_json::from_str(include_str!("../../schemas/pack.schema.json")).unwrap();
    let parts = &schema["$defs"];
    let page = "pack-format.md";
    for table in ["pack", "tool", "param", "step"] {
        let object = parts.get(table).unwrap_or(&schema);
        let rows = described_keys(object);
        let keys = object["properties"].as_object().unwrap().keys().filter(|key| *key != "$schema");
        assert_eq!(rows.len(), keys.count(), "a key of `{table}` has no description");
        is_current(page, table, "| Key | Meaning |", rows);
    }
    let ops = described_values(&parts["step"]["properties"]["op"]);
    is_current(page, "op", "| `op` | Does |", ops);
    let kinds = described_values(&parts["condition"]["properties"]["kind"]);
    is_current(page, "kind", "| `kind` | Holds if |", kinds);
    // The keys that only `vent anchor` writes have no description.
    is_current("anchors.md", "anchor", "| Key | Meaning |", described_keys(&parts["anchor"]));
}
