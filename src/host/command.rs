//! Runs a program with a deadline and an output limit, then kills any processes that it left.

use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::backend::Permit;
use crate::base::clock::{Interrupt, SystemClock, poll};
use crate::base::{ErrorKind, Problem, Result};
use crate::process::reaper::{MARKER, Reaper};

/// How long to wait for the pipes to close. Only a process that escaped the reaper holds one open.
const DRAINING_LIMIT: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct Invocation {
    pub program: PathBuf,
    /// All of argv, the program's own name included.
    pub arguments: Vec<String>,
    pub input: String,
    pub folder: PathBuf,
    pub search_path: String,
    pub limit: Duration,
    /// The limit for each of stdout and stderr.
    pub max_bytes: usize,
}

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ran {
    /// `None` if a signal or the deadline ended the program.
    pub code: Option<i32>,
    pub timed_out: bool,
    pub stdout: String,
    pub stderr: String,
    pub truncated: bool,
}

/// Keeps one extra byte to detect truncation, and drains the rest so that the program never blocks.
fn collect(mut pipe: io::PipeReader, max_bytes: usize) -> (Arc<Mutex<Vec<u8>>>, JoinHandle<()>) {
    let kept = Arc::new(Mutex::new(Vec::new()));
    let mut piece = vec![0; 1 << 16];
    let shared = Arc::clone(&kept);
    let read = move || {
        while let Ok(length @ 1..) = pipe.read(&mut piece) {
            let mut kept = shared.lock().unwrap_or_else(PoisonError::into_inner);
            let room = max_bytes.saturating_add(1) - kept.len();
            kept.extend(&piece[..length.min(room)]);
        }
    };
    (kept, std::thread::spawn(read))
}

fn watch(invocation: &Invocation, interrupt: &Interrupt) -> io::Result<Ran> {
    let reaper = Reaper::start()?;
    let mut input = tempfile::tempfile()?;
    let (out, to_out) = io::pipe()?;
    let (err, to_err) = io::pipe()?;
    input.write_all(invocation.input.as_bytes()).and_then(|()| input.rewind())?;
    let mut command = Command::new(&invocation.program);
    command
        .arg0(&invocation.arguments[0])
        .args(&invocation.arguments[1..])
        .current_dir(&invocation.folder)
        .process_group(0);
    command
        .env("PATH", &invocation.search_path)
        .env(MARKER, reaper.folder())
        .env_remove("ANTHROPIC_API_KEY");
    reaper.spawn(command.stdin(input).stdout(to_out).stderr(to_err))?;
    drop(command);
    let outputs = [out, err].map(|pipe| collect(pipe, invocation.max_bytes));
    let clock = SystemClock::default();
    let ended =
        poll(&clock, invocation.limit, || reaper.ending().or(interrupt.is_set().then_some(None)));
    drop(reaper);
    poll(&clock, DRAINING_LIMIT, || {
        outputs.iter().all(|(_, reader)| reader.is_finished()).then_some(())
    });
    let outputs = outputs
        .map(|(kept, _)| std::mem::take(&mut *kept.lock().unwrap_or_else(PoisonError::into_inner)));
    let truncated = outputs.iter().any(|bytes| bytes.len() > invocation.max_bytes);
    let [stdout, stderr] = outputs.map(|bytes| {
        String::from_utf8_lossy(&bytes[..bytes.len().min(invocation.max_bytes)]).into_owned()
    });
    Ok(Ran { code: ended.flatten(), timed_out: ended.is_none(), stdout, stderr, truncated })
}

pub fn run(permit: Permit<Invocation>, interrupt: &Interrupt) -> Result<Ran> {
    let invocation = permit.into_inner();
    watch(&invocation, interrupt).map_err(|error| {
        Problem::failed(
            ErrorKind::StartFailed,
            format!("cannot run {}: {error}", invocation.program.display()),
        )
        .hint("check the program and the folder")
    })
}
