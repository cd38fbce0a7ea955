//! On/off ConVars, made without the SDK.
//!
//! Ours borrow the vtables of `sourcemod_version`, so they run the same code as any plugin's
//! ConVar and hold no pointer into this library's code.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::ptr::NonNull;

use nojump_formats::gamedata::Gamedata;

use super::convar_layout as layout;
use super::module::{self, Module};
use crate::Result;
use crate::abi::{Object, read_text};

const TEXT_BYTES: usize = 1024;
const FCVAR_NOTIFY: i32 = 1 << 8;
const DONOR: &CStr = c"sourcemod_version";

/// A ConVar's description, and its object once made. That is never freed, as plugins may still
/// point at it, and is used again after a reload, which keeps the operator's value.
pub struct Definition {
    name: &'static CStr,
    help: &'static CStr,
    default: &'static CStr,
    object: Cell<Option<Object>>,
}

impl Definition {
    pub const fn new(name: &'static CStr, default: &'static CStr, help: &'static CStr) -> Self {
        Self {
            name,
            help,
            default,
            object: Cell::new(None),
        }
    }
}

/// The engine's `ICvar`, with the layout of its ConVars.
pub struct Console<'a> {
    icvar: Object,
    gamedata: &'a Gamedata,
    donor: Object,
}

impl<'a> Console<'a> {
    pub fn find(gamedata: &'a Gamedata) -> Result<Self> {
        layout::check(gamedata)?;
        let (libraries, version) = (gamedata.key("vstdlib")?, gamedata.key("ICvar")?);
        let icvar = module::find_interface(&Vec::from_iter(libraries.split_whitespace()), version)
            .ok_or_else(|| {
                format!(
                    "No {version} in {libraries}. Correct \"ICvar\" or \"vstdlib\" in the gamedata."
                )
            })?;
        let wrong = || {
            format!(
                "{DONOR:?} is not as expected. Correct the ICvar and ConVar offsets in the gamedata."
            )
        };
        let donor = look_up(icvar, gamedata.offset("ICvar::FindVar")?, DONOR).ok_or_else(wrong)?;
        let console = Self {
            icvar,
            gamedata,
            donor,
        };

        // The parent is compared first: unlike the name, it is safe to check in any layout.
        let is_convar = console.get::<usize>(donor, layout::PARENT)? == donor.address()
            && console.text(donor, layout::NAME)?.as_bytes() == DONOR.to_bytes();
        let library_of = |vtable| Module::containing(vtable).map(|module| module.base);
        // SAFETY: ICvar has just returned it.
        let main_vtable = unsafe { donor.vtable() } as usize;
        if is_convar && library_of(console.get(donor, layout::ICONVAR)?) == library_of(main_vtable)
        {
            Ok(console)
        } else {
            Err(wrong().into())
        }
    }

    pub fn sourcemod_version(&self) -> Result<String> {
        self.text(self.donor, layout::TEXT)
    }

    /// Registers the ConVar, or adopts the one that already has its name.
    pub fn switch(&self, definition: &Definition) -> Result<Switch> {
        let name = definition.name;
        let find_var = self.gamedata.offset("ICvar::FindVar")?;
        if let Some(existing) = look_up(self.icvar, find_var, name) {
            let parent = self
                .get::<Option<Object>>(existing, layout::PARENT)?
                .unwrap_or(existing);
            return Ok(Switch {
                value: self.field(parent, layout::INTEGER)?,
                registration: None,
            });
        }
        if look_up(
            self.icvar,
            self.gamedata.offset("ICvar::FindCommandBase")?,
            name,
        )
        .is_some()
        {
            return Err(format!(
                "{name:?} is already a console command. Remove the plugin that adds it."
            )
            .into());
        }

        let object = definition
            .object
            .get()
            .map_or_else(|| self.create(definition), Ok)?;
        self.borrow_vtables(object)?;
        let value = self.field(object, layout::INTEGER)?;
        let unregister = self.gamedata.offset("ICvar::UnregisterConCommand")?;
        let register = self.gamedata.offset("ICvar::RegisterConCommand")?;
        let takes_flag = self.gamedata.key("ICvar::RegisterConCommand arguments")? == "2";
        // SAFETY: ICvar::RegisterConCommand, on a whole ConVar that is never freed.
        unsafe {
            if takes_flag {
                self.icvar.call::<()>(register, (object, true))
            } else {
                self.icvar.call(register, (object,))
            }
        }
        let registration = Some(Registration {
            icvar: self.icvar,
            unregister,
            object,
        });
        if look_up(self.icvar, find_var, name) != Some(object) {
            return Err(format!("{name:?} could not be registered. Correct the ICvar and ConVar offsets in the gamedata.").into());
        }
        definition.object.set(Some(object));
        Ok(Switch {
            value,
            registration,
        })
    }

