//! Installs hooks, puts them back, and routes calls through them, between moves.

use std::rc::Rc;

use itertools::Itertools;
use nojump_finder::proof::{Layout, Misfits, Proof};
use nojump_finder::resolve::Function::{self, ProcessMovement, StepMove, TryPlayerMove};
use nojump_formats::gamedata::Gamedata;

use super::alarm::Tripwire;
use super::follower::Follower;
use super::prover::Prover;
use super::unproven::{MaybeStep, MaybeTick, MaybeTrial};
use super::{Game, Moves, Rule};
use crate::Result;
use crate::sys::flag::Flag;
use crate::sys::hook::{Hook, Route, recorder};
use crate::sys::thread::MainThread;

/// A frame this often does its work unasked, and looks for step moves that pass us by.
const QUIET_FRAMES: u32 = 2047;
const MOST_RENEWALS_LOGGED: u32 = 16;

impl<R: Rule> Moves<R> {
    /// Nothing is followed until [`Self::maintain`].
    pub fn install(main: MainThread, gamedata: &Gamedata, game: Game, rule: R) -> Result<Self> {
        let mut prover = Prover::default();
        prover.proof = Proof::new(Layout::of(gamedata)?);
        if game.resolution.is_layout_assumed {
            let mut older = gamedata.clone();
            older.go_back_before_2025();
            let older = Layout::of(&older)?;
            prover.proof.vectors.alternative = older.vectors;
            prover.proof.step_height.alternative = older.step_height;
        }
        let follower = Rc::new(Follower {
            rule,
            game,
            prover: prover.into(),
            roster: Default::default(),
            alarm: Default::default(),
            misses: Default::default(),
            tick_vectors: Default::default(),
        });
        // SAFETY: there are no words.
        let (flags, sites) = unsafe { (Tripwire::on([]), Tripwire::on([])) };
        let mut moves = Self {
            hooks: Default::default(),
            tick_error: None,
            follower,
            main,
            flags,
            sites,
            missing_fields: None,
            counts: Default::default(),
        };
        moves.hook(StepMove)?;
        moves.hook(TryPlayerMove)?;
        Ok(moves)
    }

    /// Hooks each of the places where a function may be. It is enough that one can be hooked.
    fn hook(&mut self, function: Function) -> std::result::Result<(), String> {
        let (main, game, name) = (self.main, &self.follower.game, function.key());
        let candidates = game.resolution.candidates[function].iter().enumerate();
        let attempts = candidates.filter_map(|(tag, it)| {
            let (install, site): (fn(_, _, _, _, _) -> _, _) = match function {
                StepMove => (Hook::install::<MaybeStep, _>, game.step_site(it)?),
                TryPlayerMove => (Hook::install::<MaybeTrial, _>, game.slot(it)?),
                ProcessMovement => (Hook::install::<MaybeTick, _>, game.slot(it)?),
            };
            let state = Rc::clone(&self.follower);
            Some(install(main, site, &game.module, tag, state))
        });
        let (hooks, errors): (Vec<_>, Vec<_>) = attempts.partition_result();
        if hooks.is_empty() {
            let error = (errors.first()).map_or("was not found".into(), |it| it.to_string());
            return Err(format!(
                "{name} {error}. Correct \"{name}\" in the gamedata, or update the extension."
            ));
        }
        (errors.iter()).for_each(|error| log::info!("One candidate for {name} {error}."));
        self.hooks[function] = hooks;
        Ok(())
    }

    /// Everything that a move may not do itself. A change in one of `flags` will bring it on again.
    pub fn maintain(&mut self, flags: [Flag; 3]) {
        self.count_step_moves();
        let is_time_to_look = self.count_frames();
        if self.follower.game.check_heap_block() {
            self.follower.prover.borrow_mut().proof.steps = Misfits::default();
        }
        self.rule().between_moves(self.roster());
        if self.rule().wants_ticks()
            && !self.has_hooked_ticks()
            && let (Some(missing), None) = (&self.missing_fields, &self.tick_error)
        {
            self.tick_error =
                (missing.for_ticks.clone()).or_else(|| self.hook(ProcessMovement).err());
        }
        self.repair_hooks();
        self.route_hooks(is_time_to_look);

        // The first of each is the likeliest candidate.
        let (follower, tag) = (&self.follower, self.hooks[StepMove][0].stub().tag());
        let step_slot = (follower.game).slot(&follower.game.resolution.candidates[StepMove][tag]);
        let sites = self
            .hooks
            .values()
            .filter_map(|it| Some(it.first()?.site()));
        // SAFETY: flags and the game's library outlive the extension.
        unsafe {
            self.sites = Tripwire::on(sites.chain(step_slot).map(|site| site.address()));
            self.flags = Tripwire::on(flags.map(Flag::address));
        }
        // A move that ends a run of misses does not ring.
        let is_contested = self.hooks.values().flatten().any(Hook::is_contested);
        let is_busy = is_time_to_look || is_contested || follower.misses.lasting().is_some();
        let awaits_a_tick = self.has_hooked_ticks() && !follower.prover.borrow().has_seen_a_tick;
        let longest = if awaits_a_tick { 100 } else { QUIET_FRAMES };
        let sleep = longest.min(QUIET_FRAMES - 1 - self.counts.frames_since_look);
        follower.alarm.0.set(if is_busy { 0 } else { sleep });
    }

