//! `vent bench` on real apps. No test here says who is faster.

use serde_json::{Value, json};

use crate::common::model::{Mock, Response, saying};
use crate::common::{Ran, Workspace, trials};

fn words(line: &str) -> Vec<&str> {
    ["bench", "--out", "out"].into_iter().chain(line.split(' ')).collect()
}

fn record(work: &Workspace) -> Value {
    serde_json::from_str(&work.read("out/bench.json")).unwrap()
}

fn verdicts(record: &Value, task: &str, contender: &str) -> Vec<Value> {
    trials(record, &[("task", task), ("contender", contender)])
        .iter()
        .map(|trial| trial["verdict"].clone())
        .collect()
}

#[test]
fn each_built_in_contender_is_judged_by_the_app_and_the_gate_holds_a_ratio() {
    let work = Workspace::new();
    work.run(&words(
        "--tasks read,write,inspect,start --repeats 1 --round baseline --model-latency 2",
    ))
    .exits(0)
    .says(&["skipped xa11y", "--install"]);
    let record = record(&work);
    for contender in ["vent", "floor", "template", "ocr", "pyatspi"] {
        let read = if ["floor", "template"].contains(&contender) { "unjudged" } else { "passed" };
        assert_eq!(
            [verdicts(&record, "read", contender), verdicts(&record, "write", contender)],
            [[read], ["passed"]],
            "{contender}: {}",
            record["trials"]
        );
    }
    assert_eq!(
        [("inspect", "vent"), ("inspect", "pyatspi"), ("start", "vent")]
            .map(|(task, name)| verdicts(&record, task, name)),
        [["passed"]; 3]
    );
    let floor = record["results"]
        .as_array()
        .unwrap()
        .iter()
        .find(|own| own["task"] == "write" && own["contender"] == "floor")
        .unwrap();
    assert_eq!(
        [&floor["measured"]["round_trips"], &floor["modelled"]["model_seconds"]],
        [&json!(2), &json!(4.0)]
    );
    assert!(
        work.read("out/bench.csv").contains("write,baseline,floor,1,1,0,")
            && work.read("out/bench.html").contains("<svg")
    );
    assert!(!work.read("out/bench.json").contains("/tmp/"));

    let gate = |contender: &str, at_least: f64| {
        let ratio = json!({"task": "write", "contender": contender, "metric": "tokens", "at_least": at_least});
        work.write("ratios.json", json!({"ratios_version": 1, "ratios": [ratio]}).to_string());
        work.run(&["gate", "--expected", "ratios.json", "out"])
    };
    gate("floor", 5.0).exits(0);
    gate("floor", 500.0).exits(1).says(&["at least 500"]);
    gate("xa11y", 1.0).exits(1).says(&["no ratio"]);
    work.run(&["gate", "--expected", "out", "out"]).exits(0);
    work.run(&["report", "render", "out/bench.json", "--out", "again"]).exits(0);
    assert_eq!(work.read("again/bench.csv"), work.read("out/bench.csv"));
}

#[test]
fn an_adapter_is_entered_and_one_that_only_says_so_is_wrong() {
    let work = Workspace::new();
    work.write(
        "liar.toml",
        r#"name = "<b>liar"
        command = ["sh", "-c", "while read -r job; do echo '{\"answer\": \"done\"}'; done"]"#,
    );
    let press = json!({"op": "press", "anchor": {"role": "button", "labels": [{"param": "label"}]}, "settle": false});
    let tool =
        json!({"name": "press", "risk": "mutating", "params": {"label": {}}, "steps": [press]});
    work.write(
        "pack.json",
        json!({"format_version": 4, "bundle_id": "a", "app_name": "scene", "tools": [tool]})
            .to_string(),
    );
    let command = json!([env!("CARGO_BIN_EXE_vent"), "serve", "--pack", work.path("pack.json")]);
    work.write("own.toml", format!("name = 'own'\ncommand = {command}\ncalls.press = [{{ name = 'scene_press', arguments = {{ label = '{{label}}' }} }}]"));
    work.run(&words(
        "--tasks press --contenders floor,own --repeats 1 --adapter liar.toml --adapter own.toml",
    ))
    .exits(0);
    let record = record(&work);
    assert_eq!(
        ["vent", "floor", "own", "<b>liar"].map(|name| verdicts(&record, "press", name)),
        [["passed"; 2], ["passed"; 2], ["passed"; 2], ["wrong"; 2]]
    );
    assert!(!work.read("out/bench.html").contains("<b>liar"));
    work.write("own.toml", "name = 'vent'\ncommand = ['true']");
    work.run(&words("--adapter own.toml")).exits(2).says(&["own.toml", "built-in"]);
}

