//! What a call looked for, checked and sent in each step, kept for a timeline.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::Driver;
use crate::anchor::{self, Anchor, View};
use crate::backend::{App, Capture};
use crate::base::{ErrorKind, Problem, Result};
use crate::tree::{Node, NodeId};

/// Of a longer call, the last steps are kept.
const MAX_ENTRIES: usize = 100;
const MAX_PICTURED_WINDOWS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Only the captures that the call makes anyway, so that it takes no longer.
    AsRead,
    /// A full capture between any two steps.
    WholeTrees,
    Screenshots,
}

#[derive(Clone, Copy)]
pub struct HistoryOptions {
    pub detail: Detail,
    /// Its text will be replaced, unless it is known to be the app's own.
    pub is_private: bool,
}

/// One anchor, and the capture in which it was looked for.
#[derive(Clone)]
pub struct Lookup {
    pub anchor: Anchor,
    /// As the pack has it, without arguments.
    pub written: Anchor,
    pub seen: Arc<Capture>,
    pub found: Option<NodeId>,
}

#[derive(Clone)]
pub struct Snapshot {
    pub seen: Arc<Capture>,
    /// A PNG of each window, whose pixels the elements' bounds then count in.
    pub pictures: Vec<(NodeId, Vec<u8>)>,
}

#[derive(Default)]
pub struct Entry {
    pub name: String,
    pub words: String,
    pub start: Duration,
    pub took: Duration,
    /// The next entry's is the app after this one.
    pub before: Option<Snapshot>,
    pub lookups: Vec<Lookup>,
    /// Each check, and whether it held when it was last made.
    pub checks: Vec<(String, bool)>,
    /// As the audit log has them, each with the error that came of it.
    pub effects: Vec<(String, Option<ErrorKind>)>,
    pub ending: String,
    pub has_failed: bool,
}

pub struct History {
    pub options: HistoryOptions,
    /// The last is for what follows the steps, such as giving the focus back.
    pub entries: VecDeque<Entry>,
    pub omitted: usize,
    pub app_name: String,
    /// The texts of the app's catalogues, if it is private.
    pub own_texts: HashSet<String>,
    latest: Option<Arc<Capture>>,
}

impl History {
    pub fn new(options: HistoryOptions, app: &dyn App) -> Self {
        let own_texts = options.is_private.then(|| app.accessibility().own_texts());
        Self {
            options,
            entries: VecDeque::new(),
            omitted: 0,
            app_name: app.info().name.clone(),
            own_texts: own_texts.unwrap_or_default(),
            latest: None,
        }
    }

    pub(super) fn saw(&mut self, seen: &Arc<Capture>) {
        let waiting = self
            .entries
            .back_mut()
            .filter(|entry| entry.before.is_none() && entry.effects.is_empty());
        waiting.into_iter().for_each(|entry| entry.before = Some(Snapshot::of(Arc::clone(seen))));
        self.latest = Some(Arc::clone(seen));
    }
}

impl Snapshot {
    fn of(seen: Arc<Capture>) -> Self {
        Self { seen, pictures: Vec::new() }
    }

    fn with_pictures(app: &dyn App, mut seen: Capture) -> Self {
        let mut pictures = Vec::new();
        let mut places = vec![None; seen.tree.len()];
        for window in seen.tree.windows().take(MAX_PICTURED_WINDOWS) {
            let handle = &seen.handles[window];
            let (Ok([left, top, ..]), Ok(image)) =
                (app.windows().frame(handle), app.screen().picture(handle))
            else {
                continue;
            };
            let inside: Vec<NodeId> =
                seen.tree.subtree(window).filter(|&id| seen.tree[id].placed().is_some()).collect();
            for (&id, place) in inside.iter().zip(app.screen().bounds_of_all(&seen, &inside)) {
                places[id] =
                    Some(place.map(|[x, y, width, height]| [x - left, y - top, width, height]));
            }
            places[window] = Some(Some([0, 0, image.width as i32, image.height as i32]));
            pictures.push((window, image.to_png()));
        }
        seen.tree = seen.tree.edited(|id, node| {
            Some(Node { bounds: places[id].unwrap_or(node.bounds), ..node.clone() })
        });
        Self { seen: Arc::new(seen), pictures }
    }
}

