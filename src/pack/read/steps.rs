//! Reads steps and conditions.

use std::time::Duration;

use serde_json::Value;

use super::anchors::{self, operand, operand_among};
use super::fields::{Fields, Keys, Reader};
use super::input::{self, MAX_MENU_DEPTH};
use super::{cells, flow, values};
use crate::pack::arguments::Kind;
use crate::pack::{
    Commit, Condition, DEFAULT_TIMEOUT, Direction, Op, Operand, Param, Precondition, State, Step,
    Target, Test,
};
use crate::tree::Role;

const MAX_TIMEOUT_S: f64 = 120.0;
/// A call in which no dialog opens always waits this long.
const DIALOG_TIMEOUT: Duration = Duration::from_secs(1);
const FLOW_OPS: [&str; 6] = ["if", "if_dialog", "for_each", "repeat", "call", "fail"];

pub const STEP_KEYS: Keys = &[
    ("op", 1),
    ("anchor", 1),
    ("value", 1),
    ("expect", 1),
    ("action", 1),
    ("timeout_s", 1),
    ("settle", 1),
    ("in_dialog", 4),
    ("skip_if", 4),
    ("until", 4),
    ("typed", 4),
    ("commit", 4),
    ("shown_as", 4),
    ("keys", 4),
    ("path", 4),
    ("direction", 4),
    ("as", 4),
    ("part", 4),
    ("output", 5),
    ("columns", 4),
    ("offset", 4),
    ("limit", 4),
    ("pattern", 5),
    ("case", 5),
    ("map", 5),
    ("type", 5),
    ("button", 5),
    ("count", 5),
    ("modifiers", 5),
    ("to", 5),
    ("by", 5),
    ("add", 5),
    ("cell", 5),
    ("range", 5),
    ("when", 5),
    ("then", 5),
    ("else", 5),
    ("in", 5),
    ("steps", 5),
    ("max", 5),
    ("tool", 5),
    ("with", 5),
    ("message", 5),
];

/// Each op, the format that brought it, and the keys that only some ops take.
pub const OPS: [(&str, u32, &[&str]); 31] = [
    ("press", 1, &["action"]),
    ("set_value", 1, &["value", "typed", "commit", "shown_as"]),
    ("pick", 1, &[]),
    ("reveal", 1, &[]),
    ("read_value", 1, &["as", "part", "output", "pattern", "case", "map", "type"]),
    ("wait_for", 1, &[]),
    ("raise_window", 1, &[]),
    ("open_app", 1, &[]),
    ("menu", 4, &["path"]),
    ("keys", 4, &["keys"]),
    ("select", 4, &["add"]),
    ("focus", 4, &[]),
    ("scroll", 4, &["direction"]),
    ("set_toggle", 4, &["value"]),
    ("read_rows", 4, &["as", "columns", "offset", "limit"]),
    ("click", 5, &["button", "count", "modifiers"]),
    ("hover", 5, &[]),
    ("drag", 5, &["to", "by"]),
    ("choose", 5, &["value"]),
    ("expand", 5, &[]),
    ("collapse", 5, &[]),
    ("context_menu", 5, &["path"]),
    ("type", 5, &["value"]),
    ("select_text", 5, &[]),
    ("assign", 5, &["value", "as", "pattern", "case", "map", "type"]),
    ("if", 5, &["when", "then", "else"]),
    ("if_dialog", 5, &["then"]),
    ("for_each", 5, &["as", "in", "steps", "max"]),
    ("repeat", 5, &["steps", "max"]),
    ("call", 5, &["tool", "with"]),
    ("fail", 5, &["message"]),
];

const ACTIONS: [&str; 8] = [
    "AXPress",
    "AXConfirm",
    "AXShowMenu",
    "AXIncrement",
    "AXDecrement",
    "AXPick",
    "AXCancel",
    "AXRaise",
];

pub const CONDITION_KEYS: Keys = &[
    ("kind", 1),
    ("anchor", 1),
    ("param", 1),
    ("literal", 1),
    ("run_first", 1),
    ("template", 4),
    ("is", 4),
    ("pattern", 5),
    ("to", 5),
];

/// Each kind of condition, and the formats that brought it as a check and as a precondition.
pub const TESTS: [(&str, [u32; 2]); 13] = [
    ("element_exists", [1, 3]),
    ("value_equals", [1, 4]),
    ("value_contains", [1, 4]),
    ("element_absent", [4, 4]),
    ("selected", [4, 4]),
    ("checked", [4, 4]),
    ("expanded", [4, 4]),
    ("enabled", [4, 4]),
    ("focused", [4, 4]),
    ("has_value", [4, 4]),
    ("value_matches", [5, 5]),
    ("matches", [5, 5]),
    ("equal", [5, 5]),
];

