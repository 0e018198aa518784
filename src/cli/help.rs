//! The grouped list of commands, completions and manual pages.

use std::path::{Path, PathBuf};

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::Context;
use crate::base::{Exit, Result, files};

pub const GROUPS: [(&str, &[&str]); 6] = [
    ("Measure", &["harness", "verify", "diff", "gate", "report", "bench"]),
    ("Use packs", &["packs", "run", "check"]),
    ("Make packs", &["record", "explore", "compile", "heal", "approve", "add-pack"]),
    ("Serve an agent", &["serve", "mcp-config", "grant", "revoke", "agent", "skill"]),
    ("Look at an app", &["apps", "inspect", "act", "anchor", "resolve"]),
    ("Set up", &["doctor", "sandbox", "completions", "man"]),
];

/// Groups the commands under headings, which clap supports only for options.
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
    let end = "Start with `vent harness`, which needs no app, display or permission.\n`vent COMMAND --help` shows a command's options and an example.";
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

pub fn complete(ctx: &Context, args: &CompletionArgs) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::command(), "vent", &mut script);
    ctx.term.data(&String::from_utf8_lossy(&script));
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

const OVERVIEW: &str = "Examples:
  vent harness                   measure the bundled recordings
  vent verify mousepad --report out.json

Exit codes: 0 passed; 1 failed; 2 invalid input; 3 a wrong element was bound; 4 nothing could be measured.
Packs and settings are kept in VENT_HOME, which is ~/.ventriloquist by default.";

/// clap_mangen leaves the values out of a synopsis, and reflows the examples.
fn page_of(command: &Command) -> std::io::Result<(String, Vec<u8>)> {
    let verbatim = |title: &str, text: &str| {
        let mut roff = Roff::new();
        roff.control("SH", [title]).control("nf", []);
        text.lines().for_each(|line| _ = roff.text([roman(line)]));
        roff.control("fi", []).render()
    };
    let man = Man::new(command.clone()).source(format!("vent {}", env!("CARGO_PKG_VERSION")));
    let usage = command.clone().render_usage().to_string();
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    page.extend(verbatim("SYNOPSIS", usage.trim_start_matches("Usage: ")).bytes());
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    if command.has_subcommands() {
        man.render_subcommands_section(&mut page)?;
    }
    let examples = command.get_after_help().map_or(OVERVIEW.to_owned(), ToString::to_string);
    page.extend(
        verbatim("EXAMPLES", examples.split_once('\n').map_or("", |parts| parts.1)).bytes(),
    );
    Ok((man.get_filename(), page))
}

fn write_pages(command: &Command, folder: &Path) -> Result<()> {
    let (name, page) = page_of(command).map_err(|error| files::unwritable(folder, &error))?;
    files::write_atomically(&folder.join(name), &page)?;
    let mut below = command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set());
    below.try_for_each(|subcommand| write_pages(subcommand, folder))
}

pub fn man(ctx: &Context, args: &ManArgs) -> Result<Exit> {
    let mut command = super::command().disable_help_subcommand(true);
    command.build();
    match &args.out {
        Some(folder) => write_pages(&command, folder)?,
        None => page_of(&command)
            .iter()
            .for_each(|page| ctx.term.data(&String::from_utf8_lossy(&page.1))),
    }
    Ok(Exit::Passed)
}
