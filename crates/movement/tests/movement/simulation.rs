//! The tick simulation, on a floor that runs into an endless slope.

use glam::{Vec3, vec3};
use nojump_movement::simulation::*;
use proptest::prelude::*;

use crate::seeded;

const SETTINGS: Settings = Settings {
    tick: 0.015,
    hull: Hull::standing(62.0),
    run_speed: 250.0,
};
/// What gravity takes in the second half of the launch's tick.
const HALF_TICK_FALL: f32 = 6.0;

/// The floor is z = 0, and the slope rises along X from x = 0.
#[derive(Default)]
struct Slope {
    degrees: f32,
    belt: Vec3,
    water_depth: f32,
    /// Each lies across the way, over a range of the origin's X.
    triggers: Vec<(std::ops::Range<f32>, Trigger)>,
}

impl World for Slope {
    fn trace(&self, hull: Hull, from: Vec3, to: Vec3) -> Trace {
        let (sin, cos) = self.degrees.to_radians().sin_cos();
        let mut trace = Trace::clear(to);
        for normal in [Vec3::Z, vec3(-sin, 0.0, cos)] {
            let lowest = (normal * hull.min).min(normal * hull.max).element_sum();
            let [before, after] = [from, to].map(|at| normal.dot(at) + lowest);
            let fraction = ((before - GAP) / (before - after)).max(0.0);
            trace.starts_solid |= before <= 0.0;
            if before > 0.0 && after <= 0.0 && fraction < trace.fraction {
                (trace.fraction, trace.normal, trace.belt) = (fraction, normal, self.belt);
                trace.end = from + (to - from) * fraction;
            }
        }
        trace
    }

    fn is_water(&self, point: Vec3) -> bool {
        point.z < self.water_depth
    }

    fn triggers(&self, _: Hull, origin: Vec3) -> Vec<(usize, &Trigger)> {
        let all = self.triggers.iter().enumerate();
        all.filter_map(|(id, (span, trigger))| span.contains(&origin.x).then_some((id, trigger)))
            .collect()
    }
}

impl Slope {
    fn of(degrees: f32) -> Self {
        Self {
            degrees,
            ..Self::default()
        }
    }

    fn with(mut self, span: std::ops::Range<f32>, effect: Effect) -> Self {
        let effect = Some(effect);
        self.triggers.push((
            span,
            Trigger {
                effect,
                ..Trigger::default()
            },
        ));
        self
    }

    fn player(&self, fix: Fix, x: f32) -> Player<'_, Self> {
        Player::new(self, SETTINGS, fix, vec3(x, 0.0, 1.0), 0.0)
    }

    /// The distance covered in each of the first ticks, as a speed.
    fn speeds<const N: usize>(&self) -> [f32; N] {
        let mut player = self.player(Fix::Off, 0.0);
        std::array::from_fn(|_| {
            let from = player.origin.x;
            player.tick();
            ((player.origin.x - from) / SETTINGS.tick).round()
        })
    }
}

const EVERYWHERE: std::ops::Range<f32> = f32::MIN..f32::MAX;

fn push(speed: f32) -> Effect {
    Effect::Push(Vec3::X * speed)
}

#[test]
fn a_push_starts_a_tick_after_the_touch_and_then_friction_takes_it() {
    let world = Slope::of(0.0).with(0.0..30.0, push(1000.0));
    // (250 + 1000 × 1.0075) × 0.94, and then × 0.94 again.
    assert_eq!(world.speeds(), [250.0, 1250.0, 1250.0, 1182.0, 1111.0]);
}

#[test]
fn pushes_and_belts_add_up() {
    let mut world = (Slope::of(0.0).with(EVERYWHERE, push(100.0))).with(EVERYWHERE, push(20.0));
    assert_eq!(world.speeds(), [250.0, 370.0, 370.0]);
    world.belt = Vec3::X * 3.0;
    assert_eq!(world.speeds(), [250.0, 373.0, 373.0]);
}

#[test]
fn a_trigger_that_a_tick_jumps_over_is_not_touched() {
    let world = Slope::of(0.0).with(1.0..3.0, push(1000.0));
    assert_eq!(world.speeds(), [250.0; 3]);
}

#[test]
fn an_impulse_is_given_once_and_is_limited() {
    let thrown = |speed| Slope::of(0.0).with(EVERYWHERE, Effect::Impulse(Vec3::X * speed));
    assert_eq!(thrown(750.0).speeds(), [250.0, 940.0, 884.0]);
    assert_eq!(thrown(9000.0).speeds(), [250.0, 3290.0]);
    let underwater = Slope {
        water_depth: 99.0,
        ..thrown(9000.0)
    };
    // sv_maxvelocity does not hold for swimmers.
    assert_eq!(underwater.speeds(), [235.0, 3981.0]);
}

