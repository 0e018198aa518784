use serde_json::json;

use super::Context;
use super::source::{self, Numbering};
use crate::action::{Action, Env, Found, Locator, StepExecutor};
use crate::base::clock::Interrupt;
use crate::base::{ErrorKind, Exit, Problem, Result};
use crate::pack::Commit;
use crate::policy::{Caller, Policy};

/// Press an element or set its text, by its number in `inspect`
///
/// The app is listed again first, so the number can point to another element if the app has
/// changed.
/// Use `--expect` to guard against that.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  vent act mousepad 3 --expect Save\n  vent act mousepad 7 --text 'Dear all'"
)]
pub struct Args {
    /// A running app: its id, its name or part of its name
    app: String,
    /// The element's number
    id: usize,
    /// The action to perform: an AX name, or any action that the element lists
    #[arg(long, value_name = "NAME", default_value = "AXPress")]
    action: String,
    /// Replace the element's text instead
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// Fail unless the element has this label
    #[arg(long, value_name = "LABEL")]
    expect: Option<String>,
    #[command(flatten)]
    numbering: Numbering,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let (app, capture) = source::open(ctx, Some(&args.app), None, args.numbering.menus)?;
    let id = args.numbering.element(&capture.tree, args.id)?;
    let target = capture.tree.describe(id);
    let is_expected = args
        .expect
        .as_ref()
        .is_none_or(|label| crate::tree::label::fold(label) == capture.tree.label(id));
    if !is_expected {
        return Err(Problem::failed(
            ErrorKind::ElementChanged,
            format!("#{} does not have the expected label", args.id),
        )
        .evidence([format!("found: {target}"), "nothing was sent to the app".to_owned()])
        .hint("run `vent inspect APP` to get the current numbers"));
    }
    let (action, sent) = match &args.text {
        Some(text) => {
            (Action::SetValue(crate::action::Fill::text(text, Some(Commit::None))), "the text")
        }
        None => (Action::Press(&args.action), args.action.as_str()),
    };
    let env = Env {
        policy: &Policy::personal(&ctx.home, "act"),
        clock: ctx.clock,
        interrupt: &Interrupt::on_signals(),
    };
    let executor =
        StepExecutor { settles: false, ..StepExecutor::new(app.as_ref(), env, Caller::Act, "act") };
    let (result, account) =
        executor.perform(&action, &Locator::of_element(Found { seen: capture.into(), id }));
    result.map_err(|problem| account.explain(problem))?;
    account.notes.iter().for_each(|note| ctx.term.say(note));
    if args.json {
        ctx.term.json(&json!({ "sent": sent, "id": args.id, "element": target }));
    } else {
        ctx.term.line(&format!("✓ sent {sent} to #{} {target}", args.id));
    }
    Ok(Exit::Passed)
}
