//! Takes a destination; gives a temporary file beside it, which replaces it in one step or not at all.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::Cause;
use crate::error::{Error, Result};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// A file that waits beside its destination. Dropping it leaves no trace.
#[derive(Debug)]
#[must_use = "the destination does not change until `commit`"]
pub struct Staged {
    temporary: TempPath,
    /// As the user wrote it.
    destination: PathBuf,
    /// The destination, with symbolic links followed.
    target: PathBuf,
}

impl Staged {
    /// An empty file, to be filled through [`Staged::path`].
    pub fn new(path: &Path) -> Result<Self> {
        Self::beside(path).map_err(|cause| Error::in_file(path, cause))
    }

    /// A file that holds `bytes`.
    pub fn with_bytes(path: &Path, bytes: &[u8]) -> Result<Self> {
        let staged = Self::new(path)?;
        fs::write(staged.path(), bytes).map_err(|cause| staged.error(cause))?;
        Ok(staged)
    }

    /// The temporary file. It has the destination's extension.
    pub fn path(&self) -> &Path {
        &self.temporary
    }

    /// Puts the file in its destination's place, with the permissions of the one it replaces.
    pub fn commit(self) -> Result<()> {
        if let Ok(replaced) = fs::metadata(&self.target) {
            fs::set_permissions(self.path(), replaced.permissions()).map_err(|cause| self.error(cause))?;
        }
        let renamed = self.temporary.persist(&self.target);
        renamed.map_err(|failure| Error::in_file(&self.destination, failure.error))
    }

    pub(super) fn folder(&self) -> &Path {
        folder_of(self.path())
    }

    pub(super) fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::in_file(&self.destination, cause)
    }

    fn beside(path: &Path) -> Result<Self, Cause> {
        match fs::metadata(path) {
            Ok(existing) if existing.is_file() => {}
            Ok(existing) if !existing.is_dir() => return Err("this is not a regular file".into()),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
            Err(_) if !path.to_string_lossy().ends_with(std::path::is_separator) => {}
            _ => return Err("this is a folder, not a file".into()),
        }
        let target = std::path::absolute(follow_links(path))?;
        let folder = folder_of(&target);
        if !folder.is_dir() {
            return Err(format!("the folder {} does not exist", folder.display()).into());
        }
        let suffix = path.extension().map(|end| format!(".{}", end.display())).unwrap_or_default();
        // Unlike a plain temporary file, this one gets the permissions that the umask allows.
        let temporary = tempfile::Builder::new()
            .prefix(".millrace-")
            .suffix(&suffix)
            .make_in(folder, |name| fs::File::create_new(name))?
            .into_temp_path();
        Ok(Self { temporary, destination: path.to_owned(), target })
    }
}

/// The end of a chain of links, which need not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS + 1).last().unwrap_or_default()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
