use serde_json::json;

use super::Context;
use crate::author::{Explorer, Probe, Trace};
use crate::backend::{self, App};
use crate::base::clock::Interrupt;
use crate::base::text::counted;
use crate::base::{ErrorKind, Exit, Problem, Result, is_switched_on};
use crate::harness::{Stage, Suite};
use crate::host;
use crate::model::{AUTHORING, Model};
use crate::policy::Policy;
use crate::toolsets::blank_pack;
use crate::tree::Platform;

/// Let a model probe an app, and write a trace for `vent compile`
///
/// A probe is one press or one text entry. Nothing destructive is pressed, entered text is removed,
/// and dialogs are cancelled. The app's labels and text go to the model.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vent explore Notes --no-values
  vent explore mousepad --sandbox --menus       a throwaway copy, on Linux
  vent explore notes --sandbox -- python3 /path/to/notes.py

The model is the Anthropic API if ANTHROPIC_API_KEY is set, and else the `claude` program.
VENT_MODEL selects the model, and VENT_MAX_MODEL_CALLS limits the calls (20 by default).")]
pub struct Args {
    /// A running app: its id, its name or part of its name. With --sandbox, a program or desktop id
    app: String,
    /// How many times the model is asked for probes
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// Show the model the length of each field's text, and not the text
    #[arg(long)]
    no_values: bool,
    /// Also probe menu items
    #[arg(long)]
    menus: bool,
    /// Start a copy of the app on a private desktop with an empty home folder, and explore that
    #[arg(long)]
    sandbox: bool,
    /// Print the trace as JSON
    #[arg(long)]
    json: bool,
    /// With --sandbox, the command that starts the app, if APP is not enough
    #[arg(last = true, requires = "sandbox")]
    command: Vec<String>,
}

impl Args {
    /// The sandboxed app starts in another folder, so file paths are made absolute.
    fn command(&self) -> Result<Vec<String>> {
        if Platform::current() != Platform::Linux {
            return Err(Problem::invalid(ErrorKind::Usage, "--sandbox works only on Linux")
                .hint("explore the running app, with a scratch document open"));
        }
        let in_full = |word: &String| {
            std::fs::canonicalize(word)
                .ok()
                .filter(|path| path.is_file())
                .map_or(word.clone(), |path| path.display().to_string())
        };
        let installed = || {
            Some(
                backend::launch_of_installed(&self.app)?
                    .arguments
                    .iter()
                    .map(|word| word.to_string_lossy().into_owned())
                    .collect(),
            )
        };
        Ok(match &self.command[..] {
            [] if which::which(&self.app).is_err() => {
                installed().unwrap_or_else(|| vec![self.app.clone()])
            }
            [] => vec![in_full(&self.app)],
            words => words.iter().map(in_full).collect(),
        })
    }

    fn explore(
        &self,
        ctx: &Context,
        (app, policy): (&dyn App, &Policy),
        command: Vec<String>,
        model: &Model,
        interrupt: &Interrupt,
    ) -> Result<Exit> {
        let on_probe = |probe: &Probe| {
            let (mark, end) = match (probe.executed, probe.modal_appeared) {
                (true, true) => ('✓', "it opened a dialog".to_owned()),
                (true, false) => ('✓', counted(probe.changes.len(), "change")),
                (false, _) => ('✗', probe.reason.clone()),
            };
            ctx.term.say(&format!("{mark} {} {}: {end}", probe.op, probe.element()));
        };
        let with_values = !self.no_values && !is_switched_on("VENT_NO_VALUES");
        let mut trace = Trace::new(&blank_pack(app.info(), &app.version().version)?, command);
        let explorer = Explorer {
            app,
            policy,
            clock: ctx.clock,
            model,
            interrupt,
            with_values,
            with_menus: self.menus,
            on_probe: &on_probe,
        };
        let ended = explorer.run(self.rounds.into(), &mut trace);
        ctx.term.model_usage(model);
        let done = trace.actions.iter().filter(|probe| probe.executed).count();
        // Keep the previous trace if this run failed before any probe ran.
        if ended.is_ok() || done > 0 {
            let file = trace.save(&ctx.home)?;
            let all = counted(trace.actions.len(), "probe");
            match self.json {
                true => {
                    ctx.term.json(&json!({"file": file, "usage": model.usage(), "trace": trace}))
                }
                false => ctx.term.line(&format!(
                    "{done} of {all} ran. The trace is {}; next: vent compile {}",
                    file.display(),
                    trace.bundle_id
                )),
            }
        }
        ended.map(|()| Exit::Passed)
    }
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let model = Model::find(&AUTHORING)?;
    let interrupt = Interrupt::on_signals();
    if !args.sandbox {
        let desktop = backend::current()?;
        let app = desktop.open(&backend::find_app(desktop.as_ref(), &args.app)?)?;
        return args.explore(
            ctx,
            (app.as_ref(), &Policy::personal(&ctx.home, "explore")),
            Vec::new(),
            &model,
            &interrupt,
        );
    }
    let command = args.command()?;

    host::require_test_environments()?;
    let suite = Suite::of_command(&args.app, &command)?;
    let stage = Stage::of_suite(&suite.apps[0], &ctx.home, ctx.clock, &interrupt)?;
    args.explore(ctx, (stage.app.as_ref(), &stage.policy), command, &model, &interrupt)
}
