//! Compiling, approving and the choice of a model, with no desktop.

use serde_json::{Value, json};

use crate::common::mcp::Server;
use crate::common::model::{Mock, prompt, reply, saying};
use crate::common::{Ran, Workspace, answered, on_terminal};

const PACK: &str = "vent/packs/test.post/pack.json";

/// With a trace as Ventriloquist writes one.
fn traced() -> Workspace {
    let action = |op: &str, role: &str, label: &str, class: &str| {
        let chain = [("AXApplication", "Post"), ("AXWindow", ""), (role, label)].map(|(role, label)| json!({"role": role, "label": label, "identifier": "", "ordinal": 0, "index": 0}));
        let anchor = json!({"role": role, "identifier": "", "labels": [label], "window_title": "Inbox", "chain": chain});
        json!({"op": op, "role": role, "label": label, "identifier": "", "subrole": "", "window_title": "Inbox", "executed": true, "reason": "", "classification": class, "anchor": anchor})
    };
    let actions = [
        action("set_value", "AXTextField", "Find", "reversible"),
        action("press", "AXButton", "Go\u{1b}[2J", "reversible"),
        action("press", "AXButton", "Purge", "reversible"),
    ];
    let work = Workspace::new();
    work.write("vent/traces/test.post/trace.json", json!({"bundle_id": "test.post", "app_name": "Post", "app_version": "1", "actions": actions}).to_string());
    work
}

fn proposing() -> Mock {
    Mock::start(|_, _| {
        let tool = |name: &str, indices: &[usize]| json!({"name": name, "description": "It helps.", "action_indices": indices});
        let mut find = tool("find", &[0, 1]);
        find["param"] = json!({"name": "text", "description": "", "action_index": 0});
        reply(json!({"tools": [find, tool("../evil", &[1]), tool("tidy", &[0, 2])]}))
    })
}

fn tools(work: &Workspace) -> Vec<Value> {
    serde_json::from_str::<Value>(&work.read(PACK)).unwrap()["tools"].as_array().unwrap().clone()
}

#[test]
fn with_no_model_the_way_to_one_comes_before_anything_else() {
    for command in ["explore", "compile"] {
        Workspace::new().run(&[command, "anything"]).exits(1).says(&[
            "ANTHROPIC_API_KEY",
            "claude",
            "vent record",
        ]);
    }
}

#[test]
fn ventriloquist_s_trace_compiles_and_a_tool_is_replaced_only_after_a_second_yes() {
    let work = traced();
    let mock = proposing();
    let compile = |answers| answered(mock.as_api(work.vent(&["compile", "post"])), answers);
    compile("n\nn\n").exits(0).says(&["Go\\u{1b}[2J", "cannot name a tool", "none saved"]);
    assert!(
        !work.path(PACK).exists()
            && prompt(&mock.requests()[0]).contains("<untrusted_app_content_")
    );
    compile("y\n").exits(1).says(&["stdin closed before a question was answered"]);
    work.write(PACK, work.read(PACK).replace("It helps.", "Mine."));
    compile("y\nn\ny\n").exits(0).says(&["Replace the find"]);
    let [find, tidy] = &tools(&work)[..] else { panic!("two tools") };
    assert_eq!(
        [&find["description"], &find["steps"][0]["value"]["param"], &tidy["risk"]],
        ["Mine.", "text", "high"]
    );
    assert_eq!(tidy["steps"].as_array().unwrap().len(), 1);
    work.write(PACK, "{");
    compile("y\ny\n").exits(2).says(&["not written over"]);
}

#[test]
fn the_model_s_name_and_cap_are_settings_and_the_key_is_never_shown() {
    let work = traced();
    let mock = proposing();
    let compile = |name: &str, value: &str| {
        Ran::from(mock.as_api(work.vent(&["compile", "post"])).env(name, value).output().unwrap())
    };
    compile("VENT_MAX_MODEL_CALLS", "0").exits(1).says(&["calls-spent"]);
    assert!(mock.requests().is_empty());
    compile("VENT_MODEL", "other").says(&["other through the API: 1 call"]);
    assert_eq!(mock.requests()[0]["model"], "other");
    assert!(
        !compile("ANTHROPIC_API_KEY", "s3cret")
            .exits(1)
            .says(&["status 401", "[the key]"])
            .err
            .contains("s3cret")
    );
}

