//! Where things are in a game folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use nojump_formats::platform::Platform;

/// A folder such as `cstrike`, which holds `bin/` and `addons/`.
pub struct GameFolder {
    pub path: PathBuf,
}

/// Where a platform's server library may be. A dedicated server prefers the first.
fn server_library_paths(platform: Platform) -> &'static [&'static str] {
    match platform {
        Platform::Linux => &["bin/server_srv.so", "bin/server.so"],
        Platform::Linux64 => &["bin/linux64/server_srv.so", "bin/linux64/server.so"],
        Platform::Windows => &["bin/server.dll"],
        Platform::Windows64 => &["bin/x64/server.dll"],
    }
}

impl GameFolder {
    /// `path` itself, or the game folder inside it.
    pub fn at_or_under(path: &Path, game: Option<&str>) -> Result<Self> {
        let itself = Self { path: path.into() };
        if itself.is_game() {
            return Ok(itself);
        }
        let children = fs::read_dir(path).with_context(|| path.display().to_string())?;
        let mut games: Vec<_> = children
            .flatten()
            .map(|child| Self { path: child.path() })
            .filter(Self::is_game)
            .collect();
        let rank = |folder: &Self| {
            (
                game.is_some() && folder.name().as_deref() == game,
                folder.has_addons(),
            )
        };
        let best = games.iter().map(rank).max();
        games.retain(|folder| Some(rank(folder)) == best);
        if games.len() > 1 {
            let mut names: Vec<_> = games.iter().filter_map(Self::name).collect();
            names.sort();
            bail!(
                "{} holds several games ({}): give the path of one",
                path.display(),
                names.join(", ")
            );
        }
        games.pop().with_context(|| {
            format!("{} is not a game folder: neither it nor a folder in it holds addons/ or a server library in bin/", path.display())
        })
    }

    /// The game folder whose `bin/` holds this library.
    pub fn holding(library: &Path) -> Option<Self> {
        let library = std::path::absolute(library).ok()?;
        let bin = library
            .ancestors()
            .skip(1)
            .take(2)
            .find(|folder| folder.ends_with("bin"))?;
        Some(Self {
            path: bin.parent()?.into(),
        })
    }

    /// The name by which gamedata knows the game.
    pub fn name(&self) -> Option<String> {
        // A link's own name counts, but "." and ".." have none.
        let resolved = fs::canonicalize(&self.path).ok()?;
        Some(
            self.path
                .file_name()
                .or(resolved.file_name())?
                .to_string_lossy()
                .into(),
        )
    }

    pub fn sourcemod(&self) -> PathBuf {
        self.path.join("addons").join("sourcemod")
    }

    pub fn server_libraries(&self) -> Vec<(Platform, PathBuf)> {
        let find = |platform| {
            let mut paths = server_library_paths(platform)
                .iter()
                .map(|name| self.path.join(name));
            Some((platform, paths.find(|path| path.exists())?))
        };
        Platform::ALL.into_iter().filter_map(find).collect()
    }

    /// A path as seen from this folder.
    pub fn show(&self, path: &Path) -> String {
        path.strip_prefix(&self.path)
            .unwrap_or(path)
            .display()
            .to_string()
    }

    fn has_addons(&self) -> bool {
        self.path.join("addons").is_dir()
    }

    fn is_game(&self) -> bool {
        self.has_addons() || !self.server_libraries().is_empty()
    }
}
