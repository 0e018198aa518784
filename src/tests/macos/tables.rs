//! Long tables on the fake Mac, of which a capture has only the visible rows.

use serde_json::{Value as Json, json};

use super::{button, demo, holding, log, placed, pressing, within};
use crate::backend::macos::fake::{FakeMac, world};
use crate::tests::{Ran, vent};

const ROW_HEIGHT: i32 = 20;

/// Row 5 has the name of row 400.
fn long_table(rows: i32) -> Json {
    let row = |number: i32| {
        let name = json!({"AXRole": "AXStaticText", "AXValue": format!("Item {}", if number == 400 { 5 } else { number })});
        let open = json!({"AXRole": "AXButton", "AXTitle": "Open", "id": format!("open {number}")});
        placed(
            within("AXRow", [within("AXCell", [name]), within("AXCell", [open])]),
            [50, 100 + ROW_HEIGHT * number, 300, ROW_HEIGHT],
        )
    };
    let table = placed(
        holding(json!({"AXRole": "AXTable"}), (0..rows).map(row)),
        [50, 100, 300, ROW_HEIGHT * rows],
    );
    placed(
        within("AXScrollArea", [table, json!({"AXRole": "AXScrollBar", "AXValue": 0})]),
        [50, 100, 300, ROW_HEIGHT * 20],
    )
}

fn run(mac: &FakeMac, step: Json) -> Ran {
    let tool = json!({"name": "t", "risk": "mutating", "steps": [step]});
    let path = mac.folder.path().join("pack.json");
    let pack =
        json!({"format_version": 5, "bundle_id": "test.demo", "app_name": "Demo", "tools": [tool]});
    std::fs::write(&path, pack.to_string()).unwrap();
    vent(&["run", &path.display().to_string(), "t", "--json"])
}

#[test]
fn a_long_table_is_searched_by_scrolling_and_leaves_the_rest_of_its_window_alone() {
    let mac = FakeMac::boot();
    let pid = demo(&mac, [button("Save"), long_table(450)]);
    let open = |name: &str| json!({"op": "press", "timeout_s": 0.2, "anchor": {"role": "button", "labels": ["Open"], "row": {"texts": [name]}}});
    run(&mac, pressing("Save")).exits(0);
    run(&mac, open("Item 5")).exits(1).says(&["anchor-ambiguous"]);
    run(&mac, open("Item 333")).exits(0);
    let pressed: Vec<String> =
        log(pid).into_iter().filter(|line| line.contains("AXPress")).collect();
    assert!(
        matches!(&pressed[..], [save, row] if save.contains("Save") && row.contains("open 333")),
        "{pressed:?}"
    );

    let page = json!({"op": "read_rows", "anchor": {"role": "table"}, "offset": {"literal": 420}});
    let page = run(&mac, page).exits(0).json()["values"][0].take();
    assert_eq!(
        [&page["rows"][29]["cells"][0], &page["total"], &page["complete"]],
        [&json!("Item 449"), &json!(450), &json!(true)]
    );
}

#[test]
fn a_cell_costs_as_many_calls_in_a_long_table_as_in_a_shorter_one() {
    let cost = |rows: i32| {
        let mac = FakeMac::boot();
        demo(&mac, [long_table(rows)]);
        let read = json!({"op": "read_value", "anchor": {"role": "table"}, "cell": {"literal": format!("A{rows}")}});
        assert_eq!(
            run(&mac, read).exits(0).json()["values"][0]["text"],
            format!("Item {}", rows - 1)
        );
        world(|world| world.calls.len())
    };
    assert_eq!(cost(300), cost(6000));
}
