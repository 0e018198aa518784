//! What every backend reports about apps, windows and elements.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Error;
use crate::tree::{NodeId, Platform, Tree};

#[derive(Clone, Debug, Default, Serialize)]
pub struct AppInfo {
    pub name: String,
    pub pid: u32,
    /// The bundle id on macOS, and the desktop id on Linux. Empty if it has none.
    pub bundle_id: String,
    pub toolkit: String,
    /// It did not answer, so `name` is that of its window's class, or else of its process.
    #[serde(rename = "not_responding", skip_serializing_if = "std::ops::Not::not")]
    pub is_unresponsive: bool,
    /// A silent app's name is one that it gave itself, and not that of its process.
    #[serde(skip)]
    pub(super) has_own_name: bool,
    /// Another name that a person knows it by: on macOS, the one that Finder shows.
    #[serde(skip)]
    pub(super) alias: String,
    /// When its process started, where the backend has to tell that from a later one with its pid.
    #[serde(skip)]
    #[cfg_attr(not(any(target_os = "macos", test)), allow(dead_code))]
    pub(super) started: u64,
    /// Where the backend finds it.
    #[serde(skip)]
    pub(super) address: String,
    /// Names the desktop, whose apps share one keyboard.
    #[serde(skip)]
    pub seat: String,
}

impl AppInfo {
    /// A recording has no process, so it needs no lock.
    pub fn is_recording(&self) -> bool {
        self.pid == 0
    }

    /// A process that no backend knows as an app.
    pub fn called(name: &str, pid: u32) -> Self {
        Self { name: name.to_owned(), pid, ..Self::any_here() }
    }

    /// Stands for all apps of vent's own desktop, where only that matters.
    pub fn any_here() -> Self {
        Self { seat: own_seat(), ..Self::default() }
    }
}

/// The name of vent's own desktop. A Mac has only one, whose name is empty.
pub fn own_seat() -> String {
    match Platform::current() {
        #[cfg(target_os = "linux")]
        Platform::Linux => super::linux::Session::from_environment().seat(),
        _ => String::new(),
    }
}

/// Which build of an app is running. Each field is empty when it cannot be found out.
#[derive(Clone, Debug, Default)]
pub struct AppVersion {
    pub version: String,
    pub locale: String,
    /// A file that changes when the app is updated.
    pub program: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Focus {
    pub(super) window: u32,
    pub(super) owner: u32,
    /// The window belongs to the app that was asked.
    pub is_own: bool,
}

#[cfg(all(test, target_os = "linux"))]
impl Focus {
    pub fn for_test(is_own: bool) -> Self {
        Self { window: is_own.into(), owner: is_own.into(), is_own }
    }
}

/// A native reference to an element. It means something within one process only.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    pub(super) object: Arc<str>,
    pub(super) owner: Arc<str>,
    /// Compared with `CFEqual`.
    #[cfg(any(target_os = "macos", test))]
    pub(super) element: Option<super::macos::Element>,
}

impl Handle {
    /// For an element that was seen earlier, and that the app may have reused since.
    pub fn stale() -> Self {
        Self::named("", "")
    }

    pub(super) fn named(owner: &str, object: &str) -> Self {
        Self {
            owner: owner.into(),
            object: object.into(),
            #[cfg(any(target_os = "macos", test))]
            element: None,
        }
    }
}

#[cfg(target_os = "linux")]
impl Handle {
    /// Another element of the same app.
    pub(super) fn sibling(&self, object: &str) -> Self {
        Self { object: object.into(), ..self.clone() }
    }
}

/// A tree, and beside it the handle of each node.
#[derive(Clone)]
pub struct Capture {
    pub tree: Tree,
    pub handles: Vec<Handle>,
    /// The nodes that lost a child while they were being read.
    pub changed_during_read: Vec<NodeId>,
    /// Why the app's content is missing from the tree, which then shows nothing to be absent.
    pub obstacle: Option<Error>,
    /// Something was left out or remembered, so a capture might show more.
    pub is_partial: bool,
    /// It was brought up to date by the app's events, so what those leave out may be stale.
    pub is_mirrored: bool,
}

impl Capture {
    /// A copy without the nodes that `keep` turns down, and without all below them.
    pub fn narrowed(&self, keep: impl Fn(NodeId) -> bool) -> Self {
        let mut handles = Vec::new();
        let mut changed_during_read = Vec::new();
        let tree = self.tree.retained(|id| {
            let is_kept = id == 0 || keep(id);
            if is_kept {
                changed_during_read
                    .extend(self.changed_during_read.contains(&id).then_some(handles.len()));
                handles.push(self.handles[id].clone());
            }
            is_kept
        });
        Self {
            tree,
            handles,
            changed_during_read,
            obstacle: self.obstacle.clone(),
            is_partial: self.is_partial,
            is_mirrored: self.is_mirrored,
        }
    }
}

/// Some cells of a table, by row.
#[derive(Default)]
pub struct Cells {
    /// How many rows and columns the whole table has.
    pub size: [usize; 2],
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Clone)]
pub struct Cell {
    pub handle: Handle,
    pub content: CellContent,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CellContent {
    /// As it is shown.
    pub text: String,
    /// Without its `=`. This and the next are read only where one cell of a spreadsheet is asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub formula: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number: Option<f64>,
}

impl Cell {
    pub(super) fn new(handle: Handle, text: String) -> Self {
        Self { handle, content: CellContent { text, ..CellContent::default() } }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub id: u32,
    pub width: u32,
    pub height: u32,
    pub maximized: bool,
    /// It belongs to another window, as a dialog does.
    pub transient: bool,
}
