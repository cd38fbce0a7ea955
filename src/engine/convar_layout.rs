//! The gamedata keys of a ConVar's fields, and whether their offsets can all be right at once.

use nojump_formats::gamedata::Gamedata;

use crate::Result;

/// More than any engine's ConVar, whose remaining fields are right as zeros.
pub const OBJECT_BYTES: usize = 256;

pub const NAME: &str = "ConVar::m_pszName";
pub const HELP: &str = "ConVar::m_pszHelpString";
pub const FLAGS: &str = "ConVar::m_nFlags";
pub const ICONVAR: &str = "ConVar::IConVar";
pub const PARENT: &str = "ConVar::m_pParent";
pub const DEFAULT: &str = "ConVar::m_pszDefaultValue";
pub const TEXT: &str = "ConVar::m_pszString";
pub const TEXT_ROOM: &str = "ConVar::m_StringLength";
pub const FLOAT: &str = "ConVar::m_fValue";
pub const INTEGER: &str = "ConVar::m_nValue";

/// The later place overlaps the earlier layout's callbacks, so it is tried second.
pub fn places_of_bounds(gamedata: &Gamedata) -> impl Iterator<Item = &'static str> {
    let places = ["ConVar::m_bHasMin (older SourceMod)", "ConVar::m_bHasMin"];
    places
        .into_iter()
        .filter(|key| gamedata.offset(key).is_ok())
}

/// Every field must be aligned, within the object, and clear of the others.
pub fn check(gamedata: &Gamedata) -> Result<()> {
    const POINTER: usize = size_of::<usize>();
    let pointers = [NAME, HELP, ICONVAR, PARENT, DEFAULT, TEXT].map(|key| (key, POINTER, POINTER));
    let numbers = [FLAGS, TEXT_ROOM, FLOAT, INTEGER].map(|key| (key, 4, 4));
    let bounds = places_of_bounds(gamedata).map(|key| (key, 16, 4));

    let mut taken = vec![("the vtable and ICvar's own members", 0..3 * POINTER)];
    for (key, size, alignment) in pointers.into_iter().chain(numbers).chain(bounds) {
        let start = gamedata.offset(key)?;
        let end = start + size;
        if end > OBJECT_BYTES || !start.is_multiple_of(alignment) {
            return Err(format!(
                "A ConVar has no field at {start}. Correct {key} in the gamedata."
            )
            .into());
        }
        if let Some((other, _)) = taken
            .iter()
            .find(|(_, bytes)| start < bytes.end && bytes.start < end)
        {
            return Err(format!(
                "{key} overlaps {other}. Correct the ConVar offsets in the gamedata."
            )
            .into());
        }
        taken.push((key, start..end));
    }
    Ok(())
}
