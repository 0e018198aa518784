//! The command line describing itself: the list of commands, completions and manual pages.

use std::path::PathBuf;

use clap::Command;

use super::output;
use crate::base::{Exit, Result, files};

pub const GROUPS: [(&str, &[&str]); 6] = [
    ("Measure", &["harness", "verify", "gate", "report", "bench"]),
    ("Use packs", &["packs", "run", "check"]),
    ("Make packs", &["record", "explore", "compile", "heal", "approve", "add-pack"]),
    ("Serve an agent", &["serve", "mcp-config", "grant", "revoke", "agent", "skill"]),
    ("Look at an app", &["apps", "inspect", "act", "anchor", "resolve"]),
    ("Set up", &["doctor", "sandbox", "completions", "man"]),
];

/// clap has headings for options only.
pub fn grouped(command: Command) -> Command {
    let style = command.get_styles().get_header();
    let line = |name: &&str| {
        let about = command.find_subcommand(name)?.get_about()?.to_string();
        Some(format!("  {name:<12} {}\n", about.split(". ").next()?))
    };
    let groups: String = GROUPS
        .iter()
        .map(|(title, names)| {
            format!(
                "{style}{title}:{style:#}\n{}\n",
                names.iter().filter_map(line).collect::<String>()
            )
        })
        .collect();
    let end = "Start with `vent harness`, which needs no app, display or permission.\n`vent COMMAND --help` has a command's options, and an example.";
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{groups}{style}Options:{style:#}\n{{options}}\n\n{end}\n"
    );
    command.help_template(template)
}

/// Print a script that completes vent's commands in your shell
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  vent completions bash > ~/.local/share/bash-completion/completions/vent\n  vent completions zsh > ~/.zfunc/_vent"
)]
pub struct CompletionArgs {
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

pub fn complete(args: &CompletionArgs) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::command(), "vent", &mut script);
    output::data(&String::from_utf8_lossy(&script));
    Exit::Passed
}

/// Print the manual page, or write one for each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vent man --out ~/.local/share/man/man1")]
pub struct ManArgs {
    /// Write vent.1, vent-harness.1 and the rest to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn man(args: &ManArgs) -> Result<Exit> {
    let (command, mut page) = (super::command(), Vec::new());
    match &args.out {
        Some(folder) => files::prepare_folder(folder).and_then(|()| {
            clap_mangen::generate_to(command, folder)
                .map_err(|error| files::unwritable(folder, &error))
        })?,
        None => clap_mangen::Man::new(command)
            .render(&mut page)
            .into_iter()
            .for_each(|()| output::data(&String::from_utf8_lossy(&page))),
    }
    Ok(Exit::Passed)
}
