//! Hand-written anchors in windows whose tree is not in the order of the screen.

use super::*;

const BAR: &str = " menubar\n  menu File @at=0,0\n  menu Edit @at=100,0\n";
const MIRRORED_BAR: &str = " menubar\n  menu File @at=100,0\n  menu Edit @at=0,0\n";

/// Requires the marked element, or a refusal. `@at=X,Y` places an element of 90 by 20.
#[track_caller]
fn expect_on_screen(relation: &str, bar: &str, lines: &str) {
    let tree = sketch(&format!("frame W\n{bar} panel\n  {}", lines.replace('|', "\n  ")));
    let tree = tree.edited(|_, node| {
        let mut node = node.clone();
        let at = node.attributes.remove("at");
        let at = at.as_ref().and_then(|at| at.split_once(','));
        node.bounds = at.map(|(x, y)| [x.parse().unwrap(), y.parse().unwrap(), 90, 20]);
        Some(node)
    });
    let anchor = typed(&format!(r#"{{"role": "text field", {relation}}}"#));
    assert_eq!(resolve(&View::new(&tree), &anchor).node(), marked(&tree), "{lines}");
}

const AFTER: &str = r#""after": {"labels": ["Tags"]}"#;

#[test]
fn after_goes_by_the_screen() {
    for lines in [
        // Backwards, by columns, shuffled, and with the field in a box of its own.
        "entry @at=100,60 !this|label Tags @at=0,60|entry @at=100,30|label Memo @at=0,30",
        "label Tags @at=0,30|label Memo @at=0,60|entry @at=100,30 !this|entry @at=100,60",
        "label Tags @at=0,30|entry @at=100,60|label Memo @at=0,60|entry @at=100,30 !this",
        "panel| entry @at=100,60 !this| button Pick @at=200,60|label Tags @at=0,60|entry @at=100,30",
        // Captions above their fields, in two columns.
        "label Tags @at=0,30|entry @at=0,60 !this|label Memo @at=100,30|entry @at=100,60",
        // The tree's choice is above the caption.
        "entry @at=0,120|label Tags @at=0,90|entry @at=0,60|label Memo @at=0,30",
    ] {
        expect_on_screen(AFTER, "", lines);
        expect_on_screen(AFTER, BAR, lines);
    }
}

#[test]
fn a_field_between_two_texts_needs_the_direction_of_reading() {
    let line = |left: &str, right: &str| {
        format!(
            "label Tags @at=200,30|entry @at=100,30 {left}|label Memo @at=0,30|entry @at=300,30 {right}"
        )
    };
    expect_on_screen(AFTER, BAR, &line("", "!this"));
    expect_on_screen(AFTER, MIRRORED_BAR, &line("!this", ""));
    let mirrored =
        "label Memo @at=300,30|entry @at=200,30|label Tags @at=100,30|entry @at=0,30 !this";
    expect_on_screen(AFTER, "", mirrored);
    expect_on_screen(AFTER, MIRRORED_BAR, mirrored);
}

#[test]
fn the_text_before_a_field_in_the_tree_is_not_its_caption_if_it_comes_later_on_screen() {
    let lines = |mark: &str| {
        format!("entry @at=100,60 {mark}|label Tags @at=0,60|entry @at=100,30|label Memo @at=0,30")
    };
    expect_on_screen(r#""beside": {"-1": "Tags"}"#, "", &lines(""));
    expect_on_screen(r#""beside": {"1": "Tags"}"#, "", &lines("!this"));
}

#[test]
fn a_page_goes_by_its_own_order() {
    let lines = "documentweb| label Tags @at=0,60| entry @at=100,30 !this| label Memo @at=0,30";
    expect_on_screen(AFTER, BAR, lines);
}
