//! Tells CS:S's two layouts apart. February 2025 moved the move data's fields, and gave
//! TryPlayerMove a float argument.

use super::code;
use super::vtable::Vtable;
use crate::library::Library;
use nojump_formats::gamedata::keys::TRY_PLAYER_MOVE;
use nojump_formats::platform::Platform;

pub const BEFORE_2025: &str = "before 2025";
pub const OLD_TRY_PLAYER_MOVE: &str = "CGameMovement::TryPlayerMove (before 2025)";
/// Several times the size of TryPlayerMove, even unoptimised.
const MAX_INSTRUCTIONS: usize = 20_000;

/// The key under which gamedata keeps TryPlayerMove's signature for a layout.
pub fn try_player_move_signature_key(before_2025: bool) -> &'static str {
    if before_2025 {
        OLD_TRY_PLAYER_MOVE
    } else {
        TRY_PLAYER_MOVE
    }
}

pub struct Layout {
    pub before_2025: bool,
    pub description: String,
}

/// `signed_by` is the gamedata key whose signature matched this `try_player_move`.
pub fn tell(
    game: &str,
    library: &Library,
    vtable: &Vtable,
    try_player_move: Option<usize>,
    signed_by: Option<&str>,
) -> Layout {
    let platform = library.platform();
    if game != "cstrike" {
        let description = if game == "csgo" { "CS:GO" } else { game }.into();
        return Layout {
            before_2025: false,
            description,
        };
    }
    // The function itself goes first: an operator's signature may sit under either key.
    let by_symbol = || {
        let old = vtable.names_of(try_player_move?).find_map(|name| {
            match name.split_once("13TryPlayerMoveEP6VectorP10CGameTrace")?.1 {
                "" => Some(true),
                "f" => Some(false),
                _ => None,
            }
        })?;
        Some((old, "told by TryPlayerMove's symbol"))
    };
    let by_return = || {
        let entry = try_player_move.filter(|_| platform == Platform::Windows)?;
        match code::popped_bytes(library, entry as u64, MAX_INSTRUCTIONS)? {
            8 => Some((true, "told by TryPlayerMove's two arguments")),
            12 => Some((false, "told by TryPlayerMove's three arguments")),
            _ => None,
        }
    };
    let by_signature = || {
        Some((
            signed_by? == OLD_TRY_PLAYER_MOVE,
            "told by TryPlayerMove's signature",
        ))
    };
    let (before_2025, reason) = (platform.pointer_size() == 8)
        .then_some((false, "as every 64-bit server is"))
        .or_else(by_symbol)
        .or_else(by_return)
        .or_else(by_signature)
        .unwrap_or((false, "assumed, as nothing tells"));
    let era = if before_2025 { "before" } else { "since" };
    Layout {
        before_2025,
        description: format!("CS:S {era} February 2025, {reason}"),
    }
}
