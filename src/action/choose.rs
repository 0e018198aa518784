//! Controls whose value is set through their parts: drop-downs, and a page's date and time fields.

use std::collections::HashSet;
use std::sync::Arc;

use super::controls::{no_effect, press, press_of};
use super::fill::Fill;
use super::perform::Progress;
use super::{Driver, Found, Locator};
use crate::anchor::View;
use crate::backend::{Capture, InputEffect};
use crate::base::keys::Chord;
use crate::base::text::shortened;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::Commit;
use crate::policy::guards::Intent;
use crate::tree::label::fold;
use crate::tree::{Bounds, NodeId, Role, Tree};

/// How many pixels an open list may lie from its drop-down's edges.
const GAP: i32 = 32;

/// A list of options with no field to type in.
pub fn is_drop_down(tree: &Tree, id: NodeId) -> bool {
    let node = &tree[id];
    let is_editable = tree.subtree(id).any(|part| tree[part].has_state("editable"));
    (node.role == Role::ComboBox && node.states.is_some() && !is_editable)
        || node.native_role == "AXPopUpButton"
}

fn is_option(tree: &Tree, id: NodeId) -> bool {
    matches!(tree[id].role, Role::MenuItem | Role::ListItem)
}

/// The drop-down that the element is an option of.
pub(super) fn drop_down_of(option: &Found) -> Option<Found> {
    let tree = &option.seen.tree;
    let id = tree
        .ancestors(option.id)
        .find(|&up| is_drop_down(tree, up))
        .filter(|_| is_option(tree, option.id))?;
    Some(Found { seen: Arc::clone(&option.seen), id })
}

/// GTK 4 names an option after its class, and has the text in a label inside it.
pub fn text_of_option(tree: &Tree, id: NodeId) -> &str {
    let inner = tree
        .subtree(id)
        .find(|&part| tree[part].role == Role::Text && !tree.label(part).is_empty());
    tree.label(inner.unwrap_or(id))
}

pub(super) fn is_date_field(found: &Found) -> bool {
    // Firefox's time field is a plain group.
    let tree = &found.seen.tree;
    found.node().native_role == "date editor"
        || (found.node().attribute("tag") == "input"
            && tree.children(found.id).any(|part| tree[part].role == Role::SpinButton))
}

