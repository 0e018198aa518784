//! `bench.html`: charts and a table for each task and round.

use serde_json::{Value, json};

use super::{charts, page};
use crate::report::bench::{Record, Summary};
use crate::report::or_blank;
use crate::report::terminal::bench::{passed, short, with_interval};

fn row(record: &Record, Summary { task, round, contender, measured, modelled }: &Summary) -> Value {
    let miss = record.trials.iter().find(|trial| {
        trial.verdict.is_miss()
            && [&trial.task, &trial.round, &trial.contender] == [task, round, contender]
    });
    let times = [measured.p50_ms, measured.p95_ms, measured.times_vent];
    let mut cells = times.map(with_interval).to_vec();
    cells.extend(measured.counts().map(or_blank));
    cells.extend([or_blank(modelled.context_tokens), or_blank(modelled.model_seconds.map(short))]);
    json!({
        "contender": contender, "passed": passed(measured), "success": measured.success,
        "cells": cells, "miss": miss.map(|trial| &trial.reason),
    })
}

pub fn render(record: &Record) -> String {
    let p95s = record.results.iter().filter_map(|summary| summary.measured.p95_ms);
    let decades = p95s.map(|time| time.value).fold(1e3, f64::max).log10().ceil();
    let section = |group: &[Summary]| {
        let rows: Vec<Value> = group.iter().map(|summary| row(record, summary)).collect();
        let used: Vec<bool> =
            (0..10).map(|at| rows.iter().any(|row| row["cells"][at] != "")).collect();
        json!({
            "task": group[0].task, "round": group[0].round, "rows": rows, "used": used,
            "times": charts::bench_times(group, decades), "tokens": charts::bench_tokens(group),
        })
    };
    let groups = record.results.chunk_by(|a, b| (&a.task, &a.round) == (&b.task, &b.round));
    let context = json!({
        "title": "vent bench", "command": record.command.join(" "), "generated": record.generated,
        "version": record.vent_version, "host": record.host, "cores": record.cores,
        "debug": record.debug_build, "partial": record.partial, "skipped": record.skipped,
        "groups": groups.map(section).collect::<Vec<_>>(),
    });
    page(include_str!("bench.html"), &[], context)
}
