//! Loading, failing to load, reloading and unloading.

use std::fs;

use nojump_formats::gamedata::{self, Gamedata};
use nojump_formats::platform::Platform;

use crate::harness::{
    CUSTOM_GAMEDATA, GAMEDATA, RULES, Server, Setup, every_target, number_after, states,
};
use crate::vectors;

#[test]
fn a_late_load_finds_the_map_and_the_players() {
    for setup in every_target() {
        let mut server = setup
            .before("mock_autoload 0")
            .option("--map", "surf_lt_omnific")
            .start();
        server.after("sm exts load nojump_boost_fix", false);
        server.expect_status(&["surf_lt_omnific*"]);
        server.after("changelevel surf_mesa\nsm exts reload 1", true);
        server.after("mock_native NoJump_SetClientExempt 1 1", false);
    }
}

#[test]
fn the_game_folder_may_have_any_name() {
    for setup in every_target() {
        let mut server = setup
            .variable("LC_ALL", "C.UTF-8")
            .start_in("Serveur d'été 100%s ");
        server.after("", true);
        assert!(server.path(RULES).exists());
    }
}

#[test]
fn a_hibernating_server_needs_no_frame() {
    let mut server = Setup::default().before("mock_hibernate 1").start();
    server.after("", true);
    server.after("changelevel surf_lt_omnific", false);
    server.after("changelevel surf_mesa\nsm exts reload 1", true);
}

#[test]
fn the_operators_values_survive_a_reload_and_an_unload() {
    for setup in every_target() {
        let mut server = setup.start();
        server.after("nojump_boost_fix 0\nnojump_vrgi 1\nsm exts reload 1", false);
        server.after("sm exts unload 1\nsm exts load nojump_boost_fix", false);
        server.expect("nojump_vrgi", &["= \"1\""]);
        server.after("nojump_boost_fix 1", true);
        assert_untouched(&mut server, "sm exts unload 1");
        server.after("changelevel surf_mesa", true);
    }
}

fn assert_untouched(server: &mut Server, commands: &str) {
    server.run(commands);
    server.assert_replay(false);
    assert_eq!(server.run("mock_registered"), "");
    assert!(!server.run("nojump_vrgi").contains("notify"));
}

#[test]
fn a_thousand_reloads_stay_exact_and_grow_by_under_2_kb_each() {
    let round = "sm exts reload 1\nmock_ramp 30 1000\nsm exts unload 1\nchangelevel surf_mesa\nmock_ramp 30 1000\n";
    for setup in every_target() {
        let mut server = setup.start();
        server.run(&format!("nojump_vrgi 1\n{}", round.repeat(10)));
        let before = server.run("mock_memory");
        let results = states(&server.run(&round.repeat(500)));
        assert_eq!(results, [vectors::all()[0].momentum; 1000]);
        let growth = number_after(&server.run("mock_memory"), "resident_kb=")
            - number_after(&before, "resident_kb=");
        assert!(growth < 2000.0, "{:?} grew by {growth} kB", server.setup);
        server.assert_replay(true);
    }
}

#[test]
fn a_failed_load_says_why_and_leaves_the_game_untouched() {
    let offset = |key: &str, value: &str| {
        format!("Games {{\ncstrike {{\nOffsets {{\n\"{key}\" {{\nlinux {value}\n}}\n}}\n}}\n}}")
    };
    let custom = |text: String| Setup::default().file(CUSTOM_GAMEDATA, text);
    let cases: [(Setup, &[&str]); 8] = [
        (
            Setup::default().option("--folder", "tf"),
            &["Team Fortress 2 needs no fix"],
        ),
        (
            Setup::default()
                .option("--folder", "tf")
                .option("--sourcemod", "1.13"),
            &["needs no fix"],
        ),
        (
            Setup::default()
                .option("--folder", "left4dead2")
                .variable("MOCK_ENGINE", "other"),
            &["not supported"],
        ),
        (
            Setup::default().before("mock_command nojump_vrgi"),
            &["nojump_vrgi", "console command"],
        ),
        (
            Setup::default().file(GAMEDATA, "Games {"),
            &["nojump_boost_fix.games.txt", "line 1"],
        ),
        (
            custom(offset("CMoveData::m_vecVelocity", "sixty")),
            &["custom", "line 5", "sixty"],
        ),
        (
            custom(offset("CMoveData::m_vecVelocity", "-4")),
            &["m_vecVelocity", "negative"],
        ),
        (
            custom(offset("ConVar::m_pParent", "32")),
            &["ConVar::m_pParent"],
        ),
    ];
    for (setup, parts) in cases {
        let mut server = setup.start();
        server.expect("sm exts list", &["<FAILED>"]);
        for part in parts {
            assert!(
                server.errors().contains(part),
                "wanted {part:?} in {}",
                server.errors()
            );
        }
        assert_untouched(&mut server, "");
    }
}

#[test]
fn a_failed_reload_keeps_its_natives_owner_and_can_be_retried() {
    let mut server = Setup::default().start();
    let shipped = fs::read(server.path(GAMEDATA)).unwrap();
    fs::remove_file(server.path(GAMEDATA)).unwrap();
    assert!(
        server
            .after("sm exts reload 1", false)
            .contains("nojump_boost_fix.games.txt")
    );
    server.expect(
        "mock_native NoJump_IsActive 1\nmock_native NoJump_GetReason 0",
        &["IsActive = 0", "GetReason = 6"],
    );
    server.expect("sm exts list", &["<FAILED>", "nojump_boost_fix.games.txt"]);

    // An unload must withdraw the natives. After it, a failed load is an ordinary one.
    assert_untouched(&mut server, "sm exts unload 1");
    assert_untouched(&mut server, "sm exts load nojump_boost_fix");
    server.write(GAMEDATA, &shipped);
    server.after("sm exts unload 1\nsm exts load nojump_boost_fix", true);

    server.write(CUSTOM_GAMEDATA, "Games {");
    server.after("sm exts reload 1", false);
    fs::remove_file(server.path(CUSTOM_GAMEDATA)).unwrap();
    server.after("sm exts reload 1", true);
    assert!(!server.run("sm exts list").contains("FAILED"));
}

#[test]
fn a_convar_field_that_is_4_bytes_out_fails_the_load() {
    let right = Gamedata::built_in("cstrike", Platform::Linux);
    let fields = [
        "m_pszName",
        "m_pszHelpString",
        "m_nFlags",
        "IConVar",
        "m_pParent",
        "m_pszDefaultValue",
        "m_pszString",
        "m_StringLength",
        "m_fValue",
        "m_nValue",
    ];
    for key in fields.map(|field| format!("ConVar::{field}")) {
        for error in [-4, 4] {
            let wrong = right.offset(&key).unwrap().strict_add_signed(error);
            let custom = gamedata::snippet("cstrike", Platform::Linux, &[(&key, wrong)], &[]);
            let mut server = Setup::default()
                .option("--sourcemod", "1.13")
                .file(CUSTOM_GAMEDATA, custom)
                .start();
            server.expect("sm exts list", &["<FAILED>", "ConVar"]);
        }
    }
}
