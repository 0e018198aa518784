//! Fixes that healing proposed. They wait in the pack until a person promotes them.

use serde_json::Value;

use super::{FORMAT, Pack, read};
use crate::anchor::Anchor;
use crate::base::{Result, json};

#[derive(Clone)]
pub struct Fix {
    pub original: Anchor,
    pub healed: Anchor,
}

impl Pack {
    /// The pack with the fix put in the place of each same anchor, and how many there were.
    /// A fix that matches none stays in waiting.
    pub fn promoted(&self, fix: usize) -> Result<(Self, usize)> {
        let mut document = self.document.clone();
        let healed = document["healed_pending"][fix]["healed"].clone();
        let count = document
            .get_mut("tools")
            .map_or(0, |tools| replace(tools, &self.pending[fix].original, &healed));
        if let Some(waiting) = document["healed_pending"].as_array_mut().filter(|_| count > 0) {
            waiting.remove(fix);
            // Ventriloquist would load such an anchor and pass over most of its evidence.
            if healed["format"].as_u64() >= Some(FORMAT.into()) {
                document["format_version"] = FORMAT.into();
            }
        }
        Ok((read(&json::compact(&document), "the mended pack").into_pack()?, count))
    }
}

fn replace(value: &mut Value, original: &Anchor, healed: &Value) -> usize {
    let is_original = |value: &Value| {
        serde_json::from_value::<Anchor>(value.clone()).is_ok_and(|own| own.is_same(original))
    };
    match value {
        Value::Array(items) => items.iter_mut().map(|item| replace(item, original, healed)).sum(),
        Value::Object(fields) => (fields.iter_mut())
            .map(|(key, inner)| match key.as_str() {
                "anchor" if is_original(inner) => {
                    inner.clone_from(healed);
                    1
                }
                "preconditions" | "steps" | "verify" | "skip_if" | "until" => {
                    replace(inner, original, healed)
                }
                _ => 0,
            })
            .sum(),
        _ => 0,
    }
}
