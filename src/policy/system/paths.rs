//! Which paths the file tools may read, and which they may change.

use std::path::{Path, PathBuf};

use super::{Rules, denied};
use crate::base::{ErrorKind, Problem, Result};
use crate::host::Place;
use crate::pack::store::Store;
use crate::tree::Platform;

const MAX_PATH_BYTES: usize = 4096;
/// How many entries of each protected folder are searched for symlinks.
const MAX_SEARCHED: usize = 300;
const MAC_SYSTEM: &str = "/System,/usr,/bin,/sbin,/Library,/Applications,/dev";
const LINUX_SYSTEM: &str =
    "/bin,/boot,/dev,/etc,/lib,/lib32,/lib64,/opt,/proc,/sbin,/snap,/sys,/usr";
/// These also hold temporary folders, so an allow-listed folder inside them may be changed.
const MIXED: &str = "/private,/var";
/// What is written here is run at the next login or commit.
const START_UP: &str = "~/.bashrc,~/.bash_aliases,~/.bash_logout,~/.zlogout,~/.bash_profile,~/.bash_login,~/.profile,~/.zshrc,~/.zshenv,~/.zprofile,~/.zlogin,~/.xprofile,~/.xsession,~/.xsessionrc,\
    ~/.xinitrc,~/.gitconfig,~/.config/git,~/.config/fish,~/.config/autostart,~/.config/environment.d,~/.local/bin,~/bin";
const SECRETS: &str = "~/.ssh,~/.aws,~/.azure,~/.gnupg,~/.kube,~/.docker,~/.netrc,~/.npmrc,~/.pypirc,~/.git-credentials,~/.password-store,~/.cargo/credentials.toml,\
    ~/.config/gh,~/.config/gcloud,~/.local/share/keyrings,~/.local/share/kwalletd,~/.mozilla,~/.config/google-chrome,~/.config/chromium,~/.Xauthority,~/Library/Keychains,\
    ~/Library/Cookies,~/Library/Application Support/Google/Chrome,~/Library/Application Support/Firefox,/etc/shadow,/etc/gshadow";
/// MCP client configuration, which says how vent is started and may hold API keys.
const CLIENTS: &str = "~/.claude.json,~/.claude,~/.codex,~/.cursor,~/.gemini,~/.codeium,~/.config/Claude,~/.config/zed,~/.config/Code/User,~/Library/Application Support/Code/User,~/Library/Application Support/Claude";
/// Names of MCP client configuration inside any project.
const CLIENT_NAMES: &str = "mcp.json,.mcp.json,mcp_config.json,.claude,.codex,.cursor,.gemini";
/// Files that decide what `open` and the agent's service run.
const LAUNCHERS: &str = "~/.local/share/applications,~/.local/share/mime,~/.local/share/dbus-1,~/.local/share/systemd,~/.config/mimeapps.list,~/.config/systemd,~/Library/LaunchAgents,~/Applications";

/// Resolves each path twice, so that both a symlink and its target are covered.
fn places(paths: impl IntoIterator<Item = PathBuf>) -> impl Iterator<Item = Place> {
    paths
        .into_iter()
        .flat_map(|path| [true, false].map(|follows| Place::of(&path, follows)))
        .flatten()
}

impl Rules {
    fn listed(&self, lists: &[&str]) -> Vec<PathBuf> {
        lists.iter().flat_map(|list| list.split(',')).map(|path| self.absolute(path)).collect()
    }

    /// The listed paths and the symlinks near the top of each, as dotfiles often link elsewhere.
    fn with_links(&self, lists: &[&str]) -> Vec<PathBuf> {
        let links_in = |top: &PathBuf| {
            let mut all = vec![top.clone()];
            let mut next = 0;
            while let Some(folder) = all.get(next).cloned() {
                let is_searched = next == 0 || !folder.is_symlink();
                let inside = is_searched.then(|| folder.read_dir().ok()).flatten();
                let paths = inside.into_iter().flatten().flatten().map(|entry| entry.path());
                all.extend(paths.take(MAX_SEARCHED.saturating_sub(all.len())));
                next += 1;
            }
            all.into_iter().skip(1).filter(|path| {
                path.is_symlink()
                    && path.canonicalize().is_ok_and(|real| !self.home.starts_with(real))
            })
        };
        let tops = self.listed(lists);
        tops.iter().flat_map(links_in).chain(tops.clone()).collect()
    }

