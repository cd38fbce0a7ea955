//! Turns the command's paths into a list of maps.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::{DirEntry, WalkDir};

pub struct MapFile {
    pub path: PathBuf,
    /// Set when `path` is a folder that could not be searched.
    pub error: Option<String>,
}

/// The name by which the game knows a map, if its file is named like one.
pub fn map_name(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
    let name = name.strip_suffix(".bz2").unwrap_or(&name);
    name.strip_suffix(".bsp").map(str::to_owned)
}

/// In the order given, and by name within a folder. A file that is named is tried whatever its name.
pub fn find(paths: &[PathBuf]) -> Result<Vec<MapFile>> {
    let (mut maps, mut folders) = (Vec::new(), HashSet::new());
    for path in paths {
        let metadata = path
            .metadata()
            .with_context(|| format!("cannot open {path:?}"))?;
        if !metadata.is_dir() {
            maps.push(MapFile {
                path: path.clone(),
                error: None,
            });
            continue;
        }
        // Links can lead to one folder in more ways than could ever be walked.
        let is_new = |entry: &DirEntry| {
            !entry.file_type().is_dir() || folders.insert(real_path(entry.path()))
        };
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(is_new) {
            maps.extend(match entry {
                Ok(entry) if entry.file_type().is_dir() => None,
                Ok(entry) => map_name(entry.path()).map(|_| MapFile {
                    path: entry.into_path(),
                    error: None,
                }),
                Err(error) => unreadable(&error),
            });
        }
    }
    let mut seen = HashSet::new();
    maps.retain(|map| seen.insert(map.path.clone()));
    ensure!(
        !maps.is_empty(),
        "found no .bsp or .bsp.bz2 file in {paths:?}"
    );
    Ok(maps)
}

pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// A link that loops, or a dead one that is not named like a map, hides no map.
fn unreadable(error: &walkdir::Error) -> Option<MapFile> {
    let (path, cause) = (error.path()?, error.io_error()?);
    (path.is_dir() || map_name(path).is_some()).then(|| MapFile {
        path: path.to_owned(),
        error: Some(cause.to_string()),
    })
}
