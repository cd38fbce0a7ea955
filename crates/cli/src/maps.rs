//! `nojump maps`: finds the boosters that depend on the boost.

mod aabb;
mod advice;
mod boosters;
mod brushes;
mod budget;
mod collision;
mod displacements;
mod entities;
mod files;
mod lumps;
mod page;
mod picture;
mod records;
mod ride;
mod search;
mod start;
mod table;
mod triggers;
mod world;

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use nojump_formats::map_rules::plain_name;
use nojump_movement::simulation::{Hull, MAX_VELOCITY, Settings};
use serde::Serialize;

use crate::complain;
use advice::Advice;
use boosters::{Options, Scan};
use files::MapFile;
use table::Table;

const SOME_MAP_DAMAGED: u8 = 1;
/// Bounds memory, since each worker holds one map's geometry.
const MAX_WORKERS: usize = 4;

/// Ride each booster with and without the fix, and print rules for those that need one
#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 if every map was read, 1 if some were damaged, 2 if it could not run."
)]
pub struct Args {
    /// Maps (.bsp or .bsp.bz2), or folders to search for them. A game folder's rules are read too
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Print one JSON object per map per line, with every booster
    #[arg(long)]
    json: bool,

    /// Also write a page with a side view of each booster
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Ride from one place, given as getpos or the table prints it
    #[arg(long, value_name = "'setpos X Y Z; setang P Y R'")]
    from: Option<start::Place>,

    /// Give a box to every flagged booster, as nojump_keep_boosters 0 needs
    #[arg(long)]
    all: bool,

    /// Add the boxes to the game folder's rules, in place of printing them
    #[arg(long)]
    write: bool,

    /// The game, which sets the player's height and the usual tick rate
    #[arg(long, value_name = "NAME", default_value = "cstrike")]
    game: Game,

    /// Ticks per second [default: 66.67 in cstrike, 64 in csgo]
    #[arg(long, value_name = "RATE", value_parser = within(10.0..=1000.0), allow_negative_numbers = true)]
    tickrate: Option<f32>,

    /// The speed at which the player runs, in units per second
    #[arg(long, value_name = "SPEED", default_value = "250", value_parser = within(0.0..=MAX_VELOCITY), allow_negative_numbers = true)]
    entry_speed: f32,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Game {
    /// 62 units high
    Cstrike,
    /// 72 units high
    Csgo,
}

fn within(range: RangeInclusive<f32>) -> impl Fn(&str) -> Result<f32, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("give a number from {} to {}", range.start(), range.end()))
    }
}

impl Args {
    fn options(&self) -> Options {
        let (height, tick) = match self.game {
            Game::Cstrike => (62.0, 0.015),
            Game::Csgo => (72.0, 1.0 / 64.0),
        };
        Options {
            settings: Settings {
                tick: self.tickrate.map_or(tick, f32::recip),
                hull: Hull::standing(height),
                run_speed: self.entry_speed,
            },
            from: self.from,
            draws: self.html.is_some(),
        }
    }
}

#[derive(Serialize)]
struct Line<'a> {
    file: &'a str,
    #[serde(flatten)]
    report: &'a Report,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Report {
    Read(Box<Scan>),
    Damaged { error: String },
}

impl Report {
    fn of(map: &MapFile, options: Options) -> Self {
        let scan = || boosters::scan(&map.path, options).map_err(|error| format!("{error:#}"));
        match map.error.clone().map_or_else(scan, Err) {
            Ok(scan) => Self::Read(scan.into()),
            Err(error) => Self::Damaged { error },
        }
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a report has only text for keys")
}

pub fn run(args: &Args) -> Result<ExitCode> {
    if let Some(page) = &args.html {
        // As after `--html *.bsp`.
        let is_map = files::map_name(page).is_some();
        ensure!(
            !is_map,
            "--html needs the page's name, but {page:?} names a map"
        );
    }
    let (maps, options) = (files::find(&args.paths)?, args.options());
    let mut advice = Advice::new(&maps, args.all, args.write)?;
    // Drawn on standard error, and only if that is a terminal.
    let progress = ProgressBar::new(maps.len() as u64);
    let mut table = Table::new(options.settings);
    let needs_table = !args.json || args.write || args.html.is_some();
    let (mut status, mut printed) = (ExitCode::SUCCESS, Ok(()));
    let (hasher, mut in_table, mut in_json) = (RandomState::new(), HashSet::new(), HashSet::new());
    for_each_in_order(&maps, options, |MapFile { path, .. }, report| {
        progress.inc(1);
        let file = &path.to_string_lossy();
        let name = plain_name(files::map_name(path).as_deref().unwrap_or(file));
        // Files of one name with the same findings are copies of one map.
        let map = hasher.hash_one((&name, json(&report)));
        let is_packed = (path.extension()).is_some_and(|it| it.eq_ignore_ascii_case("bz2"));
        let unpacked = if is_packed {
            path.with_extension("")
        } else {
            path.clone()
        };
        let has_line = in_json.insert((map, unpacked)) || args.paths.contains(path);
        if args.json && has_line && printed.is_ok() {
            let line = json(&Line {
                file,
                report: &report,
            });
            printed = progress.suspend(|| writeln!(io::stdout(), "{line}"));
        }
        match report {
            Report::Read(scan) if needs_table && in_table.insert(map) => {
                table.add(&name, *scan, &mut advice)
            }
            Report::Read(_) => {}
            Report::Damaged { error } => {
                status = ExitCode::from(SOME_MAP_DAMAGED);
                progress.suspend(|| complain(&format!("{file}: {error}")));
            }
        }
        printed.is_ok() || needs_table
    });
    progress.finish_and_clear();

    table.rank();
    let (advised, refusals) = advice.give();
    if !args.json {
        printed = table.write(&mut io::stdout().lock(), &advised);
    }
    if let Some(page) = &args.html {
        fs::File::create(page)
            .and_then(|file| page::write(io::BufWriter::new(file), &table, &advised))
            .with_context(|| format!("cannot write {page:?}"))?;
    }
    ensure!(refusals.is_empty(), refusals.join("; "));
    match printed {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(status),
        other => other.map(|()| status).context("cannot write the results"),
    }
}

/// Scans in parallel, and hands over the reports in the order of `maps`, until `handle` says no.
fn for_each_in_order(
    maps: &[MapFile],
    options: Options,
    mut handle: impl FnMut(&MapFile, Report) -> bool,
) {
    let next = AtomicUsize::new(0);
    let workers = thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MAX_WORKERS);
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(workers);
        for sender in std::iter::repeat_n(sender, workers) {
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let reports = indices
                .map_while(move |index| Some((index, Report::of(maps.get(index)?, options))));
            scope.spawn(move || { reports }.all(|report| sender.send(report).is_ok()));
        }
        let (mut early, mut due) = (BTreeMap::new(), 0);
        for (index, report) in receiver {
            early.insert(index, report);
            while let Some(report) = early.remove(&due) {
                if !handle(&maps[due], report) {
                    return;
                }
                due += 1;
            }
        }
    });
}
