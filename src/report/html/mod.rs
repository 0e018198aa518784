//! The HTML views. Each is a single file that needs no network, and its template escapes all text.

pub mod bench;
mod charts;
pub mod trees;

use std::collections::BTreeSet;
use std::path::Path;

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};

use super::matrix::{ANCHORS, Matrix};
use super::terminal::{self, percent};
use super::{Report, Source, word};
use crate::anchor::Explanation;
use crate::base::text::printable;
use crate::harness::{Picture, VERIFY, Verdict, rank_of};
use crate::runtime::verify::ToolStatus;

/// A browser is slow with many more. The rest are in the JSON and the CSV.
const MAX_MISSES: usize = 2000;
const FILTERS: &[&str] = &[include_str!("filters.js")];

fn page(template: &str, scripts: &[&str], context: Value) -> String {
    // Escaping leaves the characters that reorder a line.
    let context = crate::base::json::with_texts(context, &printable);
    let source = include_str!("page.html")
        .replace("/* style */", include_str!("style.css"))
        .replace("/* script */", &scripts.concat())
        .replace("<!-- body -->", template);
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    environment.add_filter("percent", percent);
    environment
        .render_named_str("page.html", &source, Serde(&context))
        .expect("the tests render each template")
}

fn miss(
    report: &Report,
    place: [&str; 3],
    subject: &str,
    verdict: String,
    (explanation, picture): (&Option<Explanation>, &Option<Picture>),
) -> Value {
    let layout =
        picture.as_ref().and_then(|picture| report.run.layouts.get_key_value(&picture.layout));
    let candidates = explanation.iter().flat_map(|explanation| &explanation.candidates).map(|candidate| {
        let is_drawn = layout.is_some_and(|(_, layout)| candidate.at.split('/').next() == Some(&layout.window));
        json!({"element": candidate.element, "at": candidate.at, "reason": candidate.reason, "box": candidate.bounds.filter(|_| is_drawn)})
    });
    let [app, round, perturbation] = place;
    json!({
        "app": app, "round": round, "perturbation": perturbation, "subject": subject, "verdict": verdict,
        "wanted": explanation.as_ref().map(|explanation| &explanation.wanted), "reason": explanation.as_ref().map(|explanation| &explanation.reason),
        "remedy": explanation.as_ref().map(|explanation| &explanation.remedy),
        "candidates": candidates.collect::<Vec<_>>(), "picture": picture, "frame": layout.map(|(_, layout)| layout.frame),
    })
}

fn misses(report: &Report) -> Vec<Value> {
    let mut trials: Vec<_> = report.run.trials.iter().filter(|trial| trial.is_miss()).collect();
    trials.sort_by_key(|trial| trial.verdict != Verdict::Wrong);
    let of_trial = |trial: &&crate::harness::Trial| {
        let mut miss = miss(
            report,
            [&trial.app, &trial.round, &trial.perturbation],
            &trial.subject,
            word(trial.verdict),
            (&trial.explanation, &trial.picture),
        );
        miss["witness"] = json!(trial.witness);
        miss["bound"] = json!(trial.bound);
        // A report that is read from a file may say anything here.
        miss["timeline"] =
            json!(trial.timeline.as_ref().and_then(|file| Path::new(file).file_name()?.to_str()));
        miss
    };
    let checks = report.run.checks.iter().filter(|check| check.status == ToolStatus::Failed);
    let checks = checks.map(|check| {
        miss(
            report,
            [&check.app, VERIFY, VERIFY],
            &check.tool,
            word(check.status),
            (&check.explanation, &check.picture),
        )
    });
    let (wrong, rest) =
        trials.split_at(trials.partition_point(|trial| trial.verdict == Verdict::Wrong));
    wrong
        .iter()
        .map(of_trial)
        .chain(checks)
        .chain(rest.iter().map(of_trial))
        .take(MAX_MISSES)
        .collect()
}

/// Rows of apps by columns of rounds. `cells` has each cell's app, round and tally.
fn grid(report: &Report, cells: Vec<(&String, &String, Value)>) -> Value {
    let mut rounds: Vec<&String> =
        cells.iter().map(|cell| cell.1).collect::<BTreeSet<_>>().into_iter().collect();
    rounds.sort_by_key(|round| rank_of(round));
    let row = |app: &crate::harness::AppRecord| {
        let app_cells: Vec<_> = cells.iter().filter(|cell| *cell.0 == app.name).collect();
        let cell = |round: &&String| json!({"round": round, "tally": app_cells.iter().find(|cell| cell.1 == *round).map(|cell| &cell.2)});
        (!app_cells.is_empty())
            .then(|| json!({"app": app, "cells": rounds.iter().map(cell).collect::<Vec<_>>()}))
    };
    json!({"rounds": rounds, "rows": report.run.apps.iter().filter_map(row).collect::<Vec<_>>()})
}

