//! What gamedata, symbols and the code's structure each say about one function.

use super::How;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

    /// Gamedata's signature, if it leads to another place than this.
    pub fn misleading_signature(&self, place: Place) -> Option<&Entry> {
        (self.signature.as_ref()).filter(|entry| entry.place().is_some_and(|it| it != place))
    }

    /// The places worth trying, best first.
    pub fn places(&self) -> Vec<Place> {
        let mut backed = self.structure.clone();
        backed.retain(|&place| self.how(place).is_some());
        if !backed.is_empty() {
            // A function outside the vtable may have an override there that never calls it.
            let overridden = backed.iter().all(|place| place.slot.is_none());
            return distinct(backed.into_iter().chain(self.named.filter(|_| overridden)));
        }
        // A signature that is a symbol only repeats the name.
        let mut independent = self.entries().filter(|entry| entry.how != How::Symbol);
        if let Some(named) = self.named
            && independent.any(|entry| entry.place() == Some(named))
        {
            return vec![named];
        }
        let found = self.named.or(self.structure.first().copied());
        distinct((found.into_iter()).chain(self.entries().filter_map(Entry::place)))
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

    /// The custom entries that are wrong if the function is at `place`.
    pub fn overruled_by(&self, place: Place) -> Vec<String> {
        let wrong_slot = place.slot.is_some() && self.slot.place() != Some(place);
        let wrong = [
            self.misleading_signature(place),
            wrong_slot.then_some(&self.slot),
        ];
        Vec::from_iter(wrong.into_iter().filter_map(|entry| entry?.custom.clone()))
    }
}

pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}
