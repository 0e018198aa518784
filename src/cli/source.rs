//! The tree that a command works on: a running app's, or one from a file.

use std::path::{Path, PathBuf};

use super::Context;
use crate::backend::replay::RecordedApp;
use crate::backend::{self, App, Capture};
use crate::base::text::{counted, shortened};
use crate::base::{ErrorKind, Problem, Result, files};
use crate::harness::Recording;
use crate::pack::store::{Entry, Store};
use crate::pack::{self, Pack};
use crate::runtime::is_app_of;
use crate::tree::file::{Header, TreeFile};
use crate::tree::listing::{self, Options};
use crate::tree::{NodeId, Platform, Tree, label};

pub const DEFAULT_DEPTH: usize = 50;

pub fn open(
    ctx: &Context,
    app: Option<&str>,
    tree: Option<&Path>,
    with_menus: bool,
) -> Result<(Box<dyn App>, Capture)> {
    open_with(ctx, app, tree, with_menus, |app| app.accessibility().capture())
}

pub fn open_with(
    ctx: &Context,
    app: Option<&str>,
    tree: Option<&Path>,
    with_menus: bool,
    look: fn(&dyn App) -> backend::Result<Capture>,
) -> Result<(Box<dyn App>, Capture)> {
    let app: Box<dyn App> = match tree {
        Some(path) => {
            recorded(path).map(|file| Box::new(RecordedApp::new(&file.header, file.tree)))?
        }
        None => {
            let desktop = backend::current()?;
            desktop.open(&backend::find_app(desktop.as_ref(), app.unwrap_or_default())?)?
        }
    };
    let capture = look(app.as_ref())?;
    match capture.obstacle.clone().map(Problem::from) {
        // Menus are usable without a window, and one of them may open one.
        Some(problem) if with_menus => {
            ctx.term.warning(&problem.message, &problem.hint.unwrap_or_default())
        }
        Some(problem) => return Err(problem),
        None => {}
    }
    Ok((app, capture))
}

/// One file of a recording, or the baseline of a recording's folder.
pub fn recorded(path: &Path) -> Result<TreeFile> {
    if !path.is_dir() {
        return TreeFile::read(path);
    }
    let mut all = Recording::read_all(path)?;
    all.retain(|recording| recording.baseline.is_some());
    match (all.pop().and_then(|recording| recording.baseline), all.len()) {
        (Some(file), 0) => Ok(file),
        _ => Err(Problem::invalid(
            ErrorKind::Usage,
            format!("{} does not hold exactly one recording with a tree", path.display()),
        )
        .hint("give one recording's folder, or one of its files")),
    }
}

pub fn is_recording_of(pack: &Pack, header: &Header) -> bool {
    header.origin.pack.eq_ignore_ascii_case(&pack.bundle_id)
        || is_app_of(pack, RecordedApp::new(header, Tree::default()).info())
}

/// A pack, and those recordings in a folder that have a tree of its app.
pub fn recordings_for(
    ctx: &Context,
    pack: &str,
    folder: &Path,
    needs_one: bool,
) -> Result<(Entry, Vec<Recording>)> {
    let mut all = Recording::read_all(folder)?;
    all.retain(|recording| recording.baseline.is_some());
    let platform = all.first().map_or_else(Platform::current, |first| first.app().platform);
    let entry = with_warnings(ctx, Store::load(&ctx.home).take_for(pack, platform)?);
    let names: Vec<String> = all
        .iter()
        .map(|recording| shortened(&recording.folder.display().to_string(), 200))
        .collect();
    // A single recording is used whichever app it is of.
    all.retain(|recording| {
        names.len() == 1
            || recording.baseline.iter().any(|file| is_recording_of(&entry.pack, &file.header))
    });
    if all.is_empty() || (all.len() > 1 && needs_one) {
        let message = format!(
            "{} has {} with a tree of {}",
            folder.display(),
            counted(all.len(), "recording"),
            entry.pack.app_name
        );
        return Err(Problem::invalid(ErrorKind::Usage, message).evidence(names).hint("give one recording's folder; `vent harness --recording DIR --pack FILE` reports on many"));
    }
    Ok((entry, all))
}

/// A command of vent's on a pack, as a shell takes it, for the same app or recording.
pub fn command_on(name: &str, pack: &str, app: Option<&str>, recording: Option<&Path>) -> String {
    let recording = recording.map(Path::to_string_lossy);
    let flags = [("--app", app), ("--recording", recording.as_deref())];
    let flags = flags.into_iter().filter_map(|(flag, value)| Some([flag, value?])).flatten();
    shlex::try_join(["vent", name, pack].into_iter().chain(flags)).unwrap_or_default()
}

