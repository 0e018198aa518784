//! The command line: one file for each command, and the exit code.

mod act;
mod agent;
mod anchor;
mod approve;
mod apps;
mod ask;
mod bench;
mod check;
mod compile;
mod diff;
mod doctor;
mod explore;
mod gate;
mod grant;
mod harness;
mod heal;
mod help;
mod inspect;
mod mcp_config;
mod packs;
mod progress;
mod record;
mod report;
mod resolve;
mod review;
mod run;
#[cfg(target_os = "linux")]
mod sandbox;
mod serve;
mod source;
mod terminal;
mod verify;

use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

#[cfg(test)]
pub use self::agent::menu_bar::List as GrantList;
pub use self::terminal::Terminal;
use crate::base::clock::{self, Clock};
use crate::base::{Exit, Home, Problem, Result, STACK_BYTES};

/// What a command gets from the process. In-process tests supply their own.
#[derive(Clone)]
pub struct Context {
    pub home: Home,
    pub clock: &'static dyn Clock,
    pub term: Arc<dyn Terminal>,
}

impl Context {
    fn of_process() -> Self {
        let term = Arc::new(terminal::Stdio::default());
        Self { home: Home::from_environment(), clock: clock::system(), term }
    }

    fn warn(&self) -> crate::serve::Warn {
        let term = Arc::clone(&self.term);
        Arc::new(move |text, hint| term.warning(text, hint))
    }
}

/// Record desktop apps' actions through the accessibility tree, and measure which ones survive.
#[derive(Parser)]
#[command(
    name = "vent",
    max_term_width = 100,
    disable_version_flag = true,
    arg_required_else_help = true
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print the version
    #[arg(short = 'V', long)]
    version: bool,
    /// Log each read, check and action to stderr. VENT_LOG=FILTER selects what is logged
    #[arg(short, long, global = true, display_order = 1000)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    Harness(harness::Args),
    Verify(verify::Args),
    Diff(diff::Args),
    Gate(gate::Args),
    Report(report::Args),
    Bench(bench::Args),
    Run(run::Args),
    Serve(serve::Args),
    McpConfig(mcp_config::Args),
    Grant(grant::Args),
    Revoke(grant::RevokeArgs),
    Agent(agent::Args),
    /// Print a guide that teaches an agent to use vent, as a SKILL.md
    #[command(after_help = "Example:\n  vent skill > ~/.claude/skills/vent/SKILL.md")]
    Skill,
    Record(record::Args),
    Explore(explore::Args),
    Compile(compile::Args),
    Heal(heal::Args),
    Approve(approve::Args),
    AddPack(approve::AddArgs),
    Packs(packs::Args),
    Check(check::Args),
    Apps(apps::Args),
    Inspect(inspect::Args),
    Act(act::Args),
    Anchor(anchor::Args),
    Resolve(resolve::Args),
    #[cfg(target_os = "linux")]
    Sandbox(sandbox::Args),
    Doctor(doctor::Args),
    Completions(help::CompletionArgs),
    Man(help::ManArgs),
}

#[derive(Parser)]
#[command(name = "ventriloquist-mcp", max_term_width = 100)]
struct McpCli {
    #[command(flatten)]
    args: serve::Args,
    /// Print the version
    #[arg(short = 'V', long)]
    version: bool,
}

pub fn command() -> clap::Command {
    help::grouped(Cli::command())
}

pub fn main() -> ExitCode {
    let parsed = command().try_get_matches().and_then(|matches| Cli::from_arg_matches(&matches));
    start(parsed.unwrap_or_else(|error| {
        if error.use_stderr() {
            mark_report_of_mistyped_run();
        }
        error.exit()
    }))
}

/// A run that never started must not leave the last report for the gate either.
fn mark_report_of_mistyped_run() {
    let words: Vec<String> =
        std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let given = |(at, word): (usize, &String)| match word.strip_prefix("--out")? {
        "" => words.get(at + 1).cloned(),
        rest => Some(rest.strip_prefix('=')?.to_owned()),
    };
    if words.get(1).is_some_and(|command| command == "harness") {
        let out =
            words.iter().enumerate().find_map(given).unwrap_or(harness::DEFAULT_OUT.to_owned());
        // The usage error is the one to show.
        let _ = crate::report::stale::mark(&std::path::Path::new(&out).join("report.json"));
    }
}

