//! Which game a library is, and the gamedata that the extension would read for it.

use anyhow::{Result, bail};
use nojump_finder::library::Library;
use nojump_finder::resolve::{self, Class};
use nojump_formats::gamedata::{self, Gamedata, keys};
use nojump_formats::platform::Platform;

use super::folder::GameFolder;

const GAMES: [&str; 2] = ["cstrike", "csgo"];
pub const NEEDS_NO_FIX: &str = "tf";

pub struct Loaded {
    pub gamedata: Gamedata,
    pub installed: bool,
    /// Why the installed files were set aside.
    pub error: Option<gamedata::Error>,
}

/// The installed gamedata, or else the built-in.
pub fn load(folder: Option<&GameFolder>, game: &str, platform: Platform) -> Loaded {
    let sourcemod = folder.map(GameFolder::sourcemod);
    let sourcemod =
        sourcemod.filter(|path| path.join("gamedata").join(gamedata::FILE_NAME).exists());
    match sourcemod
        .map(|path| Gamedata::load(&path, game, platform))
        .transpose()
    {
        Ok(Some(gamedata)) => Loaded {
            gamedata,
            installed: true,
            error: None,
        },
        other => Loaded {
            gamedata: Gamedata::built_in(game, platform),
            installed: false,
            error: other.err(),
        },
    }
}

/// Goes by the folder's name, as SourceMod does, or else by whose slots the library has.
pub fn tell(library: &Library, class: &Class, folder: Option<&GameFolder>) -> Result<String> {
    let gamedata_for = |game: &str| load(folder, game, library.platform()).gamedata;
    let has_gamedata = |game: &str| gamedata_for(game).offset(keys::STEP_MOVE).is_ok();
    let is_known = |game: &String| {
        game == NEEDS_NO_FIX || GAMES.contains(&game.as_str()) || has_gamedata(game)
    };
    if let Some(game) = folder.and_then(GameFolder::name).filter(is_known) {
        return Ok(game);
    }
    let mut games = match class.name.as_str() {
        "CTFGameMovement" => return Ok(NEEDS_NO_FIX.into()),
        "CCSGameMovement" | "CGameMovement" => GAMES.to_vec(),
        _ => Vec::new(),
    };
    // CS:GO has no 64-bit server.
    games.retain(|game| has_gamedata(game));
    let has_its_slots = |game: &&str| {
        let mut gamedata = gamedata_for(game);
        let found = resolve::resolve(&mut gamedata, library, class.vtable);
        let best = found.map(|mut found| found.step_move.swap_remove(0));
        best.is_ok_and(|best| {
            best.recognised
                && gamedata
                    .offset(keys::STEP_MOVE)
                    .is_ok_and(|slot| best.slot == Some(slot))
        })
    };
    if games.len() > 1 {
        games.retain(has_its_slots);
    }
    match games[..] {
        [game] => Ok(game.into()),
        _ => bail!(
            "cannot tell which game this is: add --game {}",
            GAMES.join(" or --game ")
        ),
    }
}
