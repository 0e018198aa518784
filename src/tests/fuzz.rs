//! Mutates good files and texts, and gives them to what reads them. Nothing may panic.
//!
//! A run is seeded and short. With VENT_FUZZ_SECONDS each test goes on for that long, and prints its count.

use std::cell::Cell;
use std::path::Path;
use std::time::Instant;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::{Ran, vent};
use crate::backend::macos::fake::FakeMac;
use crate::base::keys::{Chord, typable};
use crate::base::text::{as_pattern, fits_pattern};
use crate::pack::{self, Case, Extraction, Kind, Operand};
use crate::tree::label;

const RELEASED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released");

fn fuzz<S: Strategy>(name: &str, cases: u32, inputs: &S, test: impl Fn(S::Value)) {
    let seconds = std::env::var("VENT_FUZZ_SECONDS").map_or(0, |text| text.parse().unwrap());
    let start = Instant::now();
    let count = Cell::new(0);
    let mut runner = TestRunner::new(crate::base::seeded(cases));
    while count.get() == 0 || start.elapsed().as_secs() < seconds {
        runner = TestRunner::new_with_rng(crate::base::seeded(cases), runner.new_rng());
        let counted = |input| {
            count.set(count.get() + 1);
            test(input);
            Ok(())
        };
        runner.run(inputs, counted).unwrap();
    }
    println!("{name}: {} inputs", count.get());
}

fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(place, item)| pointers(item, format!("{at}/{place}"), all)),
        Value::Object(fields) => fields.iter().for_each(|(key, field)| {
            pointers(field, format!("{at}/{}", key.replace('~', "~0").replace('/', "~1")), all)
        }),
        _ => {}
    }
    all.push(at);
}

/// A mutation: its kind, its target, and the source of its new value.
type Edit = (u8, Index, Index);

fn edit(document: &mut Value, (kind, place, source): Edit) {
    let mut all = Vec::new();
    pointers(document, String::new(), &mut all);
    let other = document.pointer(source.get::<String>(&all)).unwrap().clone();
    let numbers =
        json!([0, 1, 2, -1, 0.5, 1000, i32::MAX, i32::MIN, u32::MAX, i64::MAX, u64::MAX, 1e300]);
    let texts = json!([
        "",
        " ",
        "*",
        "{",
        "{text}",
        "0/",
        "0/99",
        "-1",
        "..",
        "/",
        "é\u{301}",
        "\u{0}",
        "\u{202e}",
        "1-",
        "9".repeat(30),
        "0-4000000000",
        "İ".repeat(300)
    ]);
    let pick = |from: &Value| source.get(from.as_array().unwrap()).clone();
    match (kind, document.pointer_mut(place.get::<String>(&all)).unwrap()) {
        (0, value) => *value = other,
        (1, value) => *value = pick(&json!([null, true, [], {}, "", 0, [[]], [null]])),
        (2..=4, value @ Value::Number(_)) => *value = pick(&numbers),
        (2, value @ Value::String(_)) => *value = pick(&texts),
        (3, Value::String(text)) => *text += pick(&texts).as_str().unwrap(),
        (4, value @ Value::String(_)) if other.is_string() => *value = other,
        (2, Value::Array(items)) if !items.is_empty() => {
            drop(items.remove(source.index(items.len())))
        }
        (3, Value::Array(items)) => items.extend(items.clone()),
        (_, Value::Array(items)) => items.reverse(),
        (_, Value::Object(fields)) if !fields.is_empty() => {
            drop(fields.remove(&fields.keys().nth(source.index(fields.len())).unwrap().clone()))
        }
        (_, Value::Bool(flag)) => *flag = !*flag,
        _ => {}
    }
}