/// One condition, or a list of them.
pub fn conditions(fields: &Fields, key: &str, params: &[Param]) -> Vec<Condition> {
    match fields.get(key) {
        Some(one @ Value::Object(_)) => {
            check(fields.reader, one, &fields.at(key), params).into_iter().collect()
        }
        _ => fields.list(key, |value, path| check(fields.reader, value, path, params)),
    }
}

pub fn require_conditions(fields: &Fields, key: &str) {
    if fields.require(key) && fields.get(key).and_then(Value::as_array).is_some_and(Vec::is_empty) {
        fields.error(key, "it is empty", "add a condition");
    }
}

/// `params` gains the variables that the step sets.
pub fn step(reader: &Reader, value: &Value, path: &str, params: &mut Vec<Param>) -> Option<Step> {
    let fields = reader.object(value, path, STEP_KEYS)?;
    let known = fields.required_choice("op", &OPS.map(|op| (op.0, op)));
    let known = known
        .filter(|(name, since, _)| reader.allows(&fields.at("op"), &format!("`{name}`"), *since));
    let name = known.map_or("", |(name, ..)| name);
    if let Some((_, _, allowed)) = known.filter(|_| reader.format >= 4) {
        let is_stray =
            |key: &&str| !allowed.contains(key) && OPS.iter().any(|(.., keys)| keys.contains(key));
        for key in STEP_KEYS
            .iter()
            .map(|(key, _)| *key)
            .filter(is_stray)
            .filter(|key| fields.get(key).is_some())
        {
            reader.warn(&fields.at(key), format!("`{name}` takes no `{key}`"), "remove it");
        }
    }
    let mut menus = if name == "menu" { menus(&fields, params) } else { Vec::new() };
    let target = match name {
        "menu" => menus.pop(),
        // Ventriloquist ignored an anchor on these.
        "open_app" => None,
        "raise_window" if reader.format < 4 => None,
        "for_each" | "raise_window" | "" if fields.get("anchor").is_none() => None,
        _ if name == "assign" || (name != "for_each" && FLOW_OPS.contains(&name)) => {
            if fields.get("anchor").is_some() {
                fields.error(
                    "anchor",
                    format!("`{name}` works on no element"),
                    "put it into a condition or an inner step",
                );
            }
            None
        }

        _ => anchors::required(&fields, "anchor", params),
    };
    let skip_if = conditions(&fields, "skip_if", params);
    let cells = cells::read(&fields, name, params);
    let before = params.clone();
    let op = match FLOW_OPS.contains(&name) {
        true => flow::read(&fields, name, params).map(Op::Flow),
        false => op(&fields, name, params, menus),
    };
    if let Some(Op::ReadValue { extraction, .. } | Op::Assign(_, extraction)) =
        op.as_ref().filter(|_| reader.format >= 5)
    {
        extraction
            .variables()
            .into_iter()
            .for_each(|variable| flow::declare(&fields, params, variable));
    }
    let until = conditions(&fields, "until", params);
    // A step that may be skipped is not sure to set anything.
    if !skip_if.is_empty() {
        *params = before;
    }
    let timeout = if name == "if_dialog" && fields.get("timeout_s").is_none() {
        DIALOG_TIMEOUT
    } else {
        timeout(&fields)
    };
    let in_dialog = fields.flag("in_dialog", false);
    let settle = fields.flag("settle", until.is_empty());
    let expected = fields
        .get("expect")
        .and_then(|value| reader.object(value, &fields.at("expect"), &[("role", 1)]));
    let expected_role = expected.map(|expect| expect.text("role")).filter(|role| !role.is_empty());
    let expected_role = expected_role.map(|role| Role::parse(&role));
    Some(Step {
        name,
        op: op?,
        target,
        cells,
        expected_role,
        in_dialog,
        skip_if,
        until,
        timeout,
        settle,
    })
}

