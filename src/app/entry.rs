//! Everything that SourceMod calls, natives aside.

use std::cell::{Cell, RefCell};
use std::ffi::{CString, c_char};

use nojump_formats::gamedata::Gamedata;
use nojump_formats::platform::Platform;
use nojump_formats::sourcemod::{Build, UNREADABLE_BUILD};

use super::configs::Settings;
use super::extension::Extension;
use super::forwards::{self, Forwards};
use super::{console, loaded, natives};
use crate::Result;
use crate::sys::abi::{Implementation, Object, c_text, write_text};
use crate::sys::convar::{self, Console};
use crate::sys::guard;
use crate::sys::sourcemod::registration::Callbacks;
use crate::sys::sourcemod::{self, Client, Host, ICommandArgs, IShareSys, logger};
use crate::sys::thread::{Global, MainThread};

/// What outlives a reload, as the library stays in memory.
struct Lasting {
    build: Cell<Option<Build>>,
    /// SourceMod keeps them over a reload.
    has_natives: Cell<bool>,
    reload_error: RefCell<Option<String>>,
    /// The last map whose configs found our ConVars.
    configured_map: RefCell<Option<String>>,
    description: RefCell<Option<CString>>,
}

static LASTING: Global<Lasting> = Global::new(Lasting {
    build: Cell::new(None),
    has_natives: Cell::new(false),
    reload_error: RefCell::new(None),
    configured_map: RefCell::new(None),
    description: RefCell::new(None),
});

/// Runs `work` for a call of SourceMod's. Gives None if it panics.
///
/// # Safety
/// SourceMod made the call.
unsafe fn enter<R>(work: impl FnOnce(MainThread, &Lasting) -> R) -> Option<R> {
    // SAFETY: the caller's promise.
    let main = unsafe { MainThread::assume() };
    guard::contain(|| work(main, LASTING.on(main)))
}

/// # Safety
/// Only SourceMod calls it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn GetSMExtAPI() -> Object {
    // SAFETY: the caller's promise.
    unsafe {
        enter(|main, lasting| {
            main.remember();
            #[cfg(windows)]
            crate::sys::module::pin_this_library();
            // SourceMod asks which API we speak before it hands over any interface.
            lasting.build.set(sourcemod::running_build());
        })
    };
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

fn callbacks() -> Callbacks {
    Callbacks {
        command_name: c"nojump",
        command_help: c"NoJump Boost Fix",
        command: COMMAND.object(),
        clients: CLIENTS.object(),
        frame: on_frame,
    }
}

unsafe extern "C" fn on_frame(_simulating: bool) {
    // SAFETY: SourceMod calls it.
    let main = unsafe { MainThread::assume() };
    if loaded::count_frame(main) {
        loaded::run_frame(main);
    }
}

fn start(main: MainThread, host: Host) -> Result<Extension> {
    let gamedata = Gamedata::load(
        &host.sourcemod_path(),
        &host.game_folder(),
        Platform::NATIVE,
    )?;
    if let Some(refusal) = gamedata.refusal(|name| convar::interface(&gamedata, name).is_some()) {
        return Err(refusal.into());
    }
    // SAFETY: any other engine has just been refused.
    let console = unsafe { Console::find(&gamedata) }?;
    Extension::load(main, host, gamedata, console, callbacks())
}