    fn create(&self, definition: &Definition) -> Result<Object> {
        let object = Object(allocate(layout::OBJECT_BYTES)?.cast());
        self.borrow_vtables(object)?;
        self.set(object, layout::NAME, definition.name.as_ptr())?;
        self.set(object, layout::HELP, definition.help.as_ptr())?;
        self.set(object, layout::PARENT, object)?;
        self.set(object, layout::DEFAULT, definition.default.as_ptr())?;
        self.set(object, layout::TEXT, allocate(TEXT_BYTES)?)?;
        self.set(object, layout::TEXT_ROOM, TEXT_BYTES as i32)?;
        self.bound(object)?;
        self.set_value(object, definition.default)?;
        // Last, so that the values set so far are not announced to players.
        self.set(object, layout::FLAGS, FCVAR_NOTIFY)?;
        Ok(object)
    }

    /// Sets the bounds to 0 and 1, and sees them work, which proves the layout.
    fn bound(&self, object: Object) -> Result<()> {
        // Has a minimum, the minimum, has a maximum, the maximum.
        let bounds = [1, 0_f32.to_bits(), 1, 1_f32.to_bits()];
        for key in layout::places_of_bounds(self.gamedata) {
            self.set(object, key, bounds)?;
            self.set_value(object, c"5")?;
            if self.get::<i32>(object, layout::INTEGER)? == 1
                && self.get::<f32>(object, layout::FLOAT)? == 1.0
            {
                return Ok(());
            }
            self.set(object, key, [0_u32; 4])?;
        }
        Err(
            "A new ConVar does not keep to its bounds. Correct the ConVar offsets in the gamedata."
                .into(),
        )
    }

    fn borrow_vtables(&self, object: Object) -> Result<()> {
        // SAFETY: both objects start with a vtable pointer.
        unsafe { object.0.cast().write(self.donor.vtable()) };
        self.set(
            object,
            layout::ICONVAR,
            self.get::<usize>(self.donor, layout::ICONVAR)?,
        )
    }

    fn set_value(&self, object: Object, text: &CStr) -> Result<()> {
        let iconvar = Object(self.field::<usize>(object, layout::ICONVAR)?.cast());
        let slot = self.gamedata.offset("IConVar::SetValue")?;
        // SAFETY: IConVar::SetValue(const char *), whose `this` is the second vtable pointer.
        unsafe { iconvar.call::<()>(slot, (text.as_ptr(),)) };
        Ok(())
    }

    fn field<T>(&self, object: Object, key: &str) -> Result<NonNull<T>> {
        let offset = self.gamedata.offset(key)?;
        // SAFETY: the layout has been checked to lie within a ConVar.
        Ok(unsafe { object.0.byte_add(offset).cast() })
    }

    fn get<T>(&self, object: Object, key: &str) -> Result<T> {
        // SAFETY: an aligned field of a live ConVar.
        Ok(unsafe { self.field::<T>(object, key)?.read() })
    }

    fn set<T>(&self, object: Object, key: &str, value: T) -> Result<()> {
        // SAFETY: an aligned field of an object that we allocated.
        unsafe { self.field::<T>(object, key)?.write(value) };
        Ok(())
    }

    fn text(&self, object: Object, key: &str) -> Result<String> {
        let text = self.get::<*const c_char>(object, key)?;
        if !region::query(text).is_ok_and(|region| region.is_readable()) {
            return Err(
                format!("{DONOR:?} has no text there. Correct \"{key}\" in the gamedata.").into(),
            );
        }
        // SAFETY: it is readable, and gamedata says that it is a C string.
        Ok(unsafe { read_text(text) })
    }
}

fn look_up(icvar: Object, slot: usize, name: &CStr) -> Option<Object> {
    // SAFETY: ICvar::FindVar or FindCommandBase.
    unsafe { icvar.call(slot, (name.as_ptr(),)) }
}

/// From the C heap, because the donor's code frees the text when a longer value is set.
fn allocate(bytes: usize) -> Result<NonNull<u8>> {
    let layout = Layout::from_size_align(bytes, align_of::<usize>())?;
    // SAFETY: the size is not zero.
    Ok(NonNull::new(unsafe { System.alloc_zeroed(layout) }).ok_or("Out of memory.")?)
}

pub struct Switch {
    value: NonNull<i32>,
    /// None if the ConVar is someone else's.
    registration: Option<Registration>,
}

impl Switch {
    #[inline(always)]
    pub fn is_on(&self) -> bool {
        // SAFETY: our ConVars are never freed, and a plugin's live until SourceMod shuts down.
        unsafe { self.value.read() != 0 }
    }

    pub fn is_adopted(&self) -> bool {
        self.registration.is_none()
    }
}

struct Registration {
    icvar: Object,
    unregister: usize,
    object: Object,
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: ICvar::UnregisterConCommand. SourceMod hooks it, to close plugins' handles.
        unsafe { self.icvar.call(self.unregister, (self.object,)) }
    }
}
