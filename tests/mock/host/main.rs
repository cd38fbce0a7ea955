//! The mock server's engine. `scripts/mock-srcds` builds and starts it; see ../README.md.

mod clients;
mod commands;
mod console;
mod extensions;
mod ffi;
mod game;
mod hooks;
mod hop;
mod inside;
mod load;
mod memory;
mod plugins;
mod registry;
mod replay;
mod scenes;
mod server;
mod thread;
mod world;

use std::ffi::OsString;
use std::io::BufRead;
use std::path::PathBuf;
use std::sync::LazyLock;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What the script decided.
struct Options {
    root: PathBuf,
    folder: String,
    game: String,
    map: String,
    game_library: PathBuf,
    vstdlib_library: PathBuf,
    sourcemod_library: PathBuf,
    neighbours_library: PathBuf,
    before: Vec<String>,
}

static OPTIONS: LazyLock<Options> = LazyLock::new(|| {
    let mut arguments = std::env::args_os().skip(1);
    let mut next = || {
        arguments
            .next()
            .expect("start this with scripts/mock-srcds")
    };
    let text = |word: OsString| word.to_string_lossy().into_owned();
    let path = |word| std::path::absolute(word).expect("a path");
    Options {
        root: path(next()),
        folder: text(next()),
        game: text(next()),
        map: text(next()),
        game_library: path(next()),
        vstdlib_library: path(next()),
        sourcemod_library: path(next()),
        neighbours_library: path(next()),
        before: arguments.map(text).collect(),
    }
});

fn main() -> Result {
    server::boot()?;
    for line in std::io::stdin().lock().split(b'\n') {
        console::type_line(&String::from_utf8_lossy(&line?));
    }
    server::quit()
}
