use std::collections::HashSet;
use std::fs;

use nojump_formats::map_rules::{Bounds, DEFAULT_TEXT, Edit, MAX_BOXES, MapRules, Rule};
use nojump_formats::smc;
use proptest::prelude::*;

use crate::rules_file::Install;
use crate::{encodings, seeded};

const ON: Edit = Edit::Switch(Some(true));
const OFF: Edit = Edit::Switch(Some(false));
const DEFAULT: Edit = Edit::Switch(None);

fn cube(at: usize) -> Bounds {
    Bounds::between([at as f32; 3], [at as f32 + 1.0; 3])
}

fn add(at: usize, comment: &str) -> Edit {
    Edit::AddBoxes(vec![(cube(at), comment.into())])
}

/// Indents `body` as the default file does.
fn file_of(body: &str) -> String {
    let body = String::from_iter(body.lines().flat_map(|line| ["\t\t", line, "\n"]));
    format!("NoJumpBoostFix\n{{\n\tMaps\n\t{{\n{body}\t}}\n}}\n")
}

fn settings(rules: &MapRules, map: &str) -> (bool, Option<bool>, Vec<Bounds>) {
    let rule: Rule = rules.rule_for(map).unwrap_or_default();
    (rule.enabled, rule.keep_boosters, rule.exempt)
}

#[test]
fn edits_read_as_if_made_by_hand() {
    const BOX: &str = "\t\"exempt\"\t\"0 0 0  1 1 1\"\n";
    for (before, edit, after) in [
        ("", OFF, "\"a\"\t\"off\""),
        ("A.bsp  no // mine", ON, "A.bsp  \"on\" // mine"),
        ("a {\n}", OFF, "a {\n\t\"fix\"\t\"off\"\n}"),
        ("a { fix 0 }", ON, "a { fix \"on\" }"),
        ("a off\n* on", OFF, "a off\n* on\n\"a\"\t\"off\""),
        ("* off\na on\nb on", DEFAULT, "* off\nb on"),
        ("a off // mine", DEFAULT, "// mine"),
        ("a off\na off", DEFAULT, "a off\na \"on\""),
        (
            "* off\na { exempt 0 0 0 1 1 1\n}",
            DEFAULT,
            "* off\na { exempt 0 0 0 1 1 1\n\t\"fix\"\t\"off\"\n}",
        ),
        (
            "a off # mine",
            add(0, ""),
            &format!("a  # mine\n{{\n\t\"fix\"\t\"off\"\n{BOX}}}"),
        ),
        (
            "* off",
            add(0, ""),
            &format!("* off\n\"a\"\n{{\n\t\"fix\"\t\"off\"\n{BOX}}}"),
        ),
        (
            "a {\n}",
            add(0, "x\n}"),
            &format!("a {{\n{}\t// nojump: x\\n}}\n}}", BOX.trim_end()),
        ),
        (
            "a { exempt 0 0 0 9 9 9 }",
            add(0, ""),
            "a { exempt 0 0 0 9 9 9 }",
        ),
        (
            "a {\nfix on\nexempt 0 0 0 1 1 1 // nojump: x\n}",
            Edit::RemoveBox(0),
            "a {\nfix on\n}",
        ),
        (
            "b off\na {\nexempt 0 0 0 1 1 1 // nojump: x\n}",
            Edit::RemoveBox(0),
            "b off",
        ),
        (
            "a {\nexempt 0 0 0 1 1 1 // mine\n}",
            Edit::RemoveBox(0),
            "// mine",
        ),
    ] {
        for ending in ["\n", "\r\n", "\r"] {
            let saved = |body| encodings(&file_of(body).replace('\n', ending));
            for (old, new) in saved(before).into_iter().zip(saved(after)) {
                let install = Install::with(old);
                install.file().edit("workshop/1/A", edit.clone()).unwrap();
                let found = fs::read(install.path()).unwrap();
                assert!(found == new, "{before:?} gave {:?}", smc::decode(&found));
            }
        }
    }
}

