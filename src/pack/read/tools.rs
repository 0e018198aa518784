//! Reads tools and their parameters, and checks how they refer to each other.

use std::collections::HashMap;

use serde_json::Value;

use super::anchors::scalar;
use super::fields::{Fields, Keys, Reader, joined};
use super::steps;
use crate::base::text::{choices_hint, is_unsafe, shortened};
use crate::pack::arguments::Kind;
use crate::pack::{Flow, Op, Param, Risk, Scalar, Step, Tool, WindowScope};

const MAX_CHOICES: usize = 50;
const MAX_CHOICE_CHARACTERS: usize = 200;
/// The longest allowed chain of tools linked by `run_first` or `call`.
const MAX_CHAIN: usize = 8;

pub const TOOL_KEYS: Keys = &[
    ("name", 1),
    ("description", 1),
    ("risk", 1),
    ("requires_frontmost", 1),
    ("params", 1),
    ("preconditions", 1),
    ("steps", 1),
    ("verify", 1),
    ("window", 4),
    ("on_failure", 5),
];
pub const PARAM_KEYS: Keys =
    &[("type", 1), ("description", 1), ("enum", 3), ("default", 4), ("example", 4)];

pub fn all(pack: &Fields) -> Vec<Tool> {
    let reader = pack.reader;
    let mut names: HashMap<String, Vec<String>> = HashMap::new();
    let read = pack.list("tools", |value, path| {
        if let Some(name) = value["name"].as_str() {
            let earlier = names.entry(name.to_lowercase()).or_default();
            let place = joined(path, "name");
            if earlier.iter().any(|other| other == name) {
                reader.error(
                    &place,
                    format!("an earlier tool is also called `{}`", shortened(name, 64)),
                    "rename or remove one",
                );
            } else {
                if !earlier.is_empty() {
                    reader.error_from_format_4(
                        &place,
                        "an earlier tool's name differs only in letter case",
                        "rename one, so that both can be served",
                    );
                }
                earlier.push(name.to_owned());
            }
        }
        Some((path.to_owned(), tool(reader, value, path)?))
    });
    let by_name: HashMap<&str, &Tool> =
        read.iter().map(|(_, tool)| (tool.name.as_str(), tool)).collect();
    let mut depths = HashMap::new();
    for (path, tool) in &read {
        let place = joined(path, "preconditions");
        for name in tool.conditions().filter_map(|(_, run_first)| run_first) {
            // A tool that could not be read has its own errors.
            let is_declared = names
                .get(&name.to_lowercase())
                .is_some_and(|all| all.iter().any(|other| other == name));
            match by_name.get(name) {
                Some(helper) => check_helper(reader, &place, tool, helper),
                None if is_declared => {}
                None => {
                    let known: Vec<&str> =
                        read.iter().map(|(_, tool)| tool.name.as_str()).take(200).collect();
                    reader.error(
                        &place,
                        format!(
                            "`run_first` names `{}`, which is not a tool in this pack",
                            shortened(name, 64)
                        ),
                        choices_hint(name, &known),
                    );
                }
            }
        }
        check_calls(reader, &joined(path, "steps"), &tool.steps, &by_name, &names);
        check_calls(reader, &joined(path, "on_failure"), &tool.on_failure, &by_name, &names);
        if reader.format >= 4 && chain_length(tool, &by_name, &mut depths, 0) > MAX_CHAIN {
            let is_run_first = tool.conditions().any(|(_, run_first)| run_first.is_some());
            let (place, key) =
                if is_run_first { (place, "run_first") } else { (joined(path, "steps"), "call") };
            reader.error(
                &place,
                format!("`{key}` leads in a circle, or through over {MAX_CHAIN} tools"),
                format!("follow `{key}` from `{}`, and take one out", tool.name),
            );
        }
    }
    read.into_iter().map(|(_, tool)| tool).collect()
}