#[test]
fn outputs_arrive_as_late_as_in_the_game() {
    let first_fast_tick = |event, delay| {
        let change = Change::BaseVelocity(Vec3::X * 1000.0);
        let outputs = vec![Output {
            event,
            delay,
            change,
        }];
        let mut world = Slope::of(0.0);
        world.triggers.push((
            0.0..5.0,
            Trigger {
                effect: None,
                outputs,
                wait: 1.0,
            },
        ));
        world
            .speeds::<12>()
            .iter()
            .position(|&speed| speed > 1000.0)
    };
    assert_eq!(first_fast_tick(Event::Enter, 0.0), Some(5));
    assert_eq!(first_fast_tick(Event::Stay, 0.04), Some(8));
    assert_eq!(first_fast_tick(Event::Leave, 0.0), Some(2));
}

#[test]
fn an_upward_push_does_not_lift_a_runner() {
    let world = Slope::of(0.0).with(EVERYWHERE, Effect::Push(vec3(500.0, 0.0, 500.0)));
    assert_eq!(world.speeds(), [250.0, 750.0, 750.0, 750.0]);
    assert!(world.player(Fix::Off, 0.0).fly().launch.is_none());
}

#[test]
fn a_flight_rises_as_gravity_allows_and_ends_on_the_ground_or_in_a_teleport() {
    let world = || Slope::of(0.0).with(0.0..5.0, Effect::Impulse(Vec3::Z * 400.0));
    for (world, rise, end) in [
        (world(), 100.0, End::Lands),
        (
            world().with(0.0..5.0, Effect::Gravity(0.5)),
            200.0,
            End::Lands,
        ),
        (
            world().with(200.0..210.0, Effect::Teleport),
            100.0,
            End::Teleported,
        ),
    ] {
        let flight = world.player(Fix::Off, 0.0).fly();
        assert!((flight.rise() - rise).abs() < 0.1, "{}", flight.rise());
        assert_eq!(flight.end, end);
    }
}

#[test]
fn the_map_pushes_in_a_trigger_but_not_after_it() {
    for (end, is_map_pushing) in [(0.0, true), (-60.0, false)] {
        let world = Slope::of(30.0).with(-200.0..end, push(1000.0));
        let boosts = world.player(Fix::Off, -150.0).fly().boosts;
        assert!(matches!(boosts[..], [boost] if boost.is_map_pushing == is_map_pushing));
    }
}

#[test]
fn a_slope_that_rises_more_than_a_stair_in_a_tick_boosts_only_some_phases() {
    let world = Slope::of(40.0).with(EVERYWHERE, push(2500.0));
    let is_boosted = |x: u8| {
        !world
            .player(Fix::Off, -100.0 - f32::from(x))
            .fly()
            .boosts
            .is_empty()
    };
    // The raised move clears the slope if the last 18 / tan 40° of the tick's 41 units are on it.
    assert!(matches!(
        (0..41).filter(|&x| is_boosted(x)).count(),
        21 | 22
    ));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..seeded() })]

    #[test]
    fn the_boost_is_the_level_speed_that_the_slope_should_have_taken(
        degrees in 15.0..35.0_f32, speed in 500.0..1400.0_f32, x in -200.0..-100.0_f32,
    ) {
        let world = Slope::of(degrees).with(EVERYWHERE, push(speed));
        let (sin, cos) = degrees.to_radians().sin_cos();
        let speed = speed + SETTINGS.run_speed;
        for (fix, level) in [(Fix::Off, speed), (Fix::Everywhere, speed * cos * cos)] {
            let launch = world.player(fix, x).fly().launch.unwrap();
            let expected = vec3(level, 0.0, speed * sin * cos - HALF_TICK_FALL);
            prop_assert!(launch.velocity.abs_diff_eq(expected, 0.01), "{launch:?}");
        }
    }

    #[test]
    fn the_fix_changes_nothing_for_a_runner(degrees in 0.0..60.0_f32, x in -100.0..-20.0_f32) {
        let world = Slope::of(degrees);
        let [plain, fixed] = [Fix::Off, Fix::Everywhere].map(|fix| world.player(fix, x).fly());
        prop_assert!(plain.launch.is_none() && plain.path == fixed.path);
    }
}
