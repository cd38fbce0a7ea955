//! The proofs of the layout, without a server.

#[path = "../../../../tests/vectors/mod.rs"]
mod vectors;

use nojump_finder::proof::{
    Evidence, MotionFields, Snapshot, StepCall, StepFields, StepProof, TickFields, TickProof,
    TraceWords, Views,
};
use nojump_formats::gamedata::keys;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use vectors::{Recorded, State};

const fn layout(velocity: usize, step_height: usize, origin: usize) -> StepFields {
    StepFields {
        motion: MotionFields {
            move_data: 8,
            origin,
            velocity,
        },
        step_height,
        trace_plane: 24,
    }
}

const CSS_2024: StepFields = layout(64, 100, 152);
const CSS_2025: StepFields = layout(68, 104, 156);

/// Speeds such as a player's maximum fill the rest, so that wrong offsets find plausible numbers.
fn snapshot(at: StepFields, state: State) -> Snapshot {
    let mut words: Snapshot = std::array::from_fn(|word| [0.0, 250.0, 0.0, 0.0, 400.0][word % 5]);
    words[at.motion.origin / 4..][..3].copy_from_slice(&state.origin);
    words[at.motion.velocity / 4..][..3].copy_from_slice(&state.velocity);
    words[at.step_height / 4] = state.step_height;
    words
}

fn views(at: StepFields, it: &Recorded) -> Views {
    let within = |state| {
        snapshot(
            at,
            State {
                step_height: it.start.step_height,
                ..state
            },
        )
    };
    Views {
        pointer: 8,
        address: 0x1000,
        start: within(it.start),
        down: within(it.down),
        up: within(it.up),
        end: snapshot(at, it.vanilla),
    }
}

fn observe_views(proof: &mut StepProof, views: Views, it: &Recorded) -> Evidence {
    let mut dest = it.start.origin;
    (0..2).for_each(|axis| dest[axis] += it.start.velocity[axis] * it.frametime);
    let z = it.drop.normal_z;
    let normal = if z == 0.0 {
        [0.0; 3]
    } else {
        [-(1.0 - z * z).sqrt(), 0.0, z]
    };
    let mut trace: TraceWords = [0.0; _];
    trace[..9].copy_from_slice([it.up.origin, it.drop.end, normal].as_flattened());
    proof.observe(&StepCall {
        dest,
        blocks: &[views],
        trace: &trace,
    })
}

fn observe(proof: &mut StepProof, game: StepFields, it: &Recorded) -> Evidence {
    observe_views(proof, views(game, it), it)
}

#[test]
fn one_ramp_proves_right_gamedata() {
    let mut proof = StepProof::new(CSS_2025);
    assert_eq!(
        observe(&mut proof, CSS_2025, &vectors::all()[0]),
        Evidence::Fits
    );
    assert_eq!(proof.complete(), Some(CSS_2025));
}

#[test]
fn no_healthy_call_counts_against_right_gamedata() {
    for it in vectors::all() {
        assert_eq!(
            observe(&mut StepProof::new(CSS_2025), CSS_2025, it),
            Evidence::Fits,
            "{}",
            it.name
        );
    }
}

#[test]
fn the_2025_update_is_found_in_a_few_calls() {
    let mut proof = StepProof::new(CSS_2024);
    let ramp = &vectors::all()[0];
    assert_ne!(observe(&mut proof, CSS_2025, ramp), Evidence::Fits);
    assert_eq!(
        proof.motion.proven(),
        None,
        "one call must not overrule gamedata"
    );
    (0..4).for_each(|_| _ = observe(&mut proof, CSS_2025, ramp));
    assert_eq!(proof.complete(), Some(CSS_2025));
}

#[test]
fn a_field_with_a_twin_is_never_proven() {
    let mut complaints = 0;
    let mut proof = StepProof::new(CSS_2025);
    for it in vectors::all() {
        let mut views = views(CSS_2025, it);
        for view in [
            &mut views.start,
            &mut views.down,
            &mut views.up,
            &mut views.end,
        ] {
            view.copy_within(17..20, 60);
        }
        complaints += usize::from(observe_views(&mut proof, views, it) != Evidence::Fits);
    }
    assert_eq!(proof.motion.proven(), None);
    assert!(complaints > 500, "{complaints}");
}

#[test]
fn a_step_height_that_is_nowhere_is_reported() {
    let mut proof = StepProof::new(CSS_2025);
    for it in vectors::all() {
        let mut views = views(CSS_2025, it);
        views.end[26] = views.start[26];
        observe_views(&mut proof, views, it);
    }
    assert!(proof.motion.proven().is_some() && proof.step_height_is_lost());
}

#[test]
fn a_tick_proves_or_repairs_the_origin_and_velocity() {
    let it = &vectors::all()[1];
    let right = TickFields {
        origin: 156,
        velocity: 68,
    };
    let tick = |proof: &mut TickProof| {
        proof.observe(
            &it.start.motion(),
            &snapshot(CSS_2025, it.start),
            &snapshot(CSS_2025, it.down),
        )
    };

    let mut proof = TickProof::new(right);
    assert_eq!(
        (tick(&mut proof), proof.proven()),
        (Evidence::Fits, Some(right))
    );

    let mut proof = TickProof::new(TickFields {
        velocity: 64,
        ..right
    });
    assert_eq!(
        (tick(&mut proof), proof.proven()),
        (Evidence::Against(keys::VELOCITY), None)
    );
    (0..2).for_each(|_| _ = tick(&mut proof));
    assert_eq!(proof.proven(), Some(right));
}

#[test]
fn a_call_that_moves_nothing_is_not_process_movement() {
    let start = vectors::all()[1].start;
    let mut proof = TickProof::new(TickFields {
        origin: 156,
        velocity: 68,
    });
    proof.observe(
        &start.motion(),
        &snapshot(CSS_2025, start),
        &snapshot(CSS_2025, start),
    );
    assert_eq!(proof.proven(), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Default::default() })]

    #[test]
    fn whatever_gamedata_says_only_the_truth_is_proven(
        errors in prop::array::uniform4(prop_oneof![Just(0), -1..=1_isize, -6..=8_isize]),
        first in 0..590_usize,
    ) {
        let wrong = |offset: usize, which: usize| offset.strict_add_signed(errors[which] * 4);
        let expected = StepFields { trace_plane: wrong(24, 3), ..layout(wrong(68, 0), wrong(104, 1), wrong(156, 2)) };
        let mut proof = StepProof::new(expected);
        for it in &vectors::all()[first..][..10] {
            observe(&mut proof, CSS_2025, it);
        }
        prop_assert!(proof.motion.proven().is_none_or(|found| found == CSS_2025.motion));
        prop_assert!(proof.step_height.proven().is_none_or(|found| found == 104));
        prop_assert!(proof.trace_plane.proven().is_none_or(|found| found == 24));
    }
}
