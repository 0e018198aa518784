//! Records an anchor: the element's names, its ancestors, and whatever excludes its lookalikes.

use super::matcher::Matcher;
use super::model::{Anchor, FORMAT, Link, Need, Row};
use super::naming::{self, NAMING_ATTRIBUTES};
use super::resolve::{Outcome, resolve};
use super::row_text::{Reading, RowText, is_named_by_choice};
use super::view::View;
use super::{
    ancestors, beside, columns, document, headings, language, place, region, relations, row_name,
    twins, windows,
};
use crate::base::text::hash;
use crate::base::{ErrorKind, Problem, Result};
use crate::tree::{NodeId, Role, label};

/// How many groups above an element its card may be.
const MAX_CARD_REACH: usize = 4;

pub fn record(view: &View, target: NodeId) -> Result<Anchor> {
    if view.tree[target].role == Role::Password {
        return Err(Problem::failed(
            ErrorKind::PasswordField,
            "vent never records a password field",
        )
        .hint("ask the user to sign in"));
    }
    let translated = view.has_translations.then(|| record_for_any_language(view, target)).flatten();
    Ok(translated.unwrap_or_else(|| record_as_shown(view, target, &[])))
}

/// Records the element in the words of the app's source code, and lists the label that it shows as well.
fn record_for_any_language(view: &View, target: NodeId) -> Option<Anchor> {
    let tree = view.tree;
    let labels: Vec<&str> = tree.labels(target).collect();
    let anchor = record_as_shown(&View::new(&language::untranslated(tree)), target, &labels);
    (resolve(view, &anchor) == Outcome::Resolved { node: target, drift: false }).then_some(anchor)
}

fn record_as_shown(view: &View, target: NodeId, labels: &[&str]) -> Anchor {
    let mut anchor = base_anchor(view, target);
    if labels.len() > 1 && !anchor.labels.is_empty() {
        anchor.labels = labels.iter().map(|&text| text.to_owned()).collect();
    }
    // A `spare` card is ignored in a translation, so it must not be what excludes a lookalike.
    let spare = anchor.row.take_if(|row| row.spare);
    let matcher = Matcher::for_recording(view, &anchor);
    let lookalikes =
        matcher.passing().into_iter().map(|(id, _)| id).filter(|&id| id != target).collect();
    drop(matcher);
    let ancestors = ancestors::of(view, target).into_iter().map(|(id, _)| id).collect();
    let mut recorder = Recorder { view, target, anchor, ancestors, lookalikes };
    recorder.exclude_lookalikes();
    let mut anchor = recorder.finish();
    if anchor.row.is_none() && anchor.twin.is_none() {
        anchor.row = spare;
    }
    anchor
}

