mod element;

use std::path::{Path, PathBuf};

use serde_json::json;

use super::Context;
use super::source::{self, DEFAULT_DEPTH, Numbering};
use crate::author;
use crate::backend::Scope;
use crate::base::clock::Interrupt;
use crate::base::text::counted;
use crate::base::{Exit, Result, files};
use crate::report::pages;
use crate::tree::{Tree, listing};

/// List an app's elements, numbered for `act` and `anchor`
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("view").args(["pick", "at", "anchor", "html"]))]
#[command(after_help = "Examples:
  vent inspect mousepad --menus
  vent inspect mousepad --pick
  vent inspect mousepad --anchor '{\"role\": \"text area\"}'
  vent inspect --tree recordings/mousepad --html tree.html")]
pub struct Args {
    /// A running app: its id, its name or part of its name
    #[arg(required_unless_present = "tree")]
    app: Option<String>,
    /// Read a recording, or one of its files, instead of an app
    #[arg(long, value_name = "FILE", conflicts_with = "app")]
    tree: Option<PathBuf>,
    /// Rest the pointer on an element, and get its shortest safe anchor, its twins and how it fares under
    /// mutation
    #[arg(long, conflicts_with = "tree")]
    pick: bool,
    /// The same for the element at this path, which --json and --html give
    #[arg(long, value_name = "PATH")]
    at: Option<String>,
    /// Outline on the screen what this anchor matches: its JSON, or a file with it
    #[arg(long, value_name = "JSON_OR_FILE")]
    anchor: Option<String>,
    /// Write the whole tree to this file, as a page that can be searched
    #[arg(long, value_name = "FILE.html")]
    html: Option<PathBuf>,
    /// Go at most this many levels deep
    #[arg(long, value_name = "N", default_value_t = DEFAULT_DEPTH)]
    depth: usize,
    #[command(flatten)]
    numbering: Numbering,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn write_page(ctx: &Context, args: &Args, app: &str, tree: &Tree, page: &Path) -> Result<Exit> {
    let source = match &args.tree {
        Some(file) => vec!["--tree".to_owned(), file.display().to_string()],
        None => args.app.iter().cloned().collect(),
    };
    let command =
        shlex::try_join(["vent", "inspect"].into_iter().chain(source.iter().map(String::as_str)));
    files::write_privately(
        page,
        pages::inspector(app, tree, &command.unwrap_or_default()).as_bytes(),
    )?;
    ctx.term.say(&format!(
        "Wrote {} to {}. It holds all of the app's text.",
        counted(tree.len(), "element"),
        page.display()
    ));
    Ok(Exit::Passed)
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let open = || source::open(ctx, args.app.as_deref(), args.tree.as_deref(), false);
    if let Some(page) = &args.html {
        source::prepare_page(page)?;
        return open()
            .and_then(|(app, seen)| write_page(ctx, args, &app.info().name, &seen.tree, page));
    }
    if let Some(given) = &args.anchor {
        let anchors = element::read_anchors(given)?;
        return open().and_then(|(app, seen)| {
            element::outline(ctx, app.as_ref(), &seen, &anchors, args.json)
        });
    }
    if args.pick || args.at.is_some() {
        let (app, seen) = open()?;
        let (seen, id) = match &args.at {
            Some(path) => seen.tree.find(path).map(|id| (seen, id))?,
            None => {
                ctx.term.say(&format!(
                    "Rest the pointer on an element of {} for two seconds. Do not click.",
                    app.info().name
                ));
                author::pick(app.as_ref(), ctx.clock, &Interrupt::on_signals())?
            }
        };
        return element::describe(ctx, &seen.tree, id, args.json);
    }
    list(ctx, args)
}

fn list(ctx: &Context, args: &Args) -> Result<Exit> {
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
