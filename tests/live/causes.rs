//! Seeded changes to a real app: each gets its cause, and each printed fix is tried on the app.

use serde_json::{Value, json};

use crate::common::mcp::Server;
use crate::common::{Ran, answered, on_terminal};
use crate::desktop::{Desktop, SCENES, button, signal, until};

/// Each change, and the tool that it breaks.
const CHANGES: [(&str, &str); 15] = [
    ("renamed", "add"),
    ("reworded", "add"),
    ("role", "add"),
    ("moved", "add"),
    ("into-dialog", "add"),
    ("group-renamed", "add"),
    ("removed", "add"),
    ("duplicated", "add"),
    ("disabled", "add"),
    ("covered", "add"),
    ("hidden-page", "add"),
    ("caption", "fill"),
    ("menu-renamed", "export"),
    ("menu-moved", "export"),
    ("row-renamed", "edit"),
];

pub fn start(desktop: &mut Desktop, change: &str) -> u32 {
    desktop.start_scene(&SCENES.replace("scenes.py", "expenses.py"), change)
}

fn stop(desktop: &Desktop, pid: u32) {
    signal("KILL", pid);
    until("its end", || (!desktop.run(&["apps"]).out.contains("scene")).then_some(()));
}

/// The anchors of Add, the amount's field, and the taxi's Edit button.
pub fn pack([add, amount, edit]: [Value; 3]) -> Value {
    let tool = |name: &str, mut step: Value| {
        step["timeout_s"] = json!(0.2);
        json!({"name": name, "risk": "mutating", "steps": [step]})
    };
    json!({"format_version": 5, "bundle_id": "test.expenses", "app_name": "scene", "tools": [
        tool("add", json!({"op": "press", "anchor": add})),
        tool("fill", json!({"op": "set_value", "anchor": amount, "value": {"literal": "12"}, "commit": "none"})),
        tool("export", json!({"op": "menu", "path": ["File", "Export"]})),
        tool("edit", json!({"op": "press", "anchor": edit})),
    ]})
}

pub fn by_hand() -> Value {
    pack([
        json!({"role": "button", "labels": ["Add"], "within": [{"role": "group", "labels": ["New expense"]}]}),
        json!({"role": "text field", "after": {"labels": ["Amount"]}}),
        json!({"role": "button", "labels": ["Edit"], "row": {"texts": ["Taxi to airport"]}}),
    ])
}

fn recorded(desktop: &Desktop) -> Value {
    pack([("Button 'Add'", 0), ("TextField", 0), ("Button 'Edit'", 1)].map(|(text, nth)| {
        desktop
            .run(&["anchor", "scene", &desktop.number("scene", text, nth), "--menus"])
            .exits(0)
            .json()
    }))
}

/// The lines that a reader would act on. A recorded anchor is too long to pin.
fn advice(ran: &Ran) -> String {
    let is_advice = |line: &&str| {
        ["error[", "  cause:", "  fix:", "  hint:"].iter().any(|start| line.starts_with(start))
    };
    let line = |line: &str| format!("{}\n", line.split("{\"format\":5").next().unwrap());
    ran.err.lines().filter(is_advice).map(line).collect()
}

/// Makes the edit that the output spells out, if it does.
fn edited(mut pack: Value, tool: &str, said: &str) -> Option<Value> {
    let fix = said.lines().find(|line| line.starts_with("  fix: "))?;
    let value_after = |words: &str| {
        serde_json::Deserializer::from_str(fix.split_once(words)?.1)
            .into_iter::<Value>()
            .next()?
            .ok()
    };
    let tool = pack["tools"].as_array_mut()?.iter_mut().find(|own| own["name"] == tool)?;
    let steps = tool["steps"].as_array_mut()?;
    steps.splice(0..0, value_after("put the step "));
    let step = steps.last_mut()?;
    match ["add ", "`path` to ", "change the anchor to ", "that you mean: "].map(value_after) {
        _ if fix.contains("dismissed") => {}
        _ if fix.contains("`row`") => {
            step["anchor"]["row"] = json!({"texts": [value_after("write ")?]})
        }
        [Some(label), ..] => step["anchor"]["labels"].as_array_mut()?.push(label),
        [_, Some(path), ..] => step["path"] = path,
        [_, _, Some(anchor), _] | [.., Some(anchor)] => step["anchor"] = anchor,
        _ => return None,
    }
    Some(pack)
}

