//! Real detours on small functions, written in machine code so that each has the prologue it names.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::{Mutex, MutexGuard, PoisonError};

use region::Protection;

use super::{Around, Frame, Hook, Route, Site, run_around};
use crate::sys::module::{Mapping, Module};
use crate::sys::thread::MainThread;

/// Makes this test's thread the main one, for as long as the guard lives.
fn main_thread() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: one test at a time has its turn.
    unsafe { MainThread::assume() }.remember();
    turn
}

/// Where each test function finds the number 42, and the code that it may jump to or call.
const DATA: u8 = 0x80;
const HELPER: u8 = 0x40;

#[derive(Default)]
struct Seen {
    calls: Cell<u32>,
    returns: Cell<u32>,
    last: Cell<[usize; 3]>,
    panics: Cell<bool>,
    declines: Cell<bool>,
}

struct Counter<const IS_CAREFUL: bool>;

impl<const IS_CAREFUL: bool> Around<Counter<IS_CAREFUL>> for Seen {
    const IS_CAREFUL: bool = IS_CAREFUL;
    const IS_OUTERMOST: bool = true;

    fn before(&self, frame: &mut Frame) -> bool {
        if self.panics.get() {
            std::panic::resume_unwind(Box::new(()));
        }
        self.calls.set(self.calls.get() + 1);
        self.last.set(frame.arguments());
        // Uses floating-point registers, which the function's arguments must survive.
        std::hint::black_box(f64::from(self.calls.get()).sqrt().to_string());
        !self.declines.get()
    }

    fn after(&self, _: &mut Frame) {
        self.returns.set(self.returns.get() + 1);
        std::hint::black_box(f64::from(self.returns.get()).sqrt().to_string());
    }
}

/// A page that holds `code`, then `helper`, then the number 42.
fn library(code: &[u8], helper: &[u8]) -> Module {
    let mut page =
        std::mem::ManuallyDrop::new(region::alloc(4096, Protection::READ_WRITE_EXECUTE).unwrap());
    // SAFETY: a fresh page that is never freed.
    let bytes = unsafe { std::slice::from_raw_parts_mut(page.as_mut_ptr::<u8>(), 4096) };
    bytes.fill(0xCC);
    for (offset, part) in [(0, code), (HELPER, helper), (DATA, &42_u32.to_le_bytes())] {
        bytes[offset.into()..][..part.len()].copy_from_slice(part);
    }
    let range = page.as_range();
    Module {
        path: "test".into(),
        base: range.start,
        mappings: vec![Mapping {
            range,
            executable: true,
            writable: true,
        }],
    }
}

fn hook(site: Site, module: &Module) -> crate::Result<(Hook, Rc<Seen>)> {
    let (main, seen) = (MainThread::check().unwrap(), Rc::new(Seen::default()));
    let hook = Hook::install::<Counter<true>, _>(main, site, module, 0, Rc::clone(&seen))?;
    hook.stub().set_route(Route::Open);
    Ok((hook, seen))
}

fn bytes(module: &Module) -> Vec<u8> {
    module.code_at(module.base).unwrap().to_vec()
}

fn call(module: &Module) -> u32 {
    // SAFETY: each test function takes nothing, and returns a number.
    unsafe { std::mem::transmute::<usize, extern "C" fn() -> u32>(module.base)() }
}

/// `mov eax, 42; ret`
const PLAIN: &[u8] = &[0xB8, 42, 0, 0, 0, 0xC3];

