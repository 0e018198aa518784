//! Reads a translated tree in an anchor's language, by the translations that its elements carry.
//!
//! The usual rules then apply, so a translation that fits two controls makes them lookalikes.

use std::collections::HashSet;

use serde_json::Value;

use super::model::Anchor;
use super::naming::digest;
use super::view::View;
use crate::base::text::fits_pattern;
use crate::tree::{NodeId, Role, Tree, label};

/// Every text, pattern and digest in an anchor.
#[derive(Default)]
struct Mentions {
    texts: HashSet<String>,
    patterns: Vec<String>,
    digests: HashSet<String>,
}

fn stem(text: &str) -> String {
    label::without_counter(&label::without_edit_mark(text)).to_owned()
}

impl Mentions {
    fn add(&mut self, key: &str, value: &Value) {
        match (key, value) {
            (_, Value::Array(items)) => items.iter().for_each(|item| self.add(key, item)),
            ("beside", Value::Object(map)) => {
                map.values().for_each(|text| self.add("labels", text))
            }
            (_, Value::Object(map)) => map.iter().for_each(|(key, inner)| self.add(key, inner)),
            ("label_patterns", Value::String(text)) => self.patterns.push(label::fold(text)),
            ("labels" | "label" | "texts" | "window_title", Value::String(text)) => {
                self.texts.insert(stem(&label::fold(text)));
            }
            (
                "sample" | "peers" | "others" | "company" | "around" | "heading" | "message"
                | "tabs" | "holds" | "flanks",
                Value::String(text),
            ) => {
                self.digests
                    .extend(text.split(' ').map(|word| word.trim_start_matches('~').to_owned()));
            }
            _ => {}
        }
    }

    /// 2 for a text that the anchor spells out, 1 for one whose digest it has, and otherwise 0.
    fn weight(&self, text: &str) -> u8 {
        let stem = stem(text);
        if self.texts.contains(&stem)
            || self
                .patterns
                .iter()
                .any(|pattern| fits_pattern(pattern, text) || fits_pattern(pattern, &stem))
        {
            return 2;
        }
        [&stem, &stem.to_lowercase()].iter().any(|text| self.digests.contains(&digest(text))).into()
    }
}

/// Calls `then` with a view in which each element has that one of its labels which the anchor mentions.
pub(super) fn in_language_of<T>(view: &View, anchor: &Anchor, then: impl FnOnce(&View) -> T) -> T {
    let tree = view.tree;
    if !view.has_translations {
        return then(view);
    }
    let mut mentions = Mentions::default();
    mentions.add("", &serde_json::to_value(anchor).unwrap_or_default());
    // An argument names a row or a document as the app shows it.
    let is_content =
        |id: NodeId| anchor.is_filled && (view.rows.of(id).is_some() || tree[id].role == Role::Tab);
    let weigh = |id: NodeId| {
        let others = tree[id].translations.iter().rev().filter(|_| !is_content(id));
        let (weight, best) = others
            .map(|text| (mentions.weight(text), text.as_str()))
            .max_by_key(|(weight, _)| *weight)?;
        Some((mentions.weight(tree.label(id)), weight, best))
    };
    let weights: Vec<Option<(u8, u8, &str)>> = tree.ids().map(weigh).collect();
    let balance: i64 =
        weights.iter().flatten().map(|(live, other, _)| other.cmp(live) as i64).sum();
    // To an English anchor, the German "Links" must read as "Left".
    let is_non_english = balance > 0;
    let choose = |id: NodeId| {
        weights[id]
            .filter(|&(live, other, _)| other > live || (is_non_english && other < live))
            .map(|(.., text)| text)
    };
    then(&View::new(&tree.relabelled(choose)))
}

/// The tree as its app's source code words it. An anchor that is recorded there holds in any language.
pub(super) fn untranslated(tree: &Tree) -> Tree {
    tree.relabelled(|id| tree[id].translations.first().map(String::as_str))
}
