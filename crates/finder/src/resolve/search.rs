//! Gathers the evidence for each function.

use super::evidence::{Evidence, Place, distinct};
use super::layout::{self, Layout, OLD_TRY_PLAYER_MOVE};
use super::structure::{LIBRARY_BUDGET, slot_called_twice};
use super::vtable::Vtable;
use super::{Candidate, Error, How, Resolution, pattern, repair};
use crate::library::Library;
use crate::only;
use nojump_formats::gamedata::keys::{PROCESS_MOVEMENT, STEP_MOVE, TRY_PLAYER_MOVE};
use nojump_formats::gamedata::{self, Gamedata, Signature};

const AMBIGUOUS: &str = "its signature is ambiguous: it matches more than once";

pub struct Search<'a> {
    gamedata: &'a Gamedata,
    library: &'a Library<'a>,
    vtable: &'a Vtable<'a>,
    /// What was wrong with gamedata, by key.
    faults: Vec<(&'static str, String)>,
}

impl<'a> Search<'a> {
    pub fn new(gamedata: &'a Gamedata, library: &'a Library<'a>, vtable: &'a Vtable<'a>) -> Self {
        Self {
            gamedata,
            library,
            vtable,
            faults: Vec::new(),
        }
    }

    pub fn run(mut self) -> Result<Resolution, Error> {
        let (step_move, called_twice) = self.step_move()?;
        let (try_player_move, layout) = self.try_player_move(called_twice)?;
        let process_movement = self.process_movement();
        let notes = self
            .faults
            .iter()
            .map(|(key, fault)| format!("{key}: {fault}"))
            .collect();
        Ok(Resolution {
            layout: layout.description,
            before_2025: layout.before_2025,
            step_move,
            try_player_move,
            process_movement,
            notes,
        })
    }

    /// The candidates, and the slot that they call twice.
    fn step_move(&mut self) -> Result<(Vec<Candidate>, Option<usize>), Error> {
        let mut evidence = self.slot_and_name(STEP_MOVE);
        if evidence.slot.take_if(|place| place.rva.is_none()).is_some() {
            self.faults.push((
                STEP_MOVE,
                "its slot leads out of the library, to an import or a hook".into(),
            ));
        }
        let signed = self
            .gamedata
            .signature(STEP_MOVE)
            .map(|signature| self.anywhere(signature));
        evidence.signature = self.or_fault(STEP_MOVE, signed);

        let mut budget = LIBRARY_BUDGET;
        let mut recognise = |place: Place| {
            Some((
                place,
                slot_called_twice(
                    self.library,
                    place.rva?,
                    &self.vtable.functions,
                    &mut budget,
                )?,
            ))
        };
        let claimed = distinct([evidence.signed(), evidence.slot].into_iter().flatten());
        let mut shaped: Vec<_> = claimed.into_iter().filter_map(&mut recognise).collect();
        if shaped.is_empty() {
            let places = self.functions().map(|rva| self.place(STEP_MOVE, rva));
            shaped.extend(only(places.filter_map(recognise)));
        }
        evidence.structure = shaped.iter().map(|&(place, _)| place).collect();
        let called_twice = only(distinct(shaped.iter().map(|&(_, slot)| slot)));

        let places = self.verdict(STEP_MOVE, &evidence)?;
        Ok((
            self.candidates(STEP_MOVE, Some(STEP_MOVE), &evidence, places),
            called_twice,
        ))
    }

    fn try_player_move(
        &mut self,
        called_twice: Option<usize>,
    ) -> Result<(Vec<Candidate>, Layout), Error> {
        let mut evidence = self.slot_and_name(TRY_PLAYER_MOVE);
        evidence
            .structure
            .extend(called_twice.and_then(|slot| self.in_slot(slot)));

        // One layout's pattern may match a stranger in the other layout.
        let variants = [OLD_TRY_PLAYER_MOVE, TRY_PLAYER_MOVE].into_iter();
        let hits = variants.filter_map(|key| {
            Some((
                key,
                self.in_vtable(TRY_PLAYER_MOVE, self.gamedata.signature(key)?),
            ))
        });
        let best = hits.min_by_key(|(_, hit)| match hit {
            Ok((place, _)) if evidence.recognises(*place) => 0,
            Ok((place, _)) if evidence.slot == Some(*place) => 1,
            Ok(_) => 2,
            Err(_) => 3,
        });
        let (signed_by, hit) = best.unzip();
        evidence.signature = self.or_fault(TRY_PLAYER_MOVE, hit);

        let places = self.verdict(TRY_PLAYER_MOVE, &evidence)?;
        let signed_by = signed_by.filter(|_| evidence.signed() == Some(places[0]));
        let layout = layout::tell(
            self.gamedata.game(),
            self.library,
            self.vtable,
            places[0].rva,
            signed_by,
        );
        let signature_key = layout::try_player_move_signature_key(layout.before_2025);
        Ok((
            self.candidates(TRY_PLAYER_MOVE, Some(signature_key), &evidence, places),
            layout,
        ))
    }

