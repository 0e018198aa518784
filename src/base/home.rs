//! The folders that vent keeps its files in.

use std::path::{Path, PathBuf};

#[derive(Clone, Default)]
pub struct Home {
    /// For packs, grants and the audit log: `VENT_HOME`, or `~/.ventriloquist`.
    pub vent: PathBuf,
    /// The user's home folder.
    pub user: PathBuf,
    /// For locks and the agent's socket.
    pub locks: PathBuf,
}

impl Home {
    pub fn from_environment() -> Self {
        let user = std::env::home_dir().unwrap_or_default();
        let given = std::env::var_os("VENT_HOME").filter(|value| !value.is_empty());
        let vent = match given.map(PathBuf::from) {
            Some(path) => path.strip_prefix("~").map(|rest| user.join(rest)).unwrap_or(path),
            None => user.join(".ventriloquist"),
        };
        Self { vent, user, locks: Self::shared_locks() }
    }

    /// Keeps all of a test's files in one folder.
    #[cfg(test)]
    pub fn under(folder: &Path) -> Self {
        Self { vent: folder.join("vent"), user: folder.to_owned(), locks: folder.join("locks") }
    }

    /// Not under VENT_HOME or TMPDIR, which differ between processes that share an app.
    pub fn shared_locks() -> PathBuf {
        format!("/tmp/ventriloquist-{}", rustix::process::geteuid().as_raw()).into()
    }

    /// A path inside vent's folder.
    pub fn join(&self, path: impl AsRef<Path>) -> PathBuf {
        self.vent.join(path)
    }
}