    /// The path and each of its ancestors as written, without following a final symlink.
    fn ancestry(&self, path: &str) -> Vec<Place> {
        self.absolute(path).ancestors().flat_map(|part| Place::of(part, false)).collect()
    }

    fn allowed(&self) -> impl Iterator<Item = Place> {
        self.allowed_paths.iter().flat_map(|path| Place::of(path, true))
    }

    /// Whether the allow list has a folder inside `outer` that contains `place`.
    fn is_listed_inside(&self, place: &Place, outer: &Place) -> bool {
        self.allowed().any(|root| root.is_within(outer, false) && place.is_within(&root, false))
    }

    fn vent_files(&self) -> Vec<PathBuf> {
        let home = self.folder.join(&self.vent_home.vent);
        let inside = home.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let programs =
            self.allowed_commands.iter().filter_map(|name| self.find_program(name, &self.folder));
        let others = [
            self.home.join(".ventriloquist"),
            self.vent_home.locks.clone(),
            std::env::current_exe().unwrap_or_default(),
        ];
        inside
            .chain([home])
            .chain(others)
            .chain(Store::sources(&self.vent_home))
            .chain(programs)
            .chain(self.own_files.clone())
            .collect()
    }

    fn reachable(&self, path: &str, follows: bool) -> Result<Place> {
        if path.trim().is_empty() || path.len() > MAX_PATH_BYTES || path.contains('\0') {
            return Err(Problem::invalid(
                ErrorKind::BadArguments,
                format!("a path has 1 to {MAX_PATH_BYTES} bytes, and no NUL"),
            ));
        }
        if path.starts_with('~') && !Path::new(path).starts_with("~") {
            return Err(Problem::invalid(
                ErrorKind::BadArguments,
                "`~` stands for your own home folder only",
            )
            .hint("give the whole path, or start with ./"));
        }
        let whole = self.absolute(path);
        let is_allowed = |place: &Place| {
            self.allowed_paths.is_empty() || self.allowed().any(|dir| place.is_within(&dir, false))
        };
        let outside = || {
            let allowed: Vec<String> =
                self.allowed_paths.iter().map(|dir| dir.display().to_string()).collect();
            denied(
                ErrorKind::NotAllowed,
                format!("{path} is not inside {}", allowed.join(" or ")),
                "add it to MACOS_PATH_ALLOWLIST",
            )
        };
        // Outside the allow list, hide the cause: it would reveal what exists there.
        let unusable = |error| match whole
            .ancestors()
            .find_map(|parent| Place::of(parent, true).ok())
            .is_some_and(|near| is_allowed(&near))
        {
            true => {
                Problem::failed(ErrorKind::FileUnusable, format!("cannot follow {path}: {error}"))
                    .hint("look with list_directory")
            }
            false => outside(),
        };
        let place = Some(Place::of(&whole, follows).map_err(unusable)?)
            .filter(is_allowed)
            .ok_or_else(outside)?;
        let process = place
            .path
            .strip_prefix("/proc")
            .ok()
            .and_then(|rest| rest.iter().next()?.to_str()?.parse::<u32>().ok());
        let ancestry = [self.ancestry(path), vec![place.clone()]].concat();
        let is_secret = places(self.with_links(&[SECRETS, CLIENTS])).any(|secret| {
            ancestry.iter().any(|step| step.is_within(&secret, true))
                && !self.is_listed_inside(&place, &secret)
        });
        let is_grants = places([self.folder.join(&self.vent_home.vent).join("grants.json")])
            .any(|grants| place.is_within(&grants, true));
        match is_secret || is_grants || process.is_some() {
            true => Err(denied(
                ErrorKind::Protected,
                format!("{path} may hold secrets"),
                "add that exact folder or file to MACOS_PATH_ALLOWLIST, unless it belongs to vent or to a process",
            )),
            false => Ok(place),
        }
    }

    pub fn readable(&self, path: &str) -> Result<Place> {
        self.reachable(path, true)
    }

