use super::Context;
use crate::backend;
use crate::base::{Exit, Result};

/// List the running apps that vent can see
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vent apps")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let apps = backend::current()?.apps()?;
    if args.json {
        ctx.term.json(&apps);
        return Ok(Exit::Passed);
    }
    for app in &apps {
        let flag = if app.is_unresponsive { " (not responding)" } else { "" };
        ctx.term
            .line(format!("{:30} pid={:<8} {}{flag}", app.name, app.pid, app.bundle_id).trim_end());
    }
    if apps.is_empty() {
        ctx.term.note("No apps found. Run `vent doctor` to see what an app needs to be listed.");
    }
    Ok(Exit::Passed)
}
