//! What the fix does to a move.

use crate::callgrind;
use crate::harness::{RULES, Setup, every_build, every_target, number_after, rules, states};
use crate::vectors::{self, State};

fn speeds(state: State) -> [f32; 3] {
    [state.horizontal_speed(), state.velocity[2], state.speed()].map(f32::trunc)
}

#[test]
fn every_build_gives_the_vectors_bit_for_bit_from_the_first_move() {
    for setup in every_build() {
        let mut server = setup.start();
        server.assert_replay(true);
        server.run("nojump_boost_fix 0");
        server.assert_replay(false);
        assert_eq!(server.errors(), "");
    }
}

#[test]
fn any_vector_can_be_the_first_move() {
    let mut server = Setup::default().start();
    let replay = format!(
        "sm exts reload 1\nmock_replay \"{}\"",
        server.path("one.jsonl").display()
    );
    for (line, known) in vectors::TEXT.lines().zip(vectors::all()) {
        server.write("one.jsonl", line);
        assert_eq!(server.state(&replay), known.momentum, "{}", known.name);
    }
}

#[test]
fn both_tables_of_the_old_plugins_readme_hold() {
    let mut server = Setup::default().start();
    assert_eq!(
        speeds(server.state("mock_ramp 30 1000")),
        [750.0, 433.0, 866.0]
    );
    let jump = server.state("mock_ramp 30 1000 jump");
    assert_eq!(speeds(jump), [880.0, 508.0, 1017.0]);
    server.run("nojump_boost_fix 0");
    assert_eq!(
        speeds(server.state("mock_ramp 30 1000")),
        [1000.0, 433.0, 1089.0]
    );
    assert_eq!(server.state("mock_ramp 30 1000 jump"), jump);
}

#[test]
fn ramps_give_a_plain_slide_at_every_tick_rate() {
    let mut server = Setup::default().start();
    for ticks in ["66.67", "100", "128"] {
        for degrees in (5..=60_u8).step_by(5) {
            for speed in [250.0, 1000.0, 3000.0] {
                let state = server.state(&format!(
                    "mock_tickrate {ticks}\nmock_ramp {degrees} {speed}"
                ));
                let (sin, cos) = f32::from(degrees).to_radians().sin_cos();
                let slides = speed * sin * cos > 140.0 || cos < 0.7;
                let wanted = if slides {
                    [speed * cos * cos, 0.0, speed * sin * cos]
                } else {
                    [speed, 0.0, 0.0]
                };
                let is_close =
                    (0..3).all(|axis| (state.velocity[axis] - wanted[axis]).abs() < 0.05);
                assert!(
                    is_close,
                    "{ticks} ticks, {degrees} degrees, {speed} u/s: {state:?}"
                );
            }
        }
    }
}

#[test]
fn stairs_and_walls_are_as_the_engine_has_them() {
    let moves = "mock_stair 1 250\nmock_stair 16 250 yaw=36.87\nmock_stair 18 3000\nmock_stair 19 250\nmock_wall 800 yaw=45";
    let fixed = states(&Setup::default().start().run(moves));
    assert_eq!(
        fixed,
        states(&Setup::default().without_extension().start().run(moves))
    );
    assert_eq!(
        fixed
            .iter()
            .map(|state| state.step_height.round())
            .collect::<Vec<_>>(),
        [1.0, 16.0, 18.0, 0.0, 0.0]
    );
}

#[test]
fn swimmers_and_boosted_players_lose_only_the_boost() {
    let mut server = Setup::default().start();
    server.run("nojump_keep_boosters 0");
    assert_eq!(
        speeds(server.state("mock_booster 30 700 0 300")),
        [750.0, 433.0, 866.0]
    );
    // The printed velocity leaves base velocity out.
    assert_eq!(
        speeds(server.state("mock_ramp 30 400 base=600,0,0"))[..2],
        [150.0, 433.0]
    );
    let swim = server.state("mock_ramp 30 1000 water vz=-60");
    server.run("nojump_boost_fix 0");
    let boosted_swim = server.state("mock_ramp 30 1000 water vz=-60");
    assert_eq!(swim.velocity[2], boosted_swim.velocity[2]);
    assert!(
        swim.speed() < 1000.0 && boosted_swim.speed() > 1050.0,
        "{swim:?} {boosted_swim:?}"
    );
}

#[test]
fn a_million_varied_moves_never_switch_it_off() {
    for setup in every_target() {
        let mut server = setup.start();
        server.expect("nojump_keep_boosters 0\nmock_soak 500000 1", &["neither=0"]);
        // Proven afresh, and far from the centre, with TryPlayerMove replaced as MomSurfFix does.
        server.run("sm exts reload 1\nmock_hook detour TryPlayerMove\nmock_ramp 30 1000 at=16000,-16000,16000 yaw=20");
        server.expect("mock_soak 500000 2", &["mix=0", "neither=0"]);
        let status = server.expect_status(&["Fix: active"]);
        assert!(!status.contains("left to"), "{status}");
        assert_eq!(server.errors(), "");
    }
}

#[test]
fn whichever_moves_come_first_right_gamedata_is_proven_at_once() {
    let mut server = Setup::default().start();
    server.run("nojump_keep_boosters 0");
    let mut unfixed = 0.0;
    for seed in 0..200 {
        let soak = server.expect(
            &format!("sm exts reload 1\nmock_soak 40 {seed}"),
            &["neither=0"],
        );
        unfixed += number_after(&soak, "mix=");
    }
    assert_eq!(unfixed, 0.0);
    assert_eq!(server.errors(), "");
}

#[test]
fn every_compiler_and_option_gives_a_library_that_can_be_detoured() {
    for target in ["linux32", "linux64"] {
        for compiler in ["g++", "clang++"] {
            for level in 0..=3 {
                for pic in 0..=1 {
                    let setup = Setup::new(target)
                        .variable("MOCK_CXX", compiler)
                        .variable("MOCK_OPT", level);
                    setup.variable("MOCK_PIC", pic).start().assert_replay(true);
                }
            }
        }
    }
}

#[test]
fn a_stack_that_is_aligned_to_4_bytes_is_fine() {
    for target in ["linux32", "windows32"] {
        let mut server = Setup::new(target)
            .variable("MOCK_STACK_ALIGNMENT", 4)
            .start();
        server.assert_replay(true);
        assert_eq!(
            server.state("nojump_vrgi 1\nmock_hop 0 400").velocity[0],
            200.0
        );
    }
}

#[test]
fn no_move_allocates_locks_or_calls_the_system() {
    let everything = "nojump_vrgi 1\nnojump_log 1\nmock_connect 2\nmock_native NoJump_SetClientExempt 2 1\n\
        mock_listen NoJump_OnBoostRemoved\nmock_listen NoJump_OnLanding\nmock_hibernate 1";
    for target in ["linux32", "linux64"] {
        for kind in ["slide", "stair", "air", "tick"] {
            let setup =
                Setup::new(target).file(RULES, rules("* {\nexempt \"900 900 900 999 999 999\"\n}"));
            // From the very first move, so the proof is counted too.
            let counts = callgrind::count(setup, everything, kind, 3000);
            assert_eq!(
                (
                    counts.heap_calls,
                    counts.atomic_operations,
                    counts.system_calls
                ),
                (0, 0, 0),
                "{target} {kind}"
            );
        }
    }
}
