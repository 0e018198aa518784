//! A diagnosis in words: what changed in the app, and the edit that would mend the pack.

use super::diagnosis::{Cause, Diagnosis, missing_container};
use super::explain::{quoted, relations, with_location};
use super::heal::with_label;
use super::matcher::Matcher;
use super::model::{Anchor, Link, Need};
use super::resolve::{Outcome, resolve};
use super::row_text::text_of;
use super::shortest::{shortest, twins_of};
use super::view::View;
use super::{ancestors, legacy};
use crate::base::json;
use crate::base::text::{counted, first_few};
use crate::tree::{NodeId, Role, label};

const MAX_TWINS_MENDED: usize = 3;

impl Cause {
    /// It holds no text of the app's.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Renamed => "it has another label now",
            Self::RoleChanged => "it has another role now",
            Self::IdentifierChanged => "its identifier or an attribute has changed",
            Self::Moved => "it is not where it was, and another place has one like it",
            Self::MovedIntoDialog => "it has moved into a dialog",
            Self::ContainerRenamed => "what it is in has another label now",
            Self::NeighbourChanged => "the text that named it has changed",
            Self::WindowMissing => "its window is not open, or has another title",
            Self::DialogChanged => "its dialog says something else",
            Self::DocumentChanged => "its window shows another document or folder",
            Self::Hidden => "it is on a hidden page",
            Self::BehindDialog => "a dialog hides the page",
            Self::OffScreen => "its row may be off screen",
            Self::RowMissing => "its row is gone, or has other text",
            Self::Translated => "most labels in its window have changed, as in another language",
            Self::Removed => "it is gone, or has quite another label",
            Self::Duplicated => "several elements fit",
            Self::TwinsChanged => "only its position told it from its twins, and they have changed",
            Self::NeverUnique => "nothing set it apart when it was recorded",
            Self::Truncated => "the tree is truncated where it or a twin may be",
        }
    }
}

fn link_in_words(link: &Link) -> String {
    let name = link.labels.iter().chain(&link.label_patterns).chain([&link.identifier]).next();
    label::describe(Role::parse(&link.role).name(), name.map_or("", String::as_str))
}

/// The innermost container that has a label or a purpose, or else the window.
pub fn container(view: &View, id: NodeId) -> String {
    let inner = ancestors::of(view, id).last().map(|&(up, _)| up);
    inner.or(view.window(id)).map_or("the app".to_owned(), |up| view.tree.describe(up))
}

/// For an element that has twins: where it is, and what it stands next to.
pub fn twin_in_words(view: &View, id: NodeId) -> String {
    let next_to = |(offset, side): (i32, &str)| {
        let text = text_of(view.tree, view.neighbour(id, offset)?);
        (!text.is_empty() && view.row_of(id).is_none())
            .then(|| format!(" {side} {}", quoted(&text)))
    };
    let hidden = if view.tree.is_shown(id) { "" } else { " (hidden)" };
    let neighbour = [(-1, "after"), (1, "before")]
        .into_iter()
        .find_map(next_to)
        .unwrap_or_else(|| format!(" at {}", view.tree.path(id)));
    format!("{}{}{hidden}", with_location(view, id), neighbour)
}

/// For a hidden element, in which the anchor would not find it even once it is shown.
fn edit_once_shown(view: &View, anchor: &Anchor, id: NodeId) -> Option<String> {
    Matcher::new(view, &legacy::upgraded(anchor)).check(id).err()?;
    let tree = view.tree;
    let plain = Anchor {
        role: tree.role(id).name().to_owned(),
        labels: vec![tree.label(id).to_owned()],
        ..Anchor::default()
    };
    Some(match twins_of(view, id).is_empty() {
        true => format!(", and change the anchor to {}", plain.as_edit()),
        false => ", and record the step again there".to_owned(),
    })
}

