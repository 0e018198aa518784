//! Processes: starting them, watching them and holding them back.

use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use rustix::process::{Pid, Signal};

use super::{Edition, Effect, Error, Launch, Permit, Result};

/// Far longer than a package query or a locale build takes.
const HELPER_LIMIT: Duration = Duration::from_secs(60);

/// A command in a process group of its own, so that Ctrl-C reaches vent alone.
pub(super) fn command(launch: &Launch) -> Command {
    let mut command = Command::new(&launch.program);
    if let Some((name, rest)) = launch.arguments.split_first() {
        command.arg0(name).args(rest);
    }
    command.env_clear().envs(launch.environment.iter().cloned()).current_dir(&launch.folder);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    command
}

pub(super) fn launch_of(permit: Permit) -> Result<Launch> {
    match permit.into_effect() {
        Effect::Launch(launch) => Ok(launch),
        _ => Err(Error::Unsupported("the permit is not one to launch a program".to_owned())),
    }
}

pub(super) fn cannot_start(program: &Path, error: &std::io::Error) -> Error {
    let name = program.file_name().unwrap_or_default().display();
    Error::Unsupported(format!("cannot start {name}: {error}"))
}

/// Starts a program that outlives vent.
pub fn launch(permit: Permit) -> Result<Child> {
    let launch = launch_of(permit)?;
    command(&launch).spawn().map_err(|error| cannot_start(&launch.program, &error))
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

/// Gives up on blocking work after `limit`. The work is left to end by itself.
pub(super) fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(work()));
    receiver.recv_timeout(limit).ok()
}

/// The fields of `/proc/PID/stat` that follow the name: state, parent, group and so on.
fn status(pid: u32) -> Option<Vec<String>> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(stat.rsplit_once(')')?.1.split_whitespace().map(str::to_owned).collect())
}

fn state(pid: u32) -> Option<String> {
    status(pid)?.into_iter().next()
}

pub fn is_running(pid: u32) -> bool {
    state(pid).is_some_and(|state| state != "Z" && state != "X")
}

pub fn group_of(pid: u32) -> Option<u32> {
    status(pid)?.get(2)?.parse().ok()
}

/// How a running program was started, so that it can be started again.
pub fn launch_of_running(pid: u32) -> Option<Launch> {
    use std::ffi::OsString;
    use std::os::unix::ffi::OsStringExt;
    let words = |file: &str| -> Option<Vec<Vec<u8>>> {
        let bytes = std::fs::read(format!("/proc/{pid}/{file}")).ok()?;
        let trimmed = &bytes[..bytes.iter().rposition(|&byte| byte != 0)? + 1];
        Some(trimmed.split(|&byte| byte == 0).map(<[u8]>::to_vec).collect())
    };
    let program =
        std::fs::read_link(format!("/proc/{pid}/exe")).ok().filter(|path| path.exists())?;
    let mut arguments = words("cmdline")?;
    // Chromium rewrites its command line as one string, over the top of its environment.
    let is_rewritten = matches!(&arguments[..], [only] if only.windows(3).any(|w| w == b" --"));
    if is_rewritten {
        arguments = arguments[0].split(|&byte| byte == b' ').map(<[u8]>::to_vec).collect();
    }
    let pair = |entry: Vec<u8>| {
        let (name, value) = entry.split_at(entry.iter().position(|&byte| byte == b'=')?);
        Some((OsString::from_vec(name.to_vec()), OsString::from_vec(value[1..].to_vec())))
    };
    let environment = match words("environ").filter(|_| !is_rewritten) {
        Some(entries) => entries.into_iter().filter_map(pair).collect(),
        None => std::env::vars_os().chain([("ACCESSIBILITY_ENABLED".into(), "1".into())]).collect(),
    };
    Some(Launch {
        program,
        arguments: arguments.into_iter().map(OsString::from_vec).collect(),
        environment,
        folder: std::fs::read_link(format!("/proc/{pid}/cwd")).ok().filter(|path| path.is_dir())?,
    })
}

pub fn is_interpreter(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    ["python", "perl", "ruby", "gjs", "java"].iter().any(|known| name.starts_with(known))
}

pub fn edition_of(pid: u32) -> Edition {
    let Some(launch) = launch_of_running(pid) else { return Edition::default() };
    let variable = |name: &str| {
        let (_, value) =
            launch.environment.iter().find(|(own, value)| own == name && !value.is_empty())?;
        Some(value.to_string_lossy().into_owned())
    };
    // An interpreter's version is not that of the script which it runs.
    let version = (!is_interpreter(&launch.program)).then(|| version_of(&launch.program));
    let locale = ["LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(variable);
    Edition { version: version.unwrap_or_default(), locale: locale.unwrap_or_default() }
}

/// The version of the package that holds a program. Asking the program could open a window.
fn version_of(program: &Path) -> String {
    let ask = |tool: &str, words: &[&str], subject: &std::ffi::OsStr| {
        output_of(Command::new(tool).args(words).arg(subject))
    };
    let program = program.canonicalize().unwrap_or_else(|_| program.to_owned());
    let debian = || {
        let owner = ask("dpkg-query", &["--search"], program.as_os_str())?;
        ask("dpkg-query", &["--show", "--showformat=${Version}"], owner.split(':').next()?.as_ref())
    };
    (debian().or_else(|| ask("rpm", &["-qf", "--qf", "%{VERSION}"], program.as_os_str())))
        .map(|version| version.trim().to_owned())
        .unwrap_or_default()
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
        let leader = Pid::from_raw(group as i32).filter(|_| group > 1).ok_or(Error::Gone("app"))?;
        let signal = move |signal| rustix::process::kill_process_group(leader, signal);
        signal(Signal::STOP).map_err(|_| Error::Gone("app"))?;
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
