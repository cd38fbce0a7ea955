//! Which game a library is, and whether the extension would agree to run in it.

use anyhow::{Context, Result};
use nojump_finder::library::Library;
use nojump_finder::resolve::Class;
use nojump_formats::gamedata::{Gamedata, keys};
use nojump_formats::games::{self, GAMES, Support};

use super::folder::GameFolder;
use super::with_library;

/// An installed game goes by its folder's name, as in SourceMod. A loose library goes by its class.
pub fn tell(library: &Library, class: &Class, folder: Option<&GameFolder>) -> Result<String> {
    let name = folder.and_then(GameFolder::name);
    let is_installed = folder.is_some_and(GameFolder::has_addons)
        || GAMES
            .iter()
            .any(|game| name.as_deref() == Some(game.folder));
    let of_class = GAMES.iter().filter(|game| game.class == class.name);
    match of_class.min_by_key(|game| !shows(library, game.branch.console)) {
        Some(game) if !is_installed => Ok(game.folder.into()),
        _ => {
            name.context("cannot tell which game this is: add --game cstrike, or its folder's name")
        }
    }
}

/// Why the extension would refuse this game, or do nothing in it.
pub fn refusal(
    library: &Library,
    class: &Class,
    gamedata: &Gamedata,
    folder: Option<&GameFolder>,
) -> Option<String> {
    let gives_no_boost =
        |game: &&games::Game| game.support == Support::NoBoost && game.class == class.name;
    match GAMES.iter().find(gives_no_boost) {
        Some(game) => games::refusal(game.folder, |_| true),
        None => gamedata.refusal(|name| engine_answers(name, library, folder)),
    }
}

/// What is wrong with the entries that no move can repair: the console's, and names.
pub fn unfit_entries(
    library: &Library,
    gamedata: &Gamedata,
    folder: Option<&GameFolder>,
) -> Vec<String> {
    let answers = |name: &str| engine_answers(name, library, folder);
    let is_known_engine = games::refusal(gamedata.game(), answers).is_none();
    let repairable = [&keys::FUNCTIONS[..], &keys::MEMBERS].concat();
    let mut names = gamedata.changed_names();
    names.retain(|name| !repairable.iter().any(|key| name.starts_with(key)));
    if !is_known_engine {
        names.retain(|name| name != "ICvar");
        names.extend((!gamedata.key("ICvar").is_ok_and(answers)).then(|| "ICvar".into()));
    }
    let unfit = names.into_iter().filter_map(|name| {
        let is_console =
            name.contains("ConVar::") || name.starts_with("ICvar") || name == "vstdlib";
        let fault = match gamedata.key(&name) {
            Err(_) if gamedata.offset(&name).is_err() => "is missing or negative",
            _ if is_console && is_known_engine || name == "ICvar" => "does not fit this engine",
            Ok(text) if !is_console && !shows(library, text) => "is not a name in the library",
            _ => return None,
        };
        Some(match gamedata.custom_source(&name) {
            Some(source) => format!("{name} {fault}: correct or delete {source}"),
            None => format!("{name} {fault}: copy the gamedata from the archive again"),
        })
    });
    unfit.collect()
}

/// Whether vstdlib offers an interface. Without that file, the server library shows which console
/// it asks for, and whether it links to the 2007 engine.
fn engine_answers(interface: &str, server: &Library, folder: Option<&GameFolder>) -> bool {
    let vstdlib = folder.and_then(|folder| folder.vstdlib(server.platform));
    let offered = vstdlib.and_then(|path| with_library(&path, |it| Ok(shows(it, interface))).ok());
    offered.unwrap_or_else(|| {
        let names_none = server.find_data(b"VEngineCvar0").is_empty();
        (names_none || shows(server, interface)) && !shows(server, "vstdlib_i486.so")
    })
}

fn shows(library: &Library, name: &str) -> bool {
    !library.find_data(format!("{name}\0").as_bytes()).is_empty()
}
