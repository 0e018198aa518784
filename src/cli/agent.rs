use std::collections::HashMap;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::Context;
use super::heal::HealOptions;
use crate::backend::AppInfo;
use crate::base::clock::Interrupt;
use crate::base::{ErrorKind, Exit, Problem, Result};
use crate::host::service;
use crate::policy::grants::Grants;
use crate::process::lock::ProcessLock;
use crate::serve::agent::{self, Helpers};
use crate::tree::Platform;

/// A model that keeps calling must not wear the person down.
const ASK_AGAIN: Duration = Duration::from_secs(600);

/// Run the resident process that holds the system's permission for all servers
///
/// While it runs, `vent serve` is a thin client that needs no permission. When a desktop tool is
/// refused for want of a grant, the agent asks you on the screen.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  vent agent install     start it now, and at each login\n  vent agent status"
)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Never ask on the screen; grants then come from `vent grant` alone
    #[arg(long)]
    no_prompt: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Have launchd or systemd keep it running
    #[command(after_help = "Example:\n  vent agent install --no-prompt")]
    Install {
        /// Never ask on the screen; grants then come from `vent grant` alone
        #[arg(long)]
        no_prompt: bool,
    },
    /// Stop it, and remove what `install` wrote. Grants stay
    #[command(after_help = "Example:\n  vent agent uninstall")]
    Uninstall,
    /// Exit with 0 if it is running, and 1 if not
    #[command(after_help = "Example:\n  vent agent status || vent agent install")]
    Status,
    /// The list of grants in a Mac's menu bar, until the input ends
    #[command(hide = true)]
    MenuBar,
}

fn current_program() -> Result<std::path::PathBuf> {
    std::env::current_exe().map_err(|error| {
        Problem::failed(
            ErrorKind::AgentFailed,
            format!("vent cannot find its own program: {error}"),
        )
        .hint("install it again")
    })
}

/// A Mac shows a panel on a process's main thread only, and it then takes that thread over.
fn helper(words: &[&str]) -> Option<Child> {
    Command::new(current_program().ok()?)
        .args(words)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .ok()
}

/// The call has been refused by then. It learns nothing of the answer.
fn ask_about(ctx: &Context, app: AppInfo, interrupt: &Interrupt) {
    let Some(mut prompt) = helper(&["grant", "--prompt", &app.pid.to_string()]) else { return };
    // The person may answer on a terminal instead.
    let is_settled = || interrupt.is_set() || Grants::personal(&ctx.home).require(&app).is_ok();
    crate::process::wait_or_kill(&mut prompt, Duration::MAX, is_settled);
}

fn run_resident(ctx: &Context, with_prompts: bool) -> Result<()> {
    let interrupt = Interrupt::on_signals();
    let asked = Mutex::new(HashMap::<u32, Instant>::new());
    let ending = interrupt.clone();
    let asking = ctx.clone();
    let on_refusal = move |app: &AppInfo| {
        let mut asked = asked.lock().unwrap_or_else(PoisonError::into_inner);
        asked.retain(|_, when| when.elapsed() < ASK_AGAIN);
        if !asked.contains_key(&app.pid)
            && ProcessLock::require_no_prompt(&asking.home.locks, &app.seat).is_ok()
        {
            asked.insert(app.pid, Instant::now());
            let app = app.clone();
            let ending = ending.clone();
            let ctx = asking.clone();
            std::thread::spawn(move || ask_about(&ctx, app, &ending));
        }
    };
    let healing = ctx.clone();
    let healer =
        move || HealOptions::default().healer(&healing).ok().map(|healer| Arc::new(healer) as _);
    let helpers = Helpers {
        home: ctx.home.clone(),
        clock: ctx.clock,
        healer: Arc::new(healer),
        on_refusal: with_prompts.then(|| Arc::new(on_refusal) as _),
        warn: ctx.warn(),
    };
    let mut menu_bar = None;
    agent::run(&helpers, &interrupt, || {
        menu_bar = (Platform::current() == Platform::Macos)
            .then(|| helper(&["agent", "menu-bar"]))
            .flatten();
        ctx.term.say(&format!(
            "The agent listens on {}. Ctrl-C ends it.",
            agent::socket(&ctx.home).display()
        ));
    })?;
    menu_bar.iter_mut().for_each(|child| drop(child.wait()));
    Ok(())
}

