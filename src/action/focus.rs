//! Where the next key would go.
//!
//! Apps report a new focus late: GTK reports none until it is idle, and a browser reports the old one
//! until the page has handled the key. So after a key that can move the focus, vent waits for the report.

use std::time::Duration;

use crate::backend::{self, App, Capture, Handle};
use crate::base::clock::{Clock, poll};
use crate::base::keys::Chord;
use crate::base::{ErrorKind, Problem};
use crate::tree::{NodeId, Role, Tree};

const LAG_LIMIT: Duration = Duration::from_secs(2);

/// Between two pieces of a text, the call can be interrupted and a grant prompt is noticed.
const PIECE: usize = 40;

/// Enter and Tab can move the focus, so each ends a line, after which the focus is checked again.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(['\n', '\t'])
}

pub fn pieces(line: &str) -> Vec<String> {
    line.chars().collect::<Vec<_>>().chunks(PIECE).map(String::from_iter).collect()
}

pub fn at_password(message: &str) -> Problem {
    Problem::failed(ErrorKind::PasswordField, message).hint("ask the user to sign in")
}

pub fn shows_password(tree: &Tree, window: NodeId) -> bool {
    tree.subtree(window).any(|id| tree[id].role == Role::Password && tree.is_shown(id))
}

pub fn can_move(tree: &Tree, focus: NodeId, chord: &Chord) -> bool {
    let is_new_line = *chord == Chord::enter() && tree[focus].role == Role::TextArea;
    chord.character().is_none() && !is_new_line
}

fn holders(seen: &Capture) -> Vec<&Handle> {
    let focused = seen.tree.ids().filter(|&id| seen.tree[id].has_state("focused"));
    focused.map(|id| &seen.handles[id]).collect()
}

/// Nothing in it could have the focus, so there is nothing to wait for.
fn is_bare(seen: &Capture) -> bool {
    seen.tree.ids().all(|id| seen.tree.top_level(id) == id)
}

/// Waits for the app to report a new focus. Returns false if it reports none in time.
pub fn has_moved(app: &dyn App, before: &Capture, clock: &dyn Clock) -> bool {
    let old = holders(before);
    let is_new = |now: &Capture| holders(now).iter().any(|holder| !old.contains(holder));
    !is_bare(before)
        && poll(clock, LAG_LIMIT, || app.accessibility().capture().ok().filter(is_new)).is_some()
}

/// The app's tree once it reports a focus, which it does only for a window that has the keyboard.
pub fn once_reported(app: &dyn App, clock: &dyn Clock) -> backend::Result<Capture> {
    let named = || {
        app.accessibility().capture().ok().filter(|now| !holders(now).is_empty() || is_bare(now))
    };
    poll(clock, LAG_LIMIT, named).map_or_else(|| app.accessibility().capture(), Ok)
}
