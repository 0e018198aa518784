//! The backend on data from real Macs, which is not part of this repository. `VENT_TEST_DATA` names
//! its folder, and `.ci/run` runs these where it has one.

use std::path::{Path, PathBuf};

use super::*;
use crate::backend::macos::fake::Datum;
use crate::tree::file::TreeFile;

fn data(path: &str) -> PathBuf {
    Path::new(&std::env::var_os("VENT_TEST_DATA").expect("VENT_TEST_DATA")).join(path)
}

fn files_in(folder: &Path, kind: &str) -> Vec<PathBuf> {
    let all = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let below = |path: PathBuf| if path.is_dir() { files_in(&path, kind) } else { vec![path] };
    all.flat_map(below)
        .filter(|path| path.extension().is_some_and(|extension| extension == kind))
        .collect()
}

fn read(path: &Path) -> Json {
    json5::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

fn as_served(node: &Json) -> Json {
    let mut spec = json!({"frame": node["bounds"], "children": node["children"].as_array().into_iter().flatten().map(as_served).collect::<Vec<_>>()});
    for (key, name) in [
        ("role", "AXRole"),
        ("subrole", "AXSubrole"),
        ("name", "AXDescription"),
        ("description", "AXHelp"),
    ] {
        spec[name] = node[key].clone();
    }
    spec
}

#[test]
#[ignore = "needs VENT_TEST_DATA"]
fn recorded_trees_come_through_the_backend_as_they_were() {
    let files = files_in(&data("recordings/macos"), "json");
    assert!(files.len() > 20);
    for path in files {
        let mac = FakeMac::boot();
        let children: Vec<Json> =
            read(&path)["root"]["children"].as_array().unwrap().iter().map(as_served).collect();
        mac.run("Rapid-MLX", "test.rapid", &children);
        let outline = |tree: &crate::tree::Tree| {
            tree.ids().map(|id| (tree.path(id), tree.describe(id))).collect::<Vec<_>>()
        };
        let served = open("Rapid-MLX").accessibility().capture().unwrap().tree;
        let recorded = TreeFile::read(&path).unwrap().tree;
        assert_eq!(outline(&served), outline(&recorded), "{}", path.display());
    }
}

/// Gives an element the plain attributes of a dump, and the errors that its app gave.
fn apply_dump(app: &mut fake::App, token: usize, dump: &Json) -> usize {
    let failures: Vec<&str> =
        dump["Aero.AxFailed"].as_str().into_iter().flat_map(|all| all.split(", ")).collect();
    for failure in &failures {
        let (call, why) = failure.split_once('(').unwrap_or((failure, "failure)"));
        let code = match why {
            "failure)" => -25200,
            "attributeUnsupported)" => -25205,
            "noValue)" => -25212,
            other => panic!("a new error: {other}"),
        };
        app.elements[token]
            .errors
            .insert(call.replace("get.", "").replace("isWritable.", "settable "), code);
    }
    for (name, value) in dump.as_object().unwrap().iter().filter(|(name, _)| name.starts_with("AX"))
    {
        let sides = |text: &str| {
            let numbers = text.split([' ', ':']).filter_map(|word| word.parse::<f64>().ok());
            <[f64; 2]>::try_from(numbers.collect::<Vec<_>>()).unwrap()
        };
        match (name.as_str(), value) {
            ("AXSize", Json::String(text)) => app.put(token, name, Datum::Wrapped(2, sides(text))),
            ("AXFrontmost", _) => {}
            (_, Json::Number(number)) => {
                app.put(token, name, Datum::Number(number.as_f64().unwrap()))
            }
            (_, Json::String(text)) if !text.contains("AXUIElement") && !text.starts_with('<') => {
                app.put(token, name, Datum::Text(text.clone()))
            }
            _ => {}
        }
    }
    failures.len()
}

#[test]
#[ignore = "needs VENT_TEST_DATA"]
fn windows_of_real_apps_are_read_despite_their_errors() {
    let files = files_in(&data("cases/ax-errors"), "json5");
    let mut errors = 0;
    for path in &files {
        let mac = FakeMac::boot();
        let dump = read(path);
        let pid = demo(&mac, [button("OK")]);
        world(|world| {
            let app = world.app(pid);
            let token = app.add(0, &json!({"AXRole": "AXWindow"}));
            errors += apply_dump(app, token, &dump) + apply_dump(app, 0, &dump["Aero.AXApp"]);
            for button in
                dump.as_object().unwrap().values().filter(|value| value["AXRole"] == "AXButton")
            {
                let inner = app.add(token, &json!({"AXRole": "AXButton"}));
                errors += apply_dump(app, inner, button);
            }
        });
        let name = path.file_stem().unwrap().to_str().unwrap();
        let app = open("Demo");
        let tree = app.accessibility().capture().unwrap().tree;
        let windows = app.windows().list().unwrap();
        let dialogs = windows.iter().filter(|window| window.transient).count();
        let wanted = match name {
            "macos_capslock_popup_textedit" => (1, 0),
            "ghostty_check_for_updates_2_alert" => (2, 1),
            // Xcode calls its Settings a dialog too, but that is not modal and can be minimised.
            _ => (2, 0),
        };
        assert_eq!((tree.is_truncated(), (windows.len(), dialogs)), (false, wanted), "{name}");
        assert!(
            dump["AXTitle"] == "" || tree.windows().any(|id| dump["AXTitle"] == tree[id].name),
            "{name}"
        );
        steps(&mac, json!([pressing("OK")])).exits(dialogs as u8);
    }
    assert!(files.len() > 10 && errors > 100, "{errors}");
}

/// Adds a link's element to `parent` at its recorded position, after decoys of the same role.
fn grow(parent: &mut Json, link: &Json) -> usize {
    let role = &link["role"];
    let turn = link["ordinal"].as_u64().unwrap() as usize;
    let label = link["label"].as_str().unwrap();
    let children = parent["children"].as_array_mut().unwrap();
    let alike = |children: &[Json]| {
        (0..children.len()).filter(|&at| children[at]["AXRole"] == *role).collect::<Vec<_>>()
    };
    // One decoy comes after it too. A decoy pane holds a text area like the real one's.
    while alike(children).len() < turn + 2 - usize::from(*role == "AXWindow") {
        let area = json!({"AXRole": "AXTextArea", "AXIdentifier": "Other Text View", "AXValue": "decoy", "id": "decoy"});
        let id = format!("decoy {}", children.len());
        let title = if label.is_empty() { String::new() } else { format!("{label} {id}") };
        let inside = if *role == "AXScrollArea" { vec![area] } else { Vec::new() };
        children.push(json!({"AXRole": role, "AXTitle": title, "id": id, "children": inside}));
    }
    let at = alike(children)[turn];
    if children[at]["id"].as_str().unwrap().starts_with("decoy") {
        let id = [&link["identifier"], &link["label"], role]
            .into_iter()
            .find(|text| *text != "")
            .unwrap();
        children[at] = json!({"AXRole": role, "AXSubrole": link["subrole"], "AXTitle": label, "AXIdentifier": link["identifier"], "AXValue": "Old", "id": id, "children": []});
    }
    at
}

fn rebuilt(mac: &FakeMac, pack: &Json) -> u32 {
    let mut root = json!({"children": []});
    for step in
        pack["tools"].as_array().unwrap().iter().flat_map(|tool| tool["steps"].as_array().unwrap())
    {
        let links = step["anchor"]["chain"].as_array().unwrap().iter().skip(1);
        links.fold(&mut root, |parent, link| {
            let at = grow(parent, link);
            &mut parent["children"][at]
        });
        // A chain leaves the title out, and the anchor has it instead.
        root["children"][0]["AXTitle"] = step["anchor"]["window_title"].clone();
    }
    let children = [
        root["children"].as_array().unwrap().clone(),
        vec![menu_bar([menu("AXMenuBarItem", "File", [titled("AXMenuItem", "New Note")])])],
    ];
    mac.run(
        pack["app_name"].as_str().unwrap(),
        pack["bundle_id"].as_str().unwrap(),
        &children.concat(),
    )
}

#[test]
#[ignore = "needs VENT_TEST_DATA"]
fn ventriloquist_s_text_edit_and_notes_packs_run_among_decoys() {
    let mut tried = 0;
    for path in files_in(&data("packs"), "json") {
        let mac = FakeMac::boot();
        let pack = read(&path);
        let file = path.to_str().unwrap();
        let (write, argument, read, wanted) = match pack["app_name"].as_str().unwrap() {
            "TextEdit" => {
                ("write_document", "text=Größe", "read_document", &["edited First Text View"][..])
            }
            "Notes" => (
                "create_note",
                "body=Größe",
                "read_open_note",
                &["AXPress New Note", "edited Note Body Text View"][..],
            ),
            _ => continue,
        };
        let pid = rebuilt(&mac, &pack);
        apps::clear_note_on_press(pid, "New Note", "Note Body Text View");
        vent(&["verify", file, "--json"]).exits(0);
        vent(&["run", file, write, "--arg", argument]).exits(0);
        vent(&["run", file, read]).exits(0).says(&["Größe"]);
        assert_eq!(log(pid), wanted, "{file}");
        // With the real editor gone, no decoy takes its place.
        world(|world| {
            let app = world.app(pid);
            app.remove(app.find(&wanted[wanted.len() - 1]["edited ".len()..]).unwrap());
        });
        vent(&["run", file, read]).exits(1).says(&["anchor-lost"]);
        tried += 1;
    }
    assert_eq!(tried, 5);
}
