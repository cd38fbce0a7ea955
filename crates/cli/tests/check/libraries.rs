use nojump_formats::gamedata::BUILT_IN_TEXT;
use tempfile::tempdir;

use super::fixture::{build, slots};
use super::*;

#[test]
fn built_in_gamedata_fits_all_four_platforms() {
    let root = tempdir().unwrap();
    for platform in Platform::ALL {
        let path = put(&root, "library", build(platform, ""));
        check(&path, &[]).expect(
            0,
            &[
                "cstrike",
                "built-in",
                "can be detoured",
                "Only a running server",
                "fits",
            ],
        );
        let report = check(&path, &["--json"]).json();
        let library = &report["libraries"][0];
        assert_eq!(report["verdict"], "fits");
        assert_eq!(library["platform"], platform.name());
        assert_eq!(library["functions"][0]["slot"], slots(platform)[2]);
    }
}

#[test]
fn printed_gamedata_mends_a_game_update() {
    for platform in Platform::ALL {
        let root = tempdir().unwrap();
        let path = put(
            &root,
            "cstrike/bin/server",
            build(platform, "-DSHIFT -DOLD -s"),
        );
        let step_move = slots(platform)[2];
        check(&path, &[]).expect(
            1,
            &[
                &format!(
                    "StepMove is in slot {}, but gamedata says {step_move}",
                    step_move + 1
                ),
                "\"Games\"",
            ],
        );

        let printed = check(&path, &["--gamedata"]);
        printed.expect(1, &["\\x"]);
        put(
            &root,
            "cstrike/addons/sourcemod/gamedata/nojump_boost_fix.games.txt",
            BUILT_IN_TEXT,
        );
        put(
            &root,
            "cstrike/addons/sourcemod/gamedata/custom/nojump_boost_fix.games.txt",
            printed.stdout,
        );
        let mended = check(&path, &[]);
        mended.expect(0, &["installed gamedata", "by signature"]);
        assert!(!mended.stdout.contains("Note:"), "{}", mended.stdout);
    }
}

#[test]
fn a_game_that_cannot_be_told_must_be_named() {
    let root = tempdir().unwrap();
    let path = put(&root, "server.dll", build(Platform::Windows, "-DSHIFT"));
    check(&path, &[]).expect(2, &["--game cstrike"]);
    check(&path, &["--game", "CSGO"]).expect(1, &["csgo on windows", "gamedata says 72"]);
}

#[test]
fn only_counter_strike_is_guessed_from_a_library() {
    let root = tempdir().unwrap();
    let path = put(&root, "server.so", build(Platform::Linux64, "-DSHIFT"));
    check(&path, &[]).expect(1, &["cstrike on linux64"]);
    put(
        &root,
        "server.so",
        build(Platform::Linux64, "-DCLASS=CDODGameMovement"),
    );
    check(&path, &[]).expect(2, &["cannot tell which game"]);
}

#[test]
fn tf2_needs_no_fix() {
    let root = tempdir().unwrap();
    let path = put(
        &root,
        "server.so",
        build(Platform::Linux, "-DCLASS=CTFGameMovement"),
    );
    check(&path, &[]).expect(1, &["TF2 needs no fix"]);
}

#[test]
fn a_prologue_that_cannot_be_moved_is_a_problem() {
    let root = tempdir().unwrap();
    let path = put(&root, "server.so", build(Platform::Linux64, "-DSPINS"));
    check(&path, &[]).expect(1, &["cannot be detoured", "branches back"]);
}

#[test]
fn other_files_get_a_clear_error() {
    let root = tempdir().unwrap();
    for (contents, phrase) in [
        (&b""[..], "not a library"),
        (b"#!/bin/sh\n", "not a library"),
        (&build(Platform::Linux, "")[..5000], "truncated"),
        (&build(Platform::Windows64, "")[..2000], "truncated"),
        (
            &build(Platform::Linux, "-s -fno-rtti"),
            "no CGameMovement class",
        ),
    ] {
        check(&put(&root, "server.so", contents), &[]).expect(2, &["server.so: ", phrase]);
    }
    check(&root.path().join("absent"), &[]).expect(2, &["absent: No such file"]);
    check(Path::new("/dev/zero"), &[]).expect(2, &["not a regular file"]);
}

#[test]
fn a_closed_pipe_keeps_the_exit_status() {
    let root = tempdir().unwrap();
    let path = put(
        &root,
        "cstrike/bin/server.so",
        build(Platform::Linux, "-DSHIFT"),
    );
    let (_, writer) = std::io::pipe().unwrap();
    let output = command(&path).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), vec![]));
}
