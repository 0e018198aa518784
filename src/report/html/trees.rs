//! The pages that show whole trees: a call's timeline, and the inspector.

use std::collections::HashMap;

use base64::Engine;
use serde_json::{Value, json};

use super::page;
use crate::base::json;
use crate::base::text::{printable, shortened};
use crate::harness::Timeline;
use crate::report::privacy::Scrubber;
use crate::tree::{NodeId, Role, Tree};

const MAX_TEXT: usize = 300;

/// An element that several trees have is stored once.
#[derive(Default)]
struct Pool {
    places: HashMap<String, usize>,
    rows: Vec<Value>,
}

impl Pool {
    /// In the order that `trees.js` reads them.
    fn row(tree: &Tree, id: NodeId, depth: usize) -> Value {
        let node = &tree[id];
        let states = [
            ("hidden", !tree.is_shown(id)),
            ("disabled", node.role.is_control() && !node.is_enabled()),
            ("checked", node.is_toggle() && node.is_checked()),
            ("selected", node.has_state("selected")),
            ("expanded", node.has_state("expanded")),
            ("cut short", node.truncated),
            ("layout", id == 0 || (node.role.is_layout() && tree.label(id).is_empty())),
        ];
        let states: Vec<&str> =
            states.into_iter().filter_map(|(name, is)| is.then_some(name)).collect();
        let [label, identifier, value] =
            [tree.label(id), &node.identifier, &node.value].map(|text| shortened(text, MAX_TEXT));
        let is_closed = node.states.is_some()
            && !node.has_state("showing")
            && node.role.family() == &Role::MenuItem;
        json!([
            depth,
            node.role.name(),
            label,
            identifier,
            value,
            states,
            node.placed().filter(|_| !is_closed)
        ])
    }

    fn add(&mut self, tree: &Tree) -> Vec<usize> {
        let mut depths = vec![0; tree.len()];
        let place = |id: NodeId| {
            depths[id] = tree.parent(id).map_or(0, |parent| depths[parent] + 1);
            let row = Self::row(tree, id, depths[id]);
            *self.places.entry(row.to_string()).or_insert_with(|| {
                self.rows.push(row);
                self.rows.len() - 1
            })
        };
        tree.ids().map(place).collect()
    }
}

/// JSON that cannot end the script element which holds it.
fn embedded(data: Value) -> String {
    json::compact(&json::with_texts(data, &printable)).replace('<', "\\u003c")
}

pub fn timeline(timeline: &Timeline) -> String {
    let scrubber = Scrubber::for_this_machine();
    let scrubbed = |value: Value| json::with_texts(value, &|text| scrubber.text(text));
    let mut pool = Pool::default();
    let trees = timeline.trees.iter().map(|shown| {
        let pictures = shown.pictures.iter().map(|(window, png)| (window.to_string(), base64::engine::general_purpose::STANDARD.encode(png).into()));
        json!({"rows": pool.add(&shown.tree), "is_partial": shown.is_partial, "pictures": pictures.collect::<serde_json::Map<_, _>>()})
    });
    let trees: Vec<Value> = trees.collect();
    let panes: Vec<_> = timeline.steps.iter().map(|step| &step.panes).collect();
    let data =
        embedded(json!({"pool": scrubbed(pool.rows.into()), "trees": trees, "steps": panes}));
    let context = json!({"title": format!("{}.{}", timeline.app, timeline.tool), "call": scrubbed(json!(timeline)), "data": data});
    page(
        include_str!("timeline.html"),
        &[include_str!("trees.js"), include_str!("timeline.js")],
        context,
    )
}

/// `command` prints an element's anchor, given its path.
pub fn inspector(app: &str, tree: &Tree, command: &str) -> String {
    let mut pool = Pool::default();
    let rows = pool.add(tree);
    let data = embedded(
        json!({"pool": pool.rows, "trees": [{"rows": rows, "pictures": {}}], "command": command}),
    );
    let context = json!({"title": app, "count": tree.len(), "is_truncated": tree.is_truncated(), "data": data});
    page(
        include_str!("inspector.html"),
        &[include_str!("trees.js"), include_str!("inspector.js")],
        context,
    )
}
