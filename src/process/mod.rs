//! Child processes with deadlines, their clean-up, and locks between vent processes.

pub mod lock;
pub mod reaper;

use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rustix::process::Pid;
use wait_timeout::ChildExt;

/// Far longer than a package query or a locale build takes.
const HELPER_LIMIT: Duration = Duration::from_secs(60);
const CANCEL_CHECK_INTERVAL: Duration = Duration::from_millis(20);

/// Waits for a child to exit. Returns `None`, with the child still running, at `limit` or once cancelled.
pub fn wait(
    child: &mut Child,
    limit: Duration,
    is_cancelled: impl Fn() -> bool,
) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    // `wait_timeout` closes the child's input, which some children take as a request to exit.
    let _input = child.stdin.take();
    loop {
        let status = child.wait_timeout(CANCEL_CHECK_INTERVAL.min(limit))?;
        if status.is_some() || start.elapsed() >= limit || is_cancelled() {
            return Ok(status);
        }
    }
}

/// Like [`wait`], but kills a child that has not exited, and the process group that it leads.
pub fn wait_or_kill(
    child: &mut Child,
    limit: Duration,
    is_cancelled: impl Fn() -> bool,
) -> Option<ExitStatus> {
    let status = wait(child, limit, is_cancelled).ok().flatten();
    if status.is_none() {
        // This fails, harmlessly, for a child that leads no group.
        let _ = rustix::process::kill_process_group(
            Pid::from_child(child),
            rustix::process::Signal::KILL,
        );
        let _ = child.kill().and_then(|()| child.wait());
    }
    status
}

/// A helper program's standard output, if it succeeds in time.
pub fn output_of(command: &mut Command) -> Option<String> {
    let (succeeded, text) = run_helper(command, false)?;
    succeeded.then_some(text)
}

/// Whether a helper program succeeded, and both of its outputs. `None` if it cannot be run in time.
pub fn combined_output(words: &[&str]) -> Option<(bool, String)> {
    run_helper(Command::new(words.first()?).args(&words[1..]), true)
}

fn run_helper(command: &mut Command, with_stderr: bool) -> Option<(bool, String)> {
    // A file, because a full pipe would block the child.
    let mut log = tempfile::tempfile().ok()?;
    let stderr = if with_stderr { log.try_clone().ok()?.into() } else { Stdio::null() };
    let mut child =
        command.stdin(Stdio::null()).stdout(log.try_clone().ok()?).stderr(stderr).spawn().ok()?;
    let status = wait_or_kill(&mut child, HELPER_LIMIT, || false)?;
    let mut bytes = Vec::new();
    log.rewind().and_then(|()| log.read_to_end(&mut bytes)).ok()?;
    Some((status.success(), String::from_utf8_lossy(&bytes).into_owned()))
}

/// Gives up on blocking work after `limit`. The work is left to end by itself.
pub fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    type Job = Box<dyn FnOnce() + Send>;
    // To start a thread takes longer than most such work, so each caller keeps one for as long as it is not stuck.
    thread_local!(static WORKER: std::cell::Cell<Option<mpsc::Sender<Job>>> = const { std::cell::Cell::new(None) });
    let worker = WORKER.try_with(std::cell::Cell::take).ok().flatten().unwrap_or_else(|| {
        let (worker, jobs) = mpsc::channel::<Job>();
        std::thread::spawn(move || jobs.into_iter().for_each(|job| job()));
        worker
    });
    let (sender, receiver) = mpsc::channel();
    worker.send(Box::new(move || _ = sender.send(work()))).ok()?;
    let answer = receiver.recv_timeout(limit).ok()?;
    let _ = WORKER.try_with(|kept| kept.set(Some(worker)));
    Some(answer)
}

/// The kernel's letter for a process's state, such as `T` for stopped. Only Linux reports it.
pub fn state(_pid: u32) -> Option<char> {
    #[cfg(target_os = "linux")]
    return Some(procfs::process::Process::new(_pid as i32).ok()?.stat().ok()?.state);
    #[cfg(not(target_os = "linux"))]
    None
}

/// Whether a signal ended the process. Only Linux tells, and only until its parent has collected it.
pub fn was_killed(_pid: u32) -> bool {
    #[cfg(target_os = "linux")]
    return procfs::process::Process::new(_pid as i32)
        .and_then(|process| process.stat())
        .is_ok_and(|stat| {
            stat.state == 'Z' && stat.exit_code.is_some_and(|status| status & 0x7f != 0)
        });
    #[cfg(not(target_os = "linux"))]
    false
}

pub fn group_of(pid: u32) -> Option<u32> {
    let group = rustix::process::getpgid(Some(Pid::from_raw(pid as i32)?)).ok()?;
    Some(group.as_raw_nonzero().get() as u32)
}
