mod commands;
mod questions;

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use self::commands::{HELP, Session};
use super::review::{self, HarnessOffer};
use super::{Context, ask};
use crate::action::{Env, StepExecutor};
use crate::author::{Demonstration, Recording};
use crate::backend;
use crate::base::clock::Interrupt;
use crate::base::text::counted;
use crate::base::{ErrorKind, Exit, Problem, Result, files};
use crate::pack::build::require_name;
use crate::pack::store::{Entry, Store};
use crate::pack::{self, Arguments, Pack};
use crate::policy::{Caller, Policy, Request};
use crate::runtime::{AppSource, Runtime};
use crate::toolsets::blank_pack;

/// Record a tool by doing its task in the app, or by picking elements. Needs no model
///
/// vent proposes the steps, parameters, waits and checks, and saves the tool after your review.
#[derive(clap::Args)]
#[command(after_help = format!("Examples:
  vent record mousepad
  vent record mousepad --script steps.txt --name write_note --description 'Write a note.' --yes

{HELP}"))]
pub struct Args {
    /// A running app: its id, its name or part of its name
    app: String,
    /// The tool's name
    #[arg(long)]
    name: Option<String>,
    /// The tool's description, which agents use to choose it
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Read the commands from this file, instead of recording clicks and keys
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Pick elements in the terminal, instead of recording clicks and keys
    #[arg(long)]
    pick: bool,
    /// Save it in this pack's file, instead of the app's installed pack
    #[arg(long, value_name = "FILE")]
    pack: Option<PathBuf>,
    /// Have the tool work in the front window, whatever its title
    #[arg(long)]
    any_window: bool,
    /// Have each step work on whichever record is shown, and not only on the one that was
    #[arg(long)]
    any_record: bool,
    /// Play the tool once with its examples, and save it only if that works
    #[arg(long)]
    play: bool,
    /// Accept every default, and save without a review
    #[arg(short, long, requires = "name")]
    yes: bool,
    /// With --yes, replace a tool of the same name
    #[arg(long, requires = "yes")]
    replace: bool,
    #[command(flatten)]
    harness_offer: HarnessOffer,
    /// Print the tool as JSON
    #[arg(long)]
    json: bool,
}

fn listen(
    ctx: &Context,
    session: &mut Session,
    is_picking: bool,
    interrupt: &Interrupt,
) -> Result<()> {
    let app = session.recording.executor.app;
    let warn_not_listening = |problem: &Problem| {
        ctx.term.warning(
            &format!("vent cannot follow your clicks in this app: {}", problem.message),
            "pick the elements here instead",
        )
    };
    let mut shown = (!is_picking)
        .then(|| Demonstration::start(app, ctx.clock).inspect_err(warn_not_listening).ok())
        .flatten();
    let first = if shown.is_some() {
        "Do the task in the app, leaving a moment between actions. Or type"
    } else {
        "Type"
    };
    ctx.term.say(&format!(
        "Recording {}. {first} words here to find an element; `help` lists the commands, and `done` ends.",
        app.info().name
    ));
    loop {
        let line = ctx.term.next_line();
        while !line.is_finished() {
            interrupt.check()?;
            match shown.as_mut().map(|shown| shown.tick(&mut session.recording)) {
                None => ctx.clock.sleep(Duration::from_millis(20)),
                Some(Ok(())) => {}
                Some(Err(problem)) => {
                    shown
                        .take()
                        .into_iter()
                        .for_each(|mut shown| shown.pause(&mut session.recording));
                    // A task may end by quitting the app.
                    session.recording.gaps += usize::from(problem.kind != ErrorKind::Gone);
                    ctx.term.warning(&problem.message, "the steps so far are kept; type `done`");
                }
            }
        }
        shown.iter_mut().for_each(|shown| shown.pause(&mut session.recording));
        let Some(line) = line.join().ok().flatten().filter(|line| line.trim() != "done") else {
            return Ok(());
        };
        match session.execute(&line) {
            Err(problem) if ctx.term.is_interactive() && problem.exit != Exit::Interrupted => {
                ctx.term.problem(&problem)
            }
            obeyed => obeyed?,
        }
        shown
            .iter_mut()
            .filter(|_| std::mem::take(&mut session.recording.has_acted))
            .for_each(Demonstration::resume);
    }
}

impl Args {
    fn target(&self, ctx: &Context, blank: Pack) -> Result<Entry> {
        match self
            .pack
            .as_ref()
            .map(|path| if path.is_dir() { path.join("pack.json") } else { path.clone() })
        {
            Some(file) if file.exists() => {
                Ok(Entry::new(pack::read_file(&file).into_pack()?, Some(file)))
            }
            Some(file) => Ok(Entry::new(blank, Some(file))),
            None => Store::load(&ctx.home).home_for(blank),
        }
    }
}

