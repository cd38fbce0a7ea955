//! The map rules, in a server.

use std::fs;

use crate::harness::{RULES, Setup, every_target, rules};

#[test]
fn a_missing_file_is_written_and_an_edited_one_is_kept() {
    let mut server = Setup::default().start();
    assert_eq!(
        fs::read_to_string(server.path(RULES)).unwrap(),
        nojump_formats::map_rules::DEFAULT_TEXT
    );
    let edited = rules("surf_mesa no");
    server.write(RULES, &edited);
    server.after("changelevel surf_mesa", false);
    server.after("changelevel surf_lt_omnific", true);
    assert_eq!(fs::read_to_string(server.path(RULES)).unwrap(), edited);
}

#[test]
fn omnific_is_off_under_all_its_names() {
    let mut server = Setup::default().start();
    for map in [
        "surf_lt_omnific_vg",
        "SURF_LT_OMNIFIC",
        "workshop/123/surf_lt_omnific",
        "workshop/surf_lt_omnific_.ugc123",
    ] {
        server.after(&format!("changelevel {map}"), false);
        server.after("changelevel surf_OMNIFIC2", true);
    }
}

#[test]
fn the_convar_overrules_a_rule_that_says_on() {
    Setup::default()
        .file(RULES, rules("* on"))
        .start()
        .after("nojump_boost_fix 0", false);
}

#[test]
fn reload_rereads_the_rules_for_this_map() {
    let mut server = Setup::default().start();
    server.write(
        RULES,
        format!(
            "\u{feff}{}",
            rules("* on\nSurf_M?ck.bsp FALSE").replace('\n', "\r\n")
        ),
    );
    server.after("", true);
    let report = server.after("sm nojump reload", false);
    assert!(
        report.contains("2 rules") && report.contains("(line 6) says off"),
        "{report}"
    );
}

#[test]
fn a_broken_file_is_named_and_the_last_good_rules_stay() {
    let broken = rules("surf_mock maybe");
    let mut server = Setup::default().file(RULES, &*broken).start();
    for part in ["nojump_boost_fix.cfg", "line 5", "maybe"] {
        assert!(server.errors().contains(part), "{}", server.errors());
    }
    server.after("changelevel surf_lt_omnific", false);

    server.write(RULES, rules("surf_mesa off"));
    server.after("changelevel surf_mesa", false);
    server.write(RULES, &broken);
    server.after("sm nojump reload\nchangelevel surf_mesa", false);
    server.expect_status(&["the last good ones", "line 5"]);
    assert_eq!(fs::read_to_string(server.path(RULES)).unwrap(), broken);
}

#[test]
fn the_boost_stays_only_inside_an_exempt_box() {
    let file = rules("surf_mock {\nexempt \"-64 -64 -8  64 64 64\"\n}");
    for setup in every_target() {
        let mut server = setup.file(RULES, &*file).start();
        server.after("", false);
        server.expect("mock_native NoJump_IsActive 1", &["= 0"]);
        server.expect("mock_native NoJump_IsActive 0", &["= 1"]);
        server.expect_status(&["Fix: active", "except in 1 exempt box", "in an exempt box"]);
        assert_eq!(
            server.state("mock_ramp 30 1000 at=0,128,0").velocity[0],
            750.0
        );
        server.expect("mock_native NoJump_IsActive 1", &["= 1"]);
        server.after("changelevel surf_mesa", true);
    }
}
