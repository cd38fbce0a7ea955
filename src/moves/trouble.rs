//! Why moves cannot be followed.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// Only gamedata says where StepMove is.
    Unconfirmed,
    /// Moves have put this gamedata key in doubt, and more will tell.
    Unproven(&'static str),
    /// Calls do not fit this gamedata key, and no other value for it has been found.
    Gamedata(&'static str),
    Hidden,
    Bypassed,
    HookLost,
    Panicked,
    /// Something could not be set up, for this reason.
    Unavailable(String),
}

impl Trouble {
    /// The others are expected to pass.
    pub fn is_fault(&self) -> bool {
        !matches!(self, Self::Unconfirmed | Self::Unproven(_))
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unconfirmed => write!(
                out,
                "only gamedata says where StepMove is. Run up a ramp or stair: if this stays, CGameMovement::StepMove in the gamedata is wrong."
            ),
            Self::Unproven(key) => write!(
                out,
                "moves have not yet shown where {key} is. Run up a ramp or stair a few times."
            ),
            Self::Gamedata(key) => write!(
                out,
                "{key} in the gamedata does not fit this game, and could not be repaired. Update the extension, or run `nojump check`."
            ),
            Self::Hidden => write!(
                out,
                "another plugin hides or replaces StepMove's two moves. Unload that plugin."
            ),
            Self::Bypassed => write!(
                out,
                "the game or another plugin runs its own copy of StepMove. Unload that plugin, or update the extension."
            ),
            Self::HookLost => write!(
                out,
                "another plugin keeps removing our hook. Unload that plugin."
            ),
            Self::Panicked => write!(
                out,
                "an internal error stopped it. Please report it, with the error log."
            ),
            Self::Unavailable(reason) => out.write_str(reason),
        }
    }
}
