//! Why moves cannot be followed.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Trouble {
    #[error(
        "only gamedata says where StepMove is. Run up a ramp or stair: if this stays, CGameMovement::StepMove in the gamedata is wrong."
    )]
    Unconfirmed,
    #[error("moves have not yet shown where {0} is. Run up a ramp or stair a few times.")]
    Unproven(&'static str),
    #[error(
        "{0} in the gamedata does not fit this game, and could not be repaired. Update the extension, or run `nojump check`."
    )]
    Gamedata(&'static str),
    #[error("another plugin hides or replaces StepMove's two moves. Unload that plugin.")]
    Hidden,
    #[error(
        "the game or another plugin runs its own copy of StepMove. Unload that plugin, or update the extension."
    )]
    Bypassed,
    #[error("another plugin keeps removing our hook. Unload that plugin.")]
    HookLost,
    #[error("an internal error stopped it. Please report it, with the error log.")]
    Panicked,
    #[error("{0}")]
    Unavailable(String),
}

impl Trouble {
    /// The others are expected to pass.
    pub fn is_fault(&self) -> bool {
        !matches!(self, Self::Unconfirmed | Self::Unproven(_))
    }
}
