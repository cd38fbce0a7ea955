//! Hooks leave no trace: in arguments, backtraces and exceptions, or when plugins act within a move.

use nojump_formats::gamedata::{self, keys};
use nojump_formats::platform::Platform;

use crate::callgrind;
use crate::harness::{CUSTOM_GAMEDATA, RULES, Setup, every_target, number_after, rules, states};
use crate::landing::is_halved;

const FUNCTIONS: [&str; 3] = ["StepMove", "TryPlayerMove", "ProcessMovement"];
/// Each leaves the hooks in another mode.
const MODES: [&str; 3] = [
    "nojump_boost_fix 1\nnojump_vrgi 1\nsm exts reload 1",
    "mock_ramp 30 1000\nmock_hop 0 400",
    "nojump_boost_fix 0\nnojump_vrgi 0",
];

#[test]
fn added_arguments_reach_the_game_in_every_mode() {
    for setup in every_target() {
        // The game checks them.
        let mut server = setup.variable("MOCK_EXTRA_ARGUMENTS", 1).start();
        for (mode, is_on) in MODES.into_iter().zip([true, true, false]) {
            server.after(mode, is_on);
            assert_eq!(is_halved(&mut server, "0", ""), is_on);
        }
        server.after("nojump_boost_fix 1\nmock_hook supersede StepMove", false);
    }
}

#[test]
fn a_backtrace_has_the_same_callers_as_without_us() {
    for target in ["linux32", "linux64", "windows64"] {
        let [mut ours, mut bare] =
            [Setup::new(target), Setup::new(target).without_extension()].map(Setup::start);
        for mode in MODES {
            for function in FUNCTIONS {
                let [ours, bare] = [&mut ours, &mut bare].map(|server| {
                    let output = server.run(&format!(
                        "{mode}\nmock_inside {function} backtrace\nmock_ramp 30 1000"
                    ));
                    let frames = output
                        .lines()
                        .filter(|line| line.starts_with("frame: ") && !line.contains("nojump"));
                    Vec::from_iter(frames.map(String::from))
                });
                assert!(bare.len() > 4, "{bare:?}");
                assert_eq!(ours, bare, "{target} {function}\n{mode}");
            }
        }
    }
}

#[test]
fn an_exception_passes_through_and_the_next_move_is_fixed() {
    for setup in every_target() {
        let mut server = setup.start();
        for mode in &MODES[..2] {
            for function in FUNCTIONS {
                server.expect(
                    &format!("{mode}\nmock_inside {function} throw\nmock_ramp 30 1000"),
                    &["caught the exception"],
                );
                server.after("", true);
            }
        }
    }
}

#[test]
fn a_plugin_may_do_anything_within_a_move() {
    for setup in every_target() {
        let mut server = setup.start();
        for mode in &MODES[..2] {
            for function in FUNCTIONS {
                for deed in [
                    "sm nojump status",
                    "sm nojump reload",
                    "mock_native NoJump_SetClientLandingRule 1 2",
                ] {
                    server.after(&format!("{mode}\nmock_inside {function} {deed}"), true);
                }
                // That move may go either way, but is whole.
                for deed in ["reenter", "sm exts reload 1", "sm exts unload 1"] {
                    server.run(&format!("{mode}\nmock_inside {function} {deed}"));
                    server.fixes_ramp();
                    server.after("sm exts load nojump_boost_fix", true);
                }
            }
        }
    }
}

#[test]
fn a_log_hook_may_call_natives_kick_and_unload() {
    let mut server = Setup::default().start();
    server.write(RULES, rules("surf_mock maybe"));
    server.expect(
        "mock_on_log mock_native NoJump_IsActive 0\nchangelevel surf_mesa",
        &["NoJump_IsActive = 1"],
    );
    server.run("mock_on_log\nchangelevel surf_mock\nmock_connect 2\nmock_native NoJump_SetClientExempt 2 1");
    server.write(RULES, rules("surf_mock perhaps"));
    server.run("mock_on_log mock_disconnect 2\nsm nojump reload\nmock_on_log");
    server.expect(
        "mock_connect 2\nmock_native NoJump_IsClientExempt 2",
        &["= 0"],
    );
    server.write(RULES, rules("a|b on\nc|d on"));
    server.after(
        "mock_on_log sm exts unload 1\nsm nojump reload\nmock_on_log",
        false,
    );
}

#[test]
fn a_wrong_candidate_comes_and_goes_while_another_thread_runs_it() {
    let stale = gamedata::snippet(
        "cstrike",
        Platform::Linux,
        &[(keys::STEP_MOVE, 56), (keys::TRY_PLAYER_MOVE, 34)],
        &[],
    );
    let setup = Setup::default().unrecognisable();
    let mut server = setup.file(CUSTOM_GAMEDATA, stale).start();
    for slot in [56, 34] {
        let rounds = "sm exts reload 1\nmock_ramp 30 1000\n".repeat(200);
        let output = server.run(&format!("mock_thread {slot}\n{rounds}mock_thread stop"));
        assert!(number_after(&output, "calls=") > 0.0);
        assert_eq!(states(&output), [crate::vectors::all()[0].momentum; 200]);
    }
}

#[test]
fn a_neighbour_that_comes_and_goes_makes_no_move_dearer() {
    let round = "mock_hook vtable TryPlayerMove\nmock_unhook vtable TryPlayerMove\nmock_hook detour StepMove\nmock_unhook detour StepMove\n";
    let [few, many] = [1, 30].map(|rounds| {
        let commands = format!(
            "{}mock_ramp 30 1000\nmock_hibernate 1",
            round.repeat(rounds)
        );
        callgrind::count(Setup::default(), &commands, "air", 100).instructions
    });
    assert_eq!(few, many);
}
