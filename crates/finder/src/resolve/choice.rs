//! Turns clues into candidates.

use enum_map::EnumMap;
use itertools::Itertools;
use nojump_formats::gamedata::keys::{FUNCTIONS, OLD_TRY_PLAYER_MOVE};
use nojump_formats::gamedata::{FILE_NAME, Gamedata};

use super::clues::{Clues, Entry, Place};
use super::search::Search;
use super::vtable::Vtable;
use super::{Candidate, Function, How, Resolution, layout, repair};
use crate::library::Library;

/// One function's clues from the gamedata in force and, if that is custom, from the shipped file.
struct Choice<'a> {
    clues: &'a Clues,
    shipped: &'a Clues,
    is_guess: bool,
}

pub fn choose(
    gamedata: &Gamedata,
    library: &Library,
    vtable: &Vtable,
) -> Result<Resolution, String> {
    let search = |gamedata| Search {
        gamedata,
        library,
        vtable,
    };
    let mut keys = FUNCTIONS.iter().chain([&OLD_TRY_PLAYER_MOVE]);
    let is_custom = keys.any(|key| gamedata.custom_source(key).is_some());
    let shipped = is_custom.then(|| gamedata.shipped());
    let shipped = shipped.as_ref().map(|shipped| search(shipped).clues());
    let clues = search(gamedata).clues();
    let choices = EnumMap::from_fn(|function| Choice {
        clues: &clues[function],
        shipped: &shipped.as_ref().unwrap_or(&clues)[function],
        is_guess: gamedata.is_guess(),
    });

    let best = |function: Function| {
        let (choice, game, platform) =
            (&choices[function], gamedata.game(), library.platform.name());
        choice.places().first().copied().ok_or_else(|| format!(
            "cannot find {:?} in {game} on {platform}: {}neither symbols nor the code's structure \
             single it out; run `nojump check` on the game, and give its slot or signature in \
             gamedata/custom/{FILE_NAME}",
            function.key(),
            String::from_iter(choice.faults().map(|fault| fault + ", and "))
        ))
    };
    best(Function::StepMove)?;
    let (before_2025, layout) = layout::tell(&search(gamedata), best(Function::TryPlayerMove)?);
    let notes = choices.iter().flat_map(|(function, choice)| {
        (choice.faults()).map(move |fault| format!("{}: {fault}", function.key()))
    });
    Ok(Resolution {
        layout,
        before_2025: before_2025 == Some(true),
        is_layout_assumed: before_2025.is_none(),
        notes: notes.collect(),
        candidates: choices.map(|_, choice| choice.candidates()),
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
        places.into_iter().unique().collect()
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
        let candidate = |place: Place| Candidate {
            rva: place.rva,
            slot: place.slot,
            how: (self.clues.how(place).or(self.shipped.how(place))).unwrap_or(How::Structure),
            recognised: self.recognises(place),
            repair: repair::needed(self.clues, place).filter(|it| it.is_news(self.is_guess)),
        };
        self.places().into_iter().map(candidate).collect()
    }
}
