//! Loads and saves packs. The user's packs in `VENT_HOME` override the bundled ones.

use std::path::{Path, PathBuf};

use super::{Finding, Pack, Reading, read, read_file};
use crate::base::text::choices_hint;
use crate::base::{ErrorKind, Home, Problem, Result, bundled, files};
use crate::tree::Platform;

pub struct Entry {
    pub pack: Pack,
    /// A bundled pack has no file.
    pub file: Option<PathBuf>,
    pub warnings: Vec<Finding>,
}

#[derive(Default)]
pub struct Store {
    pub entries: Vec<Entry>,
    /// The person's packs that cannot be used, each with the name of its folder.
    pub broken: Vec<(String, Reading)>,
}

const FOLDER: &str = "packs";

fn subfolders(home: &Home) -> Vec<PathBuf> {
    let mut all: Vec<PathBuf> = home
        .join(FOLDER)
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    all.sort();
    all
}

impl Entry {
    fn of(mut reading: Reading, file: Option<PathBuf>) -> Result<Self> {
        let warnings = std::mem::take(&mut reading.warnings);
        Ok(Self { pack: reading.into_pack()?, file, warnings })
    }

    /// The path to save to. Editing a bundled pack creates a copy in the user's folder.
    pub fn place(&self, home: &Home) -> PathBuf {
        self.file
            .clone()
            .unwrap_or_else(|| home.join(FOLDER).join(&self.pack.bundle_id).join("pack.json"))
    }

    /// Re-reads the file under a lock before changing it, so that another process's edit is kept.
    pub fn edit(
        &mut self,
        home: &Home,
        change: impl FnOnce(&Pack) -> Result<Pack>,
    ) -> Result<&Path> {
        let file = self.place(home);
        // Follow a symlink, so that a pack kept in a repository is updated there.
        let real = file
            .canonicalize()
            .or_else(|_| std::path::absolute(&file))
            .unwrap_or_else(|_| file.clone());
        let _lock = files::lock_folder(&real.with_file_name(""))?;
        let stored = real.exists().then(|| read_file(&real).into_pack()).transpose()?;
        if stored
            .as_ref()
            .is_some_and(|pack| pack.platform.zip(self.pack.platform).is_some_and(|(a, b)| a != b))
        {
            return Err(Problem::invalid(
                ErrorKind::OtherPlatform,
                format!("{} is for another platform", file.display()),
            )
            .hint("move it away"));
        }
        let pack = change(stored.as_ref().unwrap_or(&self.pack))?;
        files::write_privately(&real, pack.to_json().as_bytes())?;
        self.pack = pack;
        Ok(self.file.insert(file))
    }

    /// For a pack that is bundled, or is not saved yet.
    pub fn new(pack: Pack, file: Option<PathBuf>) -> Self {
        Self { pack, file, warnings: Vec::new() }
    }
}

impl Store {
    pub fn load(home: &Home) -> Self {
        let mut store = Self::default();
        for folder in subfolders(home) {
            let file = folder.join("pack.json");
            match file.symlink_metadata().map(|_| read_file(&file)) {
                Ok(reading) if reading.pack.is_some() => {
                    store.entries.extend(Entry::of(reading, Some(file)))
                }
                Ok(reading) => store
                    .broken
                    .push((folder.file_name().unwrap_or_default().display().to_string(), reading)),
                Err(_) => {}
            }
        }
        let mut shown = Self::bundled().entries;
        shown.retain(|entry| !store.hides(&entry.pack));
        store.entries.extend(shown);
        store
    }

    /// The paths to watch for changes to the packs.
    pub fn sources(home: &Home) -> Vec<PathBuf> {
        subfolders(home)
            .iter()
            .map(|pack| pack.join("pack.json"))
            .chain([home.join(FOLDER)])
            .collect()
    }

    pub fn bundled() -> Self {
        let entry = |name: &str| {
            Entry::of(read(&bundled::read(&format!("packs/{name}"))?, name), None).ok()
        };
        Self { entries: bundled::list("packs").filter_map(entry).collect(), broken: Vec::new() }
    }

