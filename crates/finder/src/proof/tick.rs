//! The relations that hold in every call of ProcessMovement: the move data starts as a copy of the
//! player's origin and velocity, and the call changes them.

use super::{Claim, Evidence, Snapshot, vector_at, vector_changed, vector_offsets};
use nojump_formats::gamedata::keys;
use nojump_movement::step::{Motion, Vector, same};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TickFields {
    pub origin: usize,
    pub velocity: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct TickProof(Claim<TickFields>);

impl TickProof {
    pub fn new(expected: TickFields) -> Self {
        Self(Claim::new(expected))
    }

    pub fn proven(&self) -> Option<TickFields> {
        self.0.proven()
    }

    /// Each key with the offset that gamedata gave and the one that calls proved.
    pub fn offsets(&self) -> [(&'static str, usize, Option<usize>); 2] {
        let (expected, proven) = (self.0.expected(), self.0.proven());
        [
            (
                keys::VELOCITY,
                expected.velocity,
                proven.map(|at| at.velocity),
            ),
            (keys::ORIGIN, expected.origin, proven.map(|at| at.origin)),
        ]
    }

    /// `player` is what the player's own entity held when the call began.
    pub fn observe(&mut self, player: &Motion, start: &Snapshot, end: &Snapshot) -> Evidence {
        let holds = |offset: usize, value: &Vector| same(&vector_at(start, offset), value);
        let copies = |value: Vector| {
            vector_offsets(start)
                .filter(move |&offset| holds(offset, &value) && vector_changed(start, end, offset))
        };
        // Zeros are everywhere, so a player at rest shows nothing.
        if player.velocity != [0.0; 3] {
            let places = copies(player.origin).flat_map(|origin| {
                copies(player.velocity).map(move |velocity| TickFields { origin, velocity })
            });
            self.0
                .weigh(places.filter(|at| at.origin.abs_diff(at.velocity) >= 12));
        }

        let at = self.0.proven().unwrap_or(self.0.expected());
        if !holds(at.origin, &player.origin) {
            Evidence::Against(keys::ORIGIN)
        } else if !holds(at.velocity, &player.velocity) {
            Evidence::Against(keys::VELOCITY)
        } else {
            Evidence::Fits
        }
    }
}
