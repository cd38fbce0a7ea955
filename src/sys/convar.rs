//! The engine's console, without the SDK.
//!
//! Our ConVars borrow the vtables of `sourcemod_version`, so they run the same code as any plugin's
//! ConVar and hold no pointer into this library's code.

mod layout;

use std::alloc::{GlobalAlloc, System};
use std::ffi::CStr;
use std::ptr::NonNull;

use nojump_formats::gamedata::Gamedata;

use super::abi::{Object, Text, c_text, read_text};
use super::module::{self, Module};
use crate::Result;
use layout::{Layout, OBJECT_BYTES};

const TEXT_BYTES: usize = 1024;
const DONOR: &CStr = c"sourcemod_version";

interface! {
    ICvar {
        [|at: &Layout| slot at.register] fn RegisterConCommand(convar: ConVar);
        [|at: &Layout| slot at.register] fn RegisterConCommand2(convar: ConVar, call_handlers: bool);
        [|at: &Layout| slot at.unregister] fn UnregisterConCommand(convar: ConVar);
        [|at: &Layout| slot at.find_command] fn FindCommandBase(name: Text) -> Option<Object>;
        [|at: &Layout| slot at.find_var] fn FindVar(name: Text) -> Option<ConVar>;
    }
}

interface! {
    IConVar {
        [|at: &Layout| slot at.set_value] fn SetValue(text: Text);
    }
}

/// One that we made, which is never freed, or one that the console has just found.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct ConVar(Object);

impl ConVar {
    /// # Safety
    /// `offset` is a checked layout's, for a field of type `T`.
    unsafe fn field<T>(self, offset: usize) -> NonNull<T> {
        // SAFETY: the caller's promise.
        unsafe { self.0.0.byte_add(offset).cast() }
    }
}

/// An integer that outlives the extension, such as a ConVar's value. A move reads it directly.
#[derive(Clone, Copy, PartialEq)]
pub struct Flag(NonNull<i32>);

impl Flag {
    pub const OFF: Self = Self(NonNull::from_ref(&0));
    pub const ON: Self = Self(NonNull::from_ref(&1));

    pub fn is_on(self) -> bool {
        // SAFETY: it is never freed, and only this thread writes it.
        unsafe { self.0.read() != 0 }
    }

    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }
}

/// Whose ConVar has a name.
pub enum Owner {
    /// SourceMod keeps these until it shuts down.
    Plugin(Flag),
    /// It can be freed at any time, so only its present value is given.
    Extension(bool),
}

#[derive(Clone, Copy)]
pub struct Console {
    icvar: ICvar,
    at: Layout,
    donor: ConVar,
}

/// The object that the engine's vstdlib offers under this name.
pub fn interface(gamedata: &Gamedata, name: &str) -> Option<Object> {
    let libraries = gamedata.key("vstdlib").ok()?;
    module::find_interface(&Vec::from_iter(libraries.split_whitespace()), name)
}

impl Console {
    /// # Safety
    /// `gamedata` is for this engine. Its slots are called before anything can prove them.
    pub unsafe fn find(gamedata: &Gamedata) -> Result<Self> {
        let (at, version) = (Layout::read(gamedata)?, gamedata.key("ICvar")?);
        let missing = || {
            format!(
                "The engine has no {version}. Correct \"ICvar\" or \"vstdlib\" in the gamedata."
            )
        };
        let icvar = ICvar(interface(gamedata, version).ok_or_else(missing)?);
        let wrong = || {
            format!(
                "{DONOR:?} is not as expected. Correct the ICvar and ConVar offsets in the gamedata."
            )
        };
        let library_of = |vtable| Module::containing(vtable).map(|module| module.base);
        // SAFETY: the caller's promise. The parent is compared first, as that is safe in any layout.
        unsafe {
            let donor = icvar.FindVar(&at, DONOR.as_ptr()).ok_or_else(wrong)?;
            let is_convar = donor.field::<usize>(at.parent).read() == donor.0.address()
                && text_at(donor.field(at.name))
                    .is_some_and(|name| name.as_bytes() == DONOR.to_bytes())
                && library_of(donor.field(at.iconvar).read())
                    == library_of(donor.0.vtable() as usize);
            Ok(is_convar
                .then_some(Self { icvar, at, donor })
                .ok_or_else(wrong)?)
        }
    }

    pub fn text(&self, name: &CStr) -> Option<String> {
        // SAFETY: a field of a live ConVar.
        unsafe { text_at(self.look_up(name)?.field(self.at.text)) }
    }

    /// Runs plugins' change hooks, which may do anything.
    pub fn set(&self, name: &CStr, value: &str) {
        self.look_up(name)
            .inspect(|&convar| self.set_value(convar, value));
    }

    pub fn owner(&self, name: &CStr) -> Option<Owner> {
        let convar = self.look_up(name)?;
        let value = self.value(convar);
        // SAFETY: both are alive.
        let is_a_plugins = unsafe { convar.0.vtable() == self.donor.0.vtable() };
        Some(if is_a_plugins {
            Owner::Plugin(value)
        } else {
            Owner::Extension(value.is_on())
        })
    }

