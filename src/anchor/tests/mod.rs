//! The resolver's rules, one situation at a time. `!this` marks the element in each tree.

mod languages;
mod order;
mod rows;
mod windows;

use super::*;
use crate::tree::Tree;
use crate::tree::sketch::{marked, sketch};

fn recorded(before: &str) -> Anchor {
    let tree = sketch(before);
    record(&View::new(&tree), marked(&tree).unwrap()).unwrap()
}

fn typed(json: &str) -> Anchor {
    Anchor::parse_all(json, "anchor").unwrap().remove(0)
}

/// Requires the marked element of `after`, or a refusal if none is marked. Returns the drift.
#[track_caller]
fn expect(anchor: &Anchor, after: &str) -> bool {
    let tree: Tree = sketch(after);
    let view = View::new(&tree);
    let outcome = resolve(&view, anchor);
    assert_eq!(outcome.node(), marked(&tree), "{:#?}", explain(&view, anchor, true).lines());
    matches!(outcome, Outcome::Resolved { drift: true, .. })
}

const ENGLISH: &str =
    "frame W\n button Quit\n button Left\n button Links !this\n button Help\n button Save";

fn table(title: &str, headers: &str, rows: &[&str]) -> String {
    let headers: String =
        headers.split_whitespace().map(|header| format!("   columnheader {header}\n")).collect();
    let row = |row: &&str| {
        let (texts, mark) = row.strip_suffix('*').map_or((*row, ""), |texts| (texts, "!this"));
        let cells: String = texts.split(',').map(|text| format!("   cell {text}\n")).collect();
        format!("  tablerow\n{cells}   cell\n    button Delete {mark}\n")
    };
    format!(
        "frame {title}\n table\n  tablerow\n{headers}{}",
        rows.iter().map(row).collect::<String>()
    )
}

#[test]
fn wrappers_come_and_go_and_roles_change_within_a_family() {
    let anchor = recorded("frame W\n toolbar\n  panel\n   checkbox Bold !this");
    assert!(!expect(
        &anchor,
        "frame W\n panel\n  toolbar\n   button Undo\n   togglebutton Bold !this"
    ));
    expect(&anchor, "frame W\n toolbar\n  link Bold");
}

#[test]
fn an_ancestor_that_names_a_document_counts_with_no_lookalike() {
    let anchor = recorded("frame a.txt - Ed\n landmark a.txt\n  button Run !this");
    expect(&anchor, "frame b.txt - Ed\n landmark b.txt\n  button Run");
}

#[test]
fn an_identifier_counts_only_if_it_is_stable_and_unshared() {
    assert!(expect(
        &recorded("frame W\n button Send #send !this"),
        "frame W\n button Post #send !this"
    ));
    expect(
        &recorded("frame W\n button A #row_0 !this\n button B #row_1"),
        "frame W\n button B #row_0",
    );
    expect(
        &recorded("frame W\n button A #item !this\n button B #item"),
        "frame W\n button B #item",
    );
}

#[test]
fn a_counter_may_move_but_a_numbered_copy_is_another_element() {
    assert!(!expect(
        &recorded("frame W\n link Inbox (3) !this"),
        "frame W\n link Sent\n link Inbox (4) !this"
    ));
    expect(&recorded("frame W\n link Copy (2) !this\n link Copy (3)"), "frame W\n link Copy (3)");
    expect(&recorded("frame W\n link Old\n link Notes !this"), "frame W\n link Notes (2)");
}

#[test]
fn twins_go_by_order_only_while_nothing_around_them_changes() {
    let anchor = recorded("frame W\n button Go\n button Go !this");
    expect(&anchor, "frame W\n button Go\n button Go !this");
    expect(&anchor, "frame W\n button Go");
    expect(&anchor, "frame W\n entry Q\n button Go\n button Go");
}

#[test]
fn an_unlabelled_field_is_known_by_its_caption() {
    let anchor = recorded("frame W\n label To\n entry !this\n label Cc\n entry");
    expect(&anchor, "frame W\n label Cc\n entry\n label To\n entry !this");
    expect(&anchor, "frame W\n label Cc\n entry");
}