/// `declared` has the tools that could not be read too, which have their own errors.
fn check_calls(
    reader: &Reader,
    path: &str,
    steps: &[Step],
    tools: &HashMap<&str, &Tool>,
    declared: &HashMap<String, Vec<String>>,
) {
    for (index, step) in steps.iter().enumerate() {
        let path = format!("{path}[{index}]");
        let first = if step.name.starts_with("if") { "then" } else { "steps" };
        for (key, block) in [first, "else"].into_iter().zip(step.blocks()) {
            check_calls(reader, &joined(&path, key), block, tools, declared);
        }
        let Op::Flow(Flow::Call { tool: name, with }) = &step.op else { continue };
        let Some(callee) = tools.get(name.as_str()) else {
            if !declared.values().flatten().any(|other| other == name) {
                let mut known: Vec<&str> = tools.keys().copied().collect();
                known.sort_unstable();
                reader.error(
                    &joined(&path, "tool"),
                    "this pack has no such tool",
                    choices_hint(name, &known),
                );
            }
            continue;
        };
        let params: Vec<&str> = callee.params.iter().map(|param| &*param.name).collect();
        for (given, _) in with.iter().filter(|(given, _)| !params.contains(&given.as_str())) {
            reader.error(
                &joined(&joined(&path, "with"), given),
                format!("`{name}` has no such parameter"),
                choices_hint(given, &params),
            );
        }
        for missing in callee.params.iter().filter(|param| {
            param.default.is_none() && with.iter().all(|(given, _)| *given != param.name)
        }) {
            reader.error(
                &joined(&path, "with"),
                format!("`{name}` needs `{}`", missing.name),
                "add it",
            );
        }
    }
}

/// A `run_first` tool receives the caller's arguments of the same names.
fn check_helper(reader: &Reader, place: &str, tool: &Tool, helper: &Tool) {
    for wanted in helper.params.iter().filter(|_| reader.format >= 4) {
        let passed = tool.params.iter().find(|param| param.name == wanted.name);
        if passed.map_or(wanted.default.is_none(), |param| param.kind != wanted.kind) {
            let message = format!(
                "`{}` runs first and needs `{}` as {}",
                helper.name,
                wanted.name,
                wanted.kind.in_words()
            );
            reader.error(place, message, "give this tool a parameter of that name and type");
        }
    }
}

fn chain_length<'t>(
    tool: &'t Tool,
    all: &HashMap<&str, &'t Tool>,
    known: &mut HashMap<&'t str, usize>,
    depth: usize,
) -> usize {
    if let Some(&length) = known.get(tool.name.as_str()) {
        return length;
    }
    // A placeholder over the limit, so that a cycle back to this tool is reported.
    known.insert(&tool.name, MAX_CHAIN + 1);
    let helpers = tool.callees().filter_map(|name| all.get(name));
    let below = |helper: &&'t Tool| {
        if depth > MAX_CHAIN { depth } else { chain_length(helper, all, known, depth + 1) }
    };
    let length = 1 + helpers.map(below).max().unwrap_or(0);
    known.insert(&tool.name, length);
    length
}

fn tool(reader: &Reader, value: &Value, path: &str) -> Option<Tool> {
    reader.unread_guards.take();
    let fields = reader.object(value, path, TOOL_KEYS)?;
    let name = fields.required_text("name").filter(|name| {
        let is_valid =
            name.chars().all(|c| c.is_alphanumeric() || c == '_') && name.chars().any(|c| c != '_');
        if !is_valid {
            fields.error(
                "name",
                "it must be made of letters, digits and `_`",
                "write it like `read_document`",
            );
        }
        is_valid
    });
    let risk = fields.required_choice(
        "risk",
        &[Risk::ReadOnly, Risk::Mutating, Risk::High].map(|risk| (risk.name(), risk)),
    );
    let description = fields.text("description");
    let requires_frontmost = fields.flag("requires_frontmost", false);
    let window = fields.choice(
        "window",
        &[("any", WindowScope::Any), ("front", WindowScope::Front), ("same", WindowScope::Same)],
    );
    let params = params(&fields);
    let preconditions = fields
        .list("preconditions", |value, path| steps::precondition(reader, value, path, &params));
    if fields.require("steps") && value["steps"].as_array().is_some_and(Vec::is_empty) {
        fields.error("steps", "it is empty", "add a step");
    }
    let mut known = params.clone();
    let steps = step_list(&fields, "steps", &mut known);
    // A failed call may not have set any variable.
    let on_failure = step_list(&fields, "on_failure", &mut params.clone());
    let checks = fields.list("verify", |value, path| steps::check(reader, value, path, &known));
    let window = window.unwrap_or(WindowScope::Any);
    let unread_guards = reader.unread_guards.take();
    if !unread_guards.is_empty() {
        reader.warn(
            path,
            "this tool will not run, because one of its guards is not read",
            "correct the key named above",
        );
    }
    Some(Tool {
        name: name?,
        description,
        risk: risk?,
        requires_frontmost,
        window,
        params,
        preconditions,
        steps,
        checks,
        on_failure,
        unread_guards,
    })
}

