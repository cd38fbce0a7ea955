//! The game library as the host drives it. The `repr(C)` types match their namesakes in ../cpp/game.

use std::fmt;

use crate::ffi::{GAME, Pointer};
use crate::world::Vector;
use crate::{Result, clients, inside, server};

pub const FL_ONGROUND: i32 = 1;
pub const FL_BASEVELOCITY: i32 = 1 << 24;
pub const IN_JUMP: i32 = 2;
pub const IN_DUCK: i32 = 4;
pub const IN_FORWARD: i32 = 8;
pub const IN_BACK: i32 = 16;
pub const MOVETYPE_WALK: u8 = 2;
pub const MOVETYPE_NOCLIP: u8 = 8;
pub const MOVETYPE_LADDER: u8 = 9;

#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct State {
    pub origin: Vector,
    pub velocity: Vector,
    pub step_height: f32,
}

impl fmt::Display for State {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            origin,
            velocity,
            step_height,
        } = self;
        write!(
            out,
            r#"{{"origin":{origin},"velocity":{velocity},"step_height":{step_height:?}}}"#
        )
    }
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Body {
    pub origin: Vector,
    /// The game takes any other origin for a teleport.
    pub origin_after_last_move: Vector,
    pub velocity: Vector,
    pub base_velocity: Vector,
    pub facing: Vector,
    pub yaw: f32,
    pub forward_move: f32,
    pub flags: i32,
    pub buttons: i32,
    pub move_type: u8,
    pub water_level: u8,
}

impl Body {
    /// On the ground, holding the forward key.
    pub fn running(origin: Vector, velocity: Vector, yaw: f32) -> Self {
        Self {
            origin,
            origin_after_last_move: origin,
            velocity,
            facing: Vector::heading(yaw),
            yaw,
            forward_move: 400.0,
            flags: FL_ONGROUND,
            buttons: IN_FORWARD,
            move_type: MOVETYPE_WALK,
            ..Self::default()
        }
    }

    /// What a conveyor or a trigger_push does between two ticks.
    pub fn push(&mut self, velocity: Vector) {
        if velocity != Vector::default() {
            self.base_velocity = velocity;
            self.flags |= FL_BASEVELOCITY;
        }
    }

    /// What a once-only trigger_push does. It leaves base velocity alone.
    pub fn push_once(&mut self, velocity: Vector) {
        self.velocity = self.velocity + velocity;
        if velocity.z() > 0.0 {
            self.flags &= !FL_ONGROUND;
        }
    }
}

#[repr(C)]
pub struct Script {
    pub down: State,
    pub up: State,
    pub raised: Vector,
    pub drop_end: Vector,
    pub drop_normal: Vector,
    pub drop_solid: bool,
}

#[repr(C)]
#[derive(Default)]
pub struct Report {
    pub after_move: State,
    pub start: State,
    pub down: State,
    pub up: State,
    pub result: State,
    pub step_moves: i32,
    has_stray_write: bool,
    stray_offset: i32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub enum Call {
    StepMove,
    TryPlayerMove,
    Tick,
}

/// The client who moves.
#[derive(Clone, Copy)]
pub struct Player(Pointer);

impl Player {
    pub fn get() -> Result<Self> {
        clients::mover().map(Self)
    }

    pub fn body(self) -> Body {
        let mut body = Body::default();
        (GAME.mock_get_body)(self.0, &mut body);
        body
    }

    pub fn edit(self, change: impl FnOnce(&mut Body)) -> Self {
        let mut body = self.body();
        change(&mut body);
        (GAME.mock_set_body)(self.0, &body);
        self
    }

    pub fn tick(self) -> Report {
        checked(|report| (GAME.mock_tick)(self.0, report))
    }

    pub fn step(self, step_height: f32, script: Option<&Script>) -> Report {
        checked(|report| (GAME.mock_step)(self.0, step_height, script, report))
    }

    pub fn repeat(self, call: Call, count: u32) {
        checked(|report| (GAME.mock_repeat)(self.0, call, count, report));
    }
}

fn checked(mut run: impl FnMut(&mut Report)) -> Report {
    let mut report = Report::default();
    inside::catch(&mut || run(&mut report));
    if report.has_stray_write {
        server::fault(&format!(
            "StepMove changed the byte at offset {} of the move data",
            report.stray_offset
        ));
    }
    report
}
