//! The running extension, and the one way to reach it.
//!
//! Plugins may call back into us, or unload us, from a forward, a ConVar's change or a log line. So
//! none of those runs while the extension is borrowed.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::extension::Extension;
use crate::rules::Rules;
use crate::sys::guard;
use crate::sys::sourcemod::{Client, Host, logger};
use crate::sys::thread::{Global, MainThread};

static EXTENSION: Global<RefCell<Option<Extension>>> = Global::new(RefCell::new(None));
/// Set from the start of a load until SourceMod lets go of us.
pub static HOST: Global<Cell<Option<Host>>> = Global::new(Cell::new(None));

/// Gives None if we are not running, or `work` panics. It must not run plugins' code.
pub fn with<R>(main: MainThread, work: impl FnOnce(&mut Extension) -> R) -> Option<R> {
    let result = quietly(main, work);
    write_log(main);
    result
}

/// The same, but whatever `work` logs waits for the next [`write_log`].
pub fn quietly<R>(main: MainThread, work: impl FnOnce(&mut Extension) -> R) -> Option<R> {
    guard::contain(|| EXTENSION.on(main).try_borrow_mut().ok()?.as_mut().map(work))?
}

pub fn write_log(main: MainThread) {
    let is_free = || EXTENSION.on(main).try_borrow_mut().is_ok();
    let write_one = || logger::write_one(main, HOST.on(main).get().filter(|_| is_free())?);
    guard::contain(|| while write_one().is_some() {});
}

pub fn start(main: MainThread, extension: Extension) {
    EXTENSION.on(main).replace(Some(extension));
}

pub fn stop(main: MainThread) {
    quietly(main, Extension::end_map);
    guard::contain(|| drop(EXTENSION.on(main).take()));
    write_log(main);
}

/// Returns whether to call [`run_frame`]. It only compares integers, and so needs no guard.
pub fn count_frame(main: MainThread) -> bool {
    let extension = EXTENSION.on(main).try_borrow_mut();
    extension.is_ok_and(|mut extension| extension.as_mut().is_some_and(Extension::count_frame))
}

/// A frame's work, and then what plugins should hear of, now that the last frame's moves are over.
#[cold]
pub fn run_frame(main: MainThread) {
    guard::contain(|| work_and_announce(main));
}

fn work_and_announce(main: MainThread) -> Option<()> {
    with(main, Extension::maintain)?;
    let (forwards, is_active, (boosts, landings)) = quietly(main, |it| {
        let Rules { boost, landing, .. } = it.moves.rule();
        let news = (boost.take_unannounced(), landing.take_questions());
        (Rc::clone(&it.forwards), it.state().is_active(), news)
    })?;
    let is_still_here = |client: Client| {
        let is_in = |it: &mut Extension| {
            Rc::ptr_eq(&it.forwards, &forwards) && it.moves.roster().get(client).is_some()
        };
        quietly(main, is_in) == Some(true)
    };

    forwards.announce_state(main, is_active);
    for boost in boosts.iter().filter(|boost| is_still_here(boost.client)) {
        forwards.announce_boost(boost);
    }
    for client in landings.into_iter().filter(|&client| is_still_here(client)) {
        let spared = forwards.spares_landing(client);
        quietly(main, |it| it.moves.rule().landing.answer(client, spared));
    }
    Some(())
}
