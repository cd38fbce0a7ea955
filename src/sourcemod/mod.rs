//! The few SourceMod interfaces that we call. Slots follow SourceMod's `public/I*.h`.

pub mod forward;
mod logger;
pub mod registration;

use std::ffi::{CStr, c_char};
use std::path::PathBuf;
use std::ptr::NonNull;

pub use logger::Logging;

use crate::Result;
use crate::abi::{Object, c_text, read_text, slot};
use crate::clients::Client;

/// `printf`-like methods are cdecl on every platform, with `this` as their first argument.
type Print = unsafe extern "C" fn(Object, *const c_char, ...);

/// The extension API. 1.13 moved slots without changing any interface's own version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    V8 = 8,
    V9 = 9,
}

impl Api {
    /// From the text of `sourcemod_version`, such as `1.12.0.7246` or `1.13.0-manual`.
    pub fn of_version(version: &str) -> Self {
        // Builds count commits. 1.13 branched after 7000, so less means a shallow clone.
        const BUILDS_OF_1_13_WITH_V8: std::ops::Range<u32> = 7000..7352;
        let mut numbers = version
            .split(['.', '-'])
            .map(|part| part.parse::<u32>().unwrap_or(0));
        let [major, minor, _, build] = std::array::from_fn(|_| numbers.next().unwrap_or(0));
        match (major, minor) {
            (0, _) | (1, ..13) => Self::V8,
            (1, 13) if BUILDS_OF_1_13_WITH_V8.contains(&build) => Self::V8,
            _ => Self::V9,
        }
    }

    fn slot(self, v8: usize, v9: usize) -> usize {
        if self == Self::V8 { v8 } else { v9 }
    }
}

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
        unsafe { self.core.text(3) }.into()
    }

    pub fn sourcemod_path(&self) -> PathBuf {
        // SAFETY: ISourceMod::GetSourceModPath.
        unsafe { self.core.text(4) }.into()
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

    pub fn max_clients(&self) -> Client {
        // SAFETY: IPlayerManager::GetMaxClients.
        Client::try_from(unsafe { self.players.call::<i32>(7, ()) }).unwrap_or(0)
    }

    /// The player in that place, if one is connected.
    pub fn player(&self, client: Client) -> Option<Player<'_>> {
        if !(1..=self.max_clients()).contains(&client) {
            return None;
        }
        // SAFETY: IPlayerManager::GetGamePlayer(int).
        let object = unsafe {
            self.players
                .call::<Option<Object>>(slot(5, 6), (i32::from(client),))
        }?;
        // SAFETY: IGamePlayer::IsConnected.
        unsafe { object.call::<bool>(5, ()) }.then_some(Player {
            host: self,
            object,
            client,
        })
    }

    pub fn players(&self) -> impl Iterator<Item = Player<'_>> {
        (1..=self.max_clients()).filter_map(|client| self.player(client))
    }

    /// Where the game's own description of an entity's class puts a field.
    pub fn field_offset(&self, entity: Entity, name: &str) -> Option<usize> {
        #[repr(C)]
        #[derive(Default)]
        struct Info {
            description: usize,
            offset: u32,
        }
        let mut info = Info::default();
        // SAFETY: IGameHelpers::GetDataMap and FindDataMapInfo, on a live entity.
        let found: bool = unsafe {
            let map = self.helpers.call::<Option<NonNull<()>>>(6, (entity.0,))?;
            self.helpers
                .call(31, (map, c_text(name).as_ptr(), &raw mut info))
        };
        found.then_some(info.offset as usize)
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

/// A live `CBaseEntity`. It must not be kept past the call in which it was obtained.
#[derive(Clone, Copy)]
pub struct Entity(pub Object);

pub struct Player<'a> {
    host: &'a Host,
    object: Object,
    pub client: Client,
}

impl Player<'_> {
    pub fn name(&self) -> String {
        // SAFETY: IGamePlayer::GetName.
        unsafe { self.object.text(0) }
    }

    /// None until the player is in the game.
    pub fn entity(&self) -> Option<Entity> {
        // SAFETY: IGamePlayer::IsInGame and IGameHelpers::ReferenceToEntity.
        unsafe {
            let in_game: bool = self.object.call(4, ());
            in_game
                .then(|| {
                    self.host
                        .helpers
                        .call::<Option<Object>>(17, (i32::from(self.client),))
                })?
                .map(Entity)
        }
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

#[cfg(test)]
mod tests {
    use super::Api;

    #[test]
    fn the_version_tells_the_api() {
        for version in [
            "1.11.0.6970",
            "1.12.0.7246",
            "1.12.0-manual",
            "1.13.0.7351",
            "",
        ] {
            assert_eq!(Api::of_version(version), Api::V8, "{version}");
        }
        for version in [
            "1.13.0.7352",
            "1.13.0.7407",
            "1.13.0-manual",
            "1.13.0.1",
            "1.14.0.7100",
            "2.0.0.1",
        ] {
            assert_eq!(Api::of_version(version), Api::V9, "{version}");
        }
    }
}
