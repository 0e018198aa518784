//! The tools that list, start and stop programs.

use std::path::{Path, PathBuf};

use rustix::fs::FileType;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Plan, found};
use crate::base::text::shortened;
use crate::base::{ErrorKind, Problem, Result, files, json};
use crate::host::processes::{self, Process, Signal};
use crate::host::{Change, Invocation, Ran};
use crate::policy::Mode;
use crate::policy::system::{Rules, Switch};
use crate::toolsets::builtin::{Context, Job, Reply, Toolset, bad};
use crate::tree::Platform;

const PLAIN_SCHEMES: [&str; 3] = ["http", "https", "mailto"];

/// List processes by pid, parent, share of processor and memory, and name. The busiest come first.
#[derive(Deserialize, JsonSchema)]
pub struct ListProcesses {
    /// 30 by default, and at most 200.
    limit: Option<i64>,
    /// Only those with this in their name.
    filter: Option<String>,
}

impl Job for ListProcesses {
    fn run(&self, context: &Context) -> Result<Reply> {
        context.note("", "allowed")?;
        let mut all = processes::all();
        let part = self.filter.as_deref().unwrap_or_default().to_lowercase();
        all.retain(|process| process.command.to_lowercase().contains(&part));
        Ok(found(
            json!({"total": all.len(), "processes": all[..all.len().min(self.limit.unwrap_or(30).clamp(1, 200) as usize)]}),
        ))
    }
}

/// Send a signal to a process. It needs MACOS_ALLOW_EXEC, and the user is asked.
#[derive(Deserialize, JsonSchema)]
pub struct KillProcess {
    pid: u32,
    /// TERM by default.
    signal: Option<Signal>,
}

impl Job for KillProcess {
    fn check(&self) -> Result<()> {
        let is_other = (2..=i32::MAX as u32).contains(&self.pid) && self.pid != std::process::id();
        is_other
            .then_some(())
            .ok_or_else(|| bad("`pid` must name a single process other than pid 1 and vent itself"))
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        context.rules().require(Switch::Exec)?;
        let process = Process::find(self.pid)?;
        let signal = self.signal.unwrap_or_default();
        let name = format!("SIG{signal:?}").to_uppercase();
        let unchanged = || process.require_same();
        // Its arguments may hold secrets, which a dry run would give to the agent.
        let shown = if context.options.dry_run || context.rules().dry_run {
            &process.name
        } else {
            &process.command
        };
        let plan = Plan::to(format!(
            "send {name} to the process {}:\n{}",
            self.pid,
            shortened(shown, 500)
        ))
        .asking(&unchanged);
        plan.perform(
            context,
            Change::Signal(process.clone(), signal),
            json!({"signalled": true, "pid": self.pid, "signal": name}),
        )
    }
}

fn invoke(
    context: &Context,
    program: PathBuf,
    arguments: Vec<String>,
    input: &str,
    folder: &Path,
) -> Result<Ran> {
    let Rules { search_path, command_limit, max_output_bytes, .. } = context.rules();
    let invocation = Invocation {
        program,
        arguments,
        input: input.to_owned(),
        folder: folder.to_owned(),
        search_path: search_path.clone(),
        limit: *command_limit,
        max_bytes: *max_output_bytes,
    };
    context.with_sender(|sender| sender.run("", context.tool, invocation))
}

/// Run one program, with no shell, until MACOS_COMMAND_TIMEOUT_MS. What it starts in the background ends with it. It needs
/// MACOS_ALLOW_EXEC, and the user is asked.
#[derive(Deserialize, JsonSchema)]
pub struct RunCommand {
    /// A program's name or path.
    command: String,
    /// Each reaches it as it is.
    #[serde(default)]
    args: Vec<String>,
    /// The folder to run it in.
    cwd: Option<String>,
}