/// What is recorded whether or not there is a lookalike, because one may appear later.
fn base_anchor(view: &View, target: NodeId) -> Anchor {
    let tree = view.tree;
    let node = &view.tree[target];
    let text = if is_named_by_choice(tree, target) { "" } else { tree.label(target) };
    let is_unique = |key: &str, value: &str| {
        let lacks_it = |id: NodeId| id == target || naming::attribute(&tree[id], key) != value;
        match view.is_worth_a_lookup() {
            true => view.named(hash(value)).iter().copied().all(lacks_it),
            false => tree.ids().all(lacks_it),
        }
    };
    let page = view.tab_page_of(target).filter(|&(page, _)| tree.is_shown(page));
    let front_tab = page.and_then(|(_, list)| view.front_tab(list));
    let mut anchor = Anchor {
        format: FORMAT,
        role: node.role.name().to_owned(),
        subrole: node.subrole.clone(),
        identifier: if view.has_unique_identifier(target) { view.identifier(target) } else { "" }
            .to_owned(),
        labels: (!text.is_empty()).then(|| text.to_owned()).into_iter().collect(),
        attributes: (NAMING_ATTRIBUTES
            .iter()
            .map(|&key| (key.to_owned(), naming::attribute(node, key))))
        .filter(|(key, value)| !value.is_empty() && is_unique(key, value))
        .take(1)
        .collect(),
        window_title: view.window(target).map_or("", |window| tree.label(window)).to_owned(),
        within: (ancestors::of(view, target).into_iter())
            .map(|(id, label)| ancestors::link(view, id, label))
            .collect(),
        front_tab: front_tab.map(|tab| ancestors::link(view, tab, tree.label(tab))),
        beside: beside::owner(view, target),
        place: place::record(view, target),
        region: region::record(view, target),
        window: Some(windows::record(view, target)),
        ..Anchor::default()
    };
    let has_own_name = !anchor.identifier.is_empty() || anchor.attributes.contains_key("href");
    let is_pane = |&heading: &NodeId| headings::is_one_of_several_panes(view, heading);
    let pane = view.headings(target).find(is_pane).filter(|_| !has_own_name);
    anchor.under = pane.and_then(|heading| relations::link(view, heading));
    if let Some(row) = view.rows.of(target) {
        record_row(view, target, row, &mut anchor, has_own_name);
    } else if node.role.is_control() && node.role != Role::Link {
        anchor.row = row_name::spare_card(view, target);
    }
    // A page's label element may hold the field, and have its text just before it.
    let wrapper = tree
        .parent(target)
        .filter(|&up| tree[up].role == Role::Text && text.is_empty() && node.role.is_field());
    let caption = wrapper
        .and_then(|up| view.neighbour(up, -1))
        .filter(|&before| tree[before].role == Role::Text);
    anchor.after = caption.and_then(|caption| relations::link(view, caption));
    let keys = naming::label_keys(text);
    let is_namesake = |id: NodeId| {
        id != target
            && tree.role(id).is_control()
            && naming::label_keys(tree.label(id)).iter().any(|key| keys.contains(key))
    };
    anchor.unique_label = node.role.is_control()
        && !text.is_empty()
        && view.rows.of(target).is_none()
        && match view.is_worth_a_lookup() {
            true => !keys.into_iter().flat_map(|key| view.named(key)).copied().any(is_namesake),
            false => !tree.ids().any(is_namesake),
        };
    if text.is_empty() {
        anchor.needs.extend(needs_of_unlabelled(view, target, &anchor));
    }
    anchor
}

/// A row is a record, which is known by its own text and by the document and the heading that it is in.
fn record_row(view: &View, target: NodeId, own: usize, anchor: &mut Anchor, has_own_name: bool) {
    let tree = view.tree;
    let texts_of = |row| view.rows.texts(tree, row, Reading::Identity);
    let is_other =
        |&row: &usize| row != own && view.window(view.rows.first_node(row)) == view.window(target);
    let others: Vec<&[RowText]> = (0..view.rows.len()).filter(is_other).map(texts_of).collect();
    let mut row = row_name::record(view, target, texts_of(own), &others);
    let is_named = texts_of(own).iter().any(|text| text.naming);
    if !is_named && row.texts.is_empty() {
        row.value = row_name::value_digest(view, view.rows.parts(own));
    }
    if is_named && !has_own_name && !columns::is_header(tree, target) {
        row.peers = document::peers(view, target);
        anchor.needs.extend((!anchor.window_title.is_empty()).then_some(Need::Document));
        // A heading that starts with a number counts the rows.
        let is_name = |&id: &NodeId| {
            tree[id].role == Role::Heading
                && !headings::text(tree, id).starts_with(char::is_numeric)
        };
        let heading = view.headings(view.rows.first_node(own)).find(is_name);
        anchor.under = anchor.under.take().or_else(|| relations::link(view, heading?));
    }
    if (anchor.labels.is_empty() || !is_named) && !has_own_name {
        anchor.column =
            columns::header_of(view, target).and_then(|header| relations::link(view, header));
    }
    anchor.row = Some(row);
}

