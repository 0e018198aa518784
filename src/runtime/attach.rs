//! Finds the running app that a pack is for, and starts it if the tool's first step is `open_app`.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use crate::action::{Sender, WindowFilter};
use crate::backend::{self, App, AppInfo, Desktop, how_apps_appear};
use crate::base::clock::poll;
use crate::base::text::fits_pattern;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::{Op, Pack, Precondition, Tool};
use crate::policy::Request;
use crate::tree::{Platform, label};

const START_LIMIT: Duration = Duration::from_secs(15);
const NOT_RUNNING: ErrorKind = ErrorKind::AppNotRunning;

/// Caches the connection and the app between calls, because listing apps waits for any hung app.
#[derive(Default)]
pub struct Attachment {
    desktop: RefCell<Option<Box<dyn Desktop>>>,
    app: RefCell<Option<Rc<dyn App>>>,
}

impl Attachment {
    pub fn app(&self, find: impl FnOnce(&dyn Desktop) -> Result<AppInfo>) -> Result<Rc<dyn App>> {
        let mut connected = self.desktop.borrow_mut();
        let mut opened = self.app.borrow_mut();
        let desktop = connected.take().map_or_else(backend::current, Ok)?;
        let desktop = connected.insert(desktop);
        let app = match opened.take().filter(|app| desktop.is_running(app.info().pid)) {
            Some(app) => app,
            None => desktop.open(&find(desktop.as_ref())?)?.into(),
        };
        Ok(Rc::clone(opened.insert(app)))
    }

    /// Keeps the cached app only if it is the one that a search for the pack's app finds now.
    pub fn forget_unless_only(&self, pack: &Pack) {
        let desktop = self.desktop.borrow();
        let found = || find(desktop.as_deref()?, pack).ok().map(|app| app.pid);
        self.app.borrow_mut().take_if(|app| found() != Some(app.info().pid));
    }

    /// Frees what is remembered of an app that has quit.
    pub fn forget_if_closed(&self) {
        let desktop = self.desktop.borrow();
        self.app.borrow_mut().take_if(|app| {
            desktop.as_ref().is_none_or(|desktop| !desktop.is_running(app.info().pid))
        });
    }

    /// Drops the cached app after a failure, because its window may now belong to another process.
    pub fn forget(&self, problem: &Problem) {
        self.app.take();
        if matches!(problem.kind, ErrorKind::Gone | ErrorKind::NoDesktop) {
            self.desktop.take();
        }
    }
}

fn is_called(app: &AppInfo, name: &str) -> bool {
    app.name.to_lowercase() == name.to_lowercase() || has_id(app, name)
}

fn has_id(app: &AppInfo, id: &str) -> bool {
    app.bundle_id.eq_ignore_ascii_case(id)
}

/// Whether the pack names the app, as its own or as a host.
pub fn is_app_of(pack: &Pack, app: &AppInfo) -> bool {
    has_id(app, &pack.bundle_id)
        || is_called(app, &pack.app_name)
        || !hosted_titles(pack, app).is_empty()
}

/// The titles of the windows that are the pack's, if the app is only their host.
fn hosted_titles(pack: &Pack, app: &AppInfo) -> Vec<String> {
    let is_own = has_id(app, &pack.bundle_id) || is_called(app, &pack.app_name);
    let hosts = pack.hosts.iter().filter(|host| !is_own && is_called(app, &host.app));
    hosts.map(|host| label::fold(&host.window)).collect()
}

pub fn window_filter(pack: &Pack, tool: &Tool, app: &dyn App) -> WindowFilter {
    WindowFilter::new(
        hosted_titles(pack, app.info()),
        tool.window,
        super::scope::counts_hidden(tool),
    )
}

pub fn find(desktop: &dyn Desktop, pack: &Pack) -> Result<AppInfo> {
    match find_among(desktop, pack, desktop.apps()?) {
        Err(problem) if problem.kind == ErrorKind::AppBusy => {
            find_among(desktop, pack, desktop.apps_patiently()?)
        }
        found => found,
    }
}

