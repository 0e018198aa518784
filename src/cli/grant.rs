use serde_json::json;

use super::{Context, ask};
use crate::backend::{self, AppInfo};
use crate::base::clock::Interrupt;
use crate::base::text::choices_hint;
use crate::base::untrusted::cleaned;
use crate::base::{ErrorKind, Exit, Problem, Result};
use crate::policy::grants::{Grant, Grants};
use crate::process::lock::ProcessLock;

/// Let the desktop toolset read and control a running app, or list the granted apps
///
/// A grant is tied to the app's signing team on macOS and to its executable on Linux, and expires
/// when that changes. Terminals, password managers and the system's settings cannot be granted.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  vent grant mousepad\n  vent grant             the grants that you have made"
)]
pub struct Args {
    /// The app's name, id or pid
    app: Option<String>,
    /// Ask in an Allow/Deny dialog, which needs no terminal
    #[arg(long, requires = "app")]
    prompt: bool,
    /// Print the grants as JSON
    #[arg(long)]
    json: bool,
}

/// Revoke an app's grant. Takes effect from the next call
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  vent revoke mousepad\n  vent revoke --all")]
pub struct RevokeArgs {
    /// The app's name or id, as `vent grant` lists it
    #[arg(required_unless_present = "all", conflicts_with = "all")]
    app: Option<String>,
    /// Revoke every grant
    #[arg(long)]
    all: bool,
}

fn ask_on_screen(ctx: &Context, app: &AppInfo, grant: &Grant) -> Result<()> {
    let _open =
        ProcessLock::for_prompt(&ctx.home.locks, &app.seat, ctx.clock, &Interrupt::default())?;
    let question = format!("Allow agents to read and control \"{}\"?", cleaned(&app.name, 40));
    let detail =
        format!("It is {}. You can undo this with `vent revoke`.", cleaned(&grant.program(), 160));
    backend::prompt(&question, &detail)?.then_some(()).ok_or_else(|| {
        Problem::failed(ErrorKind::Declined, "access was not allowed")
            .hint("run it again, and click Allow")
    })
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let grants = Grants::personal(&ctx.home);
    let Some(name) = &args.app else { return grants.all().map(|all| show(ctx, &all, args.json)) };
    if !args.prompt {
        ask::require_person(ctx).map_err(|problem| {
            problem.hint("run it yourself on a terminal, or add --prompt to be asked on the screen")
        })?;
    }
    let app = backend::find_among(&backend::running_apps()?, name)?;
    let grant = Grant::of(&app)?;
    if args.prompt {
        ask_on_screen(ctx, &app, &grant)?;
    }
    grants.add(&grant)?;
    ctx.term.note("Granted:");
    Ok(show(ctx, &[grant], args.json))
}

fn show(ctx: &Context, all: &[Grant], as_json: bool) -> Exit {
    match all {
        _ if as_json => ctx.term.json(&json!({"grants": all})),
        [] => ctx.term.note("No app is granted. `vent grant APP` grants one that is running."),
        _ => all.iter().for_each(|grant| {
            ctx.term.line(&format!("{}  {}  since {}", grant.app, grant.program(), grant.granted))
        }),
    }
    Exit::Passed
}

pub fn revoke(ctx: &Context, args: &RevokeArgs) -> Result<Exit> {
    let grants = Grants::personal(&ctx.home);
    // `vent grant` takes a pid or part of a name, so this does too.
    let running = args.app.as_ref().and_then(|name| {
        backend::identity_of(&backend::find_among(&backend::running_apps().ok()?, name).ok()?).ok()
    });
    let gone = grants.remove(|grant| {
        args.app.as_ref().is_none_or(|name| grant.is_called(name))
            || Some(&grant.identity) == running.as_ref()
    })?;
    if let Some(name) = args.app.as_ref().filter(|_| gone.is_empty()) {
        let all = grants.all()?;
        let names: Vec<&str> = all.iter().map(|grant| &*grant.app).collect();
        let hint = if names.is_empty() {
            "no app has a grant".to_owned()
        } else {
            choices_hint(name, &names)
        };
        return Err(
            Problem::failed(ErrorKind::NotGranted, format!("`{name}` has no grant")).hint(hint)
        );
    }
    gone.iter().for_each(|grant| ctx.term.say(&format!("Revoked: {}", grant.app)));
    Ok(Exit::Passed)
}
