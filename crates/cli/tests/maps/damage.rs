//! Damaged and oversized maps.

use glam::dvec3;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::generator::{
    Brush, ENTITIES, HEADER_SIZE, LIGHTING, Map, NODES, PLANES, booster_map, bzip2, floor, push,
};
use crate::{flagged_map, folder_of, json_lines, only_booster, report, run, seeded};

#[track_caller]
fn assert_refused(bytes: &[u8], cause: &str) {
    let report = report(bytes, &[]);
    let refused = report["error"]
        .as_str()
        .is_some_and(|error| error.contains(cause));
    assert!(
        refused && report.get("boosters").is_none(),
        "{report} lacks {cause:?}"
    );
}

fn patched(mut bytes: Vec<u8>, at: usize, value: u32) -> Vec<u8> {
    bytes[at..][..4].copy_from_slice(&value.to_le_bytes());
    bytes
}

fn entry_of(lump: usize) -> usize {
    8 + 16 * lump
}

fn start_of(bytes: &[u8], lump: usize) -> usize {
    u32::from_le_bytes(*bytes[entry_of(lump)..].first_chunk().unwrap()) as usize
}

fn edited(edit: impl FnOnce(&mut Map)) -> Vec<u8> {
    let mut map = flagged_map();
    edit(&mut map);
    map.bytes()
}

#[test]
fn each_kind_of_damage_is_named() {
    let (plain, lzma) = (flagged_map().bytes(), flagged_map().lzma_bytes());
    let (packed, cut) = (bzip2(&plain), &plain[..plain.len() - 9]);
    assert_refused(b"", "not a Source engine map");
    assert_refused(&bzip2(b"<html>404</html>"), "not a Source engine map");
    assert_refused(&plain[..100], "cut short inside its header");
    assert_refused(cut, "cut short");
    assert_refused(&bzip2(cut), "cut short");
    assert_refused(&packed[..packed.len() - 4], "bzip2");
    assert_refused(&patched(packed, 10, 0), "bzip2");
    assert_refused(&patched(plain.clone(), 4, 29), "version 29");
    assert_refused(
        &patched(lzma.clone(), start_of(&lzma, PLANES) + 17, u32::MAX),
        "Planes lump's LZMA",
    );
    assert_refused(
        &bzip2(&patched(plain.clone(), entry_of(PLANES), 0)),
        "overlaps",
    );
    assert_refused(
        &patched(plain.clone(), start_of(&plain, PLANES), f32::NAN.to_bits()),
        "NaN",
    );
    assert_refused(
        &edited(|map| map.lumps[PLANES].truncate(20)),
        "of the Planes lump, which has 1",
    );
    assert_refused(&edited(|map| map.lumps[PLANES].push(0)), "20-byte records");
    assert_refused(&edited(|map| map.lumps[ENTITIES].clear()), "no entities");
    assert_refused(
        &edited(|map| map.lumps[ENTITIES].extend(b"{ \"a")),
        "ends inside entity 3",
    );
}

#[test]
fn sizes_past_a_limit_are_refused() {
    let (plain, lzma) = (flagged_map().bytes(), flagged_map().lzma_bytes());
    let unpacked_size = start_of(&lzma, ENTITIES) + 4;
    assert_refused(&patched(lzma, unpacked_size, u32::MAX), "limit of 16 MiB");
    assert_refused(
        &bzip2(&patched(plain.clone(), entry_of(PLANES) + 4, 17 << 20)),
        "limit of 16 MiB",
    );
    assert_refused(
        &bzip2(&patched(plain, entry_of(LIGHTING) + 4, 2 << 30)),
        "limit of 1024 MiB",
    );
    assert_refused(
        &edited(|map| map.lumps[ENTITIES] = b"{}".repeat(40_000)),
        "32768 entities",
    );
    let boosters = b"{classname trigger_push}".repeat(5000);
    assert_refused(
        &edited(|map| map.lumps[ENTITIES] = boosters),
        "4096 boosters",
    );
}

fn stacked_winds(world: &[Brush], count: usize) -> Map {
    let wind = [Brush::block(
        [-4096.0, -4096.0, 0.0],
        [4096.0, 4096.0, 128.0],
    )];
    (0..count).fold(Map::new(20, world), |map, _| {
        map.with_entity("trigger_push", push(800.0 / count as f64, 0.0), &wind)
    })
}

#[test]
fn a_map_without_a_slope_is_no_work() {
    let report = report(&stacked_winds(&[floor()], 4000).bytes(), &[]);
    assert_eq!(
        report["boosters"][3999]["verdict"], "no_slide",
        "{}",
        report["error"]
    );
}

