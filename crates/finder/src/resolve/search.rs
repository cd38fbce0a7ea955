//! Gathers the clues for each function.

use enum_map::EnumMap;
use itertools::Itertools;

use super::clues::{Clues, Entry, Place};
use super::structure::{LIBRARY_BUDGET, slot_called_twice};
use super::vtable::Vtable;
use super::{Function, How, pattern};
use crate::library::Library;
use crate::only;
use nojump_formats::gamedata::keys::{
    OLD_TRY_PLAYER_MOVE, PROCESS_MOVEMENT, STEP_MOVE, TRY_PLAYER_MOVE,
};
use nojump_formats::gamedata::{Gamedata, Signature, Table};

const AMBIGUOUS: &str = "its signature is ambiguous: it matches more than once";

pub struct Search<'a> {
    pub gamedata: &'a Gamedata,
    pub library: &'a Library<'a>,
    pub vtable: &'a Vtable<'a>,
}

impl Search<'_> {
    pub fn clues(&self) -> EnumMap<Function, Clues> {
        let (step_move, called_twice) = self.step_move();
        let try_player_move = self.try_player_move(called_twice);
        EnumMap::from_array([
            step_move,
            try_player_move,
            self.slot_and_name(PROCESS_MOVEMENT),
        ])
    }

    /// Also the slot that it calls twice.
    fn step_move(&self) -> (Clues, Option<usize>) {
        let mut clues = self.slot_and_name(STEP_MOVE);
        if clues.slot.place().is_some_and(|place| place.rva.is_none()) {
            let fault = "its slot leads out of the library, to an import or a hook";
            clues.slot.place = Err(fault.into());
        }
        clues.signature = self.signature(STEP_MOVE, |signature| self.anywhere(signature));

        let mut budget = LIBRARY_BUDGET;
        let mut recognise = |place: Place| {
            let starts = &self.vtable.functions;
            let slot = slot_called_twice(self.library, place.rva?, starts, &mut budget)?;
            Some((place, slot))
        };
        let claimed = clues.entries().filter_map(Entry::place).unique();
        let mut shaped: Vec<_> = claimed.filter_map(&mut recognise).collect();
        if shaped.is_empty() {
            let places = self.functions().map(|rva| self.place(STEP_MOVE, rva));
            shaped.extend(only(places.filter_map(recognise)));
        }
        clues.structure = shaped.iter().map(|&(place, _)| place).collect();
        (clues, only(shaped.iter().map(|&(_, slot)| slot).unique()))
    }

    fn try_player_move(&self, called_twice: Option<usize>) -> Clues {
        let mut clues = self.slot_and_name(TRY_PLAYER_MOVE);
        (clues.structure).extend(called_twice.and_then(|slot| self.in_slot(slot)));

        // One layout's pattern may match a stranger in the other layout.
        let entries = [OLD_TRY_PLAYER_MOVE, TRY_PLAYER_MOVE].map(|key| self.try_signature(key));
        clues.signature = (entries.into_iter().flatten()).min_by_key(|entry| match entry.place {
            Ok(place) if clues.recognises(place) => 0,
            Ok(place) if clues.slot.place() == Some(place) => 1,
            Ok(_) => 2,
            Err(_) if entry.custom.is_some() => 3,
            Err(_) => 4,
        });
        clues
    }

    /// One of TryPlayerMove's two signatures.
    pub fn try_signature(&self, key: &'static str) -> Option<Entry> {
        self.signature(key, |signature| self.in_vtable(TRY_PLAYER_MOVE, signature))
    }

    fn slot_and_name(&self, key: &'static str) -> Clues {
        let count = self.vtable.entries.len();
        let place = match self.gamedata.offset(key) {
            Ok(slot) => (self.in_slot(slot))
                .ok_or_else(|| format!("its slot, {slot}, is past the vtable's {count} entries")),
            Err(_) => Err("its slot in gamedata is missing or negative".into()),
        };
        let method = key.rsplit(':').next().unwrap_or(key);
        let mangled = format!("{}{method}E", method.len());
        let has_name =
            |&rva: &usize| (self.vtable.names_of(rva)).any(|name| name.contains(&mangled));
        Clues {
            signature: None,
            slot: Entry {
                key,
                place,
                how: How::Slot,
                custom: self.gamedata.source(Table::Offsets, key),
            },
            named: only(self.functions().filter(has_name)).map(|rva| self.place(key, rva)),
            structure: Vec::new(),
        }
    }

    fn signature(
        &self,
        key: &'static str,
        find: impl Fn(&Signature) -> Result<Place, String>,
    ) -> Option<Entry> {
        let signature = self.gamedata.signature(key)?;
        Some(Entry {
            key,
            place: find(&signature),
            how: match signature {
                Signature::Symbol(_) => How::Symbol,
                Signature::Pattern(_) => How::Signature,
            },
            custom: self.gamedata.source(Table::Signatures, key),
        })
    }

    /// The one virtual function that a signature matches. This reads no other code.
    fn in_vtable(&self, key: &str, signature: &Signature) -> Result<Place, String> {
        let hits = self.functions().filter(|&rva| match signature {
            Signature::Symbol(name) => self.vtable.names_of(rva).any(|actual| actual == name),
            Signature::Pattern(bytes) => {
                (self.library.code_at(rva)).is_some_and(|code| pattern::matches(bytes, code))
            }
        });
        let rva = one_match(hits, "its signature matches no virtual function")?;
        Ok(self.place(key, rva))
    }

    /// StepMove is detoured, so it need not be virtual, but its pattern must be unique in all the code.
    fn anywhere(&self, signature: &Signature) -> Result<Place, String> {
        let in_vtable = self.in_vtable(STEP_MOVE, signature);
        let rva = match (signature, &in_vtable) {
            (Signature::Symbol(_), Ok(_)) => return in_vtable,
            (Signature::Symbol(name), Err(_)) => {
                let symbol = self.library.symbol(name).filter(|it| it.is_function);
                symbol
                    .ok_or("its signature names no function's symbol")?
                    .rva
            }
            (Signature::Pattern(_), Err(_)) if self.vtable.symbols.is_empty() => return in_vtable,
            (Signature::Pattern(bytes), _) => one_match(
                pattern::find(self.library, bytes),
                "its signature matches nothing",
            )?,
        };
        let place = self.place(STEP_MOVE, rva);
        let starts_function = place.slot.is_some()
            || self.library.is_text(rva) && self.library.function_at(rva).is_some();
        (starts_function.then_some(place))
            .ok_or("its signature does not match at the start of a function".into())
    }

    fn functions(&self) -> impl Iterator<Item = usize> {
        self.vtable.functions.iter().copied()
    }

    fn place(&self, key: &str, rva: usize) -> Place {
        Place {
            rva: Some(rva),
            slot: self.vtable.slot_of(rva, self.gamedata.offset(key).ok()),
        }
    }

    fn in_slot(&self, slot: usize) -> Option<Place> {
        Some(Place {
            rva: *self.vtable.entries.get(slot)?,
            slot: Some(slot),
        })
    }
}

fn one_match(hits: impl Iterator<Item = usize>, if_none: &str) -> Result<usize, &str> {
    hits.at_most_one().map_err(|_| AMBIGUOUS)?.ok_or(if_none)
}
