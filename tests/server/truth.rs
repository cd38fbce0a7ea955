//! What we say of ourselves is what moves do.

use nojump_formats::gamedata::{self, Gamedata, keys};
use nojump_formats::platform::Platform;

use crate::faults::{platform, shipped_with};
use crate::harness::{CUSTOM_GAMEDATA, GAMEDATA, Server, Setup, every_target};

/// Asserts that the native, status and `sm exts list` all foretell the next ramp. Returns whether
/// it was fixed.
#[track_caller]
pub fn assert_truthful(server: &mut Server, context: &str) -> bool {
    let said = server.run("mock_native NoJump_IsActive 0\nsm nojump status\nsm exts list");
    let claims =
        ["NoJump_IsActive = 1", "Fix: active", "Now active"].map(|claim| said.contains(claim));
    let is_fixed = server.fixes_ramp();
    assert_eq!(
        claims, [is_fixed; 3],
        "{context}: {:?}\n{said}",
        server.setup
    );
    is_fixed
}

#[test]
fn every_ramp_of_a_repair_is_foretold() {
    let right = Gamedata::built_in("cstrike", Platform::Linux);
    let mut server = Setup::default().start();
    for choice in 1..1 << keys::MEMBERS.len() {
        let chosen = keys::MEMBERS
            .into_iter()
            .enumerate()
            .filter(|(bit, _)| choice >> bit & 1 == 1);
        let wrong = Vec::from_iter(chosen.map(|(_, key)| (key, right.offset(key).unwrap() + 8)));
        let entries = gamedata::snippet("cstrike", Platform::Linux, &wrong, &[]);
        server.write(GAMEDATA, shipped_with(&entries));
        server.run("sm exts reload 1\nmock_ramp 30 1000");
        let fixed = Vec::from_iter((0..8).map(|_| assert_truthful(&mut server, &entries)));
        assert!(fixed.is_sorted() && fixed[7], "{fixed:?}\n{entries}");
    }
}

#[test]
fn any_run_of_neighbours_is_foretold_once_a_step_move_has_happened() {
    foretell_neighbours(Setup::default());
    // Here StepMove is hooked by its slot.
    foretell_neighbours(Setup::default().unrecognisable());
}

fn foretell_neighbours(setup: Setup) {
    let hooks = [
        ["vtable StepMove", "supersede StepMove"],
        ["detour StepMove", "supersede-detour StepMove"],
        ["vtable TryPlayerMove"; 2],
        ["detour TryPlayerMove"; 2],
    ];
    let (mut server, mut hooked, mut seed) = (setup.start(), [None; 4], 1_u32);
    let (mut history, mut unfixed) = (String::new(), 0);
    for _ in 0..200 {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let (place, kind) = (seed as usize >> 30, seed as usize >> 29 & 1);
        let command = match hooked[place].take() {
            Some(hook) => format!("mock_unhook {hook}"),
            None => format!("mock_hook {}", hooked[place].insert(hooks[place][kind])),
        };
        server.run(&format!("{command}\nmock_stair 16 250"));
        history += &format!("{command}\n");
        unfixed += usize::from(!assert_truthful(&mut server, &history));
    }
    assert!((20..180).contains(&unfixed), "{unfixed}");
}

#[test]
fn a_copy_of_step_move_is_reported() {
    for setup in every_target() {
        let mut inlined = setup.clone().variable("MOCK_INLINE_STEP", 1).start();
        inlined.after("", false);
        assert!(!assert_truthful(&mut inlined, "inlined"));
        assert!(inlined.errors().contains("its own copy of StepMove"));
        // One call of the real StepMove does not make the rest go unseen.
        inlined.run("mock_inside ProcessMovement reenter\nmock_hop 0 300\nmock_stair 16 250");
        assert!(!assert_truthful(&mut inlined, "inlined for one caller"));

        let mut server = setup.start();
        server.after("mock_listen NoJump_OnStateChanged", true);
        server.expect(
            "mock_hook supersede StepMove\nmock_ramp 30 1000",
            &["NoJump_OnStateChanged(0)", "its own copy"],
        );
        server.expect(
            "mock_unhook supersede StepMove",
            &["NoJump_OnStateChanged(1)"],
        );
        assert!(assert_truthful(&mut server, "after the plugin left"));
    }
}

