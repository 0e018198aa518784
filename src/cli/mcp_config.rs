use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::Context;
use crate::base::{ErrorKind, Exit, Problem, Result};
use crate::tree::Platform;

const NAME: &str = "ventriloquist";
/// Needed to find the desktop on Linux. MCP clients pass on few environment variables.
const DESKTOP_VARIABLES: [&str; 4] =
    ["DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"];

/// Print the configuration that makes an MCP client start `vent serve`
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  vent mcp-config --client claude-desktop\n  vent mcp-config --client codex -- --mode read-only"
)]
pub struct Args {
    /// The client to print it for. By default, prints a plain `mcpServers` entry
    #[arg(long, ignore_case = true)]
    client: Option<Client>,
    /// Switch on live mode, in which the agent can look at and act in apps that have no pack
    #[arg(long)]
    live: bool,
    /// Print JSON, even for a client whose file is TOML
    #[arg(long)]
    json: bool,
    /// Options for `vent serve`
    #[arg(last = true)]
    options: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    #[value(alias = "vs-code")]
    Vscode,
    Codex,
}

/// Does not resolve symlinks, because a package manager changes their target on upgrade.
fn invoked_path() -> Option<PathBuf> {
    let found = which::which(std::env::args_os().next()?)
        .ok()
        .and_then(|path| std::path::absolute(path).ok());
    found.or_else(|| std::env::current_exe().ok())
}

/// A client starts the server in a folder of its own choosing, so a pack's path is made absolute.
fn serve_words(options: &[String]) -> Vec<String> {
    let absolute = |path: &str| {
        std::path::absolute(path).map_or(path.to_owned(), |full| full.display().to_string())
    };
    let mut words = vec!["serve".to_owned()];
    for word in options {
        words.push(match word.strip_prefix("--pack=") {
            Some(path) => format!("--pack={}", absolute(path)),
            None if words.last().is_some_and(|flag| flag == "--pack") => absolute(word),
            None => word.clone(),
        });
    }
    words
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let unknown = || {
        Problem::failed(ErrorKind::NoPath, "cannot find the path of the vent executable")
            .hint("run it by its full path")
    };
    let command = invoked_path()
        .and_then(|path| path.into_os_string().into_string().ok())
        .ok_or_else(unknown)?;
    super::serve::check(ctx, &args.options)?;
    let words = serve_words(&args.options);
    let mut entry = match args.client {
        Some(Client::ClaudeCode | Client::Vscode) => {
            json!({"type": "stdio", "command": command, "args": words})
        }
        _ => json!({"command": command, "args": words}),
    };
    let names = DESKTOP_VARIABLES
        .into_iter()
        .filter(|_| Platform::current() == Platform::Linux)
        .chain(["VENT_HOME"]);
    let variable = |name: &str| {
        Some((
            name.to_owned(),
            Value::from(std::env::var(name).ok().filter(|value| !value.is_empty())?),
        ))
    };
    let variables: Map<String, Value> = names.filter_map(variable).collect();
    if args.client.is_some() && !variables.is_empty() {
        entry["env"] = variables.into();
    }
    if args.live {
        entry["env"]["VENT_LIVE"] = "1".into();
    }
    let (key, place) = match args.client {
        None => (
            "mcpServers",
            "your client's MCP configuration; --client gives the entry and the file for one",
        ),
        Some(Client::ClaudeDesktop) => {
            ("mcpServers", "~/Library/Application Support/Claude/claude_desktop_config.json")
        }
        Some(Client::ClaudeCode) => ("mcpServers", ".mcp.json in a project, or ~/.claude.json"),
        Some(Client::Cursor) => {
            ("mcpServers", ".cursor/mcp.json in a project, or ~/.cursor/mcp.json")
        }
        Some(Client::Vscode) => ("servers", ".vscode/mcp.json"),
        Some(Client::Codex) => ("mcp_servers", "~/.codex/config.toml"),
    };
    let config = json!({key: {NAME: entry}});
    match toml::to_string(&config).ok().filter(|_| args.client == Some(Client::Codex) && !args.json)
    {
        Some(text) => ctx.term.data(&text),
        None => ctx.term.json(&config),
    }
    ctx.term.note(&format!("Add this to {place}. Then restart the client."));
    if Platform::current() == Platform::Macos {
        ctx.term.note("`vent doctor` says which program needs the Accessibility permission.");
    }
    Ok(Exit::Passed)
}
