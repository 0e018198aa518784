//! Finds a running program's translation catalogues.

use std::ffi::OsStr;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::programs;
use crate::backend::AppInfo;
use crate::backend::catalogue::{Catalogue, Installed};

/// The domains of GTK's own dialogs and buttons.
const TOOLKIT_DOMAINS: [&str; 2] = ["gtk30", "gtk40"];
const LOCALE_FOLDERS: [&str; 4] =
    ["usr/share/locale", "usr/share/locale-langpack", "usr/local/share/locale", "app/share/locale"];

pub struct Catalogues<'a>(pub &'a AppInfo);

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut all: Vec<PathBuf> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    all.sort();
    all
}

impl Catalogues<'_> {
    /// A file as the app sees it, which in a Flatpak is not where vent does.
    fn inside(&self, path: &str) -> PathBuf {
        let own = Path::new("/").join(path);
        let its = Path::new(&format!("/proc/{}/root", self.0.pid)).join(path);
        let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        if identity(&its).is_some_and(|its| Some(its) != identity(&own)) { its } else { own }
    }

    /// What its catalogue is likely to be called.
    fn names(&self) -> Vec<String> {
        let program = programs::process(self.0.pid).and_then(|process| process.exe().ok());
        let program = program
            .as_deref()
            .and_then(Path::file_name)
            .and_then(OsStr::to_str)
            .unwrap_or_default()
            .to_owned();
        let mut names = vec![program, self.0.name.to_lowercase(), self.0.bundle_id.clone()];
        names.retain(|name| !name.is_empty() && !name.contains('/'));
        names.dedup();
        names
    }

    /// The catalogues in one language's folder: the app's own, if it has one, and then the toolkit's.
    fn in_folder(folder: &Path, names: &[String]) -> Vec<Catalogue> {
        let file = |name: &str| {
            Some(folder.join(format!("LC_MESSAGES/{name}.mo"))).filter(|file| file.is_file())
        };
        let Some(own) = names.iter().find_map(|name| file(name)) else { return Vec::new() };
        [own]
            .into_iter()
            .chain(TOOLKIT_DOMAINS.into_iter().filter_map(file))
            .map(Catalogue::Compiled)
            .collect()
    }

    /// An interpreter reads its catalogue without mapping it, so its environment has to tell.
    fn of_script(&self) -> Vec<Catalogue> {
        let Some(launch) = programs::launch_of_running(self.0.pid)
            .filter(|launch| programs::is_interpreter(&launch.program))
        else {
            return Vec::new();
        };
        let locale = programs::locale_of(&launch);
        let languages =
            [[':', '.'], [':', '_']].map(|ends| locale.split(ends).next().unwrap_or_default());
        let folders = languages
            .iter()
            .flat_map(|language| LOCALE_FOLDERS.map(|root| self.inside(root).join(language)));
        folders.flat_map(|folder| Self::in_folder(&folder, &self.names())).take(1).collect()
    }
}

impl Installed for Catalogues<'_> {
    /// gettext and Qt map each catalogue into memory, so the process itself says which it uses.
    fn in_use(&self) -> Vec<Catalogue> {
        let mapped = programs::mapped_files(self.0.pid);
        let catalogues =
            mapped.iter().filter(|path| path.ends_with(".mo") || path.ends_with(".qm"));
        let mut paths: Vec<&str> = catalogues.map(|path| &path[1..]).collect();
        if paths.is_empty() {
            return Vec::new();
        }
        let names = self.names();
        let is_own = |path: &str| {
            names
                .iter()
                .any(|name| path.rsplit('/').next().is_some_and(|file| file.starts_with(name)))
        };
        paths.sort_by_key(|&path| (!is_own(path), path));
        paths.dedup();
        let script = if is_own(paths[0]) { Vec::new() } else { self.of_script() };
        script
            .into_iter()
            .chain(paths.into_iter().map(|path| Catalogue::Compiled(self.inside(path))))
            .collect()
    }

    fn by_language(&self) -> Vec<Vec<Catalogue>> {
        let names = self.names();
        // English variants would turn one English word into another.
        let is_non_english = |folder: &PathBuf| {
            !folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"en"))
        };
        let folders = LOCALE_FOLDERS
            .iter()
            .flat_map(|root| entries(&self.inside(root)))
            .filter(is_non_english);
        let of_qt = names
            .iter()
            .flat_map(|name| entries(&self.inside(&format!("usr/share/{name}/translations"))));
        let of_qt = of_qt.filter(|file| {
            file.extension() == Some("qm".as_ref()) && !file.to_string_lossy().contains("_en")
        });
        let all = folders
            .map(|folder| Self::in_folder(&folder, &names))
            .chain(of_qt.map(|file| vec![Catalogue::Compiled(file)]));
        all.filter(|catalogues| !catalogues.is_empty()).collect()
    }
}
