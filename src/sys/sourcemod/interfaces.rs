//! The methods that the fix needs, from SourceMod's `public/I*.h`. None has moved since 1.10.

use std::ffi::c_void;
use std::ptr::NonNull;

use crate::sys::abi::{Format, Object, Text, by_abi};

pub type FrameHook = unsafe extern "C" fn(simulating: bool);

/// `sm_datatable_info_t`.
#[repr(C)]
#[derive(Default)]
pub struct FieldInfo {
    description: usize,
    pub offset: u32,
}

interface! {
    IShareSys {
        [slot 1] fn RequestInterface(name: Text, version: u32, me: Object, found: *mut Option<Object>) -> bool;
        [slot 2] fn AddNatives(me: Object, table: *const c_void);
        [slot 9] fn RegisterLibrary(me: Object, name: Text);
    }

    ISourceMod {
        [slot 3] fn GetGamePath() -> Text;
        [slot 4] fn GetSourceModPath() -> Text;
        [slot 6] variadic LogMessage(me: Object, format: Format, text: Text);
        [slot 7] variadic LogError(me: Object, format: Format, text: Text);
        [slot 13] fn GetGameFolderName() -> Text;
        [slot 19] fn AddGameFrameHook(hook: FrameHook);
        [slot 20] fn RemoveGameFrameHook(hook: FrameHook);
        [slot 27] fn IsMapRunning() -> bool;
    }

    IRootConsole {
        [slot 4] fn RemoveRootConsoleCommand(name: Text, handler: Object) -> bool;
        [slot 5] variadic ConsolePrint(format: Format, text: Text);
        [slot 8] fn AddRootConsoleCommand3(name: Text, help: Text, handler: Object) -> bool;
    }

    ICommandArgs {
        [slot 0] fn Arg(index: i32) -> Text;
        [slot 1] fn ArgC() -> i32;
    }

    IGameHelpers {
        [slot 6] fn GetDataMap(entity: Object) -> Option<NonNull<c_void>>;
        [slot 15] fn GetCurrentMap() -> Text;
        [slot 16] fn ServerCommand(line: Text);
        [slot 17] fn ReferenceToEntity(reference: i32) -> Option<Object>;
        [slot 31] fn FindDataMapInfo(map: NonNull<c_void>, name: Text, found: *mut FieldInfo) -> bool;
    }

    IPlayerManager {
        [slot 3] fn AddClientListener(listener: Object);
        [slot 4] fn RemoveClientListener(listener: Object);
        [slot by_abi(5, 6)] fn GetGamePlayer(client: i32) -> Option<IGamePlayer>;
        [slot 7] fn GetMaxClients() -> i32;
    }

    IGamePlayer {
        [slot 0] fn GetName() -> Text;
        [slot 4] fn IsInGame() -> bool;
        [slot 5] fn IsConnected() -> bool;
        [slot 9] fn GetUserId() -> i32;
    }
}
