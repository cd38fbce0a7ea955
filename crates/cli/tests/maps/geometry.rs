//! Which slopes are found, and the figures for them.

use glam::dvec3;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::generator::{Brush, DISP_INFO, Map, booster_map, floor, push};
use crate::{
    assert_near, flagged_map, only_booster, report, seeded, unkept_map, vector, with_trigger,
};

fn launch_on(world: &[Brush]) -> Value {
    only_booster(&with_trigger(Map::new(20, world)))["launch"].clone()
}

#[test]
fn a_slope_under_the_trigger_is_flagged_with_its_figures() {
    let booster = only_booster(&flagged_map());
    assert_eq!(booster["flagged"], true);
    assert_eq!(
        booster["bounds"],
        json!({"min": [-128.0, -96.0, 0.0], "max": [64.0, 96.0, 128.0]})
    );
    assert_eq!(booster["direction"], json!([1.0, 0.0, 0.0]));
    let launch = &booster["launch"];
    assert_near(&launch["slope_degrees"], 30.0, 0.01);
    assert_near(&launch["speed_with_fix"], 1079.54, 0.01);
    assert_near(&launch["speed_without_fix"], 1359.78, 0.01);
    assert_near(&launch["make_up_push_speed"], 1312.5, 1.0);
    assert_near(&launch["position"][0], -16.0, 0.1);
    assert_eq!(launch["setpos"], "setpos -143 0 1.03; setang 0 0 0");
}

#[test]
fn sliding_needs_a_walkable_slope_that_rises_ahead_and_enough_speed() {
    // On 30 degrees the rise passes 140 at a speed of 323.3, of which the player brings 250.
    for (slope, speed, yaw, flagged) in [
        (30.0, 73.0, 0.0, false),
        (30.0, 74.0, 0.0, true),
        (45.5, 1000.0, 0.0, true),
        (45.7, 1000.0, 0.0, false),
        (5.0, 1000.0, 0.0, false),
        (30.0, 1000.0, 90.0, false),
        (30.0, 1000.0, 180.0, false),
    ] {
        let booster = only_booster(&booster_map(20, slope, push(speed, yaw)));
        assert_eq!(booster["flagged"], flagged, "{slope} {speed} {yaw}");
    }
}

#[test]
fn friction_slows_the_player_between_trigger_and_slope() {
    let launch = &only_booster(&unkept_map())["launch"];
    // The push lasts until the end of the tick that leaves the trigger, and a tick is 19 units.
    assert_near(&launch["distance_after_trigger"], 100.0 - 9.5, 9.5);
    let coasted = launch["distance_after_trigger"].as_f64().unwrap();
    assert_near(
        &launch["speed_at_slope"],
        1250.0 - 4.0 * coasted - 40.0,
        40.0,
    );
    assert_eq!(launch["kept_by_default"], false);
    assert_eq!(
        launch_on(&[floor(), Brush::ramp(300.0, 256.0, 30.0)]),
        Value::Null
    );
}

#[test]
fn walls_and_pits_shield_a_slope_but_a_stair_does_not() {
    let ramp = || Brush::ramp(100.0, 256.0, 30.0);
    let barrier = |height| Brush::block([20.0, -512.0, 0.0], [24.0, 512.0, height]);
    assert_eq!(launch_on(&[floor(), ramp(), barrier(19.0)]), Value::Null);
    assert_ne!(launch_on(&[floor(), ramp(), barrier(17.0)]), Value::Null);
    let ledge = Brush::block([-512.0, -512.0, -64.0], [0.0, 512.0, 0.0]);
    assert_eq!(launch_on(&[ledge, ramp()]), Value::Null);
}

#[test]
fn a_trigger_over_the_players_head_is_not_flagged() {
    for (bottom, flagged) in [(61.0, true), (63.0, false), (66.0, false), (73.0, false)] {
        let trigger = Brush::block([-256.0, -64.0, bottom], [-32.0, 64.0, 200.0]);
        let map = Map::new(20, &[floor(), Brush::ramp(32.0, 256.0, 30.0)]);
        let booster = only_booster(&map.with_entity("trigger_push", push(1000.0, 0.0), &[trigger]));
        assert_eq!(booster["flagged"], flagged);
    }
}

#[test]
fn a_floor_is_found_under_a_ceiling_that_the_trigger_pierces() {
    let ceiling = Brush::block([-512.0, -512.0, 80.0], [60.0, 512.0, 300.0]);
    assert_ne!(
        launch_on(&[floor(), ceiling, Brush::ramp(50.0, 256.0, 30.0)]),
        Value::Null
    );
}

#[test]
fn the_slope_that_is_met_first_gives_the_figures() {
    let map = Map::new(
        20,
        &[
            floor(),
            Brush::ramp(-200.0, 512.0, 10.0),
            Brush::ramp(-150.0, 512.0, 40.0),
        ],
    );
    assert_near(
        &only_booster(&with_trigger(map))["launch"]["slope_degrees"],
        10.0,
        0.01,
    );
}

#[test]
fn only_brushes_that_stop_players_are_slopes() {
    let [grate, water, player_clip, monster_clip] = [0x8, 0x20, 0x1_0000, 0x2_0000];
    for (contents, flagged) in [
        (grate, true),
        (water, false),
        (player_clip, true),
        (monster_clip, false),
    ] {
        let mut ramp = Brush::ramp(0.0, 256.0, 30.0);
        ramp.contents = contents;
        assert_eq!(
            !launch_on(&[floor(), ramp]).is_null(),
            flagged,
            "{contents:#x}"
        );
    }
}

