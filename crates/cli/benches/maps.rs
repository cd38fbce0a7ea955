//! Times `nojump maps` on generated maps, and prints one line of JSON for each case.
//!
//! `cargo bench -p nojump --bench maps [-- FOLDER]` leaves the maps in FOLDER, if one is given.

#[allow(dead_code)]
#[path = "../tests/maps/generator.rs"]
mod generator;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use glam::dvec3;

use generator::{Brush, ENTITIES, LIGHTING, Map, booster_map, floor, push};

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

fn time(case: &str, path: &Path, maps: usize) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nojump"));
    let start = Instant::now();
    let output = command.args(["maps", "--json"]).arg(path).output().unwrap();
    let seconds = start.elapsed().as_secs_f64();
    let flagged = String::from_utf8(output.stdout)
        .unwrap()
        .matches(r#""flagged":true"#)
        .count();
    assert!(
        output.status.success() && flagged >= maps,
        "{case} went wrong"
    );
    println!(r#"{{"case":"{case}","maps":{maps},"flagged":{flagged},"seconds":{seconds:.4}}}"#);
}

fn main() {
    // `cargo bench` adds this argument. `cargo test --all-targets` does not, and would take minutes.
    if !std::env::args_os().any(|arg| arg == "--bench") {
        return;
    }
    let scratch = tempfile::tempdir().unwrap();
    let kept = std::env::args_os().skip(1).find(|arg| arg != "--bench");
    let folder = kept.map_or(scratch.path().to_owned(), PathBuf::from);
    let small = booster_map(20, 30.0, push(1000.0, 0.0)).bytes();
    for (name, bytes) in [("small", small), ("large", large_map())] {
        let (map, copies) = (folder.join(format!("{name}.bsp")), folder.join(name));
        fs::create_dir_all(&copies).unwrap();
        fs::write(&map, bytes).unwrap();
        // NTFS allows a file 1,024 links.
        let links = (0..COPIES).map(|copy| copies.join(format!("{copy}.bsp")));
        links
            .filter(|link| !link.exists())
            .for_each(|link| fs::hard_link(&map, link).unwrap());
        time(&format!("one {name} map"), &map, 1);
        time(&format!("many {name} maps"), &copies, COPIES);
    }
}
