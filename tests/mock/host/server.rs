//! The server's life: boot, maps, frames, logs and shutdown.

use std::cell::Cell;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::SystemTime;

use crate::clients::{self, Client, ClientEvent};
use crate::extensions::{self, Event};
use crate::ffi::{Host, NEIGHBOURS, SOURCEMOD, Text, c_string};
use crate::{OPTIONS, Result, console, hooks, plugins, registry};

thread_local! {
    pub static HIBERNATING: Cell<bool> = const { Cell::new(false) };
    pub static AUTOLOAD: Cell<bool> = const { Cell::new(true) };
    static MAP_RUNNING: Cell<bool> = const { Cell::new(false) };
}

pub fn sourcemod_path() -> PathBuf {
    OPTIONS.root.join("addons").join("sourcemod")
}

pub fn boot() -> Result {
    // It has the file name of Metamod's loader, which a real server also opens before the game.
    LazyLock::force(&NEIGHBOURS);
    hooks::remember_game();
    (SOURCEMOD.mock_start)(&Host {
        add: registry::add,
        remove: registry::remove,
        call_listeners: plugins::call_listeners,
        game_path: Text::leaked_path(&OPTIONS.root),
        sourcemod_path: Text::leaked_path(&sourcemod_path()),
        game_folder: Text::leaked(&OPTIONS.folder),
    });
    let version = (SOURCEMOD.mock_version)().read();
    console::create("sourcemod_version", version.as_deref(), false)?;
    clients::connect(1, None)?;
    OPTIONS
        .before
        .iter()
        .for_each(|command| console::run_now(command));
    console::drain();
    change_level(&OPTIONS.map)?;
    frame();
    Ok(())
}

/// Returns the clients that it dropped.
fn end_map() -> Vec<Client> {
    let dropped = clients::disconnect_all();
    if MAP_RUNNING.replace(false) {
        extensions::notify_all(Event::MapEnd);
    }
    (SOURCEMOD.mock_set_map)(Text::of(c""));
    dropped
}

pub fn change_level(map: &str) -> Result {
    let queue_config = |name: &str| {
        if OPTIONS.root.join("cfg").join(name).exists() {
            console::queue(&format!("exec {name}"));
        }
    };
    let waiting = end_map();
    (SOURCEMOD.mock_set_map)(Text::of(&c_string(map)));
    MAP_RUNNING.set(true);
    if AUTOLOAD.get() {
        extensions::autoload();
    }
    queue_config("server.cfg");
    extensions::notify_all(Event::MapStart);
    clients::tell_listeners(ClientEvent::ServerActivated, 0);
    queue_config("sourcemod/sourcemod.cfg");
    console::drain();
    waiting.into_iter().try_for_each(clients::admit)
}

/// The engine runs its command buffer even while it hibernates.
pub fn frame() {
    console::drain();
    if !HIBERNATING.get() {
        registry::run_frame_actions();
        (SOURCEMOD.mock_run_frame_hooks)();
        console::drain();
    }
}

/// Runs frames in optimised code, which comes back here only when something was queued.
pub fn repeat_frames(count: u32) {
    extern "C" fn run_queued_work() {
        console::drain();
        registry::run_frame_actions();
    }
    (SOURCEMOD.mock_repeat)(if HIBERNATING.get() { 0 } else { count }, run_queued_work);
}

pub fn quit() -> ! {
    end_map();
    extensions::unload_all();
    std::process::exit(0)
}

/// Reports something that would harm a real server.
pub fn fault(text: &str) {
    println!("MOCK FAULT: {text}");
}

pub fn log(file_prefix: &str, text: &str) {
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let (year, month, day, time) = (&now[..4], &now[5..7], &now[8..10], &now[11..19]);
    let line = format!("L {month}/{day}/{year} - {time}: {text}\n");
    print!("{line}");
    let folder = sourcemod_path().join("logs");
    let path = folder.join(format!("{file_prefix}{year}{month}{day}.log"));
    let written = fs::create_dir_all(&folder).and_then(|()| {
        fs::File::options()
            .create(true)
            .append(true)
            .open(&path)?
            .write_all(line.as_bytes())
    });
    if let Err(error) = written {
        println!("[SM] Could not write {}: {error}", path.display());
    }
}

/// Replaces or deletes the file as an updater would, leaving the mapped one intact.
pub fn replace_game_library(source: Option<&str>) -> Result {
    let contents = source.map(fs::read).transpose()?;
    let library = &OPTIONS.game_library;
    // Windows lets a loaded library be renamed, but not deleted.
    if library.exists() && fs::remove_file(library).is_err() {
        fs::rename(library, library.with_extension("old"))?;
    }
    Ok(contents.map_or(Ok(()), |contents| fs::write(library, contents))?)
}
