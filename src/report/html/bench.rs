//! The record as a table, a CSV file and a page.

use std::path::Path;

use serde_json::{Value, json};

use crate::base::text::printable;
use crate::base::{Result, files, json};
use crate::harness::BASELINE;
use crate::report::bench::{Record, Summary};
use crate::report::html::{self, charts};
use crate::report::statistics::Estimate;
use crate::report::{csv, terminal};

const COLUMNS: [&str; 22] = [
    "task",
    "round",
    "contender",
    "attempts",
    "passed",
    "wrong",
    "p50_ms",
    "p50_low",
    "p50_high",
    "p95_ms",
    "p95_low",
    "p95_high",
    "times_vent",
    "times_vent_low",
    "times_vent_high",
    "round_trips",
    "bytes",
    "messages",
    "billed_tokens",
    "resident_kib",
    "modelled_context_tokens",
    "modelled_model_seconds",
];

fn or_blank(figure: Option<impl ToString>) -> String {
    figure.map(|figure| figure.to_string()).unwrap_or_default()
}

/// With two or three digits that count.
fn short(figure: f64) -> String {
    format!("{figure:.*}", usize::from(figure < 100.0) + usize::from(figure < 1.0))
}

fn spread(estimate: Option<Estimate>) -> String {
    or_blank(estimate.map(|Estimate { value, interval: [low, high] }| {
        format!("{} ({} to {})", short(value), short(low), short(high))
    }))
}

fn passed(Summary { measured, .. }: &Summary) -> String {
    match measured.success {
        None => "not judged".to_owned(),
        Some(_) if measured.wrong > 0 => {
            format!("{} of {}, {} wrong", measured.passed, measured.attempts, measured.wrong)
        }
        Some(_) => format!("{} of {}", measured.passed, measured.attempts),
    }
}

fn csv_row(Summary { task, round, contender, measured: own, modelled }: &Summary) -> [String; 22] {
    let mut cells = [task, round, contender].map(String::clone).to_vec();
    cells.extend([own.attempts, own.passed, own.wrong].map(|count| count.to_string()));
    for estimate in [own.p50_ms, own.p95_ms, own.times_vent] {
        cells.extend([0, 1, 2].map(|at| {
            or_blank(estimate.map(|own| [own.value, own.interval[0], own.interval[1]][at]))
        }));
    }
    cells.extend(
        [
            own.round_trips,
            own.bytes,
            own.messages,
            own.billed_tokens,
            own.resident_kib,
            modelled.context_tokens,
        ]
        .map(or_blank),
    );
    cells.push(or_blank(modelled.model_seconds));
    cells.try_into().expect("a cell for each column")
}

/// On a scale of powers of ten, which all contests share.
fn time_chart(contest: &[Summary], decades: f64) -> Option<String> {
    let row = |own: &Summary| {
        let times = own
            .measured
            .p50_ms
            .zip(own.measured.p95_ms)
            .map(|(p50, p95)| [p50.value, p50.value, p95.value]);
        let ratio =
            or_blank(own.measured.times_vent.map(|ratio| format!(", {}×", short(ratio.value))));
        let figure = times
            .map_or("never passed".to_owned(), |[p50, ..]| format!("{} ms{ratio}", short(p50)));
        charts::Row {
            name: own.contender.clone(),
            marks: times.map(|all| all.map(|ms| ms.max(1.0).log10())),
            figure,
        }
    };
    let tick = |power: &f64| match 10_f64.powf(*power) {
        _ if power.fract() != 0.0 => String::new(),
        ms if ms < 999.0 => format!("{ms:.0} ms"),
        ms => format!("{:.0} s", ms / 1e3),
    };
    charts::draw(&contest.iter().map(row).collect::<Vec<_>>(), decades, &tick).ok()
}

