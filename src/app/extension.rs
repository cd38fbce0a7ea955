//! The one value that owns everything we install. Unloading is dropping it.

use std::rc::Rc;

use nojump_formats::gamedata::Gamedata;
use nojump_formats::rules_file::RulesFile;

use super::configs;
use super::convars::Switches;
use super::findings::Findings;
use super::forwards::Forwards;
use super::map_log;
use super::state::State;
use crate::Result;
use crate::moves::{Game, Moves, Trouble};
use crate::rules::Rules;
use crate::rules::policy::{Choices, Listeners, Policy};
use crate::sys::convar::Console;
use crate::sys::sourcemod::registration::{Callbacks, Registration};
use crate::sys::sourcemod::{Client, Host};
use crate::sys::thread::MainThread;

/// Fields are dropped in this order, so callbacks and hooks go before what they use.
pub struct Extension {
    _registration: Registration,
    pub moves: Moves<Rules>,
    pub policy: Rc<Policy>,
    pub switches: Switches,
    /// Shared with a forward that is running, should a plugin unload us from within it.
    pub forwards: Rc<Forwards>,
    /// The policy has these too. Every frame compares them, and this copy is the cheaper to reach.
    listeners: Listeners,
    pub host: Host,
    pub gamedata: Gamedata,
    pub rules_file: RulesFile,
    pub findings: Findings,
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
        mut gamedata: Gamedata,
        console: Console,
        callbacks: Callbacks,
    ) -> Result<Self> {
        let game = Game::find(&mut gamedata)?;
        game.resolution
            .notes
            .iter()
            .for_each(|note| log::info!("{note}"));
        let warnings = [gamedata.warnings(), &host.limits()].concat();
        warnings.iter().for_each(|warning| log::warn!("{warning}"));
        let switches = Switches::register(main, console)?;
        let policy = Rc::new(Policy::new(switches.values()));
        let mut extension = Self {
            moves: Moves::install(main, &gamedata, game, Rules::new(&policy))?,
            forwards: Rc::new(Forwards::new(host)),
            _registration: host.register(callbacks)?,
            rules_file: RulesFile::new(&host.sourcemod_path()),
            findings: Findings::default(),
            listeners: Listeners::default(),
            map: String::new(),
            warnings,
            policy,
            switches,
            host,
            gamedata,
        };
        host.players()
            .for_each(|player| extension.client_entered(player.client));
        // SourceMod does not replay the map's start for an extension that loads late.
        if host.is_map_running() {
            extension.start_map();
        } else {
            extension.reread_rules();
        }
        Ok(extension)
    }

    pub fn start_map(&mut self) {
        self.map = self.host.current_map();
        self.moves.start_map();
        self.moves.rule().boost.tally.reset();
        self.findings.start_map();
        self.reread_rules();
        self.maintain();
        self.moves.ring_alarm();
        configs::old_plugin_advice(&self.host).inspect(|advice| log::error!("{advice}"));
    }

    pub fn end_map(&mut self) {
        if self.policy.convars().log.is_on() && !self.map.is_empty() {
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
            findings.log_once_a_map(&format!("{error}. The last good map rules stay in force."));
        }
        file.notice()
            .inspect(|notice| findings.log_once(log::Level::Info, notice));
        for warning in file.rules().iter().flat_map(|rules| rules.warnings()) {
            findings.log_once(
                log::Level::Warn,
                &format!("{}: {warning}", file.path().display()),
            );
        }
        self.policy.set_map_rule(
            file.rules()
                .map(|rules| rules.rule_for(&self.map).unwrap_or_default()),
        );
        self.moves.update_gate();
        self.moves.ring_alarm();
    }

    /// Call it every frame. Returns whether this one should call [`Self::maintain`].
    pub fn count_frame(&mut self) -> bool {
        self.moves.count_frame()
            || self
                .forwards
                .have_changed_from(&self.listeners, self.moves.has_hooked_ticks())
    }

    /// Everything that a move may not do itself: repairs hooks, and writes to the log.
    pub fn maintain(&mut self) {
        let must_poll = self.switches.follow_extensions();
        let convars = self.switches.values();
        self.listeners = self.forwards.listeners();
        self.policy.set_server(convars, self.listeners);
        self.moves
            .maintain([convars.fix, convars.landing_rule, convars.log]);
        if must_poll {
            self.moves.ring_alarm();
        }
        self.log_findings();
    }

    pub fn log_findings(&mut self) {
        let fault = self.state().fault();
        let (moves, findings) = (&self.moves, &mut self.findings);
        findings.log_new_repairs(moves, &self.gamedata);
        fault.inspect(|fault| findings.log_once_a_map(&format!("The fix is off: {fault}")));
        if let Some(fault) = moves.tick_trouble().filter(|trouble| trouble.is_fault()) {
            findings.log_once_a_map(&format!("The landing rule is off: {fault}"));
        }
        if let Some(cause) = moves.missing_base_velocity() {
            findings.log_once(
                log::Level::Error,
                &format!("Boosters cannot be kept, as base velocity cannot be read: {cause}"),
            );
        }
        for trouble in moves.overdue() {
            let text = match trouble {
                Trouble::Unproven(key) => format!(
                    "Moves should have proven {key} by now, and have not. See `sm nojump status`, and update the extension."
                ),
                other => format!("The fix is unconfirmed, because {other}"),
            };
            findings.log_once(log::Level::Warn, &text);
        }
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
            self.moves.update_gate();
            self.moves.ring_alarm();
        }
    }

    pub fn client_entered(&mut self, client: Client) {
        if let Some(entity) = self.host.player(client).and_then(|player| player.entity()) {
            self.moves
                .client_entered(&self.host, &self.gamedata, client, entity);
        }
    }

    pub fn client_left(&self, client: Client) {
        self.choose(client, Choices::default());
        self.moves.client_left(client);
    }
}
