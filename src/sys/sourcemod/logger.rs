//! Holds `log` records until it is safe to hand them to SourceMod, whose logging can run plugins.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::CString;

use itertools::Itertools;
use log::Level;

use super::Host;
use crate::sys::abi::{AS_TEXT, c_text};
use crate::sys::thread::{Global, MainThread};

static WAITING: Global<RefCell<VecDeque<(Level, CString)>>> =
    Global::new(RefCell::new(VecDeque::new()));

struct Logger;

pub fn start() {
    // The library stays in memory, so after a reload the logger is already set.
    let _ = log::set_logger(&Logger);
    log::set_max_level(log::LevelFilter::Info);
}

/// Writes the oldest record, if there is one. Warnings and errors go to the error log.
pub fn write_one(main: MainThread, host: Host) -> Option<()> {
    let (level, text) = WAITING.on(main).borrow_mut().pop_front()?;
    // SAFETY: checked slots.
    unsafe {
        match level {
            Level::Error | Level::Warn => host.core.LogError(host.me, AS_TEXT, text.as_ptr()),
            _ => host.core.LogMessage(host.me, AS_TEXT, text.as_ptr()),
        }
    }
    Some(())
}

/// Escapes every control character but the line ends and indents of our own text.
pub fn printable_lines(text: &str) -> CString {
    let line = |line: &str| line.split('\t').map(nojump_formats::printable).join("\t");
    c_text(&text.split('\n').map(line).join("\n"))
}

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        if let Some(main) = MainThread::check() {
            let entry = (record.level(), printable_lines(&record.args().to_string()));
            WAITING.on(main).borrow_mut().push_back(entry);
        }
    }

    fn flush(&self) {}
}
