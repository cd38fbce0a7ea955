//! What plugins have chosen for each client, and which entity is whose.

use std::cell::Cell;

/// A client's index. 0 is no one.
pub type Client = u8;
pub const CLIENT_SLOTS: usize = 1 << Client::BITS;

/// Twice the most clients there can be, so that a search always meets an empty bucket.
const BUCKETS: usize = 2 * CLIENT_SLOTS;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Settings {
    pub exempt: bool,
    /// None follows the ConVar.
    pub landing_rule: Option<bool>,
}

pub struct Clients {
    settings: [Cell<Settings>; CLIENT_SLOTS],
    entities: [Cell<usize>; CLIENT_SLOTS],
    /// A hash table from entity to client. Going by the entity's address needs no offset from
    /// gamedata, and takes no pointer for a player that SourceMod has not vouched for.
    buckets: [Cell<(usize, Client)>; BUCKETS],
    any_exempt: Cell<bool>,
    any_landing_rule: Cell<bool>,
}

impl Default for Clients {
    fn default() -> Self {
        Self {
            settings: std::array::from_fn(|_| Cell::default()),
            entities: std::array::from_fn(|_| Cell::default()),
            buckets: std::array::from_fn(|_| Cell::default()),
            any_exempt: Cell::default(),
            any_landing_rule: Cell::default(),
        }
    }
}

impl Clients {
    #[inline(always)]
    pub fn settings(&self, client: Client) -> Settings {
        self.settings[usize::from(client)].get()
    }

    pub fn change(&self, client: Client, change: impl FnOnce(&mut Settings)) {
        let mut settings = self.settings(client);
        change(&mut settings);
        if self.settings[usize::from(client)].replace(settings) != settings {
            let all = || self.settings.iter().map(Cell::get);
            self.any_exempt.set(all().any(|settings| settings.exempt));
            self.any_landing_rule
                .set(all().any(|settings| settings.landing_rule == Some(true)));
        }
    }

    #[inline(always)]
    pub fn any_exempt(&self) -> bool {
        self.any_exempt.get()
    }

    pub fn any_landing_rule(&self) -> bool {
        self.any_landing_rule.get()
    }

    pub fn any_in_game(&self) -> bool {
        self.entities.iter().any(|entity| entity.get() != 0)
    }

    /// `entity` is 0 once the client has none.
    pub fn set_entity(&self, client: Client, entity: usize) {
        self.entities[usize::from(client)].set(entity);
        self.buckets.iter().for_each(|bucket| bucket.set((0, 0)));
        for (client, entity) in (0..=Client::MAX)
            .zip(&self.entities)
            .filter(|(_, entity)| entity.get() != 0)
        {
            self.bucket_of(entity.get()).set((entity.get(), client));
        }
    }

    #[inline(always)]
    pub fn find(&self, entity: usize) -> Option<Client> {
        Some(self.bucket_of(entity).get().1).filter(|&client| client != 0)
    }

    /// The bucket that holds this entity, or the empty one where it would go.
    #[inline(always)]
    fn bucket_of(&self, entity: usize) -> &Cell<(usize, Client)> {
        const GOLDEN_RATIO: u32 = 0x9E37_79B9;
        let mut index =
            ((entity as u32).wrapping_mul(GOLDEN_RATIO) >> (u32::BITS - BUCKETS.ilog2())) as usize;
        loop {
            let bucket = &self.buckets[index];
            let (held, _) = bucket.get();
            if held == entity || held == 0 {
                return bucket;
            }
            std::hint::cold_path();
            index = (index + 1) % BUCKETS;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_server_finds_everyone_and_forgets_who_left() {
        let entity = |client: Client| 0x1000_0000 + usize::from(client) * 0x1_0000;
        let clients = Clients::default();
        (1..=Client::MAX).for_each(|client| clients.set_entity(client, entity(client)));
        (1..=Client::MAX)
            .step_by(2)
            .for_each(|client| clients.set_entity(client, 0));
        for client in 1..=Client::MAX {
            assert_eq!(
                clients.find(entity(client)),
                (client % 2 == 0).then_some(client)
            );
        }
        assert_eq!(clients.find(0), None);
    }
}
