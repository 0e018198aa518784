//! Windows, dialogs and tabs.

use super::*;

#[test]
fn two_questions_with_the_same_buttons_are_different_dialogs() {
    let dialog = |message: &str, mark: &str| {
        format!("frame W\nalert Question\n label {message}\n button OK {mark}")
    };
    let anchor = recorded(&dialog("Save it", "!this"));
    expect(&anchor, &dialog("Save it", "!this"));
    expect(&anchor, &dialog("Erase it", ""));
}

#[test]
fn menus_outlive_a_title_and_a_bare_text_area_does_not() {
    let window = |title: &str, menu: &str, text: &str| {
        format!("frame {title}\n menubar\n  menu File\n   menuitem Save {menu}\n textarea {text}")
    };
    expect(&recorded(&window("a.txt", "!this", "")), &window("b.txt", "!this", ""));
    let text = recorded(&window("a.txt", "", "!this"));
    expect(&text, &window("*a.txt", "", "!this"));
    expect(&text, &window("b.txt", "", ""));
}

#[test]
fn a_page_that_is_not_a_child_of_its_tab_belongs_to_the_front_tab() {
    let window = |pages: &str, front: &str| {
        format!(
            "frame Ed\n panel\n  layeredpane\n{pages}  pagetablist {front}\n   pagetab a\n   pagetab b"
        )
    };
    let anchor = recorded(&window("   panel\n    button Find !this\n", "a"));
    expect(
        &anchor,
        &window("   panel !hidden\n    button Find\n   panel\n    button Find !this\n", "a"),
    );
    expect(&anchor, &window("   panel !hidden\n    button Find\n   panel\n    button Find\n", "b"));
}

#[test]
fn a_page_that_went_behind_a_new_one_is_still_a_twin() {
    let page = |state: &str, mark: &str| {
        format!(" panel {state}\n  button Cut {mark}\n  button Copy\n  button Paste\n")
    };
    let anchor = recorded(&format!("frame W\n{}", page("", "!this")));
    expect(&anchor, &format!("frame W\n{}{}", page("!hidden", "!no"), page("", "!no")));
}

#[test]
fn a_browser_tab_is_a_document() {
    let browser = |page: &str, mark: &str| {
        format!(
            "frame {page} - Web\n pagetablist\n  pagetab Rota\n  pagetab Plants\n documentweb {page}\n  button Send {mark}"
        )
    };
    expect(&recorded(&browser("Rota", "!this")), &browser("Plants", ""));
}

#[test]
fn a_second_window_never_stands_in() {
    let anchor = recorded("frame One\n button Save !this\n button Open");
    let other = "frame Two\n button Save\n button Open\n";
    expect(&anchor, &format!("{other}frame One\n button Save !this\n button Open"));
    expect(&anchor, &format!("{other}frame One\n button Open"));
    expect(&anchor, "frame One\n button Save\n button Open\nframe One\n button Open");
    expect(&anchor, "frame Settings\n button Save\n button Reset");
}

#[test]
fn a_title_that_left_with_a_detached_tab_names_no_window() {
    let window = |title: &str, tabs: &str, mark: &str| {
        format!("frame {title}\n button Save {mark}\n pagetablist\n{tabs}")
    };
    let anchor = recorded(&window("b", "  pagetab a\n  pagetab b\n", "!this"));
    expect(&anchor, &(window("a", "  pagetab a\n", "") + &window("b", "  pagetab b\n", "")));
}

#[test]
fn twins_do_not_depend_on_a_far_part_of_the_window() {
    let window = |bar: &str| {
        let menu = |mark| {
            format!("  menubar\n   menu File\n    menuitem Save {mark}\n    menuitem Quit\n")
        };
        format!(
            "frame W\n panel\n{}  button A\n panel\n{}  button B\n{bar}",
            menu("!this"),
            menu("")
        )
    };
    expect(&recorded(&window("")), &window("  toolbar Find\n   entry"));
}

#[test]
fn a_dialog_s_buttons_outlast_its_pages() {
    let dialog = |[first, second]: [&str; 2]| {
        format!(
            "dialog Options\n button OK !this\n list\n  listitem Looks\n panel\n  label {first}\n  spinbutton\n  label {second}\n  spinbutton"
        )
    };
    expect(&recorded(&dialog(["Margin", "Opacity"])), &dialog(["History", "Delay"]));
}