pub fn mcp_main() -> ExitCode {
    let McpCli { args, version } = McpCli::parse();
    if version {
        terminal::Stdio::default()
            .data(&format!("ventriloquist-mcp, version {}\n", env!("CARGO_PKG_VERSION")));
        return ExitCode::SUCCESS;
    }
    start(Cli { command: Some(Command::Serve(args)), version, verbose: false })
}

fn start(cli: Cli) -> ExitCode {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    crate::backend::beside_main_loop(thread, || finish(&Context::of_process(), cli))
        .map_or(ExitCode::FAILURE, ExitCode::from)
}

/// Runs a command line on the calling thread, and returns its exit code.
#[cfg(test)]
pub fn exit_of(ctx: &Context, words: &[&str]) -> u8 {
    finish(ctx, Cli::try_parse_from([&["vent"], words].concat()).expect("a valid command line"))
}

fn finish(ctx: &Context, cli: Cli) -> u8 {
    let report = |problem: Problem| {
        ctx.term.problem(&problem);
        problem.exit as u8
    };
    let code = run(ctx, cli).unwrap_or_else(report);
    ctx.term.write_error().map(report).filter(|_| code == 0).unwrap_or(code)
}

fn run(ctx: &Context, cli: Cli) -> Result<u8> {
    crate::base::log::start(cli.verbose)?;
    let exit = match cli.command {
        _ if cli.version => {
            ctx.term.data(&format!("vent, version {}\n", env!("CARGO_PKG_VERSION")));
            Exit::Passed
        }
        Some(Command::Harness(args)) => harness::run(ctx, &args, crate::anchor::resolve)?,
        Some(Command::Verify(args)) => verify::run(ctx, &args)?,
        Some(Command::Diff(args)) => diff::run(ctx, &args)?,
        Some(Command::Gate(args)) => gate::run(ctx, &args)?,
        Some(Command::Report(args)) => report::run(ctx, &args)?,
        Some(Command::Bench(args)) => bench::run(ctx, &args)?,
        Some(Command::Run(args)) => run::run(ctx, &args)?,
        Some(Command::Serve(args)) => serve::run(ctx, &args)?,
        Some(Command::McpConfig(args)) => mcp_config::run(ctx, &args)?,
        Some(Command::Grant(args)) => grant::run(ctx, &args)?,
        Some(Command::Revoke(args)) => grant::revoke(ctx, &args)?,
        Some(Command::Agent(args)) => agent::run(ctx, &args)?,
        Some(Command::Skill) => {
            ctx.term.data(include_str!("skill.md"));
            Exit::Passed
        }
        Some(Command::Record(args)) => record::run(ctx, &args)?,
        Some(Command::Explore(args)) => explore::run(ctx, &args)?,
        Some(Command::Compile(args)) => compile::run(ctx, &args)?,
        Some(Command::Heal(args)) => heal::run(ctx, &args)?,
        Some(Command::Approve(args)) => approve::run(ctx, &args)?,
        Some(Command::AddPack(args)) => approve::add(ctx, &args)?,
        Some(Command::Packs(args)) => packs::run(ctx, &args)?,
        Some(Command::Check(args)) => check::run(ctx, &args)?,
        Some(Command::Apps(args)) => apps::run(ctx, &args)?,
        Some(Command::Inspect(args)) => inspect::run(ctx, &args)?,
        Some(Command::Act(args)) => act::run(ctx, &args)?,
        Some(Command::Anchor(args)) => anchor::run(ctx, &args)?,
        Some(Command::Resolve(args)) => resolve::run(ctx, &args)?,
        Some(Command::Completions(args)) => help::complete(ctx, &args),
        Some(Command::Man(args)) => help::man(ctx, &args)?,
        Some(Command::Doctor(args)) => doctor::run(ctx, &args)?,
        #[cfg(target_os = "linux")]
        Some(Command::Sandbox(args)) => return sandbox::run(ctx, &args),
        None => {
            ctx.term.note(&command().render_help().to_string());
            Exit::Invalid
        }
    };
    Ok(exit as u8)
}
