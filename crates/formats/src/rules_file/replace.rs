//! Replaces a file in one step, so that neither a reader nor a full disk meets half of it.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

/// Follows a link, and keeps the mode and owner. `may_proceed` is asked at the last moment.
pub fn replace(path: &Path, bytes: &[u8], may_proceed: impl FnOnce() -> bool) -> io::Result<()> {
    let (path, old) = match fs::metadata(path) {
        Ok(old) if old.is_file() => {
            // Renaming would get round the file's own permissions.
            open_for_writing(path)?;
            (fs::canonicalize(path)?, Some(old))
        }
        _ => (path.to_owned(), None),
    };
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Servers in different containers can share both a folder and a process ID.
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let draft = folder.join(format!(".nojump-{}-{now}.tmp", std::process::id()));

    let mut file = File::create_new(&draft)?;
    let finish = || {
        match old {
            Some(old) => {
                take_owner(&file, &old).map_err(|error| {
                    io::Error::other(format!("its owner cannot be kept: {error}"))
                })?;
                file.set_permissions(old.permissions())?;
            }
            // The tool may run as root, and the server must still be able to write here.
            None => drop(take_owner(&file, &fs::metadata(folder)?)),
        }
        file.write_all(bytes)?;
        file.sync_all()?;
        drop(file);
        if !may_proceed() {
            return Err(io::Error::other("it was changed meanwhile; try again"));
        }
        fs::rename(&draft, &path)
    };
    finish().inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// Changes nothing by itself.
pub fn open_for_writing(path: &Path) -> io::Result<File> {
    // Opening a pipe would block the server.
    if !fs::metadata(path)?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    File::options().write(true).open(path)
}

#[cfg(unix)]
fn take_owner(file: &File, model: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let now = file.metadata()?;
    if (now.uid(), now.gid()) == (model.uid(), model.gid()) {
        return Ok(());
    }
    fchown(file, Some(model.uid()), Some(model.gid()))
}

/// A new file inherits its folder's access list.
#[cfg(not(unix))]
fn take_owner(_: &File, _: &Metadata) -> io::Result<()> {
    Ok(())
}
