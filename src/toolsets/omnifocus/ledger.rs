//! What each idempotency key came to, and the one write that may be under way. The bridge's lock guards it.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::request::Request;
use crate::base::{ErrorKind, Result, files, json};

const VERSION: u32 = 1;

/// Stored before a write is sent, and removed only when a read has shown what came of it.
#[derive(Serialize, Deserialize)]
pub struct Pending {
    #[serde(rename = "order")]
    pub request: Request,
    pub namesakes: Vec<String>,
    /// That of the first object, once the write has told it.
    pub id: Option<String>,
    /// By the app's clock, in milliseconds.
    pub looked: i64,
    /// After this time, in milliseconds, the write refuses to begin.
    pub not_after: i64,
}

#[derive(Serialize, Deserialize)]
pub struct Settled {
    /// Of the order, whose text is not kept.
    pub digest: String,
    pub time: i64,
    pub is_whole: bool,
    /// What was created, or else the account of each object.
    pub result: Value,
}

#[derive(Serialize, Deserialize)]
struct File<T> {
    ledger_version: u32,
    entry: T,
}

pub fn digest(value: &impl Serialize) -> String {
    Sha256::digest(serde_json::json!(value).to_string())
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

fn pending_file() -> PathBuf {
    files::vent_home().join("omnifocus/pending.json")
}

fn file_of(key: &str) -> PathBuf {
    files::vent_home().join(format!("omnifocus/ledger/{}.json", digest(&key)))
}

/// One that is there and cannot be read is an error: to pass over it could make a duplicate.
fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    if matches!(path.try_exists(), Ok(false)) {
        return Ok(None);
    }
    let file = json::parse_versioned::<File<T>>(
        &files::read_text(path)?,
        ErrorKind::LedgerInvalid,
        &path.display().to_string(),
        ("ledger_version", VERSION),
    );
    file.map(|file| Some(file.entry)).map_err(|problem| problem.hint("tell the user, who can look in OmniFocus for what it was about, and then remove the file"))
}

fn write(path: &Path, entry: impl Serialize) -> Result<()> {
    files::write_privately(path, json::pretty(&File { ledger_version: VERSION, entry }).as_bytes())
}

impl Pending {
    pub fn find() -> Result<Option<Self>> {
        read(&pending_file())
    }

    pub fn save(&self) -> Result<()> {
        write(&pending_file(), self)
    }

    /// With nothing for a write that made nothing. A kill between the two steps only has it settled again.
    pub fn close(&self, settled: Option<&Settled>) -> Result<()> {
        settled.map_or(Ok(()), |entry| write(&file_of(&self.request.key), entry))?;
        std::fs::remove_file(pending_file())
            .map_err(|error| files::unwritable(&pending_file(), &error))
    }
}

impl Settled {
    pub fn find(key: &str) -> Result<Option<Self>> {
        read(&file_of(key))
    }
}