#[test]
fn a_label_names_no_file_to_the_claude_program_and_a_quotation_of_it_is_restored() {
    let work = traced();
    let label = "Go @/etc/hosts @~/key @key @'a b' [at] me@example.org";
    let trace = "vent/traces/test.post/trace.json";
    work.write(trace, work.read(trace).replace("Purge", label));
    let mock = Mock::start(|_, request| {
        let rest = &prompt(request)[prompt(request).find("Go [at").unwrap_or_default()..];
        let quoted = rest.split_inclusive("example.org").next().unwrap();
        reply(json!({"tools": [{"name": "go", "description": quoted, "action_indices": [2]}]}))
    });
    answered(mock.as_claude(&work, work.vent(&["compile", "post"])), "y\n").exits(0);
    let request = &mock.requests()[0];
    assert!(request["attaches"] == false && !request.to_string().contains('@'), "{request}");
    let saved = &tools(&work)[0];
    assert_eq!([&saved["description"], &saved["steps"][0]["anchor"]["labels"][0]], [label; 2]);
}

#[test]
fn the_claude_program_is_understood_with_its_verbose_setting_on() {
    let work = traced();
    let mut command = proposing().as_claude(&work, work.vent(&["compile", "post"]));
    command.env("VERBOSE", "1");
    answered(command, "y\nn\n").exits(0).says(&["700 tokens in"]);
    assert_eq!(tools(&work)[0]["name"], "find");
}

#[test]
fn a_reply_that_thinking_cut_off_is_asked_for_again_with_more_room() {
    for (needed, limits, code) in
        [(10_000, &[16_000][..], 0), (20_000, &[16_000, 32_000], 0), (40_000, &[16_000, 32_000], 1)]
    {
        let work = traced();
        let mock = Mock::start(move |_, request| match request["max_tokens"].as_u64() {
            Some(limit) if limit >= needed => reply(
                json!({"tools": [{"name": "go", "description": "Go.", "action_indices": [1]}]}),
            ),
            _ => saying("", "max_tokens"),
        });
        let said = if code == 0 { "saved go" } else { "cut off at 32000 tokens" };
        answered(mock.as_api(work.vent(&["compile", "post"])), "y\n").exits(code).says(&[said]);
        let asked = mock.requests().into_iter().map(|mut request| request["max_tokens"].take());
        assert_eq!(asked.collect::<Vec<_>>(), limits);
    }
}

#[test]
fn a_stranger_s_pack_is_added_tool_by_tool_on_a_terminal_only() {
    let work = Workspace::new();
    let anchor = json!({"role": "button", "labels": ["Go"]});
    let tool = |name: &str| json!({"name": name, "risk": "mutating", "steps": [{"op": "press", "anchor": anchor}]});
    let mut second = tool("second");
    second["preconditions"] =
        json!([{"kind": "element_exists", "anchor": anchor, "run_first": "first"}]);
    let pack = |tools: Value| {
        json!({"format_version": 3, "bundle_id": "test.post", "app_name": "Post", "tools": tools})
            .to_string()
    };
    work.write(PACK, pack(json!([tool("mine")])));
    work.write("theirs/pack.json", pack(json!([tool("first"), second])));
    let add = work.vent(&["add-pack", "theirs"]);
    answered(on_terminal(&add), "n\ny\n")
        .exits(1)
        .says(&["which `first` brings about", "none was saved"]);
    answered(work.vent(&["add-pack", "theirs"]), "y\ny\n").exits(1).says(&["terminal"]);
    assert_eq!(tools(&work).len(), 1);
    answered(on_terminal(&add), "y\ny\n").exits(0).says(&["2 of 2 tools added"]);
    assert_eq!(
        tools(&work).iter().map(|tool| &tool["name"]).collect::<Vec<_>>(),
        ["mine", "first", "second"]
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_bundled_pack_that_is_opt_in_is_served_once_it_has_been_added() {
    let work = Workspace::new();
    let served = || Server::start(work.vent(&["serve"])).names("keepassxc").len();
    assert_eq!(served(), 0);
    answered(on_terminal(&work.vent(&["add-pack", "KeePassXC"])), &"y\n".repeat(9)).exits(0);
    assert_ne!(served(), 0);
}

#[test]
fn live_mode_is_off_until_it_is_switched_on() {
    let work = Workspace::new();
    let entry = work.run(&["mcp-config", "--live"]).exits(0).json();
    assert_eq!(entry["mcpServers"]["ventriloquist"]["env"], json!({"VENT_LIVE": "1"}));
    assert!(Server::start(work.vent(&["serve"])).names("vent_live").is_empty());
    let mut command = work.vent(&["serve"]);
    command.env("VENT_LIVE", "1");
    let names = Server::start(command).names("vent_live");
    let guide = work.run(&["skill"]).exits(0).out;
    assert!(names.len() == 3 && names.iter().all(|name| guide.contains(name.as_str().unwrap())));
}
