//! Parses JSON with errors that give the file, the place and the nearest valid spelling.

use std::collections::{HashMap, HashSet};

use serde::de::{DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserializer, Serialize};
use serde_json::Value;

use super::text::{is_unsafe, nearest, shortened};
use super::{ErrorKind, Problem, Result};

/// Each tree level takes two JSON levels, and real trees are under 100 levels deep.
pub const MAX_NESTING: usize = 1000;
/// A few bytes of JSON can take hundreds in memory. The largest capture uses a tenth of each limit.
const MAX_OBJECTS: usize = 1_000_000;
const MAX_VALUES: usize = 10_000_000;

pub fn parse<T: DeserializeOwned>(text: &str, kind: ErrorKind, file: &str) -> Result<T> {
    if text.trim().is_empty() {
        return Err(Problem::invalid(kind, format!("{file} is empty")).hint("write it again"));
    }
    if let Some(excess) = exceeded_limit(text) {
        return Err(Problem::invalid(kind, format!("{file} {excess}"))
            .cli_hint("check that this is the file you meant"));
    }
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        misread(kind, file, &error.path().to_string(), &error.inner().to_string())
    })?;
    reader.end().map_err(|error| misread(kind, file, ".", &error.to_string()))?;
    Ok(value)
}

/// The path of each duplicate key. The parser uses the last one, while a reader sees the first.
pub fn repeated_keys(text: &str) -> Vec<String> {
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    let mut found = Vec::new();
    let _ = DuplicateKeys { path: &mut String::new(), found: &mut found }.deserialize(&mut reader);
    found
}

struct DuplicateKeys<'a> {
    path: &'a mut String,
    found: &'a mut Vec<String>,
}

impl<'de> DeserializeSeed<'de> for DuplicateKeys<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        reader.deserialize_any(self)
    }
}

macro_rules! ignore_scalars {
    ($($method:ident($($kind:ty)?)),*) => { $(fn $method<E>(self $(, _: $kind)?) -> Result<(), E> { Ok(()) })* };
}

impl<'de> Visitor<'de> for DuplicateKeys<'_> {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("JSON")
    }

    ignore_scalars!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Self { path, found } = self;
        let mut index = 0;
        let length = path.len();
        loop {
            path.push_str(&format!("[{index}]"));
            let item = items.next_element_seed(DuplicateKeys { path, found })?;
            path.truncate(length);
            index += 1;
            if item.is_none() {
                return Ok(());
            }
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let Self { path, found } = self;
        let mut seen = HashSet::new();
        let length = path.len();
        while let Some(key) = entries.next_key::<String>()? {
            path.extend([if length == 0 { "" } else { "." }, &shortened(&key, 64)]);
            if !seen.insert(key) {
                found.push(path.clone());
            }
            entries.next_value_seed(DuplicateKeys { path, found })?;
            path.truncate(length);
        }
        Ok(())
    }
}

/// Turns a serde message into a problem. TOML files use it too.
pub fn misread(kind: ErrorKind, file: &str, place: &str, message: &str) -> Problem {
    let place = match place {
        "" | "." | "?" => String::new(),
        place => format!(" at {}", shortened(place, 200)),
    };
    let problem = Problem::invalid(kind, format!("{file}{place}: {}", shortened(message, 500)));
    // Serde quotes the word it found and then each word it expected.
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    match quoted.split_first().and_then(|(typed, known)| nearest(typed, known.iter().copied())) {
        Some(meant) => problem.hint(format!("did you mean `{meant}`?")),
        None => problem.cli_hint("correct the file at that place"),
    }
}

