//! Tells the layouts before and since February 2025 apart, by TryPlayerMove's float argument.

use super::clues::Place;
use super::search::Search;
use crate::code;
use nojump_formats::gamedata::keys::{OLD_TRY_PLAYER_MOVE, TRY_PLAYER_MOVE};
use nojump_formats::games;
use nojump_formats::platform::Platform;

/// Several times the size of TryPlayerMove, even unoptimised.
const MAX_INSTRUCTIONS: usize = 20_000;

/// Whether the game is from before February 2025, if anything tells, and a description that says what told it.
pub fn tell(search: &Search, try_player_move: Place) -> (Option<bool>, String) {
    let platform = search.library.platform;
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
        let keys = [(true, OLD_TRY_PLAYER_MOVE), (false, TRY_PLAYER_MOVE)];
        let leads_there = |key| {
            search
                .try_signature(key)?
                .place()
                .filter(|&it| it == try_player_move)
        };
        let (old, _) = keys
            .into_iter()
            .find(|&(_, key)| leads_there(key).is_some())?;
        Some((old, "told by TryPlayerMove's signature"))
    };
    let (before_2025, reason) = (platform.pointer_size() == 8)
        .then_some((false, "as every 64-bit server is"))
        .or_else(by_symbol)
        .or_else(by_return)
        .or_else(by_signature)
        .unzip();
    let era = before_2025.filter(|&old| old).map_or("since", |_| "before");
    let reason = reason.unwrap_or("assumed, as nothing tells");
    let description = format!("{} {era} February 2025, {reason}", game.title);
    (before_2025, description)
}