#[test]
fn a_hook_that_is_covered_for_good_still_works_and_says_so() {
    let mut server = Setup::default().start();
    server.after("", true);
    server.expect(
        "mock_hook vtable TryPlayerMove locked",
        &["cannot be put back"],
    );
    assert!(assert_truthful(&mut server, "covered"));
    server.run("mock_unhook vtable TryPlayerMove");
    assert!(assert_truthful(&mut server, "uncovered"));
}

#[test]
fn moves_that_prove_nothing_are_no_fault() {
    let mut server = Setup::default().start();
    server.run(&"mock_wall 250 yaw=45\n".repeat(200));
    assert!(assert_truthful(&mut server, "walls"));
    assert_eq!(server.errors(), "");

    let mut server = Setup::new("linux64")
        .variable("MOCK_STRIP", 1)
        .variable("MOCK_EXTRA_VIRTUALS", 1)
        .start();
    server.run(&"mock_wall 0\n".repeat(40));
    assert!(assert_truthful(&mut server, "at rest"));
    assert!(!server.errors().contains("is off"), "{}", server.errors());
}

#[test]
fn stale_custom_gamedata_loses_to_shipped_and_is_named() {
    let setups = every_target().map(|setup| (setup, "cstrike"));
    for (setup, game) in setups.chain([(Setup::default(), "mod_x")]) {
        let mut server = setup.unrecognisable().option("--folder", game).start();
        let platform = platform(&server);
        let slot = Gamedata::built_in("cstrike", platform)
            .offset(keys::STEP_MOVE)
            .unwrap();
        let stale = [(keys::STEP_MOVE, slot + 2), (keys::VELOCITY, 64)];
        server.write(
            CUSTOM_GAMEDATA,
            gamedata::snippet(game, platform, &stale, &[]),
        );
        server.run(&format!(
            "sm exts reload 1\nmock_hop 0 400\n{}",
            "mock_ramp 30 1000\n".repeat(4)
        ));
        server.assert_replay(true);
        let log = server.errors();
        let named = log.lines().filter(|line| {
            line.contains("custom") && line.contains(" line ") && line.contains("out of date")
        });
        assert_eq!(named.count(), 2, "{log}");
    }
}

#[test]
fn a_proof_that_stays_open_is_logged_once() {
    // Further than the search reaches.
    let mut server = Setup::default()
        .game("csgo")
        .variable("MOCK_MOVE_DATA_SHIFT", 512)
        .start();
    server.run("mock_soak 2000 1\nmock_soak 2000 2");
    let log = server.errors();
    assert_eq!(
        log.matches("should have proven CMoveData::m_outStepHeight")
            .count(),
        1,
        "{log}"
    );
}

#[test]
fn a_reload_that_changes_the_state_tells_plugins() {
    let mut server = Setup::default().start();
    server.run("mock_listen NoJump_OnStateChanged");
    assert!(!server.run("sm exts reload 1").contains("NoJump_On"));
    server.write(crate::harness::RULES, crate::harness::rules("* off"));
    server.expect("sm exts reload 1", &["NoJump_OnStateChanged(0)"]);
    server.write(crate::harness::RULES, crate::harness::rules("* on"));
    server.expect("sm exts reload 1", &["NoJump_OnStateChanged(1)"]);
    server.write(CUSTOM_GAMEDATA, "Games {");
    server.expect("sm exts reload 1", &["NoJump_OnStateChanged(0)"]);
}

#[test]
fn the_landing_rule_is_not_active_while_its_offsets_are_in_doubt() {
    let mut server = Setup::default()
        .variable("MOCK_MOVE_DATA_SHIFT", 512)
        .start();
    server.expect(
        "nojump_vrgi 1\nmock_wall 0\nmock_native NoJump_IsLandingRuleActive 1",
        &["= 0"],
    );
}

#[test]
fn control_characters_in_names_are_shown_as_escapes() {
    let mut server = Setup::default()
        .before("mock_plugin \"No-Jump Boost Fix\" \"old\x1b[2J.smx\"")
        .start();
    server.run("mock_connect 2 \"a\\nFix: off\\x1b\"\nmock_native NoJump_SetClientExempt 2 1");
    let said = server.run("changelevel surf_\x07\x1bx\nmock_native NoJump_SetClientExempt 2 1\nsm nojump status\nsm nojump spots") + &server.errors();
    assert!(
        !said.contains(['\x1b', '\x07']) && !said.contains("\nFix: off"),
        "{said:?}"
    );
    assert!(
        said.contains("Client 2") && said.contains("[2J.smx"),
        "{said}"
    );
}
