//! How much evidence is enough, for and against.

use crate::only;

/// Calls that must agree before gamedata is overruled.
const VOTES_TO_REPAIR: u8 = 3;

/// Something that gamedata says, which real calls confirm or correct.
#[derive(Clone, Copy, Debug, Default)]
pub struct Claim<T> {
    pub expected: T,
    /// What gamedata says of another layout that the game may have.
    pub alternative: T,
    leader: T,
    votes: u8,
}

impl<T: Copy + PartialEq> Claim<T> {
    pub fn new(expected: T) -> Self {
        Self {
            expected,
            alternative: expected,
            leader: expected,
            votes: 0,
        }
    }

    pub fn proven(&self) -> Option<T> {
        let is_given = [self.expected, self.alternative].contains(&self.leader);
        (self.votes >= if is_given { 1 } else { VOTES_TO_REPAIR }).then_some(self.leader)
    }

    pub fn likeliest(&self) -> T {
        self.proven().unwrap_or(self.expected)
    }

    /// Whether calls point elsewhere than gamedata, but too few have yet.
    pub fn is_disputed(&self) -> bool {
        self.votes > 0 && self.proven().is_none()
    }

    /// For an answer that cannot be chance.
    pub fn settle(&mut self, answer: T) {
        (self.leader, self.votes) = (answer, VOTES_TO_REPAIR);
    }

    /// Takes every answer that fits one call. Only a lone answer counts.
    pub fn weigh(&mut self, answers: impl IntoIterator<Item = T>) {
        if self.proven().is_none()
            && let Some(answer) = only(answers)
        {
            let agreeing = if answer == self.leader { self.votes } else { 0 };
            (self.leader, self.votes) = (answer, agreeing + 1);
        }
    }
}

/// A run of calls that did not fit, and the gamedata key that the last of them blamed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Misfits {
    run: u32,
    pub last: Option<&'static str>,
}

impl Misfits {
    /// So many odd calls in a row are a fault. One odd call, or a few, are not.
    pub const LIMIT: u32 = 16;

    /// None is a call that fits.
    pub fn note(&mut self, last: Option<&'static str>) {
        let run = last.map_or(0, |_| self.run.saturating_add(1));
        *self = Self { run, last };
    }

    pub fn fault(&self) -> Option<&'static str> {
        self.last.filter(|_| self.run >= Self::LIMIT)
    }
}
