#[cfg(any(target_os = "macos", test))]
mod macos;
mod self_test;

use std::path::PathBuf;

use serde::Serialize;

use super::Context;
use crate::backend::{self, AppInfo, Desktop, how_apps_appear};
use crate::base::text::counted;
use crate::base::{ErrorKind, Exit, Problem, Result};
use crate::harness::Suite;
use crate::host;
use crate::tree::{Platform, Role, Tree, canvas};

/// Check this machine or an app for missing requirements, and say how to fix them
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  vent doctor\n  vent doctor mousepad\n  vent doctor --self-test"
)]
pub struct Args {
    /// Also check that this running app has a usable tree
    app: Option<String>,
    /// Open a test window, and try each of vent's capabilities on it. It touches no other app
    #[arg(long, conflicts_with = "app")]
    self_test: bool,
    /// Where the self-test's report goes [default: self-test.json]
    #[arg(long, value_name = "FILE", requires = "self_test")]
    report: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    /// Whether a failure makes the command fail. Suites are not needed to drive an app.
    required: bool,
    detail: String,
    remedy: Option<String>,
}

impl Check {
    fn of(name: &'static str, required: bool, result: Result<String>) -> Self {
        match result {
            Ok(detail) => Self { name, ok: true, required, detail, remedy: None },
            Err(problem) => {
                Self { name, ok: false, required, detail: problem.message, remedy: problem.hint }
            }
        }
    }

    fn show(&self, ctx: &Context) {
        ctx.term.line(&format!(
            "{} {}: {}",
            if self.ok { '✓' } else { '✗' },
            self.name,
            self.detail
        ));
        self.remedy.iter().for_each(|remedy| ctx.term.line(&format!("  hint: {remedy}")));
    }
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    if args.self_test {
        let file = args.report.as_deref().unwrap_or("self-test.json".as_ref());
        return self_test::run(ctx, file, args.json);
    }
    let desktop = backend::current().map_err(Problem::from);
    let reach = |desktop: &dyn Desktop| match desktop.apps()?.len() {
        0 => Ok(format!("reachable, but with no app on it; {}", how_apps_appear())),
        count => Ok(format!("reachable, with {}", counted(count, "app"))),
    };
    // The OmniFocus toolset uses scripts, so it needs no accessibility access.
    let is_omnifocus = args.app.as_ref().is_some_and(|app| app.eq_ignore_ascii_case("omnifocus"));
    let mut checks = vec![Check::of(
        "desktop",
        !is_omnifocus,
        desktop.as_deref().map_err(Clone::clone).and_then(reach),
    )];
    checks.extend(
        is_omnifocus
            .then(|| Check::of("scripting", true, crate::toolsets::omnifocus::examine(&ctx.home))),
    );
    #[cfg(any(target_os = "macos", test))]
    checks.extend(macos::checks());
    match (&args.app, &desktop) {
        (Some(app), Ok(desktop)) => {
            let tree = capture(desktop.as_ref(), app);
            let examined =
                tree.as_ref().map_err(Clone::clone).and_then(|(info, tree)| examine(info, tree));
            let coverage =
                tree.ok().filter(|_| examined.is_ok()).and_then(|(_, tree)| blank_part(&tree));
            checks.push(Check::of("app", !is_omnifocus, examined));
            checks.extend(coverage.map(|problem| Check::of("coverage", false, Err(problem))));
        }
        (None, _) if Platform::current() == Platform::Linux => {
            let installed =
                host::require_test_environments().map(|()| "its programs are installed".to_owned());
            checks.push(Check::of("sandbox", false, installed.map_err(Problem::from)));
            checks.push(Check::of("suite", false, suite_apps(None)));
        }
        (None, Ok(desktop)) => {
            checks.push(Check::of("suite", false, suite_apps(Some(desktop.as_ref()))))
        }
        _ => {}
    }
    if let Ok(desktop) = &desktop {
        let app = args.app.as_ref().and_then(|name| backend::find_app(desktop.as_ref(), name).ok());
        for (name, found) in desktop.capabilities(app.as_ref()) {
            let found = found.map_err(|lack| {
                Problem::failed(ErrorKind::Unsupported, lack.cause).hint(lack.remedy)
            });
            checks.push(Check::of(name, false, found));
        }
    }
    if args.json {
        ctx.term.json(&checks);
    }
    checks.iter().filter(|_| !args.json).for_each(|check| check.show(ctx));
    #[cfg(any(target_os = "macos", test))]
    if !args.json {
        macos::offer_settings(ctx)?;
    }
    Ok(if checks.iter().all(|check| check.ok || !check.required) {
        Exit::Passed
    } else {
        Exit::Failed
    })
}

