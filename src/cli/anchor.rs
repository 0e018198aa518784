use std::path::PathBuf;

use super::Context;
use super::source::{self, Numbering};
use crate::anchor::{self, Anchor, View};
use crate::base::{Exit, Result};
use crate::tree::NodeId;

/// Print an element's anchor (its stored locator) as JSON. Warns if it is fragile
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  vent anchor mousepad 3 > save.json\n  vent anchor --tree baseline.json --at 0/2/1 --at 0/2/4"
)]
pub struct Args {
    /// A running app: its id, its name or part of its name
    #[arg(required_unless_present = "tree", requires = "id")]
    app: Option<String>,
    /// The element's number in `inspect`
    id: Option<usize>,
    /// Read one file of a recording instead of an app, and print an array
    #[arg(long, value_name = "FILE", conflicts_with = "app", requires = "at")]
    tree: Option<PathBuf>,
    /// An element in that file, as child indexes joined by `/`; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with = "app")]
    at: Vec<String>,
    #[command(flatten)]
    numbering: Numbering,
    /// Print JSON, which this command always does
    #[arg(long)]
    json: bool,
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let (_, capture) =
        source::open(ctx, args.app.as_deref(), args.tree.as_deref(), args.numbering.menus)?;
    let tree = &capture.tree;
    let view = View::new(tree);
    let record = |target: NodeId| -> Result<Anchor> {
        let anchor = anchor::record(&view, target)?;
        if let Some(fragility) = anchor::fragility(&view, target, &anchor) {
            let subject = format!("{} at {}", tree.describe(target), tree.path(target));
            ctx.term.warning(
                &format!("the anchor for {subject} is fragile: {}", fragility.cause),
                fragility.remedy,
            );
        }
        Ok(anchor)
    };
    match args.id {
        Some(id) => ctx.term.json(&record(args.numbering.element(tree, id)?)?),
        None => ctx.term.json(
            &args.at.iter().map(|path| record(tree.find(path)?)).collect::<Result<Vec<_>>>()?,
        ),
    }
    Ok(Exit::Passed)
}
