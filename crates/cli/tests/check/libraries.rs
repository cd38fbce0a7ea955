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
fn a_loose_library_is_told_by_its_class_and_console() {
    let root = tempdir().unwrap();
    for (flags, status, phrase) in [
        ("-DSHIFT", 1, "cstrike on linux"),
        ("-DCONSOLE=\"VEngineCvar007\"", 1, "csgo on linux"),
        ("-DCLASS=CDODGameMovement", 0, "dod on linux"),
        ("-DCLASS=CZombieGameMovement", 2, "add --game"),
    ] {
        let path = put(&root, "server.so", build(Platform::Linux, flags));
        check(&path, &[]).expect(status, &[phrase]);
    }
    let path = root.path().join("server.so");
    check(&path, &["--game", "zps"]).expect(0, &["zps on linux"]);
    check(&path, &["--game", "CSGO"]).expect(1, &["csgo on linux", "gamedata says 73"]);
}

#[test]
fn tf2_needs_no_fix() {
    let root = tempdir().unwrap();
    let path = put(
        &root,
        "server.so",
        build(Platform::Linux, "-DCLASS=CTFGameMovement"),
    );
    check(&path, &[]).expect(1, &["needs no fix"]);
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
fn a_full_output_is_an_error_and_a_closed_pipe_keeps_the_exit_status() {
    let root = tempdir().unwrap();
    let path = put(
        &root,
        "cstrike/bin/server.so",
        build(Platform::Linux, "-DSHIFT"),
    );
    let full = || fs::File::create("/dev/full").unwrap();
    let status = command(&path).stdout(full()).stderr(full()).status();
    assert_eq!(status.unwrap().code(), Some(2));

    let (_, writer) = std::io::pipe().unwrap();
    let output = command(&path).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), vec![]));
}
