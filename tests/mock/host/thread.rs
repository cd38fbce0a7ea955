//! Another thread, which keeps calling a harmless virtual on a movement object of its own.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

use crate::Result;
use crate::commands::Args;
use crate::ffi::{GAME, Pointer, Text};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Filler {
    name: Text,
    slot: i32,
    /// Calls it, and stops the server if its arguments or result were damaged.
    check: extern "C" fn(Pointer),
}

static SHOULD_RUN: AtomicBool = AtomicBool::new(false);
static CALLS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static FILLERS: RefCell<Vec<Filler>> = RefCell::default();
    static RUNNING: RefCell<Option<JoinHandle<()>>> = RefCell::default();
}

pub fn command(args: Args) -> Result {
    match args.word(0) {
        "stop" => stop(),
        _ if SHOULD_RUN.load(Relaxed) => Err("the thread runs already".into()),
        wanted => start(wanted),
    }
}

fn start(wanted: &str) -> Result {
    extern "C" fn found(filler: &Filler) {
        FILLERS.with_borrow_mut(|fillers| fillers.push(*filler));
    }
    let object = (GAME.mock_list_fillers)(found);
    let fillers = FILLERS.take();
    let names = |filler: &Filler| {
        [
            filler.slot.to_string(),
            filler.name.read().unwrap_or_default(),
        ]
    };
    let Some(&Filler { check, .. }) = fillers
        .iter()
        .find(|filler| names(filler).contains(&wanted.into()))
    else {
        let fit = Vec::from_iter(fillers.iter().map(|filler| names(filler).join(" ")));
        return Err(format!("the fit slots are {}", fit.join(", ")).into());
    };
    CALLS.store(0, Relaxed);
    SHOULD_RUN.store(true, Relaxed);
    RUNNING.set(Some(thread::spawn(move || {
        while SHOULD_RUN.load(Relaxed) {
            check(object);
            CALLS.fetch_add(1, Relaxed);
        }
    })));
    while CALLS.load(Relaxed) == 0 {
        thread::yield_now();
    }
    Ok(())
}

fn stop() -> Result {
    let running = RUNNING.take().ok_or("no thread runs")?;
    SHOULD_RUN.store(false, Relaxed);
    running.join().map_err(|_| "the thread panicked")?;
    println!("mock_thread: calls={}", CALLS.load(Relaxed));
    Ok(())
}
