//! The one value that owns everything we install. Unloading is dropping it.

use std::cell::RefCell;
use std::rc::Rc;

use nojump_formats::gamedata::Gamedata;
use nojump_formats::games;
use nojump_formats::platform::Platform;

use crate::Result;
use crate::boost::BoostFix;
use crate::clients::{Client, Settings};
use crate::engine::convar::Console;
use crate::engine::game::Game;
use crate::engine::module;
use crate::engine::player::{self, PlayerFields};
use crate::findings::Findings;
use crate::forwards::{Forwards, News};
use crate::guard::{self, MainThread};
use crate::landing::LandingRule;
use crate::old_plugin;
use crate::policy::Policy;
use crate::rules_file::RulesFile;
use crate::sourcemod::registration::{Callbacks, Registration};
use crate::sourcemod::{Host, Logging, Player};

static LOADED: MainThread<RefCell<Option<Extension>>> = MainThread(RefCell::new(None));

/// Fields are dropped in this order, so callbacks and hooks go before what they use.
pub struct Extension {
    _registration: Registration,
    /// None until someone wants the landing rule. An error is tried again on the next map.
    pub landing: Option<std::result::Result<LandingRule, String>>,
    pub boost: BoostFix,
    pub policy: Rc<Policy>,
    pub game: Rc<Game>,
    forwards: Rc<Forwards>,
    pub host: Host,
    pub gamedata: Gamedata,
    pub rules: RulesFile,
    pub findings: Findings,
    announced_active: bool,
    _logging: Rc<Logging>,
}

/// Gives None if we are not loaded, or `work` panics. It must not run plugins' code.
pub fn with<R>(work: impl FnOnce(&mut Extension) -> R) -> Option<R> {
    guard::contain(|| LOADED.0.try_borrow_mut().ok()?.as_mut().map(work))?
}

pub fn unload() {
    guard::contain(|| drop(LOADED.0.take()));
}

/// A failure drops whatever was installed before it, and so leaves the game untouched.
pub fn load(host: Host, logging: Rc<Logging>, callbacks: Callbacks) -> Result<()> {
    let folder = host.game_folder();
    let mut gamedata = Gamedata::load(&host.sourcemod_path(), &folder, Platform::NATIVE)?;
    let answers = |name: &str| module::find_interface(games::VSTDLIB_FILES, name).is_some();
    if let Some(refusal) = gamedata.refusal(answers) {
        return Err(refusal.into());
    }
    let game = Rc::new(Game::find(&mut gamedata)?);
    game.resolution
        .notes
        .iter()
        .for_each(|note| log::info!("{note}"));
    let policy = Rc::new(Policy::new(&Console::find(&gamedata)?)?);

    let mut extension = Extension {
        boost: BoostFix::install(&gamedata, &game, &policy)?,
        forwards: Rc::new(Forwards::new(host)?),
        _registration: host.register(callbacks)?,
        rules: RulesFile::new(&host.sourcemod_path()),
        landing: None,
        findings: Findings::default(),
        announced_active: false,
        policy,
        game,
        host,
        gamedata,
        _logging: logging,
    };
    host.players()
        .for_each(|player| extension.client_entered(&player));
    // SourceMod does not replay the map's start for an extension that loads late.
    if host.is_map_running() {
        extension.enter_map();
        old_plugin::run_config_unless_reloaded(&host);
    }
    // There is none yet, but moves learn from this who listens.
    extension.take_news();
    LOADED.0.replace(Some(extension));
    Ok(())
}

impl Extension {
    pub fn start_map(&mut self) {
        self.enter_map();
        old_plugin::run_config(&self.host);
    }

    fn enter_map(&mut self) {
        self.rules.map = self.host.current_map();
        self.reload_rules();
        self.boost.tally().reset();
        self.game.forget_stranger();
        self.findings.start_map();
        self.landing.take_if(|landing| landing.is_err());
        self.maintain();
        if let Some(advice) = old_plugin::advice(&self.host) {
            log::error!("{advice}");
        }
    }