    /// An invalid user pack also hides the bundled one, which the user meant to replace.
    fn hides(&self, bundled: &Pack) -> bool {
        let overrides = |pack: &Pack| {
            pack.bundle_id.eq_ignore_ascii_case(&bundled.bundle_id)
                && pack.platform.is_none_or(|platform| Some(platform) == bundled.platform)
        };
        self.entries.iter().any(|entry| overrides(&entry.pack))
            || self.broken_one(&bundled.bundle_id).is_some()
    }

    fn broken_one(&self, id: &str) -> Option<&Reading> {
        let is_named = |(folder, reading): &&(String, Reading)| {
            [Some(folder), reading.bundle_id.as_ref()]
                .into_iter()
                .flatten()
                .any(|name| name.eq_ignore_ascii_case(id))
        };
        self.broken.iter().find(is_named).map(|(_, reading)| reading)
    }

    /// The pack to add new tools to: the existing pack for `blank`'s app, or else `blank` itself.
    pub fn home_for(mut self, blank: Pack) -> Result<Entry> {
        let has_id = |entry: &Entry| entry.pack.bundle_id.eq_ignore_ascii_case(&blank.bundle_id);
        let has_name = |entry: &Entry| {
            Platform::current() == Platform::Linux
                && entry.pack.app_name.to_lowercase() == blank.app_name.to_lowercase()
        };
        let platform = blank.platform.unwrap_or(Platform::current());
        let find = |fits: &dyn Fn(&Entry) -> bool| {
            self.entries.iter().position(|entry| {
                fits(entry)
                    && entry.pack.runs_on(platform)
                    && (entry.file.is_some() || !entry.pack.is_opt_in())
            })
        };
        match (find(&has_id).or(find(&has_name)), self.broken_one(&blank.bundle_id)) {
            (_, Some(reading)) => Err(reading
                .problem()
                .hint("fix it or move it away, so that it is not written over")),
            (Some(at), None) => Ok(self.entries.swap_remove(at)),
            (None, None) => Ok(Entry::new(blank, None)),
        }
    }

    /// Finds a pack by its full id or app name, ignoring case, or else reads it from a file.
    pub fn take(self, wanted: &str) -> Result<Entry> {
        let entry = self.take_for(wanted, Platform::current())?;
        match entry.pack.platform.filter(|_| !entry.pack.runs_here()) {
            Some(platform) => Err(Problem::invalid(
                ErrorKind::OtherPlatform,
                format!("the pack for {} is for {}", entry.pack.app_name, platform.name()),
            )
            .hint("`vent packs` shows which packs run here")),
            None => Ok(entry),
        }
    }

    /// Like [`Store::take`], for a given platform. Falls back on a pack for another platform.
    pub fn take_for(mut self, wanted: &str, platform: Platform) -> Result<Entry> {
        let path = Path::new(wanted);
        let lower = wanted.to_lowercase();
        let is_named = |pack: &Pack| {
            [&pack.bundle_id, &pack.app_name].iter().any(|name| name.to_lowercase() == lower)
        };
        if let Some(at) = self
            .entries
            .iter()
            .position(|entry| is_named(&entry.pack) && entry.pack.runs_on(platform))
        {
            return Ok(self.entries.swap_remove(at));
        }
        let entry =
            if wanted.contains('/') || lower.ends_with(".json") || path.join("pack.json").is_file()
            {
                Entry::of(
                    read_file(path),
                    Some(if path.is_dir() { path.join("pack.json") } else { path.to_owned() }),
                )?
            } else if let Some(at) = self.entries.iter().position(|entry| is_named(&entry.pack)) {
                self.entries.swap_remove(at)
            } else if let Some(reading) = self.broken_one(wanted) {
                return Err(reading.problem());
            } else {
                let here = self.entries.iter().filter(|entry| entry.pack.runs_here());
                let names: Vec<&str> = here.map(|entry| entry.pack.app_name.as_str()).collect();
                let skipped = self.broken.iter().map(|(_, reading)| {
                    format!("skipped, because it is invalid: {}", reading.file)
                });
                return Err(Problem::invalid(
                    ErrorKind::NoSuchPack,
                    format!("there is no pack `{wanted}`"),
                )
                .evidence(skipped)
                .hint(format!(
                    "{} (a pack that is not installed is named by its file)",
                    choices_hint(wanted, &names)
                )));
            };
        Ok(entry)
    }
}
