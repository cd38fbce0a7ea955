//! How much evidence is enough, for and against.

use super::Evidence;
use crate::only;

/// Calls that must agree before gamedata is overruled.
const VOTES_TO_REPAIR: u8 = 3;

/// Something that gamedata says, which real calls confirm or correct.
#[derive(Clone, Copy, Debug)]
pub struct Claim<T> {
    expected: T,
    leader: T,
    votes: u8,
}

impl<T: Copy + PartialEq> Claim<T> {
    pub fn new(expected: T) -> Self {
        Self {
            expected,
            leader: expected,
            votes: 0,
        }
    }

    pub fn expected(&self) -> T {
        self.expected
    }

    pub fn proven(&self) -> Option<T> {
        let needed = if self.leader == self.expected {
            1
        } else {
            VOTES_TO_REPAIR
        };
        (self.votes >= needed).then_some(self.leader)
    }

    /// Takes every answer that fits one call. Only a lone answer counts.
    pub fn weigh(&mut self, answers: impl IntoIterator<Item = T>) {
        if self.proven().is_some() {
            return;
        }
        if let Some(answer) = only(answers) {
            self.votes = if answer == self.leader {
                self.votes + 1
            } else {
                1
            };
            self.leader = answer;
        }
    }
}

/// A run of calls that did not fit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Doubts {
    run: u32,
    key: &'static str,
}

impl Doubts {
    /// So many odd calls in a row are a fault. One odd call, or a few, are not.
    pub const LIMIT: u32 = 16;

    pub fn note(&mut self, evidence: Evidence) {
        match evidence {
            Evidence::Fits => self.run = 0,
            Evidence::Against(key) => {
                *self = Self {
                    run: self.run.saturating_add(1),
                    key,
                }
            }
        }
    }

    /// The gamedata key to blame, once the run is too long to be chance.
    pub fn fault(&self) -> Option<&'static str> {
        (self.run >= Self::LIMIT).then_some(self.key)
    }
}
