//! The stored form of an anchor. `docs/anchors.md` explains each field.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::keys::ANCHOR_KEYS;
use crate::base::text::misspelling_of;
use crate::base::{ErrorKind, Problem, Result, is_default, json};
use crate::tree::{Role, label};

/// Anchors share their version numbers with packs. Formats 1 to 3 are Ventriloquist's.
pub const FORMAT: u32 = 5;
/// The first format whose anchors hold a record of their lookalikes.
const FIRST_RECORDED: u32 = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    /// Absent from Ventriloquist's anchors and from those written by hand.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) format: u32,
    pub(super) role: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) subrole: String,
    #[serde(default)]
    pub(super) identifier: String,
    #[serde(default)]
    pub(super) labels: Vec<String>,
    /// Labels in which `*` stands for any text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) label_patterns: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) description: String,
    /// Attributes that name the element as well as a label does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) attributes: BTreeMap<String, String>,
    #[serde(default)]
    pub(super) window_title: String,
    /// The labelled or structural ancestors, outermost first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) within: Vec<Link>,
    /// A digest of the roles of all its ancestors but plain groups, if only that excluded a lookalike.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) path: String,
    /// The selected tab, for a page that is not a child of its tab.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) front_tab: Option<Link>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) row: Option<Row>,
    /// Something that the element holds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) has: Option<Box<Link>>,
    /// The header of its column.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) column: Option<Box<Link>>,
    /// A heading whose section it is in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) under: Option<Box<Link>>,
    /// The nearest text before it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) after: Option<Box<Link>>,
    /// One of its CSS classes, for an element on a page that has no other name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) class: String,
    /// Which of several matches is meant: a number from 1, or `last`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) nth: Option<serde_json::Value>,
    /// The variable of a `for_each`. The caller gives that loop's current element the attribute `LOOP_ELEMENT`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) inside: Option<String>,
    /// Twins on hidden pages do not count, and neither do the rows that a list has not built.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) shown_only: bool,
    /// The text of neighbours, by their distance. The one just before is -1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) beside: BTreeMap<i32, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) needs: Vec<Need>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) twin: Option<Twin>,
    /// Nothing distinguished the element when it was recorded, so the anchor never resolves.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) ambiguous: bool,
    /// No other control had its label when it was recorded. Only healing and messages use this.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) unique_label: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) place: Option<Place>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) region: Region,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) window: Option<Window>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) chain: Vec<ChainLink>,
    /// Some of its text came from a call's arguments, so near matches do not count.
    #[serde(skip)]
    pub(super) is_filled: bool,
    #[serde(flatten)]
    pub(super) unknown: serde_json::Map<String, serde_json::Value>,
}

/// An ancestor, or another element that the anchor is related to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Link {
    /// Only an ancestor must have one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub role: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub labels: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub label_patterns: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub identifier: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub class: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub place: Option<Place>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub has: Option<Box<Link>>,
}

impl Link {
    fn names_nothing(&self) -> bool {
        let names = self.labels.iter().chain(&self.label_patterns).chain([
            &self.identifier,
            &self.class,
            &self.role,
        ]);
        names.into_iter().all(|name| label::fold(name).is_empty())
    }
}

/// One element on an old anchor's path from the application to the target, both included.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct ChainLink {
    pub role: String,
    #[serde(default)]
    pub label: String,
    #[serde(default)]
    pub identifier: String,
    /// The index among siblings of the same role.
    #[serde(default)]
    pub ordinal: i64,
    #[serde(default)]
    index: i64,
    #[serde(default)]
    pub subrole: String,
}

impl ChainLink {
    pub(super) fn role(&self) -> Role {
        Role::with_subrole(&self.role, &self.subrole)
    }

    /// Without the fields that differ between two recordings of one element.
    pub(super) fn bare(&self) -> Self {
        Self { index: 0, subrole: String::new(), ..self.clone() }
    }
}

