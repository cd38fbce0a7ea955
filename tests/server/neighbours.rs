//! Other plugins that hook the same functions.

use crate::harness::{Server, Setup, every_target, number_after};

const HOOKS: [&str; 7] = [
    "vtable StepMove",
    "vtable TryPlayerMove",
    "vtable ProcessMovement",
    "detour TryPlayerMove",
    "detour-1.11 TryPlayerMove",
    "detour StepMove",
    "detour-1.11 StepMove",
];
const LOAD: &str = "sm exts load nojump_boost_fix\nnojump_vrgi 1";
const UNLOAD: &str = "sm exts unload nojump_boost_fix";

/// Asserts that each party's hooks work exactly when it is loaded.
#[track_caller]
fn assert_both_work(server: &mut Server, hook: &str, we_are_in: bool, they_are_in: bool) {
    let (mechanism, function) = hook.split_once(' ').unwrap();
    let their_calls = |server: &mut Server| {
        let counts = server.run("mock_hooks");
        let line = counts.lines().find(|line| line.contains(function)).unwrap();
        number_after(
            line,
            if mechanism == "vtable" {
                "vtable="
            } else {
                "detour="
            },
        )
    };
    let before = their_calls(server);
    assert_eq!(server.fixes_ramp(), we_are_in, "{hook}: {:?}", server.setup);
    assert_eq!(
        server.state("mock_hop 0 400").velocity[0],
        if we_are_in { 200.0 } else { 400.0 },
        "{hook}"
    );
    assert_eq!(
        their_calls(server) > before,
        they_are_in,
        "{hook}: {:?}",
        server.setup
    );
}

#[test]
fn every_hook_in_every_order_of_loading_and_unloading() {
    for setup in every_target() {
        for hook in HOOKS {
            // One server for all four orders, so that each also meets what the last left behind.
            let mut server = setup.clone().before("mock_autoload 0").start();
            for (we_come_first, we_leave_first) in
                [(false, true), (false, false), (true, false), (true, true)]
            {
                let (hooking, unhooking) =
                    (format!("mock_hook {hook}"), format!("mock_unhook {hook}"));
                let (mut we_are_in, mut they_are_in) = (false, false);
                for is_our_turn in [
                    we_come_first,
                    !we_come_first,
                    we_leave_first,
                    !we_leave_first,
                ] {
                    let (is_in, [come, leave]) = if is_our_turn {
                        (&mut we_are_in, [LOAD, UNLOAD])
                    } else {
                        (&mut they_are_in, [&*hooking, &*unhooking])
                    };
                    server.run(if *is_in { leave } else { come });
                    *is_in = !*is_in;
                    assert_both_work(&mut server, hook, we_are_in, they_are_in);
                }
            }
            assert_eq!(server.errors(), "");
        }
    }
}

#[test]
fn an_erased_hook_is_put_back_and_logged() {
    for hook in [
        "detour StepMove",
        "vtable TryPlayerMove",
        "vtable ProcessMovement",
    ] {
        let mut server = Setup::default()
            .before(&format!("mock_hook {hook}"))
            .start();
        server.after("nojump_vrgi 1", true);
        let function = hook.split_once(' ').unwrap().1;
        server.expect(
            &format!("mock_unhook {hook}"),
            &[&format!("{function} was erased"), "put back"],
        );
        assert_both_work(&mut server, hook, true, false);
    }
}

#[test]
fn a_neighbour_that_reloads_within_one_frame_does_not_shut_us_out() {
    for hook in HOOKS {
        let mut server = Setup::default()
            .before(&format!("mock_hook {hook}"))
            .start();
        server.after("nojump_vrgi 1", true);
        server.run(&format!(
            "mock_hibernate 1\nmock_unhook {hook}\nmock_hook {hook}\nmock_hibernate 0"
        ));
        assert_both_work(&mut server, hook, true, true);
    }
}

#[test]
fn moves_that_are_hidden_from_us_stand_and_are_reported() {
    let mut server = Setup::default()
        .before("mock_hook vtable TryPlayerMove")
        .start();
    // Without frames, the erased hook is not put back.
    server.after("", true);
    server.run("mock_hibernate 1\nmock_unhook vtable TryPlayerMove");
    server.assert_replay(false);
    server.expect("sm exts list", &["<FAILED>", "another plugin hides"]);
    server.after("mock_hibernate 0", true);
    server.expect_status(&["Fix: active", "601 left to another plugin"]);
}

#[test]
fn a_neighbour_that_rehooks_in_every_frame_is_outlasted() {
    let mut server = Setup::default().start();
    let round = "mock_hook vtable TryPlayerMove\nmock_unhook vtable TryPlayerMove\n";
    let log = server.after(&round.repeat(300), true);
    assert!(log.lines().count() < 20, "the log must not be flooded");
}

#[test]
fn all_of_them_at_once_change_no_result() {
    let hooks = HOOKS
        .iter()
        .filter(|hook| !hook.contains("1.11"))
        .map(|hook| format!("mock_hook {hook}"));
    for setup in every_target() {
        let mut server = hooks
            .clone()
            .fold(setup, |setup, hook| setup.before(&hook))
            .start();
        server.assert_replay(true);
        assert_eq!(server.errors(), "");
    }
}

#[test]
fn the_operator_is_told_to_remove_the_old_plugin() {
    for (target, version) in [
        ("linux32", "1.12"),
        ("linux64", "1.13"),
        ("windows32", "1.11"),
        ("windows32", "1.13"),
    ] {
        let setup = Setup::new(target)
            .option("--sourcemod", version)
            .before("mock_plugin RNGFix rngfix.smx");
        let mut server = setup
            .before("mock_plugin \"No-Jump Boost Fix\" surf/renamed.smx")
            .start();
        assert!(
            server
                .errors()
                .contains("surf/renamed.smx is still loaded. Remove it"),
            "{}",
            server.errors()
        );
        server.expect_status(&["renamed.smx"]);
        assert!(
            !server
                .run("mock_unload_plugins\nsm nojump status")
                .contains("old plugin")
        );
    }
}
