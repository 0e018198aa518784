//! What the system tools may do, from the `MACOS_*` variables of mcp-macos.

mod paths;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::{ErrorKind, Home, Problem, Result};

/// Extensions that open in a viewer or editor on every desktop. Many others would be executed.
const DOCUMENTS: &str = "txt,text,md,markdown,log,csv,tsv,json,yaml,yml,toml,ini,rtf,pdf,epub,html,htm,odt,ods,odp,docx,xlsx,pptx,pages,numbers,key,\
    png,jpg,jpeg,gif,webp,heic,tif,tiff,bmp,svg,mp3,m4a,wav,flac,ogg,mp4,m4v,mov,mkv,webm";
const MAX_BYTES: f64 = 1e9;
const MAX_TIMEOUT_MS: f64 = 864e5;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Switch {
    Exec,
    Delete,
    Input,
}

impl Switch {
    fn variable(self) -> &'static str {
        ["MACOS_ALLOW_EXEC", "MACOS_ALLOW_DELETE", "MACOS_ALLOW_INPUT"][self as usize]
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Rules {
    switches: Vec<Switch>,
    /// An empty allow list allows everything.
    allowed_paths: Vec<PathBuf>,
    allowed_commands: Vec<String>,
    /// Replaces the default protected paths, unless empty.
    protected_paths: Vec<PathBuf>,
    /// Extra vent files that were passed to the server, and must be protected.
    own_files: Vec<PathBuf>,
    /// The server's working folder and PATH, which may differ from the agent's.
    pub folder: PathBuf,
    pub search_path: String,
    home: PathBuf,
    /// Not sent to the agent, which fills in the folders that it uses itself.
    #[serde(skip)]
    pub vent_home: Home,
    pub dry_run: bool,
    pub echoes: bool,
    pub needs_person: bool,
    pub max_file_bytes: usize,
    pub max_output_bytes: usize,
    pub command_limit: Duration,
}

fn denied(kind: ErrorKind, message: impl Into<String>, remedy: &str) -> Problem {
    Problem::failed(kind, message).hint(format!("tell the user, who can {remedy}"))
}

impl Rules {
    /// Rules with only this process's working folder, PATH and home filled in.
    pub fn here(home: &Home) -> Self {
        let search_path =
            std::env::var("PATH").unwrap_or_else(|_| "/usr/local/bin:/usr/bin:/bin".to_owned());
        Self {
            folder: std::env::current_dir().unwrap_or_else(|_| "/".into()),
            search_path,
            home: home.user.clone(),
            vent_home: home.clone(),
            ..Self::default()
        }
    }

    pub fn read(
        self,
        variable: &dyn Fn(&str) -> Option<String>,
        own_files: Vec<PathBuf>,
    ) -> Result<Self> {
        let given = |name: &str| {
            variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let flag = |name: &str| {
            given(name).map(|value| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase()))
        };
        let list = |name: &str| -> Vec<String> {
            let text = given(name).unwrap_or_default();
            let items = text.split(',').map(str::trim).filter(|item| !item.is_empty());
            items.map(str::to_owned).collect()
        };
        let paths = |name: &str| list(name).iter().map(|item| self.absolute(item)).collect();
        let number = |name: &str, default: f64, most: f64| {
            let parsed =
                given(name).map_or(Some(default), |n| n.parse().ok()).filter(|n| *n >= 1.0);
            parsed.map(|n| n.min(most) as usize).ok_or_else(|| {
                Problem::invalid(ErrorKind::Usage, format!("{name} is not a positive number"))
                    .hint(format!("leave it out, for {default}"))
            })
        };
        // Treating these as unset would allow more than the user intended.
        let is_mistyped = |name: &&str| {
            flag(name) == Some(false)
                && !["0", "false", "no", "off"]
                    .contains(&&*given(name).unwrap_or_default().to_lowercase())
        };
        let is_empty_list = |name: &&str| given(name).is_some() && list(name).is_empty();
        if let Some(name) = ["MACOS_DRY_RUN", "MACOS_REQUIRE_HUMAN_APPROVAL"]
            .into_iter()
            .find(is_mistyped)
            .or(["MACOS_PATH_ALLOWLIST", "MACOS_COMMAND_ALLOWLIST"].into_iter().find(is_empty_list))
        {
            return Err(Problem::invalid(ErrorKind::Usage, format!("{name} has an invalid value"))
                .hint(
                    "use true or false for a switch and at least one item for a list, or unset it",
                ));
        }
        Ok(Self {
            switches: [Switch::Exec, Switch::Delete, Switch::Input]
                .into_iter()
                .filter(|switch| flag(switch.variable()) == Some(true))
                .collect(),
            allowed_paths: paths("MACOS_PATH_ALLOWLIST"),
            allowed_commands: list("MACOS_COMMAND_ALLOWLIST"),
            protected_paths: paths("MACOS_PROTECTED_PATHS"),
            own_files,
            dry_run: flag("MACOS_DRY_RUN") == Some(true),
            echoes: flag("MACOS_AUDIT_LOG") != Some(false),
            needs_person: flag("MACOS_REQUIRE_HUMAN_APPROVAL") == Some(true),
            max_file_bytes: number("MACOS_MAX_FILE_BYTES", 1e6, MAX_BYTES)?,
            max_output_bytes: number("MACOS_MAX_OUTPUT_BYTES", 1e5, MAX_BYTES)?,
            command_limit: Duration::from_millis(number(
                "MACOS_COMMAND_TIMEOUT_MS",
                3e4,
                MAX_TIMEOUT_MS,
            )? as u64),
            ..self.clone()
        })
    }

