//! The operator's choices hold, whatever goes wrong around them.

use std::fs;
use std::os::unix::ffi::OsStrExt;

use crate::harness::{CUSTOM_GAMEDATA, RULES, Setup, every_target, rules};

const OLD_CONFIG: &str = "cfg/sourcemod/plugin.nojumpboostfix.cfg";
const LAST_GOOD: &str = "addons/sourcemod/data/nojump_boost_fix.last_good.cfg";

#[test]
fn the_last_good_rules_outlive_a_reload_and_a_restart() {
    let (good, broken) = (rules("* off\nsurf_mesa on"), rules("* off\nsurf_mesa onn"));
    let mut server = Setup::default().file(RULES, good).start();
    server.write(RULES, &broken);
    server.after("sm exts reload 1", false);

    let copy = fs::read_to_string(server.path(LAST_GOOD)).unwrap();
    let mut restarted = Setup::default()
        .file(RULES, broken)
        .file(LAST_GOOD, copy)
        .start();
    restarted.after("", false);
    restarted.after("changelevel surf_mesa", true);
    assert!(
        restarted
            .errors()
            .contains("The last good map rules stay in force")
    );
}

#[test]
fn without_any_good_rules_the_engine_is_left_alone() {
    let mut server = Setup::default().file(RULES, rules("surf_mesa onn")).start();
    server.after("mock_native NoJump_SetClientFix 1 2", false);
    let cause = ["no good map rules", "line 5"];
    server.expect_status(&cause);
    server.expect("sm exts list", &cause);
    server.expect("mock_native NoJump_IsActive 1", &["= 0"]);
    assert!(server.errors().contains(cause[0]) && !server.errors().contains("stay in force"));
    server.write(RULES, rules(""));
    server.after("sm nojump reload", true);
}

#[test]
fn a_rules_file_that_cannot_be_written_means_the_defaults_said_once() {
    let mut server = Setup::default().before("mock_autoload 0").start();
    // Not even root can make a file there.
    std::os::unix::fs::symlink("/proc", server.path("addons/sourcemod/configs")).unwrap();
    let log = server.after(
        "sm exts load nojump_boost_fix\nchangelevel surf_lt_omnific\nchangelevel surf_mesa",
        true,
    );
    assert_eq!(log.matches("the default rules apply").count(), 1, "{log}");
    assert_eq!(server.errors(), "");
}

#[test]
fn a_pattern_that_cannot_match_is_named_once() {
    let mut server = Setup::default()
        .file(RULES, rules("bhop_x|kz_x off"))
        .start();
    server.after("changelevel surf_mesa", true);
    assert_eq!(
        server.errors().matches("line 5").count(),
        1,
        "{}",
        server.errors()
    );
    server.expect_status(&["bhop_x|kz_x"]);
}

#[test]
fn server_cfg_wins_over_the_old_plugins_config() {
    for (old, new, fixed) in [
        (1, "nojump_boost_fix 0", false),
        (0, "exec more", true),
        (0, "echo nothing", false),
    ] {
        let setup = Setup::default().file(
            OLD_CONFIG,
            format!("nojump_boost_fix \"{old}\"\necho still run"),
        );
        let mut server = setup
            .file("cfg/server.cfg", new)
            .file("cfg/more.cfg", "sm_cvar nojump_boost_fix 1")
            .start();
        server.after("", fixed);
        let log = server.after("changelevel surf_mesa", fixed);
        assert!(
            log.contains("still run")
                && !log.contains(&format!("\"nojump_boost_fix\" \"{}\"", u8::from(!fixed))),
            "{log}"
        );
    }
}

#[test]
fn server_cfg_wins_over_what_the_old_plugins_config_runs() {
    let setup = Setup::default()
        .file(OLD_CONFIG, "exec more")
        .file("cfg/more.cfg", "nojump_boost_fix 1");
    setup
        .file("cfg/server.cfg", "nojump_boost_fix 0")
        .start()
        .after("changelevel surf_mesa", false);
}

#[test]
fn server_cfg_holds_when_the_load_is_mended_later() {
    for setup in every_target() {
        let setup = setup
            .file(
                "cfg/server.cfg",
                "NoJump_Boost_Fix \"0\" // records\r\nnojump_vrgi 1",
            )
            .file(OLD_CONFIG, "nojump_boost_fix 1");
        let mut server = setup.file(CUSTOM_GAMEDATA, "Games {").start();
        fs::remove_file(server.path(CUSTOM_GAMEDATA)).unwrap();
        server.after("sm exts unload 1\nsm exts load nojump_boost_fix", false);
        server.expect_status(&["nojump_boost_fix is 0", "nojump_vrgi 1"]);
        server.after("nojump_boost_fix 1\nsm exts reload 1", true);

        server.write(CUSTOM_GAMEDATA, "Games {");
        server.run("sm exts unload 1\nchangelevel surf_mock");
        fs::remove_file(server.path(CUSTOM_GAMEDATA)).unwrap();
        server.after("sm exts unload 1\nsm exts load nojump_boost_fix", false);
        server.after("nojump_boost_fix 1\nmock_autoload 0\nsm exts unload 1\nchangelevel surf_mesa\nsm exts load nojump_boost_fix", false);
    }
}

#[test]
fn another_extensions_convar_may_go_at_any_time() {
    for setup in every_target() {
        let mut server = setup
            .before("mock_convar nojump_boost_fix 1 foreign")
            .start();
        server.after("", true);
        server.after("nojump_boost_fix 0", false);
        server.after(
            "mock_hibernate 1\nmock_remove_convar nojump_boost_fix",
            false,
        );
        server.after("mock_hibernate 0", false);
        server.after("nojump_boost_fix 1", true);
    }
}

#[test]
fn a_latin_1_folder_works() {
    for target in ["linux32", "linux64"] {
        let mut server = Setup::new(target).start_in(std::ffi::OsStr::from_bytes(b"\xE9t\xE9"));
        server.after("", true);
        server.after("sm nojump map off", false);
    }
}

#[test]
fn any_source_2013_game_works_without_gamedata_of_its_own() {
    for (folder, game, virtuals) in [
        ("hl2mp", "css", 0),
        ("dod", "css", 1),
        ("mod_hl2mp", "css-2024", 3),
    ] {
        for target in ["linux32", "windows32"] {
            let setup = Setup::new(target).game(game).option("--folder", folder);
            let mut server = setup.variable("MOCK_EXTRA_VIRTUALS", virtuals).start();
            server.assert_replay(true);
            assert_eq!(server.errors(), "", "{:?}", server.setup);
        }
    }
}

#[test]
fn an_older_game_that_shows_no_sign_of_its_age_is_fixed_from_the_first_move() {
    let setup = Setup::default().game("css-2024").variable("MOCK_STRIP", 1);
    let mut server = setup.option("--folder", "mod_x").start();
    server.expect_status(&["assumed"]);
    server.assert_replay(true);
}

#[test]
fn a_game_without_the_boost_is_left_alone() {
    let setup = Setup::default()
        .option("--folder", "momentum")
        .variable("MOCK_NO_BOOST", 1);
    let mut server = setup.start();
    server.assert_replay(true);
    server.expect_status(&["0 boosts removed, 0 kept on boosters\n"]);
    assert_eq!(server.errors(), "");
}
