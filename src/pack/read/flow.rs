//! Reads lists of steps, branches and loops, and keeps track of the variables that are sure to be set.

use super::anchors::operand;
use super::fields::{Fields, joined};
use super::steps;
use crate::pack::{Flow, Items, Kind, MAX_ITEMS, Op, Operand, Param, Step};

const MAX_NESTING: usize = 6;

/// `known` holds the parameters and variables, and gains those that the steps set.
pub fn block(fields: &Fields, key: &str, known: &mut Vec<Param>) -> Vec<Step> {
    if fields.path.matches('[').count() > MAX_NESTING + 1 {
        fields.error(
            key,
            format!("steps nest over {MAX_NESTING} deep"),
            "move some into a tool of their own, and `call` it",
        );
        return Vec::new();
    }
    fields.list(key, |value, path| steps::step(fields.reader, value, path, known))
}

/// A variable may be set again, but keeps its type.
pub fn declare(fields: &Fields, known: &mut Vec<Param>, variable: Param) {
    match known.iter().find(|old| old.name == variable.name) {
        Some(old) if old.kind != variable.kind => {
            fields.error(
                "as",
                format!("`{}` is already {}", old.name, old.kind.in_words()),
                "give it another name",
            );
        }
        Some(_) => {}
        None => known.push(variable),
    }
}

fn body(fields: &Fields, key: &str, mut known: Vec<Param>) -> (Vec<Step>, Vec<Param>) {
    fields.require(key);
    (block(fields, key, &mut known), known)
}

fn bound(fields: &Fields) -> Option<usize> {
    if fields.get("max").is_none() {
        fields.error("max", "a loop needs a bound", "add `max`, the most rounds that it may take");
    }
    fields.count("max", MAX_ITEMS)
}

pub fn read(fields: &Fields, name: &str, known: &mut Vec<Param>) -> Option<Flow> {
    Some(match name {
        "if" => branch(fields, known),
        "if_dialog" => Flow::IfDialog(body(fields, "then", known.clone()).0),
        "for_each" => for_each(fields, known)?,
        "repeat" => {
            let (steps, max) = (body(fields, "steps", known.clone()).0, bound(fields));
            steps::require_conditions(fields, "until");
            Flow::Repeat { steps, max: max? }
        }
        "call" => {
            let path = fields.at("with");
            let with = fields.get("with").and_then(|value| {
                value.as_object().or_else(|| fields.reader.mistyped(value, &path, "an object"))
            });
            let with = with.into_iter().flatten().filter_map(|(name, value)| {
                Some((name.clone(), operand(fields.reader, value, &joined(&path, name), known)?))
            });
            Flow::Call { with: with.collect(), tool: fields.required_text("tool")? }
        }
        _ => Flow::Fail(fields.required_text("message")?),
    })
}

fn branch(fields: &Fields, known: &mut Vec<Param>) -> Flow {
    steps::require_conditions(fields, "when");
    let when = steps::conditions(fields, "when", known);
    let (then, after_then) = body(fields, "then", known.clone());
    let mut after_otherwise = known.clone();
    let otherwise = block(fields, "else", &mut after_otherwise);
    let fails = |steps: &[Step]| {
        steps
            .iter()
            .any(|step| matches!(step.op, Op::Flow(Flow::Fail(_))) && step.skip_if.is_empty())
    };
    let is_in_both = |one: &Param| {
        after_otherwise.iter().any(|other| (&other.name, other.kind) == (&one.name, one.kind))
    };
    *known = match (fails(&then), fails(&otherwise)) {
        (true, _) => after_otherwise.clone(),
        (_, true) => after_then,
        _ => after_then.into_iter().filter(is_in_both).collect(),
    };
    Flow::If { when, waits: fields.get("timeout_s").is_some(), then, otherwise }
}

fn for_each(fields: &Fields, known: &[Param]) -> Option<Flow> {
    let is_list = |list: &Operand| match list {
        Operand::Literal(value) => value.kind == Kind::List,
        Operand::Param(name) => {
            known.iter().any(|param| param.name == *name && param.kind == Kind::List)
        }
        Operand::Template(_) => false,
    };
    let items = match (fields.get("in"), fields.get("anchor")) {
        (None, Some(anchor)) => {
            if ["nth", "twin"].iter().any(|key| anchor.get(key).is_some()) {
                fields.error(
                    "anchor",
                    "it means one element by its position",
                    "remove `nth` or `twin`",
                );
            }
            Some(Items::Matches)
        }
        (Some(list), None) => {
            operand(fields.reader, list, &fields.at("in"), known).and_then(|list| {
                if !is_list(&list) {
                    fields.error(
                        "in",
                        "it is not a list",
                        "give a parameter or a value of type `array`",
                    );
                }
                is_list(&list).then_some(Items::List(list))
            })
        }
        _ => {
            fields.reader.error(
                &fields.path,
                "it needs either `in` or `anchor`",
                "give a list as `in`, or the elements as `anchor`",
            );
            None
        }
    };
    let name = fields.required_text("as").unwrap_or_default();
    let mut inner = known.to_vec();
    declare(fields, &mut inner, Param::plain(&name, Kind::String));
    let open = fields.reader.loops.borrow().len();
    fields.reader.loops.borrow_mut().extend(fields.get("anchor").map(|_| name.clone()));
    let (steps, max) = (body(fields, "steps", inner).0, bound(fields));
    fields.reader.loops.borrow_mut().truncate(open);
    Some(Flow::ForEach { name, items: items?, steps, max: max? })
}