    fn absolute(&self, path: &str) -> PathBuf {
        Path::new(path)
            .strip_prefix("~")
            .map_or_else(|_| self.folder.join(path), |rest| self.home.join(rest))
    }

    pub fn require(&self, switch: Switch) -> Result<()> {
        let name = switch.variable();
        self.switches.contains(&switch).then_some(()).ok_or_else(|| {
            denied(
                ErrorKind::SwitchedOff,
                format!("that needs {name}, which is off"),
                &format!("set {name}=true for the server"),
            )
        })
    }

    /// For actions that are equivalent to running an arbitrary program.
    pub fn require_any_program(&self, because: &str) -> Result<()> {
        let is_free = self.switches.contains(&Switch::Exec) && self.allowed_commands.is_empty();
        is_free.then_some(()).ok_or_else(|| {
            denied(
                ErrorKind::SwitchedOff,
                format!("{because}, so it needs MACOS_ALLOW_EXEC and no MACOS_COMMAND_ALLOWLIST"),
                "do it themselves",
            )
        })
    }

    pub fn find_program(&self, name: &str, folder: &Path) -> Option<PathBuf> {
        let name = if name.starts_with("~/") { self.absolute(name) } else { name.into() };
        which::which_in(name, Some(&self.search_path), folder).ok()
    }

    /// An allowed name matches only the program that PATH resolves it to.
    pub fn program(&self, name: &str, folder: &Path) -> Result<PathBuf> {
        self.require(Switch::Exec)?;
        // One binary can act as many programs, depending on the name that it is started under.
        let identity =
            |path: &Path| Some((path.file_name()?.to_owned(), path.canonicalize().ok()?));
        let found = self.find_program(name, folder).and_then(|path| identity(&path));
        let is_listed = |entry: &String| {
            found.is_some()
                && self.find_program(entry, &self.folder).and_then(|path| identity(&path)) == found
        };
        if !self.allowed_commands.is_empty() && !self.allowed_commands.iter().any(is_listed) {
            return Err(denied(
                ErrorKind::NotAllowed,
                format!("that program is not one of: {}", self.allowed_commands.join(", ")),
                "add it to MACOS_COMMAND_ALLOWLIST",
            ));
        }
        found.map(|(_, path)| path).ok_or_else(|| {
            Problem::failed(ErrorKind::NotFound, format!("there is no program `{name}`"))
                .hint("give one program as `command`, and its arguments as `args`")
        })
    }

    pub fn is_document(path: &Path) -> bool {
        path.extension()
            .is_some_and(|ext| DOCUMENTS.split(',').any(|known| ext.eq_ignore_ascii_case(known)))
    }
}
