//! What a run will measure, and the user's consent to it.

use std::hash::Hasher;
use std::path::PathBuf;

use super::Args;
use crate::backend::{self, AppInfo, Desktop};
use crate::base::text::{misspelling_of, printable};
use crate::base::{ErrorKind, Problem, Result};
use crate::cli::{Context, ask, source};
use crate::harness::{ROUNDS, Recording, Suite, callable};
use crate::host;
use crate::pack::store::Store;
use crate::pack::{Arguments, Pack, Risk};
use crate::policy::risk_of;

/// What is to be measured, read and checked before anything is written.
pub(super) enum Work {
    Recordings(Vec<Recording>, Vec<Pack>),
    Suite(Suite),
    App(Box<dyn Desktop>, AppInfo, Option<Option<PathBuf>>, Option<Box<Pack>>),
}

impl Work {
    /// Shards belong together only if they were given the same recordings and packs.
    pub(super) fn digest(&self) -> String {
        let Self::Recordings(recordings, packs) = self else { return String::new() };
        let mut hasher = fnv::FnvHasher::default();
        recordings.iter().for_each(|recording| recording.feed(&mut hasher));
        let is_used = |pack: &&Pack| {
            recordings
                .iter()
                .any(|recording| recording.app().origin.pack.eq_ignore_ascii_case(&pack.bundle_id))
        };
        packs.iter().filter(is_used).for_each(|pack| hasher.write(pack.hash().as_bytes()));
        format!("{:016x}", hasher.finish())
    }
}

impl Args {
    pub(super) fn calls_tools(&self) -> bool {
        self.tools || self.via.is_some()
    }

    pub(super) fn work(&self, ctx: &Context) -> Result<Work> {
        if let Some((typed, meant)) =
            self.round.iter().find_map(|r| Some((r, misspelling_of(&r.to_lowercase(), &ROUNDS)?)))
        {
            return Err(Problem::invalid(ErrorKind::Usage, format!("there is no round `{typed}`"))
                .hint(format!("did you mean `{meant}`?")));
        }
        if let Some(name) = &self.suite {
            let mut suite = Suite::load(name)?;
            suite.narrow(&self.only)?;
            if suite.is_on_own_desktop() {
                suite.require_platform()?;
                self.check_for_own_desktop()?;
                host::require_test_environments()?;
                self.confirm_suite(ctx, &suite)?;
            }
            return Ok(Work::Suite(suite));
        }
        let Some(wanted) = &self.app else {
            let (mut recordings, store) = match &self.recording {
                Some(folder) => (Recording::read_all(folder)?, Store::load(&ctx.home)),
                // Their results should not depend on whose machine this is.
                None => (Recording::bundled()?, Store::bundled()),
            };
            Recording::narrow(&mut recordings, &self.only)?;
            // With --pack, never fall back to a bundled pack.
            let packs = match self.pack.is_empty() {
                true => store.entries.into_iter().map(|entry| entry.pack).collect(),
                false => source::packs_in(&self.pack)?,
            };
            return Ok(Work::Recordings(recordings, packs));
        };
        self.check_for_own_desktop()?;
        let reopen = self.reopen.as_ref().map(|file| {
            file.canonicalize().map_err(|error| {
                Problem::invalid(
                    ErrorKind::Usage,
                    format!("cannot reopen {}: {error}", file.display()),
                )
                .hint("give a file that exists")
            })
        });
        let restart = self.restart.then_some(reopen.transpose()?);
        let pack = self
            .calls_tools()
            .then(|| source::pack(ctx, wanted))
            .transpose()?
            .map(|entry| Box::new(entry.pack));
        let desktop = backend::current()?;
        let app = match &pack {
            Some(pack) => crate::runtime::find_app(desktop.as_ref(), pack)?,
            None => backend::find_app(desktop.as_ref(), wanted)?,
        };
        pack.iter().try_for_each(|pack| self.confirm_calls(ctx, pack))?;
        Ok(Work::App(desktop, app, restart, pack))
    }

    fn check_for_own_desktop(&self) -> Result<()> {
        let (message, hint) = match self.jobs {
            _ if self.calls_tools() && self.save.is_some() && !self.include_text => (
                "a recording of calls holds all the text that your app shows",
                "pass --include-text if that is what you want; `vent verify --save` replaces private text",
            ),
            _ if self.via.is_some() && self.suite.is_some() => (
                "the server could act on your own windows of the app, not only on the suite's",
                "leave out --via, or measure one running app: `vent harness PACK --via mcp`",
            ),
            2.. => (
                "apps on your own desktop share its keyboard, so they run one at a time",
                "leave out --jobs",
            ),
            _ => return Ok(()),
        };
        Err(Problem::invalid(ErrorKind::Usage, message).hint(hint))
    }

    /// Lists what the calls will do to the user's app, and asks for confirmation.
    pub(super) fn confirm_calls(&self, ctx: &Context, pack: &Pack) -> Result<()> {
        let name = &pack.app_name;
        let times = self.cycles + 1;
        ctx.term.note(&printable(&format!(
            "This resizes your {name}, and really calls these tools {times} times in each round:"
        )));
        for tool in callable(pack) {
            let effect =
                if risk_of(pack, tool) == Risk::ReadOnly { "read-only" } else { "CHANGES THINGS" };
            let examples = Arguments::examples(tool)
                .into_iter()
                .map(|(name, value)| format!(" {name}={value:?}"));
            let about = Some(&tool.description)
                .filter(|text| !text.is_empty())
                .map(|text| format!(": {text}"));
            ctx.term.note(&printable(&format!(
                "  {}{} ({effect}){}",
                tool.name,
                examples.collect::<String>(),
                about.unwrap_or_default()
            )));
        }
        ask::require_confirmation(
            ctx,
            self.yes,
            "Nothing is undone afterwards. Go on?",
            "nothing was called",
            "a suite calls tools on scratch files instead",
        )
    }

    /// macOS has no sandbox, so the suite runs on the user's desktop.
    pub(super) fn confirm_suite(&self, ctx: &Context, suite: &Suite) -> Result<()> {
        ctx.term.note(
            "This opens windows on your desktop and takes the focus, so do not use the Mac while it runs.",
        );
        for (app, leaves) in suite.traces() {
            let lasting =
                if leaves.is_empty() { String::new() } else { format!("; NOT UNDONE: {leaves}") };
            ctx.term.note(&printable(&format!("  {app}{lasting}")));
        }
        ask::require_confirmation(
            ctx,
            self.yes,
            "Go on?",
            "nothing was started",
            "--only picks the apps",
        )
    }
}
