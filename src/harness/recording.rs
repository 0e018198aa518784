//! A recording: one folder with an app's baseline and its later states.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::runner::Heading;
use super::trial::AppRecord;
use super::witness::{Fate, Truth};
use super::{BASELINE, ROUNDS};
use crate::base::text::nearest;
use crate::base::{Problem, Result, bundled, files};
use crate::tree::Tree;
use crate::tree::file::{Header, TreeFile, VERSION};

const KIND: &str = "recording-invalid";
const BUNDLED: &str = "harness/recordings";

pub struct Recording {
    /// The folder's name. Several recordings may be of one app.
    pub(super) name: String,
    pub(super) baseline: TreeFile,
    pub(super) later: Vec<TreeFile>,
}

fn is_baseline(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case(BASELINE))
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = folder.read_dir().map_err(|error| {
        Problem::invalid(KIND, format!("cannot read the folder {}: {error}", folder.display()))
            .hint("give the folder that holds baseline.json")
    })?;
    // Archives from a Mac carry a hidden `._` twin of each file.
    let seen =
        listed.flatten().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut paths: Vec<PathBuf> = seen.map(|entry| entry.path()).collect();
    paths.sort();
    Ok(paths)
}

fn json_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_json = |path: &PathBuf| path.extension().is_some_and(|e| e.eq_ignore_ascii_case("json"));
    Ok(entries(folder)?.into_iter().filter(is_json).collect())
}

impl Recording {
    pub fn bundled() -> Result<Vec<Self>> {
        let mut apps: BTreeMap<&str, Vec<(PathBuf, TreeFile)>> = BTreeMap::new();
        for path in bundled::list(BUNDLED) {
            let file = TreeFile::parse(
                &bundled::read(&format!("{BUNDLED}/{path}")).unwrap_or_default(),
                path,
            )?;
            apps.entry(path.split('/').next().unwrap_or(path))
                .or_default()
                .push((path.into(), file));
        }
        apps.into_iter().map(|(name, files)| Self::of(Path::new(name), files)).collect()
    }

    /// Reads one recording, or a folder of them as `--save` writes.
    pub fn read_all(folder: &Path) -> Result<Vec<Self>> {
        let has_baseline =
            |folder: &Path| json_files(folder).is_ok_and(|all| all.iter().any(|p| is_baseline(p)));
        let mut folders: Vec<PathBuf> =
            entries(folder)?.into_iter().filter(|path| path.is_dir()).collect();
        if has_baseline(folder) || !folders.iter().any(|folder| has_baseline(folder)) {
            folders = vec![folder.to_owned()];
        } else {
            // A folder of states that lost its baseline is a mistake. One with a report is not.
            folders.retain(|folder| {
                json_files(folder).is_ok_and(|all| all.iter().any(|p| !p.ends_with("report.json")))
            });
        }
        let read = |folder: &PathBuf| {
            let paths =
                json_files(folder)?.into_iter().filter(|path| !path.ends_with("report.json"));
            Self::of(
                folder,
                paths
                    .map(|path| Ok((path.clone(), TreeFile::read(&path)?)))
                    .collect::<Result<_>>()?,
            )
        };
        folders.iter().map(read).collect()
    }

