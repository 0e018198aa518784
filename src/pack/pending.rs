//! Fixes that healing proposed. They wait in the pack until a person promotes them.

use comfy_table::{Table, presets};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Pack;
use super::read::menu_item;
use crate::anchor::Anchor;
use crate::base::Result;
use crate::base::text::printable;

#[derive(Clone)]
pub struct Fix {
    pub original: Anchor,
    pub healed: Anchor,
}

impl Fix {
    /// Old and new side by side, with a star where they differ.
    fn comparison(&self) -> String {
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_header(["", "old", "new"]);
        for ((heading, old), (_, new)) in self.original.facts().into_iter().zip(self.healed.facts())
        {
            if !old.is_empty() || !new.is_empty() {
                let heading = format!("{} {heading}", if old == new { ' ' } else { '*' });
                table.add_row([heading, printable(&old), printable(&new)]);
            }
        }
        table.trim_fmt()
    }
}

impl Pack {
    /// What a person should review before promoting the fix, escaped for printing.
    pub fn account_of(&self, fix: &Fix) -> String {
        let users = self
            .tools
            .iter()
            .filter(|tool| tool.targets().any(|target| target.written.is_same(&fix.original)));
        let users: Vec<String> =
            users.map(|tool| format!("{} ({})", tool.name, tool.risk.name())).collect();
        let notice = self
            .promoted(fix)
            .ok()
            .and_then(|(mended, _)| self.upgrade_notice(mended.format))
            .unwrap_or_default();
        format!(
            "{}\n{}",
            fix.comparison(),
            printable(
                format!("It changes {}: {}. {notice}", self.app_name, users.join(", ")).trim_end()
            )
        )
    }

    /// The pack with the pending fix for `original` removed, or replaced by `healed` if given.
    pub fn with_pending(&self, original: &Anchor, healed: Option<&Anchor>) -> Result<Self> {
        Self::from_document(&self.pending_changed(original, healed))
    }

    fn pending_changed(&self, original: &Anchor, healed: Option<&Anchor>) -> Value {
        let mut document = self.document.clone();
        let written =
            document["healed_pending"].as_array().into_iter().flatten().zip(&self.pending);
        let others = written
            .filter(|(_, fix)| !fix.original.is_same(original))
            .map(|(entry, _)| entry.clone());
        let new = healed.map(|healed| {
            let [(_, role), .., (_, window)] = healed.facts();
            json!({"original": original, "healed": healed, "target_label": healed.labels().last().unwrap_or_default(), "target_role": role, "target_window": window})
        });
        document["healed_pending"] = others.chain(new).collect();
        document
    }

    /// The pack with the fix applied to every matching anchor, and the number of anchors changed.
    pub fn promoted(&self, fix: &Fix) -> Result<(Self, usize)> {
        let mut document = self.pending_changed(&fix.original, None);
        let healed = json!(fix.healed);
        // Use the stored JSON, to keep any fields that vent does not know.
        let written = self
            .pending
            .iter()
            .position(|other| other.original.is_same(&fix.original) && other.healed == fix.healed);
        let healed = written.map_or(&healed, |at| &self.document["healed_pending"][at]["healed"]);
        let count =
            document.get_mut("tools").map_or(0, |tools| replace(tools, &fix.original, healed));
        // Ventriloquist would load such an anchor but ignore most of it, so raise the format.
        if let Some(format) =
            healed["format"].as_u64().filter(|&format| format > self.format.into())
        {
            document["format_version"] = format.into();
        }
        Ok((if count == 0 { self.clone() } else { Self::from_document(&document)? }, count))
    }
}

/// The menu path that is equivalent to the anchor, if there is one.
fn path_of(anchor: &Value) -> Option<Vec<Value>> {
    let links = anchor["within"].as_array()?.iter().skip(1).chain([anchor]);
    let path: Vec<Value> = links.map(|link| link["labels"].clone()).collect();
    (Anchor::deserialize(menu_item(&path)).ok()? == Anchor::deserialize(anchor).ok()?)
        .then_some(path)
}

fn replace(value: &mut Value, original: &Anchor, healed: &Value) -> usize {
    let is_original =
        |value: &Value| Anchor::deserialize(value).is_ok_and(|anchor| anchor.is_same(original));
    match value {
        Value::Array(items) => items.iter_mut().map(|item| replace(item, original, healed)).sum(),
        Value::Object(fields) => (fields.iter_mut())
            .map(|(key, inner)| match (key.as_str(), inner) {
                ("anchor" | "to", inner) if is_original(inner) => {
                    inner.clone_from(healed);
                    1
                }
                ("path", Value::Array(path)) if is_original(&menu_item(path)) => {
                    path_of(healed).map(|mended| *path = mended).into_iter().count()
                }
                (
                    "preconditions" | "steps" | "verify" | "skip_if" | "until" | "when" | "then"
                    | "else" | "on_failure",
                    inner,
                ) => replace(inner, original, healed),
                _ => 0,
            })
            .sum(),
        _ => 0,
    }
}