    /// Unless `follows`, a symlink itself is changed. A folder is checked with all its contents.
    pub fn changeable(&self, path: &str, follows: bool) -> Result<Place> {
        let place = self.reachable(path, follows)?;
        let touches = |other: &Place| place.is_within(other, true) || other.is_within(&place, true);
        let ancestry = self.ancestry(path);
        let crosses = |other: Place| {
            touches(&other) || ancestry.iter().any(|step| step.is_within(&other, true))
        };
        let is_client_file = place
            .path
            .iter()
            .chain(Path::new(path))
            .any(|name| CLIENT_NAMES.split(',').any(|known| name.eq_ignore_ascii_case(known)));
        if is_client_file
            || places([self.vent_files(), self.with_links(&[CLIENTS, LAUNCHERS])].concat())
                .any(crosses)
        {
            return Err(denied(
                ErrorKind::Protected,
                format!("{path} decides what vent may do, or holds something that does"),
                "change it themselves",
            ));
        }
        let system = if Platform::current() == Platform::Macos { MAC_SYSTEM } else { LINUX_SYSTEM };
        let is_home = |root: &Place| {
            Place::of(Path::new(&self.home), true)
                .is_ok_and(|home| home.is_within(root, false) && place.is_within(&home, false))
        };
        let is_protected_by_default = || {
            places(self.listed(&[system])).any(|root| touches(&root))
                || places(self.with_links(&[START_UP, SECRETS])).any(crosses)
                || places(self.listed(&[MIXED])).any(|root| {
                    touches(&root) && !self.is_listed_inside(&place, &root) && !is_home(&root)
                })
        };
        match if self.protected_paths.is_empty() {
            is_protected_by_default()
        } else {
            places(self.protected_paths.clone()).any(crosses)
        } {
            true => Err(denied(
                ErrorKind::Protected,
                format!("{path} is protected, or holds something that is"),
                "give other MACOS_PROTECTED_PATHS",
            )),
            false => Ok(place),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use proptest::prelude::*;

    use super::*;
    use crate::base::Home;

    const PARTS: [&str; 16] = [
        "..", "..", ".", "", "in", "in", "in-2", "out", "IN", "deep", "new", "away", "back", "up",
        "loose", "file",
    ];

    proptest! {
        #![proptest_config(crate::base::seeded(300))]

        /// The kernel is the oracle: it reads the same path, and each file holds its location.
        #[test]
        fn no_path_leaves_the_allow_list(parts in prop::collection::vec(prop::sample::select(&PARTS[..]), 0..7), by_link: bool) {
            let root = tempfile::tempdir().unwrap();
            let at = |name: &str| root.path().canonicalize().unwrap().join("a/b/c/d/e/f").join(name);
            for folder in ["in", "in/deep", "in-2", "out", "out/deep"] {
                std::fs::create_dir_all(at(folder)).unwrap();
                std::fs::write(at(folder).join("file"), folder.split('/').next().unwrap()).unwrap();
            }
            for (link, to) in [("in/away", "../out"), ("in/deep/away", "../../out/file"), ("out/back", "../in/deep"), ("in/up", ".."), ("in/loose", "../out/new"), ("alias", "in")] {
                symlink(to, at(link)).unwrap();
            }
            let listed = at(if by_link { "alias" } else { "in" }).display().to_string();
            let rules = Rules { folder: at("in"), home: at("home"), vent_home: Home::under(&at("home")), ..Rules::default() }.read(&|name| (name == "MACOS_PATH_ALLOWLIST").then(|| listed.clone()), Vec::new()).unwrap();
            let path = format!("./{}", parts.join("/"));
            let read = rules.readable(&path).and_then(|place| place.read(100)).map(|file| file.content).ok();
            match std::fs::read_to_string(at("in").join(&path)) {
                Ok(whose) => prop_assert_eq!(read, Some(whose).filter(|text| text == "in")),
                Err(_) => prop_assert!(read.is_none_or(|text| text == "in")),
            }
            for place in [true, false].into_iter().flat_map(|follows| rules.changeable(&path, follows)) {
                let folder = place.path.ancestors().skip(1).find_map(|parent| parent.canonicalize().ok()).unwrap();
                prop_assert!(folder.starts_with(at("in")) || place.path.to_string_lossy().to_lowercase() == at("in").to_string_lossy().to_lowercase(), "{:?}", place.path);
            }
        }
    }
}
