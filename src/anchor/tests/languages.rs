//! Translated apps.

use super::*;

#[test]
fn a_translation_resolves_with_drift_and_a_false_friend_does_not() {
    let german = "frame W\n button Ende\n button Links\n button Verweise !this\n button Hilfe\n button Sichern";
    let anchor = recorded(&ENGLISH.replace("Links !this", "Links").replace("Help", "Help !this"));
    assert!(expect(
        &anchor,
        &german
            .replace(" !this", "")
            .replace("Hilfe", "Hilfe !this")
            .replace("Links", "Nach links")
    ));
    expect(&recorded(ENGLISH), &german.replace(" button Verweise !this\n", ""));
    assert_ne!(resolve(&View::new(&sketch(german)), &recorded(ENGLISH)).node(), Some(3));
}

#[test]
fn one_changed_label_is_a_different_element_and_not_a_translation() {
    expect(&recorded(ENGLISH), &ENGLISH.replace("Links !this", "Erase"));
}

#[test]
fn a_sorted_menu_is_not_followed_by_position() {
    let menu = |items: [&str; 4]| {
        format!("frame W\n{}", items.map(|item| format!(" menuitem {item}\n")).concat())
    };
    expect(
        &recorded(&menu(["Black !this", "Green", "Red", "Yellow"])),
        &menu(["Gelb", "Grün", "Rot", "Schwarz"]),
    );
}

#[test]
fn a_label_for_each_language_resolves_without_drift() {
    assert!(!expect(
        &typed(r#"{"role": "button", "labels": ["Save", "Sichern"]}"#),
        "frame W\n button Sichern !this"
    ));
}

#[test]
fn a_catalogue_s_translation_resolves_without_drift_unless_it_fits_two_controls() {
    let anchor = typed(
        r#"{"role": "menu item", "labels": ["Delete"], "within": [{"role": "menu", "labels": ["Edit"]}]}"#,
    );
    let menu = |items: &str| format!("frame W\n menu Bearbeiten ~Edit\n{items}");
    assert!(!expect(&anchor, &menu("  menuitem Löschen ~Delete ~Clear !this")));
    expect(&anchor, &menu("  menuitem Löschen ~Delete\n  menuitem Entfernen ~Remove ~Delete"));
    let links = typed(
        r#"{"role": "menu item", "labels": ["Links"], "within": [{"role": "menu", "labels": ["Edit"]}], "window_title": "Page"}"#,
    );
    expect(&links, &menu("  menuitem Links ~Left").replace("frame W", "frame Seite ~Page"));
}

#[test]
fn an_anchor_that_was_recorded_in_one_translation_holds_in_the_others() {
    let anchor = recorded(
        "frame W\nalert Frage ~Question\n label Weg? ~Gone?\n button Ja ~Yes !this\n button Nein ~No",
    );
    assert!(!expect(
        &anchor,
        "frame W\nalert Question\n label Gone?\n button Yes !this\n button No"
    ));
    let french = "frame W\nalert Demande ~Question\n label Parti? ~Gone?\n button Non ~No\n button Oui ~Yes !this";
    assert!(!expect(&anchor, french));
    expect(&anchor, &french.replace("Parti? ~Gone?", "Tout? ~All?").replace(" !this", ""));
}
