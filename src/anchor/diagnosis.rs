//! Finds the likeliest reason why an anchor does not resolve. It never decides what is acted on.

use serde::{Deserialize, Serialize};

use super::heal::{is_reworded, successor, with_label};
use super::language::in_language_of;
use super::matcher::Matcher;
use super::model::{Anchor, Link};
use super::naming::LabelMatch;
use super::resolve::{Absence, Outcome, absence, decide, resolve};
use super::row_text::{Reading, text_of};
use super::rule::Rule;
use super::unseen::may_be_cut_off;
use super::view::View;
use super::windows::Scope;
use super::{ancestors, legacy};
use crate::base::text::shortened;
use crate::tree::{NodeId, Role};

/// Texts less similar than this are not near misses.
pub(super) const MIN_SIMILARITY: f64 = 0.6;
/// Each guess at a new label costs one resolution.
const MAX_GUESSES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Renamed,
    RoleChanged,
    IdentifierChanged,
    Moved,
    MovedIntoDialog,
    ContainerRenamed,
    NeighbourChanged,
    WindowMissing,
    DialogChanged,
    DocumentChanged,
    Hidden,
    BehindDialog,
    OffScreen,
    RowMissing,
    Translated,
    Removed,
    Duplicated,
    TwinsChanged,
    NeverUnique,
    Truncated,
}

pub struct Diagnosis {
    pub cause: Cause,
    /// What the element probably is now.
    pub element: Option<NodeId>,
    /// Its twins, the container or dialog at fault, or the nearest that the app has instead.
    pub related: Vec<NodeId>,
    /// Nothing but a like name ties `element` to the anchor.
    pub(super) is_guess: bool,
}

impl Cause {
    fn of(self, element: NodeId) -> Diagnosis {
        Diagnosis { element: Some(element), ..self.among([]) }
    }

    fn among(self, related: impl IntoIterator<Item = NodeId>) -> Diagnosis {
        Diagnosis {
            cause: self,
            element: None,
            related: related.into_iter().collect(),
            is_guess: false,
        }
    }
}

pub(super) fn similarity(one: &str, other: &str) -> f64 {
    let [one, other] = [one, other].map(|text| shortened(text, 80).to_lowercase());
    strsim::normalized_levenshtein(&one, &other)
}

/// `None` if the anchor resolves, with its label.
pub fn diagnose(view: &View, anchor: &Anchor) -> Option<Diagnosis> {
    let anchor = &*legacy::upgraded(anchor);
    in_language_of(view, anchor, |view| {
        Search { view, anchor, matcher: Matcher::new(view, anchor) }.diagnose()
    })
}

struct Search<'a, 't> {
    view: &'a View<'t>,
    anchor: &'a Anchor,
    matcher: Matcher<'a, 't>,
}

impl Search<'_, '_> {
    fn diagnose(&self) -> Option<Diagnosis> {
        let Self { view, anchor, matcher } = self;
        let decision = decide(view, anchor, matcher);
        let passing: Vec<NodeId> = matcher.passing().into_iter().map(|(id, _)| id).collect();
        let is_in_virtual_list =
            |&id: &NodeId| view.list_of(id).is_some_and(|list| view.is_virtual(list));
        Some(match (decision.outcome, decision.rule) {
            (Outcome::Resolved { drift: false, .. }, _) => return None,
            (Outcome::Resolved { node, .. }, _) => Cause::Renamed.of(node),
            _ if anchor.ambiguous => Cause::NeverUnique.among([]),
            _ if may_be_cut_off(view, anchor, &matcher.scope) => Cause::Truncated.among([]),
            (_, Rule::Twins) => Cause::TwinsChanged.among(passing),
            (Outcome::Ambiguous, _)
                if anchor.is_positional() && passing.iter().any(is_in_virtual_list) =>
            {
                Cause::OffScreen.among([])
            }
            (Outcome::Ambiguous, _) => Cause::Duplicated.among(passing),
            (_, Rule::Hidden) => self.hidden(passing[0]),
            _ if matches!(absence(view, anchor), Absence::MayBeUnbuilt) => {
                Cause::OffScreen.among([])
            }
            _ => self.lost(),
        })
    }

    fn hidden(&self, id: NodeId) -> Diagnosis {
        let tree = self.view.tree;
        if tree.lineage(id).any(|up| tree.is_scrolled_away(up)) {
            return Cause::OffScreen.of(id);
        }
        let opener = |up: NodeId| match tree.role(up) {
            Role::Tab => Some(up),
            role if role.is_dialog() && !tree.is_shown(up) => Some(up),
            // A page's panel is named after its tab.
            Role::TabPanel if !tree.label(up).is_empty() => tree
                .ids()
                .find(|&tab| tree.role(tab) == &Role::Tab && tree.label(tab) == tree.label(up)),
            _ => None,
        };
        Diagnosis { element: Some(id), ..Cause::Hidden.among(tree.ancestors(id).find_map(opener)) }
    }

