//! `nojump check`: whether the fix will work on a server, without running it.

mod binary;
mod folder;
mod game;
mod install;
mod report;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use memmap2::Mmap;
use nojump_finder::library::Library;

use folder::GameFolder;
use report::Report;

/// Check that gamedata fits a game's server library, and that the fix is installed properly
///
/// The library is only read, never run, so any of the four platforms can be checked from any other.
#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 if everything fits, 1 if problems were found, 2 if it could not check."
)]
pub struct Args {
    /// A game folder (the one that holds addons/), its parent, or a server library
    path: PathBuf,

    /// The name of the game's folder on the server, such as cstrike or hl2mp
    #[arg(long, value_name = "NAME")]
    game: Option<String>,

    /// SourceMod's folder, as sm_basepath gives it: from the game folder
    #[arg(long, value_name = "FOLDER", visible_alias = "sourcemod")]
    sm_basepath: Option<PathBuf>,

    /// Print gamedata for this binary, ready to save under gamedata/custom/
    #[arg(long)]
    gamedata: bool,

    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let report = if args.path.is_dir() {
        check_folder(args)?
    } else {
        check_library(args)?
    };

    let mut complaints = report.errors.clone();
    let text = if args.json {
        report.to_json()?
    } else if args.gamedata {
        complaints.extend(report.all_problems().cloned());
        report
            .libraries
            .iter()
            .filter_map(|library| library.gamedata.as_deref())
            .collect()
    } else {
        report.to_string()
    };
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            return Err(error).context("cannot write the report");
        }
        _ => {}
    }
    complaints.iter().for_each(|text| crate::complain(text));
    Ok(ExitCode::from(report.status() as u8))
}

fn check_library(args: &Args) -> Result<Report> {
    let folder = GameFolder::holding(&args.path, args);
    let library = with_library(&args.path, |library| {
        binary::check(&args.path, library, folder.as_ref(), args)
    })?;
    Ok(Report {
        libraries: vec![library],
        ..Report::default()
    })
}

fn check_folder(args: &Args) -> Result<Report> {
    let folder = GameFolder::at_or_under(&args.path, args)?;
    let mut report = Report {
        folder: Some(folder.path.display().to_string()),
        ..Report::default()
    };
    let libraries = folder.server_libraries();
    if libraries.is_empty() {
        let bin = folder.path.join("bin");
        report
            .errors
            .push(format!("{}: no server library is there", bin.display()));
    }
    let platforms: Vec<_> = libraries.iter().map(|&(platform, _)| platform).collect();
    let served = install::check(&folder, &platforms, &mut report);
    for (platform, path) in libraries {
        // A game ships libraries for platforms that this server never runs.
        if !served.is_empty() && !served.contains(&platform) {
            report.notes.push(format!(
                "{} was not checked: SourceMod or the extension is not installed for {}",
                folder.show(&path),
                platform.name()
            ));
            continue;
        }
        match with_library(&path, |library| {
            binary::check(&path, library, Some(&folder), args)
        }) {
            Ok(library) => report.libraries.push(library),
            Err(error) => report.errors.push(format!("{error:#}")),
        }
    }
    Ok(report)
}

fn with_library<T>(path: &Path, read: impl FnOnce(&Library) -> Result<T>) -> Result<T> {
    with_file(path, |bytes| read(&Library::parse(bytes)?))
}

/// Errors start with the path.
fn with_file<T>(path: &Path, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let attempt = || {
        // Asked before opening, which would block on a pipe.
        ensure!(fs::metadata(path)?.is_file(), "not a regular file");
        // SAFETY: the map is only read. If another program cuts the file short meanwhile, the
        // worst outcome is that this short-lived process ends.
        let bytes = unsafe { Mmap::map(&File::open(path)?)? };
        read(&bytes)
    };
    attempt().with_context(|| path.display().to_string())
}
