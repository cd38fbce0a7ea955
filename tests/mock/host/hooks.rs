//! Other plugins' hooks, installed and removed as carelessly as SourceHook and DHooks do it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ptr::with_exposed_provenance_mut as at;

use iced_x86::{Decoder, DecoderOptions, Mnemonic, OpKind};
use region::Protection;

use crate::Result;
use crate::commands::Args;
use crate::ffi::{GAME, NEIGHBOURS, Text};

/// In the order of the handlers in ../cpp/neighbours.cpp, where each has a vtable hook and then a detour.
const FUNCTIONS: [&str; 3] = ["StepMove", "TryPlayerMove", "ProcessMovement"];
const JUMP_LENGTH: usize = 5;
/// Where, in a hook's page, the trampoline follows the stub.
const TRAMPOLINE: usize = 32;

#[repr(C)]
#[derive(Default)]
pub struct Handler {
    entry: usize,
    original: usize,
    slot: i32,
    calls: u32,
}

struct Hook {
    address: usize,
    saved: Vec<u8>,
    page: usize,
    restores_protection: bool,
    #[cfg(unix)]
    is_locked: bool,
}

thread_local! {
    /// For each function, the address of its slot and what the game put there.
    static TARGETS: Cell<[(usize, usize); 3]> = Cell::default();
    static INSTALLED: RefCell<BTreeMap<u32, Hook>> = RefCell::default();
    static PAGES_USED: Cell<u32> = const { Cell::new(0) };
}

fn handler(index: u32) -> Handler {
    let mut handler = Handler::default();
    (NEIGHBOURS.mock_get_handler)(index, &mut handler);
    handler
}

fn read(address: usize, length: usize) -> Vec<u8> {
    // SAFETY: callers pass the movement object, its vtable or a function of the game.
    unsafe { std::slice::from_raw_parts(at(address), length) }.to_vec()
}

fn read_pointer(address: usize) -> usize {
    usize::from_ne_bytes(
        read(address, size_of::<usize>())
            .try_into()
            .expect("a pointer's size"),
    )
}

/// Crashes, like the real thing, if the page is not writable.
fn write(address: usize, bytes: &[u8]) {
    // SAFETY: only this thread moves players, and callers pass a slot, a function's entry or a page of ours.
    unsafe { at::<u8>(address).copy_from(bytes.as_ptr(), bytes.len()) }
}

fn protect(address: usize, length: usize, protection: Protection) -> Result {
    // SAFETY: this only adds rights, restores them, or retires a page of ours.
    Ok(unsafe { region::protect(at::<u8>(address), length, protection) }?)
}

fn patch(address: usize, bytes: &[u8], restores_protection: bool) -> Result {
    let before = restores_protection
        .then(|| region::query(at::<u8>(address)))
        .transpose()?;
    protect(address, bytes.len(), Protection::READ_WRITE_EXECUTE)?;
    write(address, bytes);
    before.map_or(Ok(()), |before| {
        protect(address, bytes.len(), before.protection())
    })
}

/// Maps a copy over the page. Locked, it is shared with a read-only file, so `mprotect` cannot make it writable.
#[cfg(unix)]
fn lock_page(address: usize, is_locked: bool) -> Result {
    use std::os::fd::AsRawFd;

    let size = region::page::size();
    let page = address / size * size;
    let path = std::env::temp_dir().join(format!("mock-page-{}", std::process::id()));
    std::fs::write(&path, read(page, size))?;
    let file = std::fs::File::open(&path)?;
    std::fs::remove_file(path)?;
    let (write, sharing) = if is_locked {
        (0, libc::MAP_SHARED)
    } else {
        (libc::PROT_WRITE, libc::MAP_PRIVATE)
    };
    let rights = libc::PROT_READ | libc::PROT_EXEC | write;
    // SAFETY: the page keeps its bytes.
    match unsafe {
        libc::mmap(
            at(page),
            size,
            rights,
            sharing | libc::MAP_FIXED,
            file.as_raw_fd(),
            0,
        )
    } {
        libc::MAP_FAILED => Err(std::io::Error::last_os_error().into()),
        _ => Ok(()),
    }
}

/// Must run before anything is hooked.
pub fn remember_game() {
    let vtable = read_pointer((GAME.CreateInterface)(Text::of(c"GameMovement001"), None).0);
    TARGETS.set([0, 2, 4].map(|index| {
        let slot = vtable + handler(index).slot as usize * size_of::<usize>();
        (slot, read_pointer(slot))
    }));
}

fn distance(from: usize, to: usize) -> Result<[u8; 4]> {
    let distance = i32::try_from(to.wrapping_sub(from).cast_signed());
    Ok(distance
        .map_err(|_| "the libraries are too far apart")?
        .to_le_bytes())
}

/// A jump that works wherever it is put.
fn far_jump(to: usize) -> Vec<u8> {
    match cfg!(target_pointer_width = "64") {
        true => [&[0xFF, 0x25, 0, 0, 0, 0], &to.to_le_bytes()[..]].concat(), // jmp [rip]
        false => [&[0x68], &to.to_le_bytes()[..], &[0xC3]].concat(),         // push; ret
    }
}

