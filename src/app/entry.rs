//! Everything that SourceMod calls, natives aside.

use std::cell::{Cell, RefCell};
use std::ffi::{CString, c_char};

use nojump_formats::printable;
use nojump_formats::sourcemod::{Build, UNREADABLE_BUILD};

use super::extension::Extension;
use super::forwards::{self, Forwards};
use super::{configs, console, loaded, natives};
use crate::Result;
use crate::sys::abi::{Implementation, Object, c_text, write_text};
use crate::sys::guard;
use crate::sys::sourcemod::{self, Client, Host, ICommandArgs, IShareSys, logger};
use crate::sys::thread::{Global, MainThread};

// These outlive a reload, as the library stays in memory.
static BUILD: Global<Cell<Option<Build>>> = Global::new(Cell::new(None));
/// SourceMod keeps them over a reload.
static HAS_NATIVES: Global<Cell<bool>> = Global::new(Cell::new(false));
static RELOAD_ERROR: Global<RefCell<Option<String>>> = Global::new(RefCell::new(None));
/// The last map whose configs found our ConVars.
static CONFIGURED_MAP: Global<Cell<Option<String>>> = Global::new(Cell::new(None));
static DESCRIPTION: Global<RefCell<Option<CString>>> = Global::new(RefCell::new(None));

/// # Safety
/// Only SourceMod calls it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn GetSMExtAPI() -> Object {
    // SAFETY: the caller's promise.
    let main = unsafe { MainThread::assume() };
    guard::contain(|| {
        main.remember();
        #[cfg(windows)]
        crate::sys::module::pin_this_library();
        // SourceMod asks which API we speak before it hands over any interface.
        BUILD.on(main).set(sourcemod::running_build());
    });
    EXTENSION.object()
}

/// `IExtensionInterface`.
static EXTENSION: Implementation<19> = vtable![
    api_version,
    on_load,
    on_unload,
    ignore,     // OnExtensionsAllLoaded
    ignore_one, // OnExtensionPauseChange
    refuse_one, // QueryInterfaceDrop
    ignore_one, // NotifyInterfaceDrop
    query_running,
    refuse, // IsMetamodExtension
    name,
    url,
    log_tag,
    author,
    version,
    description,
    date,
    on_map_start,
    on_dependencies_dropped,
    on_map_end,
];

/// `IRootConsoleCommand`.
static COMMAND: Implementation<2> = vtable![command_version, on_command];

/// `IClientListener`.
static CLIENTS: Implementation<12> = vtable![
    listener_version,
    accept_three, // InterceptClientConnect
    ignore_one,   // OnClientConnected
    on_put_in_server,
    ignore_one, // OnClientDisconnecting
    on_disconnected,
    ignore_two, // OnClientAuthorized
    ignore_one, // OnServerActivated
    accept_one, // OnClientPreAdminCheck
    ignore_one, // OnClientPostAdminCheck
    ignore_one, // OnMaxPlayersChanged
    ignore_one, // OnClientSettingsChanged
];

unsafe extern "C" fn on_frame(_simulating: bool) {
    // SAFETY: SourceMod calls it.
    let main = unsafe { MainThread::assume() };
    if loaded::count_frame(main) {
        loaded::run_frame(main);
    }
}

/// `room` is how much of an error SourceMod will take.
fn load(main: MainThread, host: Host, is_map_starting: bool, room: usize) -> Result<()> {
    loaded::HOST.on(main).set(Some(host));
    logger::start();
    guard::log_first_panic();
    let register = || host.register([COMMAND.object(), CLIENTS.object()], on_frame);
    let panicked = "An internal error stopped the load. Please report it, with the error log.";
    match guard::contain(|| Extension::load(main, host, register)).unwrap_or(Err(panicked.into())) {
        Ok(extension) => {
            let map = Some(host.current_map());
            let is_new_map = CONFIGURED_MAP.on(main).replace(map.clone()) != map;
            let is_late = is_new_map && !is_map_starting && host.is_map_running();
            let settings = is_late.then(|| configs::gather(&host, &extension.convars, true));
            loaded::start(main, extension);
            settings.into_iter().for_each(|apply| apply());
            loaded::quietly(main, |it| {
                forwards::start_from(main, it.state().is_active())
            });
            HAS_NATIVES.on(main).set(true);
            host.publish(super::NAME, natives::TABLE);
        }
        // SourceMod frees an extension whose reload failed without withdrawing its natives, and
        // crashes when a plugin next binds one. So we stay loaded, and only say that we do not run.
        Err(error) if HAS_NATIVES.on(main).get() => {
            log::error!("The reload failed: {error}");
            RELOAD_ERROR.on(main).replace(Some(error.to_string()));
            Forwards::new(host).announce_state(main, false);
        }
        Err(error) => {
            if is_map_starting {
                CONFIGURED_MAP.on(main).set(None);
            }
            if error.to_string().len() >= room {
                log::error!("{error}");
            }
            loaded::write_log(main);
            loaded::HOST.on(main).set(None);
            return Err(error);
        }
    }
    loaded::write_log(main);
    Ok(())
}