/// `room` is how much of an error SourceMod will take.
fn load(
    main: MainThread,
    lasting: &Lasting,
    host: Host,
    is_map_starting: bool,
    room: usize,
) -> Result<()> {
    loaded::HOST.on(main).set(Some(host));
    logger::start();
    guard::log_first_panic();
    let panicked =
        || Err("An internal error stopped the load. Please report it, with the error log.".into());
    match guard::contain(|| start(main, host)).unwrap_or_else(panicked) {
        Ok(extension) => {
            let map = Some(host.current_map());
            let is_late = lasting.configured_map.replace(map.clone()) != map
                && !is_map_starting
                && host.is_map_running();
            let settings = is_late.then(|| Settings::gather(&host, &extension.switches, true));
            loaded::start(main, extension);
            settings.into_iter().for_each(Settings::apply);
            loaded::quietly(main, |extension| {
                forwards::start_from(main, extension.state().is_active())
            });
            lasting.has_natives.set(true);
            host.publish(super::NAME, natives::TABLE);
        }
        // SourceMod frees an extension whose reload failed without withdrawing its natives, and
        // crashes when a plugin next binds one. So we stay loaded, and only say that we do not run.
        Err(error) if lasting.has_natives.get() => {
            log::error!("The reload failed: {error}");
            lasting.reload_error.replace(Some(error.to_string()));
            Forwards::new(host).announce_state(main, false);
        }
        Err(error) => {
            lasting
                .configured_map
                .borrow_mut()
                .take_if(|_| is_map_starting);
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
    error
        .inspect(|error| unsafe { write_text(&nojump_formats::printable(error), buffer, room) })
        .is_none()
}

/// Expands methods that SourceMod calls, each with the value that it gives after a panic.
macro_rules! entries {
    ($(fn $name:ident($($parameters:tt)*) $(-> $result:ty, or $fallback:expr)? => $work:expr;)*) => {
        method! {$(
            fn $name(_: Object, $($parameters)*) $(-> $result)? {
                let work = $work;
                // SAFETY: SourceMod calls it.
                unsafe { enter(work) }.unwrap_or_else(|| { $($fallback)? })
            }
        )*}
    };
}

entries! {
    // A wrong answer only makes SourceMod refuse us.
    fn api_version() -> u32, or 8 => |_, lasting: &Lasting| lasting.build.get().map_or(8, Build::api);

    fn on_load(me: Object, share: IShareSys, error: *mut c_char, room: usize, late: bool) -> bool, or false => |main, lasting: &Lasting| {
        let build = lasting.build.get().ok_or(UNREADABLE_BUILD.into());
        // SAFETY: these are SourceMod's arguments.
        let host = build.and_then(|build| unsafe { Host::connect(build, me, share) });
        let outcome = host.and_then(|host| load(main, lasting, host, !late, room));
        // SAFETY: as above.
        unsafe { report(outcome.err().map(|error| error.to_string()), error, room) }
    };

    fn on_unload() => |main, lasting: &Lasting| {
        lasting.reload_error.take();
        loaded::stop(main);
    };

    // Follows an unload, but not a reload.
    fn on_dependencies_dropped() => |main, lasting: &Lasting| {
        lasting.has_natives.set(false);
        loaded::HOST.on(main).set(None);
    };

    fn query_running(error: *mut c_char, room: usize) -> bool, or false => |main, lasting: &Lasting| {
        // SourceMod gives no buffer when it decides whether a plugin that needs us may load. The
        // natives work through any fault, and a refused timer would stay refused once it is mended.
        let fault = || loaded::quietly(main, |it| Some(format!("The fix is off: {}", it.state().fault().filter(|_| room > 0)?)))?;
        // SAFETY: these are SourceMod's arguments.
        unsafe { report(lasting.reload_error.borrow().clone().or_else(fault), error, room) }
    };

    // `sm exts list` prints it, so it tells the state. SourceMod keeps no pointer to it.
    fn description() -> *const c_char, or c"".as_ptr() => |main, lasting: &Lasting| {
        let state = loaded::quietly(main, |it| format!(". Now {}", it.state().describe()));
        let text = c_text(&format!("{}{}", env!("CARGO_PKG_DESCRIPTION"), state.unwrap_or_default()));
        lasting.description.borrow_mut().insert(text).as_ptr()
    };

    fn on_map_start(_edicts: usize, _edict_count: i32, _max_clients: i32) => |main, lasting: &Lasting| {
        let settings = loaded::with(main, |extension| {
            extension.start_map();
            Settings::gather(&extension.host, &extension.switches, false)
        });
        lasting.configured_map.replace(loaded::quietly(main, |it| it.map.clone()));
        settings.into_iter().for_each(Settings::apply);
    };

    fn on_map_end() => |main, _: &Lasting| _ = loaded::with(main, Extension::end_map);

    fn on_command(_name: *const c_char, arguments: ICommandArgs) => |main, _: &Lasting| {
        // SAFETY: the command is running.
        let words = unsafe { arguments.words() };
        if let Some((host, text)) = loaded::quietly(main, |it| (it.host, console::run(it, &words))) {
            // The reply comes first, as a plugin reads it.
            host.print(&text);
        }
        loaded::write_log(main);
    };

    fn on_put_in_server(client: i32) => |main, _: &Lasting| {
        _ = Client::try_from(client).map(|client| loaded::with(main, |it| it.client_entered(client)))
    };

    fn on_disconnected(client: i32) => |main, _: &Lasting| {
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
