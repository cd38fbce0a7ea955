//! A flight and its landing. The floor is moved under the player, so any drop works at any speed.

use crate::commands::Args;
use crate::game::*;
use crate::world::{Brush, GRAVITY, SURFACE_GAP, Vector, World};
use crate::{Result, server};

const LONGEST_FLIGHT: usize = 100_000;
const TICKS_ON_A_SURF_RAMP: usize = 20;
const TICKS_ON_A_LADDER: usize = 3;
/// How far a teleport or a respawn takes the player.
const ELSEWHERE: Vector = Vector([0.0, 2048.0, 0.0]);

struct Flight {
    world: World,
    base_velocity: Vector,
    /// The player's entity as the last tick left it.
    body: Body,
}

impl Flight {
    /// Runs a game frame, lets `change` act as input or a trigger would, and runs a tick.
    fn tick(&mut self, change: impl FnOnce(&mut Body)) -> Result<State> {
        server::frame();
        self.world.install();
        let player = Player::get()?
            .edit(change)
            .edit(|body| body.push(self.base_velocity));
        let report = player.tick();
        self.body = player.body();
        Ok(report.after_move)
    }

    fn coast(&mut self, ticks: usize) -> Result<State> {
        (0..ticks).try_fold(State::default(), |_, _| self.tick(|_| {}))
    }

    /// Stops after the first tick at whose end `done` holds, or at once if it holds already.
    fn coast_until(&mut self, done: impl Fn(&Body) -> bool) -> Result {
        for _ in 0..LONGEST_FLIGHT {
            if done(&self.body) {
                return Ok(());
            }
            self.coast(1)?;
        }
        Err("the player never lands".into())
    }

    fn take_off(&mut self, speed: f32, args: Args) -> Result {
        let mut start = Body::running(Vector::UP * SURFACE_GAP, Vector([speed, 0.0, 0.0]), 0.0);
        if args.has("back") {
            start = Body {
                forward_move: -400.0,
                buttons: IN_BACK,
                ..Body::running(start.origin, start.velocity, 180.0)
            };
        }
        self.world.brushes[0] = Brush::floor(0.0);
        self.tick(|body| *body = start)?;
        self.coast(2)?;
        if args.has("edge") {
            self.world.brushes = Default::default();
            self.coast(1)?;
        } else if let Some(rise) = args.option("launch")? {
            self.tick(|body| (body.velocity.0[2], body.flags) = (rise, body.flags & !FL_ONGROUND))?;
        } else {
            self.tick(|body| body.buttons |= IN_JUMP)?;
        }
        self.world.brushes = Default::default();
        let held = |option, button| if args.has(option) { button } else { 0 };
        Player::get()?.edit(|body| {
            body.buttons = start.buttons | held("duck", IN_DUCK) | held("autohop", IN_JUMP)
        });
        Ok(())
    }

    /// What happens at the top of the flight.
    fn interrupt(&mut self, landing_height: f32, args: Args) -> Result {
        for (option, move_type) in [("ladder", MOVETYPE_LADDER), ("noclip", MOVETYPE_NOCLIP)] {
            if args.has(option) {
                self.tick(|body| body.move_type = move_type)?;
                self.coast(TICKS_ON_A_LADDER - 1)?;
                self.tick(|body| body.move_type = MOVETYPE_WALK)?;
            }
        }
        if args.has("teleport") {
            self.tick(|body| body.origin = body.origin + ELSEWHERE)?;
        }
        if args.has("respawn") {
            let spawn_point = ELSEWHERE + Vector::UP * (landing_height + 16.0);
            self.tick(|body| (body.origin, body.velocity.0[2]) = (spawn_point, 0.0))?;
        }
        Ok(())
    }
}

pub fn hop(args: Args) -> Result {
    let (floor, speed) = (-args.number::<f32>(0)?, args.number(1)?);
    let landing_height = floor + SURFACE_GAP;
    let (pad, impulse) = (args.option("pad")?, args.option("impulse")?);
    let mut flight = Flight {
        world: World {
            gravity: GRAVITY,
            ..World::empty()
        },
        base_velocity: args.option("base")?.unwrap_or_default(),
        body: Body::default(),
    };
    flight.take_off(speed, args)?;
    flight.coast_until(|body| body.velocity.z() <= 0.0)?;
    flight.interrupt(landing_height, args)?;
    if flight.body.origin.z() < landing_height {
        return Err("the player does not get that high".into());
    }

    // The game lands a player who is up to 2 units above a floor. So that DROP is exact, the floor
    // appears only for the tick that reaches it.
    let frametime = flight.world.frametime;
    let margin = if args.has("hover") { 2.0 } else { 0.0 };
    let next_height =
        |body: &Body| body.origin.z() + (body.velocity.z() - GRAVITY * frametime / 2.0) * frametime;
    flight.coast_until(|body| next_height(body) <= landing_height + margin)?;
    let before_landing = flight.body;
    if args.has("surf") {
        let [cos, sin, _] = Vector::heading(60.0).0;
        let touching = Vector([0.0, before_landing.origin.0[1] + 16.0, floor - 1.0]);
        flight.world.brushes[0] = Brush::behind(touching, &[Vector([0.0, -sin, cos])]);
        println!("{}", flight.coast(TICKS_ON_A_SURF_RAMP)?);
        return Ok(());
    }
    flight.world.brushes[0] = Brush::floor(floor);
    if args.has("water") {
        flight.world.water_height = floor + 128.0;
    }
    flight.coast_until(|body| body.flags & FL_ONGROUND != 0)?;

    Player::get()?.edit(|body| {
        if args.has("rngfix") {
            body.velocity.0[..2].copy_from_slice(&before_landing.velocity.0[..2]);
        }
        body.base_velocity = pad.unwrap_or(body.base_velocity);
        if let Some(impulse) = impulse {
            body.push_once(impulse);
        }
        if args.has("teleport_after") {
            body.origin = body.origin + ELSEWHERE;
        }
    });
    println!("{}", flight.coast(1)?);
    Ok(())
}
