//! The landing rule, from takeoff to the move after the landing.

use crate::harness::{CUSTOM_GAMEDATA, Server, Setup, every_build, every_target};

#[track_caller]
pub fn is_halved(server: &mut Server, drop: &str, options: &str) -> bool {
    let speed = server
        .state(&format!("mock_hop {drop} 400 {options}"))
        .horizontal_speed();
    assert!(
        speed == 200.0 || speed == 400.0,
        "{drop} {options}: {speed} on {:?}",
        server.setup
    );
    speed == 200.0
}

#[test]
fn hops_are_halved_by_the_rule_on_every_build() {
    let hops = [
        ("0", "", true),
        ("0", "hover", true),
        ("0", "autohop", true),
        ("0", "rngfix", true),
        ("0", "base=100,50,0", true),
        ("-30", "", true),
        ("1.9", "", true),
        ("2.1", "", false),
        ("95.9", "", false),
        ("96.1", "", true),
        ("32", "back", true),
        ("400", "duck", false),
        ("0", "duck autohop", false),
        ("64", "edge", false),
        ("97", "edge", true),
        ("32", "launch=300", true),
        ("-53", "launch=300", false),
        ("0", "ladder", false),
        ("0", "noclip", false),
        ("0", "teleport", false),
        ("0", "respawn", false),
        ("0", "teleport_after", false),
    ];
    for setup in every_build() {
        let mut server = setup.start();
        server.run("nojump_vrgi 1");
        for (drop, options, halved) in hops {
            assert_eq!(
                is_halved(&mut server, drop, options),
                halved,
                "{drop} {options}: {:?}",
                server.setup
            );
        }
        server.expect_status(&["Landing rule: on (nojump_vrgi 1), hooked and proven"]);
        assert_eq!(server.errors(), "");
    }
}

#[test]
fn surf_ramps_and_deep_water_are_no_landing() {
    let mut server = Setup::default().start();
    for hop in ["mock_hop 0 400 surf", "mock_hop 200 400 water"] {
        assert_eq!(
            server.state(&format!("nojump_vrgi 0\n{hop}")),
            server.state(&format!("nojump_vrgi 1\n{hop}"))
        );
    }
}

#[test]
fn nothing_is_hooked_until_it_is_wanted() {
    let mut server = Setup::default().start();
    assert!(!is_halved(&mut server, "0", ""));
    server.expect_status(&["Landing rule: off (nojump_vrgi 0), not hooked"]);
    server.run("nojump_vrgi 1\nnojump_boost_fix 0");
    assert!(is_halved(&mut server, "0", ""));
    server.run("nojump_vrgi 0");
    assert!(!is_halved(&mut server, "0", ""));
}

#[test]
fn a_clients_own_setting_overrules_the_servers() {
    let mut server = Setup::default().start();
    server.run("mock_connect 2\nmock_native NoJump_SetClientLandingRule 2 2");
    server.expect(
        "mock_native NoJump_GetClientLandingRule 2\nmock_native NoJump_IsLandingRuleActive 2",
        &["Rule = 2", "Active = 1"],
    );
    server.expect("mock_native NoJump_IsLandingRuleActive 0", &["= 0"]);
    assert!(!is_halved(&mut server, "0", ""));
    server.run("mock_client 2");
    assert!(is_halved(&mut server, "0", ""));
    server.expect_status(&["Client 2", "landing rule on"]);

    server.run("nojump_vrgi 1\nmock_native NoJump_SetClientLandingRule 2 1");
    assert!(!is_halved(&mut server, "0", ""));
    server.expect_status(&["landing rule off"]);
    server.run("mock_disconnect 2\nmock_connect 2");
    assert!(is_halved(&mut server, "0", ""));
}

#[test]
fn a_plugin_can_spare_one_landing() {
    for setup in every_target() {
        let mut server = setup.option("--sourcemod", "1.13").start();
        server.run("nojump_vrgi 1\nmock_listen NoJump_OnLanding 3");
        assert!(!is_halved(&mut server, "0", "autohop"));
        server.run("mock_unlisten NoJump_OnLanding\nmock_listen NoJump_OnLanding 0");
        assert!(is_halved(&mut server, "0", "autohop"));
        assert_eq!(
            server
                .run("mock_hop 0 400\nmock_hop 32 400")
                .matches("NoJump_OnLanding(1)")
                .count(),
            1
        );
    }
}

#[test]
fn a_missing_field_stops_only_the_landing_rule() {
    let custom = "Games {\ncstrike {\nKeys {\n\"CBaseEntity::m_nWaterLevel\" m_nRenamed\n}\n}\n}";
    let mut server = Setup::default().file(CUSTOM_GAMEDATA, custom).start();
    assert_eq!(server.errors(), "");
    server.after("nojump_vrgi 1", true);
    assert!(!is_halved(&mut server, "0", ""));
    assert_eq!(
        server
            .errors()
            .matches("CBaseEntity::m_nWaterLevel")
            .count(),
        1,
        "{}",
        server.errors()
    );
    server.expect_status(&["Fix: active", "unavailable"]);
    server.expect("mock_native NoJump_IsLandingRuleActive 1", &["= 0"]);
}
