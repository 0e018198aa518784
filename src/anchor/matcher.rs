//! Checks one candidate against one anchor. Recording and resolving share this code, so resolving
//! requires exactly the evidence that excluded the lookalikes during recording.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use super::ancestors::{self, Extras};
use super::model::{Anchor, Need};
use super::naming::{self, LabelMatch, Labels, stable_identifier};
use super::row_text::is_named_by_choice;
use super::rule::{Rule, require};
use super::view::View;
use super::windows::{self, LanguageMatch, Scope};
use super::{beside, document, legacy, region, relations, row_name, twins};
use crate::base::text::hash;
use crate::tree::{LOOP_ELEMENT, NodeId, Role, label};

/// A page may give a plain element any of several roles, depending on its style.
pub(super) const ANY_ROLE: &str = "*";

/// Which parts of the anchor a passing candidate matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Evidence {
    pub label: LabelMatch,
    identifier: bool,
    attributes: bool,
}

impl Evidence {
    /// Whether this has everything that `other` has.
    pub fn covers(self, other: Self) -> bool {
        self.label >= other.label
            && self.identifier >= other.identifier
            && self.attributes >= other.attributes
    }
}

pub(super) struct Matcher<'a, 't> {
    view: &'a View<'t>,
    anchor: &'a Anchor,
    role: Role,
    pub labels: Labels,
    identifier: String,
    pub scope: Scope,
    within: Vec<ancestors::Wanted<'a>>,
    front_tab: Option<ancestors::Wanted<'a>>,
    row: Option<row_name::Wanted<'a>>,
    region: region::Wanted<'a>,
    pub relations: relations::Wanted<'a>,
    languages: RefCell<HashMap<NodeId, LanguageMatch>>,

    attribute_holders: OnceCell<usize>,
    is_recording: bool,
}

impl<'a, 't> Matcher<'a, 't> {
    pub fn new(view: &'a View<'t>, anchor: &'a Anchor) -> Self {
        let role = Role::with_subrole(&anchor.role, &anchor.subrole);
        let is_exact = anchor.is_filled || anchor.needs(Need::ExactAncestors);
        let wanted = |link| ancestors::Wanted::new(link, is_exact);
        Self {
            view,
            anchor,
            labels: Labels::new(&role, &anchor.labels).with_patterns(&anchor.label_patterns),
            role,
            identifier: stable_identifier(&anchor.identifier),
            scope: Scope::of(view, anchor),
            within: anchor.within.iter().map(wanted).collect(),
            front_tab: anchor.front_tab.as_ref().map(wanted),
            row: anchor.row.as_ref().map(|row| row_name::Wanted::new(row, anchor)),
            region: region::Wanted::new(&anchor.region),
            relations: relations::Wanted::new(anchor, is_exact),
            languages: RefCell::default(),

            attribute_holders: OnceCell::new(),
            is_recording: false,
        }
    }

    /// Skips the rules that compare a candidate with the rest of the tree. A lookalike that only
    /// those rules exclude would pass as soon as the real element disappeared.
    pub fn for_recording(view: &'a View<'t>, anchor: &'a Anchor) -> Self {
        Self { is_recording: true, ..Self::new(view, anchor) }
    }

    /// Hidden elements pass too, because they count as twins.
    pub fn check(&self, id: NodeId) -> Result<Evidence, Rule> {
        require(self.fits_role(id), Rule::Role)?;
        if self.is_same_title_bar_button(id) {
            require(self.scope.admits(self.view, id), Rule::Window)?;
            return Ok(Evidence { label: LabelMatch::Same, identifier: true, attributes: false });
        }
        let evidence = self.check_name(id)?;
        require(self.scope.admits(self.view, id), Rule::Window)?;
        self.check_context(id, evidence)?;
        Ok(evidence)
    }

    pub fn passing(&self) -> Vec<(NodeId, Evidence)> {
        let check = |id: NodeId| Some((id, self.check(id).ok()?));
        let Some(mut all) = self.candidates() else {
            return self.view.tree.ids().filter_map(check).collect();
        };
        all.sort_unstable();
        all.dedup();
        all.into_iter().filter_map(check).collect()
    }