    fn lost(&self) -> Diagnosis {
        let tree = self.view.tree;
        let rejected: Vec<(Rule, NodeId)> = (tree.ids())
            .filter(|&id| tree[id].role != Role::Password)
            .filter_map(|id| Some((self.matcher.check(id).err()?, id)))
            .collect();
        let (shown, hidden): (Vec<_>, Vec<_>) =
            rejected.into_iter().partition(|&(_, id)| tree.is_shown(id));
        let has_name = |&&(rule, id): &&(Rule, NodeId)| rule > Rule::Label && self.has_label(id);
        let is_translated =
            || self.view.pages().iter().any(|&page| self.matcher.is_translated(page));
        (self.renamed())
            .or_else(|| self.reworded(&shown))
            .or_else(|| self.elsewhere(&shown))
            .or_else(|| self.with_other_role(&shown))
            .or_else(|| hidden.iter().find(has_name).map(|&(_, id)| self.hidden(id)))
            .or_else(|| is_translated().then(|| Cause::Translated.among([])))
            .unwrap_or_else(|| self.removed(&shown))
    }

    fn has_label(&self, id: NodeId) -> bool {
        self.matcher.labels.compare(self.view.tree.label(id)) > LabelMatch::None
    }

    /// How like the anchor's label the element's is, or its identifier if it has only that.
    fn likeness(&self, id: NodeId) -> f64 {
        let live = self.view.tree.label(id);
        let first_word = |text: &str| {
            text.split(' ').next().filter(|word| word.len() > 3).map(str::to_lowercase)
        };
        let starts_alike = |old: &str| {
            self.anchor.is_recorded()
                && first_word(old).is_some_and(|word| Some(word) == first_word(live))
        };
        let of_label = |old: &str| match is_reworded(old, live) || starts_alike(old) {
            true => similarity(old, live).max(MIN_SIMILARITY),
            false => similarity(old, live),
        };
        match self.anchor.identifier() {
            wanted if self.matcher.labels.is_empty() && !wanted.is_empty() => {
                similarity(wanted, &self.view.tree[id].identifier)
            }
            _ => self.matcher.labels.iter().map(of_label).fold(0.0, f64::max),
        }
    }

    /// The shown elements of its role that have another name, the most alike first.
    fn by_likeness(&self, shown: &[(Rule, NodeId)]) -> Vec<(f64, NodeId)> {
        let others =
            shown.iter().filter(|(rule, _)| matches!(rule, Rule::Label | Rule::Identifier));
        let mut all: Vec<(f64, NodeId)> = others
            .filter(|&&(_, id)| self.matcher.scope.admits(self.view, id))
            .map(|&(_, id)| (self.likeness(id), id))
            .collect();
        all.sort_by(|a, b| b.0.total_cmp(&a.0));
        all
    }

    fn renamed(&self) -> Option<Diagnosis> {
        let id = successor(self.view, self.anchor).filter(|_| !self.anchor.is_filled)?;
        let is_guess = !self.anchor.is_recorded() && self.anchor.identifier().is_empty();
        (!self.has_label(id) && !self.matcher.labels.is_empty())
            .then(|| Diagnosis { is_guess, ..Cause::Renamed.of(id) })
    }

    /// An element with a like label or in the old place, in all the surroundings that the anchor asks for.
    fn reworded(&self, shown: &[(Rule, NodeId)]) -> Option<Diagnosis> {
        let Self { view, anchor, .. } = *self;
        // What was there beside it when it was recorded is not the renamed element.
        let was_peer = |id: NodeId| {
            anchor
                .place
                .iter()
                .any(|place| place.peers.split(' ').any(|peer| peer == view.digest(id)))
        };
        let is_record = anchor.is_filled || matches!(anchor.family(), Role::Row | Role::Cell);
        let is_near = |&(likeness, id): &(f64, NodeId)| {
            (likeness >= MIN_SIMILARITY || anchor.has_place_of(view, id)) && !was_peer(id)
        };
        let mut near = self.by_likeness(shown).into_iter().filter(is_near).take(if is_record {
            0
        } else {
            MAX_GUESSES
        });
        if self.matcher.labels.is_empty() {
            let (_, id) = near.next()?;
            return Some(Diagnosis { is_guess: true, ..Cause::IdentifierChanged.of(id) });
        }
        let fits = |&(_, id): &(f64, NodeId)| {
            !self.has_label(id) && resolve(view, &with_label(view, anchor, id)).node() == Some(id)
        };
        near.find(fits).map(|(_, id)| Diagnosis { is_guess: true, ..Cause::Renamed.of(id) })
    }

