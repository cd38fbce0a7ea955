//! The methods of SourceMod's interfaces that we call, from its `public/I*.h`.

use std::ffi::c_void;
use std::ptr::NonNull;

use nojump_formats::sourcemod::Slots;

use crate::sys::abi::{Object, Text, by_abi};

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
}

interface! {
    ISourceMod {
        [slot 3] fn GetGamePath() -> Text;
        [slot 4] fn GetSourceModPath() -> Text;
        [slot 6] printf LogMessage(me: Object);
        [slot 7] printf LogError(me: Object);
        [slot 13] fn GetGameFolderName() -> Text;
        [slot 19] fn AddGameFrameHook(hook: FrameHook);
        [slot 20] fn RemoveGameFrameHook(hook: FrameHook);
        [slot 27] fn IsMapRunning() -> bool;
    }
}

interface! {
    IRootConsole {
        [slot 4] fn RemoveRootConsoleCommand(name: Text, handler: Object) -> bool;
        [slot 5] printf ConsolePrint();
        [slot 8] fn AddRootConsoleCommand3(name: Text, help: Text, handler: Object) -> bool;
    }
}

interface! {
    ICommandArgs {
        [slot 0] fn Arg(index: i32) -> Text;
        [slot 1] fn ArgC() -> i32;
    }
}

interface! {
    IGameHelpers {
        [slot 6] fn GetDataMap(entity: Object) -> Option<NonNull<c_void>>;
        [slot 15] fn GetCurrentMap() -> Text;
        [slot 16] fn ServerCommand(line: Text);
        [slot 17] fn ReferenceToEntity(reference: i32) -> Option<Object>;
        [slot 31] fn FindDataMapInfo(map: NonNull<c_void>, name: Text, found: *mut FieldInfo) -> bool;
    }
}

interface! {
    IPlayerManager {
        [slot 3] fn AddClientListener(listener: Object);
        [slot 4] fn RemoveClientListener(listener: Object);
        [slot by_abi(5, 6)] fn GetGamePlayer(client: i32) -> Option<IGamePlayer>;
        [slot 7] fn GetMaxClients() -> i32;
    }
}

interface! {
    IGamePlayer {
        [slot 0] fn GetName() -> Text;
        [slot 4] fn IsInGame() -> bool;
        [slot 5] fn IsConnected() -> bool;
        [slot 9] fn GetUserId() -> i32;
    }
}

interface! {
    IPluginManager {
        [slot 7] fn GetPluginIterator() -> IPluginIterator;
    }
}

interface! {
    IPluginIterator {
        [slot by_abi(2, 1)] fn MorePlugins() -> bool;
        [slot by_abi(3, 2)] fn GetPlugin() -> IPlugin;
        [slot by_abi(4, 3)] fn NextPlugin();
        [slot by_abi(5, 4)] fn Release();
    }
}

interface! {
    IForwardManager {
        [slot 6] fn ReleaseForward(forward: IForward);
    }
}

impl IForwardManager {
    /// # Safety
    /// The manager is alive. It copies the name and the types.
    pub unsafe fn create_forward(
        self,
        name: Text,
        results: i32,
        types: &[i32],
    ) -> Option<IForward> {
        type Create = unsafe extern "C" fn(
            IForwardManager,
            Text,
            i32,
            u32,
            *const i32,
            ...
        ) -> Option<IForward>;
        // SAFETY: CreateForward, which is variadic.
        unsafe {
            self.0.function::<Create>(3)(self, name, results, types.len() as u32, types.as_ptr())
        }
    }
}

/// The slot in each of [`Slots`], in order.
fn by_build(slots: Slots, each: [usize; 3]) -> usize {
    each[slots as usize]
}

interface! {
    IPlugin {
        [|of: Slots| slot by_build(of, [6, 6, 4]) - by_abi(0, 1)] fn GetPublicInfo() -> Option<NonNull<Text>>;
        [|of: Slots| slot by_build(of, [7, 7, 5]) - by_abi(0, 1)] fn GetFilename() -> Text;
        [|of: Slots| slot by_build(of, [9, 9, 7]) - by_abi(0, 1)] fn GetStatus() -> i32;
    }
}

interface! {
    IForward {
        [|of: Slots| slot by_build(of, [0, 0, 8])] fn PushCell(cell: i32) -> i32;
        [|of: Slots| slot by_build(of, [4, 4, 6])] fn PushArray(cells: *const f32, count: u32, flags: i32) -> i32;
        [|of: Slots| slot by_build(of, [11, 12, 3]) - by_abi(0, 1)] fn GetFunctionCount() -> u32;
        [|of: Slots| slot by_build(of, [by_abi(13, 12), by_abi(14, 13), 5])] fn Execute(result: *mut i32, filter: Option<Object>) -> i32;
    }
}

interface! {
    IPluginContext {
        [|of: Slots| slot by_build(of, [33, 33, 18]) - by_abi(0, 1)] printf ThrowNativeError();
    }
}