fn op(fields: &Fields, name: &str, params: &[Param], above: Vec<Target>) -> Option<Op> {
    let given = |key: &str| operand(fields.reader, fields.get(key)?, &fields.at(key), params);
    let of_kind = |key: &str, kind: Kind| {
        given(key).filter(|operand| check_kind(fields, key, operand, kind, params))
    };
    Some(match name {
        "press" => {
            let spellings: Vec<_> = ACTIONS.iter().map(|name| (*name, *name)).collect();
            Op::Press { action: fields.choice("action", &spellings).unwrap_or(ACTIONS[0]) }
        }
        "pick" => Op::Press { action: "AXPick" },
        "set_value" => {
            let commit = fields.choice(
                "commit",
                &[("leave", Commit::Leave), ("enter", Commit::Enter), ("none", Commit::None)],
            );
            let typed = fields.flag("typed", false);
            let shown_as = given("shown_as");
            Op::SetValue {
                shown_as,
                value: fields.require("value").then(|| given("value"))??,
                typed,
                commit,
            }
        }
        "set_toggle" => {
            Op::SetToggle(fields.require("value").then(|| of_kind("value", Kind::Boolean))??)
        }
        "menu" => Op::Menu { above },
        "keys" => input::keys(fields)?,
        "click" => input::click(fields),
        "hover" => Op::Hover,
        "drag" => input::drag(fields, params),
        "context_menu" => input::context_menu(fields, params)?,
        "choose" => Op::Choose(fields.require("value").then(|| given("value"))??),
        "type" => Op::Type(fields.require("value").then(|| given("value"))??),
        "select_text" => Op::SelectText,
        "expand" | "collapse" => Op::SetExpanded(name == "expand"),
        "assign" => {
            let extraction = values::extraction(fields);
            if extraction.variables().is_empty() {
                fields.error(
                    "as",
                    "the step sets nothing",
                    "add `as`, or a pattern with named groups",
                );
            }
            Op::Assign(fields.require("value").then(|| given("value"))??, extraction)
        }
        "select" if fields.flag("add", false) => Op::AddToSelection,
        "scroll" => Op::Scroll(fields.required_choice(
            "direction",
            &[
                ("up", Direction::Up),
                ("down", Direction::Down),
                ("top", Direction::Top),
                ("bottom", Direction::Bottom),
            ],
        )?),
        "read_value" => Op::ReadValue {
            extraction: values::extraction(fields),
            label: fields.choice("part", &[("value", false), ("label", true)]) == Some(true),
            is_output: fields.flag("output", true),
        },
        "read_rows" => Op::ReadRows {
            name: fields.optional_text("as"),
            columns: fields.list("columns", |value, path| fields.reader.string(value, path)),
            offset: of_kind("offset", Kind::Integer),
            limit: of_kind("limit", Kind::Integer),
        },
        "select" => Op::Select,
        "focus" => Op::Focus,
        "reveal" => Op::Reveal,
        "wait_for" => Op::WaitFor,
        "raise_window" => Op::RaiseWindow,
        "open_app" => Op::OpenApp,
        _ => return None,
    })
}

fn check_kind(fields: &Fields, key: &str, operand: &Operand, kind: Kind, params: &[Param]) -> bool {
    let least = usize::from(key == "limit");
    let fits = match operand {
        Operand::Literal(value) if kind == Kind::Integer => {
            value.text.parse::<usize>().is_ok_and(|count| count >= least)
        }
        Operand::Literal(value) => value.kind == kind,
        Operand::Param(name) => {
            params.iter().any(|param| param.name == *name && param.kind == kind)
        }
        Operand::Template(_) => false,
    };
    if !fits {
        let from = if kind == Kind::Integer { format!(" from {least}") } else { String::new() };
        fields.error(
            key,
            format!("it must be {}{from}", kind.in_words()),
            format!("give such a literal, or a parameter of type {}", kind.name()),
        );
    }
    fits
}

/// An anchor for each entry of a menu path.
fn menus(fields: &Fields, params: &[Param]) -> Vec<Target> {
    let reader = fields.reader;
    let label = |value: &Value, path: &str| match value {
        Value::String(text) if !text.trim().is_empty() => Some(()),
        Value::Object(_) => operand(reader, value, path, params).map(drop),
        _ => reader.mistyped(value, path, "a label that is not empty, or a list of such labels"),
    };
    let entries = fields.list("path", |entry, path| {
        match entry.as_array().filter(|labels| !labels.is_empty()) {
            Some(labels) => labels.iter().try_for_each(|value| label(value, path)),
            None => label(entry, path),
        }
        .map(|()| entry.clone())
    });
    let given = fields.get("path").and_then(Value::as_array).map(Vec::len);
    if fields.require("path") && given.is_some_and(|count| !(1..=MAX_MENU_DEPTH).contains(&count)) {
        fields.error(
            "path",
            format!("it must have 1 to {MAX_MENU_DEPTH} entries"),
            r#"write it like ["File", "Save"]"#,
        );
        return Vec::new();
    }
    let target = |depth: usize| {
        anchors::target(reader, &anchors::menu_item(&entries[..depth]), &fields.at("path"), params)
    };
    (1..=entries.len()).filter_map(target).collect()
}