#[rustfmt::skip]
const MOVABLE: &[(&str, &[u8], &[u8])] = &[
    ("plain", PLAIN, &[]),
    ("endbr32", &[0xF3, 0x0F, 0x1E, 0xFB, 0xB8, 42, 0, 0, 0, 0xC3], &[]),
    ("endbr64", &[0xF3, 0x0F, 0x1E, 0xFA, 0xB8, 42, 0, 0, 0, 0xC3], &[]),
    ("another hook's jump", &[0xE9, HELPER - 5, 0, 0, 0], PLAIN),
    ("a call", &[0xE8, HELPER - 5, 0, 0, 0, 0xC3], PLAIN),
    ("a short branch", &[0x31, 0xC0, 0x74, HELPER - 4, 0x90, 0xC3], PLAIN),
    #[cfg(target_arch = "x86_64")]
    ("a relative load", &[0x8B, 0x05, DATA - 6, 0, 0, 0, 0xC3], &[]),
    #[cfg(target_arch = "x86_64")]
    ("a relative compare", &[0x83, 0x3D, DATA - 7, 0, 0, 0, 42, 0x74, HELPER - 9, 0x31, 0xC0, 0xC3], PLAIN),
    #[cfg(target_arch = "x86")]
    ("a thunk call at byte 0", &[0xE8, HELPER - 5, 0, 0, 0, 0x8B, 0x41, DATA - 5, 0xC3], &[0x8B, 0x0C, 0x24, 0xC3]),
    #[cfg(target_arch = "x86")]
    ("a thunk call at byte 1", &[0x53, 0xE8, HELPER - 6, 0, 0, 0, 0x8B, 0x43, DATA - 6, 0x5B, 0xC3], &[0x8B, 0x1C, 0x24, 0xC3]),
    #[cfg(target_arch = "x86")]
    ("a thunk call at byte 5", &[0x90, 0x90, 0x90, 0x90, 0x90, 0xE8, HELPER - 10, 0, 0, 0, 0x8B, 0x40, DATA - 10, 0xC3], &[0x8B, 0x04, 0x24, 0xC3]),
    #[cfg(target_arch = "x86")]
    ("call next; pop", &[0x90, 0xE8, 0, 0, 0, 0, 0x58, 0x8B, 0x40, DATA - 6, 0xC3], &[]),
];

#[rustfmt::skip]
const REFUSED: &[(&str, &[u8])] = &[
    ("shorter than", &[0x31, 0xC0, 0xC3]),
    // xor eax, eax; again: inc eax; cmp eax, 42; jne again; ret
    ("branches back", &[0x31, 0xC0, 0xFF, 0xC0, 0x83, 0xF8, 42, 0x75, 0xF9, 0xC3]),
    ("not instructions", &[0xFF, 0xFF, 0xFF, 0xFF, 0xFF]),
    #[cfg(target_arch = "x86")]
    ("before it reads its own address", &[0x74, 0x10, 0xE8, 0, 0, 0, 0, 0x58, 0xC3]),
];

fn assert_detours(name: &str, module: &Module) {
    let before = bytes(module);
    assert_eq!(call(module), 42, "{name}, before");
    let (hook, seen) = hook(Site::Entry(module.base), module).unwrap();
    assert_eq!([call(module), call(module)], [42, 42], "{name}");
    assert_eq!([seen.calls.get(), seen.returns.get()], [2, 2], "{name}");
    drop(hook);
    assert!(bytes(module) == before, "{name}, after");
}

#[test]
fn movable_prologues_run_as_before() {
    let _turn = main_thread();
    for (name, code, helper) in MOVABLE {
        assert_detours(name, &library(code, helper));
    }
}

#[test]
fn an_indirect_jump_of_another_hook_is_kept() {
    let _turn = main_thread();
    let module = library(&[0xFF, 0x25], PLAIN);
    let operand = if cfg!(target_arch = "x86") {
        module.base as u32 + 6
    } else {
        0
    };
    // SAFETY: within the page.
    unsafe {
        ((module.base + 2) as *mut u32).write_unaligned(operand);
        ((module.base + 6) as *mut usize).write_unaligned(module.base + usize::from(HELPER));
    }
    assert_detours("jmp [pointer]", &module);
}

#[test]
fn other_prologues_are_refused_with_a_reason() {
    let _turn = main_thread();
    for (reason, code) in REFUSED {
        let module = library(code, &[]);
        let error = hook(Site::Entry(module.base), &module)
            .err()
            .unwrap()
            .to_string();
        assert!(
            error.contains(reason) && error.contains(&format!("{:#x}", module.base)),
            "{error}"
        );
        assert!(bytes(&module).starts_with(code));
    }
}

#[test]
fn a_panic_stays_out_of_the_game_and_stops_the_hook() {
    let _turn = main_thread();
    let module = library(PLAIN, &[]);
    let (hook, seen) = hook(Site::Entry(module.base), &module).unwrap();
    seen.panics.set(true);
    assert_eq!(call(&module), 42);
    seen.panics.set(false);
    hook.stub().set_route(Route::Open);
    assert_eq!((call(&module), seen.calls.get()), (42, 0));
    assert!(hook.stub().is_retired());
}

type Wide = method!(fn(usize, usize, usize, f64, f32, usize, usize, usize, usize, usize) -> f64);

