//! Pins the order of the modules, and the few things that only one of them may do.

use std::path::{Path, PathBuf};

/// A module imports only those before it.
const ORDER: [&str; 19] = [
    "base", "process", "tree", "anchor", "pack", "backend", "host", "policy", "action", "runtime",
    "harness", "report", "model", "bench", "toolsets", "serve", "author", "cli", "tests",
];

/// Each source file below `folder`: its module, its path and its text.
fn sources(folder: &Path) -> Vec<(String, PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut found = Vec::new();
    for entry in root.join(folder).read_dir().expect("the source folder") {
        let path = folder.join(entry.expect("a folder entry").file_name());
        if root.join(&path).is_dir() {
            found.extend(sources(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs")
            && path.iter().count() > 1
        {
            let module = path.iter().next().expect("a module").to_string_lossy().into_owned();
            found.push((
                module,
                path.clone(),
                std::fs::read_to_string(root.join(path)).expect("text"),
            ));
        }
    }
    found
}

fn modules_with(needle: &str) -> Vec<String> {
    let all = sources(Path::new("")).into_iter().filter(|(.., text)| text.contains(needle));
    let mut modules: Vec<String> = all.map(|(module, ..)| module).collect();
    modules.dedup();
    modules
}

#[test]
fn a_module_imports_only_those_before_it() {
    let rank = |name: &str| ORDER.iter().position(|module| *module == name);
    for (module, path, text) in sources(Path::new("")) {
        for rest in text.split("crate::").skip(1) {
            let imported: String =
                rest.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
            let is_allowed =
                rank(&imported).zip(rank(&module)).is_some_and(|(theirs, ours)| theirs <= ours);
            assert!(is_allowed, "{} imports crate::{imported}", path.display());
        }
    }
}

/// Nothing is sent without a permit, so these three leave one sender.
#[test]
fn only_action_can_send() {
    assert_eq!(modules_with("Permit::issue"), ["policy"]);
    let mut askers = modules_with(".permit(");
    askers.extend(modules_with("Policy::permit"));
    askers.sort();
    assert_eq!(askers, ["action", "tests"]);
    for (module, path, text) in sources(Path::new("")) {
        let reaches_apps =
            ["x11rb", "zbus", "accessibility_sys", "objc2", "arboard", "wayland_client", "swayipc"]
                .iter()
                .any(|name| text.contains(&format!("{name}::")));
        assert!(
            !reaches_apps || ["backend", "host"].contains(&&*module),
            "{} can reach an app by itself",
            path.display()
        );
    }
}

#[test]
fn the_at_spi_code_knows_no_window_system() {
    for (_, path, text) in sources(Path::new("backend/atspi")) {
        assert!(!text.to_lowercase().contains("x11"), "{} mentions X11", path.display());
    }
}

#[test]
fn only_authoring_and_the_benchmark_reach_a_model() {
    let mut users = modules_with("crate::model");
    users.sort();
    assert_eq!(users, ["author", "bench", "cli"]);
}

#[test]
fn the_resolver_cannot_reach_ground_truth() {
    assert!(!modules_with("TreeFile").contains(&"anchor".to_owned()));
    assert!(modules_with("TreeFile").contains(&"harness".to_owned()));
}

#[test]
fn unsafe_code_is_kept_to_the_rim_of_the_macos_backend() {
    for (_, path, text) in sources(Path::new("")) {
        let is_rim = ["ffi", "sys", "fake"]
            .iter()
            .any(|part| path.starts_with(format!("backend/macos/{part}")));
        assert!(is_rim || !text.contains("unsafe_code"), "{} allows unsafe code", path.display());
    }
}
