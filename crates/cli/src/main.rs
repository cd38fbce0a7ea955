//! `nojump`, the operator's command-line tool.

mod check;
mod maps;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// Also what clap exits with on a usage error.
const COULD_NOT_RUN: u8 = 2;

#[derive(Parser)]
#[command(version, about)]
enum Command {
    Check(check::Args),
    Maps(maps::Args),
}

/// With standard error closed or full, the exit status still tells.
fn complain(message: &str) {
    let _ = writeln!(
        io::stderr(),
        "nojump: {}",
        nojump_formats::printable(message)
    );
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Check(args) => check::run(&args),
        Command::Maps(args) => maps::run(&args),
    };
    outcome.unwrap_or_else(|error| {
        complain(&format!("{error:#}"));
        ExitCode::from(COULD_NOT_RUN)
    })
}
