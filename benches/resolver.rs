//! How recording and resolving grow with the tree. `harness/long` checks the ratios.

#![allow(clippy::unwrap_used)]

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use serde_json::{Value, json};
use ventriloquist::Snapshot;

const ROW_NODES: usize = 5;

/// A window with a toolbar and a table of like rows, each with the same two buttons.
fn window(rows: usize) -> Snapshot {
    let button = |name: &str| json!({"role": "push button", "name": name});
    let row = |n: usize| {
        let cells = [format!("Sender {}", n % 7), format!("Subject {n}")]
            .map(|text| json!({"role": "table cell", "name": text}));
        json!({"role": "table row", "children": [cells[0], cells[1], button("Archive"), button("Delete")]})
    };
    let toolbar = json!({"role": "tool bar", "children": (["Compose", "Archive", "Delete", "Search"].map(button))});
    let table = json!({"role": "table", "children": (0..rows).map(row).collect::<Vec<Value>>()});
    let root = json!({"role": "frame", "name": "Mail", "children": [toolbar, table]});
    Snapshot::from_json(&json!({"app": "Mail", "platform": "linux", "root": root}).to_string())
        .unwrap()
}

fn middle_delete(rows: usize) -> String {
    format!("1/{}/3", rows / 2)
}

/// Each call also indexes the tree, as a tool's step does.
fn resolve(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("resolve");
    for nodes in [300, 3_000, 30_000] {
        let rows = nodes / ROW_NODES;
        let snapshot = window(rows);
        let anchor = snapshot.record(&middle_delete(rows)).unwrap();
        assert_eq!(snapshot.resolve(&anchor).unwrap().at, middle_delete(rows));
        group.throughput(Throughput::Elements(nodes as u64));
        group.bench_function(BenchmarkId::from_parameter(nodes), |b| {
            b.iter(|| snapshot.resolve(black_box(&anchor)))
        });
    }
    group.finish();
}

fn record(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("record");
    for rows in [100, 1_000, 10_000] {
        let (snapshot, path) = (window(rows), middle_delete(rows));
        group.throughput(Throughput::Elements(rows as u64));
        group.bench_function(BenchmarkId::from_parameter(rows), |b| {
            b.iter(|| snapshot.record(black_box(&path)).unwrap())
        });
    }
    group.finish();
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20);
    targets = resolve, record
}
criterion_main!(benches);
