//! A tool's parameters, and the checking of a call's arguments against them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::Tool;
use crate::base::text::{choices_hint, counted, shortened};
use crate::base::{ErrorKind, Problem, Result};

/// The most items in a list, and the most rounds of a loop.
pub const MAX_ITEMS: usize = 1000;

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
    /// Of strings. Its text is a JSON array.
    List,
}

impl Kind {
    pub const NAMES: [(&str, Self); 5] = [
        ("string", Self::String),
        ("number", Self::Number),
        ("integer", Self::Integer),
        ("boolean", Self::Boolean),
        ("array", Self::List),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    pub(super) fn in_words(self) -> &'static str {
        [
            "a string",
            "a number",
            "a whole number",
            "true or false",
            "a JSON list of at most 1,000 strings",
        ][self as usize]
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
            Kind::List => return Self::list(serde_json::from_str(bare).ok()?),
        };
        Some(Self { kind, text: text.to_owned() })
    }

    pub fn list(items: Vec<String>) -> Option<Self> {
        let is_valid = items.len() <= MAX_ITEMS && !items.iter().any(|item| item.contains('\0'));
        is_valid.then(|| Self { kind: Kind::List, text: Value::from(items).to_string() })
    }

    pub fn items(&self) -> Vec<String> {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    pub fn from_json(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => Self::parse(Kind::String, text),
            Value::Array(_) => Self::parse(Kind::List, &value.to_string()),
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
            Kind::List => self.items().into(),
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
                Kind::String | Kind::List => false,
                Kind::Boolean => Self::parse(Kind::Boolean, live).as_ref() == Some(self),
                Kind::Number | Kind::Integer => {
                    // As floats, two long integers could be equal.
                    let [whole, own] =
                        [live, &self.text].map(|text| text.trim().parse::<i128>().ok());
                    whole.zip(own).is_none_or(|(whole, own)| whole == own)
                        && number(live).is_some_and(|live| Some(live) == number(&self.text))
                }
            }
    }
}

impl Param {
    pub fn plain(name: &str, kind: Kind) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            description: String::new(),
            choices: Vec::new(),
            default: None,
            example: None,
        }
    }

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

/// A value of the right kind for each of a tool's parameters, and for each variable that its steps have set.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    values: BTreeMap<String, Scalar>,
    /// The names whose text was read from the app, which may be hostile.
    untrusted: BTreeSet<String>,
}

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
        let arguments = Self { values, untrusted: BTreeSet::new() };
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
                Kind::List => "[]".to_owned(),
                _ => "1".to_owned(),
            });
            (param.name.clone(), text)
        };
        tool.params.iter().map(example).collect()
    }

    /// Values of the right kind that the tool's steps still cannot use.
    fn faults_in(&self, tool: &Tool) -> Vec<String> {
        let mut faults: Vec<String> = tool
            .targets()
            .filter(|target| target.is_known_from(self))
            .filter_map(|target| target.fault_with(self))
            .collect();
        for step in tool.all_steps() {
            if let super::Op::ReadRows { offset, limit, .. } = &step.op {
                for (operand, least) in [(offset, 0), (limit, 1)] {
                    let is_low = |operand: &&super::Operand| {
                        operand.params().iter().all(|name| self.get(name).is_some())
                            && operand.count(self).is_none_or(|count| count < least)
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
        self.values.get(name)
    }

    pub fn set(&mut self, name: &str, value: Scalar, is_untrusted: bool) {
        self.values.insert(name.to_owned(), value);
        self.untrusted.extend(is_untrusted.then(|| name.to_owned()));
    }

    /// Gives a loop's variable the value that the name had before the loop.
    pub fn restore(&mut self, name: &str, before: &Self) {
        self.values.extend(before.get(name).map(|value| (name.to_owned(), value.clone())));
    }

    /// Those of the same names, for a tool that is run first.
    pub fn passed_to(&self, helper: &Tool) -> Result<Self> {
        Ok(Self { untrusted: self.untrusted.clone(), ..Self::check(helper, &self.texts())? })
    }

    pub fn is_untrusted(&self, operand: &super::Operand) -> bool {
        operand.params().iter().any(|&name| self.untrusted.contains(name))
    }

    pub fn texts(&self) -> BTreeMap<String, String> {
        self.values.iter().map(|(name, value)| (name.clone(), value.text.clone())).collect()
    }
}
