//! The few SourceMod interfaces that we call. Slots follow SourceMod's `public/I*.h`.

mod api;
pub mod forward;
mod logger;
mod players;
pub mod registration;

use std::ffi::{CStr, c_char};
use std::path::PathBuf;

pub use api::Api;
pub use logger::Logging;
pub use players::{Entity, Player};

use crate::Result;
use crate::abi::{Object, c_text, read_path, read_text, slot};

/// `printf`-like methods are cdecl on every platform, with `this` as their first argument.
type Print = unsafe extern "C" fn(Object, *const c_char, ...);

/// SourceMod's interfaces, which outlive every extension.
#[derive(Clone, Copy)]
pub struct Host {
    pub api: Api,
    /// The `IExtension` that stands for us.
    me: Object,
    share: Object,
    core: Object,
    console: Object,
    helpers: Object,
    players: Object,
    plugins: Object,
    forwards: Object,
}

impl Host {
    /// # Safety
    /// `me` and `share` are the arguments of `OnExtensionLoad`.
    pub unsafe fn connect(api: Api, me: Object, share: Object) -> Result<Self> {
        let request = |name: &CStr, version: u32| {
            let mut found: Option<Object> = None;
            // SAFETY: IShareSys::RequestInterface.
            let granted: bool =
                unsafe { share.call(1, (name.as_ptr(), version, me, &raw mut found)) };
            found.filter(|_| granted).ok_or_else(|| {
                format!(
                    "SourceMod has no {name:?} version {version}. Install SourceMod 1.11 or later."
                )
            })
        };
        Ok(Self {
            api,
            me,
            share,
            core: request(c"ISourceMod", 14)?,
            console: request(c"IRootConsole", 3)?,
            helpers: request(c"IGameHelpers", 11)?,
            players: request(c"IPlayerManager", 21)?,
            plugins: request(c"IPluginManager", 8)?,
            forwards: request(c"IForwardManager", 4)?,
        })
    }

    pub fn game_path(&self) -> PathBuf {
        // SAFETY: ISourceMod::GetGamePath.
        unsafe { read_path(self.core.call(3, ())) }
    }

    pub fn sourcemod_path(&self) -> PathBuf {
        // SAFETY: ISourceMod::GetSourceModPath.
        unsafe { read_path(self.core.call(4, ())) }
    }

    pub fn game_folder(&self) -> String {
        // SAFETY: ISourceMod::GetGameFolderName.
        unsafe { self.core.text(13) }
    }

    pub fn is_map_running(&self) -> bool {
        // SAFETY: ISourceMod::IsMapRunning.
        unsafe { self.core.call(27, ()) }
    }

    pub fn current_map(&self) -> String {
        // SAFETY: IGameHelpers::GetCurrentMap.
        unsafe { self.helpers.text(15) }
    }

    /// Only a constant is taken, so that no one's text can become a command.
    pub fn queue_command(&self, line: &'static CStr) {
        // SAFETY: IGameHelpers::ServerCommand.
        unsafe { self.helpers.call(16, (line.as_ptr(),)) }
    }

    pub fn print(&self, text: &str) {
        for line in text.lines() {
            // SAFETY: IRootConsole::ConsolePrint, which ends the line itself.
            unsafe {
                self.console.function::<Print>(5)(
                    self.console,
                    c"%s".as_ptr(),
                    c_text(line).as_ptr(),
                )
            }
        }
    }

    /// The file of the running plugin whose `myinfo` has this name.
    pub fn plugin_file(&self, name: &str) -> Option<String> {
        const RUNNING: i32 = 0;
        let info_slot = self.api.slot(slot(6, 5), slot(4, 3));
        let mut file = None;
        // SAFETY: IPluginManager::GetPluginIterator; its MorePlugins, GetPlugin, NextPlugin and
        // Release; IPlugin's GetPublicInfo, whose first member is the name, GetFilename and GetStatus.
        unsafe {
            let iterator: Object = self.plugins.call(7, ());
            while file.is_none() && iterator.call(slot(2, 1), ()) {
                let plugin: Object = iterator.call(slot(3, 2), ());
                if plugin.call::<i32>(info_slot + 3, ()) == RUNNING
                    && let Some(info) = plugin.call::<Option<&*const c_char>>(info_slot, ())
                    && read_text(*info) == name
                {
                    file = Some(plugin.text(info_slot + 1));
                }
                iterator.call::<()>(slot(4, 3), ());
            }
            iterator.call::<()>(slot(5, 4), ());
        }
        file
    }
}

/// The `ICommandArgs` of `sm nojump ...`.
#[repr(transparent)]
pub struct CommandArgs(Object);

impl CommandArgs {
    /// The word after `sm nojump`.
    pub fn subcommand(&self) -> String {
        // SAFETY: ICommandArgs::Arg, which gives empty text past the end.
        unsafe { read_text(self.0.call(0, (2_i32,))) }
    }
}

/// The `IPluginContext` of the plugin that called a native.
#[repr(transparent)]
pub struct PluginContext(Object);

impl PluginContext {
    pub fn throw(&self, api: Api, message: &str) {
        let throw_native_error = api.slot(slot(33, 32), slot(18, 17));
        // SAFETY: IPluginContext::ThrowNativeError, which returns normally.
        unsafe {
            self.0.function::<Print>(throw_native_error)(
                self.0,
                c"%s".as_ptr(),
                c_text(message).as_ptr(),
            )
        }
    }
}