    /// A list that holds every element that could pass, or `None` to try them all.
    fn candidates(&self) -> Option<Vec<NodeId>> {
        let (view, anchor) = (self.view, self.anchor);
        (anchor.subrole.is_empty() && view.is_worth_a_lookup()).then_some(())?;
        let by_name = || {
            // In a translation, an element may be known by its position alone.
            view.pages().iter().all(|&page| !self.is_translated(page)).then_some(())?;
            let others =
                anchor.attributes.values().chain([&self.identifier]).map(|text| hash(text));
            Some(
                self.labels
                    .keys()?
                    .into_iter()
                    .chain(others)
                    .flat_map(|key| view.named(key))
                    .copied()
                    .collect(),
            )
        };
        self.row.as_ref().and_then(|row| row.candidates(view)).or_else(by_name)
    }

    /// Whether another row in the same list has the wanted texts, even if it lacks the element.
    pub fn has_duplicate_row(&self, id: NodeId) -> bool {
        self.row.as_ref().is_some_and(|row| row.has_duplicate(self.view, id))
    }

    /// Whether the element would pass, but for its name.
    pub fn fits_context(&self, id: NodeId) -> bool {
        let unnamed = Evidence { label: LabelMatch::None, identifier: false, attributes: false };
        self.scope.admits(self.view, id) && self.check_context(id, unnamed).is_ok()
    }

    pub fn is_translated(&self, id: NodeId) -> bool {
        self.language(id) == LanguageMatch::Translated
    }

    fn language(&self, id: NodeId) -> LanguageMatch {
        let Some(window) = &self.anchor.window else { return LanguageMatch::Same };
        let page = self.view.page(id);
        *self.languages.borrow_mut().entry(page).or_insert_with(|| window.language(self.view, page))
    }

    fn is_in_place(&self, id: NodeId) -> bool {
        self.is_recording
            || self.anchor.place.as_ref().is_some_and(|place| place.is_intact(self.view, id))
    }

    fn fits_role(&self, id: NodeId) -> bool {
        let role = self.view.tree.role(id);
        if self.anchor.role == ANY_ROLE {
            return *role != Role::Password && id != 0;
        }
        if *role == Role::Password || role.family() != self.role.family() {
            return false;
        }
        let node = &self.view.tree[id];
        let anchor = self.anchor;
        if anchor.is_recorded() && !anchor.needs(Need::ExactRole) {
            return true;
        }
        let subroles =
            [&anchor.subrole, &node.subrole].map(|s| (!s.is_empty()).then(|| Role::parse(s)));
        let is_exact = node.role == self.role;
        match subroles {
            [Some(recorded), Some(live)] if recorded != live && !anchor.is_recorded() => false,
            [recorded, live] if anchor.needs(Need::ExactRole) => is_exact && recorded == live,

            _ => is_exact || legacy::is_spelling_of(&anchor.role, &self.role, node),
        }
    }

    fn is_same_title_bar_button(&self, id: NodeId) -> bool {
        let node = &self.view.tree[id];
        self.anchor.is_recorded()
            && !self.anchor.is_filled
            && !self.anchor.subrole.is_empty()
            && node.subrole == self.anchor.subrole
            && node.is_title_bar_button()
            && self.view.tree.parent(id) == self.view.window(id)
            && self.anchor.within.is_empty()
    }

    fn has_attributes(&self, id: NodeId) -> bool {
        let node = &self.view.tree[id];
        let mut wanted = self.anchor.attributes.iter();
        wanted.len() > 0 && wanted.all(|(key, value)| naming::attribute(node, key) == *value)
    }