/// Plays a model that writes what it was asked to, once it is no longer overloaded.
fn write_it(number: usize, request: &Value) -> Response {
    let text =
        request["messages"][0]["content"][0]["text"].as_str().unwrap().split('"').nth(1).unwrap();
    let actions = [
        ("left_click", json!({"coordinate": [640, 400]})),
        // Raw keys wait for nothing, so on a busy machine they would overtake the change of focus.
        ("wait", json!({"duration": 1})),
        ("key", json!({"text": "ctrl+a"})),
        ("type", json!({"text": text})),
        ("wait", json!({"duration": 1})),
        ("key", json!({"text": "ctrl+s"})),
        ("screenshot", json!({})),
    ];
    let calls = actions.iter().enumerate().map(|(id, (name, input))| json!({"type": "tool_use", "id": id.to_string(), "toolset_name": "computer", "name": name, "input": input}));
    let (content, reason) = if request["messages"][1].is_null() {
        (calls.collect(), "tool_use")
    } else {
        (json!([{"type": "text", "text": "Done."}]), "end_turn")
    };
    let body = json!({"content": content, "stop_reason": reason, "usage": {"input_tokens": 9000, "output_tokens": 1000}});
    Response(if number == 0 { 529 } else { 200 }, "", body)
}

#[test]
fn a_model_works_the_screen_until_its_budget_is_spent() {
    let work = Workspace::new();
    let mock = Mock::start(write_it);
    let line = words(
        "--tasks write --contenders vent --round baseline --repeats 5 --model m --max-usd 0.036 --prices 1,1",
    );
    let run = |key: &str| {
        Ran::from(
            work.vent(&line)
                .env("ANTHROPIC_BASE_URL", &mock.address)
                .env("ANTHROPIC_API_KEY", key)
                .output()
                .unwrap(),
        )
    };
    run("").exits(2).says(&["ANTHROPIC_API_KEY"]);
    run("test-key").exits(0).says(&["past $0.036", "The model cost $0.03"]);
    let record = record(&work);
    let requests = mock.requests();
    assert_eq!(
        (verdicts(&record, "write", "model"), verdicts(&record, "write", "vent").len()),
        (vec![json!("passed")], 5)
    );
    assert_eq!(
        (requests.len(), &trials(&record, &[("contender", "model")])[0]["billed_tokens"]),
        (4, &json!(20_000))
    );
    assert_eq!([&requests[0]["max_tokens"], &requests[3]["max_tokens"]], [16_000, 4096]);
    let last = &requests[2]["messages"][2]["content"][6];
    assert!(
        last["toolset_name"] == "computer"
            && last["content"][0]["source"]["data"].as_str().unwrap().starts_with("iVBORw0KGgo")
    );
    assert!(!work.read("out/bench.json").contains("test-key"));
}

#[test]
fn a_reply_that_the_budget_cut_off_is_not_counted_against_the_model() {
    let work = Workspace::new();
    let mock = Mock::start(|_, _| saying("", "max_tokens"));
    let line = words(
        "--tasks write --contenders vent --round baseline --repeats 1 --model m --max-usd 0.01 --prices 0.001,1",
    );
    Ran::from(mock.as_api(work.vent(&line)).output().unwrap()).exits(0).says(&["past $0.01"]);
    assert_eq!(mock.requests().iter().map(|own| &own["max_tokens"]).collect::<Vec<_>>(), [4096]);
    assert!(verdicts(&record(&work), "write", "model").is_empty());
}
