//! What a move costs, over the same move on a server without the extension.

use crate::callgrind;
use crate::harness::{RULES, Setup, number_after, rules};
use crate::{median, row};

const CALLS: u32 = 10_000;
const TIMED_CALLS: u32 = 200_000;
const ROUNDS: usize = 21;

/// Boxes that miss the player only on the last axis that is tested, which is the worst case.
fn sixteen_boxes() -> String {
    let boxes =
        String::from_iter((1..=16).map(|n| format!("exempt \"-900 -900 -{n}00 900 900 -{n}0\"\n")));
    rules(&format!("* {{\n{boxes}}}"))
}

pub fn moves() {
    let plugins =
        "mock_connect 2\nmock_native NoJump_SetClientExempt 2 1\nmock_listen NoJump_OnBoostRemoved";
    let cases = [
        ("StepMove, slide", "slide", "", None, "250"),
        ("StepMove, stair", "stair", "", None, "250"),
        (
            "StepMove, nojump_boost_fix 0",
            "slide",
            "nojump_boost_fix 0",
            None,
            "80",
        ),
        (
            "StepMove, slide, 16 exempt boxes",
            "slide",
            "",
            Some(sixteen_boxes()),
            "250 + 200",
        ),
        (
            "StepMove, slide, an exemption and a listener",
            "slide",
            plugins,
            None,
            "",
        ),
        ("a move in the air", "air", "", None, "24"),
        (
            "a player's tick, nojump_vrgi 1",
            "tick",
            "nojump_vrgi 1",
            None,
            "150",
        ),
    ];
    for target in ["linux32", "linux64"] {
        for (name, kind, commands, file, limit) in cases.clone() {
            let with = file
                .into_iter()
                .fold(Setup::new(target), |setup, file| setup.file(RULES, file));
            // No frame runs after this, so the listener's queue is filled but never printed.
            let warm_up =
                format!("{commands}\nmock_ramp 30 1000\nmock_hop 0 400\nmock_hibernate 1");
            let setups = [with, Setup::new(target).without_extension()];

            let [ours, bare] = setups
                .clone()
                .map(|setup| callgrind::count(setup, &warm_up, kind, CALLS).instructions);
            let instructions = (ours - bare) as f64 / f64::from(CALLS);

            let mut servers = setups.map(Setup::start);
            servers
                .iter_mut()
                .for_each(|server| drop(server.run(&warm_up)));
            let timing = format!("mock_time {kind} {TIMED_CALLS}");
            let nanoseconds = median((0..ROUNDS).map(|_| {
                let [ours, bare] = servers
                    .each_mut()
                    .map(|server| number_after(&server.run(&timing), "mock_time:"));
                ours - bare
            }));
            let limit = if limit.is_empty() {
                String::new()
            } else {
                format!("{limit} instr.")
            };
            row(
                &format!("{target}: {name}"),
                &format!("+{instructions:.0} instr., {nanoseconds:+.0} ns"),
                &limit,
            );
        }
    }
}