/// The row or card that the element belongs to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Row {
    /// The fewest texts that named the row.
    #[serde(skip_serializing_if = "is_default")]
    pub texts: Vec<String>,
    /// Digests of its other texts, which may disappear but not change.
    #[serde(skip_serializing_if = "is_default")]
    pub others: String,
    /// If one text is the row's key: a digest of its column's header, or of "" without one.
    #[serde(skip_serializing_if = "is_default")]
    pub key: String,
    /// Digests of all those texts in their order, which may change only with the column headers.
    #[serde(skip_serializing_if = "is_default")]
    pub order: String,
    /// A digest of the column headers.
    #[serde(skip_serializing_if = "is_default")]
    pub headers: String,
    /// For a row that has only fields: a digest of the first one's value.
    #[serde(skip_serializing_if = "is_default")]
    pub value: String,
    /// Digests of the names of nearby rows, by which its list is known under another title.
    #[serde(skip_serializing_if = "is_default")]
    pub peers: String,
    /// How many texts it had.
    #[serde(skip_serializing_if = "is_default")]
    pub size: usize,
    /// For a card, which has no row role: how many groups above the element it is.
    #[serde(skip_serializing_if = "is_default")]
    pub reach: usize,
    /// The card had no lookalike when recorded, so its text need not match in a translation.
    #[serde(skip_serializing_if = "is_default")]
    pub spare: bool,
}

/// Evidence that is normally optional, but was needed to exclude a lookalike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Need {
    ExactLabel,
    ExactRole,
    ExactAncestors,
    /// No submenu lies between the listed ancestors.
    ExactMenus,
    ExactRow,
    Identifier,
    Attributes,
    Description,
    Place,
    WindowTitle,
    /// The window still shows the document or folder that the row was in.
    Document,
}

/// The element's position among twins: elements that differ in nothing else.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Twin {
    pub index: usize,
    pub of: usize,
    pub shape: String,
    /// A digest of the first texts of the twins' containers, which a translation may change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub titles: String,
}

/// The element's position among its peers, which survives a translation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Place {
    /// A digest of the roles of the element's siblings and its index among them.
    pub shape: String,
    /// How many further groups, going outwards, the digest covers.
    #[serde(skip_serializing_if = "is_default")]
    pub outer: usize,
    /// Digests of the labels of the peers: the nearest siblings of its role family, in order.
    #[serde(skip_serializing_if = "is_default")]
    pub peers: String,
    /// The length of the alphabetical run that it is in, or 0 if that is under three.
    #[serde(skip_serializing_if = "is_default")]
    pub sorted: usize,
    /// Digests of its first children, which identify a menu that sorting has moved.
    #[serde(skip_serializing_if = "is_default")]
    pub holds: String,
    /// Digests of the labels just before and after a window's only unlabelled field.
    #[serde(skip_serializing_if = "is_default")]
    pub flanks: String,
}

/// Features of the element's surroundings. Each is required only while the app still has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Region {
    /// The identifiers of the nearest ancestors that have one, innermost first.
    #[serde(skip_serializing_if = "is_default")]
    pub identifiers: Vec<String>,
    /// `header`, `main` or `footer`, on a page that has such parts.
    #[serde(skip_serializing_if = "is_default")]
    pub zone: String,
    /// A digest of the nearest heading above the element.
    #[serde(skip_serializing_if = "is_default")]
    pub heading: String,
    /// With few neighbours: digests of the labels of the nearest controls in the groups around it.
    #[serde(skip_serializing_if = "is_default")]
    pub around: String,
    /// Digests of the labels of the neighbouring controls.
    #[serde(skip_serializing_if = "is_default")]
    pub company: String,
}

