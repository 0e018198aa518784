//! Where the next key would go.
//!
//! An app tells of a new focus late: GTK names none until it is idle, and a browser names the old one
//! until the page has handled the key. So after a key that can move it, the tree is not believed at once.

use std::time::Duration;

use crate::backend::{self, App, Capture, Handle};
use crate::base::clock::{Clock, poll};
use crate::base::keys::Chord;
use crate::tree::{NodeId, Role, Tree};

const LAG_LIMIT: Duration = Duration::from_secs(2);

/// What in the window has the keyboard, or else the window.
pub fn within(tree: &Tree, window: NodeId) -> NodeId {
    let mut all = tree.subtree(window);
    all.rfind(|&id| tree[id].has_state("focused") && tree.is_shown(id)).unwrap_or(window)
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

/// Waits for the app to name another focus than it had. Returns false if it names none in time.
pub fn has_moved(app: &dyn App, before: &Capture, clock: &dyn Clock) -> bool {
    let old = holders(before);
    let is_new = |now: &Capture| holders(now).iter().any(|own| !old.contains(own));
    !is_bare(before)
        && poll(clock, LAG_LIMIT, || app.accessibility().capture().ok().filter(is_new)).is_some()
}

/// The app's tree once it names a focus, which it does only for a window that has the keyboard.
pub fn once_named(app: &dyn App, clock: &dyn Clock) -> backend::Result<Capture> {
    let named = || {
        app.accessibility().capture().ok().filter(|now| !holders(now).is_empty() || is_bare(now))
    };
    poll(clock, LAG_LIMIT, named).map_or_else(|| app.accessibility().capture(), Ok)
}
