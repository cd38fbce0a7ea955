//! The list of plugins, and the errors that natives raise in them.

use super::optional::{PluginContextSlots, PluginIteratorSlots, PluginManagerSlots, PluginSlots};
use super::{Host, IPluginContext};
use crate::sys::abi::read_text;

pub(super) struct Plugin {
    /// From its `myinfo`.
    name: String,
    file: String,
}

impl Host {
    /// The file of the running plugin that has this name.
    pub fn plugin_file(&self, name: &str) -> Option<String> {
        let mut plugins = self.running_plugins()?.into_iter();
        Some(plugins.find(|plugin| plugin.name == name)?.file)
    }

    /// None if the list cannot be read on this build.
    pub(super) fn running_plugins(&self) -> Option<Vec<Plugin>> {
        const RUNNING: i32 = 0;
        // SAFETY: each object is SourceMod's, and is called by its own slots. The first member of a
        // plugin's information is its name.
        unsafe {
            let list = self
                .plugins
                .GetPluginIterator(&PluginManagerSlots::of(self.plugins, self.build)?);
            // Without these, not even Release can be called.
            let at = PluginIteratorSlots::of(list, self.build)?;
            let mut plugins = Vec::new();
            while list.MorePlugins(&at) {
                plugins.push(list.GetPlugin(&at));
                list.NextPlugin(&at);
            }
            list.Release(&at);

            let Some(&first) = plugins.first() else {
                return Some(Vec::new());
            };
            // All plugins are of one class.
            let at = PluginSlots::of(first, self.build)?;
            plugins.retain(|plugin| plugin.GetStatus(&at) == RUNNING);
            Some(Vec::from_iter(plugins.iter().filter_map(|plugin| {
                let name = read_text(plugin.GetPublicInfo(&at)?.read());
                Some(Plugin {
                    name,
                    file: read_text(plugin.GetFilename(&at)),
                })
            })))
        }
    }

    /// # Safety
    /// `context` is that of the native that is running.
    pub unsafe fn throw(&self, context: IPluginContext, message: &str) {
        // SAFETY: the caller's promise.
        match unsafe { PluginContextSlots::of(context, self.build) } {
            // SAFETY: as above. It returns normally.
            Some(at) => unsafe { context.ThrowNativeError(&at, message) },
            None => log::error!("A plugin's call of a native failed: {message}"),
        }
    }
}
