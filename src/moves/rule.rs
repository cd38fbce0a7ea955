//! What a rule gets to see of moves.

use nojump_movement::step::{Step, Vector, Verdict};

use super::alarm::Alarm;
use super::player::{Body, Player, Roster};
use crate::sys::convar::Flag;
use crate::sys::sourcemod::Client;

/// Within a move, a rule must not allocate, lock or call the system.
pub trait Rule: 'static {
    /// Step moves are followed while this is on.
    fn step_gate(&self) -> Flag {
        Flag::OFF
    }

    fn after_step(&self, _: &mut StepMove) {}

    /// ProcessMovement is hooked when this first holds.
    fn wants_ticks(&self) -> bool {
        false
    }

    /// Returns whether to run `after_tick`.
    fn before_tick(&self, _: &mut Tick) -> bool {
        false
    }

    fn after_tick(&self, _: &Tick) {}

    /// In the frame after the alarm was rung, and now and then besides.
    fn between_moves(&self, _: &Roster) {}

    fn client_left(&self, _: Client) {}
}

/// A StepMove that has just returned, with a result that is made of its two moves.
pub struct StepMove<'a> {
    pub step: Step<'a>,
    pub verdict: Verdict,
    /// None if the mover is no client.
    pub player: Option<Player<'a>>,
    pub alarm: &'a Alarm,
}

/// A client's ProcessMovement, as it begins or ends.
pub struct Tick<'a> {
    pub body: Body<'a>,
    pub origin: &'a Vector,
    pub velocity: &'a mut Vector,
    pub alarm: &'a Alarm,
}
