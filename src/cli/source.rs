//! The tree that a command works on: a running app's, or one from a file.

use std::path::Path;

use crate::base::{Problem, Result};
use crate::desktop::recorded::RecordedApp;
use crate::desktop::{self, App, Capture};
use crate::tree::file::TreeFile;
use crate::tree::listing::{self, Options};
use crate::tree::{NodeId, Tree};

pub const DEFAULT_DEPTH: usize = 50;

pub fn open(app: Option<&str>, tree: Option<&Path>) -> Result<(Box<dyn App>, Capture)> {
    let app: Box<dyn App> = match tree {
        Some(path) => {
            TreeFile::read(path).map(|file| Box::new(RecordedApp::new(&file.header, file.tree)))?
        }
        None => {
            let desktop = desktop::current()?;
            desktop.open(&desktop::find_app(desktop.as_ref(), app.unwrap_or_default())?)?
        }
    };
    let capture = app.capture()?;
    Ok((app, capture))
}

/// The options that decide how elements are numbered.
#[derive(clap::Args)]
pub struct Numbering {
    /// Include the menu bar and the items of its closed menus
    #[arg(long)]
    menus: bool,
    /// List at most this many elements
    #[arg(long, value_name = "N", default_value_t = 800)]
    max_nodes: usize,
}

impl Numbering {
    pub fn options(&self, depth: usize) -> Options {
        Options { depth, max_nodes: self.max_nodes, menus: self.menus }
    }

    /// The element that `vent inspect` gives this number.
    pub fn element(&self, tree: &Tree, id: usize) -> Result<NodeId> {
        let entries = listing::list(tree, &self.options(DEFAULT_DEPTH)).entries;
        entries.get(id).map(|entry| entry.node).ok_or_else(|| {
            Problem::failed(
                "no-such-element",
                format!("there is no element #{id}; the listing has {}", entries.len()),
            )
            .hint("run `vent inspect APP` with the same --menus and --max-nodes")
        })
    }
}
