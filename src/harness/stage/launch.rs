//! Starting the app under test, and starting it again.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use super::{Origin, Stage, no_effect};
use crate::action::{Env, Sender};
use crate::anchor::{self, View};
use crate::backend::{self, App, AppInfo, Desktop, Launch, TestEnvironment};
use crate::base::clock::{Clock, Interrupt, poll};
use crate::base::{ErrorKind, Exit, Home, Problem, Result};
use crate::harness::observation::{Observation, without_folder};
use crate::harness::suite::{AppSpec, Files};
use crate::harness::{self_test, targets};
use crate::host;
use crate::policy::{Caller, Consent, Policy};
use crate::process;
use crate::tree::Platform;

const ACTOR: &str = "harness";
const START_LIMIT: Duration = Duration::from_secs(45);
/// How long the app may take to appear after its launcher exits.
const HANDOVER_LIMIT: Duration = Duration::from_secs(3);
const CONTENT_LIMIT: Duration = Duration::from_secs(20);
/// The longer limit for an app with a `ready` anchor, such as VS Code.
const READY_LIMIT: Duration = Duration::from_secs(60);

/// How one start of a suite's app differs from the usual.
#[derive(Default)]
pub struct Variant<'v> {
    pub arguments: &'v [String],
    pub environment: Option<&'v BTreeMap<String, String>>,
    pub files: Option<&'v Files>,
    pub locale: Option<&'v str>,
}

fn launch_of(spec: &AppSpec, test_env: &dyn TestEnvironment, variant: &Variant) -> Result<Launch> {
    let home = test_env.home().to_string_lossy().into_owned();
    let filled = |text: &String| OsString::from(text.replace("{home}", &home));
    let as_root = spec.root_arguments.iter().filter(|_| rustix::process::geteuid().is_root());
    let words = spec.command.iter().chain(&spec.arguments).chain(as_root).chain(variant.arguments);
    let mut launch = match spec.bundle_id.as_str() {
        "" => Launch {
            program: spec.program()?.unwrap_or_else(|| filled(&spec.command[0]).into()),
            ..Launch::default()
        },
        id => test_env.desktop()?.launcher(id).ok_or_else(|| {
            Problem::failed(ErrorKind::AppMissing, format!("{id} is not installed"))
        })?,
    };
    let variables = spec.environment.iter().chain(variant.environment.into_iter().flatten());
    launch.arguments.extend(words.map(filled));
    launch.environment.extend(variables.map(|(name, value)| (name.into(), filled(value))));
    launch.documents = spec.documents.iter().map(|place| place.under(&test_env.home())).collect();
    launch.folder = test_env.home();
    launch.is_new_instance = spec.second_instance;
    test_env.localise(&mut launch, variant.locale)?;
    Ok(launch)
}

/// Waits for the app that a launched process group, or whatever it hands over to, brings up.
pub fn attach(
    desktop: &dyn Desktop,
    (clock, interrupt): (&dyn Clock, &Interrupt),
    group: u32,
    is_successor: impl Fn(&AppInfo) -> bool,
) -> Result<Box<dyn App>> {
    let mut ended = None;
    let found = poll(clock, START_LIMIT, || {
        let apps = desktop.apps().unwrap_or_default();
        let app = apps.iter().find(|app| {
            app.pid == group || process::group_of(app.pid) == Some(group) || is_successor(app)
        });
        // A Linux app appears on the bus shortly before it reports its toolkit.
        if let Some(app) =
            app.filter(|app| !app.toolkit.is_empty() || Platform::current() == Platform::Macos)
        {
            return Some(desktop.open(app).map_err(Problem::from));
        }
        let now = clock.now();
        if !desktop.is_running(group) && now - *ended.get_or_insert(now) > HANDOVER_LIMIT {
            return Some(Err(no_effect("the app ended as soon as it started")));
        }
        interrupt.check().err().map(Err)
    });
    found.unwrap_or_else(|| Err(no_effect("the app never appeared among those that vent can see")))
}

