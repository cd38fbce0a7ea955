//! Sends `log` records to SourceMod's logs: warnings and errors to its error log.

use std::cell::Cell;
use std::ffi::c_char;

use super::Host;
use crate::abi::{Object, c_text};
use crate::guard::MainThread;

static LOGGER: MainThread<Cell<Option<Host>>> = MainThread(Cell::new(None));

// SAFETY: `log` demands it, but the logger is never moved or dropped.
unsafe impl Send for MainThread<Cell<Option<Host>>> {}

/// Records reach SourceMod while this lives.
pub struct Logging(());

impl Logging {
    pub fn start(host: Host) -> Self {
        LOGGER.0.set(Some(host));
        // The library stays in memory, so after a reload the logger is already set.
        let _ = log::set_logger(&LOGGER);
        log::set_max_level(log::LevelFilter::Info);
        Self(())
    }
}

impl Drop for Logging {
    fn drop(&mut self) {
        LOGGER.0.set(None);
    }
}

impl log::Log for MainThread<Cell<Option<Host>>> {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        type Log = unsafe extern "C" fn(Object, Object, *const c_char, ...);
        let Some(host) = self.0.get() else { return };
        let slot = if record.level() <= log::Level::Warn {
            7
        } else {
            6
        };
        let text = c_text(&record.args().to_string());
        // SAFETY: ISourceMod::LogError or LogMessage.
        unsafe {
            host.core.function::<Log>(slot)(host.core, host.me, c"%s".as_ptr(), text.as_ptr())
        }
    }

    fn flush(&self) {}
}
