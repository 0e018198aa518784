//! Shows the user a tool's exact steps, or a fix, before it is saved in a pack.

use std::collections::BTreeMap;

use super::{Context, ask};
use crate::anchor::Anchor;
use crate::backend;
use crate::base::Result;
use crate::base::clock::Interrupt;
use crate::base::text::counted;
use crate::harness::{Harness, Observer, Options, Run, Suite, Verdict};
use crate::pack::store::Entry;
use crate::pack::{Arguments, Pack, Risk, Tool};
use crate::policy::{risk_of, risk_reason};
use crate::runtime;

/// Whether to run the harness on a new tool before it is saved.
#[derive(clap::Args)]
pub struct HarnessOffer {
    /// Run the harness on each new tool's anchors, without asking. It resizes the app, and presses nothing
    #[arg(long)]
    harness: bool,
    /// Do not offer to run the harness
    #[arg(long, conflicts_with = "harness")]
    no_harness: bool,
}

pub fn show(ctx: &Context, pack: &Pack, tool: &Tool) {
    ctx.term.note("");
    pack.outline(tool).iter().for_each(|line| ctx.term.say(line));
    let risk = risk_of(pack, tool);
    if risk == Risk::High || risk != tool.risk {
        ctx.term.say(&format!(
            "  its risk is {}, because {}",
            risk.name(),
            risk_reason(pack, tool)
        ));
    }
}

pub fn confirm(ctx: &Context, question: &str, interrupt: &Interrupt) -> Result<bool> {
    ask::confirm(ctx, question, interrupt).ok_or_else(|| ask::unanswered(interrupt))
}

/// Replacing a tool of the same name needs a second confirmation.
pub fn approves(
    ctx: &Context,
    target: &Pack,
    draft: &Pack,
    name: &str,
    interrupt: &Interrupt,
) -> Result<bool> {
    target.upgrade_notice(draft.format).iter().for_each(|notice| ctx.term.say(notice));
    Ok(confirm(
        ctx,
        &format!("Save {name} in the pack for {} ({})?", target.app_name, target.bundle_id),
        interrupt,
    )? && (target.tool(name).is_err()
        || confirm(ctx, &format!("Replace the {name} that the pack has?"), interrupt)?))
}

pub fn save(ctx: &Context, target: &mut Entry, draft: &Pack, names: &[&str]) -> Result<String> {
    let file =
        target.edit(&ctx.home, |pack| pack.with_tools_of(draft, names))?.display().to_string();
    ctx.term.say(&format!("✓ saved {} in {file}", names.join(", ")));
    Ok(file)
}

pub fn approves_fix(ctx: &Context, account: &str, interrupt: &Interrupt) -> Option<bool> {
    ctx.term.note(&format!("A healed anchor is waiting:\n{account}"));
    ask::confirm(ctx, "Promote it?", interrupt)
}

/// Asks about each anchor that healing proposed, and saves the pack after each yes.
pub fn offer_fixes(ctx: &Context, entry: &mut Entry, interrupt: &Interrupt) -> Result<()> {
    for fix in entry.pack.pending.clone() {
        let Some(is_approved) = approves_fix(ctx, &entry.pack.account_of(&fix), interrupt) else {
            return interrupt.check();
        };
        match entry.pack.promoted(&fix).map(|(_, count)| count) {
            _ if !is_approved => {}
            Ok(0) => ctx.term.note("No tool uses the old anchor, so the fix stays pending."),
            count => {
                let count = counted(count?, "anchor");
                let file = entry.edit(&ctx.home, |pack| Ok(pack.promoted(&fix)?.0))?;
                ctx.term.say(&format!("✓ replaced {count} in {}; verify it again", file.display()));
            }
        }
    }
    Ok(())
}

struct Quiet;

impl Observer for Quiet {
    fn planned(&mut self, _: usize) {}
    fn started(&mut self, _: &str, _: &str) {}
    fn finished(&mut self, _: usize, _: &Run) {}
}

fn measure(
    ctx: &Context,
    pack: &Pack,
    anchors: Vec<Anchor>,
    command: &[String],
    interrupt: &Interrupt,
) -> Result<Run> {
    let options = &Options { anchors: Some(anchors), ..Options::default() };
    let clock = ctx.clock;
    let mut harness = Harness {
        options,
        home: &ctx.home,
        clock,
        interrupt,
        observer: &mut Quiet,
        run: Run::default(),
        parts: Vec::new(),
    };
    if command.is_empty() {
        let desktop = backend::current()?;
        let app = runtime::find_app(desktop.as_ref(), pack)?;
        harness.running(desktop, &app, None, None)?;
    } else {
        harness.suite(&Suite::of_command(&pack.app_name, command)?)?;
    }
    Ok(harness.run)
}

impl HarnessOffer {
    pub fn is_asked_for(&self) -> bool {
        self.harness
    }

    /// Offers to run the harness: on the running app, or on `command` in a sandbox if one is given.
    pub fn offer(
        &self,
        ctx: &Context,
        draft: &Pack,
        command: &[String],
        interrupt: &Interrupt,
    ) -> Result<()> {
        let place = if command.is_empty() {
            "It resizes the app".to_owned()
        } else {
            format!("It starts `{}` in a sandbox", command.join(" "))
        };
        let question =
            format!("Run the harness on its anchors first? {place}, and presses nothing.");
        if !self.harness
            && (self.no_harness
                || !ctx.term.is_interactive()
                || !confirm(ctx, &question, interrupt)?)
        {
            return Ok(());
        }
        let tool = &draft.tools[0];
        let mut anchors = Vec::<Anchor>::new();
        let arguments = Arguments::check(tool, &Arguments::examples(tool))?;
        for anchor in tool.targets().map(|target| target.anchor(&arguments).into_owned()) {
            anchors.extend((!anchors.contains(&anchor)).then_some(anchor));
        }
        let run = match measure(ctx, draft, anchors.clone(), command, interrupt) {
            Ok(run) => run,
            Err(problem) => {
                ctx.term.warning(
                    &format!("the harness measured nothing: {}", problem.message),
                    &problem.hint.unwrap_or_default(),
                );
                return interrupt.check();
            }
        };
        let mut lines: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for trial in &run.trials {
            let verdict = if trial.verdict == Verdict::Absent {
                "nothing bound".to_owned()
            } else {
                crate::report::word(trial.verdict)
            };
            lines.entry(&trial.subject).or_default().push(format!("{} {verdict}", trial.round));
        }
        lines.iter().for_each(|(subject, rounds)| {
            ctx.term.say(&format!("  {subject}: {}", rounds.join(", ")))
        });
        run.skipped.iter().for_each(|skip| {
            ctx.term.say(&format!("  skipped {}: {}", skip.perturbation, skip.reason))
        });
        let tried =
            run.trials.iter().filter(|trial| trial.round == crate::harness::BASELINE).count();
        let missed = run.trials.iter().filter(|trial| trial.is_miss()).count();
        let rest = if tried < anchors.len() { "; the rest are not visible now" } else { "" };
        ctx.term.note(&format!(
            "Harness: {tried} of {} tried, {missed} of {} missed{rest}.",
            counted(anchors.len(), "anchor"),
            counted(run.trials.len(), "trial")
        ));
        Ok(())
    }
}
