//! Data goes to stdout and everything else to stderr. A closed pipe is not an error.

use std::io::{ErrorKind, Write};
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::base::text::printable;
use crate::base::{Problem, files, json};

static UNWRITTEN: OnceLock<std::io::Error> = OnceLock::new();

pub fn data(text: &str) {
    #[cfg(test)]
    if crate::base::pretence::with(|pretence| pretence.out += text).is_some() {
        return;
    }
    let mut out = std::io::stdout();
    let written = out.write_all(text.as_bytes()).and_then(|()| out.flush());
    if let Some(error) = written.err().filter(|own| own.kind() != ErrorKind::BrokenPipe) {
        let _ = UNWRITTEN.set(error);
    }
}

/// Why data was lost, as on a full disk.
pub fn loss() -> Option<Problem> {
    UNWRITTEN.get().map(|error| files::unwritable("the output".as_ref(), error))
}

/// One line that may hold text from an app.
pub fn line(text: &str) {
    data(&format!("{}\n", printable(text)));
}

pub fn json(value: &impl Serialize) {
    data(&json::pretty(value));
}

pub fn note(text: &str) {
    #[cfg(test)]
    if crate::base::pretence::with(|pretence| pretence.err += &format!("{text}\n")).is_some() {
        return;
    }
    let _ = writeln!(std::io::stderr(), "{text}");
}

fn headed(colour: AnsiColor, head: &str, rest: &str) {
    #[cfg(test)]
    if crate::base::pretence::with(|_| ()).is_some() {
        return note(&format!("{head}:{rest}"));
    }
    let style = Style::new().bold().fg_color(Some(colour.into()));
    let _ = writeln!(anstream::stderr(), "{style}{head}{style:#}:{rest}");
}

pub fn warning(text: &str, hint: &str) {
    headed(
        AnsiColor::Yellow,
        "warning",
        &format!(" {}\n  hint: {}", printable(text), printable(hint)),
    );
}

/// Text of several lines that an app showed. Only its line breaks and tabs are obeyed.
pub fn text(text: &str) {
    let lines = text.strip_suffix('\n').unwrap_or(text).split('\n');
    let cells = |line: &str| {
        line.strip_suffix('\r')
            .unwrap_or(line)
            .split('\t')
            .map(printable)
            .collect::<Vec<_>>()
            .join("\t")
    };
    data(&lines.map(|line| cells(line) + "\n").collect::<String>());
}

pub fn problem(problem: &Problem) {
    let text = problem.to_string();
    let (head, rest) = text.split_once(':').unwrap_or(("error", &text));
    headed(AnsiColor::Red, head, rest);
}

/// What a model was used for, if anything.
pub fn bill(model: &crate::model::Model) {
    if model.usage().calls > 0 {
        say(&model.bill());
    }
}

/// A note that may hold text from an app.
pub fn say(text: &str) {
    note(&printable(text));
}
