//! Rides from one place, and what the tick has to do with them.

use serde_json::Value;

use crate::generator::{Brush, Map, booster_map, floor, push};
use crate::{
    assert_near, flagged_map, folder_of, only_booster, printed, report, unkept_map, with_trigger,
};

fn from(map: &Map, place: &str) -> Value {
    report(&map.bytes(), &["--from", place])
}

#[test]
fn a_printed_start_gives_the_printed_ride() {
    let hanging = Brush::block([-1400.0, -64.0, 100.0], [-1300.0, 64.0, 264.0]);
    let in_air = Map::new(20, &[floor(), Brush::ramp(0.0, 256.0, 30.0)]);
    for map in [
        flagged_map(),
        unkept_map(),
        booster_map(20, 30.0, push(1000.0, 12.34) + "StartDisabled 1"),
        in_air.with_entity("trigger_push", push(2000.0, 0.0), &[hanging]),
    ] {
        let mut launch = only_booster(&map)["launch"].take();
        let mut ride = from(&map, launch["setpos"].as_str().unwrap())["ride"].take();
        for field in ["exempt", "make_up_push_speed"] {
            (launch[field], ride[field]) = (Value::Null, Value::Null);
        }
        assert_eq!(ride, launch);
    }
}

#[test]
fn a_row_that_is_not_kept_prints_a_start_that_loses_the_boost() {
    // The push ends within a tick of the slope, so some phases are still pushed there.
    for foot in [20.0, 23.0, 26.0, 29.0] {
        let map = with_trigger(Map::new(20, &[floor(), Brush::ramp(foot, 256.0, 30.0)]));
        let launch = &only_booster(&map)["launch"];
        assert_eq!(launch["kept_by_default"], false, "{foot}");
        assert_ne!(launch["distance_after_trigger"], 0.0, "{foot}");
        assert_eq!(launch["depends_on_phase"], true, "{foot}");
    }
}

#[test]
fn eyes_and_feet_are_told_apart() {
    for (place, part, z) in [
        ("setpos -100 0 1.03; setang 0 0 0", "feet", 1.03),
        (
            "setpos -100.000000 0.000000 0.031250;setang 0 0 0",
            "feet",
            0.031,
        ),
        (
            "setpos -100.000000 0.000000 64.031250;setang 12.5 0.000000 0.000000\r\n",
            "eyes",
            0.031,
        ),
        ("SetPos -100 0 64 setang 0 0", "eyes", 0.031),
        (
            "setpos -100.000000 0.000000 47.031250;setang 0 0 0",
            "eyes",
            0.031,
        ),
        (
            "setpos -140.000000 0.000000 67.000000;setang 0 0 0",
            "eyes",
            3.0,
        ),
        ("setpos -140 0 3; setang 0 0 0", "feet", 3.0),
        (
            "setpos_exact -140.000000 0.000000 3.000000;setang_exact 0 0 0",
            "feet",
            3.0,
        ),
    ] {
        let report = from(&flagged_map(), place);
        assert_eq!(report["from"], part, "{place}");
        let setpos = report["ride"]["setpos"].as_str().unwrap();
        let height: f64 = setpos.split([' ', ';']).nth(3).unwrap().parse().unwrap();
        assert!((height - z).abs() < 0.001, "{place}: {setpos}");
    }
}

#[test]
fn a_start_without_a_launch_says_why() {
    let folder = folder_of(&[("a.bsp", &flagged_map().bytes())]);
    for (place, cause) in [
        ("setpos 0 0 -30; setang 0 0 0", "inside something solid"),
        ("setpos -900 0 1; setang 0 180 0", "nothing launches"),
    ] {
        assert_eq!(from(&flagged_map(), place).get("ride"), Some(&Value::Null));
        assert!(printed(&folder, &[".", "--from", place]).contains(cause));
    }
}

#[test]
fn a_ride_needs_no_booster() {
    let map = Map::new(20, &[floor(), Brush::ramp(0.0, 256.0, 30.0)]).bytes();
    let args = [
        "--entry-speed",
        "1250",
        "--from",
        "setpos -99 0 1; setang 0 0 0",
    ];
    let ride = &report(&map, &args)["ride"];
    assert_near(&ride["speed_without_fix"], 1359.78, 0.01);
    assert_eq!(ride["kept_by_default"], false);
}

#[test]
fn the_boost_depends_on_the_phase_where_a_tick_climbs_more_than_a_stair() {
    // 2250 u/s up 35 degrees is 23.6 units in a tick at 66.67, and 15.8 at 100.
    let map = booster_map(20, 35.0, push(2000.0, 0.0)).bytes();
    for (args, depends) in [(&[][..], true), (&["--tickrate", "100"], false)] {
        let launch = &report(&map, args)["boosters"][0]["launch"];
        assert_eq!(launch["depends_on_phase"], depends);
        assert_near(&launch["speed_without_fix"], 2484.0, 1.0);
    }
}