impl Driver<'_> {
    fn shows_option(&self, drop_down: &Found, wanted: &str) -> Result<bool> {
        Ok(fold(&self.app.accessibility().text(&drop_down.handle())?) == fold(wanted))
    }

    /// Few toolkits call a drop-down expanded. The list is then a window of its own, which a tooltip is too,
    /// but only the list spans the drop-down and touches it.
    fn is_open(&self, drop_down: &Found) -> bool {
        let has_list = || -> Result<bool> {
            let [x, y, width, height] = self.app.screen().bounds(&drop_down.handle())?;
            let is_attached = |[left, top, across, down]: Bounds| {
                left <= x + GAP
                    && left + across >= x + width - GAP
                    && top <= y + height + GAP
                    && top + down >= y - GAP
            };
            Ok(self.popups(drop_down)?.into_iter().any(is_attached))
        };
        self.app
            .accessibility()
            .read(&drop_down.handle())
            .is_ok_and(|node| node.has_state("expanded"))
            || has_list().is_ok_and(|has| has)
    }

    /// For a step that names an option. One that can only be clicked needs its list to be open.
    pub(super) fn press_option(&mut self, target: &Locator) -> Result<Progress> {
        let option = self.find(target)?;
        let closed = drop_down_of(&option).filter(|drop_down| {
            !self.app.info().is_recording()
                && self.app.accessibility().needs_input(&press_of(&option))
                && !self.is_open(drop_down)
        });
        let Some(drop_down) = closed else { return self.choose_option(target, None) };
        let list = target.part(drop_down, "the drop-down");
        self.choose_by_text(&list, text_of_option(&option.seen.tree, option.id))
    }

    /// Opens the drop-down, and chooses the one option that has this text.
    pub(super) fn choose_by_text(&mut self, target: &Locator, wanted: &str) -> Result<Progress> {
        let ready = self.prepare(target, Intent::Write { presses_enter: false }, press)?;
        let drop_down = ready.found.clone();
        let is_open = self.is_open(&drop_down);
        if self.shows_option(&drop_down, wanted)? && !is_open {
            return Ok(Progress::Skipped);
        }
        let scope = std::mem::take(&mut self.scope);
        let opened = match (!is_open).then(|| self.send_ready(target, ready)) {
            // A Mac app may answer only when the list has closed. Whether the option appears decides.
            Some(Err(problem)) if problem.kind != ErrorKind::OutcomeUnknown => Err(problem),
            _ => Ok(()),
        };
        let chosen = opened.and_then(|()| {
            self.choose_in_open(target, &drop_down, wanted).inspect_err(|_| {
                // With no list open, Escape would cancel the dialog around the drop-down.
                if self.is_open(&drop_down) {
                    self.close_drop_down(target);
                }
            })
        });
        self.scope = scope;
        chosen
    }

    fn choose_in_open(
        &mut self,
        target: &Locator,
        drop_down: &Found,
        wanted: &str,
    ) -> Result<Progress> {
        let start = self.now();
        loop {
            let option =
                self.wait(target.timeout, |_, seen| the_option(seen, drop_down, target, wanted))?;
            let is_out_of_reach = self.app.accessibility().needs_input(&press_of(&option))
                && self.app.screen().bounds(&option.handle()).is_err();
            if is_out_of_reach {
                self.guard(&option, Intent::Press)?;
                self.admit_press(target, &option)?;
                return self.choose_by_keys(target, drop_down, wanted);
            }
            let option = target.part(option, "an option");
            match self.choose_option(&option, Some(drop_down)) {
                // The list's window opened between the capture and the checks. Nothing was sent.
                Err(problem)
                    if problem.kind == ErrorKind::ElementChanged
                        && self.now() - start < target.timeout =>
                {
                    self.pause(super::find::POLL_INTERVAL)?
                }
                chosen => return chosen,
            }
        }
    }

    /// Moves the highlight one option at a time, and presses Enter once the app shows it on the wanted one.
    fn choose_by_keys(
        &mut self,
        target: &Locator,
        drop_down: &Found,
        wanted: &str,
    ) -> Result<Progress> {
        let mut last_distance = usize::MAX;
        loop {
            let (option, highlighted, distance) = self.wait(target.timeout, |_, seen| {
                let option = the_option(seen, drop_down, target, wanted)?;
                let highlighted =
                    options_of(seen, drop_down).into_iter().find(|&id| seen.tree[id].is_selected());
                highlighted
                    .map(|id| (option.clone(), id, id.abs_diff(option.id)))
                    .filter(|(.., distance)| *distance < last_distance)
                    .ok_or_else(|| no_effect(target, "did not highlight the option"))
            })?;
            if distance == 0 {
                break;
            }
            last_distance = distance;
            let chord = Chord::arrow(highlighted < option.id);
            self.send_auxiliary(&target.log_name, InputEffect::Keys { element: None, chord })?;
        }
        self.send(&target.log_name, InputEffect::Keys { element: None, chord: Chord::enter() })?;
        self.await_option(target, drop_down, wanted)?;
        Ok(Progress::Sent(Arc::clone(&drop_down.seen)))
    }

    fn close_drop_down(&mut self, target: &Locator) {
        let _ = self.send_auxiliary(
            &target.log_name,
            InputEffect::Keys { element: None, chord: Chord::escape() },
        );
    }

    /// Presses an option of a drop-down, and confirms that the drop-down shows it.
    pub(super) fn choose_option(
        &mut self,
        target: &Locator,
        opened: Option<&Found>,
    ) -> Result<Progress> {
        let effect = |option: &Found| match option.node().is_selected() && option.node().is_web() {
            // On a page, pressing the highlighted option unselects it, and leaves none.
            true => InputEffect::Keys { element: None, chord: Chord::enter() }.into(),
            false => press(option),
        };
        let ready = self.prepare(target, Intent::Press, effect)?;
        let option = ready.found.clone();
        let Some(drop_down) = opened.cloned().or_else(|| drop_down_of(&option)) else {
            return self.send_ready(target, ready).map(Progress::Sent);
        };
        let is_enter =
            matches!(ready.effect, crate::backend::Effect::Input(InputEffect::Keys { .. }));
        if is_enter && opened.is_none() && !drop_down.node().has_state("expanded") {
            return Ok(Progress::Skipped);
        }
        let before = self.send_ready(target, ready)?;
        let wanted = text_of_option(&option.seen.tree, option.id);
        // Chromium takes the option, but leaves its list open with the old one highlighted, which the next
        // Enter would choose.
        if !is_enter && self.is_open_select(&drop_down) {
            self.await_drop_down(target, &drop_down, wanted, |_| true)?;
            self.await_fresh_tree(&drop_down);
            if self.is_open_select(&drop_down) {
                self.close_drop_down(target);
            }
        }
        self.await_option(target, &drop_down, wanted)?;
        Ok(Progress::Sent(before))
    }

    /// While a page's `select` is open, what it reports is only the highlighted option.
    fn is_open_select(&self, drop_down: &Found) -> bool {
        drop_down.node().attribute("tag") == "select"
            && !self.app.info().is_recording()
            && self
                .app
                .accessibility()
                .read(&drop_down.handle())
                .is_ok_and(|node| node.has_state("expanded"))
    }

    fn await_option(&mut self, target: &Locator, drop_down: &Found, wanted: &str) -> Result<()> {
        self.await_drop_down(target, drop_down, wanted, |driver| !driver.is_open_select(drop_down))
    }

    fn await_drop_down(
        &mut self,
        target: &Locator,
        drop_down: &Found,
        wanted: &str,
        is_ready: impl Fn(&Self) -> bool,
    ) -> Result<()> {
        let start = self.now();
        let is_done = |driver: &mut Self| match driver.shows_option(drop_down, wanted) {
            // The choice has closed its dialog or left its page, or the page has replaced it.
            Err(problem) if problem.kind == ErrorKind::Gone => {
                match driver.replacement_of(drop_down)? {
                    Some(new) => driver.shows_option(&new, wanted),
                    None => Ok(true),
                }
            }
            shows => Ok(shows? && is_ready(driver)),
        };
        while !self.app.info().is_recording() && !is_done(self)? {
            if self.now() - start >= target.timeout {
                return Err(no_effect(target, "was pressed, but the drop-down does not show it"));
            }
            self.pause(super::find::POLL_INTERVAL)?;
        }
        Ok(())
    }

    fn replacement_of(&mut self, gone: &Found) -> Result<Option<Found>> {
        let Ok(anchor) = crate::anchor::record(&View::new(&gone.seen.tree), gone.id) else {
            return Ok(None);
        };
        self.last = None;
        let seen = match self.unfiltered() {
            Err(problem) if problem.kind == ErrorKind::Gone => return Ok(None),
            seen => seen?,
        };
        let id = crate::anchor::resolve(&View::new(&seen.tree), &anchor).node();
        Ok(id.map(|id| Found { seen, id }).filter(|new| new.handle() != gone.handle()))
    }

    /// Takes `2031-03-09`, `14:05` or both, as HTML writes them, and types each number into its part.
    pub(super) fn fill_date(
        &mut self,
        target: &Locator,
        field: &Found,
        fill: &Fill,
    ) -> Result<Progress> {
        let text = &fill.value.text;
        let last_commit = fill.commit.unwrap_or(Commit::Leave);
        let tree = &field.seen.tree;
        let parts: Vec<NodeId> =
            tree.subtree(field.id).skip(1).filter(|&id| tree[id].role.is_field()).collect();
        let name_of = |id: NodeId| tree.label(id).split(' ').next().unwrap_or_default();
        let is_twelve_hour = parts.iter().any(|&id| name_of(id) == "AM/PM");
        let numbers =
            date_parts(text, is_twelve_hour).filter(|numbers| numbers.len() == parts.len());
        let value_of = |id| {
            numbers
                .iter()
                .flatten()
                .find(|(name, _)| *name == name_of(id))
                .map(|(_, value)| (id, value))
        };
        let values: Vec<_> = parts.iter().map(|&id| value_of(id)).collect::<Option<_>>().filter(|_| !parts.is_empty()).ok_or_else(|| {
            Problem::failed(ErrorKind::Unsupported, format!("the value does not fit the parts of {}", target.name))
                .hint("write it as 2031-03-09, 14:05 or 2031-03-09T14:05; in an app that is not in English, set each part by itself")
        })?;
        for (index, &(id, value)) in values.iter().enumerate() {
            let commit = Some(if index + 1 == values.len() { last_commit } else { Commit::None });
            // The part holds 1 for AM and 2 for PM, and takes the first letter.
            let shown_as =
                value.ends_with('M').then(|| if value == "AM" { "1" } else { "2" }.to_owned());
            let fill = Fill { typed: true, shown_as, ..Fill::text(value, commit) };
            let part = Locator::of_element(Found { seen: Arc::clone(&field.seen), id })
                .named(&format!("a part of {}", target.name));
            self.fill(&part, &fill, false)?;
        }
        Ok(Progress::Sent(Arc::clone(&field.seen)))
    }
}

