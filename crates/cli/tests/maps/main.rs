//! Runs `nojump maps` on generated maps.

mod damage;
mod formats;
mod generator;
mod geometry;
#[cfg(target_os = "linux")]
mod mock;
mod output;
mod triggers;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use glam::DVec3;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use tempfile::TempDir;

use generator::{Map, booster_map, push};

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

/// A rules file with the table's rules pasted after the default one.
fn pasted_rules(table: &str) -> String {
    let (_, rest) = table.split_once(".cfg:\n").unwrap();
    let (rules, _) = rest.rsplit_once("Maps read").unwrap();
    format!("NoJumpBoostFix {{ Maps {{ \"surf_lt_omnific*\" \"off\"\n{rules} }} }}")
}
