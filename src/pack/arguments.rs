//! A tool's parameters, and the checking of a call's arguments against them.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Tool;
use crate::base::text::{choices_hint, counted, shortened};
use crate::base::{ErrorKind, Problem, Result};

#[derive(Clone)]
pub struct Param {
    pub name: String,
    pub kind: Kind,
    pub description: String,
    /// The allowed values. If empty, any value of the right kind is allowed.
    pub choices: Vec<Scalar>,
    /// A parameter with a default is optional.
    pub default: Option<Scalar>,
    pub example: Option<Scalar>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    String,
    Number,
    Integer,
    Boolean,
}

impl Kind {
    pub const NAMES: [(&str, Self); 4] = [
        ("string", Self::String),
        ("number", Self::Number),
        ("integer", Self::Integer),
        ("boolean", Self::Boolean),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    pub(super) fn in_words(self) -> &'static str {
        ["a string", "a number", "a whole number", "true or false"][self as usize]
    }
}

/// A typed value. A number keeps its original digits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub kind: Kind,
    pub text: String,
}

impl Scalar {
    pub fn parse(kind: Kind, text: &str) -> Option<Self> {
        let bare = text.trim();
        let text = match kind {
            // No accessibility API carries a NUL.
            Kind::String => Some(text).filter(|text| !text.contains('\0'))?,
            Kind::Number => bare.parse::<f64>().is_ok_and(f64::is_finite).then_some(bare)?,
            Kind::Integer => bare.parse::<i64>().is_ok().then_some(bare)?,
            Kind::Boolean => match bare.to_lowercase().as_str() {
                "true" | "1" | "yes" | "on" => "true",
                "false" | "0" | "no" | "off" => "false",
                _ => return None,
            },
        };
        Some(Self { kind, text: text.to_owned() })
    }

    pub fn from_json(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => Self::parse(Kind::String, text),
            Value::Bool(_) => Self::parse(Kind::Boolean, &value.to_string()),
            Value::Number(number) if number.is_i64() => {
                Self::parse(Kind::Integer, &value.to_string())
            }
            // A larger integer has already lost precision in parsing.
            Value::Number(number) if number.as_f64()?.abs() < 9e18 => {
                Self::parse(Kind::Number, &value.to_string())
            }
            _ => None,
        }
    }

    pub fn to_json(&self) -> Value {
        match self.kind {
            Kind::String => self.text.clone().into(),
            Kind::Boolean => (self.text == "true").into(),
            _ => self
                .text
                .parse::<i64>()
                .map_or_else(|_| self.text.parse::<f64>().ok().into(), Value::from),
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        Self::parse(Kind::Boolean, &self.text).map(|truth| truth.text == "true")
    }

    /// Whether an element that shows `live` has this value.
    pub fn is_shown_as(&self, live: &str) -> bool {
        let number = |text: &str| text.trim().parse::<f64>().ok();
        self.text == live
            || match self.kind {
                Kind::String => false,
                Kind::Boolean => Self::parse(Kind::Boolean, live).as_ref() == Some(self),
                Kind::Number | Kind::Integer => {
                    number(live).is_some_and(|live| Some(live) == number(&self.text))
                }
            }
    }
}

impl Param {
    pub(super) fn admits(&self, value: &Scalar) -> bool {
        self.choices.is_empty() || self.choices.iter().any(|choice| choice.is_shown_as(&value.text))
    }

    fn accept(&self, given: Option<&str>) -> Result<Scalar, String> {
        let name = &self.name;
        let Some(given) = given else {
            return self.default.clone().ok_or_else(|| format!("`{name}` is missing"));
        };
        let shown = shortened(given, 60);
        let value = Scalar::parse(self.kind, given).ok_or_else(|| match self.kind {
            Kind::String => format!("`{name}` holds a NUL character"),
            kind => format!("`{name}` must be {}, not `{shown}`", kind.in_words()),
        })?;
        let choices: Vec<&str> = self.choices.iter().map(|choice| choice.text.as_str()).collect();
        match self.admits(&value) {
            true => Ok(value),
            false => {
                Err(format!("`{name}` cannot be `{shown}`; {}", choices_hint(given, &choices)))
            }
        }
    }

