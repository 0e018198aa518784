//! Proposes the element that a broken anchor meant, and a new anchor for it.
//!
//! The rules are looser than the resolver's, because a person reviews each proposal.

use super::matcher::Matcher;
use super::model::{Anchor, Link, Need, WindowKind};
use super::naming::{self, LabelMatch, stable_identifier};
use super::resolve::{Outcome, may_be_unseen, resolve};
use super::view::View;
use super::windows::{self, Scope};
use super::{ancestors, legacy, record};
use crate::tree::{NodeId, Role, label};

/// Visible elements of the anchor's role family in its window, or else in the only similar window.
pub fn heal_candidates(view: &View, anchor: &Anchor) -> Vec<NodeId> {
    let tree = view.tree;
    let anchor = legacy::upgraded(anchor);
    let kind = anchor.window.as_ref().map(|window| window.kind);
    let like: Vec<NodeId> = tree
        .windows()
        .filter(|&id| kind.is_none_or(|kind| windows::kind_of(view, id) == kind))
        .collect();
    // If the title identified the element, a different title means a different document.
    let is_pinned = anchor.needs(Need::WindowTitle) || kind == Some(WindowKind::Dialog);
    let scope = match Scope::of(view, &anchor) {
        Scope::Windows(none) if none.is_empty() && like.len() == 1 && !is_pinned => {
            Scope::Windows(like)
        }
        Scope::Ambiguous(_) => return Vec::new(),
        scope => scope,
    };
    let is_in_dialog = |id: NodeId| tree.lineage(id).any(|up| tree[up].role.is_dialog());
    let family = anchor.family();
    let was_in_dialog = anchor.is_in_dialog();
    let fits = |&id: &NodeId| {
        *tree[id].role.family() == family
            && tree.is_shown(id)
            && scope.admits(view, id)
            && is_in_dialog(id) == was_in_dialog
    };
    if anchor.ambiguous || may_be_unseen(view, &anchor) {
        Vec::new()
    } else {
        tree.ids().filter(fits).collect()
    }
}

fn only(mut all: impl Iterator<Item = NodeId>) -> Option<NodeId> {
    all.next().filter(|_| all.next().is_none())
}

