//! The trees that the benchmarks run on.

use serde_json::{Value, json};

pub const SIZES: [usize; 3] = [500, 5_000, 50_000];
pub const REAL: [&str; 3] = ["mousepad", "thunar", "mail"];
pub const RECORDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/harness/recordings");
pub const ROW_NODES: usize = 5;

/// One file of a recording: a window with a toolbar and a table of like rows, each with the same two buttons.
pub fn window(nodes: usize, state: &str) -> Value {
    let button =
        |name: &str, truth: String| json!({"role": "push button", "name": name, "truth": truth});
    let row = |n: usize| {
        let cells = [format!("Sender {}", n % 7), format!("Subject {n}")]
            .map(|text| json!({"role": "table cell", "name": text}));
        let buttons = ["Archive", "Delete"].map(|name| button(name, format!("{name} {n}")));
        json!({"role": "table row", "children": ([cells, buttons].concat())})
    };
    let toolbar = json!({"role": "tool bar", "children": (["Compose", "Archive", "Delete", "Search"].map(|name| button(name, name.to_owned())))});
    let table = json!({"role": "table", "children": (0..nodes / ROW_NODES).map(row).collect::<Vec<Value>>()});
    let root = json!({"role": "frame", "name": "Mail", "children": [toolbar, table]});
    json!({"app": "Mail", "platform": "linux", "state": state, "root": root})
}

pub fn middle_delete(nodes: usize) -> String {
    format!("1/{}/3", nodes / ROW_NODES / 2)
}
