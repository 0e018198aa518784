//! Takes turns with other vent processes, so that two never drive one app, or the keyboard, at once.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::PathBuf;
use std::time::Duration;

use rustix::fs::{FlockOperation, flock};

use super::AppInfo;
use crate::base::clock::{Clock, Interrupt, poll};
use crate::base::{Problem, Result};

const WAIT_LIMIT: Duration = Duration::from_secs(180);

/// Held until it is dropped. The kernel lets go of it if the process dies.
pub struct Turn {
    path: PathBuf,
    _file: File,
}

impl Turn {
    pub fn at_app(app: &AppInfo, clock: &dyn Clock, interrupt: &Interrupt) -> Result<Self> {
        Self::take(&format!("app-{}", app.pid), &app.name, clock, interrupt)
    }

    pub fn at_keyboard(app: &AppInfo, clock: &dyn Clock, interrupt: &Interrupt) -> Result<Self> {
        let seat: String = app.seat.chars().filter(char::is_ascii_alphanumeric).collect();
        Self::take(&format!("keyboard-{seat}"), "the keyboard", clock, interrupt)
    }

    fn take(name: &str, what: &str, clock: &dyn Clock, interrupt: &Interrupt) -> Result<Self> {
        // Not under VENT_HOME or TMPDIR, which differ between processes that share an app.
        let folder =
            PathBuf::from(format!("/tmp/ventriloquist-{}", rustix::process::geteuid().as_raw()));
        #[cfg(test)]
        let folder =
            crate::base::pretence::with(|pretence| pretence.home.join("turns")).unwrap_or(folder);
        let unusable = |error: io::Error| {
            Problem::failed("lock-unusable", format!("cannot use {}: {error}", folder.display()))
                .hint("remove that folder, and vent makes it again")
        };
        let attempt = || match Self::try_take(folder.join(name)) {
            Ok(None) => interrupt.check().err().map(Err),
            taken => taken.map_err(unusable).transpose(),
        };
        poll(clock, WAIT_LIMIT, attempt).unwrap_or_else(|| {
            let message =
                format!("another vent call has held {what} for {} s", WAIT_LIMIT.as_secs());
            Err(Problem::failed("queue-timeout", message).hint("let that call end, or stop it"))
        })
    }

    fn try_take(path: PathBuf) -> io::Result<Option<Self>> {
        let folder = path.with_file_name("");
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let found = fs::symlink_metadata(folder.components().as_path())?;
        if !found.is_dir() || found.uid() != rustix::process::geteuid().as_raw() {
            return Err(io::Error::other("it is not a folder of your own"));
        }
        let file = File::options().create(true).append(true).open(&path)?;
        match flock(&file, FlockOperation::NonBlockingLockExclusive) {
            Err(rustix::io::Errno::WOULDBLOCK) => return Ok(None),
            locked => locked?,
        }
        // The last holder may have removed the file between the two calls above.
        let own = file.metadata()?.ino();
        Ok(fs::metadata(&path)
            .is_ok_and(|now| now.ino() == own)
            .then(|| Self { path, _file: file }))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turn_is_held_by_one_at_a_time_and_leaves_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let take = || Turn::try_take(folder.path().join("app")).unwrap();
        let first = take();
        assert!(first.is_some() && take().is_none());
        drop(first);
        assert!(take().is_some());
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