fn needs_of_unlabelled(view: &View, target: NodeId, anchor: &Anchor) -> Vec<Need> {
    let role = &view.tree[target].role;
    let mut needs = Vec::new();
    let is_named = !anchor.identifier.is_empty() || !anchor.attributes.is_empty();
    if !is_named {
        needs.push(Need::ExactRole);
    } else if anchor.identifier.is_empty() {
        needs.push(Need::Attributes);
    }
    let is_document = matches!(role, Role::TextArea | Role::Document);
    let is_owned = anchor.front_tab.is_some()
        || anchor.row.is_some()
        || (anchor.within.iter())
            .any(|link| !link.labels.is_empty() && Role::parse(&link.role) == Role::Tab);
    if is_document && !is_owned && !anchor.window_title.is_empty() {
        needs.push(Need::WindowTitle);
    }
    needs
}

struct Recorder<'a, 't> {
    view: &'a View<'t>,
    target: NodeId,
    anchor: Anchor,
    /// The node of each of the anchor's ancestors.
    ancestors: Vec<NodeId>,
    /// The other elements that still pass.
    lookalikes: Vec<NodeId>,
}

impl Recorder<'_, '_> {
    /// Keeps a change only if the target still passes and at least one lookalike no longer does.
    fn attempt(&mut self, change: impl FnOnce(&mut Anchor)) {
        if self.lookalikes.is_empty() {
            return;
        }
        let mut changed = self.anchor.clone();
        change(&mut changed);
        let matcher = Matcher::for_recording(self.view, &changed);
        let left: Vec<NodeId> =
            self.lookalikes.iter().copied().filter(|&id| matcher.check(id).is_ok()).collect();
        if left.len() < self.lookalikes.len() && matcher.check(self.target).is_ok() {
            drop(matcher);
            self.anchor = changed;
            self.lookalikes = left;
        }
    }

    fn try_need(&mut self, need: Need) {
        self.attempt(|anchor| anchor.needs.push(need));
    }

    /// Tries each kind of evidence, the most stable first.
    fn exclude_lookalikes(&mut self) {
        let view = self.view;
        let target = self.target;
        let tree = view.tree;
        let node = &view.tree[target];
        self.require_title_if_needed();
        self.try_need(Need::ExactLabel);
        if !self.anchor.identifier.is_empty() {
            self.try_need(Need::Identifier);
        }
        if !self.anchor.attributes.is_empty() {
            self.try_need(Need::Attributes);
        }
        self.try_need(Need::ExactAncestors);
        if let Some(header) = columns::header_of(view, target)
            .filter(|_| self.lookalikes.iter().any(|&id| view.rows.of(id) == view.rows.of(target)))
        {
            self.attempt(|anchor| anchor.column = relations::link(view, header));
        }
        self.try_need(Need::ExactRow);
        for up in tree.ancestors(target).filter(|&up| view.has_unique_identifier(up)) {
            self.attempt_ancestor(up, |link| link.identifier = view.identifier(up).to_owned());
        }
        let description = label::fold(&node.description);
        let by_description = |anchor: &mut Anchor| {
            anchor.description.clone_from(&description);
            anchor.needs.push(Need::Description);
        };
        // A description that only one twin has may be a tooltip that moves with the focus.
        if !description.is_empty()
            && self.lookalikes.iter().all(|&id| !tree[id].description.is_empty())
        {
            self.attempt(by_description);
        }
        self.try_need(Need::ExactRole);
        // A card that shares its heading with others is named by its own texts, further down.
        for heading in view.headings(target) {
            self.attempt(|anchor| anchor.under = relations::link(view, heading));
        }
        if self.anchor.row.is_some() {
            self.attempt_titles();
        }
        if self.lookalikes.iter().all(|&other| self.is_unrelated(other)) {
            self.attempt(|anchor| anchor.path = twins::path(view, target));
            return self.attempt(by_description);
        }
        // The remaining evidence is positional, and position never identifies a row or a tab.
        if self.has_lookalike_elsewhere() {
            return;
        }
        // A card's heading may be outside the group that holds its status and its buttons.
        let widest = self.widest_card();
        [widest].into_iter().chain(1..=MAX_CARD_REACH).for_each(|reach| self.attempt_card(reach));
        if !self.lookalikes.is_empty() && !beside::follows_tab(view, target) {
            let neighbours = beside::record(view, target, &self.lookalikes);
            self.attempt(|anchor| anchor.beside.extend(neighbours));
        }
        self.attempt(by_description);
        (1..=MAX_CARD_REACH).for_each(|reach| self.attempt_value(reach));
    }