/// Each command has `FILE` for the mutant, `DIR` for a copy of the recording that it is in, and `GOOD` for the good files.
fn loader(name: &str, seeds: &[&str], file: &str, commands: &[&str]) {
    let mac = FakeMac::boot();
    let is_toml = file.ends_with(".toml");
    let read = |seed: &str| std::fs::read_to_string(Path::new(RELEASED).join(seed)).unwrap();
    let seeds: Vec<Value> = seeds
        .iter()
        .map(|seed| {
            if is_toml {
                toml::from_str(&read(seed)).unwrap()
            } else {
                serde_json::from_str(&read(seed)).unwrap()
            }
        })
        .collect();
    let folder = mac.folder.path().join("scene");
    for part in ["baseline.json", "resized.json", "tools/calls.json"] {
        crate::base::files::write_atomically(
            &folder.join(part),
            read(&format!("recording-1/scene/{part}")).as_bytes(),
        )
        .unwrap();
    }
    let path = folder.join(file);
    let inputs = (
        any::<Index>(),
        prop::collection::vec((0..5_u8, any::<Index>(), any::<Index>()), 1..5),
        prop::option::weighted(0.05, any::<(Index, u8)>()),
    );
    fuzz(name, 60, &inputs, |(seed, edits, flip)| {
        let mut document = seed.get(&seeds).clone();
        edits.into_iter().for_each(|change| edit(&mut document, change));
        let mut bytes = is_toml
            .then(|| toml::to_string(&document).ok())
            .flatten()
            .unwrap_or_else(|| document.to_string())
            .into_bytes();
        flip.filter(|_| !bytes.is_empty())
            .into_iter()
            .for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
        std::fs::write(&path, bytes).unwrap();
        for command in commands {
            let filled = |word: &str| {
                word.replace("FILE", path.to_str().unwrap())
                    .replace("DIR", folder.to_str().unwrap())
                    .replace("GOOD", RELEASED)
            };
            let words: Vec<String> = command.split(' ').map(filled).collect();
            let Ran { code, out, err } =
                vent(&words.iter().map(String::as_str).collect::<Vec<_>>());
            let said = out + &err;
            assert!(
                code <= 4
                    && !said.contains(['\0', '\u{1b}', '\u{202e}'])
                    && (code == 0 || !said.is_empty()),
                "{command} on {document}: {said:?}"
            );
        }
    });
}

#[test]
fn packs() {
    let seeds = [
        "pack-3.json",
        "pack-4.json",
        "pack-5.json",
        "../../packs/linux/com.microsoft.VSCode.json",
        "../../packs/linux/org.ventriloquist.Letterbox.json",
        "../../packs/linux/org.xfce.mousepad.json",
    ];
    loader(
        "packs",
        &seeds,
        "../pack.json",
        &["check FILE", "packs FILE", "verify FILE --recording DIR --explain"],
    );
}

#[test]
fn suites() {
    let seeds = [
        "suite-1.toml",
        "../../harness/suites/test-app.toml",
        "../../harness/suites/macos.toml",
        "../../harness/suites/system.toml",
    ];
    // No app has that name, so the suite is read and never run.
    loader("suites", &seeds, "../suite.toml", &["harness --suite FILE --only no-such-app"]);
}

#[test]
fn recordings() {
    let seeds = [
        "recording-1/scene/baseline.json",
        "../../harness/recordings/gnome-calculator/history-added.json",
    ];
    let commands = [
        "inspect --tree FILE --menus",
        "resolve --tree FILE --anchors GOOD/anchors-4.json --explain",
        "harness --recording DIR --cap 5 --pack GOOD/pack-4.json --out DIR/../out",
    ];
    loader("recordings", &seeds, "baseline.json", &commands);
}

#[test]
fn recorded_calls() {
    loader(
        "calls",
        &["recording-1/scene/tools/calls.json"],
        "tools/calls.json",
        &["harness --recording DIR --tools --pack GOOD/pack-4.json --out DIR/../out"],
    );
}