    /// Elements that have its name, and fail on their surroundings.
    fn elsewhere(&self, shown: &[(Rule, NodeId)]) -> Option<Diagnosis> {
        let Self { view, anchor, .. } = *self;
        let is_named = |&&(rule, id): &&(Rule, NodeId)| {
            rule >= Rule::Window || (rule > Rule::Label && self.has_label(id))
        };
        let rule = shown.iter().filter(is_named).map(|&(rule, _)| rule).max()?;
        let all: Vec<NodeId> =
            shown.iter().filter(is_named).filter(|own| own.0 == rule).map(|own| own.1).collect();
        let is_in_place =
            |&id: &NodeId| anchor.place.as_ref().is_some_and(|place| place.is_intact(view, id));
        let only = match all[..] {
            [id] => Some(id),
            _ => all.iter().copied().find(is_in_place).or_else(|| self.by_neighbour(&all)),
        };
        let id = only.unwrap_or(all[0]);
        let dialog = view.tree.ancestors(id).find(|&up| view.tree.role(up).is_dialog());
        let missing = missing_container(view, anchor);
        let is_row = |link: &Link| Role::parse(&link.role).family() == &Role::Row;
        let names_row = anchor.row.as_ref().is_some_and(|row| !row.spare && !row.texts.is_empty());
        let renamed_container = missing.filter(|_| rule == Rule::Ancestor).and_then(|link| {
            let role = Role::parse(&link.role);
            let is_like = |&up: &NodeId| {
                let is_known = |link| ancestors::Wanted::new(link, false).matches(view, up, false);
                view.tree.role(up).family() == role.family()
                    && !view.tree.label(up).is_empty()
                    && !anchor.within.iter().any(is_known)
            };
            view.tree.ancestors(id).find(is_like)
        });
        let (cause, related) = match rule {
            Rule::FalseFriend => return Some(Cause::Translated.among([])),
            Rule::Identifier | Rule::Attributes | Rule::Description => {
                (Cause::IdentifierChanged, None)
            }
            Rule::Message => (Cause::DialogChanged, dialog),
            Rule::Document => (Cause::DocumentChanged, view.window(id)),
            Rule::Row if names_row => return Some(self.row_missing()),
            Rule::Ancestor if missing.is_some_and(is_row) => return Some(self.row_missing()),
            Rule::FrontTab => return Some(Cause::Hidden.among([])),
            _ if dialog.is_some() && !anchor.is_in_dialog() && only.is_some() => {
                (Cause::MovedIntoDialog, dialog)
            }
            Rule::Window if self.has_no_window() => (Cause::WindowMissing, view.window(id)),
            Rule::Ancestor if renamed_container.is_some() && only.is_some() => {
                (Cause::ContainerRenamed, renamed_container)
            }
            Rule::Row | Rule::Has | Rule::Column | Rule::Under | Rule::After | Rule::Beside => {
                (Cause::NeighbourChanged, None)
            }
            _ if only.is_none() => return Some(Cause::Moved.among(all)),
            _ => (Cause::Moved, None),
        };
        Some(Diagnosis {
            element: only,
            is_guess: !only.is_some_and(|id| anchor.has_moved_to(self.view, id)),
            ..cause.among(related)
        })
    }

    /// The one element whose text just before it is like the recorded one.
    fn by_neighbour(&self, all: &[NodeId]) -> Option<NodeId> {
        let old = self.anchor.caption()?;
        let mut near = all.iter().copied().filter(|&id| {
            self.view.neighbour(id, -1).is_some_and(|before| {
                let now = text_of(self.view.tree, before);
                is_reworded(old, &now) || similarity(old, &now) >= MIN_SIMILARITY
            })
        });
        near.next().filter(|_| near.next().is_none())
    }

    fn has_no_window(&self) -> bool {
        matches!(&self.matcher.scope, Scope::Windows(none) if none.is_empty())
    }

    fn row_missing(&self) -> Diagnosis {
        let view = self.view;
        let wanted = self.anchor.row_texts().next().unwrap_or_default();
        let texts =
            (0..view.rows.len()).flat_map(|row| view.rows.texts(view.tree, row, Reading::Shown));
        let nearest = texts
            .map(|text| (similarity(wanted, &text.text), text.node))
            .filter(|&(likeness, _)| likeness >= MIN_SIMILARITY)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        Cause::RowMissing.among(nearest.map(|(_, id)| id))
    }

