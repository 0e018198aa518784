//! Third-party contenders, which are installed only on request, and their bundled adapters.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::missing;
use crate::base::{ErrorKind, Home, Problem, Result, bundled, files};
use crate::harness::Stage;
use crate::process::output_of;
use crate::tree::Platform;

/// The adapters were written for these versions.
const PACKAGES: [&str; 3] = ["xa11y==0.15.4", "cua-driver==0.37.0", "mcp==2.4.1"];
const INSTALL_LIMIT: Duration = Duration::from_secs(900);
const SCRIPTS: &str = "harness/apps/bench";
const SYSTEM_PYTHON: &str = "/usr/bin/python3";

fn programs(home: &Home) -> PathBuf {
    let folder = home.join("rivals/bin");
    std::path::absolute(&folder).unwrap_or(folder)
}

/// Makes a Python environment in vent's home folder.
pub fn install(home: &Home) -> Result<()> {
    let mut make = Command::new("python3");
    let mut fill = Command::new(programs(home).join("pip"));
    make.args(["-m", "venv"]).arg(programs(home).with_file_name(""));
    fill.args(["install", "--quiet", "--disable-pip-version-check"]).args(PACKAGES);
    for mut command in [make, fill] {
        command.env_remove("ANTHROPIC_API_KEY");
        let child = command.stdin(Stdio::null()).stdout(std::io::stderr()).spawn().ok();
        let ended = child.and_then(|mut child| {
            crate::process::wait_or_kill(&mut child, INSTALL_LIMIT, || false)
        });
        if !ended.is_some_and(|status| status.success()) {
            return Err(Problem::failed(
                ErrorKind::InstallFailed,
                format!("{} could not be installed", PACKAGES.join(", ")),
            )
            .hint("they need python3 with its venv module, and a network"));
        }
    }
    Ok(())
}

fn installed(home: &Home, program: &str) -> Result<PathBuf> {
    let is_there = programs(home).join(program).exists();
    is_there
        .then(|| programs(home).join("python"))
        .ok_or_else(|| missing("it is not installed", "pass --install"))
}

fn script(python: &Path, name: &str, stage: &Stage, folder: &Path) -> Result<Command> {
    for file in bundled::list(SCRIPTS) {
        files::write_atomically(
            &folder.join(file),
            bundled::read(&format!("{SCRIPTS}/{file}")).unwrap_or_default().as_bytes(),
        )?;
    }
    let mut command = stage.command(python);
    command.arg(folder.join(name)).arg(programs(stage.home)).stderr(Stdio::null());
    Ok(command)
}

pub fn minimal_server(stage: &Stage, folder: &Path) -> Result<Command> {
    script(&installed(stage.home, "mcp")?, "minimal_server.py", stage, folder)
}

pub fn adapter(name: &str, stage: &Stage, folder: &Path) -> Result<Command> {
    match name {
        "xa11y" => script(&installed(stage.home, name)?, "with_xa11y.py", stage, folder),
        "cua-driver" => script(&installed(stage.home, name)?, "with_cua.py", stage, folder),
        _ if Platform::current() != Platform::Linux => {
            Err(missing("it exists on Linux only", "leave it out with --contenders"))
        }
        _ => match output_of(stage.command(SYSTEM_PYTHON).args(["-c", "import pyatspi"])) {
            Some(_) => script(Path::new(SYSTEM_PYTHON), "with_pyatspi.py", stage, folder),
            None => Err(missing("it is not installed", "sudo apt-get install python3-pyatspi")),
        },
    }
}
