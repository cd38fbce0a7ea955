//! Tells the layouts before and since February 2025 apart, by TryPlayerMove's float argument.

use super::clues::Place;
use super::search::Search;
use crate::code;
use nojump_formats::gamedata::keys::{OLD_TRY_PLAYER_MOVE, TRY_PLAYER_MOVE};
use nojump_formats::games;
use nojump_formats::platform::Platform;

/// Several times the size of TryPlayerMove, even unoptimised.
const MAX_INSTRUCTIONS: usize = 20_000;

/// The key under which gamedata keeps TryPlayerMove's signature for a layout.
pub fn try_player_move_signature_key(before_2025: bool) -> &'static str {
    match before_2025 {
        true => OLD_TRY_PLAYER_MOVE,
        false => TRY_PLAYER_MOVE,
    }
}

/// Whether the game is from before February 2025, if anything tells, and a description that says what told it.
pub fn tell(search: &Search, try_player_move: Place) -> (Option<bool>, String) {
    let platform = search.library.platform();
    let game = games::in_folder(search.gamedata.game());
    if !game.branch.changed_in_2025 {
        return (Some(false), game.title.into());
    }
    // The function itself goes first: an operator's signature may sit under either key.
    let by_symbol = || {
        let mut names = search.vtable.names_of(try_player_move.rva?);
        let (_, more) =
            names.find_map(|it| it.split_once("13TryPlayerMoveEP6VectorP10CGameTrace"))?;
        matches!(more, "" | "f").then_some((more.is_empty(), "told by TryPlayerMove's symbol"))
    };
    let by_return = || {
        let entry = try_player_move
            .rva
            .filter(|_| platform == Platform::Windows)?;
        match code::popped_bytes(search.library, entry as u64, MAX_INSTRUCTIONS)? {
            8 => Some((true, "told by TryPlayerMove's two arguments")),
            12 => Some((false, "told by TryPlayerMove's three arguments")),
            _ => None,
        }
    };
    let by_signature = || {
        let old = [true, false].into_iter().find(|&old| {
            let entry = search.try_signature(try_player_move_signature_key(old));
            entry.is_some_and(|entry| entry.place() == Some(try_player_move))
        })?;
        Some((old, "told by TryPlayerMove's signature"))
    };
    let (before_2025, reason) = (platform.pointer_size() == 8)
        .then_some((false, "as every 64-bit server is"))
        .or_else(by_symbol)
        .or_else(by_return)
        .or_else(by_signature)
        .unzip();
    let era = if before_2025 == Some(true) {
        "before"
    } else {
        "since"
    };
    let reason = reason.unwrap_or("assumed, as nothing tells");
    (
        before_2025,
        format!("{} {era} February 2025, {reason}", game.title),
    )
}
