//! What moves have shown to be wrong with gamedata, and saying each thing only once.

use nojump_finder::resolve::Repair;
use nojump_formats::gamedata::{self, Gamedata};

use crate::moves::{Moves, Rule};

/// What has been logged.
#[derive(Default)]
pub struct Findings {
    repairs: Vec<Repair>,
    /// The custom entries that the repairs overrule, by file and line.
    overruled: Vec<String>,
    in_this_load: Vec<String>,
    on_this_map: Vec<String>,
}

fn is_new(said: &mut Vec<String>, text: &str) -> bool {
    let is_new = !said.iter().any(|known| known == text);
    said.extend(is_new.then(|| text.into()));
    is_new
}

impl Findings {
    pub fn start_map(&mut self) {
        self.on_this_map.clear();
    }

    pub fn log_once_a_map(&mut self, text: &str) {
        if is_new(&mut self.on_this_map, text) {
            log::error!("{text}");
        }
    }

    pub fn log_once(&mut self, level: log::Level, text: &str) {
        if is_new(&mut self.in_this_load, text) {
            log::log!(level, "{text}");
        }
    }

    pub fn log_new_repairs(&mut self, moves: &Moves<impl Rule>, gamedata: &Gamedata) {
        let (known, known_entries) = (self.repairs.len(), self.overruled.len());
        for function in moves.proven_functions().into_iter().flatten() {
            function
                .overrules
                .iter()
                .for_each(|entry| _ = is_new(&mut self.overruled, entry));
            function
                .repair
                .iter()
                .for_each(|repair| self.add(repair.clone()));
        }
        for (key, expected, offset) in moves.proof().offsets() {
            if offset.is_some_and(|offset| offset != expected) {
                let entry = gamedata.custom_offset_source(key);
                entry
                    .iter()
                    .for_each(|entry| _ = is_new(&mut self.overruled, entry));
                // For a game that gamedata does not know, its numbers were only a guess.
                if entry.is_some() || !gamedata.is_guess() {
                    self.add(Repair {
                        key,
                        offset,
                        signature: None,
                    });
                }
            }
        }
        let news = self.describe(
            &self.repairs[known..],
            &self.overruled[known_entries..],
            gamedata,
        );
        news.iter().for_each(|text| log::warn!("{text}"));
    }

    fn add(&mut self, repair: Repair) {
        if !self.repairs.iter().any(|known| known.key == repair.key) {
            self.repairs.push(repair);
        }
    }

    pub fn describe_all(&self, gamedata: &Gamedata) -> Vec<String> {
        self.describe(&self.repairs, &self.overruled, gamedata)
    }

    /// Names `repairs`, but the snippet has every repair so far, so that the last one logged is whole.
    fn describe(
        &self,
        repairs: &[Repair],
        overruled: &[String],
        gamedata: &Gamedata,
    ) -> Vec<String> {
        let stale = overruled.iter().map(|entry| {
            format!("{entry} is out of date: moves show otherwise. Delete or correct that entry.")
        });
        let repaired = (!repairs.is_empty()).then(|| {
            format!(
                "Repaired gamedata from live moves: {}. To keep the repair, add this to gamedata/custom/{}:\n{}",
                Vec::from_iter(repairs.iter().map(|repair| repair.key)).join(", "),
                gamedata::FILE_NAME,
                Repair::snippet(&self.repairs, gamedata).trim_end()
            )
        });
        stale.chain(repaired).collect()
    }
}
