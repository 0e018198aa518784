//! A suite: the apps, how each starts, and the perturbations. `docs/suites.md` has the format.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Deserialize;

use super::filter;
use super::perturbations::{Perturbation, Spec, Untouched};
use super::recording::file_name;
use super::stage::Step;
use super::tools::Script;
use crate::anchor::Anchor;
use crate::backend::Desktop;
use crate::base::text::choices_hint;
use crate::base::{ErrorKind, Home, Problem, Result, bundled, files, json, toml_file};
use crate::host::DesktopKind;
use crate::pack::{Op, Pack, Risk, Tool};
use crate::policy::risk_of;
use crate::tree::Platform;

const VERSION: u32 = 1;
const KIND: ErrorKind = ErrorKind::SuiteInvalid;
const BUNDLED: &str = "harness/suites";
/// File managers show this date, and it must not differ from run to run.
const FILE_TIME: Duration = Duration::from_secs(1_700_000_000);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    #[serde(default)]
    suite_version: u32,
    /// Applied to every app, before the app's own perturbations.
    #[serde(default)]
    perturbations: Vec<Spec>,
    /// A bundled suite, whose apps and perturbations these are.
    extends: Option<String>,
    /// Only these of its apps, or all if there are none.
    #[serde(default)]
    only: Vec<String>,
    /// Only the perturbations of these rounds, or all if there are none.
    #[serde(default)]
    rounds: Vec<String>,
    /// With several, each app is measured on each, as `name-desktop`.
    #[serde(default, deserialize_with = "one_or_more")]
    desktop: Vec<DesktopKind>,
    #[serde(default)]
    pub apps: Vec<AppSpec>,
}

