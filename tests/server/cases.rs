//! The calls whose cost is measured, for the benchmark and for the budgets' test.

use crate::callgrind;
use crate::harness::{RULES, Setup, rules};

pub struct Case {
    pub name: &'static str,
    /// What `mock_bench` is to repeat.
    pub kind: &'static str,
    commands: &'static str,
    has_boxes: bool,
    /// In added instructions.
    pub budget: Option<u32>,
}

const fn case(
    name: &'static str,
    kind: &'static str,
    commands: &'static str,
    budget: Option<u32>,
) -> Case {
    Case {
        name,
        kind,
        commands,
        has_boxes: false,
        budget,
    }
}

const PLUGINS: &str =
    "mock_connect 2\nmock_native NoJump_SetClientExempt 2 1\nmock_listen NoJump_OnBoostRemoved";

pub const CASES: [Case; 9] = [
    case("a frame", "frame", "", Some(100)),
    case("a move in the air", "air", "", Some(2)),
    case("StepMove, slide", "slide", "", Some(200)),
    case("StepMove, stair", "stair", "", Some(200)),
    case(
        "StepMove, nojump_boost_fix 0",
        "slide",
        "nojump_boost_fix 0",
        Some(40),
    ),
    Case {
        has_boxes: true,
        ..case("StepMove, slide, 16 exempt boxes", "slide", "", Some(450))
    },
    case(
        "StepMove, slide, an exemption and a listener",
        "slide",
        PLUGINS,
        None,
    ),
    case(
        "StepMove, slide, nojump_log 1",
        "slide",
        "nojump_log 1",
        None,
    ),
    case(
        "a player's tick, nojump_vrgi 1",
        "tick",
        "nojump_vrgi 1",
        Some(150),
    ),
];

impl Case {
    /// With the extension, and without.
    pub fn setups(&self, target: &'static str) -> [Setup; 2] {
        // They miss the player only on the last axis that is tested, which is the worst case.
        let boxes = (1..=16).map(|n| format!("exempt \"-900 -900 -{n}00 900 900 -{n}0\"\n"));
        let mut with = Setup::new(target);
        if self.has_boxes {
            with = with.file(
                RULES,
                rules(&format!("* {{\n{}}}", String::from_iter(boxes))),
            );
        }
        [with, Setup::new(target).without_extension()]
    }

    /// No frame runs after moves, so a listener's queue is filled but never printed.
    pub fn warm_up(&self) -> String {
        let hibernates = u8::from(self.kind != "frame");
        format!(
            "{}\nmock_ramp 30 1000\nmock_hop 0 400\nmock_hibernate {hibernates}",
            self.commands
        )
    }

    pub fn added_instructions(&self, target: &'static str) -> f64 {
        const CALLS: u32 = 10_000;
        let count = |setup| callgrind::count(setup, &self.warm_up(), self.kind, CALLS).instructions;
        let [ours, bare] = self.setups(target).map(count);
        (ours - bare) as f64 / f64::from(CALLS)
    }
}
