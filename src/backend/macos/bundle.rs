//! What an app's bundle says about it.

use std::path::Path;

use super::RunningApp;

pub const ELECTRON: &str = "Chromium (Electron)";
pub const FINDER: &str = "com.apple.finder";

pub fn is_chromium(toolkit: &str) -> bool {
    toolkit.starts_with("Chromium")
}

/// Empty for an app that bundles no toolkit.
pub fn toolkit(bundle: &Path) -> &'static str {
    let frameworks = bundle.join("Contents/Frameworks").read_dir().into_iter().flatten().flatten();
    let kind = |framework: std::fs::DirEntry| match &*framework.file_name().to_string_lossy() {
        "Electron Framework.framework" => Some(ELECTRON),
        "QtCore.framework" => Some("Qt"),
        // An app that embeds a browser may show no page at all.
        "Chromium Embedded Framework.framework" => None,
        // Each browser gives the framework its own name, but all keep Chromium's resources in it.
        _ => framework.path().join("Resources/resources.pak").exists().then_some("Chromium"),
    };
    frameworks.filter_map(kind).min().unwrap_or_default()
}

pub fn version(bundle: &Path) -> Option<String> {
    let info = plist::Value::from_file(bundle.join("Contents/Info.plist")).ok()?;
    Some(info.as_dictionary()?.get("CFBundleShortVersionString")?.as_string()?.to_owned())
}

/// The outermost app bundle that contains a path, so that a helper counts as its parent app.
pub fn enclosing_app(path: &Path) -> Option<&Path> {
    path.ancestors().filter(|parent| parent.extension().is_some_and(|kind| kind == "app")).last()
}

/// Apps in the Dock, and those that live in the menu bar, but not helpers or the system's agents.
pub fn is_listed(app: &RunningApp) -> bool {
    app.is_in_dock
        || (enclosing_app(&app.bundle) == Some(&app.bundle) && !app.bundle.starts_with("/System"))
}
