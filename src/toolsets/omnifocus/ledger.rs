//! Stores each idempotency key's result, and the one pending write. The bridge's lock guards it.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::request::Request;
use crate::base::text::sha256_hex;
use crate::base::{ErrorKind, Home, Result, files, json};

const VERSION: u32 = 1;

/// Stored before a write is sent, and removed only after a read has shown its outcome.
#[derive(Serialize, Deserialize)]
pub struct Pending {
    #[serde(rename = "order")]
    pub request: Request,
    pub namesakes: Vec<String>,
    /// The id of the first object, once the write has returned it.
    pub id: Option<String>,
    /// The time of the preflight check by the app's clock, in milliseconds.
    pub looked: i64,
    /// After this time, in milliseconds, the write refuses to begin.
    pub not_after: i64,
}

#[derive(Serialize, Deserialize)]
pub struct Settled {
    /// A digest of the request, whose text is not stored.
    pub digest: String,
    pub time: i64,
    pub is_whole: bool,
    /// What was created, or else the status of each object.
    pub result: Value,
}

#[derive(Serialize, Deserialize)]
struct File<T> {
    ledger_version: u32,
    entry: T,
}

pub fn digest(value: &impl Serialize) -> String {
    sha256_hex(serde_json::json!(value).to_string())
}

fn pending_file(home: &Home) -> PathBuf {
    home.join("omnifocus/pending.json")
}

fn file_of(home: &Home, key: &str) -> PathBuf {
    home.join(format!("omnifocus/ledger/{}.json", digest(&key)))
}

/// An unreadable entry is an error, because ignoring it could create a duplicate.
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
    pub fn find(home: &Home) -> Result<Option<Self>> {
        read(&pending_file(home))
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        write(&pending_file(home), self)
    }

    /// Pass `None` if nothing was created. After a crash between the steps, it is settled again.
    pub fn close(&self, home: &Home, settled: Option<&Settled>) -> Result<()> {
        settled.map_or(Ok(()), |entry| write(&file_of(home, &self.request.key), entry))?;
        std::fs::remove_file(pending_file(home))
            .map_err(|error| files::unwritable(&pending_file(home), &error))
    }
}

impl Settled {
    pub fn find(home: &Home, key: &str) -> Result<Option<Self>> {
        read(&file_of(home, key))
    }
}