/// The edit that makes a pack's anchor resolve to `id`.
pub fn edit_for(view: &View, anchor: &Anchor, id: NodeId) -> Option<String> {
    let tree = view.tree;
    let relabelled = with_label(view, anchor, id);
    if relabelled != *anchor
        && resolve(view, &relabelled) == (Outcome::Resolved { node: id, drift: false })
    {
        return Some(format!("add {} to its labels in the pack", json::compact(&tree.label(id))));
    }
    let above = ancestors::of(view, id);
    let is_bar = |link: &Link| Role::parse(&link.role) == Role::MenuBar;
    let bar = above.iter().position(|&(up, _)| tree.role(up) == &Role::MenuBar);
    let path = bar.filter(|_| anchor.within.first().is_some_and(is_bar) && !anchor.is_recorded());
    if let Some(bar) = path {
        let menus = above[bar + 1..].iter().map(|&(_, text)| text);
        let path: Vec<&str> = menus.chain([tree.label(id)]).collect();
        return Some(format!("change the menu's `path` to {}", json::compact(&path)));
    }
    // An author who named a container keeps one, as the label alone may come to fit another element.
    let keeps_container = |short: &Anchor| {
        anchor.is_recorded() || anchor.within.is_empty() || !short.within.is_empty()
    };
    let contained = shortest(view, id, keeps_container).ok().filter(|short| !short.is_recorded());
    let mut short = contained.or_else(|| shortest(view, id, |_| true).ok())?;
    // Only an anchor that names its dialog may be used in one that the call did not open.
    if let Some(dialog) =
        tree.lineage(id).find(|&up| tree.role(up).is_dialog()).filter(|_| !short.admits_dialog())
    {
        let title = tree.label(dialog).to_owned();
        if view.window(id) == Some(dialog) {
            short.window_title = title;
        } else {
            let labels = (!title.is_empty()).then_some(title).into_iter().collect();
            short.within.insert(
                0,
                Link { role: tree.role(dialog).name().to_owned(), labels, ..Link::default() },
            );
        }
    }
    (resolve(view, &short).node() == Some(id))
        .then(|| format!("change the anchor to {}", short.as_edit()))
}