    fn with_other_role(&self, shown: &[(Rule, NodeId)]) -> Option<Diagnosis> {
        let is_control = self.anchor.family().is_control();
        let mut all = shown.iter().filter(|&&(rule, id)| {
            let role = self.view.tree.role(id);
            // An app has a menu item for most of its buttons.
            let is_in_menu = role.family() == &Role::MenuItem && !self.anchor.unique_label;
            rule == Rule::Role
                && role.is_control() == is_control
                && !role.is_layout()
                && !is_in_menu
                && self.has_label(id)
        });
        let &(_, id) = all.next().filter(|_| all.next().is_none())?;
        Some(Diagnosis { is_guess: true, ..Cause::RoleChanged.of(id) })
    }

    fn removed(&self, shown: &[(Rule, NodeId)]) -> Diagnosis {
        let tree = self.view.tree;
        // A page takes what its modal dialog covers out of the tree, and an app may show one before its window.
        let has_window = tree.windows().any(|id| !tree.role(id).is_dialog());
        let is_modal = |&id: &NodeId| {
            tree.role(id).is_dialog()
                && tree.is_shown(id)
                && tree[id].has_state("modal")
                && (tree[id].is_web() || !has_window)
        };
        match tree.ids().find(is_modal).filter(|_| !self.anchor.is_in_dialog()) {
            _ if self.has_no_window() => Cause::WindowMissing.among([]),
            Some(dialog) => Cause::BehindDialog.among([dialog]),
            None if self.anchor.row_texts().next().is_some() && self.row_is_gone() => {
                self.row_missing()
            }
            None => {
                let mut labels = std::collections::HashSet::from([""]);
                let others = self.by_likeness(shown).into_iter().map(|(_, id)| id);
                Cause::Removed.among(
                    others.filter(|&id| {
                        self.matcher.fits_context(id) && labels.insert(tree.label(id))
                    }),
                )
            }
        }
    }

    fn row_is_gone(&self) -> bool {
        let wanted = self.anchor.row_texts().next().unwrap_or_default();
        let nearest = self.row_missing().related;
        nearest.first().is_none_or(|&id| text_of(self.view.tree, id) != wanted)
    }
}

/// The innermost of the anchor's ancestors that the app does not show.
pub(super) fn missing_container<'a>(view: &View, anchor: &'a Anchor) -> Option<&'a Link> {
    anchor.within.iter().rfind(|link| {
        let wanted = ancestors::Wanted::new(link, false);
        !view.tree.ids().any(|id| view.tree.is_shown(id) && wanted.matches(view, id, false))
    })
}

impl Anchor {
    /// The text that it must follow.
    pub(super) fn caption(&self) -> Option<&str> {
        let after = self.after.iter().flat_map(|link| &link.labels);
        self.beside.get(&-1).into_iter().chain(after).next().map(String::as_str)
    }

    /// The texts that name its row.
    pub(super) fn row_texts(&self) -> impl Iterator<Item = &str> {
        let rows = self.within.iter().filter(|link| Role::parse(&link.role).family() == &Role::Row);
        let own = self.row.iter().filter(|row| !row.spare).flat_map(|row| &row.texts);
        own.chain(rows.flat_map(|link| &link.labels)).map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::anchor::{Anchor, View, explain_with_remedy};
    use crate::tree::sketch::sketch;

    #[test]
    fn causes_that_need_no_change_to_the_app() {
        let add = json!({"role": "button", "labels": ["Add"]});
        let cases = [
            (
                &json!({"role": "list item", "labels": ["Zoe"]}),
                "frame A| list|  listitem Ada @setsize=300",
            ),
            (
                &add,
                "frame A| stack|  panel|   button Add|  panel !hidden|   button Add|  panel !hidden|   button Add",
            ),
            (&add, "frame A| panel !cut|  button Other"),
            (&add, "dialog Restore !modal| button Yes"),
            (&add, "frame A| documentweb|  dialog Cookies !modal @tag=dialog|   button Fine"),
            (
                &json!({"role": "button", "identifier": "add-item"}),
                "frame A| button Add #add-items| button Help",
            ),
            (
                &json!({"role": "button", "labels": ["Add"], "window_title": "B"}),
                "frame A| button Add",
            ),
        ];
        let explained = cases.map(|(anchor, tree)| {
            let anchor: Anchor = serde_json::from_value(anchor.clone()).unwrap();
            let found = explain_with_remedy(&View::new(&sketch(&tree.replace('|', "\n"))), &anchor);
            format!("{}\n  {}", found.reason, found.remedy)
        });
        insta::assert_snapshot!(explained.join("\n"));
    }
}
