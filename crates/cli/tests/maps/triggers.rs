//! How a `trigger_push`'s keys are understood.

use serde_json::{Value, json};

use crate::generator::{Brush, Map, booster_map, floor, push};
use crate::{assert_near, flagged_map, only_booster, report};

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
        2.0,
    );
}

#[test]
fn friction_works_on_a_single_impulse_from_the_first_touch() {
    let launch = &booster_with(r#""spawnflags" "129""#)["launch"];
    // The slope is 123 units on from the first touch, which takes nine ticks.
    assert_near(&launch["speed_at_slope"], 1250.0 * 0.94_f64.powi(9), 0.01);
}

#[test]
fn a_conveyor_pushes_those_who_stand_on_it() {
    let belt = [Brush::block([-512.0, -64.0, -8.0], [64.0, 64.0, 0.0])];
    for (flags, verdict) in [
        (0, "slides"),
        (1, "ignores_players"),
        (2, "ignores_players"),
    ] {
        let keys =
            format!(r#""speed" "1000" "movedir" "0 0 0" "angles" "0 90 0" "spawnflags" "{flags}""#);
        let map = Map::new(20, &[Brush::ramp(0.0, 256.0, 30.0)]);
        let booster = only_booster(&map.with_entity("func_conveyor", keys, &belt));
        assert_eq!(
            [&booster["classname"], &booster["verdict"]],
            ["func_conveyor", verdict]
        );
        if verdict == "slides" {
            assert_near(&booster["launch"]["speed_without_fix"], 1359.78, 0.01);
            assert_eq!(booster["launch"]["kept_by_default"], true);
        }
    }
}

#[test]
fn a_pad_throws_the_player_and_is_not_kept_by_default() {
    let pad = [Brush::block([-128.0, -64.0, 0.0], [-96.0, 64.0, 8.0])];
    for (output, verdict) in [
        (
            r#""OnStartTouch" "!activator,AddOutput,basevelocity 1500 0 0,0,-1""#,
            json!("slides"),
        ),
        (
            "OnEndTouch \"!Activator\x1baddoutput\x1bBaseVelocity 1500 0 0\x1b0.1\x1b-1\"",
            json!("slides"),
        ),
        (
            r#""OnTrigger" "!activator,AddOutput,basevelocity 1500 0 99,0,-1""#,
            json!("slides"),
        ),
        (
            r#""OnTrigger" "!activator,AddOutput,basevelocity 1500 0 400,0,-1""#,
            json!("lifts"),
        ),
        (
            r#""OnEndTouch" "!activator,AddOutput,basevelocity 0 0 400,0,-1""#,
            json!("vertical"),
        ),
        (
            r#""OnTrigger" "door,AddOutput,basevelocity 1500 0 0,0,-1""#,
            Value::Null,
        ),
        (
            r#""OnTrigger" "!activator,AddOutput,gravity 0.5,0,-1""#,
            Value::Null,
        ),
    ] {
        let map = Map::new(20, &[floor(), Brush::ramp(32.0, 256.0, 30.0)]);
        let map = map.with_entity("trigger_multiple", format!("spawnflags 1 {output}"), &pad);
        let booster = &report(&map.bytes(), &[])["boosters"][0];
        assert_eq!(booster["verdict"], verdict, "{output}");
        assert_ne!(booster["launch"]["kept_by_default"], true);
    }
}

#[test]
fn a_trigger_in_the_air_is_followed_to_the_ground() {
    let trigger = Brush::block([-1400.0, -64.0, 200.0], [-1300.0, 64.0, 264.0]);
    let map = Map::new(20, &[floor(), Brush::ramp(0.0, 256.0, 30.0)]);
    let launch =
        &only_booster(&map.with_entity("trigger_push", push(1500.0, 0.0), &[trigger]))["launch"];
    assert_near(&launch["slope_degrees"], 30.0, 0.01);
    assert_eq!(launch["kept_by_default"], false);
}

#[test]
fn another_push_adds_to_a_booster_if_it_acts_on_the_player() {
    let trigger = [Brush::block([-256.0, -256.0, 0.0], [64.0, 256.0, 128.0])];
    for (keys, filter, adds) in [
        ("", "", true),
        ("StartDisabled 1", "", false),
        ("spawnflags 8", "", false),
        ("filtername gone", "", true),
        (
            "filtername F",
            "classname filter_activator_name filtername vip",
            false,
        ),
        (
            "filtername f",
            "classname filter_activator_name filtername vip Negated 1",
            true,
        ),
        (
            "filtername f",
            "classname filter_activator_class filterclass player",
            true,
        ),
        (
            "filtername f",
            "classname filter_activator_team filterteam 3",
            false,
        ),
        ("filtername f", "classname filter_multi Filter01 f", true),
    ] {
        let map = flagged_map()
            .with_entity("trigger_push", push(100.0, 0.0) + keys, &trigger)
            .with_entity("info_null", format!("targetname f {filter}"), &[]);
        let launch = &report(&map.bytes(), &[])["boosters"][0]["launch"];
        assert_near(
            &launch["speed_at_slope"],
            if adds { 1350.0 } else { 1250.0 },
            0.01,
        );
    }
}

#[test]
fn a_far_booster_that_the_player_drops_into_is_judged_alone() {
    let ledge = Brush::block([-400.0, -64.0, 2000.0], [-300.0, 64.0, 2008.0]);
    let high = Brush::block([-400.0, -64.0, 2008.0], [-300.0, 64.0, 2072.0]);
    let low = Brush::block([-400.0, -256.0, 0.0], [2600.0, 256.0, 64.0]);
    let map = Map::new(20, &[floor(), ledge, Brush::ramp(2500.0, 256.0, 30.0)])
        .with_entity("trigger_push", push(500.0, 0.0), &[high])
        .with_entity("trigger_push", push(1000.0, 0.0), &[low]);
    let boosters = &report(&map.bytes(), &[])["boosters"];
    assert_eq!(
        [&boosters[0]["flagged"], &boosters[1]["flagged"]],
        [false, true]
    );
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
