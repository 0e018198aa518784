//! Processes: asking helper programs, and holding a group back.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use rustix::process::{Pid, Signal};

use super::{Effect, Error, Launch, Permit, Result};
use crate::base::clock::{SystemClock, poll};

/// Far longer than a package query or a locale build takes.
const HELPER_LIMIT: Duration = Duration::from_secs(60);

pub(super) fn launch_of(permit: Permit) -> Result<Launch> {
    match permit.into_effect() {
        Effect::Launch(launch) => Ok(launch),
        _ => Err(Error::Unsupported("the permit is not one to launch a program".to_owned())),
    }
}

/// What a helper program prints, if it succeeds in time.
pub fn output_of(command: &mut Command) -> Option<String> {
    let piped = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = piped.spawn().ok()?;
    let mut stdout = child.stdout.take()?;
    let text = within(HELPER_LIMIT, move || {
        let mut text = String::new();
        stdout.read_to_string(&mut text).ok().map(|_| text)
    });
    if text.is_none() {
        let _ = child.kill();
    }
    let succeeded = child.wait().ok()?.success();
    text.flatten().filter(|_| succeeded)
}

/// Whether a helper program succeeded, and all that it said. Nothing if it cannot be run in time.
pub fn said_by(words: &[&str]) -> Option<(bool, String)> {
    let mut log = tempfile::tempfile().ok()?;
    let mut text = Vec::new();
    let mut command = Command::new(words.first()?);
    command
        .args(&words[1..])
        .stdin(Stdio::null())
        .stdout(log.try_clone().ok()?)
        .stderr(log.try_clone().ok()?);
    let mut child = command.spawn().ok()?;
    let Some(status) =
        poll(&SystemClock::default(), HELPER_LIMIT, || child.try_wait().ok().flatten())
    else {
        return child.kill().and_then(|()| child.wait()).ok().and(None);
    };
    log.rewind().and_then(|()| log.read_to_end(&mut text)).ok()?;
    Some((status.success(), String::from_utf8_lossy(&text).into_owned()))
}

/// Gives up on blocking work after `limit`. The work is left to end by itself.
pub(super) fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(work()));
    receiver.recv_timeout(limit).ok()
}

/// The fields of `/proc/PID/stat` that follow the name: state, parent, group. A Mac has none.
fn status(pid: u32) -> Option<Vec<String>> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(stat.rsplit_once(')')?.1.split_whitespace().map(str::to_owned).collect())
}

pub(super) fn state(pid: u32) -> Option<String> {
    status(pid)?.into_iter().next()
}

pub fn group_of(pid: u32) -> Option<u32> {
    status(pid)?.get(2)?.parse().ok()
}

/// Starves a process group until it is finished or dropped. The group is always left running.
pub struct Throttle {
    stop: Option<mpsc::Sender<()>>,
    worker: Option<JoinHandle<u32>>,
}

impl Throttle {
    pub fn start(permit: Permit) -> Result<Self> {
        let Effect::Throttle { group, pause, run, times } = permit.into_effect() else {
            return Err(Error::Unsupported("the permit is not one to throttle".to_owned()));
        };
        let leader = Pid::from_raw(group as i32).filter(|_| group > 1).ok_or(Error::AppGone)?;
        let signal = move |signal| rustix::process::kill_process_group(leader, signal);
        signal(Signal::STOP).map_err(|_| Error::AppGone)?;
        let (stop, stopped) = mpsc::channel();
        let worker = std::thread::spawn(move || {
            let goes_on = |span| stopped.recv_timeout(span) == Err(RecvTimeoutError::Timeout);
            let mut seen_stopped = 0;
            for _ in 0..times {
                let _ = signal(Signal::STOP);
                let is_wanted = goes_on(pause);
                seen_stopped += u32::from(state(group).as_deref() == Some("T"));
                let _ = signal(Signal::CONT);
                if !is_wanted || !goes_on(run) {
                    break;
                }
            }
            let _ = signal(Signal::CONT);
            seen_stopped
        });
        Ok(Self { stop: Some(stop), worker: Some(worker) })
    }

    /// Lets the group go, and says how often the kernel showed it stopped.
    pub fn finish(&mut self) -> u32 {
        self.stop.take();
        self.worker.take().and_then(|worker| worker.join().ok()).unwrap_or(0)
    }
}

impl Drop for Throttle {
    fn drop(&mut self) {
        self.finish();
    }
}