fn step_list(tool: &Fields, key: &'static str, known: &mut Vec<Param>) -> Vec<Step> {
    let mut has_acted = false;
    tool.list(key, |value, path| {
        let step = steps::step(tool.reader, value, path, known);
        if !has_acted && step.as_ref().is_some_and(|step| step.in_dialog) {
            tool.reader.error(
                &joined(path, "in_dialog"),
                "no earlier step could have opened a dialog",
                "add the step that opens it",
            );
        }
        has_acted |=
            step.as_ref().is_none_or(|step| step.op.acts() || matches!(step.op, Op::Flow(_)));
        step
    })
}

fn params(tool: &Fields) -> Vec<Param> {
    let reader = tool.reader;
    let path = tool.at("params");
    let all = tool
        .get("params")
        .and_then(|value| value.as_object().or_else(|| reader.mistyped(value, &path, "an object")));
    all.into_iter()
        .flatten()
        .map(|(name, value)| param(reader, name, value, &joined(&path, name)))
        .collect()
}

/// Returns a parameter even if it is invalid, so that its uses are not reported as errors too.
fn param(reader: &Reader, name: &str, value: &Value, path: &str) -> Param {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-');
    if !(1..=64).contains(&name.len()) || !name.chars().all(is_allowed) {
        reader.error(
            path,
            "a name has 1 to 64 ASCII letters, digits, `_`, `.` or `-`",
            "rename it",
        );
    }
    let mut param = Param::plain(name, Kind::String);
    let Some(fields) = reader.object(value, path, PARAM_KEYS) else { return param };
    param.kind = fields.choice("type", &Kind::NAMES).unwrap_or(Kind::String);
    if param.kind == Kind::List {
        reader.allows(&fields.at("type"), "a list", 5);
    }
    param.description = fields.text("description");
    let kind = param.kind;
    let typed = |value: &Value, path: &str| match scalar(reader, value, path)? {
        found if found.kind == kind || (found.kind, kind) == (Kind::Integer, Kind::Number) => {
            Some(Scalar { kind, ..found })
        }
        _ => reader.mistyped(value, path, kind.in_words()),
    };
    if fields.get("enum").is_some() {
        param.choices = fields.list("enum", typed);
        check_choices(&fields, &param);
    }
    [param.default, param.example] = ["default", "example"].map(|key| {
        let found = typed(fields.get(key)?, &fields.at(key))?;
        if !param.admits(&found) {
            fields.error(key, "it is not one of the `enum` values", "pick one of them");
        }
        Some(found)
    });
    param
}

fn check_choices(fields: &Fields, param: &Param) {
    let choices = &param.choices;
    let is_clean = |choice: &Scalar| {
        (1..=MAX_CHOICE_CHARACTERS).contains(&choice.text.chars().count())
            && !choice.text.chars().any(is_unsafe)
    };
    let given = fields.get("enum").and_then(Value::as_array).map_or(1, Vec::len);
    let fault = if param.kind == Kind::List {
        "a list cannot have one".to_owned()
    } else if param.kind == Kind::Boolean {
        "a boolean has its two values already".to_owned()
    } else if !(1..=MAX_CHOICES).contains(&given) {
        format!("it must have 1 to {MAX_CHOICES} values")
    } else if (1..choices.len()).any(|at| choices[..at].contains(&choices[at])) {
        "a value is listed twice".to_owned()
    } else if !choices.iter().all(is_clean) {
        format!("a value has 1 to {MAX_CHOICE_CHARACTERS} characters, and no control character")
    } else {
        return;
    };
    fields.error("enum", fault, "correct the list, or remove it");
}
