//! The table, the rules and the exit status.

use crate::generator::{Brush, Map, booster_map, bzip2, push};
use crate::{
    command, flagged_map, folder_of, only_booster, pasted_rules, printed, run, unkept_map,
};
use nojump_formats::map_rules::MapRules;

/// The cells of each row, where no name has two blanks.
fn rows_of(files: &[(&str, &[u8])]) -> (Vec<Vec<String>>, String) {
    let table = printed(folder_of(files), &["."]);
    let cells = |row: &str| {
        row.split("  ")
            .map(|it| it.trim().to_owned())
            .filter(|it| !it.is_empty())
            .collect()
    };
    let rows = table.lines().skip(1).take_while(|row| !row.is_empty());
    (rows.map(cells).collect(), table)
}

/// Catches the mild booster's flight with the fix, and not the one without.
fn with_teleport(map: Map) -> Map {
    let pit = Brush::block([1200.0, -512.0, 0.0], [1500.0, 512.0, 8.0]);
    map.with_entity("trigger_teleport", "spawnflags 1 target start", &[pit])
        .with_entity("info_teleport_destination", "targetname start", &[])
}

#[test]
fn the_table_ranks_a_changed_end_first_and_then_by_distance() {
    let [mild, flat, steep] =
        [20.0, 1.0, 40.0].map(|slope| booster_map(20, slope, push(1000.0, 0.0)));
    let (rows, table) = rows_of(&[
        ("a_mild.bsp", &mild.bytes()),
        ("b_flat.bsp", &flat.bytes()),
        ("c_steep.bsp", &steep.bytes()),
        ("d_pit.bsp", &with_teleport(mild).bytes()),
    ]);
    assert_eq!(
        Vec::from_iter(rows.iter().map(|cells| cells[..10].join("|"))),
        [
            "d_pit|*1|20.0|1311|1173|1000|1146|295|lands/teleported|by default",
            "c_steep|*1|40.0|1391|954|1000|1519|631|lands/lands|by default",
            "a_mild|*1|20.0|1311|1173|1000|1146|279|lands/lands|by default",
        ]
    );
    for statement in [
        "Maps read: 4. Boosters: 4. Flagged: 3. Not kept: 0.",
        "250 u/s",
        "Not examined",
    ] {
        assert!(table.contains(statement), "{table}");
    }
    assert!(!table.contains("exempt"), "{table}");
}

#[test]
fn copies_of_a_map_share_a_row() {
    let map = unkept_map().bytes();
    let packed = bzip2(&map);
    let (rows, table) = rows_of(&[
        ("A.bsp", &map),
        ("a.bsp.bz2", &packed),
        ("fastdl/a.bsp.bz2", &packed),
    ]);
    assert_eq!((rows.len(), &*rows[0][9]), (1, "no"));
    assert!(
        table.contains("Maps read: 1.") && table.matches("// *1").count() == 1,
        "{table}"
    );
}

#[test]
fn a_packed_copy_has_a_json_line_only_if_it_differs_or_is_named() {
    let map = unkept_map().bytes();
    let folder = folder_of(&[
        ("a.bsp", &map),
        ("a.bsp.bz2", &bzip2(&map)),
        ("b.bsp", &map),
        ("b.bsp.bz2", &bzip2(&flagged_map().bytes())),
        ("c/a.bsp.bz2", &bzip2(&map)),
    ]);
    for (args, count) in [
        (&["--json", "."][..], 4),
        (&["--json", "a.bsp", "a.bsp.bz2"], 2),
    ] {
        let lines = printed(&folder, args);
        assert_eq!(lines.lines().count(), count, "{lines}");
    }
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
    let table = printed(folder_of(&[("a-b.bsp", &map.bytes())]), &[".", "--all"]);
    assert!(
        table.contains(r"\u{1b}[2J\n}\r{\u{0} // \u{202e}%sé\"),
        "{table}"
    );
    assert!(!table.contains(|c: char| c.is_control() && !"\n\t".contains(c)));
    let rules = MapRules::parse(pasted_rules(&table, "").as_bytes()).unwrap();
    assert_eq!(rules.rule_for("a-b").unwrap().exempt.len(), 1);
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
        (&["a.bsp", "--tickrate", "0"], "from 10 to 1000"),
        (&["a.bsp", "--from", "setpos 0 0 0"], "as getpos prints it"),
        (
            &["a.bsp", "--from", "setpos 0 0 nan; setang 0 0 0"],
            "as getpos prints it",
        ),
        (&["a.bsp", "--html", "b.bsp"], "names a map"),
        (&["a.bsp", "--write"], "one game folder"),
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

#[cfg(target_os = "linux")]
#[test]
fn a_full_output_is_an_error_and_no_panic() {
    let folder = folder_of(&[("a.bsp", &flagged_map().bytes()), ("b.bsp", b"damaged")]);
    let full = || std::fs::File::create("/dev/full").unwrap();
    for args in [&["."][..], &[".", "--json"], &["missing"]] {
        let status = command(folder.path(), args)
            .stdout(full())
            .stderr(full())
            .status();
        assert_eq!(status.unwrap().code(), Some(2));
    }
    assert_eq!(
        run(&folder, &[".", "--html", "/dev/full"]).status.code(),
        Some(2)
    );
}
