//! Facts about an app that come from the system, and the user's prompts and controls for grants.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use super::sys::{host, panels};
use super::{grant, keyboard, obstacles, pixels, pointer, unsupported};
use crate::backend::RawInput;
use crate::backend::{AppInfo, Error, Image, Result};

const CODESIGN: &str = "/usr/bin/codesign";
const ANSWER_LIMIT: Duration = Duration::from_secs(60);

/// The on/off items of the menu-bar list.
pub trait Switches: Send {
    fn list(&self) -> Vec<(String, bool)>;
    /// Toggles the item at this index of the last list.
    fn flip(&self, at: usize);
    fn close(&self);
}

/// Anyone can sign with any identifier, so a team counts only under Apple's certificates.
fn signature(pid: &str) -> Option<String> {
    let (_, output) = host::run(&[CODESIGN, "-dvvv", pid]).filter(|(has_run, _)| *has_run)?;
    let field =
        |key: &str| output.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
    let holds =
        |rule: &str| host::run(&[CODESIGN, "--verify", rule, pid]).is_some_and(|(holds, _)| holds);
    let signer = match field("TeamIdentifier").filter(|team| *team != "not set") {
        Some(team) if holds("-R=anchor apple generic") => format!("team {team}"),
        _ if holds("-R=anchor apple") => "Apple".to_owned(),
        _ => format!("build {}", field("CDHash")?),
    };
    Some(format!("{} by {signer}", field("Identifier")?))
}

pub fn identity_of(app: &AppInfo) -> Result<String> {
    static KNOWN: LazyLock<Mutex<HashMap<(u32, u64), String>>> = LazyLock::new(Mutex::default);
    let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (app.pid, app.started);
    let earlier = known().get(&key).cloned();
    let identity = earlier
        .or_else(|| signature(&app.pid.to_string()))
        .ok_or_else(|| unsupported("the app has no code signature to tie a grant to"))?;
    if host::start_time(app.pid) != Some(app.started) {
        return Err(Error::AppGone);
    }
    known().insert(key, identity.clone());
    Ok(identity)
}

pub fn connections_of(app: &AppInfo) -> Result<Vec<String>> {
    // lsof fails if there are no connections. Each output line is a field's letter, then its value.
    let (_, output) =
        host::run(&["/usr/sbin/lsof", "-nP", "-a", "-p", &app.pid.to_string(), "-i", "-F", "fPnT"])
            .ok_or_else(|| unsupported("lsof cannot be run"))?;
    let describe = |entry: &str| {
        let field = |mark: &str| entry.lines().skip(1).find_map(|line| line.strip_prefix(mark));
        let line = format!("{} {} {}", field("P")?, field("n")?, field("TST=").unwrap_or_default());
        Some(line.trim_end().to_lowercase())
    };
    Ok(output.split("\nf").filter_map(describe).collect())
}

pub fn prompt(question: &str, detail: &str) -> Result<bool> {
    Ok(panels::alert(question.to_owned(), detail.to_owned(), ANSWER_LIMIT) == Some(true))
}

pub fn show_in_menu_bar(switches: Box<dyn Switches>) {
    panels::menu_bar(switches);
}

pub fn run(words: &[&str]) -> Option<(bool, String)> {
    host::run(words)
}

pub fn clipboard_holds_password() -> Result<bool> {
    super::clipboard::holds_password().ok_or(Error::Busy)
}

pub fn front_pid() -> Result<Option<u32>> {
    obstacles::require_session().map(|()| host::frontmost())
}

pub fn screen_picture() -> Result<Image> {
    obstacles::require_session().and_then(|()| pixels::main_screen())
}

pub fn input(input: RawInput) -> Result<()> {
    obstacles::require_session().and_then(|()| grant::require())?;
    match input {
        RawInput::Click { at, button, times } => pointer::click(at, button == 3, times),
        RawInput::Strokes(chords) => keyboard::send_to_front_app(&chords),
    }
}

pub fn start_of(pid: u32) -> Result<u64> {
    host::start_time(pid).ok_or(Error::ProcessGone)
}

fn run_checked(words: &[&str]) -> Result<()> {
    match host::run(words).ok_or(Error::Busy)? {
        (true, _) => Ok(()),
        (false, output) => Err(Error::Unsupported(output.trim().to_owned())),
    }
}

/// Uses osascript, because only an app bundle may post a notification directly.
pub fn notify(title: &str, message: &str) -> Result<()> {
    let script = "on run {heading, body}\ndisplay notification body with title heading\nend run";
    run_checked(&["/usr/bin/osascript", "-e", script, "--", title, message])
}

pub fn open(target: &str, is_app: bool) -> Result<()> {
    run_checked(&["/usr/bin/open", if is_app { "-a" } else { "--" }, target])
}
