//! Everything that SourceMod calls, natives aside.

use std::cell::{Cell, RefCell};
use std::ffi::c_char;
use std::rc::Rc;

use nojump_formats::gamedata::Gamedata;
use nojump_formats::games::BRANCHES;
use nojump_formats::platform::Platform;

use crate::abi::{Implementation, Object, write_text};
use crate::clients::Client;
use crate::engine::convar::Console;
use crate::engine::module::Module;
use crate::guard::{self, MainThread};
use crate::sourcemod::registration::Callbacks;
use crate::sourcemod::{Api, CommandArgs, Host, Logging};
use crate::{console, extension, natives};

/// SourceMod keeps them over a reload.
static HAS_NATIVES: MainThread<Cell<bool>> = MainThread(Cell::new(false));
static RELOAD_ERROR: MainThread<RefCell<Option<String>>> = MainThread(RefCell::new(None));
static API: MainThread<Cell<Api>> = MainThread(Cell::new(Api::V8));

pub fn api() -> Api {
    API.0.get()
}

#[unsafe(no_mangle)]
pub extern "C" fn GetSMExtAPI() -> Object {
    // A wrong answer only makes SourceMod refuse us.
    API.0
        .set(guard::contain(detect_api).flatten().unwrap_or(Api::V8));
    EXTENSION.object()
}

/// SourceMod asks which API we speak before it hands over any interface, and no one answer suits
/// all its versions. So the version comes from its ConVar, through whichever game's ICvar answers.
fn detect_api() -> Option<Api> {
    let library = Module::pin_this_library()?;
    let sourcemod_dir = library
        .path
        .ancestors()
        .find(|dir| dir.ends_with("extensions"))
        .and_then(|dir| dir.parent());
    let games = BRANCHES.map(|branch| branch.gamedata).into_iter();
    let installed = games
        .clone()
        .filter_map(|game| Gamedata::load(sourcemod_dir?, game, Platform::NATIVE).ok());
    // If the installed gamedata is broken, the load must still get far enough to say so.
    let built_in = games.map(|game| Gamedata::built_in(game, Platform::NATIVE));
    let version = installed
        .chain(built_in)
        .find_map(|gamedata| Console::find(&gamedata).ok()?.sourcemod_version().ok())?;
    Some(Api::of_version(&version))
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
    ignore, // OnCoreMapEnd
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

extern "C" fn on_frame(_simulating: bool) {
    let news = extension::with(|extension| {
        extension.maintain();
        extension.take_news()
    });
    guard::contain(|| news.map(|news| news.tell_plugins()));
}

/// # Safety
/// `me` and `share` are the arguments of `OnExtensionLoad`.
unsafe fn load(me: Object, share: Object, room: usize) -> Result<(), String> {
    // SAFETY: the caller's promise.
    let host = unsafe { Host::connect(api(), me, share) }.map_err(|error| error.to_string())?;
    let logging = Rc::new(Logging::start(host));
    guard::log_first_panic();
    let load = || {
        extension::load(host, Rc::clone(&logging), callbacks()).map_err(|error| error.to_string())
    };
    let panicked =
        || Err("An internal error stopped the load. Please report it, with the error log.".into());
    match guard::contain(load).unwrap_or_else(panicked) {
        Ok(()) => {
            HAS_NATIVES.0.set(true);
            host.publish(crate::NAME, natives::TABLE);
        }
        // SourceMod frees an extension whose reload failed without withdrawing its natives, and
        // crashes when a plugin next binds one. So we stay loaded, and only say that we do not run.
        Err(error) if HAS_NATIVES.0.get() => {
            log::error!("The reload failed: {error}");
            RELOAD_ERROR.0.replace(Some(error));
        }
        Err(error) => {
            // SourceMod itself logs what fits in its buffer.
            if error.len() >= room {
                log::error!("{error}");
            }
            return Err(error);
        }
    }
    Ok(())
}

method! {
    fn api_version(_: Object) -> u32 {
        api() as u32
    }

    fn on_load(_: Object, me: Object, share: Object, error: *mut c_char, room: usize, _late: bool) -> bool {
        // SAFETY: these are SourceMod's arguments, and `error` has that much room.
        let load = || unsafe { load(me, share, room).inspect_err(|text| write_text(text, error, room)).is_ok() };
        guard::contain(load).unwrap_or(false)
    }

    fn on_unload(_: Object) {
        RELOAD_ERROR.0.take();
        extension::unload();
    }

    // Follows an unload, but not a reload.
    fn on_dependencies_dropped(_: Object) {
        HAS_NATIVES.0.set(false);
    }

    fn query_running(_: Object, error: *mut c_char, room: usize) -> bool {
        let fault = || extension::with(|it| Some(format!("The fix is off: {}", it.boost.fault()?))).flatten();
        let reason = guard::contain(|| RELOAD_ERROR.0.borrow().clone().or_else(fault)).flatten();
        // SAFETY: `error` is null or has that much room.
        reason.inspect(|reason| unsafe { write_text(reason, error, room) }).is_none()
    }

    fn on_map_start(_: Object, _edicts: usize, _edict_count: i32, _max_clients: i32) {
        extension::with(|extension| extension.start_map());
    }

    fn on_command(_: Object, _name: *const c_char, arguments: CommandArgs) {
        if let Some((host, text)) = extension::with(|it| (it.host, console::run(it, &arguments.subcommand()))) {
            guard::contain(|| host.print(&text));
        }
    }

    fn on_put_in_server(_: Object, client: i32) {
        extension::with(|extension| {
            let host = extension.host;
            host.player(Client::try_from(client).ok()?).map(|player| extension.client_entered(&player))
        });
    }

    fn on_disconnected(_: Object, client: i32) {
        extension::with(|extension| Client::try_from(client).map(|client| extension.client_left(client)));
    }

    fn name(_: Object) -> *const c_char { c"NoJump Boost Fix".as_ptr() }
    fn url(_: Object) -> *const c_char { c"".as_ptr() }
    fn log_tag(_: Object) -> *const c_char { c"NOJUMP".as_ptr() }
    fn author(_: Object) -> *const c_char { c"The NoJump Boost Fix project".as_ptr() }
    fn version(_: Object) -> *const c_char { concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast() }
    fn description(_: Object) -> *const c_char { concat!(env!("CARGO_PKG_DESCRIPTION"), "\0").as_ptr().cast() }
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
