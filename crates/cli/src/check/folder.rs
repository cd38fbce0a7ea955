//! Where things are in a game folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use nojump_formats::games::{SERVER_FILES, VSTDLIB_FILES};
use nojump_formats::platform::Platform;
use nojump_formats::smc;

use super::Args;

/// A folder such as `cstrike`, which holds `bin/` and `addons/`.
pub struct GameFolder {
    pub path: PathBuf,
    pub sourcemod: PathBuf,
}

impl GameFolder {
    fn new(path: PathBuf, args: &Args) -> Self {
        let base = args.sm_basepath.clone().or_else(|| base_in_metamod(&path));
        let sourcemod = path.join(base.unwrap_or("addons/sourcemod".into()));
        Self { path, sourcemod }
    }

    /// `path` itself, or the game folder inside it.
    pub fn at_or_under(path: &Path, args: &Args) -> Result<Self> {
        let itself = Self::new(path.into(), args);
        if itself.is_game() {
            return Ok(itself);
        }
        let children = fs::read_dir(path).with_context(|| path.display().to_string())?;
        let mut games: Vec<_> = children
            .flatten()
            .map(|child| Self::new(child.path(), args))
            .filter(Self::is_game)
            .collect();
        let is_named = |folder: &Self| args.game.is_some() && folder.name() == args.game;
        let rank = |folder: &Self| (is_named(folder), folder.has_addons());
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
    pub fn holding(library: &Path, args: &Args) -> Option<Self> {
        let library = std::path::absolute(library).ok()?;
        let bin = library
            .ancestors()
            .skip(1)
            .take(2)
            .find(|folder| folder.ends_with("bin"))?;
        Some(Self::new(bin.parent()?.into(), args))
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

    pub fn server_libraries(&self) -> Vec<(Platform, PathBuf)> {
        let find = |platform| Some((platform, library_in(&self.path, platform, SERVER_FILES)?));
        Platform::ALL.into_iter().filter_map(find).collect()
    }

    /// The engine is beside the game folder, unless that is a mod's.
    pub fn vstdlib(&self, platform: Platform) -> Option<PathBuf> {
        library_in(&self.path.join(".."), platform, VSTDLIB_FILES)
    }

    /// A path as seen from this folder.
    pub fn show(&self, path: &Path) -> String {
        path.strip_prefix(&self.path)
            .unwrap_or(path)
            .display()
            .to_string()
    }

    pub fn has_addons(&self) -> bool {
        self.path.join("addons").is_dir()
            || self.sourcemod.starts_with(&self.path) && self.sourcemod.is_dir()
    }

    fn is_game(&self) -> bool {
        self.has_addons() || !self.server_libraries().is_empty()
    }
}

/// The first of these files that is in the platform's `bin` folder.
fn library_in(root: &Path, platform: Platform, names: &[&str]) -> Option<PathBuf> {
    let bin = root.join(match platform {
        Platform::Linux | Platform::Windows => "bin",
        Platform::Linux64 => "bin/linux64",
        Platform::Windows64 => "bin/x64",
    });
    let names = (names.iter()).filter(|name| name.ends_with(".dll") == platform.is_windows());
    names.map(|name| bin.join(name)).find(|path| path.exists())
}

/// The folder from which Metamod loads SourceMod.
fn base_in_metamod(game: &Path) -> Option<PathBuf> {
    let file = smc::read_file(&game.join("addons/metamod/sourcemod.vdf"), |bytes| {
        let text = smc::decode(bytes)?;
        let mut reader = smc::Reader::new(&text);
        let mut entries = std::iter::from_fn(|| reader.next_entry().ok()?);
        let file = entries.find(|entry| entry.is_named("file"));
        Ok(file.and_then(|entry| Some(entry.value?.replace('\\', "/"))))
    });
    Some(file.ok()??.rsplit_once("/bin/")?.0.into())
}
