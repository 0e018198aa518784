//! Explains why an anchor did not resolve, and why a new one is fragile.

use serde::{Deserialize, Serialize};

use super::diagnosis::{Cause, MIN_SIMILARITY, diagnose};
use super::heal::is_reworded;
use super::language::in_language_of;
use super::matcher::Matcher;
use super::model::{Anchor, Need};
use super::resolve::decide;
use super::row_text::Reading;
use super::rule::Rule;
use super::view::View;
use super::{ancestors, legacy};
use crate::base::text::shortened;
use crate::tree::{Bounds, NodeId, Role, label};

const MAX_CANDIDATES: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Explanation {
    pub wanted: String,
    /// Why nothing was bound. Empty if something was.
    pub reason: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The path of what the element has probably become.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probably_at: Option<String>,
    /// The edit that would mend the pack, or what to do in the app.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub remedy: String,
    pub candidates: Vec<Candidate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Candidate {
    pub at: String,
    pub element: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bounds: Option<Bounds>,
    pub rule: String,
    pub reason: String,
}

impl Explanation {
    pub fn lines(&self) -> Vec<String> {
        let reason = (!self.reason.is_empty()).then(|| format!("cause: {}", self.reason));
        let remedy = (!self.remedy.is_empty()).then(|| format!("fix: {}", self.remedy));
        let candidates = (self.candidates.iter())
            .map(|c| format!("  not {} at {}: {} [{}]", c.element, c.at, c.reason, c.rule));
        reason
            .into_iter()
            .chain([format!("wanted: {}", self.wanted)])
            .chain(candidates)
            .chain(remedy)
            .collect()
    }
}

/// Without `with_text`, the only app text in the result is the anchor's own label.
pub fn explain(view: &View, anchor: &Anchor, with_text: bool) -> Explanation {
    let diagnosis = diagnose(view, anchor);
    let reason = diagnosis.as_ref().map(|found| match with_text {
        true => found.describe(view, anchor),
        false => found.cause.in_words().to_owned(),
    });
    Explanation {
        wanted: if with_text { wanted(&legacy::upgraded(anchor)) } else { anchor.describe() },
        reason: reason.unwrap_or_default(),
        probably_at: diagnosis.as_ref().and_then(|found| Some(view.tree.path(found.element?))),
        cause: diagnosis.map(|found| found.cause),
        remedy: String::new(),
        candidates: in_language_of(view, anchor, |view| candidates(view, anchor, with_text)),
    }
}

/// The remedy costs several resolutions, and holds the app's text.
pub fn explain_with_remedy(view: &View, anchor: &Anchor) -> Explanation {
    let remedy = diagnose(view, anchor).map(|found| found.remedy(view, anchor));
    Explanation { remedy: remedy.unwrap_or_default(), ..explain(view, anchor, true) }
}

fn candidates(view: &View, anchor: &Anchor, with_text: bool) -> Vec<Candidate> {
    let tree = view.tree;
    let anchor = legacy::upgraded(anchor);
    let matcher = Matcher::new(view, &anchor);
    let decision = decide(view, &anchor, &matcher);
    let similarity = |id: NodeId| {
        let live = shortened(tree.label(id), 80);
        let all = matcher
            .labels
            .iter()
            .map(|text| strsim::normalized_levenshtein(&shortened(text, 80), &live));
        all.fold(0.0, f64::max)
    };
    let mut near: Vec<(Rule, f64, NodeId)> = (tree.ids())
        .filter(|&id| Some(id) != decision.outcome.node() && tree[id].role != Role::Password)
        .map(|id| (matcher.check(id).err().unwrap_or(decision.rule), similarity(id), id))
        .filter(|&(rule, similarity, id)| match rule {
            Rule::Role => similarity == 1.0 && tree[id].role.is_control(),
            Rule::Label => {
                similarity >= MIN_SIMILARITY
                    || matcher.labels.iter().any(|old| is_reworded(old, tree.label(id)))
            }
            _ => true,
        })
        .collect();
    // A candidate that passed more rules is a closer match.
    near.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    let candidate = |&(rule, similarity, id): &(Rule, f64, NodeId)| Candidate {
        at: tree.path(id),
        element: match (with_text, similarity == 1.0) {
            (true, _) => with_location(view, id),
            (false, true) => tree.describe(id),
            (false, false) => tree[id].role.name().to_owned(),
        },
        bounds: tree[id].placed(),
        rule: rule.name().to_owned(),
        reason: rule.to_string(),
    };
    near.iter().take(MAX_CANDIDATES).map(candidate).collect()
}

pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", shortened(text, 60))
}

