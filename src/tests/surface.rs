//! The interfaces that other programs depend on. A line may be added to a snapshot, but none that
//! was released may go.

use std::collections::BTreeSet;
use std::path::Path;

use clap::Command;
use serde_json::Value;
use strum::IntoEnumIterator;

use crate::base::{ErrorKind, Home};
use crate::policy::Mode;
use crate::serve::{Choices, Settings};
use crate::toolsets::builtin::Toolset;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// `VENT_UPDATE_SCHEMAS=1` adds what is new. To take a line out is a break, and is done by hand.
fn holds_to(file: &str, lines: impl IntoIterator<Item = String>) {
    let path = Path::new(ROOT).join("tests/released").join(file);
    let now = lines.into_iter().collect::<BTreeSet<_>>();
    let mut then: BTreeSet<String> =
        std::fs::read_to_string(&path).unwrap_or_default().lines().map(str::to_owned).collect();
    if crate::base::is_switched_on("VENT_UPDATE_SCHEMAS") {
        then.extend(now.clone());
        std::fs::write(&path, then.iter().map(|line| format!("{line}\n")).collect::<String>())
            .unwrap();
    }
    let [gone, new]: [Vec<_>; 2] =
        [then.difference(&now).collect(), now.difference(&then).collect()];
    assert!(gone.is_empty(), "these are gone, which breaks programs: {gone:#?}");
    assert!(new.is_empty(), "these are new; VENT_UPDATE_SCHEMAS=1 makes them a promise: {new:#?}");
}

#[test]
fn each_error_kind_keeps_its_spelling() {
    holds_to("error-kinds.txt", ErrorKind::iter().map(|kind| kind.name().to_owned()));
}

fn commands(command: &Command, above: &str) -> Vec<(String, Command)> {
    let name = format!("{above}{}", command.get_name());
    let below = command
        .get_subcommands()
        .filter(|child| !child.is_hide_set())
        .flat_map(|child| commands(child, &format!("{name} ")));
    [(name.clone(), command.clone())].into_iter().chain(below).collect()
}

#[test]
fn the_command_line_keeps_each_command_and_option() {
    let lines = commands(&crate::cli::command(), "").into_iter().flat_map(|(name, command)| {
        let mut all = vec![name.clone()];
        let options = command.get_arguments().filter(|argument| !argument.is_positional());
        for (place, argument) in command.get_positionals().chain(options).enumerate() {
            let label = argument
                .get_long()
                .map_or(format!("{name} <{}>", place + 1), |long| format!("{name} --{long}"));
            let takes_value = argument.get_action().takes_values();
            all.push(
                [
                    label.as_str(),
                    if takes_value { " VALUE" } else { "" },
                    if argument.is_required_set() { ", required" } else { "" },
                ]
                .concat(),
            );
            all.extend(argument.get_short().map(|short| format!("{label} is -{short}")));
            all.extend(
                argument
                    .get_possible_values()
                    .iter()
                    .filter(|_| takes_value)
                    .map(|value| format!("{label} takes {}", value.get_name())),
            );
            all.extend(
                argument
                    .get_default_values()
                    .iter()
                    .map(|value| format!("{label} is {} by default", value.display())),
            );
        }
        all
    });
    holds_to("command-line.txt", lines);
}

#[test]
fn each_command_is_listed_under_its_job_and_has_an_example_that_parses() {
    let mut whole = crate::cli::command();
    let help = whole.render_help().to_string();
    for command in whole.get_subcommands().filter(|child| child.get_name() != "help") {
        let name = command.get_name();
        let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        assert!(
            help.contains(&format!("\n  {name} ")) && examples.contains(&format!("vent {name}")),
            "{name}"
        );
        for below in command
            .get_subcommands()
            .filter(|child| !child.is_hide_set() && child.get_name() != "help")
        {
            assert!(below.get_after_help().is_some(), "{name} {below}");
        }
        examples
            .lines()
            .filter(|line| line.starts_with("  vent "))
            .for_each(|line| parses(line.trim().split("  ").next().unwrap()));
    }
    assert!(help.lines().all(|line| line.len() <= 100), "{help}");
}

