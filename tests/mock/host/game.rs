//! The game library as the host drives it. The `repr(C)` types match their namesakes in ../cpp/game.

use std::cell::Cell;
use std::fmt;
use std::ops::{Add, Mul};
use std::str::FromStr;

use crate::ffi::{GAME, Pointer};
use crate::{Result, clients, server};

pub const SURFACE_GAP: f32 = 0.03125;
pub const GRAVITY: f32 = 800.0;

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
pub struct Vector(pub [f32; 3]);

impl Vector {
    pub const UP: Self = Self([0.0, 0.0, 1.0]);

    /// The level unit vector with this yaw.
    pub fn heading(degrees: f32) -> Self {
        let (sin, cos) = f64::from(degrees).to_radians().sin_cos();
        Self([cos as f32, sin as f32, 0.0])
    }

    pub fn z(self) -> f32 {
        self.0[2]
    }
}

impl Add for Vector {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self([
            self.0[0] + other.0[0],
            self.0[1] + other.0[1],
            self.0[2] + other.0[2],
        ])
    }
}

impl Mul<f32> for Vector {
    type Output = Self;
    fn mul(self, scale: f32) -> Self {
        Self([self.0[0] * scale, self.0[1] * scale, self.0[2] * scale])
    }
}

impl FromStr for Vector {
    type Err = ();
    fn from_str(text: &str) -> std::result::Result<Self, ()> {
        let numbers: std::result::Result<Vec<f32>, _> = text.split(',').map(str::parse).collect();
        numbers.map_err(drop)?.try_into().map(Self).map_err(drop)
    }
}

impl fmt::Display for Vector {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [x, y, z] = self.0;
        write!(out, "[{x:?},{y:?},{z:?}]")
    }
}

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
pub struct Plane {
    normal: Vector,
    distance: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Brush {
    count: i32,
    planes: [Plane; 2],
}

impl Brush {
    /// Everything behind the planes that pass through `point` with these one or two normals.
    pub fn behind(point: Vector, normals: &[Vector]) -> Self {
        let mut brush = Self::default();
        for (plane, &normal) in brush.planes.iter_mut().zip(normals) {
            *plane = Plane {
                normal,
                distance: normal.0.iter().zip(point.0).map(|(n, p)| n * p).sum(),
            };
            brush.count += 1;
        }
        brush
    }

    pub fn floor(height: f32) -> Self {
        Self::behind(Vector::UP * height, &[Vector::UP])
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct World {
    pub frametime: f32,
    pub gravity: f32,
    pub friction: f32,
    pub acceleration: f32,
    pub water_height: f32,
    pub brushes: [Brush; 2],
}

thread_local! {
    static FRAMETIME: Cell<f32> = const { Cell::new(0.015) };
}

pub fn set_tick_rate(ticks: f32) -> Result {
    match ticks {
        66.0..67.0 => FRAMETIME.set(0.015),
        10.0..=1000.0 => FRAMETIME.set(1.0 / ticks),
        _ => return Err("the rate must be from 10 to 1000".into()),
    }
    Ok(())
}

impl World {
    /// No brushes, no water and no forces.
    pub fn empty() -> Self {
        Self {
            frametime: FRAMETIME.get(),
            gravity: 0.0,
            friction: 0.0,
            acceleration: 0.0,
            water_height: f32::MIN,
            brushes: Default::default(),
        }
    }

    pub fn install(&self) {
        (GAME.mock_set_world)(self);
    }
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Body {
    pub origin: Vector,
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

fn checked(run: impl FnOnce(&mut Report)) -> Report {
    let mut report = Report::default();
    run(&mut report);
    if report.has_stray_write {
        server::fault(&format!(
            "StepMove changed the byte at offset {} of the move data",
            report.stray_offset
        ));
    }
    report
}
