//! The rules, in one list.

pub mod boost;
pub mod landing;
pub mod policy;
pub mod tally;

use std::rc::Rc;

use policy::Policy;

use crate::moves::{Roster, Rule, StepCall, Tick};
use crate::sys::flag::Flag;
use crate::sys::sourcemod::Client;

/// Makes `Rules`, which hands each move to each rule in turn.
macro_rules! rules {
    ($($name:ident: $type:ty,)*) => {
        #[repr(C)]
        pub struct Rules {
            $(pub $name: $type,)*
        }

        impl Rules {
            pub fn new(policy: &Rc<Policy>) -> Self {
                Self { $($name: <$type>::new(Rc::clone(policy)),)* }
            }
        }

        impl Rule for Rules {
            fn step_gate(&self) -> Flag {
                let gates = [$(self.$name.step_gate()),*].into_iter().filter(|&gate| gate != Flag::OFF);
                gates.reduce(|_, _| Flag::ON).unwrap_or(Flag::OFF)
            }

            #[inline(always)]
            fn after_step(&self, step: &mut StepCall) {
                $(self.$name.after_step(step);)*
            }

            fn wants_ticks(&self) -> bool {
                $(self.$name.wants_ticks())|*
            }

            #[inline(always)]
            fn before_tick(&self, tick: &mut Tick) -> bool {
                $(self.$name.before_tick(tick))|*
            }

            #[inline(always)]
            fn after_tick(&self, tick: &Tick) {
                $(self.$name.after_tick(tick);)*
            }

            fn between_moves(&self, roster: &Roster) {
                $(self.$name.between_moves(roster);)*
            }

            fn client_left(&self, client: Client) {
                $(self.$name.client_left(client);)*
            }
        }
    };
}

rules! {
    boost: boost::BoostFix,
    landing: landing::LandingRule,
}
