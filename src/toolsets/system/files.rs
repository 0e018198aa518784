//! The file tools.

use rustix::fs::FileType;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Plan, found};
use crate::base::text::shortened;
use crate::base::{ErrorKind, Problem, Result, json};
use crate::host::Change;
use crate::policy::system::Switch;
use crate::toolsets::builtin::{Context, Job, Reply, bad};

const MAX_ENTRIES: usize = 1000;
const MAX_SHOWN_CHARACTERS: usize = 8000;

/// List a folder's first 1,000 entries by name, each with its type and size.
#[derive(Deserialize, JsonSchema)]
pub struct ListDirectory {
    /// It may start with ~.
    path: String,
}

impl Job for ListDirectory {
    fn run(&self, context: &Context) -> Result<Reply> {
        let place = context.rules().readable(&self.path)?;
        let path = place.path.display().to_string();
        let (entries, truncated) =
            context.note(&path, "allowed").and_then(|()| place.list(MAX_ENTRIES))?;
        Ok(found(json!({"path": path, "entries": entries, "truncated": truncated})))
    }
}

/// Read a text file, up to MACOS_MAX_FILE_BYTES.
#[derive(Deserialize, JsonSchema)]
pub struct ReadFile {
    /// It may start with ~.
    path: String,
}

impl Job for ReadFile {
    fn run(&self, context: &Context) -> Result<Reply> {
        let place = context.rules().readable(&self.path)?;
        let path = place.path.display().to_string();
        context.note(&path, "allowed")?;
        Ok(found(place.read(context.rules().max_file_bytes)?).with("path", path))
    }
}

/// Write a text file in one step, and make any folders above it. The user is asked before a file is replaced.
#[derive(Deserialize, JsonSchema)]
pub struct WriteFile {
    /// It may start with ~.
    path: String,
    content: String,
}

impl Job for WriteFile {
    fn check(&self) -> Result<()> {
        (!self.path.ends_with('/'))
            .then_some(())
            .ok_or_else(|| bad("`path` must name a file, but ends with a slash"))
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let place = context.rules().changeable(&self.path, true)?;
        let path = place.path.display().to_string();
        let bytes = self.content.len();
        let exists = place.kind().is_some();
        exists.then(|| place.require(FileType::RegularFile)).transpose()?;
        let stamp = place.stamp();
        let content = json::compact(&shortened(&self.content, MAX_SHOWN_CHARACTERS));
        let cut = if self.content.chars().count() > MAX_SHOWN_CHARACTERS {
            format!(", of which only the first {MAX_SHOWN_CHARACTERS} characters are shown")
        } else {
            String::new()
        };
        let unchanged = || place.require_as(stamp);
        let plan = Plan::to(format!(
            "{} {} with these {bytes} bytes{cut}:\n{content}",
            if exists { "replace" } else { "create" },
            json::compact(&path)
        ));
        let plan = if exists { plan.asking(&unchanged) } else { plan };
        plan.perform(
            context,
            Change::Write(place.clone(), self.content.clone()),
            json!({"written": true, "path": path, "bytes": bytes}),
        )
    }
}

/// Move a file, a link or a folder to the Trash. It needs MACOS_ALLOW_DELETE, and the user is asked.
#[derive(Deserialize, JsonSchema)]
pub struct DeletePath {
    /// It may start with ~.
    path: String,
}

impl Job for DeletePath {
    fn run(&self, context: &Context) -> Result<Reply> {
        context.rules().require(Switch::Delete)?;
        let place = context.rules().changeable(&self.path, false)?;
        let path = place.path.display().to_string();
        let stamp = place.stamp();
        let is_folder = place.kind().ok_or_else(|| {
            Problem::failed(ErrorKind::NotFound, format!("there is nothing at {path}"))
                .hint("look with list_directory")
        })? == FileType::Directory;
        let words = format!(
            "move this to the Trash{}:\n{}",
            if is_folder { ", with all that is in it? Type its path to agree" } else { "" },
            json::compact(&path)
        );
        let unchanged = || place.require_as(stamp);
        Plan { typed: is_folder.then(|| path.clone()), ..Plan::to(words).asking(&unchanged) }
            .perform(context, Change::Trash(place.clone()), json!({"trashed": true, "path": path}))
    }
}