pub fn report(report: &Report) -> String {
    let run = &report.run;
    let misses = misses(report);
    let anchors = report.rounds.iter().map(|summary| {
        let tally = &summary.tally;
        let cell = json!({"good": tally.survived, "of": tally.present, "rate": tally.survival, "interval": tally.interval,
            "wrong": tally.wrong, "apart": tally.absent, "unverifiable": tally.unverifiable});
        (&summary.app, &summary.round, cell)
    });
    let calls = report.tools.iter().flat_map(|tools| &tools.by_round).map(|summary| {
        let tally = &summary.tally;
        let cell = json!({"good": tally.passed, "of": tally.counted, "rate": tally.pass_rate, "interval": tally.interval,
            "wrong": tally.wrong, "apart": tally.required_refusals + tally.passed_apart});
        (&summary.app, &summary.name, cell)
    });
    let by_tool = report.tools.as_ref().map_or(&[][..], |tools| &tools.by_tool);
    let charts = run.apps.iter().filter_map(|app| {
        let tools: Vec<_> = by_tool.iter().filter(|summary| summary.app == app.name).collect();
        (!tools.is_empty()).then(|| json!({"app": app.name, "rates": charts::pass_rates(&tools), "latency": charts::latency(&tools)}))
    });
    let distinct =
        |key: &str| misses.iter().filter_map(|miss| miss[key].as_str()).collect::<BTreeSet<_>>();
    let mut rounds: Vec<&str> = run
        .trials
        .iter()
        .map(|trial| &*trial.round)
        .chain(distinct("round"))
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    rounds.sort_by_key(|round| rank_of(round));
    let shown: BTreeSet<&str> =
        misses.iter().filter_map(|miss| miss["picture"]["layout"].as_str()).collect();
    let layouts = run.layouts.iter().filter(|(key, _)| shown.contains(key.as_str()));
    let failed = run.checks.iter().filter(|check| check.status == ToolStatus::Failed).count();
    let context = json!({
        "title": format!("vent: {}", report.headline()),
        "headline": report.headline(),
        "is_bad": report.has_wrong() || report.partial || failed > 0,
        "summary": terminal::summary(report).lines().collect::<Vec<_>>(),
        "command": report.command.join(" "), "generated": report.generated, "version": report.vent_version, "host": report.host,
        "shard": report.shard.as_ref().map(|record| record.shard.to_string()),
        "is_replay": report.source == Source::Recording,
        "total": report.total, "calls": report.tools.as_ref().map(|tools| &tools.total),
        "apps": run.apps, "rounds": rounds, "verdicts": distinct("verdict"),
        "anchor_grid": grid(report, anchors.collect()), "call_grid": grid(report, calls.collect()),
        "charts": charts.collect::<Vec<_>>(), "healing": report.healing, "wrong": report.wrong(), "checks": run.checks, "skipped": run.skipped,
        "layouts": layouts.map(|(key, layout)| json!({"key": key, "layout": layout})).collect::<Vec<_>>(),
        "miss_count": run.trials.iter().filter(|trial| trial.is_miss()).count() + failed,
        "misses": misses,
    });
    page(include_str!("report.html"), FILTERS, context)
}

pub fn matrix(matrix: &Matrix) -> String {
    let packs = matrix.packs().map(|(environments, tools)| {
        let row = |cells: &&[super::matrix::Cell]| {
            let at = |wanted| cells.binary_search_by(|cell| cell.environment.cmp(wanted)).ok().map(|at| &cells[at]);
            let all: Vec<_> = environments.iter().copied().map(at).collect();
            json!({"tool": cells[0].tool, "is_anchors": cells[0].tool == ANCHORS, "cells": all})
        };
        json!({"id": tools[0][0].pack, "environments": environments, "rows": tools.iter().map(row).collect::<Vec<_>>()})
    });
    let context = json!({
        "title": "vent: portability", "reports": matrix.reports, "duplicates": matrix.duplicates,
        "damaged": matrix.damaged, "packs": packs.collect::<Vec<_>>(),
    });
    page(include_str!("matrix.html"), FILTERS, context)
}
