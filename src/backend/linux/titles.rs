//! Pairs an app's surfaces with the window system's windows. Nothing links the two but their titles.

use crate::backend::Handle;
use crate::tree::Node;

/// The windows that could be the surface with this title. Some dialogs have one only in the tree.
pub fn candidates<W>(mut windows: Vec<W>, title: &str, title_of: impl Fn(&W) -> &str) -> Vec<W> {
    if windows.iter().any(|window| title_of(window) == title) {
        windows.retain(|window| title_of(window) == title);
    }
    windows
}

/// The app's front window, if that can be told. `stacked` gives its windows' titles, the front one first.
pub fn front_surface(
    mut surfaces: Vec<(Handle, Node)>,
    stacked: impl FnOnce() -> Vec<String>,
) -> Option<Handle> {
    surfaces.retain(|(_, node)| !node.role.is_dialog());
    let only = |fits: &dyn Fn(&Node) -> bool| {
        let mut fitting = surfaces.iter().filter(|(_, node)| fits(node));
        fitting.next().filter(|_| fitting.next().is_none()).map(|(handle, _)| handle.clone())
    };
    // An app in the background calls none of its windows active, but they are still stacked.
    let by_stacking = || {
        let is_known = |title: &String| surfaces.iter().any(|(_, node)| node.name == *title);
        let top = stacked().into_iter().find(is_known)?;
        only(&|node| node.name == top)
    };
    only(&|_| true).or_else(|| only(&|node| node.has_state("active"))).or_else(by_stacking)
}
