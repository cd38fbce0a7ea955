//! `nojump`, the operator's command-line tool.

mod check;
mod maps;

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

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Check(args) => check::run(&args),
        Command::Maps(args) => maps::run(&args),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("nojump: {error:#}");
        ExitCode::from(COULD_NOT_RUN)
    })
}
