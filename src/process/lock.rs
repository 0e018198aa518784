//! Locks between vent processes, so that two never drive one app, or the keyboard, at once.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{FlockOperation, flock};

use crate::base::clock::{Clock, Interrupt, poll};
use crate::base::{ErrorKind, Problem, Result};

const WAIT_LIMIT: Duration = Duration::from_secs(180);

/// Held until it is dropped. The kernel lets go of it if the process dies.
pub struct ProcessLock {
    path: PathBuf,
    _file: File,
}

/// Makes the folder if need be. Anyone can make one in /tmp, so it may be a stranger's.
pub fn require_private(folder: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let found = fs::symlink_metadata(folder.components().as_path())?;
    let is_ours = found.is_dir() && found.uid() == rustix::process::geteuid().as_raw();
    is_ours.then_some(()).ok_or_else(|| io::Error::other("it is not a folder of your own"))
}

fn of_seat(what: &str, seat: &str) -> String {
    // `:0` and `:0.0` are one display.
    let display = seat
        .rsplit_once(':')
        .map_or("", |(_, number)| number.split('.').next().unwrap_or_default());
    format!("{what}-{}", display.chars().filter(char::is_ascii_alphanumeric).collect::<String>())
}

impl ProcessLock {
    pub fn for_app(
        folder: &Path,
        pid: u32,
        name: &str,
        clock: &dyn Clock,
        interrupt: &Interrupt,
    ) -> Result<Self> {
        Self::in_folder(folder, &format!("app-{pid}"), name, clock, interrupt)
    }

    /// A seat names a desktop, whose apps share one keyboard and pointer.
    pub fn for_keyboard(
        folder: &Path,
        seat: &str,
        clock: &dyn Clock,
        interrupt: &Interrupt,
    ) -> Result<Self> {
        Self::in_folder(folder, &of_seat("keyboard", seat), "the keyboard", clock, interrupt)
    }

    /// Held while the person is asked for a grant on that desktop.
    pub fn for_prompt(
        folder: &Path,
        seat: &str,
        clock: &dyn Clock,
        interrupt: &Interrupt,
    ) -> Result<Self> {
        Self::in_folder(folder, &of_seat("prompt", seat), "the prompt", clock, interrupt)
    }

    #[cfg(any(target_os = "macos", test))]
    pub fn try_for_prompt(folder: &Path, seat: &str) -> Option<Self> {
        Self::try_take(folder.join(of_seat("prompt", seat))).ok().flatten()
    }

    pub fn require_no_prompt(folder: &Path, seat: &str) -> Result<()> {
        let file = File::open(folder.join(of_seat("prompt", seat)));
        match file.is_ok_and(|file| flock(&file, FlockOperation::NonBlockingLockShared).is_err()) {
            true => Err(Problem::failed(
                ErrorKind::PromptOpen,
                "no key or click is sent while the user is being asked for a grant",
            )
            .hint("call it again when they have answered")),
            false => Ok(()),
        }
    }

    pub fn in_folder(
        folder: &Path,
        name: &str,
        what: &str,
        clock: &dyn Clock,
        interrupt: &Interrupt,
    ) -> Result<Self> {
        let unusable = |error: io::Error| {
            Problem::failed(
                ErrorKind::LockUnusable,
                format!("cannot use {}: {error}", folder.display()),
            )
            .hint("remove that folder, and vent makes it again")
        };
        let in_time = || {
            let held = |late: Problem| late.evidence([format!("another vent call holds {what}")]);
            interrupt.check_deadline().map_err(held)
        };
        // Whoever is next holds a second lock, so that a busy caller cannot take the first one back each time.
        let mut turn = None;
        let mut take = || {
            if turn.is_none() {
                turn = Self::try_take(folder.join(format!("{name}.next")))?;
            }
            turn.as_ref().map_or(Ok(None), |_| Self::try_take(folder.join(name)))
        };
        let attempt = || match take() {
            Ok(None) => interrupt.check().and_then(|()| in_time()).err().map(Err),
            taken => taken.map_err(unusable).transpose(),
        };
        poll(clock, WAIT_LIMIT, attempt).unwrap_or_else(|| {
            let message =
                format!("another vent call has held {what} for {} s", WAIT_LIMIT.as_secs());
            Err(Problem::failed(ErrorKind::QueueTimeout, message)
                .hint("let that call end, or stop it"))
        })
    }

    /// Nothing if another process has it.
    pub fn try_take(path: PathBuf) -> io::Result<Option<Self>> {
        require_private(&path.with_file_name(""))?;
        let file = File::options().create(true).append(true).open(&path)?;
        match flock(&file, FlockOperation::NonBlockingLockExclusive) {
            Err(rustix::io::Errno::WOULDBLOCK) => return Ok(None),
            locked => locked?,
        }
        // The last holder may have removed the file between the two calls above.
        let inode = file.metadata()?.ino();
        Ok(fs::metadata(&path)
            .is_ok_and(|now| now.ino() == inode)
            .then(|| Self { path, _file: file }))
    }
}

impl Drop for ProcessLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::clock::SimulatedClock;

    #[test]
    fn a_lock_is_held_by_one_at_a_time_and_leaves_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let take = || ProcessLock::try_take(folder.path().join("app")).unwrap();
        let first = take();
        assert!(first.is_some() && take().is_none());
        drop(first);
        assert!(take().is_some());
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }

    #[test]
    fn a_holder_that_comes_straight_back_waits_behind_a_waiter() {
        struct OnSleep<F>(F);
        impl<F: Fn() + Send + Sync> Clock for OnSleep<F> {
            fn now(&self) -> Duration {
                Duration::ZERO
            }
            fn sleep(&self, _: Duration) {
                self.0();
            }
        }
        let folder = tempfile::tempdir().unwrap();
        let take = |clock: &dyn Clock| {
            ProcessLock::in_folder(folder.path(), "app", "it", clock, &Interrupt::default())
        };
        let held = std::sync::Mutex::new(take(&SimulatedClock::default()).ok());
        let come_back = || {
            drop(held.lock().unwrap().take().unwrap());
            assert!(take(&SimulatedClock::default()).is_err());
        };
        assert!(take(&OnSleep(come_back)).is_ok() && held.lock().unwrap().is_none());
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