fn suite_apps(desktop: Option<&dyn Desktop>) -> Result<String> {
    let name = Platform::current().name().to_lowercase();
    let command = format!("`vent harness --suite {name}`");
    let mut suite = Suite::load(&name)?;
    suite.narrow(&[])?;
    let (apps, packages): (Vec<&str>, Vec<&str>) = suite.missing_apps(desktop).into_iter().unzip();
    if apps.is_empty() {
        return Ok(format!("every app of {command} is installed"));
    }
    let remedy = match Platform::current() {
        Platform::Linux => format!("sudo apt-get install {}", packages.join(" ")),
        Platform::Macos => "install them, or leave them out with --only".to_owned(),
    };
    Err(Problem::failed(ErrorKind::AppMissing, format!("{command} would skip {}", apps.join(", ")))
        .hint(remedy))
}

/// A pane that is merely empty looks the same, so this is a warning.
fn blank_part(tree: &Tree) -> Option<Problem> {
    const LARGE_PERCENT: i64 = 15;
    let percent = tree
        .windows()
        .filter_map(|window| canvas::blank_percent(tree, window, LARGE_PERCENT))
        .max()?;
    let message = format!("an area of {percent}% of a window has no elements");
    Some(Problem::failed(ErrorKind::Canvas, message).hint("if the app shows something there, vent cannot read or press it; look in the app's settings for screen reader support"))
}

fn capture(desktop: &dyn Desktop, wanted: &str) -> Result<(AppInfo, Tree)> {
    let info = backend::find_app(desktop, wanted).map_err(|problem| match problem.kind {
        ErrorKind::AppNotFound => problem
            .hint(format!("if it is running but `vent apps` lacks it, {}", how_apps_appear())),
        _ => problem,
    })?;
    let capture = desktop.open(&info)?.accessibility().capture()?;
    capture.obstacle.map_or(Ok(()), Err)?;
    Ok((info, capture.tree))
}

fn examine(info: &AppInfo, tree: &Tree) -> Result<String> {
    let name = &info.name;
    if tree.windows().next().is_none() {
        return Err(Problem::failed(ErrorKind::NoWindow, format!("{name} has no window"))
            .hint("open one and try again"));
    }
    if tree.windows().all(|window| canvas::is_canvas(tree, window)) {
        let hint = match info.toolkit.starts_with("Chromium") {
            true => "restart it with --force-renderer-accessibility",
            false => {
                "vent can reach only what is around the canvas, such as menus; look in the app's settings for screen reader support"
            }
        };
        return Err(Problem::failed(
            ErrorKind::Canvas,
            format!("the content of {name}'s window is a canvas with no tree"),
        )
        .hint(hint));
    }
    let count = |is_counted: fn(&Role) -> bool| {
        tree.ids().filter(|&id| tree.is_shown(id) && is_counted(&tree[id].role)).count()
    };
    let controls = count(Role::is_control);
    let pages = count(|role| *role == Role::WebArea);
    let cut = if tree.is_truncated() { "; the tree is too large to read whole" } else { "" };
    Ok(format!(
        "{name} has {}, {} and {}{cut}",
        counted(tree.len(), "element"),
        counted(controls, "control"),
        counted(pages, "web area")
    ))
}