#[test]
fn each_seeded_change_gets_its_cause_and_a_fix_that_works() {
    let mut desktop = Desktop::start();
    let pid = start(&mut desktop, "none");
    let packs = [("by hand", by_hand()), ("recorded", recorded(&desktop))];
    desktop.work.write("pack.json", packs[1].1.to_string());
    desktop.run(&["verify", "pack.json"]).exits(0);
    stop(&desktop, pid);
    let mut said = String::new();
    for (change, tool) in CHANGES {
        for (kind, pack) in packs.iter().filter(|(kind, _)| *kind == "by hand" || tool != "export")
        {
            let pid = start(&mut desktop, change);
            let effects =
                || [desktop.logged("press", "name"), desktop.logged("typed", "name")].concat();
            let run = |pack: &Value| {
                desktop.work.write("log", "");
                desktop.work.write("pack.json", pack.to_string());
                desktop.run(&["run", "pack.json", tool])
            };
            let meant = json!(
                [("add", "Add"), ("fill", "Amount"), ("export", "Export"), ("edit", "Edit Taxi")]
                    .iter()
                    .find(|own| own.0 == tool)
                    .unwrap()
                    .1
            );
            let ran = run(pack);
            said += &format!("== {change}, {kind}\n{}", advice(&ran));
            assert_eq!(effects().first(), (ran.code == 0).then_some(&meant), "{said}");
            if let Some(mended) = edited(pack.clone(), tool, &ran.err) {
                run(&mended).exits(0);
                assert!(
                    !effects().is_empty() && effects().iter().all(|effect| *effect == meant),
                    "{said}"
                );
                said += "(with that edit, it works)\n";
            }
            said += if ran.code == 0 { "(it works as it is)\n\n" } else { "\n" };
            stop(&desktop, pid);
        }
    }
    insta::assert_snapshot!(said);
}

fn run_as_printed(desktop: &Desktop, ran: &Ran, start: &str) -> Ran {
    let all = format!("{}{}", ran.out, ran.err);
    let line = all
        .lines()
        .find_map(|line| Some(&line[line.find(start)?..]))
        .unwrap_or_else(|| panic!("no {start} in {all}"));
    let words = shlex::split(line).unwrap();
    desktop.run(&words[1..].iter().map(String::as_str).collect::<Vec<_>>())
}

#[test]
fn a_rename_has_the_same_words_everywhere_and_each_printed_command_runs() {
    const CAUSE: &str = r#"button "Add" is now "Add expense""#;
    const PACK: &str = "my packs/expenses.json";
    let mut desktop = Desktop::start();
    let pid = start(&mut desktop, "none");
    desktop.work.write(PACK, recorded(&desktop).to_string());
    desktop.run(&["verify", PACK, "--save", "before", "--report", "before.json"]).exits(0);
    desktop
        .run(&["diff", "before", "--pack", PACK])
        .exits(0)
        .says(&["0 changes; 0 of 4 tools broken"]);
    let mut unrelated = by_hand();
    unrelated["tools"] = json!([{"name": "t", "risk": "mutating", "steps": [{"op": "press", "anchor": button("Launch")}]}]);
    desktop.work.write("unrelated.json", unrelated.to_string());
    desktop
        .run(&["diff", "before", "--pack", "unrelated.json"])
        .exits(4)
        .says(&["no tool can be compared"]);
    stop(&desktop, pid);
    start(&mut desktop, "renamed");

    let mut server = Server::start(desktop.vent(&["serve", "--pack", PACK, "--timelines", "2"]));
    let said = server.fail("scene_add", json!({}), "anchor-lost");
    let (trusted, rest) = said.split_once("<untrusted").unwrap();
    assert!(
        rest.split("</untrusted").next().unwrap().contains(CAUSE) && !trusted.contains("expense\""),
        "{said}"
    );
    for _ in 0..2 {
        server.succeed("scene_fill", json!({}));
    }
    let kept = desktop
        .work
        .path("vent/timelines")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    assert_eq!(kept.map(|name| name.ends_with("fill-passed.html")).collect::<Vec<_>>(), [true; 2]);

    let verified = desktop
        .run(&["verify", PACK, "--save", "after", "--report", "after.json"])
        .exits(1)
        .says(&[CAUSE]);
    run_as_printed(&desktop, &verified, "vent verify").exits(1).says(&[CAUSE, "wanted:"]);
    let gated = desktop
        .run(&["gate", "--expected", "before.json", "after.json"])
        .exits(1)
        .says(&["another label"]);
    run_as_printed(&desktop, &gated, "vent verify").exits(1).says(&[CAUSE]);
    for words in
        [&["diff", "before", "--pack", PACK][..], &["diff", "before", "after", "--pack", PACK]]
    {
        desktop.run(words).exits(1).says(&[CAUSE, "breaks: scene.add\n", "1 of 4 tools broken"]);
    }
    desktop
        .run(&["harness", "--recording", "after", "--pack", PACK, "--round", "verify"])
        .says(&[CAUSE]);
    assert!(desktop.work.read("reports/latest/report.html").contains("Add expense"));
    desktop.run(&["gate", "--expected", "before.json", "reports/latest"]).exits(1).says(&[CAUSE]);

    let ran = desktop.run(&["run", PACK, "add"]).exits(1).says(&[CAUSE]);
    let original = desktop.work.read(PACK);
    run_as_printed(&desktop, &ran, "vent heal").exits(0).says(&["a fix for 1 of 1"]);
    desktop.work.write(PACK, original);
    let replayed = desktop.run(&["verify", PACK, "--recording", "after"]).exits(1);
    run_as_printed(&desktop, &replayed, "vent heal").exits(0).says(&["a fix for 1 of 1"]);
    answered(on_terminal(&desktop.vent(&["approve", PACK])), "y\n").exits(0);
    assert!(desktop.events("press").is_empty());
    desktop.run(&["run", PACK, "add"]).exits(0);
    assert_eq!(desktop.logged("press", "name"), ["Add"]);
}