/// Refuses a name that may be that of a pack or a recording, and a place that cannot be written to.
pub fn prepare_page(file: &Path) -> Result<()> {
    if !file.extension().is_some_and(|ending| {
        ending.eq_ignore_ascii_case("html") || ending.eq_ignore_ascii_case("htm")
    }) {
        return Err(Problem::invalid(
            ErrorKind::Usage,
            format!("{} is not the name of a page", file.display()),
        )
        .hint("end it in .html"));
    }
    files::prepare_folder(&Path::new(".").join(file).with_file_name(""))
}

/// Loads a pack by its name or from a file, and shows its warnings.
pub fn pack(ctx: &Context, wanted: &str) -> Result<Entry> {
    Store::load(&ctx.home).take(wanted).map(|entry| with_warnings(ctx, entry))
}

pub fn with_warnings(ctx: &Context, entry: Entry) -> Entry {
    for finding in &entry.warnings {
        ctx.term.warning(
            &format!("{}: {}: {}", entry.pack.app_name, finding.path, finding.message),
            &finding.hint,
        );
    }
    entry
}

/// Reads pack files, and folders of them: each `*.json` in one, and each `pack.json` one level down.
pub fn packs_in(places: &[PathBuf]) -> Result<Vec<Pack>> {
    let mut packs = Vec::new();
    for place in places {
        let mut files = vec![place.clone()];
        if place.is_dir() && !place.join("pack.json").exists() {
            let is_pack = |path: &PathBuf| {
                let is_hidden =
                    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
                !is_hidden
                    && (path.join("pack.json").exists()
                        || path
                            .extension()
                            .is_some_and(|extension| extension.eq_ignore_ascii_case("json")))
            };
            files = place
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path())
                .filter(is_pack)
                .collect();
            files.sort();
        }
        if files.is_empty() {
            return Err(Problem::invalid(
                ErrorKind::NoSuchPack,
                format!("{} holds no pack", place.display()),
            )
            .hint("give a pack's file, or the folder that it is in"));
        }
        for file in files {
            packs.push(pack::read_file(&file).into_pack()?);
        }
    }
    Ok(packs)
}

/// The options that decide how elements are numbered.
#[derive(clap::Args)]
pub struct Numbering {
    /// Include the menu bar and the items of its closed menus
    #[arg(long)]
    pub menus: bool,
    /// List only the window or dialog with this title, or with this in its title
    #[arg(long, value_name = "TITLE")]
    window: Option<String>,
    /// List at most this many elements
    #[arg(long, value_name = "N", default_value_t = 800)]
    max_nodes: usize,
}

impl Numbering {
    pub fn options(&self, tree: &Tree, depth: usize) -> Result<Options> {
        let window = self.window.as_deref().map(|title| window_titled(tree, title)).transpose()?;
        Ok(Options { depth, max_nodes: self.max_nodes, menus: self.menus, window })
    }

    /// The element that `vent inspect` gives this number.
    pub fn element(&self, tree: &Tree, id: usize) -> Result<NodeId> {
        let entries = listing::list(tree, &self.options(tree, DEFAULT_DEPTH)?).entries;
        entries.get(id).map(|entry| entry.node).ok_or_else(|| {
            Problem::failed(
                ErrorKind::NoSuchElement,
                format!("there is no element #{id}; the listing has {}", entries.len()),
            )
            .hint("run `vent inspect APP` with the same --menus, --window and --max-nodes")
        })
    }
}

fn window_titled(tree: &Tree, wanted: &str) -> Result<NodeId> {
    let part = label::fold(wanted).to_lowercase();
    let title = |id| tree.label(id).to_lowercase();
    let mut found: Vec<NodeId> = tree.windows().filter(|&id| title(id).contains(&part)).collect();
    if found.iter().any(|&id| title(id) == part) {
        found.retain(|&id| title(id) == part);
    }
    match found[..] {
        [window] => Ok(window),
        _ => Err(Problem::failed(
            ErrorKind::NoSuchWindow,
            format!("{} windows have `{wanted}` in their title", found.len()),
        )
        .evidence(tree.windows().map(|id| format!("open: {}", tree.describe(id))))
        .hint("give a part of the title that matches exactly one window")),
    }
}
