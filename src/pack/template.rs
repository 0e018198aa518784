//! Values and anchors that take some of their text from a call's arguments.

use std::borrow::Cow;

use serde_json::Value;

use super::arguments::Kind;
use super::{Arguments, Scalar};
use crate::anchor::Anchor;
use crate::base::text::as_pattern;
use crate::tree::label;

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Literal(Scalar),
    Param(String),
    Template(Vec<Operand>),
}

impl Scalar {
    pub fn string(text: String) -> Self {
        Self { kind: Kind::String, text }
    }
}

impl Operand {
    /// Reads text in which `{name}` is a parameter, and `{{` and `}}` are braces.
    pub fn template(text: &str) -> Result<Self, &'static str> {
        let mut pieces = Vec::new();
        let mut rest = text;
        let literal = |text: &str| Self::Literal(Scalar::string(text.to_owned()));
        while let Some(at) = rest.find(['{', '}']) {
            pieces.push(literal(&rest[..at]));
            let (brace, after) = rest[at..].split_at(1);
            rest = match (after.strip_prefix(brace), after.split_once('}')) {
                (Some(after), _) => {
                    pieces.push(literal(brace));
                    after
                }
                (None, Some((name, after))) if brace == "{" => {
                    pieces.push(Self::Param(name.to_owned()));
                    after
                }
                _ => return Err("a brace has no partner; write `{{` or `}}` for a plain one"),
            };
        }
        pieces.push(literal(rest));
        Ok(Self::Template(pieces))
    }

    pub fn params(&self) -> Vec<&str> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Param(name) => vec![name],
            Self::Template(pieces) => pieces.iter().flat_map(Self::params).collect(),
        }
    }

    /// The text, with each parameter as `stand_in` gives it.
    pub fn render(&self, stand_in: &impl Fn(&str) -> String) -> String {
        match self {
            Self::Literal(value) => value.text.clone(),
            Self::Param(name) => stand_in(name),
            Self::Template(pieces) => pieces.iter().map(|piece| piece.render(stand_in)).collect(),
        }
    }

    pub fn value(&self, arguments: &Arguments) -> Scalar {
        match self {
            Self::Literal(value) => value.clone(),
            Self::Param(name) => {
                arguments.get(name).cloned().unwrap_or_else(|| Scalar::string(String::new()))
            }
            Self::Template(_) => Scalar::string(
                self.render(&|name| Self::Param(name.to_owned()).value(arguments).text),
            ),
        }
    }

    pub fn count(&self, arguments: &Arguments) -> Option<usize> {
        self.value(arguments).text.parse().ok()
    }
}

/// A place in an anchor's JSON whose text comes from arguments.
#[derive(Clone)]
pub(super) struct Slot {
    /// A JSON pointer.
    pub at: String,
    pub operand: Operand,
}

impl Slot {
    fn names_row(&self) -> bool {
        self.at.starts_with("/row/")
    }

    fn is_blank(&self, arguments: &Arguments) -> bool {
        let params = self.operand.params();
        let is_blank = |name: &&str| {
            arguments.get(name).is_none_or(|value| label::fold(&value.text).is_empty())
        };
        !params.is_empty() && params.iter().any(is_blank)
    }
}

/// An anchor as a pack holds it.
#[derive(Clone)]
pub struct Target {
    /// With each parameter's name in the place of its value. Logs and reports show this one.
    pub written: Anchor,
    pub(super) source: Value,
    pub(super) slots: Vec<Slot>,
}

impl Target {
    pub fn takes_arguments(&self) -> bool {
        self.slots.iter().any(|slot| !slot.operand.params().is_empty())
    }

    /// False if it needs a variable that only a step can set.
    pub fn is_known_from(&self, arguments: &Arguments) -> bool {
        let mut names = self.slots.iter().flat_map(|slot| slot.operand.params());
        self.written.inside().is_none() && names.all(|name| arguments.get(name).is_some())
    }

    /// Whether the app's own text chose the element.
    pub fn is_untrusted(&self, arguments: &Arguments) -> bool {
        self.written.inside().is_some()
            || self.slots.iter().any(|slot| arguments.is_untrusted(&slot.operand))
    }

    /// What stands in the element's own labels, identifier, class or position.
    pub fn naming_operands(&self) -> impl Iterator<Item = &Operand> {
        let names = |slot: &&Slot| {
            ["/label", "/identifier", "/class", "/nth"].iter().any(|key| slot.at.starts_with(key))
        };
        self.slots.iter().filter(names).map(|slot| &slot.operand)
    }

    /// Empty text would let the anchor fit anything. Only a row's further text, or a position, may be left out so.
    pub fn fault_with(&self, arguments: &Arguments) -> Option<String> {
        let blank =
            || self.slots.iter().filter(|slot| slot.is_blank(arguments) && slot.at != "/nth");
        let texts = self.source.pointer("/row/texts").and_then(Value::as_array).map_or(0, Vec::len);
        let has_row_name = blank().filter(|slot| slot.names_row()).count() < texts;
        let slot =
            blank().find(|slot| !slot.names_row() || !has_row_name || slot.at == "/row/texts/0")?;
        Some(format!(
            "`{}` names an element, so it cannot be empty",
            slot.operand.params().join("`, `")
        ))
    }

    pub fn anchor(&self, arguments: &Arguments) -> Cow<'_, Anchor> {
        if self.slots.is_empty() {
            return Cow::Borrowed(&self.written);
        }
        let mut source = self.source.clone();
        for slot in &self.slots {
            let quoted = |name: &str| {
                let text = arguments.get(name).map_or("", |value| &value.text);
                if slot.at.contains("/label_patterns/") {
                    as_pattern(text)
                } else {
                    text.to_owned()
                }
            };
            if let Some(place) = source.pointer_mut(&slot.at) {
                *place = if (slot.names_row() || slot.at == "/nth") && slot.is_blank(arguments) {
                    Value::Null
                } else {
                    slot.operand.render(&quoted).into()
                };
            }
        }
        if let Some(texts) = source.pointer_mut("/row/texts").and_then(Value::as_array_mut) {
            texts.retain(Value::is_string);
        }
        let anchor: Anchor =
            serde_json::from_value(source).expect("it was read with other text in these places");
        Cow::Owned(anchor.filled(self.slots.iter().any(Slot::names_row)))
    }
}