impl Diagnosis {
    /// `view` may be a copy of the diagnosed tree in which private text is replaced.
    pub fn describe(&self, view: &View, anchor: &Anchor) -> String {
        let tree = view.tree;
        let anchor = &*legacy::upgraded(anchor);
        let name = anchor.describe();
        let name = match anchor.identifier() {
            id if anchor.labels().next().is_none() && !id.is_empty() => {
                format!("{} #{id}", anchor.role_in_words())
            }
            _ => name,
        };
        let related = self.related.first().map(|&id| tree.describe(id));
        let all_located = || first_few(self.related.iter().map(|&id| twin_in_words(view, id)));
        let was_in = anchor.within.last().map(link_in_words);
        match (self.cause, self.element, related) {
            (Cause::Renamed, Some(id), _) if tree.label(id).is_empty() => {
                format!("{name} has no label now")
            }
            (Cause::Renamed, Some(id), _) => {
                let verb = if self.is_guess { "is probably now" } else { "is now" };
                format!("{name} {verb} {}", quoted(tree.label(id)))
            }
            (Cause::RoleChanged, Some(id), _) => {
                format!("{name} is probably now {}", with_location(view, id))
            }
            (Cause::IdentifierChanged, Some(id), _)
                if tree[id].identifier != anchor.identifier()
                    && !anchor.identifier().is_empty() =>
            {
                format!(
                    "{} has the identifier {}, and not {}",
                    tree.describe(id),
                    quoted(&tree[id].identifier),
                    quoted(anchor.identifier())
                )
            }
            (Cause::Moved, Some(id), _) => {
                let now = container(view, id);
                match was_in.filter(|was| *was != now) {
                    Some(was) if self.is_guess => {
                        format!("{name} is no longer in {was}; there is one in {now}")
                    }
                    Some(was) => format!("{name} has moved from {was} to {now}"),
                    None if self.is_guess => {
                        format!("{name} is not where it was; there is one elsewhere in {now}")
                    }
                    None => format!("{name} has moved to another place in {now}"),
                }
            }
            (Cause::Moved, None, _) => {
                format!("{name} is not where it was; the app has {}", all_located())
            }
            (Cause::MovedIntoDialog, _, Some(dialog)) if self.is_guess => {
                format!("{name} is not where it was; there is one in {dialog}")
            }
            (Cause::MovedIntoDialog, _, Some(dialog)) => format!("{name} has moved into {dialog}"),
            (Cause::ContainerRenamed, _, Some(now)) => {
                let was = missing_container(view, anchor).map(link_in_words).or(was_in);
                format!("{} is gone, and {name} is now in {now}", was.unwrap_or_default())
            }
            (Cause::NeighbourChanged, element, _) => {
                neighbour_in_words(view, anchor, &name, element)
            }
            (Cause::WindowMissing, element, window) => {
                let kind = if anchor.is_in_dialog() { "dialog" } else { "window" };
                let open = match window.filter(|_| element.is_some()) {
                    Some(window) => format!("{name} is in {window}"),
                    None => format!(
                        "the app has {}",
                        first_few(tree.windows().map(|id| tree.describe(id)))
                    ),
                };
                format!("{} is not open; {open}", label::describe(kind, &anchor.window_title))
            }
            (Cause::DialogChanged, _, Some(dialog)) => {
                let said = tree
                    .subtree(self.related[0])
                    .filter(|&id| tree.role(id) == &Role::Text && tree.is_shown(id));
                let said = said.map(|id| text_of(tree, id)).find(|text| !text.is_empty());
                format!("{dialog} says something else now: {}", quoted(&said.unwrap_or_default()))
            }
            (Cause::DocumentChanged, _, Some(window)) => {
                format!("{name} is in another document or folder, which {window} shows")
            }
            (Cause::Hidden, _, Some(opener)) if tree.role(self.related[0]).is_dialog() => {
                format!("{name} is in {opener}, which is closed")
            }
            (Cause::Hidden, _, opener) => {
                match opener.or(anchor.front_tab.as_ref().map(link_in_words)) {
                    Some(tab) => format!("{name} is on the page of {tab}, which is not in front"),
                    None => format!("{name} is there, but hidden"),
                }
            }
            (Cause::BehindDialog, _, Some(dialog)) => {
                format!("{name} is not there while {dialog} is open")
            }
            (Cause::OffScreen, Some(_), _) => format!("{name} is in a row that is off screen"),
            (Cause::OffScreen, None, _) => format!("{name} may be in a row that is off screen"),
            (Cause::RowMissing, ..) => {
                let wanted = first_few(anchor.row_texts().map(quoted));
                match self.related.first().map(|&id| quoted(&text_of(tree, id))) {
                    Some(nearest) if wanted.starts_with(&nearest) => {
                        format!("the row {nearest} has other text now, or no {name}")
                    }
                    Some(nearest) => format!("no row has {wanted}; the nearest has {nearest}"),
                    None => format!("no row has {wanted}"),
                }
            }
            (Cause::Removed, ..) => {
                let others = first_few(self.related.iter().map(|&id| quoted(tree.label(id))));
                let others =
                    (!others.is_empty()).then(|| format!("; nearby, with the same role: {others}"));
                let gone = if anchor.is_filled {
                    "is not there"
                } else {
                    "is gone, or has quite another label"
                };
                format!("{name} {gone}{}", others.unwrap_or_default())
            }
            (Cause::Duplicated, ..) if self.related.len() > 1 => {
                format!("{} fit {name}: {}", counted(self.related.len(), "element"), all_located())
            }
            (Cause::Duplicated, ..) => {
                format!("several rows or windows could be the one with {name}")
            }
            (cause, ..) => format!("{name}: {}", cause.in_words()),
        }
    }

