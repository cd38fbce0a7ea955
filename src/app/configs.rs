//! Settings in config files that the engine would not apply by itself.

use std::ffi::CStr;
use std::path::PathBuf;

use nojump_formats::config;

use super::convars::Switches;
use crate::sys::convar::Console;
use crate::sys::sourcemod::Host;

const OLD_PLUGIN: &str = "No-Jump Boost Fix";
const OLD_CONFIG: &str = "sourcemod/plugin.nojumpboostfix.cfg";

pub fn old_plugin_advice(host: &Host) -> Option<String> {
    let file = nojump_formats::printable(&host.plugin_file(OLD_PLUGIN)?);
    Some(format!(
        "The old plugin {file} is still loaded. Remove it from the plugins folder: it ignores the map rules, and corrupts movement on CS:S since 2025."
    ))
}

pub fn describe_old_config(host: &Host) -> Option<String> {
    let text =
        format!("cfg/{OLD_CONFIG} applies at each map start, unless server.cfg sets the same");
    folder(host).join(OLD_CONFIG).is_file().then_some(text)
}

fn folder(host: &Host) -> PathBuf {
    host.game_path().join("cfg")
}

/// Values for ConVars. Setting one runs plugins' change hooks.
pub struct Settings(Console, Vec<(&'static CStr, String)>);

impl Settings {
    /// What the old plugin's config sets and server.cfg does not. Its other commands are queued.
    ///
    /// `is_late` adds what server.cfg and sourcemod.cfg set while our ConVars did not exist.
    pub fn gather(host: &Host, switches: &Switches, is_late: bool) -> Self {
        let (folder, mut values, mut restated) = (folder(host), Vec::new(), Vec::new());
        let old_commands = config::commands(&folder.join(OLD_CONFIG));
        let server_config = switches
            .console
            .text(c"servercfgfile")
            .unwrap_or_else(|| "server.cfg".into());
        for (name, is_ours) in switches
            .names()
            .filter(|_| is_late || !old_commands.is_empty())
        {
            let value_in = |file: &str| config::last_value(&folder, file, &name.to_string_lossy());
            let value = match value_in(&server_config) {
                servers if is_late && is_ours => value_in("sourcemod/sourcemod.cfg")
                    .or(servers)
                    .or_else(|| value_in(OLD_CONFIG)),
                Some(servers) => {
                    restated.push(config::Command {
                        line: format!("{} \"{servers}\"", name.to_string_lossy()),
                    });
                    None
                }
                None => value_in(OLD_CONFIG),
            };
            values.extend(value.map(|value| (name, value)));
        }
        let sets_ours = |command: &config::Command| {
            switches
                .names()
                .any(|(name, _)| command.sets(&name.to_string_lossy()).is_some())
        };
        old_commands
            .iter()
            .filter(|command| !sets_ours(command))
            .for_each(|command| host.queue(command));
        // Those run after server.cfg, and so does any file that they run.
        if old_commands
            .iter()
            .any(|command| command.sets("exec").is_some())
        {
            restated.iter().for_each(|command| host.queue(command));
        }
        Self(switches.console, values)
    }

    pub fn apply(self) {
        self.1
            .iter()
            .for_each(|(name, value)| self.0.set(name, value));
    }
}