/// What the element's window was like.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Window {
    #[serde(skip_serializing_if = "is_default")]
    pub kind: WindowKind,
    /// Digests of a sample of the labels of its controls.
    #[serde(skip_serializing_if = "is_default")]
    pub sample: String,
    #[serde(skip_serializing_if = "is_default")]
    pub controls: usize,
    /// Digests of the titles of the app's other windows.
    #[serde(skip_serializing_if = "is_default")]
    pub others: String,
    /// In a dialog, the digests of its message. Format 4 has one for the whole of it.
    #[serde(skip_serializing_if = "is_default")]
    pub message: String,
    /// Digests of the labels of its first tabs.
    #[serde(skip_serializing_if = "is_default")]
    pub tabs: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum WindowKind {
    #[default]
    Window,
    Dialog,
    /// Outside every window, like the menu bar on macOS.
    None,
}

impl Anchor {
    /// Reads a JSON array of anchors, or a single one.
    pub fn parse_all(text: &str, file: &str) -> Result<Vec<Self>> {
        const KIND: ErrorKind = ErrorKind::AnchorInvalid;
        let anchors: Vec<Self> = if text.trim_start().starts_with('{') {
            vec![json::parse(text, KIND, file)?]
        } else {
            json::parse(text, KIND, file)?
        };
        for (index, anchor) in anchors.iter().enumerate() {
            if let Some((message, hint)) = anchor.fault() {
                return Err(
                    Problem::invalid(KIND, format!("{file} at [{index}]: {message}")).hint(hint)
                );
            }
        }
        Ok(anchors)
    }

    /// Why the anchor is invalid, as a message and a hint.
    pub fn fault(&self) -> Option<(String, String)> {
        if let Some((key, meant)) = self.misspelled_key() {
            Some((format!("unknown field `{key}`"), format!("did you mean `{meant}`?")))
        } else if self.format > FORMAT {
            let message =
                format!("the anchor has format {}; this vent reads {FORMAT}", self.format);
            Some((message, "upgrade vent".to_owned()))
        } else if let Some(meant) = self.misspelled_role() {
            Some((format!("unknown role `{}`", self.role), format!("did you mean `{meant}`?")))
        } else if self.within.iter().chain(&self.front_tab).any(|link| link.role.trim().is_empty())
        {
            Some((
                "an ancestor or tab has no `role`".to_owned(),
                "`vent inspect APP` shows each element's role".to_owned(),
            ))
        } else if let Some((key, _)) = self.relations().find(|(_, link)| link.names_nothing()) {
            Some((
                format!("`{key}` names nothing"),
                "give it `labels`, `label_patterns` or an `identifier`".to_owned(),
            ))
        } else if self.nth.as_ref().is_some_and(|nth| {
            self.index_among(usize::MAX).is_none()
                && !nth.as_str().is_some_and(|text| text.contains('{'))
        }) {
            Some((
                "`nth` is not a position".to_owned(),
                "give a number from 1, or `last`".to_owned(),
            ))
        } else if self.role.trim().is_empty() {
            Some((
                "`role` is empty".to_owned(),
                "`vent inspect APP` shows each element's role".to_owned(),
            ))
        } else {
            None
        }
    }

    /// Whether a key or role is misspelled, which packs before format 4 tolerate.
    pub fn has_misspelling(&self) -> bool {
        self.misspelled_key().is_some()
            || (self.format <= FORMAT && self.misspelled_role().is_some())
    }

    /// Ignoring a misspelled key would drop evidence, and so loosen the anchor.
    fn misspelled_key(&self) -> Option<(&String, &'static str)> {
        self.unknown.keys().find_map(|key| Some((key, misspelling_of(key, ANCHOR_KEYS)?)))
    }

