//! The list of plugins, and the errors that natives raise in them.

use super::optional::{PluginContextSlots, PluginIteratorSlots, PluginManagerSlots, PluginSlots};
use super::{Host, IPluginContext};
use crate::sys::abi::{AS_TEXT, c_text, read_text};

impl Host {
    /// Each one's name from its `myinfo`, and its file. None if the list cannot be read on this build.
    pub fn running_plugins(&self) -> Option<Vec<[String; 2]>> {
        const RUNNING: i32 = 0;
        let (manager, mut plugins) = (self.plugins, Vec::new());
        // SAFETY: each object is SourceMod's, and is called by its own slots. The first member of a
        // plugin's information is its name.
        unsafe {
            let list = manager.GetPluginIterator(&PluginManagerSlots::of(manager, self.build)?);
            // Without these, not even Release can be called.
            let at = PluginIteratorSlots::of(list, self.build)?;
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
            let texts = (plugins.iter())
                .filter_map(|it| Some([it.GetPublicInfo(&at)?.read(), it.GetFilename(&at)]));
            Some(Vec::from_iter(
                texts.map(|it| it.map(|text| read_text(text))),
            ))
        }
    }

    /// # Safety
    /// `context` is that of the native that is running.
    pub unsafe fn throw(&self, context: IPluginContext, message: &str) {
        // SAFETY: the caller's promise.
        match unsafe { PluginContextSlots::of(context, self.build) } {
            // SAFETY: as above. It returns normally.
            Some(at) => unsafe { context.ThrowNativeError(&at, AS_TEXT, c_text(message).as_ptr()) },
            None => log::error!("A plugin's call of a native failed: {message}"),
        }
    }
}
