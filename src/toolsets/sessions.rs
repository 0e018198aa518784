//! Test sessions: named sandboxes that an agent starts, uses and ends.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::builtin::{Builtin, Context, Job, Reply, Toolset, bad};
use super::desktop::{KeyList, PressKeys, TypeText};
use crate::backend::{self, Desktop, Launch, TestEnvironment};
use crate::base::clock::poll;
use crate::base::text::choices_hint;
use crate::base::{ErrorKind, Problem, Result};
use crate::host;
use crate::policy::Mode;

const MAX_SESSIONS: usize = 8;
const MAX_PROGRAMS: usize = 32;
const MAX_ARGUMENTS: usize = 64;
const MAX_NAME: usize = 64;
const DEFAULT_WAIT_S: f64 = 15.0;

struct Session {
    test_env: Box<dyn TestEnvironment + Send>,
    started: Vec<u32>,
}

/// If vent is killed, each session's reaper ends it.
#[derive(Default)]
pub struct Sandboxes(Mutex<BTreeMap<String, Session>>);

impl Sandboxes {
    pub fn end(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }
}

pub fn tools() -> Vec<Builtin> {
    let set = Toolset::Sessions;
    let mode = Mode::Admin;
    vec![
        Builtin::of::<Start>(set, "start_session", mode),
        Builtin::of::<Spawn>(set, "spawn_program", mode),
        Builtin::of::<Stop>(set, "stop_session", mode),
        Builtin::of::<TypeThere>(set, "type_text", mode),
        Builtin::of::<PressThere>(set, "press_keys", mode),
    ]
}

fn all<'c>(context: &Context<'c>) -> Result<MutexGuard<'c, BTreeMap<String, Session>>> {
    if context.options.modes.get(&Toolset::Sessions) != Some(&Mode::Admin) {
        return Err(Problem::failed(ErrorKind::AboveMode, "this server has no sessions").hint(
            "tell the user, who can start it with --toolsets desktop,sessions --mode admin",
        ));
    }
    host::require_sandboxes()?;
    Ok(context.state.sandboxes.0.lock().unwrap_or_else(PoisonError::into_inner))
}

fn with<T>(
    context: &Context,
    name: &str,
    work: impl FnOnce(&mut Session) -> Result<T>,
) -> Result<T> {
    let mut all = all(context)?;
    let known = all.keys().cloned().collect::<Vec<_>>().join(", ");
    let hint = if known.is_empty() {
        "call start_session".to_owned()
    } else {
        format!("use one of: {known}")
    };
    work(all.get_mut(name).ok_or_else(|| {
        Problem::invalid(ErrorKind::NoSuchSession, format!("there is no session `{name}`"))
            .hint(hint)
    })?)
}

pub(super) fn desktop_of(context: &Context, name: &str) -> Result<Box<dyn Desktop>> {
    with(context, name, |session| Ok(session.test_env.desktop()?))
}

/// Start a private Linux desktop with an empty home folder. Tools that are given its name as
/// `session` work there. It ends with stop_session or with this server, and its files go with it.
#[derive(Deserialize, JsonSchema)]
struct Start {
    /// A name for it: letters, digits, - and _.
    session: String,
}

impl Job for Start {
    fn check(&self) -> Result<()> {
        let is_plain =
            self.session.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        (is_plain && (1..=MAX_NAME).contains(&self.session.len()))
            .then_some(())
            .ok_or_else(|| bad(format!("`session` takes 1 to {MAX_NAME} letters, digits, - and _")))
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let mut all = all(context)?;
        if all.contains_key(&self.session) || all.len() >= MAX_SESSIONS {
            let why = if all.contains_key(&self.session) {
                "a session has that name".to_owned()
            } else {
                format!("there are {MAX_SESSIONS} sessions already")
            };
            return Err(Problem::failed(ErrorKind::SessionRefused, why)
                .hint("use one that runs, or end it with stop_session"));
        }
        context.note(&self.session, "allowed")?;
        let test_env = host::new_sandbox()?;
        let home = test_env.home().display().to_string();
        all.insert(self.session.clone(), Session { test_env, started: Vec::new() });
        Ok(Reply::saying(format!(
            "The session {} has started, with the home folder {home}. {}",
            self.session,
            allowed(context)
        ))
        .with("home", home))
    }
}

