//! vent records a desktop app's actions through its accessibility tree, and measures which of
//! them survive when the app is resized, restarted, translated or changed.
//!
//! The product is the `vent` command. This library offers only what is needed to resolve anchors
//! from Rust:
//!
//! ```
//! use ventriloquist::{Anchor, Snapshot};
//!
//! let before = Snapshot::from_json(r#"{"app": "Notes", "platform": "linux", "root":
//!     {"role": "frame", "children": [{"role": "push button", "name": "Save"}]}}"#)?;
//! let after = Snapshot::from_json(r#"{"app": "Notes", "platform": "linux", "root":
//!     {"role": "frame", "children": [{"role": "push button", "name": "Undo"},
//!                                    {"role": "push button", "name": "Save"}]}}"#)?;
//! let anchor: Anchor = before.record("0")?;
//! assert_eq!(after.resolve(&anchor).map(|binding| binding.at), Some("1".to_owned()));
//! # Ok::<(), ventriloquist::Error>(())
//! ```

// Each module imports only those listed before it in `docs/architecture.md`.
mod action;
mod anchor;
mod author;
mod backend;
mod base;
mod bench;
mod cli;
mod harness;
mod host;
mod model;
mod pack;
mod policy;
mod process;
mod report;
mod runtime;
mod serve;
#[cfg(test)]
mod tests;
mod toolsets;
mod tree;

use std::fmt;
use std::process::ExitCode;

/// Runs the `vent` command on the arguments of this process.
pub fn main() -> ExitCode {
    backend::run_as_helper().unwrap_or_else(cli::main)
}

/// Runs `ventriloquist-mcp`, which is `vent serve` under its older name.
pub fn mcp_main() -> ExitCode {
    backend::run_as_helper().unwrap_or_else(cli::mcp_main)
}

/// One tree of an app's elements.
pub struct Snapshot(tree::Tree);

/// A stored description of one element. Serde reads and writes it as packs hold it.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(transparent)]
pub struct Anchor(anchor::Anchor);

/// The element that an anchor resolved to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// Child indexes from the root, joined by `/`.
    pub at: String,
    /// The element's label differs from every recorded one.
    pub drift: bool,
}

/// Says what failed, where, and what to do next.
#[derive(Debug)]
pub struct Error(base::Problem);

impl Snapshot {
    /// Reads one file of a recording.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        tree::file::TreeFile::parse(text, "the snapshot").map(|file| Self(file.tree)).map_err(Error)
    }

    /// Records the element at a path such as `0/3/1`.
    pub fn record(&self, path: &str) -> Result<Anchor, Error> {
        let record = |target| anchor::record(&anchor::View::new(&self.0), target);
        self.0.find(path).and_then(record).map(Anchor).map_err(Error)
    }

    /// Finds the anchor's element, or refuses because it is lost or ambiguous.
    pub fn resolve(&self, anchor: &Anchor) -> Option<Binding> {
        match anchor::resolve(&anchor::View::new(&self.0), &anchor.0) {
            anchor::Outcome::Resolved { node, drift } if anchor.0.fault().is_none() => {
                Some(Binding { at: self.0.path(node), drift })
            }
            _ => None,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl std::error::Error for Error {}
