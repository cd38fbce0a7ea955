//! The C++ libraries' exports, and how they talk back.

use std::ffi::{CStr, CString, c_char};
use std::path::Path;
use std::sync::LazyLock;

use libloading::Library;

use crate::clients::ClientEvent;
use crate::extensions::{Detail, Event};
use crate::game::{Body, Call, Report, Script, State};
use crate::hooks::Handler;
use crate::plugins::Argument;
use crate::registry::Kind;
use crate::thread::Filler;
use crate::world::World;
use crate::{OPTIONS, Result, console, plugins, server};

/// The address of something that only the C++ side looks into.
#[repr(transparent)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Pointer(pub usize);

/// A C string that crosses in a call, or null.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text(*const c_char);

impl Text {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn of(text: &CStr) -> Self {
        Self(text.as_ptr())
    }

    pub fn leaked(text: &str) -> Self {
        Self(c_string(text).into_raw())
    }

    /// The engine's paths are in the system's code page.
    pub fn leaked_path(path: &Path) -> Self {
        #[cfg(unix)]
        return Self(
            CString::new(path.as_os_str().as_encoded_bytes())
                .expect("a path")
                .into_raw(),
        );
        #[cfg(windows)]
        {
            use windows_sys::Win32::Globalization::{CP_ACP, WideCharToMultiByte};
            let wide = Vec::from_iter(path.to_string_lossy().encode_utf16().chain([0]));
            let bytes = vec![0; 4 * wide.len()].leak();
            let (room, none) = (bytes.len() as i32, std::ptr::null_mut());
            // SAFETY: the source ends in a null, and the buffer's size goes with it.
            unsafe {
                WideCharToMultiByte(
                    CP_ACP,
                    0,
                    wide.as_ptr(),
                    -1,
                    bytes.as_mut_ptr(),
                    room,
                    std::ptr::null(),
                    none,
                )
            };
            Self(bytes.as_ptr().cast())
        }
    }

    pub fn read(self) -> Option<String> {
        // SAFETY: every Text is read during the call that handed it over, while it is still valid.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_string_lossy().into())
    }
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).expect("no NUL is left")
}

/// Gives `call` an error buffer of SourceMod's size, and returns what it wrote there too.
pub fn with_error<T>(call: impl FnOnce(*mut u8, usize) -> T) -> (T, String) {
    let mut buffer = [0; 256];
    let result = call(buffer.as_mut_ptr(), buffer.len());
    let text = CStr::from_bytes_until_nul(&buffer).expect("the error text is terminated");
    (result, text.to_string_lossy().into())
}

#[repr(C)]
#[expect(dead_code, reason = "C++ makes these")]
enum Channel {
    Console,
    Fault,
    Fatal,
    Log,
    ErrorLog,
    Command,
}

extern "C" fn hear(channel: Channel, text: Text) {
    let text = text.read().unwrap_or_default();
    match channel {
        Channel::Console => println!("{text}"),
        Channel::Fault => server::fault(&text),
        Channel::Fatal => {
            server::fault(&text);
            std::process::abort()
        }
        Channel::Log => plugins::log("L", &text),
        Channel::ErrorLog => plugins::log("errors_", &text),
        Channel::Command if text.ends_with('\n') => console::queue(&text),
        Channel::Command => server::fault(&format!("ServerCommand lacks a newline: {text}")),
    }
}

#[repr(C)]
pub struct Host {
    pub add: extern "C" fn(Kind, Text, Pointer, Pointer) -> bool,
    pub remove: extern "C" fn(Kind, Pointer) -> bool,
    pub call_listeners: unsafe extern "C" fn(Text, *const Argument, u32) -> i32,
    pub game_path: Text,
    pub sourcemod_path: Text,
    pub game_folder: Text,
}

