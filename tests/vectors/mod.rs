//! Reads `stepmove.jsonl`, for the tests of the crates and of the server.

#![allow(dead_code, reason = "each test crate reads some of the fields")]

use nojump_movement::step::{Motion, Vector};
use serde::Deserialize;

/// Equal only if every bit is.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct State {
    pub origin: Vector,
    pub velocity: Vector,
    #[serde(default)]
    pub step_height: f32,
}

impl State {
    pub fn motion(self) -> Motion {
        Motion {
            origin: self.origin,
            velocity: self.velocity,
        }
    }

    pub fn horizontal_speed(self) -> f32 {
        self.velocity[0].hypot(self.velocity[1])
    }

    pub fn speed(self) -> f32 {
        self.horizontal_speed().hypot(self.velocity[2])
    }

    fn bits(self) -> ([u32; 3], [u32; 3], u32) {
        (
            self.origin.map(f32::to_bits),
            self.velocity.map(f32::to_bits),
            self.step_height.to_bits(),
        )
    }
}

impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

#[derive(Deserialize)]
pub struct Drop {
    pub end: Vector,
    pub normal_z: f32,
    pub solid: bool,
}

#[derive(Deserialize)]
pub struct Recorded {
    pub name: String,
    pub frametime: f32,
    pub start: State,
    pub down: State,
    pub up: State,
    pub drop: Drop,
    pub vanilla: State,
    pub momentum: State,
}

pub const TEXT: &str = include_str!("stepmove.jsonl");

pub fn all() -> &'static [Recorded] {
    static ALL: std::sync::OnceLock<Vec<Recorded>> = std::sync::OnceLock::new();
    let all = ALL.get_or_init(|| {
        TEXT.lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    });
    assert_eq!(all.len(), 601);
    all
}