    /// Whether a lookalike is in another menu, or on a hidden page of another kind. Neither is a record like
    /// the element's, so the text around them identifies nothing.
    fn is_unrelated(&self, other: NodeId) -> bool {
        let view = self.view;
        let tree = view.tree;
        let group = |id: NodeId| view.position(id).map(|position| position.group);
        let pair = [other.min(self.target), other.max(self.target)];
        let is_elsewhere = (tree[other].role.family() == &Role::MenuItem
            && group(other) != group(self.target))
            || (!tree.is_shown(other) && !twins::are_in_like_containers(view, &pair));
        is_elsewhere
            && view.window(other) == view.window(self.target)
            && view.rows.of(other) == view.rows.of(self.target)
    }

    /// Adds to what the anchor says of one ancestor.
    fn attempt_ancestor(&mut self, ancestor: NodeId, change: impl FnOnce(&mut Link)) {
        let before = self.lookalikes.len();
        let place = self.ancestors.binary_search(&ancestor);
        let role = self.view.tree[ancestor].role.name().to_owned();
        self.attempt(|anchor| {
            let at = place.unwrap_or_else(|at| {
                anchor.within.insert(at, Link { role, ..Link::default() });
                at
            });
            change(&mut anchor.within[at]);
        });
        if let Some(at) = place.err().filter(|_| self.lookalikes.len() < before) {
            self.ancestors.insert(at, ancestor);
        }
    }

    /// Like rows, or rows with no text, may belong to different cards.
    fn attempt_titles(&mut self) {
        let view = self.view;
        let cards = view
            .tree
            .ancestors(self.target)
            .filter(|&up| view.tree[up].role.is_layout() && view.members(up).len() > 1);
        for card in cards.take(MAX_CARD_REACH) {
            for title in
                if self.lookalikes.is_empty() { Vec::new() } else { relations::titles(view, card) }
            {
                self.attempt_ancestor(card, |link| link.has = relations::title(view, title));
            }
        }
    }

    /// A card that has only fields is known by the first one's value, which is not stored.
    fn attempt_value(&mut self, reach: usize) {
        let card = self
            .view
            .card(self.target, reach, Reading::Identity)
            .filter(|_| self.anchor.row.is_none());
        if let Some((card, texts)) =
            card.filter(|(_, texts)| texts.len() <= row_name::MAX_CARD_TEXTS)
        {
            let value = row_name::value_digest(self.view, &[card]);
            let size = texts.iter().filter(|text| text.plain).count();
            self.attempt(|anchor| {
                anchor.row =
                    (!value.is_empty()).then(|| Row { value, size, reach, ..Row::default() })
            });
        }
    }

    /// Titles change often, so one is required only if another window has a lookalike.
    fn require_title_if_needed(&mut self) {
        if self.anchor.window.as_ref().is_none_or(|window| window.others.is_empty()) {
            return;
        }
        let anywhere = Anchor { window: None, window_title: String::new(), ..self.anchor.clone() };
        let window = self.view.window(self.target);
        let passing = Matcher::for_recording(self.view, &anywhere).passing();
        let has_lookalike = passing
            .iter()
            .any(|&(id, _)| self.view.window(id) != window && self.view.tree.is_shown(id));
        if has_lookalike && window.is_some() && !self.anchor.needs(Need::WindowTitle) {
            self.anchor.needs.push(Need::WindowTitle);
        }
    }

    fn widest_card(&self) -> usize {
        let view = self.view;
        let lookalikes_in = |reach| {
            let (card, texts) = view.card(self.target, reach, Reading::Identity)?;
            let inside = self.lookalikes.iter().filter(|id| view.tree.subtree(card).contains(id));
            (texts.len() <= row_name::MAX_CARD_TEXTS).then(|| inside.count())
        };
        let innermost = lookalikes_in(1);
        (1..=MAX_CARD_REACH)
            .rfind(|&reach| innermost.is_some() && lookalikes_in(reach) == innermost)
            .unwrap_or(1)
    }

