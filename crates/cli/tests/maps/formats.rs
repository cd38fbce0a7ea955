//! Versions, compression and folders.

use crate::generator::{Map, booster_map, bzip2, floor, push};
use crate::{flagged_map, folder_of, json_lines, report, run};

#[test]
fn every_version_and_compression_reads_alike() {
    let expected = report(&flagged_map().bytes(), &[]);
    assert_eq!(expected["boosters"][0]["flagged"], true);
    for version in 19..=21 {
        let map = booster_map(version, 30.0, push(1000.0, 0.0));
        for bytes in [map.bytes(), map.lzma_bytes()] {
            // Parallel compressors write several streams into one file.
            let (front, back) = bytes.split_at(1100);
            for file in [bzip2(&bytes), [bzip2(front), bzip2(back)].concat(), bytes] {
                assert_eq!(report(&file, &[]), expected);
            }
        }
    }
}

#[test]
fn a_map_without_boosters_has_an_empty_list() {
    let report = report(&Map::new(20, &[floor()]).bytes(), &[]);
    assert_eq!(report["boosters"], serde_json::json!([]));
}

#[test]
fn folders_are_searched_in_order_of_name_and_a_named_file_is_always_tried() {
    let plain = flagged_map().bytes();
    let folder = folder_of(&[
        ("maps/z.BSP", &plain),
        ("maps/a.bsp", &plain),
        ("maps/folder.bsp/deep/b.Bsp.BZ2", &bzip2(&plain)),
        ("maps/a.nav", b"no map"),
        ("maps/a.nav.bz2", b"no map"),
        ("download", &plain),
    ]);
    let output = run(&folder, &["--json", "download", "maps", "maps/a.bsp"]);
    assert!(output.status.success());
    let files: Vec<_> = json_lines(&output)
        .iter()
        .map(|it| it["file"].as_str().unwrap().replace('\\', "/"))
        .collect();
    assert_eq!(
        files,
        [
            "download",
            "maps/a.bsp",
            "maps/folder.bsp/deep/b.Bsp.BZ2",
            "maps/z.BSP"
        ]
    );
}

#[cfg(unix)]
#[test]
fn folders_that_link_to_each_other_are_walked_once() {
    let folder = folder_of(&[("0/a.bsp", &flagged_map().bytes())]);
    for from in 0..16 {
        let from = folder.path().join(from.to_string());
        std::fs::create_dir_all(&from).unwrap();
        for to in 0..16 {
            std::os::unix::fs::symlink(format!("../{to}"), from.join(format!("to{to}"))).unwrap();
        }
    }
    assert_eq!(json_lines(&run(&folder, &["--json", ".", "3"])).len(), 1);
}

#[cfg(unix)]
#[test]
fn links_are_followed_but_not_round_a_loop() {
    let folder = folder_of(&[
        ("store/a.bsp", &flagged_map().bytes()),
        ("maps/notes.txt", b""),
    ]);
    for (target, link) in [
        ("../store", "linked"),
        (".", "loop"),
        ("gone", "dead"),
        ("gone", "dead.bsp"),
    ] {
        std::os::unix::fs::symlink(target, folder.path().join("maps").join(link)).unwrap();
    }
    let [dead, linked] = json_lines(&run(&folder, &["--json", "maps"]))
        .try_into()
        .unwrap();
    assert!(dead["file"] == "maps/dead.bsp" && dead["error"].is_string());
    assert!(linked["file"] == "maps/linked/a.bsp" && linked["boosters"].is_array());
}