/// Describes the element and the row or labelled ancestor that contains it.
pub fn with_location(view: &View, id: NodeId) -> String {
    let tree = view.tree;
    let mut text = tree.describe(id);
    let row = view.rows.of(id).map_or(&[][..], |row| view.rows.texts(tree, row, Reading::Shown));
    let others = row.iter().filter(|other| other.plain && other.text != tree.label(id));
    let names: Vec<String> = others.take(3).map(|other| quoted(&other.text)).collect();
    if !names.is_empty() {
        text += &format!(" in the row {}", names.join(", "));
    } else if let Some(&(up, _)) =
        ancestors::of(view, id).iter().rfind(|(_, label)| !label.is_empty())
    {
        text += &format!(" in {}", tree.describe(up));
    } else if let Some(window) =
        view.window(id).filter(|&up| up != id && tree.windows().count() > 1)
    {
        text += &format!(" in {}", tree.describe(window));
    }
    text
}

pub(super) fn relations(anchor: &Anchor) -> impl Iterator<Item = String> {
    anchor.relations().map(|(key, link)| {
        let names =
            link.labels.iter().chain(&link.label_patterns).chain([&link.identifier, &link.role]);
        let words = match key {
            "has" => "with",
            "column" => "in the column",
            key => key,
        };
        format!(
            "{words} {}",
            quoted(names.into_iter().find(|name| !name.is_empty()).map_or("", String::as_str))
        )
    })
}

fn wanted(anchor: &Anchor) -> String {
    let mut text = anchor.describe();
    if !anchor.identifier.is_empty() {
        text += &format!(" with identifier {}", quoted(&anchor.identifier));
    }
    for (offset, neighbour) in &anchor.beside {
        text += &format!(" {} {}", if *offset < 0 { "after" } else { "before" }, quoted(neighbour));
    }
    if let Some(row) = anchor.row.as_ref().filter(|row| !row.texts.is_empty()) {
        let names: Vec<String> = row.texts.iter().map(|text| quoted(text)).collect();
        text += &format!(" in the row {}", names.join(", "));
    }
    for relation in relations(anchor) {
        text += &format!(" {relation}");
    }
    for link in anchor.within.iter().rev().chain(&anchor.front_tab) {
        if let Some(name) = link.labels.first() {
            text += &format!(" in {}", label::describe(&link.role, name));
        }
    }
    if !anchor.window_title.is_empty() {
        text += &format!(" in window {}", quoted(&anchor.window_title));
    }
    text
}

impl Anchor {
    /// Describes the element in full, for a person to read.
    pub fn in_words(&self) -> String {
        let others: Vec<String> =
            self.labels().skip(1).map(|text| format!(" or {}", quoted(text))).collect();
        let mut anchor = legacy::upgraded(self).into_owned();
        if self.family() == Role::Window {
            anchor.window_title.clear();
        }
        let name = match self.is_hand_written() && self.labels().next().is_none() {
            true => format!("the {}", self.role_in_words()),
            false => self.describe() + &others.concat(),
        };
        let class = (!self.class.is_empty()).then(|| format!(" of class {}", quoted(&self.class)));
        let inside = self.inside.as_ref().map(|name| format!(" inside {{{name}}}"));
        let nth = self.nth.as_ref().map(|nth| format!(" (match {nth})"));
        let shown = self.shown_only.then(|| " (among those shown)".to_owned());
        let name: String = [Some(name), class, inside, nth, shown].into_iter().flatten().collect();
        wanted(&anchor).replacen(&self.describe(), &name, 1)
    }

