//! What we hand to SourceMod to call. It withdraws only natives and libraries by itself.

use std::ffi::{CStr, c_char};

use super::interfaces::FrameHook;
use super::{Host, IPluginContext};
use crate::Result;
use crate::sys::abi::Object;

/// `parameters[0]` is the number of those that follow.
pub type NativeFunction = unsafe extern "C" fn(IPluginContext, parameters: *const i32) -> i32;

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
        let [name, help] = [callbacks.command_name, callbacks.command_help].map(CStr::as_ptr);
        // SAFETY: checked slots. The text and the callbacks are static.
        unsafe {
            if !self
                .console
                .AddRootConsoleCommand3(name, help, callbacks.command)
            {
                return Err(
                    "`sm nojump` is taken. Remove the other copy of this extension.".into(),
                );
            }
            self.players.AddClientListener(callbacks.clients);
            self.core.AddGameFrameHook(callbacks.frame);
        }
        Ok(Registration {
            host: self,
            callbacks,
        })
    }

    /// Cannot be undone, and runs plugins' `OnLibraryAdded`, so it comes last in a load.
    pub fn publish(&self, library: &'static CStr, natives: &'static [Native]) {
        // SAFETY: checked slots. The library never leaves memory.
        unsafe {
            self.share.AddNatives(self.me, natives.as_ptr().cast());
            self.share.RegisterLibrary(self.me, library.as_ptr());
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let Self { host, callbacks } = self;
        // SAFETY: checked slots.
        unsafe {
            host.core.RemoveGameFrameHook(callbacks.frame);
            host.players.RemoveClientListener(callbacks.clients);
            host.console
                .RemoveRootConsoleCommand(callbacks.command_name.as_ptr(), callbacks.command);
        }
    }
}