    fn process_movement(&mut self) -> Vec<Candidate> {
        let evidence = self.slot_and_name(PROCESS_MOVEMENT);
        self.candidates(PROCESS_MOVEMENT, None, &evidence, evidence.verdict())
    }

    fn slot_and_name(&mut self, key: &'static str) -> Evidence {
        let slot = self
            .gamedata
            .offset(key)
            .map_err(|error| match error {
                gamedata::Error::Value { problem, .. } => format!("its slot in gamedata {problem}"),
                other => other.to_string(),
            })
            .and_then(|slot| {
                let count = self.vtable.entries.len();
                self.in_slot(slot).ok_or_else(|| {
                    format!("its slot, {slot}, is past the vtable's {count} entries")
                })
            });
        let method = key.rsplit(':').next().unwrap_or(key);
        let mangled = format!("{}{method}E", method.len());
        let has_name = |&rva: &usize| {
            self.vtable
                .names_of(rva)
                .any(|name| name.contains(&mangled))
        };
        let named = only(self.functions().filter(has_name)).map(|rva| self.place(key, rva));
        Evidence {
            slot: self.or_fault(key, Some(slot)),
            named,
            ..Evidence::default()
        }
    }

    /// The one virtual function that a signature matches. This reads no other code.
    fn in_vtable(&self, key: &str, signature: &Signature) -> Result<(Place, How), String> {
        let hits = self.functions().filter(|&rva| match signature {
            Signature::Symbol(name) => self.vtable.names_of(rva).any(|actual| actual == name),
            Signature::Pattern(bytes) => self
                .library
                .code_at(rva)
                .is_some_and(|code| pattern::matches(bytes, code)),
        });
        match (&hits.collect::<Vec<_>>()[..], signature) {
            (&[rva], Signature::Symbol(_)) => Ok((self.place(key, rva), How::Symbol)),
            (&[rva], Signature::Pattern(_)) => Ok((self.place(key, rva), How::Signature)),
            ([], _) => Err("its signature matches no virtual function".into()),
            _ => Err(AMBIGUOUS.into()),
        }
    }

    /// StepMove is detoured, so it need not be virtual, but its pattern must be unique in all the code.
    fn anywhere(&self, signature: &Signature) -> Result<(Place, How), String> {
        let in_vtable = self.in_vtable(STEP_MOVE, signature);
        let (rva, how) = match (signature, &in_vtable) {
            (Signature::Symbol(_), Ok(_)) => return in_vtable,
            (Signature::Symbol(name), Err(_)) => {
                let symbol = self
                    .library
                    .symbol(name)
                    .filter(|symbol| symbol.is_function);
                (
                    symbol
                        .ok_or("its signature names no function's symbol")?
                        .rva,
                    How::Symbol,
                )
            }
            (Signature::Pattern(_), Err(_)) if self.vtable.symbols.is_empty() => return in_vtable,
            (Signature::Pattern(bytes), _) => match pattern::find(self.library, bytes)
                .take(2)
                .collect::<Vec<_>>()[..]
            {
                [rva] => (rva, How::Signature),
                [] => return Err("its signature matches nothing".into()),
                _ => return Err(AMBIGUOUS.into()),
            },
        };
        let place = self.place(STEP_MOVE, rva);
        match place.slot.is_some()
            || self.library.is_text(rva) && self.library.function_at(rva).is_some()
        {
            true => Ok((place, how)),
            false => Err("its signature does not match at the start of a function".into()),
        }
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

    fn or_fault<T>(&mut self, key: &'static str, answer: Option<Result<T, String>>) -> Option<T> {
        answer?.map_err(|fault| self.faults.push((key, fault))).ok()
    }

    /// At least one place.
    fn verdict(&self, key: &'static str, evidence: &Evidence) -> Result<Vec<Place>, Error> {
        let places = evidence.verdict();
        if !places.is_empty() {
            return Ok(places);
        }
        let faults = self
            .faults
            .iter()
            .filter(|(faulty, _)| *faulty == key)
            .map(|(_, fault)| fault.clone());
        Err(Error::NotFound {
            key,
            game: self.gamedata.game().into(),
            platform: self.library.platform(),
            reasons: faults
                .chain(["neither symbols nor the code's structure single it out".into()])
                .collect(),
        })
    }

    /// `signature_key` is where gamedata keeps the function's signature, if it may have one.
    fn candidates(
        &self,
        key: &'static str,
        signature_key: Option<&'static str>,
        evidence: &Evidence,
        places: Vec<Place>,
    ) -> Vec<Candidate> {
        let signature_key = signature_key.filter(|key| self.gamedata.signature(key).is_some());
        let candidate = |place: Place| Candidate {
            rva: place.rva,
            slot: place.slot,
            how: evidence.how(place),
            recognised: evidence.recognises(place),
            repair: repair::needed(self.library, key, signature_key, evidence, place),
        };
        places.into_iter().map(candidate).collect()
    }
}
