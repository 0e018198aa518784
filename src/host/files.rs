//! Reads, lists, writes and trashes a [`Place`], through the folder handle that it holds.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::Path;

use rustix::fs::{self, Access, AtFlags, Dir, FileType, Mode, OFlags, RenameFlags, Stat};
use rustix::io::Errno;
use serde::Serialize;

use super::place::{Place, enter, id_of};
use crate::base::untrusted::nonce;
use crate::base::{ErrorKind, Problem, Result, files};

const MAX_SCANNED: usize = 100_000;

#[derive(Serialize)]
pub struct Content {
    /// The size of the whole file.
    pub bytes: u64,
    pub truncated: bool,
    pub content: String,
}

#[derive(Serialize)]
pub struct Listed {
    name: String,
    #[serde(rename = "type")]
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<i64>,
}

fn changed(place: &Place) -> Problem {
    Problem::failed(
        ErrorKind::TargetChanged,
        format!("{} has changed since it was checked", place.path.display()),
    )
    .hint("check it, then call again if needed")
}

fn version(found: &Stat) -> impl Hash + PartialEq + use<> {
    (
        id_of(found),
        found.st_size,
        found.st_mtime,
        found.st_mtime_nsec,
        found.st_ctime,
        found.st_ctime_nsec,
    )
}

/// Binary data can look like UTF-16, so UTF-16 without a byte order mark must be all ASCII.
fn as_text(bytes: &[u8], is_cut: bool) -> Option<String> {
    let is_unmarked_utf16 = encoding_rs::Encoding::for_bom(bytes).is_none() && bytes.contains(&0);
    files::decode(bytes, !is_cut)
        .filter(|text| !text.contains('\0') && (!is_unmarked_utf16 || text.is_ascii()))
}

impl Place {
    fn failed(&self, error: impl Into<io::Error>) -> Problem {
        Problem::failed(
            ErrorKind::FileUnusable,
            format!("cannot use {}: {}", self.path.display(), error.into()),
        )
        .hint("check the path and its permissions")
    }

    pub fn require(&self, wanted: FileType) -> Result<()> {
        let (what, hint) = match self.kind() {
            Some(kind) if kind == wanted => return Ok(()),
            None => {
                return Err(Problem::failed(
                    ErrorKind::NotFound,
                    format!("there is nothing at {}", self.path.display()),
                )
                .hint("look with list_directory"));
            }
            Some(FileType::Directory) => ("a folder", "use list_directory"),
            Some(FileType::RegularFile) => ("a file", "use read_file"),
            Some(_) => ("a pipe, a socket or a device", "name an ordinary file"),
        };
        Err(Problem::failed(ErrorKind::WrongKind, format!("{} is {what}", self.path.display()))
            .hint(hint))
    }

    /// Fails if the file is no longer the one that the policy checked.
    fn open(&self, kind: FileType) -> Result<File> {
        self.require(kind)?;
        let flags =
            OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file = fs::openat(&*self.folder, &self.rest[0], flags, Mode::empty())
            .map_err(|error| self.failed(error))?;
        let is_same = fs::fstat(&file)
            .ok()
            .zip(self.found)
            .is_some_and(|(now, then)| id_of(&now) == id_of(&then));
        is_same.then(|| file.into()).ok_or_else(|| changed(self))
    }

    pub fn read(&self, max_bytes: usize) -> Result<Content> {
        let mut bytes = Vec::new();
        self.open(FileType::RegularFile)?
            .take(max_bytes as u64 + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| self.failed(error))?;
        // Files in /proc report a size of 0.
        let size = self.found.map_or(0, |stat| stat.st_size as u64).max(bytes.len() as u64);
        let truncated = bytes.len() > max_bytes;
        bytes.truncate(max_bytes);
        let content = as_text(&bytes, truncated).ok_or_else(|| {
            Problem::failed(
                ErrorKind::NotText,
                format!(
                    "{} has {size} bytes that are neither UTF-8 nor UTF-16 text",
                    self.path.display()
                ),
            )
            .hint("only text can be read")
        })?;
        Ok(Content { bytes: size, truncated, content })
    }