    /// Returns whether it is this frame's turn to look for step moves that pass us by.
    fn count_frames(&mut self) -> bool {
        let has_ticks = self.has_hooked_ticks();
        let (follower, counts) = (&self.follower, &mut self.counts);
        let prover = follower.prover.borrow();
        let frames = std::mem::take(&mut counts.frames_asleep);
        let count = |idle: &mut u32, is_idle: bool| {
            if is_idle && !follower.roster.is_empty() {
                *idle = idle.saturating_add(frames);
            } else {
                *idle = 0;
            }
        };
        let awaits_a_step = prover.right[StepMove].is_none() && follower.rule.step_gate().is_on();
        let awaits_a_tick = has_ticks && !prover.has_seen_a_tick && follower.rule.wants_ticks();
        count(&mut counts.idle_step_frames, awaits_a_step);
        count(&mut counts.idle_tick_frames, awaits_a_tick);
        let since_look = counts.frames_since_look + frames;
        counts.frames_since_look = since_look % QUIET_FRAMES;
        since_look >= QUIET_FRAMES
    }

    /// Drops those on wrong functions, and puts back the rest.
    fn repair_hooks(&mut self) {
        let (follower, right) = (&self.follower, self.follower.prover.borrow().right);
        // Whoever hid moves from us may be gone. One who fights in every frame is not.
        let mut step_hooks = self.hooks[StepMove]
            .iter()
            .chain(&self.hooks[TryPlayerMove]);
        if self.sites.is_tripped() && !step_hooks.any(Hook::is_contested) {
            follower.misses.run.set(0);
        }
        for (function, hooks) in &mut self.hooks {
            hooks.retain(|hook| right[function].is_none_or(|tag| hook.stub().tag() == tag));
            for hook in hooks {
                let (name, address) = (function.key(), hook.site().address());
                match hook.maintain(&follower.game.module) {
                    Ok(true) if self.counts.renewals_logged < MOST_RENEWALS_LOGGED => {
                        self.counts.renewals_logged += 1;
                        log::info!(
                            "Our hook on {name} was erased or covered by another plugin or extension, and has been put back."
                        );
                    }
                    Ok(_) => {}
                    Err(error) => log::error!(
                        "Our hook on {name} at {address:#x} was erased or covered, and cannot be put back: {error}."
                    ),
                }
            }
        }
    }

    fn route_hooks(&self, is_time_to_look: bool) {
        let (follower, prover) = (&self.follower, &mut *self.follower.prover.borrow_mut());
        // An exception may have left them unfinished.
        (prover.step, prover.tick) = (None, None);
        prover.trials.clear();
        prover.trials.extend(self.stubs(TryPlayerMove));

        // Looking costs a move in the air 3 more instructions, so it takes a reason, or its turn.
        let (game, steps) = (&follower.game, &self.hooks[StepMove]);
        let may_be_bypassed = |hook: &Hook| {
            !hook.is_on_top()
                || game.is_displaced(&game.resolution.candidates[StepMove][hook.stub().tag()])
        };
        let has_reason = prover.right[StepMove].is_none()
            || follower.misses.was_ever_bypassed.get()
            || steps.iter().any(may_be_bypassed);
        let looks = (has_reason || is_time_to_look) && self.rule().step_gate().is_on();
        self.set_gates();
        for (function, route, is_wanted) in [
            (StepMove, Route::Gated, true),
            (TryPlayerMove, Route::Filtered, looks),
            (ProcessMovement, Route::Open, self.rule().wants_ticks()),
        ] {
            let route = if is_wanted { route } else { Route::Closed };
            self.stubs(function).for_each(|stub| stub.set_route(route));
        }

        // SAFETY: once these are proven, only the hooks on the right functions are left.
        unsafe {
            if let (Some(layout), Some(_)) = (prover.proof.complete(), prover.right[StepMove]) {
                recorder::record::<Follower<R>>(steps[0].stub(), prover.trials[0], layout);
            }
            if let (Some(at), Some(_)) =
                (prover.proof.vectors.proven(), prover.right[ProcessMovement])
            {
                follower.follow_ticks(self.hooks[ProcessMovement][0].stub(), at);
            }
        }
    }
}