/// Describes the first limit on depth or size that the text exceeds.
fn exceeded_limit(text: &str) -> Option<String> {
    let mut quoted = false;
    let mut escaped = false;
    let mut depth = 0usize;
    let mut objects = 0;
    let mut values = 0;
    text.bytes().find_map(|byte| {
        match (quoted, byte) {
            (true, _) if escaped => escaped = false,
            (true, b'\\') => escaped = true,
            (_, b'"') => quoted = !quoted,
            (false, b'{') => (depth, objects) = (depth + 1, objects + 1),
            (false, b'[') => (depth, values) = (depth + 1, values + 1),
            (false, b',') => values += 1,
            (false, b']' | b'}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        match (depth > MAX_NESTING, objects > MAX_OBJECTS, values > MAX_VALUES) {
            (true, ..) => Some(format!("nests over {MAX_NESTING} levels deep")),
            (_, true, _) => Some(format!("is over the limit of {MAX_OBJECTS} objects")),
            (.., true) => Some(format!("is over the limit of {MAX_VALUES} values")),
            _ => None,
        }
    })
}

/// Indented JSON with a final newline, safe to print on a terminal.
pub fn pretty(value: &impl Serialize) -> String {
    terminal_safe(&serde_json::to_string_pretty(value).expect("vent's types serialise")) + "\n"
}

/// Indented, but with each item of an array on one line, so that a long file is small and diffs well.
pub fn by_lines(value: &impl Serialize) -> String {
    fn write(value: &Value, depth: usize, out: &mut String) {
        let (brackets, entries): (_, Vec<_>) = match value {
            Value::Object(all) => {
                (['{', '}'], all.iter().map(|(key, item)| (Some(key), item)).collect())
            }
            Value::Array(all) if !all.iter().all(Value::is_number) => {
                (['[', ']'], all.iter().map(|item| (None, item)).collect())
            }
            _ => return out.push_str(&compact(value)),
        };
        out.push(brackets[0]);
        for (index, (key, item)) in entries.iter().enumerate() {
            out.extend([if index == 0 { "\n" } else { ",\n" }, &"  ".repeat(depth + 1)]);
            match key {
                Some(key) => {
                    out.extend([&compact(key), ": "]);
                    write(item, depth + 1, out);
                }
                None => out.push_str(&compact(item)),
            }
        }
        if !entries.is_empty() {
            out.extend(["\n", &"  ".repeat(depth)]);
        }
        out.push(brackets[1]);
    }
    let mut out = String::new();
    write(&serde_json::to_value(value).expect("vent's types serialise"), 0, &mut out);
    out + "\n"
}

/// Applies `change` to every string value. Keys are unchanged.
pub fn with_texts(value: Value, change: &dyn Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(&text).into(),
        Value::Array(items) => items.into_iter().map(|item| with_texts(item, change)).collect(),
        Value::Object(all) => Value::Object(
            all.into_iter().map(|(key, item)| (key, with_texts(item, change))).collect(),
        ),
        other => other,
    }
}

/// Like [`parse`], but reports a newer version before any error in the content.
pub fn parse_versioned<T: DeserializeOwned>(
    text: &str,
    kind: ErrorKind,
    file: &str,
    (key, known): (&str, u32),
) -> Result<T> {
    let fields: HashMap<String, Version> = parse(text, kind, file)?;
    match fields.get(key) {
        Some(&Version::Number(version)) if version > known.into() => {
            Err(too_new(kind, file, (key, known), version))
        }
        _ => parse(text, kind, file),
    }
}

pub(super) fn too_new(
    kind: ErrorKind,
    file: &str,
    (key, known): (&str, u32),
    version: u64,
) -> Problem {
    Problem::invalid(kind, format!("{file} has {key} {version}; this vent reads {known}"))
        .hint("upgrade vent")
}

#[derive(serde::Deserialize)]
#[serde(untagged)]
enum Version {
    Number(u64),
    Other(IgnoredAny),
}

/// JSON on one line, safe to print on a terminal.
pub fn compact(value: &impl Serialize) -> String {
    terminal_safe(&serde_json::to_string(value).expect("vent's types serialise"))
}

/// JSON need not escape C1 controls or direction overrides, but a terminal obeys them.
fn terminal_safe(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && is_unsafe(c) {
            out.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            out.push(c);
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_strings_do_not_nest() {
        assert_eq!(exceeded_limit(&format!("[\"\\\"{}\"]", "[".repeat(5000))), None);
        assert!(exceeded_limit(&"[".repeat(MAX_NESTING + 1)).is_some());
    }

    #[test]
    fn escaped_output_reads_back_unchanged() {
        let text = "a\u{9b}2J\u{202e}\n";
        let json = compact(&text);
        assert!(json.is_ascii());
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