    pub fn reload_rules(&mut self) {
        self.rules.reread();
        self.policy.follow(self.rules.deciding.as_ref());
    }

    /// Everything that a move may not do itself: repairs hooks, and writes to the log.
    pub fn maintain(&mut self) {
        self.game.vouch_for_stranger();
        self.boost.maintain();
        self.findings
            .add_repairs(self.boost.take_repairs(), &self.gamedata);
        self.findings.note_fault("The fix", self.boost.fault());
        if self.boost.is_unconfirmed() && self.is_active() && self.policy.clients.any_in_game() {
            self.findings.note_unconfirmed_frame();
        }

        if self.landing.is_none() && self.policy.anyone_wants_landing_rule() {
            self.landing = self.install_landing_rule();
        }
        if let Some(Ok(landing)) = &mut self.landing {
            landing.maintain();
            self.findings
                .add_repairs(landing.take_repairs(), &self.gamedata);
            self.findings
                .note_fault("The landing rule", landing.fault());
        }
    }

    /// None while there is no player whose fields could be looked up.
    fn install_landing_rule(&self) -> Option<std::result::Result<LandingRule, String>> {
        let player = self.host.players().find_map(|player| player.entity())?;
        let fields = PlayerFields::find(&self.host, &self.gamedata, player);
        let landing = fields.and_then(|fields| {
            LandingRule::install(&self.gamedata, &self.game, &self.policy, fields)
        });
        Some(
            landing
                .map_err(|error| error.to_string())
                .inspect_err(|error| log::error!("The landing rule is off: {error}")),
        )
    }

    pub fn landing_rule(&self) -> Option<&LandingRule> {
        self.landing.as_ref()?.as_ref().ok()
    }

    /// What plugins should hear of, now that the frame's moves are over.
    pub fn take_news(&mut self) -> News {
        let (forwards, active) = (Rc::clone(&self.forwards), self.is_active());
        let ask = |landing: &LandingRule| landing.take_questions(forwards.landing.has_listeners());
        News {
            state: (std::mem::replace(&mut self.announced_active, active) != active)
                .then_some(active),
            boosts: self
                .boost
                .take_removed_boosts(forwards.boost_removed.has_listeners()),
            landings: self.landing_rule().map(ask).unwrap_or_default(),
            forwards,
        }
    }

    /// Whether the news came from this load, and not from one before a reload.
    pub fn owns(&self, forwards: &Rc<Forwards>) -> bool {
        Rc::ptr_eq(&self.forwards, forwards)
    }

    pub fn is_active(&self) -> bool {
        self.policy.server_wants_fix() && self.boost.fault().is_none()
    }

    pub fn is_active_for(&self, player: &Player) -> bool {
        self.is_active()
            && !self.policy.clients.settings(player.client).exempt
            && !self.is_in_exempt_spot(player)
    }

    pub fn is_in_exempt_spot(&self, player: &Player) -> bool {
        let origin = || {
            let entity = player.entity()?;
            Some(
                *player::origin_field(&self.host, &self.gamedata, entity)
                    .ok()?
                    .of(&entity),
            )
        };
        self.policy.has_exempt_spots()
            && origin().is_some_and(|origin| self.policy.is_exempt_spot(&origin))
    }

    /// Client 0 stands for the server.
    pub fn is_landing_rule_active(&self, client: Client) -> bool {
        let works = self
            .landing
            .as_ref()
            .is_none_or(|landing| landing.as_ref().is_ok_and(|it| it.fault().is_none()));
        works && self.policy.landing_rule_applies(client)
    }

    pub fn client_entered(&mut self, player: &Player) {
        self.policy.clients.set_entity(
            player.client,
            player.entity().map_or(0, |entity| entity.0.address()),
        );
    }

    pub fn client_left(&mut self, client: Client) {
        self.policy.clients.set_entity(client, 0);
        self.policy
            .clients
            .change(client, |settings| *settings = Settings::default());
        self.boost.forget(client);
        self.landing_rule()
            .inspect(|landing| landing.forget(client));
    }
}