#[track_caller]
fn parses(line: &str) {
    let words = shlex::split(line)
        .unwrap()
        .into_iter()
        .take_while(|word| !["|", ">", "&&", "&"].contains(&&**word));
    crate::cli::command()
        .try_get_matches_from(words)
        .unwrap_or_else(|error| panic!("{line}: {error}"));
}

/// The live tests run those that need no Mac, model or person.
#[test]
fn the_docs_commands_parse_and_their_links_lead_somewhere() {
    let slug = |title: &str| {
        title
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    let pages = Path::new(ROOT)
        .join("docs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain(["README.md", "CONTRIBUTING.md"].map(|name| Path::new(ROOT).join(name)));
    for page in pages.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        let blocks = text
            .split("```sh\n")
            .skip(1)
            .flat_map(|rest| rest.split("```").next().unwrap().lines());
        blocks
            .map(str::trim)
            .filter(|line| line.starts_with("vent ") && !line.ends_with('\\'))
            .for_each(parses);
        for link in text
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap())
            .filter(|link| !link.contains("://"))
        {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target =
                if file.is_empty() { page.clone() } else { page.with_file_name("").join(file) };
            let has_section = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == section)
            };
            assert!(
                target.exists() && (section.is_empty() || has_section()),
                "{}: {link}",
                page.display()
            );
        }
    }
}

/// A line for each field, with its type, its choices and whether it is needed.
fn fields(place: &str, schema: &Value, all: &mut Vec<String>) {
    all.extend(
        schema.get("type").map(|kind| format!("{place}: {}", kind.to_string().replace('"', ""))),
    );
    all.extend(
        schema["enum"]
            .as_array()
            .into_iter()
            .flatten()
            .chain(schema.get("const"))
            .map(|choice| format!("{place} = {choice}")),
    );
    all.extend(
        schema["required"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|key| format!("{place} needs {key}")),
    );
    schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, inner)| fields(&format!("{place}.{key}"), inner, all));
    schema.get("items").into_iter().for_each(|inner| fields(&format!("{place}[]"), inner, all));
    ["oneOf", "anyOf"]
        .iter()
        .filter_map(|key| schema[key].as_array())
        .flatten()
        .for_each(|inner| fields(place, inner, all));
}

#[test]
fn each_toolset_keeps_its_tools_and_their_fields() {
    let mut all = Vec::new();
    for toolset in Toolset::ALL {
        let mut seen = Vec::new();
        for mode in Mode::ALL {
            let choices = Choices {
                toolsets: vec![toolset.name().to_owned()],
                mode: Some(mode.name().to_owned()),
                ..Choices::default()
            };
            let packs = Path::new(ROOT)
                .join("packs/linux")
                .read_dir()
                .unwrap()
                .map(|entry| entry.unwrap().path())
                .collect();
            for tool in crate::serve::listing(&Settings {
                is_live: toolset == Toolset::Packs,
                ..Settings::new(&Home::from_environment(), choices, None, packs).unwrap()
            }) {
                let name = format!("{} {}", toolset.name(), tool["name"].as_str().unwrap());
                if !seen.contains(&name) {
                    all.push(format!("{name} from {}", mode.name()));
                    fields(&format!("{name} in"), &tool["inputSchema"], &mut all);
                    // The packs' own tools all have one shape.
                    let place = if tool["outputSchema"]["properties"]["values"].is_null() {
                        format!("{name} out")
                    } else {
                        "packs * out".to_owned()
                    };
                    fields(&place, &tool["outputSchema"], &mut all);
                    seen.push(name);
                }
            }
        }
    }
    holds_to("mcp-tools.txt", all);
}

#[test]
fn the_library_keeps_its_public_items() {
    let lines = include_str!("../lib.rs").lines().map(str::trim).filter(|line| {
        ["pub ", "impl ", "#[derive", "#[non_exhaustive", "#[serde"]
            .iter()
            .any(|start| line.starts_with(start))
    });
    let mut all = Vec::new();
    let mut marks = String::new();
    for line in lines {
        match line.starts_with('#') {
            true => marks += &format!(" {line}"),
            false => all.push(format!(
                "{}{}",
                line.trim_end_matches([' ', '{', ',']),
                std::mem::take(&mut marks)
            )),
        }
    }
    holds_to("rust-api.txt", all);
}
