//! What we hand to SourceMod to call. It withdraws only natives and libraries by itself.

use std::ffi::{CStr, c_char};

use super::interfaces::FrameHook;
use super::{Host, IPluginContext};
use crate::Result;
use crate::sys::abi::Object;

const COMMAND: &CStr = c"nojump";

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

/// SourceMod calls these while this lives.
pub struct Registration {
    host: Host,
    /// An `IRootConsoleCommand`, and an `IClientListener`.
    objects: [Object; 2],
    frame: FrameHook,
}

impl Host {
    pub fn register(
        self,
        objects @ [command, clients]: [Object; 2],
        frame: FrameHook,
    ) -> Result<Registration> {
        let (host, help) = (self, c"NoJump Boost Fix".as_ptr());
        // SAFETY: checked slots. The text and the callbacks are static.
        unsafe {
            if !(host.console).AddRootConsoleCommand3(COMMAND.as_ptr(), help, command) {
                return Err(
                    "`sm nojump` is taken. Remove the other copy of this extension.".into(),
                );
            }
            host.players.AddClientListener(clients);
            host.core.AddGameFrameHook(frame);
        }
        Ok(Registration {
            host,
            objects,
            frame,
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
        let (host, [command, clients]) = (self.host, self.objects);
        // SAFETY: checked slots.
        unsafe {
            host.core.RemoveGameFrameHook(self.frame);
            host.players.RemoveClientListener(clients);
            (host.console).RemoveRootConsoleCommand(COMMAND.as_ptr(), command);
        }
    }
}