    fn attempt_card(&mut self, reach: usize) {
        let view = self.view;
        let target = self.target;
        if self.lookalikes.is_empty() || self.anchor.row.is_some() {
            return;
        }
        let is_card = |(card, _): &(NodeId, _)| view.tree.role(*card).family() != &Role::List;
        let Some((card, texts)) = view.card(target, reach, Reading::Identity).filter(is_card)
        else {
            return;
        };
        let outside = self.lookalikes.iter().filter(|id| !view.tree.subtree(card).contains(id));
        let cards: Vec<_> =
            outside.filter_map(|&id| view.card(id, reach, Reading::Identity)).collect();
        let lookalikes: Vec<&[RowText]> = cards.iter().map(|(_, texts)| texts.as_slice()).collect();
        let row = row_name::record(view, target, &texts, &lookalikes);
        if !row.texts.is_empty() {
            let row = Some(Row { reach, ..row });
            self.attempt(|anchor| anchor.row.clone_from(&row));
            // Another card may have all of this one's texts, and more.
            self.attempt(|anchor| {
                anchor.row = row;
                anchor.needs.push(Need::ExactRow);
            });
        }
    }

    fn has_lookalike_elsewhere(&self) -> bool {
        let view = self.view;
        let tree = self.view.tree;
        let is_tab = |&id: &NodeId| tree[id].role == Role::Tab && !tree.label(id).is_empty();
        let home = |id: NodeId| {
            let follows = view.neighbour(id, -1).filter(|_| !self.anchor.beside.is_empty());
            let tab = [id].into_iter().chain(follows).chain(tree.ancestors(id)).find(is_tab);
            (view.window(id), view.rows.of(id), tab)
        };
        self.lookalikes.iter().any(|&other| {
            home(other) != home(self.target) && (tree.is_shown(other) || !self.is_unrelated(other))
        })
    }

    /// An unlabelled button needs its position. Lists and text areas do not, as a window has few.
    fn is_known_only_by_place(&self) -> bool {
        let anchor = &self.anchor;
        let role = &self.view.tree[self.target].role;
        let is_large =
            matches!(role, Role::TextArea | Role::Document | Role::WebArea | Role::Window)
                || matches!(role.family(), Role::List | Role::Row);
        let is_named = !anchor.labels.is_empty()
            || !anchor.identifier.is_empty()
            || !anchor.attributes.is_empty()
            || !anchor.subrole.is_empty();
        let is_placed = !anchor.beside.is_empty()
            || anchor.column.is_some()
            || anchor.after.is_some()
            || anchor.row.as_ref().is_some_and(|row| row.reach > 0);
        !is_large && !is_named && !is_placed && anchor.place.is_some()
    }

    /// Falls back on order for the twins that remain within one row, tab or window.
    fn finish(mut self) -> Anchor {
        let view = self.view;
        let target = self.target;
        if self.lookalikes.is_empty() && self.is_known_only_by_place() {
            self.anchor.needs.push(Need::Place);
        }
        let is_findable = Matcher::for_recording(view, &self.anchor).check(target).is_ok();
        if !is_findable || self.has_lookalike_elsewhere() {
            self.anchor.ambiguous = true;
        } else if !self.lookalikes.is_empty() {
            let index = self.lookalikes.partition_point(|&other| other < target);
            self.lookalikes.insert(index, target);

            // The title is that of whichever tab is in front.
            if !twins::tabs(view, &self.lookalikes).is_empty()
                && self.anchor.window.as_ref().is_some_and(|window| window.others.is_empty())
            {
                self.anchor.needs.retain(|&need| need != Need::WindowTitle);
            }
            self.anchor.twin = Some(twins::record(view, &self.lookalikes, index));
        }
        self.anchor
    }
}
