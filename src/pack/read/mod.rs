//! Reads a pack and finds all that is wrong with it, in one pass.

mod anchors;
mod cells;
mod fields;
mod flow;
mod input;
mod steps;
mod tools;
mod values;

use std::path::Path;

use serde_json::Value;

pub use self::anchors::menu_item;
pub use self::fields::Finding;
#[cfg(test)]
pub(super) use self::fields::Keys;
use self::fields::{Fields, MAX_FINDINGS, Reader};
#[cfg(test)]
pub(super) use self::steps::{CONDITION_KEYS, OPS, STEP_KEYS, TESTS};
#[cfg(test)]
pub(super) use self::tools::{PARAM_KEYS, TOOL_KEYS};
use super::pending::Fix;
use super::{FORMAT, Host, Pack};
use crate::base::text::counted;
use crate::base::{ErrorKind, Problem, Result, files, json};
use crate::tree::Platform;

const KIND: ErrorKind = ErrorKind::PackInvalid;
/// The largest real pack takes 60 kB.
const MAX_BYTES: u64 = 16 << 20;
const MAX_SHOWN: usize = 100;

pub(super) const PACK_KEYS: fields::Keys = &[
    ("$schema", 1),
    ("format_version", 1),
    ("bundle_id", 1),
    ("app_name", 1),
    ("app_version", 1),
    ("os_version", 1),
    ("locale", 1),
    ("tools", 1),
    ("healed_pending", 1),
    ("opt_in", 5),
    ("description", 4),
    ("platform", 4),
    ("hosts", 4),
];
const FIX_KEYS: fields::Keys = &[
    ("original", 1),
    ("healed", 1),
    ("target_label", 1),
    ("target_role", 1),
    ("target_window", 1),
];

/// `pack` is set exactly when `errors` is empty.
pub struct Reading {
    pub file: String,
    pub pack: Option<Pack>,
    pub errors: Vec<Finding>,
    pub warnings: Vec<Finding>,
    /// The app that the file names, available even if the pack is invalid.
    pub(super) bundle_id: Option<String>,
}

impl Reading {
    fn unreadable(file: &str, problem: Problem) -> Self {
        let error = Finding {
            path: String::new(),
            message: problem.message,
            hint: problem.hint.unwrap_or_default(),
        };
        Self {
            file: file.to_owned(),
            pack: None,
            errors: vec![error],
            warnings: Vec::new(),
            bundle_id: None,
        }
    }

    pub fn problem(&self) -> Problem {
        let left_out = self.errors.len().checked_sub(MAX_SHOWN).filter(|&count| count > 0);
        let at_least = if self.errors.len() == MAX_FINDINGS { "at least " } else { "" };
        Problem::invalid(
            KIND,
            format!("{} has {at_least}{}", self.file, counted(self.errors.len(), "problem")),
        )
        .evidence(self.errors.iter().take(MAX_SHOWN).map(Finding::line))
        .evidence(
            left_out.map(|count| format!("and {count} more, which `vent check --json` lists")),
        )
    }

    pub fn into_pack(mut self) -> Result<Pack> {
        self.pack.take().ok_or_else(|| self.problem())
    }
}

/// `path` is a pack, or a folder with a `pack.json`.
pub fn read_file(path: &Path) -> Reading {
    let path = if path.is_dir() { path.join("pack.json") } else { path.to_owned() };
    let file = path.display().to_string();
    match files::read_text_within(&path, MAX_BYTES) {
        Ok(text) => read(&text, &file),
        Err(problem) => Reading::unreadable(&file, problem),
    }
}

pub fn read(text: &str, file: &str) -> Reading {
    let document: Value = match json::parse(text, KIND, "the file") {
        Ok(document) => document,
        Err(problem) => return Reading::unreadable(file, problem),
    };
    let reader = Reader::new(version_of(&document).unwrap_or(FORMAT));
    for path in json::repeated_keys(text) {
        reader.error_from_format_4(
            &path,
            "this key is given twice, and only the last counts",
            "remove one",
        );
    }
    let pack = match version_of(&document) {
        Some(later) if later > FORMAT => {
            reader.error(
                "format_version",
                format!("the pack has format {later}; this vent reads 1 to {FORMAT}"),
                "upgrade vent",
            );
            None
        }
        _ => reader.object(&document, "", PACK_KEYS).and_then(|fields| pack(&fields, &document)),
    };
    let (errors, warnings) = reader.finish();
    let bundle_id = document["bundle_id"].as_str().map(str::to_owned);
    Reading {
        file: file.to_owned(),
        pack: pack.filter(|_| errors.is_empty()),
        errors,
        warnings,
        bundle_id,
    }
}

fn version_of(document: &Value) -> Option<u32> {
    let number = document["format_version"].as_f64()?;
    (number >= 1.0 && number.fract() == 0.0).then_some(number as u32)
}

fn pack(fields: &Fields, document: &Value) -> Option<Pack> {
    if fields.require("format_version") && version_of(document).is_none() {
        fields.error(
            "format_version",
            format!("it must be a whole number from 1 to {FORMAT}"),
            format!("write {FORMAT} for a new pack"),
        );
    }
    let bundle_id = fields.required_text("bundle_id").filter(|id| check_bundle_id(fields, id));
    let app_name = fields.required_text("app_name");
    let description = fields.text("description");
    let _ = fields.text("locale");
    let host = |value: &Value, path: &str| {
        let host = fields.reader.object(value, path, &[("app", 4), ("window", 4)])?;
        let app = host.required_text("app");
        let window = host.required_text("window");
        Some(Host { app: app?, window: window? })
    };
    let app_version = fields.text("app_version");
    let os_version = fields.text("os_version");
    let platform =
        fields.choice("platform", &[("linux", Platform::Linux), ("macos", Platform::Macos)]);
    let hosts = fields.list("hosts", host);
    let tools = tools::all(fields);
    let pending = fields.list("healed_pending", |value, path| fix(fields.reader, value, path));
    Some(Pack {
        format: fields.reader.format,
        bundle_id: bundle_id?,
        app_name: app_name?,
        description,
        app_version,
        os_version,
        platform,
        hosts,
        tools,
        pending,
        document: document.clone(),
    })
}

/// The id is used as a folder name, so it must be safe as one.
fn check_bundle_id(fields: &Fields, id: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
    };
    // A desktop id, such as `thunar`, may have one part.
    let is_valid = id.len() <= 255 && id.split('.').all(is_part);
    if !is_valid {
        fields.error(
            "bundle_id",
            "it is not a bundle id or desktop id",
            "write it like `com.example.Mail`; `vent apps` lists the ids",
        );
    }
    is_valid
}

fn fix(reader: &Reader, value: &Value, path: &str) -> Option<Fix> {
    let fields = reader.object(value, path, FIX_KEYS)?;
    let [original, healed] = ["original", "healed"].map(|key| anchors::required(&fields, key, &[]));
    Some(Fix { original: original?.written, healed: healed?.written })
}