fn find_among(desktop: &dyn Desktop, pack: &Pack, apps: Vec<AppInfo>) -> Result<AppInfo> {
    let is_host = |app: &AppInfo| {
        let titles = hosted_titles(pack, app);
        let surfaces =
            || desktop.open(app).and_then(|app| app.accessibility().surfaces()).unwrap_or_default();
        let fits = |title: String| titles.iter().any(|pattern| fits_pattern(pattern, &title));
        !titles.is_empty() && surfaces().iter().any(|(_, window)| fits(label::fold(&window.name)))
    };
    // A Mac app always has a bundle id, and any app can take another's name.
    let has_name =
        |app: &AppInfo| Platform::current() != Platform::Macos && is_called(app, &pack.app_name);
    let rules: [&dyn Fn(&AppInfo) -> bool; 3] =
        [&|app| has_id(app, &pack.bundle_id), &has_name, &is_host];
    let mut matches =
        rules.iter().map(|rule| apps.iter().filter(|app| rule(app)).collect::<Vec<_>>());
    let name = &pack.app_name;
    let named = |app: &AppInfo| format!("{} (pid {})", app.name, app.pid);
    match matches.find(|found| !found.is_empty()).as_deref() {
        Some([app]) => Ok((*app).clone()),
        Some(several) => Err(Problem::failed(
            ErrorKind::AppAmbiguous,
            format!("{name} is running more than once"),
        )
        .evidence(several.iter().map(|app| named(app)))
        .hint("pick one with --app PID")),
        None if apps.iter().any(|app| app.is_unresponsive) => Err(Problem::failed(
            ErrorKind::AppBusy,
            format!("{name} is not among the apps that answer"),
        )
        .evidence(
            apps.iter()
                .filter(|app| app.is_unresponsive)
                .map(|app| format!("no answer from {}", named(app))),
        )
        .hint("if that is it, wait until it responds; otherwise start it")),
        None => {
            let hosts = pack.hosts.iter().map(|host| {
                format!("nor does {} show a window like \"{}\"", host.app, host.window)
            });
            Err(Problem::failed(
                NOT_RUNNING,
                format!("{name} is not running, or shows no accessibility tree"),
            )
            .evidence([match Platform::current() {
                Platform::Linux => {
                    format!("no app has the id {} or the name {name}", pack.bundle_id)
                }
                Platform::Macos => format!("no app has the id {}", pack.bundle_id),
            }])
            .evidence(hosts)
            .hint(format!(
                "start it; if it is running but `vent apps` lacks it, {}",
                how_apps_appear()
            )))
        }
    }
}

pub fn find_or_start(
    sender: &mut Sender,
    desktop: &dyn Desktop,
    request: &Request,
) -> Result<AppInfo> {
    let pack = request.pack;
    let tool = request.tool;
    let may_start = matches!(tool.steps[0].op, Op::OpenApp)
        && !tool
            .preconditions
            .iter()
            .any(|precondition| matches!(precondition, Precondition::AppRunning));
    match find(desktop, pack) {
        Err(problem) if problem.kind == NOT_RUNNING && may_start => {}
        found => return found,
    }
    let launch = desktop.launcher(&pack.bundle_id).ok_or_else(|| {
        Problem::failed(
            ErrorKind::AppMissing,
            format!("no installed app has the id {}", pack.bundle_id),
        )
        .hint("install it, or start it yourself")
    })?;
    "step 1 (open_app)".clone_into(&mut sender.step);
    sender.launch(desktop, &pack.app_name, "the app", launch)?;
    let started =
        || find(desktop, pack).ok().map(Ok).or_else(|| sender.env.interrupt.check().err().map(Err));
    poll(sender.env.clock, START_LIMIT, started).unwrap_or_else(|| find(desktop, pack))
}
