//! What a rule gets to see of moves.

use nojump_movement::landing::{self, Buttons};
use nojump_movement::step::{Step, Vector, Verdict};

use super::alarm::Alarm;
use super::player::{Field, Player, Roster};
use crate::sys::flag::Flag;
use crate::sys::hook::recording::Recording;
use crate::sys::sourcemod::Client;

/// Within a move, a rule must not allocate, lock or call the system.
pub trait Rule: 'static {
    /// Step moves are followed while this is on.
    fn step_gate(&self) -> Flag {
        Flag::OFF
    }

    fn after_step(&self, _: &mut StepCall) {}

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
pub struct StepCall<'a> {
    pub verdict: Verdict,
    pub alarm: &'a Alarm,
    pub(super) recording: &'a Recording,
    pub(super) roster: &'a Roster,
    pub(super) entity: usize,
}

impl<'a> StepCall<'a> {
    /// To pass it on by value, which keeps it out of memory on the paths that do not.
    pub fn lend(&mut self) -> StepCall<'_> {
        StepCall { ..*self }
    }

    pub fn step(&mut self) -> Step<'_> {
        // SAFETY: only `Follower::judge` makes these, and it was promised so.
        unsafe { self.recording.step() }
    }

    /// None if the mover is no client.
    pub fn player(&self) -> Option<Player<'a>> {
        self.player_at_once()
            .or_else(|| self.roster.search(self.entity))
    }

    /// Also None if they would have to be searched for.
    pub fn player_at_once(&self) -> Option<Player<'a>> {
        let move_data = self.recording.fields.get().move_data;
        // SAFETY: as above.
        unsafe { self.roster.guess(self.entity, move_data) }
    }
}

/// A client's ProcessMovement, as it begins or ends.
pub struct Tick<'a> {
    pub player: Player<'a>,
    pub origin: &'a Vector,
    pub velocity: &'a mut Vector,
    pub alarm: &'a Alarm,
}

impl landing::Player for Tick<'_> {
    fn origin(&self) -> &Vector {
        self.origin
    }

    fn vertical_speed(&self) -> f32 {
        self.velocity[2]
    }

    fn is_grounded(&self) -> bool {
        const FL_ONGROUND: u32 = 1;
        self.player.field::<u32>(Field::Flags) & FL_ONGROUND != 0
    }

    fn is_on_foot(&self) -> bool {
        const MOVETYPE_WALK: u8 = 2;
        const WL_WAIST: u8 = 2;
        self.player.field::<u8>(Field::MoveType) == MOVETYPE_WALK
            && self.player.field::<u8>(Field::WaterLevel) < WL_WAIST
    }

    fn buttons(&self) -> Buttons {
        self.player.field(Field::Buttons)
    }
}
