//! What makes it safe to act on a mirrored capture, and a mode that checks that it is.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};

use super::find::changed;
use super::{Driver, Found, Locator};
use crate::anchor::{self, Anchor, Outcome, View};
use crate::backend::Capture;
use crate::base::{ErrorKind, Problem, Result, is_switched_on};
use crate::tree::{NodeId, Role};

/// A call that finds its mirror wrong this often goes on without one.
const MAX_CORRECTIONS: usize = 3;

static IS_CHECKED: LazyLock<bool> = LazyLock::new(|| is_switched_on("VENT_CHECK_MIRROR"));

impl Driver<'_> {
    /// Has the mirror read anew what the outcome depends on. Returns whether that showed it to be wrong.
    pub(super) fn corrects_mirror(
        &mut self,
        seen: &Capture,
        view: &View,
        anchor: &Anchor,
        outcome: Outcome,
    ) -> Result<bool> {
        if !seen.is_mirrored {
            return Ok(false);
        }
        let mut needed = anchor::unreported_evidence(view, anchor, outcome.node());
        let has_options =
            |&id: &NodeId| matches!(seen.tree.role(id).family(), Role::List | Role::ComboBox);
        if let Some(id) = outcome.node().filter(|id| self.scope.has_all_text || has_options(id)) {
            needed.extend(anchor::unreported_content(view, id));
        }
        let lineage = outcome.node().map(|id| anchor::unreported_lineage(view, anchor, id));
        let handles =
            |ids: Vec<NodeId>| ids.into_iter().map(|id| seen.handles[id].clone()).collect();
        let [elements, lineage]: [Vec<_>; 2] = [needed, lineage.unwrap_or_default()].map(handles);
        let was_wrong = self.app.accessibility().read_unreported(&elements, &lineage)?;
        if was_wrong {
            tracing::debug!("the mirror was out of date");
            self.last = None;
            self.corrections += 1;
            self.scope.accepts_mirror &= self.corrections < MAX_CORRECTIONS;
        }
        Ok(was_wrong)
    }

    /// With `VENT_CHECK_MIRROR`, fails unless a full capture gives the same element.
    pub(super) fn check_mirror(&mut self, found: &Found, target: &Locator) -> Result<()> {
        let Some(mirrored) = self
            .last
            .clone()
            .filter(|seen| *IS_CHECKED && seen.is_partial && target.anchor().is_some())
        else {
            return Ok(());
        };
        let full = Arc::new(self.app.accessibility().capture_beside_mirror()?);
        let again = self.capture(false)?;
        let has_stayed =
            again.handles == mirrored.handles && differences(&mirrored, &again).is_empty();
        let differences = if has_stayed { differences(&mirrored, &full) } else { BTreeMap::new() };
        tracing::warn!(
            is_mirrored = mirrored.is_mirrored,
            has_stayed,
            ?differences,
            "checked against a full capture"
        );
        // The rows of a virtual list are not in one capture, and to gather them again would scroll it.
        if !self.known_rows.is_empty() {
            return Ok(());
        }
        let narrowed = self.filter.narrow(self.app, &full)?;
        match self.find_once(&narrowed, target).is_ok_and(|other| other.handle() == found.handle())
        {
            true => Ok(()),
            false if !has_stayed => Err(changed("the app changed while its mirror was checked")),
            false => Err(Problem::failed(
                ErrorKind::MirrorStale,
                format!("a full capture does not give the same element for {}", target.name),
            )
            .evidence(differences.iter().map(|(what, count)| format!("{what}: {count}")))
            .hint("set VENT_NO_MIRROR=1, and report this with the app's name and version")),
        }
    }
}

/// How many elements of each role differ in each respect. It holds none of their text.
fn differences(mirrored: &Capture, full: &Capture) -> BTreeMap<String, usize> {
    let places: HashMap<_, NodeId> = mirrored.handles.iter().zip(0..).collect();
    let children = |seen: &Capture, id| {
        seen.tree.children(id).map(|child| seen.handles[child].clone()).collect::<Vec<_>>()
    };
    let is_same_preorder = mirrored
        .handles
        .iter()
        .eq(full.handles.iter().filter(|handle| places.contains_key(handle)));
    let mut counts = BTreeMap::new();
    for id in full.tree.ids() {
        let Some(&place) = places.get(&full.handles[id]) else { continue };
        let (then, now) = (&mirrored.tree[place], &full.tree[id]);
        let (listed, present) = (children(mirrored, place), children(full, id));
        let is_same_set =
            listed.len() == present.len() && listed.iter().all(|child| present.contains(child));
        let has_only_moved =
            is_same_preorder && present.iter().all(|child| places.contains_key(child));
        let parts = [
            (if has_only_moved { "nesting" } else { "children" }, is_same_set),
            ("order", !is_same_set || listed == present),
            ("role", then.role == now.role),
            (if now.name.is_empty() { "removed name" } else { "name" }, then.name == now.name),
            ("description", then.description == now.description),
            ("text", then.value == now.value),
            ("id", then.identifier == now.identifier),
        ];
        let parts = parts.into_iter().filter(|(_, is_same)| !is_same).map(|(part, _)| part);
        let states = then
            .states
            .iter()
            .chain(&now.states)
            .flatten()
            .filter(|state| then.has_state(state) != now.has_state(state));
        let keys = now
            .attributes
            .keys()
            .chain(then.attributes.keys().filter(|key| !now.attributes.contains_key(*key)));
        let attributes = keys.filter(|key| then.attribute(key) != now.attribute(key));
        for part in parts.chain(states.chain(attributes).map(String::as_str)) {
            *counts
                .entry(format!(
                    "{part} of {}{}",
                    if full.tree.is_shown(id) { "" } else { "hidden " },
                    now.role.name()
                ))
                .or_default() += 1;
        }
    }
    counts
}
