use std::path::Path;
use std::process::Child;

use crate::common::Workspace;
use crate::desktop::{processes_with, signal, until};

/// Starts a sandbox whose command leaves a daemon behind, and returns its folder and display.
fn hold(work: &Workspace, desktop: &str) -> (Child, String, String) {
    let script = "setsid sleep 600 & echo \"$VENT_SANDBOX $DISPLAY\" > ready; exec sleep 600";
    let child =
        work.vent(&["sandbox", "--desktop", desktop, "--", "sh", "-c", script]).spawn().unwrap();
    let line = until("the sandbox", || {
        Some(work.read_if_there("ready")).filter(|line| line.ends_with('\n'))
    });
    let (folder, display) = line.trim_end_matches('\n').split_once(' ').unwrap();
    assert!(processes_with(folder).len() >= 6);
    (child, folder.to_owned(), display.to_owned())
}

#[test]
fn sandboxes_run_side_by_side_and_vanish_however_vent_ends() {
    let ends = ["INT", "TERM", "KILL", "KILL", "KILL"];
    let works = ends.map(|_| Workspace::new());
    let desktops = ["x11", "x11", "x11", "sway", "mutter"];
    let held: Vec<_> =
        works.iter().zip(desktops).map(|(work, desktop)| hold(work, desktop)).collect();
    assert!(held[0].2 != held[1].2 && held[1].2 != held[2].2);
    for ((mut vent, folder, _), end) in held.into_iter().zip(ends) {
        signal(end, vent.id());
        vent.wait().unwrap();
        until(end, || {
            (processes_with(&folder).is_empty() && !Path::new(&folder).exists()).then_some(())
        });
    }
}

#[test]
fn a_sandbox_is_gone_by_the_time_vent_exits_with_the_commands_code() {
    let ran = Workspace::new()
        .run(&["sandbox", "--", "sh", "-c", "printf %s \"$VENT_SANDBOX\"; exit 7"])
        .exits(7);
    assert!(
        ran.out.starts_with('/')
            && processes_with(&ran.out).is_empty()
            && !Path::new(&ran.out).exists()
    );
}
