//! What the system, and not the app, knows about an app.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use procfs::process::{FDTarget, Process};

use super::{Session, desktop_id, programs};
use crate::backend::RawInput;
use crate::backend::x11::{self, Display};
use crate::backend::{AppInfo, Error, Image, Launch, Result};
use crate::base::text::sha256_hex;
use crate::process::{self, within};

const NOTIFYING_LIMIT: Duration = Duration::from_secs(5);
/// An opener that has not failed by then may stay for as long as the app does.
const OPENING_LIMIT: Duration = Duration::from_secs(1);

fn stamped(shown: &Path, real: &Path) -> Option<String> {
    let file = std::fs::metadata(real).ok()?;
    Some(format!(
        "{} ({} {} {}.{})",
        shown.display(),
        file.ino(),
        file.len(),
        file.mtime(),
        file.mtime_nsec()
    ))
}

pub fn identity_of(app: &AppInfo) -> Result<String> {
    let identity = || {
        let launch = programs::launch_of_running(app.pid)?;
        let link = format!("/proc/{}/exe", app.pid);
        let program = stamped(&launch.program, Path::new(&link))?;

        if !programs::is_interpreter(&launch.program) {
            return Some(program);
        }
        // An option before the script may name other code, and with no script the arguments are the code.
        let words = launch.arguments.get(1..)?;
        let script = words.iter().position(|word| launch.folder.join(word).exists());
        let options = sha256_hex(
            words[..script.unwrap_or(words.len())].join("\0".as_ref()).as_encoded_bytes(),
        );
        let file = script.map(|at| {
            launch
                .folder
                .join(&words[at])
                .canonicalize()
                .ok()
                .and_then(|path| stamped(&path, &path))
        });
        Some(format!("{program} {} {}", &options[..16], file.unwrap_or(Some(String::new()))?))
    };
    identity().ok_or_else(|| {
        Error::Unsupported(
            "the app's program cannot be read, or has changed since it started".to_owned(),
        )
    })
}

/// A browser's sockets belong to its helpers. Any other child may be an app of its own.
pub fn connections_of(app: &AppInfo) -> Result<Vec<String>> {
    let process = Process::new(app.pid as i32).map_err(|_| Error::AppGone)?;
    let program = process.exe().ok();
    let mut others: Vec<Process> = procfs::process::all_processes()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|other| other.exe().ok() == program)
        .collect();
    let mut family = vec![process];
    while let Some(at) = others.iter().position(|other| {
        other.stat().is_ok_and(|stat| family.iter().any(|known| known.pid == stat.ppid))
    }) {
        family.push(others.swap_remove(at));
    }
    let unreadable =
        |_| Error::Unsupported("the system does not show this app's sockets".to_owned());
    family[0].fd().map_err(unreadable)?;
    let socket = |target| if let FDTarget::Socket(inode) = target { Some(inode) } else { None };
    let sockets: HashSet<u64> = family
        .iter()
        .flat_map(Process::fd)
        .flatten()
        .flatten()
        .filter_map(|fd| socket(fd.target))
        .collect();
    let tcp = [family[0].tcp(), family[0].tcp6()].into_iter().flatten().flatten().map(|socket| {
        (
            socket.inode,
            "tcp",
            socket.local_address,
            socket.remote_address,
            format!(" {:?}", socket.state),
        )
    });
    let udp = [family[0].udp(), family[0].udp6()].into_iter().flatten().flatten().map(|socket| {
        (socket.inode, "udp", socket.local_address, socket.remote_address, String::new())
    });
    let lines = tcp.chain(udp).filter(|(inode, ..)| sockets.contains(inode)).map(
        |(_, kind, local, remote, state)| {
            let peer = if remote.port() == 0 { String::new() } else { format!("->{remote}") };
            format!("{kind} {local}{peer}{}", state.to_lowercase())
        },
    );
    Ok(lines.collect())
}

fn display() -> Result<Display> {
    Display::connect(&Session::from_environment().display).map_err(|error| Error::Denied {
        cause: error.to_string(),
        remedy: "start vent in an X11 session, or run `vent agent` there".to_owned(),
    })
}

/// Xwayland's screen has only its own apps, and its keys reach no other.
fn whole_desktop() -> Result<Display> {
    match Session::from_environment().wayland {
        Some(_) => Err(Error::Unsupported("under Wayland, vent can neither see nor send input to the whole desktop; name an app instead".to_owned())),
        None => display(),
    }
}

pub fn prompt(question: &str, detail: &str) -> Result<bool> {
    x11::prompt(&Session::from_environment().display, question, detail)
}

pub fn clipboard_holds_password() -> Result<bool> {
    x11::clipboard_holds_password(&Session::from_environment().display).ok_or(Error::Busy)
}

pub fn front_pid() -> Result<Option<u32>> {
    display()?.focused_pid()
}

pub fn screen_picture() -> Result<Image> {
    x11::image(&whole_desktop()?)
}

pub fn input(input: RawInput) -> Result<()> {
    let display = whole_desktop()?;
    x11::send_raw(&display, input)?;
    // Otherwise the next call could find the app as it was before the input.
    if let Some(focus) = display.focus(0) {
        display.drain(focus.window);
    }
    Ok(())
}

pub fn start_of(pid: u32) -> Result<u64> {
    // A thread has a folder too, and a signal to it goes to its whole process.
    let process = Process::new(pid as i32)
        .ok()
        .filter(|process| process.status().is_ok_and(|status| status.tgid == process.pid));
    process
        .and_then(|process| process.stat().ok())
        .filter(|stat| stat.state != 'Z')
        .map(|stat| stat.starttime)
        .ok_or(Error::ProcessGone)
}

pub fn notify(title: &str, message: &str) -> Result<()> {
    let mut note = notify_rust::Notification::new();
    // The body is markup to most notification services.
    note.appname("vent")
        .summary(title)
        .body(&message.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"));
    let shown =
        within(NOTIFYING_LIMIT, move || note.show().map(drop).map_err(|error| error.to_string()))
            .ok_or(Error::Busy)?;
    shown.map_err(|error| Error::Denied {
        cause: format!("no notification service took it: {error}"),
        remedy: "start one, such as dunst".to_owned(),
    })
}

pub fn open(target: &str, is_app: bool) -> Result<()> {
    let opener = |words: &[&str]| {
        let program = which::which(words[0]).ok()?;
        let arguments = words.iter().map(Into::into).collect();
        Some(Launch {
            program,
            arguments,
            environment: std::env::vars_os().collect(),
            folder: "/".into(),
            ..Launch::default()
        })
    };
    let launch = match is_app {
        true => {
            desktop_id::launch_by_name(target).ok_or("no installed app has that name or desktop id")
        }
        false => opener(&["xdg-open", target])
            .or_else(|| opener(&["gio", "open", target]))
            .ok_or("this desktop has neither xdg-open nor gio"),
    };
    let launch = launch.map_err(|why| Error::Unsupported(why.to_owned()))?;
    let mut child = programs::command(&launch)
        .spawn()
        .map_err(|error| programs::cannot_start(&launch.program, &error))?;
    match process::wait(&mut child, OPENING_LIMIT, || false).ok().flatten() {
        Some(status) if !status.success() => {
            return Err(Error::Unsupported(format!(
                "{} failed, with {status}",
                launch.program.display()
            )));
        }
        Some(_) => {}
        None => drop(std::thread::spawn(move || child.wait())),
    }
    Ok(())
}
