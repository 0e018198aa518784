use crate::common::Workspace;

const APP: &str = "[[apps]]\nname = \"a\"\ncommand = [\"a\"]\n";

#[test]
fn a_bad_suite_exits_2_with_the_file_the_place_and_a_spelling() {
    let with = |perturbation: &str| format!("{APP}[[apps.perturbations]]\n{perturbation}");
    let steps = |rest: &str| with(&format!("kind = \"steps\"\nname = \"s\"\n{rest}"));
    for (text, pieces) in [
        (APP.replace("command", "comand"), ["s.toml:3 at apps[0]", "did you mean `command`?"]),
        (with("kind = \"resise\""), ["apps[0].perturbations[0]", "did you mean `resize`?"]),
        (with("kind = \"starve\"\nhow = \"Slowed\""), ["apps[0].perturbations[0]", "`slowed`?"]),
        (steps("round = \"contnet\"\nsteps = []"), ["apps[0].perturbations", "`content`?"]),
        (
            steps("round = \"content\"\nsteps = [{ keys = \"crtl+n\" }]"),
            ["perturbations[0]", "`ctrl`?"],
        ),
        (
            steps("round = \"content\"\nsteps = [{ remove = \"../x\" }]"),
            ["perturbations[0]", "inside the home folder"],
        ),
        (
            format!("{APP}ready = {{ role = \"tab\", label = \"x\" }}"),
            ["apps[0].ready", "`labels`?"],
        ),
        (APP.replace("[\"a\"]", "[]"), ["apps[0].command", "empty"]),
        (APP.repeat(2), ["apps[1].name", "earlier app"]),
        (format!("suite_version = 2\nnew = 1\n{APP}"), ["version 2", "upgrade vent"]),
        ("[[apps]\n".to_owned(), ["s.toml:1", "hint:"]),
    ] {
        let work = Workspace::new();
        work.write("s.toml", text);
        work.run(&["harness", "--suite", "s.toml"]).exits(2).says(&pieces);
    }
}

#[test]
fn names_on_the_command_line_get_a_spelling_too() {
    let work = Workspace::new();
    work.run(&["harness", "--suite", "linx"]).exits(2).says(&["did you mean `linux`?"]);
    work.run(&["harness", "--round", "resize"]).exits(2).says(&["did you mean `resized`?"]);
    for suite in ["Linux", "macOS", "more-toolkits", "test-app", "toolsets", "system", "omnifocus"]
    {
        work.run(&["harness", "--suite", suite, "--only", "nothing"])
            .exits(2)
            .says(&["the suite has no app `nothing`"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_missing_part_of_the_sandbox_is_named_with_its_package() {
    let work = Workspace::new();
    for (words, code) in [(&["harness", "--suite", "linux"][..], 4), (&["doctor"], 1)] {
        let ran = crate::common::Ran::from(work.vent(words).env("PATH", "").output().unwrap());
        ran.exits(code).says(&["sudo apt-get install xvfb"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_suite_for_a_mac_measures_nothing_here_and_says_why() {
    Workspace::new()
        .run(&["harness", "--suite", "macos"])
        .exits(4)
        .says(&["is for macOS", "--suite linux"]);
}
