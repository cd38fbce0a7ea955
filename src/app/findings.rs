//! What moves have shown to be wrong, and saying each thing only once.

use std::collections::BTreeSet;

use itertools::Itertools;
use log::Level;
use nojump_finder::resolve::Repair;
use nojump_formats::gamedata::{FILE_NAME, Gamedata, Table};

use crate::moves::{Moves, Rule, Trouble};

/// What has been logged.
#[derive(Default)]
pub struct Findings {
    in_this_load: BTreeSet<String>,
    on_this_map: BTreeSet<String>,
    repairs: Vec<Repair>,
}

impl Findings {
    pub fn start_map(&mut self) {
        self.on_this_map.clear();
    }

    pub fn log_once_a_map(&mut self, text: String) {
        if self.on_this_map.insert(text.clone()) {
            log::error!("{text}");
        }
    }

    pub fn log_once(&mut self, level: Level, text: String) {
        if self.in_this_load.insert(text.clone()) {
            log::log!(level, "{text}");
        }
    }

    pub fn log_new(
        &mut self,
        fault: Option<Trouble>,
        moves: &Moves<impl Rule>,
        gamedata: &Gamedata,
    ) {
        let repairs = repairs(moves, gamedata);
        if repairs != self.repairs {
            describe(&repairs, &self.repairs, gamedata).for_each(|text| log::warn!("{text}"));
            self.repairs = repairs;
        }
        fault.inspect(|fault| self.log_once_a_map(format!("The fix is off: {fault}")));
        if let Some(fault) = moves.tick_trouble().filter(Trouble::is_fault) {
            self.log_once_a_map(format!("The landing rule is off: {fault}"));
        }
        if let Some(cause) = moves.missing_base_velocity() {
            let text = format!("Boosters cannot be kept, as base velocity cannot be read: {cause}");
            self.log_once(Level::Error, text);
        }
        for trouble in moves.overdue() {
            let text = match trouble {
                Trouble::Unproven(key) => format!(
                    "Moves should have proven {key} by now, and have not. See `sm nojump status`, and update the extension."
                ),
                other => format!("The fix is unconfirmed, because {other}"),
            };
            self.log_once(Level::Warn, text);
        }
    }
}

/// What gamedata has wrong, of all that is proven.
pub fn repairs(moves: &Moves<impl Rule>, gamedata: &Gamedata) -> Vec<Repair> {
    let functions = moves.resolution().candidates.iter();
    let functions = functions.filter_map(|(function, _)| moves.proven(function)?.repair.clone());
    let offsets = moves.proof().offsets().into_iter();
    let members = offsets.filter_map(|(key, expected, proven)| {
        let repair = Repair {
            key,
            offset: Some(proven.filter(|&offset| offset != expected)?),
            empties_signature: false,
            overrules: Vec::from_iter(gamedata.source(Table::Offsets, key)),
        };
        repair.is_news(gamedata.is_guess()).then_some(repair)
    });
    functions.chain(members).collect()
}

/// Names only new repairs, but the snippet has them all, so that the last one logged is whole.
pub fn describe(
    repairs: &[Repair],
    known: &[Repair],
    gamedata: &Gamedata,
) -> impl Iterator<Item = String> {
    let new = repairs.iter().filter(|repair| !known.contains(repair));
    let keys = new.clone().map(|repair| repair.key).join(", ");
    let stale = new.flat_map(|repair| &repair.overrules).map(|entry| {
        format!("{entry} is out of date: moves show otherwise. Delete or correct that entry.")
    });
    stale.chain((!keys.is_empty()).then_some(format!(
        "Repaired gamedata from live moves: {keys}. To keep the repair, add this to gamedata/custom/{FILE_NAME}:\n{}",
        Repair::snippet(repairs, gamedata).trim_end()
    )))
}
