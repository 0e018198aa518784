use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;

use super::Context;
use super::heal::HealOptions;
use crate::base::clock::Interrupt;
use crate::base::{Exit, Result};
use crate::pack;
use crate::serve::{self, Choices, Settings};

/// Offer packs and other toolsets to an MCP client, on stdin and stdout
///
/// A tool whose last verification failed is not offered. A high-risk tool needs confirmation for
/// each call.
/// If `vent agent` is running, calls are forwarded to it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vent mcp-config --client cursor    print the client's configuration
  vent serve --mode read-only --verified-only
  vent serve --toolsets desktop,sessions --mode admin --allow-program mousepad

VENT_READ_ONLY=1 forces the read-only mode, and VENT_ALLOW_HIGH=1 runs high-risk tools without asking.
VENT_LIVE=1 adds tools that look at and act in any app, and VENT_HEAL=1 proposes fixes during a call.")]
pub struct Args {
    /// The toolsets to offer: packs, desktop, sessions, system, omnifocus [default: packs]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    toolsets: Vec<String>,
    /// read-only, read-write or admin; tools that need a higher mode are not listed [default:
    /// read-write for packs, else read-only]
    #[arg(long)]
    mode: Option<String>,
    /// Also hide tools that are unverified, or whose pack or app has changed since verification
    #[arg(long)]
    verified_only: bool,
    /// Check each call and say what it would do, but touch no app
    #[arg(long)]
    dry_run: bool,
    /// Take these settings from a profile of config.toml in VENT_HOME
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Serve this pack file instead of the installed packs; may be repeated
    #[arg(long, value_name = "FILE")]
    pack: Vec<PathBuf>,
    /// Let sessions start this program; quote it with its options, as in 'featherpad --standalone';
    /// may be repeated
    #[arg(long, value_name = "COMMAND")]
    allow_program: Vec<String>,
    /// Keep the timelines of this many of the last calls of packs' tools, in VENT_HOME/timelines, with private
    /// text replaced
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=100))]
    timelines: u8,
}

impl Args {
    fn settings(&self, ctx: &Context) -> Result<Settings> {
        let Self {
            toolsets,
            mode,
            verified_only,
            dry_run,
            profile,
            pack,
            allow_program,
            timelines,
        } = self;
        let flags = Choices {
            toolsets: toolsets.clone(),
            mode: mode.clone(),
            verified_only: *verified_only,
            dry_run: *dry_run,
            programs: allow_program.clone(),
            timelines: *timelines,
        };
        pack.iter().try_for_each(|file| pack::read_file(file).into_pack().map(drop))?;
        let files = pack
            .iter()
            .map(|path| if path.is_dir() { path.join("pack.json") } else { path.clone() });
        Settings::new(&ctx.home, flags, profile.as_deref(), files.collect())
    }
}

/// Validates the server's options early, because MCP clients often hide start-up errors.
pub fn check(ctx: &Context, options: &[String]) -> Result<()> {
    let words = ["vent serve"].into_iter().chain(options.iter().map(String::as_str));
    <super::McpCli as clap::Parser>::parse_from(words).args.settings(ctx).map(drop)
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let settings = args.settings(ctx)?;
    let healer =
        settings.heals.then(|| HealOptions::default().healer(ctx).map(Arc::new)).transpose()?;
    let settings = Settings { healer: healer.clone().map(|healer| healer as _), ..settings };
    if std::io::stdin().is_terminal() {
        ctx.term.note(
            "This waits for an MCP client on stdin; Ctrl-D ends it. `vent mcp-config` sets one up.",
        );
    }
    serve::serve(settings, ctx.clock, &Interrupt::on_signals(), &ctx.warn())?;
    healer.iter().flat_map(|healer| &healer.model).for_each(|model| ctx.term.model_usage(model));
    Ok(Exit::Passed)
}
