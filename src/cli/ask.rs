//! Questions to the person.

use std::io::{IsTerminal, Write};
use std::thread::JoinHandle;
use std::time::Duration;

use super::output;
use crate::base::clock::{Interrupt, SystemClock, poll};
use crate::base::text::{printable, shortened};
use crate::base::{ErrorKind, Problem, Result, is_switched_on};
use crate::policy::{Consent, Request};

pub fn has_terminal() -> bool {
    #[cfg(test)]
    if let Some(answer) = crate::base::pretence::with(|pretence| pretence.answer) {
        return answer.is_some();
    }
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Anything but a yes is a no. There is no answer at the end of the input, or after Ctrl-C.
pub fn confirm(question: &str, interrupt: &Interrupt) -> Option<bool> {
    #[cfg(test)]
    if let Some(answer) = crate::base::pretence::with(|pretence| pretence.answer) {
        output::note(question);
        return answer;
    }
    Some(matches!(
        text(&format!("{question} [y/N]"), interrupt)?.to_lowercase().as_str(),
        "y" | "yes"
    ))
}

/// The next line of the input. A read is not broken off by a signal that vent handles, so it has a thread.
pub fn next_line() -> JoinHandle<Option<String>> {
    std::thread::spawn(|| std::io::stdin().lines().next()?.ok())
}

pub fn text(question: &str, interrupt: &Interrupt) -> Option<String> {
    let _ = write!(std::io::stderr(), "{} ", printable(question));
    let reader = next_line();
    poll(&SystemClock::default(), Duration::MAX, || {
        (reader.is_finished() || interrupt.is_set()).then_some(())
    });
    let answer = if interrupt.is_set() { None } else { reader.join().ok().flatten() };
    if answer.is_none() || !has_terminal() {
        output::note("");
    }
    Some(answer?.trim().to_owned())
}

/// For a question that must be answered before the work can go on.
pub fn unanswered(interrupt: &Interrupt) -> Problem {
    interrupt.check().err().unwrap_or_else(|| {
        Problem::failed(ErrorKind::NoAnswer, "the input ended at a question")
            .hint("run it on a terminal")
    })
}

/// An agent with a shell could pipe a yes, so what widens its reach is asked on a terminal only.
pub fn require_person() -> Result<()> {
    #[cfg(test)]
    if has_terminal() {
        return Ok(());
    }
    (has_terminal() && std::io::stdout().is_terminal()).then_some(()).ok_or_else(|| {
        Problem::failed(ErrorKind::ConsentNeeded, "approving needs a person at a terminal")
            .hint("run it yourself, with no pipe")
    })
}

/// `unless` says what a refusal means, and `other_way` what to do instead.
pub fn require_leave(yes: bool, question: &str, unless: &str, other_way: &str) -> Result<()> {
    match yes {
        true => Ok(()),
        false if !has_terminal() => Err(Problem::invalid(
            ErrorKind::ConsentNeeded,
            format!("there is no terminal to ask on, so {unless}"),
        )
        .hint("pass --yes")),
        false if confirm(question, &Interrupt::default()) == Some(true) => Ok(()),
        false => Err(Problem::failed(ErrorKind::Declined, unless).hint(other_way)),
    }
}

pub fn consent(yes: bool, interrupt: Interrupt) -> Consent {
    let ask = move |request: &Request| {
        let pack = request.pack;
        let tool = request.tool;
        output::note(&printable(&format!(
            "{}.{} is a high-risk tool. {}",
            pack.app_name,
            tool.name,
            shortened(&tool.description, 1000)
        )));
        for (name, value) in request.arguments.texts() {
            output::note(&printable(&format!("  {name} = {:?}", shortened(&value, 2000))));
        }
        confirm("Run it?", &interrupt) == Some(true)
    };
    if yes || is_switched_on("VENT_ALLOW_HIGH") {
        Consent::Given
    } else if has_terminal() {
        Consent::Ask(Box::new(ask))
    } else {
        Consent::Absent
    }
}
