//! Runs `nojump maps` on generated maps.

mod advice;
mod damage;
mod formats;
mod generator;
mod geometry;
#[cfg(target_os = "linux")]
mod mock;
mod output;
mod page;
mod rides;
mod triggers;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use glam::DVec3;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use tempfile::TempDir;

use generator::{Brush, Map, booster_map, floor, push};

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::default()
    }
}

fn flagged_map() -> Map {
    booster_map(20, 30.0, push(1000.0, 0.0))
}

/// Pushes along X at 1000, and ends at x = -16, so the push ends with the origin at x = 0.
fn with_trigger(map: Map) -> Map {
    let trigger = Brush::block([-256.0, -64.0, 0.0], [-16.0, 64.0, 96.0]);
    map.with_entity("trigger_push", push(1000.0, 0.0), &[trigger])
}

/// The push has ended before the slope, so the default removes the boost.
fn unkept_map() -> Map {
    with_trigger(Map::new(20, &[floor(), Brush::ramp(116.0, 256.0, 30.0)]))
}

fn folder_of(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

fn command(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nojump"));
    command.current_dir(folder).arg("maps").args(args);
    command
}

fn run(folder: impl AsRef<Path>, args: &[&str]) -> Output {
    command(folder.as_ref(), args).output().unwrap()
}

fn json_lines(output: &Output) -> Vec<Value> {
    let lines = str::from_utf8(&output.stdout).unwrap().lines();
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// What a run without complaints prints.
fn printed(folder: impl AsRef<Path>, args: &[&str]) -> String {
    let output = run(folder, args);
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
    String::from_utf8(output.stdout).unwrap()
}

/// What `--json` says about one file.
fn report(bytes: &[u8], args: &[&str]) -> Value {
    let output = run(
        folder_of(&[("a.bsp", bytes)]),
        &[&["--json", "a.bsp"], args].concat(),
    );
    let [report] = json_lines(&output).try_into().unwrap();
    assert_eq!(
        output.status.code(),
        Some(report.get("error").is_some().into())
    );
    report
}

fn only_booster(map: &Map) -> Value {
    let report = report(&map.bytes(), &[]);
    assert_eq!(
        report["boosters"].as_array().map(Vec::len),
        Some(1),
        "{report}"
    );
    report["boosters"][0].clone()
}

#[track_caller]
fn assert_near(actual: &Value, expected: f64, tolerance: f64) {
    let near = actual
        .as_f64()
        .is_some_and(|actual| (actual - expected).abs() <= tolerance);
    assert!(near, "{actual} is not within {tolerance} of {expected}");
}

fn vector(value: &Value) -> DVec3 {
    DVec3::from_array(serde_json::from_value(value.clone()).unwrap())
}

fn rules_file(rules: &str) -> String {
    format!("NoJumpBoostFix\n{{\nMaps\n{{\n{rules}\n}}\n}}\n")
}

/// A rules file with the table's rules pasted among `own`, where the table says.
fn pasted_rules(table: &str, own: &str) -> String {
    let (told, rest) = table.split_once(".cfg:\n").unwrap();
    let (rules, _) = rest.rsplit_once("Maps read").unwrap();
    let parts = if told.contains("at the START") {
        [rules, own]
    } else {
        [own, rules]
    };
    rules_file(&parts.join("\n"))
}
