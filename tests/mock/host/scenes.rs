//! A grounded player who runs into something.

use crate::Result;
use crate::commands::Args;
use crate::game::{Body, IN_JUMP, Player, State};
use crate::world::{Brush, SURFACE_GAP, Vector, World};

const HALF_WIDTH: f32 = 16.0;

/// It stands on the floor, and faces a player who comes from lower X.
#[derive(Clone, Copy)]
pub enum Obstacle {
    Ramp { degrees: f32 },
    Stair { height: f32 },
}

impl Obstacle {
    pub const WALL: Self = Self::Stair { height: 1024.0 };
}

pub struct Scene {
    pub obstacle: Obstacle,
    /// The foot of the obstacle.
    pub at: Vector,
    pub speed: f32,
    pub vertical_speed: f32,
    pub yaw: f32,
    pub base_velocity: Vector,
    pub under_water: bool,
    pub jumps: bool,
    pub ticks_to_contact: f32,
}

impl Scene {
    pub fn new(obstacle: Obstacle, speed: f32) -> Self {
        Self {
            obstacle,
            at: Vector::default(),
            speed,
            vertical_speed: 0.0,
            yaw: 0.0,
            base_velocity: Vector::default(),
            under_water: false,
            jumps: false,
            ticks_to_contact: 1.0 / 3.0,
        }
    }

    /// Installs the world, and puts the player in it.
    pub fn stage(&self) -> Result<Player> {
        let (world, body) = self.build();
        world.install();
        Ok(Player::get()?.edit(|old| *old = body))
    }

    pub fn build(&self) -> (World, Body) {
        let obstacle = match self.obstacle {
            Obstacle::Ramp { degrees } => {
                let [cos, sin, _] = Vector::heading(degrees).0;
                Brush::behind(self.at, &[Vector([-sin, 0.0, cos])])
            }
            Obstacle::Stair { height } => Brush::behind(
                self.at + Vector::UP * height,
                &[Vector([-1.0, 0.0, 0.0]), Vector::UP],
            ),
        };
        let mut world = World {
            brushes: [Brush::floor(self.at.z()), obstacle],
            ..World::empty()
        };
        if self.under_water {
            world.water_height = self.at.z() + 256.0;
        }

        let velocity = Vector::heading(self.yaw) * self.speed + Vector::UP * self.vertical_speed;
        let gap = (velocity + self.base_velocity).0[0] * world.frametime * self.ticks_to_contact;
        let origin = self.at + Vector([-HALF_WIDTH - gap.max(2.0 * SURFACE_GAP), 0.0, SURFACE_GAP]);
        let mut body = Body::running(origin, velocity, self.yaw);
        body.push(self.base_velocity);
        body.buttons |= if self.jumps { IN_JUMP } else { 0 };
        (world, body)
    }
}

fn one_tick(obstacle: Obstacle, speed: f32, args: Args) -> Result {
    let mut scene = Scene {
        at: args.option("at")?.unwrap_or_default(),
        vertical_speed: args.option("vz")?.unwrap_or_default(),
        yaw: args.option("yaw")?.unwrap_or_default(),
        base_velocity: args.option("base")?.unwrap_or_default(),
        under_water: args.has("water"),
        jumps: args.has("jump"),
        ..Scene::new(obstacle, speed)
    };
    if scene.jumps {
        // From further off, the jump could outrun the ramp for this tick.
        scene.ticks_to_contact /= 10.0;
    }
    println!("{}", scene.stage()?.tick().after_move);
    Ok(())
}

pub fn ramp(args: Args) -> Result {
    one_tick(
        Obstacle::Ramp {
            degrees: args.number(0)?,
        },
        args.number(1)?,
        args,
    )
}

pub fn stair(args: Args) -> Result {
    one_tick(
        Obstacle::Stair {
            height: args.number(0)?,
        },
        args.number(1)?,
        args,
    )
}

pub fn wall(args: Args) -> Result {
    one_tick(Obstacle::WALL, args.number(0)?, args)
}

pub fn booster(args: Args) -> Result {
    let yaw = args.number(2)?;
    let push = Vector::heading(yaw) * args.number(1)?;
    let scene = Scene {
        at: args.option("at")?.unwrap_or_default(),
        yaw,
        base_velocity: push,
        ticks_to_contact: 10.0 / 3.0,
        ..Scene::new(
            Obstacle::Ramp {
                degrees: args.number(0)?,
            },
            args.number(3)?,
        )
    };
    let player = scene.stage()?;
    let mut ticks = std::iter::repeat_with(|| player.edit(|body| body.push(push)).tick()).take(100);
    let launch = ticks
        .find(|tick| tick.step_moves > 0)
        .ok_or("the player never meets the slope")?;
    println!(
        "{}",
        State {
            velocity: launch.after_move.velocity + push,
            ..launch.after_move
        }
    );
    Ok(())
}

pub fn teleport(args: Args) -> Result {
    let (origin, velocity) = (args.number(0)?, args.option("velocity")?);
    Player::get()?
        .edit(|body| (body.origin, body.velocity) = (origin, velocity.unwrap_or(body.velocity)));
    Ok(())
}

pub fn print_player() -> Result {
    let Body {
        origin, velocity, ..
    } = Player::get()?.body();
    println!(
        "{}",
        State {
            origin,
            velocity,
            step_height: 0.0
        }
    );
    Ok(())
}
