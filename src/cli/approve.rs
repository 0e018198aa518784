use std::path::{Path, PathBuf};

use super::{Context, ask, review, source};
use crate::base::clock::Interrupt;
use crate::base::text::counted;
use crate::base::{ErrorKind, Exit, Problem, Result, files};
use crate::pack::store::{Entry, Store};
use crate::pack::{self, Pack, drafts};

/// Review the tools that an agent drafted, and the fixes that healing proposed
///
/// Needs a terminal, so that an agent cannot approve its own work through a pipe.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  vent approve\n  vent approve mousepad")]
pub struct Args {
    /// Review only this pack, given by app name, app id or file
    app: Option<String>,
}

/// Review someone else's pack tool by tool, and install the tools that you approve
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vent add-pack ~/Downloads/pack.json")]
pub struct AddArgs {
    /// A pack's file, a folder with a pack.json, or the name of a bundled pack
    path: PathBuf,
}

/// Returns how many tools were saved.
fn review_tools(ctx: &Context, offered: &Pack, interrupt: &Interrupt) -> Result<usize> {
    let mut target = Store::load(&ctx.home).home_for(offered.only(&[])?)?;
    let mut names = Vec::new();
    for host in &offered.hosts {
        ctx.term.say(&format!(
            "It also works in the windows of {} that are called \"{}\".",
            host.app, host.window
        ));
    }
    for tool in &offered.tools {
        review::show(ctx, offered, tool);
        names.extend(
            review::approves(ctx, &target.pack, offered, &tool.name, interrupt)?
                .then_some(&*tool.name),
        );
    }
    if !names.is_empty() {
        let invalid = |problem: Problem| {
            Problem::failed(
                ErrorKind::ToolsUnfit,
                "those tools do not make a valid pack, so none was saved",
            )
            .evidence(problem.evidence)
            .hint("also approve the tools that these run as preconditions")
        };
        target.pack.with_tools_of(offered, &names).map_err(invalid)?;
        review::save(ctx, &mut target, offered, &names)?;
    }
    Ok(names.len())
}

fn review_draft(ctx: &Context, file: &Path, draft: &Pack, interrupt: &Interrupt) -> Result<()> {
    if review_tools(ctx, draft, interrupt)? == draft.tools.len()
        || review::confirm(ctx, "Discard the draft?", interrupt)?
    {
        std::fs::remove_file(file).map_err(|error| files::unwritable(file, &error))?;
    }
    Ok(())
}

fn review_fixes(ctx: &Context, mut entry: Entry, interrupt: &Interrupt) -> Result<()> {
    ctx.term.say(&format!("\u{2014} {}", entry.pack.app_name));
    review::offer_fixes(ctx, &mut entry, interrupt)?;
    let left = entry.pack.pending.clone();
    if !left.is_empty()
        && review::confirm(ctx, "Discard the fixes that were not promoted?", interrupt)?
    {
        entry.edit(&ctx.home, |pack| {
            left.iter().try_fold(pack.clone(), |pack, fix| pack.with_pending(&fix.original, None))
        })?;
    }
    Ok(())
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    ask::require_person(ctx)?;
    let interrupt = Interrupt::on_signals();
    let mut count = 0;
    let is_wanted = |pack: &Pack| {
        args.app.as_ref().is_none_or(|name| {
            [&pack.bundle_id, &pack.app_name]
                .iter()
                .any(|known| known.to_lowercase() == name.to_lowercase())
        })
    };
    for file in drafts::files(&ctx.home) {
        match pack::read_file(&file).into_pack() {
            Ok(draft) if is_wanted(&draft) => {
                count += 1;
                review_draft(ctx, &file, &draft, &interrupt)?;
            }
            Ok(_) => {}
            Err(problem) => ctx.term.warning(
                &problem.message,
                "the draft was skipped; run `vent check` on it for details",
            ),
        }
    }
    let entries = match &args.app {
        Some(name) => source::pack(ctx, name).map_or_else(
            |problem| if count > 0 { Ok(Vec::new()) } else { Err(problem) },
            |entry| Ok(vec![entry]),
        )?,
        None => Store::load(&ctx.home).entries,
    };
    for entry in entries.into_iter().filter(|entry| !entry.pack.pending.is_empty()) {
        count += 1;
        review_fixes(ctx, entry, &interrupt)?;
    }
    if count == 0 {
        ctx.term.line("No draft or fix is waiting.");
    }
    Ok(Exit::Passed)
}

pub fn add(ctx: &Context, args: &AddArgs) -> Result<Exit> {
    ask::require_person(ctx)?;
    let bundled = (!args.path.exists())
        .then(|| Store::bundled().take(&args.path.to_string_lossy()).ok())
        .flatten();
    let offered =
        bundled.map_or_else(|| pack::read_file(&args.path).into_pack(), |entry| Ok(entry.pack))?;
    let saved = review_tools(ctx, &offered, &Interrupt::on_signals())?;
    ctx.term.line(&format!("{saved} of {} added.", counted(offered.tools.len(), "tool")));
    Ok(Exit::Passed)
}
