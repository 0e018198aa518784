use serde_json::json;

use super::Context;
use super::review::{self, HarnessOffer};
use crate::author::{self, Trace};
use crate::base::clock::Interrupt;
use crate::base::text::counted;
use crate::base::{Exit, Result};
use crate::model::{AUTHORING, Model};
use crate::pack::Pack;
use crate::pack::store::Store;

/// Have a model propose tools from the trace that `vent explore` wrote
///
/// Each tool is shown with its exact steps. The tools that you approve are added to the app's pack.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  vent explore mousepad --sandbox --menus && vent compile mousepad --harness"
)]
pub struct Args {
    /// The id or name of an app that `vent explore` has probed, or a trace's file
    app: String,
    #[command(flatten)]
    harness_offer: HarnessOffer,
    /// Print what was saved as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let model = Model::find(&AUTHORING)?;
    let interrupt = Interrupt::on_signals();
    let trace = Trace::find(&ctx.home, &args.app)?;
    let blank = Pack::empty(&trace.bundle_id, &trace.app_name, &trace.app_version)?;
    let mut target = Store::load(&ctx.home).home_for(blank.clone())?;
    let proposals = author::proposals(&trace, &model, &interrupt);
    ctx.term.model_usage(&model);
    let proposals = proposals?;
    let mut saved = Vec::new();
    let count = proposals.len();
    for proposal in proposals {
        let draft = match proposal.and_then(|plan| blank.with_tool(&plan.tool()?)) {
            Ok(draft) => draft,
            Err(problem) => {
                ctx.term.warning(
                    &format!("skipped a proposed tool: {}", problem.message),
                    "compile again, or make the tool with `vent record`",
                );
                continue;
            }
        };
        let tool = &draft.tools[0];
        review::show(ctx, &draft, tool);
        args.harness_offer.offer(ctx, &draft, &trace.command, &interrupt)?;
        if review::approves(ctx, &target.pack, &draft, &tool.name, &interrupt)? {
            review::save(ctx, &mut target, &draft, &[&tool.name])?;
            saved.push(tool.name.clone());
        }
    }
    match args.json {
        true => ctx.term.json(
            &json!({"proposed": count, "saved": saved, "file": target.file, "usage": model.usage()}),
        ),
        false if saved.is_empty() => {
            ctx.term.line(&format!("{} proposed, and none saved.", counted(count, "tool")))
        }
        false => ctx.term.line(&format!(
            "{} of {} saved; next: vent verify {}",
            saved.len(),
            counted(count, "tool"),
            target.pack.bundle_id
        )),
    }
    Ok(Exit::Passed)
}
