//! C++ virtual calls, in both directions, without C++ headers.

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::PathBuf;
use std::ptr::NonNull;

/// Expands a function or a function type with the calling convention of a C++ method.
#[cfg(all(windows, target_arch = "x86"))]
macro_rules! method {
    ($($function:tt)*) => { with_convention! { "thiscall" $($function)* } };
}
#[cfg(not(all(windows, target_arch = "x86")))]
macro_rules! method {
    ($($function:tt)*) => { with_convention! { "C" $($function)* } };
}

macro_rules! with_convention {
    ($abi:tt fn ($($parameter:ty),*) $(-> $result:ty)?) => { unsafe extern $abi fn($($parameter),*) $(-> $result)? };
    ($abi:tt variadic ($($parameter:ty),*) $(-> $result:ty)?) => { unsafe extern "C" fn($($parameter,)* ...) $(-> $result)? };
    ($abi:tt $(fn $name:ident $parameters:tt $(-> $result:ty)? $body:block)*) => {
        $(unsafe extern $abi fn $name $parameters $(-> $result)? $body)*
    };
}

/// A C string, as C++ passes it.
pub type Text = *const c_char;

/// A slot that differs between the two C++ ABIs: MSVC has one destructor, and reverses overloads.
pub const fn by_abi(itanium: usize, msvc: usize) -> usize {
    if cfg!(windows) { msvc } else { itanium }
}

/// A C++ object, which starts with a pointer to its vtable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Object(pub NonNull<c_void>);

impl Object {
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    /// # Safety
    /// The object is alive.
    pub unsafe fn vtable(self) -> *mut usize {
        // SAFETY: the caller's promise.
        unsafe { self.0.cast().read() }
    }
}

/// Declares C++ interfaces by the methods that we call, each after its slot.
///
/// A slot may depend on a value that every method then takes first. A `variadic` method is cdecl
/// everywhere, which passes pointers alike whether they are declared or not.
macro_rules! interface {
    ($($name:ident {$(
        [$(|$key:ident: $Key:ty|)? slot $slot:expr] $kind:tt $method:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;
    )*})*) => {$(
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name(pub Object);

        #[expect(non_snake_case, reason = "the names are the header's")]
        impl $name {$(
            pub unsafe fn $method(self $(, $key: $Key)? $(, $argument: $type)*) $(-> $result)? {
                type Method = method!($kind(Object $(, $type)*) $(-> $result)?);
                // SAFETY: the caller knows that the object is alive, and keeps to the method's contract.
                unsafe { self.0.vtable().add($slot).cast::<Method>().read()(self.0 $(, $argument)*) }
            }
        )*}
    )*};
}

/// The one format that we give to C++, so that any text stays text.
#[repr(transparent)]
pub struct Format(Text);
pub const AS_TEXT: Format = Format(c"%s".as_ptr());

/// An object of ours that C++ code calls. It has no state, only a vtable.
#[repr(transparent)]
pub struct Implementation<const SLOTS: usize>(pub &'static [*const (); SLOTS]);

// SAFETY: it is a constant table of functions.
unsafe impl<const SLOTS: usize> Sync for Implementation<SLOTS> {}

impl<const SLOTS: usize> Implementation<SLOTS> {
    pub fn object(&'static self) -> Object {
        Object(NonNull::from(self).cast())
    }
}

macro_rules! vtable {
    ($($function:ident),* $(,)?) => { $crate::sys::abi::Implementation(&[$($function as *const ()),*]) };
}

/// # Safety
/// `text` is null or a C string.
pub unsafe fn read_text(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
    text.unwrap_or_default().to_string_lossy().into()
}

/// # Safety
/// `path` is a C string.
#[cfg(unix)]
pub unsafe fn read_path(path: *const c_char) -> PathBuf {
    use std::os::unix::ffi::OsStrExt;
    // SAFETY: the caller's promise.
    std::ffi::OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes()).into()
}

/// SourceMod's paths are in the system's code page.
///
/// # Safety
/// `path` is a C string.
#[cfg(windows)]
pub unsafe fn read_path(path: *const c_char) -> PathBuf {
    use std::os::windows::ffi::OsStringExt;
    use windows_sys::Win32::Globalization::{CP_ACP, MultiByteToWideChar};
    // SAFETY: the caller's promise.
    let bytes = unsafe { CStr::from_ptr(path) }.to_bytes();
    let (mut wide, room) = (vec![0; bytes.len()], bytes.len() as i32);
    // SAFETY: each buffer's size goes with it.
    let length =
        unsafe { MultiByteToWideChar(CP_ACP, 0, bytes.as_ptr(), room, wide.as_mut_ptr(), room) };
    std::ffi::OsString::from_wide(&wide[..length as usize]).into()
}

pub fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

/// Copies as much of `text` as fits, and always ends it.
///
/// # Safety
/// `buffer` is null or has room for `size` bytes.
pub unsafe fn write_text(text: &str, buffer: *mut c_char, size: usize) {
    if !buffer.is_null() && size > 0 {
        let text = c_text(&text[..text.floor_char_boundary(size - 1)]);
        // SAFETY: the caller's promise.
        unsafe { buffer.copy_from(text.as_ptr(), text.count_bytes() + 1) }
    }
}
