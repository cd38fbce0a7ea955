//! What gamedata, symbols and the code's structure each say about one function.

use itertools::Itertools;

use super::How;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub rva: Option<usize>,
    pub slot: Option<usize>,
}

/// One entry of gamedata.
pub struct Entry {
    pub key: &'static str,
    /// Where it leads, or why it leads nowhere.
    pub place: Result<Place, String>,
    pub how: How,
    /// Its file and line, if it is custom.
    pub custom: Option<String>,
}

impl Entry {
    pub fn place(&self) -> Option<Place> {
        self.place.as_ref().ok().copied()
    }
}

pub struct Clues {
    pub signature: Option<Entry>,
    pub slot: Entry,
    /// The only virtual function with the right name.
    pub named: Option<Place>,
    /// What the code's structure points to: one place, or both of gamedata's.
    pub structure: Vec<Place>,
}

impl Clues {
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.signature.iter().chain([&self.slot])
    }

    /// The places worth trying, best first.
    pub fn places(&self) -> Vec<Place> {
        let mut backed = self.structure.clone();
        backed.retain(|&place| self.how(place).is_some());
        if !backed.is_empty() {
            // A function outside the vtable may have an override there that never calls it.
            let overridden = backed.iter().all(|place| place.slot.is_none());
            backed.extend(self.named.filter(|_| overridden));
            return backed.into_iter().unique().collect();
        }
        // A signature that is a symbol only repeats the name.
        let mut independent = self.entries().filter(|entry| entry.how != How::Symbol);
        if let Some(named) = self.named
            && independent.any(|entry| entry.place() == Some(named))
        {
            return vec![named];
        }
        let found = self.named.or(self.structure.first().copied());
        let claimed = self.entries().filter_map(Entry::place);
        found.into_iter().chain(claimed).unique().collect()
    }

    /// What leads to `place`, structure aside.
    pub fn how(&self, place: Place) -> Option<How> {
        let entry = self.entries().find(|entry| entry.place() == Some(place));
        let by_name = (self.named == Some(place)).then_some(How::Symbol);
        entry.map(|entry| entry.how).or(by_name)
    }

    pub fn recognises(&self, place: Place) -> bool {
        self.named == Some(place) || self.structure.contains(&place)
    }
}
