//! Files past the limits, disks that fill, kills in mid-save, two writers, and closed pipes.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::common::{Ran, Workspace, answered, on_terminal};
use crate::released::copied;

/// `before` is a line for the shell that then becomes vent.
fn under(work: &Workspace, before: &str, line: &str) -> Command {
    let mut command = work.command("sh");
    command.args([
        "-c",
        &format!("{before}; exec env $OPTIONS \"$0\" {line}"),
        env!("CARGO_BIN_EXE_vent"),
    ]);
    command
}

#[test]
fn what_is_past_a_limit_is_refused_within_a_cap_on_memory_and_processor_time() {
    let work = copied();
    std::fs::File::create(work.path("huge.json")).unwrap().set_len(5 << 30).unwrap();
    work.write("deep.json", "[".repeat(2_000_000));
    work.write("deep.toml", format!("apps = {}", "[".repeat(200_000)));
    work.write("wide.json", format!("[{}{{}}]", "{},".repeat(1_000_000)));
    work.write("long.json", format!("[{}0]", "0,".repeat(10_000_000)));
    work.write("faulty.json", format!(r#"{{"tools": [{}0]}}"#, "0,".repeat(2_000_000)));
    assert!(work.command("mkfifo").arg("pipe.json").status().unwrap().success());
    let readers = [
        "check FILE",
        "inspect --tree FILE",
        "report render FILE",
        "gate --expected FILE report-1.json",
        "resolve --tree recording-1/scene/baseline.json --anchors FILE",
    ];
    let files = [
        ("huge.json", "over the limit"),
        ("/dev/zero", "over the limit"),
        ("deep.json", "levels deep"),
        ("wide.json", "over the limit"),
        ("long.json", "over the limit"),
        ("pipe.json", "a pipe"),
    ];
    let cases = readers
        .into_iter()
        .flat_map(|line| files.map(|(file, words)| (line.replace("FILE", file), words)));
    for (line, words) in cases.chain([
        ("harness --suite deep.toml".to_owned(), "levels deep"),
        ("harness --suite wide.json".to_owned(), "over the limit"),
        ("check faulty.json".to_owned(), "at least 10000 problems"),
    ]) {
        Ran::from(under(&work, "ulimit -d 800000; ulimit -t 20", &line).output().unwrap())
            .exits(2)
            .says(&[words]);
    }
}

fn tool_pack(name: &str) -> String {
    let tool = json!({"name": name, "risk": "mutating", "steps": [{"op": "press", "anchor": {"role": "button", "labels": ["Go"]}}]});
    json!({"format_version": 4, "bundle_id": "test.scene", "app_name": "scene", "tools": [tool]})
        .to_string()
}

#[test]
fn a_kill_or_a_full_disk_in_mid_save_leaves_the_old_file_whole() {
    // Past 512 bytes the kernel kills the writer, or with the signal ignored fails its write.
    for (before, is_killed) in
        [("OPTIONS=--default-signal=XFSZ; ulimit -f 1", true), ("trap '' XFSZ; ulimit -f 1", false)]
    {
        let work = copied();
        work.write("theirs.json", tool_pack("theirs"));
        work.run(&["report", "merge", "report-1.json", "--out", "out"]).exits(0);
        let saves = [
            ("add-pack theirs.json", "vent/packs/test.scene/pack.json"),
            ("gate --expected expected-1.json report-1.json --update", "expected-1.json"),
            (
                "verify pack-4.json --recording recording-1/scene --report verify-report-1.json",
                "verify-report-1.json",
            ),
            ("harness --recording recording-1 --pack pack-4.json --out out", "out/report.json"),
            ("report merge report-1.json verify-report-1.json --out out", "out/matrix.json"),
        ];
        for (line, file) in saves {
            let old = work.read(file);
            let ran = answered(on_terminal(&under(&work, before, line)), "y\n");
            assert!(
                ran.code != 0
                    && ran.out.contains("cannot write") != is_killed
                    && work.read(file) == old,
                "{line}: {}",
                ran.out
            );
            answered(on_terminal(&under(&work, ":", line)), "y\n").exits(0);
        }
    }
}

#[test]
fn writers_at_once_each_keep_their_tool() {
    let work = copied();
    let names = ["a", "b", "c", "d", "e", "f"];
    std::thread::scope(|scope| {
        for name in names {
            work.write(name, tool_pack(name));
            let command = on_terminal(&work.vent(&["add-pack", name]));
            scope.spawn(|| answered(command, "y\n").exits(0));
        }
    });
    let pack: Value = serde_json::from_str(&work.read("vent/packs/test.scene/pack.json")).unwrap();
    assert_eq!(pack["tools"].as_array().unwrap().len(), 2 + names.len());
}

#[test]
fn a_closed_pipe_is_no_panic_and_colour_is_for_terminals_that_want_it() {
    let work = copied();
    for line in [
        "--help",
        "man",
        "completions zsh",
        "packs",
        "harness --recording recording-1 --pack pack-4.json",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert!(
            !Ran::from(
                under(&work, ":", line).stdout(writer).stderr(Stdio::piped()).output().unwrap()
            )
            .exits(0)
            .err
            .contains("panic")
        );
    }
    if cfg!(target_os = "linux") {
        Ran::from(under(&work, ":", "packs --json >/dev/full").output().unwrap())
            .exits(2)
            .says(&["cannot write the output"]);
    }
    for line in ["--help", "check missing.json"] {
        let has_colour = |ran: Ran| (ran.out + &ran.err).contains('\u{1b}');
        let on = |before: &str| {
            has_colour(answered(
                on_terminal(&under(&work, &format!("export TERM=xterm {before}"), line)),
                "",
            ))
        };
        assert_eq!(
            [
                on(""),
                on("NO_COLOR=1"),
                has_colour(under(&work, ":", line).output().unwrap().into())
            ],
            [true, false, false]
        );
    }
    work.run(&["man", "--out", "man"]).exits(0);
    assert!(work.read("man/vent-harness.1").contains(r"\-\-min\-survival"));
    work.write("vent.bash", work.run(&["completions", "bash"]).out);
    let completed = work.command("bash").args(["-c", "source vent.bash; COMP_WORDS=(vent har); COMP_CWORD=1; _vent vent har vent; echo $COMPREPLY"]).output().unwrap();
    assert_eq!(completed.stdout, b"harness\n");
}

#[test]
fn a_report_with_more_survivors_than_targets_is_refused() {
    let work = copied();
    work.write(
        "odd.json",
        work.read("report-1.json").replacen(r#""present":true"#, r#""present":false"#, 1),
    );
    work.run(&["report", "render", "odd.json"]).exits(2).says(&["trials[0]"]);
}