impl Driver<'_> {
    fn entry(&mut self) -> Option<&mut Entry> {
        self.history.as_mut()?.entries.back_mut()
    }

    /// Ends the last entry too.
    pub fn begin_entry(&mut self, name: &str, words: impl FnOnce() -> String) {
        let Some(detail) = self.history.as_ref().map(|history| history.options.detail) else {
            return;
        };
        let end = self.now();
        let whole = (detail > Detail::AsRead)
            .then(|| self.app.accessibility().capture_beside_mirror().ok());
        let before = match whole.flatten() {
            Some(seen) if detail == Detail::Screenshots => {
                Some(Snapshot::with_pictures(self.app, seen))
            }
            seen => seen.map(Arc::new).or(self.last.clone()).map(Snapshot::of),
        };
        let start = self.now();
        let Some(history) = &mut self.history else { return };
        let last = history.entries.back_mut();
        let has_failed = last.as_ref().is_some_and(|entry| entry.has_failed);
        last.into_iter().for_each(|entry| entry.took = end - entry.start);
        let before = match history.latest.clone().filter(|_| has_failed && detail == Detail::AsRead)
        {
            Some(latest) => Some(Snapshot::of(latest)),
            None => before,
        };
        if history.entries.len() > MAX_ENTRIES {
            history.entries.pop_front();
            history.omitted += 1;
        }
        history.entries.push_back(Entry {
            name: name.to_owned(),
            words: words(),
            start,
            before,
            ..Entry::default()
        });
    }

    /// Notes a failure in the current entry, and reads the app in full if the call has not.
    pub fn note_failure(&mut self, problem: &Problem) {
        let Some(history) = &mut self.history else { return };
        let is_first = history.entries.iter().all(|entry| !entry.has_failed);
        let Some(entry) = history.entries.back_mut().filter(|_| is_first) else { return };
        (entry.has_failed, entry.ending) = (true, problem.kind.name().to_owned());
        if history.options.detail == Detail::AsRead
            && problem.kind != ErrorKind::AppBusy
            && history.latest.as_ref().is_some_and(|seen| seen.is_partial)
            && let Ok(seen) = self.app.accessibility().capture_beside_mirror()
        {
            history.latest = Some(Arc::new(seen));
        }
    }

    pub(super) fn note_ending(&mut self, ending: &str) {
        self.entry().into_iter().for_each(|entry| ending.clone_into(&mut entry.ending));
    }

    pub fn note_check(&mut self, words: impl FnOnce() -> String, holds: bool) {
        let Some(entry) = self.entry() else { return };
        let words = words();
        match entry.checks.iter_mut().find(|(known, _)| *known == words) {
            Some(check) => check.1 = holds,
            None => entry.checks.push((words, holds)),
        }
    }

    /// Passes the result on, and notes whether the check held.
    pub(super) fn checked<T>(&mut self, words: &str, result: Result<T>) -> Result<T> {
        self.note_check(|| words.to_owned(), result.is_ok());
        result
    }

    pub(super) fn note_effect(&mut self, words: String, error: Option<ErrorKind>) {
        self.entry().into_iter().for_each(|entry| entry.effects.push((words.clone(), error)));
    }

    /// `miss` is the error that came of it. That is explained only once waiting has not helped, which saves
    /// the cost of doing so at each attempt.
    pub fn note_lookup(&mut self, lookup: impl FnOnce() -> Lookup, miss: Option<&Problem>) {
        if miss.is_none() && self.history.is_none() {
            return;
        }
        let lookup = lookup();
        self.miss = miss.map(|problem| (problem.message.clone(), lookup.clone()));
        let Some(entry) = self.entry() else { return };
        let has_sent = !entry.effects.is_empty();
        match entry.lookups.iter_mut().find(|known| known.anchor == lookup.anchor) {
            // The one that was acted on stays.
            Some(known) if has_sent && known.found.is_some() && miss.is_none() => {}
            Some(known) => *known = lookup,
            None => entry.lookups.push(lookup),
        }
    }

    /// Adds the cause and the nearest candidates, if the problem is that an anchor missed.
    pub(super) fn with_cause(&mut self, mut problem: Problem) -> Problem {
        if let Some((message, lookup)) =
            self.miss.take().filter(|(message, _)| *message == problem.message)
        {
            let explanation = anchor::explain(&View::new(&lookup.seen.tree), &lookup.anchor, true);
            problem.evidence.splice(
                0..0,
                explanation.lines().into_iter().filter(|_| explanation.cause.is_some()),
            );
            self.explained_miss = Some((message, lookup));
        }
        problem
    }

    /// The anchor whose miss the problem is about, once.
    pub fn take_miss(&mut self, problem: &Problem) -> Option<Lookup> {
        self.explained_miss
            .take()
            .filter(|(message, _)| problem.message.ends_with(message))
            .map(|(_, lookup)| lookup)
    }
}