#[test]
fn a_missing_file_or_section_is_made() {
    let install = Install::empty();
    install.file().edit("a", OFF).unwrap();
    assert_eq!(
        install.text().replace("\t\t\"a\"\t\"off\"\n", ""),
        DEFAULT_TEXT
    );
    install.file().edit("a", DEFAULT).unwrap();
    assert_eq!(install.text(), DEFAULT_TEXT);

    install.write("NoJumpBoostFix{}");
    install.file().edit("a", OFF).unwrap();
    assert!(!settings(install.boot().rules().unwrap(), "a").0);
}

#[test]
fn an_edit_by_hand_stays_and_the_result_is_the_last_good_one() {
    let install = Install::with(file_of(""));
    let mut file = install.boot();
    install.write(file_of("b off"));
    file.edit("a", OFF).unwrap();
    assert_eq!(install.text(), file_of("b off\n\"a\"\t\"off\""));
    install.write("");
    assert_eq!(install.boot().rules(), file.rules());
}

#[test]
fn a_refusal_leaves_the_file_alone() {
    let full = String::from_iter((1..=MAX_BOXES).map(|at| format!("exempt {}\n", cube(at))));
    let nowhere = Bounds::between([f32::NAN; 3], [f32::NAN; 3]);
    let padding = "x".repeat(smc::MAX_BYTES - file_of("//").len());
    for (body, map, edit, cause) in [
        ("b maybe", "a", ON, "line 5"),
        (&format!("* {{\n{full}}}"), "a", add(0, ""), "at most 64"),
        (&format!("//{padding}"), "a", OFF, "8 MiB"),
        ("", "a", Edit::RemoveBox(0), "no such box"),
        (
            "",
            "a",
            Edit::AddBoxes(vec![(nowhere, String::new())]),
            "not a number",
        ),
        ("", "*", ON, "alone"),
        ("", "a?", ON, "alone"),
        ("", "a b", ON, "alone"),
        ("", "a\"\n}", ON, "alone"),
        ("", "a.bsp.bsp", ON, "alone"),
        ("", "", ON, "alone"),
    ] {
        let install = Install::with(file_of(body));
        let error = install.file().edit(map, edit).unwrap_err();
        assert!(error.contains(cause), "{error}");
        assert!(install.text() == file_of(body));
    }
}

#[cfg(unix)]
#[test]
fn a_link_the_mode_and_the_owner_stay() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

    let install = Install::with(file_of(""));
    let shared = install.0.path().join("shared.cfg");
    fs::rename(install.path(), &shared).unwrap();
    symlink("../shared.cfg", install.path()).unwrap();
    fs::set_permissions(&shared, PermissionsExt::from_mode(0o640)).unwrap();
    // Only root can give a file away.
    let _ = chown(&shared, Some(1234), Some(5678));
    let access = || {
        shared
            .metadata()
            .map(|m| (m.mode(), m.uid(), m.gid()))
            .unwrap()
    };
    let before = access();

    install.file().edit("a", OFF).unwrap();
    assert!(install.path().is_symlink() && install.text().contains("off"));
    assert_eq!(access(), before);
}

const MAPS: [&str; 5] = ["b", "ab", "ac", "#é{;", "a"];