#[test]
fn solid_brush_entities_are_slopes_where_they_stand_and_some_do_not_turn() {
    for (class, keys, flagged) in [
        ("func_wall", "", false),
        ("func_breakable", "", false),
        ("func_conveyor", r#""spawnflags" "1""#, false),
        ("func_button", "", true),
        ("func_brush", "", true),
        ("func_brush", r#""Solidity" "1""#, false),
        ("func_brush", r#""StartDisabled" "1""#, false),
        ("func_brush", r#""StartDisabled" "1" "Solidity" "2""#, true),
        ("func_door", r#""spawnflags" "8""#, false),
        ("func_illusionary", "", false),
        ("trigger_multiple", "", false),
    ] {
        let keys = format!(r#"{keys} "origin" "-1000 0 0" "angles" "0 90 0""#);
        let ramp = Brush::ramp(1000.0, 256.0, 30.0).turned(-90.0);
        let map = Map::new(20, &[floor()]).with_entity(class, &keys, &[ramp]);
        let boosters = &report(&with_trigger(map).bytes(), &[])["boosters"];
        let trigger = boosters.as_array().unwrap().last().unwrap();
        assert_eq!(trigger["flagged"], flagged, "{class} {keys}");
    }
    let ramp = Brush::ramp(0.0, 256.0, 30.0);
    let map = Map::new(20, &[floor()]).with_entity("func_wall", r#""angles" "0 90 0""#, &[ramp]);
    assert_eq!(only_booster(&with_trigger(map))["flagged"], true);
}

#[test]
fn a_tunnel_is_high_enough_in_one_game_and_not_in_the_other() {
    let roof = Brush::block([-512.0, -512.0, 64.0], [-8.0, 512.0, 300.0]);
    let trigger = Brush::block([-400.0, -64.0, 0.0], [-64.0, 64.0, 64.0]);
    let map = Map::new(20, &[floor(), roof, Brush::ramp(100.0, 256.0, 30.0)]);
    let map = map
        .with_entity("trigger_push", push(2000.0, 0.0), &[trigger])
        .bytes();
    for (args, flagged) in [(&[][..], true), (&["--game", "csgo"], false)] {
        assert_eq!(report(&map, args)["boosters"][0]["flagged"], flagged);
    }
}

#[test]
fn displacements_are_slopes_unless_hulls_pass_through() {
    let height = |x: f64, _| x.max(0.0) * 25_f64.to_radians().tan();
    for (power, start) in [(2, 0), (3, 1), (4, 2), (2, 3)] {
        let terrain = Map::new(21, &[]).with_terrain(
            dvec3(-512.0, -512.0, 0.0),
            1024.0,
            power,
            start,
            height,
        );
        let mut map = with_trigger(terrain);
        let launch = &only_booster(&map)["launch"];
        assert_near(&launch["slope_degrees"], 25.0, 0.01);
        assert_near(&launch["position"][0], -16.0, 0.1);
        map.lumps[DISP_INFO][24..28].copy_from_slice(&0x8000_0004_u32.to_le_bytes());
        assert_eq!(only_booster(&map)["flagged"], false);
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn figures_follow_the_formula_whichever_way_the_map_faces(
        slope in 15.0..45.0_f64, speed in 600.0..2500.0, entry in 50.0..500.0, facing in 0.0..360.0,
    ) {
        let trigger = Brush::block([-128.0, -96.0, 0.0], [64.0, 96.0, 128.0]).turned(facing);
        let scan = |speed| {
            let map = Map::new(20, &[floor(), Brush::ramp(0.0, 256.0, slope).turned(facing)])
                .with_entity("trigger_push", push(speed, facing), std::slice::from_ref(&trigger));
            report(&map.bytes(), &["--entry-speed", &f64::to_string(&entry)])["boosters"][0]["launch"].clone()
        };
        let (sin, cos) = slope.to_radians().sin_cos();
        let (launch, level) = (scan(speed), speed + entry);
        // Gravity has had half a tick.
        let rise = level * sin * cos - 6.0;
        assert_near(&launch["speed_with_fix"], rise.hypot(level * cos * cos), 0.5);
        assert_near(&launch["speed_without_fix"], rise.hypot(level), 0.5);
        let stronger = scan(launch["make_up_push_speed"].as_f64().unwrap());
        let boosted_slide = level * cos * (1.0 + sin * sin);
        assert_near(&stronger["speed_with_fix"], boosted_slide, boosted_slide / 100.0);
    }

    #[test]
    fn the_box_holds_the_start_of_every_move_that_meets_the_slope(
        yaw in -40.0..40.0_f64, speed in 800.0..3000.0, foot in -100.0..50.0,
    ) {
        let trigger = Brush::block([-128.0, -96.0, 0.0], [-16.0, 96.0, 128.0]);
        let map = Map::new(20, &[floor(), Brush::ramp(foot, 256.0, 30.0)]);
        let booster = only_booster(&map.with_entity("trigger_push", push(speed, yaw), &[trigger]));
        let [min, max] = ["min", "max"].map(|corner| vector(&booster["launch"]["exempt"][corner]));
        let heading = glam::DVec2::from_angle(yaw.to_radians()).extend(0.0);
        // From each corner of the ground on which a hull touches the trigger.
        for (x, y) in [(-144.0, -112.0), (-144.0, 112.0), (0.0, -112.0), (0.0, 112.0)] {
            let gap: f64 = foot - 16.0 - x;
            let met = dvec3(x, y, (-gap).max(0.0) * 30_f64.to_radians().tan()) + heading * gap.max(0.0) / heading.x;
            for origin in [met, met - heading * (speed + 250.0) / 64.0] {
                prop_assert!(origin.clamp(min, max) == origin, "{origin} is outside {min} {max}");
            }
        }
        prop_assert!((max - min).max_element() < 700.0);
    }
}
