//! Terminal input and output. Data goes to stdout, and everything else to stderr.

use std::io::{ErrorKind, IsTerminal, Write, stderr, stdin, stdout};
use std::sync::OnceLock;
use std::thread::JoinHandle;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::base::text::printable;
use crate::base::{Problem, files, json};

pub trait Terminal: Send + Sync {
    /// Writes to stdout, unescaped.
    fn data(&self, text: &str);
    /// Writes to stderr, unescaped.
    fn message(&self, text: &str);
    /// Reads a line of stdin on another thread, because a handled signal does not interrupt a read.
    fn next_line(&self) -> JoinHandle<Option<String>>;
    /// Whether stdin and stderr are a terminal, so that the user can be asked a question.
    fn is_interactive(&self) -> bool;

    fn is_stdout_piped(&self) -> bool {
        false
    }

    fn has_colour(&self) -> bool {
        false
    }

    /// The first failure to write to stdout, such as a full disk.
    fn write_error(&self) -> Option<Problem> {
        None
    }
}

/// The standard streams of this process. A closed pipe is not an error.
#[derive(Default)]
pub struct Stdio {
    write_error: OnceLock<std::io::Error>,
}

impl Terminal for Stdio {
    fn data(&self, text: &str) {
        let written = stdout().write_all(text.as_bytes()).and_then(|()| stdout().flush());
        if let Some(error) = written.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
            let _ = self.write_error.set(error);
        }
    }

    fn message(&self, text: &str) {
        let _ = stderr().write_all(text.as_bytes());
    }

    fn next_line(&self) -> JoinHandle<Option<String>> {
        std::thread::spawn(|| stdin().lines().next()?.ok())
    }

    fn is_interactive(&self) -> bool {
        stdin().is_terminal() && stderr().is_terminal()
    }

    fn is_stdout_piped(&self) -> bool {
        !stdout().is_terminal()
    }

    fn has_colour(&self) -> bool {
        anstream::AutoStream::choice(&stderr()) != anstream::ColorChoice::Never
    }

    fn write_error(&self) -> Option<Problem> {
        self.write_error.get().map(|error| files::unwritable("the output".as_ref(), error))
    }
}

impl dyn Terminal {
    /// Prints a line to stdout, escaped because it may hold text from an app.
    pub fn line(&self, text: &str) {
        self.data(&format!("{}\n", printable(text)));
    }

    pub fn json(&self, value: &impl Serialize) {
        self.data(&json::pretty(value));
    }

    /// Text of several lines that an app showed. Only its line breaks and tabs are obeyed.
    pub fn text(&self, text: &str) {
        let lines = text.strip_suffix('\n').unwrap_or(text).split('\n');
        let cells = |line: &str| {
            line.strip_suffix('\r')
                .unwrap_or(line)
                .split('\t')
                .map(printable)
                .collect::<Vec<_>>()
                .join("\t")
        };
        self.data(&lines.map(|line| cells(line) + "\n").collect::<String>());
    }

    pub fn note(&self, text: &str) {
        self.message(&format!("{text}\n"));
    }

    /// Like `note`, but escaped because it may hold text from an app.
    pub fn say(&self, text: &str) {
        self.note(&printable(text));
    }

    fn headed(&self, colour: AnsiColor, head: &str, rest: &str) {
        let bold = Style::new().bold().fg_color(Some(colour.into()));
        let style = if self.has_colour() { bold } else { Style::new() };
        self.note(&format!("{style}{head}{style:#}:{rest}"));
    }

    pub fn warning(&self, text: &str, hint: &str) {
        let rest = format!(" {}\n  hint: {}", printable(text), printable(hint));
        self.headed(AnsiColor::Yellow, "warning", &rest);
    }

    pub fn problem(&self, problem: &Problem) {
        let text = problem.to_string();
        let (head, rest) = text.split_once(':').unwrap_or(("error", &text));
        self.headed(AnsiColor::Red, head, rest);
    }

    /// Prints the model's usage, if it was called.
    pub fn model_usage(&self, model: &crate::model::Model) {
        if model.usage().calls > 0 {
            self.say(&model.bill());
        }
    }
}
