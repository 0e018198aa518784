//! Prompts in the terminal.

use std::time::Duration;

use super::Context;
use crate::base::clock::{Interrupt, SystemClock, poll};
use crate::base::text::{printable, shortened};
use crate::base::{ErrorKind, Problem, Result, is_switched_on};
use crate::policy::{Consent, Request};

/// Any answer other than yes counts as no. Returns `None` at the end of input, or after Ctrl-C.
pub fn confirm(ctx: &Context, question: &str, interrupt: &Interrupt) -> Option<bool> {
    Some(matches!(
        text(ctx, &format!("{question} [y/N]"), interrupt)?.to_lowercase().as_str(),
        "y" | "yes"
    ))
}

pub fn text(ctx: &Context, question: &str, interrupt: &Interrupt) -> Option<String> {
    ctx.term.message(&format!("{} ", printable(question)));
    let reader = ctx.term.next_line();
    poll(&SystemClock::default(), Duration::MAX, || {
        (reader.is_finished() || interrupt.is_set()).then_some(())
    });
    let answer = if interrupt.is_set() { None } else { reader.join().ok().flatten() };
    if answer.is_none() || !ctx.term.is_interactive() {
        ctx.term.note("");
    }
    Some(answer?.trim().to_owned())
}

/// The error for a required question that got no answer.
pub fn unanswered(interrupt: &Interrupt) -> Problem {
    interrupt.check().err().unwrap_or_else(|| {
        Problem::failed(ErrorKind::NoAnswer, "stdin closed before a question was answered")
            .hint("run it on a terminal")
    })
}

/// Requires a terminal, because an agent with a shell could pipe in a yes to widen its access.
pub fn require_person(ctx: &Context) -> Result<()> {
    (ctx.term.is_interactive() && !ctx.term.is_stdout_piped()).then_some(()).ok_or_else(|| {
        Problem::failed(ErrorKind::ConsentNeeded, "approving needs a person at a terminal")
            .hint("run it yourself, with no pipe")
    })
}

/// Asks unless `yes` is set. `refusal` and `hint` make up the error if the user declines.
pub fn require_confirmation(
    ctx: &Context,
    yes: bool,
    question: &str,
    refusal: &str,
    hint: &str,
) -> Result<()> {
    match yes {
        true => Ok(()),
        false if !ctx.term.is_interactive() => Err(Problem::invalid(
            ErrorKind::ConsentNeeded,
            format!("there is no terminal to ask on, so {refusal}"),
        )
        .hint("pass --yes")),
        false if confirm(ctx, question, &Interrupt::default()) == Some(true) => Ok(()),
        false => Err(Problem::failed(ErrorKind::Declined, refusal).hint(hint)),
    }
}

pub fn consent(ctx: &Context, yes: bool, interrupt: Interrupt) -> Consent {
    let is_interactive = ctx.term.is_interactive();
    let ctx = ctx.clone();
    let ask = move |request: &Request| {
        let pack = request.pack;
        let tool = request.tool;
        ctx.term.note(&printable(&format!(
            "{}.{} is a high-risk tool. {}",
            pack.app_name,
            tool.name,
            shortened(&tool.description, 1000)
        )));
        if tool.risk == crate::pack::Risk::High {
            ctx.term.say(&format!("  That is because {}.", crate::policy::risk_reason(pack, tool)));
        }
        for (name, value) in request.arguments.texts() {
            ctx.term.note(&printable(&format!("  {name} = {:?}", shortened(&value, 2000))));
        }
        confirm(&ctx, "Run it?", &interrupt) == Some(true)
    };
    if yes || is_switched_on("VENT_ALLOW_HIGH") {
        Consent::Given
    } else if is_interactive {
        Consent::Ask(Box::new(ask))
    } else {
        Consent::Absent
    }
}
