use std::fs;

use nojump_formats::gamedata::{FILE_NAME, Gamedata, Signature, keys::*, snippet};
use nojump_formats::platform::Platform::{self, Linux, Linux64, Windows};
use nojump_formats::{games, smc};
use proptest::prelude::*;

use crate::{assert_refused, respellings, seeded};

const FROZEN: &str = include_str!("samples/custom-1.0.games.txt");

fn movement_keys() -> Vec<&'static str> {
    [&FUNCTIONS[..], &MEMBERS].concat()
}

fn parse(sections: &str, game: &str, platform: Platform) -> Gamedata {
    let text = format!("Games {{\n{sections}\n}}");
    Gamedata::parse(text.as_bytes(), game, platform).unwrap()
}

fn customised(text: &str, platform: Platform) -> Result<Gamedata, smc::Error> {
    let mut gamedata = Gamedata::built_in("cstrike", platform);
    gamedata.apply_custom(text.as_bytes()).map(|()| gamedata)
}

/// A file that has the entry's name on line 2 and `body` on line 3.
fn one_entry(table: &str, name: &str, body: &str) -> String {
    format!("Games {{ cstrike {{ {table} {{\n\"{name}\" {{\n{body}\n}} }} }} }}")
}

#[test]
fn the_shipped_file_covers_every_supported_server() {
    let css = Platform::ALL.map(|platform| ("cstrike", platform));
    for (game, platform) in [&css[..], &[("csgo", Linux), ("csgo", Windows)]].concat() {
        let gamedata = Gamedata::built_in(game, platform);
        for key in movement_keys() {
            assert!(gamedata.offset(key).is_ok(), "{game} {platform:?} {key}");
        }
    }
}

#[test]
fn the_frozen_sample_reads_the_same_however_it_is_saved() {
    for text in respellings(FROZEN).iter().map(|s| &**s).chain([FROZEN]) {
        let mut linux = customised(text, Linux).unwrap();
        let offsets = movement_keys().into_iter().map(|key| linux.offset(key));
        assert_eq!(Vec::from_iter(offsets.flatten()), Vec::from_iter(60..69));
        assert_eq!(linux.key("IGameMovement").unwrap(), "GameMovement002");
        let symbol = Signature::Symbol("_Z8StepMove".into());
        assert_eq!(linux.signature(STEP_MOVE), Some(symbol));
        linux.go_back_before_2025();
        assert_eq!(linux.offset(VELOCITY).unwrap(), 70);
        assert_eq!(linux.offset(ORIGIN).unwrap(), 66);

        let windows = customised(text, Windows).unwrap();
        let pattern = Signature::Pattern(vec![Some(0x55), Some(0x8B), None, Some(0xEC)]);
        assert_eq!(windows.signature(STEP_MOVE), Some(pattern));
    }
}

#[test]
fn sections_apply_by_game_and_the_later_wins() {
    let sections = "csgo { Keys { k csgo } }
        * { Keys { k any } }
        cstrike { Keys { k css } }
        dod { Keys { k dod } }";
    for (game, expected) in [
        ("cstrike", "css"),
        ("csgo", "any"),
        ("dod", "dod"),
        ("zps", "css"),
    ] {
        assert_eq!(parse(sections, game, Linux).key("k").unwrap(), expected);
    }
}

#[test]
fn supported_needs_both_a_game_and_an_engine_once_it_has_seen_both() {
    for (lines, applies) in [
        ("", false),
        ("game tf\ngame cstrike", true),
        ("game tf", false),
        ("engine css", true),
        ("engine orangebox_valve", true),
        ("engine csgo", false),
        ("engine csgo\ngame cstrike", false),
        ("game tf\nengine css", false),
        ("game cstrike\nengine csgo", true),
    ] {
        let sections = format!("#default {{ #supported {{\n{lines}\n}} Keys {{ k v }} }}");
        let gamedata = parse(&sections, "cstrike", Linux);
        assert_eq!(gamedata.key("k").is_ok(), applies, "{lines}");
    }
}

