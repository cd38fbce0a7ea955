//! Holds `log` records until it is safe to hand them to SourceMod, whose logging can run plugins.

use std::cell::RefCell;
use std::collections::VecDeque;

use super::Host;
use crate::sys::thread::{Global, MainThread};

static WAITING: Global<RefCell<VecDeque<(log::Level, String)>>> =
    Global::new(RefCell::new(VecDeque::new()));

struct Logger;

pub fn start() {
    // The library stays in memory, so after a reload the logger is already set.
    let _ = log::set_logger(&Logger);
    log::set_max_level(log::LevelFilter::Info);
}

pub fn has_records(main: MainThread) -> bool {
    !WAITING.on(main).borrow().is_empty()
}

/// Writes the oldest record, warnings and errors to the error log.
pub fn write_one(main: MainThread, host: &Host) {
    let Some((level, text)) = WAITING.on(main).borrow_mut().pop_front() else {
        return;
    };
    // SAFETY: checked slots.
    unsafe {
        if level <= log::Level::Warn {
            host.core.LogError(host.me, &text)
        } else {
            host.core.LogMessage(host.me, &text)
        }
    }
}

/// Escapes every control character but the line ends and indents of our own text.
pub fn printable_lines(text: &str) -> String {
    let line =
        |line: &str| Vec::from_iter(line.split('\t').map(nojump_formats::printable)).join("\t");
    Vec::from_iter(text.split('\n').map(line)).join("\n")
}

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        if let Some(main) = MainThread::check() {
            let text = printable_lines(&record.args().to_string());
            WAITING
                .on(main)
                .borrow_mut()
                .push_back((record.level(), text));
        }
    }

    fn flush(&self) {}
}