fn token_chart(contest: &[Summary]) -> Option<String> {
    let row = |own: &Summary| {
        let tokens = own.modelled.context_tokens?;
        let ratio =
            or_blank(own.modelled.tokens_times_vent.map(|ratio| format!(", {}×", short(ratio))));
        Some(charts::Row {
            name: own.contender.clone(),
            marks: Some([0.0, tokens as f64, tokens as f64]),
            figure: format!("{tokens}{ratio}"),
        })
    };
    let end =
        contest.iter().filter_map(|own| own.modelled.context_tokens).max()?.max(1) as f64 * 1.05;
    charts::draw(&contest.iter().filter_map(row).collect::<Vec<_>>(), end, &|tokens| {
        format!("{}k", tokens / 1e3)
    })
    .ok()
}

impl Record {
    fn contests(&self) -> impl Iterator<Item = &[Summary]> {
        self.results.chunk_by(|a, b| (&a.task, &a.round) == (&b.task, &b.round))
    }

    pub fn table(&self) -> String {
        let mut table = comfy_table::Table::new();
        table.set_header([
            "task",
            "contender",
            "passed",
            "p50 ms",
            "p95 ms",
            "times vent's",
            "trips",
            "tokens*",
        ]);
        for own in &self.results {
            let [p50, p95] = [own.measured.p50_ms, own.measured.p95_ms]
                .map(|time| or_blank(time.map(|time| short(time.value))));
            let task = if own.round == BASELINE {
                own.task.clone()
            } else {
                format!("{}, {}", own.task, own.round)
            };
            table.add_row([
                printable(&task),
                printable(&own.contender),
                passed(own),
                p50,
                p95,
                spread(own.measured.times_vent),
                or_blank(own.measured.round_trips),
                or_blank(own.modelled.context_tokens),
            ]);
        }
        format!("{}\n* By a formula; the rest was measured.\n", terminal::aligned(table))
    }

    fn page(&self) -> String {
        let slowest = self
            .results
            .iter()
            .filter_map(|own| own.measured.p95_ms)
            .map(|time| time.value)
            .fold(1e3, f64::max);
        let row = |own: &Summary| {
            let measured = &own.measured;
            let miss = self.trials.iter().find(|trial| {
                trial.verdict.is_miss()
                    && [&trial.task, &trial.round, &trial.contender]
                        == [&own.task, &own.round, &own.contender]
            });
            let counts = [
                measured.round_trips,
                measured.bytes,
                measured.messages,
                measured.billed_tokens,
                measured.resident_kib,
            ]
            .map(or_blank);
            let cells = [measured.p50_ms, measured.p95_ms, measured.times_vent]
                .map(spread)
                .into_iter()
                .chain(counts);
            let modelled = [
                or_blank(own.modelled.context_tokens),
                or_blank(own.modelled.model_seconds.map(short)),
            ];
            json!({"contender": own.contender, "passed": passed(own), "success": measured.success, "cells": cells.chain(modelled).collect::<Vec<_>>(), "miss": miss.map(|trial| &trial.reason)})
        };
        let contest = |all: &[Summary]| {
            let rows: Vec<Value> = all.iter().map(row).collect();
            let times = time_chart(all, slowest.log10().ceil());
            let used: Vec<bool> =
                (0..10).map(|at| rows.iter().any(|row| row["cells"][at] != "")).collect();
            json!({"task": all[0].task, "round": all[0].round, "rows": rows, "used": used, "times": times, "tokens": token_chart(all)})
        };
        let context = json!({
            "title": "vent bench", "command": self.command.join(" "), "generated": self.generated, "version": self.vent_version, "host": self.host, "cores": self.cores,
            "debug": self.debug_build, "partial": self.partial, "contests": self.contests().map(contest).collect::<Vec<_>>(), "skipped": self.skipped,
        });
        html::page(include_str!("bench.html"), context)
    }

    pub fn write_views_into(&self, folder: &Path) -> Result<()> {
        files::write_atomically(
            &folder.join("bench.csv"),
            &csv::table(COLUMNS, self.results.iter().map(csv_row)),
        )?;
        files::write_atomically(&folder.join("bench.html"), self.page().as_bytes())
    }

    pub fn write_into(&self, folder: &Path) -> Result<()> {
        files::write_atomically(&folder.join("bench.json"), json::by_lines(self).as_bytes())?;
        self.write_views_into(folder)
    }
}
