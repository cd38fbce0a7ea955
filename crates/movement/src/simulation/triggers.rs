//! What triggers do to a player. They are touched where a move ends, and not on its way.

use glam::Vec3;

use super::{Player, World};

#[derive(Clone, Debug, Default)]
pub struct Trigger {
    pub effect: Option<Effect>,
    pub outputs: Vec<Output>,
    /// Seconds between two [`Event::Stay`].
    pub wait: f32,
}

/// What a touch does by itself.
#[derive(Clone, Copy, Debug)]
pub enum Effect {
    Push(Vec3),
    /// Is added to the velocity once, after which the trigger is gone.
    Impulse(Vec3),
    Gravity(f32),
    Teleport,
}

/// An `AddOutput` that a trigger sends to the player.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub event: Event,
    pub delay: f32,
    pub change: Change,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Enter,
    Stay,
    Leave,
}

#[derive(Clone, Copy, Debug)]
pub enum Change {
    BaseVelocity(Vec3),
    Gravity(f32),
}

/// Bounds the work that a map can ask for in one tick.
const MAX_PENDING: usize = 64;
/// sv_clockcorrection_msecs. A player's clock is this far ahead of the server's, so what their move
/// sets off is that late. The end of a touch is noticed outside the move.
const CLOCK_LEAD: f32 = 0.06;

/// Times are in ticks.
#[derive(Default)]
pub(super) struct Touches {
    now: f32,
    /// The triggers with outputs that the player is in.
    inside: Vec<(usize, Vec<Output>)>,
    /// Triggers that have fired, and until when they rest.
    resting: Vec<(usize, f32)>,
    /// Changes on their way, and when they are due.
    pending: Vec<(f32, Change)>,
}

impl Touches {
    /// Whether a trigger may fire now. If so, it then rests for `wait`.
    fn take_turn(&mut self, id: usize, wait: f32) -> bool {
        let is_ready = self.resting.iter().all(|&(other, _)| other != id);
        (self.resting).extend(is_ready.then_some((id, self.now + wait.round())));
        is_ready
    }

    fn fire(&mut self, outputs: &[Output], event: Event, tick: f32) {
        let lead = if event == Event::Leave {
            0.0
        } else {
            CLOCK_LEAD
        };
        let time = self.now + (lead / tick).round();
        let fired = outputs.iter().filter(|output| output.event == event);
        let fired = fired.take(MAX_PENDING - self.pending.len());
        (self.pending).extend(fired.map(|output| (time + output.delay / tick, output.change)));
    }
}

impl<W: World> Player<'_, W> {
    pub(super) fn touch_triggers(&mut self) {
        self.touches.now += 1.0;
        let (now, tick) = (self.touches.now, self.settings.tick);
        self.touches.resting.retain(|&(_, until)| until > now);
        let mut left = std::mem::take(&mut self.touches.inside);
        for (id, trigger) in self.world.triggers(self.settings.hull, self.origin) {
            if let Some(effect) = trigger.effect {
                self.feel(id, effect);
            }
            if trigger.outputs.is_empty() {
                continue;
            }
            let entry = match left.iter().position(|&(other, _)| other == id) {
                Some(at) => left.remove(at),
                None => {
                    self.touches.fire(&trigger.outputs, Event::Enter, tick);
                    (id, trigger.outputs.clone())
                }
            };
            self.touches.inside.push(entry);
            if trigger.effect.is_none() && self.touches.take_turn(id, trigger.wait / tick) {
                self.touches.fire(&trigger.outputs, Event::Stay, tick);
            }
        }
        for (_, outputs) in left {
            self.touches.fire(&outputs, Event::Leave, tick);
        }
        for (_, change) in self.touches.pending.extract_if(.., |(due, _)| *due <= now) {
            match change {
                Change::BaseVelocity(velocity) => self.base_velocity = velocity,
                Change::Gravity(scale) => self.gravity = gravity(scale),
            }
        }
    }

    /// Whether a trigger that the player has touched has yet to act on them.
    pub fn awaits_output(&self) -> bool {
        !(self.touches.inside.is_empty() && self.touches.pending.is_empty())
    }

    fn feel(&mut self, id: usize, effect: Effect) {
        match effect {
            Effect::Push(mut push) => {
                if std::mem::replace(&mut self.is_pushed, true) {
                    push += self.base_velocity;
                }
                if push.z > 0.0 && self.ground.take().is_some() {
                    self.origin.z += 1.0;
                    self.was_moved = true;
                }
                self.base_velocity = push;
            }
            Effect::Impulse(impulse) => {
                if self.touches.take_turn(id, f32::INFINITY) {
                    self.throw(impulse);
                    self.ground.take_if(|_| impulse.z > 0.0);
                }
            }
            Effect::Gravity(scale) => self.gravity = gravity(scale),
            Effect::Teleport => self.is_teleported = true,
        }
    }
}

/// The game takes 0 for "not set".
fn gravity(scale: f32) -> f32 {
    if scale == 0.0 { 1.0 } else { scale }
}
