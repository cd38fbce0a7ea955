//! The ranked rides, and the default output that is made of them.

use std::io::{self, Write};

use nojump_formats::printable;
use nojump_movement::simulation::Settings;

use super::advice::{Advice, NOT_KEPT};
use super::boosters::{FEWER_LANES, Scan};
use super::ride::Ride;
use crate::complain;

const MAX_NAME_LENGTH: usize = 40;
pub const HEADINGS: [&str; 12] = [
    "MAP",
    "BOOSTER",
    "SLOPE",
    "NO FIX",
    "FIX",
    "PUSH",
    "MAKE-UP",
    "APART",
    "ENDS",
    "KEPT",
    "GO AND LOOK",
    "NOTES",
];
pub const NUMBER_COLUMNS: std::ops::Range<usize> = 2..8;

pub struct Row {
    pub cells: [String; HEADINGS.len()],
    pub ride: Ride,
    is_kept: bool,
}

pub struct Table {
    settings: Settings,
    maps: usize,
    boosters: usize,
    pub rows: Vec<Row>,
    /// What `--from` has to say beside its rows.
    remarks: String,
}

impl Table {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            maps: 0,
            boosters: 0,
            rows: Vec::new(),
            remarks: String::new(),
        }
    }

    pub fn add(&mut self, map: &str, scan: Scan, advice: &mut Advice) {
        self.maps += 1;
        self.boosters += scan.boosters.len();
        let mut add_row = |label: &str, push: Option<f64>, mut notes: Vec<&str>, ride: Ride| {
            notes.extend(ride.depends_on_phase.then_some("depends on phase"));
            let kept = advice.consider(map, label, &ride);
            let whole = |number: Option<f64>| number.map_or("-".into(), |it| format!("{it:.0}"));
            let cells = [
                printable(map),
                printable(label),
                format!("{:.1}", ride.slope_degrees),
                whole(Some(ride.speed_without_fix)),
                whole(Some(ride.speed_with_fix)),
                whole(push),
                whole(ride.make_up_push_speed),
                whole(Some(ride.distance_between_ends)),
                format!(
                    "{}/{}",
                    ride.end_without_fix.outcome, ride.end_with_fix.outcome
                ),
                kept.into(),
                ride.setpos.clone(),
                notes.join(", "),
            ];
            self.rows.push(Row {
                cells,
                ride,
                is_kept: kept != NOT_KEPT,
            });
        };
        if let Some(from) = scan.from {
            let note = from
                .ride_note
                .map_or(String::new(), |it| format!(", and {it}"));
            self.remarks += &format!(
                "{}: --from is read as the {}{note}.\n",
                printable(map),
                from.from
            );
            from.ride
                .into_iter()
                .for_each(|ride| add_row("--from", None, Vec::new(), ride));
            return;
        }
        if (scan.boosters.iter()).any(|booster| booster.notes.contains(&FEWER_LANES)) {
            complain(&format!(
                "{map}: too much work for all lanes, so a slope can be missed"
            ));
        }
        for booster in scan.boosters {
            if let Some(ride) = booster.launch {
                let name: String = booster.name.chars().take(MAX_NAME_LENGTH).collect();
                let label = format!("{} {name}", booster.model);
                add_row(label.trim_end(), Some(booster.speed), booster.notes, ride);
            }
        }
    }

    /// First those where only one flight is teleported, and then by how far apart the flights end.
    pub fn rank(&mut self) {
        self.rows.sort_by(|a, b| {
            let [a, b] = [&a.ride, &b.ride];
            (b.changes_outcome().cmp(&a.changes_outcome()))
                .then(b.distance_between_ends.total_cmp(&a.distance_between_ends))
        });
    }

    pub fn summary(&self) -> String {
        let Settings {
            tick,
            hull,
            run_speed,
        } = self.settings;
        let counts = format!(
            "Maps read: {}. Boosters: {}. Flagged: {}. Not kept: {}.\n",
            self.maps,
            self.boosters,
            self.rows.len(),
            self.rows.iter().filter(|row| !row.is_kept).count(),
        );
        format!(
            "{}FIX is with nojump_keep_boosters 0, for which --all gives the boxes.\n\
             The player is {} high, and runs straight ahead at {run_speed} u/s and {} ticks a second.\n\
             Not examined: jumping, ducking, strafing, props and moving brushes.",
            if self.remarks.is_empty() {
                &counts
            } else {
                &self.remarks
            },
            hull.max.z,
            super::ride::round(tick.recip(), 2),
        )
    }

    pub fn write(&self, out: &mut impl Write, advice: &str) -> io::Result<()> {
        if !self.rows.is_empty() {
            self.write_rows(out)?;
            writeln!(out)?;
        }
        writeln!(out, "{advice}{}", self.summary())
    }

    fn write_rows(&self, out: &mut impl Write) -> io::Result<()> {
        let headings = HEADINGS.map(str::to_owned);
        let lines = || std::iter::once(&headings).chain(self.rows.iter().map(|row| &row.cells));
        let width_of = |column: usize| lines().map(|line| line[column].chars().count()).max();
        let widths: [usize; HEADINGS.len()] = std::array::from_fn(|i| width_of(i).unwrap_or(0));
        for line in lines() {
            let cells = line
                .iter()
                .zip(widths)
                .enumerate()
                .map(|(column, (cell, width))| {
                    if NUMBER_COLUMNS.contains(&column) {
                        format!("{cell:>width$}")
                    } else {
                        format!("{cell:width$}")
                    }
                });
            writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}