/// The options of a drop-down that was opened after it was found.
fn options_of(seen: &Capture, drop_down: &Found) -> Vec<NodeId> {
    let tree = &seen.tree;
    let Some(holder) = seen.handles.iter().position(|handle| *handle == drop_down.handle()) else {
        return Vec::new();
    };
    if !tree[holder].is_web() || tree[holder].has_state("expanded") {
        return tree.subtree(holder).filter(|&id| is_option(tree, id)).collect();
    }
    // Firefox leaves a page's options closed, and shows copies in a menu of its own.
    let before = &drop_down.seen;
    let was_shown: HashSet<_> = before
        .tree
        .ids()
        .filter(|&id| before.tree.is_shown(id))
        .map(|id| &before.handles[id])
        .collect();
    let is_on_page = |id| tree.ancestors(id).any(|up| tree[up].role == Role::WebArea);
    tree.ids()
        .filter(|&id| {
            is_option(tree, id)
                && tree.is_shown(id)
                && !is_on_page(id)
                && !was_shown.contains(&seen.handles[id])
        })
        .collect()
}

fn the_option(
    seen: &Arc<Capture>,
    drop_down: &Found,
    target: &Locator,
    wanted: &str,
) -> Result<Found> {
    let tree = &seen.tree;
    let options = options_of(seen, drop_down);
    let fitting: Vec<NodeId> =
        options.iter().copied().filter(|&id| text_of_option(tree, id) == fold(wanted)).collect();
    let (kind, what) = match fitting[..] {
        [id] => return Ok(Found { seen: Arc::clone(seen), id }),
        [] => (ErrorKind::AnchorLost, "no such option"),
        _ => (ErrorKind::AnchorAmbiguous, "several such options"),
    };
    let offered: Vec<&str> = options.iter().map(|&id| text_of_option(tree, id)).collect();
    Err(Problem::failed(kind, format!("{} has {what}", target.name))
        .evidence([format!("it offers: {}", shortened(&offered.join(", "), 500))])
        .hint("give the option's whole text"))
}

/// Each number, under the English name of its part.
fn date_parts(text: &str, is_twelve_hour: bool) -> Option<Vec<(&'static str, String)>> {
    let mut parts = Vec::new();
    for piece in text.trim().split(['T', ' ']) {
        if let Ok(date) = piece.parse::<jiff::civil::Date>() {
            parts.extend([
                ("Year", format!("{:04}", date.year())),
                ("Month", format!("{:02}", date.month())),
                ("Day", format!("{:02}", date.day())),
            ]);
            continue;
        }
        let time = piece.parse::<jiff::civil::Time>().ok().filter(|_| piece.contains(':'))?;
        let hour = if is_twelve_hour { (time.hour() + 11) % 12 + 1 } else { time.hour() };
        parts.extend([
            ("Hours", format!("{hour:02}")),
            ("Minutes", format!("{:02}", time.minute())),
        ]);
        parts.extend((piece.len() > 5).then(|| ("Seconds", format!("{:02}", time.second()))));
        parts.extend(
            is_twelve_hour
                .then(|| ("AM/PM", if time.hour() < 12 { "AM" } else { "PM" }.to_owned())),
        );
    }
    Some(parts)
}
