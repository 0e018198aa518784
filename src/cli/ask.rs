//! Questions to the person.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use super::output;
use crate::base::clock::{Interrupt, SystemClock, poll};
use crate::base::text::{printable, shortened};
use crate::base::{Problem, Result};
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
    let _ = write!(std::io::stderr(), "{} [y/N] ", printable(question));
    // A read is not broken off by a signal that vent handles.
    let reader = std::thread::spawn(|| std::io::stdin().lines().next()?.ok());
    poll(&SystemClock::default(), Duration::MAX, || {
        (reader.is_finished() || interrupt.is_set()).then_some(())
    });
    let answer = if interrupt.is_set() { None } else { reader.join().ok().flatten() };
    if answer.is_none() || !has_terminal() {
        output::note("");
    }
    Some(matches!(answer?.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// `unless` says what a refusal means, and `other_way` what to do instead.
pub fn require_leave(yes: bool, question: &str, unless: &str, other_way: &str) -> Result<()> {
    match yes {
        true => Ok(()),
        false if !has_terminal() => Err(Problem::invalid(
            "consent-needed",
            format!("there is no terminal to ask on, so {unless}"),
        )
        .hint("pass --yes")),
        false if confirm(question, &Interrupt::default()) == Some(true) => Ok(()),
        false => Err(Problem::failed("declined", unless).hint(other_way)),
    }
}

pub fn consent(yes: bool, interrupt: Interrupt) -> Consent {
    let ask = move |request: &Request| {
        let (pack, tool) = (request.pack, request.tool);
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
    if yes || std::env::var_os("VENT_ALLOW_HIGH").is_some_and(|value| value == "1") {
        Consent::Given
    } else if has_terminal() {
        Consent::Ask(Box::new(ask))
    } else {
        Consent::Absent
    }
}
