//! Runs the docs' commands, page by page.

use crate::common::{answered, on_terminal};
use crate::desktop::Desktop;

/// These need a model, a person, a client or a Mac, or take minutes. The unit tests see that they parse.
const LEFT_OUT: [&str; 13] = [
    "explore",
    "compile",
    "record",
    "serve",
    "sandbox",
    "agent",
    "harness --suite",
    "harness mousepad",
    "harness --shard",
    "report merge shards",
    "bench --install",
    "verify TextEdit",
    "doctor Omni",
];

#[test]
fn the_commands_of_each_page_succeed() {
    let mut desktop = Desktop::start();
    desktop
        .work
        .write("packs/mousepad.json", include_str!("../../packs/linux/org.xfce.mousepad.json"));
    desktop.work.write("letter.txt", "Dear all\n");
    desktop.launch("mousepad", &["letter.txt"]);
    desktop.launch("thunar", &[]);
    [("mousepad", "TextArea"), ("thunar", "Window")]
        .into_iter()
        .for_each(|(app, text)| desktop.wait_for(app, text));
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_vent")).with_file_name("");
    let mut count = 0;
    desktop.set("PATH", &format!("{}:/usr/bin:/bin", folder.display()));
    for page in [
        "README.md",
        "docs/guide-ci.md",
        "docs/guide-mac.md",
        "docs/guide-speed.md",
        "docs/mcp.md",
        "docs/toolsets.md",
        "docs/omnifocus.md",
        "docs/commands.md",
        "docs/debugging.md",
    ] {
        let text =
            std::fs::read_to_string(format!("{}/{page}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let lines = text
            .split("```sh\n")
            .skip(1)
            .flat_map(|rest| rest.split("```").next().unwrap().lines())
            .map(str::trim);
        for line in lines.filter(|line| {
            line.strip_prefix("vent ")
                .is_some_and(|rest| !LEFT_OUT.iter().any(|start| rest.starts_with(start)))
        }) {
            // The page only supposes that number.
            let listing = desktop.run(&["inspect", "mousepad"]).out;
            let area = listing
                .lines()
                .find(|own| own.contains("TextArea"))
                .unwrap()
                .trim_start_matches([' ', '#'])
                .split(' ')
                .next()
                .unwrap();
            let line = line
                .trim_end_matches(" &&")
                .replace("mousepad 2", &format!("mousepad {area}"))
                .replace("/tmp/text.json", "text.json")
                .replace("vent bench", "vent bench --repeats 1")
                // Other programs keep changing /tmp.
                .replace(
                    "folder=/tmp",
                    &format!("folder={}", desktop.work.path("packs").display()),
                );
            let ran = answered(on_terminal(&desktop.command("sh", &["-c", &line])), "");
            assert_eq!(ran.code, 0, "{page}: {line}\n{}", ran.out);
            count += 1;
        }
    }
    assert!(count >= 15, "{count}");
}