/// # Safety
/// `buffer` is null or has that much room.
unsafe fn report(error: Option<String>, buffer: *mut c_char, room: usize) -> bool {
    // SAFETY: the caller's promise.
    let write = |error: &String| unsafe { write_text(&printable(error), buffer, room) };
    error.inspect(write).is_none()
}

/// Expands methods that SourceMod calls, each with the value that it gives after a panic.
macro_rules! entries {
    ($(fn $name:ident($($parameters:tt)*) $(-> $result:ty, or $fallback:expr)? => $work:expr;)*) => {
        method! {$(
            fn $name(_: Object, $($parameters)*) $(-> $result)? {
                // SAFETY: SourceMod calls it.
                let main = unsafe { MainThread::assume() };
                guard::contain(|| $work(main)).unwrap_or_else(|| { $($fallback)? })
            }
        )*}
    };
}

entries! {
    // A wrong answer only makes SourceMod refuse us.
    fn api_version() -> u32, or 8 => |main| BUILD.on(main).get().map_or(8, Build::api);

    fn on_load(me: Object, share: IShareSys, error: *mut c_char, room: usize, late: bool) -> bool, or false => |main| {
        let build = BUILD.on(main).get().ok_or(UNREADABLE_BUILD.into());
        // SAFETY: these are SourceMod's arguments.
        let host = build.and_then(|build| unsafe { Host::connect(build, me, share) });
        let outcome = host.and_then(|host| load(main, host, !late, room));
        // SAFETY: as above.
        unsafe { report(outcome.err().map(|error| error.to_string()), error, room) }
    };

    fn on_unload() => |main| {
        RELOAD_ERROR.on(main).take();
        loaded::stop(main);
    };

    // Follows an unload, but not a reload.
    fn on_dependencies_dropped() => |main| {
        HAS_NATIVES.on(main).set(false);
        loaded::HOST.on(main).set(None);
    };

    fn query_running(error: *mut c_char, room: usize) -> bool, or false => |main| {
        // SourceMod gives no buffer when it decides whether a plugin that needs us may load. The
        // natives work through any fault, and a refused timer would stay refused once it is mended.
        let fault = || loaded::quietly(main, |it| Some(format!("The fix is off: {}", it.state().fault().filter(|_| room > 0)?)))?;
        // SAFETY: these are SourceMod's arguments.
        unsafe { report(RELOAD_ERROR.on(main).borrow().clone().or_else(fault), error, room) }
    };

    // `sm exts list` prints it, so it tells the state. SourceMod keeps no pointer to it.
    fn description() -> *const c_char, or c"".as_ptr() => |main| {
        let state = loaded::quietly(main, |it| format!(". Now {}", it.state().describe()));
        let text = c_text(&format!("{}{}", env!("CARGO_PKG_DESCRIPTION"), state.unwrap_or_default()));
        DESCRIPTION.on(main).borrow_mut().insert(text).as_ptr()
    };

    fn on_map_start(_edicts: usize, _edict_count: i32, _max_clients: i32) => |main| {
        let settings = loaded::with(main, |extension| {
            extension.start_map(extension.host.current_map());
            configs::gather(&extension.host, &extension.convars, false)
        });
        CONFIGURED_MAP.on(main).set(loaded::quietly(main, |it| it.map.clone()));
        settings.into_iter().for_each(|apply| apply());
    };

    fn on_map_end() => |main| _ = loaded::with(main, Extension::end_map);

    fn on_command(_name: *const c_char, arguments: ICommandArgs) => |main| {
        // SAFETY: the command is running.
        let words = unsafe { arguments.words() };
        if let Some((host, text)) = loaded::quietly(main, |it| (it.host, console::run(it, &words))) {
            // The reply comes first, as a plugin reads it.
            host.print(&text);
        }
        loaded::write_log(main);
    };

    fn on_put_in_server(client: i32) => |main| {
        _ = Client::try_from(client).map(|client| loaded::with(main, |it| it.client_entered(client)))
    };

    fn on_disconnected(client: i32) => |main| {
        _ = Client::try_from(client).map(|client| loaded::with(main, |it| it.client_left(client)))
    };
}

method! {
    fn name(_: Object) -> *const c_char { c"NoJump Boost Fix".as_ptr() }
    fn url(_: Object) -> *const c_char { c"".as_ptr() }
    fn log_tag(_: Object) -> *const c_char { c"NOJUMP".as_ptr() }
    fn author(_: Object) -> *const c_char { c"The NoJump Boost Fix project".as_ptr() }
    fn version(_: Object) -> *const c_char { concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast() }
    fn date(_: Object) -> *const c_char { c"".as_ptr() }
    fn command_version(_: Object) -> u32 { 3 }
    fn listener_version(_: Object) -> u32 { 21 }

    // On 32-bit Windows a method pops its arguments, so each count needs a function of its own.
    fn ignore(_: Object) {}
    fn ignore_one(_: Object, _: usize) {}
    fn ignore_two(_: Object, _: usize, _: usize) {}
    fn refuse(_: Object) -> bool { false }
    fn refuse_one(_: Object, _: usize) -> bool { false }
    fn accept_one(_: Object, _: usize) -> bool { true }
    fn accept_three(_: Object, _: usize, _: usize, _: usize) -> bool { true }
}
