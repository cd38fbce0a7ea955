//! Proves, from what real calls did to the move data, where its fields are.
//!
//! Every call is searched in full, even when gamedata fits it: a wrong offset can fit one call by
//! chance, but then the right one fits too. A call with two answers is no evidence either way.

mod claim;
mod motion;
mod step;
mod tick;

pub use claim::{Claim, Misfits};
pub use motion::Views;
use nojump_formats::gamedata::{self, Gamedata, keys};
use nojump_movement::step::Vector;
pub use step::TraceWords;
pub use tick::TickEvidence;

/// How much of the move data is searched. The largest known is about half of this.
pub const SNAPSHOT_BYTES: usize = 384;

/// A copy of the start of the move data, read as floats.
pub type Snapshot = [f32; SNAPSHOT_BYTES / 4];

/// These prove each other, so they are found together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Vectors {
    pub origin: usize,
    pub velocity: usize,
}

impl Vectors {
    fn overlap(self) -> bool {
        self.origin.abs_diff(self.velocity) < size_of::<Vector>()
    }
}

/// Byte offsets in the movement object (the first two), the move data and the trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub player: usize,
    pub move_data: usize,
    pub vectors: Vectors,
    pub step_height: usize,
    pub trace_plane: usize,
}

impl Layout {
    pub fn of(gamedata: &Gamedata) -> Result<Self, gamedata::Error> {
        let origin = gamedata.offset(keys::ORIGIN)?;
        let velocity = gamedata.offset(keys::VELOCITY)?;
        Ok(Self {
            player: gamedata.offset(keys::PLAYER)?,
            move_data: gamedata.offset(keys::MOVE_DATA)?,
            vectors: Vectors { origin, velocity },
            step_height: gamedata.offset(keys::STEP_HEIGHT)?,
            trace_plane: gamedata.offset(keys::TRACE_PLANE)?,
        })
    }
}

/// What calls of StepMove and ProcessMovement have shown so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Proof {
    pub player: Claim<usize>,
    pub move_data: Claim<usize>,
    pub vectors: Claim<Vectors>,
    pub step_height: Claim<usize>,
    pub trace_plane: Claim<usize>,
    pub steps: Misfits,
    rises: Misfits,
    /// A boost got by, in a step move that fitted gamedata but did not prove it.
    boost_got_by: bool,
}

impl Proof {
    pub fn new(gamedata: Layout) -> Self {
        Self {
            player: Claim::new(gamedata.player),
            move_data: Claim::new(gamedata.move_data),
            vectors: Claim::new(gamedata.vectors),
            step_height: Claim::new(gamedata.step_height),
            trace_plane: Claim::new(gamedata.trace_plane),
            ..Self::default()
        }
    }

    pub fn complete(&self) -> Option<Layout> {
        Some(Layout {
            player: self.player.proven()?,
            move_data: self.move_data.proven()?,
            vectors: self.vectors.proven()?,
            step_height: self.step_height.proven()?,
            trace_plane: self.trace_plane.proven()?,
        })
    }

    /// Each key with the offset that gamedata gave and the one that calls proved.
    pub fn offsets(&self) -> [(&'static str, usize, Option<usize>); 6] {
        let one = |key, claim: Claim<usize>| (key, claim.expected, claim.proven());
        let (given, proven) = (self.vectors.expected, self.vectors.proven());
        [
            one(keys::PLAYER, self.player),
            one(keys::MOVE_DATA, self.move_data),
            (keys::VELOCITY, given.velocity, proven.map(|at| at.velocity)),
            (keys::ORIGIN, given.origin, proven.map(|at| at.origin)),
            one(keys::STEP_HEIGHT, self.step_height),
            one(keys::TRACE_PLANE, self.trace_plane),
        ]
    }

    /// A key that calls have given reason to doubt. While there is one, nothing is written.
    pub fn doubt(&self) -> Option<&'static str> {
        // Whatever moved the vectors has probably moved the step height too.
        let has_moved = self.vectors.likeliest() != self.vectors.expected;
        let step_height = self.step_height.proven().is_none()
            && (has_moved
                || self.boost_got_by
                || self.step_height.is_disputed()
                || self.rises.last.is_some());
        let vectors =
            self.vectors.is_disputed() || self.boost_got_by && self.vectors.proven().is_none();
        (self.steps.last)
            .or(vectors.then_some(keys::VELOCITY))
            .or(self.move_data.is_disputed().then_some(keys::MOVE_DATA))
            .or(step_height.then_some(keys::STEP_HEIGHT))
    }

    /// A key that many calls in a row did not fit. The search goes on regardless.
    pub fn fault(&self) -> Option<&'static str> {
        self.steps.fault().or(self.rises.fault())
    }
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
