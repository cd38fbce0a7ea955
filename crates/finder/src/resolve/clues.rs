//! Weighs what each source says about one function.

use super::How;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub rva: Option<usize>,
    pub slot: Option<usize>,
}

#[derive(Default)]
pub struct Evidence {
    /// From gamedata's signature, and whether that is a symbol or a pattern.
    pub signature: Option<(Place, How)>,
    /// From gamedata's slot.
    pub slot: Option<Place>,
    /// The only virtual function with the right name.
    pub named: Option<Place>,
    /// What the code's structure points to: one place, or both of gamedata's.
    pub structure: Vec<Place>,
}

impl Evidence {
    pub fn signed(&self) -> Option<Place> {
        self.signature.map(|(place, _)| place)
    }

    /// The places worth trying, best first.
    pub fn verdict(&self) -> Vec<Place> {
        let claimed =
            |place: &Place| [self.signed(), self.slot, self.named].contains(&Some(*place));
        let backed: Vec<_> = self.structure.iter().copied().filter(claimed).collect();
        if !backed.is_empty() {
            // A function outside the vtable may have an override there that never calls it.
            let overridden = backed.iter().all(|place| place.slot.is_none());
            return distinct(backed.into_iter().chain(self.named.filter(|_| overridden)));
        }
        // A signature that is a symbol only repeats the name.
        if let Some(named) = self.named
            && (self.slot == self.named || self.signature == Some((named, How::Signature)))
        {
            return vec![named];
        }
        let found = self.named.or(self.structure.first().copied());
        distinct([found, self.signed(), self.slot].into_iter().flatten())
    }

    pub fn how(&self, place: Place) -> How {
        match self.signature {
            Some((signed, how)) if signed == place => how,
            _ if self.slot == Some(place) => How::Slot,
            _ if self.named == Some(place) => How::Symbol,
            _ => How::Structure,
        }
    }

    pub fn recognises(&self, place: Place) -> bool {
        self.named == Some(place) || self.structure.contains(&place)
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
