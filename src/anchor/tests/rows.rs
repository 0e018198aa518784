//! Rows, cells and cards.

use super::*;

#[test]
fn a_row_that_was_alone_is_not_replaced_by_another() {
    let list = |text: &str, mark: &str| {
        format!("frame W\n list\n  listitem\n   label {text}\n   button Delete {mark}")
    };
    let anchor = recorded(&list("Ada", "!this"));
    expect(&anchor, &list("Ada", "!this"));
    expect(&anchor, &list("Bob", ""));
}

#[test]
fn a_row_may_lose_a_column_but_not_swap_a_text() {
    let row = |texts: &str, mark: &str| {
        format!("frame W\n list\n  listitem\n{texts}   button Delete {mark}")
    };
    let anchor = recorded(&row("   label Bot\n   label Failed\n   label 08:02\n", "!this"));
    expect(&anchor, &row("   label Bot\n   label Failed\n", "!this"));
    expect(&anchor, &row("   label Bot\n   label Failed\n   label 09:15\n", ""));
}

#[test]
fn a_file_is_found_by_its_name_after_its_size_changed() {
    let table = |size: &str| {
        format!(
            "frame W\n table\n  columnheader Name\n  columnheader Size\n  cell a.txt !this\n  cell {size}"
        )
    };
    let anchor = recorded(&table("3 bytes"));
    expect(&anchor, &table("90 bytes"));
    expect(&anchor, &table("3 bytes").replace("a.txt !this", "A.txt"));
}

#[test]
fn a_toolbar_button_is_not_replaced_by_one_in_a_row_or_dialog() {
    let anchor = recorded("frame W\n button Delete !this\n list");
    expect(&anchor, "frame W\n list\n  listitem\n   label Ada\n   button Delete");
    expect(&anchor, "frame W\n list\n sheet\n  button Delete");
    expect(&anchor, "frame W\n list\ndialog W\n button Delete");
}