    /// What the pack's author, or whoever has the app, should do.
    pub fn remedy(&self, view: &View, anchor: &Anchor) -> String {
        let tree = view.tree;
        let edit =
            self.element.filter(|_| !anchor.is_filled).and_then(|id| edit_for(view, anchor, id));
        let doubt = if self.is_guess { "if that is the same element, " } else { "" };
        let related = self.related.first().map(|&id| tree.describe(id)).unwrap_or_default();
        let shown: Vec<NodeId> =
            self.related.iter().copied().filter(|&id| tree.is_shown(id)).collect();
        match (self.cause, edit) {
            (Cause::Hidden, _) => {
                let tab = shown.first().and_then(|&tab| shortest(view, tab, |_| true).ok());
                let step = match tab {
                    Some(tab) => format!("put the step {{\"op\":\"select\",\"anchor\":{}}} before it", tab.to_short_json()),
                    None => "put a step before it that shows it".to_owned(),
                };
                step + &self.element.filter(|_| !anchor.is_filled).and_then(|id| edit_once_shown(view, anchor, id)).unwrap_or_default()
            }
            (Cause::OffScreen, _) => "scroll to the row, or have the app show fewer; in a pack of format 5, a step searches the list by itself".to_owned(),
            (Cause::MovedIntoDialog, Some(edit)) => format!("{doubt}{edit}; unless {related} opens by itself, the tool also needs a step that opens it"),
            (Cause::BehindDialog, _) => format!("close {related}, or put a step before it that does"),
            (Cause::DocumentChanged, _) => "open the document that the tool was recorded in".to_owned(),
            (Cause::DialogChanged, Some(edit)) => format!("if it asks the same, {edit}"),
            (_, Some(edit)) => format!("{doubt}{edit}"),
            (Cause::Duplicated, _) if shown.len() == 1 && self.related.len() > 1 => {
                "only one is shown, so give the anchor \"shown_only\": true, or the tool \"window\": \"front\"".to_owned()
            }
            (Cause::Duplicated, _) if anchor.is_filled => "give arguments that fit only one, or name the element more closely in the pack".to_owned(),
            (Cause::Duplicated | Cause::TwinsChanged | Cause::Moved, _) if !shown.is_empty() && !anchor.is_filled => {
                let each = shown.iter().take(MAX_TWINS_MENDED).filter_map(|&id| Some(shortest(view, id, |_| true).ok()?.as_edit()));
                format!("change the anchor to the one that you mean: {}", each.collect::<Vec<_>>().join(" or "))
            }
            (Cause::WindowMissing, _) if anchor.needs(Need::WindowTitle) => "open that window; if any will do, remove \"window_title\" from the anchor's `needs`".to_owned(),
            (Cause::WindowMissing, _) => "open that window, or put a step before it that does".to_owned(),
            (Cause::Truncated, _) => "have the app show less, by a filter or a search".to_owned(),
            (Cause::Translated, _) => "add the label that it has now to its labels in the pack".to_owned(),
            _ if anchor.is_filled => "check that the argument is spelled as the app shows it, and that the app is on that view".to_owned(),
            (Cause::RowMissing, _) if !self.related.is_empty() => format!("if that is the same row, write {} in the anchor's `row`; or else bring the app to the view that has it", json::compact(&text_of(tree, self.related[0]))),
            (Cause::RowMissing, _) => "bring the app to the view with that row, or correct the row's text in the anchor".to_owned(),
            (Cause::Removed, _) => "if another element does its job now, add that one's label to its labels in the pack; if it is on another view, bring the app there; or else the app has dropped it".to_owned(),
            _ => "record the step again".to_owned(),
        }
    }
}

fn neighbour_in_words(view: &View, anchor: &Anchor, name: &str, element: Option<NodeId>) -> String {
    let text_at = |offset: i32| Some(text_of(view.tree, view.neighbour(element?, offset)?));
    let caption = anchor.caption().map(|old| (-1, old));
    let mut recorded =
        anchor.beside.iter().map(|(&offset, old)| (offset, old.as_str())).chain(caption);
    let side = |offset: i32| if offset < 0 { "after" } else { "before" };
    match recorded.find(|&(offset, old)| text_at(offset).is_none_or(|now| now != old)) {
        Some((offset, old)) => match text_at(offset).filter(|now| !now.is_empty()) {
            Some(now) => format!(
                "{name} was {} {}, and is now {} {}",
                side(offset),
                quoted(old),
                side(offset),
                quoted(&now)
            ),
            None => format!("no {name} is {} {}", side(offset), quoted(old)),
        },
        None => {
            let card = anchor
                .row
                .iter()
                .flat_map(|row| &row.texts)
                .map(|text| format!("beside {}", quoted(text)));
            let wanted: Vec<String> = relations(anchor).chain(card).collect();
            if wanted.is_empty() {
                return format!("{name} was known by the text around it, and that has changed");
            }
            let now = element.map(|id| format!("; there is {}", with_location(view, id)));
            format!("there is no {name} {}{}", wanted.join(" and "), now.unwrap_or_default())
        }
    }
}