struct Started {
    app: Box<dyn App>,
    desktop: Box<dyn Desktop>,
    policy: Policy,
    test_env: Box<dyn TestEnvironment>,
}

fn start(
    spec: &AppSpec,
    variant: &Variant,
    home: &Home,
    time: (&dyn Clock, &Interrupt),
) -> Result<Started> {
    spec.program()?;
    let test_env = host::new_test_environment(spec.desktop)?;
    for files in [Some(&spec.files), variant.files].into_iter().flatten() {
        files.write_into(&test_env.home())?;
    }
    let policy = match test_env.is_private() {
        // Nothing on a private desktop is the person's.
        true => Policy::logging_in(test_env.folder(), ACTOR).with_consent(Consent::Given),
        false => Policy::personal(home, ACTOR),
    };
    let desktop = test_env.desktop()?;
    let launch = launch_of(spec, test_env.as_ref(), variant)?;
    let env = Env { policy: &policy, clock: time.0, interrupt: time.1 };
    let group = Sender::new(env, Caller::Setup).launch_in(
        test_env.as_ref(),
        &spec.name,
        "the app",
        launch,
    )?;
    let said = || {
        test_env
            .last_app_error()
            .map(|said| format!("it said: {}", without_folder(&said, test_env.folder())))
    };
    let find = || {
        attach(desktop.as_ref(), time, group, |_| !desktop.is_running(group))
            .map_err(|problem| problem.evidence(said()))
    };
    let mut app = find()?;
    // On its first start, an app may set up its profile and then replace its process.
    let has_ended = || match app.accessibility().surfaces() {
        Ok(windows) => (!windows.is_empty()).then_some(false),
        Err(_) => {
            (!desktop.apps().is_ok_and(|apps| apps.iter().any(|other| other.pid == app.info().pid)))
                .then_some(true)
        }
    };
    if poll(time.0, HANDOVER_LIMIT, has_ended) == Some(true) && desktop.is_running(group) {
        app = find()?;
    }
    Ok(Started { app, desktop, policy, test_env })
}

impl<'a> Stage<'a> {
    pub fn of_suite(
        spec: &'a AppSpec,
        home: &'a Home,
        clock: &'a dyn Clock,
        interrupt: &'a Interrupt,
    ) -> Result<Self> {
        let Started { app, desktop, policy, test_env } =
            start(spec, &Variant::default(), home, (clock, interrupt))?;
        Self::new(app, desktop, policy, Origin::Suite { spec, test_env }, home, (clock, interrupt))
    }

    pub fn on_desktop(
        desktop: Box<dyn Desktop>,
        app: &AppInfo,
        reopen: Option<PathBuf>,
        home: &'a Home,
        clock: &'a dyn Clock,
        interrupt: &'a Interrupt,
    ) -> Result<Self> {
        Self::new(
            desktop.open(app)?,
            desktop,
            Policy::personal(home, ACTOR),
            Origin::Personal { reopen },
            home,
            (clock, interrupt),
        )
    }

