//! Throttles a process group's CPU time with SIGSTOP and SIGCONT.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use rustix::process::{Pid, Signal};

use crate::backend::{Error, Permit, Result};
use crate::process::state;

/// Stop the group for `pause`, let it run for `run`, and repeat up to `times`.
pub struct Throttling {
    pub group: u32,
    pub pause: Duration,
    pub run: Duration,
    pub times: u32,
}

/// Throttles a process group until finished or dropped. The group is always left running.
pub struct Throttle {
    stop: Option<mpsc::Sender<()>>,
    worker: Option<JoinHandle<u32>>,
}

impl Throttle {
    pub fn start(permit: Permit<Throttling>) -> Result<Self> {
        let Throttling { group, pause, run, times } = permit.into_inner();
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
                seen_stopped += u32::from(state(group) == Some('T'));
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

    /// Resumes the group, and returns how many times the kernel reported it as stopped.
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
