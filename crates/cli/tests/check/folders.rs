use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::sync::LazyLock;

use nojump_formats::gamedata::{BUILT_IN_TEXT, keys, snippet};
use tempfile::{TempDir, tempdir};

use super::fixture::build;
use super::*;

const EXTENSION: &str = "extensions/nojump_boost_fix.ext.so";
const EXTENSION_64: &str = "extensions/x64/nojump_boost_fix.ext.so";
const AUTOLOAD: &str = "extensions/nojump_boost_fix.autoload";
const GAMEDATA: &str = "gamedata/nojump_boost_fix.games.txt";
const CUSTOM: &str = "gamedata/custom/nojump_boost_fix.games.txt";
const RULES: &str = "configs/nojump_boost_fix.cfg";
const CORE: &str = "bin/sourcemod.logic.so";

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
        Self::in_folder("cstrike")
    }

    fn in_folder(name: &str) -> Self {
        let root = tempdir().unwrap();
        let game = root.path().join(name);
        let sourcemod = game.join("addons/sourcemod");
        put(&game, "bin/server_srv.so", library(Platform::Linux));
        put(&sourcemod, EXTENSION, library(Platform::Linux));
        put(&sourcemod, AUTOLOAD, "");
        put(&sourcemod, CORE, "\x001.12.0.7246\0");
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

    fn built_with(self, flags: &str) -> Self {
        put(
            &self.game,
            "bin/server_srv.so",
            build(Platform::Linux, flags),
        );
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
            &[
                "cstrike on linux",
                "installed gamedata",
                "SourceMod 1.12.0.7246",
                "Nothing is wrong",
            ],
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
    let server = server.with(EXTENSION_64, library(Platform::Linux64));
    server.check().expect(0, &["not installed for linux64"]);
    server
        .with("bin/x64/sourcemod.logic.so", "\x001.12.0.7246\0")
        .check()
        .expect(0, &["on linux,", "on linux64,"]);
}

#[test]
fn missing_files_are_named() {
    for (name, phrase) in [
        (EXTENSION, "is not installed"),
        (CORE, "SourceMod is not installed"),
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
        (CORE, "\x001.9.0.6282\0", "1.9.0.6282 is too old"),
        (GAMEDATA, "Games { }", "ConVar::m_nFlags is missing"),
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

#[test]
fn a_mod_fits_with_slots_of_its_own_on_an_engine_that_we_know() {
    for folder in ["hl2mp", "my mod"] {
        let server = Server::in_folder(folder).built_with("-DSHIFT -DOLD -s");
        let outcome = server.check();
        outcome.expect(0, &[&format!("{folder} on linux"), "slot 55"]);
        assert!(!outcome.stdout.contains("Note:"), "{}", outcome.stdout);
    }
}

#[test]
fn another_engine_is_told_by_its_vstdlib_or_else_by_the_server_library() {
    let newer = "-DCONSOLE=\"VEngineCvar007\"";
    let server = Server::in_folder("left4dead2");
    let vstdlib = put(
        &server.root,
        "bin/libvstdlib_srv.so",
        build(Platform::Linux, newer),
    );
    server.check().expect(1, &["not supported"]);
    fs::remove_file(vstdlib).unwrap();
    let server = server.built_with(newer);
    server.check().expect(1, &["not supported"]);

    let own = |version| format!("Games {{ * {{ Keys {{ ICvar VEngineCvar{version} }} }} }}");
    let server = server.with(CUSTOM, own("004"));
    server.check().expect(1, &["ICvar does not fit"]);
    server.with(CUSTOM, own("007")).check().expect(0, &[]);
}

#[test]
fn a_step_move_that_only_gamedata_vouches_for_does_not_fit() {
    let server = Server::new().built_with("-DODD -s");
    server.check().expect(1, &["StepMove is unconfirmed"]);
}

#[test]
fn stale_custom_gamedata_is_named_by_file_and_line() {
    let with = |key, value| snippet("cstrike", Platform::Linux, &[(key, value)], &[]);
    let renamed = "Games { * {\n\n\n\n\n\n\n\nKeys { IGameMovement GameMovement002 } } }";
    for (flags, custom, status) in [
        ("", with(keys::STEP_MOVE, 56), 1),
        ("-DODD -s", with(keys::STEP_MOVE, 56), 1),
        ("", with(keys::VELOCITY, 72), 0),
        ("", with("ICvar::FindVar", 13), 1),
        ("", renamed.into(), 1),
        ("", with(keys::VELOCITY, 72).replace("Offsets", "Keys"), 0),
    ] {
        let server = Server::new().built_with(flags).with(CUSTOM, custom);
        server
            .check()
            .expect(status, &[&format!("{CUSTOM} line 9")]);
    }
}

#[test]
fn sourcemod_may_be_in_another_folder() {
    let server = Server::new();
    fs::rename(&server.sourcemod, server.game.join("addons/sm2")).unwrap();
    server.check().expect(1, &["--sm-basepath"]);
    check(&server.game, &["--sm-basepath", "addons/sm2"]).expect(0, &["installed gamedata"]);
    let vdf = "\"Metamod Plugin\"\n{\nalias sourcemod\nfile addons/sm2/bin/sourcemod_mm\n}";
    put(&server.game, "addons/metamod/sourcemod.vdf", vdf);
    server.check().expect(0, &["installed gamedata"]);
}

#[test]
fn rules_that_never_match_get_a_note_and_a_dangling_link_fails() {
    let server = Server::new().with(RULES, "NoJumpBoostFix { Maps {\n\"a|b\" off } }");
    server.check().expect(
        0,
        &["Note: addons/sourcemod/configs/nojump_boost_fix.cfg, line 2"],
    );
    let server = server.without(RULES);
    symlink("nowhere", server.sourcemod.join(RULES)).unwrap();
    server.check().expect(1, &["leads nowhere"]);
}

#[test]
fn an_unreadable_folder_leaves_the_check_incomplete() {
    const NOBODY: u32 = 65534;
    let server = Server::new().with("plugins/a.smx", "").with(RULES, "");
    let server = server.without(RULES);
    let allow = |path: &Path, mode| fs::set_permissions(path, PermissionsExt::from_mode(mode));
    allow(server.root.path(), 0o755).unwrap();
    let tool = server.root.path().join("nojump");
    // Copied by another process, since a handle of ours could leak into a fork and keep it busy.
    let copy = Command::new("cp")
        .arg(env!("CARGO_BIN_EXE_nojump"))
        .arg(&tool)
        .status();
    assert!(copy.unwrap().success());
    for name in ["plugins", "configs", "gamedata", "extensions", "bin"] {
        let folder = server.sourcemod.join(name);
        let mut command = Command::new(&tool);
        // Root can read anything.
        if fs::metadata(&tool).unwrap().uid() == 0 {
            command.uid(NOBODY);
        }
        allow(&folder, 0).unwrap();
        let outcome = Outcome::of(command.arg("check").arg(&server.game));
        allow(&folder, 0o755).unwrap();
        outcome.expect(2, &[&format!("{name}: Permission denied")]);
    }
}

#[test]
fn control_characters_never_print_raw() {
    let name = "a\x1b[2J\r\u{9b}\u{202e}b";
    let server = Server::in_folder(name).with(&format!("plugins/{name}/nojumpboostfix.smx"), "");
    let outcomes = [&[][..], &["--json"], &["--gamedata"]].map(|it| check(&server.game, it));
    assert!(
        outcomes[1].json()["folder"]
            .as_str()
            .unwrap()
            .ends_with(name)
    );
    for Outcome { stdout, stderr, .. } in outcomes.into_iter().chain([check(Path::new(name), &[])])
    {
        let text = stdout + &stderr;
        assert!(
            !text.contains(['\x1b', '\r', '\u{9b}', '\u{202e}']),
            "{text:?}"
        );
    }
}