fn timeout(fields: &Fields) -> Duration {
    let Some(value) = fields.get("timeout_s") else { return DEFAULT_TIMEOUT };
    let seconds = value.as_f64().filter(|&seconds| seconds > 0.0 && seconds <= MAX_TIMEOUT_S);
    seconds.map(Duration::from_secs_f64).unwrap_or_else(|| {
        fields.error(
            "timeout_s",
            format!("it must be a number above 0 and at most {MAX_TIMEOUT_S}"),
            "give the seconds to wait",
        );
        DEFAULT_TIMEOUT
    })
}

/// A condition under `verify`, `skip_if` or `until`.
pub fn check(reader: &Reader, value: &Value, path: &str, params: &[Param]) -> Option<Condition> {
    let fields = reader.object(value, path, CONDITION_KEYS)?;
    if fields.get("run_first").is_some() {
        reader.warn(&fields.at("run_first"), "only a precondition runs a tool first", "remove it");
    }
    let kind = fields.required_choice("kind", &TESTS.map(|(name, since)| (name, (name, since[0]))));
    condition(&fields, kind, params)
}

pub fn precondition(
    reader: &Reader,
    value: &Value,
    path: &str,
    params: &[Param],
) -> Option<Precondition> {
    let fields = reader.object(value, path, CONDITION_KEYS)?;
    let kinds = [("app_running", 1), ("window_exists", 1)]
        .into_iter()
        .chain(TESTS.map(|(name, since)| (name, since[1])));
    let kind =
        fields.required_choice("kind", &kinds.map(|kind| (kind.0, kind)).collect::<Vec<_>>())?;
    let plain = match kind.0 {
        "app_running" => Precondition::AppRunning,
        "window_exists" => Precondition::WindowExists,
        _ => {
            let run_first = fields.optional_text("run_first");
            return Some(Precondition::Holds {
                condition: Box::new(condition(&fields, Some(kind), params)?),
                run_first,
            });
        }
    };
    for key in ["anchor", "run_first"].into_iter().filter(|key| fields.get(key).is_some()) {
        reader.error_from_format_4(
            &fields.at(key),
            format!("`{}` takes no `{key}`", kind.0),
            "use the kind `element_exists`",
        );
    }
    Some(plain)
}

fn condition(fields: &Fields, kind: Option<(&str, u32)>, params: &[Param]) -> Option<Condition> {
    let kind = kind.filter(|(name, since)| {
        fields.reader.allows(&fields.at("kind"), &format!("`{name}` here"), *since)
    });
    let has_element = !matches!(kind, Some(("matches" | "equal", _)));
    if !has_element && fields.get("anchor").is_some() {
        fields.error(
            "anchor",
            "this kind tests a value and no element",
            "use `value_matches` or `value_equals`",
        );
    }
    let target = has_element.then(|| anchors::required(fields, "anchor", params));
    let pattern = || fields.require("pattern").then(|| values::pattern(fields))?;
    let is = fields.flag("is", true);
    let state = |state| Test::Is(state, is);
    let test = match kind?.0 {
        "element_exists" => Test::Exists,
        "element_absent" => Test::Absent,
        "value_equals" => Test::Equals(operand_among(fields, params)?, is),
        "value_contains" => Test::Contains(operand_among(fields, params)?, is),
        "value_matches" => Test::Matches(None, pattern()?, is),
        "matches" => Test::Matches(Some(operand_among(fields, params)?), pattern()?, is),
        "equal" => {
            let other = fields
                .require("to")
                .then(|| operand(fields.reader, fields.get("to")?, &fields.at("to"), params));
            Test::Same([operand_among(fields, params)?, other??], is)
        }
        "selected" => state(State::Selected),
        "checked" => state(State::Checked),
        "expanded" => state(State::Expanded),
        "enabled" => state(State::Enabled),
        "focused" => state(State::Focused),
        _ => state(State::HasValue),
    };
    if matches!(&test, Test::Contains(Operand::Literal(part), _) if part.text.is_empty()) {
        fields.reader.warn(
            &fields.at("literal"),
            "every text contains an empty one, so this tests whether the value is empty",
            "use `value_equals` or `has_value`",
        );
    }
    if matches!(test, Test::Exists | Test::Absent) && fields.get("is").is_some() {
        fields.error(
            "is",
            "this kind cannot be turned round",
            "use `element_exists` or `element_absent` without `is`",
        );
    }
    Some(Condition { target: target.map_or(Some(None), |read| read.map(Some))?, test })
}
