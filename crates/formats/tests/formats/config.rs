//! Apart from the BOM and our own limits, these are the results of `exec` in a real srcds.

use std::fs;

use nojump_formats::config::{commands, last_value};

use crate::encodings;

/// What the first of the files leaves `x` with.
fn value_after(files: &[(&str, impl AsRef<[u8]>)]) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let cfg = folder.path().join("cfg");
    fs::create_dir_all(cfg.join("sub")).unwrap();
    for (name, bytes) in files {
        fs::write(cfg.join(name), bytes).unwrap();
    }
    last_value(&cfg, files[0].0, "x")
}

#[test]
fn the_last_assignment_counts() {
    for (text, expected) in [
        ("x 2\nx 1", Some("1")),
        ("// c\r\n\tX  \"1\"\r\n", Some("1")),
        ("// c\rx 1\r", Some("1")),
        ("y 2;x 1// x 2; x 3", Some("1")),
        ("x 1\nsay \"; x 2\"", Some("1")),
        ("say \"http://a\"; \"x\"1", Some("1")),
        ("say \"open\nx \"1", Some("1")),
        ("SM_Cvar x 1", Some("1")),
        ("x 1\nx\nsm_cvar x", Some("1")),
        ("/*\nx 1\n*/", Some("1")),
        ("x 1\n\0\nx 2", Some("1")),
        ("x \"\"", Some("")),
        ("xx 1\necho x 1\n//x 1", None),
        (&format!("x 1 //{}", "c".repeat(700)), Some("1")),
        (&format!("x {}", "1".repeat(700)), None),
    ] {
        for bytes in encodings(text) {
            let found = value_after(&[("a.cfg", bytes)]);
            assert_eq!(found.as_deref(), expected, "{text}");
        }
    }
}

#[test]
fn commands_are_as_typed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.cfg");
    assert_eq!(commands(&path), []);
    fs::write(&path, b"// caf\xE9\r\nA  \"1;\" ;; b 2 // c\r\n\r\n").unwrap();
    let lines = commands(&path).into_iter().map(|command| command.line);
    assert_eq!(Vec::from_iter(lines), ["A  \"1;\"", "b 2"]);
}

#[test]
fn exec_runs_a_file_in_place() {
    for (text, expected) in [
        ("x 0; exec b", Some("b.cfg")),
        ("exec b; x 0", Some("0")),
        ("EXEC \"./B.cfg\"\nexec absent", Some("b.cfg")),
        ("exec b.txt", Some("b.txt")),
        ("exec Sub\\c", Some("b.cfg")),
        ("exec ../up.cfg", None),
        ("x 0\nexec a\nexec a.cfg\nexec a", Some("0")),
    ] {
        let found = value_after(&[
            ("a.cfg", text),
            ("b", "x b"),
            ("b.cfg", "x b.cfg"),
            ("b.txt", "x b.txt"),
            ("sub/c.cfg", "exec b"),
            ("../up.cfg", "x up"),
        ]);
        assert_eq!(found.as_deref(), expected, "{text}");
    }
}

#[test]
fn work_is_bounded_and_the_first_file_still_counts() {
    let huge = format!("x 1\n{}", " ".repeat(1 << 20));
    let many = String::from_iter((0..1000).map(|n| format!("exec {}a\n", "./".repeat(n % 200))));
    let found = value_after(&[("a.cfg", format!("x 0\n{many}exec b")), ("b.cfg", huge)]);
    assert_eq!(found.as_deref(), Some("0"));
}
