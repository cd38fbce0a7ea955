//! `nojump maps`: finds the boosters that depend on the boost.

mod boosters;
mod brushes;
mod budget;
mod collision;
mod displacements;
mod entities;
mod files;
mod lumps;
mod physics;
mod records;
mod runs;
mod table;
mod world;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use serde::Serialize;

use boosters::Booster;
use files::MapFile;

const SOME_MAP_DAMAGED: u8 = 1;
/// Bounds memory, since each worker holds one map's geometry.
const MAX_WORKERS: usize = 4;
/// sv_maxvelocity.
const MAX_ENTRY_SPEED: f64 = 3500.0;

/// Find the boosters that depend on the boost, and print rules that exempt them
#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 if every map was read, 1 if some were damaged, 2 if it could not run."
)]
pub struct Args {
    /// Maps (.bsp or .bsp.bz2), or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Print one JSON object per map per line, with every trigger_push
    #[arg(long)]
    json: bool,

    /// The player's own speed along the push, in units per second
    #[arg(long, value_name = "SPEED", default_value = "250", value_parser = parse_speed, allow_negative_numbers = true)]
    entry_speed: f64,
}

fn parse_speed(text: &str) -> Result<f64, String> {
    let speed = text
        .parse()
        .ok()
        .filter(|speed| (0.0..=MAX_ENTRY_SPEED).contains(speed));
    speed.ok_or_else(|| format!("give a number from 0 to {MAX_ENTRY_SPEED}"))
}

#[derive(Serialize)]
struct Report {
    file: String,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Outcome {
    Read {
        entry_speed: f64,
        boosters: Vec<Booster>,
    },
    Damaged {
        error: String,
    },
}

impl Report {
    fn of(map: &MapFile, entry_speed: f64) -> Self {
        let scan = || boosters::scan(&map.path, entry_speed).map_err(|error| format!("{error:#}"));
        Self {
            file: map.path.to_string_lossy().into_owned(),
            outcome: match map.error.clone().map_or_else(scan, Err) {
                Ok(boosters) => Outcome::Read {
                    entry_speed,
                    boosters,
                },
                Err(error) => Outcome::Damaged { error },
            },
        }
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let maps = files::find(&args.paths)?;
    // Drawn on standard error, and only if that is a terminal.
    let progress = ProgressBar::new(maps.len() as u64);
    let mut table = table::Table::new(args.entry_speed);
    let mut status = ExitCode::SUCCESS;
    let written = for_each_in_order(&maps, args.entry_speed, |report| {
        progress.inc(1);
        if let Outcome::Damaged { error } = &report.outcome {
            status = ExitCode::from(SOME_MAP_DAMAGED);
            let message = table::printable(&format!("{}: {error}", report.file));
            // A closed standard error is no reason to stop.
            _ = progress.suspend(|| writeln!(io::stderr(), "nojump: {message}"));
        }
        if args.json {
            let line = serde_json::to_string(&report)?;
            return progress.suspend(|| writeln!(io::stdout(), "{line}"));
        }
        if let Outcome::Read { boosters, .. } = report.outcome {
            table.add(&report.file, boosters);
        }
        Ok(())
    });
    progress.finish_and_clear();
    let written = if args.json {
        written
    } else {
        table.write(&mut io::stdout().lock())
    };
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(status),
        other => other.map(|()| status).context("cannot write the results"),
    }
}

/// Scans in parallel, and hands over the reports in the order of `maps`.
fn for_each_in_order(
    maps: &[MapFile],
    entry_speed: f64,
    mut handle: impl FnMut(Report) -> io::Result<()>,
) -> io::Result<()> {
    let next = AtomicUsize::new(0);
    let workers = thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MAX_WORKERS);
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(workers);
        for sender in std::iter::repeat_n(sender, workers) {
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let reports = indices
                .map_while(move |index| Some((index, Report::of(maps.get(index)?, entry_speed))));
            scope.spawn(move || { reports }.all(|report| sender.send(report).is_ok()));
        }
        let (mut early, mut due) = (BTreeMap::new(), 0);
        for (index, report) in receiver {
            early.insert(index, report);
            while let Some(report) = early.remove(&due) {
                handle(report)?;
                due += 1;
            }
        }
        Ok(())
    })
}