impl Job for RunCommand {
    fn check(&self) -> Result<()> {
        let is_plain = !self.command.trim().is_empty()
            && !self.args.iter().chain([&self.command]).any(|word| word.contains('\0'));
        is_plain
            .then_some(())
            .ok_or_else(|| bad("`command` may not be empty, and nothing may hold a NUL"))
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let rules = context.rules();
        let find = || {
            rules.require(Switch::Exec)?;
            let given = self
                .cwd
                .as_ref()
                .map(|cwd| {
                    rules
                        .readable(cwd)
                        .and_then(|place| place.require(FileType::Directory).map(|()| place.path))
                })
                .transpose()?;
            let folder = given.unwrap_or_else(|| rules.folder.clone());
            rules
                .program(&self.command, &folder)
                .map(|program| (files::stamp(&program), program, folder))
        };
        let target = find()?;
        let unchanged = || {
            (find()? == target).then_some(()).ok_or_else(|| {
                Problem::failed(
                    ErrorKind::TargetChanged,
                    "the program or its folder has changed since the question",
                )
                .hint("call it again")
            })
        };
        let (_, program, folder) = &target;
        let argv = [std::slice::from_ref(&self.command), &self.args].concat();
        let plan = Plan::to(format!(
            "run this, which is {}, in {}:\n{}",
            program.display(),
            folder.display(),
            json::compact(&argv)
        ))
        .asking(&unchanged);
        plan.carry_out(context, || invoke(context, program.clone(), argv, "", folder).map(found))
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
enum Language {
    #[default]
    AppleScript,
    JavaScript,
}

/// Run AppleScript or JavaScript for Automation, on macOS. It needs MACOS_ALLOW_EXEC, and the user is asked.
#[derive(Deserialize, JsonSchema)]
pub struct RunScript {
    script: String,
    /// AppleScript by default.
    language: Option<Language>,
}

impl Job for RunScript {
    fn run(&self, context: &Context) -> Result<Reply> {
        let rules = context.rules();
        let language = format!("{:?}", self.language.unwrap_or_default());
        // A script can run any command, so a list of commands has to name its interpreter.
        let program =
            rules.program("osascript", &rules.folder).map_err(|problem| match problem.kind {
                ErrorKind::NotFound if Platform::current() != Platform::Macos => {
                    Problem::failed(ErrorKind::Unsupported, "AppleScript needs macOS")
                        .hint("use run_command")
                }
                _ => problem,
            })?;
        Plan::to(format!("run this {language}:\n{}", self.script)).asking(&|| Ok(())).carry_out(context, || {
            match invoke(context, program, ["osascript", "-l", &language].map(str::to_owned).into(), &self.script, &rules.folder)? {
                Ran { code: Some(0), stdout, truncated, .. } => Ok(found(json!({"output": stdout.trim_end(), "truncated": truncated}))),
                Ran { timed_out: true, .. } => Err(Problem::failed(ErrorKind::OutcomeUnknown, "the script ran out of time; macOS may be asking the user for the Automation permission")),
                Ran { stderr, .. } if stderr.contains("(-1743)") => Err(Problem::failed(ErrorKind::ScriptFailed, "the user has not allowed that under System Settings > Privacy & Security > Automation").evidence([stderr])),
                Ran { stderr, .. } => Err(Problem::failed(ErrorKind::ScriptFailed, "the script failed").evidence([stderr])),
            }
        })
    }
}

/// Open a document, a folder, a web or mail address, or an installed app. Anything else may be run, and so needs
/// the mode admin and MACOS_ALLOW_EXEC.
#[derive(Deserialize, JsonSchema)]
pub struct Open {
    target: String,
    /// The target is an app's name.
    #[serde(default)]
    app: bool,
}

impl Open {
    /// Returns the target to open, with its stamp if opening it could run a program.
    fn judged(&self, rules: &Rules) -> Result<(String, Option<u64>)> {
        let is_scheme = |text: &str| {
            text.starts_with(|c: char| c.is_ascii_alphabetic())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.'))
        };
        let path = match self
            .target
            .split_once(':')
            .filter(|(scheme, _)| is_scheme(scheme))
            .map(|(scheme, rest)| (scheme.to_lowercase(), rest))
        {
            _ if self.app => return Ok((self.target.clone(), None)),
            Some((scheme, rest)) if scheme == "file" => {
                percent_encoding::percent_decode_str(rest.trim_start_matches("//localhost"))
                    .decode_utf8_lossy()
                    .into_owned()
            }
            // Some mail programs attach whatever file an address names.
            Some((scheme, rest)) => {
                return Ok((
                    self.target.clone(),
                    (!PLAIN_SCHEMES.contains(&&*scheme)
                        || (scheme == "mailto"
                            && percent_encoding::percent_decode_str(rest)
                                .decode_utf8_lossy()
                                .to_lowercase()
                                .contains("attach")))
                    .then_some(0),
                ));
            }
            None => self.target.clone(),
        };
        let place = rules.readable(&path)?;
        let is_plain = match place.kind() {
            // On a Mac, a folder with an extension may be an app or an installer.
            Some(FileType::Directory) => {
                Platform::current() != Platform::Macos || place.path.extension().is_none()
            }
            _ => place
                .require(FileType::RegularFile)
                .map(|()| Rules::is_document(&place.path) && !place.is_executable())?,
        };
        Ok((
            place
                .path
                .to_str()
                .ok_or_else(|| bad("that leads to a path that is not UTF-8"))?
                .to_owned(),
            (!is_plain).then(|| place.stamp()),
        ))
    }
}

impl Job for Open {
    fn check(&self) -> Result<()> {
        let is_odd = self.target.trim().is_empty()
            || self.target.starts_with('-')
            || self.target.contains(char::is_control)
            || (self.app && self.target.contains('/'));
        (!is_odd).then_some(()).ok_or_else(|| bad("`target` takes a path or an address, or with `app` a name; no option and no control character"))
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let judged = self.judged(context.rules())?;
        let unchanged = || {
            (self.judged(context.rules())? == judged).then_some(()).ok_or_else(|| {
                Problem::failed(ErrorKind::TargetChanged, "it has changed since the question")
                    .hint("call it again")
            })
        };
        let mut plan = Plan::to(format!("open {}", json::compact(&judged.0)));
        if judged.1.is_some() {
            context.rules().require_any_program("opening that may run a program")?;
            if context.options.modes.get(&Toolset::System) != Some(&Mode::Admin) {
                return Err(Problem::failed(
                    ErrorKind::AboveMode,
                    "opening that may run a program",
                )
                .hint("tell the user, who can start the server with --mode admin"));
            }
            plan = plan.asking(&unchanged);
        }
        plan.perform(
            context,
            Change::Open { target: judged.0.clone(), is_app: self.app },
            json!({"opened": judged.0}),
        )
    }
}
