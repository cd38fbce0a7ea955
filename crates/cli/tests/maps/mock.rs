//! The tool's figures and rules, against the extension on the mock server.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use glam::{DVec3, dvec3};
use serde_json::Value;

use crate::generator::{booster_map, push};
use crate::{assert_near, flagged_map, folder_of, pasted_rules, printed, report, vector};

/// The velocity after each move among `commands`, with the game folder in `folder`.
fn velocities(folder: &Path, commands: &str) -> Vec<DVec3> {
    let input = folder.join("commands");
    fs::write(&input, commands).unwrap();
    let output = Command::new(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../scripts/mock-srcds"
    ))
    .arg("--root")
    .arg(folder.join("cstrike"))
    .stdin(File::open(input).unwrap())
    .output()
    .unwrap();
    let console = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && !console.contains("MOCK FAULT"),
        "{output:?}"
    );
    let moves = console
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok());
    moves.map(|state| vector(&state["velocity"])).collect()
}

/// The mock prints the velocity before the next tick clips it to the slope.
fn along_slope(velocity: DVec3, degrees: f64) -> f64 {
    let (sin, cos) = degrees.to_radians().sin_cos();
    velocity.reject_from(dvec3(-sin, 0.0, cos)).length()
}

#[test]
fn launch_and_make_up_speeds_are_within_one_percent_of_the_mocks() {
    let folder = folder_of(&[]);
    for (slope, speed, yaw, entry) in [
        (30.0, 1000.0, 0.0, 250.0),
        (10.0, 2000.0, 0.0, 50.0),
        (45.0, 600.0, 0.0, 100.0),
        (30.0, 1000.0, 30.0, 250.0),
        (20.0, 1500.0, -45.0, 400.0),
        (40.0, 900.0, 60.0, 250.0),
    ] {
        let map = booster_map(20, slope, push(speed, yaw)).bytes();
        let launch =
            &report(&map, &["--entry-speed", &f64::to_string(&entry)])["boosters"][0]["launch"];
        let ride = |speed: &str| format!("mock_booster {slope} {speed} {yaw} {entry}\n");
        let [usual, stronger] =
            [speed.to_string(), launch["make_up_push_speed"].to_string()].map(|it| ride(&it));
        let moves = velocities(
            folder.path(),
            &format!("nojump_keep_boosters 0\n{usual}{stronger}nojump_boost_fix 0\n{usual}"),
        );
        let [fixed, made_up, boosted] = moves.try_into().unwrap();
        for (field, velocity) in [("speed_with_fix", fixed), ("speed_without_fix", boosted)] {
            assert_near(&launch[field], velocity.length(), velocity.length() / 100.0);
        }
        let ratio = along_slope(made_up, slope) / along_slope(boosted, slope);
        assert!(
            (ratio - 1.0).abs() < 0.01,
            "{slope} {speed} {yaw} {entry}: {ratio}"
        );
    }
}

#[test]
fn the_printed_rule_keeps_the_boost_at_the_booster_and_nowhere_else() {
    let folder = folder_of(&[("surf_a.bsp", &flagged_map().bytes())]);
    let table = printed(&folder, &["surf_a.bsp", "--all"]);
    // The first start installs the extension.
    velocities(folder.path(), "");
    let rules = folder
        .path()
        .join("cstrike/addons/sourcemod/configs/nojump_boost_fix.cfg");
    fs::write(rules, pasted_rules(&table, "")).unwrap();
    let rides = ["0,0,0", "0,-112,0", "0,112,0", "0,400,0"]
        .map(|at| format!("mock_booster 30 1000 0 250 at={at}\n"));
    let moves = velocities(
        folder.path(),
        &format!(
            "nojump_keep_boosters 0\nchangelevel surf_a\n{}",
            rides.concat()
        ),
    );
    let speeds: Vec<_> = moves
        .into_iter()
        .map(|it| along_slope(it, 30.0).round())
        .collect();
    assert_eq!(speeds, [1353.0, 1353.0, 1353.0, 1083.0]);
}
