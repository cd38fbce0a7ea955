//! Settings in config files that the engine would not apply by itself.

use nojump_formats::config::{self, Command};

use super::convars::{self, ConVars};
use crate::sys::sourcemod::Host;

const OLD_PLUGIN: &str = "No-Jump Boost Fix";
const OLD_CONFIG: &str = "sourcemod/plugin.nojumpboostfix.cfg";

pub fn old_plugin_advice(host: &Host) -> Option<String> {
    let [_, file] = (host.running_plugins()?.into_iter()).find(|[name, _]| name == OLD_PLUGIN)?;
    let file = nojump_formats::printable(&file);
    Some(format!(
        "The old plugin {file} is still loaded. Remove it from the plugins folder: it ignores the map rules, and corrupts movement on CS:S since 2025."
    ))
}

pub fn describe_old_config(host: &Host) -> Option<String> {
    let is_there = host.game_path().join("cfg").join(OLD_CONFIG).is_file();
    is_there.then_some(format!(
        "cfg/{OLD_CONFIG} applies at each map start, unless server.cfg sets the same"
    ))
}

/// Finds the values that the old plugin's config sets and server.cfg does not, and queues its other
/// commands. The result sets them, which runs plugins' change hooks.
///
/// `is_late` adds what server.cfg and sourcemod.cfg set while our ConVars did not exist.
pub fn gather(host: &Host, ours: &ConVars, is_late: bool) -> impl FnOnce() + use<> {
    let (folder, console) = (host.game_path().join("cfg"), ours.console);
    let (mut values, mut restated) = (Vec::new(), Vec::new());
    let mut others = config::commands(&folder.join(OLD_CONFIG));
    let has_work = is_late || !others.is_empty();
    let server_config = (console.text(c"servercfgfile")).unwrap_or("server.cfg".into());
    for (switch, _) in ours.each.iter().filter(|_| has_work) {
        let name = &*convars::name(switch).to_string_lossy();
        let value_in = |file: &str| config::last_value(&folder, file, name);
        let value = match value_in(&server_config) {
            servers if is_late && ours.is_ours(switch) => value_in("sourcemod/sourcemod.cfg")
                .or(servers)
                .or_else(|| value_in(OLD_CONFIG)),
            Some(servers) => {
                let line = format!("{name} \"{servers}\"");
                restated.push(Command { line });
                None
            }
            None => value_in(OLD_CONFIG),
        };
        values.extend(value.map(|value| (convars::name(switch), value)));
        others.retain(|command| command.sets(name).is_none());
    }
    // They run after server.cfg, and so does any file that they run.
    if others.iter().any(|command| command.sets("exec").is_some()) {
        others.extend(restated);
    }
    others.iter().for_each(|command| host.queue(command));
    move || values.iter().for_each(|(name, it)| console.set(name, it))
}
