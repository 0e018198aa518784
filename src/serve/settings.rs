//! What a server offers and allows: from its flags, a profile, and Ventriloquist's variables.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::deadline::{CLIENT_TIMEOUT_VARIABLE, client_timeout};
use crate::base::text::choices_hint;
use crate::base::{ErrorKind, Home, Problem, Result, is_switched_on, toml_file};
use crate::policy::system::Rules;
use crate::policy::{Mode, Policy};
use crate::runtime::healing::Healer;
use crate::toolsets::builtin::{Options, Toolset};
use crate::toolsets::omnifocus::Switches;

const VERSION: u32 = 1;
const KIND: ErrorKind = ErrorKind::ConfigInvalid;
const OMNIFOCUS_PROFILE: &str = "personal-production";

/// The flags, or one profile of the config file.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Choices {
    pub toolsets: Vec<String>,
    pub mode: Option<String>,
    pub verified_only: bool,
    pub dry_run: bool,
    pub programs: Vec<String>,
    pub timelines: u8,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    config_version: u32,
    profiles: BTreeMap<String, Choices>,
}

/// A thin client sends these to the agent.
#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    /// The mode for packs and live mode.
    pub mode: Mode,
    pub options: Options,
    pub verified_only: bool,
    pub is_live: bool,
    pub heals: bool,
    /// How many timelines are kept.
    #[serde(default)]
    pub timelines: usize,
    /// How long the client waits for a call.
    pub client_timeout: Duration,
    #[serde(skip)]
    pub healer: Option<Arc<dyn Healer>>,
    /// Serve these files, and not the installed packs.
    pub pack_files: Vec<PathBuf>,
}

fn unknown(noun: &str, name: &str, known: &[&str]) -> Problem {
    Problem::invalid(ErrorKind::Usage, format!("there is no {noun} `{name}`"))
        .evidence([format!(
            "known: {}",
            if known.is_empty() { "none".to_owned() } else { known.join(", ") }
        )])
        .hint(choices_hint(name, known))
}

fn profile(home: &Home, name: &str) -> Result<Choices> {
    let path = home.join("config.toml");
    let text = if path.exists() { toml_file::read_text(&path)? } else { String::new() };
    let file = path.display().to_string();
    let config: Config = toml_file::parse(&text, KIND, &file, ("config_version", VERSION))?;
    let names: Vec<&str> = config.profiles.keys().map(String::as_str).collect();
    let found = config.profiles.get(name).or_else(|| {
        config
            .profiles
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, choices)| choices)
    });
    found.cloned().ok_or_else(|| match unknown("profile", name, &names) {
        problem if names.is_empty() => {
            problem.hint(format!("add a [profiles.{name}] table to {file}"))
        }
        problem => problem,
    })
}

fn toolset(name: &str) -> Result<Toolset> {
    let found =
        Toolset::ALL.into_iter().find(|toolset| toolset.name().eq_ignore_ascii_case(name.trim()));
    found.ok_or_else(|| unknown("toolset", name, &Toolset::ALL.map(Toolset::name)))
}

fn mode(name: &str) -> Result<Mode> {
    let spelled = name.trim().to_lowercase().replace('_', "-");
    Mode::ALL
        .into_iter()
        .find(|mode| mode.name() == spelled)
        .ok_or_else(|| unknown("mode", name, &Mode::ALL.map(Mode::name)))
}

fn has_omnifocus_profile() -> Result<bool> {
    match std::env::var("OMNIFOCUS_MCP_PROFILE").unwrap_or_default().trim() {
        "" => Ok(false),
        OMNIFOCUS_PROFILE => Ok(true),
        other => Err(unknown("OMNIFOCUS_MCP_PROFILE", other, &[OMNIFOCUS_PROFILE])),
    }
}

fn command_line(text: &str) -> Result<Vec<String>> {
    let words =
        shlex::split(text).filter(|words| words.first().is_some_and(|program| !program.is_empty()));
    words.ok_or_else(|| {
        Problem::invalid(ErrorKind::Usage, format!("`{text}` is not a command line"))
            .hint("give a program, and any options that it needs")
    })
}

impl Settings {
    /// Flags override the profile, and `VENT_READ_ONLY` overrides both.
    pub fn new(
        home: &Home,
        flags: Choices,
        profile_name: Option<&str>,
        pack_files: Vec<PathBuf>,
    ) -> Result<Self> {
        let profile = profile_name.map(|name| profile(home, name)).transpose()?.unwrap_or_default();
        let names = if flags.toolsets.is_empty() { profile.toolsets } else { flags.toolsets };
        let mut toolsets = names.iter().map(|name| toolset(name)).collect::<Result<Vec<_>>>()?;
        let has_omnifocus_profile = has_omnifocus_profile()?;
        toolsets.extend(toolsets.is_empty().then_some(if has_omnifocus_profile {
            Toolset::Omnifocus
        } else {
            Toolset::Packs
        }));
        let given = flags.mode.or(profile.mode).map(|name| mode(&name)).transpose()?;
        let variable =
            |name: &str| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let of_system = variable("MACOS_MODE")
            .filter(|_| toolsets.contains(&Toolset::System))
            .map(|name| mode(&name))
            .transpose()?;
        let mode_of = |toolset| match toolset {
            _ if is_switched_on("VENT_READ_ONLY") => Mode::ReadOnly,
            Toolset::Packs => given.unwrap_or(Mode::ReadWrite),
            Toolset::System => given.or(of_system).unwrap_or(Mode::ReadOnly),
            // That profile has all seven tools. The two creates stay off until they are switched on.
            Toolset::Omnifocus if has_omnifocus_profile => given.unwrap_or(Mode::ReadWrite),
            _ => given.unwrap_or(Mode::ReadOnly),
        };
        let rules = Rules::here(home);
        let pack_files: Vec<PathBuf> =
            pack_files.iter().map(|file| rules.folder.join(file)).collect();
        let rules = if toolsets.contains(&Toolset::System) {
            rules.read(&variable, pack_files.clone())?
        } else {
            rules
        };
        let options = Options {
            modes: toolsets.into_iter().map(|toolset| (toolset, mode_of(toolset))).collect(),
            dry_run: flags.dry_run || profile.dry_run,
            allows_high: is_switched_on("VENT_ALLOW_HIGH"),
            with_values: !is_switched_on("VENT_NO_VALUES"),
            programs: flags
                .programs
                .iter()
                .chain(&profile.programs)
                .map(|line| command_line(line))
                .collect::<Result<_>>()?,
            rules,
            omnifocus: Switches::read(&variable),
            references_used: 0,
        };
        let verified_only = flags.verified_only || profile.verified_only;
        let [is_live, heals] = ["VENT_LIVE", "VENT_HEAL"].map(is_switched_on);
        Ok(Self {
            mode: mode_of(Toolset::Packs),
            options,
            verified_only,
            is_live,
            heals,
            timelines: if flags.timelines > 0 { flags.timelines } else { profile.timelines }.into(),
            client_timeout: client_timeout(variable(CLIENT_TIMEOUT_VARIABLE))?,
            healer: None,
            pack_files,
        })
    }

    pub fn home(&self) -> &Home {
        self.options.home()
    }

    /// The policy for packs and live mode.
    pub fn policy(&self) -> Policy {
        Policy::for_server(self.home(), self.mode)
    }

    pub fn has(&self, toolset: Toolset) -> bool {
        self.options.modes.contains_key(&toolset)
    }

    /// Whether any tool keeps the rest of a long result.
    pub fn has_overflow(&self) -> bool {
        self.is_live || self.has(Toolset::Packs) || self.has(Toolset::Desktop)
    }
}
