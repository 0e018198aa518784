//! Shows a person what is about to go into a pack: a tool with its literal steps, or a fix.

use std::collections::BTreeMap;

use super::{ask, output};
use crate::anchor::Anchor;
use crate::backend;
use crate::base::Result;
use crate::base::clock::{Interrupt, SystemClock};
use crate::base::text::counted;
use crate::harness::{Harness, Observer, Options, Run, Suite, Verdict};
use crate::pack::store::Entry;
use crate::pack::{Arguments, Pack, Tool};
use crate::runtime;

/// Whether to run the harness on a new tool before it is saved.
#[derive(clap::Args)]
pub struct Trying {
    /// Run the harness on each new tool's anchors, without asking. It resizes the app, and presses nothing
    #[arg(long)]
    harness: bool,
    /// Do not offer that
    #[arg(long, conflicts_with = "harness")]
    no_harness: bool,
}

pub fn show(pack: &Pack, tool: &Tool) {
    output::note("");
    pack.outline(tool).iter().for_each(|line| output::say(line));
}

pub fn confirm(question: &str, interrupt: &Interrupt) -> Result<bool> {
    ask::confirm(question, interrupt).ok_or_else(|| ask::unanswered(interrupt))
}

/// A tool of that name is replaced only after a second yes.
pub fn approves(home: &Pack, draft: &Pack, name: &str, interrupt: &Interrupt) -> Result<bool> {
    home.upgrade_notice(draft.format).iter().for_each(|notice| output::say(notice));
    Ok(confirm(
        &format!("Save {name} in the pack for {} ({})?", home.app_name, home.bundle_id),
        interrupt,
    )? && (home.tool(name).is_err()
        || confirm(&format!("Replace the {name} that the pack has?"), interrupt)?))
}

pub fn save(home: &mut Entry, draft: &Pack, names: &[&str]) -> Result<String> {
    let file = home.edit(|pack| pack.with_tools_of(draft, names))?.display().to_string();
    output::say(&format!("✓ saved {} in {file}", names.join(", ")));
    Ok(file)
}

pub fn approves_fix(account: &str, interrupt: &Interrupt) -> Option<bool> {
    output::note(&format!("A healed anchor is waiting:\n{account}"));
    ask::confirm("Promote it?", interrupt)
}

/// Asks about each anchor that healing proposed, and saves the pack after each yes.
pub fn offer_fixes(entry: &mut Entry, interrupt: &Interrupt) -> Result<()> {
    for fix in entry.pack.pending.clone() {
        let Some(is_approved) = approves_fix(&entry.pack.account_of(&fix), interrupt) else {
            return interrupt.check();
        };
        match entry.pack.promoted(&fix).map(|(_, count)| count) {
            _ if !is_approved => {}
            Ok(0) => output::note("No tool uses the old anchor, so it stays in waiting."),
            count => {
                let count = counted(count?, "anchor");
                let file = entry.edit(|pack| Ok(pack.promoted(&fix)?.0))?;
                output::say(&format!("✓ replaced {count} in {}; verify it again", file.display()));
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
    pack: &Pack,
    anchors: Vec<Anchor>,
    command: &[String],
    interrupt: &Interrupt,
) -> Result<Run> {
    let options = &Options { anchors: Some(anchors), ..Options::default() };
    let clock = &SystemClock::default();
    let mut harness = Harness {
        options,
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

impl Trying {
    pub fn is_asked_for(&self) -> bool {
        self.harness
    }

    /// With a command, on a copy that it starts in a sandbox.
    pub fn offer(&self, draft: &Pack, command: &[String], interrupt: &Interrupt) -> Result<()> {
        let place = if command.is_empty() {
            "It resizes the app".to_owned()
        } else {
            format!("It starts `{}` in a sandbox", command.join(" "))
        };
        let question =
            format!("Run the harness on its anchors first? {place}, and presses nothing.");
        if !self.harness
            && (self.no_harness || !ask::has_terminal() || !confirm(&question, interrupt)?)
        {
            return Ok(());
        }
        let tool = &draft.tools[0];
        let mut anchors = Vec::<Anchor>::new();
        let arguments = Arguments::check(tool, &Arguments::examples(tool))?;
        for anchor in tool.targets().map(|target| target.anchor(&arguments).into_owned()) {
            anchors.extend((!anchors.contains(&anchor)).then_some(anchor));
        }
        let run = match measure(draft, anchors.clone(), command, interrupt) {
            Ok(run) => run,
            Err(problem) => {
                output::warning(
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
            output::say(&format!("  {subject}: {}", rounds.join(", ")))
        });
        run.skipped.iter().for_each(|skip| {
            output::say(&format!("  skipped {}: {}", skip.perturbation, skip.reason))
        });
        let tried =
            run.trials.iter().filter(|trial| trial.round == crate::harness::BASELINE).count();
        let missed = run.trials.iter().filter(|trial| trial.is_miss()).count();
        let rest = if tried < anchors.len() { "; the rest are not in sight now" } else { "" };
        output::note(&format!(
            "Harness: {tried} of {} tried, {missed} of {} missed{rest}.",
            counted(anchors.len(), "anchor"),
            counted(run.trials.len(), "trial")
        ));
        Ok(())
    }
}
