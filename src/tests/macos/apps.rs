//! Stand-ins for Apple's apps. Their shapes are guesses, so they show nothing about the real ones.

use std::path::Path;

use super::*;
use crate::backend::Launch;
use crate::backend::macos::fake::{Datum, Install};

const TEXTS: [&str; 7] = ["File", "Close", "Format", "Hide Ruler", "Bold", "Italic", "All Clear"];

fn translated(text: &str, language: &str) -> String {
    match language {
        "en" => text.to_owned(),
        "de" => format!("{}ung", text.chars().rev().collect::<String>()),
        _ => text.chars().filter_map(|c| char::from_u32(0x5d0 + u32::from(c) % 27)).collect(),
    }
}

/// Translates a text as the app would, given its launch arguments.
fn voice(launch: &Launch) -> impl Fn(&str) -> String {
    let after = |flag: &str| {
        let at = launch.arguments.iter().position(|word| word == flag)?;
        Some(launch.arguments[at + 1].to_string_lossy().replace(['(', ')'], ""))
    };
    let language = after("-AppleLanguages").unwrap_or("en".to_owned());
    let is_doubled = after("-NSDoubleLocalizedStrings").is_some();
    move |text| vec![translated(text, &language); 1 + usize::from(is_doubled)].join(" ")
}

fn with_translations(install: Install) -> Install {
    let table = |language: &str| {
        let entries = TEXTS.iter().enumerate().map(|(key, text)| {
            (format!("{key}.title"), plist::Value::from(translated(text, language)))
        });
        (language.to_owned(), plist::Value::Dictionary(entries.collect()))
    };
    let all = plist::Value::Dictionary(["en", "de", "he"].into_iter().map(table).collect());
    all.to_file_binary(install.bundle.join("Contents/Resources/Main.loctable")).unwrap();
    install
}

fn menus(say: &dyn Fn(&str) -> String) -> Json {
    let item = |text: &str| json!({"AXRole": "AXMenuItem", "AXTitle": say(text), "id": text});
    let recent = menu("AXMenuItem", "Open Recent", [titled("AXMenuItem", "Diagnosis.rtf")]);
    menu_bar([
        menu("AXMenuBarItem", &say("File"), [item("Close"), recent]),
        menu("AXMenuBarItem", &say("Format"), [item("Hide Ruler")]),
    ])
}

pub fn document(path: &Path, say: &dyn Fn(&str) -> String) -> Json {
    let name = path.file_name().unwrap().display().to_string();
    let text = json!({"AXRole": "AXTextArea", "AXIdentifier": "First Text View", "AXValue": "Dear neighbours,", "id": format!("text of {name}")});
    let toggle = |text| json!({"AXRole": "AXCheckBox", "AXDescription": say(text), "AXValue": 0});
    let ruler = json!({"AXRole": "AXRuler", "id": "ruler", "children": [button("Tab stop")]});
    let mut window =
        window(&name, [within("AXScrollArea", [text, ruler]), toggle("Bold"), toggle("Italic")]);
    window["AXDocument"] = json!(format!("file://{}", path.display()).replace(' ', "%20"));
    window
}

pub fn text_edit(mac: &FakeMac) -> Install {
    with_translations(mac.install("TextEdit", "com.apple.TextEdit", |app, launch| {
        let say = voice(launch);
        launch.documents.iter().for_each(|path| {
            app.add(0, &document(path, &say));
        });
        app.add(0, &menus(&say));
        app.on = Some(Rc::new(|app, what| {
            app.find("ruler")
                .filter(|_| what == "Hide Ruler")
                .into_iter()
                .for_each(|ruler| app.remove(ruler));
            0
        }));
    }))
}

pub fn calculator(mac: &FakeMac) -> Install {
    with_translations(mac.install("Calculator", "com.apple.calculator", |app, launch| {
        let say = voice(launch);
        let mut keys = window("Calculator", ["1", "2", "3", &say("All Clear")].map(button));
        keys["settable"] = json!([]);
        app.add(0, &keys);
        app.add(0, &menus(&say));
    }))
}

/// Running, with one window of the user's own.
pub fn finder(mac: &FakeMac) -> u32 {
    let install = mac.install("Finder", "com.apple.finder", |app, launch| {
        let Some(folder) = launch.documents.first().cloned() else {
            app.add(0, &window("Taxes", [button("Private")]));
            app.add(0, &menu_bar([]));
            return;
        };
        let outline = json!({"AXRole": "AXOutline", "id": "files"});
        let title = folder.file_name().unwrap().display().to_string();
        app.main =
            Some(app.add(0, &window(&title, [button("Back"), within("AXScrollArea", [outline])])));
        app.on = Some(Rc::new(move |app, _| {
            let Some(list) = app.find("files") else { return 0 };
            for row in app.elements[list].children.clone() {
                if !folder.join(&app.elements[row].id).exists() {
                    app.remove(row);
                }
            }
            let mut names: Vec<String> = folder
                .read_dir()
                .into_iter()
                .flatten()
                .map(|entry| entry.unwrap().file_name().display().to_string())
                .collect();
            names.sort();
            for name in
                names.into_iter().filter(|name| app.find(name).is_none()).collect::<Vec<_>>()
            {
                let cell = within("AXCell", [json!({"AXRole": "AXTextField", "AXValue": name})]);
                app.add(list, &json!({"AXRole": "AXRow", "id": name, "children": [cell]}));
            }
            0
        }));
    });
    mac.open(&Install { is_single: true, ..install }, &Launch::default())
}

/// New Note empties the editor.
pub fn clear_note_on_press(pid: u32, button: &'static str, editor: &'static str) {
    on(pid, move |app, what| {
        if what == button {
            app.put(app.find(editor).unwrap(), "AXValue", Datum::Text(String::new()));
        }
        0
    });
}
