use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::heal::HealOptions;
use super::{Context, ask, review, source};
use crate::action::{Detail, HistoryOptions};
use crate::base::clock::Interrupt;
use crate::base::text::{choices_hint, printable};
use crate::base::{ErrorKind, Exit, Problem, Result, files, is_switched_on};
use crate::harness::Timeline;
use crate::pack::Op;
use crate::pack::store::Entry;
use crate::pack::{Arguments, Pack, Tool};
use crate::policy::{Policy, Request};
use crate::report::pages;
use crate::runtime::healing::HealContext;
use crate::runtime::{AppSource, Outcome, Runtime, Value};
use crate::serve::agent;
use crate::serve::forwarded::Forwarded;

/// Run one tool of a pack
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vent run mousepad read_document --arg name=letter.txt
  vent run ./pack.json greet --arg name=Ada --json
  vent run ./pack.json greet --arg name=Ada --timeline greet.html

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
    /// Write the call's steps and trees to this file, as a page that needs no network
    #[arg(long, value_name = "FILE.html")]
    timeline: Option<PathBuf>,
    /// Keep all the app's text and the arguments in the timeline
    #[arg(long, requires = "timeline")]
    include_text: bool,
    /// Put a screenshot under each tree in the timeline. Implies --include-text
    #[arg(long, requires = "timeline")]
    screenshots: bool,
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
    args.timeline.iter().try_for_each(|page| source::prepare_page(page))?;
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
        history: args.timeline.as_ref().map(|_| HistoryOptions {
            detail: if args.screenshots { Detail::Screenshots } else { Detail::WholeTrees },
            is_private: !args.include_text && !args.screenshots,
        }),
    };
    let healer =
        (args.heal || is_switched_on("VENT_HEAL")).then(|| args.healing.healer(ctx)).transpose()?;
    let ask = |account: &str| {
        ctx.term.is_interactive() && review::approves_fix(ctx, account, &interrupt) == Some(true)
    };
    let mender = healer.as_ref().map(|healer| HealContext {
        healer,
        home: &ctx.home,
        file: file.as_deref(),
        ask: &ask,
    });
    // The agent has no terminal to ask on, a log of its own, and another environment to start an app in.
    let is_plain = args.app.is_none()
        && healer.is_none()
        && args.timeline.is_none()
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
            AppSource::Desktop(args.app.as_deref()),
            mender.as_ref(),
        ),
    };
    healer.iter().flat_map(|healer| &healer.model).for_each(|model| ctx.term.model_usage(model));
    if args.json {
        ctx.term.json(&outcome);
    } else if outcome.ok {
        print(ctx, &outcome);
    }
    if let Some(page) = &args.timeline {
        // The call's own result matters more, and it may have changed the app.
        write_timeline(ctx, page, &Request { pack, tool, arguments }, &outcome).unwrap_or_else(
            |problem| ctx.term.warning(&problem.message, &problem.hint.unwrap_or_default()),
        );
    }
    let Some(problem) = outcome.explained() else { return Ok(Exit::Passed) };
    let command = |name| source::command_on(name, &args.pack, args.app.as_deref(), None);
    Err(match &outcome.explanation {
        Some(_)
            if healer.is_some() || !pack.pending.is_empty() || !problem.kind.is_anchor_miss() =>
        {
            problem
        }
        // Healing sees only what the app shows before a tool's first step.
        Some(_) if outcome.can_heal && outcome.account.sent.is_empty() => {
            problem.hint(format!("to have that fix proposed for approval: {}", command("heal")))
        }
        Some(_) => problem.hint(format!("to check the whole pack: {}", command("verify"))),
        None => problem,
    })
}

fn write_timeline(ctx: &Context, page: &Path, request: &Request, outcome: &Outcome) -> Result<()> {
    let timeline = Timeline::of(request, outcome).ok_or_else(|| {
        Problem::failed(
            ErrorKind::NothingMeasured,
            "no timeline was written, because the call did not reach its app",
        )
        .hint("see the error")
    })?;
    files::write_privately(page, pages::timeline(&timeline).as_bytes())?;
    let text = match timeline.is_masked {
        true => "Private text is replaced by words like `xxb`; --include-text keeps it.",
        false => "It holds all of the app's text, so read it before you share it.",
    };
    ctx.term.say(&format!("Wrote the timeline to {}. {text}", page.display()));
    Ok(())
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