    /// The first `limit` entries by name, and whether there are more.
    pub fn list(&self, limit: usize) -> Result<(Vec<Listed>, bool)> {
        let folder = self.open(FileType::Directory)?;
        let all = Dir::read_from(&folder).map_err(|error| self.failed(error))?.take(MAX_SCANNED);
        let mut names = all
            .map(|entry| Ok(entry?.file_name().to_owned()))
            .collect::<Result<Vec<_>, Errno>>()
            .map_err(|error| self.failed(error))?;
        names.retain(|name| !matches!(name.to_bytes(), b"." | b".."));
        names.sort();
        let describe = |name: &std::ffi::CString| {
            let found = fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW).ok();
            let kind = match found.map(|stat| FileType::from_raw_mode(stat.st_mode)) {
                Some(FileType::Directory) => "dir",
                Some(FileType::Symlink) => "symlink",
                Some(FileType::RegularFile) => "file",
                _ => "other",
            };
            Listed {
                name: name.to_string_lossy().into_owned(),
                kind,
                bytes: found.filter(|_| kind == "file").map(|stat| stat.st_size),
            }
        };
        Ok((names.iter().take(limit).map(describe).collect(), names.len() > limit))
    }

    /// A hash that changes when the file or folder content does. Covers at most 100,000 entries.
    pub fn stamp(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        let mut folders = Vec::new();
        let mut left = MAX_SCANNED;
        (&self.path, self.found.as_ref().map(version)).hash(&mut hasher);
        folders.extend((self.kind() == Some(FileType::Directory)).then(|| self.path.clone()));
        while let Some(folder) = folders.pop() {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            for path in entries.take(left).map(|entry| entry.path()) {
                let found = fs::lstat(&path).ok();
                (&path, found.as_ref().map(version)).hash(&mut hasher);
                folders.extend(
                    found
                        .filter(|stat| FileType::from_raw_mode(stat.st_mode) == FileType::Directory)
                        .map(|_| path),
                );
                left -= 1;
            }
        }
        hasher.finish()
    }

    /// Fails unless the path still has this stamp.
    pub fn require_as(&self, stamp: u64) -> Result<()> {
        Self::of(&self.path, false)
            .is_ok_and(|now| now.stamp() == stamp)
            .then_some(())
            .ok_or_else(|| changed(self))
    }

    fn is_unchanged(&self) -> bool {
        let now = fs::statat(&*self.folder, &self.rest[0], AtFlags::SYMLINK_NOFOLLOW).ok();
        now.as_ref().map(version) == self.found.as_ref().map(version)
    }

    /// Writes atomically. Never overwrites a file that appeared after the policy check.
    pub(super) fn write(&self, bytes: &[u8]) -> Result<()> {
        let mut folder = self.folder.try_clone().map_err(|error| self.failed(error))?;
        let (name, missing) = self.rest.split_last().expect("a place has a name");
        for part in missing {
            folder = fs::mkdirat(&folder, part, Mode::from_raw_mode(0o777))
                .and_then(|()| enter(&folder, part))
                .map_err(|error| self.failed(error))?;
        }
        let temporary = format!(".vent-{}", nonce());
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let write = || -> io::Result<bool> {
            // Renaming would get round a file's own permissions.
            self.found.map_or(Ok(()), |_| {
                fs::accessat(&folder, name, Access::WRITE_OK, AtFlags::empty())
            })?;
            let mode = Mode::from_raw_mode(self.found.map_or(0o666, |stat| stat.st_mode & 0o777));
            let mut file = File::from(fs::openat(&folder, &temporary, flags, mode)?);
            self.found.map_or(Ok(()), |_| fs::fchmod(&file, mode))?;
            file.write_all(bytes).and_then(|()| file.sync_all())?;
            if missing.is_empty() && !self.is_unchanged() {
                return Ok(false);
            }
            match fs::renameat_with(
                &folder,
                &temporary,
                &folder,
                name,
                if self.found.is_none() { RenameFlags::NOREPLACE } else { RenameFlags::empty() },
            ) {
                // Not every file system has that flag.
                Err(Errno::INVAL | Errno::NOTSUP | Errno::NOSYS) => {
                    fs::renameat(&folder, &temporary, &folder, name)
                }
                renamed => renamed,
            }?;
            Ok(true)
        };
        let written = write();
        let _ = fs::unlinkat(&folder, &temporary, AtFlags::empty());
        written.map_err(|error| self.failed(error))?.then_some(()).ok_or_else(|| changed(self))
    }

    /// The Trash API takes a path, not a handle, so the path is checked again just before.
    pub(super) fn trash(&self) -> Result<()> {
        let is_same = |now: Self| {
            now.path == self.path
                && now.found.as_ref().map(version) == self.found.as_ref().map(version)
        };
        if !self.is_unchanged() || !Self::of(&self.path, false).is_ok_and(is_same) {
            return Err(changed(self));
        }
        to_trash(&self.path).map_err(|error| {
            Problem::failed(
                ErrorKind::FileUnusable,
                format!("cannot move {} to the Trash: {error}", self.path.display()),
            )
            .hint("its disk may have no Trash; vent deletes nothing for good")
        })
    }
}

fn to_trash(path: &Path) -> Result<(), trash::Error> {
    let bin = trash::TrashContext::default();
    // The default method goes through Finder, which needs the Automation permission.
    #[cfg(target_os = "macos")]
    let bin = {
        let mut bin = bin;
        trash::macos::TrashContextExtMacos::set_delete_method(
            &mut bin,
            trash::macos::DeleteMethod::NsFileManager,
        );
        bin
    };
    bin.delete(path)
}
