//! Virtual lists, rows that are off screen, and a spreadsheet's cells.

use serde_json::{Value, json};

use crate::common::{Ran, Workspace};
use crate::desktop::{Desktop, SCENES, press, until};

struct LongLists(Desktop);

impl LongLists {
    fn open() -> Self {
        let mut desktop = Desktop::start();
        desktop.open_page("long_list.html", "Card 11");
        Self(desktop)
    }

    fn run(&self, format: u32, tool: Value) -> Ran {
        let mut tool = if tool["op"].is_string() { json!({"steps": [tool]}) } else { tool };
        (tool["name"], tool["risk"]) = (json!("t"), json!("mutating"));
        let hosts = json!([{"app": "Chromium", "window": "*"}]);
        let pack = json!({"format_version": format, "bundle_id": "test.lists", "app_name": "lists", "hosts": hosts, "tools": [tool]});
        self.0.work.write("pack.json", pack.to_string());
        self.0.run(&["run", "pack.json", "t", "--json"])
    }

    fn filed(&self, count: usize) -> Vec<String> {
        until("the page's log", || {
            let log = self.0.work.read_if_there("profile/chrome_debug.log");
            let all: Vec<String> = log
                .split("happened: filed%20")
                .skip(1)
                .map(|rest| rest.split(';').next().unwrap().replace("%20", " "))
                .collect();
            (all.len() >= count).then_some(all)
        })
    }
}

fn table(name: &str) -> Value {
    json!({"role": "table", "labels": [name]})
}

fn button_of(row: &str) -> Value {
    json!({"role": "button", "labels": ["File"], "row": {"texts": [{"literal": row}]}, "within": [table(row.split(' ').next().unwrap())]})
}

fn file(row: &str) -> Value {
    json!({"op": "press", "anchor": button_of(row), "timeout_s": 1})
}

#[test]
fn a_row_is_unique_or_absent_only_once_the_whole_list_has_been_seen() {
    let page = LongLists::open();
    page.run(5, file("Letter 3")).exits(1).says(&["anchor-ambiguous"]);
    page.run(5, file("Letter 101")).exits(1).says(&["anchor-lost"]);
    page.run(5, file("Letter 97")).exits(0);
    page.run(4, file("Letter 2")).exits(0);
    let absent = |row| json!({"op": "wait_for", "anchor": table("Letter"), "timeout_s": 1, "until": {"kind": "element_absent", "anchor": button_of(row)}});
    page.run(5, absent("Letter 101")).exits(0);
    page.run(5, absent("Letter 60")).exits(1).says(&["is there"]);
    assert_eq!(page.filed(2), ["Letter 97", "Letter 2"]);
}

#[test]
fn a_list_over_the_limit_is_refused_unless_its_shown_rows_will_do_and_is_read_by_pages() {
    let page = LongLists::open();
    page.run(5, file("Parcel 2")).exits(1).says(&["tree-partial", "has 5000", "shown_only"]);
    page.run(4, file("Parcel 4")).exits(0).says(&["only the shown rows were searched"]);
    let mut shown = file("Parcel 5");
    shown["anchor"]["shown_only"] = true.into();
    page.run(5, shown).exits(0);
    assert_eq!(page.filed(2), ["Parcel 4", "Parcel 5"]);

    let read = page.run(5, json!({"op": "read_rows", "anchor": table("Parcel"), "offset": {"literal": 4960}, "limit": {"literal": 30}}));
    let rows = read.exits(0).json()["values"][0].take();
    let names: Vec<&Value> =
        rows["rows"].as_array().unwrap().iter().map(|row| &row["cells"][0]).collect();
    assert_eq!(
        json!(names),
        json!((4961..=4990).map(|number| format!("Parcel {number}")).collect::<Vec<_>>())
    );
    assert_eq!(
        [&rows["total"], &rows["next_offset"], &rows["complete"]],
        [&json!(5000), &json!(4990), &json!(true)]
    );
}

