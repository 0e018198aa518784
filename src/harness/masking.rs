//! Replaces the private text of a tree, so that it can be sent to someone else.
//!
//! All text is private unless the app's catalogues or the pack have it. Each private word gets a distinct
//! placeholder, so equal texts stay equal and different texts stay different.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::anchor::View;
use crate::backend::App;
use crate::base::text::fits_pattern;
use crate::pack::Pack;
use crate::tree::{Node, NodeId, Role, Tree, label};

/// The attributes whose values come from a toolkit or a standard.
const TECHNICAL: [&str; 10] = [
    "tag",
    "xml-roles",
    "text-input-type",
    "display",
    "level",
    "posinset",
    "setsize",
    "rowcount",
    "rowindex",
    "colindex",
];

const MASKED_NUMBERS: std::ops::Range<usize> = 70_000..80_000;

pub struct Masked {
    pub tree: Tree,
    /// The offered texts that the tree has.
    pub remaining: Vec<String>,
    /// Texts that look private, but are kept because a verdict depends on them.
    pub needed: Vec<String>,
}

/// Words, and the spaces and ASCII signs between them.
fn pieces(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let is_word = |c: char| !c.is_ascii_punctuation() && !c.is_whitespace();
    let mut rest = text;
    std::iter::from_fn(move || {
        let kind = is_word(rest.chars().next()?);
        let piece;
        (piece, rest) = rest.split_at(rest.find(|c| is_word(c) != kind).unwrap_or(rest.len()));
        Some((piece, kind))
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).filter(|(_, is_word)| *is_word).map(|(word, _)| word)
}

/// Each text of a node that may be private.
fn texts_of(node: &mut Node) -> impl Iterator<Item = &mut String> {
    let is_state =
        node.is_toggle() || matches!(node.role, Role::Tab | Role::ScrollBar | Role::Separator);
    let value = Some(&mut node.value).filter(|value| !is_state || value.parse::<f64>().is_err());
    let attributes =
        node.attributes.iter_mut().filter(|(key, _)| !TECHNICAL.contains(&key.as_str()));
    // An app's own actions are named by sentences.
    let actions = node.actions.iter_mut().filter(|name| name.contains(' '));
    let all =
        [&mut node.name, &mut node.description, &mut node.identifier].into_iter().chain(value);
    all.chain(&mut node.translations)
        .chain(attributes.map(|(_, value)| value))
        .chain(actions)
        .filter(|text| !text.is_empty())
}

/// A toolkit's class name, or a key of a keypad.
fn is_technical(tree: &Tree, id: NodeId) -> bool {
    let name = &tree[id].name;
    let is_class = label::is_widget_class(name) && name != tree.label(id);
    is_class || (tree.role(id).family() == &Role::Button && tree.label(id).chars().count() == 1)
}

/// Whether the text has one of the placeholders for words or numbers.
pub fn is_masked(text: &str) -> bool {
    let is_letters = |rest: &str| {
        (1..=4).contains(&rest.len()) && rest.bytes().all(|byte| byte.is_ascii_lowercase())
    };
    words(text).any(|word| {
        word.strip_prefix("xx").is_some_and(is_letters)
            || word.parse().is_ok_and(|number| MASKED_NUMBERS.contains(&number))
    })
}

/// Whether the element's label is unlikely to be private, so that it may be kept for a person to read.
pub fn may_be_offered(view: &View, id: NodeId) -> bool {
    let tree = view.tree();
    let text = tree.label(id);
    matches!(tree.role(id).family(), Role::Button | Role::MenuItem | Role::TextField)
        && view.row_of(id).is_none()
        && !super::is_in_personal_menu(tree, id)
        && !label::names_a_file(text)
        && !text.contains(['@', '/'])
}

/// Gives a word the same placeholder in every tree that it masks.
#[derive(Default)]
pub struct Masker {
    /// From the app's catalogues.
    own: HashSet<String>,
    /// From the pack.
    named: HashSet<String>,
    app_name: HashSet<String>,
    /// Further texts to keep, which the user is asked to read.
    pub offered: HashSet<String>,
    placeholders: HashMap<String, String>,
    made: usize,
}

impl Masker {
    pub fn new(app: &dyn App, pack: Option<&Pack>) -> Self {
        Self::knowing(app.accessibility().own_texts(), &app.info().name, pack)
    }

    /// `own` are the texts of the app's catalogues.
    pub fn knowing(own: HashSet<String>, app_name: &str, pack: Option<&Pack>) -> Self {
        let names = [app_name].into_iter().chain(pack.map(|pack| pack.app_name.as_str()));
        Self {
            own,
            named: pack.map(Pack::texts).unwrap_or_default(),
            app_name: names.flat_map(words).map(str::to_lowercase).collect(),
            ..Self::default()
        }
    }

    /// They are given in tree order, so they reveal nothing about the words that they replace.
    fn placeholder(&mut self, word: &str, taken: &HashSet<String>) -> &str {
        self.placeholders.entry(word.to_owned()).or_insert_with(|| {
            loop {
                self.made += 1;
                let digits = std::iter::successors(Some(self.made), |rest| {
                    Some(rest / 26).filter(|&rest| rest > 0)
                });
                let placeholder = match word.chars().all(|c| c.is_ascii_digit()) {
                    // A counter stays a counter.
                    true => (MASKED_NUMBERS.start + self.made).to_string(),
                    false => "xx"
                        .chars()
                        .chain(digits.map(|digit| char::from(b'a' + (digit % 26) as u8)))
                        .collect(),
                };
                if !taken.contains(&placeholder) {
                    return placeholder;
                }
            }
        })
    }

    /// The text with its private words replaced.
    fn masked(&mut self, text: &str, taken: &HashSet<String>) -> String {
        let patterns = self
            .named
            .iter()
            .filter(|pattern| pattern.contains('*') && fits_pattern(pattern, text));
        let fitting: HashSet<String> =
            patterns.flat_map(|pattern| words(pattern)).map(str::to_owned).collect();
        let mut masked = String::new();
        for (piece, is_word) in pieces(text) {
            let is_public = !is_word
                || !label::is_legible(piece)
                || fitting.contains(piece)
                || self.app_name.contains(&piece.to_lowercase());
            masked += if is_public { piece } else { self.placeholder(piece, taken) };
        }
        masked
    }

    /// Masks the tree without changing the result of `verdicts`. A private text is kept only if masking
    /// it would change that result.
    pub fn mask<V: PartialEq>(&mut self, tree: &Tree, verdicts: impl Fn(&Tree) -> V) -> Masked {
        let mut texts = Vec::new();
        let mut technical = HashSet::new();
        let mut content = HashSet::new();
        for id in tree.ids() {
            texts.extend(texts_of(&mut tree[id].clone()).map(|text| label::fold(text)));
            technical.extend(is_technical(tree, id).then(|| label::fold(&tree[id].name)));
            content.extend(
                (tree.role(id).is_field() || tree[id].is_edited_text())
                    .then(|| label::fold(&tree[id].value)),
            );
        }
        let taken = texts.iter().flat_map(|text| words(text)).map(str::to_lowercase).collect();
        let mut replacements = BTreeMap::new();
        let mut remaining = BTreeSet::new();
        for text in &texts {
            // What the user typed is theirs, even if the app has the same word.
            let is_known = self.named.contains(text)
                || ((self.own.contains(text) || technical.contains(text))
                    && !content.contains(text));
            if is_known || replacements.contains_key(text.as_str()) {
                continue;
            }
            if self.offered.contains(text) && !content.contains(text) {
                remaining.insert(text.clone());
            } else {
                let masked = self.masked(text, &taken);
                replacements.extend((masked != *text).then_some((text.as_str(), masked)));
            }
        }
        let apply = |hidden: &HashSet<&str>| {
            tree.edited(|_, node| {
                let mut node = node.clone();
                for text in texts_of(&mut node) {
                    let folded = label::fold(text);
                    if hidden.contains(folded.as_str()) {
                        text.clone_from(&replacements[folded.as_str()]);
                    }
                }
                Some(node)
            })
        };
        let wanted = verdicts(tree);
        let private = replacements.keys().copied().collect::<Vec<&str>>();
        let mut hidden = HashSet::new();
        let mut needed = Vec::new();
        let mut batches = vec![&private[..]];
        while let Some(batch) = batches.pop() {
            let more: HashSet<&str> = hidden.iter().chain(batch).copied().collect();
            match batch {
                _ if verdicts(&apply(&more)) == wanted => hidden = more,
                [] => {}
                [text] => needed.push((*text).to_owned()),
                _ => batches.extend(<[_; 2]>::from(batch.split_at(batch.len() / 2))),
            }
        }
        needed.sort();
        Masked { tree: apply(&hidden), remaining: remaining.into_iter().collect(), needed }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::sketch::sketch;

    const TREE: &str = "window Will.txt - Editor
 button Save
 button Reply to Okafor
 button Submit
 button 7
 entry Name =Will.txt #input;value:48213
 link Inbox (12)
 label Dr Okafor
 label Dr Brandt";

    fn masked<V: PartialEq>(verdicts: impl Fn(&Tree) -> V) -> (Masked, Vec<String>) {
        let set = |text: &str| HashSet::from([text.to_owned()]);
        let mut masker = Masker {
            own: set("Save"),
            named: set("Inbox (*)"),
            app_name: set("editor"),
            offered: set("Submit"),
            ..Masker::default()
        };
        let masked = masker.mask(&sketch(TREE), verdicts);
        let labels = masked.tree.ids().map(|id| masked.tree.label(id).to_owned()).collect();
        (masked, labels)
    }

    #[test]
    fn only_what_is_known_to_be_the_app_s_stays_and_equal_texts_stay_equal() {
        let (masked, labels) = masked(|_| ());
        let all = format!("{:?}", masked.tree);
        for private in ["Will", "Okafor", "Brandt", "Reply", "48213", "Inbox (12)"] {
            assert!(!all.contains(private), "{private} in {labels:?}");
        }
        assert_eq!(labels[1], format!("{} - Editor", masked.tree[6].value));
        assert_eq!([&labels[2], &labels[4], &labels[5]], ["Save", "Submit", "7"]);
        assert!(labels[7].starts_with("Inbox (7") && labels[8] != labels[9]);
        assert_eq!([1, 2, 5, 7].map(|at| is_masked(&labels[at])), [true, false, false, true]);
        assert_eq!((masked.remaining, masked.needed), (vec!["Submit".to_owned()], vec![]));
    }

    #[test]
    fn a_text_that_a_verdict_depends_on_stays_and_is_named() {
        let (masked, labels) = masked(|tree| tree.ids().any(|id| tree.label(id) == "Dr Brandt"));
        assert_eq!(masked.needed, ["Dr Brandt"]);
        assert!(!labels.concat().contains("Okafor"));
    }
}
