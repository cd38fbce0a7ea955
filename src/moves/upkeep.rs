//! Installs hooks, puts them back, and routes calls through them, between moves.

use std::rc::Rc;

use nojump_finder::proof::{Layout, Vectors};
use nojump_finder::resolve::Candidate;
use nojump_formats::gamedata::{BEFORE_2025, Gamedata, keys};

use super::alarm::Tripwire;
use super::follower::Follower;
use super::prover::Prover;
use super::{Game, Moves, Rule, unproven};
use crate::Result;
use crate::sys::convar::Flag;
use crate::sys::hook::{Around, Hook, Order, Route, Site};
use crate::sys::thread::MainThread;

/// A frame this often does its work unasked, and looks for step moves that pass us by.
const QUIET_FRAMES: u32 = 2047;
const MOST_RENEWALS_LOGGED: u32 = 16;

impl<R: Rule> Moves<R> {
    /// Nothing is followed until [`Self::maintain`].
    pub fn install(main: MainThread, gamedata: &Gamedata, game: Game, rule: R) -> Result<Self> {
        let mut prover = Prover::new(layout_in(gamedata)?);
        if game.resolution.is_layout_assumed {
            let mut older = gamedata.clone();
            older.select_variant(BEFORE_2025);
            let older = layout_in(&older)?;
            prover.proof.vectors.allow(older.vectors);
            prover.proof.step_height.allow(older.step_height);
        }
        let follower = Rc::new(Follower::new(rule, game, prover));
        let found = &follower.game.resolution;
        Ok(Self {
            steps: hook_all::<unproven::StepMove<R>, R>(
                main,
                &follower,
                keys::STEP_MOVE,
                &found.step_move,
                Game::entry,
                Order::Any,
            )?,
            trials: hook_all::<unproven::TryPlayerMove<R>, R>(
                main,
                &follower,
                keys::TRY_PLAYER_MOVE,
                &found.try_player_move,
                Game::slot,
                Order::Outermost,
            )?,
            ticks: None,
            follower,
            main,
            flags: Tripwire::on_flags([Flag::OFF; _]),
            sites: Tripwire::on_sites(std::iter::empty()),
            missing_fields: None,
            frame: 0,
            last_maintained: 0,
            next_look: QUIET_FRAMES,
            idle_step_frames: 0,
            idle_tick_frames: 0,
            renewals_logged: 0,
            step_moves: 0,
        })
    }

    /// Everything that a move may not do itself. A change in one of `flags` will bring it on again.
    pub fn maintain(&mut self, flags: [Flag; 3]) {
        self.count_step_moves();
        self.count_idle_frames();
        if self.follower.game.check_heap_block() {
            self.follower.prover.borrow_mut().proof.forget_misfits();
        }
        self.rule().between_moves(self.roster());
        if self.ticks.is_none() && self.rule().wants_ticks() {
            self.ticks = self.hook_ticks();
        }
        let is_contested = self.repair_hooks();

        // Looking costs a move in the air 3 more instructions, so it takes a reason, or its turn.
        let is_its_turn = self.frame.wrapping_sub(self.next_look) < u32::MAX / 2;
        if is_its_turn {
            self.next_look = self.frame.wrapping_add(QUIET_FRAMES);
        }
        self.route_hooks(is_its_turn);

        // The first of each is the likeliest candidate.
        let (game, step) = (&self.follower.game, &self.steps[0]);
        let first_tick = self.ticks.iter().flatten().flatten().take(1);
        let sites = [step, &self.trials[0]]
            .into_iter()
            .chain(first_tick)
            .map(Hook::site);
        self.sites = Tripwire::on_sites(
            sites.chain(game.slot(&game.resolution.step_move[step.stub().tag()])),
        );
        self.flags = Tripwire::on_flags(flags);
        // A move that ends a run of misses does not ring.
        let is_busy = is_its_turn || is_contested || self.follower.misses.lasting().is_some();
        let awaits_a_tick = self.ticks.is_some() && !self.follower.prover.borrow().has_seen_a_tick;
        let longest = if awaits_a_tick { 100 } else { QUIET_FRAMES };
        let until_next_look = self.next_look.wrapping_sub(self.frame) - 1;
        self.follower.alarm.set(if is_busy {
            0
        } else {
            until_next_look.min(longest)
        });
    }

    fn count_idle_frames(&mut self) {
        let frames = self
            .frame
            .wrapping_sub(std::mem::replace(&mut self.last_maintained, self.frame));
        let (prover, rule) = (self.follower.prover.borrow(), &self.follower.rule);
        let count = |idle: u32, is_idle: bool| {
            if is_idle && !self.follower.roster.is_empty() {
                idle.saturating_add(frames)
            } else {
                0
            }
        };
        self.idle_step_frames = count(
            self.idle_step_frames,
            prover.right_steps.is_none() && rule.step_gate().is_on(),
        );
        self.idle_tick_frames = count(
            self.idle_tick_frames,
            !prover.has_seen_a_tick && self.ticks.is_some() && rule.wants_ticks(),
        );
    }

    /// None while there is no player whose fields could be looked up.
    fn hook_ticks(&self) -> Option<std::result::Result<Vec<Hook>, String>> {
        if let Some(missing) = &self.missing_fields.as_ref()?.for_ticks {
            return Some(Err(missing.clone()));
        }
        let candidates = &self.follower.game.resolution.process_movement;
        let hooks = hook_all::<unproven::ProcessMovement<R>, R>(
            self.main,
            &self.follower,
            keys::PROCESS_MOVEMENT,
            candidates,
            Game::slot,
            Order::Any,
        );
        Some(hooks.map_err(|error| error.to_string()))
    }