#[test]
fn healing_s_rules_mend_a_plain_move_and_a_longer_label_and_leave_a_gap() {
    let mut desktop = Desktop::start();
    let pid = start(&mut desktop, "none");
    let packs = [by_hand(), recorded(&desktop)];
    stop(&desktop, pid);
    for (change, code) in [("moved", 0), ("renamed", 0), ("removed", 1)] {
        let pid = start(&mut desktop, change);
        for pack in &packs {
            desktop.work.write("pack.json", pack.to_string());
            let healed =
                desktop.run(&["heal", "pack.json", "--no-model", "--json"]).exits(code).json();
            assert_eq!(healed["anchors"][0]["healed"].is_object(), code == 0, "{change}: {healed}");
        }
        stop(&desktop, pid);
    }
}

#[test]
fn resting_the_pointer_picks_an_element_without_pressing_it_and_an_anchor_is_outlined() {
    let mut desktop = Desktop::start();
    start(&mut desktop, "none");
    let anchor = json!({"role": "button", "labels": ["Edit"], "row": {"texts": ["Hotel"]}});
    // The outline's bars are the only windows that are 3 pixels high.
    let bars = || {
        let listed =
            Ran::from(desktop.command("xwininfo", &["-root", "-children"]).output().unwrap()).out;
        let place = |line: &str| {
            let word = line.split_whitespace().find(|word| word.contains("x3+"))?;
            Some(word.split(['x', '+']).map(|number| number.parse().unwrap()).collect::<Vec<i32>>())
        };
        listed.lines().filter_map(place).collect::<Vec<_>>()
    };
    let mut outlining =
        desktop.vent(&["inspect", "scene", "--anchor", &anchor.to_string()]).spawn().unwrap();
    let found = until("the outline", || Some(bars()).filter(|bars| bars.len() == 2));
    assert!(outlining.wait().unwrap().success());
    until("its end", || bars().is_empty().then_some(()));

    desktop.xdotool(&format!(
        "mousemove {} {}",
        found[0][2] + found[0][0] / 2,
        (found[0][3] + found[1][3]) / 2
    ));
    let picked = desktop.run(&["inspect", "scene", "--pick", "--json"]).exits(0).json();
    assert_eq!((&picked["anchor"], picked["twins"].as_array().unwrap().len()), (&anchor, 2));
    assert!(
        !picked["mutations"].as_object().unwrap().is_empty() && desktop.events("press").is_empty()
    );
    desktop.xdotool("click 1");
    until("the press", || (desktop.logged("press", "name") == ["Edit Hotel"]).then_some(()));
    desktop
        .run(&["inspect", "scene", "--anchor", &button("Remove").to_string()])
        .exits(1)
        .says(&["is gone"]);
}
