//! The numbered cases were obtained by running OpenJK's PM_CrashLand. Those that are missing have no
//! counterpart in Source: force jump (11), kicks (14), and a backwards jump with no height (18).
//! Spin Glitch (13) is a forward, tested in the server.

use nojump_movement::landing::{Buttons, Flight, Landed, Landing, Player, Takeoff, halves};
use nojump_movement::step::{Motion, Vector};
use proptest::prelude::*;

const FLOOR: f32 = 512.0;
const JUMP: Takeoff = Takeoff::Jump {
    height: FLOOR,
    backwards: false,
};
const BACK_JUMP: Takeoff = Takeoff::Jump {
    height: FLOOR,
    backwards: true,
};
const WALK_OFF: Takeoff = Takeoff::WalkOff { height: FLOOR };

fn landing(drop: f32, vertical_speed: f32) -> Landing {
    Landing {
        height: FLOOR - drop,
        vertical_speed,
        crouched: false,
    }
}

#[test]
fn the_worked_cases() {
    let from_zero = Takeoff::Jump {
        height: 0.0,
        backwards: false,
    };
    let cases = [
        ("1: level jump", JUMP, landing(0.0, -300.0), true),
        ("2: Random Boost; departs", JUMP, landing(0.1, -300.0), true),
        (
            "3: Elevation Boost, last value",
            JUMP,
            landing(96.0, -500.0),
            false,
        ),
        ("4: too far down", JUMP, landing(96.5, -500.0), true),
        ("5: soft, but higher", JUMP, landing(-30.0, -51.0), true),
        ("6: walk off", WALK_OFF, landing(64.0, -320.0), false),
        (
            "7: walk off, too far",
            WALK_OFF,
            landing(97.0, -394.0),
            true,
        ),
        (
            "8: no jump, higher",
            WALK_OFF,
            landing(-20.0, -300.0),
            false,
        ),
        (
            "9: Crouch Boost",
            JUMP,
            Landing {
                crouched: true,
                ..landing(400.0, -850.0)
            },
            false,
        ),
        ("10: backwards", BACK_JUMP, landing(32.0, -380.0), true),
        (
            "12: push trigger; departs",
            JUMP,
            landing(32.0, -380.0),
            false,
        ),
        (
            "15: Velocity Boost, last value",
            Takeoff::Launch,
            landing(0.0, -100.0),
            false,
        ),
        ("16: too fast", Takeoff::Launch, landing(0.0, -101.0), true),
        (
            "17: from height 0; departs",
            from_zero,
            landing(FLOOR + 32.0, -319.0),
            false,
        ),
        ("the ground probe's depth", JUMP, landing(2.0, -300.0), true),
        ("just past it", JUMP, landing(2.125, -300.0), false),
    ];
    for (name, takeoff, landing, halved) in cases {
        assert_eq!(halves(takeoff, landing), halved, "{name}");
    }
}

#[derive(Clone, Copy, Default)]
struct Pose {
    origin: Vector,
    vertical_speed: f32,
    grounded: bool,
    on_ladder: bool,
    deep_water: bool,
    buttons: u32,
}

#[rustfmt::skip]
impl Player for Pose {
    fn origin(&self) -> &Vector { &self.origin }
    fn vertical_speed(&self) -> f32 { self.vertical_speed }
    fn is_grounded(&self) -> bool { self.grounded }
    fn is_on_foot(&self) -> bool { !self.on_ladder && !self.deep_water }
    fn buttons(&self) -> Buttons { Buttons(self.buttons) }
}

/// Takes off from the floor with these keys and speed, and lands `drop` lower. `change` gets the
/// start and the end of the landing tick.
fn fly(
    buttons: u32,
    vertical_speed: f32,
    drop: f32,
    change: impl Fn(&mut Pose, &mut Pose),
) -> bool {
    let flight = Flight::default();
    let tick = |start: &Pose, end: &Pose| {
        flight.begin(start);
        flight.end(end, || start.vertical_speed())
    };
    let standing = Pose {
        origin: [0.0, 0.0, FLOOR],
        grounded: true,
        buttons,
        ..Pose::default()
    };
    let rising = Pose {
        origin: [4.0, 0.0, FLOOR + 3.0],
        vertical_speed,
        grounded: false,
        ..standing
    };
    let mut falling = Pose {
        vertical_speed: -300.0,
        ..rising
    };
    let mut landed = Pose {
        origin: [8.0, 0.0, FLOOR - drop],
        ..standing
    };
    change(&mut falling, &mut landed);

    tick(&standing, &standing);
    assert!(!tick(&standing, &rising));
    let halved = tick(&falling, &landed);
    assert!(!tick(&landed, &landed), "a landing counts once");
    halved
}

