//! The relations that hold in every call of ProcessMovement: the move data starts as a copy of the
//! player's origin and velocity, and the call changes them.

use nojump_formats::gamedata::keys;
use nojump_movement::step::{Motion, Vector, same};

use super::{Proof, Snapshot, Vectors, vector_at, vector_offsets};

/// What one call says about the function that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TickEvidence {
    /// It moved the player, by the proven offsets.
    Proves,
    /// The player's speed changed, and yet the offsets are still open.
    Ambiguous,
    None,
    /// It does not fit this key.
    Against(&'static str),
}

impl Proof {
    /// `player` is what the player's own entity held when the call began.
    pub fn observe_tick(&mut self, player: &Motion, [start, end]: &[Snapshot; 2]) -> TickEvidence {
        let holds = |offset: usize, value: &Vector| same(&vector_at(start, offset), value);
        let changed = |offset: usize| !holds(offset, &vector_at(end, offset));
        let copies = |value: Vector| {
            vector_offsets(start).filter(move |&offset| holds(offset, &value) && changed(offset))
        };
        // Zeros are everywhere, so a player at rest shows nothing.
        let is_moving = player.velocity != [0.0; 3];
        if is_moving {
            let places = copies(player.origin).flat_map(|origin| {
                copies(player.velocity).map(move |velocity| Vectors { origin, velocity })
            });
            self.vectors.weigh(places.filter(|at| !at.overlap()));
        }

        let at = self.vectors.likeliest();
        if !holds(at.origin, &player.origin) {
            TickEvidence::Against(keys::ORIGIN)
        } else if !holds(at.velocity, &player.velocity) {
            TickEvidence::Against(keys::VELOCITY)
        } else if !(is_moving && changed(at.origin)) {
            TickEvidence::None
        } else if self.vectors.proven().is_some() {
            TickEvidence::Proves
        } else if changed(at.velocity) {
            TickEvidence::Ambiguous
        } else {
            TickEvidence::None
        }
    }
}
