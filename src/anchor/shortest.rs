//! The shortest anchor that is safe for an element, for a person to put into a pack.

use super::keys::RELATIONS;
use super::model::{Anchor, FORMAT, Link, Row};
use super::record::record;
use super::resolve::{Outcome, resolve};
use super::view::View;
use crate::base::{Result, json};
use crate::tree::NodeId;

/// Only the innermost ancestors are tried, because the combinations multiply.
const MAX_ANCESTORS: usize = 4;

type Addition<'a> = Box<dyn Fn(&mut Anchor) + 'a>;

fn plain(link: &Link) -> Link {
    Link { place: None, ..link.clone() }
}

/// Each piece of the recorded evidence that a person could have written, the most readable first.
fn additions(recorded: &Anchor) -> Vec<Addition<'_>> {
    let related = |link: &Option<Box<Link>>| link.as_deref().map(plain).map(Box::new);
    let mut all: Vec<Addition> = Vec::new();
    for link in recorded.within.iter().rev().take(MAX_ANCESTORS) {
        all.push(Box::new(|anchor| anchor.within.insert(0, plain(link))));
    }
    all.push(Box::new(|anchor| anchor.beside.clone_from(&recorded.beside)));
    all.push(Box::new(move |anchor| anchor.under = related(&recorded.under)));
    all.push(Box::new(move |anchor| anchor.has = related(&recorded.has)));
    all.push(Box::new(|anchor| anchor.attributes.clone_from(&recorded.attributes)));
    all.push(Box::new(|anchor| anchor.front_tab = recorded.front_tab.as_ref().map(plain)));
    all.push(Box::new(|anchor| anchor.window_title.clone_from(&recorded.window_title)));
    all
}

/// It resolves to the element, binds nothing once that is gone, and passes `is_safe`. Where no short anchor
/// does, it is the recorded one.
pub fn shortest(view: &View, id: NodeId, is_safe: impl Fn(&Anchor) -> bool) -> Result<Anchor> {
    let recorded = record(view, id)?;
    let row = recorded.row.as_ref().filter(|row| !row.spare && !row.texts.is_empty());
    let mut base = Anchor {
        role: recorded.role.clone(),
        labels: recorded.labels.clone(),
        identifier: recorded.identifier.clone(),
        row: row.map(|row| Row { texts: row.texts.clone(), reach: row.reach, ..Row::default() }),
        column: recorded.column.as_deref().map(plain).map(Box::new),
        ..Anchor::default()
    };
    // A role alone would fit whatever takes the element's place.
    if base.labels.is_empty() && base.identifier.is_empty() {
        base.beside.clone_from(&recorded.beside);
        base.after = recorded.after.as_deref().map(plain).map(Box::new);
    }
    let without = view.tree.without(id);
    let without = View::new(&without);
    let additions = additions(&recorded);
    let mut subsets: Vec<u32> = (0..1 << additions.len()).collect();
    subsets.retain(|subset| subset.count_ones() <= 2);
    subsets.sort_by_key(|subset| subset.count_ones());
    let build = |subset: u32| {
        let mut anchor = base.clone();
        let chosen = additions.iter().enumerate().filter(|(bit, _)| subset >> bit & 1 == 1);
        chosen.for_each(|(_, add)| add(&mut anchor));
        anchor
    };
    let holds = |anchor: &Anchor| {
        resolve(view, anchor) == Outcome::Resolved { node: id, drift: false }
            && resolve(&without, anchor).node().is_none()
            && is_safe(anchor)
    };
    let found = subsets.into_iter().map(build).find(holds);
    drop(additions);
    Ok(found.unwrap_or(recorded))
}

/// The other elements with its role and label, hidden ones too.
pub fn twins_of(view: &View, id: NodeId) -> Vec<NodeId> {
    let tree = view.tree;
    let is_twin = |&other: &NodeId| {
        other != id
            && tree.role(other).family() == tree.role(id).family()
            && tree.label(other) == tree.label(id)
    };
    tree.ids().filter(is_twin).collect()
}

impl Anchor {
    /// On one line, and without the empty fields that Ventriloquist needs.
    pub fn to_short_json(&self) -> serde_json::Value {
        let mut value = serde_json::json!(self);
        if let Some(fields) = value.as_object_mut() {
            fields.retain(|_, field| *field != "" && *field != serde_json::json!([]));
        }
        value
    }

    /// The JSON, and the pack format that it needs if that is the newest.
    pub fn as_edit(&self) -> String {
        let value = self.to_short_json();
        let is_newest = self.is_current() || RELATIONS.iter().any(|key| value.get(key).is_some());
        let needs = is_newest.then(|| format!(" (which needs \"format_version\": {FORMAT})"));
        json::compact(&value) + &needs.unwrap_or_default()
    }
}
