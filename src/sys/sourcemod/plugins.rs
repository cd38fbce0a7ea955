//! The list of plugins, and the errors that natives raise in them.

use super::{Host, IPluginContext};
use crate::sys::abi::read_text;

impl Host {
    /// The file of the running plugin whose `myinfo` has this name.
    pub fn plugin_file(&self, name: &str) -> Option<String> {
        const RUNNING: i32 = 0;
        let (slots, mut file) = (self.build.slots(), None);
        // SAFETY: this build's slots. The first member of a plugin's information is its name.
        unsafe {
            let plugins = self.plugins.GetPluginIterator();
            while file.is_none() && plugins.MorePlugins() {
                let plugin = plugins.GetPlugin();
                if plugin.GetStatus(slots) == RUNNING
                    && (plugin.GetPublicInfo(slots))
                        .is_some_and(|info| read_text(info.read()) == name)
                {
                    file = Some(read_text(plugin.GetFilename(slots)));
                }
                plugins.NextPlugin();
            }
            plugins.Release();
        }
        file
    }

    /// # Safety
    /// `context` is that of the native that is running.
    pub unsafe fn throw(&self, context: IPluginContext, message: &str) {
        // SAFETY: this build's slot. It returns normally.
        unsafe { context.ThrowNativeError(self.build.slots(), message) }
    }
}