/// The single element that matches the anchor under the looser rules.
pub fn successor(view: &View, anchor: &Anchor) -> Option<NodeId> {
    match resolve(view, anchor) {
        Outcome::Resolved { node, .. } => return Some(node),
        Outcome::Ambiguous => return None,
        Outcome::Lost => {}
    }
    let tree = view.tree;
    let all = heal_candidates(view, anchor);
    let anchor = legacy::upgraded(anchor);
    // The last lookalike left may be the wrong one, and a row with other text is another row.
    let had_lookalike = anchor.twin.is_some()
        || !anchor.beside.is_empty()
        || anchor.relations().next().is_some()
        || !anchor.needs.iter().all(|need| matches!(need, Need::ExactMenus | Need::Attributes));
    let is_owned = anchor.row.as_ref().is_some_and(|row| !row.spare)
        || anchor.front_tab.is_some()
        || anchor.concerns_rows();
    let labels = Matcher::new(view, &anchor).labels;
    // Likewise, a tab or control named after another file is another element.
    if had_lookalike || is_owned || labels.iter().any(label::names_a_file) {
        return None;
    }
    let free = || all.iter().copied().filter(|&id| view.rows.of(id).is_none());
    let peers: Vec<&str> =
        anchor.place.iter().flat_map(|place| place.peers.split_whitespace()).collect();
    let is_new_name = |id: NodeId| !peers.contains(&&*view.digest(id));
    let is_among_peers = |id: NodeId| {
        anchor.place.as_ref().is_some_and(|place| peers.len() > 1 && place.kept_its_peers(view, id))
    };
    let has_same_label = |id: NodeId| labels.compare(tree.label(id)) > LabelMatch::None;

    let identifier = stable_identifier(&anchor.identifier);
    let has_identifier = |id: NodeId| {
        let mut wanted = anchor.attributes.iter();
        (!identifier.is_empty() && view.identifier(id) == identifier)
            || (wanted.len() > 0
                && wanted.all(|(key, value)| naming::attribute(&tree[id], key) == *value))
    };
    let identified = || {
        only(free().filter(|&id| has_identifier(id)))
            .filter(|&id| is_new_name(id) && (has_same_label(id) || !identifier.is_empty()))
    };
    // If the peers still sit together elsewhere, an element with this label may be unrelated.
    let are_peers_elsewhere = |id: NodeId| {
        !is_among_peers(id) && tree.ids().any(|other| tree.is_shown(other) && is_among_peers(other))
    };
    let is_hand_written = anchor.is_hand_written();
    let moved = || {
        only(free().filter(|&id| has_same_label(id))).filter(|&id| {
            is_among_peers(id)
                || anchor.has_moved_to(view, id)
                || is_hand_written
                || (!anchor.is_recorded() && anchor.within.is_empty() && !are_peers_elsewhere(id))
        })
    };
    // In a sorted run, a new label would take another place.
    let is_in_place = |id: NodeId| {
        anchor.has_place_of(view, id) && anchor.place.iter().all(|place| place.sorted == 0)
    };
    let renamed = || {
        let is_renamed = |&id: &NodeId| {
            is_in_place(id) && is_among_peers(id) && is_new_name(id) && !tree.label(id).is_empty()
        };
        only(free().filter(is_renamed))
            .filter(|&id| !free().any(has_same_label) && tree[id].role.family() != &Role::Tab)
    };
    // With no record of its peers, a label that keeps the old words is all there is to go on.
    let reworded = || {
        let is_like = |&id: &NodeId| labels.iter().any(|old| is_reworded(old, tree.label(id)));
        only(free().filter(is_like)).filter(|&id| {
            (is_hand_written || (anchor.has_place_of(view, id) && is_new_name(id)))
                && tree[id].role.family() != &Role::Tab
                && resolve(view, &with_label(view, &anchor, id)).node() == Some(id)
        })
    };
    identified().or_else(moved).or_else(renamed).or_else(reworded)
}

/// Whether one label is the other with words added. An ellipsis or another number makes another command.
pub(super) fn is_reworded(old: &str, new: &str) -> bool {
    let words = |text: &str| -> Vec<String> {
        text.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect()
    };
    let mut both = [words(old), words(new)];
    both.sort_by_key(Vec::len);
    let [short, long] = both;
    let digits = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>();
    !short.is_empty()
        && long.windows(short.len()).any(|run| run == short)
        && digits(old) == digits(new)
        && (old.ends_with("...") == new.ends_with("...") || short.len() == long.len())
}

/// A copy of the anchor that also lists the element's label.
pub(super) fn with_label(view: &View, anchor: &Anchor, id: NodeId) -> Anchor {
    let mut anchor = anchor.clone();
    add_label(&mut anchor.labels, view.tree.label(id));
    anchor
}

fn add_label(labels: &mut Vec<String>, text: &str) {
    if !text.is_empty() && labels.iter().all(|known| label::fold(known) != text) {
        labels.push(text.to_owned());
    }
}

/// A copy of the anchor that also lists the current labels of the element and its ancestors.
fn relabelled(view: &View, anchor: &Anchor, id: NodeId) -> Anchor {
    let mut anchor = with_label(view, anchor, id);
    let mut above = ancestors::of(view, id).into_iter().rev();
    for Link { role, labels, .. } in
        anchor.within.iter_mut().rev().filter(|link| !link.labels.is_empty())
    {
        let role = Role::parse(role);
        above
            .find(|&(up, _)| view.tree[up].role.family() == role.family())
            .into_iter()
            .for_each(|(_, text)| add_label(labels, text));
    }
    anchor
}

/// The smallest change that makes the anchor resolve to `id`. Keeps the old labels if possible.
pub fn mended(view: &View, anchor: &Anchor, id: NodeId) -> Option<Anchor> {
    let fresh = record(view, id).ok()?;
    let fresh = if anchor.window_title.is_empty() { fresh.unpinned() } else { fresh };
    let mut with_old_labels = fresh.clone();
    for text in &anchor.labels {
        add_label(&mut with_old_labels.labels, &label::fold(text));
    }
    let finds = |new: &Anchor| resolve(view, new) == Outcome::Resolved { node: id, drift: false };
    [relabelled(view, anchor, id), with_old_labels, fresh].into_iter().find(finds)
}