    /// Older anchors know a field by its own name, and a drop-down by the choice that it had.
    fn label_of(&self, id: NodeId) -> &'a str {
        let tree = self.view.tree;
        let own = tree.own_label(id);
        let is_known_by_own = || match own {
            "" => self.labels.is_empty(),
            own => self.labels.compare(own) > LabelMatch::None,
        };
        match self.anchor.is_current() {
            true if is_named_by_choice(tree, id) => "",
            false if own != tree.label(id) && is_known_by_own() => own,
            _ => tree.label(id),
        }
    }

    fn check_name(&self, id: NodeId) -> Result<Evidence, Rule> {
        let view = self.view;
        let anchor = self.anchor;
        require(naming::has_class(&view.tree[id], &anchor.class), Rule::Attributes)?;
        let live = self.label_of(id);
        let has_moved = || {
            (anchor.is_recorded() && !self.is_in_place(id))
                || !legacy::has_same_ordinal(view, anchor, id)
        };
        let label = match self.labels.compare(live) {
            // "New Folder (2)" may be a copy of "New Folder". Only the position can tell.
            LabelMatch::CountToggled if has_moved() => LabelMatch::None,
            // Only recording checks that no lookalike differs just in case or punctuation.
            LabelMatch::Restyled if !anchor.is_recorded() => LabelMatch::None,
            LabelMatch::Same => LabelMatch::Same,
            _ if anchor.is_filled || anchor.needs(Need::ExactLabel) => LabelMatch::None,
            found => found,
        };
        let identifier = !self.identifier.is_empty() && view.identifier(id) == self.identifier;
        let evidence = Evidence { label, identifier, attributes: self.has_attributes(id) };
        let is_named = label > LabelMatch::None
            || (self.labels.is_empty()
                && (live.is_empty()
                    || identifier
                    || anchor.is_hand_written()
                    || legacy::had_no_label(anchor, &view.tree[id])))
            || (identifier && view.has_unique_identifier(id) && !self.has_peer_with_label(id))
            || (evidence.attributes && self.is_named_by_attributes(id))
            || self.is_translation(id);
        require(is_named, Rule::Label)?;

        let has_other_identifier = !self.identifier.is_empty() && !view.identifier(id).is_empty();
        let needs_identifier = anchor.needs(Need::Identifier)
            || (has_other_identifier && !evidence.attributes)
            || (!self.identifier.is_empty() && self.labels.is_empty() && !evidence.attributes);
        require(identifier || !needs_identifier, Rule::Identifier)?;
        // A hand-written identifier must match if it looks generated, or may come from an argument.
        let is_typed_only =
            anchor.is_hand_written() && (self.identifier.is_empty() || anchor.is_filled);
        let is_as_typed =
            anchor.identifier.is_empty() || view.tree[id].identifier == anchor.identifier;
        require(!is_typed_only || is_as_typed, Rule::Identifier)?;
        let is_other_link = anchor.attributes.get("href").is_some_and(|href| {
            naming::are_other_records(href, &naming::attribute(&view.tree[id], "href"))
        });
        require(
            evidence.attributes || !(anchor.needs(Need::Attributes) || is_other_link),
            Rule::Attributes,
        )?;
        if anchor.needs(Need::Description) {
            let is_same =
                label::fold(&view.tree[id].description) == label::fold(&anchor.description);
            require(
                is_same || (label == LabelMatch::None && self.is_translation(id)),
                Rule::Description,
            )?;
        }
        Ok(evidence)
    }

    /// Detects an identifier such as `primary` that has moved from one button to another.
    fn has_peer_with_label(&self, id: NodeId) -> bool {
        let view = self.view;
        let tree = self.view.tree;
        let mut peers = view.position(id).into_iter().flat_map(|p| &view.groups[p.group].members);
        peers.any(|&peer| {
            self.fits_role(peer) && self.labels.compare(tree.label(peer)) == LabelMatch::Same
        })
    }

    /// A unique field name is enough. Links often share a target, so a link also needs a label.
    fn is_named_by_attributes(&self, id: NodeId) -> bool {
        let has = |key| self.anchor.attributes.contains_key(key);
        let holders = || {
            let value =
                self.anchor.attributes.iter().find(|(key, value)| {
                    matches!(key.as_str(), "name" | "href") && !value.is_empty()
                });
            match value.filter(|_| self.view.is_worth_a_lookup()) {
                Some((_, value)) => self
                    .view
                    .named(hash(value))
                    .iter()
                    .filter(|&&id| self.has_attributes(id))
                    .count(),
                None => self.view.tree.ids().filter(|&id| self.has_attributes(id)).count(),
            }
        };
        (has("name") || (has("href") && !self.view.tree.label(id).is_empty()))
            && *self.attribute_holders.get_or_init(holders) == 1
    }

    fn is_translation(&self, id: NodeId) -> bool {
        let Some(place) = &self.anchor.place else { return false };
        // In a row only the controls are translated. The rest is user content.
        let is_content = self.view.rows.of(id).is_some()
            && (!self.role.is_control()
                || self.role == Role::Link
                || (self.anchor.column.is_none()
                    && self.anchor.row.as_ref().is_none_or(|row| row.texts.is_empty())));
        !is_content && self.is_translated(id) && place.finds_translated(self.view, id, &self.labels)
    }

    fn check_context(&self, id: NodeId, evidence: Evidence) -> Result<(), Rule> {
        let view = self.view;
        let anchor = self.anchor;
        let translated = self.is_translated(id);
        let has_only_label = !evidence.identifier && !evidence.attributes;
        if translated && evidence.label > LabelMatch::None && has_only_label {
            let live = view.tree.label(id);
            let is_content =
                !label::is_wordy(live) || label::names_a_file(live) || view.rows.of(id).is_some();
            let is_in_context = anchor
                .place
                .as_ref()
                .is_none_or(|place| place.is_intact(view, id) || place.kept_its_peers(view, id));
            require(is_content || is_in_context, Rule::FalseFriend)?;
        }
        // A hidden page lays its content out otherwise, and its elements must still count as twins.
        let is_hidden = !view.tree.is_shown(id);
        let has_no_neighbours = is_hidden && anchor.is_current();
        match &self.row {
            Some(_) if has_no_neighbours && view.rows.of(id).is_none() => {}
            Some(row) => {
                let is_best = || self.is_recording || row.fits_best(view, id);
                require(row.holds(view, id, translated) && is_best(), Rule::Row)?;
            }
            None if anchor.is_recorded() => require(!view.is_in_named_row(id), Rule::UnnamedOwner)?,
            None => {}
        }
        require(
            !anchor.needs(Need::Document) || document::holds(view, anchor, id, translated),
            Rule::Document,
        )?;
        self.relations.check(view, id, translated)?;
        let is_recaptioned =
            translated && beside::follows_caption(view, id) && self.is_in_place(id);
        require(
            has_no_neighbours || is_recaptioned || beside::holds(view, id, &anchor.beside),
            Rule::Beside,
        )?;
        require(
            !(anchor.is_hand_written() && beside::is_misread(view, id, &anchor.beside)),
            Rule::Beside,
        )?;
        let extras = match anchor.window {
            _ if anchor.needs(Need::ExactAncestors) => Extras::None,
            Some(_) => Extras::NoOwner,
            None if anchor.needs(Need::ExactMenus) => Extras::NoMenu,
            None => Extras::Any,
        };
        ancestors::check(view, id, &self.within, extras, translated)?;
        let is_current = |up: NodeId| view.tree[up].attributes.contains_key(LOOP_ELEMENT);
        require(anchor.inside.is_none() || view.tree.lineage(id).any(is_current), Rule::Ancestor)?;
        require(anchor.path.is_empty() || twins::path(view, id) == anchor.path, Rule::Ancestor)?;
        if let Some(wanted) = &self.front_tab {
            let page = view.tab_page_of(id).filter(|&(page, _)| view.tree.is_shown(page));
            let front = page.and_then(|(_, list)| view.front_tab(list));
            let is_in_front = front.is_some_and(|tab| wanted.matches(view, tab, translated));
            // Format 4 took a hidden twin on the same tab's page for one on another's.
            require(
                is_in_front && (anchor.is_current() || view.tree.is_shown(id)),
                Rule::FrontTab,
            )?;
        }
        if let Some(window) = anchor.window.as_ref().filter(|window| !window.message.is_empty()) {
            let dialog = view.tree.ancestors(id).find(|&up| view.tree[up].role.is_dialog());
            let live = windows::message(view, id, anchor.is_current());
            // If the whole app is one dialog, its message is allowed to be translated.
            let is_whole_app = translated && window.others.is_empty() && dialog == view.window(id);
            require(is_whole_app || live == window.message, Rule::Message)?;
        }

        let is_free =
            self.is_recording || !anchor.is_recorded() || evidence.identifier || is_hidden;
        require(
            is_free || self.region.holds(view, id, evidence.attributes, translated),
            Rule::Region,
        )?;
        let has_neighbour =
            || anchor.place.as_ref().is_some_and(|place| place.kept_a_neighbour(view, id));
        require(
            !anchor.needs(Need::Place) || is_hidden || self.is_in_place(id) || has_neighbour(),
            Rule::Place,
        )?;
        legacy::check(view, anchor, id, evidence.identifier)
    }
}
