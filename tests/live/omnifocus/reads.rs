//! The five reads.

use super::*;
use crate::common::{Ran, trials};
use crate::mcp_clients::through_python;

fn each(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|own| own.pointer(pointer).unwrap().clone()).collect()
}

#[test]
fn the_python_client_gets_the_facts_from_all_seven() {
    let omni = Omni::with(&database());
    let call = |name: &str, arguments: Value| json!({"name": name, "arguments": arguments});
    let calls = json!([
        call("get_task", json!({"name": "secret books"})),
        call("get_project", json!({"id": "move"})),
        call(
            "get_completed_since",
            json!({"since": "2026-06-05T02:00:00+02:00", "until": "2026-06-07T00:00:00Z"})
        ),
        call("get_lean_snapshot", json!({})),
        call("search_tags", json!({"query": "ENERGY", "limit": 2})),
        call(
            "create_task",
            task(
                "a",
                json!({"destination": {"kind": "parentTask", "parentTaskId": "pack"}, "tagIds": ["low", "home"], "estimatedMinutes": 5})
            )
        ),
        call("create_project_skeleton", skeleton("b")),
    ]);
    let results: Vec<Value> = through_python(&omni.vent(&[]), &[], &calls)
        .into_iter()
        .map(|mut own| own["structuredContent"].take())
        .collect();
    let [one, project, completed, snapshot, tags, created, skeleton] = &results[..] else {
        panic!()
    };
    assert_eq!(omni.scripts(), 5 + 2 * 3);
    let one = &one["task"];
    let project = &project["project"];
    let snapshot = &snapshot["snapshot"];
    assert_eq!(
        one["dates"]["due"],
        json!({"direct": null, "effective": "2026-06-01T10:00:00.000Z", "source": "inherited"})
    );
    assert_eq!(
        json!([
            one["kind"],
            one["status"]["flagged"]["source"],
            one["tags"],
            one["repeat"]["rule"],
            one["estimate"]["minutes"]
        ]),
        json!(["action", "inherited", ["secret home"], "FREQ=WEEKLY", 30])
    );
    let tasks = &project["tasks"];
    assert_eq!(
        json!([
            tasks["directIds"],
            tasks["total"],
            tasks["byStatus"]["overdue"],
            tasks["byStatus"]["completed"],
            project["folder"]["id"]
        ]),
        json!([["pack", "keys"], 4, 3, 1, "work"])
    );
    assert_eq!(
        [each(&completed["completed"], "/id"), each(&completed["completed"], "/kind")],
        [json!(["group", "plates"]), json!(["action_group", "action"])]
    );
    assert_eq!(each(&snapshot["attention"]["items"], "/task/id"), json!(["rent", "pack", "books"]));
    assert_eq!(
        each(&snapshot["attention"]["items"], "/reasons"),
        json!([["dueSoon", "planned"], ["planned", "flagged"], ["flagged"]])
    );
    let projects = &snapshot["projects"];
    assert_eq!(
        json!([
            each(&projects["active"]["items"], "/id"),
            each(&projects["deadline"]["items"], "/state"),
            projects["planned"]["total"],
            each(&snapshot["inbox"]["items"], "/id")
        ]),
        json!([["move"], ["overdue"], 0, ["rent"]])
    );
    assert!(
        !snapshot.to_string().contains("secret note")
            && snapshot["attention"]["items"][1]["task"]["hasNote"] == true
    );
    assert_eq!(
        json!([
            tags["page"],
            each(&tags["tags"][1]["hierarchy"]["path"], "/id"),
            tags["tags"][1]["exclusivity"]["memberOfMutuallyExclusiveGroupId"]
        ]),
        json!([{"matched": 3, "returned": 2, "truncated": true}, ["energy", "high"], "energy"])
    );
    let made = omni.made();
    assert_eq!(
        json!([
            made[0]["id"],
            made[0]["parent"],
            made[0]["tags"],
            created["created"]["location"]["projectId"]
        ]),
        json!([created["created"]["id"], "pack", ["home", "low"], "move"])
    );
    assert_eq!(each(&skeleton["created"]["objects"], "/id"), each(&json!(made[1..]), "/id"));
    assert_eq!(
        json!([
            made[1]["project"]["folder"],
            made[4]["parent"],
            made[5]["parent"],
            made[4]["sequential"]
        ]),
        json!(["work", made[1]["id"], made[4]["id"], true])
    );
}

