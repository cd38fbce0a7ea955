//! Wrong gamedata and game updates. The mock itself complains if a move changes any other byte.

use std::fs;

use nojump_finder::library::{Library, Word};
use nojump_finder::resolve;
use nojump_formats::gamedata::{self, Gamedata, Signature, keys};
use nojump_formats::platform::Platform;

use crate::harness::{CUSTOM_GAMEDATA, GAMEDATA, Server, Setup, TARGETS, every_target};
use crate::landing::is_halved;
use crate::truth::assert_truthful;
use crate::vectors;

const SLOTS: [&str; 3] = [
    keys::STEP_MOVE,
    keys::TRY_PLAYER_MOVE,
    keys::PROCESS_MOVEMENT,
];

pub fn platform(server: &Server) -> Platform {
    Platform::ALL[TARGETS
        .iter()
        .position(|&target| target == server.setup.target)
        .unwrap()]
}

/// Shipped gamedata that is out of date in this way.
pub fn shipped_with(entries: &str) -> String {
    format!("{}\n{entries}", gamedata::BUILT_IN_TEXT)
}

/// Loads the extension afresh with these wrong entries, and asserts that no move is corrupted, and
/// that the natives tell the truth. Returns whether the fix was whole again within the first few
/// vectors, and whether the landing rule was within a few hops.
fn recovers(server: &mut Server, file: &str, entries: &str) -> [bool; 2] {
    const FIRST_FEW: usize = 12;
    server.write(
        file,
        if file == GAMEDATA {
            shipped_with(entries)
        } else {
            entries.into()
        },
    );
    server.run("sm exts unload 1\nsm exts load nojump_boost_fix\nnojump_vrgi 1");
    let results = server.replay().0;
    for (result, known) in results.iter().zip(vectors::all()) {
        assert!(
            *result == known.vanilla || *result == known.momentum,
            "{}: {result:?}\n{entries}",
            known.name
        );
    }
    assert_truthful(server, entries);
    is_halved(server, "0", "");
    let mut later = results.iter().zip(vectors::all()).skip(FIRST_FEW);
    [
        later.all(|(result, known)| *result == known.momentum),
        is_halved(server, "0", ""),
    ]
}

/// The snippet that status offers.
fn offered_repair(server: &mut Server) -> Option<String> {
    let status = server.run("sm nojump status");
    status
        .find("\"Games\"")
        .map(|start| status[start..].to_owned())
}

#[test]
fn every_wrong_number_is_survived_and_repaired() {
    let setups = every_target().map(|setup| (setup.target.starts_with("linux"), setup));
    for (has_symbols, setup) in setups.chain([(false, Setup::default().variable("MOCK_STRIP", 1))])
    {
        let mut server = setup.start();
        let platform = platform(&server);
        let right = Gamedata::built_in("cstrike", platform);
        let wrong = |key: &'static str, steps: isize| {
            let error = if SLOTS.contains(&key) {
                steps.signum() * ((steps.abs() - 1) % 4 + 1)
            } else {
                steps * 4
            };
            Some((key, right.offset(key).unwrap().checked_add_signed(error)?))
        };
        let mut cases = Vec::new();
        for steps in (-8..=8).filter(|&steps| steps != 0) {
            let keys = keys::MEMBERS.into_iter().chain(SLOTS);
            cases.extend(
                keys.clone()
                    .filter_map(|key| wrong(key, steps))
                    .map(|case| vec![case]),
            );
            cases.push(keys.filter_map(|key| wrong(key, steps)).collect());
        }
        cases.sort();
        cases.dedup();

        let mut recovered = 0;
        for case in &cases {
            let custom = gamedata::snippet("cstrike", platform, case, &[]);
            let [fix, landing_rule] = recovers(&mut server, GAMEDATA, &custom);
            recovered += usize::from(fix);
            // Only a symbol can find ProcessMovement again, and the fix does not need it.
            let is_findable =
                has_symbols || case.iter().all(|(key, _)| *key != keys::PROCESS_MOVEMENT);
            assert_eq!(landing_rule, is_findable, "{case:?}: {:?}", server.setup);
            let mut mended = right.clone();
            mended.apply_custom(custom.as_bytes()).unwrap();
            mended
                .apply_custom(offered_repair(&mut server).unwrap_or_default().as_bytes())
                .unwrap();
            for (key, _) in case
                .iter()
                .filter(|(key, _)| *key != keys::PROCESS_MOVEMENT)
            {
                assert_eq!(
                    mended.offset(key).unwrap(),
                    right.offset(key).unwrap(),
                    "{key} in {case:?}: {:?}",
                    server.setup
                );
            }
        }
        println!(
            "{:?}: {recovered} of {} cases recovered",
            server.setup,
            cases.len()
        );
        assert_eq!(recovered, cases.len(), "{:?}", server.setup);
    }
}