#[test]
fn a_map_that_is_too_much_work_is_ridden_in_fewer_lanes() {
    // Its bounds are everywhere, so each trace is charged for all of its sides.
    let mut wall = Brush::block([-6000.0, 999.0, 0.0], [6000.0, 1000.0, 99.0]).turned(45.0);
    wall.normals = wall.normals.repeat(500);
    let map = stacked_winds(&[floor(), wall, Brush::ramp(0.0, 256.0, 30.0)], 1);
    let output = run(folder_of(&[("a.bsp", &map.bytes())]), &["a.bsp"]);
    let [table, complaint] = [&output.stdout, &output.stderr].map(|it| str::from_utf8(it).unwrap());
    assert!(
        output.status.success() && complaint.contains("a: too much work"),
        "{output:?}"
    );
    assert!(
        table.contains("fewer lanes") && table.contains("Flagged: 1."),
        "{table}"
    );
}

#[test]
fn nothing_is_unpacked_far_past_what_the_header_describes() {
    let zeros = bzip2(&vec![0; 2 << 20]);
    let file = [
        bzip2(&flagged_map().bytes()),
        zeros,
        b"BZh9 is broken from here".to_vec(),
    ]
    .concat();
    assert_eq!(report(&file, &[])["boosters"][0]["flagged"], true);
}

#[test]
fn a_huge_lzma_dictionary_is_not_allocated() {
    let lzma = flagged_map().lzma_bytes();
    let dictionary_size = start_of(&lzma, PLANES) + 13;
    assert_eq!(
        report(&patched(lzma, dictionary_size, u32::MAX), &[])["boosters"][0]["flagged"],
        true
    );
}

#[test]
fn a_loop_in_the_tree_is_walked_once() {
    let looped = edited(|map| map.lumps[NODES][4..8].fill(0));
    assert_eq!(report(&looped, &[])["boosters"][0]["flagged"], true);
}

#[test]
fn absurd_numbers_still_give_a_verdict() {
    for speed in [3e5, 3e38] {
        assert_eq!(
            only_booster(&booster_map(20, 30.0, push(speed, 0.0)))["speed"],
            speed as f32 as f64
        );
    }
    let far = only_booster(&booster_map(
        20,
        30.0,
        push(1000.0, 0.0) + r#""origin" "3e38 0 0""#,
    ));
    assert_eq!(far["verdict"], "no_slide");
}

#[test]
fn a_damaged_map_does_not_stop_the_rest() {
    let good = flagged_map().bytes();
    let folder = folder_of(&[("a.bsp", &good), ("b.bsp", &good[..2000]), ("c.bsp", &good)]);
    let output = run(&folder, &["."]);
    assert_eq!(output.status.code(), Some(1));
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("b.bsp: cut short")
    );
    assert!(
        String::from_utf8(output.stdout)
            .unwrap()
            .contains("Maps read: 2. Boosters: 2. Flagged: 2.")
    );
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn random_damage_gives_each_map_a_result_or_an_error(
        damages in prop::collection::vec(prop::collection::vec(any::<(Index, u8)>(), 1..6), 45),
    ) {
        let trigger = Brush::block([-48.0, -8.0, 0.0], [0.0, 8.0, 64.0]);
        let map = Map::new(20, &[Brush::ramp(0.0, 64.0, 30.0)])
            .with_terrain(dvec3(-128.0, -128.0, 0.0), 256.0, 2, 0, |_, y| y / 64.0)
            .with_entity("trigger_push", push(1000.0, 0.0), &[trigger]);
        let originals = [(map.bytes(), 0), (map.bytes(), HEADER_SIZE), (map.lzma_bytes(), HEADER_SIZE), (bzip2(&map.bytes()), 0)];
        let folder = folder_of(&[]);
        for (index, damage) in damages.iter().enumerate() {
            let (mut bytes, spared) = originals[index % originals.len()].clone();
            for (at, byte) in damage {
                *at.get_mut(&mut bytes[spared..]) = *byte;
            }
            std::fs::write(folder.path().join(format!("{index}.bsp")), bytes).unwrap();
        }
        let output = run(&folder, &["--json", "."]);
        let reports = json_lines(&output);
        prop_assert_eq!((output.status.code(), reports.len()), (Some(1), damages.len()));
        prop_assert!(reports.iter().all(|it| it["error"].is_string() != it["boosters"].is_array()));
    }
}