#[test]
fn a_read_that_fails_is_an_error_with_a_code() {
    let omni = Omni::with(&database());
    let server = &mut omni.serve();
    for (tool, arguments) in [
        ("get_task", json!({})),
        ("get_task", json!({"id": "a", "name": "b"})),
        ("get_completed_since", json!({"since": "2026-06-05T00:00:00"})),
        ("get_lean_snapshot", json!({"limitPerSection": 101})),
        ("search_tags", json!({"status": ["x"]})),
    ] {
        error(server, tool, arguments, "invalid_arguments");
    }
    assert_eq!(omni.scripts(), 0);
    assert_eq!(
        error(server, "get_task", json!({"name": "secret twin"}), "ambiguous_match")["ids"],
        json!(["keys", "rent"])
    );
    error(server, "get_task", json!({"name": "Secret books"}), "not_found");
    error(server, "get_project", json!({"id": "books"}), "not_found");
    assert_eq!(
        server.succeed("get_completed_since", json!({"since": "2026-06-08T00:00:00Z"}))["completed"],
        json!([])
    );
    assert_eq!(
        server.succeed("get_task", json!({"id": "stamp"}))["task"]["location"]["inInbox"],
        true
    );
    for (fault, words) in
        [("deny", "Automation"), ("closed", "not running"), ("odd", "completedByChildren")]
    {
        omni.plan(&[fault, fault]);
        assert!(
            error(server, "get_lean_snapshot", json!({}), "query_failed")["message"]
                .as_str()
                .unwrap()
                .contains(words)
        );
        let doctor = Ran::from(omni.vent(&["doctor", "OmniFocus"]).output().unwrap());
        if fault == "odd" {
            doctor.exits(0).says(&["4 projects"])
        } else {
            doctor.exits(1).says(&[words])
        };
    }
    omni.0.run(&["doctor", "omnifocus"]).exits(1).says(&["runs on macOS"]);
    assert_eq!(
        [
            server.names("").len(),
            Server::start(omni.0.vent(&["serve", "--toolsets", "omnifocus"])).names("").len()
        ],
        [7, 5]
    );
    Ran::from(omni.vent(&["serve"]).env("OMNIFOCUS_MCP_PROFILE", "full").output().unwrap())
        .exits(2)
        .says(&["personal-production"]);
}

#[test]
fn the_suite_only_reads_and_reports_none_of_the_text() {
    let omni = Omni::with(&database());
    let run = || {
        Ran::from(
            omni.vent(&["harness", "--suite", "omnifocus", "--cycles", "0"]).output().unwrap(),
        )
    };
    omni.plan(&["", "odd"]);
    let ran = run().exits(0);
    assert_eq!(
        ["passed", "failed"].map(|verdict| trials(&omni.0.report(), &[("verdict", verdict)]).len()),
        [4, 1]
    );
    let written = omni
        .0
        .path("reports/latest")
        .read_dir()
        .unwrap()
        .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
    assert!(
        written.chain([ran.out, ran.err]).all(|text| !text.contains("secret"))
            && omni.made().is_empty()
    );
    omni.plan(&["deny"]);
    run().exits(4);
}

/// `harness/long omnifocus` reads the times that this prints.
#[test]
fn a_snapshot_counts_a_large_database_in_one_script() {
    let most: usize = std::env::var("VENT_SNAPSHOT_TASKS").map_or(3000, |own| own.parse().unwrap());
    for count in [most / 10, most] {
        let row = |at: usize| {
            if at.is_multiple_of(30) {
                json!({"id": at.to_string(), "name": "p", "project": {}})
            } else {
                json!({"id": at.to_string(), "name": "t", "parent": (at - at % 30).to_string(), "flagged": true})
            }
        };
        let omni = Omni::with(
            &json!({"folders": [], "tags": [], "tasks": (0..count).map(row).collect::<Vec<_>>()}),
        );
        let mut server = omni.serve();
        let start = std::time::Instant::now();
        let snapshot = server.succeed("get_lean_snapshot", json!({}))["snapshot"].take();
        println!("{count} tasks in {} ms", start.elapsed().as_millis());
        assert_eq!(
            json!([
                snapshot["attention"]["total"],
                snapshot["attention"]["returned"],
                snapshot["projects"]["active"]["total"],
                omni.scripts()
            ]),
            json!([count - count / 30, 25, count / 30, 1])
        );
    }
}
