//! Reading a text file within the size limit.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{Error, MAX_BYTES};
use crate::printable_path;

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("{}: {cause}", printable_path(path))]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{}, {cause}", printable_path(path))]
    Malformed { path: PathBuf, cause: Error },
}

impl FileError {
    pub fn is_missing(&self) -> bool {
        matches!(self, Self::Unreadable { cause, .. } if cause.kind() == io::ErrorKind::NotFound)
    }
}

/// Hands the file's bytes to `parse`, and adds the path to whatever goes wrong.
pub fn read_file<T>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, Error>,
) -> Result<T, FileError> {
    let path = path.to_owned();
    match read_within_limit(&path) {
        Ok(bytes) => parse(&bytes).map_err(|cause| FileError::Malformed { path, cause }),
        Err(cause) => Err(FileError::Unreadable { path, cause }),
    }
}

pub(crate) fn read_within_limit(path: &Path) -> io::Result<Vec<u8>> {
    // Asked before opening, because opening a pipe would block the server.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("this is not a regular file"));
    }
    if metadata.len() > MAX_BYTES as u64 {
        return Err(io::Error::other(too_large()));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    // The file may still be growing; one byte too many makes `decode` refuse it.
    let mut file = File::open(path)?.take(MAX_BYTES as u64 + 1);
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn too_large() -> String {
    format!(
        "the file is larger than the limit of {} MiB",
        MAX_BYTES >> 20
    )
}
