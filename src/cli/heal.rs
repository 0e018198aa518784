use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use super::{Context, review, source};
use crate::anchor::View;
use crate::author::RuleOrModelHealer;
use crate::backend::replay::RecordedApp;
use crate::backend::{self, App};
use crate::base::clock::Interrupt;
use crate::base::text::counted;
use crate::base::{ErrorKind, Exit, Result, is_switched_on};
use crate::harness::masking::is_masked;
use crate::model::{HEALING, Model};
use crate::pack::store::Entry;
use crate::runtime::verify::{seen_by, verify};
use crate::runtime::{self, healing};

/// Propose fixes for a pack's broken anchors. Only reads the app
///
/// Rules are tried first, and then a model if there is one. A fix stays pending in the pack until
/// you approve it: here in a terminal, or with `vent approve` or `vent verify`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vent heal mousepad
  vent heal ./pack.json --no-model --json
  vent heal ./pack.json --recording recordings/notes

Exit codes: 0 every broken anchor has a fix; 1 at least one has no fix.")]
pub struct Args {
    /// A pack's app name or id, or its file
    pack: String,
    /// Use this running app, by its name or pid, instead of the one that the pack names
    #[arg(long, value_name = "APP")]
    app: Option<String>,
    /// Use this recording instead of the running app
    #[arg(long, value_name = "DIR", conflicts_with = "app")]
    recording: Option<PathBuf>,
    #[command(flatten)]
    healing: HealOptions,
    /// Print the fixes as JSON, and ask nothing
    #[arg(long)]
    json: bool,
}

#[derive(Default, clap::Args)]
pub struct HealOptions {
    /// Heal using rules only, and send nothing to a model
    #[arg(long)]
    no_model: bool,
    /// Show the model the length of each field's text, and not the text
    #[arg(long)]
    no_values: bool,
}

impl HealOptions {
    pub fn healer(&self, ctx: &Context) -> Result<RuleOrModelHealer> {
        let model = match (!self.no_model).then(|| Model::find(&HEALING)) {
            Some(Err(problem)) if problem.kind == ErrorKind::NoModel => {
                ctx.term.warning(
                    "there is no model to ask, so healing uses rules only",
                    "set ANTHROPIC_API_KEY, or put a signed-in `claude` on the PATH",
                );
                None
            }
            found => found.transpose()?,
        };
        Ok(RuleOrModelHealer {
            model,
            with_values: !self.no_values && !is_switched_on("VENT_NO_VALUES"),
        })
    }
}

fn open(ctx: &Context, args: &Args) -> Result<(Entry, Box<dyn App>)> {
    if let Some(folder) = &args.recording {
        let (entry, recordings) = source::recordings_for(ctx, &args.pack, folder, true)?;
        let file = source::recorded(&recordings[0].folder)?;
        return Ok((entry, Box::new(RecordedApp::new(&file.header, file.tree))));
    }
    let entry = source::pack(ctx, &args.pack)?;
    let desktop = backend::current()?;
    let info = args.app.as_ref().map_or_else(
        || runtime::find_app(desktop.as_ref(), &entry.pack),
        |name| backend::find_app(desktop.as_ref(), name),
    )?;
    Ok((entry, desktop.open(&info)?))
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let (mut entry, app) = open(ctx, args)?;
    let healer = args.healing.healer(ctx)?;
    let interrupt = Interrupt::on_signals();
    let pack = entry.pack.clone();
    let whole = Arc::new(app.accessibility().capture()?);
    let mut results = Vec::new();
    let mut heal = || -> Result<()> {
        for broken in verify(&pack, app.as_ref(), &whole)?
            .anchors
            .iter()
            .filter(|checked| checked.standing.is_failure())
        {
            let tool = pack.tool(broken.tool)?;
            let anchor = broken.anchor;
            // A path's top menu is healed together with its item.
            if !pack
                .tools
                .iter()
                .flat_map(|tool| tool.targets())
                .any(|target| target.written.is_same(anchor) && !target.takes_arguments())
            {
                continue;
            }
            let seen = seen_by(&pack, tool, app.as_ref(), &whole)?;
            let fix = healing::fix_for(&healer, &View::new(&seen.tree), &pack, anchor, &interrupt)?;
            // What a recording has in the place of private text would fit no real app.
            let fix =
                fix.filter(|fix| args.recording.is_none() || !is_masked(&fix.healed.in_words()));
            match &fix {
                Some(fix) => {
                    _ = entry
                        .edit(&ctx.home, |now| now.with_pending(&fix.original, Some(&fix.healed)))?
                }
                None => {
                    ctx.term.say(&format!("✗ {}: no fix for {}", tool.name, anchor.in_words()));
                    if let Some(explanation) = &broken.explanation {
                        ctx.term.say(&format!("  cause: {}", explanation.reason));
                        ctx.term.say(&format!("  by hand: {}", explanation.remedy));
                    }
                }
            }
            results.push((tool.name.clone(), anchor.clone(), fix));
        }
        Ok(())
    };
    let ended = heal();
    healer.model.iter().for_each(|model| ctx.term.model_usage(model));
    ended?;
    let fixes = || results.iter().filter_map(|(.., fix)| fix.as_ref());
    if args.json {
        let each = results.iter().map(|(tool, anchor, fix)| json!({"tool": tool, "original": anchor, "healed": fix.as_ref().map(|fix| &fix.healed)}));
        ctx.term.json(
            &json!({"anchors": each.collect::<Vec<_>>(), "usage": healer.model.as_ref().map(Model::usage)}),
        );
    } else if results.is_empty() {
        ctx.term.line(&format!("{}: no anchor that can be reached now is broken", pack.app_name));
    } else {
        ctx.term.line(&format!(
            "{}: a fix for {} of {}",
            pack.app_name,
            fixes().count(),
            counted(results.len(), "broken anchor")
        ));
        if ctx.term.is_interactive() {
            review::offer_fixes(ctx, &mut entry, &interrupt)?;
        } else {
            fixes().for_each(|fix| ctx.term.data(&format!("{}\n", pack.account_of(fix))));
            fixes().take(1).for_each(|_| {
                ctx.term.say(&format!(
                    "A fix is not used for actions until you approve it with `{}`.",
                    source::command_on("approve", &args.pack, None, None)
                ))
            });
        }
    }
    Ok(if fixes().count() == results.len() { Exit::Passed } else { Exit::Failed })
}