fn one_or_more<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Vec<DesktopKind>, D::Error> {
    let all = match toml::Value::deserialize(input)? {
        toml::Value::Array(all) => all,
        one => vec![one],
    };
    let kind = |value: toml::Value| {
        let found = value.as_str().and_then(|name| clap::ValueEnum::from_str(name, true).ok());
        found.ok_or_else(|| serde::de::Error::custom("a desktop is `x11`, `sway` or `mutter`"))
    };
    all.into_iter().map(kind).collect()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AppSpec {
    pub name: String,
    /// Its name as the suite has it, without the desktop's.
    #[serde(skip)]
    own_name: String,
    #[serde(skip)]
    pub desktop: DesktopKind,
    /// How it starts on Linux.
    #[serde(default)]
    pub command: Vec<String>,
    /// Which app it is on macOS.
    #[serde(default)]
    pub bundle_id: String,
    #[serde(default)]
    pub arguments: Vec<String>,
    /// Files of the home folder that a Mac app opens.
    #[serde(default)]
    pub documents: Vec<HomePath>,
    /// A Mac app may be started beside the person's own. Otherwise it is skipped while that runs.
    #[serde(default)]
    pub second_instance: bool,
    /// It is measured only when it is named.
    #[serde(default)]
    on_request: bool,
    /// What a run changes on the user's Mac that cannot be undone.
    #[serde(default)]
    leaves: String,
    /// What to install when the command is missing.
    #[serde(default)]
    package: String,
    /// Further programs that the command runs.
    #[serde(default)]
    needs: Vec<String>,
    /// Added only when vent runs as root.
    #[serde(default)]
    pub root_arguments: Vec<String>,
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    #[serde(default)]
    pub files: Files,
    /// More files for the home folder, each from a path relative to the suite.
    #[serde(default)]
    copy: BTreeMap<HomePath, String>,
    /// Taken after every start. Each must change the app's elements.
    #[serde(default)]
    pub setup: Vec<Step>,
    /// An element that shows that the app has finished starting.
    pub ready: Option<Anchor>,
    #[serde(default)]
    pub catalogues: Vec<String>,
    #[serde(default)]
    perturbations: Vec<Spec>,
    #[serde(default)]
    pub tools: Script,
}

/// A path that stays inside a test environment's home folder.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "PathBuf")]
pub struct HomePath(PathBuf);

impl TryFrom<PathBuf> for HomePath {
    type Error = String;

    fn try_from(path: PathBuf) -> Result<Self, String> {
        let is_inside =
            path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        match is_inside && path.file_name().is_some() {
            true => Ok(Self(path)),
            false => {
                Err(format!("'{}' must be a relative path inside the home folder", path.display()))
            }
        }
    }
}

impl HomePath {
    pub fn under(&self, home: &Path) -> PathBuf {
        home.join(&self.0)
    }
}

/// Text files by their place in the home folder.
#[derive(Default, Deserialize)]
pub struct Files(BTreeMap<HomePath, String>);

impl Files {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn write_into(&self, home: &Path) -> Result<()> {
        for (place, text) in &self.0 {
            let path = place.under(home);
            let write = || {
                path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
                std::fs::write(&path, text.replace("{home}", &home.to_string_lossy()))?;
                std::fs::File::open(&path)?.set_modified(SystemTime::UNIX_EPOCH + FILE_TIME)
            };
            write().map_err(|error| files::unwritable(&place.0, &error))?;
        }
        Ok(())
    }
}

impl AppSpec {
    /// The pack whose tools are called on this app, if it has one.
    pub fn pack(&self, home: &Home) -> Result<Option<Pack>> {
        let mut pack = self
            .tools
            .pack_for(home, if self.own_name.is_empty() { &self.name } else { &self.own_name })?;
        // Without a scratch file a Mac app works on the user's data, so keep only tools that read.
        if let Some(pack) = pack
            .as_mut()
            .filter(|_| self.platform() == Platform::Macos && self.documents.is_empty())
        {
            let whole = pack.clone();
            let types = |tool: &&Tool| {
                tool.all_steps().iter().any(|step| {
                    matches!(
                        step.op,
                        Op::SetValue { .. }
                            | Op::Keys(_)
                            | Op::Type(_)
                            | Op::Flow(crate::pack::Flow::Call { .. })
                    )
                })
            };
            pack.tools.retain(|tool| {
                risk_of(&whole, tool) == Risk::ReadOnly
                    && !whole.with_helpers(tool).iter().any(types)
            });
        }
        Ok(pack)
    }

    /// Whether it only calls a server, and starts no app.
    pub fn is_standalone(&self) -> bool {
        self.command.is_empty() && self.bundle_id.is_empty() && !self.tools.server.is_empty()
    }

    fn platform(&self) -> Platform {
        if self.bundle_id.is_empty() { Platform::Linux } else { Platform::Macos }
    }

    /// Where the program is, unless it is one of the files in the home folder.
    pub fn program(&self) -> Result<Option<PathBuf>> {
        let locate = |name: &String| {
            which::which(name).map_err(|_| {
                let package = Some(&self.package).filter(|package| !package.is_empty());
                let remedy = package.map(|package| format!("it is in the package {package}"));
                Problem::failed(ErrorKind::AppMissing, format!("{name} is not installed"))
                    .evidence(remedy)
            })
        };
        self.needs.iter().try_for_each(|name| locate(name).map(drop))?;
        self.command.first().filter(|name| !name.contains("{home}")).map(locate).transpose()
    }
}

impl Suite {
    pub fn bundled_names() -> Vec<&'static str> {
        bundled::list(BUNDLED).filter_map(|path| path.strip_suffix(".toml")).collect()
    }

    /// One app that this command starts, to be resized and restarted.
    pub fn of_command(name: &str, command: &[String]) -> Result<Self> {
        let app = serde_json::json!({"name": name, "command": command, "perturbations": [{"kind": "resize"}, {"kind": "restart"}]});
        json::parse(&json::compact(&serde_json::json!({"apps": [app]})), KIND, "the command")
    }

    fn bundled(name: &str) -> Option<Result<Self>> {
        let text = bundled::read(&format!("{BUNDLED}/{}.toml", name.to_lowercase()))?;
        Some(Self::parse(&text, name, |source| {
            bundled::read(&source.replacen("..", "harness", 1))
                .ok_or_else(|| Problem::invalid(KIND, format!("{source} is not bundled")))
        }))
    }

    /// Reads a file, or else the bundled suite of that name.
    pub fn load(name_or_file: &str) -> Result<Self> {
        let path = Path::new(name_or_file);
        if let Some(suite) = (!path.is_file()).then(|| Self::bundled(name_or_file)).flatten() {
            return suite;
        }
        if !path.exists() && path.extension().is_none() {
            return Err(Problem::invalid(
                KIND,
                format!("no suite or file is called `{name_or_file}`"),
            )
            .hint(choices_hint(name_or_file, &Self::bundled_names())));
        }
        Self::parse(&toml_file::read_text(path)?, name_or_file, |source| {
            files::read_text(&path.with_file_name("").join(source))
        })
    }

    fn parse(text: &str, file: &str, read: impl Fn(&str) -> Result<String>) -> Result<Self> {
        let mut suite = Self::parse_once(text, file, &read)?;
        let mut desktops = std::mem::take(&mut suite.desktop);
        desktops.sort();
        desktops.dedup();
        if !desktops.is_empty() {
            suite.apps.clear();
        }
        for &desktop in &desktops {
            for mut app in Self::parse_once(text, file, &read)?.apps {
                if desktops.len() > 1 {
                    app.own_name = std::mem::take(&mut app.name);
                    app.name = format!("{}-{}", app.own_name, <&str>::from(desktop));
                }
                suite.apps.push(AppSpec { desktop, ..app });
            }
        }
        Ok(suite)
    }

    fn parse_once(text: &str, file: &str, read: &dyn Fn(&str) -> Result<String>) -> Result<Self> {
        let mut suite: Self = toml_file::parse(text, KIND, file, ("suite_version", VERSION))?;
        suite.suite_version = VERSION;
        let rounds = std::mem::take(&mut suite.rounds);
        filter::check(&rounds, &super::ROUNDS, |name| {
            format!("{file} at rounds: there is no round `{name}`")
        })?;
        if let Some(name) = &suite.extends {
            if !suite.apps.is_empty() || !suite.perturbations.is_empty() {
                return Err(Problem::invalid(
                    KIND,
                    format!("{file} at extends: it has apps or perturbations of its own too"),
                )
                .hint("put those into a suite of their own"));
            }
            let mut base = Self::bundled(name).unwrap_or_else(|| {
                Err(Problem::invalid(
                    KIND,
                    format!("{file} at extends: no bundled suite is called `{name}`"),
                )
                .hint(choices_hint(name, &Self::bundled_names())))
            })?;
            base.narrow(&suite.only)?;
            return Ok(Self { rounds, desktop: suite.desktop, ..base });
        }
        if let Some((place, message, hint)) = suite.fault() {
            return Err(Problem::invalid(KIND, format!("{file} at {place}: {message}")).hint(hint));
        }
        for app in &mut suite.apps {
            for (place, source) in &app.copy {
                app.files.0.insert(place.clone(), read(source)?);
            }
            app.tools.read_pack(&read)?;
        }
        if !suite.only.is_empty() {
            let only = std::mem::take(&mut suite.only);
            suite.narrow(&only)?;
        }
        Ok(Self { rounds, ..suite })
    }

    /// The first error that parsing does not catch: its location, a message and a hint.
    fn fault(&self) -> Option<(String, String, String)> {
        let fault = |place: String, message: &str, hint: &str| {
            Some((place, message.to_owned(), hint.to_owned()))
        };
        if self.apps.is_empty() {
            return fault("apps".to_owned(), "there is no app", "add an [[apps]] table");
        }
        let mut apps = BTreeSet::new();
        for (index, app) in self.apps.iter().enumerate() {
            let place = |key: &str| format!("apps[{index}].{key}");
            let is_mac = app.platform() == Platform::Macos;
            if !is_mac && !app.is_standalone() && app.command.first().is_none_or(String::is_empty) {
                return fault(
                    place("command"),
                    "the command is empty",
                    "list the program and its arguments, or for a Mac app give `bundle_id`",
                );
            }
            if is_mac && !app.command.is_empty() {
                return fault(
                    place("command"),
                    "a Mac app is started by its `bundle_id`",
                    "remove `command`, and put its options in `arguments`",
                );
            }
            if !is_mac && !app.documents.is_empty() {
                return fault(
                    place("documents"),
                    "only a Mac app can have `documents`",
                    "name the files in `command`",
                );
            }
            if app.platform() != self.apps[0].platform() {
                return fault(
                    place("name"),
                    "the apps are for different platforms",
                    "write a suite for each",
                );
            }
            if !apps.insert(file_name(&app.name).to_lowercase()) {
                return fault(
                    place("name"),
                    "an earlier app has this name",
                    "give each app a different name",
                );
            }
            let mut names = BTreeSet::new();
            for perturbation in self.perturbations_of(app) {
                let name = perturbation.name();
                let round = perturbation.round();
                if !names.insert(file_name(&name).to_lowercase()) {
                    return fault(
                        place("perturbations"),
                        &format!("two are called `{name}`"),
                        "give each its own `name`",
                    );
                }
                if let Some(only) = perturbation.platform().filter(|&only| only != app.platform()) {
                    return fault(
                        place("perturbations"),
                        &format!("`{name}` works only on {}", only.name()),
                        "leave it out",
                    );
                }
                if let Some((message, hint)) = perturbation.fault() {
                    return fault(
                        place("perturbations"),
                        &format!("in `{name}`, {message}"),
                        &hint,
                    );
                }
                if !super::ROUNDS[..super::ROUNDS.len() - 1].contains(&round) {
                    let hint = choices_hint(round, &super::ROUNDS[1..super::ROUNDS.len() - 1]);
                    return fault(
                        place("perturbations"),
                        &format!("in `{name}`, unknown round `{round}`"),
                        &hint,
                    );
                }
            }
            if let Some((message, hint)) = app.setup.iter().find_map(Step::fault) {
                return fault(place("setup"), &message, &hint);
            }
            let names: Vec<String> = self.perturbations_of(app).map(Perturbation::name).collect();
            if let Some((message, hint)) = app.tools.fault(&names) {
                return fault(place("tools"), &message, &hint);
            }
            if let Some((message, hint)) = app.ready.as_ref().and_then(Anchor::fault) {
                return fault(place("ready"), &message, &hint);
            }
        }
        None
    }

    pub(super) fn perturbations_of<'s>(
        &'s self,
        app: &'s AppSpec,
    ) -> impl Iterator<Item = &'s dyn Perturbation> {
        let listed = self.perturbations.iter().chain(&app.perturbations).map(Spec::perturbation);
        let listed = listed.filter(|own| filter::selects(&self.rounds, own.round()));
        [&Untouched as &dyn Perturbation].into_iter().chain(listed)
    }

    pub fn require_platform(&self) -> Result<()> {
        let Some(other) = self
            .apps
            .iter()
            .filter(|app| !app.is_standalone())
            .map(AppSpec::platform)
            .find(|&platform| platform != Platform::current())
        else {
            return Ok(());
        };
        let current = Platform::current().name().to_lowercase();
        Err(Problem::unmeasurable(
            ErrorKind::WrongPlatform,
            format!("the suite is for {}", other.name()),
        )
        .hint(format!("run it there; here, `vent harness --suite {current}` measures live apps")))
    }

    /// Whether it measures only tools: a server's, or those of an app that is reset for each call.
    pub fn is_for_tools(&self) -> bool {
        self.apps.iter().all(|app| !app.tools.server.is_empty() || !app.tools.reset.is_empty())
    }

    /// Whether it runs on the user's desktop, because macOS has no sandbox.
    pub fn is_on_own_desktop(&self) -> bool {
        self.apps.iter().any(|app| app.platform() == Platform::Macos)
    }

    /// Each app's name, and what it leaves behind.
    pub fn traces(&self) -> impl Iterator<Item = (&str, &str)> {
        self.apps.iter().map(|app| (app.name.as_str(), app.leaves.as_str()))
    }

    /// Keeps the named apps. With no names, keeps those that are not `on_request`.
    pub fn narrow(&mut self, wanted: &[String]) -> Result<()> {
        let names: Vec<&str> = self.apps.iter().map(|app| app.name.as_str()).collect();
        filter::check(wanted, &names, |name| format!("the suite has no app `{name}`"))?;
        self.apps.retain(|app| {
            if wanted.is_empty() { !app.on_request } else { filter::selects(wanted, &app.name) }
        });
        Ok(())
    }

    /// The name and package of each app that is not installed.
    pub fn missing_apps(&self, desktop: Option<&dyn Desktop>) -> Vec<(&str, &str)> {
        let is_missing = |app: &&AppSpec| match app.platform() {
            Platform::Linux => app.program().is_err(),
            Platform::Macos => {
                desktop.is_some_and(|desktop| desktop.launcher(&app.bundle_id).is_none())
            }
        };
        let missing = self.apps.iter().filter(is_missing);
        missing.map(|app| (app.name.as_str(), app.package.as_str())).collect()
    }
}
