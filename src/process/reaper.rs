//! Owns a folder and the processes that were started for it, and removes them even if vent is killed.

use std::cell::RefCell;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{fs, io};

use rustix::process::{Pid, WaitId, WaitIdOptions, WaitOptions, waitid, waitpgid};

/// Set to the folder, it marks a process that has left its group.
pub const MARKER: &str = "VENT_SANDBOX";

/// A separate process does the removing, because a killed one cannot clean up after itself.
pub struct Reaper {
    folder: PathBuf,
    watcher: Child,
    /// Reaped only at the end, so that no listed process id can pass to a stranger.
    children: RefCell<Vec<Child>>,
}

impl Reaper {
    pub fn start() -> io::Result<Self> {
        // The folder holds sockets, whose paths have room for about a hundred bytes.
        let temporary = Some(std::env::temp_dir())
            .filter(|path| path.is_absolute() && path.as_os_str().len() < 50);
        let mut builder = tempfile::Builder::new();
        builder.prefix("vent-").permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.tempdir_in(temporary.unwrap_or_else(|| "/tmp".into()))?;
        fs::create_dir(folder.path().join("groups"))?;
        let watcher = Command::new("/bin/sh")
            .args(["-c", include_str!("reaper.sh"), "vent-reaper"])
            .arg(folder.path())
            .env_clear()
            .env("PATH", format!("/usr/bin:/bin:{}", std::env::var("PATH").unwrap_or_default()))
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { folder: folder.keep(), watcher, children: RefCell::default() })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Starts a command that leads its own process group, and returns its id and its output.
    pub fn spawn(
        &self,
        command: &mut Command,
    ) -> io::Result<(u32, Option<std::process::ChildStdout>)> {
        let mut child = command.spawn()?;
        let started = (child.id(), child.stdout.take());
        self.children.borrow_mut().push(child);
        self.end_later(started.0).map(|()| started)
    }

    /// Has the process group with this leader ended with the rest.
    pub fn end_later(&self, leader: u32) -> io::Result<()> {
        fs::write(self.folder.join("groups").join(leader.to_string()), "")
    }

    /// How the last one ended, once it has: by its code, or by none if a signal did it. It is not reaped.
    pub fn ending(&self) -> Option<Option<i32>> {
        let child = Pid::from_child(self.children.borrow().last()?);
        let how = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        waitid(WaitId::Pid(child), how)
            .map_or(Some(None), |status| status.map(|status| status.exit_status()))
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        // Waiting closes the watcher's input, and its script ends within a few seconds.
        let _ = self.watcher.wait();
        for child in self.children.get_mut() {
            let _ = child.kill();
            let _ = child.wait();
            let group = Pid::from_child(child);
            while let Ok(Some(_)) = waitpgid(group, WaitOptions::NOHANG) {}
        }
    }
}
