use std::collections::BTreeMap;

use super::heal::HealOptions;
use super::{Context, ask, review, source};
use crate::base::clock::Interrupt;
use crate::base::text::{choices_hint, printable};
use crate::base::{ErrorKind, Exit, Problem, Result, is_switched_on};
use crate::pack::Op;
use crate::pack::store::Entry;
use crate::pack::{Arguments, Pack, Tool};
use crate::policy::{Policy, Request};
use crate::runtime::mend::Mender;
use crate::runtime::{Outcome, Runtime, Value, Venue};
use crate::serve::agent;
use crate::serve::forwarded::Forwarded;

/// Run one tool of a pack
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vent run mousepad read_document --arg name=letter.txt
  vent run ./pack.json greet --arg name=Ada --json

`vent packs PACK` lists a pack's tools and their parameters.")]
pub struct Args {
    /// A pack's app name or id, or its file
    pack: String,
    /// The tool's name
    tool: String,
    /// An argument; may be repeated
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = pair, allow_hyphen_values = true)]
    arguments: Vec<(String, String)>,
    /// Use this running app, by its name or pid, instead of the one that the pack names
    #[arg(long, value_name = "APP")]
    app: Option<String>,
    /// Run a high-risk tool without asking, as VENT_ALLOW_HIGH=1 does
    #[arg(short, long)]
    yes: bool,
    /// If a step's element cannot be found, propose a fix and ask about it, as VENT_HEAL=1 does
    #[arg(long)]
    heal: bool,
    #[command(flatten)]
    healing: HealOptions,
    /// Print the outcome as JSON, a failure included
    #[arg(long)]
    json: bool,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("write it as NAME=VALUE")
}

/// Ventriloquist ignored unknown arguments, which hides a misspelled one that has a default.
fn check_names(
    ctx: &Context,
    pack: &Pack,
    tool: &Tool,
    given: &BTreeMap<String, String>,
) -> Result<()> {
    let known: Vec<&str> = tool.params.iter().map(|param| param.name.as_str()).collect();
    for name in given.keys().filter(|name| !known.contains(&name.as_str())) {
        let message = format!("{} has no parameter `{name}`", tool.name);
        let hint = if known.is_empty() {
            "it takes no arguments".to_owned()
        } else {
            choices_hint(name, &known)
        };
        if pack.format >= 4 {
            return Err(Problem::invalid(ErrorKind::BadArguments, message).hint(hint));
        }
        ctx.term.warning(&message, &hint);
    }
    Ok(())
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let Entry { pack, file, .. } = &source::pack(ctx, &args.pack)?;
    let tool = pack.tool(&args.tool)?;
    let given: BTreeMap<String, String> = args.arguments.iter().cloned().collect();
    check_names(ctx, pack, tool, &given)?;
    let arguments = &Arguments::check(tool, &given)
        .map_err(|problem| problem.evidence(["nothing was sent to the app".to_owned()]))?;
    let clock = ctx.clock;
    let interrupt = Interrupt::on_signals();
    let policy = Policy::personal(&ctx.home, "run").with_consent(ask::consent(
        ctx,
        args.yes,
        interrupt.clone(),
    ));
    let runtime = Runtime {
        policy: &policy,
        clock,
        interrupt: &interrupt,
        resolver: &crate::anchor::resolve,
        on_step: &|_| {},
    };
    let healer =
        (args.heal || is_switched_on("VENT_HEAL")).then(|| args.healing.healer(ctx)).transpose()?;
    let ask = |account: &str| {
        ctx.term.is_interactive() && review::approves_fix(ctx, account, &interrupt) == Some(true)
    };
    let mender = healer.as_ref().map(|healer| Mender {
        healer,
        home: &ctx.home,
        file: file.as_deref(),
        ask: &ask,
    });
    // The agent has no terminal to ask on, a log of its own, and another environment to start an app in.
    let is_plain = args.app.is_none()
        && healer.is_none()
        && (args.yes || !ctx.term.is_interactive())
        && !tracing::dispatcher::has_been_set()
        && !["VENT_NO_MIRROR", "VENT_CHECK_MIRROR"].into_iter().any(is_switched_on)
        && !matches!(tool.steps[0].op, Op::OpenApp);
    let forward = || {
        let has_consent = args.yes || is_switched_on("VENT_ALLOW_HIGH");
        Forwarded { pack: pack.to_json(), tool: tool.name.clone(), arguments: given, has_consent }
            .send(&ctx.home, &interrupt)
    };
    let outcome = match (is_plain && agent::is_running(&ctx.home)).then(forward).flatten() {
        Some(outcome) => outcome?,
        None => runtime.call_mending(
            &Request { pack, tool, arguments },
            Venue::Desktop(args.app.as_deref()),
            mender.as_ref(),
        ),
    };
    healer.iter().flat_map(|healer| &healer.model).for_each(|model| ctx.term.model_usage(model));
    if args.json {
        ctx.term.json(&outcome);
    } else if outcome.ok {
        print(ctx, &outcome);
    }
    outcome.explained().map_or(Ok(Exit::Passed), Err)
}

fn print(ctx: &Context, outcome: &Outcome) {
    ctx.term.line(&format!("✓ {}.{}: {}", outcome.app, outcome.tool, outcome.detail()));
    let note = |text: &str| ctx.term.note(&format!("note: {}", printable(text)));
    let cells =
        |cells: &[String]| cells.iter().map(|cell| printable(cell)).collect::<Vec<_>>().join("\t");
    for value in &outcome.values {
        let is_complete = match value {
            Value::Text { text, complete, .. } => {
                ctx.term.text(text);
                *complete
            }
            Value::Rows(page) => {
                if !page.columns.is_empty() {
                    ctx.term.data(&(cells(&page.columns) + "\n"));
                }
                for row in &page.rows {
                    let marks = row
                        .selected
                        .then(|| "selected".to_owned())
                        .into_iter()
                        .chain(row.checked.clone());
                    let shown: Vec<String> = row
                        .cells
                        .iter()
                        .cloned()
                        .chain(marks.map(|mark| format!("[{mark}]")))
                        .collect();
                    ctx.term.data(&(cells(&shown) + "\n"));
                }
                if let Some(next) = page.next_offset {
                    note(&format!(
                        "these are rows {} to {next} of {}; the next start at offset {next}",
                        page.offset + 1,
                        page.total
                    ));
                }
                page.complete
            }
        };
        if !is_complete {
            note("the app has more than it showed; scroll or filter to reach the rest");
        }
    }
    outcome.account.notes.iter().for_each(|text| note(text));
}
