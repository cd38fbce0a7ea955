//! The table, the rules and the exit status.

use nojump_formats::map_rules::MapRules;

use crate::generator::{Brush, booster_map, bzip2, push};
use crate::{command, flagged_map, folder_of, only_booster, pasted_rules, run};

fn table_of(files: &[(&str, &[u8])]) -> String {
    let output = run(folder_of(files), &["."]);
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
    String::from_utf8(output.stdout).unwrap()
}

fn rules_in(table: &str) -> MapRules {
    MapRules::parse(pasted_rules(table).as_bytes()).unwrap()
}

#[test]
fn the_table_lists_flagged_boosters_worst_first_and_states_its_assumptions() {
    let [mild, flat, steep] =
        [20.0, 1.0, 40.0].map(|slope| booster_map(20, slope, push(1000.0, 0.0)).bytes());
    let table = table_of(&[
        ("a_mild.bsp", &mild),
        ("b_flat.bsp", &flat),
        ("c_steep.bsp", &steep),
    ]);
    let rows: Vec<_> = table
        .lines()
        .skip(1)
        .take(3)
        .map(|row| row.split_whitespace().take(8).collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!(
        rows,
        [
            "c_steep *1 40.0 1353 958 1000 1516 setpos",
            "a_mild *1 20.0 1312 1175 1000 1146 setpos",
            ""
        ]
    );
    for statement in [
        "Maps read: 3. Boosters: 3. Flagged: 2.",
        "250 u/s",
        "Not examined",
    ] {
        assert!(table.contains(statement), "{table}");
    }
}

#[test]
fn all_boosters_of_a_map_and_its_copies_share_one_rule() {
    let beside = Brush::block([-128.0, 200.0, 0.0], [64.0, 240.0, 128.0]);
    let map = flagged_map()
        .with_entity("trigger_push", push(600.0, 0.0), &[beside])
        .bytes();
    let table = table_of(&[
        ("Surf_LT_Omnific.bsp", &map),
        ("fastdl/surf_lt_omnific.bsp.bz2", &bzip2(&map)),
    ]);
    let rules = rules_in(&table);
    let rule = rules.rule_for("surf_lt_omnific").unwrap();
    assert_eq!((rules.len(), rule.enabled, rule.exempt.len()), (2, true, 2));
    let exempt = |origin| rule.exempt.iter().any(|bounds| bounds.contains(&origin));
    assert!(exempt([-30.0, -110.0, 0.0]) && exempt([-25.0, 250.0, 0.0]));
    assert!(!exempt([-400.0, 0.0, 0.0]));
}

#[test]
fn odd_bytes_in_a_name_stay_text() {
    let name = b"\xff\xe9 \x1b[2J\n}\r{\0 // \xe2\x80\xae%s\xc3\xa9\\";
    let keys = [
        b"\"targetname\" \"",
        &name[..],
        b"\"\xa0",
        push(1000.0, 0.0).as_bytes(),
    ]
    .concat();
    let map = booster_map(20, 30.0, keys);
    assert_eq!(only_booster(&map)["name"], *String::from_utf8_lossy(name));
    let table = table_of(&[("a b{.bsp", &map.bytes())]);
    assert!(
        table.contains(r"\u{1b}[2J\n}\r{\0 // \u{202e}%sé\"),
        "{table}"
    );
    assert!(!table.contains(|c: char| c.is_control() && !"\n\t".contains(c)));
    assert_eq!(rules_in(&table).rule_for("a b{").unwrap().exempt.len(), 1);
}

#[test]
fn a_command_that_cannot_run_says_why_and_exits_with_2() {
    let folder = folder_of(&[("a.bsp", &flagged_map().bytes()), ("empty/notes.txt", b"")]);
    for (args, cause) in [
        (&[][..], "<PATH>"),
        (&["a.bsp", "missing.bsp"], "cannot open \"missing.bsp\""),
        (&["empty"], "no .bsp or .bsp.bz2"),
        (&["a.bsp", "--entry-speed", "-1"], "from 0 to 3500"),
        (&["a.bsp", "--entry-speed", "nan"], "from 0 to 3500"),
    ] {
        let output = run(&folder, args);
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
        assert!(
            String::from_utf8(output.stderr).unwrap().contains(cause),
            "{cause}"
        );
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let folder = folder_of(&[("a.bsp", &flagged_map().bytes())]);
    for args in [&["."][..], &[".", "--json"]] {
        let (_, writer) = std::io::pipe().unwrap();
        let output = command(folder.path(), args)
            .stdout(writer)
            .output()
            .unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{output:?}"
        );
    }
}