    /// As in `folder=Inbox|Sent` or `[limit=50]`.
    pub fn synopsis(&self) -> String {
        let choices: Vec<&str> = self.choices.iter().map(|choice| choice.text.as_str()).collect();
        match &self.default {
            Some(default) => format!("[{}={}]", self.name, default.text),
            None if choices.is_empty() => format!("{}=<{}>", self.name, self.kind.name()),
            None => format!("{}={}", self.name, choices.join("|")),
        }
    }
}

/// A value of the right kind for each of a tool's parameters.
#[derive(Clone, Debug, Default)]
pub struct Arguments(BTreeMap<String, Scalar>);

impl Arguments {
    /// Keys that are not parameters of the tool are ignored.
    pub fn check(tool: &Tool, given: &BTreeMap<String, String>) -> Result<Self> {
        let mut values = BTreeMap::new();
        let mut faults = Vec::new();
        for param in &tool.params {
            match param.accept(given.get(&param.name).map(String::as_str)) {
                Ok(value) => drop(values.insert(param.name.clone(), value)),
                Err(fault) => faults.push(fault),
            }
        }
        let arguments = Self(values);
        if faults.is_empty() {
            faults = arguments.faults_in(tool);
        }
        if faults.is_empty() {
            return Ok(arguments);
        }
        let synopsis: Vec<String> = tool.params.iter().map(Param::synopsis).collect();
        Err(Problem::invalid(
            ErrorKind::BadArguments,
            format!("{} has {}", tool.name, counted(faults.len(), "bad argument")),
        )
        .evidence(faults)
        .hint(format!("it takes {}", synopsis.join(" "))))
    }

    /// The arguments that the harness and `verify` use. A missing example gets a placeholder.
    pub fn examples(tool: &Tool) -> BTreeMap<String, String> {
        let example = |param: &Param| {
            let known = param.example.as_ref().or(param.default.as_ref()).or(param.choices.first());
            let text = known.map(|value| value.text.clone()).unwrap_or_else(|| match param.kind {
                Kind::String => format!("vent harness probe ({})", param.name),
                _ => "1".to_owned(),
            });
            (param.name.clone(), text)
        };
        tool.params.iter().map(example).collect()
    }

    /// Values of the right kind that the tool's steps still cannot use.
    fn faults_in(&self, tool: &Tool) -> Vec<String> {
        let mut faults: Vec<String> =
            tool.targets().filter_map(|target| target.fault_with(self)).collect();
        for step in &tool.steps {
            if let super::Op::ReadRows { offset, limit, .. } = &step.op {
                for (operand, least) in [(offset, 0), (limit, 1)] {
                    let is_low = |operand: &&super::Operand| {
                        operand.count(self).is_none_or(|count| count < least)
                    };
                    faults.extend(operand.iter().find(is_low).map(|low| {
                        format!("`{}` must be at least {least}", low.params().join("`, `"))
                    }));
                }
            }
        }
        faults.sort();
        faults.dedup();
        faults
    }

    pub(super) fn get(&self, name: &str) -> Option<&Scalar> {
        self.0.get(name)
    }

    pub fn texts(&self) -> BTreeMap<String, String> {
        self.0.iter().map(|(name, value)| (name.clone(), value.text.clone())).collect()
    }
}

impl Tool {
    pub fn targets(&self) -> impl Iterator<Item = &super::Target> {
        let of_steps = self.steps.iter().flat_map(|step| {
            step.target
                .iter()
                .chain(step.skip_if.iter().chain(&step.until).map(|condition| &condition.target))
        });
        let conditions = self.conditions().map(|(condition, _)| condition).chain(&self.checks);
        of_steps.chain(conditions.map(|condition| &condition.target))
    }
}