    /// Toolkits have roles that vent does not know, so only hand-written near misses are reported.
    fn misspelled_role(&self) -> Option<&'static str> {
        match Role::parse(&self.role) {
            Role::Other(typed) if self.is_hand_written() => misspelling_of(&typed, Role::NAMES),
            _ => None,
        }
    }

    pub(super) fn is_recorded(&self) -> bool {
        self.format >= FIRST_RECORDED
    }

    /// Neither vent nor Ventriloquist recorded it.
    pub(super) fn is_hand_written(&self) -> bool {
        !self.is_recorded() && self.chain.is_empty()
    }

    /// Whether it was recorded with row keys, headings and documents, which format 5 brought.
    pub(super) fn is_current(&self) -> bool {
        self.format >= 5
    }

    /// The related elements, each under its key.
    pub(super) fn relations(&self) -> impl Iterator<Item = (&'static str, &Link)> {
        let own = [
            ("has", &self.has),
            ("column", &self.column),
            ("under", &self.under),
            ("after", &self.after),
        ];
        let held = self.within.iter().map(|link| ("has", &link.has));
        own.into_iter().chain(held).filter_map(|(key, link)| Some((key, link.as_deref()?)))
    }

    /// The index that `nth` picks among so many matches.
    pub(super) fn index_among(&self, count: usize) -> Option<usize> {
        let position = match self.nth.as_ref()? {
            serde_json::Value::String(word) if word.eq_ignore_ascii_case("last") => count,
            serde_json::Value::String(number) => number.trim().parse().ok()?,
            number => usize::try_from(number.as_u64()?).ok()?,
        };
        position.checked_sub(1).filter(|&index| index < count)
    }

    /// Whether it means whichever element is at a position.
    pub fn is_positional(&self) -> bool {
        self.nth.is_some()
    }

    /// Whether nothing but its position set the element apart when it was recorded, if even that did.
    pub(crate) fn is_told_by_position(&self) -> bool {
        self.twin.is_some() || self.ambiguous || self.needs(Need::Place)
    }

    /// Whether it was recorded by twins or a tab bar, which may be hidden ones.
    pub(crate) fn counts_hidden(&self) -> bool {
        self.is_current() && (self.twin.is_some() || self.front_tab.is_some())
    }

    pub(crate) fn is_for_shown_rows(&self) -> bool {
        self.shown_only
    }

    pub fn inside(&self) -> Option<&str> {
        self.inside.as_deref()
    }

    pub(super) fn needs(&self, need: Need) -> bool {
        self.needs.contains(&need)
    }

    /// The role and first label, as in `button "Save"`.
    pub fn describe(&self) -> String {
        let label = self.labels().next().map(label::fold).unwrap_or_default();
        label::describe(&self.role_in_words(), &label)
    }

    pub(super) fn role_in_words(&self) -> String {
        if self.role == super::matcher::ANY_ROLE {
            "element".to_owned()
        } else {
            Role::parse(&self.role).name().to_owned()
        }
    }

    /// The role as it was written.
    pub fn role(&self) -> &str {
        &self.role
    }

    pub fn identifier(&self) -> &str {
        &self.identifier
    }

    /// The labels, and then the label patterns.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.labels.iter().chain(&self.label_patterns).map(String::as_str)
    }

    pub fn is_for_password(&self) -> bool {
        Role::with_subrole(&self.role, &self.subrole) == Role::Password
            || self.chain.iter().any(|link| link.role() == Role::Password)
    }

    /// Marks the anchor as filled from arguments, and drops what was specific to the recorded row.
    pub fn filled(mut self, names_row: bool) -> Self {
        self.is_filled = true;
        if let Some(row) = self.row.as_mut().filter(|_| names_row) {
            *row = Row {
                texts: std::mem::take(&mut row.texts),
                key: std::mem::take(&mut row.key),
                size: row.size,
                reach: row.reach,
                ..Row::default()
            };
            self.needs.retain(|&need| need != Need::ExactRow);
        }
        self
    }

    /// A copy that counts as filled from arguments if `other` is.
    pub(crate) fn as_filled_as(&self, other: &Self) -> Self {
        Self { is_filled: other.is_filled, ..self.clone() }
    }

    /// Equality as Ventriloquist defines it, which ignores unknown keys and some chain fields.
    pub fn is_same(&self, other: &Self) -> bool {
        let bare = |anchor: &Self| {
            let chain = anchor.chain.iter().map(ChainLink::bare).collect();
            Self { chain, unknown: serde_json::Map::new(), ..anchor.clone() }
        };
        bare(self) == bare(other)
    }
}