fn name_of(line: &[String]) -> &str {
    Path::new(&line[0]).file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn allowed(context: &Context) -> String {
    match context.options.programs.iter().map(|line| name_of(line)).collect::<Vec<_>>().join(", ") {
        names if names.is_empty() => {
            "The user has allowed no program; they can with --allow-program.".to_owned()
        }
        names => format!("spawn_program can start: {names}."),
    }
}

/// Start a program that the user has allowed in a session, and wait for its window.
#[derive(Deserialize, JsonSchema)]
struct Spawn {
    /// The session's name.
    session: String,
    /// One of those that start_session named.
    program: String,
    /// Files or other plain arguments. Options are the user's to give.
    #[serde(default)]
    args: Vec<String>,
    /// How long to wait for a window: 15 by default, and at most 60.
    timeout_s: Option<f64>,
}

impl Job for Spawn {
    fn check(&self) -> Result<()> {
        match self.args.iter().any(|word| word.starts_with(['-', '+']) || word.contains('\0')) {
            // Many programs have an option that runs another program.
            true => Err(bad("`args` may hold no option")
                .hint("ask the user to put it in the program's --allow-program")),
            false if self.args.len() > MAX_ARGUMENTS => {
                Err(bad(format!("`args` has over {MAX_ARGUMENTS} entries")))
            }
            false => Ok(()),
        }
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let options = context.options;
        let desktop = desktop_of(context, &self.session)?;
        let names: Vec<&str> = options.programs.iter().map(|line| name_of(line)).collect();
        let line = options
            .programs
            .iter()
            .find(|line| line[0] == self.program || name_of(line) == self.program)
            .ok_or_else(|| {
                let hint = if names.is_empty() {
                    "tell the user, who can start the server with --allow-program".to_owned()
                } else {
                    choices_hint(&self.program, &names)
                };
                Problem::failed(ErrorKind::NotAllowed, "the user has not allowed that program")
                    .hint(hint)
            })?;
        let program =
            options.rules.find_program(&line[0], &options.rules.folder).ok_or_else(|| {
                Problem::failed(ErrorKind::AppMissing, format!("{} is not installed", line[0]))
                    .hint("tell the user")
            })?;
        let launch = Launch {
            program,
            arguments: line.iter().chain(&self.args).map(Into::into).collect(),
            ..Launch::default()
        };
        let shown = || {
            let apps = backend::all_apps(desktop.as_ref()).unwrap_or_default();
            apps.into_iter()
                .filter_map(|info| Some((desktop.open(&info).ok()?.windows().list().ok()?, info)))
                .flat_map(|(all, info)| {
                    all.into_iter().map(move |window| (window.id, info.clone()))
                })
        };
        let earlier: Vec<u32> = shown().map(|(id, _)| id).collect();
        let pid = with(context, &self.session, |session| {
            session.started.retain(|pid| desktop.is_running(*pid));
            if session.started.len() >= MAX_PROGRAMS {
                return Err(Problem::failed(
                    ErrorKind::SessionRefused,
                    format!("{MAX_PROGRAMS} programs run there already"),
                )
                .hint("close one"));
            }
            let pid = context.with_sender(|sender| {
                sender.launch_in(session.test_env.as_ref(), &self.session, context.tool, launch)
            })?;
            session.started.push(pid);
            Ok(pid)
        })?;

        let limit =
            Duration::from_secs_f64(self.timeout_s.unwrap_or(DEFAULT_WAIT_S).clamp(0.0, 60.0));
        let opened = || shown().find(|(id, _)| !earlier.contains(id)).map(|(_, app)| app);
        let wait = |limit, should_stop: &dyn Fn() -> bool| {
            poll(context.clock, limit, || {
                opened().map(Some).or((should_stop() || context.interrupt.is_set()).then_some(None))
            })
            .flatten()
        };
        // A program that exits at once may have handed over to another process.
        let app = wait(limit, &|| !desktop.is_running(pid))
            .or_else(|| wait(limit.min(Duration::from_secs(1)), &|| false));
        Ok(match app {
            Some(app) => {
                Reply::saying(format!("It shows a window, as the app with the pid {}.", app.pid))
                    .showing([app.name])
                    .with("pid", app.pid)
            }
            None if desktop.is_running(pid) => {
                Reply::saying(format!("It runs with the pid {pid}, and has shown no window yet."))
                    .with("pid", pid)
            }
            None => Reply::saying(
                "It has ended, and no window came. The last error message in the session follows.",
            )
            .showing(with(context, &self.session, |session| {
                Ok(session.test_env.last_app_error())
            })?),
        })
    }
}

/// End a session with all its programs, and delete its home folder.
#[derive(Deserialize, JsonSchema)]
struct Stop {
    /// The session's name.
    session: String,
}

impl Job for Stop {
    fn run(&self, context: &Context) -> Result<Reply> {
        with(context, &self.session, |_| context.note(&self.session, "allowed"))?;
        let ended = all(context)?.remove(&self.session);
        drop(ended);
        Ok(Reply::saying("The session has ended."))
    }
}

/// With `session` and `text` alone: type any Unicode, a key at a time, into whatever has the focus there.
#[derive(Deserialize, JsonSchema)]
struct TypeThere {
    /// The session's name.
    session: String,
    /// Up to 10,000 characters. A line break is Enter.
    text: String,
}

impl Job for TypeThere {
    fn check(&self) -> Result<()> {
        TypeText::in_session(&self.session, &self.text).check()
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        TypeText::in_session(&self.session, &self.text).run(context)
    }
}

/// With `session` and `keys` alone: press them in whatever has the focus there.
#[derive(Deserialize, JsonSchema)]
struct PressThere {
    /// The session's name.
    session: String,
    keys: KeyList,
}

impl Job for PressThere {
    fn check(&self) -> Result<()> {
        PressKeys::in_session(&self.session, &self.keys).check()
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        PressKeys::in_session(&self.session, &self.keys).run(context)
    }
}
