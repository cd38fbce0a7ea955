//! The boxes that are printed or written, and what they do to the operator's rules.

use std::fs;

use nojump_formats::map_rules::{MapRules, Rule};
use tempfile::TempDir;

use crate::{flagged_map, folder_of, pasted_rules, printed, rules_file, run, unkept_map};

const RULES: &str = "cstrike/addons/sourcemod/configs/nojump_boost_fix.cfg";
const OWN_RULES: [&str; 6] = [
    "",
    r#""surf_*" "off""#,
    r#""surf_lt_omnific*" "off""#,
    r#""*" "off""#,
    "surf_* {\nkeep_boosters off\nexempt \"1 2 3 4 5 6\"\n}",
    "surf_lt_omnific {\nfix off\nexempt \"1 2 3 4 5 6\"\n}",
];

fn game_with(rules: &str) -> TempDir {
    folder_of(&[
        (RULES, rules.as_bytes()),
        ("cstrike/maps/surf_lt_omnific.bsp", &unkept_map().bytes()),
        ("cstrike/maps/surf_kept.bsp", &flagged_map().bytes()),
        ("elsewhere/surf_lt_omnific.bsp", &unkept_map().bytes()),
    ])
}

fn rule(file: &str, map: &str) -> Rule {
    let rules = MapRules::parse(file.as_bytes()).unwrap();
    rules.rule_for(map).unwrap_or_default()
}

#[track_caller]
fn assert_only_boxes_are_added(before: &str, after: &str) {
    for map in ["surf_lt_omnific", "surf_kept", "de_dust"] {
        let [old, new] = [before, after].map(|file| rule(file, map));
        assert!(old.enabled || !new.enabled, "{after}");
        assert_eq!(old.keep_boosters, new.keep_boosters, "{after}");
        assert!(new.exempt.starts_with(&old.exempt), "{after}");
    }
}

#[test]
fn following_the_advice_never_switches_the_fix_on() {
    for own in OWN_RULES {
        let before = rules_file(own);
        let folder = game_with(&before);
        for path in ["elsewhere", "cstrike/../elsewhere"] {
            let blind = printed(&folder, &[path, "--all"]);
            assert!(blind.contains("not known"));
            assert_only_boxes_are_added(&before, &pasted_rules(&blind, own));
        }

        let pasted = pasted_rules(&printed(&folder, &["cstrike", "--all"]), own);
        assert_eq!(
            fs::read_to_string(folder.path().join(RULES)).unwrap(),
            before
        );
        printed(&folder, &["cstrike/maps", "--all", "--write"]);
        for after in [
            pasted,
            fs::read_to_string(folder.path().join(RULES)).unwrap(),
        ] {
            assert_only_boxes_are_added(&before, &after);
            let [old, new] = [&before, &after].map(|file| rule(file, "surf_lt_omnific"));
            assert_eq!(
                (new.enabled, new.exempt.len()),
                (old.enabled, old.exempt.len() + 1)
            );
        }
        let again = printed(&folder, &["cstrike", "--all"]);
        assert!(
            again.contains("Not kept: 0") && !again.contains("exempt"),
            "{again}"
        );
    }
}

#[test]
fn a_box_is_printed_only_where_neither_the_default_nor_a_rule_keeps_the_boost() {
    for (own, boxed) in [
        (OWN_RULES[0], [true, false]),
        (OWN_RULES[1], [false, false]),
        (OWN_RULES[4], [true, true]),
    ] {
        let table = printed(game_with(&rules_file(own)), &["cstrike"]);
        let has_rule = |map| table.contains(&format!("\"{map}\"\n"));
        assert_eq!(
            ["surf_lt_omnific", "surf_kept"].map(has_rule),
            boxed,
            "{table}"
        );
    }
}

#[test]
fn advice_that_changes_nothing_says_so() {
    for (own, args, is_idle) in [
        (OWN_RULES[0], &["cstrike", "--all"][..], false),
        (OWN_RULES[2], &["cstrike", "--all"], true),
        (OWN_RULES[2], &["cstrike", "--all", "--write"], true),
        (OWN_RULES[2], &["elsewhere"], true),
    ] {
        let table = printed(game_with(&rules_file(own)), args);
        assert_eq!(
            table.contains("surf_lt_omnific do nothing"),
            is_idle,
            "{table}"
        );
        assert!(!table.contains("surf_kept do nothing"), "{table}");
    }
    let table = printed(
        game_with(&rules_file(OWN_RULES[1])),
        &["cstrike", "--write"],
    );
    assert!(table.contains("No box was added"), "{table}");
}

#[test]
fn the_game_folder_is_found_from_anywhere_inside_it() {
    let folder = game_with(&rules_file(OWN_RULES[1]));
    let inside = folder.path().join("cstrike/maps/graphs");
    fs::create_dir(&inside).unwrap();
    for path in ["..", "../surf_lt_omnific.bsp", "../../maps"] {
        assert!(printed(&inside, &[path]).contains("by rule"), "{path}");
    }
}

#[test]
fn broken_rules_are_not_trusted_and_not_written() {
    const BROKEN: &str = "NoJumpBoostFix { Maps { surf_* maybe";
    let folder = game_with(BROKEN);
    let [read, written] = [&["cstrike"][..], &["cstrike", "--write"]].map(|it| run(&folder, it));
    assert_eq!(
        [read.status.code(), written.status.code()],
        [Some(0), Some(2)]
    );
    assert!(str::from_utf8(&read.stdout).unwrap().contains("not known"));
    assert!(str::from_utf8(&read.stderr).unwrap().contains("line 1"));
    assert_eq!(
        fs::read_to_string(folder.path().join(RULES)).unwrap(),
        BROKEN
    );
}
