//! The witness for tool calls: an app's state outside its tree, as named strings called facts.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::script::{Script, Texts};
use crate::base::clock::{Clock, poll};
use crate::base::text::sha256_hex;
use crate::base::{Result, files};
use crate::harness::stage::{Stage, no_effect};
use crate::process::output_of;

/// The title of the front window, as the window manager has it.
pub const TITLE: &str = "title";
/// In a log line, this marker is followed by the facts as a JSON object of strings.
const MARK: &str = "vent-facts ";
const MAX_DEPTH: usize = 8;
const WITNESS_LIMIT: Duration = Duration::from_secs(3);
/// A failed call has not waited for what it sent to take effect.
pub const LATE_DAMAGE_WAIT: Duration = Duration::from_millis(600);

/// Retries until `contradiction` finds none, because an app may write its file or log a moment
/// after it shows a change. On timeout, returns the last contradiction.
pub fn await_agreement(
    clock: &dyn Clock,
    contradiction: impl Fn() -> Result<Option<String>>,
) -> Result<Option<String>> {
    poll(clock, WITNESS_LIMIT, || matches!(contradiction(), Ok(None)).then_some(Ok(None)))
        .unwrap_or_else(contradiction)
}

pub fn gather(stage: &Stage, script: &Script) -> Result<Texts> {
    let home = stage.suite()?.1.home();
    let mut facts =
        Texts::from([("windows".to_owned(), stage.app.windows().list()?.len().to_string())]);
    facts.extend(stage.app.windows().front_title()?.map(|title| (TITLE.to_owned(), title)));
    for file in &script.files {
        add(&mut facts, &home, &file.under(&home), 0);
    }
    let log = script
        .log
        .as_ref()
        .and_then(|log| std::fs::read(log.under(&home)).ok())
        .unwrap_or_default();
    let logged = |line: &str| {
        serde_json::Deserializer::from_str(line.split_once(MARK)?.1)
            .into_iter::<Texts>()
            .next()?
            .ok()
    };
    facts.extend(String::from_utf8_lossy(&log).lines().rev().find_map(logged).unwrap_or_default());
    facts.extend(printed(stage, &script.witness, &home)?);
    facts.extend(
        stage
            .bystander
            .as_ref()
            .map(|window| ("input to another window".to_owned(), window.input().join("\n"))),
    );
    Ok(facts)
}

pub fn reset(stage: &Stage, script: &Script, tool: &str, seed: u64) -> Result<()> {
    let Some((program, arguments)) = script.reset.split_first() else { return Ok(()) };
    let home = stage.suite()?.1.home();
    let variables = [
        ("home", home.display().to_string()),
        ("tool", tool.to_owned()),
        ("seed", seed.to_string()),
    ];
    let variables: Texts =
        variables.into_iter().map(|(name, text)| (name.to_owned(), text)).collect();
    let arguments = arguments.iter().map(|word| word.text(&variables));
    let program = program.text(&variables);
    output_of(stage.command(&program).args(arguments).current_dir(home)).map(drop).ok_or_else(
        || no_effect(format!("the reset command `{program}` failed, or did not end in time")),
    )
}

fn printed(stage: &Stage, words: &[String], home: &Path) -> Result<Texts> {
    let mut words = words.iter().map(|word| word.replace("{home}", &home.to_string_lossy()));
    let Some(program) = words.next() else { return Ok(Texts::new()) };
    let unusable = |why: &str| no_effect(format!("the witness `{program}` {why}"));
    let output = output_of(stage.command(&program).args(words).current_dir(home))
        .ok_or_else(|| unusable("failed, or did not end in time"))?;
    if output.trim_start().starts_with('{') {
        let object: serde_json::Map<String, Value> = serde_json::from_str(&output)
            .map_err(|error| unusable(&format!("printed invalid JSON: {error}")))?;
        return Ok(object
            .into_iter()
            .map(|(name, value)| {
                (name, value.as_str().map_or_else(|| value.to_string(), str::to_owned))
            })
            .collect());
    }
    let fact =
        |line: &str| line.split_once('=').map(|(name, text)| (name.to_owned(), text.to_owned()));
    output
        .lines()
        .filter(|line| !line.is_empty())
        .map(fact)
        .collect::<Option<_>>()
        .ok_or_else(|| unusable("printed a line that is not `name=text`"))
}

/// The fact for a file is its text. The fact for `folder/` is the list of names in it.
fn add(facts: &mut Texts, home: &Path, path: &Path, depth: usize) {
    let name = path.strip_prefix(home).unwrap_or(path).display().to_string();
    if path.is_file() {
        // The hash shows a change in a file that is not text.
        let hash = |_| sha256_hex(std::fs::read(path).unwrap_or_default());
        facts.insert(name, files::read_text(path).unwrap_or_else(hash));
    } else if let Some(entries) = path.read_dir().ok().filter(|_| depth < MAX_DEPTH) {
        let mut names: Vec<String> =
            entries.flatten().map(|entry| entry.file_name().display().to_string()).collect();
        // Editors save through hidden files.
        names.retain(|entry| !entry.starts_with('.'));
        names.sort();
        names.iter().for_each(|entry| add(facts, home, &path.join(entry), depth + 1));
        facts.insert(name + "/", names.join("\n"));
    }
}