#[test]
fn a_list_that_scrolls_itself_is_searched_with_the_wheel() {
    let page = LongLists::open();
    page.run(5, file("Card 47")).exits(0);
    assert_eq!(page.filed(1), ["Card 47"]);

    let cover = json!({"op": "press", "anchor": {"role": "button", "labels": ["Cover the cards"]}});
    page.run(5, json!({"steps": [cover, file("Card 2")]})).exits(1).says(&["the list is covered"]);
    assert!(!page.0.work.read_if_there("profile/chrome_debug.log").contains("happened: wheel"));
}

#[test]
fn a_list_that_stops_drawing_does_not_give_the_rows_of_another_offset() {
    let page = LongLists::open();
    let read = json!({"op": "read_rows", "anchor": table("Parcel"), "offset": {"literal": 2000}, "limit": {"literal": 5}, "timeout_s": 1});
    let ran = page.run(5, json!({"steps": [press("Freeze"), read]})).exits(1);
    assert!(!ran.out.contains("Parcel 1"), "{}", ran.out);
}

#[test]
fn a_page_that_is_still_empty_is_not_read_as_its_title() {
    let page = LongLists::open();
    let read = json!({"op": "read_value", "anchor": {"role": "web area", "labels": ["Message"]}, "timeout_s": 20});
    let ran = page.run(5, json!({"steps": [press("Preview"), read]})).exits(0);
    assert_eq!(ran.json()["values"][0]["text"], "Dear reader");
}

#[test]
fn a_qt_table_gives_and_selects_its_rows_that_are_off_screen() {
    let mut desktop = Desktop::start();
    desktop.set("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1");
    desktop.start_scene(&SCENES.replace("scenes.py", "qt_table.py"), "");
    let table = json!({"role": "table"});
    let select = |name: &str| json!({"op": "select", "anchor": {"role": "cell", "labels": [name]}});
    let by_headers = json!({"row": {"literal": "Item 70"}, "column": {"literal": "Weight"}});
    let steps = json!([
        {"op": "read_rows", "anchor": table},
        {"op": "read_value", "anchor": table, "cell": by_headers},
        select("Item 66"),
        select("Item 2"),
    ]);
    let values = desktop.steps(steps).exits(0).json()["values"].take();
    assert_eq!(
        (&values[0]["columns"], &values[0]["rows"][79]["cells"]),
        (&json!(["Name", "Weight"]), &json!(["Item 79", "79 kg"]))
    );
    assert_eq!(
        (&values[1]["text"], desktop.logged("clicked", "row")),
        (&json!("70 kg"), vec![json!(66), json!(2)])
    );
    let cell = |name: &str| json!({"role": "cell", "labels": [name]});
    // On the way up, each row lies under the column headers before it comes into view.
    let upwards: Vec<Value> =
        [30, 21, 20, 19, 18, 17].map(|row| select(&format!("Item {row}"))).into();
    desktop.steps(json!(upwards)).exits(0);
    assert_eq!((desktop.logged("clicked", "row").len(), desktop.events("header").len()), (8, 0));
    desktop.steps(json!([select("Item 2")])).exits(0);
    let far_drag =
        json!({"op": "drag", "anchor": cell("Item 2"), "to": cell("Item 70"), "timeout_s": 0.2});
    desktop.steps(json!([far_drag])).exits(1).says(&["scrolled out of view"]);
    let outside =
        json!({"op": "read_value", "anchor": table, "cell": {"literal": "D1"}, "timeout_s": 0.2});
    desktop.steps(json!([outside])).exits(1).says(&["only 80 rows and 3 columns"]);
}

/// The short form of `harness/long real_apps`.
#[test]
fn calc_s_pack_passes_on_a_sheet_of_100_000_rows() {
    let words = "harness --suite real-apps --only calc --tools --round baseline --cycles 1 --min-pass-rate 100";
    Workspace::new()
        .run(&words.split(' ').collect::<Vec<_>>())
        .exits(0)
        .says(&["10 calls of 5 tools, 0 wrong"]);
}
