//! Proves, from what real calls did to the move data, where its fields are.
//!
//! Every call is searched in full, even when gamedata fits it: a wrong offset can fit one call by
//! chance, but then the right one fits too, and a call with two answers proves nothing.

mod claim;
mod motion;
mod step;
mod tick;

pub use claim::{Claim, Doubts};
pub use motion::Views;
pub use step::{MotionFields, StepCall, StepFields, StepProof, TraceWords};
pub use tick::{TickFields, TickProof};

use nojump_movement::step::{Motion, Vector, same};

/// How much of the move data is searched. The largest known is about half of this.
pub const SNAPSHOT_BYTES: usize = 384;

/// A copy of the start of the move data, read as floats.
pub type Snapshot = [f32; SNAPSHOT_BYTES / 4];

/// What one call says about the offsets that gamedata gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// It fits them, though it may prove nothing.
    Fits,
    /// It does not fit this key.
    Against(&'static str),
}

/// The byte offsets at which a vector could lie.
fn vector_offsets(words: &[f32]) -> impl Iterator<Item = usize> + Clone + use<> {
    (0..words.len() - 2).map(|word| word * 4)
}

fn vector_at(words: &[f32], offset: usize) -> Vector {
    std::array::from_fn(|axis| float_at(words, offset + axis * 4))
}

/// NaN, which fits no relation, for an offset that no float can have.
pub fn float_at(words: &[f32], offset: usize) -> f32 {
    let word = words.get(offset / 4).filter(|_| offset.is_multiple_of(4));
    word.copied().unwrap_or(f32::NAN)
}

pub fn motion_at(snapshot: &Snapshot, origin: usize, velocity: usize) -> Motion {
    Motion {
        origin: vector_at(snapshot, origin),
        velocity: vector_at(snapshot, velocity),
    }
}

fn vector_changed(before: &Snapshot, after: &Snapshot, offset: usize) -> bool {
    !same(&vector_at(before, offset), &vector_at(after, offset))
}
