//! Finds the app that a person names.

use super::{AppInfo, Desktop};
use crate::base::text::nearest;
use crate::base::{ErrorKind, Problem, Result};

/// Matches without case: by id, then by whole name, then by part of a name.
pub fn find_app(desktop: &dyn Desktop, wanted: &str) -> Result<AppInfo> {
    let app = find_patiently(desktop, wanted, &desktop.apps()?)?;
    tracing::debug!(pid = app.pid, toolkit = app.toolkit, "found the app");
    Ok(app)
}

/// If none of `apps` matches, the one that is meant may be among the silent ones.
pub fn find_patiently(desktop: &dyn Desktop, wanted: &str, apps: &[AppInfo]) -> Result<AppInfo> {
    let found = find_among(apps, wanted);
    if found.is_ok() || !apps.iter().any(|app| app.is_unresponsive) {
        return found;
    }
    find_among(&desktop.apps_patiently()?, wanted)
}

pub fn find_among(apps: &[AppInfo], wanted: &str) -> Result<AppInfo> {
    let lower = wanted.to_lowercase();
    let rules: [&dyn Fn(&AppInfo) -> bool; 5] = [
        &|app| app.bundle_id.to_lowercase() == lower,
        &|app| app.name.to_lowercase() == lower,
        &|app| app.alias.to_lowercase() == lower,
        &|app| app.pid.to_string() == lower,
        // A silent app with no name of its own could be a better match.
        &|app| {
            app.name.to_lowercase().contains(&lower)
                && apps.iter().all(|other| !other.is_unresponsive || other.has_own_name)
        },
    ];
    let mut matches =
        rules.iter().map(|rule| apps.iter().filter(|app| rule(app)).collect::<Vec<_>>());
    match matches.find(|found| !found.is_empty() && !lower.is_empty()).as_deref() {
        Some([app]) => Ok((*app).clone()),
        Some(several) => {
            Err(Problem::failed(ErrorKind::AppAmbiguous, format!("several apps match `{wanted}`"))
                .evidence(several.iter().map(|app| format!("{} (pid {})", app.name, app.pid)))
                .hint("give the whole name, or the pid"))
        }
        None if apps.iter().any(|app| app.is_unresponsive) => Err(Problem::failed(
            ErrorKind::AppBusy,
            format!("no app that answers matches `{wanted}`"),
        )
        .evidence(
            apps.iter()
                .filter(|app| app.is_unresponsive)
                .map(|app| format!("no answer from {} (pid {})", app.name, app.pid)),
        )
        .hint("if that is it, wait until it responds; otherwise give the whole name, or the pid")),
        None => {
            let hint = match nearest(wanted, apps.iter().map(|app| app.name.as_str())) {
                Some(name) => format!("did you mean `{name}`?"),
                None => "start it first; `vent apps` lists the apps that vent can see".to_owned(),
            };
            Err(Problem::failed(
                ErrorKind::AppNotFound,
                format!("no running app matches `{wanted}`"),
            )
            .hint(hint))
        }
    }
}
