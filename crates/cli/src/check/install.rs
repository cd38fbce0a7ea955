//! What is wrong with the files under `addons/`.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use nojump_formats::gamedata;
use nojump_formats::platform::Platform;
use nojump_formats::rules_file::RulesFile;
use nojump_formats::sourcemod::{Build, UNREADABLE_BUILD};
use walkdir::WalkDir;

use super::folder::GameFolder;
use super::report::Report;
use super::{with_file, with_library};

const NAME: &str = "nojump_boost_fix";
const OLD_PLUGIN: &str = "nojumpboostfix.smx";
/// Reaches `extensions/x64/` even if the archive was unpacked a folder or two too deep.
const SEARCH_DEPTH: usize = 6;

/// Adds the problems to `report`, and returns those of the game's `platforms` that would run the fix.
pub fn check(folder: &GameFolder, platforms: &[Platform], report: &mut Report) -> Vec<Platform> {
    let sourcemod = &folder.sourcemod;
    let with_extension = check_extension(folder, platforms, report);
    let served = check_sourcemod(folder, &with_extension, report);

    let autoload = format!("extensions/{NAME}.autoload");
    let gamedata = format!("gamedata/{}", gamedata::FILE_NAME);
    for (file, cure) in [
        (
            autoload,
            ", so SourceMod will not load the extension: create it, empty",
        ),
        (gamedata, ": copy it from the archive"),
    ] {
        let path = sourcemod.join(file);
        if !path.is_file() && !is_locked(&path) {
            (report.problems).push(format!("{} is missing{cure}", folder.show(&path)));
        }
    }
    // SourceMod loads plugins from every folder but these two.
    let plugins = files(
        &sourcemod.join("plugins"),
        &["disabled", "optional"],
        report,
    );
    for plugin in plugins.iter().filter(|path| plain_name(path) == OLD_PLUGIN) {
        report.problems.push(format!(
            "the old plugin is still there: delete {}, which ignores map rules and corrupts movement on CS:S since February 2025",
            folder.show(plugin)
        ));
    }
    let mut file = RulesFile::new(sourcemod);
    file.inspect();
    match (file.error(), file.rules()) {
        (Some(error), _) => (report.problems).push(format!("the map rules are broken: {error}")),
        (None, rules) => {
            let warnings = rules.into_iter().flat_map(|rules| rules.warnings());
            let path = folder.show(file.path());
            (report.notes).extend(warnings.map(|warning| format!("{path}, {warning}")));
        }
    }
    served
}

/// Those of `platforms` that have SourceMod.
fn check_sourcemod(
    folder: &GameFolder,
    platforms: &[Platform],
    report: &mut Report,
) -> Vec<Platform> {
    let core = |platform| library_path(&folder.sourcemod, "bin", "sourcemod.logic", platform);
    let is_there = |&platform: &Platform| core(platform).exists() || is_locked(&core(platform));
    let served = Vec::from_iter(platforms.iter().copied().filter(is_there));
    if served.is_empty() && (!platforms.is_empty() || !Platform::ALL.iter().any(is_there)) {
        let missing = platforms
            .first()
            .map_or(folder.sourcemod.join("bin/sourcemod.logic.*"), |&it| {
                core(it)
            });
        report.problems.push(format!(
            "SourceMod is not installed: {} is missing. If it is in another folder, give --sm-basepath",
            folder.show(&missing)
        ));
    }
    for path in served.iter().map(|&platform| core(platform)) {
        let shown = folder.show(&path);
        match with_file(&path, |bytes| Ok(Build::find_in(bytes))) {
            Ok(Some(build)) => {
                report.sourcemod.get_or_insert(build.to_string());
                let refusal = build.refusal().filter(|it| !report.problems.contains(it));
                report.problems.extend(refusal);
            }
            Ok(None) => report.problems.push(format!("{shown}: {UNREADABLE_BUILD}")),
            Err(error) => report.errors.push(format!("{error:#}")),
        }
    }
    served
}

fn check_extension(
    folder: &GameFolder,
    platforms: &[Platform],
    report: &mut Report,
) -> Vec<Platform> {
    let place_for = |platform| {
        library_path(
            &folder.sourcemod,
            "extensions",
            &format!("{NAME}.ext"),
            platform,
        )
    };
    let mut copies = Vec::new();
    let addons = folder.path.join("addons");
    let root = if folder.sourcemod.starts_with(&addons) {
        &addons
    } else {
        &folder.sourcemod
    };
    let is_extension = |path: &PathBuf| {
        let name = plain_name(path);
        name.contains(NAME) && (name.ends_with(".so") || name.ends_with(".dll"))
    };
    let found = files(root, &["logs", "data", "translations"], report);
    for path in found.into_iter().filter(is_extension) {
        match with_library(&path, |library| Ok(library.platform)) {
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

fn library_path(sourcemod: &Path, folder: &str, name: &str, platform: Platform) -> PathBuf {
    let width = if platform.pointer_size() == 8 {
        "x64"
    } else {
        ""
    };
    let ending = if platform.is_windows() { "dll" } else { "so" };
    (sourcemod.join(folder).join(width)).join(format!("{name}.{ending}"))
}

fn plain_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

/// Whether a folder on the way cannot be read. [`files`] reports that folder.
fn is_locked(path: &Path) -> bool {
    fs::metadata(path).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
}

/// What is under `root`, outside the `skipped` folders.
fn files(root: &Path, skipped: &[&str], report: &mut Report) -> Vec<PathBuf> {
    let walk = WalkDir::new(root)
        .follow_links(true)
        .max_depth(SEARCH_DEPTH)
        .sort_by_file_name();
    let walk =
        (walk.into_iter()).filter_entry(|it| !skipped.iter().any(|&name| it.file_name() == name));
    let mut note = |error: walkdir::Error| {
        let cause = error
            .io_error()
            .filter(|it| it.kind() == ErrorKind::PermissionDenied)?;
        let error = format!("{}: {cause}", error.path()?.display());
        (!report.errors.contains(&error)).then(|| report.errors.push(error))
    };
    let entries = walk.filter_map(|entry| entry.map_err(&mut note).ok());
    entries.map(walkdir::DirEntry::into_path).collect()
}
