//! Seeing what the fix would change, and steering it from the console and from plugins.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{RULES, Server, Setup, every_target, rules};

fn logged(server: &Server) -> Vec<Value> {
    let log = fs::read_to_string(server.path("addons/sourcemod/logs/nojump_boost_fix.jsonl"))
        .unwrap_or_default();
    Vec::from_iter(log.lines().map(|line| serde_json::from_str(line).unwrap()))
}

/// One boost kept for each reason, in their order, and then one removed.
const EVERY_OUTCOME: &str = "nojump_boost_fix 0\nmock_ramp 30 1000\nnojump_boost_fix 1\n\
    sm nojump map off\nmock_ramp 30 1000\nsm nojump map on\n\
    mock_native NoJump_SetClientExempt 1 1\nmock_ramp 30 1000\nmock_native NoJump_SetClientExempt 1 0\n\
    mock_ramp 30 1000 at=5000,0,0\nmock_booster 30 700 0 300\nmock_stair 16 250\nmock_ramp 30 1000";

fn with_a_box(setup: Setup) -> Server {
    setup
        .file(
            RULES,
            rules("surf_mock {\nexempt \"4000 -9.5 -9 6000 9 9\"\n}"),
        )
        .start()
}

#[test]
fn each_map_ends_with_one_line_in_the_log() {
    for setup in every_target() {
        let mut server = with_a_box(setup);
        server.run(&format!("nojump_log 1\n{EVERY_OUTCOME}"));
        server.expect(
            "sm nojump spots",
            &[
                "surf_mock: 1 boost removed; kept: off 1, rule 1, client 1, box 1, booster 1",
                "setpos 4979.00 0.00 0.03; setang 0 0 0",
            ],
        );
        server.run("changelevel surf_mesa\nsm exts unload 1\nchangelevel surf_ski_2\nnojump_log 0\nchangelevel surf_mesa");
        let lines = logged(&server);
        assert_eq!(
            Vec::from_iter(lines.iter().map(|line| &line["map"])),
            ["surf_mock", "surf_mesa"]
        );
        assert_eq!(
            lines[0]["kept"],
            json!({"off": 1, "rule": 1, "client": 1, "box": 1, "booster": 1})
        );
        let busiest = &lines[0]["spots"][0];
        assert_eq!(
            [
                &lines[0]["removed"],
                &lines[0]["step_moves"],
                &busiest["removed"]
            ],
            [1, 7, 1]
        );
        assert_eq!(
            [
                &busiest["speed_with_boost"],
                &busiest["speed_without_boost"]
            ],
            [1090.0, 866.0]
        );
        assert_eq!(
            [&lines[1]["removed"], &lines[1]["spots"]],
            [&json!(0), &json!([])]
        );
    }
}

#[test]
fn watching_with_the_fix_off_changes_no_move() {
    let mut server = Setup::default()
        .file("cfg/server.cfg", "nojump_boost_fix 0\nnojump_log 1")
        .start();
    server.assert_replay(false);
    server.expect("sm nojump exempt 1", &["Done: ", "Fix: off"]);
    server.run("sm nojump unexempt 1");
    // The fix would not change this one.
    server.expect(
        "mock_booster 30 700 0 300\nsm nojump spots",
        &["booster 1\n"],
    );
    server.run("changelevel surf_mesa");
    let boosts = crate::vectors::all()
        .iter()
        .filter(|it| it.vanilla != it.momentum && it.down.velocity[2] > 140.0);
    assert_eq!(logged(&server)[0]["kept"]["off"], boosts.count());
}

#[test]
fn plugins_hear_why_a_boost_was_kept() {
    for setup in every_target() {
        let heard =
            with_a_box(setup).run(&format!("mock_listen NoJump_OnBoostKept\n{EVERY_OUTCOME}"));
        let calls = Vec::from_iter(
            heard
                .lines()
                .filter(|line| line.starts_with("NoJump_OnBoostKept")),
        );
        let wanted = (1..=5).map(|reason| {
            format!(
                "NoJump_OnBoostKept(1, {reason}, [1000.0, 0.0, 433.0127], [750.0, 0.0, 433.0127])"
            )
        });
        assert_eq!(calls, Vec::from_iter(wanted));
    }
}

