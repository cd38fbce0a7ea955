//! What a plugin's hook could do from within a move.

use std::cell::RefCell;
use std::ffi::c_void;

use crate::commands::Args;
use crate::ffi::{GAME, NEIGHBOURS};
use crate::game::State;
use crate::scenes::{Obstacle, Scene};
use crate::world::Vector;
use crate::{Result, console, hooks};

const MOST_FRAMES: usize = 62;

thread_local! {
    /// For each function, what its next call runs.
    static COMMANDS: RefCell<[String; 3]> = RefCell::default();
}

pub fn arm(args: Args) -> Result {
    let function = hooks::function_index(args.word(0))?;
    COMMANDS.with_borrow_mut(|commands| commands[function as usize] = args.0[1..].join(" "));
    (GAME.mock_set_inside)(function, run);
    Ok(())
}

extern "C-unwind" fn run(function: u32) {
    match &*COMMANDS.with_borrow(|commands| commands[function as usize].clone()) {
        "reenter" => reenter(),
        "throw" => (NEIGHBOURS.mock_throw)(),
        "backtrace" => print_backtrace(),
        // SAFETY: none, on purpose. Nothing is mapped there.
        "crash" => unsafe { std::ptr::dangling_mut::<u32>().write_volatile(0) },
        command => console::run_now(command),
    }
}

/// Runs moves as the caller that catches what `throw` throws.
pub fn catch(mut moves: &mut dyn FnMut()) {
    extern "C-unwind" fn call(moves: &mut &mut dyn FnMut()) {
        moves();
    }
    if (NEIGHBOURS.mock_catch)(call, &mut moves) {
        (GAME.mock_recover)();
        println!("mock_inside: caught the exception");
    }
}

fn reenter() {
    let (world, body) = Scene {
        at: Vector([0.0, 512.0, 0.0]),
        ..Scene::new(Obstacle::Ramp { degrees: 30.0 }, 800.0)
    }
    .build();
    let mut state = State {
        origin: body.origin,
        velocity: body.velocity,
        step_height: 0.0,
    };
    (GAME.mock_reenter)(&world, &mut state);
    println!("reenter: {state}");
}

/// It starts at the game's frame, leaving out the host's own above it.
fn print_backtrace() {
    let mut frames = [std::ptr::null_mut(); MOST_FRAMES];
    let count = capture(&mut frames);
    let host = locate(print_backtrace as *mut c_void);
    for &frame in frames[..count]
        .iter()
        .skip_while(|&&frame| locate(frame) == host)
    {
        let (path, base) = locate(frame).unwrap_or(("?".into(), 0));
        let library = path.rsplit(['/', '\\']).next().unwrap_or_default();
        println!("frame: {library}+{:#x}", frame.addr() - base);
    }
}

#[cfg(unix)]
fn capture(frames: &mut [*mut c_void; MOST_FRAMES]) -> usize {
    // SAFETY: the buffer's size goes with it. glibc hands the work to libgcc's _Unwind_Backtrace.
    unsafe { libc::backtrace(frames.as_mut_ptr(), MOST_FRAMES as i32) as usize }
}

/// The path and the base of the library that holds an address.
#[cfg(unix)]
fn locate(address: *mut c_void) -> Option<(String, usize)> {
    // SAFETY: the structure is plain data, and the path is read only if it was filled in.
    unsafe {
        let mut info = std::mem::zeroed();
        (libc::dladdr(address, &mut info) != 0).then(|| {
            let path = std::ffi::CStr::from_ptr(info.dli_fname);
            (path.to_string_lossy().into(), info.dli_fbase.addr())
        })
    }
}

#[cfg(windows)]
fn capture(frames: &mut [*mut c_void; MOST_FRAMES]) -> usize {
    use windows_sys::Win32::System::Diagnostics::Debug::RtlCaptureStackBackTrace;
    let no_hash = std::ptr::null_mut();
    // SAFETY: the buffer's size goes with it.
    unsafe { RtlCaptureStackBackTrace(0, MOST_FRAMES as u32, frames.as_mut_ptr(), no_hash) }.into()
}

#[cfg(windows)]
fn locate(address: *mut c_void) -> Option<(String, usize)> {
    use windows_sys::Win32::System::LibraryLoader::*;
    let flags =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    // A null address would name the program.
    let (mut module, mut path) = (0, [0; 1024]);
    // SAFETY: the address is only looked up, and the buffer's size goes with it.
    unsafe {
        (!address.is_null() && GetModuleHandleExW(flags, address.cast(), &mut module) != 0).then(
            || {
                let length = GetModuleFileNameW(module, path.as_mut_ptr(), path.len() as u32);
                (
                    String::from_utf16_lossy(&path[..length as usize]),
                    module.cast_unsigned(),
                )
            },
        )
    }
}
