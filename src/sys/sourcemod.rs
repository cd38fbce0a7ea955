//! SourceMod, as the rest of the extension sees it.

pub mod forward;
mod interfaces;
pub mod logger;
mod optional;
mod players;
mod plugins;
pub mod registration;

use std::ffi::CStr;
use std::path::PathBuf;

pub use interfaces::{ICommandArgs, IShareSys};
use interfaces::{IGameHelpers, IPlayerManager, IRootConsole, ISourceMod};
use itertools::Itertools;
use nojump_formats::sourcemod::{Build, NEWEST_CHECKED, is_core_file};
pub use optional::IPluginContext;
use optional::{IForwardManager, IPluginManager, PluginContextSlots};
pub use players::{Client, Connection, Entity};

use super::abi::{AS_TEXT, Object, c_text, read_path, read_text};
use super::module::Module;
use crate::Result;

/// The build that is running, from the text in its own library that is also the default of
/// `sourcemod_version`. Unlike the console, that can be read on any engine.
pub fn running_build() -> Option<Build> {
    let core = Module::all_named(is_core_file).next()?;
    (core.in_memory().segments.iter()).find_map(|part| Build::find_in(part.bytes))
}

/// SourceMod's interfaces, which outlive every extension.
#[derive(Clone, Copy)]
pub struct Host {
    pub build: Build,
    /// The `IExtension` that stands for us.
    me: Object,
    share: IShareSys,
    core: ISourceMod,
    console: IRootConsole,
    helpers: IGameHelpers,
    players: IPlayerManager,
    plugins: IPluginManager,
    forwards: IForwardManager,
}

impl Host {
    /// # Safety
    /// `me` and `share` are the arguments of `OnExtensionLoad`.
    pub unsafe fn connect(build: Build, me: Object, share: IShareSys) -> Result<Self> {
        if let Some(refusal) = build.refusal() {
            return Err(refusal.into());
        }
        let request = |name: &CStr, version: u32| {
            let mut found = None;
            // SAFETY: the caller's promise.
            let granted = unsafe { share.RequestInterface(name.as_ptr(), version, me, &mut found) };
            let missing =
                || format!("SourceMod has no {name:?} version {version}. Install the latest 1.12.");
            found.filter(|_| granted).ok_or_else(missing)
        };
        Ok(Self {
            build,
            me,
            share,
            core: ISourceMod(request(c"ISourceMod", 14)?),
            console: IRootConsole(request(c"IRootConsole", 3)?),
            helpers: IGameHelpers(request(c"IGameHelpers", 11)?),
            players: IPlayerManager(request(c"IPlayerManager", 21)?),
            plugins: IPluginManager(request(c"IPluginManager", 8)?),
            forwards: IForwardManager(request(c"IForwardManager", 4)?),
        })
    }

    /// What is left off on this build, for the operator.
    pub fn limits(&self, has_forwards: bool) -> Option<String> {
        let (build, has_errors) = (self.build, PluginContextSlots::are_within_reach(self.build));
        let lost = [
            (!has_forwards).then_some("forwards are not called"),
            (!has_errors).then_some("natives log their errors and do not raise them"),
            (self.running_plugins().is_none()).then_some("the old plugin would go unnoticed"),
        ];
        let lost = lost.iter().flatten().join("; ");
        (!lost.is_empty()).then_some(format!(
            "SourceMod {build} is not a checked build, and its layout cannot be proven. The fix works, but {lost}. \
             To avoid that, install SourceMod 1.12, or 1.13 up to {NEWEST_CHECKED}."
        ))
    }

    pub fn game_path(&self) -> PathBuf {
        // SAFETY: a checked slot.
        unsafe { read_path(self.core.GetGamePath()) }
    }

    pub fn sourcemod_path(&self) -> PathBuf {
        // SAFETY: a checked slot.
        unsafe { read_path(self.core.GetSourceModPath()) }
    }

    pub fn game_folder(&self) -> String {
        // SAFETY: a checked slot.
        unsafe { read_text(self.core.GetGameFolderName()) }
    }

    pub fn is_map_running(&self) -> bool {
        // SAFETY: a checked slot.
        unsafe { self.core.IsMapRunning() }
    }

    pub fn current_map(&self) -> String {
        // SAFETY: a checked slot.
        unsafe { read_text(self.helpers.GetCurrentMap()) }
    }

    /// It takes only a command from a config file, so that no other text can become one.
    pub fn queue(&self, command: &nojump_formats::config::Command) {
        let line = c_text(&format!("{}\n", command.line));
        // SAFETY: a checked slot.
        unsafe { self.helpers.ServerCommand(line.as_ptr()) }
    }

    /// Names from anywhere may be in the text, so control characters are escaped.
    pub fn print(&self, text: &str) {
        for line in text.lines().map(logger::printable_lines) {
            // SAFETY: a checked slot. It ends the line itself.
            unsafe { self.console.ConsolePrint(AS_TEXT, line.as_ptr()) }
        }
    }
}

impl ICommandArgs {
    /// The words after `sm nojump`.
    ///
    /// # Safety
    /// The command is still running.
    pub unsafe fn words(self) -> Vec<String> {
        // SAFETY: the caller's promise.
        unsafe { Vec::from_iter((2..self.ArgC()).map(|index| read_text(self.Arg(index)))) }
    }
}