#[test]
fn a_maps_switch_acts_at_once_lasts_and_leaves_other_maps_alone() {
    for setup in every_target() {
        let mut server = setup.file(RULES, rules("surf_* off // mine")).start();
        assert!(server.after("sm nojump map ON", true).starts_with("Done: "));
        server.after("changelevel surf_mesa", false);
        server.after("changelevel surf_mock\nsm exts reload 1", true);
        server.after("sm nojump map default", false);
        assert_eq!(
            fs::read_to_string(server.path(RULES)).unwrap(),
            rules("surf_* off // mine")
        );
        assert!(
            server
                .after("sm nojump map maybe", false)
                .starts_with("Not changed: ")
        );
        server.write(RULES, "{");
        assert!(
            server
                .after("sm nojump map on", false)
                .contains("Not changed: mend the rules file")
        );
    }
}

#[test]
fn a_clients_last_spot_can_be_exempted_listed_and_removed() {
    let mut server = Setup::default().start();
    server.expect(
        "sm nojump exempt 1",
        &["Not changed: client 1 has not lost a boost"],
    );
    server.run("mock_connect 2 \"Ann Lee\"\nmock_connect 3 Anna\nmock_client 2\nmock_ramp 30 1000\nmock_client 3\nmock_ramp 30 1000 at=900,0,0");
    for (target, answer) in [
        ("ann", "more than one"),
        ("9", "no client matches"),
        ("", "name a client"),
        ("ann lee", "Done: "),
        ("#4", "Done: "),
    ] {
        server.expect(&format!("sm nojump exempt {target}"), &[answer]);
    }
    server.after("", false);
    server.expect(
        "sm nojump boxes",
        &["Box 1: -149 -128 -48  107 128 96", "Box 2: 751 "],
    );
    server.expect(
        "mock_native NoJump_GetBoxCount\nmock_native NoJump_GetBoxCoordinate 1 0 float",
        &["Count = 2", "Coordinate = 751"],
    );
    server.expect(
        "mock_native NoJump_GetBoxCoordinate 2 0\nmock_native NoJump_GetBoxCoordinate 0 -1",
        &["Box 2 is invalid", "Index -1 is invalid"],
    );

    // The number still means the box that was listed under it.
    let edited = fs::read_to_string(server.path(RULES))
        .unwrap()
        .replace("\"-149 ", "\"1 1 1 2 2 2\"\nexempt \"-149 ");
    server.write(RULES, edited);
    server.after("sm nojump unexempt 1", true);
    server.expect(
        "sm nojump unexempt 3\nsm nojump boxes",
        &["Not changed: ", "Box 1: 1 1 1 ", "Box 2: 751 "],
    );
}

#[test]
fn a_plugin_can_switch_the_fix_on_for_one_client() {
    let mut server = with_a_box(Setup::default());
    let reasons = |server: &mut Server| {
        [0, 1, 2].map(|client| {
            crate::harness::number_after(
                &server.run(&format!("mock_native NoJump_GetReason {client}")),
                "= ",
            )
        })
    };
    server.after(
        "mock_connect 2\nnojump_boost_fix 0\nmock_native NoJump_SetClientFix 1 2",
        true,
    );
    assert_eq!(reasons(&mut server), [1.0, 0.0, 1.0]);
    server.after("nojump_boost_fix 1\nsm nojump map off", true);
    server.after("mock_client 2", false);
    assert_eq!(reasons(&mut server), [2.0, 0.0, 2.0]);

    assert_eq!(
        server
            .state("mock_client 1\nmock_booster 30 700 0 300")
            .velocity[0],
        1000.0
    );
    assert_eq!(
        server.state("mock_ramp 30 1000 at=5000,0,0").velocity[0],
        1000.0
    );
    server.run("sm nojump map on\nmock_native NoJump_SetClientExempt 2 1");
    assert_eq!(reasons(&mut server), [0.0, 4.0, 3.0]);
    server.expect(
        "mock_native NoJump_IsEnabledForClient 1\nmock_native NoJump_IsActive 1",
        &["Client = 1", "Active = 0"],
    );
    server.expect(
        "mock_native NoJump_GetClientFix 2\nmock_native NoJump_SetClientFix 2 3",
        &["Fix = 1", "Setting 3 is invalid"],
    );
}