#[test]
fn a_signature_may_be_missing_ambiguous_or_for_any_other_virtual() {
    for setup in every_target() {
        let file = fs::read(setup.game_library()).unwrap();
        let library = Library::parse(&file).unwrap();
        let mut server = setup.start();
        let mut signatures = vec![
            Signature::parse("@_ZN7Nothing4HereEv").unwrap(),
            Signature::parse(r"\x0F\x0B\x0F\x0B\x0F\x0B").unwrap(),
            Signature::parse(r"\xC3").unwrap(),
        ];
        let vtable = library.words(resolve::movement_class(&library).unwrap().vtable, 58);
        signatures.extend(vtable.into_iter().filter_map(|entry| match entry {
            Word::Inside(function) => resolve::signature_for(&library, function),
            _ => None,
        }));
        assert!(signatures.len() > 40);
        let mut recovered = 0;
        for key in [keys::STEP_MOVE, keys::TRY_PLAYER_MOVE] {
            for signature in &signatures {
                let custom =
                    gamedata::snippet("cstrike", platform(&server), &[], &[(key, signature)]);
                recovered +=
                    usize::from(recovers(&mut server, CUSTOM_GAMEDATA, &custom) == [true; 2]);
            }
        }
        println!(
            "{:?}: {recovered} of {} signatures recovered",
            server.setup,
            2 * signatures.len()
        );
        assert_eq!(recovered, 2 * signatures.len(), "{:?}", server.setup);
    }
}

#[test]
fn an_update_that_moves_every_field_and_slot_is_repaired_and_logged_once() {
    for setup in every_target().chain([Setup::default().game("csgo")]) {
        let mut server = setup
            .variable("MOCK_MOVE_DATA_SHIFT", 12)
            .variable("MOCK_EXTRA_VIRTUALS", 2)
            .start();
        assert!(!server.fixes_ramp(), "one call must not overrule gamedata");
        server.run(&"mock_ramp 30 1000\n".repeat(4));
        server.assert_replay(true);
        server.after("changelevel surf_mesa\nnojump_vrgi 1", true);
        server.run("mock_hop 0 400");
        assert!(is_halved(&mut server, "0", ""));
        let log = server.errors();
        for key in [
            keys::VELOCITY,
            keys::ORIGIN,
            keys::STEP_HEIGHT,
            keys::STEP_MOVE,
            keys::TRY_PLAYER_MOVE,
        ] {
            assert_eq!(
                log.lines()
                    .filter(|line| line.contains("Repaired") && line.contains(key))
                    .count(),
                1,
                "{key}\n{log}"
            );
        }

        let snippet = offered_repair(&mut server).unwrap();
        server.write(
            CUSTOM_GAMEDATA,
            gamedata::snippet("cstrike", Platform::Linux, &[(keys::VELOCITY, 4)], &[]) + &snippet,
        );
        server.after("sm exts reload 1", true);
        assert_eq!(offered_repair(&mut server), None);
    }
}