#[test]
fn offsets_are_c_integers() {
    let with = |text: &str| {
        let body = format!("linux \"{text}\"");
        customised(&one_entry("Offsets", VELOCITY, &body), Linux)
    };
    for text in ["68", "+68", " 68 ", "0x44", "0X44", "0104"] {
        assert_eq!(with(text).unwrap().offset(VELOCITY).unwrap(), 68);
    }
    for text in [
        "",
        "0x",
        "068",
        "6 8",
        "68h",
        "6.8",
        "0x-4",
        "--4",
        "4294967364",
    ] {
        assert_refused(with(text), 3, "not a whole number");
    }
    let message = with("-4")
        .unwrap()
        .offset(VELOCITY)
        .unwrap_err()
        .to_string();
    for part in [VELOCITY, "cstrike", "linux", "negative", "gamedata/custom/"] {
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn any_other_folder_starts_from_the_values_of_source_2013() {
    for (folder, platform) in [("hl2mp", Linux), ("dod", Windows), ("my mod", Linux64)] {
        let [ours, css] = [folder, "cstrike"].map(|game| Gamedata::built_in(game, platform));
        for key in movement_keys().into_iter().chain(["ICvar::FindVar"]) {
            assert_eq!(ours.offset(key).unwrap(), css.offset(key).unwrap());
        }
        assert_eq!(ours.key(BASE_VELOCITY).unwrap(), "m_vecBaseVelocity");
        assert!(ours.is_guess() && !css.is_guess());
    }
}

#[test]
fn the_table_and_the_shipped_file_name_the_same_consoles_and_libraries() {
    for branch in games::GAMES.iter().map(|game| game.branch) {
        for platform in [Linux, Windows] {
            let gamedata = Gamedata::built_in(branch.gamedata, platform);
            assert_eq!(gamedata.key("ICvar").unwrap(), branch.console);
            let mut files = gamedata.key("vstdlib").unwrap().split(' ');
            assert!(files.all(|file| games::VSTDLIB_FILES.contains(&file)));
        }
    }
}

#[test]
fn only_known_consoles_are_called_unless_a_custom_file_names_one() {
    for (folder, version, refusal, if_named) in [
        ("cstrike", "004", "", ""),
        ("CSGO", "007", "", ""),
        ("hl2mp", "004", "", ""),
        ("my mod", "004", "", ""),
        ("cstrike", "003", "not supported", ""),
        ("csgo", "004", "not supported", ""),
        ("left4dead2", "007", "not supported", ""),
        ("bms", "004", "not supported", ""),
        ("tf", "004", "needs no fix", "needs no fix"),
    ] {
        let offered = format!("VEngineCvar{version}");
        let mut gamedata = Gamedata::built_in(folder, Linux);
        for expected in [refusal, if_named] {
            let message = gamedata.refusal(|name| name == offered).unwrap_or_default();
            assert_eq!(message.is_empty(), expected.is_empty(), "{folder}");
            assert!(message.contains(expected), "{folder}: {message}");
            let custom = format!("Games {{ * {{ Keys {{ ICvar {offered} }} }} }}");
            gamedata.apply_custom(custom.as_bytes()).unwrap();
        }
    }
}

#[test]
fn a_custom_entry_keeps_its_line_and_the_shipped_value() {
    let old = "CMoveData::m_vecVelocity (before 2025)";
    let mut gamedata = customised(&one_entry("Offsets", old, "linux 72"), Linux).unwrap();
    assert_eq!(gamedata.custom_source(VELOCITY), None);
    gamedata.go_back_before_2025();
    let source = format!("gamedata/custom/{FILE_NAME} line 3");
    assert_eq!(gamedata.custom_source(VELOCITY), Some(source));
    assert_eq!(gamedata.offset(VELOCITY).unwrap(), 72);
    assert_eq!(gamedata.shipped().offset(VELOCITY).unwrap(), 64);
}

#[test]
fn what_has_no_effect_opens_with_a_warning() {
    let offset = |body| one_entry("Offsets", VELOCITY, body);
    let old_step_move = "CGameMovement::StepMove (before 2025)";
    let misspelt = "Games { #default {\n#supported { game cstrik } Keys { ICvar x } } }";
    for (text, line, cause) in [
        (
            one_entry("Keys", VELOCITY, "linux 72"),
            3,
            "under \"Offsets\"",
        ),
        (
            one_entry("Offsets", "ICvar", "linux 4"),
            3,
            "under \"Keys\"",
        ),
        (
            one_entry("Signatures", PROCESS_MOVEMENT, "linux @f"),
            3,
            "under \"Offsets\"",
        ),
        (
            one_entry("Signatures", old_step_move, "linux @f"),
            3,
            "under \"Offsets\"",
        ),
        (one_entry("Offsets", "linux", "linux 4"), 3, "nothing reads"),
        (offset("mac 72"), 3, "macOS"),
        (offset("linux64 72"), 3, "no value for linux"),
        (offset("windows 72"), 2, "no value for linux"),
        (offset(""), 2, "no value for linux"),
        (offset("linux 72\nlinux 68"), 3, "line 4 sets it again"),
        (
            offset("linux 72").replace("cstrike", "csgo"),
            1,
            "folder is \"cstrike\"",
        ),
        (misspelt.into(), 2, "folder is \"cstrike\""),
    ] {
        let gamedata = customised(&text, Linux).unwrap();
        assert_eq!(gamedata.offset(VELOCITY).unwrap(), 68, "{text}");
        let [warning] = gamedata.warnings() else {
            panic!("{text}: {:?}", gamedata.warnings());
        };
        let place = format!("gamedata/custom/{FILE_NAME} line {line}: ");
        assert!(
            warning.starts_with(&place) && warning.contains(cause),
            "{warning}"
        );
    }
}

#[test]
fn a_file_that_serves_several_servers_gets_no_warning() {
    let several =
        Platform::ALL.map(|platform| snippet("cstrike", platform, &[(VELOCITY, 72)], &[]));
    let several = several.concat() + &snippet("csgo", Linux, &[(ORIGIN, 4)], &[]);
    for (text, platform) in [(FROZEN, Linux), (FROZEN, Windows), (&several, Linux64)] {
        assert_eq!(customised(text, platform).unwrap().warnings(), [""; 0]);
    }
}

#[test]
fn a_variant_yields_to_a_custom_value() {
    let mut gamedata = customised(&one_entry("Offsets", VELOCITY, "linux 72"), Linux).unwrap();
    gamedata.go_back_before_2025();
    assert_eq!(gamedata.offset(VELOCITY).unwrap(), 72);
    assert_eq!(gamedata.offset(ORIGIN).unwrap(), 152);
}

#[test]
fn a_custom_file_is_read_as_meant() {
    let text = one_entry("Offsets", VELOCITY, "linux 72");
    for text in [text.to_uppercase(), text.to_lowercase()] {
        let gamedata = customised(&text, Linux).unwrap();
        assert_eq!(gamedata.offset(VELOCITY).unwrap(), 72);
    }
    let text = one_entry("Signatures", STEP_MOVE, "linux \"\"");
    assert_eq!(customised(&text, Linux).unwrap().signature(STEP_MOVE), None);
}

#[test]
fn slips_in_a_custom_file_get_their_line_and_cause() {
    let offset = |body| one_entry("Offsets", VELOCITY, body);
    let signature = |body| one_entry("Signatures", STEP_MOVE, body);
    for (text, line, cause) in [
        (offset("linux 7O"), 3, "\"7O\" is not a whole number"),
        (offset("linux32 72"), 3, "found the key \"linux32\""),
        (offset("linux { }"), 3, "found the section \"linux\""),
        (signature("linux 55 8B EC"), 3, "is not an @symbol"),
        (signature(r"linux \x55\x8"), 3, "is not an @symbol"),
        (signature(r"linux \x+5"), 3, "is not an @symbol"),
        (signature(r"linux \x5é"), 3, "is not an @symbol"),
        (signature("linux _ZN4Step"), 3, "is not an @symbol"),
        (signature("library engine"), 3, "is not \"server\""),
        (one_entry("Offsets", "Velocity", ""), 2, "not a name"),
        (one_entry("Keys", "ICvar (old)", ""), 2, "not a name"),
        (one_entry("Offset", VELOCITY, ""), 1, "section \"Offset\""),
        (offset("").replace("cstrike", "css"), 1, "game's folder"),
        (offset("").replace("Games", "Game"), 1, "\"Games\""),
        (offset("").replace("{\n\n}", "72\n"), 2, "each platform"),
        (offset("").replacen('}', "", 1), 1, "no closing }"),
    ] {
        assert_refused(customised(&text, Linux), line, cause);
    }
}

#[test]
fn load_reads_the_custom_file_last_and_names_the_file_at_fault() {
    let sourcemod = tempfile::tempdir().unwrap();
    let folder = sourcemod.path().join("gamedata");
    let custom = folder.join("custom").join(FILE_NAME);
    let load = || Gamedata::load(sourcemod.path(), "cstrike", Linux);
    fs::create_dir_all(folder.join("custom")).unwrap();
    assert!(load().unwrap_err().to_string().contains(FILE_NAME));

    fs::write(folder.join(FILE_NAME), FROZEN).unwrap();
    fs::write(custom.with_extension("txt.txt"), "").unwrap();
    assert_eq!(load().unwrap().offset(VELOCITY).unwrap(), 65);
    assert!(load().unwrap().warnings()[0].contains("games.txt.txt"));

    fs::write(&custom, one_entry("Offsets", VELOCITY, "linux 72")).unwrap();
    assert_eq!(load().unwrap().offset(VELOCITY).unwrap(), 72);
    assert_eq!(load().unwrap().offset(ORIGIN).unwrap(), 66);

    fs::write(&custom, one_entry("Offsets", VELOCITY, "linux x")).unwrap();
    let message = load().unwrap_err().to_string();
    assert!(message.starts_with(&format!("{}, line 3: ", custom.display())));
}

fn signatures() -> impl Strategy<Value = Signature> {
    let byte = any::<u8>().prop_map(|byte| (byte != 0x2A).then_some(byte));
    prop_oneof![
        "[!-~]{0,20}[a-z]".prop_map(Signature::Symbol),
        prop::collection::vec(byte, 1..64).prop_map(Signature::Pattern),
    ]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_snippet_sets_what_it_was_made_from(
        platform in prop::sample::select(&Platform::ALL[..]),
        key in prop::sample::select(movement_keys()),
        offset in 0..1usize << 31,
        signature in signatures(),
    ) {
        let text = snippet("cstrike", platform, &[(key, offset)], &[(STEP_MOVE, &signature)]);
        let mut gamedata = customised(&text, platform).unwrap();
        gamedata.go_back_before_2025();
        prop_assert_eq!(gamedata.offset(key).unwrap(), offset);
        prop_assert_eq!(gamedata.signature(STEP_MOVE), Some(signature));
    }
}
