//! What an entity's keys make it do to a player.

use std::collections::HashMap;

use glam::Vec3;
use nojump_movement::simulation::{Change, Effect, Event, Output, Trigger};

use super::entities::{Entity, leading_number, leading_vector};

/// The spawn flags "clients", "everything" and "only clients not in vehicles".
const TOUCHES_PLAYERS: u32 = 0x1 | 0x40 | 0x200;
const ONLY_IN_VEHICLES: u32 = 0x20;
const PUSHES_ONCE: u32 = 0x80;
const BELT_ONLY_LOOKS_IT: u32 = 0x1;
/// What the game makes of a speed of 0.
const DEFAULT_SPEED: f32 = 100.0;
/// Crosses the largest map in one tick, and keeps the arithmetic finite.
const MAX_PUSH: f32 = 4e6;
const MAX_OUTPUTS: usize = 16;
const TERRORISTS: f32 = 2.0;

pub fn touches_players(entity: &Entity) -> bool {
    entity.has_any_flag(TOUCHES_PLAYERS) && !entity.has_any_flag(ONLY_IN_VEHICLES)
}

/// The direction in `key`, and the speed. An entity's own angles do not turn it.
pub fn direction_and_speed(entity: &Entity, key: &str) -> (Vec3, f32) {
    let speed = Some(entity.number("speed")).filter(|&speed| speed != 0.0);
    (entity.rotation(key).x_axis, speed.unwrap_or(DEFAULT_SPEED))
}

fn velocity(entity: &Entity, key: &str) -> Vec3 {
    let (direction, speed) = direction_and_speed(entity, key);
    direction * speed.clamp(-MAX_PUSH, MAX_PUSH)
}

/// What a solid entity adds to the velocity of those who stand on it.
pub fn belt(entity: &Entity) -> Vec3 {
    if entity.class() == "func_conveyor" && !entity.has_any_flag(BELT_ONLY_LOOKS_IT) {
        velocity(entity, "movedir")
    } else {
        Vec3::ZERO
    }
}

/// `None` unless it is a trigger that can move a player.
pub fn read(entity: &Entity) -> Option<Trigger> {
    let class = entity.class();
    let effect = match class.strip_prefix("trigger_")? {
        "push" if entity.has_any_flag(PUSHES_ONCE) => {
            Some(Effect::Impulse(velocity(entity, "pushdir")))
        }
        "push" => Some(Effect::Push(velocity(entity, "pushdir"))),
        "gravity" => Some(Effect::Gravity(entity.number("gravity"))),
        "teleport" => Some(Effect::Teleport),
        _ => None,
    };
    let events = [
        ("OnStartTouch", Event::Enter),
        ("OnStartTouchAll", Event::Enter),
        ("OnTrigger", Event::Stay),
        ("OnEndTouch", Event::Leave),
        ("OnEndTouchAll", Event::Leave),
    ];
    let outputs = events.into_iter().flat_map(|(key, event)| {
        // The game sends an output's connections last first.
        let connections = entity.all(key).rev();
        connections.filter_map(move |text| output(&text, event))
    });
    let outputs: Vec<_> = outputs.take(MAX_OUTPUTS).collect();
    let wait = match entity.number("wait") {
        wait if wait < 0.0 || class == "trigger_once" => f32::INFINITY,
        0.0 => 0.2,
        wait => wait,
    };
    (effect.is_some() || !outputs.is_empty()).then_some(Trigger {
        effect,
        outputs,
        wait,
    })
}

/// Reads a connection such as `!activator,AddOutput,basevelocity 0 900 0,0,-1`.
fn output(connection: &str, event: Event) -> Option<Output> {
    // Newer compilers write the escape character in place of commas.
    let connection = connection.to_ascii_lowercase();
    let mut fields = connection.split([',', '\x1b']);
    if !(matches!(fields.next()?, "!activator" | "player") && fields.next()? == "addoutput") {
        return None;
    }
    let change = match fields.next()?.split_once(' ')? {
        ("basevelocity", value) => {
            let limit = Vec3::splat(MAX_PUSH);
            Change::BaseVelocity(leading_vector(value).clamp(-limit, limit))
        }
        ("gravity", value) => Change::Gravity(leading_number(value)),
        _ => return None,
    };
    let delay = fields.next().map_or(0.0, leading_number);
    Some(Output {
        event,
        delay,
        change,
    })
}

/// The velocity that a trigger gives: its own push, or else its strongest output's.
pub fn push_of(trigger: &Trigger) -> Option<Vec3> {
    let pads = trigger.outputs.iter().filter_map(|it| match it.change {
        Change::BaseVelocity(velocity) if velocity != Vec3::ZERO => Some(velocity),
        _ => None,
    });
    match trigger.effect {
        Some(Effect::Push(velocity) | Effect::Impulse(velocity)) => Some(velocity),
        Some(Effect::Teleport) => None,
        _ => pads.max_by(|a, b| a.length().total_cmp(&b.length())),
    }
}

/// The entities by their names, which the game compares without letter case.
pub struct Names<'a>(HashMap<String, &'a Entity<'a>>);

impl<'a> Names<'a> {
    pub fn new(entities: &'a [Entity]) -> Self {
        let name = |entity: &Entity| entity.text("targetname").to_ascii_lowercase();
        let named = entities.iter().rev().map(|entity| (name(entity), entity));
        Self(named.filter(|(name, _)| !name.is_empty()).collect())
    }

    fn find(&self, entity: &Entity, key: &str) -> Option<&'a Entity<'a>> {
        self.0.get(&entity.text(key).to_ascii_lowercase()).copied()
    }

    /// Whether a trigger acts on a terrorist with no name, when the round starts.
    pub fn is_on(&self, trigger: &Entity) -> bool {
        let admits = || touches_players(trigger) && self.passes(trigger, "filtername", 2);
        !trigger.starts_disabled()
            && match trigger.class().as_str() {
                "trigger_gravity" => true,
                "trigger_teleport" => admits() && self.find(trigger, "target").is_some(),
                _ => admits(),
            }
    }

    /// Tries the filter that `key` names, and filters of filters down to `depth`.
    fn passes(&self, entity: &Entity, key: &str, depth: u32) -> bool {
        let Some(filter) = self.find(entity, key) else {
            return true;
        };
        let matches = match filter.class().as_str() {
            "filter_activator_team" => filter.number("filterteam") == TERRORISTS,
            "filter_activator_class" => filter.text("filterclass").eq_ignore_ascii_case("player"),
            "filter_activator_name" => filter.text("filtername").eq_ignore_ascii_case("!player"),
            "filter_multi" if depth > 0 => {
                let keys = ["Filter01", "Filter02", "Filter03", "Filter04", "Filter05"];
                let mut keys = (keys.into_iter()).filter(|key| self.find(filter, key).is_some());
                let passes = |key| self.passes(filter, key, depth - 1);
                match filter.number("FilterType") {
                    0.0 => keys.all(passes),
                    _ => keys.any(passes),
                }
            }
            _ => return true,
        };
        matches != (filter.number("Negated") != 0.0)
    }
}
