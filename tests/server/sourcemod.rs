//! Each range of SourceMod's builds, and builds that are yet to come.

use crate::harness::{Server, Setup, every_target};

const LIMITED: &str = "is not a checked build";
const BAD_CALL: &str = "mock_native NoJump_IsActive 99";
const OLD_PLUGIN: &str = "mock_plugin \"No-Jump Boost Fix\" old.smx";

fn on(build: &str, setup: Setup) -> Server {
    setup.option("--sourcemod", build).start()
}

/// Calls every method of every interface whose slots have ever moved.
#[track_caller]
fn assert_everything_works(server: &mut Server) {
    server.run("mock_listen NoJump_OnBoostRemoved");
    server.expect(
        "mock_ramp 30 1000",
        &["NoJump_OnBoostRemoved(1, [1000.0, 0.0, ", "[750.0, 0.0, "],
    );
    server.expect(
        BAD_CALL,
        &["NoJump_IsActive error: Client index 99 is invalid"],
    );
    server.run(OLD_PLUGIN);
    let status = server.expect_status(&["The old plugin old.smx"]);
    assert!(
        !status.contains(LIMITED) && !server.errors().contains(LIMITED),
        "{status}"
    );
    server.after("sm exts reload nojump_boost_fix", true);
}

/// The mock aborts if a method's old slot is called.
#[track_caller]
fn assert_only_the_fix_works(server: &mut Server) {
    server.after(
        &format!("mock_listen NoJump_OnBoostRemoved\n{OLD_PLUGIN}\nchangelevel other"),
        true,
    );
    assert!(
        !server
            .run("mock_ramp 30 1000")
            .contains("NoJump_OnBoostRemoved(")
    );
    server.expect(
        BAD_CALL,
        &["NoJump_IsActive = 0", "Client index 99 is invalid"],
    );
    server.after("mock_native NoJump_SetClientExempt 1 1", false);
    server.expect_status(&[
        LIMITED,
        "forwards",
        "natives",
        "old plugin",
        "install SourceMod 1.12",
    ]);
    assert_eq!(server.errors().matches(LIMITED).count(), 1);
    server.after("sm exts reload nojump_boost_fix", true);
}

#[test]
fn both_ends_of_each_range_work() {
    for build in [
        "1.10.0.6226",
        "1.11.0.6970",
        "1.12.0.7330",
        "1.13.0.7314",
        "1.13.0.7315",
        "1.13.0.7348",
        "1.13.0.7352",
        "1.13.0.7407",
    ] {
        assert_everything_works(&mut on(build, Setup::default()));
    }
}

/// On 32-bit Windows a method pops its arguments, so a wrong slot crashes with no one listening.
#[test]
fn each_order_of_slots_works_on_windows() {
    for build in ["1.10", "1.13.0.7315", "1.13.0.7347", "1.13"] {
        let mut server = on(build, Setup::new("windows32"));
        assert!(server.fixes_ramp());
        assert_everything_works(&mut server);
    }
    assert_everything_works(&mut on("1.13.0.7315", Setup::new("windows64")));
}

#[test]
fn a_build_that_cannot_work_is_refused_with_one_to_install() {
    for (build, cure) in [
        ("1.10.0.6225", "the latest 1.12"),
        ("1.13.0.7349", "1.13.0.7354"),
        ("1.13.0.7351", "1.13.0.7354"),
    ] {
        let mut server = on(build, Setup::default());
        server.expect(
            "sm exts list",
            &["<FAILED>", build, &format!("Install {cure}")],
        );
        assert!(!server.fixes_ramp());
    }
}

#[test]
fn on_a_later_build_methods_are_found_by_symbol_or_left_alone() {
    for setup in every_target() {
        for has_moved in [0, 1] {
            let mut server = on(
                "1.13.0.7500",
                setup.clone().variable("MOCK_MOVED_SLOTS", has_moved),
            );
            match setup.target.starts_with("linux") {
                true => assert_everything_works(&mut server),
                false => assert_only_the_fix_works(&mut server),
            }
        }
    }
}

#[test]
fn a_later_branch_is_not_trusted_for_its_lower_number() {
    let setup = Setup::default().variable("MOCK_MOVED_SLOTS", 1);
    assert_everything_works(&mut on("1.14.0.7400", setup));
}

#[test]
fn a_hidden_version_changes_nothing() {
    for build in ["1.12", "1.13.0.7315", "1.13"] {
        let mut server = on(build, Setup::default());
        server.run("sm_cvar sourcemod_version hidden");
        server.expect("sm exts reload nojump_boost_fix", &["is now reloaded"]);
        assert_everything_works(&mut server);
    }
}
