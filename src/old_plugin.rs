//! The SourcePawn plugin that this extension replaces.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::sourcemod::Host;

const NAME: &str = "No-Jump Boost Fix";
pub const CONFIG: &str = "cfg/sourcemod/plugin.nojumpboostfix.cfg";

/// Outlives a reload, as the library stays in memory.
static HAS_LOOKED_FOR_CONFIG: AtomicBool = AtomicBool::new(false);

pub fn advice(host: &Host) -> Option<String> {
    let file = host.plugin_file(NAME)?;
    Some(format!(
        "The old plugin {file} is still loaded. Remove it from the plugins folder: it ignores the map rules, and corrupts movement on CS:S since 2025."
    ))
}

pub fn has_config(host: &Host) -> bool {
    host.game_path().join(CONFIG).is_file()
}

/// As the plugin did on every map, so that switching to us keeps the operator's setting.
pub fn run_config(host: &Host) {
    HAS_LOOKED_FOR_CONFIG.store(true, Ordering::Relaxed);
    if has_config(host) {
        host.queue_command(c"exec sourcemod/plugin.nojumpboostfix.cfg\n");
    }
}

/// A reload keeps the ConVar's value, which may be newer than the file's.
pub fn run_config_unless_reloaded(host: &Host) {
    if !HAS_LOOKED_FOR_CONFIG.load(Ordering::Relaxed) {
        run_config(host);
    }
}
