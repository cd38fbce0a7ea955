//! The natives and forwards.

use crate::harness::{Server, Setup, every_target};
use crate::shell::ROOT;

#[track_caller]
fn native(server: &mut Server, call: &str, result: &str) {
    server.expect(&format!("mock_native NoJump_{call}"), &[result]);
}

fn on_both_apis() -> impl Iterator<Item = Server> {
    every_target()
        .flat_map(|setup| {
            ["1.12", "1.13"].map(|version| setup.clone().option("--sourcemod", version))
        })
        .map(Setup::start)
}

#[test]
fn an_exemption_is_one_clients_and_ends_when_they_leave() {
    for mut server in on_both_apis() {
        server.run("mock_connect 7\nmock_native NoJump_SetClientExempt 7 1");
        for (call, result) in [
            ("IsClientExempt 7", "= 1"),
            ("IsActive 7", "= 0"),
            ("IsActive 1", "= 1"),
            ("IsActive 0", "= 1"),
        ] {
            native(&mut server, call, result);
        }
        server.after("mock_client 7", false);
        server.after("mock_client 1", true);
        server.after("mock_client 7", false);
        server.expect_status(&["Client 7", "exempt from the fix"]);
        server.after("mock_disconnect 7\nmock_connect 7", true);
        native(&mut server, "IsClientExempt 7", "= 0");
    }
}

#[test]
fn a_bad_client_or_value_is_a_native_error() {
    for mut server in on_both_apis() {
        for name in [
            "IsClientExempt",
            "SetClientExempt",
            "GetClientLandingRule",
            "SetClientLandingRule",
        ] {
            native(
                &mut server,
                &format!("{name} 0 1"),
                "error: Client index 0 is invalid",
            );
        }
        for index in [-1, 65, 257, i32::MAX] {
            native(
                &mut server,
                &format!("IsActive {index}"),
                &format!("error: Client index {index} is invalid"),
            );
        }
        native(
            &mut server,
            "IsLandingRuleActive 2",
            "error: Client 2 is not connected",
        );
        native(
            &mut server,
            "SetClientLandingRule 1 -1",
            "error: Landing rule -1 is invalid",
        );
    }
}

#[test]
fn forwards_report_changes_of_state_and_removed_boosts() {
    for mut server in on_both_apis() {
        server.run("mock_listen NoJump_OnStateChanged\nmock_listen NoJump_OnBoostRemoved\nmock_connect 3\nmock_client 3");
        server.expect(
            "mock_ramp 30 1000",
            &["NoJump_OnBoostRemoved(3, [1000.0, 0.0, 433.0127], [750.0, 0.0, 433.0127])"],
        );
        assert!(
            !server
                .run("mock_stair 16 250\nchangelevel surf_mesa")
                .contains("NoJump_On")
        );
        server.expect("nojump_boost_fix 0", &["NoJump_OnStateChanged(0)"]);
        server.expect("nojump_boost_fix 1", &["NoJump_OnStateChanged(1)"]);
        server.expect("changelevel surf_lt_omnific", &["NoJump_OnStateChanged(0)"]);
    }
}

#[test]
fn nothing_that_a_forward_does_harms_the_move() {
    let deeds = [
        "mock_teleport 5,5,500",
        "mock_disconnect 1",
        "mock_native NoJump_SetClientExempt 1 1",
        "sm exts reload 1",
        "sm exts unload 1",
    ];
    for deed in deeds {
        let mut server = Setup::default().start();
        server.run(&format!("mock_listen NoJump_OnBoostRemoved 0 {deed}"));
        assert!(server.fixes_ramp(), "{deed}");

        let mut server = Setup::default().start();
        server.expect(
            &format!("mock_listen NoJump_OnBoostRemoved 0 {deed}\nmock_bench slide 5"),
            &["OnBoostRemoved(1"],
        );
    }
}

#[test]
fn a_client_who_left_is_not_reported() {
    let mut server = Setup::default().start();
    let heard =
        server.run("mock_listen NoJump_OnBoostRemoved 0 mock_disconnect 1\nmock_bench slide 5");
    assert_eq!(
        heard.matches("NoJump_OnBoostRemoved(").count(),
        1,
        "{heard}"
    );
}

#[test]
fn the_include_declares_what_the_extension_registers() {
    let include =
        std::fs::read_to_string(format!("{ROOT}/scripting/include/nojump_boost_fix.inc")).unwrap();
    let registered = Setup::default().start().run("mock_registered");
    for (kind, keyword) in [("Native", "native "), ("Forward", "forward ")] {
        let prefix = format!("registered: {kind} ");
        let names = Vec::from_iter(
            registered
                .lines()
                .filter_map(|line| line.strip_prefix(&prefix)),
        );
        let declarations = include.lines().filter(|line| line.starts_with(keyword));
        assert_eq!(
            names,
            Vec::from_iter(declarations.filter_map(|line| line.split([' ', '(']).nth(2)))
        );
        assert!(
            kind == "Forward"
                || names
                    .iter()
                    .all(|name| include.contains(&format!("MarkNativeAsOptional(\"{name}\")")))
        );
    }
    assert!(registered.contains("Library nojump_boost_fix"));
}
