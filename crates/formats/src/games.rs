//! What is known of each game, by the name of its folder.

use Support::{NoBoost, OtherConsole, Works};

/// The engine's library that offers `ICvar`. The 2007 engine's `vstdlib_i486.so` is left out.
pub const VSTDLIB_FILES: &[&str] = &["libvstdlib_srv.so", "libvstdlib.so", "vstdlib.dll"];
/// The game's own library. A dedicated server prefers the first.
pub const SERVER_FILES: &[&str] = &["server_srv.so", "server.so", "server_i486.so", "server.dll"];

/// A family of engines that share a console and a starting point for movement.
#[derive(Debug, PartialEq, Eq)]
pub struct Branch {
    /// The game whose section of the shipped gamedata describes it.
    pub gamedata: &'static str,
    /// The interface under which its vstdlib offers `ICvar`.
    pub console: &'static str,
    /// February 2025 moved the move data's fields, and gave TryPlayerMove a float argument.
    pub changed_in_2025: bool,
}

const SOURCE_2013: Branch = Branch {
    gamedata: "cstrike",
    console: "VEngineCvar004",
    changed_in_2025: true,
};
const CSGO: Branch = Branch {
    gamedata: "csgo",
    console: "VEngineCvar007",
    changed_in_2025: false,
};

#[derive(Debug)]
pub struct Game {
    pub folder: &'static str,
    pub title: &'static str,
    /// Its movement class, by which a loose library is told.
    pub class: &'static str,
    /// What gamedata's `#supported` calls its engine.
    pub engines: &'static [&'static str],
    pub branch: &'static Branch,
    pub support: Support,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Works,
    NoBoost,
    /// It answers to its branch's `ICvar`, but with other slots.
    OtherConsole,
}

/// The first row is for any other folder.
#[rustfmt::skip]
pub const GAMES: &[Game] = &[
    Game { folder: "",        title: "Source 2013",     class: "",                 engines: &["sdk2013"],                  branch: &SOURCE_2013, support: Works },
    Game { folder: "cstrike", title: "CS:S",            class: "CCSGameMovement",  engines: &["orangebox_valve", "css"],   branch: &SOURCE_2013, support: Works },
    Game { folder: "csgo",    title: "CS:GO",           class: "CCSGameMovement",  engines: &["csgo"],                     branch: &CSGO,        support: Works },
    Game { folder: "hl2mp",   title: "HL2:DM",          class: "CHL2GameMovement", engines: &["orangebox_valve", "hl2dm"], branch: &SOURCE_2013, support: Works },
    Game { folder: "dod",     title: "DoD:S",           class: "CDODGameMovement", engines: &["orangebox_valve", "dods"],  branch: &SOURCE_2013, support: Works },
    Game { folder: "tf",      title: "Team Fortress 2", class: "CTFGameMovement",  engines: &["orangebox_valve", "tf2"],   branch: &SOURCE_2013, support: NoBoost },
    // hl2sdk, branch bms: IAppSystem has three more virtuals, and ConVar has a vector.
    Game { folder: "bms",     title: "Black Mesa",      class: "",                 engines: &["bms"],                      branch: &SOURCE_2013, support: OtherConsole },
];

pub fn in_folder(folder: &str) -> &'static Game {
    let is_there = |game: &&Game| game.folder.eq_ignore_ascii_case(folder);
    GAMES.iter().find(is_there).unwrap_or(&GAMES[0])
}

/// Why the extension must not run here. `answers` says whether vstdlib offers an interface.
///
/// [`Gamedata::refusal`](crate::gamedata::Gamedata::refusal) also honours a custom `ICvar`.
pub fn refusal(folder: &str, answers: impl Fn(&str) -> bool) -> Option<String> {
    let game = in_folder(folder);
    match game.support {
        Works if answers(game.branch.console) => None,
        NoBoost => Some(format!(
            "{} needs no fix: its StepMove gives no boost. Remove this extension.",
            game.title
        )),
        _ => Some(format!(
            "The engine branch of {folder:?} is not supported. The fix runs on CS:GO and on the \
             Source engines of 2013 and 2025. Remove this extension."
        )),
    }
}
