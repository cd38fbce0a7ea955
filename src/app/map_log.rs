//! A map's boosts, as a line of the log and as `sm nojump spots`.

use std::io::Write;
use std::path::Path;
use std::time::SystemTime;

use nojump_formats::printable;
use serde_json::{Value, json};

use super::counted;
use crate::rules::tally::{KEPT_REASONS, Spot, Tally};

const FILE_NAME: &str = "nojump_boost_fix.jsonl";
const SPOTS_SHOWN: usize = 20;

pub struct Summary<'a> {
    pub map: &'a str,
    pub state: String,
    pub step_moves: u32,
    pub tally: &'a Tally,
}

pub fn append(sourcemod_dir: &Path, summary: &Summary) {
    let folder = sourcemod_dir.join("logs");
    let write = || {
        std::fs::create_dir_all(&folder)?;
        let mut file = std::fs::File::options()
            .create(true)
            .append(true)
            .open(folder.join(FILE_NAME))?;
        file.write_all(format!("{}\n", summary.json()).as_bytes())
    };
    if let Err(error) = write() {
        log::error!(
            "{} cannot be written: {error}",
            folder.join(FILE_NAME).display()
        );
    }
}

/// Commands that put a player there, facing the way of the boost.
fn setpos(spot: &Spot) -> String {
    let ([x, y, z], [ahead, left, _]) = (spot.first.origin, spot.first.velocity);
    format!(
        "setpos {x:.2} {y:.2} {z:.2}; setang 0 {:.0} 0",
        left.atan2(ahead).to_degrees()
    )
}

fn named(counts: [usize; KEPT_REASONS.len()]) -> impl Iterator<Item = (&'static str, usize)> {
    KEPT_REASONS.into_iter().map(|(_, name)| name).zip(counts)
}

impl Summary<'_> {
    fn kept(&self) -> [usize; KEPT_REASONS.len()] {
        KEPT_REASONS.map(|(reason, _)| self.tally.kept(reason))
    }

    fn json(&self) -> Value {
        let spots = self
            .tally
            .busiest_spots(SPOTS_SHOWN)
            .into_iter()
            .map(|spot| {
                let [with, without] = spot.speeds();
                json!({
                    "setpos": setpos(&spot),
                    "removed": spot.removed,
                    "kept": Value::from_iter(named(spot.kept.map(|count| count as usize))),
                    "speed_with_boost": with,
                    "speed_without_boost": without,
                })
            });
        json!({
            "map": self.map,
            "ended": SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            "fix": self.state,
            "step_moves": self.step_moves,
            "removed": self.tally.removed(),
            "kept": Value::from_iter(named(self.kept())),
            "spots": Value::from_iter(spots),
        })
    }

    pub fn text(&self) -> String {
        let outcome = |removed: usize, kept| {
            let kept = Vec::from_iter(named(kept).map(|(name, count)| format!("{name} {count}")));
            format!(
                "{} removed; kept: {}",
                counted(removed, "boost", "boosts"),
                kept.join(", ")
            )
        };
        let mut lines = vec![format!(
            "{}: {}",
            printable(self.map),
            outcome(self.tally.removed(), self.kept())
        )];
        lines.extend(self.tally.busiest_spots(SPOTS_SHOWN).iter().map(|spot| {
            let [with, without] = spot.speeds();
            let outcome = outcome(spot.removed as usize, spot.kept.map(|count| count as usize));
            format!(
                "{}  // {with} u/s, or {without} without the boost; {outcome}",
                setpos(spot)
            )
        }));
        lines.join("\n")
    }
}
