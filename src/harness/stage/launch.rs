//! Starting the app under test, and starting it again.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use super::{Origin, Stage, no_effect};
use crate::anchor::{self, View};
use crate::base::clock::{Clock, Interrupt, poll};
use crate::base::{Problem, Result};
use crate::desktop::sandbox::Sandbox;
use crate::desktop::{App, AppInfo, Desktop, Effect, Launch, process};
use crate::harness::observation::{Observation, without_folder};
use crate::harness::suite::{AppSpec, Files};
use crate::harness::targets;
use crate::policy::Policy;

const ACTOR: &str = "harness";
const START_LIMIT: Duration = Duration::from_secs(45);
/// How long a launcher that has ended may take to be followed by the app itself.
const HANDOVER_LIMIT: Duration = Duration::from_secs(3);
const CONTENT_LIMIT: Duration = Duration::from_secs(20);
/// An app that names what it shows once it is ready may take longer, as VS Code does.
const READY_LIMIT: Duration = Duration::from_secs(60);

/// How one start of a suite's app differs from the usual.
#[derive(Default)]
pub struct Variant<'v> {
    pub arguments: &'v [String],
    pub environment: Option<&'v BTreeMap<String, String>>,
    pub files: Option<&'v Files>,
    pub locale: Option<&'v str>,
}

fn launch_of(spec: &AppSpec, sandbox: &Sandbox, variant: &Variant) -> Result<Launch> {
    let home = sandbox.home().to_string_lossy().into_owned();
    let filled = |text: &String| OsString::from(text.replace("{home}", &home));
    let as_root = spec.root_arguments.iter().filter(|_| rustix::process::geteuid().is_root());
    let arguments: Vec<OsString> =
        spec.command.iter().chain(as_root).chain(variant.arguments).map(filled).collect();
    let locale = variant.locale.map(|name| sandbox.locale(name)).transpose()?.unwrap_or_default();
    let variables = spec.environment.iter().chain(variant.environment.into_iter().flatten());
    let variables = variables.chain(locale.iter().map(|(name, value)| (name, value)));
    Ok(Launch {
        program: spec.program()?.unwrap_or_else(|| arguments[0].clone().into()),
        arguments,
        environment: variables.map(|(name, value)| (name.into(), filled(value))).collect(),
        folder: sandbox.home(),
    })
}

/// Waits for the app that a launched process group, or whatever it hands over to, brings up.
fn attach(
    desktop: &dyn Desktop,
    (clock, interrupt): (&dyn Clock, &Interrupt),
    group: u32,
    is_heir: impl Fn(&AppInfo) -> bool,
) -> Result<Box<dyn App>> {
    let mut ended = None;
    let found = poll(clock, START_LIMIT, || {
        let apps = desktop.apps().unwrap_or_default();
        let app = apps.iter().find(|app| process::group_of(app.pid) == Some(group) || is_heir(app));
        if let Some(app) = app.filter(|app| !app.toolkit.is_empty()) {
            return Some(desktop.open(app).map_err(Problem::from));
        }
        let now = clock.now();
        if !process::is_running(group) && now - *ended.get_or_insert(now) > HANDOVER_LIMIT {
            return Some(Err(no_effect("the app ended as soon as it started")));
        }
        interrupt.check().err().map(Err)
    });
    found.unwrap_or_else(|| Err(no_effect("the app never appeared on the accessibility bus")))
}

struct Started {
    app: Box<dyn App>,
    desktop: Box<dyn Desktop>,
    policy: Policy,
    sandbox: Box<Sandbox>,
}

fn start(spec: &AppSpec, variant: &Variant, time: (&dyn Clock, &Interrupt)) -> Result<Started> {
    spec.program()?;
    let sandbox = Box::new(Sandbox::start()?);
    for files in [Some(&spec.files), variant.files].into_iter().flatten() {
        files.write_into(&sandbox.home())?;
    }
    let (desktop, policy) = (sandbox.desktop()?, Policy::logging_in(sandbox.folder(), ACTOR));
    let permit = policy.permit(
        &spec.name,
        "the app",
        Effect::Launch(launch_of(spec, &sandbox, variant)?),
    )?;
    let group = sandbox.launch(permit)?;
    let app = attach(desktop.as_ref(), time, group, |_| !process::is_running(group)).map_err(
        |problem| {
            problem.evidence([format!(
                "it said: {}",
                without_folder(&sandbox.last_app_error(), sandbox.folder())
            )])
        },
    )?;
    Ok(Started { app, desktop, policy, sandbox })
}

impl<'a> Stage<'a> {
    pub fn in_sandbox(
        spec: &'a AppSpec,
        clock: &'a dyn Clock,
        interrupt: &'a Interrupt,
    ) -> Result<Self> {
        let Started { app, desktop, policy, sandbox } =
            start(spec, &Variant::default(), (clock, interrupt))?;
        Self::new(app, desktop, policy, Origin::Suite { spec, sandbox }, (clock, interrupt))
    }

