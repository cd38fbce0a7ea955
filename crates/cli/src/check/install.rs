//! What is wrong with the files under `addons/`.

use std::path::{Path, PathBuf};

use nojump_formats::gamedata;
use nojump_formats::map_rules::{self, MapRules};
use nojump_formats::platform::Platform;
use walkdir::WalkDir;

use super::folder::GameFolder;
use super::report::Report;
use super::with_library;

const NAME: &str = "nojump_boost_fix";
const OLD_PLUGIN: &str = "nojumpboostfix.smx";
/// Reaches `extensions/x64/` even if the archive was unpacked a folder or two too deep.
const SEARCH_DEPTH: usize = 6;

/// Adds the problems to `report`, and returns those of the game's `platforms` that have the extension.
pub fn check(folder: &GameFolder, platforms: &[Platform], report: &mut Report) -> Vec<Platform> {
    let sourcemod = folder.sourcemod();
    let served = check_extension(folder, platforms, report);

    let autoload = sourcemod
        .join("extensions")
        .join(format!("{NAME}.autoload"));
    if !autoload.is_file() {
        report.problems.push(format!(
            "{} is missing, so SourceMod will not load the extension: create it, empty",
            folder.show(&autoload)
        ));
    }
    let gamedata = sourcemod.join("gamedata").join(gamedata::FILE_NAME);
    if !gamedata.exists() {
        report.problems.push(format!(
            "{} is missing: copy it from the archive",
            folder.show(&gamedata)
        ));
    }
    for plugin in old_plugins(&sourcemod) {
        report.problems.push(format!(
            "the old plugin is still there: delete {}, which ignores map rules and corrupts movement on CS:S since February 2025",
            folder.show(&plugin)
        ));
    }
    // The extension writes the file if there is none.
    if let Err(error) = MapRules::load(&sourcemod.join("configs").join(map_rules::FILE_NAME))
        && !error.is_missing()
    {
        report
            .problems
            .push(format!("the map rules are broken: {error}"));
    }
    served
}

fn check_extension(
    folder: &GameFolder,
    platforms: &[Platform],
    report: &mut Report,
) -> Vec<Platform> {
    let place_for = |platform| extension_path(&folder.sourcemod(), platform);
    let mut copies = Vec::new();
    for path in extension_files(folder) {
        match with_library(&path, |library| Ok(library.platform())) {
            Ok(platform) => copies.push((platform, path)),
            Err(error) => report
                .problems
                .push(format!("{error:#}; copy it from the archive again")),
        }
    }
    let (placed, misplaced): (Vec<_>, Vec<_>) = copies
        .into_iter()
        .partition(|(platform, path)| *path == place_for(*platform));
    let installed: Vec<_> = placed.iter().map(|&(platform, _)| platform).collect();
    for (platform, path) in misplaced {
        let is_spare =
            installed.contains(&platform) && !Platform::ALL.map(place_for).contains(&path);
        let findings = if is_spare {
            &mut report.notes
        } else {
            &mut report.problems
        };
        findings.push(format!(
            "{} is in the wrong place: it is the build for {}, which SourceMod loads from {}",
            folder.show(&path),
            platform.name(),
            folder.show(&place_for(platform))
        ));
    }

    let served: Vec<_> = platforms
        .iter()
        .copied()
        .filter(|platform| installed.contains(platform))
        .collect();
    if installed.is_empty() || served.is_empty() && !platforms.is_empty() {
        let state = match installed.is_empty() {
            true => "the extension is not installed".into(),
            false => format!(
                "the extension is installed for {}, but the game is for {}",
                list(&installed),
                list(platforms)
            ),
        };
        report.problems.push(format!(
            "{state}: unpack the archive for the game's system over {}",
            folder.path.display()
        ));
    }
    served
}

fn list(platforms: &[Platform]) -> String {
    let names: Vec<_> = platforms.iter().map(|platform| platform.name()).collect();
    names.join(" and ")
}

fn extension_path(sourcemod: &Path, platform: Platform) -> PathBuf {
    let folder = if platform.pointer_size() == 8 {
        "extensions/x64"
    } else {
        "extensions"
    };
    let ending = if platform.is_windows() { "dll" } else { "so" };
    sourcemod.join(folder).join(format!("{NAME}.ext.{ending}"))
}

/// Whatever is named like the extension, anywhere under `addons/`.
fn extension_files(folder: &GameFolder) -> impl Iterator<Item = PathBuf> {
    files(
        &folder.path.join("addons"),
        &["logs", "data", "translations"],
        |name| name.contains(NAME) && (name.ends_with(".so") || name.ends_with(".dll")),
    )
}

/// SourceMod loads plugins from every folder but these two.
fn old_plugins(sourcemod: &Path) -> impl Iterator<Item = PathBuf> {
    files(
        &sourcemod.join("plugins"),
        &["disabled", "optional"],
        |name| name == OLD_PLUGIN,
    )
}

/// The files under `root`, outside the `skipped` folders, whose names in lower case are `wanted`.
fn files(
    root: &Path,
    skipped: &'static [&str],
    wanted: fn(&str) -> bool,
) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = WalkDir::new(root)
        .follow_links(true)
        .max_depth(SEARCH_DEPTH)
        .sort_by_file_name();
    (walk.into_iter())
        .filter_entry(|entry| !skipped.iter().any(|&name| entry.file_name() == name))
        .flatten()
        .filter(move |entry| wanted(&entry.file_name().to_string_lossy().to_lowercase()))
        .map(walkdir::DirEntry::into_path)
}
