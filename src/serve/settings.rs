//! What a server offers and allows: from its flags, a profile, and Ventriloquist's variables.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;

use crate::base::text::choices_hint;
use crate::base::{Problem, Result, files, is_switched_on, json};
use crate::policy::Mode;
use crate::runtime::mend::Healer;

const VERSION: u32 = 1;
const KIND: &str = "config-invalid";

/// Each toolset, with the mode that it has unless one is given.
const TOOLSETS: [(&str, Mode); 1] = [("packs", Mode::ReadWrite)];

/// The flags, or one profile of the config file.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Choices {
    pub toolsets: Vec<String>,
    pub mode: Option<String>,
    pub verified_only: bool,
    pub dry_run: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    config_version: u32,
    profiles: BTreeMap<String, Choices>,
}

#[derive(Clone)]
pub struct Settings {
    /// That of the `packs` toolset.
    pub mode: Mode,
    pub verified_only: bool,
    pub dry_run: bool,
    /// `high` tools run without a question.
    pub allows_high: bool,
    pub is_live: bool,
    /// Whether a look shows what is in fields.
    pub with_values: bool,
    pub healer: Option<Arc<dyn Healer>>,
    /// Serve these files, and not the installed packs.
    pub pack_files: Vec<PathBuf>,
}

fn unknown(noun: &str, name: &str, known: &[&str]) -> Problem {
    Problem::invalid("usage", format!("there is no {noun} `{name}`"))
        .evidence([format!(
            "known: {}",
            if known.is_empty() { "none".to_owned() } else { known.join(", ") }
        )])
        .hint(choices_hint(name, known))
}

fn profile(name: &str) -> Result<Choices> {
    let path = files::vent_home().join("config.toml");
    let text = if path.exists() { files::read_text(&path)? } else { String::new() };
    let file = path.display().to_string();
    let config: Config = json::parse_toml(&text, KIND, &file, ("config_version", VERSION))?;
    let names: Vec<&str> = config.profiles.keys().map(String::as_str).collect();
    let found = config.profiles.get(name).or_else(|| {
        config.profiles.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, own)| own)
    });
    found.cloned().ok_or_else(|| match unknown("profile", name, &names) {
        problem if names.is_empty() => {
            problem.hint(format!("add a [profiles.{name}] table to {file}"))
        }
        problem => problem,
    })
}

impl Settings {
    /// A flag goes before the profile, and `VENT_READ_ONLY` before both.
    pub fn new(
        flags: Choices,
        profile_name: Option<&str>,
        pack_files: Vec<PathBuf>,
    ) -> Result<Self> {
        let profile = profile_name.map(profile).transpose()?.unwrap_or_default();
        let (toolsets, known) = (
            if flags.toolsets.is_empty() { profile.toolsets } else { flags.toolsets },
            TOOLSETS.map(|(name, _)| name),
        );
        if let Some(name) = toolsets
            .iter()
            .find(|name| !known.iter().any(|own| own.eq_ignore_ascii_case(name.trim())))
        {
            return Err(unknown("toolset", name, &known));
        }
        let parse = |name: String| {
            let spelled = name.to_lowercase().replace('_', "-");
            Mode::ALL
                .into_iter()
                .find(|mode| mode.name() == spelled)
                .ok_or_else(|| unknown("mode", &name, &Mode::ALL.map(Mode::name)))
        };
        let mode = flags.mode.or(profile.mode).map(parse).transpose()?.unwrap_or(TOOLSETS[0].1);
        Ok(Self {
            mode: if is_switched_on("VENT_READ_ONLY") { Mode::ReadOnly } else { mode },
            verified_only: flags.verified_only || profile.verified_only,
            dry_run: flags.dry_run || profile.dry_run,
            allows_high: is_switched_on("VENT_ALLOW_HIGH"),
            is_live: is_switched_on("VENT_LIVE"),
            with_values: !is_switched_on("VENT_NO_VALUES"),
            healer: None,
            pack_files,
        })
    }
}