    pub fn on_desktop(
        desktop: Box<dyn Desktop>,
        app: &AppInfo,
        reopen: Option<PathBuf>,
        clock: &'a dyn Clock,
        interrupt: &'a Interrupt,
    ) -> Result<Self> {
        Self::new(
            desktop.open(app)?,
            desktop,
            Policy::personal(ACTOR),
            Origin::Personal { reopen },
            (clock, interrupt),
        )
    }

    fn new(
        app: Box<dyn App>,
        desktop: Box<dyn Desktop>,
        policy: Policy,
        origin: Origin<'a>,
        (clock, interrupt): (&'a dyn Clock, &'a Interrupt),
    ) -> Result<Self> {
        let (baseline, before, catalogue, undos) = (None, None, None, Vec::new());
        let (launch, is_spoiled) = (0, false);
        let mut stage = Self {
            app,
            clock,
            interrupt,
            desktop,
            policy,
            origin,
            launch,
            is_spoiled,
            baseline,
            before,
            catalogue,
            undos,
        };
        stage.baseline = Some(stage.await_content()?);
        Ok(stage)
    }

    /// Waits until the app has started, and takes the suite's setup steps.
    fn await_content(&self) -> Result<Observation> {
        let mut seen = self.await_ready()?;
        for step in self.suite().iter().flat_map(|(spec, _)| &spec.setup) {
            step.take(self, &seen)?;
            seen = self.settle(|after| match after.outline() == seen.outline() {
                true => Err("a setup step changed nothing".to_owned()),
                false => Ok(()),
            })?;
        }
        Ok(seen)
    }

    /// A window can appear well before what is in it.
    fn await_ready(&self) -> Result<Observation> {
        let ready = self.suite().ok().and_then(|(spec, _)| spec.ready.as_ref());
        let check = |seen: &Observation| {
            let tree = &seen.tree;
            match ready {
                Some(ready) if anchor::resolve(&View::new(tree), ready).node().is_none() => {
                    Err(format!("the app never showed {}", ready.describe()))
                }
                _ if tree.windows().next().is_none() => Err("the app shows no window".to_owned()),
                _ if !tree.ids().any(|id| targets::is_target(tree, id)) => {
                    Err("the app shows no control".to_owned())
                }
                _ => Ok(()),
            }
        };
        // An app that is still starting may be too busy to answer.
        let patient =
            || {
                Some(self.settle_within(
                    if ready.is_some() { READY_LIMIT } else { CONTENT_LIMIT },
                    check,
                ))
                .filter(|r| !matches!(r, Err(p) if p.kind == "app-busy"))
            };
        let limit =
            if self.launch == 0 && self.suite().is_err() { Duration::ZERO } else { CONTENT_LIMIT };
        poll(self.clock, limit, patient).unwrap_or_else(|| Err(crate::desktop::Error::Busy.into()))
    }

    /// Replaces the sandbox with a new one, and starts the suite's app in it.
    pub fn start_afresh(&mut self, variant: &Variant) -> Result<Observation> {
        let (spec, _) = self.suite()?;
        self.is_spoiled = true;
        let Started { app, desktop, policy, sandbox } =
            start(spec, variant, (self.clock, self.interrupt))?;
        (self.app, self.desktop, self.policy) = (app, desktop, policy);
        self.origin = Origin::Suite { spec, sandbox };
        self.launch += 1;
        let seen = self.await_content()?;
        self.is_spoiled = false;
        Ok(seen)
    }

    /// How to start the app again where it is now. Ask before it quits.
    pub fn way_back(&self) -> Result<Launch> {
        match &self.origin {
            Origin::Suite { spec, sandbox } => launch_of(spec, sandbox, &Variant::default()),
            Origin::Personal { reopen } => {
                let mut launch =
                    process::launch_of_running(self.app.info().pid).ok_or_else(|| {
                        no_effect("vent cannot tell how the app was started, so it left it running")
                    })?;
                let is_named = |file: &PathBuf| {
                    launch.arguments.iter().any(|word| {
                        launch.folder.join(word).canonicalize().is_ok_and(|own| own == *file)
                    })
                };
                let reopen = reopen.clone().filter(|file| !is_named(file));
                launch.arguments.extend(reopen.map(OsString::from));
                Ok(launch)
            }
        }
    }

    /// Starts a process on the app's desktop, and returns its group.
    pub fn spawn(&self, launch: Launch) -> Result<u32> {
        let permit = self.permit("the app", Effect::Launch(launch))?;
        Ok(match &self.origin {
            Origin::Suite { sandbox, .. } => sandbox.launch(permit)?,
            Origin::Personal { .. } => process::launch(permit)?.id(),
        })
    }

    /// Starts the app again after it has quit, with its files and settings as it left them.
    pub fn start_again(&mut self, launch: Launch) -> Result<Observation> {
        let others: Vec<u32> =
            self.desktop.apps().unwrap_or_default().iter().map(|app| app.pid).collect();
        let group = self.spawn(launch)?;
        let name = self.app.info().name.clone();
        let is_heir = |app: &AppInfo| app.name == name && !others.contains(&app.pid);
        self.app = attach(self.desktop.as_ref(), (self.clock, self.interrupt), group, is_heir)?;
        self.launch += 1;
        self.await_content()
    }
}