    fn of(folder: &Path, mut files: Vec<(PathBuf, TreeFile)>) -> Result<Self> {
        let stem =
            |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let Some(at) = files.iter().position(|(path, _)| is_baseline(path)) else {
            let stems: Vec<String> = files.iter().map(|(path, _)| stem(path)).collect();
            let hint = match nearest(BASELINE, stems.iter().map(String::as_str)) {
                Some(near) => format!("should {near}.json be called `baseline.json`?"),
                None => "`vent harness APP --save DIR` writes a recording".to_owned(),
            };
            return Err(Problem::invalid(
                KIND,
                format!("{} has no baseline.json", folder.display()),
            )
            .hint(hint));
        };
        let (_, mut baseline) = files.remove(at);
        BASELINE.clone_into(&mut baseline.header.state);
        let mut states = BTreeSet::from([BASELINE.to_owned()]);
        for (path, file) in &mut files {
            if file.header.app != baseline.header.app {
                let message = format!(
                    "{} at app: `{}` is not the baseline's app",
                    path.display(),
                    file.header.app
                );
                return Err(Problem::invalid(KIND, message).hint(format!(
                    "did you mean `{}`? Each app has a folder of its own",
                    baseline.header.app
                )));
            }
            if file.header.state.is_empty() || !states.insert(file.header.state.clone()) {
                file.header.state = stem(path);
            }
        }
        let named = folder.canonicalize().ok().filter(|_| folder.file_name().is_none());
        let name =
            named.as_deref().unwrap_or(folder).file_name().unwrap_or_default().to_string_lossy();
        let mut later: Vec<TreeFile> = files.into_iter().map(|(_, file)| file).collect();
        later.sort_by_key(|file| {
            ROUNDS.iter().position(|round| *round == round_of(&file.header)).unwrap_or(ROUNDS.len())
        });
        Ok(Self { name: name.into_owned(), baseline, later })
    }
}

/// A file that names no round is a round of its own, unless it is a translation.
pub(super) fn round_of(header: &Header) -> &str {
    match header.round.as_str() {
        "" if header.state.starts_with("locale") => "translated",
        "" => &header.state,
        round => round,
    }
}

/// Writes the states of one live app. A node's truth is its place in the baseline.
pub(super) struct Writer<'a> {
    folder: PathBuf,
    app: &'a AppRecord,
    with_values: bool,
}

impl<'a> Writer<'a> {
    /// Clears out an earlier recording, whose truth would not fit the new baseline.
    pub fn new(root: &Path, app: &'a AppRecord, with_values: bool) -> Result<Self> {
        let folder = root.join(file_name(&app.name));
        files::prepare_folder(&folder)?;
        for path in json_files(&folder)? {
            if TreeFile::read(&path)
                .is_ok_and(|file| file.header.app == app.name && !file.header.round.is_empty())
            {
                std::fs::remove_file(&path).map_err(|error| files::unwritable(&path, &error))?;
            }
        }
        Ok(Self { folder, app, with_values })
    }

    pub fn write(&self, heading: Heading, tree: &Tree, truth: &Truth) -> Result<()> {
        let (mut ids, mut truth_unsure, mut witnesses) =
            (vec![None; tree.len()], Vec::new(), BTreeSet::new());
        for (node, fate) in truth.0.iter().enumerate() {
            match *fate {
                Fate::At(at, witness) => {
                    ids[at] = Some(format!("n{node}"));
                    witnesses.insert(witness);
                }
                Fate::Gone(witness) => drop(witnesses.insert(witness)),
                Fate::Unknown => truth_unsure.push(format!("n{node}")),
            }
        }
        let names: Vec<String> =
            witnesses.iter().map(|witness| format!("{witness:?}").to_lowercase()).collect();
        let header = Header {
            recording_version: VERSION,
            app: self.app.name.clone(),
            platform: self.app.platform,
            state: heading.perturbation.to_owned(),
            round: heading.round.to_owned(),
            app_version: self.app.version.clone(),
            toolkit: self.app.toolkit.clone(),
            truth_method: names.join(", "),
            truth_unsure,
        };
        let tree = tree.edited(|_, node| {
            let value = if self.with_values { node.value.clone() } else { String::new() };
            Some(crate::tree::Node { value, ..node.clone() })
        });
        let path = self.folder.join(format!("{}.json", file_name(heading.perturbation)));
        files::write_atomically(&path, TreeFile { header, tree, truth: ids }.to_json().as_bytes())
    }
}

/// An app chooses its own name, so the name may not choose the folder.
pub(super) fn file_name(name: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || c == '_' { c } else { '-' };
    Some(name.chars().take(60).map(safe).collect::<String>())
        .filter(|n| !n.is_empty())
        .unwrap_or("app".to_owned())
}
