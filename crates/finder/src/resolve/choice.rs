//! Turns clues into candidates.

use super::clues::{Clues, Entry, Place, distinct};
use super::search::Search;
use super::{Candidate, Error, How, Resolution, layout, repair};
use nojump_formats::gamedata::keys::{FUNCTIONS, OLD_TRY_PLAYER_MOVE};

/// One function's clues from the gamedata in force and, if that is custom, from the shipped file.
struct Choice<'a> {
    clues: &'a Clues,
    shipped: &'a Clues,
    is_guess: bool,
}

pub fn choose(search: &Search) -> Result<Resolution, Error> {
    let Search {
        gamedata, library, ..
    } = *search;
    let clues = search.clues();
    let mut keys = FUNCTIONS.iter().chain([&OLD_TRY_PLAYER_MOVE]);
    let is_custom = keys.any(|key| gamedata.custom_source(key).is_some());
    let shipped = is_custom.then(|| {
        let gamedata = &gamedata.shipped();
        Search {
            gamedata,
            ..*search
        }
        .clues()
    });
    let choices = [0, 1, 2].map(|function| Choice {
        clues: &clues[function],
        shipped: &shipped.as_ref().unwrap_or(&clues)[function],
        is_guess: gamedata.is_guess(),
    });
    let [step_move, try_player_move, process_movement] = &choices;

    let best = |choice: &Choice| {
        let reason = "neither symbols nor the code's structure single it out".into();
        (choice.places().first().copied()).ok_or_else(|| Error::NotFound {
            key: choice.clues.slot.key,
            game: gamedata.game().into(),
            platform: library.platform(),
            reasons: choice.faults().chain([reason]).collect(),
        })
    };
    best(step_move)?;
    let (before_2025, layout) = layout::tell(search, best(try_player_move)?);
    let notes = choices.iter().flat_map(|choice| {
        (choice.faults()).map(|fault| format!("{}: {fault}", choice.clues.slot.key))
    });
    Ok(Resolution {
        layout,
        before_2025: before_2025 == Some(true),
        is_layout_assumed: before_2025.is_none(),
        step_move: step_move.candidates(),
        try_player_move: try_player_move.candidates(),
        process_movement: process_movement.candidates(),
        notes: notes.collect(),
    })
}

impl Choice<'_> {
    fn places(&self) -> Vec<Place> {
        let mut places = self.clues.places();
        // A custom entry may be the stale one, unless the library itself bears it out.
        let is_settled = matches!(places[..], [place] if self.recognises(place));
        let shipped = self.shipped.places().into_iter();
        places.extend(shipped.filter(|&place| !is_settled || self.recognises(place)));
        places.sort_by_key(|&place| !self.recognises(place));

        // Another game's values count only for want of anything better.
        let is_founded = |&place: &Place| {
            let is_custom = |entry: &Entry| entry.custom.is_some() && entry.place() == Some(place);
            self.recognises(place) || self.clues.entries().any(is_custom)
        };
        if self.is_guess && places.iter().any(|&place| self.recognises(place)) {
            places.retain(is_founded);
        }
        distinct(places)
    }

    fn recognises(&self, place: Place) -> bool {
        self.clues.recognises(place) || self.shipped.recognises(place)
    }

    /// Why entries of gamedata lead nowhere. That a guess does is no news.
    fn faults(&self) -> impl Iterator<Item = String> {
        self.clues.entries().filter_map(|entry| {
            let fault = entry.place.as_ref().err()?;
            match &entry.custom {
                Some(source) => Some(format!("{fault} ({source})")),
                None => (!self.is_guess).then(|| fault.clone()),
            }
        })
    }

    fn candidates(&self) -> Vec<Candidate> {
        let candidate = |place: Place| {
            let overrules = self.clues.overruled_by(place);
            let how = self.clues.how(place).or(self.shipped.how(place));
            let repair = repair::needed(self.clues, place);
            Candidate {
                rva: place.rva,
                slot: place.slot,
                how: how.unwrap_or(How::Structure),
                recognised: self.recognises(place),
                repair: repair.filter(|_| !self.is_guess || !overrules.is_empty()),
                overrules,
            }
        };
        self.places().into_iter().map(candidate).collect()
    }
}