    /// The same description as (heading, value) pairs, for comparing two anchors.
    pub fn facts(&self) -> [(&'static str, String); 7] {
        let anchor = legacy::upgraded(self);
        let listed = |texts: &mut dyn Iterator<Item = &str>| {
            texts.map(quoted).collect::<Vec<_>>().join(" or ")
        };
        let link = |link: &super::model::Link| {
            format!("{} {}", link.role, listed(&mut link.labels.iter().map(String::as_str)))
                .trim()
                .to_owned()
        };
        let near = anchor.row.iter().flat_map(|row| &row.texts).chain(anchor.beside.values());
        let inside = anchor.within.iter().chain(&anchor.front_tab).map(link);
        let twin =
            anchor.twin.iter().map(|twin| format!("position {} of {}", twin.index + 1, twin.of));
        let attributes = anchor.attributes.iter().map(|(key, value)| format!("{key}={value}"));
        [
            ("role", Role::parse(&anchor.role).name().to_owned()),
            ("label", listed(&mut anchor.labels())),
            ("identifier", anchor.identifier.clone()),
            ("inside", inside.collect::<Vec<_>>().join(" > ")),
            (
                "beside",
                near.map(|text| quoted(text))
                    .chain(relations(&anchor))
                    .collect::<Vec<_>>()
                    .join(", "),
            ),
            ("told apart by", twin.chain(attributes).collect::<Vec<_>>().join(", ")),
            ("window", shortened(&anchor.window_title, 60)),
        ]
    }
}

/// Why an anchor is likely to break, and how to fix that.
pub struct Fragility {
    pub cause: &'static str,
    pub remedy: &'static str,
}

pub fn fragility(view: &View, target: NodeId, anchor: &Anchor) -> Option<Fragility> {
    const NAME_IT: &str = "give it a label or a stable identifier in the app, or anchor a menu item that does the same";
    let (cause, remedy) = if anchor.ambiguous {
        (
            "it has an identical element in another row, tab or window, so it will never resolve",
            "record it while its row's text, or the title of its tab or window, is unique",
        )
    } else if !view.tree.is_shown(target) {
        (
            "the element is hidden, and resolves only while it is shown",
            "bring it into view and record it again",
        )
    } else if view.tree.is_truncated()
        && (view.row_of(target).is_some() || super::may_be_unseen(view, anchor))
    {
        (
            "the tree is truncated, so a twin may have been missed",
            "record it while the app shows less",
        )
    } else if anchor.twin.is_some() {
        ("only its order identifies it, so adding or removing a twin breaks it", NAME_IT)
    } else if anchor.needs(Need::Place) {
        ("only its position identifies it, so adding or removing a sibling breaks it", NAME_IT)
    } else if anchor.needs(Need::WindowTitle) {
        (
            "it is tied to its window's title, so it is lost when the title changes",
            "if any such window will do, remove \"window_title\" from `needs`",
        )
    } else if anchor.row.as_ref().is_some_and(|row| !row.texts.is_empty() && !row.others.is_empty())
    {
        (
            "it is lost when any text of its row is replaced",
            "if the texts in `row.texts` always name the row, remove `row.others`",
        )
    } else if anchor.identifier.is_empty()
        && anchor.labels.iter().any(|text| {
            label::without_counter(text).contains(char::is_numeric) && label::is_wordy(text)
        })
    {
        (
            "its label holds a number, and it is lost if that changes",
            "list each label that it can have",
        )
    } else {
        return None;
    };
    Some(Fragility { cause, remedy })
}
