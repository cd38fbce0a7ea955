//! What we hand to SourceMod to call. It withdraws only natives and libraries by itself.

use std::ffi::{CStr, c_char};

use super::{Host, PluginContext};
use crate::Result;
use crate::abi::Object;

pub type FrameHook = extern "C" fn(simulating: bool);

/// `parameters[0]` is the number of those that follow.
pub type NativeFunction = unsafe extern "C" fn(PluginContext, parameters: *const i32) -> i32;

/// One row of a table of natives, which ends with [`Native::END`].
#[repr(C)]
pub struct Native(*const c_char, Option<NativeFunction>);

// SAFETY: it points only to constants.
unsafe impl Sync for Native {}

impl Native {
    pub const END: Self = Self(std::ptr::null(), None);

    pub const fn new(name: &'static CStr, function: NativeFunction) -> Self {
        Self(name.as_ptr(), Some(function))
    }
}

#[derive(Clone, Copy)]
pub struct Callbacks {
    pub command_name: &'static CStr,
    pub command_help: &'static CStr,
    /// An `IRootConsoleCommand`.
    pub command: Object,
    /// An `IClientListener`.
    pub clients: Object,
    pub frame: FrameHook,
}

/// SourceMod calls the callbacks while this lives.
pub struct Registration {
    host: Host,
    callbacks: Callbacks,
}

impl Host {
    pub fn register(self, callbacks: Callbacks) -> Result<Registration> {
        let Callbacks {
            command_name: name,
            command_help: help,
            ..
        } = callbacks;
        // SAFETY: IRootConsole::AddRootConsoleCommand3. The text and the handler are static.
        if !unsafe {
            self.console
                .call::<bool>(8, (name.as_ptr(), help.as_ptr(), callbacks.command))
        } {
            return Err("`sm nojump` is taken. Remove the other copy of this extension.".into());
        }
        // SAFETY: IPlayerManager::AddClientListener and ISourceMod::AddGameFrameHook.
        unsafe {
            self.players.call::<()>(3, (callbacks.clients,));
            self.core.call::<()>(19, (callbacks.frame,));
        }
        Ok(Registration {
            host: self,
            callbacks,
        })
    }

    /// Cannot be undone, and runs plugins' `OnLibraryAdded`, so it comes last in a load.
    pub fn publish(&self, library: &'static CStr, natives: &'static [Native]) {
        // SAFETY: IShareSys::AddNatives and RegisterLibrary. The library never leaves memory.
        unsafe {
            self.share.call::<()>(2, (self.me, natives.as_ptr()));
            self.share.call::<()>(9, (self.me, library.as_ptr()));
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let Self { host, callbacks } = self;
        // SAFETY: RemoveGameFrameHook, RemoveClientListener and RemoveRootConsoleCommand.
        unsafe {
            host.core.call::<()>(20, (callbacks.frame,));
            host.players.call::<()>(4, (callbacks.clients,));
            host.console
                .call::<bool>(4, (callbacks.command_name.as_ptr(), callbacks.command));
        }
    }
}