#[test]
fn a_flight_knows_how_it_began() {
    let lands = |buttons, speed, drop| fly(buttons, speed, drop, |_, _| {});
    assert!(lands(Buttons::JUMP, 290.0, 0.0) && !lands(Buttons::JUMP, 290.0, 32.0));
    assert!(lands(Buttons::JUMP | Buttons::BACK, 290.0, 32.0));
    assert!(!lands(
        Buttons::JUMP | Buttons::BACK | Buttons::FORWARD,
        290.0,
        32.0
    ));
    assert!(
        !lands(Buttons::JUMP | Buttons::BACK, -6.0, 32.0),
        "held keys do not make a fall a jump"
    );
    assert!(
        lands(0, 141.0, 32.0) && !lands(0, 140.0, 32.0),
        "a launch has no height"
    );
    assert!(
        !lands(Buttons::JUMP | Buttons::DUCK, 290.0, 0.0),
        "autohop can crouch"
    );
}

#[test]
fn water_ladders_and_teleports_discard_the_flight() {
    assert!(
        !fly(Buttons::JUMP, 290.0, 0.0, |_, end| end.deep_water = true),
        "19"
    );
    assert!(
        !fly(Buttons::JUMP, 290.0, 133.0, |_, end| end.deep_water = true),
        "20; departs"
    );
    assert!(!fly(Buttons::JUMP, 290.0, 0.0, |_, end| end.on_ladder = true));
    assert!(!fly(Buttons::JUMP, 290.0, 0.0, |start, _| start.origin[1] += 8.0));
}

#[test]
fn a_fall_after_a_teleport_is_free_even_if_the_ground_flag_is_stale() {
    let flight = Flight::default();
    let at = |z, grounded| Pose {
        origin: [0.0, 0.0, z],
        grounded,
        ..Pose::default()
    };
    for (start, end) in [
        (at(0.0, true), at(0.0, true)),
        (at(500.0, true), at(499.0, false)),
        (at(499.0, false), at(0.0, true)),
    ] {
        flight.begin(&start);
        assert!(!flight.end(&end, || start.vertical_speed()));
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_plain_jump_is_spared_by_its_drop_alone(eighths in -800..4000_i16, speed in -3500.0..140.0_f32) {
        let drop = f32::from(eighths) / 8.0;
        prop_assert_eq!(halves(JUMP, landing(drop, speed)), !(17..=768).contains(&eighths));
        for takeoff in [JUMP, BACK_JUMP, WALK_OFF, Takeoff::Launch] {
            let crouched = Landing { crouched: true, ..landing(drop, speed) };
            prop_assert!(!halves(takeoff, crouched));
        }
    }
}

/// One tick at 400 u/s along X, whose fall the ground cuts to this share.
fn landed(fall: f32, share: f32) -> Landed {
    let start = Motion {
        origin: [0.0; 3],
        velocity: [400.0, 0.0, -fall],
    };
    Landed::new(
        &start,
        &Motion {
            origin: [6.0, 0.0, -(fall + 6.0) * 0.015 * share],
            velocity: [400.0, 0.0, 0.0],
        },
    )
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn what_rngfix_rebuilds_is_the_players_own(fall in 0.0..3000.0_f32, tilt in 0.0..0.79_f32, yaw in 0.0..6.3_f32) {
        let (normal, arrival) = ([tilt.sin() * yaw.cos(), tilt.sin() * yaw.sin(), tilt.cos()], [400.0, 0.0, -fall - 6.0]);
        let into: f32 = (0..3).map(|axis| normal[axis] * arrival[axis]).sum();
        let rebuilt: Vector = std::array::from_fn(|axis| arrival[axis] - normal[axis] * into);
        prop_assert!(!landed(fall, 1.0).was_pushed_to(&rebuilt));
    }

    #[test]
    fn after_meeting_the_ground_any_push_is_kept_whole(fall in 200.0..3000.0_f32, share in 0.0..0.9_f32, push in prop::array::uniform2(-900.0..900.0_f32)) {
        let (landed, mut velocity) = (landed(fall, share), [400.0 + push[0], push[1], 7.0]);
        let was_pushed = landed.was_pushed_to(&velocity);
        landed.halve(&mut velocity, was_pushed);
        prop_assert_eq!(velocity, [400.0 + push[0] - 200.0, push[1], 7.0]);
    }
}