#[test]
fn an_unrecognised_step_move_works_on_gamedatas_word_and_never_fails_in_silence() {
    for setup in every_target() {
        let mut server = setup.unrecognisable().start();
        server.run("mock_hop 0 400");
        server.expect_status(&["Fix: unconfirmed"]);
        server.assert_replay(true);
        server.expect_status(&["Fix: active"]);

        let platform = platform(&server);
        let right = Gamedata::built_in("cstrike", platform);
        let moved = |key, by| (key, right.offset(key).unwrap().strict_add_signed(by));
        for by in [-4, -3, -2, -1, 1, 2, 3, 4] {
            let slots = [moved(keys::STEP_MOVE, by), moved(keys::TRY_PLAYER_MOVE, by)];
            for wrong in [&slots[..1], &slots[1..], &slots] {
                let entries = gamedata::snippet("cstrike", platform, wrong, &[]);
                assert_eq!(recovers(&mut server, GAMEDATA, &entries), [false, true]);
                let report = server.run("sm exts list\nsm nojump status");
                let is_reported = report.contains("<FAILED>")
                    || wrong.len() == 2 && report.contains("Fix: unconfirmed");
                assert!(
                    is_reported && report.contains(wrong[0].0),
                    "{wrong:?}\n{report}"
                );
            }
        }
    }
}

#[test]
fn a_fix_that_stays_unconfirmed_is_logged_once() {
    let mut server = Setup::default().unrecognisable().start();
    server.run(&"echo\n".repeat(31_000));
    assert_eq!(server.errors().matches("The fix is unconfirmed").count(), 1);
    server.after("", true);
}

#[test]
fn move_data_on_the_heap_is_used_from_the_next_frame() {
    let mut server = Setup::default()
        .variable("MOCK_MOVE_DATA_ON_HEAP", 1)
        .start();
    assert!(
        !server.fixes_ramp(),
        "memory that no one has vouched for must not be read"
    );
    server.assert_replay(true);
    server.run("changelevel surf_mesa\nnojump_vrgi 1");
    assert!(is_halved(&mut server, "0", ""));
    server.assert_replay(true);
    assert_eq!(server.errors(), "");
}

#[test]
fn what_cannot_be_repaired_switches_the_fix_off_and_names_the_key() {
    for setup in every_target() {
        // Further than the search reaches.
        let mut server = setup.variable("MOCK_MOVE_DATA_SHIFT", 512).start();
        server.run("mock_listen NoJump_OnStateChanged");
        assert!(server.replay().1.contains("NoJump_OnStateChanged(0)"));
        server.assert_replay(false);
        assert_eq!(
            server
                .errors()
                .matches("The fix is off: CMoveData::m_vecAbsOrigin")
                .count(),
            1,
            "{}",
            server.errors()
        );
        server.expect("sm exts list", &["<FAILED>", keys::ORIGIN]);
        server.expect_status(&["Fix: off", keys::ORIGIN]);
        server.expect("mock_native NoJump_IsActive 0", &["= 0"]);
    }
}

#[test]
fn a_process_movement_that_cannot_be_found_is_reported() {
    for slot in [3, 5] {
        let custom = gamedata::snippet(
            "cstrike",
            Platform::Linux,
            &[(keys::PROCESS_MOVEMENT, slot)],
            &[],
        );
        let mut server = Setup::default()
            .variable("MOCK_STRIP", 1)
            .file(GAMEDATA, shipped_with(&custom))
            .start();
        server.run(&format!("nojump_vrgi 1\n{}", "mock_hop 0 400\n".repeat(25)));
        assert!(!is_halved(&mut server, "0", ""));
        assert!(
            server.errors().contains("The landing rule is off"),
            "slot {slot}: {}",
            server.errors()
        );
        server.after("", true);
    }
}

#[test]
fn the_library_may_be_replaced_on_disk_while_loaded() {
    for setup in every_target() {
        let updated = setup
            .clone()
            .variable("MOCK_MOVE_DATA_SHIFT", 12)
            .variable("MOCK_EXTRA_VIRTUALS", 2)
            .game_library();
        let mut server = setup.start();
        for replacement in [
            format!("\"{}\"", updated.display()),
            format!("\"{}\"", server.path(crate::harness::RULES).display()),
            String::new(),
        ] {
            server.run(&format!("mock_replace_library {replacement}"));
            server.assert_replay(true);
            server.run("sm exts reload 1");
            server.assert_replay(true);
        }
        assert_eq!(server.errors(), "");
    }
}
