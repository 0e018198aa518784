//! The command line: one file for each command, and the way out of the process.

mod act;
mod agent;
mod anchor;
mod approve;
mod apps;
mod ask;
mod bench;
mod check;
mod compile;
mod doctor;
mod explore;
mod gate;
mod grant;
mod harness;
mod heal;
mod help;
mod inspect;
mod mcp_config;
mod output;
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
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

#[cfg(test)]
pub use self::agent::menu_bar::List as GrantList;
use crate::base::{Exit, Problem, Result, STACK_BYTES};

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
    /// Log each read, check and effect to stderr. VENT_LOG=FILTER chooses what is logged
    #[arg(short, long, global = true, display_order = 1000)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    Harness(harness::Args),
    Verify(verify::Args),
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
    start(Cli::from_arg_matches(&command().get_matches()).unwrap_or_else(|error| error.exit()))
}

pub fn mcp_main() -> ExitCode {
    let McpCli { args, version } = McpCli::parse();
    if version {
        output::data(&format!("ventriloquist-mcp, version {}\n", env!("CARGO_PKG_VERSION")));
        return ExitCode::SUCCESS;
    }
    start(Cli { command: Some(Command::Serve(args)), version, verbose: false })
}

fn start(cli: Cli) -> ExitCode {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    crate::backend::beside_main_loop(thread, || finish(cli))
        .map_or(ExitCode::FAILURE, ExitCode::from)
}

/// Runs a command line on the calling thread, and returns its exit code.
#[cfg(test)]
pub fn exit_of(words: &[&str]) -> u8 {
    finish(Cli::try_parse_from([&["vent"], words].concat()).expect("a valid command line"))
}

fn finish(cli: Cli) -> u8 {
    let report = |problem: Problem| {
        output::problem(&problem);
        problem.exit as u8
    };
    let code = run(cli).unwrap_or_else(report);
    output::loss().map(report).filter(|_| code == 0).unwrap_or(code)
}

fn run(cli: Cli) -> Result<u8> {
    crate::base::log::start(cli.verbose)?;
    let exit = match cli.command {
        _ if cli.version => {
            output::data(&format!("vent, version {}\n", env!("CARGO_PKG_VERSION")));
            Exit::Passed
        }
        Some(Command::Harness(args)) => harness::run(&args, crate::anchor::resolve)?,
        Some(Command::Verify(args)) => verify::run(&args)?,
        Some(Command::Gate(args)) => gate::run(&args)?,
        Some(Command::Report(args)) => report::run(&args)?,
        Some(Command::Bench(args)) => bench::run(&args)?,
        Some(Command::Run(args)) => run::run(&args)?,
        Some(Command::Serve(args)) => serve::run(&args)?,
        Some(Command::McpConfig(args)) => mcp_config::run(&args)?,
        Some(Command::Grant(args)) => grant::run(&args)?,
        Some(Command::Revoke(args)) => grant::revoke(&args)?,
        Some(Command::Agent(args)) => agent::run(&args)?,
        Some(Command::Skill) => {
            output::data(include_str!("skill.md"));
            Exit::Passed
        }
        Some(Command::Record(args)) => record::run(&args)?,
        Some(Command::Explore(args)) => explore::run(&args)?,
        Some(Command::Compile(args)) => compile::run(&args)?,
        Some(Command::Heal(args)) => heal::run(&args)?,
        Some(Command::Approve(args)) => approve::run(&args)?,
        Some(Command::AddPack(args)) => approve::add(&args)?,
        Some(Command::Packs(args)) => packs::run(&args)?,
        Some(Command::Check(args)) => check::run(&args)?,
        Some(Command::Apps(args)) => apps::run(&args)?,
        Some(Command::Inspect(args)) => inspect::run(&args)?,
        Some(Command::Act(args)) => act::run(&args)?,
        Some(Command::Anchor(args)) => anchor::run(&args)?,
        Some(Command::Resolve(args)) => resolve::run(&args)?,
        Some(Command::Completions(args)) => help::complete(&args),
        Some(Command::Man(args)) => help::man(&args)?,
        Some(Command::Doctor(args)) => doctor::run(&args)?,
        #[cfg(target_os = "linux")]
        Some(Command::Sandbox(args)) => return sandbox::run(&args),
        None => {
            output::note(&command().render_help().to_string());
            Exit::Invalid
        }
    };
    Ok(exit as u8)
}
