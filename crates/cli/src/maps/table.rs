//! The default output: flagged boosters, worst first, and a rule for each of their maps.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use nojump_formats::map_rules::{self, Bounds};

use super::boosters::{Booster, Launch};
use super::files::map_name;

const MAX_NAME_LENGTH: usize = 40;
const HEADINGS: [&str; 9] = [
    "MAP",
    "BOOSTER",
    "SLOPE",
    "NO FIX",
    "FIX",
    "PUSH",
    "MAKE-UP",
    "GO AND LOOK",
    "NOTES",
];
const NUMBER_COLUMNS: std::ops::Range<usize> = 2..7;

/// Spells out what a terminal would obey or hide instead of showing.
pub fn printable(text: &str) -> String {
    let spell = |c: char| match c {
        '\\' | '"' | '\'' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    text.chars().map(spell).collect()
}

struct Row {
    map: String,
    label: String,
    push_speed: f64,
    notes: String,
    launch: Launch,
}

pub struct Table {
    entry_speed: f64,
    maps: usize,
    boosters: usize,
    rows: Vec<Row>,
}

impl Table {
    pub fn new(entry_speed: f64) -> Self {
        Self {
            entry_speed,
            maps: 0,
            boosters: 0,
            rows: Vec::new(),
        }
    }

    pub fn add(&mut self, file: &str, boosters: Vec<Booster>) {
        self.maps += 1;
        self.boosters += boosters.len();
        let map = map_rules::plain_name(map_name(Path::new(file)).as_deref().unwrap_or(file));
        for booster in boosters {
            let Some(launch) = booster.launch else {
                continue;
            };
            let name: String = booster.name.chars().take(MAX_NAME_LENGTH).collect();
            self.rows.push(Row {
                map: map.clone(),
                label: printable(format!("{} {name}", booster.model).trim_end()),
                push_speed: booster.speed,
                notes: booster.notes.join(", "),
                launch,
            });
        }
    }

    pub fn write(mut self, out: &mut impl Write) -> io::Result<()> {
        self.rows
            .sort_by(|a, b| b.launch.loss().total_cmp(&a.launch.loss()));
        if !self.rows.is_empty() {
            self.write_rows(out)?;
            writeln!(
                out,
                "\nTo exempt them, paste these at the end of \"Maps\" in configs/{}:\n",
                map_rules::FILE_NAME
            )?;
            self.write_rules(out)?;
        }
        writeln!(
            out,
            "Maps read: {}. Boosters: {}. Flagged: {}.\n\
             Flagged boosters are candidates, for a player who runs in along the push at {} u/s.\n\
             Not examined: players in the air or ducking, props, moving brushes, overlapping\n\
             boosters, boosts made with AddOutput, and whether the launch still reaches its target.",
            self.maps,
            self.boosters,
            self.rows.len(),
            self.entry_speed
        )
    }

    fn write_rows(&self, out: &mut impl Write) -> io::Result<()> {
        let mut lines = vec![HEADINGS.map(str::to_owned)];
        lines.extend(self.rows.iter().map(|row| {
            [
                printable(&row.map),
                row.label.clone(),
                format!("{:.1}", row.launch.slope_degrees),
                format!("{:.0}", row.launch.speed_without_fix),
                format!("{:.0}", row.launch.speed_with_fix),
                format!("{:.0}", row.push_speed),
                format!("{:.0}", row.launch.make_up_push_speed),
                row.launch.setpos.clone(),
                row.notes.clone(),
            ]
        }));
        let width_of = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
        let widths: [usize; HEADINGS.len()] = std::array::from_fn(|i| width_of(i).unwrap_or(0));
        for line in &lines {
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

    /// Only a map's last rule counts, so all its boxes go in one, even from several copies of it.
    fn write_rules(&self, out: &mut impl Write) -> io::Result<()> {
        let mut rules: BTreeMap<&str, Vec<(&str, Bounds)>> = BTreeMap::new();
        for row in &self.rows {
            let (boxes, bounds) = (rules.entry(&row.map).or_default(), row.launch.exempt.into());
            if boxes.iter().all(|(_, known)| *known != bounds) {
                boxes.push((&row.label, bounds));
            }
        }
        rules
            .iter()
            .try_for_each(|(map, boxes)| writeln!(out, "{}", map_rules::snippet(map, None, boxes)))
    }
}