thread_local! {
    static LAST_SUM: Cell<f64> = const { Cell::new(0.0) };
    static SLOT: Cell<usize> = const { Cell::new(0) };
    static UNHOOK_WITHIN: Cell<Option<Hook>> = const { Cell::new(None) };
}

method! {
    fn wide(this: usize, a: usize, b: usize, x: f64, y: f32, c: usize, d: usize, e: usize, f: usize, depth: usize) -> f64 {
        UNHOOK_WITHIN.take();
        let digits = [this, a, b, c, d, e, f].into_iter().fold(0, |number, digit| number * 10 + digit);
        let sum = digits as f64 + x + f64::from(y) + if depth > 0 { call_wide(depth - 1) } else { 0.0 };
        LAST_SUM.set(sum);
        sum
    }
}

fn call_wide(depth: usize) -> f64 {
    // SAFETY: the slot holds `wide`, or a stub that leads to it.
    unsafe { std::mem::transmute::<usize, Wide>(SLOT.get())(1, 2, 3, 0.5, 0.25, 4, 5, 6, 7, depth) }
}

fn hook_wide() -> (Hook, Rc<Seen>) {
    let module = library(&(wide as Wide as usize).to_ne_bytes(), &[]);
    let hooked = hook(Site::Slot(module.base), &module).unwrap();
    SLOT.set(hooked.0.stub().address());
    hooked
}

#[test]
fn any_signature_passes_through_even_when_it_recurses() {
    let _turn = main_thread();
    let (_hook, seen) = hook_wide();
    assert_eq!(call_wide(0), 1_234_567.75);
    assert_eq!(seen.last.get(), [1, 2, 3]);
    assert_eq!(call_wide(2), 3.0 * 1_234_567.75);
    assert_eq!([seen.calls.get(), seen.returns.get()], [4, 4]);
    seen.declines.set(true);
    assert_eq!((call_wide(0), seen.returns.get()), (1_234_567.75, 4));
}

#[test]
fn a_hook_can_be_dropped_within_its_own_call() {
    let _turn = main_thread();
    let (hook, seen) = hook_wide();
    UNHOOK_WITHIN.set(Some(hook));
    assert_eq!([call_wide(0), call_wide(0)], [1_234_567.75; 2]);
    assert_eq!([seen.calls.get(), seen.returns.get()], [1, 0]);
}

#[test]
fn a_proven_function_gets_every_argument_too() {
    let _turn = main_thread();
    let (hook, seen) = hook_wide();
    // SAFETY: the state is the same, and the result, which this shim may lose, is not used.
    unsafe { run_around::<Counter<false>, Seen>(hook.stub()) };
    for declines in [false, true] {
        seen.declines.set(declines);
        LAST_SUM.set(0.0);
        call_wide(0);
        assert_eq!(
            (LAST_SUM.get(), seen.last.get(), seen.returns.get()),
            (1_234_567.75, [1, 2, 3], 1)
        );
    }
}

#[test]
fn another_thread_passes_through_while_the_hook_comes_and_goes() {
    let _turn = main_thread();
    let module = library(PLAIN, &[]);
    let mut hooked = hook(Site::Entry(module.base), &module).unwrap();
    std::thread::scope(|scope| {
        let caller = scope.spawn(|| (0..300_000).all(|_| call(&module) == 42));
        while !caller.is_finished() {
            assert_eq!(hooked.1.calls.get(), 0);
            drop(hooked);
            hooked = hook(Site::Entry(module.base), &module).unwrap();
        }
        assert!(caller.join().unwrap());
    });
}

#[test]
fn a_neighbour_that_comes_and_goes_leaves_no_chain() {
    let _turn = main_thread();
    let module = library(&[0; 8], PLAIN);
    let (slot, original) = (module.base as *mut usize, module.base + usize::from(HELPER));
    // SAFETY: the slot is at the start of a writable page.
    let swap = |function| unsafe { slot.replace(function) };
    swap(original);
    let (mut hook, _) = hook(Site::Slot(module.base), &module).unwrap();
    let mut stubs = std::collections::BTreeSet::new();
    for _ in 0..50 {
        let saved = swap(original + 1);
        assert!(hook.maintain(&module).unwrap());
        stubs.insert(swap(saved));
        hook.maintain(&module).unwrap();
        stubs.insert(hook.stub().address());
    }
    assert_eq!(stubs.len(), 2);
    drop(hook);
    assert_eq!(swap(0), original);
}
