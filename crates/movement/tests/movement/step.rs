use nojump_movement::step::{Motion, SLIDE_SPEED, Step, Vector, Verdict, is_ground, is_pushing};
use proptest::prelude::*;

use crate::vectors::{self, State};

/// The verdict on the engine's result, and the result once settled.
fn settle(
    start: State,
    down: Motion,
    up: Motion,
    mut result: State,
    normal_z: f32,
) -> (Verdict, State) {
    let mut step = Step {
        start: &start.motion(),
        start_step_height: &start.step_height,
        down: &down,
        up: &up,
        origin: &mut result.origin,
        velocity: &mut result.velocity,
        step_height: &mut result.step_height,
    };
    let verdict = step.verdict(|| is_ground(normal_z));
    step.settle(verdict);
    (verdict, result)
}

fn fixed(start: State, down: Motion, up: Motion, engine: State, normal_z: f32) -> State {
    let (verdict, result) = settle(start, down, up, engine, normal_z);
    assert_ne!(verdict, Verdict::Unexplained);
    result
}

#[test]
fn a_game_that_gives_no_boost_is_left_alone() {
    for it in vectors::all() {
        let (down, up) = (it.down.motion(), it.up.motion());
        assert_eq!(
            fixed(it.start, down, up, it.momentum, it.drop.normal_z),
            it.momentum,
            "{}",
            it.name
        );
    }
}

#[test]
fn only_a_strong_push_along_the_move_counts() {
    for (base, velocity, pushes) in [
        ([220.0, 0.0, 0.0], [470.0, 0.0, 0.0], true),
        ([150.01, 0.0, 0.0], [900.0, 0.0, 0.0], true),
        ([150.0, 0.0, 0.0], [900.0, 0.0, 0.0], false),
        ([0.0, -2000.0, 0.0], [0.0, -2250.0, 500.0], true),
        ([0.0, 400.0, 0.0], [3000.0, 400.0, 0.0], false),
        ([-500.0, 0.0, 0.0], [900.0, 0.0, 0.0], false),
        ([0.0, 0.0, 900.0], [900.0, 0.0, 900.0], false),
        ([500.0, 0.0, 0.0], [0.0; 3], false),
        ([f32::NAN, 0.0, 0.0], [900.0, 0.0, 0.0], false),
    ] {
        assert_eq!(
            is_pushing(&base, &velocity),
            pushes,
            "{base:?} {velocity:?}"
        );
    }
}

#[test]
fn every_vector_ends_as_in_momentum_mod() {
    for it in vectors::all() {
        let result = fixed(
            it.start,
            it.down.motion(),
            it.up.motion(),
            it.vanilla,
            it.drop.normal_z,
        );
        assert_eq!(result, it.momentum, "{}", it.name);
    }
}

#[test]
fn a_result_that_someone_changed_is_left_alone() {
    let it = &vectors::all()[0];
    let judge = |engine| settle(it.start, it.down.motion(), it.up.motion(), engine, 1.0).0;
    let moved = |by: f32| State {
        origin: [it.vanilla.origin[0] + by, 0.0, 5.0],
        ..it.vanilla
    };
    assert_eq!(
        judge(State {
            velocity: [900.0, 0.0, 433.0],
            ..it.vanilla
        }),
        Verdict::Unexplained
    );
    assert_eq!(judge(moved(64.0)), Verdict::Unexplained);
    assert_eq!(judge(moved(f32::NAN)), Verdict::Unexplained);
    assert_eq!(
        judge(moved(0.001)),
        Verdict::TakeDown,
        "rounding is not a change"
    );
}

/// A move that slides along a plane, or meets nothing, and so gains no speed.
fn trial(start: State) -> impl Strategy<Value = Motion> {
    let plane = prop::option::of((0.0..std::f32::consts::TAU, 0.0..1.57_f32));
    (plane, prop_oneof![Just(0.0), Just(1.0), 0.0..1.0_f32]).prop_map(move |(plane, fraction)| {
        let normal: Vector = plane.map_or([0.0; 3], |(yaw, tilt)| {
            [yaw.cos() * tilt.sin(), yaw.sin() * tilt.sin(), tilt.cos()]
        });
        let into: f32 = (0..3).map(|axis| normal[axis] * start.velocity[axis]).sum();
        let velocity: Vector =
            std::array::from_fn(|axis| start.velocity[axis] - into * normal[axis]);
        Motion {
            origin: std::array::from_fn(|axis| {
                start.origin[axis] + velocity[axis] * 0.015 * fraction
            }),
            velocity,
        }
    })
}

fn step() -> impl Strategy<Value = (State, Motion, Motion)> {
    (
        prop::array::uniform3(-16000.0..16000.0_f32),
        prop::array::uniform3(-3500.0..3500.0_f32),
    )
        .prop_map(|(origin, velocity)| State {
            origin,
            velocity,
            step_height: 0.0,
        })
        .prop_flat_map(|start| (Just(start), trial(start), trial(start)))
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_result_is_one_whole_move_and_never_faster((start, down, up) in step(), normal_z in 0.0..1.0_f32) {
        let reach = |motion: Motion| (0..2).map(|axis| (motion.origin[axis] - start.origin[axis]).powi(2)).sum::<f32>();
        let engine_chose_up = is_ground(normal_z) && reach(up) >= reach(down);
        let Motion { origin, velocity: [x, y, _] } = if engine_chose_up { up } else { down };
        let engine = State { origin, velocity: [x, y, down.velocity[2]], step_height: 0.0 };

        let result = fixed(start, down, up, engine, normal_z);
        let keeps_up = engine_chose_up && down.velocity[2] <= SLIDE_SPEED;
        prop_assert_eq!(result.motion(), if keeps_up { up } else { down });
        prop_assert!(result.speed() <= start.speed() * 1.00001);
    }

    #[test]
    fn a_push_counts_by_its_part_along_the_move(
        yaw in 0.0..6.3_f32, speed in 1.0..5000.0_f32, along in -900.0..900.0_f32, across in -900.0..900.0_f32,
    ) {
        prop_assume!((along - 150.0).abs() > 0.01);
        let (sin, cos) = yaw.sin_cos();
        let base = [along * cos - across * sin, along * sin + across * cos, across];
        prop_assert_eq!(is_pushing(&base, &[speed * cos, speed * sin, along]), along > 150.0);
    }
}
