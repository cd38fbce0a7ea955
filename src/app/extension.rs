//! The one value that owns everything we install. Unloading is dropping it.

use std::rc::Rc;

use enum_map::EnumMap;
use log::Level;
use nojump_formats::gamedata::Gamedata;
use nojump_formats::platform::Platform;
use nojump_formats::rules_file::RulesFile;

use super::convars::ConVars;
use super::findings::Findings;
use super::forwards::Forwards;
use super::state::State;
use super::{configs, map_log};
use crate::Result;
use crate::moves::{Game, Moves};
use crate::rules::Rules;
use crate::rules::policy::{Choices, Policy, Switch};
use crate::sys::convar::Console;
use crate::sys::sourcemod::registration::Registration;
use crate::sys::sourcemod::{Client, Host};
use crate::sys::thread::MainThread;

/// Fields are dropped in this order, so callbacks and hooks go before what they use.
pub struct Extension {
    _registration: Registration,
    pub moves: Moves<Rules>,
    pub policy: Rc<Policy>,
    pub convars: ConVars,
    /// Shared with a forward that is running, should a plugin unload us from within it.
    pub forwards: Rc<Forwards>,
    pub host: Host,
    pub gamedata: Gamedata,
    pub rules_file: RulesFile,
    findings: Findings,
    /// What was noticed of gamedata and SourceMod as we loaded.
    pub warnings: Vec<String>,
    /// Empty between maps.
    pub map: String,
}

impl Extension {
    /// A failure drops whatever was installed before it, and so leaves the game untouched.
    pub fn load(
        main: MainThread,
        host: Host,
        register: impl FnOnce() -> Result<Registration>,
    ) -> Result<Self> {
        let (folder, policy) = (host.sourcemod_path(), Rc::default());
        let mut gamedata = Gamedata::load(&folder, &host.game_folder(), Platform::NATIVE)?;
        let console = Console::find(main, &gamedata)?;
        let game = Game::find(&mut gamedata)?;
        (game.resolution.notes.iter()).for_each(|note| log::info!("{note}"));
        let (forwards, mut warnings) = (Rc::new(Forwards::new(host)), gamedata.warnings().to_vec());
        warnings.extend(host.limits(forwards.are_callable()));
        warnings.iter().for_each(|warning| log::warn!("{warning}"));
        let mut extension = Self {
            convars: ConVars::register(console)?,
            moves: Moves::install(main, &gamedata, game, Rules::new(&policy))?,
            _registration: register()?,
            rules_file: RulesFile::new(&folder),
            findings: Findings::default(),
            map: String::new(),
            forwards,
            warnings,
            policy,
            host,
            gamedata,
        };
        (host.players()).for_each(|player| extension.client_entered(player.client));
        // SourceMod does not replay the map's start for an extension that loads late.
        let map = host.is_map_running().then(|| host.current_map());
        extension.start_map(map.unwrap_or_default());
        Ok(extension)
    }

    pub fn start_map(&mut self, map: String) {
        self.map = map;
        self.moves.start_map();
        self.moves.rule().boost.tally.reset();
        self.findings.start_map();
        self.reread_rules();
        self.maintain();
        self.moves.wake();
        configs::old_plugin_advice(&self.host).inspect(|advice| log::error!("{advice}"));
    }

    pub fn end_map(&mut self) {
        if self.policy.is_on(Switch::Log) && !self.map.is_empty() {
            map_log::append(&self.host.sourcemod_path(), &self.summary());
        }
        self.map.clear();
    }

    pub fn summary(&mut self) -> map_log::Summary<'_> {
        map_log::Summary {
            step_moves: self.moves.count_step_moves(),
            state: self.state().describe(),
            map: &self.map,
            tally: &self.moves.rule().boost.tally,
        }
    }

    pub fn reread_rules(&mut self) {
        self.rules_file.reread();
        self.follow_rules();
    }

    /// Call it after anything that has read the rules file.
    pub fn follow_rules(&mut self) {
        let (file, findings) = (&self.rules_file, &mut self.findings);
        if let (Some(error), Some(_)) = (file.error(), file.rules()) {
            findings.log_once_a_map(format!("{error}. The last good map rules stay in force."));
        }
        (file.notice()).inspect(|&notice| findings.log_once(Level::Info, notice.into()));
        for warning in file.rules().iter().flat_map(|rules| rules.warnings()) {
            findings.log_once(Level::Warn, format!("{}: {warning}", file.path().display()));
        }
        let rule = (file.rules()).map(|it| it.rule_for(&self.map).unwrap_or_default());
        self.policy.set_map_rule(rule);
        self.moves.wake();
    }

    /// Call it every frame. Returns whether this one should call [`Self::maintain`].
    pub fn count_frame(&mut self) -> bool {
        self.moves.count_frame() || self.forwards.have_changed(self.moves.has_hooked_ticks())
    }

    /// Everything that a move may not do itself: repairs hooks, and writes to the log.
    pub fn maintain(&mut self) {
        let must_poll = self.convars.follow_extensions();
        let flags = EnumMap::from_fn(|switch| self.convars.each[switch].0);
        self.policy.set_server(flags, self.forwards.listeners());
        (self.moves).maintain([Switch::Fix, Switch::LandingRule, Switch::Log].map(|it| flags[it]));
        if must_poll {
            self.moves.wake();
        }
        self.log_findings();
    }

    pub fn log_findings(&mut self) {
        let fault = self.state().fault();
        self.findings.log_new(fault, &self.moves, &self.gamedata);
    }

    pub fn state(&self) -> State<'_> {
        State {
            policy: &self.policy,
            moves: &self.moves,
            rules_file: &self.rules_file,
        }
    }

    pub fn choose(&self, client: Client, choices: Choices) {
        if self.policy.choices(client) != choices {
            self.policy.set_choices(client, choices);
            self.moves.wake();
        }
    }

    pub fn client_entered(&mut self, client: Client) {
        (self.moves).client_entered(&self.host, &self.gamedata, client);
    }

    pub fn client_left(&self, client: Client) {
        self.choose(client, Choices::default());
        self.moves.client_left(client);
    }
}
