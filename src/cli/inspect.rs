use std::path::PathBuf;

use serde_json::json;

use super::Context;
use super::source::{self, DEFAULT_DEPTH, Numbering};
use crate::backend::Scope;
use crate::base::text::counted;
use crate::base::{Exit, Result};
use crate::tree::listing;

/// List an app's elements, numbered for `act` and `anchor`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vent inspect mousepad --menus")]
pub struct Args {
    /// A running app: its id, its name or part of its name
    #[arg(required_unless_present = "tree")]
    app: Option<String>,
    /// Read one file of a recording instead of an app
    #[arg(long, value_name = "FILE", conflicts_with = "app")]
    tree: Option<PathBuf>,
    /// Go at most this many levels deep
    #[arg(long, value_name = "N", default_value_t = DEFAULT_DEPTH)]
    depth: usize,
    #[command(flatten)]
    numbering: Numbering,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let (app, capture) = source::open_with(
        ctx,
        args.app.as_deref(),
        args.tree.as_deref(),
        args.numbering.menus,
        |app| {
            app.accessibility()
                .partial_capture(&Scope::default())
                .map(std::sync::Arc::unwrap_or_clone)
        },
    )?;
    let info = app.info();
    let tree = &capture.tree;
    let listing = listing::list(tree, &args.numbering.options(tree, args.depth)?);
    if args.json {
        ctx.term.json(
            &json!({ "app": info, "truncated": listing.truncated, "elements": listing.entries }),
        );
        return Ok(Exit::Passed);
    }
    let origin =
        if args.tree.is_some() { "recorded".to_owned() } else { format!("pid {}", info.pid) };
    ctx.term.line(&format!(
        "{} ({origin}): {}",
        info.name,
        counted(listing.entries.len(), "element")
    ));
    ctx.term.data(&listing.entries.iter().map(|entry| entry.line(true) + "\n").collect::<String>());
    if tree.ids().any(|id| tree[id].role.is_dialog() && tree.is_shown(id)) {
        ctx.term.line("(a dialog is open)");
    }
    if args.numbering.menus {
        ctx.term.note("To use these numbers, give --menus to `vent act` or `vent anchor` too.");
    }
    if listing.truncated {
        ctx.term.line(
            "(truncated: some elements are not listed; see --window, --max-nodes and --depth)",
        );
    }
    Ok(Exit::Passed)
}