#[cfg(any(target_os = "macos", test))]
pub mod menu_bar {
    use std::cell::RefCell;

    use super::{AppInfo, Context, ProcessLock};
    use crate::backend::macos::outside::Switches;
    use crate::base::untrusted::cleaned;
    use crate::policy::grants::{Grant, Grants};

    /// The granted apps, and then those that run and could be.
    pub struct List {
        ctx: Context,
        entries: RefCell<Vec<(Grant, bool)>>,
        prompt_lock: RefCell<Option<ProcessLock>>,
    }

    impl List {
        pub fn new(ctx: Context) -> Self {
            Self { ctx, entries: RefCell::default(), prompt_lock: RefCell::default() }
        }
    }

    impl Switches for List {
        fn list(&self) -> Vec<(String, bool)> {
            // While it is open, it is as much a prompt as any.
            self.prompt_lock.replace(ProcessLock::try_for_prompt(
                &self.ctx.home.locks,
                &AppInfo::any_here().seat,
            ));
            let granted = Grants::personal(&self.ctx.home).all().unwrap_or_default();
            let running = crate::backend::running_apps()
                .unwrap_or_default()
                .into_iter()
                .filter_map(|app| Grant::of(&app).ok());
            let others: Vec<Grant> = running
                .filter(|grant| granted.iter().all(|known| known.identity != grant.identity))
                .collect();
            self.entries.replace(
                granted
                    .into_iter()
                    .map(|grant| (grant, true))
                    .chain(others.into_iter().map(|grant| (grant, false)))
                    .collect(),
            );
            self.entries
                .borrow()
                .iter()
                .map(|(grant, is_on)| {
                    (cleaned(&format!("{} ({})", grant.app, grant.program()), 100), *is_on)
                })
                .collect()
        }

        fn close(&self) {
            self.prompt_lock.take();
        }

        fn flip(&self, at: usize) {
            let changed = match self.entries.borrow().get(at) {
                Some((grant, true)) => Grants::personal(&self.ctx.home)
                    .remove(|other| other.identity == grant.identity)
                    .map(drop),
                Some((grant, false)) => Grants::personal(&self.ctx.home).add(grant),
                None => Ok(()),
            };
            changed.unwrap_or_else(|problem| self.ctx.term.problem(&problem));
        }
    }
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let list = |verb: &str, paths: Vec<std::path::PathBuf>| {
        paths.iter().for_each(|path| ctx.term.say(&format!("{verb} {}", path.display())))
    };
    match args.action {
        None => run_resident(ctx, !args.no_prompt)?,
        Some(Action::Install { no_prompt }) => {
            list(
                "Wrote",
                service::install(
                    &ctx.home,
                    &current_program()?,
                    if args.no_prompt || no_prompt { &["--no-prompt"] } else { &[] },
                )?,
            );
            ctx.term.note(match Platform::current() {
                Platform::Macos => {
                    "Allow Vent Agent under System Settings > Privacy & Security > Accessibility, and restart your MCP clients."
                }
                Platform::Linux => "Restart your MCP clients, and they will use it.",
            });
        }
        Some(Action::Uninstall) => match service::uninstall(&ctx.home)? {
            none if none.is_empty() => ctx.term.note("It was not installed."),
            removed => list("Removed", removed),
        },
        Some(Action::Status) if agent::is_running(&ctx.home) => {
            ctx.term.say(&format!("The agent listens on {}.", agent::socket(&ctx.home).display()))
        }
        Some(Action::Status) => {
            return Err(Problem::failed(ErrorKind::NoAgent, "no agent is running")
                .hint("`vent agent install` starts one; a server works without it too"));
        }
        Some(Action::MenuBar) => {
            #[cfg(any(target_os = "macos", test))]
            crate::backend::macos::outside::show_in_menu_bar(Box::new(menu_bar::List::new(
                ctx.clone(),
            )));
            let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
            // The main thread is the menu's by now, and would never come back to end the process.
            std::process::exit(0);
        }
    }
    Ok(Exit::Passed)
}
