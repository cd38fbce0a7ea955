use std::sync::LazyLock;

use nojump_formats::gamedata::BUILT_IN_TEXT;
use tempfile::{TempDir, tempdir};

use super::fixture::build;
use super::*;

const EXTENSION: &str = "extensions/nojump_boost_fix.ext.so";
const EXTENSION_64: &str = "extensions/x64/nojump_boost_fix.ext.so";
const AUTOLOAD: &str = "extensions/nojump_boost_fix.autoload";
const GAMEDATA: &str = "gamedata/nojump_boost_fix.games.txt";

/// Only its header is read, so a game library can stand in for the extension too.
fn library(platform: Platform) -> &'static [u8] {
    static FILES: LazyLock<[Vec<u8>; 4]> =
        LazyLock::new(|| Platform::ALL.map(|platform| build(platform, "")));
    &FILES[platform as usize]
}

/// A healthy 32-bit Linux server.
struct Server {
    root: TempDir,
    game: PathBuf,
    sourcemod: PathBuf,
}

impl Server {
    fn new() -> Self {
        let root = tempdir().unwrap();
        let game = root.path().join("cstrike");
        let sourcemod = game.join("addons/sourcemod");
        put(&game, "bin/server_srv.so", library(Platform::Linux));
        put(&sourcemod, EXTENSION, library(Platform::Linux));
        put(&sourcemod, AUTOLOAD, "");
        put(&sourcemod, GAMEDATA, BUILT_IN_TEXT);
        Self {
            root,
            game,
            sourcemod,
        }
    }

    fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        put(&self.sourcemod, name, contents);
        self
    }

    fn without(self, name: &str) -> Self {
        fs::remove_file(self.sourcemod.join(name)).unwrap();
        self
    }

    fn check(&self) -> Outcome {
        check(&self.game, &[])
    }
}

#[test]
fn a_healthy_install_fits_from_the_game_folder_or_its_parent() {
    let server = Server::new().with("plugins/disabled/nojumpboostfix.smx", "");
    put(&server.root, "hl2/bin/server_srv.so", "");
    for path in [
        &server.game,
        server.root.path(),
        &server.game.join("addons/.."),
    ] {
        check(path, &[]).expect(
            0,
            &["cstrike on linux", "installed gamedata", "Nothing is wrong"],
        );
    }
}

#[test]
fn only_the_platforms_that_have_the_extension_are_checked() {
    let server = Server::new();
    put(
        &server.game,
        "bin/linux64/server_srv.so",
        library(Platform::Linux64),
    );
    server.check().expect(0, &["not installed for linux64"]);
    server
        .with(EXTENSION_64, library(Platform::Linux64))
        .check()
        .expect(0, &["on linux,", "on linux64,"]);
}

#[test]
fn missing_files_are_named() {
    for (name, phrase) in [
        (EXTENSION, "is not installed"),
        (AUTOLOAD, ".autoload is missing"),
        (GAMEDATA, ".games.txt is missing"),
    ] {
        Server::new()
            .without(name)
            .check()
            .expect(1, &[phrase, "Found 1 problem."]);
    }
}

#[test]
fn the_wrong_folder_width_or_system_is_named() {
    for (name, platform, phrase) in [
        (
            EXTENSION_64,
            Platform::Linux,
            "loads from addons/sourcemod/extensions/nojump",
        ),
        (
            "plugins/libnojump_boost_fix.so",
            Platform::Linux,
            "in the wrong place",
        ),
        (
            EXTENSION,
            Platform::Linux64,
            "loads from addons/sourcemod/extensions/x64/",
        ),
        (
            EXTENSION_64,
            Platform::Linux64,
            "installed for linux64, but the game is for linux",
        ),
        (
            "extensions/nojump_boost_fix.ext.dll",
            Platform::Windows,
            "installed for windows, but",
        ),
    ] {
        Server::new()
            .without(EXTENSION)
            .with(name, library(platform))
            .check()
            .expect(1, &[phrase]);
    }
}

#[test]
fn a_spare_copy_is_only_a_note() {
    let server = Server::new().with("backup/nojump_boost_fix.ext.so", library(Platform::Linux));
    server.check().expect(0, &["Note: addons/sourcemod/backup"]);
}

#[test]
fn broken_and_leftover_files_are_named() {
    for (name, text, phrase) in [
        (
            "plugins/movement/NoJumpBoostFix.smx",
            "",
            "delete addons/sourcemod/plugins/movement/",
        ),
        (
            "configs/nojump_boost_fix.cfg",
            "\"NoJumpBoostFix\"\n{\n\"Maps\" { \"a\" \"maybe\" } }",
            "nojump_boost_fix.cfg, line 3",
        ),
        (
            "gamedata/custom/nojump_boost_fix.games.txt",
            "\n}",
            "custom/nojump_boost_fix.games.txt, line 2",
        ),
        (EXTENSION, "<html>", "ext.so: not a library"),
    ] {
        Server::new().with(name, text).check().expect(1, &[phrase]);
    }
}

#[test]
fn without_a_readable_library_the_install_is_still_checked() {
    let server = Server::new().without(AUTOLOAD);
    let path = put(
        &server.game,
        "bin/server_srv.so",
        &library(Platform::Linux)[..100],
    );
    server
        .check()
        .expect(2, &["truncated", ".autoload is missing"]);
    fs::remove_file(path).unwrap();
    let report = check(&server.game, &["--json"]).json();
    assert_eq!(report["verdict"], "could_not_check");
    assert!(
        report["errors"][0]
            .as_str()
            .unwrap()
            .contains("no server library")
    );
}

#[test]
fn a_folder_must_lead_to_one_game() {
    let server = Server::new();
    check(&server.sourcemod, &[]).expect(2, &["not a game folder"]);
    put(&server.root, "csgo/addons/metamod.vdf", "");
    check(server.root.path(), &[]).expect(2, &["several games (csgo, cstrike)"]);
    check(server.root.path(), &["--game", "cstrike"]).expect(0, &[]);
}
