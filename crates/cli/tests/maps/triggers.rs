//! How a `trigger_push`'s keys are understood.

use serde_json::{Value, json};

use crate::generator::{Brush, Map, booster_map, floor, push};
use crate::{assert_near, flagged_map, only_booster};

/// The usual booster, with `keys` set after the usual ones.
fn booster_with(keys: &str) -> Value {
    only_booster(&booster_map(20, 30.0, push(1000.0, 0.0) + keys))
}

#[test]
fn keys_decide_the_verdict_and_the_notes() {
    for (keys, verdict, notes) in [
        (r#""spawnflags" "0""#, "ignores_players", json!([])),
        (r#""spawnflags" "10""#, "ignores_players", json!([])),
        (r#""spawnflags" "33""#, "ignores_players", json!([])),
        (r#""spawnflags" "64""#, "slides", json!([])),
        (r#""spawnflags" "512""#, "slides", json!([])),
        (
            r#""StartDisabled" "1""#,
            "slides",
            json!(["starts disabled"]),
        ),
        (
            r#""filtername" "f" "parentname" "p""#,
            "slides",
            json!(["has a filter", "has a parent"]),
        ),
        (
            r#""pushdir" "-90 0 0""#,
            "vertical",
            json!(["pushes upward"]),
        ),
        (r#""pushdir" "-30 0 0""#, "slides", json!(["pushes upward"])),
        (
            r#""pushdir" "-30 0 0" "spawnflags" "129""#,
            "lifts",
            json!(["pushes once", "pushes upward"]),
        ),
        (r#""speed" "-1000""#, "no_slide", json!([])),
        (
            r#""speed" "-1000" "pushdir" "0 180 0""#,
            "slides",
            json!([]),
        ),
        (r#""model" "*99""#, "no_model", json!([])),
    ] {
        let booster = booster_with(keys);
        assert_eq!(
            (&booster["verdict"], &booster["notes"]),
            (&json!(verdict), &notes),
            "{keys}"
        );
        assert_eq!(booster["flagged"], verdict == "slides");
    }
}

#[test]
fn only_the_level_part_of_a_push_counts_on_the_ground() {
    let launch = &booster_with(r#""pushdir" "60 0 0""#)["launch"];
    assert_near(&launch["speed_at_slope"], 750.0, 0.01);
    assert_near(
        &launch["make_up_push_speed"],
        1000.0 + 2.0 * 750.0 / 4.0,
        0.01,
    );
}

#[test]
fn friction_works_on_a_single_impulse_from_the_first_touch() {
    let launch = &booster_with(r#""spawnflags" "129""#)["launch"];
    // The player is first tried 16 units into the 128 between the trigger's edge and the slope.
    assert_near(&launch["speed_at_slope"], 1250.0 - 4.0 * 112.0, 0.5);
}

#[test]
fn numbers_are_read_as_the_game_reads_them() {
    for (text, speed) in [
        (" 1500.5", 1500.5),
        ("1e3 ups", 1000.0),
        ("900,5", 900.0),
        ("0", 100.0),
        ("", 100.0),
        ("nan", 100.0),
    ] {
        assert_eq!(
            booster_with(&format!(r#""speed" "{text}""#))["speed"],
            speed,
            "{text}"
        );
    }
}

#[test]
fn letter_case_comments_and_bare_words_change_nothing() {
    let keys = "// a } comment\r\nSPAWNFLAGS 1 \"Speed\"\t1000\r\n\"ClassName\" \"Trigger_Push\"";
    assert_eq!(
        only_booster(&booster_map(20, 30.0, keys)),
        only_booster(&flagged_map())
    );
}

#[test]
fn origin_and_angles_place_the_brushes_but_do_not_turn_the_push() {
    let keys = push(1000.0, 0.0) + r#""origin" "-32 0 64" "angles" "0 90 0""#;
    let trigger = Brush::block([-96.0, -96.0, -64.0], [96.0, 96.0, 64.0]);
    let map = Map::new(20, &[floor(), Brush::ramp(0.0, 256.0, 30.0)]);
    let [placed, plain] = [
        map.with_entity("trigger_push", keys, &[trigger]),
        flagged_map(),
    ]
    .map(|map| only_booster(&map));
    for field in ["/bounds", "/direction", "/launch/speed_with_fix"] {
        assert_eq!(placed.pointer(field), plain.pointer(field));
    }
}
