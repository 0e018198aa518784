//! The live app under test, and what perturbations may do with it.

mod launch;
mod quit;
mod settle;
mod step;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

pub use self::launch::{Variant, attach};
pub use self::settle::no_effect;
pub use self::step::Step;
use super::observation::{self, Observation};
use super::self_test;
use super::suite::AppSpec;
use super::trial::AppRecord;
use super::witness::Truth;
use super::witness::catalogue::Catalogue;
use crate::action::{Env, Sender, StepExecutor};
use crate::backend::{App, Desktop, Effect, Scope, TestEnvironment, Window};
use crate::base::clock::{Clock, Interrupt};
use crate::base::{ErrorKind, Exit, Home, Problem, Result};
use crate::policy::{Caller, Policy};

type Undo = Box<dyn FnOnce(&mut Stage) -> Result<()>>;

enum Origin<'a> {
    /// Started by a suite. All changes are discarded with its test environment.
    Suite { spec: &'a AppSpec, test_env: Box<dyn TestEnvironment> },
    /// The user's running app, with a file to open after a restart.
    Personal { reopen: Option<PathBuf> },
}

pub struct Stage<'a> {
    pub app: Box<dyn App>,
    pub home: &'a Home,
    pub clock: &'a dyn Clock,
    pub interrupt: &'a Interrupt,
    desktop: Box<dyn Desktop>,
    pub policy: Policy,
    origin: Origin<'a>,
    launch: u32,
    is_spoiled: bool,
    /// Whether anchors are resolved on a partial capture that uses the cache from before the
    /// perturbation.
    pub is_warm: bool,
    /// A second connection to the app, so that full captures do not refresh its cache.
    warm_app: Option<Box<dyn App>>,
    baseline: Option<Observation>,
    /// What the perturbation under way has asked for or supplied.
    before: Option<Observation>,
    catalogue: Option<Catalogue>,
    undos: Vec<Undo>,
    /// Another app's window, whose log shows any input that went astray.
    pub(super) bystander: Option<self_test::Window>,
}

impl<'a> Stage<'a> {
    pub fn baseline(&self) -> &Observation {
        self.baseline.as_ref().expect("both constructors take the baseline")
    }

    pub fn record(&self, pack: &str) -> AppRecord {
        let live = AppRecord::live(self.app.as_ref(), pack);
        AppRecord { name: self.suite().map_or(&live.name, |(spec, _)| &spec.name).clone(), ..live }
    }

    /// The app's suite entry and test environment. Fails for the user's app, which must not be
    /// changed.
    pub fn suite(&self) -> Result<(&'a AppSpec, &dyn TestEnvironment)> {
        match &self.origin {
            Origin::Suite { spec, test_env } => Ok((spec, test_env.as_ref())),
            Origin::Personal { .. } => Err(Problem::failed(
                ErrorKind::NotASuite,
                "this runs only on an app that a suite started",
            )),
        }
    }

    /// The app as it stands before a perturbation, restarted if the last one was not undone.
    pub fn before(&mut self) -> Result<Observation> {
        let seen = if self.is_spoiled && self.suite().is_ok() {
            self.start_afresh(&Variant::default())?
        } else {
            self.settle(|_| Ok(()))?
        };
        self.before = Some(seen.clone());
        self.warm_app = self.is_warm.then(|| self.desktop.open(self.app.info())).transpose()?;
        self.warm_app
            .iter()
            .try_for_each(|app| app.accessibility().partial_capture(&Scope::default()).map(drop))?;
        Ok(seen)
    }

