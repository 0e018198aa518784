//! Tools that an agent made and nobody has approved. Each is a separate pack, and none is served.

use std::path::PathBuf;

use super::Pack;
use crate::base::{Home, Result, files};

fn sorted(folder: PathBuf) -> Vec<PathBuf> {
    let mut all: Vec<PathBuf> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    all.sort();
    all
}

pub fn files(home: &Home) -> Vec<PathBuf> {
    let all = sorted(home.join("drafts")).into_iter().flat_map(sorted);
    all.filter(|path| path.extension().is_some_and(|extension| extension == "json")).collect()
}

/// Saves a draft under its tool's name, which must be a safe file name. Never overwrites a draft.
pub fn keep(home: &Home, draft: &Pack, tool: &str) -> Result<PathBuf> {
    let folder = home.join("drafts").join(&draft.bundle_id);
    let mut file = folder.join(format!("{tool}.json"));
    for number in 2.. {
        if !file.exists() {
            break;
        }
        file = folder.join(format!("{tool}-{number}.json"));
    }
    files::write_privately(&file, draft.to_json().as_bytes()).map(|()| file)
}
