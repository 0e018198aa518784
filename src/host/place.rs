//! A resolved path. It holds its parent folder open, and is compared by inode rather than by name.

use std::ffi::OsString;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, Stat, fstat, openat, statat};
use rustix::io::Errno;
use unicode_normalization::UnicodeNormalization;

/// `O_PATH` can open a folder that may be entered but not listed.
#[cfg(target_os = "linux")]
const TRAVERSE: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const TRAVERSE: OFlags = OFlags::RDONLY;

/// A device and an inode.
pub(super) type Id = (i128, u64);

pub(super) fn id_of(found: &Stat) -> Id {
    (found.st_dev.into(), found.st_ino)
}

#[derive(Clone, Debug)]
pub struct Place {
    /// Has no symlink and no `..`.
    pub path: PathBuf,
    /// The deepest existing ancestor folder, and the path components after it.
    pub(super) folder: Arc<OwnedFd>,
    pub(super) rest: Vec<OsString>,
    /// The id of each folder down to `folder`, then that of the target if it exists.
    inodes: Vec<Id>,
    pub(super) found: Option<Stat>,
}

pub(super) fn enter(
    folder: impl std::os::fd::AsFd,
    name: impl rustix::path::Arg,
) -> rustix::io::Result<OwnedFd> {
    openat(
        folder,
        name,
        TRAVERSE | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC,
        Mode::empty(),
    )
}

/// Canonicalises the part that exists. Fails on a dangling symlink, or `..` after a missing folder.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut missing = Vec::new();
    for start in path.ancestors() {
        match start.canonicalize() {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !start.is_symlink() => {
                missing.push(start.file_name().ok_or(error)?)
            }
            found => return found.map(|dir| dir.iter().chain(missing.into_iter().rev()).collect()),
        }
    }
    Err(io::ErrorKind::NotFound.into())
}

impl Place {
    /// `path` must be absolute. Unless `follows`, a final symlink is itself the target.
    pub fn of(path: &Path, follows: bool) -> io::Result<Self> {
        let path = match path.parent().zip(path.file_name()).filter(|_| !follows) {
            Some((folder, name)) => resolve(folder)?.join(name),
            None => resolve(path)?,
        };
        let mut rest: Vec<OsString> = path
            .components()
            .filter(|part| *part != Component::RootDir)
            .map(|part| part.as_os_str().to_owned())
            .collect();
        let mut folder = enter(CWD, "/")?;
        let mut inodes = vec![id_of(&fstat(&folder)?)];
        // Symlinks are not followed here, so one that was swapped in meanwhile causes an error.
        while rest.len() > 1 {
            folder = match enter(&folder, &rest[0]) {
                Err(Errno::NOENT) => {
                    return Ok(Self { path, folder: Arc::new(folder), rest, inodes, found: None });
                }
                entered => entered?,
            };
            inodes.push(id_of(&fstat(&folder)?));
            rest.remove(0);
        }
        rest.resize(1, ".".into());
        let found = match statat(&folder, &rest[0], AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => None,
            found => Some(found?),
        };
        inodes.extend(found.as_ref().map(id_of));
        Ok(Self { path, folder: Arc::new(folder), rest, inodes, found })
    }

    pub fn kind(&self) -> Option<FileType> {
        self.found.map(|stat| FileType::from_raw_mode(stat.st_mode))
    }

    pub fn is_executable(&self) -> bool {
        self.found.is_some_and(|stat| stat.st_mode & 0o111 != 0)
    }

    /// Whether this is `other` or inside it. Paths that do not exist yet have no inode, so they are
    /// compared by name. `in_any_case` allows for a file system that ignores case.
    pub fn is_within(&self, other: &Self, in_any_case: bool) -> bool {
        if let Some(found) = &other.found {
            return self.inodes.contains(&id_of(found));
        }
        let spelled = |rest: &[OsString]| -> Vec<OsString> {
            let fold = |name: &OsString| {
                let name: String = name.to_string_lossy().nfkd().collect();
                name.to_uppercase().to_lowercase().into()
            };
            rest.iter().map(|name| if in_any_case { fold(name) } else { name.clone() }).collect()
        };
        let parent = self.inodes.iter().nth_back(usize::from(self.found.is_some()));
        parent == other.inodes.last() && spelled(&self.rest).starts_with(&spelled(&other.rest))
    }
}
