use std::ffi::OsString;
use std::io::IsTerminal;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;
use std::time::Duration;

use super::Context;
use crate::backend::TestEnvironment;
use crate::base::clock::Interrupt;
use crate::base::{ErrorKind, Exit, Problem, Result};
use crate::host::DesktopKind;
use crate::host::sandbox::Sandbox;

/// Run a command on a private desktop that is removed afterwards (Linux)
///
/// The command gets a display, buses and a home folder of its own, and vent exits with its code.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  vent sandbox -- sh -c 'mousepad & sleep 2; vent inspect mousepad'"
)]
pub struct Args {
    /// The window system
    #[arg(long, value_name = "KIND", default_value = "x11", ignore_case = true)]
    desktop: DesktopKind,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// Variables that would expose the user's own desktop, language or settings.
const PERSONAL: [&str; 10] = [
    "DISPLAY",
    "XAUTHORITY",
    "SWAYSOCK",
    "WAYLAND_",
    "AT_SPI_",
    "NO_AT_BRIDGE",
    "XDG_",
    "LANGUAGE",
    "LC_",
    "SESSION_MANAGER",
];

pub fn run(ctx: &Context, args: &Args) -> Result<u8> {
    let interrupt = Interrupt::on_signals();
    let sandbox = Sandbox::start(args.desktop)?;
    let mut command = Command::new(&args.command[0]);
    for (name, _) in std::env::vars_os() {
        if PERSONAL.iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes())) {
            command.env_remove(name);
        }
    }
    command
        .args(&args.command[1..])
        .envs(sandbox.environment().unwrap_or_default().iter().cloned())
        .env("VENT_HOME", &ctx.home.vent);
    let failed = |error: std::io::Error| {
        Problem::invalid(
            ErrorKind::Usage,
            format!("cannot run {}: {error}", args.command[0].display()),
        )
        .hint("check that it is installed")
    };
    // Chromium drops the sandbox's marker, and can outlive its desktop. A command that reads the terminal must stay in vent's group.
    let has_own_group = !std::io::stdin().is_terminal();
    if has_own_group {
        command.process_group(0);
    }
    let mut child = command.spawn().map_err(failed)?;
    has_own_group.then(|| sandbox.end_later(child.id())).transpose().map_err(failed)?;
    let ended = crate::process::wait_or_kill(&mut child, Duration::MAX, || interrupt.is_set());
    let code = |status: std::process::ExitStatus| {
        status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
    };
    Ok(ended.map_or(Exit::Interrupted as u8, code))
}
