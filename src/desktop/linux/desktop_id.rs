//! Finds the desktop id of a running program: the name of its `.desktop` file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The desktop id for each program name.
static LAUNCHERS: LazyLock<HashMap<String, String>> = LazyLock::new(launchers);

pub fn of(pid: u32) -> Option<String> {
    let command = std::fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    let command = String::from_utf8_lossy(&command);
    let mut programs = command.split(['\0', ' ']).take(2).filter_map(file_name);
    let first = programs.next()?;
    // An interpreter's own launcher is not that of the script which it runs.
    let is_interpreter = crate::desktop::process::is_interpreter(Path::new(&first));
    LAUNCHERS.get(&if is_interpreter { programs.next()? } else { first }).cloned()
}

fn file_name(path: &str) -> Option<String> {
    Some(Path::new(path).file_name()?.to_string_lossy().to_lowercase())
}

fn launchers() -> HashMap<String, String> {
    let system =
        std::env::var_os("XDG_DATA_DIRS").unwrap_or_else(|| "/usr/local/share:/usr/share".into());
    let own = std::env::var_os("XDG_DATA_HOME").map(PathBuf::from);
    let own = own.or_else(|| Some(std::env::home_dir()?.join(".local/share")));
    let folders = own.into_iter().chain(std::env::split_paths(&system));
    let files = folders
        .filter_map(|folder| folder.join("applications").read_dir().ok())
        .flatten()
        .flatten();
    let mut found: Vec<(usize, String, String)> =
        files.filter_map(|file| launcher(&file.path())).collect();
    // The launcher with the fewest options is the app's main one.
    found.sort_by(|a, b| b.cmp(a));
    found.into_iter().map(|(_, id, program)| (program, id)).collect()
}

fn launcher(file: &Path) -> Option<(usize, String, String)> {
    let id = file.file_name()?.to_str()?.strip_suffix(".desktop")?;
    let text =
        std::fs::read_to_string(file).ok().filter(|text| !text.contains("\nNoDisplay=true"))?;
    let mut words = text.lines().find_map(|line| line.strip_prefix("Exec="))?.split_whitespace();
    let program = file_name(words.next()?.trim_matches('"'))?;
    Some((words.filter(|word| !word.starts_with('%')).count(), id.to_owned(), program))
}