    /// A program that sees the app's desktop.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_remove("ANTHROPIC_API_KEY");
        if let Some((test_env, all)) =
            self.suite().ok().and_then(|(_, test_env)| Some((test_env, test_env.environment()?)))
        {
            command.env_clear().envs(all.iter().cloned()).env("VENT_HOME", test_env.folder());
        }
        command
    }

    /// The app's state outside its tree, such as saved files.
    pub fn facts(&self) -> Result<BTreeMap<String, String>> {
        super::tools::facts::gather(self, &self.suite()?.0.tools)
    }

    /// Applies the `resized` round, which [`Stage::undo`] takes back.
    pub fn shrink(&mut self) -> Result<()> {
        super::perturbations::Perturbation::apply(&super::perturbations::Resize {}, self).map(drop)
    }

    /// Replaces the test environment's random folder with a fixed name.
    pub fn without_folder(&self, text: &str) -> String {
        self.suite().map_or(text.to_owned(), |(_, test_env)| {
            observation::without_folder(text, test_env.folder())
        })
    }

    /// Ends the run if the desktop itself caused `problem`, as a locked screen does.
    pub fn require_desktop(&self, problem: &Problem) -> Result<()> {
        let is_shared = !self.suite().is_ok_and(|(_, test_env)| test_env.is_private());
        if is_shared && problem.exit == Exit::NothingMeasured {
            self.desktop.apps()?;
        }
        Ok(())
    }

    /// The catalogues that the suite names, and the resources of a Mac app.
    pub fn catalogues(&self) -> Vec<String> {
        let Ok((spec, _)) = self.suite() else { return Vec::new() };
        let resources = self
            .desktop
            .launcher(&spec.bundle_id)
            .map(|launch| launch.program.join("Contents/Resources"));
        spec.catalogues
            .iter()
            .cloned()
            .chain(
                resources
                    .filter(|folder| folder.is_dir())
                    .map(|folder| folder.display().to_string()),
            )
            .collect()
    }

    fn env(&self) -> Env<'_> {
        Env { policy: &self.policy, clock: self.clock, interrupt: self.interrupt }
    }

    pub fn sender(&self) -> Sender<'_> {
        Sender::new(self.env(), Caller::Setup)
    }

    /// Each perturbation waits for its own result, so the executor does not.
    pub fn executor(&self) -> StepExecutor<'_> {
        StepExecutor {
            settles: false,
            ..StepExecutor::new(self.app.as_ref(), self.env(), Caller::Setup, "setup")
        }
    }

    pub fn perform(&self, target: &str, effect: Effect) -> Result<()> {
        self.executor().send(target, effect)
    }

    pub fn main_window(&self) -> Result<Window> {
        self.app
            .windows()
            .list()?
            .first()
            .copied()
            .ok_or_else(|| no_effect("the window system knows no window of the app"))
    }

    /// Undoes a perturbation by having the next one start in a new test environment.
    pub fn mark_dirty(&mut self) {
        self.is_spoiled = true;
    }

    /// Registers an undo. It runs however the perturbation ends, an interruption included.
    pub fn undo_later(&mut self, undo: impl FnOnce(&mut Stage) -> Result<()> + 'static) {
        self.undos.push(Box::new(undo));
    }

    pub fn undo(&mut self) -> Result<()> {
        self.before = None;
        self.catalogue = None;
        self.warm_app = None;
        let results: Vec<Result<()>> =
            std::mem::take(&mut self.undos).into_iter().rev().map(|undo| undo(self)).collect();
        self.bystander = None;
        results.into_iter().collect::<Result<()>>().inspect_err(|_| self.mark_dirty())
    }

    /// The tree of `after` as a warm call would see it. The truth still comes from `after` itself.
    pub fn as_partially_captured(&self, after: Observation) -> Result<Observation> {
        let is_same_launch =
            self.before.as_ref().is_some_and(|before| before.launch == after.launch);
        let Some(warm_app) = self.warm_app.as_ref().filter(|_| is_same_launch) else {
            return Ok(after);
        };
        let folder = self.suite().ok().map(|(_, test_env)| test_env.folder());
        let seen = Observation::new(
            std::sync::Arc::unwrap_or_clone(
                warm_app.accessibility().partial_capture(&Scope::default())?,
            ),
            after.launch,
            folder,
        );
        match seen.handles == after.handles {
            true => Ok(seen),
            false => Err(no_effect(
                "a partial capture has different elements from the full capture just before it",
            )),
        }
    }

    pub fn use_catalogue(&mut self, catalogue: Catalogue) {
        self.catalogue = Some(catalogue);
    }

    /// What became of the baseline's elements in the perturbation that has just been applied.
    pub fn truth_of(&self, after: &Observation) -> Truth {
        let between =
            |from, to| Truth::between(from, to, &self.app.info().toolkit, self.catalogue.as_ref());
        match &self.before {
            // Handles are valid only within one launch, so another witness links it to the
            // baseline.
            Some(before)
                if before.launch == after.launch && before.launch != self.baseline().launch =>
            {
                between(self.baseline(), before).then(&between(before, after))
            }
            _ => between(self.baseline(), after),
        }
    }
}
