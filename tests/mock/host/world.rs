//! The map and its forces. The `repr(C)` types match their namesakes in ../cpp/game/world.h.

use std::cell::Cell;
use std::fmt;
use std::ops::{Add, Mul};
use std::str::FromStr;

use crate::Result;
use crate::ffi::GAME;

pub const SURFACE_GAP: f32 = 0.03125;
pub const GRAVITY: f32 = 800.0;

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
