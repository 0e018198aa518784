//! Runs the real binary in a temporary folder, away from any desktop.

pub mod mcp;
pub mod model;

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

pub struct Workspace(tempfile::TempDir);

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).expect("UTF-8 output");
        Self {
            code: output.status.code().unwrap_or(-1),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.out, self.err);
        self
    }

    /// Requires each piece somewhere in the output.
    #[track_caller]
    pub fn says(self, pieces: &[&str]) -> Self {
        for piece in pieces {
            assert!(
                self.out.contains(piece) || self.err.contains(piece),
                "no {piece:?} in:\n{}\n{}",
                self.out,
                self.err
            );
        }
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).expect("JSON on stdout")
    }
}

impl Workspace {
    pub fn new() -> Self {
        Self(tempfile::tempdir().expect("a temporary folder"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().expect("a parent")).expect("a folder");
        std::fs::write(path, content).expect("a written file");
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name))
            .unwrap_or_else(|error| panic!("cannot read {name}: {error}"))
    }

    /// For a file that is being waited for, or that a program may never have had reason to write.
    pub fn read_if_there(&self, name: &str) -> String {
        if self.path(name).exists() { self.read(name) } else { String::new() }
    }

    pub fn report(&self) -> Value {
        serde_json::from_str(&self.read("reports/latest/report.json")).expect("a valid report")
    }

    /// A program with an empty environment, but for a home in this folder.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", self.path("home"));
        command.env("VENT_HOME", self.path("vent")).current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    pub fn vent(&self, words: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_vent"));
        command.args(words);
        command
    }

    pub fn run(&self, words: &[&str]) -> Ran {
        self.vent(words).output().expect("vent runs").into()
    }
}

/// The trials of a report for which each of these fields has this value.
pub fn trials<'a>(report: &'a Value, fields: &[(&str, &str)]) -> Vec<&'a Value> {
    let all = report["trials"].as_array().expect("trials").iter();
    all.filter(|trial| fields.iter().all(|(key, value)| trial[key] == *value)).collect()
}

pub fn answered(mut command: Command, answers: &str) -> Ran {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("it starts");
    // The pipe is closed if the answer is not wanted.
    let _ = std::io::Write::write_all(&mut child.stdin.take().expect("a pipe"), answers.as_bytes());
    child.wait_with_output().expect("it ends").into()
}

/// The same command, with a terminal for its input and output.
pub fn on_terminal(inner: &Command) -> Command {
    let mut command = Command::new("/usr/bin/python3");
    command.args([
        "-c",
        "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))",
    ]);
    command
        .arg(inner.get_program())
        .args(inner.get_args())
        .current_dir(inner.get_current_dir().expect("a folder"));
    command.env_clear().envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command
}

/// Waits for a condition. The limit only stops a broken test from hanging.
#[track_caller]
#[cfg(target_os = "linux")]
pub fn until<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = std::time::Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < std::time::Duration::from_secs(60), "gave up waiting for {what}");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}