#[test]
fn a_chain_through_an_unlabelled_row_cannot_name_the_row() {
    let link = |role: &str, label: &str| {
        format!(r#"{{"role":"{role}","label":"{label}","identifier":"","ordinal":0,"index":0}}"#)
    };
    let chain = [
        ("AXApplication", ""),
        ("AXWindow", ""),
        ("AXTable", ""),
        ("AXRow", ""),
        ("AXButton", "Delete"),
    ];
    let chain = chain.map(|(role, label)| link(role, label)).join(",");
    let anchor = typed(&format!(r#"{{"role":"AXButton","labels":["Delete"],"chain":[{chain}]}}"#));
    expect(&anchor, "frame W\n table\n  tablerow\n   label Ada\n   button Delete");
    expect(&anchor, "frame W\n table\n  tablerow\n   button Delete !this");
}

#[test]
fn a_card_is_named_by_its_heading_and_not_by_its_status() {
    let card = |name: &str, status: &str, mark: &str| {
        format!(" panel\n  heading {name}\n  panel\n   label {status}\n   button Delete {mark}\n")
    };
    let anchor = recorded(&format!(
        "frame W\n{}{}",
        card("prod", "Running", "!this"),
        card("test", "Stopped", "")
    ));
    expect(
        &anchor,
        &format!("frame W\n{}{}", card("prod", "Stopped", ""), card("test", "Running", "")),
    );
}

#[test]
fn a_label_that_passes_to_another_card_is_not_followed() {
    let cards = |first: &str, second: &str| {
        format!(
            "frame W\n panel\n  label Paint\n  button {first}\n panel\n  label Chess\n  button {second}"
        )
    };
    expect(&recorded(&cards("Remove !this", "Install")), &cards("Install", "Remove"));
}

#[test]
fn a_row_may_keep_its_name_in_a_check_box_or_a_field() {
    for name in ["checkbox ", "AXTextField ="] {
        let list = |text: &str, mark: &str| {
            format!(
                "frame W\n list\n  listitem\n   {name}{text}\n   label Today\n   button Delete {mark}"
            )
        };
        expect(&recorded(&list("Milk", "!this")), &list("Rent", ""));
    }
}

#[test]
fn an_outer_row_counts_and_so_does_a_forms_first_text() {
    let nested = |name: &str, mark: &str| {
        format!(
            "frame W\n listitem\n  label {name}\n  list\n   listitem\n    label Read\n    button Delete {mark}"
        )
    };
    expect(&recorded(&nested("Ada", "!this")), &nested("Bob", ""));
    let sheet = |text: &str, mark: &str| {
        format!("frame W\n sheet\n  label {text}\n  entry\n  button OK {mark}")
    };
    expect(&recorded(&sheet("New folder", "!this")), &sheet("Erase account", ""));
}

#[test]
fn a_lone_card_or_switch_keeps_its_caption() {
    for control in ["button Delete", "togglebutton"] {
        let card = |name: &str, mark: &str| {
            format!("frame W\n button Add\n panel\n  label {name}\n  {control} {mark}")
        };
        expect(&recorded(&card("Ada", "!this")), &card("Bob", ""));
    }
}

#[test]
fn one_short_row_among_full_ones_has_not_dropped_a_column() {
    let row = |texts: &str, mark: &str| format!("  listitem\n{texts}   button Delete {mark}\n");
    let list = |first: String| {
        format!("frame W\n list\n{first}{}", row("   label Bob\n   label Memo\n", ""))
    };
    expect(
        &recorded(&list(row("   label Ada\n   label Bill\n", "!this"))),
        &list(row("   label Ada\n", "")),
    );
}

#[test]
fn a_flat_table_with_a_hidden_column_still_has_rows() {
    let row = |name: &str, mark: &str| {
        format!("  cell {name}\n  cell Text {mark}\n  cell root !hidden\n")
    };
    let table = |rows: String| {
        format!(
            "frame W\n table\n  columnheader Name\n  columnheader Type\n  columnheader Owner !hidden\n{rows}"
        )
    };
    let anchor = recorded(&table(row("a", "") + &row("b", "!this")));
    expect(&anchor, &table(row("b", "!this") + &row("a", "")));
}

#[test]
fn a_row_with_a_key_survives_edits_and_is_not_a_row_that_mentions_the_key() {
    let orders =
        |first| table("W", "Order Note Actions", &[first, "INV-1043,paid", "INV-1044,late"]);
    let anchor = recorded(&orders("INV-1042,open*"));
    expect(&anchor, &orders("INV-1042,void*"));
    expect(&anchor, &orders("INV-1090,open"));
    expect(&anchor, &orders("INV-1090,INV-1042"));
    expect(&anchor, &table("W", "Note Order Actions", &["open,INV-1042*"]));
}

#[test]
fn texts_may_change_places_only_with_their_columns() {
    let anchor = recorded(&table("W", "From To Actions", &["Ada,Bob*", "Cy,Di"]));
    expect(&anchor, &table("W", "From To Actions", &["Bob,Ada", "Cy,Di"]));
    expect(&anchor, &table("W", "To From Actions", &["Bob,Ada*", "Di,Cy"]));
}

#[test]
fn a_row_belongs_to_its_document_and_its_heading() {
    let anchor = recorded(&table("spring.zip - Files", "", &["map.png*", "a.txt"]));
    expect(&anchor, &table("*spring.zip - Files", "", &["map.png*"]));
    expect(&anchor, &table("autumn.zip - Files", "", &["map.png", "a.txt"]));
    let headed = |heading: &str, row| {
        table("W", "", &[row]).replace(" table\n", &format!(" heading {heading}\n table\n"))
    };
    expect(&recorded(&headed("Staging", "users*")), &headed("Production", "users"));
}

#[test]
fn the_nodes_of_a_row_with_a_pinned_column_are_one_record() {
    let grid = |key: &str, mark: &str| {
        format!(
            "frame W\n table\n  tablerow @rowindex=2\n   cell {key}\n  tablerow @rowindex=3\n   cell B\n  tablerow @rowindex=2\n   cell Ada\n   button Delete {mark}"
        )
    };
    expect(&recorded(&grid("Lot A", "!this")), &grid("Lot C", ""));
}

#[test]
fn a_row_may_be_named_by_a_button_a_field_s_value_or_the_card_around_it() {
    for (shape, is_stored) in [
        (" list\n  listitem\n   button NAME\n   button Delete MARK", true),
        (" list\n  listitem\n   entry Key =NAME !editable\n   button Delete MARK", false),
        (
            " panel\n  label Cy\n  list\n   listitem\n    button Delete\n panel\n  label NAME\n  list\n   listitem\n    button Delete MARK",
            true,
        ),
    ] {
        let window =
            |name, mark| format!("frame W\n{}", shape.replace("NAME", name).replace("MARK", mark));
        let anchor = recorded(&window("Ada", "!this"));
        assert_eq!(serde_json::to_string(&anchor).unwrap().contains("Ada"), is_stored);
        expect(&anchor, &window("Ada", "!this"));
        expect(&anchor, &window("Bob", ""));
    }
}

#[test]
fn a_cell_is_found_by_its_row_and_its_column_s_header() {
    let anchor =
        typed(r#"{"role": "cell", "column": {"labels": ["Size"]}, "row": {"texts": ["b"]}}"#);
    expect(
        &anchor,
        "frame W\n table\n  columnheader Name\n  columnheader Size\n  cell a\n  cell 1\n  cell b\n  cell 2 !this",
    );
    expect(
        &anchor,
        "frame W\n table\n  row\n   columnheader Size @colindex=2\n   columnheader Name @colindex=1\n  row\n   cell b @colindex=1\n   cell 2 @colindex=2 !this",
    );
    expect(
        &anchor,
        "frame W\n table\n  columnheader Name\n  columnheader Kind\n  cell b\n  cell 2",
    );
}

#[test]
fn rows_out_of_view_are_not_left_out_of_a_count_or_a_loop() {
    let all = |anchor: &str, lines: &str| {
        resolve_all(&View::new(&sketch(lines)), &typed(anchor)).map(|all| all.len())
    };
    let ticks = "frame W\n list\n  listitem a @setsize=SIZE\n   checkbox Done @class=tick\n  listitem b @setsize=SIZE\n   checkbox Done @class=tick";
    for anchor in [r#"{"role": "check box"}"#, r#"{"role": "*", "class": "tick"}"#] {
        assert_eq!(all(anchor, &ticks.replace("SIZE", "2")), Some(2));
        assert_eq!(all(anchor, &ticks.replace("SIZE", "500")), None);
    }
    let shown_ticks = r#"{"role": "check box", "shown_only": true}"#;
    assert_eq!(all(shown_ticks, &ticks.replace("SIZE", "500")), Some(2));

    let scrolled =
        "frame W\n list\n  listitem a !hidden !transient\n  listitem b\n  listitem c MARK";
    assert_eq!(all(r#"{"role": "list item"}"#, scrolled), None);
    expect(&typed(r#"{"role": "list item", "nth": 1}"#), scrolled);
    expect(&typed(r#"{"role": "list item", "nth": "last"}"#), &scrolled.replace("MARK", "!this"));
}

#[test]
fn an_argument_beside_an_identifier_must_match() {
    let delete = typed(r#"{"role": "button", "labels": ["Delete"], "identifier": "delete-bob"}"#)
        .filled(false);
    expect(&delete, "frame W\n button Delete #delete-bob !this");
    expect(&delete, "frame W\n button Delete");
    let in_card = r#"{"role": "button", "labels": ["Delete"], "within": [{"role": "group", "identifier": "card", "labels": ["Bob"]}]}"#;
    expect(&typed(in_card).filled(false), "frame W\n panel Bob #card\n  button Delete !this");
    expect(&typed(in_card).filled(false), "frame W\n panel Ada #card\n  button Delete");
    let in_row = r#"{"role": "button", "within": [{"role": "group", "identifier": "row-12"}]}"#;
    expect(
        &typed(in_row),
        "frame W\n panel #row-11\n  button Edit\n panel #row-12\n  button Edit !this",
    );
}
