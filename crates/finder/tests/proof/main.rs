//! The proofs of the layout, without a server.

#[path = "../../../../tests/vectors/mod.rs"]
mod vectors;

use nojump_finder::proof::{Layout, Proof, Snapshot, TickEvidence, TraceWords, Vectors, Views};
use nojump_formats::gamedata::keys;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use vectors::{Recorded, State};

const fn layout(velocity: usize, step_height: usize, origin: usize) -> Layout {
    Layout {
        player: 4,
        move_data: 8,
        vectors: Vectors { origin, velocity },
        step_height,
        trace_plane: 24,
    }
}

const CSS_2024: Layout = layout(64, 100, 152);
const CSS_2025: Layout = layout(68, 104, 156);

/// Speeds such as a player's maximum fill the rest, so that wrong offsets find plausible numbers.
fn snapshot(at: Layout, state: State) -> Snapshot {
    let mut words: Snapshot = std::array::from_fn(|word| [0.0, 250.0, 0.0, 0.0, 400.0][word % 5]);
    words[at.vectors.origin / 4..][..3].copy_from_slice(&state.origin);
    words[at.vectors.velocity / 4..][..3].copy_from_slice(&state.velocity);
    words[at.step_height / 4] = state.step_height;
    words
}

fn views(at: Layout, it: &Recorded) -> Views {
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
        moments: [
            within(it.start),
            within(it.down),
            within(it.up),
            snapshot(at, it.vanilla),
        ],
    }
}

fn observe_views(proof: &mut Proof, views: Views, it: &Recorded) -> Option<&'static str> {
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
    proof.player.settle(4);
    proof.observe_step(&[views], &dest, &trace);
    proof.doubt()
}

/// Gives the key that is in doubt afterwards.
fn observe(proof: &mut Proof, game: Layout, it: &Recorded) -> Option<&'static str> {
    observe_views(proof, views(game, it), it)
}

#[test]
fn one_ramp_proves_right_gamedata() {
    let mut proof = Proof::new(CSS_2025);
    assert_eq!(observe(&mut proof, CSS_2025, &vectors::all()[0]), None);
    assert_eq!(proof.complete(), Some(CSS_2025));
}

#[test]
fn no_healthy_call_counts_against_right_gamedata() {
    for it in vectors::all() {
        assert_eq!(
            observe(&mut Proof::new(CSS_2025), CSS_2025, it),
            None,
            "{}",
            it.name
        );
    }
}

#[test]
fn the_2025_update_is_found_in_a_few_calls() {
    let mut proof = Proof::new(CSS_2024);
    let ramp = &vectors::all()[0];
    assert_ne!(observe(&mut proof, CSS_2025, ramp), None);
    assert_eq!(
        proof.vectors.proven(),
        None,
        "one call must not overrule gamedata"
    );
    (0..4).for_each(|_| _ = observe(&mut proof, CSS_2025, ramp));
    assert_eq!(proof.complete(), Some(CSS_2025));
}

#[test]
fn one_ramp_proves_the_other_layout_that_the_game_may_have() {
    let mut proof = Proof::new(CSS_2025);
    proof.vectors.alternative = CSS_2024.vectors;
    proof.step_height.alternative = CSS_2024.step_height;
    assert_eq!(observe(&mut proof, CSS_2024, &vectors::all()[0]), None);
    assert_eq!(proof.complete(), Some(CSS_2024));
}

#[test]
fn a_field_with_a_twin_is_never_proven() {
    let mut complaints = 0;
    let mut proof = Proof::new(CSS_2025);
    for it in vectors::all() {
        let mut views = views(CSS_2025, it);
        for view in &mut views.moments {
            view.copy_within(17..20, 60);
        }
        complaints += usize::from(observe_views(&mut proof, views, it).is_some());
    }
    assert_eq!(proof.vectors.proven(), None);
    assert!(
        complaints > 500,
        "it must not pass for active: {complaints}"
    );
    assert_eq!(proof.fault(), None, "an ambiguous move is no evidence");
}

#[test]
fn a_step_height_that_is_nowhere_is_reported() {
    let mut proof = Proof::new(CSS_2025);
    for it in vectors::all() {
        let mut views = views(CSS_2025, it);
        views.moments[3][26] = views.moments[0][26];
        observe_views(&mut proof, views, it);
    }
    assert!(proof.vectors.proven().is_some() && proof.fault() == Some(keys::STEP_HEIGHT));
}

fn tick(proof: &mut Proof, end: State) -> TickEvidence {
    let start = vectors::all()[1].start;
    let snapshots = [start, end].map(|state| snapshot(CSS_2025, state));
    proof.observe_tick(&start.motion(), &snapshots)
}

#[test]
fn a_tick_proves_or_repairs_the_origin_and_velocity() {
    let end = vectors::all()[1].down;
    assert_eq!(tick(&mut Proof::new(CSS_2025), end), TickEvidence::Proves);

    let mut proof = Proof::new(layout(64, 104, 156));
    assert_eq!(tick(&mut proof, end), TickEvidence::Against(keys::VELOCITY));
    assert_eq!(
        (proof.vectors.proven(), proof.doubt()),
        (None, Some(keys::VELOCITY))
    );
    tick(&mut proof, end);
    assert_eq!(tick(&mut proof, end), TickEvidence::Proves);
    assert_eq!(proof.vectors.proven(), Some(CSS_2025.vectors));
}

#[test]
fn a_call_that_moves_nothing_is_not_process_movement() {
    let mut proof = Proof::new(CSS_2025);
    assert_eq!(
        tick(&mut proof, vectors::all()[1].start),
        TickEvidence::None
    );
    assert_eq!(proof.vectors.proven(), None);
    observe(&mut proof, CSS_2025, &vectors::all()[0]);
    assert_eq!(
        tick(&mut proof, vectors::all()[1].start),
        TickEvidence::None
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Default::default() })]

    #[test]
    fn whatever_gamedata_says_only_the_truth_is_proven(
        errors in prop::array::uniform4(prop_oneof![Just(0), -1..=1_isize, -6..=8_isize]),
        first in 0..590_usize,
    ) {
        let wrong = |offset: usize, which: usize| offset.strict_add_signed(errors[which] * 4);
        let expected = Layout { trace_plane: wrong(24, 3), ..layout(wrong(68, 0), wrong(104, 1), wrong(156, 2)) };
        let mut proof = Proof::new(expected);
        for it in &vectors::all()[first..][..10] {
            observe(&mut proof, CSS_2025, it);
        }
        prop_assert!(proof.vectors.proven().is_none_or(|found| found == CSS_2025.vectors));
        prop_assert!(proof.step_height.proven().is_none_or(|found| found == 104));
        prop_assert!(proof.trace_plane.proven().is_none_or(|found| found == 24));
    }
}
