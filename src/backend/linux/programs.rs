//! Starting a program, and finding out how a running one was started.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use procfs::process::Process;

use crate::backend::{AppVersion, Error, Launch, Permit, Result};
use crate::process::{output_of, state};

pub fn process(pid: u32) -> Option<Process> {
    Process::new(pid as i32).ok()
}

pub fn is_running(pid: u32) -> bool {
    state(pid).is_some_and(|state| !matches!(state, 'Z' | 'X'))
}

pub fn cannot_start(program: &Path, error: &std::io::Error) -> Error {
    let name = program.file_name().unwrap_or_default().display();
    Error::Unsupported(format!("cannot start {name}: {error}"))
}

/// Starts a program that outlives vent.
pub fn launch(permit: Permit<Launch>) -> Result<u32> {
    let launch = permit.into_inner();
    let mut child =
        command(&launch).spawn().map_err(|error| cannot_start(&launch.program, &error))?;
    let pid = child.id();
    std::thread::spawn(move || child.wait());
    Ok(pid)
}

/// A command in a process group of its own, so that Ctrl-C reaches vent alone.
pub fn command(launch: &Launch) -> Command {
    let mut command = Command::new(&launch.program);
    if let Some((name, rest)) = launch.arguments.split_first() {
        command.arg0(name).args(rest);
    }
    command.env_clear().envs(launch.environment.iter().cloned()).current_dir(&launch.folder);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    command
}

/// How a running program was started, so that it can be started again.
pub fn launch_of_running(pid: u32) -> Option<Launch> {
    let process = process(pid)?;
    // procfs would drop empty arguments, and refuse those that are not UTF-8.
    let words = |file: &str| -> Option<Vec<Vec<u8>>> {
        let mut bytes = Vec::new();
        process.open_relative(file).ok()?.read_to_end(&mut bytes).ok()?;
        let trimmed = &bytes[..bytes.iter().rposition(|&byte| byte != 0)? + 1];
        Some(trimmed.split(|&byte| byte == 0).map(<[u8]>::to_vec).collect())
    };
    let program = process.exe().ok().filter(|path| path.exists())?;
    let mut arguments = words("cmdline")?;
    // Chromium rewrites its command line as one string, over the top of its environment.
    let is_rewritten = matches!(&arguments[..], [only] if only.windows(3).any(|w| w == b" --"));
    if is_rewritten {
        arguments = split_command_line(&arguments[0]);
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
        folder: process.cwd().ok().filter(|path| path.is_dir())?,
        ..Launch::default()
    })
}

/// Splits at spaces, except those inside the path of a file that exists.
fn split_command_line(line: &[u8]) -> Vec<Vec<u8>> {
    const MAX_WORDS_IN_PATH: usize = 16;
    let words: Vec<&[u8]> = line.split(|&byte| byte == b' ').collect();
    let names_a_file = |argument: &[u8]| {
        let start =
            argument.iter().take_while(|&&byte| byte != b' ').position(|&byte| byte == b'/');
        start.is_some_and(|start| Path::new(OsStr::from_bytes(&argument[start..])).exists())
    };
    let mut arguments = Vec::new();
    let mut rest = &words[..];
    while !rest.is_empty() {
        let joined = |count: usize| rest[..count].join(&b' ');
        let most = rest.len().min(MAX_WORDS_IN_PATH);
        let count = (2..=most).rfind(|&count| names_a_file(&joined(count))).unwrap_or(1);
        arguments.push(joined(count));
        rest = &rest[count..];
    }
    arguments
}

/// Whether the program is whatever its arguments make it.
pub fn is_interpreter(program: &Path) -> bool {
    const FAMILIES: [&str; 5] = ["python", "perl", "ruby", "gjs", "java"];
    const OTHERS: [&str; 11] =
        ["node", "electron", "sh", "bash", "dash", "lua", "wish", "tclsh", "mono", "dotnet", "php"];
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    FAMILIES.iter().any(|family| name.starts_with(family)) || OTHERS.contains(&name)
}

/// The paths of the files that a process has mapped into memory.
pub fn mapped_files(pid: u32) -> Vec<String> {
    let mut maps = Vec::new();
    let file = process(pid).and_then(|process| process.open_relative("maps").ok());
    file.into_iter().for_each(|mut file| drop(file.read_to_end(&mut maps)));
    let path = |line: &str| Some(format!("/{}", line.split_once(" /")?.1));
    String::from_utf8_lossy(&maps).lines().filter_map(path).collect()
}

/// Chromium overwrites its environment, but maps the strings of its language.
fn chromium_locale(pid: u32) -> Option<String> {
    let locale = |path: &String| {
        Some(path.rsplit_once("/locales/")?.1.strip_suffix(".pak")?.replace('-', "_"))
    };
    mapped_files(pid).iter().find_map(locale)
}

/// The file that an interpreter runs.
fn script_of(launch: &Launch) -> Option<PathBuf> {
    let words = launch.arguments.iter().skip(1).filter(|_| is_interpreter(&launch.program));
    words.map(|word| launch.folder.join(word)).find(|path| path.is_file())
}

pub fn locale_of(launch: &Launch) -> String {
    let variable = |name: &str| {
        launch.environment.iter().find(|(key, value)| key == name && !value.is_empty())
    };
    let found = ["LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(variable);
    found.map(|(_, value)| value.to_string_lossy().into_owned()).unwrap_or_default()
}

pub fn app_version_of(pid: u32) -> AppVersion {
    let Some(launch) = launch_of_running(pid) else { return AppVersion::default() };
    // An interpreter's version is not that of the script which it runs.
    let version = (!is_interpreter(&launch.program)).then(|| version_of(&launch.program));
    AppVersion {
        version: version.unwrap_or_default(),
        locale: chromium_locale(pid).unwrap_or_else(|| locale_of(&launch)),
        program: script_of(&launch).unwrap_or(launch.program),
    }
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_rewritten_command_line_keeps_its_paths_with_spaces() {
        let folder = tempfile::tempdir().unwrap();
        let profile = folder.path().join("My Work Profile");
        std::fs::create_dir(&profile).unwrap();
        let option = format!("--user-data-dir={}", profile.display());
        let words =
            super::split_command_line(format!("browser {option} page.html --new").as_bytes());
        assert_eq!(words, ["browser", &option, "page.html", "--new"].map(str::as_bytes));
    }
}