/// Moves the instructions that a jump will cover. Returns their length, and code for address `to`.
fn relocate(function: usize, to: usize) -> Result<(usize, Vec<u8>)> {
    let bytes = read(function, 32);
    let mut decoder = Decoder::with_ip(usize::BITS, &bytes, function as u64, DecoderOptions::NONE);
    let mut code = Vec::new();
    while decoder.position() < JUMP_LENGTH {
        let start = decoder.position();
        let instruction = decoder.decode();
        let (moved_at, target) = (code.len(), instruction.near_branch_target() as usize);
        match (instruction.mnemonic(), instruction.op0_kind()) {
            (Mnemonic::Jmp, OpKind::NearBranch32 | OpKind::NearBranch64) => {
                code.extend(far_jump(target))
            }
            // The callee may read its return address, so it gets the original one.
            (Mnemonic::Call, OpKind::NearBranch32) => {
                code.extend(
                    [
                        &[0x68],
                        &instruction.next_ip32().to_le_bytes()[..],
                        &far_jump(target),
                    ]
                    .concat(),
                );
            }
            _ if target != 0 || instruction.is_invalid() => {
                return Err("that prologue cannot be moved".into());
            }
            _ => code.extend(&bytes[start..decoder.position()]),
        }
        if instruction.is_ip_rel_memory_operand() {
            let field = moved_at
                + decoder
                    .get_constant_offsets(&instruction)
                    .displacement_offset();
            let displacement = distance(
                to + code.len(),
                instruction.ip_rel_memory_address() as usize,
            )?;
            code[field..field + 4].copy_from_slice(&displacement);
        }
    }
    code.extend(far_jump(function + decoder.position()));
    Ok((decoder.position(), code))
}

pub fn function_index(name: &str) -> Result<u32> {
    let found = (0..).zip(FUNCTIONS).find(|(_, known)| *known == name);
    Ok(found
        .ok_or_else(|| format!("the functions are {}", FUNCTIONS.join(", ")))?
        .0)
}

fn handler_index(args: Args) -> Result<u32> {
    let function = function_index(args.word(1))?;
    match (args.word(0), args.word(1)) {
        ("vtable", _) | ("supersede", "StepMove") => Ok(function * 2),
        ("detour" | "detour-1.11", _) | ("supersede-detour", "StepMove") => Ok(function * 2 + 1),
        _ => Err("the mechanisms are vtable, detour and detour-1.11, and for StepMove supersede and supersede-detour".into()),
    }
}

pub fn hook(args: Args) -> Result {
    let index = handler_index(args)?;
    if cfg!(windows) && args.has("locked") {
        return Err("only Linux can lock a page".into());
    }
    if INSTALLED.with_borrow(|installed| installed.contains_key(&index)) {
        return Err("that hook is installed already".into());
    }
    let in_use = |page: &usize| {
        INSTALLED.with_borrow(|installed| installed.values().any(|hook| hook.page == *page))
    };
    let mut pages =
        std::iter::repeat_with(|| (NEIGHBOURS.mock_page)(PAGES_USED.replace(PAGES_USED.get() + 1)));
    let page = pages
        .find(|page| !in_use(page))
        .expect("the pages are endless");
    patch(page, &far_jump(handler(index).entry), false)?;

    let (slot, function) = TARGETS.get()[index as usize / 2];
    let (address, length, bytes, original) = if index.is_multiple_of(2) {
        (
            slot,
            size_of::<usize>(),
            page.to_ne_bytes().to_vec(),
            read_pointer(slot),
        )
    } else {
        let (length, trampoline) = relocate(function, page + TRAMPOLINE)?;
        write(page + TRAMPOLINE, &trampoline);
        let replaces = args.word(1) == "TryPlayerMove";
        let original = if replaces {
            (GAME.mock_replacement)()
        } else {
            page + TRAMPOLINE
        };
        (
            function,
            length,
            [&[0xE9], &distance(function + JUMP_LENGTH, page)?[..]].concat(),
            original,
        )
    };
    let supersedes = args.word(0).starts_with("supersede");
    (NEIGHBOURS.mock_set_original)(
        index,
        if supersedes {
            (NEIGHBOURS.mock_own_step_move)()
        } else {
            original
        },
    );
    let hook = Hook {
        address,
        saved: read(address, length),
        page,
        restores_protection: args.word(0).ends_with("detour"),
        #[cfg(unix)]
        is_locked: args.has("locked"),
    };
    patch(address, &bytes, hook.restores_protection)?;
    #[cfg(unix)]
    if hook.is_locked {
        lock_page(address, true)?;
    }
    INSTALLED.with_borrow_mut(|installed| installed.insert(index, hook));
    Ok(())
}

/// Writes the saved bytes back without a look at what is there now, and retires the hook's code.
pub fn unhook(args: Args) -> Result {
    let index = handler_index(args)?;
    let hook = INSTALLED
        .with_borrow_mut(|installed| installed.remove(&index))
        .ok_or("that hook is not installed")?;
    #[cfg(unix)]
    if hook.is_locked {
        lock_page(hook.address, false)?;
    }
    match hook.restores_protection {
        true => patch(hook.address, &hook.saved, true)?,
        false => write(hook.address, &hook.saved),
    }
    protect(hook.page, 1, Protection::NONE)
}

pub fn print_counts() {
    for (index, function) in (0..).step_by(2).zip(FUNCTIONS) {
        println!(
            "mock_hooks: {function} vtable={} detour={}",
            handler(index).calls,
            handler(index + 1).calls
        );
    }
}
