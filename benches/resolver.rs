//! Recording and resolving, on real trees and growing ones. `harness/long scaling` checks the ratios.

#![allow(clippy::unwrap_used)]

mod common;

use std::hint::black_box;
use std::time::Duration;

use common::{REAL, RECORDINGS, SIZES, middle_delete, window};
use criterion::{Criterion, criterion_group, criterion_main};
use serde_json::Value;
use ventriloquist::Snapshot;

fn last_button(node: &Value, path: String) -> Option<String> {
    let mut children = node["children"]
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .collect::<Vec<_>>()
        .into_iter()
        .rev();
    let is_shown = path.is_empty() || node["states"].as_array()?.contains(&"showing".into());
    let below = children.find_map(|(at, child)| last_button(child, format!("{path}/{at}")));
    below.or((node["role"] == "push button").then_some(path)).filter(|_| is_shown)
}

/// Each with its name, and the path of an element in it.
fn trees() -> impl Iterator<Item = (String, Snapshot, String)> {
    let real = REAL.into_iter().map(|app| {
        let text = std::fs::read_to_string(format!("{RECORDINGS}/{app}/baseline.json")).unwrap();
        let path =
            last_button(&serde_json::from_str::<Value>(&text).unwrap()["root"], String::new())
                .unwrap();
        (app.to_owned(), Snapshot::from_json(&text).unwrap(), path[1..].to_owned())
    });
    real.chain(SIZES.into_iter().map(|nodes| {
        (
            nodes.to_string(),
            Snapshot::from_json(&window(nodes, "baseline").to_string()).unwrap(),
            middle_delete(nodes),
        )
    }))
}

/// Each call also indexes the tree, as a tool's step does.
fn anchors(criterion: &mut Criterion) {
    for (name, snapshot, path) in trees() {
        let anchor = snapshot.record(&path).unwrap();
        assert_eq!(snapshot.resolve(&anchor).unwrap().at, path);
        criterion.bench_function(&format!("resolve/{name}"), |b| {
            b.iter(|| snapshot.resolve(black_box(&anchor)))
        });
        criterion.bench_function(&format!("record/{name}"), |b| {
            b.iter(|| snapshot.record(black_box(&path)).unwrap())
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
    targets = anchors
}
criterion_main!(benches);