    /// Drops those on wrong functions, and puts back the rest. Returns whether that may recur at once.
    fn repair_hooks(&mut self) -> bool {
        let (follower, prover) = (&self.follower, self.follower.prover.borrow());
        let [step, trial] = prover.right_steps.map_or([None; 2], |tags| tags.map(Some));
        let ticks = self
            .ticks
            .iter_mut()
            .flatten()
            .map(|hooks| (hooks, prover.right_tick));
        let was_contested = self
            .steps
            .iter()
            .chain(&self.trials)
            .any(Hook::is_contested);
        // Whoever hid moves from us may be gone. One who fights in every frame is not.
        if self.sites.is_tripped() && !was_contested {
            follower.misses.end_run();
        }
        let mut is_contested = false;
        for (hooks, right) in [(&mut self.steps, step), (&mut self.trials, trial)]
            .into_iter()
            .chain(ticks)
        {
            hooks.retain(|hook| right.is_none_or(|right| hook.stub().tag() == right));
            for hook in hooks {
                if hook.maintain(&follower.game.module)
                    && self.renewals_logged < MOST_RENEWALS_LOGGED
                {
                    self.renewals_logged += 1;
                    log::info!(
                        "Our hook on {} was erased or covered by another plugin or extension, and has been put back.",
                        hook.name
                    );
                }
                is_contested |= hook.is_contested();
            }
        }
        is_contested
    }

    fn route_hooks(&self, is_time_to_look: bool) {
        let (follower, prover) = (&self.follower, &mut *self.follower.prover.borrow_mut());
        // An exception may have left them unfinished.
        (prover.step, prover.tick) = (None, None);
        prover.trials.clear();
        prover.trials.extend(self.trials.iter().map(Hook::stub));
        let ticks = || self.ticks.iter().flatten().flatten().map(Hook::stub);
        self.steps
            .iter()
            .for_each(|hook| hook.stub().set_route(Route::Gated));
        // SAFETY: once these are proven, only the hooks on the right functions are left.
        unsafe {
            if let (Some(layout), Some(_)) = (prover.proof.complete(), prover.right_steps) {
                follower.follow_steps(self.steps[0].stub(), self.trials[0].stub(), layout);
            }
            if let (Some(vectors), Some(_)) = (prover.proof.vectors.proven(), prover.right_tick) {
                ticks().for_each(|stub| follower.follow_ticks(stub, vectors));
            }
        }

        let may_be_bypassed = |hook: &Hook| {
            !hook.is_on_top()
                || follower
                    .game
                    .is_displaced(&follower.game.resolution.step_move[hook.stub().tag()])
        };
        let has_reason = prover.right_steps.is_none()
            || follower.misses.was_ever_bypassed.get()
            || self.steps.iter().any(may_be_bypassed);
        let looks = (has_reason || is_time_to_look) && self.rule().step_gate().is_on();
        self.update_gate();
        prover.trials.iter().for_each(|stub| {
            stub.set_route(if looks {
                Route::Filtered
            } else {
                Route::Closed
            })
        });
        ticks().for_each(|stub| {
            stub.set_route(if self.rule().wants_ticks() {
                Route::Open
            } else {
                Route::Closed
            })
        });
    }
}

fn layout_in(gamedata: &Gamedata) -> Result<Layout> {
    Ok(Layout {
        player: gamedata.offset(keys::PLAYER)?,
        move_data: gamedata.offset(keys::MOVE_DATA)?,
        vectors: Vectors {
            origin: gamedata.offset(keys::ORIGIN)?,
            velocity: gamedata.offset(keys::VELOCITY)?,
        },
        step_height: gamedata.offset(keys::STEP_HEIGHT)?,
        trace_plane: gamedata.offset(keys::TRACE_PLANE)?,
    })
}

/// Hooks each of the places where a function may be. It is enough that one can be hooked.
fn hook_all<A: Around<State = Follower<R>>, R: Rule>(
    main: MainThread,
    follower: &Rc<Follower<R>>,
    name: &'static str,
    candidates: &[Candidate],
    site: fn(&Game, &Candidate) -> Option<Site>,
    order: Order,
) -> Result<Vec<Hook>> {
    let (game, mut hooks, mut errors) = (&follower.game, Vec::new(), Vec::new());
    for (tag, candidate) in candidates.iter().enumerate() {
        let install = |site| {
            Hook::install::<A>(
                main,
                name,
                (tag, site),
                order,
                &game.module,
                Rc::clone(follower),
            )
        };
        match site(game, candidate).map(install) {
            Some(Ok(hook)) => hooks.push(hook),
            Some(Err(error)) => errors.push(error.to_string()),
            None => {}
        }
    }
    if hooks.is_empty() {
        let error = errors
            .into_iter()
            .next()
            .unwrap_or_else(|| format!("{name} was not found"));
        return Err(format!(
            "{error}. Correct \"{name}\" in the gamedata, or update the extension."
        )
        .into());
    }
    errors
        .iter()
        .for_each(|error| log::info!("One candidate for {error}."));
    Ok(hooks)
}
