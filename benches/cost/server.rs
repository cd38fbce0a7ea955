//! What the extension costs outside moves, on 32-bit Linux.

use std::fs;
use std::time::Instant;

use crate::harness::{self, RULES, Server, Setup, TARGETS, number_after};
use crate::{libraries, median, row};

/// Includes the trip through the console, some tens of microseconds.
fn milliseconds(server: &mut Server, command: &str) -> f64 {
    let start = Instant::now();
    server.run(command);
    start.elapsed().as_secs_f64() * 1e3
}

pub fn natives() {
    let boxed = harness::rules("* {\nexempt \"900 900 900 999 999 999\"\n}");
    let cases = [
        ("IsActive 0", "", None),
        ("IsActive 1", "", None),
        ("IsActive 1", ", on a map with a box", Some(boxed)),
        ("IsClientExempt 1", "", None),
        ("SetClientExempt 1 1", "", None),
        ("GetReason 1", "", None),
        ("SetClientFix 1 2", "", None),
        ("IsLandingRuleActive 1", "", None),
        ("GetClientLandingRule 1", "", None),
        ("SetClientLandingRule 1 2", "", None),
    ];
    for (call, note, file) in cases {
        let mut server = file
            .into_iter()
            .fold(Setup::default(), |setup, file| setup.file(RULES, file))
            .start();
        let timing = format!("mock_time native NoJump_{call} 200000");
        let nanoseconds = median((0..11).map(|_| number_after(&server.run(&timing), "mock_time:")));
        row(
            &format!("NoJump_{call}{note}"),
            &format!("{nanoseconds:.0} ns"),
            "",
        );
    }
}

/// The first load in a fresh process, from opening our library to the hooks being in place.
pub fn load() {
    for (name, setup, has_target) in libraries() {
        let samples = Vec::from_iter((0..7).map(|_| {
            let mut server = setup.clone().before("mock_autoload 0").start();
            let resident =
                |server: &mut Server| number_after(&server.run("mock_memory"), "resident_kb=");
            let before = resident(&mut server);
            let time = milliseconds(&mut server, "sm exts load nojump_boost_fix");
            let growth = resident(&mut server) - before;
            server.expect_status(&["Fix: active"]);
            [time, growth]
        }));
        let [time, growth] =
            [0, 1].map(|column| median(samples.iter().map(|sample| sample[column])));
        let target = if has_target { "20 ms, 2,000 kB" } else { "" };
        row(
            &format!("load, {name}"),
            &format!("{time:.1} ms, {growth} kB resident"),
            target,
        );
    }

    const RELOADS: usize = 1000;
    let mut server = Setup::default().start();
    let [before, after] = [10, RELOADS].map(|reloads| {
        server.run(&format!(
            "nojump_vrgi 1\n{}",
            "sm exts reload 1\n".repeat(reloads)
        ));
        number_after(&server.run("mock_memory"), "resident_kb=")
    });
    row(
        "memory that a reload leaves",
        &format!("{:.1} kB", (after - before) / RELOADS as f64),
        "2 kB",
    );
}

pub fn rules() {
    let sizes = [(1, ""), (5_000, "5 ms"), (50_000, "10 x the above")];
    let mut servers = sizes.map(|(count, _)| {
        // None matches, so all are tried.
        let patterns = ["surf_map_#", "bhop_#_*", "*_stage#_v?"]
            .into_iter()
            .cycle()
            .zip(0..count);
        let lines = String::from_iter(patterns.map(|(pattern, n)| {
            format!(
                "\t\t\"{}\"\t\"off\"\n",
                pattern.replace('#', &format!("{n:05}"))
            )
        }));
        Setup::default().file(RULES, harness::rules(&lines)).start()
    });
    // An edit rewrites the file, and so reads it in full.
    let deeds = [
        ("a map change", "changelevel surf_utopia_njv"),
        ("two edits", "sm nojump map off\nsm nojump map default"),
    ];
    for (deed, commands) in deeds {
        let rounds = Vec::from_iter((0..21).map(|_| {
            servers
                .each_mut()
                .map(|server| milliseconds(server, commands))
        }));
        for (column, (count, target)) in sizes.into_iter().enumerate() {
            let time = median(rounds.iter().map(|round| round[column]));
            let target = if deed == deeds[0].0 { target } else { "" };
            row(
                &format!("{deed}, {count} in the rules file"),
                &format!("{time:.2} ms"),
                target,
            );
        }
    }
}

pub fn size() {
    for target in TARGETS {
        let folder = if target.ends_with("64") { "x64" } else { "" };
        let ending = if target.starts_with("linux") {
            "so"
        } else {
            "dll"
        };
        let path = format!("sourcemod/extensions/{folder}/nojump_boost_fix.ext.{ending}");
        let bytes = fs::metadata(harness::staged(target).join(path))
            .unwrap()
            .len();
        row(
            &format!("{target}: the library's size"),
            &format!("{} kB", bytes / 1000),
            "2,000 kB",
        );
    }
}
