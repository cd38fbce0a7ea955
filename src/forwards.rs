//! The forwards of `nojump_boost_fix.inc`. They run between frames, never within a move.

use std::rc::Rc;

use crate::Result;
use crate::boost::RemovedBoost;
use crate::clients::Client;
use crate::extension;
use crate::sourcemod::Host;
use crate::sourcemod::forward::{Argument, Forward, Parameter, Results};

pub struct Forwards {
    state_changed: Forward,
    pub boost_removed: Forward,
    pub landing: Forward,
}

impl Forwards {
    pub fn new(host: Host) -> Result<Self> {
        use Parameter::{Array, Cell};
        Ok(Self {
            state_changed: Forward::new(host, c"NoJump_OnStateChanged", Results::Ignored, &[Cell])?,
            boost_removed: Forward::new(
                host,
                c"NoJump_OnBoostRemoved",
                Results::Ignored,
                &[Cell, Array, Array],
            )?,
            landing: Forward::new(host, c"NoJump_OnLanding", Results::Highest, &[Cell])?,
        })
    }
}

pub struct News {
    /// Keeps a forward alive while it runs, should a plugin unload us from within it.
    pub forwards: Rc<Forwards>,
    pub state: Option<bool>,
    pub boosts: Vec<RemovedBoost>,
    pub landings: Vec<Client>,
}

impl News {
    /// The extension must not be borrowed: plugins may call its natives, kick, or unload it.
    pub fn tell_plugins(self) {
        const PLUGIN_HANDLED: i32 = 3;
        let forwards = &self.forwards;
        let is_still_here = |client: Client| {
            let in_game = |host: &Host| {
                host.player(client)
                    .is_some_and(|player| player.entity().is_some())
            };
            extension::with(|extension| extension.owns(forwards) && in_game(&extension.host))
                == Some(true)
        };

        if let Some(active) = self.state {
            forwards
                .state_changed
                .call(&[Argument::Cell(active.into())]);
        }
        for boost in self
            .boosts
            .iter()
            .filter(|boost| is_still_here(boost.client))
        {
            let client = Argument::Cell(boost.client.into());
            forwards.boost_removed.call(&[
                client,
                Argument::Vector(&boost.engine_velocity),
                Argument::Vector(&boost.velocity),
            ]);
        }
        for &client in self
            .landings
            .iter()
            .filter(|&&client| is_still_here(client))
        {
            let spared = forwards.landing.call(&[Argument::Cell(client.into())]) >= PLUGIN_HANDLED;
            extension::with(|extension| {
                extension
                    .landing_rule()
                    .map(|landing| landing.answer(client, spared))
            });
        }
    }
}