    fn new(
        app: Box<dyn App>,
        desktop: Box<dyn Desktop>,
        policy: Policy,
        origin: Origin<'a>,
        home: &'a Home,
        (clock, interrupt): (&'a dyn Clock, &'a Interrupt),
    ) -> Result<Self> {
        let baseline = None;
        let before = None;
        let catalogue = None;
        let undos = Vec::new();
        let launch = 0;
        let is_spoiled = false;
        let mut stage = Self {
            app,
            home,
            clock,
            interrupt,
            desktop,
            policy,
            origin,
            launch,
            is_spoiled,
            is_warm: false,
            warm_app: None,
            baseline,
            before,
            catalogue,
            undos,
            bystander: None,
        };
        match stage.await_content() {
            Ok(seen) => stage.baseline = Some(seen),
            Err(problem) => {
                let problem = problem.evidence(stage.leave().err().map(|left| left.message));
                // One app that shows nothing is no reason to give up on the rest of a suite.
                stage.require_desktop(&problem)?;
                let is_own = stage.suite().is_ok_and(|(_, test_env)| !test_env.is_private())
                    && problem.exit == Exit::NothingMeasured;
                return Err(Problem {
                    exit: if is_own { Exit::Failed } else { problem.exit },
                    ..problem
                });
            }
        }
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
        // An app that is still starting may be too busy to answer, or show only its menu bar.
        let mut last = None;
        let limit = if ready.is_some() { READY_LIMIT } else { CONTENT_LIMIT };
        let retry_if_busy = || match self.settle_within(limit, check) {
            Err(problem) if matches!(problem.kind, ErrorKind::AppBusy | ErrorKind::NoDesktop) => {
                self.require_desktop(last.insert(problem)).err().map(Err)
            }
            settled => Some(settled),
        };
        let is_running_already = self.launch == 0 && self.suite().is_err();
        let settled = poll(
            self.clock,
            if is_running_already { Duration::ZERO } else { CONTENT_LIMIT },
            retry_if_busy,
        );
        settled.or(last.map(Err)).unwrap_or_else(|| Err(backend::Error::Busy.into()))
    }

    /// Replaces the test environment with a new one, and starts the suite's app in it.
    pub fn start_afresh(&mut self, variant: &Variant) -> Result<Observation> {
        let (spec, _) = self.suite()?;
        self.is_spoiled = true;
        self.leave()?;
        let Started { app, desktop, policy, test_env } =
            start(spec, variant, self.home, (self.clock, self.interrupt))?;
        self.app = app;
        self.desktop = desktop;
        self.policy = policy;
        self.origin = Origin::Suite { spec, test_env };
        self.launch += 1;
        let seen = self.await_content()?;
        self.is_spoiled = false;
        Ok(seen)
    }

    /// How to restart the app in its current environment. Call this before it quits.
    pub fn relaunch_command(&self) -> Result<Launch> {
        match &self.origin {
            Origin::Suite { spec, test_env } => {
                launch_of(spec, test_env.as_ref(), &Variant::default())
            }
            Origin::Personal { reopen } => {
                Ok(self.desktop.relauncher(self.app.info(), reopen.as_deref())?)
            }
        }
    }

    /// Starts a process on the app's desktop, and returns its group.
    pub fn spawn(&self, launch: Launch) -> Result<u32> {
        let name = &self.app.info().name;
        match &self.origin {
            Origin::Suite { test_env, .. } => {
                self.sender().launch_in(test_env.as_ref(), name, "the app", launch)
            }
            Origin::Personal { .. } => {
                self.sender().launch(self.desktop.as_ref(), name, "the app", launch)
            }
        }
    }

    /// Starts the self-test's window as another app in the sandbox, and returns its group.
    pub fn open_bystander(&mut self, arguments: impl IntoIterator<Item = String>) -> Result<u32> {
        self.mark_dirty();
        let window = self_test::Window::prepare()?;
        let mut launch = window.launch(Vec::new())?;
        launch.arguments.extend(arguments.into_iter().map(OsString::from));
        let group = self.spawn(launch)?;
        poll(self.clock, START_LIMIT, || window.last("started"))
            .ok_or_else(|| no_effect("the other app's window did not open"))?;
        self.bystander = Some(window);
        Ok(group)
    }

    /// Starts the app again after it has quit, with its files and settings as it left them.
    pub fn start_again(&mut self, launch: Launch) -> Result<Observation> {
        let others: Vec<u32> =
            self.desktop.apps().unwrap_or_default().iter().map(|app| app.pid).collect();
        let group = self.spawn(launch)?;
        let name = self.app.info().name.clone();
        let is_successor = |app: &AppInfo| app.name == name && !others.contains(&app.pid);
        self.app =
            attach(self.desktop.as_ref(), (self.clock, self.interrupt), group, is_successor)?;
        self.launch += 1;
        self.await_content()
    }
}
