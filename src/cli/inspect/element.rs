//! One element's anchor, and one anchor's elements.

use std::path::Path;
use std::time::Duration;

use serde_json::json;

use crate::anchor::{self, Anchor, Outcome, View};
use crate::backend::{App, Capture};
use crate::base::text::{counted, first_few};
use crate::base::{Exit, Result, files};
use crate::cli::Context;
use crate::harness::mutations::{self, Mutant};
use crate::tree::{NodeId, Tree};

const OUTLINE_TIME: Duration = Duration::from_secs(3);
const MAX_OUTLINES: usize = 50;

fn verdict(mutant: &Mutant, anchor: &Anchor, id: NodeId) -> &'static str {
    match anchor::resolve(&View::new(&mutant.tree), anchor) {
        outcome @ Outcome::Resolved { drift: false, .. } if mutant.is_wrong(id, outcome) => "wrong",
        Outcome::Resolved { drift: false, .. } => "found",
        _ => "refused",
    }
}

pub fn describe(ctx: &Context, tree: &Tree, id: NodeId, as_json: bool) -> Result<Exit> {
    let view = View::new(tree);
    let mutants: Vec<_> = mutations::ALL
        .iter()
        .filter_map(|mutation| Some((mutation.name, mutation.apply(tree, id, 0)?)))
        .collect();
    let anchor =
        anchor::shortest(&view, id, |anchor| mutations::weakness(tree, anchor, id).is_none())?;
    let verdicts: Vec<(&str, &str)> =
        mutants.iter().map(|(name, mutant)| (*name, verdict(mutant, &anchor, id))).collect();
    let twins = anchor::twins_of(&view, id);
    let fragility = anchor::fragility(&view, id, &anchor);
    if as_json {
        let twin = |&twin: &NodeId| json!({"element": anchor::with_location(&view, twin), "at": tree.path(twin), "hidden": !tree.is_shown(twin)});
        ctx.term.json(&json!({
            "element": anchor::with_location(&view, id), "at": tree.path(id), "anchor": anchor.to_short_json(),
            "twins": twins.iter().map(twin).collect::<Vec<_>>(), "mutations": verdicts.iter().copied().collect::<std::collections::BTreeMap<_, _>>(),
            "fragile": fragility.map(|fragility| fragility.cause),
        }));
        return Ok(Exit::Passed);
    }
    ctx.term.line(&format!("{} at {}", anchor::with_location(&view, id), tree.path(id)));
    ctx.term.line(&format!("anchor: {}", anchor.as_edit()));
    let hidden = twins.iter().filter(|&&twin| !tree.is_shown(twin)).count();
    let named = twins.iter().map(|&twin| anchor::twin_in_words(&view, twin));
    ctx.term.line(&match twins.len() {
        0 => "no twins".to_owned(),
        count => format!("{}, {hidden} hidden: {}", counted(count, "twin"), first_few(named)),
    });
    for (verdict, words) in [
        ("found", "it finds the element"),
        ("refused", "it refuses"),
        ("wrong", "it would take ANOTHER element"),
    ] {
        let names: Vec<&str> =
            verdicts.iter().filter(|own| own.1 == verdict).map(|own| own.0).collect();
        if !names.is_empty() {
            ctx.term.line(&format!("under mutation, {words}: {}", names.join(", ")));
        }
    }
    fragility.iter().for_each(|fragility| {
        ctx.term.warning(&format!("the anchor is fragile: {}", fragility.cause), fragility.remedy)
    });
    Ok(Exit::Passed)
}

pub fn read_anchors(given: &str) -> Result<Vec<Anchor>> {
    match given.trim_start().starts_with(['{', '[']) {
        true => Anchor::parse_all(given, "--anchor"),
        false => Anchor::parse_all(&files::read_text(Path::new(given))?, given),
    }
}

pub fn outline(
    ctx: &Context,
    app: &dyn App,
    seen: &Capture,
    anchors: &[Anchor],
    as_json: bool,
) -> Result<Exit> {
    let tree = &seen.tree;
    let view = View::new(tree);
    let mut matched = Vec::new();
    let mut answers = Vec::new();
    let mut exit = Exit::Passed;
    for anchor in anchors {
        let outcome = anchor::resolve(&view, anchor);
        let own: Vec<NodeId> = match outcome {
            Outcome::Ambiguous => {
                anchor::diagnose(&view, anchor).map(|found| found.related).unwrap_or_default()
            }
            outcome => outcome.node().into_iter().collect(),
        };
        let explanation =
            Some(anchor::explain_with_remedy(&view, anchor)).filter(|own| own.cause.is_some());
        exit = if explanation.is_some() { Exit::Failed } else { exit };
        let paths: Vec<String> = own.iter().map(|&id| tree.path(id)).collect();
        answers
            .push(json!({"outcome": outcome.name(), "matches": paths, "explanation": explanation}));
        let lines = match (&explanation, outcome.node()) {
            (None, Some(id)) => {
                vec![format!("✓ {} at {}", anchor::with_location(&view, id), tree.path(id))]
            }
            _ => explanation
                .iter()
                .flat_map(|own| [format!("✗ {}", own.reason), format!("  fix: {}", own.remedy)])
                .collect(),
        };
        lines.iter().filter(|_| !as_json).for_each(|line| ctx.term.line(line));
        matched.extend(own.into_iter().filter(|&id| tree.is_shown(id)));
    }
    if as_json {
        ctx.term.json(&answers);
    }
    matched.truncate(MAX_OUTLINES);
    if !matched.is_empty() && !app.info().is_recording() {
        let places: Vec<_> =
            app.screen().bounds_of_all(seen, &matched).into_iter().flatten().collect();
        match app.screen().highlight(&places) {
            Ok(()) if places.is_empty() => {
                ctx.term.note("It is not on the screen, so nothing is outlined.")
            }
            Ok(()) => ctx.clock.sleep(OUTLINE_TIME),
            Err(error) => ctx.term.say(&format!("Nothing is outlined: {error}")),
        }
    }
    Ok(exit)
}