impl Anchor {
    /// Whether the anchor requires its window's title. False in a dialog, whose title is its name.
    pub fn is_pinned(&self) -> bool {
        (self.needs(Need::WindowTitle) || self.family() == Role::Window) && !self.is_in_dialog()
    }

    /// Whether this text is in the label of the element, of an ancestor, of a neighbour or of a title that it needs.
    pub(crate) fn depends_on(&self, text: &str) -> bool {
        let above = self.within.iter().chain(&self.front_tab).flat_map(|link| &link.labels);
        let title = self.is_pinned().then_some(&self.window_title);
        self.labels
            .iter()
            .chain(above)
            .chain(self.beside.values())
            .chain(title)
            .any(|label| label.contains(text))
            || self.region.heading == super::naming::digest(text)
    }

    /// A copy that matches any similar window, whatever its title.
    pub fn unpinned(mut self) -> Self {
        if self.family() == Role::Window {
            return Self { role: self.role, ..Self::default() };
        }
        if !self.is_in_dialog() {
            self.needs.retain(|need| !matches!(need, Need::WindowTitle | Need::Document));
            self.window_title.clear();
        }
        self
    }

    /// For the only element with its label. A new banner or panel may bring that label too, so a control beside it must be an old one.
    pub(super) fn has_moved_to(&self, view: &View, id: NodeId) -> bool {
        let tree = view.tree;
        let controls_in = |up: NodeId| {
            tree.subtree(up).filter(move |&other| {
                other != id && tree.role(other).is_control() && !tree.label(other).is_empty()
            })
        };
        let sample = self.window.as_ref().map_or("", |window| &window.sample);
        let is_known = |other: NodeId| {
            let digest = view.digest(other);
            sample.split(' ').any(|known| known == digest)
        };
        let nearest = || tree.ancestors(id).find(|&up| controls_in(up).next().is_some());
        self.unique_label && nearest().is_some_and(|up| controls_in(up).any(is_known))
    }

    pub fn is_scoped_by_hand(&self) -> bool {
        !self.is_recorded() && !self.within.is_empty()
    }

    pub(super) fn is_in_dialog(&self) -> bool {
        self.family().is_dialog()
            || self.within.iter().any(|link| Role::parse(&link.role).is_dialog())
            || self.window.as_ref().is_some_and(|window| window.kind == WindowKind::Dialog)
    }

    /// Whether the element stands where the recorded one stood, among the same peers.
    pub(super) fn has_place_of(&self, view: &View, id: NodeId) -> bool {
        self.place
            .as_ref()
            .is_some_and(|place| place.is_intact(view, id) && place.has_the_same_peers(view, id))
    }

    /// The text that names its row, if one does.
    pub fn row_name(&self) -> Option<&str> {
        let row = self.row.as_ref().filter(|row| !row.spare && row.reach == 0)?;
        row.texts.first().map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::sketch::sketch;

    fn proposed(later: &str) -> Option<String> {
        let toolbar = |buttons: &str| {
            sketch(&format!(
                "frame Notes\n toolbar\n  button Bold\n  button Italic\n{buttons}\n  button Help"
            ))
        };
        let before = toolbar("  button Keep");
        let after = toolbar(later);
        let anchor = record(&View::new(&before), 5).unwrap();
        let view = View::new(&after);
        let found = successor(&view, &anchor)?;
        assert!(mended(&view, &anchor, found).unwrap().labels().any(|label| label == "Keep"));
        Some(after.label(found).to_owned())
    }

    #[test]
    fn a_new_name_in_the_old_place_is_proposed_and_a_gap_or_a_neighbour_is_not() {
        assert_eq!(proposed("  button Store").as_deref(), Some("Store"));
        assert_eq!(
            ["", "  button Bold", "  button Store\n  button Share"].map(proposed),
            [None, None, None]
        );
    }
}