/// `~` stands for a comment that ends its line, and `^` for one within a line.
fn any_body() -> impl Strategy<Value = String> {
    let (gap, end) = (r"( |\t| \^ | ~|\n)", r"(\n|\n\n| \^\n| ~)");
    let key =
        format!(r#"((fix|keep_boosters){gap}(on|"0")|"exempt"{gap}"[0-2] 0 0 [0-2] 1 1"){end}"#);
    let pattern = r#"(ab|"AB\.bsp"|"ac"|b|a|"a\*"|"\*"|\?)"#;
    let rule = format!(r#"[ \t]?{pattern}{gap}((on|"off"){end}|\{{{gap}?({key}){{0,3}}\}}{gap})"#);
    let body = format!(r"(~|{rule}|\}} Maps \{{ ){{0,6}}");
    prop::string::string_regex(&body).unwrap()
}

fn any_edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        any::<Option<bool>>().prop_map(Edit::Switch),
        (0..3_usize, r#"[a"{}*/\r\n\x00é]{0,6}"#).prop_map(|(at, comment)| add(at, &comment)),
        (0..2_usize).prop_map(Edit::RemoveBox),
    ]
}

/// The file with numbered comments, which hold what its encoding cannot decode, and those comments.
fn saved(body: &str, ending: &str, encoding: usize) -> (Vec<u8>, Vec<Vec<u8>>) {
    let encode = |text: &str| encodings(text)[encoding][encodings("")[encoding].len()..].to_vec();
    let invalid: &[u8] = [
        &b"\xE9 \xF0\x9F\x98 "[..],
        b"\xFF\x80",
        b"\x00\xD8",
        b"\xDC\x00",
    ][encoding];
    let mut bytes = encodings("NoJumpBoostFix { Maps {")[encoding].clone();
    let mut comments = Vec::new();
    for (at, c) in body.char_indices() {
        let start = if c == '^' {
            "/*"
        } else {
            ["//", ";", "# "][at % 3]
        };
        let comment = [
            &encode(&format!("{start}{at}\u{fffd}😀")),
            invalid,
            &encode("}."),
        ]
        .concat();
        if "~^".contains(c) {
            bytes.extend(&comment);
            comments.push(comment);
        }
        bytes.extend(encode(
            &c.to_string()
                .replace('^', "*/")
                .replace(['~', '\n'], ending),
        ));
    }
    bytes.extend(encode(&format!("}} }}{ending}")));
    (bytes, comments)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_edit_changes_what_it_says_and_nothing_else(
        body in any_body(),
        ending in "\n|\r\n|\r",
        encoding in 0..4_usize,
        edits in prop::collection::vec((prop::sample::select(&MAPS[..4]), any_edit()), 1..6),
    ) {
        let (original, comments) = saved(&body, &ending, encoding);
        let install = Install::with(&original);
        let mut file = install.boot();
        let first = file.rules().unwrap().clone();
        let edited = HashSet::<&str>::from_iter(edits.iter().map(|(map, _)| *map));
        for (map, edit) in edits {
            let old = file.rules().unwrap().clone();
            let mut wanted = settings(&old, map);
            match &edit {
                Edit::Switch(Some(is_on)) => wanted.0 = *is_on,
                // No rule names this twin, and the same wildcards match it.
                Edit::Switch(None) => wanted.0 = settings(&old, &map.replace(|c| c != 'a', "z")).0,
                Edit::AddBoxes(boxes) => {
                    let new = boxes[0].0;
                    let covers = |known: &Bounds| new.corners().iter().all(|corner| known.contains(corner));
                    wanted.2.extend((!wanted.2.iter().any(covers)).then_some(new));
                }
                Edit::RemoveBox(index) if *index < wanted.2.len() => drop(wanted.2.remove(*index)),
                Edit::RemoveBox(_) => {
                    prop_assert!(file.edit(map, edit).is_err());
                    continue;
                }
            }
            prop_assert_eq!(file.edit(map, edit.clone()), Ok(()));

            let new = MapRules::load(file.path()).unwrap();
            prop_assert_eq!(file.rules(), Some(&new));
            for other in MAPS {
                let expected = if other == map { wanted.clone() } else { settings(&old, other) };
                prop_assert_eq!(settings(&new, other), expected, "{}", other);
            }
            if !matches!(edit, Edit::RemoveBox(_)) {
                file.edit(map, edit).unwrap();
                prop_assert_eq!(settings(file.rules().unwrap(), map), wanted);
                prop_assert!(file.rules().unwrap().len() <= new.len());
            }
        }
        prop_assert!(file.rules().unwrap().len() <= first.len() + edited.len());

        let bytes = fs::read(file.path()).unwrap();
        prop_assert_eq!(&bytes[..4], &original[..4]);
        let mut rest = &bytes[..];
        for comment in comments {
            let at = memchr::memmem::find(rest, &comment);
            prop_assert!(at.is_some(), "a comment is lost or out of order");
            rest = &rest[at.unwrap()..];
        }
        prop_assert!(!smc::decode(&bytes).unwrap().replace(&ending, "").contains(['\r', '\n']));
    }
}
