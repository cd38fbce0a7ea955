//! `nojump check` and the extension, on the same installs of the mock server.

use std::io::Write;
use std::process::Stdio;

use nojump_formats::gamedata::{FILE_NAME, Signature, keys, snippet};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const MOVED: &str = "MOCK_EXTRA_VIRTUALS=2";
const HIDDEN: &str = "MOCK_STRIP=1 MOCK_DISGUISE=1";

/// A target, a game and the mock's variables.
type Build = (Platform, &'static str, &'static [&'static str]);

const BUILDS: &[Build] = &[
    (Platform::Linux, "css", &[]),
    (Platform::Linux, "css", &[MOVED]),
    (Platform::Linux, "css", &[HIDDEN]),
    (Platform::Linux, "css", &[HIDDEN, MOVED]),
    (Platform::Linux, "css", &["MOCK_ENGINE=other"]),
    (Platform::Linux, "css-2024", &["MOCK_STRIP=1"]),
    (Platform::Linux, "csgo", &[]),
    (Platform::Linux64, "css", &["MOCK_STRIP=1", MOVED]),
    (Platform::Windows, "css-2024", &[]),
    (Platform::Windows64, "css", &[]),
];
const FOLDERS: &[&str] = &["cstrike", "csgo", "hl2mp", "my mod", "tf", "bms"];
const SOURCEMODS: &[&str] = &["1.10", "1.12", "1.13", "1.13.0.7320", "1.13.0.7350"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Damage {
    None,
    Delete(&'static str),
    Write(&'static str, &'static str),
    CustomOffset(&'static str, usize),
    CustomSignature(&'static str, &'static str),
    CustomKey(&'static str, &'static str),
}

const DAMAGE: &[Damage] = &[
    Damage::Delete("extensions/nojump_boost_fix.autoload"),
    Damage::Delete("gamedata/nojump_boost_fix.games.txt"),
    Damage::Write("gamedata/nojump_boost_fix.games.txt", "Games { }"),
    Damage::Write("gamedata/custom/nojump_boost_fix.games.txt", "Games {"),
    Damage::Write("configs/nojump_boost_fix.cfg", "NoJumpBoostFix {"),
    Damage::CustomOffset(keys::STEP_MOVE, 56),
    Damage::CustomOffset(keys::TRY_PLAYER_MOVE, 30),
    Damage::CustomOffset(keys::VELOCITY, 72),
    Damage::CustomOffset(keys::MOVE_DATA, 32),
    Damage::CustomOffset("ConVar::m_pParent", 16),
    Damage::CustomSignature(keys::STEP_MOVE, "@gone"),
    Damage::CustomKey("IGameMovement", "GameMovement002"),
    Damage::CustomKey("ICvar", "VEngineCvar003"),
];

/// What the tool says of an install, and whether the fix works there after a few moves.
fn both(build: Build, folder: &str, sourcemod: &str, damage: Damage) -> (Outcome, bool) {
    let (platform, game, variables) = build;
    let system = platform.name().trim_end_matches("64");
    let target = format!("{system}{}", 8 * platform.pointer_size());
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().join(folder);
    let run = |commands: &str| {
        let pairs = variables.iter().flat_map(|line| line.split(' '));
        let mut server = Command::new(format!("{ROOT}/scripts/mock-srcds"))
            .args(["--target", &target, "--game", game, "--folder", folder])
            .args(["--sourcemod", sourcemod, "--wrap", "timeout 600", "--root"])
            .arg(&root)
            .envs(pairs.filter_map(|pair| pair.split_once('=')))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        write!(server.stdin.take().unwrap(), "{commands}").unwrap();
        String::from_utf8_lossy(&server.wait_with_output().unwrap().stdout).into_owned()
    };
    if damage != Damage::None {
        // The first start installs the extension. Its copy of the good rules would hide a slip.
        run("");
        let base = root.join("addons/sourcemod");
        let _ = fs::remove_dir_all(base.join("data"));
        let custom = |text: String| drop(put(&base, &format!("gamedata/custom/{FILE_NAME}"), text));
        match damage {
            Damage::None => {}
            Damage::Delete(name) => fs::remove_file(base.join(name)).unwrap(),
            Damage::Write(name, text) => drop(put(&base, name, text)),
            Damage::CustomOffset(key, at) => custom(snippet(folder, platform, &[(key, at)], &[])),
            Damage::CustomSignature(key, text) => {
                custom(snippet(
                    folder,
                    platform,
                    &[],
                    &[(key, &Signature::parse(text).unwrap())],
                ));
            }
            Damage::CustomKey(key, text) => {
                custom(format!("Games {{ * {{ Keys {{ {key} {text} }} }} }}"));
            }
        }
    }
    let output = run(&"mock_ramp 30 1000\n".repeat(8));
    let last_move = output.lines().rfind(|line| line.starts_with("{\""));
    let is_fixed = last_move.expect(&output).contains("\"velocity\":[750.0,");
    (check(&root, &[]), is_fixed)
}

#[test]
fn the_same_games_are_accepted_and_refused() {
    let [css, moved, _, _, other_engine, old, csgo, ..] = *BUILDS else {
        unreachable!()
    };
    for (build, folder, works) in [
        (css, "cstrike", true),
        (csgo, "csgo", true),
        (old, "hl2mp", true),
        (moved, "my mod", true),
        (css, "tf", false),
        (css, "bms", false),
        (css, "csgo", false),
        (csgo, "left4dead2", false),
        (other_engine, "cstrike", false),
    ] {
        let (outcome, is_fixed) = both(build, folder, "1.12", Damage::None);
        assert_eq!(is_fixed, works, "{build:?} in {folder}");
        outcome.expect(i32::from(!works), &["SourceMod 1.12.0."]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn exit_status_0_means_that_the_fix_works(
        build in select(BUILDS),
        folder in prop_oneof![3 => Just(None), 2 => Just(Some("hl2mp")), 1 => select(FOLDERS).prop_map(Some)],
        sourcemod in prop_oneof![Just("1.12"), select(SOURCEMODS)],
        damage in prop_oneof![1 => Just(Damage::None), 2 => select(DAMAGE)],
    ) {
        let folder = folder.unwrap_or(if build.1 == "csgo" { "csgo" } else { "cstrike" });
        let (outcome, is_fixed) = both(build, folder, sourcemod, damage);
        prop_assert!(outcome.status != 0 || is_fixed, "{}", outcome.stdout);
    }
}
