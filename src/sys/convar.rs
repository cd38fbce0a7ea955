//! The engine's console, without the SDK.
//!
//! Our ConVars borrow the vtables of `sourcemod_version`, so they run the same code as any plugin's
//! ConVar and hold no pointer into this library's code.

mod layout;

use std::alloc::{GlobalAlloc, System};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::ptr::NonNull;

use nojump_formats::gamedata::Gamedata;

use super::abi::{Object, Text, c_text, read_text};
use super::flag::Flag;
use super::module::{self, Module};
use super::thread::{Global, MainThread};
use crate::Result;
use layout::{ADVICE, ConsoleLayout, Member, Member::*, OBJECT_BYTES};

const TEXT_BYTES: usize = 1024;
const DONOR: &CStr = c"sourcemod_version";

/// Ours are never freed, and are used again after a reload, which keeps the operator's values.
static MADE: Global<RefCell<BTreeMap<&CStr, Object>>> = Global::new(RefCell::new(BTreeMap::new()));

interface! {
    ICvar {
        [|at: &ConsoleLayout| slot at.register] fn RegisterConCommand(convar: Object);
        [|at: &ConsoleLayout| slot at.register] fn RegisterConCommand2(convar: Object, call_handlers: bool);
        [|at: &ConsoleLayout| slot at.unregister] fn UnregisterConCommand(convar: Object);
        [|at: &ConsoleLayout| slot at.find_command] fn FindCommandBase(name: Text) -> Option<Object>;
        [|at: &ConsoleLayout| slot at.find_var] fn FindVar(name: Text) -> Option<Object>;
    }

    IConVar {
        [|at: &ConsoleLayout| slot at.set_value] fn SetValue(text: Text);
    }
}

/// An on/off ConVar.
pub struct Definition {
    pub name: &'static CStr,
    pub default: &'static CStr,
    pub flags: i32,
    pub help: &'static CStr,
}

pub enum Owner {
    Us {
        _registered: Registered,
    },
    /// SourceMod keeps these until it shuts down.
    Plugin,
    /// It can be freed at any time, so its flag is only the value that it had.
    Extension,
}

#[derive(Clone, Copy)]
pub struct Console {
    main: MainThread,
    icvar: ICvar,
    at: ConsoleLayout,
    donor: Object,
}

/// The object that the engine's vstdlib offers under this name.
fn interface(gamedata: &Gamedata, name: &str) -> Option<Object> {
    let libraries = gamedata.key("vstdlib").ok()?;
    module::find_interface(&Vec::from_iter(libraries.split_whitespace()), name)
}

impl Console {
    /// Another engine is refused first, as slots are called before anything can prove them.
    pub fn find(main: MainThread, gamedata: &Gamedata) -> Result<Self> {
        if let Some(refusal) = gamedata.refusal(|name| interface(gamedata, name).is_some()) {
            return Err(refusal.into());
        }
        let (at, version) = (ConsoleLayout::read(gamedata)?, gamedata.key("ICvar")?);
        let icvar = ICvar(interface(gamedata, version).ok_or(format!(
            "The engine has no {version}. Correct \"ICvar\" or \"vstdlib\" in the gamedata."
        ))?);
        let wrong = format!("{DONOR:?} is not as expected. {ADVICE}");
        let library_of = |vtable| Module::containing(vtable).map(|module| module.base);
        // SAFETY: gamedata is for this engine. The parent is compared first, which is safe in any
        // layout.
        unsafe {
            let donor = icvar.FindVar(&at, DONOR.as_ptr()).ok_or(&*wrong)?;
            let it = Self {
                main,
                icvar,
                at,
                donor,
            };
            let is_convar = it.field::<usize>(donor, m_pParent).read() == donor.address()
                && text_at(it.field(donor, m_pszName)).as_deref() == DONOR.to_str().ok()
                && library_of(it.field(donor, Member::IConVar).read())
                    == library_of(donor.vtable() as usize);
            is_convar.then_some(it).ok_or(wrong.into())
        }
    }

    pub fn text(&self, name: &CStr) -> Option<String> {
        // SAFETY: a field of a live ConVar.
        unsafe { text_at(self.field(self.look_up(name)?, m_pszString)) }
    }

    /// Runs plugins' change hooks, which may do anything.
    pub fn set(&self, name: &CStr, value: &str) {
        // SAFETY: it has just been found.
        (self.look_up(name)).inspect(|&convar| unsafe { self.set_value(convar, value) });
    }