fn play(ctx: &Context, app: &dyn backend::App, pack: &Pack, interrupt: &Interrupt) -> Result<()> {
    let tool = &pack.tools[0];
    let arguments = &Arguments::check(tool, &Arguments::examples(tool))?;
    let policy = &Policy::personal(&ctx.home, "record").with_consent(ask::consent(
        ctx,
        false,
        interrupt.clone(),
    ));
    let runtime = Runtime {
        policy,
        clock: ctx.clock,
        interrupt,
        resolver: &crate::anchor::resolve,
        on_step: &|_| {},
        history: None,
    };
    let outcome = runtime.call(&Request { pack, tool, arguments }, AppSource::App(app));
    outcome.explained().map_or(Ok(()), Err)?;
    ctx.term.say(&format!("✓ played: {}", outcome.detail()));
    Ok(())
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    args.name.iter().try_for_each(|name| require_name("tool", name))?;
    let script = args
        .script
        .as_ref()
        .map(|file| files::read_text(file).map(|text| (file, text)))
        .transpose()?;
    let desktop = backend::current()?;
    let interrupt = Interrupt::on_signals();
    let policy = Policy::personal(&ctx.home, "record");
    let app = desktop.open(&backend::find_app(desktop.as_ref(), &args.app)?)?;
    let blank = blank_pack(app.info(), &app.version().version)?;
    let mut target = args.target(ctx, blank.clone())?;
    if let Some(name) = args
        .name
        .as_ref()
        .filter(|name| args.yes && !args.replace && target.pack.tool(name).is_ok())
    {
        return Err(Problem::invalid(
            ErrorKind::Usage,
            format!("the pack already has a tool `{name}`"),
        )
        .hint("pass --replace, or give another --name"));
    }
    let env = Env { policy: &policy, clock: ctx.clock, interrupt: &interrupt };
    let executor = StepExecutor::new(app.as_ref(), env, Caller::Recorder, "record");
    let say = |text: &str| ctx.term.say(text);
    let mut session = Session::new(
        ctx,
        Recording { executor, steps: Vec::new(), say: &say, gaps: 0, has_acted: false },
    );
    match script {
        Some((file, text)) => session.run_script(file, &text)?,
        None => listen(ctx, &mut session, args.pick, &interrupt)?,
    }
    let (Recording { steps, gaps, .. }, choices) = session.finish();
    let gap = format!(
        "{} could not be recorded, so the tool may not do the whole task",
        counted(gaps, "action")
    );
    match (steps.is_empty(), gaps > 0) {
        (true, _) => {
            return Err(Problem::failed(ErrorKind::NothingRecorded, "no step was recorded")
                .hint("click in the app, or pick an element as in `press Save`"));
        }
        (_, true) if args.yes => {
            return Err(Problem::failed(ErrorKind::RecordingIncomplete, gap)
                .hint("record it again, or leave out --yes and review the steps"));
        }
        (_, true) => ctx.term.warning(&gap, "review its steps before you save it"),
        _ => {}
    }
    let plan = args.plan(ctx, steps, &choices, &interrupt)?;
    let tool = plan.tool()?;
    let draft = blank.with_tool(&tool)?;
    review::show(ctx, &draft, &draft.tools[0]);
    if !args.yes || args.harness_offer.is_asked_for() {
        args.harness_offer.offer(ctx, &draft, &[], &interrupt)?;
    }
    let question =
        "Play it once now, with its examples? It really acts, from the state that the app is in.";
    if (args.play || args.agrees(ctx, question, false, &interrupt)?)
        && let Err(problem) = play(ctx, app.as_ref(), &draft, &interrupt)
    {
        if args.yes {
            let file = pack::drafts::keep(&ctx.home, &draft, &plan.name)?;
            return Err(
                problem.evidence([format!("it is not saved, and is kept as {}", file.display())])
            );
        }
        ctx.term.problem(&problem);
    }
    if !args.yes && !review::approves(ctx, &target.pack, &draft, &plan.name, &interrupt)? {
        let file = pack::drafts::keep(&ctx.home, &draft, &plan.name)?;
        ctx.term.say(&format!(
            "Not saved. It is kept as {}, which you can edit, and `vent approve` can add or discard.",
            file.display()
        ));
        return Ok(Exit::Passed);
    }
    let file = review::save(ctx, &mut target, &draft, &[&plan.name])?;
    let id = args.pack.as_ref().map_or(&target.pack.bundle_id, |_| &file);
    let arguments = draft.tools[0].params.iter().map(|param| format!(" --arg {}=...", param.name));
    match args.json {
        true => ctx.term.json(&json!({"file": file, "tool": tool})),
        false => ctx.term.line(&format!(
            "Try it: vent run {id} {}{}",
            plan.name,
            arguments.collect::<String>()
        )),
    }
    Ok(Exit::Passed)
}
