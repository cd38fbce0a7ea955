//! The ConVars and `sm nojump`.

use crate::harness::{Setup, every_build};

const OLD_CONFIG: &str = "cfg/sourcemod/plugin.nojumpboostfix.cfg";

#[test]
fn the_console_works_on_every_build_and_sourcemod() {
    for setup in every_build() {
        for (version, api) in [("1.11", 8), ("1.12", 8), ("1.13", 9)] {
            let mut server = setup.clone().option("--sourcemod", version).start();
            server.expect(
                "sm exts list",
                &[&format!(
                    "NoJump Boost Fix ({}): Removes",
                    env!("CARGO_PKG_VERSION")
                )],
            );
            server.expect("sm exts info 1", &[&format!("API version {api}")]);
            server.expect(
                "nojump_boost_fix",
                &["= \"1\"", "min. 0.0", "max. 1.0", "notify"],
            );
            server.after("", true);
            assert!(
                server
                    .after("nojump_boost_fix 0", false)
                    .contains("server_cvar")
            );
            server.expect_status(&["Fix: off, because nojump_boost_fix is 0"]);
            server.after("sm_cvar nojump_boost_fix 5", true);
            server.after("nojump_boost_fix -1", false);
            server.after(&format!("nojump_boost_fix 1.{}", "0".repeat(2000)), true);
            server.after("changelevel surf_lt_omnific", false);
            server.after("changelevel surf_mesa", true);
            assert_eq!(server.errors(), "");
        }
    }
}

#[test]
fn the_layout_is_told_without_being_told() {
    for setup in every_build() {
        let (layout, velocity) = match setup.game {
            "css" => ("CS:S since February 2025", 68),
            "css-2024" => ("CS:S before February 2025", 64),
            _ => ("CS:GO", 64),
        };
        let mut server = setup.start();
        server.expect_status(&[
            layout,
            &format!("m_vecVelocity: {velocity}, awaiting"),
            "StepMove: slot",
            "found by",
        ]);
        server.after("", true);
        server.expect_status(&[&format!("m_vecVelocity: {velocity}, proven\n")]);
    }
}

#[test]
fn status_counts_this_maps_moves_and_boosts() {
    let mut server = Setup::default().start();
    server.run("mock_ramp 30 1000\nmock_stair 16 250\nmock_ramp 20 900\nmock_ramp 30 1000 jump");
    server.expect_status(&["Fix: active", "3 step moves seen, 2 boosts removed"]);
    server.run("changelevel surf_lt_omnific_fix\nmock_ramp 30 1000");
    server.expect_status(&[
        "Fix: off, because of the map rule \"surf_lt_omnific*\"",
        "1 step move seen, 0 boosts removed",
    ]);
    server.expect("sm nojump", &["status", "reload"]);
    server.expect("sm nojump STATUS", &["Fix: off"]);
}

#[test]
fn a_maps_name_stays_text() {
    Setup::default()
        .start()
        .expect("changelevel %s%n%d\nsm nojump status", &["Map: %s%n%d,"]);
}

#[test]
fn server_cfg_sets_the_convar() {
    Setup::default()
        .file("cfg/server.cfg", "nojump_boost_fix 0\n")
        .start()
        .after("", false);
}

#[test]
fn a_maps_rule_never_writes_the_convar() {
    let mut server = Setup::default()
        .file("cfg/server.cfg", "nojump_boost_fix 1\n")
        .start();
    server.after("changelevel surf_lt_omnific", false);
    server.expect("nojump_boost_fix", &["= \"1\""]);
}

#[test]
fn the_old_plugins_setting_is_kept() {
    let setup = Setup::default().file(OLD_CONFIG, "nojump_boost_fix \"0\"\n");
    let mut server = setup.clone().start();
    server.after("", false);
    server.expect_status(&[OLD_CONFIG]);
    server.after("nojump_boost_fix 1\nsm exts reload 1", true);
    server.after("changelevel surf_mesa", false);

    setup
        .before("mock_autoload 0")
        .start()
        .after("sm exts load nojump_boost_fix", false);
}

#[test]
fn an_existing_convar_is_adopted_and_left_behind() {
    let mut server = Setup::default()
        .before("mock_convar nojump_boost_fix 0")
        .start();
    server.after("", false);
    server.after("nojump_boost_fix 1", true);
    server.expect("sm exts unload 1\nnojump_boost_fix", &["= \"1\""]);
}

#[test]
fn csgo_works_with_either_convar_layout() {
    let mut server = Setup::default()
        .game("csgo")
        .variable("MOCK_OLD_CONVAR", 1)
        .start();
    server.expect(
        "nojump_boost_fix 7\nnojump_boost_fix",
        &["= \"1.0", "max. 1.0"],
    );
    server.after("nojump_boost_fix 0", false);
}