/// Opens a library as SourceMod does.
pub fn open(path: &Path) -> Result<Library> {
    #[cfg(unix)]
    // SAFETY: running the library's initialisers is the point.
    let opened = unsafe { libloading::os::unix::Library::open(Some(path), libc::RTLD_NOW) }
        .map(Library::from);
    #[cfg(windows)]
    // SAFETY: as above.
    let opened = unsafe { Library::new(path) };
    opened.map_err(|error| {
        std::error::Error::source(&error)
            .unwrap_or(&error)
            .to_string()
            .into()
    })
}

macro_rules! bind {
    ($static:ident: $struct:ident = $path:ident { $($name:ident $arguments:tt $(-> $result:ty)?;)* }) => {
        #[allow(non_snake_case, reason = "CreateInterface is the engine's name")]
        pub struct $struct {
            $(pub $name: extern "C-unwind" fn $arguments $(-> $result)?,)*
        }

        pub static $static: LazyLock<$struct> = LazyLock::new(|| {
            let library = Box::leak(Box::new(open(&OPTIONS.$path).expect(stringify!($path))));
            // SAFETY: the signatures are those in ../cpp, and the library is never closed.
            unsafe {
                let attach = library.get::<extern "C" fn(extern "C" fn(Channel, Text))>("mock_attach");
                attach.expect("a library of the mock")(hear);
                $struct { $($name: *library.get(stringify!($name)).expect(stringify!($name)),)* }
            }
        });
    };
}

bind!(GAME: Game = game_library {
    CreateInterface(Text, Option<&mut i32>) -> Pointer;
    mock_new_player(u32, u32) -> Pointer;
    mock_free_player(Pointer);
    mock_get_body(Pointer, &mut Body);
    mock_set_body(Pointer, &Body);
    mock_set_world(&World);
    mock_tick(Pointer, &mut Report);
    mock_step(Pointer, f32, Option<&Script>, &mut Report);
    mock_repeat(Pointer, Call, u32, &mut Report);
    mock_replacement() -> usize;
    mock_set_inside(u32, extern "C-unwind" fn(u32));
    mock_recover();
    mock_reenter(&World, &mut State);
    mock_list_fillers(extern "C" fn(&Filler)) -> Pointer;
});

bind!(VSTDLIB: Vstdlib = vstdlib_library {
    mock_create(*mut u8, Text, Text, bool) -> bool;
    mock_remove(Text) -> *mut u8;
    mock_value(Text) -> Text;
    mock_type(Text, Text) -> bool;
    mock_report_leftovers();
});

bind!(SOURCEMOD: SourceMod = sourcemod_library {
    mock_version() -> Text;
    mock_needs_api_9() -> bool;
    mock_start(&Host);
    mock_set_map(Text);
    mock_run_frame_hooks();
    mock_drop_frame_hooks();
    mock_repeat(u32, extern "C" fn());
    mock_root_command(Pointer, *const Text, i32, Text);
    mock_load(Pointer, Pointer, *mut u8, usize, bool) -> bool;
    mock_api_version(Pointer) -> u32;
    mock_is_running(Pointer, *mut u8, usize) -> bool;
    mock_notify(Pointer, Event);
    mock_detail(Pointer, Detail) -> Text;
    mock_set_client(u32, Text, i32, Pointer);
    mock_tell_listener(Pointer, ClientEvent, u32);
    mock_set_listeners(Pointer, u32);
    mock_call_native(Pointer, *const i32, *mut i32, u32, u32, *mut u8, usize) -> i32;
    mock_add_plugin(Text, Text, i32) -> bool;
    mock_remove_plugins();
});

bind!(NEIGHBOURS: Neighbours = neighbours_library {
    mock_get_handler(u32, &mut Handler);
    mock_set_original(u32, usize);
    mock_page(u32) -> usize;
    mock_own_step_move() -> usize;
    mock_throw();
    mock_catch(extern "C-unwind" fn(&mut &mut dyn FnMut()), &mut &mut dyn FnMut()) -> bool;
});
