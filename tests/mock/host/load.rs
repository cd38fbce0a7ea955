//! Many moves at once: soak runs and benchmarks.

use std::time::Instant;

use fastrand::Rng;

use crate::commands::Args;
use crate::game::{Body, Call, IN_JUMP, Player, Report, State};
use crate::scenes::{Obstacle, Scene};
use crate::world::{Brush, GRAVITY, SURFACE_GAP, Vector, World};
use crate::{Result, plugins, server};

/// As on a full server.
const MOVES_PER_FRAME: u32 = 64;

fn random_scene(random: &mut Rng) -> Scene {
    let [kind, pace, place, medium, belt] = [(); 5].map(|()| random.u8(..8));
    let mut between = |low: f32, high: f32| low + random.f32() * (high - low);
    let obstacle = match kind {
        0 => Obstacle::WALL,
        1 | 2 => Obstacle::Stair {
            height: between(1.0, 20.0),
        },
        _ => Obstacle::Ramp {
            degrees: between(2.0, 60.0),
        },
    };
    let speed = match pace {
        0 => 0.0,
        1 => between(0.0, 50.0),
        _ => between(50.0, 3500.0),
    };
    let mut scene = Scene::new(obstacle, speed);
    scene.yaw = if pace == 2 { 0.0 } else { between(-80.0, 80.0) };
    scene.ticks_to_contact = between(0.0, 0.95);
    scene.at = Vector([(); 3].map(|()| match place {
        0 | 1 => 0.0,
        2 | 3 => 16_000_f32.copysign(between(-1.0, 1.0)),
        _ => between(-16_000.0, 16_000.0).round(),
    }));
    if medium == 0 {
        (scene.under_water, scene.vertical_speed) = (true, between(-200.0, 200.0));
    }
    if belt == 0 {
        scene.base_velocity = Vector::heading(between(-90.0, 90.0)) * between(0.0, 1500.0);
    }
    scene
}

/// 0 for the engine's mix of two moves, 1 for a whole move, 2 for anything else.
fn classify(
    Report {
        start,
        down,
        up,
        result,
        ..
    }: &Report,
) -> usize {
    let is_result = |origin: Vector, velocity| {
        let step_height = start.step_height + (origin.z() - start.origin.z()).max(0.0);
        *result
            == State {
                origin,
                velocity,
                step_height,
            }
    };
    let [x, y, _] = up.velocity.0;
    if is_result(down.origin, down.velocity) || is_result(up.origin, up.velocity) {
        1
    } else if is_result(up.origin, Vector([x, y, down.velocity.z()])) {
        0
    } else {
        2
    }
}

pub fn soak(args: Args) -> Result {
    let moves: u32 = args.number(0)?;
    let mut random = Rng::with_seed(args.number(1)?);
    let mut counts = [0; 3];
    for index in 1..=moves {
        let player = random_scene(&mut random).stage()?;
        let mut report = player.tick();
        // A player at rest meets nothing. Call StepMove all the same: such calls prove no layout.
        if report.step_moves == 0 {
            report = player.step(0.0, None);
        }
        counts[classify(&report)] += 1;
        if index % MOVES_PER_FRAME == 0 {
            server::frame();
        }
    }
    let [mix, whole, neither] = counts;
    println!("mock_soak: moves={moves} mix={mix} whole={whole} neither={neither}");
    Ok(())
}

fn stage(kind: &str) -> Result<(Player, Call)> {
    let alone = |world: World, body: Body| {
        world.install();
        Player::get().map(|player| player.edit(|old| *old = body))
    };
    let runner = Body::running(Vector::UP * SURFACE_GAP, Vector([400.0, 0.0, 0.0]), 0.0);
    let flat = World {
        brushes: [Brush::floor(0.0), Brush::default()],
        ..World::empty()
    };
    Ok(match kind {
        "slide" => (
            Scene::new(Obstacle::Ramp { degrees: 30.0 }, 1000.0).stage()?,
            Call::StepMove,
        ),
        "stair" => (
            Scene::new(Obstacle::Stair { height: 16.0 }, 250.0).stage()?,
            Call::StepMove,
        ),
        "air" => (
            alone(
                flat,
                Body {
                    origin: Vector::UP * 512.0,
                    flags: 0,
                    ..runner
                },
            )?,
            Call::TryPlayerMove,
        ),
        "tick" => {
            let world = World {
                gravity: GRAVITY,
                friction: 4.0,
                acceleration: 5.0,
                ..flat
            };
            (
                alone(
                    world,
                    Body {
                        buttons: runner.buttons | IN_JUMP,
                        ..runner
                    },
                )?,
                Call::Tick,
            )
        }
        _ => return Err("the kinds are slide, stair, air, tick and frame".into()),
    })
}

pub fn bench(args: Args) -> Result {
    if args.word(0) == "frame" {
        return args.number(1).map(server::repeat_frames);
    }
    let (player, call) = stage(args.word(0))?;
    player.repeat(call, args.number(1)?);
    Ok(())
}

/// `KIND N`, or `native NAME ARGS... N`.
pub fn time(args: Args) -> Result {
    let last = args.0.len() - 1;
    let count: u32 = args.number(last)?;
    let started = Instant::now();
    match args.word(0) {
        "native" => drop(plugins::call_native(&args.0[1..last], count)?),
        _ => bench(args)?,
    }
    println!(
        "mock_time: {:.1} ns per call",
        started.elapsed().as_secs_f64() * 1e9 / f64::from(count.max(1))
    );
    Ok(())
}
