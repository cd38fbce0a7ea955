//! The `nojump` tool, on small and large inputs.

#[allow(dead_code, reason = "the tool's tests use the rest")]
#[path = "../../crates/cli/tests/maps/generator.rs"]
mod generator;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use generator::{Brush, ENTITIES, LIGHTING, Map, booster_map, floor, push};
use glam::dvec3;

use crate::harness::number_after;
use crate::{libraries, median, row};

const COPIES: usize = 1000;
const LARGE_SIZE: usize = 50_000_000;

/// Near the compiler's limits: 8,000 brushes, 1,024 displacements, 2,000 entities and 48 boosters.
fn large_map() -> Vec<u8> {
    let mut world = vec![floor()];
    world.extend((0..8000).map(|i| {
        let [x, y] = [i % 100, i / 100].map(|cell| f64::from(cell) * 80.0 - 4000.0);
        Brush::block([x, y, 200.0], [x + 64.0, y + 64.0, 216.0])
    }));
    let mut map = Map::new(20, &world);
    for i in 0..1024 {
        let [x, y] = [i % 32, i / 32].map(|cell| f64::from(cell) * 512.0 - 8192.0);
        let hills = |x: f64, y: f64| 64.0 * ((x / 200.0).sin() + (y / 300.0).sin());
        map = map.with_terrain(dvec3(x, y, -2048.0), 512.0, 3, 0, hills);
    }
    for i in 0..48 {
        let [x, y] = [i % 8, i / 8].map(|cell| f64::from(cell) * 900.0 - 3600.0);
        // Half push up a brush, and half over the hills.
        let origin = format!(r#""origin" "{x} {y} {}""#, i % 2 * -2048);
        let trigger = Brush::block([-128.0, -128.0, -128.0], [128.0, 128.0, 128.0]);
        map = map
            .with_entity("trigger_push", push(1500.0, 0.0) + &origin, &[trigger])
            .with_entity("func_brush", origin, &[Brush::ramp(0.0, 256.0, 25.0)]);
    }
    let light =
        b"{\n\"origin\" \"0 0 0\"\n\"_light\" \"255 255 255 200\"\n\"classname\" \"light\"\n}\n";
    map.lumps[ENTITIES].extend(light.repeat(1900));
    map.lumps[LIGHTING] = vec![0x55; LARGE_SIZE - map.bytes().len()];
    map.bytes()
}

fn nojump(arguments: &[&str], path: &Path) -> Command {
    let mut command = Command::new(std::env::var_os("NOJUMP").expect("run scripts/bench"));
    command.args(arguments).arg(path);
    command
}

/// The kernel's own high-water mark, as last seen before the tool exits.
fn peak_megabytes(maps: &Path) -> f64 {
    let mut child = nojump(&["maps"], maps)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let mut peak = 0.0;
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        if status.contains("VmHWM:") {
            peak = number_after(&status, "VmHWM:") / 1000.0;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    peak
}

/// The median milliseconds that the shipped tool takes, and what it prints.
fn time(arguments: &[&str], path: &Path, runs: usize) -> (f64, String) {
    let mut command = nojump(arguments, path);
    let mut output = String::new();
    let milliseconds = median((0..runs).map(|_| {
        let start = Instant::now();
        let run = command.output().unwrap();
        // 1 means that `check` found something, as it should where slots have moved.
        assert!(matches!(run.status.code(), Some(0 | 1)), "{run:?}");
        output = String::from_utf8(run.stdout).unwrap();
        start.elapsed().as_secs_f64() * 1e3
    }));
    (milliseconds, output)
}

pub fn check() {
    for (name, setup, has_target) in libraries() {
        let (milliseconds, _) = time(&["check", "--game", "cstrike"], &setup.game_library(), 11);
        row(
            &format!("nojump check, {name}"),
            &format!("{milliseconds:.1} ms"),
            if has_target { "100 ms" } else { "" },
        );
    }
}

pub fn maps() {
    let folder = tempfile::tempdir().unwrap();
    let small = booster_map(20, 30.0, push(1000.0, 0.0)).bytes();
    for (name, bytes, target) in [("small", small, ""), ("50 MB", large_map(), "30,000 ms")] {
        let (map, copies) = (
            folder.path().join(format!("{name}.bsp")),
            folder.path().join(name),
        );
        fs::create_dir(&copies).unwrap();
        fs::write(&map, bytes).unwrap();
        (0..COPIES)
            .for_each(|copy| fs::hard_link(&map, copies.join(format!("{copy}.bsp"))).unwrap());
        for (path, maps, runs, target) in [(map, 1, 11, ""), (copies, COPIES, 3, target)] {
            let (milliseconds, output) = time(&["maps", "--json"], &path, runs);
            assert!(output.matches(r#""flagged":true"#).count() >= maps);
            row(
                &format!("nojump maps, {maps} x {name}"),
                &format!("{milliseconds:.1} ms"),
                target,
            );
        }
    }
    let peak = peak_megabytes(&folder.path().join("50 MB"));
    row(
        "nojump maps, 1000 x 50 MB, peak memory",
        &format!("{peak:.0} MB"),
        "500 MB",
    );
}