#[test]
fn reports() {
    let commands = [
        "report merge FILE --out DIR/../out",
        "report diff FILE GOOD/report-1.json",
        "gate --expected FILE FILE",
    ];
    loader(
        "reports",
        &["report-1.json", "report-1.json", "verify-report-1.json", "bench-1.json"],
        "../report.json",
        &commands,
    );
}

#[test]
fn expectations() {
    loader(
        "expectations",
        &["expected-1.json"],
        "../expected.json",
        &["gate --expected FILE GOOD/report-1.json"],
    );
}

#[test]
fn label_folding() {
    let texts = prop_oneof![
        any::<String>(),
        "[ _&.…()0-9*•—İıßǅﬁ\u{300}\u{200b}\u{a0}\u{202e}Aa一-]{0,12}"
    ];
    fuzz("labels", 3000, &texts, |text| {
        let folded = label::fold(&text);
        assert_eq!(label::fold(&format!(" {text}\n")), folded);
        assert!(
            text.contains(label::without_counter(&text))
                && label::without_edit_mark(&folded).len() <= folded.len()
        );
        let _ = (
            label::is_legible(&text),
            label::is_wordy(&text),
            label::names_a_file(&text),
            label::is_widget_class(&text),
            crate::policy::screen::looks_dangerous(&text),
        );
    });
}

#[test]
fn key_parsing() {
    let texts = prop_oneof![
        any::<String>(),
        "((ctrl|Shift|ALT|mod|cmd|option| |) ?\\+){0,3}(f[0-9+-]{1,3}|enter|plus|\\+|\\PC|İ|)"
    ];
    fuzz("keys", 3000, &texts, |text| {
        if let Ok(chord) = text.parse::<Chord>() {
            assert_eq!(chord.name().and_then(|name| name.parse().ok()), Some(chord));
        }
        typable(&text)
            .iter()
            .for_each(|text| assert_eq!(Chord::typing(text).len(), text.chars().count()));
    });
}

/// The three kinds that a pack has: regular expressions, label patterns and templates.
#[test]
fn patterns() {
    let piece = r"\(|\)|\(\?P<[ab]>|\(\?[ix-]:|\\[dwbpP*\\]?|[*+?|^$.\[\]{}]|\{[0-9]{1,4},?\}|\{a\}|[ab1 \n]|\PC";
    let pattern = prop::string::string_regex(&format!("({piece}){{0,12}}")).unwrap();
    let kinds = prop::sample::select(&[Kind::String, Kind::Integer, Kind::List][..]);
    let inputs = (pattern, r"([ab1 \n*\\{}ßİ]|\PC){0,20}", kinds);
    fuzz("patterns", 500, &inputs, |(pattern, text, kind)| {
        let anchor = json!({"role": "button", "label_patterns": [{"template": pattern}]});
        let read = json!({"op": "read_value", "anchor": anchor, "pattern": pattern});
        let tool = json!({"name": "t", "risk": "read_only", "params": {"a": {}}, "steps": [read]});
        let file =
            json!({"format_version": 5, "bundle_id": "a.b", "app_name": "a", "tools": [tool]});
        if pack::read(&file.to_string(), "pack.json").into_pack().is_ok() {
            let (name, table, case) = (None, Default::default(), Some(Case::Upper));
            let pattern = Some(regex::Regex::new(&pattern).unwrap());
            let fits = pattern.as_ref().is_some_and(|pattern| pattern.is_match(&text));
            let taken = Extraction { name, pattern, case, table, kind }.apply(&text);
            assert!(kind != Kind::String || taken.is_ok() == fits);
        }

        fits_pattern(&pattern, &text);
        assert_eq!(fits_pattern(&as_pattern(&pattern), &text), pattern == text);
        assert!(fits_pattern(&format!("{}*", as_pattern(&pattern)), &format!("{pattern}{text}")));

        let escaped = Operand::template(&pattern.replace('{', "{{").replace('}', "}}")).unwrap();
        assert_eq!(escaped.render(&|_| text.clone()), pattern);
    });
}
