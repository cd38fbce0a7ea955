//! Where gamedata puts the console's methods and a ConVar's fields.

use nojump_formats::gamedata::Gamedata;

use crate::Result;

/// More than any engine's ConVar, whose remaining fields are right as zeros.
pub const OBJECT_BYTES: usize = 256;

#[derive(Clone, Copy)]
pub struct Layout {
    pub register: usize,
    pub register_takes_flag: bool,
    pub unregister: usize,
    pub find_command: usize,
    pub find_var: usize,
    pub set_value: usize,

    pub name: usize,
    pub help: usize,
    pub flags: usize,
    /// The second vtable pointer.
    pub iconvar: usize,
    pub parent: usize,
    pub default: usize,
    pub text: usize,
    pub text_room: usize,
    pub float: usize,
    pub integer: usize,
    /// The later place overlaps the earlier layout's callbacks, so it is tried second.
    pub bounds: [Option<usize>; 2],
}

impl Layout {
    /// Every field must be aligned, within the object, and clear of the others.
    pub fn read(gamedata: &Gamedata) -> Result<Self> {
        const POINTER: usize = size_of::<usize>();
        const OLDER_BOUNDS: &str = "ConVar::m_bHasMin (older SourceMod)";
        let mut taken = vec![("the vtable and ICvar's own members", 0..3 * POINTER)];
        let mut field = |key: &'static str, size: usize| -> Result<usize> {
            let start = gamedata.offset(key)?;
            let end = start + size;
            let alignment = if size == POINTER { POINTER } else { 4 };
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
            Ok(start)
        };
        Ok(Self {
            register: gamedata.offset("ICvar::RegisterConCommand")?,
            register_takes_flag: gamedata.key("ICvar::RegisterConCommand arguments")? == "2",
            unregister: gamedata.offset("ICvar::UnregisterConCommand")?,
            find_command: gamedata.offset("ICvar::FindCommandBase")?,
            find_var: gamedata.offset("ICvar::FindVar")?,
            set_value: gamedata.offset("IConVar::SetValue")?,
            name: field("ConVar::m_pszName", POINTER)?,
            help: field("ConVar::m_pszHelpString", POINTER)?,
            flags: field("ConVar::m_nFlags", 4)?,
            iconvar: field("ConVar::IConVar", POINTER)?,
            parent: field("ConVar::m_pParent", POINTER)?,
            default: field("ConVar::m_pszDefaultValue", POINTER)?,
            text: field("ConVar::m_pszString", POINTER)?,
            text_room: field("ConVar::m_StringLength", 4)?,
            float: field("ConVar::m_fValue", 4)?,
            integer: field("ConVar::m_nValue", 4)?,
            bounds: [
                gamedata
                    .offset(OLDER_BOUNDS)
                    .ok()
                    .map(|_| field(OLDER_BOUNDS, 16))
                    .transpose()?,
                Some(field("ConVar::m_bHasMin", 16)?),
            ],
        })
    }
}
