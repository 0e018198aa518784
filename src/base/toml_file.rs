//! Reads the files that people write in TOML: suites, adapters and the configuration.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::json::{misread, too_new};
use super::{ErrorKind, Result, files};

/// The largest bundled suite is 15 kB, and parsing needs 100 times a file's size in memory.
const MAX_BYTES: u64 = 2 << 20;

const SYNTAX_HINT: &str = "correct the TOML at that line; it may nest up to 80 levels deep";

pub fn read_text(path: &Path) -> Result<String> {
    files::read_text_within(path, MAX_BYTES)
}

/// Reports a newer version before any error in the content.
pub fn parse<T: DeserializeOwned>(
    text: &str,
    kind: ErrorKind,
    file: &str,
    (key, known): (&str, u32),
) -> Result<T> {
    let text = text.replace("\r\n", "\n");
    let fault = |place: &str, error: &toml::de::Error| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        let line = format!("{file}:{}", before.filter(|&byte| byte == b'\n').count() + 1);
        misread(kind, &line, place, error.message())
    };
    let reader = || {
        toml::Deserializer::parse(&text).map_err(|error| fault("", &error).cli_hint(SYNTAX_HINT))
    };
    let fields = toml::Table::deserialize(reader()?).unwrap_or_default();
    match fields.get(key).and_then(toml::Value::as_integer) {
        Some(version) if version > known.into() => {
            Err(too_new(kind, file, (key, known), version.unsigned_abs()))
        }
        _ => serde_path_to_error::deserialize(reader()?)
            .map_err(|error| fault(&error.path().to_string(), error.inner())),
    }
}
