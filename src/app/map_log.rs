//! A map's boosts, as a line of the log and as `sm nojump spots`.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::SystemTime;

use itertools::Itertools;
use nojump_formats::printable;
use serde_json::{Value, json};

use super::counted;
use crate::rules::policy::Reason;
use crate::rules::tally::{Outcomes, Spot, Tally};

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
    let (path, line) = (folder.join(FILE_NAME), format!("{}\n", summary.json()));
    let file = fs::create_dir_all(&folder)
        .and_then(|()| File::options().create(true).append(true).open(&path));
    if let Err(error) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
        log::error!("{} cannot be written: {error}", path.display());
    }
}

/// Commands that put a player there, facing the way of the boost.
fn setpos(spot: &Spot) -> String {
    let ([x, y, z], [ahead, left, _]) = (spot.first.origin, spot.first.velocity);
    let yaw = left.atan2(ahead).to_degrees();
    format!("setpos {x:.2} {y:.2} {z:.2}; setang 0 {yaw:.0} 0")
}

/// No boost is seen during a fault.
fn kept(outcomes: &Outcomes) -> impl Iterator<Item = (String, usize)> {
    let kept = outcomes.kept.iter().filter(|&(it, _)| it != Reason::Fault);
    kept.map(|(reason, count)| (format!("{reason:?}").to_lowercase(), count.get()))
}

impl Summary<'_> {
    fn json(&self) -> Value {
        let spots = self.tally.busiest_spots(SPOTS_SHOWN).map(|spot| {
            json!({
                "setpos": setpos(&spot),
                "removed": spot.outcomes.removed.get(),
                "kept": Value::from_iter(kept(&spot.outcomes)),
                "speed_with_boost": spot.speeds()[0],
                "speed_without_boost": spot.speeds()[1],
            })
        });
        json!({
            "map": self.map,
            "ended": SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            "fix": self.state,
            "step_moves": self.step_moves,
            "removed": self.tally.outcomes.removed.get(),
            "kept": Value::from_iter(kept(&self.tally.outcomes)),
            "spots": Value::from_iter(spots),
        })
    }

    pub fn text(&self) -> String {
        let outcome = |outcomes: &Outcomes| {
            let removed = counted(outcomes.removed.get(), "boost", "boosts");
            let mut kept = kept(outcomes).map(|(name, count)| format!("{name} {count}"));
            format!("{removed} removed; kept: {}", kept.join(", "))
        };
        let mut text = format!("{}: {}", printable(self.map), outcome(&self.tally.outcomes));
        for spot in self.tally.busiest_spots(SPOTS_SHOWN) {
            let (place, [with, without]) = (setpos(&spot), spot.speeds());
            text += &format!("\n{place}  // {with} u/s, or {without} without the boost; ");
            text += &outcome(&spot.outcomes);
        }
        text
    }
}