    /// An on/off ConVar that is not registered yet.
    pub fn create(
        &self,
        name: &'static CStr,
        help: &'static CStr,
        default: &'static CStr,
        flags: i32,
    ) -> Result<ConVar> {
        let (convar, at) = (ConVar(Object(allocate(OBJECT_BYTES)?.cast())), &self.at);
        self.borrow_vtables(convar);
        // SAFETY: fields of an object that only we know.
        unsafe {
            convar.field(at.name).write(name.as_ptr());
            convar.field(at.help).write(help.as_ptr());
            convar.field(at.parent).write(convar);
            convar.field(at.default).write(default.as_ptr());
            convar.field(at.text).write(allocate(TEXT_BYTES)?);
            convar.field(at.text_room).write(TEXT_BYTES as i32);
            self.bound(convar)?;
            self.set_value(convar, &default.to_string_lossy());
            // Last, so that the values set so far are not announced to players.
            convar.field(at.flags).write(flags);
        }
        Ok(convar)
    }

    /// `convar` is one of ours, and has this name.
    pub fn register(&self, convar: ConVar, name: &CStr) -> Result<Registered> {
        let (icvar, at) = (self.icvar, &self.at);
        // SAFETY: `find` was promised these slots, and the ConVar is whole and never freed.
        unsafe {
            if icvar.FindCommandBase(at, name.as_ptr()).is_some() {
                return Err(format!(
                    "{name:?} is already a console command. Remove the plugin that adds it."
                )
                .into());
            }
            self.borrow_vtables(convar);
            if at.register_takes_flag {
                icvar.RegisterConCommand2(at, convar, true)
            } else {
                icvar.RegisterConCommand(at, convar)
            }
        }
        let registered = Registered(*self, convar);
        if self.look_up(name) != Some(convar) {
            return Err(format!("{name:?} could not be registered. Correct the ICvar and ConVar offsets in the gamedata.").into());
        }
        Ok(registered)
    }

    /// The ConVar that holds the value for this name.
    fn look_up(&self, name: &CStr) -> Option<ConVar> {
        // SAFETY: `find` has seen this slot and this field work.
        unsafe {
            let found = self.icvar.FindVar(&self.at, name.as_ptr())?;
            found
                .field::<Option<ConVar>>(self.at.parent)
                .read()
                .or(Some(found))
        }
    }

    fn value(&self, convar: ConVar) -> Flag {
        // SAFETY: a field of a ConVar.
        Flag(unsafe { convar.field(self.at.integer) })
    }

    /// Sets the bounds to 0 and 1, and sees them work, which proves the layout.
    fn bound(&self, convar: ConVar) -> Result<()> {
        for place in self.at.bounds.into_iter().flatten() {
            // SAFETY: fields of a ConVar of ours.
            unsafe {
                // Has a minimum, the minimum, has a maximum, the maximum.
                convar
                    .field(place)
                    .write([1, 0_f32.to_bits(), 1, 1_f32.to_bits()]);
                self.set_value(convar, "5");
                if self.value(convar).0.read() == 1
                    && convar.field::<f32>(self.at.float).read() == 1.0
                {
                    return Ok(());
                }
                convar.field(place).write([0_u32; 4]);
            }
        }
        Err(
            "A new ConVar does not keep to its bounds. Correct the ConVar offsets in the gamedata."
                .into(),
        )
    }

    fn borrow_vtables(&self, convar: ConVar) {
        for offset in [0, self.at.iconvar] {
            // SAFETY: the two vtable pointers of each.
            unsafe {
                convar
                    .field::<usize>(offset)
                    .write(self.donor.field(offset).read())
            }
        }
    }

    /// Plugins hear of it only if the ConVar is registered.
    pub fn set_value(&self, convar: ConVar, text: &str) {
        // SAFETY: `find` was promised this slot, and its `this` is the second vtable pointer.
        unsafe {
            IConVar(Object(convar.field(self.at.iconvar))).SetValue(&self.at, c_text(text).as_ptr())
        }
    }
}

/// # Safety
/// `field` can be read, and if it points to readable memory, that is a C string.
unsafe fn text_at(field: NonNull<Text>) -> Option<String> {
    // SAFETY: the caller's promise.
    unsafe {
        let rights = region::query(field.read()).ok()?.protection();
        rights
            .contains(region::Protection::READ)
            .then(|| read_text(field.read()))
    }
}

/// From the C heap, because the donor's code frees the text when a longer value is set.
fn allocate(bytes: usize) -> Result<NonNull<u8>> {
    let layout = std::alloc::Layout::from_size_align(bytes, align_of::<usize>())?;
    // SAFETY: the size is not zero.
    Ok(NonNull::new(unsafe { System.alloc_zeroed(layout) }).ok_or("Out of memory.")?)
}

/// The console knows our ConVar while this lives.
pub struct Registered(Console, ConVar);

impl Registered {
    pub fn value(&self) -> Flag {
        self.0.value(self.1)
    }
}

impl Drop for Registered {
    fn drop(&mut self) {
        // SAFETY: it was registered. SourceMod hooks this, to close plugins' handles.
        unsafe { self.0.icvar.UnregisterConCommand(&self.0.at, self.1) }
    }
}
