use std::path::PathBuf;

use serde::Serialize;

use super::{Context, source};
use crate::anchor::{self, Anchor, Explanation, Outcome, View};
use crate::base::{Exit, Result, files};

/// Find the element for each anchor, or explain why it fails. Only reads the app
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  vent resolve mousepad --anchors save.json --explain\n  vent resolve --tree resized.json --anchors anchors.json --json"
)]
pub struct Args {
    /// A running app: its id, its name or part of its name
    #[arg(required_unless_present = "tree")]
    app: Option<String>,
    /// Read one file of a recording instead of an app
    #[arg(long, value_name = "FILE", conflicts_with = "app")]
    tree: Option<PathBuf>,
    /// A JSON file with one anchor or an array of them, in any pack format
    #[arg(long, value_name = "FILE")]
    anchors: PathBuf,
    /// Show the rejected candidates even for anchors that resolve
    #[arg(long)]
    explain: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Answer {
    outcome: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    drift: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    element: Option<String>,
    #[serde(flatten)]
    explanation: Option<Explanation>,
}

pub fn run(ctx: &Context, args: &Args) -> Result<Exit> {
    let anchors =
        Anchor::parse_all(&files::read_text(&args.anchors)?, &args.anchors.display().to_string())?;
    let (_, capture) = source::open(ctx, args.app.as_deref(), args.tree.as_deref(), false)?;
    let view = View::new(&capture.tree);
    let answer = |anchor: &Anchor| {
        let outcome = anchor::resolve(&view, anchor);
        Answer {
            outcome: outcome.name(),
            at: outcome.node().map(|node| capture.tree.path(node)),
            drift: outcome.node().map(|_| matches!(outcome, Outcome::Resolved { drift: true, .. })),
            element: outcome.node().map(|node| capture.tree.describe(node)),
            explanation: (args.explain || outcome.node().is_none())
                .then(|| anchor::explain(&view, anchor, true)),
        }
    };
    let answers: Vec<Answer> = anchors.iter().map(answer).collect();
    if args.json {
        ctx.term.json(&answers);
    } else {
        anchors.iter().zip(&answers).for_each(|(anchor, answer)| print(ctx, anchor, answer));
    }
    Ok(if answers.iter().all(|answer| answer.at.is_some()) { Exit::Passed } else { Exit::Failed })
}

fn print(ctx: &Context, anchor: &Anchor, answer: &Answer) {
    let wanted = anchor.describe();
    ctx.term.line(&match (&answer.at, &answer.element) {
        (Some(at), Some(now)) if answer.drift == Some(true) => {
            format!("✓ {wanted}: resolved at {at}, drifted to {now}")
        }
        (Some(at), _) => format!("✓ {wanted}: resolved at {at}"),
        _ => format!("✗ {wanted}: {}", answer.outcome),
    });
    for line in answer.explanation.iter().flat_map(Explanation::lines) {
        ctx.term.line(&format!("  {line}"));
    }
}
