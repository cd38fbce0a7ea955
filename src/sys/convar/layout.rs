//! Where gamedata puts the console's methods and a ConVar's fields.

use enum_map::{Enum, EnumMap};
use nojump_formats::gamedata::Gamedata;

use crate::Result;
use Member::*;

/// More than any engine's ConVar, whose remaining fields are right as zeros.
pub const OBJECT_BYTES: usize = 256;
pub const ADVICE: &str = "Correct the ICvar and ConVar offsets in the gamedata.";
const POINTER: usize = size_of::<usize>();

/// Gamedata has each of these after `ConVar::`.
#[derive(Clone, Copy, Debug, Enum)]
#[expect(non_camel_case_types, reason = "the names are the header's")]
pub enum Member {
    m_pszName,
    m_pszHelpString,
    m_nFlags,
    /// The second vtable pointer.
    IConVar,
    m_pParent,
    m_pszDefaultValue,
    m_pszString,
    m_StringLength,
    m_fValue,
    m_nValue,
    /// Then come the minimum, whether it has a maximum, and the maximum.
    m_bHasMin,
}

#[derive(Clone, Copy)]
pub struct ConsoleLayout {
    pub register: usize,
    pub register_takes_flag: bool,
    pub unregister: usize,
    pub find_command: usize,
    pub find_var: usize,
    pub set_value: usize,
    pub fields: EnumMap<Member, usize>,
    /// `m_bHasMin` overlaps this layout's callbacks, so it is tried second.
    pub older_bounds: Option<usize>,
}

impl ConsoleLayout {
    /// Every field must be aligned, within the object, and clear of the others.
    pub fn read(gamedata: &Gamedata) -> Result<Self> {
        let mut taken = vec![("ICvar's own members".to_owned(), 0..3 * POINTER)];
        let mut place = |key: &str, size: usize| -> Result<usize> {
            let start = gamedata.offset(key)?;
            let (end, alignment) = (start + size, if size == POINTER { POINTER } else { 4 });
            if end > OBJECT_BYTES || !start.is_multiple_of(alignment) {
                return Err(format!("{key} cannot be at {start}. {ADVICE}").into());
            }
            if let Some((other, _)) = taken.iter().find(|it| start < it.1.end && it.1.start < end) {
                return Err(format!("{key} overlaps {other}. {ADVICE}").into());
            }
            taken.push((key.into(), start..end));
            Ok(start)
        };
        let size_of = |field| match field {
            m_nFlags | m_StringLength | m_fValue | m_nValue => 4,
            m_bHasMin => 16,
            _ => POINTER,
        };
        let older =
            Some("ConVar::m_bHasMin (older SourceMod)").filter(|key| gamedata.offset(key).is_ok());
        Ok(Self {
            register: gamedata.offset("ICvar::RegisterConCommand")?,
            register_takes_flag: gamedata.key("ICvar::RegisterConCommand arguments")? == "2",
            unregister: gamedata.offset("ICvar::UnregisterConCommand")?,
            find_command: gamedata.offset("ICvar::FindCommandBase")?,
            find_var: gamedata.offset("ICvar::FindVar")?,
            set_value: gamedata.offset("IConVar::SetValue")?,
            fields: EnumMap::try_from_fn(|it| place(&format!("ConVar::{it:?}"), size_of(it)))?,
            older_bounds: older
                .map(|key| place(key, size_of(m_bHasMin)))
                .transpose()?,
        })
    }
}
