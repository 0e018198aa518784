mod commands;

use std::collections::HashMap;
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
use crate::base::text::{counted, shortened};
use crate::base::{ErrorKind, Exit, Problem, Result, files};
use crate::pack::build::{Binding, Plan, require_name};
use crate::pack::store::{Entry, Store};
use crate::pack::{self, Pack};
use crate::policy::{Caller, Policy};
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

    /// Asks until the answer is a valid name. An empty answer means `usual`.
    fn name(
        &self,
        ctx: &Context,
        question: &str,
        usual: &str,
        interrupt: &Interrupt,
    ) -> Result<String> {
        loop {
            let answer =
                if self.yes { Some(String::new()) } else { ask::text(ctx, question, interrupt) };
            let answer = Some(answer.ok_or_else(|| ask::unanswered(interrupt))?)
                .filter(|text| !text.is_empty())
                .unwrap_or_else(|| usual.to_owned());
            match require_name("tool or parameter", &answer) {
                Err(problem) if answer != "-" || usual.is_empty() => {
                    if self.yes {
                        return Err(problem);
                    } else {
                        ctx.term.problem(&problem)
                    }
                }
                _ => return Ok(answer),
            }
        }
    }

    fn plan(
        &self,
        ctx: &Context,
        steps: Vec<pack::build::RecordedStep>,
        named: &HashMap<usize, String>,
        interrupt: &Interrupt,
    ) -> Result<Plan> {
        let mut plan = Plan { steps, ..Plan::default() };
        plan.name = self
            .name
            .clone()
            .map_or_else(|| self.name(ctx, "The tool's name:", "", interrupt), Ok)?;
        let asked = || {
            if self.yes { Some(String::new()) } else { ask::text(ctx, "What it does:", interrupt) }
        };
        plan.description =
            self.description.clone().or_else(asked).ok_or_else(|| ask::unanswered(interrupt))?;
        if plan.description.is_empty() {
            ctx.term.warning(
                "the tool has no description, and agents choose tools by it",
                "give one with --description",
            );
        }
        for (step, variable) in plan
            .steps
            .iter()
            .enumerate()
            .filter_map(|(step, taken)| Some((step, taken.variable.as_ref()?)))
        {
            let example_of = |param: &Binding| {
                plan.steps[param.step].variable.as_ref().map(|variable| &variable.example)
            };
            let same = plan
                .params
                .iter()
                .find(|param| example_of(param) == Some(&variable.example))
                .map(|param| param.name.clone());
            let is_taken = plan.params.iter().any(|param| param.name == variable.name);
            let usual = match same {
                _ if variable.example.is_boolean() || variable.example == "" => "-".to_owned(),
                Some(name) => name,
                None if is_taken => {
                    format!("{}_{}", shortened(&variable.name, 50).replace('.', ""), step + 1)
                }
                None => variable.name.clone(),
            };
            let question = format!(
                "Step {} has {}. Its parameter, or - to keep it fixed [{usual}]:",
                step + 1,
                shortened(&variable.example.to_string(), 60)
            );
            let name = named
                .get(&step)
                .cloned()
                .map_or_else(|| self.name(ctx, &question, &usual, interrupt), Ok)?;
            plan.params.extend((name != "-").then(|| Binding {
                step,
                name,
                description: String::new(),
            }));
        }
        let question =
            "It is tied to this window's title. Have it work in whichever window is in front?";
        plan.is_for_any_window = self.any_window
            || (!self.yes && plan.is_pinned() && review::confirm(ctx, question, interrupt)?);
        Ok(plan)
    }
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
    let (Recording { steps, gaps, .. }, named) = session.finish();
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
    let plan = args.plan(ctx, steps, &named, &interrupt)?;
    let tool = plan.tool()?;
    let draft = blank.with_tool(&tool)?;
    review::show(ctx, &draft, &draft.tools[0]);
    if !args.yes || args.harness_offer.is_asked_for() {
        args.harness_offer.offer(ctx, &draft, &[], &interrupt)?;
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