    /// Takes up the ConVar that has this name, or else registers ours, with `value` if there is one.
    pub fn bind(&self, definition: &Definition, value: Option<Flag>) -> Result<(Flag, Owner)> {
        let (name, icvar, at) = (definition.name, self.icvar, &self.at);
        // SAFETY: `find` was given these slots, and each ConVar is ours or has just been found.
        unsafe {
            if let Some(theirs) = self.look_up(name) {
                return Ok(match Flag(self.field(theirs, m_nValue)) {
                    flag if theirs.vtable() == self.donor.vtable() => (flag, Owner::Plugin),
                    flag if flag.is_on() => (Flag::ON, Owner::Extension),
                    _ => (Flag::OFF, Owner::Extension),
                });
            }
            if icvar.FindCommandBase(at, name.as_ptr()).is_some() {
                return Err(format!(
                    "{name:?} is already a console command. Remove the plugin that adds it."
                )
                .into());
            }
            let made = MADE.on(self.main).borrow().get(name).copied();
            let convar = made.map_or_else(|| self.create(definition), Ok)?;
            self.borrow_vtables(convar);
            value.inspect(|it| self.set_value(convar, if it.is_on() { "1" } else { "0" }));
            match at.register_takes_flag {
                true => icvar.RegisterConCommand2(at, convar, true),
                false => icvar.RegisterConCommand(at, convar),
            }
            let _registered = Registered(*self, convar);
            if self.look_up(name) != Some(convar) {
                return Err(format!("{name:?} could not be registered. {ADVICE}").into());
            }
            MADE.on(self.main).borrow_mut().insert(name, convar);
            Ok((
                Flag(self.field(convar, m_nValue)),
                Owner::Us { _registered },
            ))
        }
    }

    fn create(&self, definition: &Definition) -> Result<Object> {
        let convar = Object(allocate(OBJECT_BYTES)?.cast());
        // SAFETY: fields of an object that only we know.
        unsafe {
            self.borrow_vtables(convar);
            self.field(convar, m_pszName)
                .write(definition.name.as_ptr());
            self.field(convar, m_pszHelpString)
                .write(definition.help.as_ptr());
            self.field(convar, m_pParent).write(convar);
            self.field(convar, m_pszDefaultValue)
                .write(definition.default.as_ptr());
            self.field(convar, m_pszString).write(allocate(TEXT_BYTES)?);
            self.field(convar, m_StringLength).write(TEXT_BYTES as i32);
            let mut places = (self.at.older_bounds.into_iter()).chain([self.at.fields[m_bHasMin]]);
            if !places.any(|place| self.try_bounds(convar, place)) {
                return Err(format!("A new ConVar does not keep to its bounds. {ADVICE}").into());
            }
            self.set_value(convar, &definition.default.to_string_lossy());
            // Last, so that the values set so far are not announced to players.
            self.field(convar, m_nFlags).write(definition.flags);
        }
        Ok(convar)
    }

    /// The ConVar that holds the value for this name.
    fn look_up(&self, name: &CStr) -> Option<Object> {
        // SAFETY: `find` has seen this slot and this field work.
        unsafe {
            let found = self.icvar.FindVar(&self.at, name.as_ptr())?;
            Option::or(self.field(found, m_pParent).read(), Some(found))
        }
    }

    /// # Safety
    /// For this and the next three: the ConVar is alive.
    unsafe fn field<T>(&self, convar: Object, field: Member) -> NonNull<T> {
        // SAFETY: the caller's promise.
        unsafe { convar.0.byte_add(self.at.fields[field]).cast() }
    }

    /// Sets the bounds to 0 and 1, and sees them work, which proves the layout.
    unsafe fn try_bounds(&self, convar: Object, place: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            let bounds = convar.0.byte_add(place).cast::<[u32; 4]>();
            bounds.write([1, 0_f32.to_bits(), 1, 1_f32.to_bits()]);
            self.set_value(convar, "5");
            let hold = self.field::<i32>(convar, m_nValue).read() == 1
                && self.field::<f32>(convar, m_fValue).read() == 1.0;
            if !hold {
                bounds.write([0; 4]);
            }
            hold
        }
    }

    unsafe fn borrow_vtables(&self, convar: Object) {
        for offset in [0, self.at.fields[Member::IConVar]] {
            // SAFETY: the caller's promise.
            unsafe {
                (convar.0.byte_add(offset))
                    .copy_from(self.donor.0.byte_add(offset), size_of::<usize>())
            }
        }
    }

    /// Plugins hear of it only if the ConVar is registered.
    unsafe fn set_value(&self, convar: Object, text: &str) {
        // SAFETY: the caller's promise. This method's `this` is the second vtable pointer.
        unsafe {
            IConVar(Object(self.field(convar, Member::IConVar)))
                .SetValue(&self.at, c_text(text).as_ptr())
        }
    }
}

/// # Safety
/// `field` can be read, and if it points to readable memory, that is a C string.
unsafe fn text_at(field: NonNull<Text>) -> Option<String> {
    // SAFETY: the caller's promise.
    unsafe {
        let rights = region::query(field.read()).ok()?.protection();
        (rights.contains(region::Protection::READ)).then(|| read_text(field.read()))
    }
}

/// From the C heap, because the donor's code frees the text when a longer value is set.
fn allocate(bytes: usize) -> Result<NonNull<u8>> {
    let layout = std::alloc::Layout::from_size_align(bytes, align_of::<usize>())?;
    // SAFETY: the size is not zero.
    Ok(NonNull::new(unsafe { System.alloc_zeroed(layout) }).ok_or("Out of memory.")?)
}

/// The console knows our ConVar while this lives.
pub struct Registered(Console, Object);

impl Drop for Registered {
    fn drop(&mut self) {
        // SAFETY: it was registered. SourceMod hooks this, to close plugins' handles.
        unsafe { self.0.icvar.UnregisterConCommand(&self.0.at, self.1) }
    }
}