#[test]
fn a_typed_anchor_gets_no_benefit_of_the_doubt() {
    let anchor = typed(r#"{"role": "AXButton", "labels": ["Bold"]}"#);
    expect(&anchor, "frame W\n checkbox Bold\n button Bold !this\n panel !hidden\n  button Bold");
    for other in [
        "checkbox Bold",
        "button BOLD",
        "button Bold\n button Bold",
        "panel\n  button Bold\n panel !hidden\n  button Bold",
    ] {
        expect(&anchor, &format!("frame W\n {other}"));
    }
}

#[test]
fn a_password_field_is_neither_recorded_nor_bound() {
    let tree = sketch("frame W\n passwordtext PIN");
    assert!(record(&View::new(&tree), 2).is_err());
    expect(&typed(r#"{"role": "password text"}"#), "frame W\n passwordtext PIN");
}

#[test]
fn a_cut_tree_proves_nothing_near_the_cut() {
    let anchor = recorded("frame W\n button Save !this\n table");
    expect(&anchor, "frame W\n button Save !this\n table !cut");
    expect(&anchor, "frame W\n button Save\n panel !cut");
}

#[test]
fn an_anchor_holds_no_field_value() {
    let anchor = recorded(
        "frame W\n list\n  listitem\n   label Ada\n   entry Note =secret !this\n  listitem\n   label Bob\n   entry Note =other",
    );
    assert!(!serde_json::to_string(&anchor).unwrap().contains("secret"));
}

#[test]
fn a_misspelled_key_or_role_is_refused_instead_of_ignored() {
    for (json, meant) in [
        (r#"{"role": "button", "label": "Save"}"#, "`labels`"),
        (r#"{"role": "buton"}"#, "`button`"),
    ] {
        assert!(Anchor::parse_all(json, "a").unwrap_err().to_string().contains(meant));
    }
}

#[test]
fn an_identifier_does_not_outvote_the_label_beside_it() {
    expect(
        &recorded("frame W\n button Next #primary !this"),
        "frame W\n button Next #second\n button Erase #primary",
    );
}

#[test]
fn a_field_is_known_by_the_label_that_the_app_ties_to_it() {
    let form = |rest: &str, mark: &str| {
        format!("frame W\n{rest} entry @labelled-by=Item {mark}\n label Item")
    };
    let later = form(" entry @labelled-by=Note\n label Note\n", "!this");
    expect(&recorded(&form(" entry @labelled-by=Sum\n label Sum\n", "!this")), &later);
    expect(&typed(r#"{"role": "text field", "labels": ["Item"]}"#), &later);
}

#[test]
fn an_anchor_of_format_4_still_finds_a_field_and_a_drop_down_that_now_have_labels() {
    let form = "frame W\n label To\n entry @labelled-by=To\n combobox Red @labelled-by=Colour";
    let field =
        r#"{"format": 4, "role": "text field", "beside": {"-1": "To"}, "needs": ["exact_role"]}"#;
    expect(&typed(field), &form.replace("=To", "=To !this"));
    expect(
        &typed(r#"{"format": 4, "role": "combo box", "labels": ["Red"]}"#),
        &format!("{form} !this"),
    );
}

#[test]
fn a_drop_down_is_not_known_by_its_choice() {
    let form = |first: &str, second: &str| {
        let list = |choice: &str| format!(" combobox {choice}\n  listitem Red\n  listitem Blue\n");
        format!("frame W\n label Ink\n{} label Paper\n{}", list(first), list(second))
    };
    expect(&recorded(&form("Red !this", "Blue")), &form("Blue !this", "Red"));
}

#[test]
fn like_editors_go_by_their_headings_and_never_by_what_was_typed() {
    let editor = |heading: &str, text: &str, mark: &str| {
        format!(" heading {heading}\n panel\n  button Bold {mark}\n  static {text} !editable\n")
    };
    let anchor = recorded(&format!(
        "frame W\n{}{}",
        editor("Blurb", "Owls", "!this"),
        editor("Story", "Rain", "")
    ));
    assert!(!serde_json::to_string(&anchor).unwrap().contains("Owls"));
    expect(
        &anchor,
        &format!("frame W\n{}{}", editor("Story", "Owls", ""), editor("Blurb", "Fog", "!this")),
    );
    expect(&anchor, &format!("frame W\n{}", editor("Story", "Owls", "")));
}

#[test]
fn a_pane_that_was_folded_does_not_lend_its_anchor_to_the_one_that_opened() {
    for [first, second] in [["#op-list", "#op-erase"], ["", ""]] {
        let pane = |id: &str, name: &str, body: &str| match body {
            "" => format!(" panel {id}\n  button {name} !expandable\n"),
            body => {
                format!(" panel {id}\n  button {name} !expandable !expanded\n  button {body}\n")
            }
        };
        let anchor = recorded(&format!(
            "frame W\n{}{}",
            pane(first, "List", "Run !this"),
            pane(second, "Erase", "")
        ));
        expect(
            &anchor,
            &format!("frame W\n{}{}", pane(first, "List", ""), pane(second, "Erase", "Run")),
        );
        expect(&anchor, &format!("frame W\n{}", pane(second, "Erase", "Run")));
        expect(
            &anchor,
            &format!(
                "frame W\n{}{}",
                pane(second, "Erase", "Run"),
                pane(first, "List", "Run !this")
            ),
        );
    }
}

#[test]
fn a_link_to_another_record_is_another_link() {
    let anchor = recorded("frame W\n link Open @href=/orders/12 !this");
    expect(&anchor, "frame W\n link Open @href=/orders/13");
    expect(&anchor, "frame W\n link Open @href=/shop/order !this");
}

#[test]
fn a_button_in_a_new_overlay_does_not_stand_in() {
    let anchor = recorded("frame W\n panel\n  combobox Hall\n  button Enrol !this\n button Help");
    expect(
        &anchor,
        "frame W\n panel\n  combobox Hall\n button Help\n panel\n  entry Code\n  button Enrol\n  button Leave",
    );
}

#[test]
fn a_container_that_has_something_is_the_nearest_one() {
    let anchor = typed(
        r#"{"role": "button", "labels": ["Remove"], "within": [{"role": "group", "has": {"labels": ["Paint"]}}]}"#,
    );
    let card = |name: &str, button: &str| {
        format!(
            "  panel\n   panel\n    image Icon\n    heading {name}\n   label 2 MB\n   button {button}\n"
        )
    };
    let store = |paint| {
        format!(
            "frame W\n panel\n{}{} button Remove",
            card("Paint", paint),
            card("Chess", "Remove")
        )
    };
    expect(&anchor, &store("Remove !this"));
    expect(&anchor, &store("Install"));
    expect(
        &typed(r#"{"role": "row", "has": {"label_patterns": ["B*"]}}"#),
        "frame W\n table\n  row\n   cell Ada\n  row !this\n   cell Bob",
    );
}

#[test]
fn after_ends_at_the_next_text_and_under_at_the_next_heading_of_its_level() {
    let after = typed(r#"{"role": "text field", "after": {"labels": ["Email"]}}"#);
    expect(
        &after,
        "frame W\n label Name\n entry\n label Email\n label *\n panel\n  entry !this\n label Fax\n entry",
    );
    expect(&after, "frame W\n label Email\n label Fax\n entry");
    let under =
        typed(r#"{"role": "button", "labels": ["Save"], "under": {"labels": ["Billing"]}}"#);
    expect(
        &under,
        "frame W\n heading Billing @level=2\n heading Card @level=3\n button Save !this\n heading Post @level=2\n button Save",
    );
    expect(&under, "frame W\n panel\n  heading Billing @level=2\n  label None\n button Save");
    assert!(
        Anchor::parse_all(r#"{"role": "button", "under": {}}"#, "a")
            .unwrap_err()
            .to_string()
            .contains("names nothing")
    );
}

#[test]
fn inside_leaves_out_what_is_around_the_loop_s_element_and_nth_counts_what_is_shown() {
    let inside = typed(r#"{"role": "*", "class": "open", "inside": "row", "nth": 1}"#);
    let page = |class: &str| {
        format!(
            "frame W\n panel @class=open\n  panel @vent-loop-element=row\n   button A @class={class}\n  button B @class=open"
        )
    };
    expect(&inside, &page("open !this"));
    expect(&inside, &page("opened"));
    let second = typed(r#"{"role": "button", "nth": 2}"#);
    expect(&second, "frame W\n button A\n button B !hidden\n button C !this");
    expect(&second, "frame W\n button A\n button B !hidden");
}
